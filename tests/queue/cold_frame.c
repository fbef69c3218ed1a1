/* Times a frame whose every dispatch needs a new pipeline: as one submit, in which a scout finds
 * them all, and as one submit for each, which shows nothing coming. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "guest.h"

enum {
    SHADERS = 64,
    ROUNDS = 200,
    WAVE32 = 0x8001,
};

/* Its constants come from the clock, so that no cache of the driver's has seen it. */
static uint64_t upload_new_shader(guest *g, uint32_t *seed) {
    uint32_t code[4 * ROUNDS + 4], *word = code;
    for (int i = 0; i < ROUNDS; i++) {
        *word++ = 0x3A0000FF; /* v_xor_b32 v0, literal, v0 */
        *word++ = *seed = *seed * 1664525 + 1013904223;
        *word++ = 0xD5690000; /* v_mul_lo_u32 v0, v0, v0 */
        *word++ = 0x00020100;
    }
    *word++ = 0xE0700000; /* buffer_store_dword v0, off, s[0:3], 0 */
    *word++ = 0x80000000;
    *word++ = 0xBF810000; /* s_endpgm */
    return upload_words(g, code, (size_t)(word - code));
}

static double time_frame(const char *device, bool together, uint32_t *seed) {
    guest *g = guest_create((agate_device_options){.device = device, .timeout_seconds = 600});
    SET(g, COMPUTE_PGM_RSRC1, 1, field_make(COMPUTE_PGM_RSRC2__USER_SGPR, 4));
    SET(g, COMPUTE_NUM_THREAD_X, 32, 1, 1);
    uint64_t out = allocate(g, 4);
    SET(g, COMPUTE_USER_DATA_0, ADDRESS(out), 4, 0x31016FAC);
    run(g);
    uint64_t start = clock_nanoseconds();
    for (int i = 0; i < SHADERS; i++) {
        uint64_t code = upload_new_shader(g, seed);
        SET(g, COMPUTE_PGM_LO, LOW(code >> 8), 0);
        EMIT(g, DISPATCH_DIRECT, 1, 1, 1, WAVE32);
        if (!together || i == SHADERS - 1)
            run(g);
    }
    double milliseconds = (double)(clock_nanoseconds() - start) / 1e6;
    agate_stats stats;
    agate_device_stats(g->device, &stats);
    printf("%s, %s: %.0f ms; workers built %d of %d pipelines\n", agate_device_name(g->device),
           together ? "one submit" : "a submit each", milliseconds, (int)stats.pipelines_ahead,
           (int)stats.pipelines);
    guest_destroy(g);
    return milliseconds;
}

int main(int count, char **arguments) {
    const char *device = count > 1 ? arguments[1] : NULL;
    uint32_t seed = (uint32_t)time(NULL);
    double apart = time_frame(device, false, &seed);
    printf("ratio %.2f\n", time_frame(device, true, &seed) / apart);
    return 0;
}
