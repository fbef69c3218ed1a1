#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "kernels/shader_state.h"

typedef struct settings {
    const char *output;
    const char *kernel;
    const char *user_sgprs;
    cli_list registers;
    uint32_t stage;
    uint32_t wave;
    uint32_t subgroup;
    uint32_t lanes;
    uint32_t host;
    bool exact;
    bool debug_info;
    bool no_loop_guard;
    bool stats;
    bool print_ir;
} settings;

#define SETTING(field) offsetof(settings, field)

/* clang-format off */
static const cli_option options[] = {
    {"output", CLI_TEXT, SETTING(output), "OUT.spv", .help = "Write the module", .letter = 'o'},
    {"stage", CLI_CHOICE, SETTING(stage), "cs|ps|nggvs|ngggs|nggtes|hs|vs|tes|gs|gscopy|vsprolog",
     .help = "The guest stage (default cs)"},
    {"wave", CLI_CHOICE, SETTING(wave), "32|64",
     .help = "The guest's wave size (default the kernel's or registers', else 64)"},
    {"subgroup", CLI_CHOICE, SETTING(subgroup), "4|8|16|32|64",
     .help = "The host's subgroup size (default 32)"},
    {"user-sgprs", CLI_TEXT, SETTING(user_sgprs), "N", .help = "User data words (default 16)"},
    {"reg", CLI_LIST, SETTING(registers), "NAME=VALUE",
     .help = "Set a register, such as RSRC2 or SPI_PS_INPUT_ENA; repeatable"},
    {"kernel", CLI_TEXT, SETTING(kernel), "NAME",
     .help = "The kernel of a code object (default its first)"},
    {"exact", CLI_FLAG, SETTING(exact), .help = "Give the hardware's bits for NaNs and denormals"},
    {"lanes", CLI_CHOICE, SETTING(lanes), "auto|wide",
     .help = "With wide, never narrow a wave to the subgroup"},
    {"host", CLI_SET, SETTING(host), "vertex-subgroups|fma|storage8|atomics64|interlock|stencil",
     .help = "Optional features that the host has (default all)"},
    {"debug-info", CLI_FLAG, SETTING(debug_info), .help = "Put the disassembly in the module"},
    {"no-loop-guard", CLI_FLAG, SETTING(no_loop_guard), .help = "Let loops ignore the abort word"},
    {"stats", CLI_FLAG, SETTING(stats), .help = "Print sizes and the time of each pass"},
    {"print-ir", CLI_FLAG, SETTING(print_ir), .help = "Print the IR after each pass"},
    {0},
};
/* clang-format on */

static agate_host describe_host(const settings *chosen) {
    uint32_t features = chosen->host ? chosen->host : UINT32_MAX;
    return (agate_host){
        .subgroup_size = chosen->subgroup ? 2u << chosen->subgroup : 0,
        .vertex_subgroups = features & 1,
        .fused_fma = features & 2,
        .storage_8bit = features & 4,
        .int64_atomics = features & 8,
        .pixel_interlock = features & 16,
        .stencil_export = features & 32,
    };
}

static uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void print_line(void *stream, const char *line) {
    fprintf(stream, "%s\n", line);
}

static const char *host_stage_name(const agate_shader_info *info) {
    static const char *const names[] = {"compute", "vertex", "geometry", "fragment"};
    return names[info->host_stage];
}

static void print_stats(const agate_shader_info *info, uint64_t elapsed) {
    printf("shader %016" PRIx64 ": %s module of %zu words, ", info->hash, host_stage_name(info),
           info->spirv_words);
    if (info->wide && info->wide_address)
        printf("wide for the instruction at 0x%" PRIx64 "\n",
               info->wide_address - CODE_OBJECT_BASE);
    else
        puts(info->wide ? "wide" : "narrow");
    printf("%-20s %10s %10s\n", "pass", "ms", "size");
    for (uint32_t i = 0; i < info->pass_count; i++)
        printf("%-20s %10.3f %10u\n", info->passes[i].name,
               (double)info->passes[i].nanoseconds / 1e6, info->passes[i].size);
    printf("%-20s %10.3f %10zu\n", "total", (double)elapsed / 1e6, info->spirv_words);
}

static void print_stats_json(const agate_shader_info *info, uint64_t elapsed) {
    json_t *passes = json_array();
    for (uint32_t i = 0; i < info->pass_count; i++)
        json_array_append_new(passes,
                              json_pack("{s:s, s:I, s:i}", "name", info->passes[i].name,
                                        "nanoseconds", (json_int_t)info->passes[i].nanoseconds,
                                        "size", (int)info->passes[i].size));
    cli_print_json(json_pack("{s:o, s:s, s:I, s:b, s:I, s:o}", "hash",
                             json_sprintf("%016" PRIx64, info->hash), "host_stage",
                             host_stage_name(info), "words", (json_int_t)info->spirv_words, "wide",
                             info->wide, "nanoseconds", (json_int_t)elapsed, "passes", passes));
}

