// Moves one level between a guest surface and packed rows, a word of the rows for each invocation.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 32, local_size_y = 4) in;

layout(push_constant) uniform TilePush {
    uint64_t page_directory;
    uint64_t level_address;
    uint64_t slab_bytes;
    uint64_t rows;
    uint64_t kept_pages;
    uint first_page;
    uint pitch;
    uint extent;
    uint first_slice;
    uint origin;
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
    uint inside = origin ^ flipped(x, 0, 8) ^ flipped(y, 8, 10) ^ flipped(slice, 18, 7) ^
                  flipped(sample_number, 25, 3);
    uint block_bytes = byte_of(block, 3) == 0 ? byte_of(element, 0) : 1u << byte_of(block, 3);
    return level_address + (slice >> byte_of(block, 2)) * slab_bytes +
           uint64_t(y >> byte_of(block, 1)) * pitch + (x >> byte_of(block, 0)) * block_bytes +
           inside;
}

#ifdef TO_GUEST
void store_element(uint64_t address, uint value, uint bytes) {
    uint page = uint(address >> 12) - first_page;
    if (kept_pages != 0 && bitfieldExtract(Words(kept_pages).at[page / 32], int(page % 32), 1) != 0)
        return;
    uint64_t entry = page_entry(page_directory, address);
    if (!page_writable(entry))
        return;
    Words word = page_word(entry, address);
    if (bytes >= 4) {
        word.at[0] = value;
    } else {
        // Other invocations change only the word's other bytes.
        uint shift = 8 * (uint(address) % 4);
        uint mask = ((1u << (8 * bytes)) - 1) << shift;
        atomicXor(word.at[0], (word.at[0] ^ (value << shift)) & mask);
    }
}
#else
uint load_element(uint64_t address, uint bytes) {
    uint word = page_word(page_entry(page_directory, address), address).at[0];
    return bitfieldExtract(word, int(8 * (uint(address) % 4)), int(8 * min(bytes, 4)));
}
#endif

// A float holds 24 bits, so these scale by a power of two and then correct, to stay exact.
uint unorm_to_float(uint value, uint bits) {
    float scaled = ldexp(float(value), -int(bits));
    return floatBitsToUint(value == (1u << bits) - 1 ? 1.0 : scaled + ldexp(scaled, -int(bits)));
}

uint float_to_unorm(uint word, uint bits) {
    float value = clamp(uintBitsToFloat(word), 0.0, 1.0);
    float scaled = ldexp(value, int(bits));
    return uint(int(scaled) + int(roundEven(fract(scaled) - value)));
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
    if (id.x >= row_words || id.y >= height || part >= guest_bytes)
        return;

    uint slice = first_slice + (id.z >> log2_samples);
    uint sample_number = id.z & ((1u << log2_samples) - 1);
    Words word = Words(rows + 4 * (uint64_t(id.z * height + id.y) * row_words + id.x));
#ifdef TO_GUEST
    uint value = word.at[0];
    if (unorm_bits != 0)
        value = float_rows ? float_to_unorm(value, unorm_bits) : value & ((1u << unorm_bits) - 1);
#else
    uint value = 0;
#endif
    for (uint x = first_x, shift = 0; shift < 32 && x < width; x++, shift += 8 * row_bytes) {
        uint64_t address = element_address(x, id.y, slice, sample_number) + part;
#ifdef TO_GUEST
        store_element(address, value >> shift, guest_bytes);
#else
        value |= load_element(address, guest_bytes) << shift;
#endif
    }
#ifndef TO_GUEST
    if (unorm_bits != 0 && float_rows)
        value = unorm_to_float(value & ((1u << unorm_bits) - 1), unorm_bits);
    word.at[0] = value;
#endif
}
