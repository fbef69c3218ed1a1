/* Scalar ALU and program control. */
#include "tests/interpreter/wave.h"

enum {
    HW_MODE = 1,
    HW_SH_MEM_BASES = 15,
    HW_FLAT_SCR_LO = 20,
    HW_FLAT_SCR_HI = 21
};

static uint64_t source(const wave *w, unsigned index) {
    return read_operand(w, w->instruction.src[index], w->info->src[index], 0);
}

static uint64_t old_result(const wave *w) {
    return read_operand(w, w->instruction.dst, w->info->dst, 0);
}

static void set_result(wave *w, uint64_t value) {
    write_operand(w, w->instruction.dst, w->info->dst, 0, value);
}

static uint64_t scc_if_not_zero(wave *w, uint64_t value) {
    w->scc = low_bits(value, w->name.result.bits) != 0;
    return value;
}

/* For unsigned types this is the carry or borrow. */
static uint64_t scc_if_overflow(wave *w, integer value) {
    w->scc = as_integer((uint64_t)value, w->name.result) != value;
    return (uint64_t)value;
}

static bool logic(const wave *w, uint64_t a, uint64_t b, uint64_t *result) {
    const struct {
        const char *stem;
        uint64_t value;
    } rows[] = {
        {"and", a & b},    {"or", a | b},      {"xor", a ^ b},    {"andn2", a & ~b},
        {"orn2", a | ~b},  {"nand", ~(a & b)}, {"nor", ~(a | b)}, {"xnor", ~(a ^ b)},
        {"andn1", ~a & b}, {"orn1", ~a | b},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (is(w, rows[i].stem)) {
            *result = rows[i].value;
            return true;
        }
    }
    return false;
}

static uint64_t extract_field(const wave *w, integer a, uint64_t control) {
    unsigned bits = w->name.source.bits;
    unsigned width = control >> 16 & 0x7f;
    uint64_t shifted = (uint64_t)(a >> (control & (bits - 1)));
    return width >= bits ? shifted
                         : (uint64_t)as_integer(shifted, (number_type){w->name.source.kind, width});
}

static uint64_t binary(wave *w) {
    uint64_t x = source(w, 0);
    uint64_t y = source(w, 1);
    integer a = as_integer(x, w->name.source);
    integer b = as_integer(y, w->name.source);
    unsigned shift_mask = w->name.source.bits - 1;
    uint64_t result = 0;
    if (logic(w, x, y, &result))
        return scc_if_not_zero(w, result);
    if (is(w, "add"))
        return scc_if_overflow(w, a + b);
    if (is(w, "sub"))
        return scc_if_overflow(w, a - b);
    if (is(w, "addc"))
        return scc_if_overflow(w, a + b + w->scc);
    if (is(w, "subb"))
        return scc_if_overflow(w, a - b - w->scc);
    if (is(w, "min") || is(w, "max")) {
        w->scc = is(w, "min") ? a < b : a > b;
        return w->scc ? x : y;
    }
    if (is(w, "cselect"))
        return w->scc ? x : y;
    if (is(w, "lshl"))
        return scc_if_not_zero(w, x << (y & shift_mask));
    if (is(w, "lshr") || is(w, "ashr"))
        return scc_if_not_zero(w, (uint64_t)(a >> (y & shift_mask)));
    if (is(w, "bfm"))
        return low_bits(UINT64_MAX, x & shift_mask) << (y & shift_mask);
    if (is(w, "mul"))
        return x * y;
    if (is(w, "mul_hi"))
        return (uint64_t)(a * b >> 32);
    if (is(w, "bfe"))
        return scc_if_not_zero(w, extract_field(w, a, y));
    if (is(w, "absdiff"))
        return scc_if_not_zero(w, (int32_t)(x - y) < 0 ? y - x : x - y);
    if (mentions(w, "_add_"))
        return scc_if_overflow(w, (a << (w->name.stem[4] - '0')) + b);
    if (is(w, "pack_ll"))
        return (x & 0xffff) | y << 16;
    if (is(w, "pack_lh"))
        return (x & 0xffff) | (y & 0xffff0000);
    if (is(w, "pack_hh"))
        return x >> 16 | (y & 0xffff0000);
    return not_implemented(w);
}

