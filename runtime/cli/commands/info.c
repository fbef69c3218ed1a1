#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "captures/code.h"
#include "captures/replayer.h"

typedef struct settings {
    bool summary;
    bool disassemble;
} settings;

static const cli_option options[] = {
    {"summary", CLI_FLAG, offsetof(settings, summary), .help = "Leave out the list of packets"},
    {"disasm", CLI_FLAG, offsetof(settings, disassemble), .help = "Disassemble every shader"},
    {0},
};

typedef struct survey {
    const settings *chosen;
    capture_file *file;
    uint64_t submits, packets, draws, dispatches, frames, written_bytes, result_bytes;
    json_t *shaders; /* By hash. */
} survey;

/* A capture may come from anyone, so none of its text may reach a terminal as controls. */
static json_t *plain_text(const void *bytes, size_t size) {
    char *text = cli_allocate(size + 1, 1);
    memcpy(text, bytes, size);
    for (char *c = text; c < text + size; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    json_t *value = json_string(text);
    free(text);
    return value;
}

static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static json_int_t number_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static json_t *describe_shader(const survey *self, guest_view *view, const capture_record *shader,
                               const char *hash) {
    shader_code code;
    code_read(view, shader, &code);
    json_t *lines = self->chosen->disassemble ? json_array() : NULL;
    for (size_t i = 0; lines && i < code.count; i++) {
        char text[160];
        code_text(&code, i, text, sizeof text);
        uint64_t address = shader->shader.address + 4ull * code.instructions[i].first_word;
        json_array_append_new(lines, json_sprintf("0x%" PRIx64 "  %s", address, text));
    }
    json_t *row =
        json_pack("{s:s, s:o, s:o, s:i, s:I, s:I, s:i, s:o*}", "hash", hash, "stage",
                  plain_text(shader->data, shader->size), "address",
                  json_sprintf("0x%" PRIx64, shader->shader.address), "wave", (int)code.wave_size,
                  "bytes", (json_int_t)shader->shader.size, "instructions", (json_int_t)code.count,
                  "uses", 0, "disassembly", lines);
    code_free(&code);
    return row;
}

static void count_shader(survey *self, guest_view *view, const capture_record *shader) {
    char hash[17];
    snprintf(hash, sizeof hash, "%016" PRIx64, shader->shader.hash);
    if (!json_object_get(self->shaders, hash))
        json_object_set_new(self->shaders, hash, describe_shader(self, view, shader, hash));
    json_t *row = json_object_get(self->shaders, hash);
    json_integer_set(json_object_get(row, "uses"), number_at(row, "uses") + 1);
}

static void take_stock(survey *self) {
    guest_view *view = view_create(self->file);
    uint64_t last_submits[CAPTURE_MAX_QUEUES] = {0};
    capture_record record;
    for (size_t cursor = 0; capture_next(self->file, &cursor, &record);) {
        view_apply(view, &record);
        self->packets += record.kind == CAPTURE_PACKET;
        self->draws += packet_draws(&record);
        self->dispatches += packet_dispatches(&record);
        self->frames += record.kind == CAPTURE_FRAME;
        self->written_bytes += record.kind == CAPTURE_WRITE ? record.bytes.size : 0;
        self->result_bytes += record.kind == CAPTURE_RESULT ? record.bytes.size : 0;
        if (record.kind == CAPTURE_SHADER)
            count_shader(self, view, &record);
        if (record.kind == CAPTURE_RUN) {
            self->submits += last_submits[record.run.queue] != record.run.submit;
            last_submits[record.run.queue] = record.run.submit;
        }
    }
    view_destroy(view);
}

/* The record that says where the packet before `cursor` runs. */
static capture_record run_after(const capture_file *file, size_t cursor) {
    capture_record record;
    while (capture_next(file, &cursor, &record))
        if (record.kind == CAPTURE_RUN)
            return record;
    return (capture_record){.kind = CAPTURE_RUN};
}

static json_t *describe_packet(const capture_file *file, size_t cursor,
                               const capture_record *packet, uint64_t number,
                               const capture_record *run) {
    json_t *shaders = json_array();
    for (capture_record next; capture_next(file, &cursor, &next) && next.kind == CAPTURE_SHADER;)
        json_array_append_new(shaders,
                              json_pack("{s:o, s:o}", "stage", plain_text(next.data, next.size),
                                        "hash", json_sprintf("%016" PRIx64, next.shader.hash)));
    return json_pack("{s:I, s:I, s:I, s:o, s:s, s:I, s:o*, s:o}", "number", (json_int_t)number,
                     "queue", (json_int_t)run->run.queue, "submit", (json_int_t)run->run.submit,
                     "address", json_sprintf("0x%" PRIx64, packet->packet.address), "name",
                     packet_name(packet), "dwords", (json_int_t)packet->packet.dwords, "marker",
                     packet->size ? plain_text(packet->data, packet->size) : NULL, "shaders",
                     shaders);
}

static void print_packet(const json_t *row) {
    printf("%8lld %5lld %6lld  %-14s %s", number_at(row, "number"), number_at(row, "queue"),
           number_at(row, "submit"), text_at(row, "address"), text_at(row, "name"));
    if (json_object_get(row, "marker"))
        printf(" \"%s\"", text_at(row, "marker"));
    size_t i;
    json_t *shader;
    json_array_foreach(json_object_get(row, "shaders"), i, shader)
        printf("%s %s %s", i ? "," : "", text_at(shader, "stage"), text_at(shader, "hash"));
    putchar('\n');
}

/* With no `rows` to add to, it prints. */
static void list_packets(const capture_file *file, json_t *rows) {
    capture_record record, run = {0};
    uint64_t number = 0;
    for (size_t cursor = 0; capture_next(file, &cursor, &record);) {
        if (record.kind == CAPTURE_RUN)
            run.kind = 0;
        if (record.kind != CAPTURE_PACKET)
            continue;
        if (!run.kind)
            run = run_after(file, cursor);
        json_t *row = describe_packet(file, cursor, &record, ++number, &run);
        if (rows)
            json_array_append(rows, row);
        else
            print_packet(row);
        json_decref(row);
    }
}

static json_t *describe(const survey *self) {
    capture_record origin, failure;
    capture_find(self->file, CAPTURE_ORIGIN, &origin);
    capture_find(self->file, CAPTURE_FAILURE, &failure);
    uint64_t flags = origin.origin.flags;
    json_t *shaders = json_array(), *shader;
    const char *hash;
    json_object_foreach(self->shaders, hash, shader) json_array_append(shaders, shader);
    return json_pack(
        "{s:i, s:o, s:o, s:b, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:o*, s:o}", "version",
        (int)capture_version(self->file), "recorded_by", plain_text(origin.data, origin.size),
        "options",
        json_sprintf("--timeout %g%s%s%s", (double)origin.origin.timeout_milliseconds / 1e3,
                     flags & CAPTURE_EXACT ? " --exact" : "",
                     flags & CAPTURE_WIDE_LANES ? " --lanes wide" : "",
                     flags & CAPTURE_NO_WORKAROUNDS ? " --no-workarounds" : ""),
        "after_failure", (flags & CAPTURE_AFTERWARDS) != 0, "first_frame",
        (json_int_t)origin.origin.first_frame, "frames", (json_int_t)self->frames, "submits",
        (json_int_t)self->submits, "packet_count", (json_int_t)self->packets, "draws",
        (json_int_t)self->draws, "dispatches", (json_int_t)self->dispatches, "pages",
        (json_int_t)capture_page_count(self->file), "written_bytes",
        (json_int_t)self->written_bytes, "result_bytes", (json_int_t)self->result_bytes, "failure",
        json_loadb(failure.data, failure.size, 0, NULL), "shaders", shaders);
}

static void print_failure(const json_t *failure) {
    char *line =
        cli_format("status %lld, %s: %s", number_at(failure, "status"),
                   text_at(json_object_get(failure, "packet"), "name"), text_at(failure, "cause"));
    json_t *plain = plain_text(line, strlen(line));
    printf("failure:   %s\n", json_string_value(plain));
    json_decref(plain);
    free(line);
}

static void print_summary(const survey *self, const json_t *all) {
    printf("format:    version %lld\nrecorded:  %s%s\noptions:   %s\n", number_at(all, "version"),
           text_at(all, "recorded_by"),
           json_is_true(json_object_get(all, "after_failure")) ? ", after the failure" : "",
           text_at(all, "options"));
    printf("work:      %" PRIu64 " frames, %" PRIu64 " submits, %" PRIu64 " packets, %" PRIu64
           " draws, %" PRIu64 " dispatches\n",
           self->frames, self->submits, self->packets, self->draws, self->dispatches);
    printf("memory:    %lld pages, %" PRIu64 " bytes written by the CPU, %" PRIu64
           " bytes of results\n",
           number_at(all, "pages"), self->written_bytes, self->result_bytes);
    if (json_object_get(all, "failure"))
        print_failure(json_object_get(all, "failure"));
}

static void print_shaders(const json_t *shaders) {
    if (json_array_size(shaders))
        printf("\n%-16s  %-8s %4s  %-14s %12s %8s\n", "shader", "stage", "wave", "address",
               "instructions", "uses");
    size_t i, j;
    json_t *row, *line;
    json_array_foreach(shaders, i, row) {
        printf("%s  %-8s %4lld  %-14s %12lld %8lld\n", text_at(row, "hash"), text_at(row, "stage"),
               number_at(row, "wave"), text_at(row, "address"), number_at(row, "instructions"),
               number_at(row, "uses"));
        json_array_foreach(json_object_get(row, "disassembly"), j, line)
            printf("    %s\n", json_string_value(line));
    }
}

static int run(const cli_invocation *invocation, agate_error *error) {
    survey self = {.chosen = invocation->settings};
    if (open_capture(invocation->operands.items[0], &self.file, error))
        return error->status;
    self.shaders = json_object();
    take_stock(&self);
    json_t *all = describe(&self);
    if (invocation->json) {
        if (!self.chosen->summary && json_object_set_new(all, "packets", json_array()) == 0)
            list_packets(self.file, json_object_get(all, "packets"));
        cli_print_json(json_incref(all));
    } else {
        print_summary(&self, all);
        if (!self.chosen->summary && self.packets) {
            printf("\n%8s %5s %6s  %-14s %s\n", "packet", "queue", "submit", "address", "name");
            list_packets(self.file, NULL);
        }
        print_shaders(json_object_get(all, "shaders"));
    }
    json_decref(all);
    json_decref(self.shaders);
    capture_close(self.file);
    return AGATE_OK;
}

const cli_command info_command = {
    .name = "info",
    .operands = "FILE",
    .summary = "List a capture's packets and shaders",
    .example = "agate info frame.capture --disasm",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .settings_size = sizeof(settings),
    .run = run,
};
