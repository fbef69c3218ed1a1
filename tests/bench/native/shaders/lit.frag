// A texture under four point lights, with highlights.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

TEXTURE;

layout(location = 0) in vec3 world_position;
layout(location = 1) in vec3 world_normal;
layout(location = 2) in vec2 texture_coordinate;

layout(location = 0) out vec4 colour;

const vec3 lights[4] = {{-1, -1, 1}, {1, -1, 0.5}, {1, 1, 1.5}, {-0.5, 0.5, 0}};
const vec3 tints[4] = {{1, 0.5, 0.3}, {0.3, 1, 0.5}, {0.4, 0.3, 1}, {1, 1, 1}};

void main() {
    vec3 albedo = texture(image, texture_coordinate).rgb;
    vec3 normal = normalize(world_normal);
    vec3 to_eye = normalize(-world_position);
    vec3 sum = 0.05 * albedo;
    for (int i = 0; i < 4; i++) {
        vec3 to_light = lights[i] - world_position;
        float falloff = 1 / (1 + 0.3 * dot(to_light, to_light));
        to_light = normalize(to_light);
        float highlight = pow(max(dot(normal, normalize(to_light + to_eye)), 0), 24);
        sum += tints[i] * falloff * (albedo * max(dot(normal, to_light), 0) + 0.3 * highlight);
    }
    colour = vec4(sum, 1);
}
