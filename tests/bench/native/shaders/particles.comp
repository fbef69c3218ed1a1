// Moves each particle through 16 steps in the field of four attractors.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

struct Particle {
    vec4 position; // With its age.
    vec4 velocity; // With its drag.
};

layout(local_size_x = 256) in;
SOURCE(Particle);
RESULT(Particle);

const float STEP = 1.0 / 120;

void move(uint index) {
    Particle own = source[index];
    for (uint i = 0; i < 16; i++) {
        vec3 force = vec3(0, -0.5, 0) - own.velocity.w * own.velocity.xyz;
        for (uint k = 0; k < 4; k++) {
            vec4 attractor = source[k].position;
            vec3 away = attractor.xyz - own.position.xyz;
            float closeness = inversesqrt(dot(away, away) + 0.1);
            force += away * (attractor.w * closeness * closeness * closeness);
        }
        own.velocity.xyz += STEP * force;
        own.position += STEP * vec4(own.velocity.xyz, 1);
    }
    result[index] = own;
}

void main() {
    move(THREAD);
    move(THREAD + side * side / 4);
}
