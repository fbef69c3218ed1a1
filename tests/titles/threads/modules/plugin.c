/* The title loads this by path while it runs. It needs libcounter, and libc. */
#include "../../system/libc.h"
#include "counter.h"

static char greeting[32];

static void start(void) {
    snprintf(greeting, sizeof greeting, "plugin saw %d", counter_data);
}
RUNS_AT_START(start);

const char *plugin_greeting(void);

const char *plugin_greeting(void) {
    return greeting;
}
