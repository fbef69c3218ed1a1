#include "check.h"

void check_equal(int64_t value, int64_t expected, const char *what, const char *file, int line) {
    if (value == expected)
        return;
    printf("%s:%d: %s is 0x%lx, not 0x%lx\n", file, line, what, value, expected);
    exit(1);
}

int run_job(const job *jobs, size_t job_count, int count, char **arguments) {
    for (size_t i = 0; count == 2 && i < job_count; i++) {
        if (strcmp(arguments[1], jobs[i].name) == 0) {
            jobs[i].run();
            printf("%s: passed\n", jobs[i].name);
            return 0;
        }
    }
    printf("give one of these as the argument:");
    for (size_t i = 0; i < job_count; i++)
        printf(" %s", jobs[i].name);
    putchar('\n');
    return 2;
}
