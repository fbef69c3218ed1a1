#include "counter.h"

int counter_data = 40;
static _Thread_local int count = 1000;

__attribute__((constructor)) static void start(void) {
    *(volatile int *)&counter_data += 2;
}

int counter_next(void) {
    return count++;
}
