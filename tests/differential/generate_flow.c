/* Whole random programs: instructions, nested in EXEC changes, branches, loops and calls. */
#include "tests/differential/generator.h"

#define NONE ISA_NO_OPERAND

enum {
    MOST_BLOCKS = 8
};

static void statements(generator *g, unsigned budget);

static bool is_memory(isa_encoding encoding) {
    return encoding == ISA_SMEM || encoding >= ISA_DS;
}

static bool is_allowed(const generator *g, isa_opcode opcode) {
    const isa_opcode_info *info = &isa_opcodes[opcode];
    bool leaves_scalar = info->encoding <= ISA_SMEM || info->sdst != ISA_NONE ||
                         named(opcode, "rel") || info->encoding == ISA_MUBUF ||
                         info->encoding == ISA_MTBUF;
    /* Mode changes, and EXEC changes that may wake lanes with no thread, are made on purpose only.
     */
    if (!can_generate(opcode) || is_approximate(opcode) || named(opcode, "exec") ||
        info->flags & ISA_WRITES_EXEC || named(opcode, "etreg") || named(opcode, "_mode"))
        return false;
    return !(has(g, FEATURE_NO_DOUBLES) && info->dst == ISA_F64) &&
           (has(g, FEATURE_FLOATS) || !is_float(opcode)) &&
           (has(g, FEATURE_CROSS_LANE) || !is_cross_lane(opcode)) &&
           !(g->skippable && leaves_scalar) && !named(opcode, "addtid");
}

static isa_opcode choose_opcode(generator *g, isa_encoding encoding) {
    for (unsigned tries = 0; tries < 20000; tries++) {
        isa_opcode opcode = below(g, ISA_OPCODE_COUNT);
        if (isa_opcodes[opcode].encoding == encoding && is_allowed(g, opcode))
            return opcode;
    }
    return ISA_V_XOR_B32;
}

static void instruction(generator *g) {
    isa_encoding encoding =
        PICK(g, ISA_SOP1, ISA_SOP2, ISA_SOP2, ISA_SOPC, ISA_SOPK, ISA_VOP1, ISA_VOP2, ISA_VOP2,
             ISA_VOP2, ISA_VOPC, ISA_VOP3, ISA_VOP3, ISA_VOP3P);
    if (has(g, FEATURE_MEMORY) && one_in(g, 5))
        encoding = PICK(g, ISA_SMEM, ISA_MUBUF, ISA_MUBUF, ISA_MTBUF, ISA_FLAT, ISA_GLOBAL);
    else if (has(g, FEATURE_LDS) && one_in(g, 5))
        encoding = ISA_DS;
    else if (has(g, FEATURE_SCRATCH) && one_in(g, 6) && !g->skippable)
        encoding = ISA_SCRATCH;
    isa_opcode opcode = choose_opcode(g, encoding);
    if (has(g, FEATURE_CROSS_LANE) && one_in(g, 6))
        opcode = PICK(g, ISA_V_READLANE_B32, ISA_V_READFIRSTLANE_B32, ISA_V_WRITELANE_B32,
                      ISA_V_MBCNT_LO_U32_B32, ISA_V_MBCNT_HI_U32_B32, ISA_V_PERMLANEX16_B32,
                      ISA_DS_BPERMUTE_B32, ISA_DS_SWIZZLE_B32);
    else if (one_in(g, 10))
        opcode = PICK(g, ISA_V_CNDMASK_B32, ISA_V_MOV_B32, ISA_V_ADD_NC_U32);
    if (is_memory(isa_opcodes[opcode].encoding))
        generate_memory(g, opcode);
    else
        generate_alu(g, opcode);
}

static void scalar_condition(generator *g) {
    emit(g, PICK(g, ISA_S_CMP_LT_U32, ISA_S_CMP_GE_I32, ISA_S_BITCMP1_B32), NONE,
         from_pool(g, g->scalar_sources, 1),
         one_in(g, 2) ? from_pool(g, g->scalar_sources, 1) : constant(g, below(g, 8)), NONE);
}

