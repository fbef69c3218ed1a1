/* One lane of a vector integer operation. */
#include "tests/interpreter/wave.h"

static integer smaller(integer a, integer b) {
    return a < b ? a : b;
}

static integer larger(integer a, integer b) {
    return a > b ? a : b;
}

uint64_t saturate(integer value, number_type type) {
    integer highest = ((integer)1 << (type.bits - (type.kind == 'i'))) - 1;
    integer lowest = type.kind == 'i' ? -highest - 1 : 0;
    return low_bits((uint64_t)smaller(larger(value, lowest), highest), type.bits);
}

bool compare_integers(wave *w, const char *relation, integer a, integer b) {
    /* Bit 0 of the index accepts "less", bit 1 "equal" and bit 2 "greater". */
    static const char *const relations[] = {"f", "lt", "eq", "le", "gt", "ne", "ge", "t"};
    unsigned outcome = a < b ? 1 : a == b ? 2 : 4;
    for (unsigned i = 0; i < 8; i++)
        if (!strcmp(strcmp(relation, "lg") ? relation : "ne", relations[i]))
            return i & outcome;
    return not_implemented(w);
}

uint64_t reverse_bits(uint64_t value, unsigned bits) {
    uint64_t result = 0;
    for (unsigned i = 0; i < bits; i++)
        result = result << 1 | (value >> i & 1);
    return result;
}

uint32_t first_one_from_bottom(uint64_t value) {
    return value ? (uint32_t)__builtin_ctzll(value) : UINT32_MAX;
}

uint32_t first_one_from_top(uint64_t value, unsigned bits) {
    return first_one_from_bottom(reverse_bits(value, bits));
}

/* An arithmetic result: it may carry, and `clamp` saturates it. */
static uint64_t arithmetic(const wave *w, lane_values *values, integer value) {
    values->carry = as_integer((uint64_t)value, w->name.result) != value;
    return w->instruction.alu.clamp ? saturate(value, w->name.result) : (uint64_t)value;
}

/* A masked sum leaves out the parts where the reference, `b`, is zero. */
static uint64_t absolute_differences(uint64_t a, uint64_t b, unsigned width, bool masked) {
    uint64_t sum = 0;
    for (unsigned low = 0; low < 32; low += width) {
        uint64_t x = low_bits(a >> low, width);
        uint64_t y = low_bits(b >> low, width);
        if (y || !masked)
            sum += x > y ? x - y : y - x;
    }
    return sum;
}

static uint64_t accumulate(const wave *w, uint64_t sum, uint64_t addend, unsigned bits) {
    integer total = (integer)sum + low_bits(addend, bits);
    return w->instruction.alu.clamp ? saturate(total, (number_type){'u', bits})
                                    : low_bits((uint64_t)total, bits);
}

static uint64_t permute_bytes(uint64_t bytes, uint64_t selectors) {
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++) {
        unsigned selector = selectors >> (8 * i) & 0xff;
        uint64_t byte = selector < 8     ? bytes >> (8 * selector) & 0xff
                        : selector < 12  ? (bytes >> (16 * (selector - 8) + 15) & 1) * 0xff
                        : selector == 12 ? 0
                                         : 0xff;
        result |= byte << (8 * i);
    }
    return result;
}

static uint64_t evaluate_bytes(wave *w, uint64_t x, uint64_t y, uint64_t z) {
    bool masked = w->name.stem[0] == 'm';
    uint64_t result = 0;
    if (is(w, "sad") || is(w, "msad"))
        return accumulate(w, absolute_differences(x, y, w->name.source.bits, masked), z, 32);
    if (is(w, "sad_hi"))
        return accumulate(w, absolute_differences(x, y, 8, false) << 16, z, 32);
    if (is(w, "mqsad"))
        return accumulate(w, absolute_differences(x, y, 8, true), z, 32);
    if (is(w, "perm"))
        return permute_bytes(x << 32 | y, z);
    if (is(w, "sat_pk"))
        return saturate(sign_extend(x, 16), w->name.result) |
               saturate(sign_extend(x >> 16, 16), w->name.result) << 8;
    if (!is(w, "lerp") && !mentions(w, "qsad_pk"))
        return not_implemented(w);
    for (unsigned low = 0; low < 32; low += 8) {
        if (is(w, "lerp"))
            result |= ((x >> low & 0xff) + (y >> low & 0xff) + (z >> low & 1)) / 2 << low;
        else
            result |=
                accumulate(w, absolute_differences(x >> low, y, 8, masked), z >> (2 * low), 16)
                << (2 * low);
    }
    return result;
}

