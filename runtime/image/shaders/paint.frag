// Writes packed rows to a COLOUR, DEPTH or STENCIL attachment. With strides of zero it clears.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform PaintPush {
    uint64_t rows;
    uint element_stride;
    uint row_stride;
    uint sample_stride;
    uint last_sample;
    uint words;
    uint stencil_bit;
};

#ifdef COLOUR
layout(location = 0) out uvec4 colour;
#endif

void main() {
    uvec2 position = uvec2(gl_FragCoord.xy);
    uint64_t address = rows + uint64_t(min(gl_SampleID, last_sample)) * sample_stride +
                       uint64_t(position.y) * row_stride + position.x * element_stride;
    Words element = Words(address & ~3ul);
    uint first = element.at[0];
    if (element_stride == 1 || element_stride == 2)
        first = bitfieldExtract(first, int(8 * (uint(address) % 4)), int(8 * element_stride));
#if defined(COLOUR)
    colour = uvec4(first, element.at[min(1, words - 1)], element.at[min(2, words - 1)],
                   element.at[words - 1]);
#elif defined(DEPTH)
    gl_FragDepth = uintBitsToFloat(first);
#else
    // Not every host can export a stencil value, so each bit has a pass of its own.
    if ((first & stencil_bit) != stencil_bit)
        discard;
#endif
}