/* Each group of `from` bits that is not zero becomes `to` ones. */
static uint64_t regroup(uint64_t value, unsigned from, unsigned to) {
    uint64_t result = 0;
    for (unsigned i = 0; i * from < 64 && i * to < 64; i++)
        if (low_bits(value >> (i * from), from))
            result |= low_bits(UINT64_MAX, to) << (i * to);
    return result;
}

static uint64_t unary(wave *w) {
    uint64_t x = source(w, 0);
    unsigned bits = w->name.source.bits;
    integer a = as_integer(x, w->name.source);
    uint64_t bit = UINT64_C(1) << (x & (bits - 1));
    if (is(w, "mov"))
        return x;
    if (is(w, "cmov"))
        return w->scc ? x : old_result(w);
    if (is(w, "not"))
        return scc_if_not_zero(w, ~x);
    if (is(w, "wqm"))
        return scc_if_not_zero(w, regroup(x, 4, 4));
    if (is(w, "quadmask"))
        return scc_if_not_zero(w, regroup(x, 4, 1));
    if (is(w, "bitreplicate"))
        return regroup(x, 1, 2);
    if (is(w, "brev"))
        return reverse_bits(x, bits);
    if (is(w, "bcnt0"))
        return scc_if_not_zero(w, bits - (unsigned)__builtin_popcountll(x));
    if (is(w, "bcnt1"))
        return scc_if_not_zero(w, (unsigned)__builtin_popcountll(x));
    if (is(w, "ff0"))
        return first_one_from_bottom(low_bits(~x, bits));
    if (is(w, "ff1"))
        return first_one_from_bottom(x);
    if (is(w, "flbit"))
        return first_one_from_top(a < 0 ? ~x : x, bits);
    if (is(w, "sext"))
        return (uint64_t)a;
    if (is(w, "bitset0"))
        return old_result(w) & ~bit;
    if (is(w, "bitset1"))
        return old_result(w) | bit;
    if (is(w, "abs"))
        return scc_if_not_zero(w, (uint64_t)(a < 0 ? -a : a));
    if (is(w, "getpc"))
        return w->pc;
    return not_implemented(w);
}

static void run_sop1(wave *w) {
    const isa_instruction *in = &w->instruction;
    isa_type type = w->info->src[0];
    uint32_t m0 = w->sgpr[ISA_M0];
    bool saves = take_word(w, "_saveexec");
    if (saves || take_word(w, "_wrexec")) {
        uint64_t before = read_operand(w, ISA_EXEC_LO, type, 0);
        uint64_t after = 0;
        logic(w, source(w, 0), before, &after);
        set_result(w, saves ? before : after);
        write_operand(w, ISA_EXEC_LO, type, 0, scc_if_not_zero(w, after));
    } else if (w->info->flags & ISA_INDIRECT) {
        uint64_t target = source(w, 0);
        set_result(w, w->pc);
        w->pc = target;
    } else if (is(w, "movrels")) {
        set_result(w, read_operand(w, in->src[0] + m0, type, 0));
    } else if (is(w, "movreld")) {
        write_operand(w, in->dst + m0, type, 0, source(w, 0));
    } else if (is(w, "movrelsd_2")) {
        write_operand(w, in->dst + (m0 >> 16 & 0x3ff), type, 0,
                      read_operand(w, in->src[0] + (m0 & 0x3ff), type, 0));
    } else {
        set_result(w, unary(w));
    }
}

static void run_compare(wave *w) {
    number_type type = w->name.source;
    if (mentions(w, "bitcmp"))
        w->scc = (source(w, 0) >> (source(w, 1) & (type.bits - 1)) & 1) == is(w, "bitcmp1");
    else if (take_word(w, "cmpk_"))
        w->scc = compare_integers(w, w->name.stem, as_integer(source(w, 0), type),
                                  as_integer(w->instruction.simm16, (number_type){type.kind, 16}));
    else
        w->scc = compare_integers(w, w->name.stem + strlen("cmp_"), as_integer(source(w, 0), type),
                                  as_integer(source(w, 1), type));
}

static void branch_if(wave *w, bool taken) {
    if (taken)
        w->pc += (uint64_t)(sign_extend(w->instruction.simm16, 16) * 4);
}

