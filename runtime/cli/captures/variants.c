#include "variants.h"

#include <stdlib.h>
#include <string.h>

/* Two cards of one model have one name, which selects the first. */
static void add_name(void *context, const agate_device_info *info) {
    drivers *found = context;
    for (size_t i = 0; i < found->count; i++)
        if (strcmp(found->items[i].name, info->name) == 0)
            return;
    if (!info->lacks && found->count < MAX_DRIVERS)
        found->items[found->count++].name = cli_format("%s", info->name);
}

static agate_status open_device(const agate_device_options *options, const char *name,
                                agate_device **device, agate_error *error) {
    agate_device_options plain = {.device = name,
                                  .no_workarounds = options->no_workarounds,
                                  .skipped_workaround = options->skipped_workaround};
    return agate_device_create(&plain, device, error);
}

/* A driver that will not open keeps its row, where the replay says why. */
static void examine(const agate_device_options *options, driver *one) {
    agate_device *device;
    if (open_device(options, one->name, &device, NULL))
        return;
    one->memory = agate_device_memory_mode(device);
    while (one->workaround_count < MAX_WORKAROUNDS &&
           agate_device_workaround(device, one->workaround_count,
                                   &one->workarounds[one->workaround_count]))
        one->workaround_count++;
    agate_device_destroy(device);
}

static void move_to(drivers *found, size_t from, size_t to) {
    driver moved = found->items[from];
    memmove(&found->items[to + 1], &found->items[to], (from - to) * sizeof moved);
    found->items[to] = moved;
}

agate_status drivers_find(const agate_device_options *options, drivers *found, agate_error *error) {
    *found = (drivers){0};
    agate_device *chosen;
    if (open_device(options, options->device, &chosen, error))
        return error->status;
    add_name(found, &(agate_device_info){.name = agate_device_name(chosen)});
    agate_device_destroy(chosen);
    agate_status status = agate_list_devices(add_name, found, error);
    for (size_t i = 0; i < found->count; i++) {
        examine(options, &found->items[i]);
        if (!options->device || strcasestr(found->items[i].name, options->device))
            move_to(found, i, found->matching++);
    }
    return status;
}

void drivers_free(drivers *found) {
    while (found->count)
        free(found->items[--found->count].name);
}

typedef struct maker {
    agate_device_options base;
    variant *variants;
    size_t count;
} maker;

/* Takes the text over. */
static variant *add(maker *self, variant_kind kind, char *change) {
    variant *made = &self->variants[self->count++];
    *made = (variant){.kind = kind, .change = change, .options = self->base};
    return made;
}

static void toggle_workaround(maker *self, const driver *on, size_t index) {
    const agate_workaround *toggled = &on->workarounds[index];
    variant *made = add(
        self, toggled->active ? VARIANT_FEWER_WORKAROUNDS : VARIANT_MORE_WORKAROUNDS,
        cli_format("%s the workaround %s", toggled->active ? "without" : "with", toggled->name));
    made->fault = toggled->fault;
    for (size_t i = 0; i < on->workaround_count; i++) {
        if (on->workarounds[i].active != (i == index))
            continue;
        char *earlier = made->skipped;
        made->skipped = cli_format("%s%s%s", earlier ? earlier : "", earlier ? "," : "",
                                   on->workarounds[i].name);
        free(earlier);
    }
    made->options.no_workarounds = false;
    made->options.skipped_workaround = made->skipped;
}

size_t variants_make(const agate_device_options *base, const driver *on,
                     variant variants[MAX_VARIANTS]) {
    static const char *const modes[] = {"core", "synchronization", "GPU-assisted"};
    maker self = {*base, variants, 0};
    self.base.device = on->name;
    for (size_t i = 0; i < on->workaround_count; i++)
        toggle_workaround(&self, on, i);
    if (base->validate)
        add(&self, VARIANT_VALIDATION, cli_format("without validation"))->options.validate = 0;
    for (uint32_t i = 0; i < CLI_COUNT(modes); i++)
        if (base->validate != 1u << i)
            add(&self, VARIANT_VALIDATION, cli_format("with %s validation", modes[i]))
                ->options.validate = 1u << i;
    add(&self, VARIANT_TRANSLATION, cli_format("%s --exact", base->exact ? "without" : "with"))
        ->options.exact = !base->exact;
    add(&self, VARIANT_TRANSLATION,
        cli_format("with --lanes %s", base->wide_lanes ? "auto" : "wide"))
        ->options.wide_lanes = !base->wide_lanes;
    bool imports = (base->memory ? base->memory : on->memory) == AGATE_MEMORY_IMPORT;
    add(&self, VARIANT_TRANSLATION, cli_format("with --memory %s", imports ? "mirror" : "import"))
        ->options.memory = imports ? AGATE_MEMORY_MIRROR : AGATE_MEMORY_IMPORT;
    return self.count;
}

void variants_free(variant *variants, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free(variants[i].change);
        free(variants[i].skipped);
    }
}
