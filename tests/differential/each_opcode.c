/* Runs every opcode that the generator can write, in several forms and on edge values, on the
 * interpreter and recompiled. */
#include <getopt.h>
#include <stdlib.h>

#include "tests/differential/generator.h"
#include "tests/differential/rig.h"

#define NONE ISA_NO_OPERAND

static const char usage[] =
    "usage: each_opcode [--part I/N] [--seed N] [--no-exact] [--device TEXT] [--executed]\n"
    "                   [TEXT IN MNEMONIC]\n";

enum {
    FORMS = 4
};

static tolerance tolerance_for(isa_opcode opcode, bool exact) {
    isa_type type = isa_opcodes[opcode].dst;
    unsigned bits = type == ISA_F64                         ? 64
                    : type == ISA_F32                       ? 32
                    : type == ISA_F16 || type == ISA_PK_F16 ? 16
                                                            : 0;
    bool periodic = named(opcode, "v_sin") || named(opcode, "v_cos");
    if (exact && !is_approximate(opcode))
        return (tolerance){0};
    /* AMD promises 1 ulp, or 2^29 for doubles. The host's sine and logarithm are good in absolute
     * terms only, and its multiply-add may round twice. */
    double absolute = periodic                 ? (exact ? 0x1p-20 : 0x1p-11)
                      : named(opcode, "v_log") ? 0x1p-21
                                               : 0x1p-1000;
    if (!exact && isa_opcodes[opcode].src[2] != ISA_NONE)
        absolute = bits == 16 ? 0x1p-2 : bits == 32 ? 0x1p-14 : 0x1p-42;
    return (tolerance){bits,
                       bits == 64 && is_approximate(opcode) ? 1u << 29
                       : bits == 16                         ? 1
                       : exact                              ? 4
                                                            : 64,
                       absolute};
}

static void observe_results(generator *g, const isa_instruction *in) {
    const isa_opcode_info *info = &isa_opcodes[in->opcode];
    bool changes_exec = info->flags & ISA_WRITES_EXEC || named(in->opcode, "exec");
    if (changes_exec) {
        emit(g, for_mask(g, ISA_S_MOV_B32), S_NESTED, ISA_EXEC_LO, NONE, NONE);
        emit(g, for_mask(g, ISA_S_MOV_B32), ISA_EXEC_LO, S_LAUNCHED, NONE, NONE);
        observe_mask(g, S_NESTED);
    } else if (in->sdst != NONE) {
        observe_mask(g, in->sdst);
    }
    if (info->encoding <= ISA_SOPK)
        observe(g, ISA_SCC);
    bool moves = named(in->opcode, "rel") || in->opcode == ISA_V_SWAP_B32;
    unsigned first = moves && in->dst >= ISA_VGPR0 ? g->vector_results.first : in->dst;
    for (unsigned i = 0; in->dst != NONE && i < (moves ? 4 : isa_type_words(info->dst, 32)); i++)
        observe(g, first + i);
    if (g->program->tolerance.bits == 64 && g->program->observed_count % 2)
        observe(g, V_THREAD);
}

