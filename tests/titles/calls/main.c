#include "jobs.h"

int main(int count, char **arguments) {
    static const job jobs[] = {
        {"memory", check_memory},
        {"events", check_events},
        {"files", check_files},
        {"libc", check_libc},
        {"time", check_time},
        {"services", check_services},
        {"video", check_video},
        {"packets", check_packets},
        {"headers", check_headers},
        {"submits", check_submits},
        {"posix_threads", check_posix_threads},
    };
    return run_job(jobs, COUNT_OF(jobs), count, arguments);
}
