// Averages the guest's samples, which may be fewer than the host's. Integers take the first.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "heap.glsl"

layout(push_constant) uniform ResolvePush {
    uint source;
    uint samples;
};

#ifdef FLOAT
layout(location = 0) out vec4 colour;
#else
layout(location = 0) out uvec4 colour;
#endif

void main() {
    ivec3 position = ivec3(gl_FragCoord.xy, 0);
    colour = texelFetch(heap[source], position, 0);
#ifdef FLOAT
    for (int i = 1; i < samples; i++)
        colour += texelFetch(heap[source], position, i);
    colour /= samples;
#endif
}
