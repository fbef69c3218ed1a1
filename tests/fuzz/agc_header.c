/* The input is two shader headers, which are created, fused and linked.
 *
 * A header's pointers are the title's own, like any other argument, so they are kept inside its
 * memory here. The library must then write nothing beyond what it was given. */
#include <string.h>

#include "fuzz.h"
#include "hle/agc/shaders.h"

enum {
    HEADER_BYTES = 256,
    /* The longest table that a header can name fits after it. */
    ROOM = HEADER_BYTES + (UINT16_MAX + 1) * sizeof(uint32_t),
    CODE = 0x123400,
};

static void confine(void *field) {
    uint64_t offset;
    memcpy(&offset, field, sizeof offset);
    offset = offset ? 0x40 + (offset - 0x40) % 0x80 / 8 * 8 : 0;
    memcpy(field, &offset, sizeof offset);
}

static shader_header *create(const uint8_t *bytes, shader_header *header) {
    memcpy(header, bytes, HEADER_BYTES);
    void *fields[] = {&header->cx, &header->sh, &header->specials, &header->inputs,
                      &header->outputs};
    for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++)
        confine(fields[i]);
    header->user_data = NULL; /* Its tables hold more pointers, which nothing follows. */
    shader_header *made = NULL;
    int result = sceAgcCreateShader(&made, header, CODE);
    require(result ? !made : made == header && made->code == CODE, "only success gives a shader");
    return made;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2ul * HEADER_BYTES)
        return 0;
    shader_header *memory[] = {calloc(1, ROOM), calloc(1, ROOM)};
    shader_header *first = create(data, memory[0]),
                  *second = create(data + HEADER_BYTES, memory[1]);
    register_record cx[34], uc[3];
    sceAgcLinkShaders(cx, uc, NULL, first, second, data[4]);
    sceAgcLinkShaders(cx, uc, first, second, NULL, data[4]);
    size_and_alignment needs;
    if (sceAgcGetFusedShaderSize_0080(&needs, first, second) == 0) {
        shader_header fused;
        register_record *scratch = malloc(needs.size + 1);
        sceAgcFuseShaderHalves(&fused, first, second, scratch);
        free(scratch);
    }
    free(memory[0]);
    free(memory[1]);
    return 0;
}