static void lane_condition(generator *g, unsigned mask, bool changes_exec) {
    bool by_lane = one_in(g, 3);
    isa_opcode opcode =
        changes_exec
            ? PICK(g, ISA_V_CMPX_LT_U32, ISA_V_CMPX_GE_I32, ISA_V_CMPX_NE_U32)
            : PICK(g, ISA_V_CMP_LT_U32, ISA_V_CMP_GE_I32, ISA_V_CMP_NE_U32, ISA_V_CMP_EQ_U32);
    emit(g, opcode, changes_exec ? ISA_EXEC_LO : mask,
         by_lane ? V_LOCAL_ID : from_pool(g, g->vector_sources, 1),
         by_lane ? constant(g, below(g, g->program->threads + 1))
                 : from_pool(g, g->vector_sources, 1),
         NONE);
}

/* Mask logic sets SCC from all lanes. Where the wave should stay narrow, nothing may read that. */
static void forget_scc(generator *g) {
    if (!has(g, FEATURE_CROSS_LANE))
        scalar_condition(g);
}

static void emit_mask(generator *g, isa_opcode opcode, unsigned dst, unsigned a, unsigned b) {
    emit(g, for_mask(g, opcode), dst, a, b, NONE);
}

static unsigned nested_pair(const generator *g) {
    return S_NESTED + 2 * g->depth;
}

static void body(generator *g, unsigned budget, bool skippable) {
    unsigned piece = g->program->piece;
    bool was_skippable = g->skippable;
    g->skippable |= skippable && !has(g, FEATURE_CROSS_LANE);
    g->depth++;
    statements(g, budget);
    g->depth--;
    g->skippable = was_skippable;
    g->program->piece = piece;
}

static void masked_body(generator *g, unsigned budget) {
    program *p = g->program;
    bool skips = !one_in(g, 3);
    forget_scc(g);
    unsigned branch = skips ? program_branch(p, ISA_S_CBRANCH_EXECZ) : 0;
    body(g, budget, skips);
    if (skips)
        program_aim(p, branch, p->word_count);
}

static void divergent_if(generator *g, unsigned budget) {
    unsigned saved = nested_pair(g);
    unsigned mask = g->skippable ? S_TEMPORARY : random_mask(g);
    if (one_in(g, 3)) {
        emit_mask(g, ISA_S_MOV_B32, saved, ISA_EXEC_LO, NONE);
        lane_condition(g, mask, true);
    } else {
        if (g->skippable || one_in(g, 2))
            lane_condition(g, mask, false);
        emit_mask(g, PICK(g, ISA_S_AND_SAVEEXEC_B32, ISA_S_ANDN1_SAVEEXEC_B32), saved, mask, NONE);
    }
    bool has_else = one_in(g, 2);
    masked_body(g, has_else ? budget / 2 : budget);
    if (has_else) {
        emit_mask(g, ISA_S_ANDN2_B32, ISA_EXEC_LO, saved, ISA_EXEC_LO);
        masked_body(g, budget / 2);
    }
    emit_mask(g, PICK(g, ISA_S_OR_B32, ISA_S_AND_B32), ISA_EXEC_LO, saved, saved);
    forget_scc(g);
}

/* As ACO compiles `if (a) { ...; if (b) { ...; break; } ... }`: the lanes leave every saved mask,
 * and the wave leaves the loop if none is left. Returns that branch. Now and then a mask is
 * forgotten, so that it matters whether the wave stays. */
static unsigned nested_break(generator *g, unsigned budget) {
    program *p = g->program;
    g->depth++;
    unsigned in_loop = nested_pair(g);
    g->depth++;
    unsigned in_if = nested_pair(g);
    lane_condition(g, S_TEMPORARY, false);
    emit_mask(g, ISA_S_AND_SAVEEXEC_B32, in_loop, S_TEMPORARY, NONE);
    unsigned skip_outer = program_branch(p, ISA_S_CBRANCH_EXECZ);
    lane_condition(g, S_TEMPORARY, false);
    emit_mask(g, ISA_S_AND_SAVEEXEC_B32, in_if, S_TEMPORARY, NONE);
    unsigned skip_inner = program_branch(p, ISA_S_CBRANCH_EXECZ);
    forget_scc(g);
    body(g, budget / 2, true);
    if (!one_in(g, 8))
        emit_mask(g, ISA_S_ANDN2_B32, in_if, in_if, ISA_EXEC_LO);
    emit_mask(g, ISA_S_ANDN2_B32, in_loop, in_loop, ISA_EXEC_LO);
    unsigned leave = program_branch(p, ISA_S_CBRANCH_SCC0);
    program_aim(p, skip_inner, p->word_count);
    emit_mask(g, ISA_S_MOV_B32, ISA_EXEC_LO, in_if, NONE);
    forget_scc(g);
    body(g, budget / 2, true);
    program_aim(p, skip_outer, p->word_count);
    emit_mask(g, ISA_S_MOV_B32, ISA_EXEC_LO, in_loop, NONE);
    g->depth -= 2;
    return leave;
}

