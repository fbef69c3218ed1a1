/* Each job calls one part of the system libraries and checks what comes back. */
#ifndef TITLE_JOBS_H
#define TITLE_JOBS_H

#include "../support/check.h"

void check_memory(void);
void check_events(void);
void check_files(void);
void check_libc(void);
void check_posix_threads(void);
void check_time(void);
void check_services(void);
void check_video(void);
void check_packets(void);
void check_headers(void);
void check_submits(void);

#endif
