/* The report: built once as JSON, saved beside the suspects' SPIR-V, and printed as text. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "agate/agate.h"
#include "capture/json_text.h"
#include "layer/recorder/recorder.h"

enum {
    MOST_PRINTED = 12,
    MOST_FAULT_ITEMS = 16
};

struct report {
    struct device *device;
    char folder[PATH_MAX / 2];
    int problem; /* The errno of the first file that could not be written. */
};

static void save(struct report *report, const char *name, const void *bytes, size_t size) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", report->folder, name);
    FILE *file = fopen(path, "wb");
    bool whole = file && fwrite(bytes, 1, size, file) == size;
    if ((file && fclose(file) != 0) || !whole)
        report->problem = report->problem ? report->problem : errno;
}

static const char *stage_name(VkShaderStageFlagBits stage) {
    switch (stage) {
    case VK_SHADER_STAGE_VERTEX_BIT: return "vertex";
    case VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT: return "tessellation control";
    case VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT: return "tessellation evaluation";
    case VK_SHADER_STAGE_GEOMETRY_BIT: return "geometry";
    case VK_SHADER_STAGE_FRAGMENT_BIT: return "fragment";
    case VK_SHADER_STAGE_COMPUTE_BIT: return "compute";
    case VK_SHADER_STAGE_TASK_BIT_EXT: return "task";
    case VK_SHADER_STAGE_MESH_BIT_EXT: return "mesh";
    default: return "other";
    }
}

static json_t *name_of(const void *object) {
    const struct object *self = object;
    return self && self->name ? json_text(self->name) : NULL;
}

/* `saved` is the set of files written so far. */
static json_t *describe_shaders(struct report *report, const struct pipeline *pipeline,
                                json_t *saved) {
    json_t *shaders = json_array();
    for (uint32_t i = 0; pipeline && i < pipeline->stage_count; i++) {
        const struct shader *shader = pipeline->shaders[i];
        char file[32];
        snprintf(file, sizeof file, "%016" PRIx64 ".spv", XXH3_64bits(shader->code, shader->size));
        if (!json_object_get(saved, file))
            save(report, file, shader->code, shader->size);
        json_object_set_new(saved, file, json_true());
        json_array_append_new(shaders, json_pack("{s:s, s:o*, s:s}", "stage",
                                                 stage_name(pipeline->stages[i]), "name",
                                                 name_of(shader), "file", file));
    }
    return shaders;
}

static json_t *describe_command(const struct log *log, uint32_t index) {
    const struct command *command = &log->commands[index];
    json_t *arguments = json_object();
    const char *names = command->argument_names;
    for (const uint32_t *value = command->arguments; *names; value++) {
        size_t length = strcspn(names, ",");
        json_object_setn_new(arguments, names, length, json_integer(*value));
        names += length + strspn(names + length, ", ");
    }
    return json_pack("{s:I, s:s, s:o, s:o*, s:o*}", "number", (json_int_t)index + 1, "command",
                     command->name, "arguments", arguments, "labels", name_of(command->labels),
                     "pipeline", name_of(command->pipeline));
}

/* The suspects run from the first unfinished command to the next breadcrumb. */
static json_t *describe_stop(struct report *report, const struct submit *submit,
                             const struct log *log, uint32_t finished) {
    json_t *suspects = json_array(), *saved = json_object();
    for (uint32_t i = finished; i < log->count; i++) {
        json_t *suspect = describe_command(log, i);
        json_object_set_new(suspect, "shaders",
                            describe_shaders(report, log->commands[i].pipeline, saved));
        json_array_append_new(suspects, suspect);
        if (log->commands[i].counted)
            break;
    }
    json_decref(saved);
    return json_pack("{s:I, s:o*, s:b, s:o*, s:o}", "submit", (json_int_t)submit->number,
                     "command_buffer", name_of(log), "started", log_started(report->device, log),
                     "last_finished", finished ? describe_command(log, finished - 1) : NULL,
                     "suspects", suspects);
}

/* Where each queue stopped. */
static json_t *describe_stops(struct report *report, bool really_lost) {
    json_t *stops = json_array(), *queues = json_object();
    const struct submit *submit;
    TAILQ_FOREACH(submit, &report->device->pending, link) {
        char queue[32];
        snprintf(queue, sizeof queue, "%p", (void *)submit->queue);
        for (uint32_t i = 0; i < submit->log_count && !json_object_get(queues, queue); i++) {
            const struct log *log = submit->logs[i];
            uint32_t finished =
                log_finished_commands(report->device, log, really_lost ? submit->queue : NULL);
            if (finished == log->count)
                continue;
            json_array_append_new(stops, describe_stop(report, submit, log, finished));
            json_object_set_new(queues, queue, json_true());
        }
    }
    json_decref(queues);
    return stops;
}

