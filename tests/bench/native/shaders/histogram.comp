// Counts bytes with atomics: in shared memory for each group, then in a buffer.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
SOURCE(uvec4);
RESULT(uint);

shared uint counts[256];

void main() {
    uint id = gl_LocalInvocationID.x;
    counts[id] = 0;
    barrier();
    for (uint i = 0; i < 4; i++) {
        uvec4 words = source[GROUP * 1024 + i * 256 + id];
        for (uint byte_index = 0; byte_index < 16; byte_index++)
            atomicAdd(counts[(words[byte_index / 4] >> (8 * (byte_index % 4))) & 255], 1);
    }
    barrier();
    atomicAdd(result[id], counts[id]);
}
