/* Vector ALU instructions: where each lane's operands come from and its result goes. */
#include "tests/interpreter/wave.h"

enum {
    SDWA_DWORD = 6,
    UNUSED_SEXT = 1,
    UNUSED_PRESERVE = 2,
    NO_LANE = 64
};

static bool is_half(isa_type type) {
    return type == ISA_B16 || type == ISA_F16;
}

static unsigned dpp16_lane(unsigned control, unsigned lane) {
    unsigned row = lane & ~15u;
    unsigned column = lane & 15;
    unsigned amount = control & 15;
    if (control < 0x100)
        return (lane & ~3u) | (control >> (lane & 3) * 2 & 3);
    switch (control >> 4) {
    case 0x10: return column + amount < 16 ? lane + amount : NO_LANE;
    case 0x11: return column >= amount ? lane - amount : NO_LANE;
    case 0x12: return row | ((column - amount) & 15);
    case 0x14: return lane ^ (amount ? 7 : 15);
    case 0x15: return row | amount;
    case 0x16: return lane ^ amount;
    default: return NO_LANE;
    }
}

/* False if the lane is to be left unwritten. */
static bool fetch_dpp(const wave *w, unsigned lane, uint64_t *value) {
    const isa_alu_fields *alu = &w->instruction.alu;
    bool dpp8 = alu->extension == ISA_DPP8;
    if (!dpp8 && !(alu->row_mask >> lane / 16 & alu->bank_mask >> lane / 4 % 4 & 1))
        return false;
    unsigned from = dpp8 ? (lane & ~7u) | (alu->dpp_ctrl >> (lane & 7) * 3 & 7)
                         : dpp16_lane(alu->dpp_ctrl, lane);
    bool valid = from != NO_LANE && (alu->fetch_inactive || is_active(w, from));
    *value = valid ? read_operand(w, w->instruction.src[0], ISA_B32, from) : 0;
    return valid || dpp8 || alu->bound_ctrl;
}

static unsigned part_bits(unsigned selector) {
    return selector == SDWA_DWORD ? 32 : selector >= 4 ? 16 : 8;
}

static unsigned part_shift(unsigned selector) {
    return selector == SDWA_DWORD ? 0 : (selector & 3) * part_bits(selector);
}

static uint64_t modify_source(const wave *w, unsigned index, uint64_t value) {
    const isa_alu_fields *alu = &w->instruction.alu;
    isa_type type = w->info->src[index];
    if (alu->extension == ISA_SDWA && index < 2) {
        unsigned selector = alu->src_sel[index];
        number_type part = {alu->sext >> index & 1 ? 'i' : 'u', part_bits(selector)};
        value = (uint32_t)as_integer(value >> part_shift(selector), part);
    }
    if (is_half(type))
        value = value >> (alu->op_sel >> index & 1) * 16 & 0xffff;
    uint64_t sign = UINT64_C(1) << (is_half(type) ? 15 : type == ISA_F64 ? 63 : 31);
    if (alu->abs >> index & 1)
        value &= ~sign;
    return alu->neg >> index & 1 ? value ^ sign : value;
}

/* A 16-bit result leaves the register's other half alone. */
static uint64_t place_result(const wave *w, uint64_t value, uint64_t old) {
    const isa_alu_fields *alu = &w->instruction.alu;
    unsigned bits = is_half(w->info->dst) ? 16 : 64;
    unsigned shift = bits == 16 && (alu->op_sel & 8 || is(w, "fma_mixhi")) ? 16 : 0;
    unsigned unused = UNUSED_PRESERVE;
    value = low_bits(value, bits);
    if (alu->extension == ISA_SDWA) {
        bits = part_bits(alu->dst_sel);
        shift = part_shift(alu->dst_sel);
        unused = alu->dst_unused;
    }
    uint64_t kept = unused == UNUSED_PRESERVE ? old & ~(low_bits(UINT64_MAX, bits) << shift) : 0;
    return kept |
           (unused == UNUSED_SEXT ? (uint64_t)sign_extend(value, bits) : low_bits(value, bits))
               << shift;
}

static uint64_t evaluate(wave *w, lane_values *values) {
    number_type type = w->name.source;
    if (w->info->encoding == ISA_VOPC) {
        const char *relation = strchr(w->name.stem, '_') + 1;
        values->carry = type.kind == 'f'
                            ? compare_floats(w, relation, values)
                            : compare_integers(w, relation, as_integer(values->source[0], type),
                                               as_integer(values->source[1], type));
        return 0;
    }
    if (mentions(w, "fma_mix"))
        return evaluate_mixed_fma(w, values);
    if (mentions(w, "cvt") || is(w, "frexp_exp") || is(w, "pack"))
        return evaluate_conversion(w, values);
    return type.kind == 'f' ? evaluate_float(w, values) : evaluate_integer(w, values);
}

static uint64_t evaluate_packed(wave *w, const lane_values *values) {
    const isa_alu_fields *alu = &w->instruction.alu;
    uint64_t result = 0;
    for (unsigned high = 0; high < 2; high++) {
        lane_values half = {.lane = values->lane};
        for (unsigned i = 0; i < 3; i++) {
            half.source[i] =
                values->source[i] >> ((high ? alu->op_sel_hi : alu->op_sel) >> i & 1) * 16 & 0xffff;
            half.source[i] ^= ((high ? alu->neg_hi : alu->neg) >> i & 1u) << 15;
        }
        result |= (evaluate(w, &half) & 0xffff) << 16 * high;
    }
    return result;
}

