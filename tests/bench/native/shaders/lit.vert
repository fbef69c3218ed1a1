// Places layers of a rippled sheet, each instance in front of the last.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 coordinate;

layout(location = 0) out vec3 world_position;
layout(location = 1) out vec3 world_normal;
layout(location = 2) out vec2 texture_coordinate;

void main() {
    float angle = 0.1 * gl_InstanceIndex;
    mat3 turn = mat3(cos(angle), sin(angle), 0, -sin(angle), cos(angle), 0, 0, 0, 1);
    world_position = turn * position + vec3(0, 0, 3 - 0.25 * gl_InstanceIndex);
    world_normal = turn * normal;
    texture_coordinate = coordinate;
    gl_Position = vec4(2.5 * world_position.xy, 1.1 * (world_position.z - 1), world_position.z);
}