/* Each lane makes up to four trips. */
static void divergent_loop(generator *g, unsigned budget) {
    program *p = g->program;
    unsigned counter = V_COUNTERS + g->depth;
    emit_mask(g, ISA_S_MOV_B32, nested_pair(g), ISA_EXEC_LO, NONE);
    emit(g, ISA_V_AND_B32, counter, from_pool(g, g->vector_sources, 1), constant(g, 3), NONE);
    unsigned top = p->word_count;
    bool breaks = g->depth + 3 < MOST_DEPTH && one_in(g, 2);
    body(g, breaks ? budget / 2 : budget, true);
    unsigned early = breaks ? nested_break(g, budget / 2) : 0;
    emit(g, ISA_V_SUB_CO_U32, counter, counter, constant(g, 1), NONE);
    emit_mask(g, ISA_S_ANDN2_B32, ISA_EXEC_LO, ISA_EXEC_LO, S_TEMPORARY);
    bool tests_scc = one_in(g, 2);
    if (tests_scc) {
        unsigned leave = program_branch(p, ISA_S_CBRANCH_SCC0);
        forget_scc(g);
        program_aim(p, program_branch(p, ISA_S_BRANCH), top);
        program_aim(p, leave, p->word_count);
    } else {
        forget_scc(g);
        program_aim(p, program_branch(p, ISA_S_CBRANCH_EXECNZ), top);
    }
    if (breaks)
        program_aim(p, early, p->word_count);
    emit_mask(g, ISA_S_MOV_B32, ISA_EXEC_LO, nested_pair(g), NONE);
    forget_scc(g);
}

/* Runs the body once for each distinct value of two bits, with that value in a scalar. */
static void waterfall(generator *g, unsigned budget) {
    program *p = g->program;
    unsigned key = V_COUNTERS + g->depth;
    emit_mask(g, ISA_S_MOV_B32, nested_pair(g), ISA_EXEC_LO, NONE);
    emit(g, ISA_V_AND_B32, key, from_pool(g, g->vector_sources, 1), constant(g, 3), NONE);
    g->depth++;
    unsigned top = p->word_count;
    emit(g, ISA_V_READFIRSTLANE_B32, S_DESCRIPTOR, key, NONE, NONE);
    emit(g, ISA_V_CMP_EQ_U32, S_TEMPORARY, S_DESCRIPTOR, key, NONE);
    emit_mask(g, ISA_S_AND_SAVEEXEC_B32, nested_pair(g), S_TEMPORARY, NONE);
    emit(g, ISA_V_ADD_NC_U32, from_pool(g, g->vector_results, 1), S_DESCRIPTOR,
         from_pool(g, g->vector_sources, 1), NONE);
    forget_scc(g);
    body(g, budget, true);
    emit_mask(g, ISA_S_XOR_B32, ISA_EXEC_LO, ISA_EXEC_LO, nested_pair(g));
    program_aim(p, program_branch(p, ISA_S_CBRANCH_EXECNZ), top);
    g->depth--;
    emit_mask(g, ISA_S_MOV_B32, ISA_EXEC_LO, nested_pair(g), NONE);
    forget_scc(g);
}

