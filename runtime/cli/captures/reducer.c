/* Delta debugging: drop half of the candidates, then quarters, down to single ones, and keep each
 * drop after which the failure is the same. It goes from the coarsest things to the finest, and
 * round again while that gains anything. */
#include "reducer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_ROUNDS = 4
};

typedef struct search {
    reduction *how;
    draft *work;
    agate_error *error;
    bool broken; /* A candidate could not be written. */
    bool gained;
} search;

/* ---- The same failure ---- */

static bool keeps(const reduction *self, const trial *ran, const char *key, const char *member) {
    const char *wanted = trial_text(self->failure, key, member);
    return strcmp(wanted, trial_text(self->again, key, member)) != 0 ||
           strcmp(wanted, trial_text(ran, key, member)) == 0;
}

static bool same_mnemonic(const trial *a, const trial *b) {
    const char *first = trial_text(a, "instruction", "text");
    const char *second = trial_text(b, "instruction", "text");
    size_t length = strcspn(first, " ");
    return length == strcspn(second, " ") && strncmp(first, second, length) == 0;
}

bool reduction_matches(const reduction *self, const trial *ran) {
    const char *kind = trial_text(self->failure, "kind", NULL);
    if (ran->status != self->failure->status || strcmp(kind, trial_text(ran, "kind", NULL)) != 0)
        return false;
    if (strcmp(kind, "validation") == 0)
        return keeps(self, ran, "error", NULL);
    if (strcmp(kind, "wrong-result") == 0)
        return keeps(self, ran, "mismatch", "address") &&
               (self->passing || keeps(self, ran, "mismatch", "found"));
    /* A hang's cause quotes the timeout. Without an instruction, its packet is only a suspect. */
    bool placed = ran->status != AGATE_HANG || *trial_text(self->failure, "instruction", "text");
    bool timed = ran->status == AGATE_HANG && strcmp(kind, "crash") != 0;
    return (timed || keeps(self, ran, "cause", NULL)) &&
           (!(placed || strcmp(kind, "stall") == 0) || keeps(self, ran, "packet", "address")) &&
           keeps(self, ran, "shader", "stage") &&
           (!same_mnemonic(self->failure, self->again) || same_mnemonic(self->failure, ran));
}

static bool still_fails(search *self) {
    reduction *how = self->how;
    self->broken = self->broken || draft_write(self->work, how->scratch_path, self->error);
    if (self->broken)
        return false;
    how->trials++;
    trial ran = trial_run(how->scratch_path, &how->failing, NULL, how->patience);
    bool same = reduction_matches(how, &ran);
    trial_free(&ran);
    if (!same || !how->passing)
        return same;
    ran = trial_run(how->scratch_path, how->passing, NULL, how->patience);
    trial_free(&ran);
    return ran.status == AGATE_OK;
}

/* ---- Dropping ---- */

/* Each candidate is a run of flags, which are all set to drop it. */
typedef struct candidates {
    const char *name;
    bool **flags;
    size_t flag_count;
    struct run {
        size_t first, end;
    } *runs;
    size_t count;
} candidates;

static candidates start_candidates(const char *name, size_t most) {
    return (candidates){.name = name,
                        .flags = cli_allocate(most, sizeof(bool *)),
                        .runs = cli_allocate(most, sizeof(struct run))};
}

static void offer(candidates *all, bool *flag, bool with_the_last) {
    if (!with_the_last || !all->count)
        all->runs[all->count++].first = all->flag_count;
    all->flags[all->flag_count++] = flag;
    all->runs[all->count - 1].end = all->flag_count;
}

static void set_flags(const candidates *all, size_t first, size_t end, bool dropped) {
    for (const struct run *run = all->runs + first; run < all->runs + end; run++)
        for (size_t i = run->first; i < run->end; i++)
            *all->flags[i] = dropped;
}

static void show_progress(const search *self, const candidates *all, size_t before, bool done) {
    bool live = isatty(STDERR_FILENO);
    if (!self->how->quiet && before && (done || live))
        fprintf(stderr, "%s%-22s %7zu -> %-7zu %5zu trials so far%s", live ? "\r" : "", all->name,
                before, all->count, self->how->trials, done ? "\n" : "");
}

/* From the end backwards, as later things depend on earlier ones. It frees the candidates. */
static void drop_some(search *self, candidates *all) {
    size_t before = all->count;
    for (size_t step = before; step && all->count; step = step > 1 ? (step + 1) / 2 : 0) {
        for (size_t end = all->count, first; end && !self->broken; end = first) {
            first = end > step ? end - step : 0;
            set_flags(all, first, end, true);
            if (still_fails(self)) {
                memmove(all->runs + first, all->runs + end, (all->count - end) * sizeof *all->runs);
                all->count -= end - first;
                self->gained = true;
            } else {
                set_flags(all, first, end, false);
            }
            show_progress(self, all, before, false);
        }
        step = step < all->count ? step : all->count;
    }
    show_progress(self, all, before, true);
    free(all->flags);
    free(all->runs);
}