static void generate(program *p, isa_opcode opcode, uint64_t seed, bool exact) {
    const isa_opcode_info *info = &isa_opcodes[opcode];
    bool is_memory = info->encoding == ISA_SMEM || info->encoding >= ISA_DS;
    memset(p, 0, sizeof *p);
    generator made = {
        .program = p,
        .state = (seed << 16 | opcode) << 20,
        .value_type = named(opcode, "format") || named(opcode, "_mix") ? ISA_NONE : info->src[0],
        .ordinary_values = is_float(opcode) && (!exact || (is_memory && is_approximate(opcode))),
        .vector_sources = {V_VALUES, 8},
        .vector_results = {V_VALUES + 8, 8},
        .scalar_sources = {S_VALUES, 8},
        .scalar_results = {S_VALUES + 8, 8},
    };
    generator *g = &made;
    bool directed = exact && !is_approximate(opcode) && one_in(g, 4);
    g->ordinary_values |= directed && info->dst == ISA_F64;
    if (is_memory && is_float(opcode) && !named(opcode, "format"))
        g->value_type = info->src[0] == ISA_B32 || named(opcode, "32") ||
                                (named(opcode, "atomic") && info->dst == ISA_B32)
                            ? ISA_F32
                            : ISA_F64;
    if (g->ordinary_values && g->value_type == ISA_NONE)
        g->value_type = ISA_F16;
    bool crosses = is_cross_lane(opcode) || (!is_memory && !is_float(opcode) && one_in(g, 4));
    g->features =
        (crosses ? FEATURE_CROSS_LANE : 0) | (info->encoding == ISA_SCRATCH ? FEATURE_SCRATCH : 0) |
        (info->encoding == ISA_DS || (info->encoding == ISA_FLAT && one_in(g, 2)) ? FEATURE_LDS
                                                                                  : 0);
    p->wave_size = PICK(g, 32, 32, 64);
    p->threads = info->encoding <= ISA_SOPP && !crosses ? 1 : p->wave_size;
    p->groups = p->threads == 1 ? 256 : 1024 / p->threads;
    p->rsrc1 = PICK(g, 0x00a00000 | 0xf0 << 12, 0x00200000 | 0xc0 << 12, 0) | 7;
    if (directed)
        p->rsrc1 |= (1 + below(g, 3)) * 5 << 12;
    p->tolerance = tolerance_for(opcode, exact);
    begin_program(g);
    for (unsigned form = 0; form < FORMS; form++) {
        begin_piece(g);
        if (crosses && !named(opcode, "exec") && form % 2)
            emit(g, for_mask(g, ISA_S_MOV_B32), ISA_EXEC_LO, S_MASKS, NONE, NONE);
        isa_instruction in = is_memory ? generate_memory(g, opcode) : generate_alu(g, opcode);
        if (crosses && !named(opcode, "exec") && !(info->flags & ISA_WRITES_EXEC))
            emit(g, for_mask(g, ISA_S_MOV_B32), ISA_EXEC_LO, S_LAUNCHED, NONE, NONE);
        observe_results(g, &in);
    }
    end_program(g);
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"part", 1, NULL, 'p'},     {"seed", 1, NULL, 's'},
                                            {"no-exact", 0, NULL, 'n'}, {"device", 1, NULL, 'd'},
                                            {"executed", 0, NULL, 'e'}, {0}};
    static rig r;
    static program p;
    unsigned long part = 0;
    unsigned long parts = 1;
    uint64_t seed = 0;
    bool lists_opcodes = false;
    r.options.exact = true;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        char *rest = NULL;
        switch (option) {
        case 'p':
            part = strtoul(optarg, &rest, 10) - 1;
            parts = *rest == '/' ? strtoul(rest + 1, NULL, 10) : 0;
            break;
        case 's': seed = strtoull(optarg, NULL, 0); break;
        case 'n': r.options.exact = false; break;
        case 'd':
            r.options.device = optarg;
            r.on_device = true;
            break;
        case 'e': lists_opcodes = true; break;
        default: parts = 0; break;
        }
    }
    if (part >= parts) {
        fputs(usage, stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    unsigned counts[2] = {0};
    for (isa_opcode opcode = part; opcode < ISA_OPCODE_COUNT; opcode += parts) {
        if (!can_generate(opcode) || (optind < argc && !named(opcode, argv[optind])))
            continue;
        generate(&p, opcode, seed, r.options.exact);
        r.host = choose_host(seed << 16 | opcode);
        verdict result = rig_run(&r, &p);
        counts[result != VERDICT_SAME]++;
        if (result != VERDICT_SAME) {
            printf("FAIL %s\n", isa_opcodes[opcode].name);
            rig_shrink(&r, &p, result);
        }
    }
    rig_close(&r);
    if (lists_opcodes)
        rig_print_executed(&r);
    printf("%u opcodes passed, %u failed\n", counts[0], counts[1]);
    return counts[1] || !counts[0];
}
