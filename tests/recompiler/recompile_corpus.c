/* Recompiles the shaders that a manifest lists, and checks each module with SPIRV-Tools' validator.
 *
 * A manifest has a header line, then: file, stage, wave size, compiler, bytes, RSRC1, RSRC2 and two
 * more registers that depend on the stage. Fields are separated by tabs, and may be empty. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/shader_state.h"
#include "tests/recompiler/validate.h"

static const char usage[] =
    "usage: recompile_corpus [--part I/N] [--subgroup N] [--exact] [--assume-nothing]\n"
    "                        [--no-validate] MANIFEST\n";

enum {
    FILE_NAME,
    STAGE,
    WAVE,
    COMPILER,
    BYTES,
    RSRC1,
    RSRC2,
    STATE1,
    STATE2,
    FIELD_COUNT
};
enum {
    LEAST_NARROW_PERCENT = 90,
    MOST_REGISTERS = 6
};

typedef struct corpus {
    agate_recompile_options options;
    bool validates;
    unsigned part, parts;
    unsigned shaders, failures;
    unsigned pixel_shaders, narrow_pixel_shaders;
} corpus;

static void add_register(cli_list *list, const char *name, unsigned long value) {
    list->items[list->count++] = cli_format("%s=0x%lx", name, value);
}

static void add_registers(cli_list *list, char *const *fields, agate_stage stage) {
    const char *names[] = {"RSRC1", "RSRC2", "VGT_SHADER_STAGES_EN",
                           stage == AGATE_STAGE_HS ? "VGT_LS_HS_CONFIG" : "VGT_GS_ONCHIP_CNTL"};
    if (stage == AGATE_STAGE_PS) {
        names[2] = "SPI_PS_INPUT_ENA";
        names[3] = "SPI_PS_INPUT_ADDR";
    } else if (stage == AGATE_STAGE_CS) {
        names[2] = "DISPATCH_INITIATOR";
    }
    for (unsigned i = RSRC1; i <= STATE2; i++) {
        unsigned long value = strtoul(fields[i], NULL, 16);
        if (!fields[i][0])
            continue;
        if (i == STATE2 && stage == AGATE_STAGE_CS) {
            add_register(list, "COMPUTE_NUM_THREAD_X", value & 0x7ff);
            add_register(list, "COMPUTE_NUM_THREAD_Y", value >> 11 & 0x7ff);
            add_register(list, "COMPUTE_NUM_THREAD_Z", value >> 22);
        } else {
            add_register(list, names[i - RSRC1], value);
        }
    }
}

static agate_status make_state(char *const *fields, const code_object *object,
                               agate_shader_state *state, agate_error *error) {
    char *assignments[MOST_REGISTERS];
    shader_request request = {.wave_size = (uint32_t)strtoul(fields[WAVE], NULL, 10),
                              .registers = {.items = assignments}};
    while (request.stage < AGATE_STAGE_COUNT &&
           strcmp(agate_stage_name(request.stage), fields[STAGE]) != 0)
        request.stage++;
    if (request.stage == AGATE_STAGE_COUNT)
        return agate_fail(error, AGATE_BAD_INPUT, "there is no stage '%s'", fields[STAGE]);
    add_registers(&request.registers, fields, request.stage);
    agate_status status = shader_state_make(&request, object, state, error);
    for (size_t i = 0; i < request.registers.count; i++)
        free(assignments[i]);
    return status;
}

static agate_status recompile(corpus *self, code_object *object, agate_error *error) {
    agate_shader *shader = NULL;
    agate_recompile_error problem;
    self->options.guest = code_object_as_guest(object, 0);
    if (agate_recompile(&self->options, &shader, &problem) != AGATE_RECOMPILE_OK)
        return agate_fail(error, AGATE_GUEST_FAULT, "%s", problem.message);
    const agate_shader_info *info = agate_shader_get_info(shader);
    if (self->options.state.stage == AGATE_STAGE_PS) {
        self->pixel_shaders++;
        self->narrow_pixel_shaders += !info->wide;
    }
    bool valid = !self->validates || validate_module(info, error->message, sizeof error->message);
    agate_shader_free(shader);
    return valid ? AGATE_OK : AGATE_WRONG_RESULT;
}

static void check_row(corpus *self, const char *manifest, char *line) {
    char *fields[FIELD_COUNT];
    for (unsigned i = 0; i < FIELD_COUNT; i++)
        fields[i] = line ? strsep(&line, "\t\n") : "";
    const char *slash = strrchr(manifest, '/');
    char *path =
        cli_format("%.*s%s", slash ? (int)(slash + 1 - manifest) : 0, manifest, fields[FILE_NAME]);
    code_object object;
    agate_error error;
    self->shaders++;
    if (code_object_read(path, &object, &error) ||
        make_state(fields, &object, &self->options.state, &error) ||
        recompile(self, &object, &error)) {
        printf("FAIL %s: %s\n", fields[FILE_NAME], error.message);
        self->failures++;
    }
    code_object_free(&object);
    free(path);
}

static bool parse(corpus *self, int argc, char **argv) {
    static const struct option options[] = {
        {"part", 1, NULL, 'p'},        {"subgroup", 1, NULL, 's'},       {"exact", 0, NULL, 'e'},
        {"no-validate", 0, NULL, 'n'}, {"assume-nothing", 0, NULL, 'a'}, {0}};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        char *rest = NULL;
        switch (option) {
        case 'p':
            self->part = (unsigned)strtoul(optarg, &rest, 10) - 1;
            self->parts = *rest == '/' ? (unsigned)strtoul(rest + 1, NULL, 10) : 0;
            break;
        case 's': self->options.host.subgroup_size = (uint32_t)strtoul(optarg, NULL, 10); break;
        case 'e': self->options.exact = true; break;
        case 'a': self->options.assume_nothing = true; break;
        case 'n': self->validates = false; break;
        default: return false;
        }
    }
    return optind + 1 == argc && self->part < self->parts;
}

int main(int argc, char **argv) {
    corpus self = {.parts = 1,
                   .validates = true,
                   .options.host = {.vertex_subgroups = true,
                                    .fused_fma = true,
                                    .storage_8bit = true,
                                    .int64_atomics = true,
                                    .pixel_interlock = true,
                                    .stencil_export = true}};
    if (!parse(&self, argc, argv)) {
        fputs(usage, stderr);
        return 2;
    }
    FILE *manifest = fopen(argv[optind], "r");
    if (!manifest) {
        printf("skipped: there is no %s\n", argv[optind]);
        return 77;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    char line[1024];
    for (unsigned row = 0; fgets(line, sizeof line, manifest); row++)
        if (row && row % self.parts == self.part)
            check_row(&self, argv[optind], line);
    fclose(manifest);
    printf("%u shaders, %u failed; %u of %u pixel shaders are narrow\n", self.shaders,
           self.failures, self.narrow_pixel_shaders, self.pixel_shaders);
    return self.failures || !self.shaders ||
           self.narrow_pixel_shaders * 100 < self.pixel_shaders * LEAST_NARROW_PERCENT;
}