typedef bool record_test(const capture_record *record);

static bool is_packet(const capture_record *record) {
    return record->kind == CAPTURE_PACKET;
}

static bool is_work(const capture_record *record) {
    return packet_draws(record) || packet_dispatches(record);
}

static bool is_any_packet(const capture_record *record) {
    return record->kind == CAPTURE_PACKET || record->kind == CAPTURE_SETUP;
}

static bool is_memory(const capture_record *record) {
    return record->kind == CAPTURE_WRITE || record->kind == CAPTURE_RESULT;
}

static bool is_mapping(const capture_record *record) {
    return record->kind == CAPTURE_MAP || record->kind == CAPTURE_UNMAP;
}

static void drop_records(search *self, const char *name, record_test *test, bool by_run) {
    candidates all = start_candidates(name, self->work->count);
    bool same_run = false;
    for (draft_record *item = self->work->records; item < self->work->records + self->work->count;
         item++) {
        same_run &= item->record.kind != CAPTURE_RUN;
        if (item->dropped || !test(&item->record))
            continue;
        offer(&all, &item->dropped, same_run);
        same_run = by_run;
    }
    drop_some(self, &all);
}

static void drop_instructions(search *self) {
    draft_find_shaders(self->work);
    for (size_t i = 0; i < self->work->shader_count; i++) {
        shader_code *code = &self->work->shaders[i].code;
        candidates all = start_candidates("instructions", code->count);
        for (size_t at = 0; at + 1 < code->count; at++)
            if (!code->instructions[at].dropped)
                offer(&all, &code->instructions[at].dropped, false);
        drop_some(self, &all);
    }
}

/* Makes an edit to the records, and takes it back unless the failure stays. */
static bool try_edit(search *self, void (*edit)(search *self)) {
    size_t size = self->work->count * sizeof *self->work->records;
    draft_record *before = memcpy(cli_allocate(size, 1), self->work->records, size);
    edit(self);
    bool kept = still_fails(self);
    if (!kept)
        memcpy(self->work->records, before, size);
    free(before);
    return kept;
}

/* The place of the first of the results that were wrong together, or else the end. */
static size_t first_wrong_result(const search *self) {
    const json_t *place =
        json_object_get(json_object_get(self->how->failure->report, "mismatch"), "record");
    size_t first = place ? (size_t)json_integer_value(place) : self->work->count;
    while (place && first && self->work->records[first - 1].record.kind == CAPTURE_RESULT)
        first--;
    return first;
}

static void drop_other_results(search *self) {
    size_t first = first_wrong_result(self), end = first;
    draft_record *records = self->work->records;
    while (end < self->work->count && records[end].record.kind == CAPTURE_RESULT)
        end++;
    for (size_t i = 0; i < self->work->count; i++)
        records[i].dropped |= i >= end || (i < first && records[i].record.kind == CAPTURE_RESULT);
}

/* Then the work that made them can go, even if the failing work reads them. */
static void make_results_inputs(search *self) {
    for (size_t i = 0, end = first_wrong_result(self); i < end; i++) {
        capture_record *record = &self->work->records[i].record;
        if (record->kind == CAPTURE_RESULT) {
            record->kind = CAPTURE_WRITE;
            record->bytes.address = record->bytes.flags = 0;
        }
    }
    drop_other_results(self);
}

static void drop_overwritten(search *self) {
    draft_drop_overwritten(self->work);
}

agate_status reduce_draft(reduction *how, draft *work, agate_error *error) {
    search self = {.how = how, .work = work, .error = error, .gained = true};
    if (!try_edit(&self, make_results_inputs))
        try_edit(&self, drop_other_results);
    for (int round = 0; round < MAX_ROUNDS && self.gained && !self.broken; round++) {
        if (!round)
            drop_records(&self, "submits", is_packet, true);
        drop_records(&self, "draws and dispatches", is_work, false);
        if (!round)
            try_edit(&self, drop_overwritten);
        /* Shorter shaders need less of everything else, and make each trial quicker. */
        self.gained = false;
        drop_instructions(&self);
        drop_records(&self, "packets", is_any_packet, false);
        drop_records(&self, "pages", is_memory, false);
        drop_records(&self, "mappings", is_mapping, false);
    }
    return self.broken ? error->status : draft_write(work, how->scratch_path, error);
}