/* Lines from VK_EXT_device_fault. */
static json_t *describe_fault(const struct device *device) {
    static const char *const kinds[] = {"address",
                                        "invalid read",
                                        "invalid write",
                                        "invalid run",
                                        "instruction pointer",
                                        "invalid instruction",
                                        "faulting instruction"};
    VkDeviceFaultAddressInfoEXT addresses[MOST_FAULT_ITEMS];
    VkDeviceFaultVendorInfoEXT notes[MOST_FAULT_ITEMS];
    VkDeviceFaultCountsEXT counts = {.sType = VK_STRUCTURE_TYPE_DEVICE_FAULT_COUNTS_EXT,
                                     .addressInfoCount = MOST_FAULT_ITEMS,
                                     .vendorInfoCount = MOST_FAULT_ITEMS};
    VkDeviceFaultInfoEXT info = {.sType = VK_STRUCTURE_TYPE_DEVICE_FAULT_INFO_EXT,
                                 .pAddressInfos = addresses,
                                 .pVendorInfos = notes};
    if (device->GetDeviceFaultInfoEXT(device->base.handle, &counts, &info) < VK_SUCCESS)
        return NULL;
    json_t *lines = json_pack("[o]", json_text(info.description));
    for (uint32_t i = 0; i < counts.addressInfoCount; i++) {
        VkDeviceFaultAddressTypeEXT kind = addresses[i].addressType;
        json_array_append_new(lines, json_sprintf("%s at 0x%" PRIx64 ", within %" PRIu64 " bytes",
                                                  kinds[kind < LAYER_COUNT(kinds) ? kind : 0],
                                                  addresses[i].reportedAddress,
                                                  addresses[i].addressPrecision));
    }
    for (uint32_t i = 0; i < counts.vendorInfoCount; i++)
        json_array_append_new(lines, json_sprintf("%s (code 0x%" PRIx64 ", data 0x%" PRIx64 ")",
                                                  notes[i].description, notes[i].vendorFaultCode,
                                                  notes[i].vendorFaultData));
    return lines;
}

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static long long number_of(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static void print_name(const char *prefix, const char *name) {
    if (name)
        fprintf(stderr, "%s\"%s\"", prefix, name);
}

static void print_command(const char *prefix, const json_t *command) {
    const char *name, *separator = "";
    size_t i;
    json_t *item;
    fprintf(stderr, "    %s#%lld %s(", prefix, number_of(command, "number"),
            text_of(command, "command"));
    json_object_foreach(json_object_get(command, "arguments"), name, item) {
        fprintf(stderr, "%s%s=%lld", separator, name, json_integer_value(item));
        separator = ", ";
    }
    fputc(')', stderr);
    print_name(" in ", text_of(command, "labels"));
    print_name(", pipeline ", text_of(command, "pipeline"));
    json_array_foreach(json_object_get(command, "shaders"), i, item) {
        fprintf(stderr, "\n        %s shader %s", text_of(item, "stage"), text_of(item, "file"));
        print_name(" ", text_of(item, "name"));
    }
    fputc('\n', stderr);
}

static void print_stop(const json_t *stop) {
    const json_t *last = json_object_get(stop, "last_finished");
    const json_t *suspects = json_object_get(stop, "suspects");
    fprintf(stderr, "  submit %lld", number_of(stop, "submit"));
    print_name(", command buffer ", text_of(stop, "command_buffer"));
    fputs(json_is_true(json_object_get(stop, "started")) ? ":\n" : ", not seen to start:\n",
          stderr);
    if (last)
        print_command("finished:   ", last);
    size_t count = json_array_size(suspects);
    for (size_t i = 0; i < count && i < MOST_PRINTED; i++)
        print_command("unfinished: ", json_array_get(suspects, i));
    if (count > MOST_PRINTED)
        fprintf(stderr, "    and %zu more before the next breadcrumb\n", count - MOST_PRINTED);
}

static void print_report(const struct report *report, const json_t *whole) {
    size_t i;
    json_t *item;
    flockfile(stderr);
    layer_log("%s, on %s", text_of(whole, "cause"), text_of(whole, "device"));
    json_array_foreach(json_object_get(whole, "driver_fault"), i, item) {
        fprintf(stderr, "  driver: %s\n", json_string_value(item));
    }
    if (json_array_size(json_object_get(whole, "queues")) == 0)
        fputs("  every recorded command had finished\n", stderr);
    json_array_foreach(json_object_get(whole, "queues"), i, item) {
        print_stop(item);
    }
    if (report->problem)
        fprintf(stderr, "  cannot write to %s: %s\n", report->folder, strerror(report->problem));
    else
        fprintf(stderr, "  report.json and the shaders are in %s\n", report->folder);
    funlockfile(stderr);
}

static void write_report(struct device *device, enum failure failure, const char *where) {
    struct report report = {.device = device};
    if (device->settings.folder)
        snprintf(report.folder, sizeof report.folder, "%s", device->settings.folder);
    else
        snprintf(report.folder, sizeof report.folder, "agate-recorder-%d", (int)getpid());
    if (mkdir(report.folder, 0777) != 0 && errno != EEXIST)
        report.problem = errno;

    bool lost = failure == FAILURE_LOSS;
    json_t *cause = failure == FAILURE_HANG
                        ? json_sprintf("no command has finished for %g s", device->settings.timeout)
                        : json_sprintf("device lost in %s%s", where, lost ? "" : " (injected)");
    json_t *whole = json_pack("{s:i, s:s, s:o, s:o, s:I, s:o*, s:o}", "status", AGATE_HANG, "kind",
                              failure == FAILURE_HANG ? "hang" : "device lost", "cause", cause,
                              "device", json_text(device->properties.deviceName), "driver_version",
                              (json_int_t)device->properties.driverVersion, "driver_fault",
                              lost && device->has_fault_info ? describe_fault(device) : NULL,
                              "queues", describe_stops(&report, lost));
    char *text = json_dumps(whole, JSON_INDENT(2));
    if (text) {
        save(&report, "report.json", text, strlen(text));
        print_report(&report, whole);
    } else {
        layer_log("the device has failed, and there is no memory for a report");
    }
    free(text);
    json_decref(whole);
}

/* Other threads that meet the failure wait at the lock, so none can add an error of its own. */
void report_failure(struct device *device, enum failure failure, const char *where) {
    pthread_mutex_lock(&device->lock);
    if (!device->lost) {
        write_report(device, failure, where);
        if (device->settings.exit) {
            fflush(NULL);
            _exit(AGATE_HANG); /* Exit handlers would tear down the device, and block or crash. */
        }
        device->lost = true;
    }
    pthread_mutex_unlock(&device->lock);
}
