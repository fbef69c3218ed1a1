#include "runtime/core/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/core/array.h"
#include "runtime/memory/memory.h"

enum {
    CONTEXT_LINES = 3,
    LONGEST_INSTRUCTION = 5, /* In words. */
    /* Instructions vary in length, so those before a place are found by decoding up to it. */
    FURTHEST_DECODE = 4 << 20,
};

struct line {
    uint64_t address;
    char text[160];
};

struct listing {
    struct line lines[2 * CONTEXT_LINES + 1];
    size_t count;
    const struct line *culprit;
};

/* Returns the instruction's size, or zero where nothing is mapped. */
static uint64_t read_line(agate_device *device, uint64_t address, uint32_t wave_size,
                          struct line *line) {
    uint32_t words[LONGEST_INSTRUCTION];
    size_t count = 0;
    while (count < COUNT_OF(words) &&
           memory_peek(device, address + count * sizeof *words, &words[count], sizeof *words))
        count++;
    if (!count)
        return 0;
    line->address = address;
    size_t used = agate_disassemble(words, count, wave_size, line->text, sizeof line->text);
    return max_u64(used, 1) * sizeof *words;
}

static void list_code(agate_device *device, const struct incident *incident,
                      struct listing *listing) {
    const struct work_shader *shader = incident->shader;
    int32_t offset = incident->instruction_offset;
    uint64_t target = shader->address + (uint64_t)(int64_t)offset;
    uint64_t address = offset >= 0 && offset < FURTHEST_DECODE ? shader->address : target;
    struct line line;
    for (uint64_t size;
         address < target && (size = read_line(device, address, shader->wave_size, &line));
         address += size) {
        if (listing->count == CONTEXT_LINES)
            memmove(listing->lines, listing->lines + 1, --listing->count * sizeof line);
        listing->lines[listing->count++] = line;
    }
    if (address != target)
        listing->count = 0;
    size_t before = listing->count;
    address = target;
    for (uint64_t size; listing->count <= before + CONTEXT_LINES &&
                        (size = read_line(device, address, shader->wave_size, &line));
         address += size)
        listing->lines[listing->count++] = line;
    listing->culprit = listing->count > before ? &listing->lines[before] : NULL;
}

/* ---- Text ---- */

static void print_packet(FILE *out, const struct work *work) {
    fprintf(out, "%s at 0x%" PRIx64, work->packet, work->packet_address);
    if (work->markers && *work->markers)
        fprintf(out, " in \"%s\"", work->markers);
}

static void print_shader(FILE *out, const struct work_shader *shader) {
    fprintf(out, "%s shader %016" PRIx64, agate_stage_name(shader->stage), shader->hash);
}

static void print_summary(FILE *out, const struct incident *incident,
                          const struct listing *listing) {
    if (incident->work) {
        print_packet(out, incident->work);
        fputs(": ", out);
    }
    if (incident->shader) {
        print_shader(out, incident->shader);
        if (listing->culprit)
            fprintf(out, ", `%s` at 0x%" PRIx64, listing->culprit->text, listing->culprit->address);
        fputs(": ", out);
    }
    fputs(incident->cause, out);
}

static void print_work(FILE *out, const char *title, const struct work *work) {
    if (!work)
        return;
    fprintf(out, "\n  %-17s ", title);
    print_packet(out, work);
    for (uint32_t i = 0; i < work->shader_count; i++) {
        fputs(", ", out);
        print_shader(out, &work->shaders[i]);
    }
}

static void print_details(FILE *out, const agate_device *device, const struct incident *incident,
                          const struct listing *listing) {
    if (!incident->on_gpu && !(incident->work && incident->status == AGATE_HANG))
        return;
    fprintf(out, "\n  %-17s %s", "device:", device->vk.name);
    print_work(out, "last finished:", incident->last_finished);
    print_work(out, "first unfinished:", incident->first_unfinished);
    for (const struct line *line = listing->lines; line < listing->lines + listing->count; line++)
        fprintf(out, "\n  %c 0x%" PRIx64 "  %s", line == listing->culprit ? '>' : ' ',
                line->address, line->text);
}

/* ---- JSON ---- */

static json_t *json_address(uint64_t address) {
    return json_sprintf("0x%" PRIx64, address);
}

static json_t *json_shader(const struct work_shader *shader) {
    if (!shader)
        return NULL;
    return json_pack("{s:s, s:o, s:o, s:i}", "stage", agate_stage_name(shader->stage), "hash",
                     json_sprintf("%016" PRIx64, shader->hash), "address",
                     json_address(shader->address), "wave", shader->wave_size);
}

static json_t *json_work(const struct work *work) {
    if (!work)
        return NULL;
    json_t *shaders = json_array();
    for (uint32_t i = 0; i < work->shader_count; i++)
        json_array_append_new(shaders, json_shader(&work->shaders[i]));
    return json_pack("{s:s, s:o, s:s, s:o}", "name", work->packet, "address",
                     json_address(work->packet_address), "markers",
                     work->markers ? work->markers : "", "shaders", shaders);
}

static json_t *json_line(const struct line *line) {
    return line
               ? json_pack("{s:o, s:s}", "address", json_address(line->address), "text", line->text)
               : NULL;
}

static json_t *make_json(const agate_device *device, const struct incident *incident,
                         const struct listing *listing) {
    json_t *lines = listing->count ? json_array() : NULL;
    for (size_t i = 0; i < listing->count; i++)
        json_array_append_new(lines, json_line(&listing->lines[i]));
    return json_pack("{s:i, s:s, s:o*, s:o*, s:o*, s:o*, s:o*, s:o*, s:o*, s:o*}", "status",
                     (int)incident->status, "kind", incident->kind, "cause",
                     json_string(incident->cause), "device", json_string(device->vk.name), "packet",
                     json_work(incident->work), "shader", json_shader(incident->shader),
                     "instruction", json_line(listing->culprit), "disassembly", lines,
                     "last_finished", json_work(incident->last_finished), "first_unfinished",
                     json_work(incident->first_unfinished));
}

void report_incident(agate_device *device, const struct incident *incident) {
    if (device_failed(device))
        return;
    struct listing listing = {0};
    if (incident->has_instruction)
        list_code(device, incident, &listing);
    agate_error error = {.status = incident->status};
    FILE *out = fmemopen(error.message, sizeof error.message - 1, "w");
    if (out) {
        print_summary(out, incident, &listing);
        print_details(out, device, incident, &listing);
        fclose(out);
    }
    json_t *json = make_json(device, incident, &listing);
    pthread_mutex_lock(&device->failure_lock);
    if (device_failed(device)) {
        json_decref(json);
    } else {
        device->failure = error;
        device->findings = json;
        device->gpu_at_fault = incident->on_gpu;
        atomic_store(&device->failed, true);
    }
    pthread_mutex_unlock(&device->failure_lock);
}

static _Thread_local bool speculates;

void device_speculate(bool speculating) {
    speculates = speculating;
}

bool device_fail(agate_device *device, agate_status status, const char *format, ...) {
    if (speculates)
        return false;
    char cause[sizeof device->failure.message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    /* The lock is recursive, so this succeeds for the thread that is running a packet. */
    bool locked = pthread_mutex_trylock(&device->lock) == 0;
    const struct work *origin =
        locked && device->origin && device->origin->packet ? device->origin : NULL;
    report_incident(device, &(struct incident){.status = status,
                                               .kind = status == AGATE_HANG ? "stall" : "error",
                                               .cause = cause,
                                               .work = origin});
    if (locked)
        pthread_mutex_unlock(&device->lock);
    return false;
}
