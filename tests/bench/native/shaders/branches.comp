// A small interpreter, in which neighbouring threads run different programs for different times.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
SOURCE(uvec4);
RESULT(uint);

void main() {
    uvec4 state = source[THREAD];
    uint total = 0;
    for (uint steps = 8 + state.w % 16; steps > 0; steps--) {
        state.x = state.x * 1664525 + 1013904223;
        switch (state.x >> 29) {
        case 0: total += state.y; break;
        case 1:
            state.y = state.y % 2 == 0 ? state.y / 2 : 3 * state.y + 1;
            continue;
        case 2:
            for (uint bits = state.z & 0x1111; bits != 0; bits &= bits - 1)
                total ^= state.y >> findLSB(bits);
            break;
        case 3:
            if (state.y > state.z)
                state.yz = state.zy;
            else if (total % 3 == 0)
                total = bitfieldReverse(total);
            break;
        case 4:
            while (state.z % 4 != 0 && state.z > state.y)
                state.z -= state.z / 8 + 1;
            break;
        case 5:
            if (total % 61 == 7) {
                result[THREAD] = ~total;
                return;
            }
            // Falls through.
        default: state.z ^= total + state.x;
        }
        total = total * 31 + state.z;
    }
    result[THREAD] = total;
}
