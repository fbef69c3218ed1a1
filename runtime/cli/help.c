#include "help.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "options.h"

static const char purpose[] = "run PS5 graphics on Vulkan";

static const char *const exit_statuses[] = {
    [AGATE_OK] = "Fine",
    [AGATE_WRONG_RESULT] = "A wrong result or a validation error",
    [AGATE_BAD_INPUT] = "Bad usage or input, no usable driver, or a layer that did not load",
    [AGATE_GUEST_FAULT] = "A guest fault or an unsupported feature",
    [AGATE_HANG] = "A hang or a lost device",
};

static void replace_bars(char *text, char replacement) {
    while ((text = strchr(text, '|')))
        *text = replacement;
}

/* As in "-o, --output FILE". The caller frees it. */
static char *option_synopsis(const cli_option *option) {
    const char letter[] = {'-', option->letter, ',', ' ', '\0'};
    const char *prefix = option->letter ? letter : "";
    if (option->kind == CLI_FLAG)
        return cli_format("%s--%s", prefix, option->name);
    if (option->kind != CLI_SET)
        return cli_format("%s--%s %s", prefix, option->name, option->value);
    char *synopsis = cli_format("%s--%s[=%s]", prefix, option->name, option->value);
    replace_bars(synopsis, ',');
    return synopsis;
}

void print_overview(void) {
    printf("agate: %s\n\nUsage: agate COMMAND [OPTION...]\n\nCommands:\n", purpose);
    for (const cli_command *const *command = cli_commands; *command; command++)
        printf("  %-10s %s\n", (*command)->name, (*command)->summary);
    puts("\nExit status:");
    for (size_t status = 0; status < CLI_COUNT(exit_statuses); status++)
        printf("  %zu  %s\n", status, exit_statuses[status]);
    puts("\nFor a command's options: agate COMMAND --help\n\nExample:\n  agate doctor");
}

void print_command_help(const cli_command *command) {
    enum {
        SYNOPSIS_WIDTH = 27
    };
    printf("Usage: agate %s [OPTION...] %s\n\n%s.\n\nOptions:\n", command->name,
           command->operands ? command->operands : "", command->summary);
    const cli_option *option;
    for (size_t i = 0; (option = option_at(command, i)); i++) {
        char *synopsis = option_synopsis(option);
        if (strlen(synopsis) > SYNOPSIS_WIDTH)
            printf("  %s\n  %*s %s\n", synopsis, SYNOPSIS_WIDTH, "", option->help);
        else
            printf("  %-*s %s\n", SYNOPSIS_WIDTH, synopsis, option->help);
        free(synopsis);
    }
    printf("\nExample:\n  %s\n", command->example);
}

static void print_roff_line(const char *text) {
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '-' || *text == '\\')
            putchar('\\');
        putchar(*text);
    }
    putchar('\n');
}

static void print_manual_options(const cli_option *option) {
    for (; option && option->name; option++) {
        char *synopsis = option_synopsis(option);
        fputs(".TP\n.B ", stdout);
        print_roff_line(synopsis);
        print_roff_line(option->help);
        free(synopsis);
    }
}

void print_manual(void) {
    printf(".TH AGATE 1 \"\" \"Agate %s\"\n.SH NAME\nagate \\- %s\n", AGATE_PROGRAM_VERSION,
           purpose);
    puts(".SH SYNOPSIS\n.B agate\n.I COMMAND\n.RI [ OPTION ...]\n.SH COMMANDS");
    for (const cli_command *const *entry = cli_commands; *entry; entry++) {
        const cli_command *command = *entry;
        printf(".SS agate %s ", command->name);
        print_roff_line(command->operands ? command->operands : "");
        printf("%s.%s\n.PP\n.EX\n", command->summary,
               command->runs_work ? " It takes the device options." : "");
        print_roff_line(command->example);
        puts(".EE");
        print_manual_options(command->options);
    }
    puts(".SH DEVICE OPTIONS");
    print_manual_options(device_options);
    puts(".SH GENERAL OPTIONS");
    print_manual_options(general_options);
    puts(".SH EXIT STATUS");
    for (size_t status = 0; status < CLI_COUNT(exit_statuses); status++)
        printf(".TP\n.B %zu\n%s\n", status, exit_statuses[status]);
}

static void print_command_completion(const cli_command *command) {
    const cli_option *option;
    for (size_t i = 0; (option = option_at(command, i)); i++) {
        if (option->kind != CLI_CHOICE)
            continue;
        char *words = cli_format("%s", option->value);
        replace_bars(words, ' ');
        printf("    %s/--%s/*) words='%s' ;;\n", command->name, option->name, words);
        free(words);
    }
    printf("    %s/*/-*) words='", command->name);
    for (size_t i = 0; (option = option_at(command, i)); i++)
        printf(" --%s", option->name);
    puts("' ;;");
}

void print_completion(void) {
    puts("_agate() {\n    local words=\n    case ${COMP_WORDS[1]}/$3/$2 in");
    for (const cli_command *const *command = cli_commands; *command; command++)
        print_command_completion(*command);
    fputs("    esac\n    ((COMP_CWORD > 1)) || words='--help --version", stdout);
    for (const cli_command *const *command = cli_commands; *command; command++)
        printf(" %s", (*command)->name);
    puts("'\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}");
    puts("complete -o default -F _agate agate");
}