static void move_hardware_register(wave *w) {
    unsigned simm16 = w->instruction.simm16;
    unsigned id = simm16 & 63;
    unsigned offset = simm16 >> 6 & 31;
    uint32_t mask = (uint32_t)(low_bits(UINT64_MAX, (simm16 >> 11) + 1) << offset);
    uint32_t bases = SHARED_APERTURE | PRIVATE_APERTURE >> 16;
    uint32_t *value = id == HW_MODE           ? &w->mode
                      : id == HW_SH_MEM_BASES ? &bases
                      : id == HW_FLAT_SCR_LO || id == HW_FLAT_SCR_HI
                          ? &w->flat_scratch[id - HW_FLAT_SCR_LO]
                          : NULL;
    if (!value)
        not_implemented(w);
    else if (is(w, "getreg"))
        set_result(w, (*value & mask) >> offset);
    else
        *value = (*value & ~mask) | ((uint32_t)source(w, 0) << offset & mask);
}

/* The body runs for the low half of a wave64 and then for the high half. */
static void run_subvector_loop(wave *w) {
    uint32_t *exec = &w->sgpr[ISA_EXEC_LO];
    uint32_t saved = (uint32_t)old_result(w);
    if (is(w, "subvector_loop_begin")) {
        branch_if(w, !exec[0] && !exec[1]);
        if (exec[0] || exec[1])
            set_result(w, exec[0] ? exec[1] : 0);
        if (exec[0])
            exec[1] = 0;
    } else if (exec[1]) {
        exec[0] = saved;
    } else if (saved) {
        set_result(w, exec[0]);
        exec[0] = 0;
        exec[1] = saved;
        branch_if(w, true);
    }
}

static void run_sopk(wave *w) {
    integer constant = sign_extend(w->instruction.simm16, 16);
    integer value = sign_extend(source(w, 0), 32);
    if (is(w, "movk") || (is(w, "cmovk") && w->scc))
        set_result(w, (uint64_t)constant);
    else if (is(w, "addk"))
        set_result(w, scc_if_overflow(w, value + constant));
    else if (is(w, "mulk"))
        set_result(w, (uint64_t)(value * constant));
    else if (mentions(w, "cmpk"))
        run_compare(w);
    else if (mentions(w, "etreg"))
        move_hardware_register(w);
    else if (mentions(w, "subvector"))
        run_subvector_loop(w);
    if (is(w, "call")) {
        set_result(w, w->pc);
        branch_if(w, true);
    }
}

/* Waits, hints and messages change nothing that a compute shader can see. */
static void run_sopp(wave *w) {
    unsigned immediate = w->instruction.simm16;
    switch (w->instruction.opcode) {
    case ISA_S_BRANCH: branch_if(w, true); break;
    case ISA_S_CBRANCH_SCC0: branch_if(w, !w->scc); break;
    case ISA_S_CBRANCH_SCC1: branch_if(w, w->scc); break;
    case ISA_S_CBRANCH_VCCZ: branch_if(w, read_operand(w, ISA_VCCZ, ISA_B32, 0)); break;
    case ISA_S_CBRANCH_VCCNZ: branch_if(w, !read_operand(w, ISA_VCCZ, ISA_B32, 0)); break;
    case ISA_S_CBRANCH_EXECZ: branch_if(w, !exec_mask(w)); break;
    case ISA_S_CBRANCH_EXECNZ: branch_if(w, exec_mask(w)); break;
    case ISA_S_BARRIER: w->at_barrier = true; break;
    case ISA_S_ROUND_MODE: w->mode = (w->mode & ~0x0fu) | (immediate & 15); break;
    case ISA_S_DENORM_MODE: w->mode = (w->mode & ~0xf0u) | (immediate & 15) << 4; break;
    default: w->ended = w->info->flags & ISA_END; break;
    }
}

void run_scalar(wave *w) {
    switch (w->info->encoding) {
    case ISA_SOP1: run_sop1(w); break;
    case ISA_SOP2: set_result(w, binary(w)); break;
    case ISA_SOPC: run_compare(w); break;
    case ISA_SOPK: run_sopk(w); break;
    default: run_sopp(w); break;
    }
}
