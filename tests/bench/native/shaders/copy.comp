// Copies 16 bytes for each thread.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
SOURCE(uvec4);
RESULT(uvec4);

void main() {
    result[THREAD] = source[THREAD];
}
