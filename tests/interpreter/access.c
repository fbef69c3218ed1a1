/* What all memory instructions do once their bytes are located. */
#include "tests/interpreter/real.h"

uint64_t access_load(const access *place, unsigned first, unsigned count) {
    uint64_t value = 0;
    for (unsigned i = 0; i < count; i++)
        if (place->bytes[first + i])
            value |= (uint64_t)*place->bytes[first + i] << 8 * i;
    return value;
}

void access_store(const access *place, unsigned first, unsigned count, uint64_t value) {
    for (unsigned i = 0; i < count; i++)
        if (place->bytes[first + i])
            *place->bytes[first + i] = (uint8_t)(value >> 8 * i);
}

access lds_access(wave *w, bool gds, uint32_t address, unsigned count) {
    uint32_t m0 = w->sgpr[ISA_M0]; /* For GDS: the base in its high half, the size in its low. */
    uint32_t base = gds ? m0 >> 16 : 0;
    uint32_t size = gds ? m0 & 0xffff : w->machine->lds_bytes;
    access place = {0};
    for (unsigned i = 0; i < count; i++)
        if (address + i < size)
            place.bytes[i] =
                (gds ? w->machine->gds : w->machine->lds) + (base + address + i) % GDS_BYTES;
    return place;
}

void load_registers(wave *w, const access *place, unsigned count, bool is_signed, unsigned first,
                    unsigned lane) {
    if (count >= 4) {
        for (unsigned i = 0; i < count / 4; i++)
            write_operand(w, first + i, ISA_B32, lane, access_load(place, 4 * i, 4));
        return;
    }
    uint64_t value = (uint64_t)as_integer(access_load(place, 0, count),
                                          (number_type){is_signed ? 'i' : 'u', 8 * count});
    uint64_t old = read_operand(w, first, ISA_B32, lane);
    if (mentions(w, "d16_hi"))
        value = (old & 0xffff) | value << 16;
    else if (mentions(w, "d16"))
        value = (old & 0xffff0000) | (value & 0xffff);
    write_operand(w, first, ISA_B32, lane, value);
}

void store_registers(wave *w, const access *place, unsigned count, unsigned first, unsigned lane) {
    unsigned shift = mentions(w, "d16_hi") ? 16 : 0;
    for (unsigned i = 0; 4 * i < count; i++)
        access_store(place, 4 * i, count < 4 ? count : 4,
                     read_operand(w, first + i, ISA_B32, lane) >> shift);
}

static uint64_t combine(wave *w, const char *operation, unsigned bits, uint64_t old, uint64_t data,
                        uint64_t second) {
    float_format format = plain_format(bits);
    bool below = sign_extend(data, bits) < sign_extend(old, bits);
    real x = operation[0] == 'f' ? to_real(old, format) : 0;
    if (!strcmp(operation, "fadd"))
        return from_real(fused(x, 1, to_real(data, format), format), format);
    if (!strcmp(operation, "fmin") || !strcmp(operation, "fmax"))
        return choose_float(old, data, operation[2] == 'a', false, format);
    if (!strcmp(operation, "fcmpswap"))
        return x == to_real(second, format) ? data : old;
    const struct {
        const char *name;
        uint64_t value;
    } rows[] = {
        {"swap", data},
        {"cmpswap", old == second ? data : old},
        {"add", old + data},
        {"sub", old - data},
        {"rsub", data - old},
        {"smin", below ? data : old},
        {"smax", below ? old : data},
        {"umin", data < old ? data : old},
        {"umax", data < old ? old : data},
        {"and", old & data},
        {"or", old | data},
        {"xor", old ^ data},
        {"mskor", (old & ~data) | second},
        {"inc", old >= data ? 0 : old + 1},
        {"dec", old == 0 || old > data ? data : old - 1},
        {"wrap", old >= data ? old - data : old + second},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (!strcmp(operation, rows[i].name))
            return rows[i].value;
    return not_implemented(w);
}

uint64_t access_atomic(wave *w, const access *place, const char *operation, unsigned bits,
                       uint64_t data, uint64_t second) {
    uint64_t old = access_load(place, 0, bits / 8);
    access_store(place, 0, bits / 8, combine(w, operation, bits, old, data, second));
    return old;
}
