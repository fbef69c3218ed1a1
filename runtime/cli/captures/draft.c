#include "draft.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "agate/pm4.h"
#include "agate/registers.h"

void draft_open(capture_file *file, draft *self) {
    *self = (draft){.file = file};
    capture_record record;
    for (size_t cursor = 0; capture_next(file, &cursor, &record);)
        self->count++;
    self->records = cli_allocate(self->count, sizeof *self->records);
    for (size_t cursor = 0, i = 0; capture_next(file, &cursor, &record); i++)
        self->records[i] =
            (draft_record){record, record.kind == CAPTURE_FRAME || record.kind == CAPTURE_FAILURE};
}

void draft_free(draft *self) {
    for (size_t i = 0; i < self->shader_count; i++)
        code_free(&self->shaders[i].code);
    free(self->shaders);
    free(self->records);
}

/* Steps through the records that are left, keeping a view in step. Shaders go with their packet. */
typedef struct walk {
    const draft *of;
    guest_view *view;
    size_t next;
    bool packet_left;
} walk;

static const capture_record *next_record(walk *self) {
    while (self->next < self->of->count) {
        const draft_record *item = &self->of->records[self->next++];
        if (item->record.kind == CAPTURE_PACKET)
            self->packet_left = !item->dropped;
        if (item->dropped || (item->record.kind == CAPTURE_SHADER && !self->packet_left))
            continue;
        view_apply(self->view, &item->record);
        return &item->record;
    }
    view_destroy(self->view);
    return NULL;
}

static walk start_walk(const draft *self) {
    return (walk){.of = self, .view = view_create(self->file)};
}

static draft_shader *find_shader(const draft *self, const capture_record *record) {
    for (size_t i = 0; i < self->shader_count; i++)
        if (self->shaders[i].hash == record->shader.hash &&
            self->shaders[i].address == record->shader.address)
            return &self->shaders[i];
    return NULL;
}

void draft_find_shaders(draft *self) {
    walk steps = start_walk(self);
    for (const capture_record *record; (record = next_record(&steps));) {
        if (record->kind != CAPTURE_SHADER || find_shader(self, record))
            continue;
        draft_shader *more = cli_allocate(self->shader_count + 1, sizeof *more);
        for (size_t i = 0; i < self->shader_count; i++)
            more[i] = self->shaders[i];
        free(self->shaders);
        self->shaders = more;
        draft_shader *added = &more[self->shader_count++];
        *added = (draft_shader){.hash = record->shader.hash, .address = record->shader.address};
        code_read(steps.view, record, &added->code);
    }
}

/* ---- Registers that nothing reads ---- */

/* False unless the packet only sets a run of registers. */
static bool registers_set_by(guest_view *view, const capture_record *packet, uint32_t *first,
                             uint32_t *count) {
    uint32_t opcode = pm4_opcode((uint32_t)packet->packet.header), offset;
    if (opcode == PM4_SET_SH_REG || opcode == PM4_SET_SH_REG_INDEX)
        *first = REG_BANK_SH;
    else if (opcode == PM4_SET_CONTEXT_REG || opcode == PM4_SET_CONTEXT_REG_INDEX)
        *first = REG_BANK_CONTEXT;
    else if (opcode == PM4_SET_UCONFIG_REG || opcode == PM4_SET_UCONFIG_REG_INDEX)
        *first = REG_BANK_UCONFIG;
    else
        return false;
    if (packet->packet.dwords < 2 || !view_read(view, packet->packet.address + 4, &offset, 4))
        return false;
    *first += offset & 0xFFFF;
    *count = (uint32_t)packet->packet.dwords - 2;
    return *first + (uint64_t)*count <= REG_COUNT;
}

/* It takes all queues for one, and only draws and dispatches for readers. That is a guess, which
 * the caller tries. */
void draft_drop_overwritten(draft *self) {
    size_t *setters = cli_allocate(REG_COUNT, sizeof *setters); /* One more than the index. */
    walk steps = start_walk(self);
    bool *needed = cli_allocate(self->count + 1, sizeof *needed);
    for (const capture_record *record; (record = next_record(&steps));) {
        uint32_t first, count;
        bool sets =
            record->kind == CAPTURE_PACKET && registers_set_by(steps.view, record, &first, &count);
        needed[steps.next] = !sets;
        for (uint32_t i = 0; sets && i < count; i++)
            setters[first + i] = steps.next;
        if (packet_draws(record) || packet_dispatches(record))
            for (size_t reg = 0; reg < REG_COUNT; reg++)
                needed[setters[reg]] = true;
    }
    for (size_t i = 0; i < self->count; i++)
        if (self->records[i].record.kind == CAPTURE_PACKET && !needed[i + 1])
            self->records[i].dropped = true;
    free(needed);
    free(setters);
}

