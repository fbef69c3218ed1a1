/* The guest's code, decoded from the entry point along every known path. */
#ifndef AGATE_LIFT_CODE_H
#define AGATE_LIFT_CODE_H

#include "recompiler/base/map.h"
#include "recompiler/compilation.h"
#include "recompiler/isa/isa.h"

/* Instructions are numbered from 1, in the order they were found. */
typedef struct code_instruction {
    isa_instruction decoded;
    uint32_t words[ISA_MAX_WORDS];
    int32_t offset;  /* In bytes from the entry point. */
    uint32_t next;   /* The one that follows, if control or a return can go there. */
    uint32_t target; /* Of a branch; for an indirect jump, its number in `jumps`. */
    uint8_t status;  /* isa_decode_status. A bad one is an error only if it can be reached. */
    uint8_t flow;    /* Its isa_flag bits that concern control. */
    bool ends_block; /* Control never goes straight on to the next instruction. */
    bool leader;     /* Control arrives other than from the instruction before. */
    bool guessed;    /* Only a predicted jump target leads here, so it may be data. */
} code_instruction;

typedef struct code_jump {
    uint32_t instruction;
    ARENA_LIST(uint32_t) targets;
} code_jump;

enum {
    CODE_WINDOW_WORDS = 64,
    CODE_PAGE_WORDS = 64
};

typedef struct code {
    compilation *compilation;
    ARENA_LIST(code_instruction) instructions;
    ARENA_LIST(code_jump) jumps;
    ARENA_LIST(uint32_t) return_sites;
    ARENA_LIST(uint32_t) unexplored; /* Branches whose targets are yet to be decoded. */
    ARENA_LIST(uint32_t *) pages;    /* For each word of a page of code: the instruction there. */
    map page_numbers; /* From a page's place in the code to that in `pages`, plus one. */
    uint32_t *last_page;
    uint64_t last_page_key;
    map links; /* The pairs of jump and target that are in `jumps`. */
    /* While targets are being sought, a call may also go straight to its return site. */
    bool calls_may_skip;
    bool linking; /* All that the entry point leads to has been decoded. */
    bool sealed;  /* No more targets are linked. */
    uint32_t window[CODE_WINDOW_WORDS + ISA_MAX_WORDS]; /* With room to copy past the end. */
    uint32_t window_words;
    int64_t window_offset;
} code;

code *code_decode(compilation *c);

/* Adds a target to an indirect jump. False if it had it, or if no instruction is there. */
bool code_link(code *program, uint32_t jump, uint64_t address);

/* The numbers of the instructions that decoded, by address. */
const uint32_t *code_in_order(code *program, uint32_t *count);

/* Sets the shader's `hash` and `code_ranges`. */
void code_describe(code *program);

#endif
