/* The part of libc that small titles use. Both sides follow the System V convention, so a function
 * whose types and errors agree is the host's own. */
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hle/kernel/errors.h"
#include "hle/process/calls.h"
#include "hle/process/process.h"
#include "streams.h"

/* ---- Start and exit ---- */

typedef struct exit_handler {
    struct exit_handler *earlier;
    uint64_t function, argument;
} exit_handler;

static exit_handler *latest_exit_handler;

/* The console's libc sets up its heap and environment here. The host's are ready. */
static void init_environment(void) {
}

/* A hook for debuggers, which start code passes the result of main to before it calls exit. */
static void catch_return_from_main(void) {
}

static int at_exit_with(uint64_t function, uint64_t argument) {
    exit_handler *handler = hle_allocate(1, sizeof *handler);
    process_lock(LOCK_STATE);
    *handler = (exit_handler){latest_exit_handler, function, argument};
    latest_exit_handler = handler;
    process_unlock(LOCK_STATE);
    return 0;
}

static int at_exit(uint64_t function) {
    return at_exit_with(function, 0);
}

static exit_handler *take_exit_handler(void) {
    process_lock(LOCK_STATE);
    exit_handler *handler = latest_exit_handler;
    if (handler)
        latest_exit_handler = handler->earlier;
    process_unlock(LOCK_STATE);
    return handler;
}

static void guest_exit(int status) {
    for (exit_handler *handler; (handler = take_exit_handler()); free(handler))
        if (handler->function)
            call_guest(handler->function, handler->argument, 0, 0);
    process_exit(status);
}

static void guest_abort(void) {
    call_fail("the title gave up");
}

/* A title starts with an empty environment. */
static char *guest_getenv(void) {
    return NULL;
}

/* ---- Static variables of C++ functions ---- */

/* The Itanium C++ ABI fixes the first byte, which compiled code tests inline. */
typedef struct static_guard {
    _Atomic uint8_t done;
    uint8_t in_progress;
} static_guard;

static pthread_cond_t guard_released = PTHREAD_COND_INITIALIZER;

static int guard_acquire(static_guard *guard) {
    process_lock(LOCK_STATE);
    while (guard->in_progress)
        process_wait(&guard_released, NO_DEADLINE);
    int must_initialise = guard->in_progress = !guard->done;
    process_unlock(LOCK_STATE);
    return must_initialise;
}

static void guard_release(static_guard *guard) {
    process_lock(LOCK_STATE);
    guard->done = 1;
    guard->in_progress = 0;
    pthread_cond_broadcast(&guard_released);
    process_unlock(LOCK_STATE);
}

/* ---- The heap, which the GPU cannot see ---- */

static void *noting_failure(void *memory, size_t size) {
    if (!memory && size)
        *guest_errno_location() = guest_errno(ENOMEM);
    return memory;
}

static void *guest_malloc(size_t size) {
    return noting_failure(malloc(size), size);
}

static void *guest_calloc(size_t count, size_t size) {
    return noting_failure(calloc(count, size), size);
}

static void *guest_realloc(void *memory, size_t size) {
    return noting_failure(realloc(memory, size), size);
}

static void *guest_memalign(size_t alignment, size_t size) {
    return noting_failure(memalign(alignment, size), size);
}

/* C++'s operator new. Agate cannot throw into guest code. */
static void *new_object(size_t size) {
    void *memory = malloc(size ? size : 1);
    if (!memory)
        call_fail("no memory for %zu bytes", size);
    return memory;
}

/* ---- Sorting ---- */

static int compare_in_guest(const void *left, const void *right, void *compare) {
    return (int)call_guest(to_address(compare), to_address(left), to_address(right), 0);
}

static void guest_qsort(void *items, size_t count, size_t size, void *compare) {
    qsort_r(items, count, size, compare_in_guest, compare);
}

/* FreeBSD's headers, which homebrew is built with, reach the standard streams through these. */
static guest_stream *const standard_streams[] = {&guest_stdin, &guest_stdout, &guest_stderr};

