// Sums 4,096 words for each group: in each thread, across each subgroup, then through shared memory.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#include "common.glsl"

layout(local_size_x = 256) in;
SOURCE(uvec4);
RESULT(uint);

shared uint partial[64];

void main() {
    uvec4 sums = uvec4(0);
    for (uint i = 0; i < 4; i++)
        sums += source[GROUP * 1024 + i * 256 + gl_LocalInvocationID.x];
    uint sum = subgroupAdd(sums.x + sums.y + sums.z + sums.w);
    if (subgroupElect())
        partial[gl_SubgroupID] = sum;
    barrier();
    if (gl_LocalInvocationID.x == 0) {
        uint total = 0;
        for (uint i = 0; i < gl_NumSubgroups; i++)
            total += partial[i];
        result[GROUP] = total;
    }
}
