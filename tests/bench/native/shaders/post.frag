// Colour fringes, glow, a vignette, a filmic tone curve and gamma.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

TEXTURE;

layout(location = 0) in vec2 coordinate;
layout(location = 0) out vec4 colour;

void main() {
    vec2 outward = coordinate - 0.5;
    vec3 scene = vec3(texture(image, coordinate + 0.004 * outward).r, texture(image, coordinate).g,
                      texture(image, coordinate - 0.004 * outward).b);
    for (int i = 0; i < 8; i++) {
        vec2 tap = vec2(cos(0.7854 * i), sin(0.7854 * i)) * 3 / side;
        scene += 0.2 * max(texture(image, coordinate + tap).rgb - 0.6, 0);
    }
    scene = 0.02 + scene * (1 - smoothstep(0.3, 0.9, length(outward)));
    scene = scene * (2.51 * scene + 0.03) / (scene * (2.43 * scene + 0.59) + 0.14);
    colour = vec4(pow(scene, vec3(1 / 2.2)), 1);
}
