#include "kernels/case_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static agate_status refuse_shape(const json_error_t *problem, agate_error *error) {
    return agate_fail(error, AGATE_BAD_INPUT, "%s", problem->text);
}

static uint8_t hex_digit(char digit) {
    return (uint8_t)(digit <= '9' ? digit - '0' : tolower(digit) - 'a' + 10);
}

static agate_status read_hex(const char *key, const char *text, size_t limit, file_bytes *result,
                             agate_error *error) {
    if (!text)
        return AGATE_OK;
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    if (text[digits])
        return agate_fail(error, AGATE_BAD_INPUT,
                          "\"%s\": character %zu is not a hexadecimal digit", key, digits + 1);
    if (digits % 2)
        return agate_fail(error, AGATE_BAD_INPUT, "\"%s\" has an odd number of hexadecimal digits",
                          key);
    if (digits / 2 > limit)
        return agate_fail(error, AGATE_BAD_INPUT, "\"%s\" has %zu bytes, but the buffer only %zu",
                          key, digits / 2, limit);
    *result = (file_bytes){cli_allocate(digits / 2, 1), digits / 2};
    for (size_t i = 0; i < result->size; i++)
        result->bytes[i] = (uint8_t)(hex_digit(text[2 * i]) << 4 | hex_digit(text[2 * i + 1]));
    return AGATE_OK;
}

static agate_status read_size(const char *key, json_int_t value, size_t limit, size_t *size,
                              agate_error *error) {
    if (value < 0 || (uint64_t)value > limit)
        return agate_fail(error, AGATE_BAD_INPUT, "\"%s\" is %lld, outside the limit of 0 to %zu",
                          key, value, limit);
    *size = (size_t)value;
    return AGATE_OK;
}

static agate_status read_comparison(json_t *entry, case_argument *argument, agate_error *error) {
    static const char *const types[] = {"f16", "f32", "f64"};
    json_error_t problem;
    const char *type;
    json_int_t ulp;
    if (json_unpack_ex(entry, &problem, JSON_STRICT, "{s:s, s:I}", "type", &type, "ulp", &ulp))
        return refuse_shape(&problem, error);
    for (size_t i = 0; i < CLI_COUNT(types); i++)
        if (strcmp(type, types[i]) == 0)
            argument->float_bytes = 2u << i;
    if (!argument->float_bytes || ulp < 0)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "\"compare\" needs a type of f16, f32 or f64 and an ulp from 0");
    argument->ulp = (uint64_t)ulp;
    return AGATE_OK;
}

/* Unknown keys are refused: a misspelt "expect" would otherwise pass without checking anything. */
static agate_status read_buffer(json_t *entry, case_argument *argument, agate_error *error) {
    json_error_t problem;
    json_int_t size;
    const char *data = NULL, *expect = NULL, *mask = NULL;
    json_t *compare = NULL;
    if (json_unpack_ex(entry, &problem, JSON_STRICT, "{s:I, s?s, s?s, s?s, s?o}", "buffer", &size,
                       "data", &data, "expect", &expect, "mask", &mask, "compare", &compare))
        return refuse_shape(&problem, error);
    argument->kind = CASE_BUFFER;
    if (read_size("buffer", size, CASE_MAX_BUFFER_BYTES, &argument->size, error) ||
        read_hex("data", data, argument->size, &argument->data, error) ||
        read_hex("expect", expect, argument->size, &argument->expect, error) ||
        read_hex("mask", mask, argument->size, &argument->mask, error))
        return error->status;
    return compare ? read_comparison(compare, argument, error) : AGATE_OK;
}

static agate_status read_argument(json_t *entry, case_argument *argument, agate_error *error) {
    if (json_object_get(entry, "buffer"))
        return read_buffer(entry, argument, error);
    json_int_t local;
    if (json_unpack(entry, "{s:I!}", "local", &local) == 0) {
        argument->kind = CASE_LOCAL;
        return read_size("local", local, CASE_MAX_LDS_BYTES, &argument->size, error);
    }
    const char *value;
    if (json_unpack(entry, "{s:s!}", "value", &value) != 0)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "expected {\"value\": HEX}, {\"local\": BYTES} or {\"buffer\": BYTES}");
    agate_status status = read_hex("value", value, SIZE_MAX, &argument->data, error);
    argument->size = argument->data.size;
    return status;
}

