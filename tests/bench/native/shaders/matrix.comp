// Multiplies two square matrices, a tile at a time through shared memory.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

const uint TILE = 16;

layout(local_size_x = TILE, local_size_y = TILE) in;
SOURCE(float);
RESULT(float);

shared float left[TILE][TILE];
shared float right[TILE][TILE];

void main() {
    uint order = side / 4;
    uvec2 at = gl_GlobalInvocationID.xy;
    uvec2 inside = gl_LocalInvocationID.xy;
    float sum = 0;
    for (uint start = 0; start < order; start += TILE) {
        left[inside.y][inside.x] = source[at.y * order + start + inside.x];
        right[inside.y][inside.x] = source[(order + start + inside.y) * order + at.x];
        barrier();
        for (uint k = 0; k < TILE; k++)
            sum += left[inside.y][k] * right[k][inside.x];
        barrier();
    }
    result[at.y * order + at.x] = sum;
}
