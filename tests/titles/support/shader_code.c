/* Compiled once for each title, beside its assembled shaders.bin. */
#include "shaders.h"

__asm__(".pushsection .rodata\n"
        ".balign 256\n"
        "programs: .incbin \"shaders.bin\"\n"
        ".popsection");

__attribute__((visibility("hidden"))) extern const char programs[];

const void *shader_code(uint32_t index) {
    return programs + index * PROGRAM_BYTES;
}
