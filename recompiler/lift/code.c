#include "recompiler/lift/code.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static const uint32_t *fetch(code *program, int64_t offset, uint32_t *count) {
    const agate_guest *guest = &program->compilation->options.guest;
    int64_t start = (offset - program->window_offset) / 4;
    if (offset < program->window_offset || start + ISA_MAX_WORDS > program->window_words) {
        /* Code may end at the last readable byte, so ask for less until the read works. */
        uint32_t words = CODE_WINDOW_WORDS;
        while (words && !guest->read(guest->context, guest->code_address + (uint64_t)offset,
                                     program->window, words * sizeof(uint32_t))) {
            words = words > 2 * ISA_MAX_WORDS ? words / 2 : words - 1;
        }
        program->window_offset = offset;
        program->window_words = words;
        start = 0;
    }
    *count = program->window_words - (uint32_t)start;
    return program->window + start;
}

static uint32_t flags_of(const code_instruction *instruction) {
    if (instruction->status != ISA_DECODED || instruction->decoded.opcode == ISA_S_TRAP ||
        instruction->decoded.opcode == ISA_S_SETHALT) {
        return ISA_END;
    }
    return isa_opcodes[instruction->decoded.opcode].flags;
}

/* Where the number of the instruction at `offset` is kept. */
static uint32_t *number_at(code *program, int64_t offset) {
    arena *memory = &program->compilation->memory;
    uint64_t word = (uint64_t)offset / 4;
    if (!program->last_page || word / CODE_PAGE_WORDS != program->last_page_key) {
        uint64_t key = program->last_page_key = word / CODE_PAGE_WORDS;
        uint32_t number = map_get(&program->page_numbers, key);
        if (!number) {
            *ARENA_PUSH(memory, program->pages) = ARENA_ARRAY(memory, uint32_t, CODE_PAGE_WORDS);
            map_set(&program->page_numbers, memory, key, number = program->pages.count);
        }
        program->last_page = program->pages.items[number - 1];
    }
    return &program->last_page[word % CODE_PAGE_WORDS];
}

static uint32_t add_instruction(code *program, int64_t offset) {
    compilation *c = program->compilation;
    uint32_t index = program->instructions.count;
    if (index > AGATE_MAX_SHADER_INSTRUCTIONS || offset != (int32_t)offset) {
        compilation_fail(c, AGATE_RECOMPILE_BAD_INPUT, 0,
                         "the shader has more than %u instructions, or spans more than 2 GiB",
                         AGATE_MAX_SHADER_INSTRUCTIONS);
    }
    if (index == program->instructions.capacity) {
        program->instructions.items =
            arena_resize(&c->memory, program->instructions.items, &program->instructions.capacity,
                         index + 1, sizeof(code_instruction));
    }
    code_instruction *instruction = &program->instructions.items[program->instructions.count++];
    *instruction = (code_instruction){.offset = (int32_t)offset, .status = ISA_CUT_OFF};
    uint32_t count;
    const uint32_t *words = fetch(program, offset, &count);
    if (count) {
        instruction->status = (uint8_t)isa_decode(words, count, &instruction->decoded);
        memcpy(instruction->words, words, sizeof instruction->words);
    }
    instruction->guessed = program->linking;
    if (instruction->guessed && instruction->status == ISA_DECODED &&
        (instruction->decoded.opcode == ISA_S_CODE_END ||
         (isa_opcodes[instruction->decoded.opcode].flags & ISA_PRIVILEGED)) &&
        instruction->decoded.opcode != ISA_S_TRAP && instruction->decoded.opcode != ISA_S_SETHALT) {
        instruction->status = ISA_UNKNOWN;
    }

    uint32_t flags = instruction->flow = (uint8_t)flags_of(instruction);
    instruction->ends_block = (flags & (ISA_BRANCH | ISA_INDIRECT | ISA_END)) ||
                              instruction->decoded.opcode == ISA_S_BARRIER;
    if (flags & ISA_BRANCH) {
        *ARENA_PUSH(&c->memory, program->unexplored) = index;
    }
    if (flags & ISA_INDIRECT) {
        instruction->target = program->jumps.count;
        *ARENA_PUSH(&c->memory, program->jumps) = (code_jump){.instruction = index};
    }
    return index;
}

