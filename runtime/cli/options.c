#include "options.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "suggest.h"

#define SHARED(field) offsetof(parsed_arguments, shared.field)
#define DEVICE(field) offsetof(parsed_arguments, invocation.device.field)

/* clang-format off */
const cli_option general_options[] = {
    {"json", CLI_FLAG, offsetof(parsed_arguments, invocation.json), .help = "Report in JSON"},
    {"help", CLI_FLAG, SHARED(help), .help = "Show this help", .letter = 'h'},
    {0},
};

const cli_option device_options[] = {
    {"device", CLI_TEXT, DEVICE(device), "TEXT",
     .help = "Use the device or driver with this in its name"},
    {"validate", CLI_SET, DEVICE(validate), "core|sync|gpu",
     .help = "Run Vulkan validation; all three kinds unless some are named"},
    {"exact", CLI_FLAG, DEVICE(exact), .help = "Give the hardware's bits for NaNs and denormals"},
    {"memory", CLI_CHOICE, SHARED(memory), "import|mirror",
     .help = "Work on the guest's own pages, or on device-local copies"},
    {"lanes", CLI_CHOICE, SHARED(lanes), "auto|wide",
     .help = "With wide, never narrow a wave to the subgroup"},
    {"no-workarounds", CLI_FLAG, DEVICE(no_workarounds), .help = "Apply no driver workaround"},
    {"skip-workaround", CLI_TEXT, DEVICE(skipped_workaround), "NAME,...",
     .help = "Leave out only these workarounds"},
    {"capture", CLI_TEXT, DEVICE(capture_path), "FILE",
     .help = "Record the guest's work, for agate replay"},
    {"capture-frames", CLI_TEXT, SHARED(capture_frames), "FIRST-LAST",
     .help = "Record only these frames, counted from 0"},
    {"reports", CLI_TEXT, DEVICE(failure_folder), "FOLDER",
     .help = "Leave failures' reports and captures here (default ~/.cache/agate/failures)"},
    {"renderdoc", CLI_TEXT, DEVICE(renderdoc_path), "FILE",
     .help = "Have RenderDoc capture the Vulkan work"},
    {"timeout", CLI_SECONDS, DEVICE(timeout_seconds), "SECONDS",
     .help = "Time for each submit, not counting compilation (default 10)"},
    {"debug-info", CLI_FLAG, DEVICE(debug_info), .help = "Put guest disassembly in every module"},
    {"trace", CLI_FLAG, DEVICE(trace), .help = "Log every packet"},
    {"dump-shaders", CLI_TEXT, DEVICE(dump_folder), "FOLDER",
     .help = "Write each shader's code, disassembly and SPIR-V, named by its hash"},
    {"replace-shaders", CLI_TEXT, DEVICE(replacement_folder), "FOLDER",
     .help = "Run its HASH.bin or HASH.spv in place of that shader"},
    {"cache", CLI_TEXT, DEVICE(cache_folder), "FOLDER",
     .help = "Keep compiled shaders here (default ~/.cache/agate/shaders)"},
    {"no-cache", CLI_FLAG, SHARED(no_cache), .help = "Keep no compiled shaders on disk"},
    {0},
};
/* clang-format on */

static size_t table_length(const cli_option *table) {
    size_t length = 0;
    while (table && table[length].name)
        length++;
    return length;
}

const cli_option *option_at(const cli_command *command, size_t index) {
    const cli_option *tables[] = {command->options, command->runs_work ? device_options : NULL,
                                  general_options};
    for (size_t i = 0; i < CLI_COUNT(tables); i++) {
        size_t length = table_length(tables[i]);
        if (index < length)
            return &tables[i][index];
        index -= length;
    }
    return NULL;
}

static void *option_field(const cli_command *command, size_t index, parsed_arguments *parsed) {
    char *base = index < table_length(command->options) ? parsed->settings : (void *)parsed;
    return base + option_at(command, index)->offset;
}

bool parse_number(const char *text, int base, uint32_t *number) {
    if (!isxdigit((unsigned char)text[0]))
        return false;
    char *end;
    unsigned long long value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? base : 16);
    *number = (uint32_t)value;
    return *end == '\0' && value <= UINT32_MAX;
}