static uint64_t evaluate_bits(wave *w, const lane_values *values) {
    uint64_t x = values->source[0];
    uint64_t y = values->source[1];
    uint64_t z = values->source[2];
    number_type type = w->name.source;
    uint64_t lower_lanes = low_bits(UINT64_MAX, values->lane);
    if (is(w, "mov"))
        return x;
    if (is(w, "cndmask"))
        return values->carry ? y : x;
    if (is(w, "not"))
        return ~x;
    if (is(w, "and"))
        return x & y;
    if (is(w, "or"))
        return x | y;
    if (is(w, "xor"))
        return x ^ y;
    if (is(w, "xnor"))
        return ~(x ^ y);
    if (is(w, "or3"))
        return x | y | z;
    if (is(w, "xor3"))
        return x ^ y ^ z;
    if (is(w, "and_or"))
        return (x & y) | z;
    if (is(w, "lshl_or"))
        return x << (y & 31) | z;
    if (is(w, "lshlrev"))
        return y << (x & (type.bits - 1));
    if (is(w, "lshrrev") || is(w, "ashrrev"))
        return (uint64_t)(as_integer(y, type) >> (x & (type.bits - 1)));
    if (is(w, "bfe"))
        return (uint64_t)as_integer((uint64_t)(as_integer(x, type) >> (y & 31)),
                                    (number_type){type.kind, z & 31});
    if (is(w, "bfi"))
        return (x & y) | (~x & z);
    if (is(w, "bfm"))
        return low_bits(UINT64_MAX, x & 31) << (y & 31);
    if (is(w, "bfrev"))
        return reverse_bits(x, 32);
    if (is(w, "ffbh"))
        return first_one_from_top(as_integer(x, type) < 0 ? ~x : x, 32);
    if (is(w, "ffbl"))
        return first_one_from_bottom(x);
    if (is(w, "bcnt"))
        return (unsigned)__builtin_popcountll(x) + y;
    if (is(w, "mbcnt_lo"))
        return (unsigned)__builtin_popcountll(x & lower_lanes) + y;
    if (is(w, "mbcnt_hi"))
        return (unsigned)__builtin_popcountll(x & lower_lanes >> 32) + y;
    if (is(w, "alignbit"))
        return (x << 32 | y) >> (z & 31);
    if (is(w, "alignbyte"))
        return (x << 32 | y) >> (z & 3) * 8;
    return evaluate_bytes(w, x, y, z);
}

uint64_t evaluate_integer(wave *w, lane_values *values) {
    integer a = as_integer(values->source[0], w->name.source);
    integer b = as_integer(values->source[1], w->name.source);
    integer c = as_integer(values->source[2], w->name.result);
    if (is(w, "add") || is(w, "add_nc") || is(w, "add_co") || is(w, "add_co_ci"))
        return arithmetic(w, values, a + b + values->carry);
    if (is(w, "sub") || is(w, "sub_nc") || is(w, "sub_co") || is(w, "sub_co_ci"))
        return arithmetic(w, values, a - b - values->carry);
    if (mentions(w, "subrev"))
        return arithmetic(w, values, b - a - values->carry);
    if (is(w, "mul"))
        return arithmetic(w, values, a * b);
    if (is(w, "mad")) {
        uint64_t result = arithmetic(w, values, a * b + c);
        values->carry = (a * b + c) >> 64 & 1; /* Bit 64 of the sum, signed or not. */
        return result;
    }
    if (is(w, "mul_lo"))
        return (uint64_t)(a * b);
    if (is(w, "mul_hi"))
        return (uint64_t)(a * b >> 32);
    if (is(w, "min"))
        return (uint64_t)smaller(a, b);
    if (is(w, "max"))
        return (uint64_t)larger(a, b);
    if (is(w, "min3"))
        return (uint64_t)smaller(smaller(a, b), c);
    if (is(w, "max3"))
        return (uint64_t)larger(larger(a, b), c);
    if (is(w, "med3"))
        return (uint64_t)larger(smaller(a, b), smaller(larger(a, b), c));
    if (is(w, "add3"))
        return (uint64_t)(a + b + c);
    if (is(w, "xad"))
        return (uint64_t)((a ^ b) + c);
    if (is(w, "lshl_add"))
        return (uint64_t)((a << (b & 31)) + c);
    if (is(w, "add_lshl"))
        return (uint64_t)((a + b) << (c & 31));
    return evaluate_bits(w, values);
}