/* Decodes straight on from `offset`, and returns the instruction there. */
static uint32_t decode_run(code *program, int64_t offset) {
    uint32_t first = 0;
    for (uint32_t previous = 0;;) {
        uint32_t *number = number_at(program, offset);
        uint32_t known = *number;
        uint32_t index = *number = known ? known : add_instruction(program, offset);
        code_instruction *all = program->instructions.items;
        first = first ? first : index;
        all[index].leader |= known || !previous || all[previous].ends_block;
        if (previous) {
            all[previous].next = index;
            if (all[previous].flow & ISA_CALL) {
                *ARENA_PUSH(&program->compilation->memory, program->return_sites) = index;
            }
        }
        uint32_t flags = all[index].flow;
        if (known || ((flags & (ISA_BRANCH | ISA_INDIRECT | ISA_END)) &&
                      !(flags & (ISA_CONDITIONAL | ISA_CALL)))) {
            return first;
        }
        offset += 4LL * all[index].decoded.words;
        previous = index;
    }
}

static uint32_t explore(code *program, int64_t offset) {
    uint32_t first = decode_run(program, offset);
    while (program->unexplored.count) {
        uint32_t index = program->unexplored.items[--program->unexplored.count];
        const code_instruction *branch = &program->instructions.items[index];
        uint32_t target =
            decode_run(program, branch->offset + 4 + 4LL * (int16_t)branch->decoded.simm16);
        program->instructions.items[index].target = target;
    }
    return first;
}

code *code_decode(compilation *c) {
    code *program = ARENA_ARRAY(&c->memory, code, 1);
    program->compilation = c;
    *ARENA_PUSH(&c->memory, program->instructions) = (code_instruction){0};
    explore(program, 0);
    program->linking = true;
    program->calls_may_skip = program->jumps.count != 0;
    return program;
}

bool code_link(code *program, uint32_t jump, uint64_t address) {
    compilation *c = program->compilation;
    int64_t offset = (int64_t)(address - c->options.guest.code_address);
    uint64_t key = map_pair(jump, (uint32_t)offset);
    if (program->sealed || offset != (int32_t)offset || offset % 4 ||
        map_get(&program->links, key)) {
        return false;
    }
    uint32_t count;
    const uint32_t *words = fetch(program, offset, &count);
    isa_instruction first;
    if (!count || isa_decode(words, count, &first) != ISA_DECODED) {
        return false;
    }
    uint32_t target = explore(program, offset);
    map_set(&program->links, &c->memory, key, target);
    *ARENA_PUSH(&c->memory, program->jumps.items[jump].targets) = target;
    return true;
}

static int compare_keys(const void *a, const void *b) {
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

const uint32_t *code_in_order(code *program, uint32_t *count) {
    arena *memory = &program->compilation->memory;
    int64_t *keys = ARENA_ARRAY(memory, int64_t, program->instructions.count);
    bool sorted = true;
    *count = 0;
    for (uint32_t i = 1; i < program->instructions.count; i++) {
        if (program->instructions.items[i].status == ISA_DECODED) {
            keys[*count] = program->instructions.items[i].offset * 0x100000000LL + i;
            sorted &= !*count || keys[*count - 1] < keys[*count];
            ++*count;
        }
    }
    if (!sorted) {
        qsort(keys, *count, sizeof *keys, compare_keys);
    }
    uint32_t *order = ARENA_ARRAY(memory, uint32_t, *count);
    for (uint32_t i = 0; i < *count; i++) {
        order[i] = (uint32_t)keys[i];
    }
    return order;
}

void code_describe(code *program) {
    compilation *c = program->compilation;
    uint32_t count;
    const uint32_t *order = code_in_order(program, &count);
    uint32_t *words = ARENA_ARRAY(&c->memory, uint32_t, (size_t)count *ISA_MAX_WORDS);
    size_t word_count = 0;
    ARENA_LIST(agate_code_range) ranges = {0};
    int64_t end = INT64_MIN;
    for (uint32_t i = 0; i < count; i++) {
        const code_instruction *instruction = &program->instructions.items[order[i]];
        if (instruction->offset > end) {
            end = instruction->offset;
            *ARENA_PUSH(&c->shader->memory, ranges) = (agate_code_range){end, 0};
        }
        /* A branch into the middle of an instruction makes two of them overlap. */
        for (int64_t w = (end - instruction->offset) / 4; w < instruction->decoded.words; w++) {
            words[word_count++] = instruction->words[w];
            ranges.items[ranges.count - 1].size += 4;
            end += 4;
        }
    }
    c->shader->info.hash = XXH3_64bits(words, word_count * sizeof *words);
    c->shader->info.code_ranges = ranges.items;
    c->shader->info.code_range_count = ranges.count;
}
