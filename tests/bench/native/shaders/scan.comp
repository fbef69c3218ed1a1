// The running sum of each block of 1,024 words, by doubling steps in shared memory.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
SOURCE(uvec4);
RESULT(uvec4);

shared uint sums[2][256];

void main() {
    uint id = gl_LocalInvocationID.x;
    uvec4 own = source[THREAD];
    own.y += own.x;
    own.z += own.y;
    own.w += own.z;

    uint sum = own.w;
    for (uint pass = 0; pass < 8; pass++) {
        sums[pass % 2][id] = sum;
        barrier();
        if (id >= 1u << pass)
            sum += sums[pass % 2][id - (1u << pass)];
    }
    result[THREAD] = own + (sum - own.w);
}
