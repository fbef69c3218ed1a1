// Converts between a channel of a guest element and a word, for formats that the host lacks.

// enum number of format.h.
const uint NUMBER_UNORM = 0;
const uint NUMBER_SNORM = 1;
const uint NUMBER_USCALED = 2;
const uint NUMBER_SSCALED = 3;
const uint NUMBER_UINT = 4;
const uint NUMBER_SINT = 5;
const uint NUMBER_SRGB = 6;

struct Channel {
    uint position;
    uint bits; // Zero if the format has no such channel.
    uint number;
    bool subsampled;
};

// `channels` comes from format_describe_channels.
bool is_unpacked(uvec2 channels) {
    return channels != uvec2(0);
}

Channel channel_of(uvec2 channels, uint component) {
    uint fields = (component < 2 ? channels.x : channels.y) >> (16 * (component % 2));
    return Channel(fields & 63u, (fields >> 6) & 63u, (fields >> 12) & 7u, (fields & 0x8000u) != 0);
}

uint low_bits(uint count) {
    return ~0u >> (32 - count);
}

// A float holds 24 bits, so for wide channels these scale by a power of two and then correct.
uint unorm_to_float(uint value, uint bits) {
    if (bits < 16)
        return floatBitsToUint(float(value) / float(low_bits(bits)));
    float scaled = ldexp(float(value), -int(bits));
    return floatBitsToUint(value == low_bits(bits) ? 1.0 : scaled + ldexp(scaled, -int(bits)));
}

uint float_to_unorm(uint word, uint bits) {
    float value = clamp(uintBitsToFloat(word), 0.0, 1.0);
    float scaled = ldexp(value, int(bits));
    return uint(int(scaled) + int(roundEven(fract(scaled) - value)));
}

float srgb_to_linear(float value) {
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

float linear_to_srgb(float value) {
    return value <= 0.0031308 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055;
}

// The floats of 10 and 11 bits are the top of a half, without its sign.
uint unpack_float(uint value, uint bits) {
    if (bits == 32)
        return value;
    return floatBitsToUint(unpackHalf2x16(value << (15 - min(bits, 15))).x);
}

uint pack_float(uint word, uint bits) {
    if (bits == 32)
        return word;
    uint half_bits = packHalf2x16(vec2(uintBitsToFloat(word), 0));
    if (bits == 16)
        return half_bits;
    if ((word & 0x7FFFFFFFu) > 0x7F800000u)
        return low_bits(bits);
    return half_bits >= 0x8000u ? 0 : half_bits >> (15 - bits);
}

// Bits above the channel's are ignored.
uint unpack_channel(Channel channel, uint field) {
    uint value = field & low_bits(channel.bits);
    int signed_value = int(value << (32 - channel.bits)) >> (32 - channel.bits);
    switch (channel.number) {
    case NUMBER_UNORM: return unorm_to_float(value, channel.bits);
    case NUMBER_SNORM:
        return floatBitsToUint(max(float(signed_value) / float(low_bits(channel.bits) / 2), -1.0));
    case NUMBER_USCALED: return floatBitsToUint(float(value));
    case NUMBER_SSCALED: return floatBitsToUint(float(signed_value));
    case NUMBER_UINT: return value;
    case NUMBER_SINT: return uint(signed_value);
    case NUMBER_SRGB: return floatBitsToUint(srgb_to_linear(float(value) / 255));
    default: return unpack_float(value, channel.bits);
    }
}

// Bits above the channel's are left as they fall.
uint pack_channel(Channel channel, uint word) {
    float value = isnan(uintBitsToFloat(word)) ? 0 : uintBitsToFloat(word);
    uint most = low_bits(channel.bits);
    int most_signed = int(most / 2);
    switch (channel.number) {
    case NUMBER_UNORM: return float_to_unorm(floatBitsToUint(value), channel.bits);
    case NUMBER_SNORM: return uint(int(roundEven(clamp(value, -1.0, 1.0) * most_signed)));
    case NUMBER_USCALED: return uint(clamp(value, 0.0, float(most)));
    case NUMBER_SSCALED: return uint(int(clamp(value, float(~most_signed), float(most_signed))));
    case NUMBER_UINT: return min(word, most);
    case NUMBER_SINT: return uint(clamp(int(word), ~most_signed, most_signed));
    case NUMBER_SRGB: return uint(roundEven(linear_to_srgb(clamp(value, 0.0, 1.0)) * 255));
    default: return pack_float(word, channel.bits);
    }
}

uint absent_channel(uvec2 channels, uint component) {
    // Stencil is an integer in any format, so the wider of the first two channels decides.
    Channel first = channel_of(channels, 0);
    Channel second = channel_of(channels, 1);
    uint number = second.bits > first.bits ? second.number : first.number;
    bool integer = number == NUMBER_UINT || number == NUMBER_SINT;
    return component != 3 ? 0 : integer ? 1 : floatBitsToUint(1.0);
}

uvec4 unpack_element(uvec2 channels, uvec2 element) {
    uvec4 words;
    for (uint i = 0; i < 4; i++) {
        Channel channel = channel_of(channels, i);
        uint field = (channel.position < 32 ? element.x : element.y) >> (channel.position % 32);
        words[i] = channel.bits == 0 ? absent_channel(channels, i) : unpack_channel(channel, field);
    }
    return words;
}
