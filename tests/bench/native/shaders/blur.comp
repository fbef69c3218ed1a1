// A 5x5 binomial blur from a texture to a storage image.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 16, local_size_y = 16) in;
TEXTURE;
PICTURE;

const float weights[5] = {0.0625, 0.25, 0.375, 0.25, 0.0625};

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec4 sum = vec4(0);
    for (int y = 0; y < 5; y++) {
        for (int x = 0; x < 5; x++) {
            ivec2 tap = clamp(at + ivec2(x, y) - 2, 0, int(side) - 1);
            sum += weights[x] * weights[y] * texelFetch(image, tap, 0);
        }
    }
    imageStore(picture, at, sum);
}
