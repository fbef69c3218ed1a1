/* disassemble_stream WAVE_SIZE: reads one instruction a line, as hexadecimal words, and prints its
 * length in words and its text. */
#include <stdio.h>
#include <stdlib.h>

#include "agate/recompiler.h"

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    uint32_t wave_size = (uint32_t)strtoul(argv[1], NULL, 10);
    char line[256];
    while (fgets(line, sizeof line, stdin)) {
        uint32_t words[8];
        size_t count = 0;
        for (char *at = line; count < 8 && *at && *at != '\n';)
            words[count++] = (uint32_t)strtoul(at, &at, 16);
        size_t length = agate_disassemble(words, count, wave_size, line, sizeof line);
        printf("%zu %s\n", length, line);
    }
    return 0;
}
