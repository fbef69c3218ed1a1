/* Text from a guest or another program, for a report in JSON. */
#ifndef AGATE_CAPTURE_JSON_TEXT_H
#define AGATE_CAPTURE_JSON_TEXT_H

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* A JSON string of any bytes: if they are not UTF-8, each byte outside ASCII becomes '?'. */
static inline json_t *json_text(const char *text) {
    json_t *value = json_string(text);
    size_t length = strlen(text);
    char *ascii = value ? NULL : malloc(length + 1);
    if (!ascii)
        return value;
    for (size_t i = 0; i < length; i++)
        ascii[i] = text[i] & 0x80 ? '?' : text[i];
    value = json_stringn(ascii, length);
    free(ascii);
    return value;
}

#endif
