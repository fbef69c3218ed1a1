/* Everything that describes the command table to a person or a shell. */
#ifndef AGATE_CLI_HELP_H
#define AGATE_CLI_HELP_H

#include "cli.h"

void print_overview(void);
void print_command_help(const cli_command *command);

/* The manual page, in roff. */
void print_manual(void);

/* A completion script for bash. */
void print_completion(void);

#endif