static agate_status choose_kernel(const settings *chosen, const code_object *object,
                                  shader_request *request, agate_error *error) {
    if (chosen->kernel &&
        code_object_find_kernel(object, chosen->kernel, &request->kernel, error) != AGATE_OK)
        return error->status;
    if (!chosen->kernel && object->kernel_count) {
        request->kernel = object->kernels;
        if (object->kernel_count > 1)
            fprintf(stderr,
                    "agate: compiling %s, the first of %zu kernels; --kernel picks another\n",
                    request->kernel->name, object->kernel_count);
    }
    if (request->kernel && request->stage != AGATE_STAGE_CS)
        return agate_fail(error, AGATE_BAD_INPUT, "a kernel is a compute shader, not %s",
                          agate_stage_name(request->stage));
    return AGATE_OK;
}

static agate_status make_options(const cli_invocation *invocation, code_object *object,
                                 agate_recompile_options *result, agate_error *error) {
    const settings *chosen = invocation->settings;
    shader_request request = {
        .stage = chosen->stage ? chosen->stage - 1 : AGATE_STAGE_CS,
        .wave_size = chosen->wave * 32,
        .user_sgprs = chosen->user_sgprs,
        .registers = chosen->registers,
    };
    if (choose_kernel(chosen, object, &request, error))
        return cli_blame(error, invocation->operands.items[0]);
    uint64_t entry = request.kernel ? request.kernel->entry : object->text->offset;
    *result = (agate_recompile_options){
        .host = describe_host(chosen),
        .guest = code_object_as_guest(object, entry),
        .exact = chosen->exact,
        .wide_lanes = chosen->lanes == CLI_LANES_WIDE,
        .debug_info = chosen->debug_info,
        .no_loop_guard = chosen->no_loop_guard,
        .clock = nanoseconds,
        .print_ir = chosen->print_ir ? print_line : NULL,
        .print_context = invocation->json ? stderr : stdout,
    };
    return shader_state_make(&request, object, &result->state, error);
}

static agate_status recompile(const cli_invocation *invocation, code_object *object,
                              agate_error *error) {
    const settings *chosen = invocation->settings;
    agate_recompile_options request;
    if (make_options(invocation, object, &request, error))
        return error->status;

    agate_shader *shader;
    agate_recompile_error problem;
    uint64_t start = nanoseconds();
    agate_recompile_status result = agate_recompile(&request, &shader, &problem);
    uint64_t elapsed = nanoseconds() - start;
    if (result != AGATE_RECOMPILE_OK)
        return agate_fail(
            error, result == AGATE_RECOMPILE_UNSUPPORTED ? AGATE_GUEST_FAULT : AGATE_BAD_INPUT,
            "%s: at offset 0x%" PRIx64 ": %s", invocation->operands.items[0],
            problem.address - CODE_OBJECT_BASE, problem.message);

    const agate_shader_info *info = agate_shader_get_info(shader);
    agate_status status = AGATE_OK;
    if (chosen->output)
        status = file_write(chosen->output, info->spirv, info->spirv_words * 4, error);
    if (!status && invocation->json)
        print_stats_json(info, elapsed);
    else if (!status && chosen->stats)
        print_stats(info, elapsed);
    agate_shader_free(shader);
    return status;
}

static int run(const cli_invocation *invocation, agate_error *error) {
    const settings *chosen = invocation->settings;
    const char *path = invocation->operands.items[0];
    code_object object;
    agate_status status = code_object_read(path, &object, error);
    if (!status && !chosen->output && !chosen->stats && !chosen->print_ir && !invocation->json)
        status = agate_fail(error, AGATE_BAD_INPUT, "recompile needs -o OUT.spv, or --stats");
    if (!status && chosen->output)
        status = file_check_distinct(path, chosen->output, error);
    if (!status)
        status = recompile(invocation, &object, error);
    code_object_free(&object);
    return status;
}

const cli_command recompile_command = {
    .name = "recompile",
    .operands = "FILE -o OUT.spv",
    .summary = "Turn raw gfx1013 code or a code object into SPIR-V, with no GPU",
    .example = "agate recompile pixel.bin --stage ps --reg SPI_PS_INPUT_ENA=0x302 -o pixel.spv",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .settings_size = sizeof(settings),
    .run = run,
};
