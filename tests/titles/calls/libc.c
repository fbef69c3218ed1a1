/* The C library, and time. The test checks what this prints. */
#include "../system/kernel.h"
#include "jobs.h"

#define NEAR(value, expected) CHECK(__builtin_fabs((double)(value) - (expected)) < 1e-6)

static bool constructed;

static void construct(void) {
    CHECK(!constructed);
    constructed = true;
}
RUNS_AT_START(construct);

static void format_twice(char *text, size_t size, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    EQUAL(vsnprintf(text, size, format, arguments), vprintf(format, again));
    va_end(again);
    va_end(arguments);
}

static void output(void) {
    char text[64];
    /* More arguments than there are registers, of both kinds. */
    EQUAL(snprintf(text, sizeof text, "%d%d%d%d%ld %g%g%g%g%g%g%g%g%g %s", 1, 2, 3, 4, -5L, 1., 2.,
                   3., 4., 5., 6., 7., 8., 9.5, "end"),
          22);
    SUCCEEDS(strcmp(text, "1234-5 123456789.5 end"));
    EQUAL(sprintf(text, "%04x", 0xAB), 4);
    SUCCEEDS(strcmp(text, "00ab"));
    format_twice(text, 4, "%s %.1f\n", "vprintf", 2.5);
    SUCCEEDS(strcmp(text, "vpr"));
    EQUAL(printf("printf %d\n", 7), 9);
    CHECK(puts("puts") >= 0);
    EQUAL(putchar('>'), '>');
    SUCCEEDS(sceKernelDebugOutText(0, "debug\n"));
}

static void strings(void) {
    char text[16], *end;
    SUCCEEDS(strcmp(strcat(strcpy(text, "ban"), "ana"), "banana"));
    CHECK(strlen(text) == 6 && strnlen(text, 4) == 4);
    CHECK(strchr(text, 'n') == text + 2 && strrchr(text, 'n') == text + 4);
    CHECK(strstr(text, "nan") == text + 2 && memchr(text, 'a', 6) == text + 1);
    CHECK(strncmp(text, "band", 3) == 0 && strncmp(text, "band", 4) < 0);
    memmove(text + 1, text, 5);
    CHECK(memcmp(text, "bbanan", 7) == 0 && bcmp(text, "bb!", 3) != 0);
    memcpy(memset(text, '-', 4), "+", 1);
    SUCCEEDS(memcmp(strncpy(text + 4, "x", 3) - 4, "+---x\0\0", 7));
    CHECK(strtol(" -12z", &end, 10) == -12 && *end == 'z' && strtoul("0x1F", NULL, 0) == 31);
    CHECK(strtoull("18446744073709551615", NULL, 10) == UINT64_MAX);
    CHECK(strtod("2.5e1", NULL) == 25 && strtof("-.25", NULL) == -0.25f);
    int (*to_int)(const char *) = atoi;
    EQUAL(to_int("41"), 41);
    CHECK(strcasecmp("Fig", "fIG") == 0 && strncasecmp("Fig", "fit", 2) == 0);
    CHECK(strspn("aab", "a") == 2 && strcspn("aab", "cb") == 2 && !getenv("PATH"));
}

