/* Launching waves, and taking turns between them. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/interpreter/wave.h"

enum {
    TURN_STEPS = 1000,
    MOST_TURNS = 100000
};

static bool take_type(char *stem, number_type *type) {
    char *last = strrchr(stem, '_');
    if (!last || !strchr("biuf", last[1]) || !isdigit((unsigned char)last[2]))
        return false;
    *type = (number_type){last[1], (unsigned)strtoul(last + 2, NULL, 10)};
    *last = 0;
    return true;
}

static mnemonic parse_mnemonic(const char *name) {
    mnemonic parsed = {0};
    const char *prefix_end = strchr(name, '_');
    snprintf(parsed.stem, sizeof parsed.stem, "%s", prefix_end ? prefix_end + 1 : name);
    if (take_type(parsed.stem, &parsed.source) && !take_type(parsed.stem, &parsed.result))
        parsed.result = parsed.source;
    return parsed;
}

bool take_word(wave *w, const char *word) {
    char *at = strstr(w->name.stem, word);
    if (at)
        memmove(at, at + strlen(word), strlen(at + strlen(word)) + 1);
    return at != NULL;
}

void fail(wave *w, const char *reason) {
    if (w->machine->message[0])
        return;
    char text[160];
    isa_format(&w->instruction, w->size, text, sizeof text);
    snprintf(w->machine->message, INTERPRETER_MESSAGE_BYTES, "%s: %s, before 0x%" PRIx64, reason,
             text, w->pc);
}

uint64_t not_implemented(wave *w) {
    fail(w, "not in the interpreter");
    return 0;
}

static const interpreter_region *find_region(const wave *w, uint64_t address) {
    const interpreter_dispatch *dispatch = w->machine->dispatch;
    for (size_t i = 0; i < dispatch->region_count; i++)
        if (address - dispatch->regions[i].address < dispatch->regions[i].size)
            return &dispatch->regions[i];
    return NULL;
}

uint8_t *guest_byte(wave *w, uint64_t address) {
    const interpreter_region *region = find_region(w, address);
    if (region)
        return region->bytes + (address - region->address);
    fail(w, "unmapped address");
    return NULL;
}

static bool fetch(wave *w) {
    const interpreter_region *region = find_region(w, w->pc);
    if (!region)
        return false;
    uint32_t words[ISA_MAX_WORDS];
    uint64_t offset = w->pc - region->address;
    size_t size = region->size - offset < sizeof words ? region->size - offset : sizeof words;
    memcpy(words, region->bytes + offset, size);
    return isa_decode(words, size / 4, &w->instruction) == ISA_DECODED;
}

static void step(wave *w) {
    if (!fetch(w)) {
        fail(w, "no instruction follows");
        return;
    }
    unsigned opcode = w->instruction.opcode;
    w->info = &isa_opcodes[opcode];
    w->name = w->machine->mnemonics[opcode];
    w->pc += UINT64_C(4) * w->instruction.words;
    if (w->machine->dispatch->executed)
        w->machine->dispatch->executed[opcode] = true;
    isa_encoding encoding = w->info->encoding;
    if (encoding == ISA_MIMG || encoding == ISA_EXPORT ||
        w->info->flags & (ISA_INTERPOLATES | ISA_PRIVILEGED))
        not_implemented(w);
    else if (encoding <= ISA_SOPP)
        run_scalar(w);
    else if (encoding == ISA_SMEM)
        run_smem(w);
    else if (encoding <= ISA_VOP3P)
        run_vector(w);
    else if (encoding == ISA_DS)
        run_ds(w);
    else
        run_vector_memory(w);
}

static unsigned thread_count(const interpreter_dispatch *dispatch) {
    return dispatch->group_size[0] * dispatch->group_size[1] * dispatch->group_size[2];
}

static unsigned wave_count(const interpreter_dispatch *dispatch) {
    return (thread_count(dispatch) + dispatch->wave_size - 1) / dispatch->wave_size;
}

static void launch(wave *w, machine *m, const uint32_t group[3], unsigned index) {
    const interpreter_dispatch *dispatch = m->dispatch;
    uint32_t rsrc1 = dispatch->rsrc1;
    uint32_t rsrc2 = dispatch->rsrc2;
    memset(w, 0, sizeof *w);
    w->machine = m;
    w->size = dispatch->wave_size;
    w->pc = dispatch->entry;
    w->mode = (rsrc1 >> 12 & 0xff) | (rsrc1 >> 21 & 1) << 8 | (rsrc1 >> 23 & 1) << 9 |
              (rsrc1 >> 26 & 1) << 23;

    unsigned next = 0;
    for (; next < (rsrc2 >> 1 & 31) && next < 16; next++)
        w->sgpr[next] = dispatch->user_data[next];
    for (unsigned axis = 0; axis < 3; axis++)
        if (rsrc2 >> (7 + axis) & 1)
            w->sgpr[next++] = group[axis];
    if (rsrc2 >> 10 & 1)
        w->sgpr[next++] = wave_count(dispatch) | index << 6 | index << 20 | (uint32_t)!index << 31;
    if (rsrc2 & 1)
        w->sgpr[next] = index * dispatch->scratch_wave_bytes;

    for (unsigned lane = 0; lane < w->size; lane++) {
        unsigned thread = index * w->size + lane;
        if (thread >= thread_count(dispatch))
            break;
        w->sgpr[ISA_EXEC_LO + lane / 32] |= 1u << lane % 32;
        for (unsigned axis = 0; axis < 3 && axis <= (rsrc2 >> 11 & 3); axis++) {
            w->vgpr[axis][lane] = thread % dispatch->group_size[axis];
            thread /= dispatch->group_size[axis];
        }
    }
}

/* A barrier opens when every wave is at one or has ended. */
static void run_group(machine *m, wave *waves, const uint32_t group[3]) {
    unsigned count = wave_count(m->dispatch);
    memset(m->lds, 0, m->lds_bytes);
    for (unsigned i = 0; i < count; i++)
        launch(&waves[i], m, group, i);
    for (unsigned turn = 0; turn < MOST_TURNS; turn++) {
        unsigned ended = 0;
        unsigned waiting = 0;
        for (wave *w = waves; w < waves + count; w++) {
            for (unsigned i = 0; i < TURN_STEPS && !w->ended && !w->at_barrier && !m->message[0];
                 i++)
                step(w);
            ended += w->ended;
            waiting += w->at_barrier;
        }
        if (ended == count || m->message[0])
            return;
        for (unsigned i = 0; ended + waiting == count && i < count; i++)
            waves[i].at_barrier = false;
    }
    fail(waves, "the group does not end");
}

bool interpreter_run(const interpreter_dispatch *dispatch,
                     char message[INTERPRETER_MESSAGE_BYTES]) {
    machine *m = calloc(1, sizeof *m);
    wave *waves = calloc(wave_count(dispatch), sizeof *waves);
    if (!m || !waves)
        abort();
    m->dispatch = dispatch;
    m->message = message;
    m->lds_bytes = (dispatch->rsrc2 >> 15 & 0x1ff) * 512;
    if (m->lds_bytes > sizeof m->lds)
        m->lds_bytes = sizeof m->lds;
    message[0] = 0;
    for (unsigned i = 0; i < ISA_OPCODE_COUNT; i++)
        m->mnemonics[i] = parse_mnemonic(isa_opcodes[i].name);
    uint32_t group[3];
    for (group[2] = 0; group[2] < dispatch->groups[2]; group[2]++)
        for (group[1] = 0; group[1] < dispatch->groups[1]; group[1]++)
            for (group[0] = 0; group[0] < dispatch->groups[0] && !message[0]; group[0]++)
                run_group(m, waves, group);
    free(waves);
    free(m);
    return !message[0];
}
