/* A title checks itself: it prints the first thing that is wrong and exits with status 1. */
#ifndef TITLE_CHECK_H
#define TITLE_CHECK_H

#include "../system/libc.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define EQUAL(value, expected) \
    check_equal((int64_t)(value), (int64_t)(expected), #value, __FILE_NAME__, __LINE__)
#define CHECK(claim) check_equal(!!(claim), true, #claim, __FILE_NAME__, __LINE__)
#define SUCCEEDS(call) EQUAL(call, 0)

void check_equal(int64_t value, int64_t expected, const char *what, const char *file, int line);

/* For a title that has several jobs, of which its first argument picks one. */
typedef struct job {
    const char *name;
    void (*run)(void);
} job;

int run_job(const job *jobs, size_t job_count, int count, char **arguments);

#endif
