/* libc's streams. They keep no buffer, so nothing is lost when a title crashes. */
#ifndef AGATE_HLE_STREAMS_H
#define AGATE_HLE_STREAMS_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct guest_stream {
    int descriptor;
    bool at_end, failed;
} guest_stream;

extern guest_stream guest_stdin, guest_stdout, guest_stderr;

guest_stream *guest_fopen(const char *path, const char *mode);
int guest_fclose(guest_stream *stream);
size_t guest_fread(void *items, size_t size, size_t count, guest_stream *stream);
size_t guest_fwrite(const void *items, size_t size, size_t count, guest_stream *stream);
char *guest_fgets(char *line, int size, guest_stream *stream);
int guest_fputs(const char *text, guest_stream *stream);
int guest_fputc(int letter, guest_stream *stream);
int guest_fseek(guest_stream *stream, long offset, int origin);
long guest_ftell(const guest_stream *stream);
int guest_feof(const guest_stream *stream);
int guest_ferror(const guest_stream *stream);

/* fflush and setvbuf. */
int guest_no_buffer(void);

int guest_vfprintf(guest_stream *stream, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
int guest_fprintf(guest_stream *stream, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
int guest_vprintf(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));
int guest_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
int guest_puts(const char *text);
int guest_putchar(int letter);

#endif
