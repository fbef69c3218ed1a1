#include "cli.h"

#include <libgen.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

agate_status cli_blame(agate_error *error, const char *subject) {
    const agate_error cause = *error;
    return agate_fail(error, cause.status, "%s: %s", subject, cause.message);
}

agate_status cli_blame_item(agate_error *error, const char *list, size_t index) {
    const agate_error cause = *error;
    return agate_fail(error, cause.status, "%s[%zu]: %s", list, index, cause.message);
}

static _Noreturn void run_out_of_memory(void) {
    fputs("agate: out of memory\n", stderr);
    exit(AGATE_BAD_INPUT);
}

void *cli_allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        run_out_of_memory();
    return memory;
}

char *cli_format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        run_out_of_memory();
    return text;
}

char *cli_installed_path(const char *relative) {
    char *program = realpath("/proc/self/exe", NULL);
    char *path = cli_format("%s/%s", program ? dirname(dirname(program)) : ".", relative);
    free(program);
    return path;
}

static json_t *_Atomic kept_report;

void cli_keep_report(void *context, const char *report) {
    (void)context;
    json_decref(atomic_exchange(&kept_report, json_loads(report, 0, NULL)));
}

json_t *cli_json_failure(int status, const agate_error *error) {
    json_t *failure =
        json_pack("{s:i, s:o}", "status", status, "error", cli_json_text(error->message));
    json_t *report = atomic_exchange(&kept_report, NULL);
    json_object_update_missing(failure, report);
    json_decref(report);
    return failure;
}

void cli_print_json(json_t *value) {
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(value);
}
