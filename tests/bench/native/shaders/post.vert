// One triangle that covers the picture.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(location = 0) out vec2 coordinate;

void main() {
    coordinate = vec2(gl_VertexIndex == 1 ? 2 : 0, gl_VertexIndex == 2 ? 2 : 0);
    gl_Position = vec4(2 * coordinate - 1, 0, 1);
}