/* EXEC becomes any set of the launched lanes, more or fewer than now. */
static void any_exec(generator *g, unsigned budget) {
    emit_mask(g, ISA_S_MOV_B32, nested_pair(g), ISA_EXEC_LO, NONE);
    unsigned source = has(g, FEATURE_CROSS_LANE) && one_in(g, 2)
                          ? from_pool(g, g->scalar_sources, 2)
                          : PICK(g, random_mask(g), S_LAUNCHED);
    if (one_in(g, 4)) {
        emit_mask(g, ISA_S_WQM_B32, S_TEMPORARY, ISA_EXEC_LO, NONE);
        source = S_TEMPORARY;
    }
    emit_mask(g, ISA_S_AND_B32, ISA_EXEC_LO, source, S_LAUNCHED);
    masked_body(g, budget);
    emit_mask(g, ISA_S_MOV_B32, ISA_EXEC_LO, nested_pair(g), NONE);
}

static unsigned conditional_branch(generator *g) {
    if (has(g, FEATURE_CROSS_LANE) && one_in(g, 2))
        return program_branch(g->program,
                              PICK(g, ISA_S_CBRANCH_VCCZ, ISA_S_CBRANCH_VCCNZ, ISA_S_CBRANCH_EXECZ,
                                   ISA_S_CBRANCH_EXECNZ, ISA_S_CBRANCH_SCC1));
    scalar_condition(g);
    return program_branch(g->program, PICK(g, ISA_S_CBRANCH_SCC0, ISA_S_CBRANCH_SCC1));
}

/* Blocks that branch to any other, so the graph may be irreducible. Going back costs fuel. */
static void any_graph(generator *g, unsigned budget) {
    program *p = g->program;
    unsigned count = 2 + below(g, MOST_BLOCKS - 1);
    unsigned starts[MOST_BLOCKS + 1];
    unsigned branches[MOST_BLOCKS];
    unsigned targets[MOST_BLOCKS];
    for (unsigned i = 0; i < count; i++) {
        starts[i] = p->word_count;
        body(g, budget / count, false);
        begin_piece(g);
        targets[i] = g->skippable ? i + 1 + below(g, count - i) : below(g, count + 1);
        unsigned empty = 0;
        if (targets[i] <= i) {
            emit(g, ISA_S_SUB_I32, S_FUEL, S_FUEL, constant(g, 1), NONE);
            emit(g, ISA_S_CMP_LT_I32, NONE, S_FUEL, constant(g, 0), NONE);
            empty = program_branch(p, ISA_S_CBRANCH_SCC1);
        }
        branches[i] = one_in(g, 5) ? program_branch(p, ISA_S_BRANCH) : conditional_branch(g);
        if (empty)
            program_aim(p, empty, p->word_count);
    }
    starts[count] = p->word_count;
    for (unsigned i = 0; i < count; i++)
        program_aim(p, branches[i], starts[targets[i]]);
}

static void counted_loop(generator *g, unsigned budget) {
    program *p = g->program;
    unsigned counter = nested_pair(g);
    emit(g, ISA_S_AND_B32, counter,
         one_in(g, 2) ? from_pool(g, g->scalar_sources, 1) : constant(g, 2), constant(g, 3), NONE);
    unsigned top = p->word_count;
    body(g, budget, false);
    emit(g, ISA_S_SUB_U32, counter, counter, constant(g, 1), NONE);
    program_aim(p, program_branch(p, ISA_S_CBRANCH_SCC0), top);
}

/* A function, called once by offset and once through a pointer. */
static void calls(generator *g, unsigned budget) {
    program *p = g->program;
    unsigned link = nested_pair(g);
    unsigned over = program_branch(p, ISA_S_BRANCH);
    unsigned entry = p->word_count;
    body(g, budget / 2, false);
    emit(g, ISA_S_SETPC_B64, NONE, link, NONE, NONE);
    program_aim(p, over, p->word_count);
    emit(g, ISA_S_CALL_B64, link, NONE, NONE, NONE);
    program_aim(p, p->word_count - 1, entry);
    body(g, budget / 2, false);
    emit(g, ISA_S_GETPC_B64, S_TEMPORARY, NONE, NONE, NONE);
    emit(g, ISA_S_ADD_U32, S_TEMPORARY, S_TEMPORARY, constant(g, 4 * (entry - p->word_count)),
         NONE);
    emit(g, ISA_S_ADDC_U32, S_TEMPORARY + 1, S_TEMPORARY + 1, constant(g, UINT32_MAX), NONE);
    emit(g, ISA_S_SWAPPC_B64, link, S_TEMPORARY, NONE, NONE);
}