/* ---- Writing ---- */

static bool is_shortened(const shader_code *code) {
    for (size_t i = 0; i < code->count; i++)
        if (code->instructions[i].dropped)
            return true;
    return false;
}

/* A shader's code as it now is; `words` is NULL if that is as it was. */
typedef struct patch {
    uint64_t address;
    uint32_t *words;
    size_t size;
    size_t used;
} patch;

typedef struct output {
    const draft *of;
    capture_writer *writer;
    capture_error error;
    patch *patches; /* One for each shader. */
    walk steps;
} output;

static void lay_over(const patch *code, uint64_t page_address, uint8_t *page) {
    uint64_t start = MAX(code->address, page_address);
    uint64_t end = MIN(code->address + code->size, page_address + CAPTURE_PAGE_BYTES);
    if (code->words && start < end)
        memcpy(page + (start - page_address), (uint8_t *)code->words + (start - code->address),
               end - start);
}

/* Has the CPU write the shorter code over the old, before the run. A stored page holds all of the
 * guest's, so it gets every patch that falls in it. */
static bool write_patch(output *out, const patch *code) {
    capture_bytes place;
    for (size_t done = 0;
         done < code->size && view_locate(out->steps.view, code->address + done, &place);
         done += place.size) {
        const uint8_t *old = capture_page(out->of->file, place.page, &out->error);
        if (!old)
            return false;
        uint8_t page[CAPTURE_PAGE_BYTES];
        size_t start = place.offset % sizeof page;
        memcpy(page, old, sizeof page);
        for (size_t i = 0; i < out->of->shader_count; i++)
            lay_over(&out->patches[i], code->address + done - start, page);
        place.size = MIN(code->size - done, sizeof page - start);
        place.page = capture_add_page(out->writer, page);
        capture_add(out->writer, &(capture_record){CAPTURE_WRITE, .bytes = place});
    }
    return true;
}

static const patch *patch_of(const output *out, const capture_record *record) {
    const draft_shader *shader =
        record->kind == CAPTURE_SHADER ? find_shader(out->of, record) : NULL;
    const patch *found = shader ? &out->patches[shader - out->of->shaders] : NULL;
    return found && found->words ? found : NULL;
}

/* A packet's shaders must follow it at once, so their patches go before it. */
static bool write_patches_of_packet(output *out) {
    const draft *self = out->of;
    for (size_t i = out->steps.next;
         i < self->count && self->records[i].record.kind == CAPTURE_SHADER; i++) {
        const patch *code = patch_of(out, &self->records[i].record);
        if (code && !write_patch(out, code))
            return false;
    }
    return true;
}

static bool write_record(output *out, capture_record record) {
    if (record.kind == CAPTURE_PACKET && !write_patches_of_packet(out))
        return false;
    if (patch_of(out, &record))
        record.shader.size = patch_of(out, &record)->used;
    if (record.kind == CAPTURE_WRITE || record.kind == CAPTURE_RESULT) {
        const uint8_t *page = capture_page(out->of->file, record.bytes.page, &out->error);
        if (!page)
            return false;
        record.bytes.page = capture_add_page(out->writer, page);
    }
    capture_add(out->writer, &record);
    return true;
}

static bool write_records(output *out) {
    bool whole = true, has_packets = false;
    for (const capture_record *record; (record = next_record(&out->steps));) {
        if (whole && (record->kind != CAPTURE_RUN || has_packets))
            whole = write_record(out, *record);
        has_packets =
            record->kind == CAPTURE_PACKET || (has_packets && record->kind != CAPTURE_RUN);
    }
    return whole;
}

agate_status draft_write(const draft *self, const char *path, agate_error *error) {
    output out = {.of = self};
    if (!(out.writer = capture_create(path, &out.error)))
        return agate_fail(error, AGATE_BAD_INPUT, "%s", out.error.message);
    out.steps = start_walk(self);
    out.patches = cli_allocate(self->shader_count, sizeof *out.patches);
    for (size_t i = 0; i < self->shader_count; i++) {
        const shader_code *code = &self->shaders[i].code;
        if (!is_shortened(code))
            continue;
        uint32_t *words = cli_allocate(code->word_count, sizeof *words);
        out.patches[i] = (patch){self->shaders[i].address, words, code->word_count * sizeof *words,
                                 code_assemble(code, words) * sizeof *words};
    }
    bool whole = write_records(&out);
    if (whole)
        whole = capture_finish(out.writer, &out.error);
    else
        capture_discard(out.writer);
    for (size_t i = 0; i < self->shader_count; i++)
        free(out.patches[i].words);
    free(out.patches);
    return whole ? AGATE_OK : agate_fail(error, AGATE_BAD_INPUT, "%s", out.error.message);
}
