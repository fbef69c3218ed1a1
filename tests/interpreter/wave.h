/* The interpreter's inner parts. Operations are chosen by the words of their mnemonic, so that one
 * line serves every width and signedness. */
#ifndef AGATE_TESTS_WAVE_H
#define AGATE_TESTS_WAVE_H

#include <string.h>

#include "tests/interpreter/interpreter.h"

/* Wide enough for any intermediate result, signed or not. */
__extension__ typedef __int128 integer;

typedef struct number_type {
    char kind; /* 'b', 'i', 'u' or 'f'; zero if the mnemonic names none. */
    unsigned bits;
} number_type;

/* v_mad_u64_u32 has the stem "mad", the result type u64 and the source type u32. */
typedef struct mnemonic {
    char stem[40];
    number_type result;
    number_type source;
} mnemonic;

enum {
    SHARED_APERTURE = 0x10000000,
    PRIVATE_APERTURE = 0x20000000,
    GDS_BYTES = 65536
};

typedef struct machine {
    const interpreter_dispatch *dispatch;
    mnemonic mnemonics[ISA_OPCODE_COUNT];
    uint8_t lds[65536];
    uint32_t lds_bytes;
    uint8_t gds[GDS_BYTES];
    char *message; /* Empty until something fails. */
} machine;

typedef struct wave {
    machine *machine;
    unsigned size;
    uint32_t sgpr[128]; /* By operand number, so VCC, M0 and EXEC are here too. */
    uint32_t vgpr[256][64];
    bool scc;
    uint32_t mode;
    uint32_t flat_scratch[2];
    uint64_t pc; /* While an instruction runs, the address of the next one. */
    bool at_barrier;
    bool ended;
    isa_instruction instruction;
    const isa_opcode_info *info;
    mnemonic name;
} wave;

static inline bool is(const wave *w, const char *stem) {
    return w->name.stem[0] == stem[0] && strcmp(w->name.stem, stem) == 0;
}

/* This runs for every lane, and on such short strings strstr spends its time preparing. */
static inline bool mentions(const wave *w, const char *text) {
    for (const char *at = w->info->name; *at; at++)
        if (at[0] == text[0] && (!text[1] || at[1] == text[1]) && !strncmp(at, text, strlen(text)))
            return true;
    return false;
}

static inline uint64_t low_bits(uint64_t value, unsigned count) {
    return count >= 64 ? value : value & ((UINT64_C(1) << count) - 1);
}

static inline int64_t sign_extend(uint64_t value, unsigned count) {
    return count ? (int64_t)(value << (64 - count)) >> (64 - count) : 0;
}

static inline integer as_integer(uint64_t value, number_type type) {
    return type.kind == 'i' ? (integer)sign_extend(value, type.bits)
                            : (integer)low_bits(value, type.bits);
}

/* Removes `word` from the stem, and says whether it was there. */
bool take_word(wave *w, const char *word);

/* Stops the dispatch, naming the running instruction. */
void fail(wave *w, const char *reason);

/* Fails, and returns zero. */
uint64_t not_implemented(wave *w);

/* ---- Registers ---- */

uint64_t read_operand(const wave *w, unsigned operand, isa_type type, unsigned lane);
void write_operand(wave *w, unsigned operand, isa_type type, unsigned lane, uint64_t value);
uint64_t exec_mask(const wave *w);

static inline bool is_active(const wave *w, unsigned lane) {
    return exec_mask(w) >> lane & 1;
}

/* ---- Integers ---- */

uint64_t saturate(integer value, number_type type);
bool compare_integers(wave *w, const char *relation, integer a, integer b);
uint64_t reverse_bits(uint64_t value, unsigned bits);
/* These two give -1 when there is no such bit. */
uint32_t first_one_from_top(uint64_t value, unsigned bits);
uint32_t first_one_from_bottom(uint64_t value);

/* ---- One lane of a vector operation ---- */

typedef struct lane_values {
    unsigned lane;
    uint64_t source[3];
    bool carry; /* The lane's bit of the mask read, and then of the mask written. */
} lane_values;

uint64_t evaluate_integer(wave *w, lane_values *values);
uint64_t evaluate_float(wave *w, lane_values *values);
uint64_t evaluate_conversion(wave *w, const lane_values *values);
uint64_t evaluate_mixed_fma(wave *w, const lane_values *values);
bool compare_floats(wave *w, const char *relation, const lane_values *values);

/* ---- Memory ---- */

/* These fail, and give a harmless byte, where nothing is mapped. */
uint8_t *guest_byte(wave *w, uint64_t address);

/* Where each byte of one lane's access is. NULL is out of range: it reads zero and takes no store.
 */
typedef struct access {
    uint8_t *bytes[16];
} access;

uint64_t access_load(const access *place, unsigned first, unsigned count);
void access_store(const access *place, unsigned first, unsigned count, uint64_t value);
access lds_access(wave *w, bool gds, uint32_t address, unsigned count);

/* `operation` is the mnemonic's word: "add", "umin", "fcmpswap". Returns the old value. */
uint64_t access_atomic(wave *w, const access *place, const char *operation, unsigned bits,
                       uint64_t data, uint64_t second);

/* Moves `count` bytes between a lane's registers and memory. D16 forms are taken from the mnemonic.
 */
void load_registers(wave *w, const access *place, unsigned count, bool is_signed, unsigned first,
                    unsigned lane);
void store_registers(wave *w, const access *place, unsigned count, unsigned first, unsigned lane);

unsigned format_bytes(unsigned format);
void transfer_formatted(wave *w, const access *place, unsigned format, unsigned selectors,
                        unsigned lane);

/* ---- Whole instructions ---- */

void run_scalar(wave *w);
void run_vector(wave *w);
void run_ds(wave *w);
void run_smem(wave *w);
void run_vector_memory(wave *w);

#endif
