#version 450

layout(push_constant) uniform Constants { uint spin; };
layout(binding = 0) volatile buffer Words { uint release, runs; };

void main() {
    while (spin != 0 && release == 0) {}
    atomicAdd(runs, 1);
}