static agate_status read_triple(const char *key, json_t *entry, uint32_t limit, uint32_t triple[3],
                                agate_error *error) {
    for (size_t i = 0; i < 3; i++) {
        json_int_t value = json_integer_value(json_array_get(entry, i));
        if (json_array_size(entry) != 3 || value < 1 || value > limit)
            return agate_fail(error, AGATE_BAD_INPUT, "\"%s\" needs three numbers from 1 to %u",
                              key, limit);
        triple[i] = (uint32_t)value;
    }
    return AGATE_OK;
}

static agate_status read_arguments(json_t *list, case_run *run, agate_error *error) {
    if (list && !json_is_array(list))
        return agate_fail(error, AGATE_BAD_INPUT, "\"args\" is not a list");
    run->argument_count = json_array_size(list);
    run->arguments = cli_allocate(run->argument_count, sizeof(case_argument));
    size_t total = 0;
    for (size_t i = 0; i < run->argument_count; i++) {
        if (read_argument(json_array_get(list, i), &run->arguments[i], error))
            return cli_blame_item(error, "args", i);
        total += run->arguments[i].kind == CASE_BUFFER ? run->arguments[i].size : 0;
    }
    if (total > CASE_MAX_BUFFER_BYTES)
        return agate_fail(error, AGATE_BAD_INPUT, "its buffers are over the limit of %zu MiB",
                          CASE_MAX_BUFFER_BYTES >> 20);
    return AGATE_OK;
}

static agate_status read_run(json_t *entry, case_run *run, agate_error *error) {
    json_error_t problem;
    json_t *groups, *group_size, *arguments = NULL;
    if (json_unpack_ex(entry, &problem, 0, "{s?s, s:s, s:o, s:o, s?o}", "name", &run->name,
                       "kernel", &run->kernel, "groups", &groups, "group_size", &group_size, "args",
                       &arguments))
        return refuse_shape(&problem, error);
    if (!run->name)
        run->name = run->kernel;
    if (read_triple("groups", groups, INT32_MAX, run->groups, error) ||
        read_triple("group_size", group_size, CASE_MAX_THREADS, run->group_size, error))
        return error->status;
    if (run->group_size[0] * run->group_size[1] * run->group_size[2] > CASE_MAX_THREADS)
        return agate_fail(error, AGATE_BAD_INPUT, "\"group_size\" is over the limit of %d threads",
                          CASE_MAX_THREADS);
    return read_arguments(arguments, run, error);
}

agate_status case_file_parse(file_bytes text, case_file *file, agate_error *error) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    const size_t mark_size = sizeof byte_order_mark - 1;
    size_t start =
        text.size >= mark_size && !memcmp(text.bytes, byte_order_mark, mark_size) ? mark_size : 0;
    json_error_t problem;
    *file = (case_file){.root = json_loadb((const char *)text.bytes + start, text.size - start,
                                           JSON_REJECT_DUPLICATES, &problem)};
    if (!file->root)
        return agate_fail(error, AGATE_BAD_INPUT, "not a case file in UTF-8 JSON: line %d: %s",
                          problem.line, problem.text);
    json_t *runs;
    if (json_unpack_ex(file->root, &problem, 0, "{s:s, s:o}", "code", &file->code, "runs", &runs))
        return agate_fail(error, AGATE_BAD_INPUT, "not a case file: %s", problem.text);
    file->run_count = json_array_size(runs);
    if (file->run_count == 0)
        return agate_fail(error, AGATE_BAD_INPUT, "\"runs\" lists no run");
    file->runs = cli_allocate(file->run_count, sizeof(case_run));
    for (size_t i = 0; i < file->run_count; i++)
        if (read_run(json_array_get(runs, i), &file->runs[i], error))
            return cli_blame_item(error, "runs", i);
    return AGATE_OK;
}

agate_status case_file_read(const char *path, case_file *file, agate_error *error) {
    *file = (case_file){0};
    file_bytes text;
    if (file_read(path, CASE_MAX_FILE_BYTES, &text, error))
        return error->status;
    agate_status status = case_file_parse(text, file, error);
    free(text.bytes);
    return status ? cli_blame(error, path) : AGATE_OK;
}

void case_file_free(case_file *file) {
    for (size_t i = 0; i < file->run_count; i++) {
        case_run *run = &file->runs[i];
        for (size_t k = 0; k < run->argument_count; k++) {
            free(run->arguments[k].data.bytes);
            free(run->arguments[k].expect.bytes);
            free(run->arguments[k].mask.bytes);
        }
        free(run->arguments);
    }
    free(file->runs);
    json_decref(file->root);
}
