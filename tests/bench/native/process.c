#include "process.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(2);
}

bool run_in_child(void (*run)(void *context), void *context) {
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        run(context);
        _exit(0);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child)
        die("cannot run a child process: %s", strerror(errno));
    if (WIFSIGNALED(status))
        fprintf(stderr, "bench: a run ended on a signal: %s\n", strsignal(WTERMSIG(status)));
    return status == 0;
}

void *shared_memory(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        die("cannot allocate %zu bytes: %s", bytes, strerror(errno));
    return memory;
}
