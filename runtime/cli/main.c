#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "help.h"
#include "host_environment.h"
#include "options.h"
#include "suggest.h"

/* The build writes commands.inc from the names of the files in commands/. */
#define COMMAND(name) extern const cli_command name##_command;
#include "commands.inc"
#undef COMMAND

const cli_command *const cli_commands[] = {
#define COMMAND(name) &name##_command,
#include "commands.inc"
#undef COMMAND
    NULL,
};

static void print_version(void) {
    puts("agate " AGATE_PROGRAM_VERSION);
}

static const struct {
    const char *name;
    void (*print)(void);
} queries[] = {
    {"--help", print_overview},   {"-h", print_overview},     {"help", print_overview},
    {"--version", print_version}, {"--manual", print_manual}, {"--completion", print_completion},
};

static void report(const agate_error *error, int status, bool json) {
    fflush(stdout);
    if (json)
        cli_print_json(cli_json_failure(status, error));
    else
        fprintf(stderr, "agate: %s\n", error->message);
}

static int run_parsed(const cli_command *command, cli_list arguments) {
    agate_error error = {0};
    parsed_arguments parsed;
    int status = options_parse(command, arguments, &parsed, &error);
    host_environment_prepare(&parsed.invocation.device);
    if (status == AGATE_OK && parsed.shared.help)
        print_command_help(command);
    else if (status == AGATE_OK)
        status = command->run(&parsed.invocation, &error);
    if (status != AGATE_OK && error.message[0])
        report(&error, status, parsed.invocation.json);
    options_free(command, &parsed);
    return status;
}

static int run_named(const char *name, cli_list arguments) {
    suggestion search = {.typed = name};
    for (const cli_command *const *command = cli_commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0)
            return run_parsed(*command, arguments);
        suggestion_offer(&search, (*command)->name);
    }
    for (size_t i = 0; i < CLI_COUNT(queries); i++) {
        if (strcmp(name, queries[i].name) == 0) {
            queries[i].print();
            return AGATE_OK;
        }
        suggestion_offer(&search, queries[i].name);
    }
    if (search.best)
        fprintf(stderr, "agate: unknown command '%s'; did you mean %s?\n", name, search.best);
    else
        fprintf(stderr, "agate: unknown command '%s'; see agate --help\n", name);
    return AGATE_BAD_INPUT;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_overview();
        return AGATE_BAD_INPUT;
    }
    int status = run_named(argv[1], (cli_list){argv + 2, (size_t)argc - 2});
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == AGATE_OK) {
        fprintf(stderr, "agate: cannot write standard output: %s\n", strerror(errno));
        return AGATE_BAD_INPUT;
    }
    /* An abandoned driver may still be compiling, and would crash when exit handlers free its
     * state. */
    if (status == AGATE_HANG || status == AGATE_GUEST_FAULT)
        _Exit(status);
    return status;
}
