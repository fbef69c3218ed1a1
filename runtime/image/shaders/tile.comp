// Moves one level between a guest surface and packed rows, a word of the rows for each invocation.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "channels.glsl"

layout(local_size_x = 32, local_size_y = 4) in;

layout(push_constant) uniform TilePush {
    uint64_t page_directory;
    uint64_t level_address;
    uint64_t slab_bytes;
    uint64_t rows;
    uint64_t kept_pages;
    uvec2 channels;
    uint first_page;
    uint pitch;
    uint extent;
    uint slice_and_origin;
    uint block;
    uint element;
    uint flips[14];
};

uint byte_of(uint word, int index) {
    return bitfieldExtract(word, 8 * index, 8);
}

// swizzle_offset, over the flips from `first` on.
uint flipped(uint coordinate, const int first, const int count) {
    uint offset = 0;
    for (int i = 0; i < count; i++) {
        uint flip = bitfieldExtract(flips[(first + i) / 2], 16 * ((first + i) % 2), 16);
        offset ^= flip & uint(bitfieldExtract(int(coordinate), i, 1));
    }
    return offset;
}

// surface_offset. A linear surface has no flips, and blocks of one element.
uint64_t element_address(uint x, uint y, uint slice, uint sample_number) {
    uint inside = (slice_and_origin >> 16) ^ flipped(x, 0, 8) ^ flipped(y, 8, 10) ^ flipped(slice, 18, 7) ^
                  flipped(sample_number, 25, 3);
    uint block_bytes = byte_of(block, 3) == 0 ? byte_of(element, 0) : 1u << byte_of(block, 3);
    return level_address + (slice >> byte_of(block, 2)) * slab_bytes +
           uint64_t(y >> byte_of(block, 1)) * pitch + (x >> byte_of(block, 0)) * block_bytes +
           inside;
}

#ifdef TO_GUEST
void store_bits(uint64_t address, uint value, uint mask) {
    uint page = uint(address >> 12) - first_page;
    if (kept_pages != 0 && bitfieldExtract(Words(kept_pages).at[page / 32], int(page % 32), 1) != 0)
        return;
    uint64_t entry = page_entry(page_directory, address);
    if (!page_writable(entry))
        return;
    Words word = page_word(entry, address);
    if (mask == ~0u) {
        word.at[0] = value;
    } else {
        // Other invocations change only the word's other bits.
        uint shift = 8 * (uint(address) % 4);
        atomicXor(word.at[0], (word.at[0] ^ (value << shift)) & (mask << shift));
    }
}
#else
uint load_element(uint64_t address, uint bytes) {
    uint word = page_word(page_entry(page_directory, address), address).at[0];
    return (word >> (8 * (uint(address) % 4))) & low_bits(8 * min(bytes, 4));
}
#endif

// One word of an unpacked image's texel.
void move_channel(Words word, uint component, uint x, uint y, uint slice, uint sample_number) {
    Channel channel = channel_of(channels, component);
    if (channel.subsampled) {
        channel.position += component == 1 ? 16 * (x % 2) : 0;
        x /= 2;
    }
    uint64_t address = element_address(x, y, slice, sample_number) + 4 * (channel.position / 32);
    uint shift = channel.position % 32;
#ifdef TO_GUEST
    if (channel.bits != 0)
        store_bits(address, pack_channel(channel, word.at[0]) << shift,
                   low_bits(channel.bits) << shift);
#else
    word.at[0] = channel.bits == 0 ? absent_channel(channels, component)
                                   : unpack_channel(channel, load_element(address, 4) >> shift);
#endif
}

void main() {
    uint width = extent & 0xFFFFu;
    uint height = extent >> 16;
    uint guest_bytes = byte_of(element, 0);
    uint row_bytes = byte_of(element, 1);
    uint log2_samples = bitfieldExtract(element, 16, 4);
    bool float_rows = bitfieldExtract(element, 20, 4) != 0;
    uint unorm_bits = byte_of(element, 3);

    uvec3 id = gl_GlobalInvocationID;
    uint row_words = (width * row_bytes + 3) / 4;
    uint first_x = (id.x * 4) >> findLSB(row_bytes);
    uint part = (id.x * 4) & (row_bytes - 1);
    if (id.x >= row_words || id.y >= height)
        return;

    uint slice = (slice_and_origin & 0xFFFFu) + (id.z >> log2_samples);
    uint sample_number = id.z & ((1u << log2_samples) - 1);
    Words word = Words(rows + 4 * (uint64_t(id.z * height + id.y) * row_words + id.x));
    if (is_unpacked(channels)) {
        move_channel(word, part / 4, first_x, id.y, slice, sample_number);
        return;
    }
    if (part >= guest_bytes)
        return;
#ifdef TO_GUEST
    uint value = word.at[0];
    if (unorm_bits != 0)
        value = float_rows ? float_to_unorm(value, unorm_bits) : value & low_bits(unorm_bits);
#else
    uint value = 0;
#endif
    for (uint x = first_x, shift = 0; shift < 32 && x < width; x++, shift += 8 * row_bytes) {
        uint64_t address = element_address(x, id.y, slice, sample_number) + part;
#ifdef TO_GUEST
        store_bits(address, value >> shift, low_bits(8 * min(guest_bytes, 4)));
#else
        value |= load_element(address, guest_bytes) << shift;
#endif
    }
#ifndef TO_GUEST
    if (unorm_bits != 0 && float_rows)
        value = unorm_to_float(value & low_bits(unorm_bits), unorm_bits);
    word.at[0] = value;
#endif
}
