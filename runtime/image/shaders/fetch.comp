// Copies a multisampled image into packed rows, which Vulkan's transfer commands cannot do.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "heap.glsl"

layout(local_size_x = 32, local_size_y = 4) in;

layout(push_constant) uniform FetchPush {
    uint64_t rows;
    uint source;
    uint width;
    uint height;
    uint samples;
    uint words;
};

void main() {
    uvec3 id = gl_GlobalInvocationID;
    if (id.x >= width || id.y >= height)
        return;
    ivec3 position = ivec3(id.xy, id.z / samples);
#ifdef FLOAT
    uvec4 texel = floatBitsToUint(texelFetch(heap[source], position, int(id.z % samples)));
#else
    uvec4 texel = texelFetch(heap[source], position, int(id.z % samples));
#endif
    Words element = Words(rows + 4 * words * (uint64_t(id.z * height + id.y) * width + id.x));
    for (uint i = 0; i < words; i++)
        element.at[i] = texel[i];
}