/* It calls the library in turn. */
static int by_text(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void heap(void) {
    char *grown = realloc(strdup("kept"), 1 << 20), *zero = calloc(100, 10);
    CHECK(strcmp(grown, "kept") == 0 && zero[999] == 0);
    void *aligned[3] = {memalign(4096, 1), aligned_alloc(4096, 4096)};
    SUCCEEDS(posix_memalign(&aligned[2], 4096, 1));
    for (size_t i = 0; i < COUNT_OF(aligned); i++) {
        CHECK(aligned[i] && (uintptr_t)aligned[i] % 4096 == 0);
        free(aligned[i]);
    }
    free(grown);
    free(zero);
    free(strcpy(malloc(5), "fits"));
    _ZdlPv(strcpy(_Znwm(5), "fits"));
    _ZdlPvm(strcpy(_Znwm(5), "fits"), 5);
    _ZdaPv(strcpy(_Znam(5), "fits"));

    const char *words[] = {"pear", "apple", "quince", "fig"};
    qsort(words, COUNT_OF(words), sizeof *words, by_text);
    CHECK(*words[0] == 'a' && *words[1] == 'f' && *words[2] == 'p' && *words[3] == 'q');
}

static void mathematics(void) {
    const double pi = 3.14159265358979, e = 2.71828182845905, root_half = 0.707106781186548;
    float sine, cosine;
    double wide_sine, wide_cosine;
    sincosf((float)pi / 6, &sine, &cosine);
    sincos(pi / 3, &wide_sine, &wide_cosine);
    const double results[][2] = {{sine, 0.5},
                                 {cosine, wide_sine},
                                 {wide_cosine, 0.5},
                                 {sinf((float)pi / 4), root_half},
                                 {cosf((float)pi), -1},
                                 {tanf((float)pi / 4), 1},
                                 {asinf(0.5f), pi / 6},
                                 {acosf(0.5f), pi / 3},
                                 {atanf(1), pi / 4},
                                 {atan2f(1, -1), 3 * pi / 4},
                                 {ceilf(-1.5f), -1},
                                 {floorf(-1.5f), -2},
                                 {expf(1), e},
                                 {logf((float)e), 1},
                                 {powf(2, -3), 0.125},
                                 {fmodf(7.5f, 2), 1.5},
                                 {sqrtf(0.5f), root_half},
                                 {sin(pi / 2), 1},
                                 {cos(pi / 4), root_half},
                                 {tan(pi / 4), 1},
                                 {atan2(-1, 0), -pi / 2},
                                 {floor(2.9), 2},
                                 {exp(1), e},
                                 {log(e * e), 2},
                                 {pow(9, 0.5), 3},
                                 {fmod(-7, 4), -3},
                                 {sqrt(2.25), 1.5},
                                 {exp2f(3), 8},
                                 {log2f(32), 5},
                                 {roundf(2.5f), 3},
                                 {ldexpf(3, 2), 12},
                                 {ceil(2.1), 3}};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        NEAR(results[i][0], results[i][1]);
}

static void say_last(void) {
    puts("registered first");
}

static void say(void *text) {
    puts(text);
}

void check_libc(void) {
    uint64_t guard = 0;
    CHECK(constructed);
    SUCCEEDS(memcmp((char *)sceKernelGetProcParam() + 8, "ORBI", 4));
    EQUAL(__cxa_guard_acquire(&guard), 1);
    __cxa_guard_release(&guard);
    CHECK((uint8_t)guard == 1 && !__cxa_guard_acquire(&guard));
    output();
    strings();
    heap();
    mathematics();
    SUCCEEDS(atexit(say_last));
    SUCCEEDS(__cxa_atexit(say, "registered last", NULL));
}

static int64_t nanoseconds(time_value time) {
    return time.seconds * 1000000000 + time.nanoseconds;
}

/* Each clock is read inside the readings of the one before, so no bound depends on the load. */
void check_time(void) {
    enum {
        REALTIME = 0,
        MONOTONIC = 4
    };
    time_value start, end;
    SUCCEEDS(clock_gettime(REALTIME, &start));
    CHECK(start.seconds > 1700000000);
    EQUAL(clock_gettime(99, &start), -1);
    EQUAL(*__error(), EINVAL);
    EQUAL(nanosleep(&(time_value){0, 1000000000}, NULL), -1);
    int64_t time_of_day[2];
    SUCCEEDS(gettimeofday(time_of_day, NULL));
    CHECK(time_of_day[0] >= start.seconds && time_of_day[1] < 1000000);
    double frequency = (double)sceKernelGetTscFrequency();
    EQUAL(sceKernelGetProcessTimeCounterFrequency(), frequency);

    SUCCEEDS(sceKernelClockGettime(MONOTONIC, &start));
    uint64_t microseconds = sceKernelGetProcessTime(), ticks = sceKernelReadTsc();
    uint64_t counter = sceKernelGetProcessTimeCounter();
    SUCCEEDS(nanosleep(&(time_value){0, 10000000}, NULL));
    SUCCEEDS(sceKernelUsleep(10000));
    SUCCEEDS(usleep(10000));
    counter = sceKernelGetProcessTimeCounter() - counter;
    ticks = __builtin_ia32_rdtsc() - ticks;
    microseconds = sceKernelGetProcessTime() - microseconds;
    SUCCEEDS(clock_gettime(MONOTONIC, &end));

    CHECK((double)counter / frequency > 0.029 && ticks >= counter);
    CHECK((double)microseconds > 0.97e6 * (double)ticks / frequency);
    CHECK(nanoseconds(end) - nanoseconds(start) > ((int64_t)microseconds - 1) * 1000);
}
