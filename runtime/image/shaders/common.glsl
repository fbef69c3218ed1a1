// What the image shaders share. Their push constants are the structures of helpers.h.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

layout(buffer_reference, buffer_reference_align = 4) buffer Words {
    uint at[];
};

// Guest addresses are translated as in shader_abi.h.
layout(buffer_reference, buffer_reference_align = 8) readonly buffer PageEntries {
    uint64_t at[];
};

const uint PAGE_NO_WRITE = 2;

uint64_t page_entry(uint64_t directory, uint64_t address) {
    uint table = Words(directory).at[uint(address >> 30) & 0x3FFFFu];
    return PageEntries(directory).at[table + ((uint(address) >> 12) & 0x3FFFFu)];
}

// The aligned word that holds the byte at `address`.
Words page_word(uint64_t entry, uint64_t address) {
    return Words((entry & ~0xFFFul) + (uint(address) & 0xFFCu));
}

bool page_writable(uint64_t entry) {
    return (uint(entry) & PAGE_NO_WRITE) == 0;
}
