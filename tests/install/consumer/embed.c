/* Recompiles a compute shader, and writes its SPIR-V to standard output. */
#include <agate/recompiler.h>
#include <stdio.h>
#include <string.h>

static const uint32_t code[] = {
    0x34020082,             /* v_lshlrev_b32 v1, 2, v0 */
    0xDC708000, 0x00000001, /* global_store_dword v1, v0, s[0:1] */
    0xBF810000,             /* s_endpgm */
};

static bool read_code(void *context, uint64_t address, void *bytes, size_t size) {
    (void)context;
    if (address > sizeof code || size > sizeof code - address)
        return false;
    memcpy(bytes, (const char *)code + address, size);
    return true;
}

int main(void) {
    agate_recompile_options options = {
        .state = {.stage = AGATE_STAGE_CS,
                  .wave_size = 32,
                  .group_size = {64, 1, 1},
                  .pgm_rsrc2 = 2 << 1 /* Two user SGPRs. */},
        .guest = {.code_address = 0, .read = read_code},
    };
    agate_shader *shader;
    agate_recompile_error error;
    if (agate_recompile(&options, &shader, &error) != AGATE_RECOMPILE_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    const agate_shader_info *info = agate_shader_get_info(shader);
    fwrite(info->spirv, sizeof(uint32_t), info->spirv_words, stdout);
    agate_shader_free(shader);
    return 0;
}