/* One more than the place of `word` among the bar-separated `words`, or zero. */
static uint32_t find_word(const char *words, const char *word, size_t length) {
    for (uint32_t place = 1;; place++) {
        size_t candidate = strcspn(words, "|");
        if (candidate == length && strncmp(words, word, length) == 0)
            return place;
        if (!words[candidate])
            return 0;
        words += candidate + 1;
    }
}

static bool parse_set(const char *words, const char *text, uint32_t *bits) {
    const char *separator = text ? "," : "|";
    for (text = text ? text : words;; text++) {
        size_t length = strcspn(text, separator);
        uint32_t place = find_word(words, text, length);
        if (!place)
            return false;
        *bits |= 1u << (place - 1);
        text += length;
        if (!*text)
            return true;
    }
}

static bool parse_seconds(const char *text, double *seconds) {
    char *end;
    *seconds = strtod(text, &end);
    return *end == '\0' && isfinite(*seconds) && *seconds > 0;
}

static void list_append(cli_list *list, char *item, size_t capacity) {
    if (!list->items)
        list->items = cli_allocate(capacity + 1, sizeof(char *));
    list->items[list->count++] = item;
}

static agate_status store_value(const cli_option *option, void *field, char *text,
                                size_t argument_count, agate_error *error) {
    const char *name = option->name;
    switch (option->kind) {
    case CLI_FLAG:
        *(bool *)field = true;
        return text ? agate_fail(error, AGATE_BAD_INPUT, "--%s takes no value", name) : AGATE_OK;
    case CLI_TEXT: *(const char **)field = text; return AGATE_OK;
    case CLI_LIST: list_append(field, text, argument_count); return AGATE_OK;
    case CLI_NUMBER:
        if (parse_number(text, 10, field) && *(uint32_t *)field >= option->minimum)
            return AGATE_OK;
        return agate_fail(error, AGATE_BAD_INPUT, "--%s takes a whole number from %u, not '%s'",
                          name, option->minimum, text);
    case CLI_SECONDS:
        if (parse_seconds(text, field))
            return AGATE_OK;
        return agate_fail(error, AGATE_BAD_INPUT,
                          "--%s takes a number of seconds above 0, not '%s'", name, text);
    case CLI_CHOICE:
        *(uint32_t *)field = find_word(option->value, text, strlen(text));
        if (*(uint32_t *)field)
            return AGATE_OK;
        break;
    case CLI_SET:
        if (parse_set(option->value, text, field))
            return AGATE_OK;
        break;
    }
    return agate_fail(error, AGATE_BAD_INPUT, "--%s takes %s, not '%s'", name, option->value, text);
}

static bool names_option(const char *argument, size_t length, const cli_option *option) {
    if (argument[1] != '-')
        return length == 2 && argument[1] == option->letter;
    return strlen(option->name) == length - 2 && !strncmp(argument + 2, option->name, length - 2);
}

static agate_status refuse_option(const cli_command *command, const char *argument, size_t length,
                                  agate_error *error) {
    char *typed = cli_format("%.*s", (int)length, argument);
    suggestion search = {.typed = typed + strspn(typed, "-")};
    for (size_t i = 0; option_at(command, i); i++)
        suggestion_offer(&search, option_at(command, i)->name);
    if (search.best)
        agate_fail(error, AGATE_BAD_INPUT, "unknown option %s; did you mean --%s?", typed,
                   search.best);
    else
        agate_fail(error, AGATE_BAD_INPUT, "unknown option %s; see agate %s --help", typed,
                   command->name);
    free(typed);
    return AGATE_BAD_INPUT;
}

/* Leaves `*place` on the last argument that the option used. */
static agate_status parse_option(const cli_command *command, cli_list arguments, size_t *place,
                                 parsed_arguments *parsed, agate_error *error) {
    char *argument = arguments.items[*place];
    size_t length = strcspn(argument, "=");
    size_t index = 0;
    const cli_option *option;
    while ((option = option_at(command, index)) && !names_option(argument, length, option))
        index++;
    if (!option)
        return refuse_option(command, argument, length, error);

    char *text = argument[length] ? argument + length + 1 : NULL;
    if (option->kind != CLI_FLAG && option->kind != CLI_SET) {
        if (!text && *place + 1 < arguments.count && strncmp(arguments.items[*place + 1], "--", 2))
            text = arguments.items[++*place];
        if (!text || !*text)
            return agate_fail(error, AGATE_BAD_INPUT, "--%s needs %s", option->name, option->value);
    }
    return store_value(option, option_field(command, index, parsed), text, arguments.count, error);
}

