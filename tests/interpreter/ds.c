/* LDS and GDS instructions. */
#include <stdio.h>

#include "tests/interpreter/wave.h"

static unsigned swizzled_lane(unsigned pattern, unsigned lane) {
    unsigned mask = pattern & 31;
    unsigned amount = pattern >> 5 & 31;
    unsigned half = lane & 32;
    lane &= 31;
    if (pattern >= 0xe000) /* FFT. */
        return half | (unsigned)reverse_bits(lane, 5) >> __builtin_popcount(mask) | (lane & mask);
    if (pattern >= 0xc000) /* Rotation. */
        return half | (lane & mask) |
               ((pattern & 0x400 ? lane - amount : lane + amount) & ~mask & 31);
    if (pattern >= 0x8000)
        return half | (lane & ~3u) | (pattern >> (lane & 3) * 2 & 3);
    return half | (((lane & mask) | amount) ^ (pattern >> 10 & 31));
}

/* These stay within 32 lanes. An inactive lane supplies zero, and the highest writer wins. */
static void permute(wave *w) {
    const isa_memory_fields *memory = &w->instruction.memory;
    bool swizzles = is(w, "swizzle");
    unsigned data = swizzles ? memory->address : memory->data;
    uint64_t results[64] = {0};
    for (unsigned lane = 0; lane < w->size; lane++) {
        uint32_t address =
            (uint32_t)read_operand(w, memory->address, ISA_B32, lane) + (uint32_t)memory->offset;
        unsigned other = swizzles ? swizzled_lane((unsigned)memory->offset, lane)
                                  : (lane & 32) | (address / 4 & 31);
        unsigned from = is(w, "permute") ? lane : other;
        if (is_active(w, from))
            results[is(w, "permute") ? other : lane] = read_operand(w, data, ISA_B32, from);
    }
    for (unsigned lane = 0; lane < w->size; lane++)
        if (is_active(w, lane))
            write_operand(w, w->instruction.dst, ISA_B32, lane, results[lane]);
}

static void count_lanes(wave *w) {
    const isa_memory_fields *memory = &w->instruction.memory;
    uint32_t base = memory->gds ? 0 : w->sgpr[ISA_M0] & 0xffff;
    access place = lds_access(w, memory->gds, base + (uint32_t)memory->offset, 4);
    uint64_t old = access_atomic(w, &place, is(w, "append") ? "add" : "sub", 32,
                                 (unsigned)__builtin_popcountll(exec_mask(w)), 0);
    for (unsigned lane = 0; lane < w->size; lane++)
        if (is_active(w, lane))
            write_operand(w, w->instruction.dst, ISA_B32, lane, old);
}

/* Renames a DS operation as the other memory instructions name it. */
static uint64_t atomic(wave *w, const access *place, uint64_t data, uint64_t second) {
    number_type type = w->name.source;
    bool compares = is(w, "cmpst");
    bool orders = is(w, "min") || is(w, "max");
    char operation[48];
    snprintf(operation, sizeof operation, "%s%s",
             type.kind == 'f'   ? "f"
             : !orders          ? ""
             : type.kind == 'i' ? "s"
                                : "u",
             compares                            ? "cmpswap"
             : is(w, "wrxchg") || is(w, "write") ? "swap"
                                                 : w->name.stem);
    return access_atomic(w, place, operation, type.bits, compares ? second : data,
                         compares ? data : second);
}

/* Each dword is stored, without its top bit, only if that bit is set. */
static uint64_t exchange_if_flagged(const access *place, uint64_t data) {
    uint64_t old = access_load(place, 0, 8);
    for (unsigned byte = 0; byte < 8; byte += 4)
        if (data >> (8 * byte + 31) & 1)
            access_store(place, byte, 4, data >> 8 * byte & 0x7fffffff);
    return old;
}

/* The second operand is in LDS too, a signed number of dwords away. */
static void run_two_addresses(wave *w, unsigned lane, unsigned bytes) {
    const isa_memory_fields *memory = &w->instruction.memory;
    uint32_t address = (uint32_t)read_operand(w, memory->address, ISA_B32, lane);
    int64_t distance =
        sign_extend(memory->offset & 0x8000 ? address >> 17 : (uint32_t)memory->offset, 15);
    address &= 0x1ffff;
    access place = lds_access(w, memory->gds, address, bytes);
    access other = lds_access(w, memory->gds, address + (uint32_t)(4 * distance), bytes);
    atomic(w, &place, access_load(&other, 0, bytes), 0);
}

static void run_lane(wave *w, unsigned lane, unsigned bytes, unsigned stride) {
    const isa_instruction *in = &w->instruction;
    const isa_memory_fields *memory = &in->memory;
    isa_type type = bytes == 8 ? ISA_B64 : ISA_B32;
    uint32_t base = mentions(w, "addtid")
                        ? (w->sgpr[ISA_M0] & 0xffff) + 4 * lane
                        : (uint32_t)read_operand(w, memory->address, ISA_B32, lane);
    const unsigned registers[] = {memory->data, memory->data1};
    const uint64_t data[] = {read_operand(w, memory->data, type, lane),
                             read_operand(w, memory->data1, type, lane)};
    for (unsigned i = 0; i < (stride ? 2u : 1u); i++) {
        uint32_t offset =
            stride ? (memory->offset >> 8 * i & 0xff) * stride : (uint32_t)memory->offset;
        access place = lds_access(w, memory->gds, base + offset, bytes);
        unsigned dst = in->dst + i * bytes / 4;
        if (mentions(w, "read"))
            load_registers(w, &place, bytes, mentions(w, "_i"), dst, lane);
        else if (mentions(w, "write"))
            store_registers(w, &place, bytes, registers[i], lane);
        else if (is(w, "condxchg32"))
            write_operand(w, dst, type, lane, exchange_if_flagged(&place, data[0]));
        else
            write_operand(w, dst, type, lane, atomic(w, &place, data[i], data[1]));
    }
}

void run_ds(wave *w) {
    if (mentions(w, "permute") || is(w, "swizzle")) {
        permute(w);
    } else if (is(w, "append") || is(w, "consume")) {
        count_lanes(w);
    } else if (mentions(w, "gws") || is(w, "ordered_count")) {
        not_implemented(w);
    } else if (!is(w, "nop")) {
        unsigned bytes = !mentions(w, "d16") ? w->name.source.bits / 8 : mentions(w, "8_") ? 1 : 2;
        take_word(w, "_rtn");
        bool two_addresses = take_word(w, "_src2");
        unsigned stride = 0;
        if (w->info->flags & ISA_TWO_OFFSETS) {
            stride = take_word(w, "st64") ? 64 * bytes : bytes;
            take_word(w, "2");
        }
        for (unsigned lane = 0; lane < w->size; lane++) {
            if (is_active(w, lane) && two_addresses)
                run_two_addresses(w, lane, bytes);
            else if (is_active(w, lane))
                run_lane(w, lane, bytes, stride);
        }
    }
}