/* Every lane reads before any writes. A mask gets zero for the lanes that did not run. */
static void run_lanes(wave *w) {
    const isa_instruction *in = &w->instruction;
    bool packed = w->info->src[0] == ISA_PK_B16 || w->info->src[0] == ISA_PK_F16;
    if (packed)
        take_word(w, "pk_");
    uint64_t results[64] = {0};
    uint64_t written = 0;
    uint64_t mask = 0;
    for (unsigned lane = 0; lane < w->size; lane++) {
        if (!is_active(w, lane))
            continue;
        lane_values values = {.lane = lane};
        for (unsigned i = 0; i < 3; i++)
            values.source[i] = read_operand(w, in->src[i], w->info->src[i], lane);
        if (in->alu.extension >= ISA_DPP16 && !fetch_dpp(w, lane, &values.source[0]))
            continue;
        values.carry = w->info->src[2] == ISA_MASK && values.source[2] >> lane & 1;
        for (unsigned i = 0; i < 3 && !packed; i++)
            values.source[i] = modify_source(w, i, values.source[i]);
        results[lane] = packed ? evaluate_packed(w, &values) : evaluate(w, &values);
        written |= UINT64_C(1) << lane;
        mask |= (uint64_t)values.carry << lane;
    }
    for (unsigned lane = 0; lane < w->size; lane++)
        if (written >> lane & 1)
            write_operand(w, in->dst, w->info->dst, lane,
                          place_result(w, results[lane], read_operand(w, in->dst, ISA_B32, lane)));
    write_operand(w, in->sdst, ISA_MASK, 0, mask);
}

static uint64_t scalar_source(const wave *w, unsigned index) {
    return read_operand(w, w->instruction.src[index], ISA_B32, 0);
}

static void permute_rows(wave *w) {
    const isa_instruction *in = &w->instruction;
    uint64_t selectors = scalar_source(w, 1) | scalar_source(w, 2) << 32;
    bool fetch_inactive = in->alu.op_sel & 1;
    bool bound_ctrl = in->alu.op_sel & 2;
    uint32_t source[64];
    memcpy(source, w->vgpr[in->src[0] & 255], sizeof source);
    for (unsigned lane = 0; lane < w->size; lane++) {
        unsigned from =
            ((lane & ~15u) ^ (is(w, "permlanex16") ? 16 : 0)) | (selectors >> lane % 16 * 4 & 15);
        bool valid = fetch_inactive || is_active(w, from);
        if (is_active(w, lane) && (valid || bound_ctrl))
            write_operand(w, in->dst, ISA_B32, lane, valid ? source[from] : 0);
    }
}

static void swap(wave *w) {
    const isa_instruction *in = &w->instruction;
    for (unsigned lane = 0; lane < w->size; lane++) {
        if (!is_active(w, lane))
            continue;
        uint64_t old = read_operand(w, in->dst, ISA_B32, lane);
        write_operand(w, in->dst, ISA_B32, lane, read_operand(w, in->src[0], ISA_B32, lane));
        write_operand(w, in->src[0], ISA_B32, lane, old);
    }
}

/* Four sums, each of the bytes that start one further along. */
static void run_quad_sums(wave *w) {
    const isa_instruction *in = &w->instruction;
    for (unsigned lane = 0; lane < w->size; lane++) {
        uint64_t sums[4];
        for (unsigned i = 0; i < 4; i++) {
            lane_values values = {.source = {read_operand(w, in->src[0], ISA_B64, lane) >> 8 * i,
                                             read_operand(w, in->src[1], ISA_B32, lane),
                                             read_operand(w, in->src[2] + i, ISA_B32, lane)}};
            sums[i] = evaluate_integer(w, &values);
        }
        for (unsigned i = 0; i < 4 && is_active(w, lane); i++)
            write_operand(w, in->dst + i, ISA_B32, lane, sums[i]);
    }
}

/* M0 is added to the register numbers, which leaves an ordinary move or swap. */
static void resolve_relative(wave *w) {
    uint32_t m0 = w->sgpr[ISA_M0];
    bool two_offsets = is(w, "movrelsd_2") || is(w, "swaprel");
    if (!is(w, "movreld"))
        w->instruction.src[0] += two_offsets ? m0 & 0x3ff : m0;
    if (!is(w, "movrels"))
        w->instruction.dst += two_offsets ? m0 >> 16 & 0x3ff : m0;
    memcpy(w->name.stem, is(w, "swaprel") ? "swap" : "mov\0", sizeof "swap");
}

void run_vector(wave *w) {
    const isa_instruction *in = &w->instruction;
    if (mentions(w, "rel"))
        resolve_relative(w);
    if (is(w, "readfirstlane") && !exec_mask(w) && w->machine->dispatch->read_no_lane)
        *w->machine->dispatch->read_no_lane = true;
    if (is(w, "readfirstlane"))
        write_operand(w, in->dst, ISA_B32, 0,
                      read_operand(w, in->src[0], ISA_B32,
                                   exec_mask(w) ? first_one_from_bottom(exec_mask(w)) : 0));
    else if (is(w, "readlane"))
        write_operand(w, in->dst, ISA_B32, 0,
                      read_operand(w, in->src[0], ISA_B32, scalar_source(w, 1) % w->size));
    else if (is(w, "writelane"))
        write_operand(w, in->dst, ISA_B32, scalar_source(w, 1) % w->size, scalar_source(w, 0));
    else if (mentions(w, "permlane"))
        permute_rows(w);
    else if (is(w, "swap"))
        swap(w);
    else if (is(w, "mqsad"))
        run_quad_sums(w);
    else if (w->info->src[0] != ISA_NONE)
        run_lanes(w);
}