/* Jumps to one of four bodies through a table of offsets that lies in the code. */
static void jump_table(generator *g, unsigned budget) {
    enum {
        ARMS = 4
    };
    program *p = g->program;
    emit(g, ISA_S_AND_B32, S_DESCRIPTOR, from_pool(g, g->scalar_sources, 1),
         constant(g, 4 * (ARMS - 1)), NONE);
    emit(g, ISA_S_GETPC_B64, S_TEMPORARY, NONE, NONE, NONE);
    unsigned base = p->word_count;
    isa_instruction load = instruction_for(ISA_S_LOAD_DWORD);
    load.dst = load.memory.soffset = S_DESCRIPTOR;
    load.memory.base = S_TEMPORARY;
    load.memory.offset = 4 * 5; /* This instruction and the three below. */
    emit_instruction(g, &load);
    emit(g, ISA_S_ADD_U32, S_TEMPORARY, S_TEMPORARY, S_DESCRIPTOR, NONE);
    emit(g, ISA_S_ADDC_U32, S_TEMPORARY + 1, S_TEMPORARY + 1, constant(g, 0), NONE);
    emit(g, ISA_S_SETPC_B64, NONE, S_TEMPORARY, NONE, NONE);
    unsigned table = p->word_count;
    for (unsigned i = 0; i < ARMS; i++)
        program_put(p, 0);
    unsigned exits[ARMS];
    for (unsigned i = 0; i < ARMS; i++) {
        p->words[table + i] = 4 * (p->word_count - base);
        body(g, budget / ARMS, false);
        exits[i] = program_branch(p, PICK(g, ISA_S_BRANCH, ISA_S_BRANCH, ISA_S_CBRANCH_SCC0));
    }
    for (unsigned i = 0; i < ARMS; i++)
        program_aim(p, exits[i], p->word_count);
}

static void early_end(generator *g) {
    unsigned stay = conditional_branch(g);
    emit(g, ISA_S_BITCMP1_B32, NONE, S_GROUP, constant(g, 0), NONE);
    unsigned even = program_branch(g->program, ISA_S_CBRANCH_SCC0);
    program_branch(g->program, ISA_S_ENDPGM);
    program_aim(g->program, stay, g->program->word_count);
    program_aim(g->program, even, g->program->word_count);
}

static void mask_logic(generator *g) {
    emit_mask(g,
              PICK(g, ISA_S_AND_B32, ISA_S_OR_B32, ISA_S_XOR_B32, ISA_S_ANDN2_B32, ISA_S_ORN2_B32,
                   ISA_S_NAND_B32, ISA_S_CSELECT_B32),
              random_mask(g), random_mask(g),
              PICK(g, random_mask(g), random_mask(g), ISA_EXEC_LO, constant(g, 0),
                   constant(g, UINT32_MAX)));
    forget_scc(g);
}

/* As a compiler parks a scalar in a lane of a VGPR, or fetches it back. */
static void spill(generator *g) {
    unsigned lane = constant(g, PICK(g, 0, 1, 17, g->program->wave_size - 1));
    if (one_in(g, 2))
        emit(g, ISA_V_WRITELANE_B32, V_SPILLS, from_pool(g, g->scalar_sources, 1), lane, NONE);
    else
        emit(g, ISA_V_READLANE_B32, from_pool(g, g->scalar_results, 1), V_SPILLS, lane, NONE);
}

static void change_float_mode(generator *g) {
    isa_instruction in = instruction_for(PICK(g, ISA_S_DENORM_MODE, ISA_S_ROUND_MODE));
    in.simm16 =
        (uint16_t)below(g, in.opcode == ISA_S_DENORM_MODE || has(g, FEATURE_NO_DOUBLES) ? 16 : 4);
    emit_instruction(g, &in);
}

