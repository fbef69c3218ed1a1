#include "counter.h"

#include "../../system/libc.h"

int counter_data = 40;
static _Thread_local int count = 1000;

static void start(void) {
    counter_data += 2;
}
RUNS_AT_START(start);

int counter_next(void) {
    return count++;
}
