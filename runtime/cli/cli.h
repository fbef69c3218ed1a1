/* What the commands of the `agate` program share.
 *
 * A command is one file: commands/NAME.c defines `const cli_command NAME_command`, and the build
 * puts it in the command table. Parsing, --help, the manual page and shell completion all derive
 * from that definition. */
#ifndef AGATE_CLI_H
#define AGATE_CLI_H

#include <jansson.h>

#include "agate/agate.h"
#include "capture/json_text.h"

#define CLI_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Strings point into the program's arguments. `items[count]` is NULL. */
typedef struct cli_list {
    char **items;
    size_t count;
} cli_list;

/* Each kind names the type of the field that receives the value. */
typedef enum cli_option_kind {
    CLI_FLAG,    /* bool */
    CLI_TEXT,    /* const char * */
    CLI_NUMBER,  /* uint32_t, decimal or 0x hexadecimal, at least `minimum` */
    CLI_SECONDS, /* double, above zero */
    CLI_CHOICE,  /* uint32_t: one more than the word's place in `value`, so zero if not given */
    CLI_SET,     /* uint32_t: a bit for each word of `value`; all of them for the bare option */
    CLI_LIST,    /* cli_list: every value of a repeated option */
} cli_option_kind;

typedef struct cli_option {
    const char *name; /* Without dashes. NULL ends a table. */
    cli_option_kind kind;
    size_t offset;     /* Of the field, in the command's settings. */
    const char *value; /* "FILE", or the words of a choice or set as "one|two". */
    const char *help;
    char letter; /* The short form, if any. */
    uint32_t minimum;
} cli_option;

typedef struct cli_invocation {
    const void *settings; /* The command's own struct; options not given are zero. */
    cli_list operands;
    agate_device_options device; /* If the command `runs_work`. */
    bool json;
} cli_invocation;

enum {
    CLI_LANES_WIDE = 2
}; /* The second word of --lanes. */

#define CLI_ANY SIZE_MAX

typedef struct cli_command {
    const char *name;
    const char *operands; /* As the usage line shows them. */
    const char *summary;
    const char *example; /* A whole command line. */
    size_t min_operands;
    size_t max_operands;
    const cli_option *options;
    size_t settings_size;
    bool runs_work;     /* It takes the shared device options. */
    bool wraps_program; /* Options end at the first operand. */
    /* Returns the exit status. If it leaves a message in `error`, the caller reports that, as text
     * or as JSON. */
    int (*run)(const cli_invocation *invocation, agate_error *error);
} cli_command;

/* Ends with NULL. */
extern const cli_command *const cli_commands[];

#define cli_fail agate_fail

/* Puts "`subject`: " before the message in `error`, and returns its status. */
agate_status cli_blame(agate_error *error, const char *subject);

/* Likewise with "`list`[`index`]: ". */
agate_status cli_blame_item(agate_error *error, const char *list, size_t index);

/* Zero-filled; ends the program when memory runs out. */
void *cli_allocate(size_t count, size_t size);

/* The caller frees the text. */
char *cli_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A path under the prefix that holds this program in bin/, installed or built. Free it. */
char *cli_installed_path(const char *relative);

#define cli_json_text json_text

/* For agate_device_options.on_failure: keeps the report for cli_json_failure. */
void cli_keep_report(void *context, const char *report);

/* The status and the message, with the report of failed work if one has been kept since the last
 * call. */
json_t *cli_json_failure(int status, const agate_error *error);

/* Prints the value on standard output and releases it. */
void cli_print_json(json_t *value);

#endif