static void simple_statement(generator *g) {
    unsigned choice = below(g, 32);
    if (choice < 2 && !g->skippable)
        mask_logic(g);
    else if (choice == 2 && has(g, FEATURE_MEMORY))
        generate_shared_atomic(g);
    else if (choice < 6 && has(g, FEATURE_LDS) && (g->depth == 0 || has(g, FEATURE_CROSS_LANE)))
        generate_lds_exchange(g, g->depth == 0 && !(has(g, FEATURE_CROSS_LANE) && one_in(g, 2)));
    else if (choice == 6 && has(g, FEATURE_BRANCHES) && !g->skippable && one_in(g, 3))
        early_end(g);
    else if (choice == 7 && !has(g, FEATURE_LDS) && one_in(g, 3))
        program_branch(g->program, ISA_S_BARRIER); /* Waves need not agree on where it is. */
    else if (choice == 8 && has(g, FEATURE_FLOATS) && !g->skippable && one_in(g, 2))
        change_float_mode(g);
    else if (choice > 27 && has(g, FEATURE_SPILLS) && !g->skippable)
        spill(g);
    else
        instruction(g);
}

static void statements(generator *g, unsigned budget) {
    typedef void structure(generator *, unsigned);
    static structure *const masking[] = {divergent_if, divergent_if, divergent_loop, waterfall,
                                         any_exec};
    static structure *const branching[] = {any_graph,    any_graph, any_graph, counted_loop,
                                           counted_loop, calls,     jump_table};
    for (unsigned spent = 0; spent <= budget; spent++) {
        begin_piece(g);
        unsigned share = below(g, budget - spent + 1) / 2;
        bool nests = g->depth < MOST_DEPTH - 1 && budget - spent > 1 && one_in(g, 3);
        if (nests && has(g, FEATURE_MASKING) && one_in(g, 2)) {
            masking[below(g, COUNT(masking) - g->skippable)](g, share);
            spent += share + 1;
        } else if (nests && has(g, FEATURE_BRANCHES)) {
            branching[below(g, COUNT(branching))](g, share);
            spent += share + 1;
        } else {
            simple_statement(g);
        }
    }
}

static void observe_all(generator *g) {
    for (unsigned i = 0; i < g->vector_results.count; i++) {
        begin_piece(g);
        observe(g, V_VALUES + i);
        begin_piece(g);
        observe(g, S_VALUES + i);
    }
    for (unsigned i = 0; i <= MASK_COUNT; i++) {
        begin_piece(g);
        observe_mask(g, i < MASK_COUNT ? S_MASKS + 2 * i : ISA_VCC_LO);
    }
}

void generate_random_program(program *p, uint64_t seed, unsigned allowed_features) {
    memset(p, 0, sizeof *p);
    generator made = {.program = p, .state = seed << 20};
    generator *g = &made;
    g->features =
        (random_word(g) | PICK(g, 0, FEATURE_MASKING | FEATURE_BRANCHES)) & allowed_features;
    g->features &= ~PICK(g, 0, FEATURE_LDS | FEATURE_SCRATCH, FEATURE_SCRATCH, FEATURE_SCRATCH);
    unsigned registers = PICK(g, 8, 8, 12);
    g->vector_sources = g->vector_results = (pool){V_VALUES, registers};
    g->scalar_sources = g->scalar_results = (pool){S_VALUES, registers};
    p->wave_size = PICK(g, 32, 32, 64);
    /* Lanes with no thread hold nothing defined, so code that can see them gets whole waves. */
    p->threads = has(g, FEATURE_CROSS_LANE | FEATURE_SPILLS) || one_in(g, 2)
                     ? p->wave_size * PICK(g, 1, 2, 3)
                     : 1 + below(g, 150);
    p->groups = 2;
    p->rsrc1 = PICK(g, 0x00a00000 | 0xf0 << 12, 0x00200000 | 0xc0 << 12, 0) | 7;
    begin_program(g);
    emit(g, ISA_S_MOV_B32, S_FUEL, constant(g, 12), NONE, NONE);
    emit(g, ISA_V_MOV_B32, V_SPILLS, S_SEEDS, NONE, NONE);
    statements(g, PICK(g, 12, 25, 40));
    observe_all(g);
    end_program(g);
}
