#include "stats.h"

#include <inttypes.h>
#include <stdio.h>

#define FIELD(name) #name, offsetof(agate_stats, name)

static const struct figure {
    const char *key;
    size_t offset;
    const char *label;
    const char *unit;
    double scale;
} figures[] = {
    {FIELD(parse_nanoseconds), "parsing", " ms", 1e-6},
    {FIELD(recompile_nanoseconds), "recompiling", " ms", 1e-6},
    {FIELD(pipeline_nanoseconds), "pipelines", " ms", 1e-6},
    {FIELD(upload_nanoseconds), "uploads", " ms", 1e-6},
    {FIELD(wait_nanoseconds), "waits", " ms", 1e-6},
    {FIELD(gpu_nanoseconds), "GPU", " ms", 1e-6},
    {FIELD(uploaded_bytes), "uploaded", " KiB", 1.0 / 1024},
    {FIELD(read_back_bytes), "read back", " KiB", 1.0 / 1024},
    {FIELD(submits), "submits", "", 1},
    {FIELD(packets), "packets", "", 1},
    {FIELD(draws), "draws", "", 1},
    {FIELD(dispatches), "dispatches", "", 1},
    {FIELD(shaders_recompiled), "shaders recompiled", "", 1},
    {FIELD(shaders_loaded), "shaders loaded", "", 1},
    {FIELD(pipelines), "pipelines built", "", 1},
    {FIELD(pipelines_ahead), "of them ahead", "", 1},
};

static uint64_t value_of(const agate_stats *stats, const struct figure *figure) {
    return *(const uint64_t *)((const char *)stats + figure->offset);
}

void stats_print(const agate_stats *before, const agate_stats *after, uint64_t count,
                 const char *unit) {
    if (count > 1)
        fprintf(stderr, "each of %" PRIu64 " %ss", count, unit);
    else
        fprintf(stderr, "one %s", unit);
    for (size_t i = 0; i < CLI_COUNT(figures); i++) {
        const struct figure *figure = &figures[i];
        double value = (double)(value_of(after, figure) - value_of(before, figure)) *
                       figure->scale / (double)count;
        fprintf(stderr, *figure->unit ? "%s %s %.2f%s" : "%s %s %g%s", i ? "," : ":", figure->label,
                value, figure->unit);
    }
    fputc('\n', stderr);
}

json_t *stats_json(const agate_stats *stats) {
    json_t *object = json_object();
    for (size_t i = 0; i < CLI_COUNT(figures); i++)
        json_object_set_new(object, figures[i].key,
                            json_integer((json_int_t)value_of(stats, &figures[i])));
    return object;
}