static char *cache_subfolder(const char *name) {
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (cache && *cache)
        return cli_format("%s/agate/%s", cache, name);
    return home && *home ? cli_format("%s/.cache/agate/%s", home, name) : NULL;
}

/* "7" is one frame, and "7-" all from that one on. */
static agate_status parse_frames(const char *text, agate_device_options *device,
                                 agate_error *error) {
    if (!device->capture_path)
        return agate_fail(error, AGATE_BAD_INPUT, "--capture-frames needs --capture FILE");
    const char *dash = strchr(text, '-');
    char *first = cli_format("%.*s", (int)strcspn(text, "-"), text);
    bool open = dash && !dash[1];
    uint32_t last = 0;
    bool good = parse_number(first, 10, &device->capture_first_frame) &&
                (open || (parse_number(dash ? dash + 1 : first, 10, &last) &&
                          last >= device->capture_first_frame));
    free(first);
    device->capture_frames = open ? 0 : last - device->capture_first_frame + 1;
    return good ? AGATE_OK
                : agate_fail(error, AGATE_BAD_INPUT,
                             "--capture-frames takes N, FIRST-LAST or FIRST-, not '%s'", text);
}

static agate_status finish_device_options(parsed_arguments *parsed, agate_error *error) {
    agate_device_options *device = &parsed->invocation.device;
    device->memory = (agate_memory_mode)parsed->shared.memory;
    device->wide_lanes = parsed->shared.lanes == CLI_LANES_WIDE;
    if (parsed->shared.no_cache)
        device->cache_folder = NULL;
    else if (!device->cache_folder)
        device->cache_folder = parsed->default_cache_folder = cache_subfolder("shaders");
    if (!device->failure_folder)
        device->failure_folder = parsed->default_failure_folder = cache_subfolder("failures");
    device->catch_crashes = true;
    device->on_failure = cli_keep_report;
    const char *frames = parsed->shared.capture_frames;
    return frames ? parse_frames(frames, device, error) : AGATE_OK;
}

static agate_status check_operands(const cli_command *command, cli_list operands,
                                   agate_error *error) {
    if (operands.count < command->min_operands)
        return agate_fail(error, AGATE_BAD_INPUT, "%s needs %s, as in: %s", command->name,
                          command->operands, command->example);
    if (operands.count > command->max_operands)
        return agate_fail(error, AGATE_BAD_INPUT, "unexpected argument '%s'; see agate %s --help",
                          operands.items[command->max_operands], command->name);
    return AGATE_OK;
}

agate_status options_parse(const cli_command *command, cli_list arguments, parsed_arguments *parsed,
                           agate_error *error) {
    *parsed = (parsed_arguments){.settings = cli_allocate(1, command->settings_size)};
    parsed->invocation.settings = parsed->settings;
    cli_list *operands = &parsed->invocation.operands;
    operands->items = cli_allocate(arguments.count + 1, sizeof(char *));

    /* Parsing goes on after the first mistake, so that a later --json still shapes its report. */
    agate_status status = AGATE_OK;
    agate_error later_mistake;
    bool options_ended = false;
    for (size_t place = 0; place < arguments.count; place++) {
        char *argument = arguments.items[place];
        if (options_ended || argument[0] != '-' || !argument[1]) {
            list_append(operands, argument, arguments.count);
            options_ended |= command->wraps_program;
        } else if (strcmp(argument, "--") == 0) {
            options_ended = true;
        } else if (parse_option(command, arguments, &place, parsed,
                                status ? &later_mistake : error)) {
            status = AGATE_BAD_INPUT;
        }
    }
    if (status || parsed->shared.help)
        return status;
    if (finish_device_options(parsed, error))
        return AGATE_BAD_INPUT;
    return check_operands(command, *operands, error);
}

void options_free(const cli_command *command, parsed_arguments *parsed) {
    for (size_t i = 0; option_at(command, i); i++)
        if (option_at(command, i)->kind == CLI_LIST)
            free(((cli_list *)option_field(command, i, parsed))->items);
    free(parsed->invocation.operands.items);
    free(parsed->settings);
    free(parsed->default_cache_folder);
    free(parsed->default_failure_folder);
}
