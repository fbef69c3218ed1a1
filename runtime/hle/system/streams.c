#include "streams.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hle/common.h"
#include "hle/kernel/errors.h"
#include "hle/kernel/files.h"

guest_stream guest_stdin = {.descriptor = STDIN_FILENO};
guest_stream guest_stdout = {.descriptor = STDOUT_FILENO};
guest_stream guest_stderr = {.descriptor = STDERR_FILENO};

guest_stream *guest_fopen(const char *path, const char *mode) {
    if (!*mode || !strchr("rwa", *mode)) {
        *guest_errno_location() = guest_errno(EINVAL);
        return NULL;
    }
    int flags = strchr(mode, '+') ? OPEN_READ_WRITE : *mode == 'r' ? 0 : OPEN_WRITE;
    if (*mode != 'r')
        flags |= OPEN_CREATE | (*mode == 'a' ? OPEN_APPEND : OPEN_TRUNCATE);
    int descriptor = guest_open(path, flags | (strchr(mode, 'x') ? OPEN_EXCLUSIVE : 0), 0666);
    if (descriptor < 0)
        return NULL;
    guest_stream *stream = hle_allocate(1, sizeof *stream);
    stream->descriptor = descriptor;
    return stream;
}

int guest_fclose(guest_stream *stream) {
    if (stream->descriptor <= STDERR_FILENO)
        return 0; /* It stays open for Agate's own messages. */
    int result = guest_close(stream->descriptor);
    free(stream);
    return result;
}

size_t guest_fread(void *items, size_t size, size_t count, guest_stream *stream) {
    size_t done = 0;
    for (int64_t got = 1; got > 0 && done < size * count; done += got > 0 ? (size_t)got : 0) {
        got = guest_read(stream->descriptor, (char *)items + done, size * count - done);
        stream->at_end |= got == 0;
        stream->failed |= got < 0;
    }
    return done ? done / size : 0;
}

size_t guest_fwrite(const void *items, size_t size, size_t count, guest_stream *stream) {
    int64_t put = guest_write(stream->descriptor, items, size * count);
    stream->failed |= put != (int64_t)(size * count);
    return put > 0 ? (size_t)put / size : 0;
}

char *guest_fgets(char *line, int size, guest_stream *stream) {
    int length = 0;
    while (length + 1 < size && (!length || line[length - 1] != '\n') &&
           guest_fread(line + length, 1, 1, stream))
        length++;
    if (length == 0)
        return NULL;
    line[length] = '\0';
    return line;
}

int guest_fputs(const char *text, guest_stream *stream) {
    size_t length = strlen(text);
    return guest_fwrite(text, 1, length, stream) == length ? 0 : EOF;
}

int guest_fputc(int letter, guest_stream *stream) {
    uint8_t byte = (uint8_t)letter;
    return guest_fwrite(&byte, 1, 1, stream) ? byte : EOF;
}

int guest_fseek(guest_stream *stream, long offset, int origin) {
    stream->at_end = false;
    return guest_lseek(stream->descriptor, offset, origin) < 0 ? -1 : 0;
}

long guest_ftell(const guest_stream *stream) {
    return guest_lseek(stream->descriptor, 0, SEEK_CUR);
}

int guest_feof(const guest_stream *stream) {
    return stream->at_end;
}

int guest_ferror(const guest_stream *stream) {
    return stream->failed;
}

int guest_no_buffer(void) {
    return 0;
}

int guest_vfprintf(guest_stream *stream, const char *format, va_list arguments) {
    char *text;
    int length = vasprintf(&text, format, arguments);
    if (length < 0)
        return -1;
    bool whole = guest_fwrite(text, 1, (size_t)length, stream) == (size_t)length;
    free(text);
    return whole ? length : -1;
}

int guest_fprintf(guest_stream *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = guest_vfprintf(stream, format, arguments);
    va_end(arguments);
    return length;
}

int guest_vprintf(const char *format, va_list arguments) {
    return guest_vfprintf(&guest_stdout, format, arguments);
}

int guest_printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = guest_vprintf(format, arguments);
    va_end(arguments);
    return length;
}

int guest_puts(const char *text) {
    return guest_printf("%s\n", text);
}

int guest_putchar(int letter) {
    return guest_fputc(letter, &guest_stdout);
}
