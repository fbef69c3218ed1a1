/* Turning a command's arguments into its invocation. */
#ifndef AGATE_CLI_OPTIONS_H
#define AGATE_CLI_OPTIONS_H

#include "cli.h"

/* The fields behind the options that commands share. */
typedef struct shared_settings {
    bool help;
    bool no_cache;
    uint32_t memory;
    uint32_t lanes;
    const char *capture_frames;
} shared_settings;

typedef struct parsed_arguments {
    cli_invocation invocation;
    shared_settings shared;
    void *settings;
    char *default_cache_folder;
    char *default_failure_folder;
} parsed_arguments;

extern const cli_option general_options[];
extern const cli_option device_options[];

/* Steps through every option of the command; NULL past the last. */
const cli_option *option_at(const cli_command *command, size_t index);

/* `arguments` are those after the command's name. Free `parsed` even after a failure. */
agate_status options_parse(const cli_command *command, cli_list arguments, parsed_arguments *parsed,
                           agate_error *error);
void options_free(const cli_command *command, parsed_arguments *parsed);

/* A whole 32-bit number in that base, or in hexadecimal after "0x". */
bool parse_number(const char *text, int base, uint32_t *number);

#endif
