// Reads the first metadata word of each slice. If that says "cleared", it asks for a draw that
// paints the value, and changes the word to "not compressed" so that the clear happens once.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "channels.glsl"

layout(local_size_x = 1) in;

const uint DCC = 0;
const uint CMASK = 1;
const uint HTILE_DEPTH = 2;
const uint HTILE_STENCIL = 3;

const uint CODE_IN_TEXEL = 0x10;
const uint CODE_IN_REGISTER = 0x20;

layout(push_constant) uniform FindClearsPush {
    uvec4 registered;
    uvec4 ones;
    uvec4 alpha;
    uint64_t page_directory;
    uint64_t metadata;
    uint64_t orders;
    uint64_t first_texels;
    uvec2 channels;
    uint texel_stride;
    uint slice_bytes;
    uint kind;
    uint has_register;
    uint texel_mask;
};

// A VkDrawIndirectCommand, and the value to paint.
layout(buffer_reference, buffer_reference_align = 16) writeonly buffer Order {
    uvec4 draw;
    uvec4 value;
};

bool dcc_clear(uint code, uint slice, inout uvec4 value) {
    if (code == CODE_IN_REGISTER)
        return has_register != 0;
    if (code == CODE_IN_TEXEL) {
        // The colour is in the first texel of each compressed block.
        Words texel = Words(first_texels + slice * texel_stride);
        value = uvec4(texel.at[0], texel.at[1], texel.at[2], texel.at[3]);
        value.x &= is_unpacked(channels) ? ~0u : texel_mask;
        return true;
    }
    value = ones & (((code & 0x80u) != 0 ? ~alpha : uvec4(0)) |
                    ((code & 0x40u) != 0 ? alpha : uvec4(0)));
    return (code & 0x3Fu) == 0;
}

void main() {
    uint slice = gl_GlobalInvocationID.x;
    uint64_t address = metadata + uint64_t(slice) * slice_bytes;
    uint64_t entry = page_entry(page_directory, address);
    Words word = page_word(entry, address);
    uint state = word.at[0];

    uvec4 value = registered;
    uint expanded; // The bits that say so.
    bool cleared;
    if (kind == DCC) {
        expanded = 0xFFu;
        cleared = dcc_clear(state & 0xFFu, slice, value);
    } else {
        // CMASK's fast clear state, and HTILE's ZMask and SMem, are zero in a cleared tile.
        expanded = kind == CMASK ? 0xCu : kind == HTILE_DEPTH ? 0xFu : 0x300u;
        cleared = (state & expanded) == 0;
        // Textures know no clear register: they see 0 or 1, by the top of the tile's depth range.
        if (kind == HTILE_DEPTH && has_register == 0)
            value.x = floatBitsToUint(float(state >> 31));
    }
    if (is_unpacked(channels) && (kind != DCC || (state & 0xFFu) != CODE_IN_TEXEL))
        value = unpack_element(channels, value.xy);
    cleared = cleared && page_writable(entry);
    if (cleared)
        word.at[0] = state | expanded;

    Order order = Order(orders + 32 * slice);
    order.draw = uvec4(cleared ? 3 : 0, 1, 0, 0);
    order.value = value;
}