const library_export libc_exports[] = {
    EXPORT_AS(_init_env, init_environment),
    EXPORT_AS(atexit, at_exit),
    EXPORT_AS(__cxa_atexit, at_exit_with),
    EXPORT_AS(catchReturnFromMain, catch_return_from_main),
    EXPORT_AS(exit, guest_exit),
    EXPORT_AS(abort, guest_abort),
    EXPORT_AS(getenv, guest_getenv),
    EXPORT_AS(__cxa_guard_acquire, guard_acquire),
    EXPORT_AS(__cxa_guard_release, guard_release),

    EXPORT_DATA(_Stdin, guest_stdin),
    EXPORT_DATA(__stdinp, standard_streams[0]),
    EXPORT_DATA(_Stdout, guest_stdout),
    EXPORT_DATA(__stdoutp, standard_streams[1]),
    EXPORT_DATA(_Stderr, guest_stderr),
    EXPORT_DATA(__stderrp, standard_streams[2]),
    EXPORT_AS(fopen, guest_fopen),
    EXPORT_AS(fclose, guest_fclose),
    EXPORT_AS(fread, guest_fread),
    EXPORT_AS(fwrite, guest_fwrite),
    EXPORT_AS(fgets, guest_fgets),
    EXPORT_AS(fputs, guest_fputs),
    EXPORT_AS(fputc, guest_fputc),
    EXPORT_AS(fseek, guest_fseek),
    EXPORT_AS(ftell, guest_ftell),
    EXPORT_AS(feof, guest_feof),
    EXPORT_AS(ferror, guest_ferror),
    EXPORT_AS(fprintf, guest_fprintf),
    EXPORT_AS(vfprintf, guest_vfprintf),
    EXPORT_AS(fflush, guest_no_buffer),
    EXPORT_AS(setvbuf, guest_no_buffer),
    EXPORT_AS(printf, guest_printf),
    EXPORT_AS(vprintf, guest_vprintf),
    EXPORT_AS(puts, guest_puts),
    EXPORT_AS(putchar, guest_putchar),
    EXPORT(snprintf),
    EXPORT(vsnprintf),
    EXPORT(sprintf),

    EXPORT_AS(malloc, guest_malloc),
    EXPORT_AS(calloc, guest_calloc),
    EXPORT_AS(realloc, guest_realloc),
    EXPORT_AS(memalign, guest_memalign),
    EXPORT_AS(aligned_alloc, guest_memalign),
    EXPORT(posix_memalign), /* Its two errors have the same numbers on both sides. */
    EXPORT(free),
    EXPORT_AS(_Znwm, new_object),
    EXPORT_AS(_Znam, new_object),
    EXPORT_AS(_ZdlPv, free),
    EXPORT_AS(_ZdlPvm, free),
    EXPORT_AS(_ZdaPv, free),
    EXPORT_AS(qsort, guest_qsort),

    EXPORT(memchr),
    EXPORT(memcmp),
    EXPORT_AS(bcmp, memcmp),
    EXPORT(memcpy),
    EXPORT(memmove),
    EXPORT(memset),
    EXPORT(strcat),
    EXPORT(strchr),
    EXPORT(strcmp),
    EXPORT(strcpy),
    EXPORT(strlen),
    EXPORT(strncmp),
    EXPORT(strncpy),
    EXPORT(strnlen),
    EXPORT(strrchr),
    EXPORT(strstr),
    EXPORT(strcasecmp),
    EXPORT(strncasecmp),
    EXPORT(strdup),
    EXPORT(strspn),
    EXPORT(strcspn),
    EXPORT(atoi),
    EXPORT(strtod),
    EXPORT(strtof),
    EXPORT(strtoull),
    EXPORT(strtol),
    EXPORT(strtoul),

    EXPORT(acosf),
    EXPORT(asinf),
    EXPORT(atan2f),
    EXPORT(atanf),
    EXPORT(ceilf),
    EXPORT(cosf),
    EXPORT(expf),
    EXPORT(floorf),
    EXPORT(fmodf),
    EXPORT(logf),
    EXPORT(powf),
    EXPORT(sincosf),
    EXPORT(sinf),
    EXPORT(sqrtf),
    EXPORT(tanf),
    EXPORT(exp2f),
    EXPORT(log2f),
    EXPORT(roundf),
    EXPORT(ldexpf),
    EXPORT(ceil),
    EXPORT(atan2),
    EXPORT(cos),
    EXPORT(exp),
    EXPORT(floor),
    EXPORT(fmod),
    EXPORT(log),
    EXPORT(pow),
    EXPORT(sin),
    EXPORT(sincos),
    EXPORT(sqrt),
    EXPORT(tan),
    {0},
};
