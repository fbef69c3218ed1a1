/* The C library, as a title sees it. */
#ifndef TITLE_LIBC_H
#define TITLE_LIBC_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void _init_env(void *arguments);
int atexit(void (*handler)(void));
int __cxa_atexit(void (*handler)(void *), void *argument, void *module);
void catchReturnFromMain(int status);
_Noreturn void exit(int status);
_Noreturn void abort(void);
int __cxa_guard_acquire(uint64_t *guard);
void __cxa_guard_release(uint64_t *guard);

char *getenv(const char *name);

typedef struct opaque_stream stream;
extern stream _Stdin, _Stdout, _Stderr;
extern stream *__stdinp, *__stdoutp, *__stderrp;

stream *fopen(const char *path, const char *mode);
int fclose(stream *file);
size_t fread(void *items, size_t size, size_t count, stream *file);
size_t fwrite(const void *items, size_t size, size_t count, stream *file);
char *fgets(char *line, int size, stream *file);
int fputs(const char *text, stream *file);
int fputc(int letter, stream *file);
int fseek(stream *file, long offset, int origin);
long ftell(stream *file);
int feof(stream *file), ferror(stream *file), fflush(stream *file);
int setvbuf(stream *file, char *buffer, int mode, size_t size);
int fprintf(stream *file, const char *format, ...);
int vfprintf(stream *file, const char *format, va_list arguments);
int printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
int vprintf(const char *format, va_list arguments);
int puts(const char *text);
int putchar(int letter);
int sprintf(char *text, const char *format, ...);
int snprintf(char *text, size_t size, const char *format, ...);
int vsnprintf(char *text, size_t size, const char *format, va_list arguments);

void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void *realloc(void *memory, size_t size);
void *memalign(size_t alignment, size_t size);
void *aligned_alloc(size_t alignment, size_t size);
int posix_memalign(void **memory, size_t alignment, size_t size);
void free(void *memory);
void *_Znwm(size_t size), *_Znam(size_t size); /* C++'s new and delete. */
void _ZdlPv(void *object), _ZdlPvm(void *object, size_t size), _ZdaPv(void *array);
void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

void *memchr(const void *bytes, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);
int bcmp(const void *left, const void *right, size_t size);
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *bytes, int byte, size_t size);
char *strcat(char *to, const char *from);
char *strchr(const char *text, int letter);
int strcmp(const char *left, const char *right);
char *strcpy(char *to, const char *from);
size_t strlen(const char *text);
int strncmp(const char *left, const char *right, size_t size);
char *strncpy(char *to, const char *from, size_t size);
size_t strnlen(const char *text, size_t size);
char *strrchr(const char *text, int letter);
char *strstr(const char *text, const char *part);
int strcasecmp(const char *left, const char *right);
int strncasecmp(const char *left, const char *right, size_t size);
char *strdup(const char *text);
size_t strspn(const char *text, const char *set), strcspn(const char *text, const char *set);
int atoi(const char *text);
double strtod(const char *text, char **end);
float strtof(const char *text, char **end);
unsigned long long strtoull(const char *text, char **end, int base);
long strtol(const char *text, char **end, int base);
unsigned long strtoul(const char *text, char **end, int base);

float acosf(float x), asinf(float x), atanf(float x), ceilf(float x), cosf(float x), expf(float x);
float floorf(float x), logf(float x), sinf(float x), sqrtf(float x), tanf(float x);
float atan2f(float y, float x), fmodf(float x, float y), powf(float x, float y);
float exp2f(float x), log2f(float x), roundf(float x), ldexpf(float x, int exponent);
double ceil(double x);
void sincosf(float x, float *sine, float *cosine);
double cos(double x), exp(double x), floor(double x), log(double x), sin(double x), sqrt(double x);
double tan(double x), atan2(double y, double x), fmod(double x, double y), pow(double x, double y);
void sincos(double x, double *sine, double *cosine);

/* For this target, clang would put a constructor in .ctors, which lld does not gather. */
#define RUNS_AT_START(function) \
    __attribute__((used, section(".init_array"))) static void (*function##_entry)(void) = function

int main(int count, char **arguments);

#endif
