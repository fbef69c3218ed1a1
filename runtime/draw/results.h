/* What the hardware writes at the end of its pipeline: fence words, clocks and query counters.
 *
 * They wait in one list, in stream order, and the CPU stores them once the GPU has finished all
 * that came before. The parser sees a fence word at once, so that the usual barrier, which releases
 * a word and waits for it, costs nothing. */
#ifndef AGATE_DRAW_RESULTS_H
#define AGATE_DRAW_RESULTS_H

#include "runtime/draw/context.h"

enum {
    RESULTS_RENDER_BACKENDS = 16
};

/* The pipeline statistics, in the order that the hardware writes them. */
typedef enum statistic {
    STATISTIC_PIXELS,
    STATISTIC_CLIPPED_PRIMITIVES,
    STATISTIC_CLIPPER_INPUTS,
    STATISTIC_VERTICES_SHADED,
    STATISTIC_GEOMETRY_INVOCATIONS,
    STATISTIC_GEOMETRY_PRIMITIVES,
    STATISTIC_INPUT_PRIMITIVES,
    STATISTIC_INPUT_VERTICES,
    STATISTIC_PATCHES,
    STATISTIC_DOMAIN_INVOCATIONS,
    STATISTIC_COMPUTE_INVOCATIONS,
    STATISTICS,
} statistic;

#define RESULTS_VALID (1ull << 63) /* Set in every occlusion and stream-out counter. */

bool results_create(draw_context *context);
void results_destroy(draw_context *context);

/* ---- Adding to the list ---- */

bool results_write_value(draw_context *context, uint64_t address, uint64_t value, uint32_t size);
bool results_write_clock(draw_context *context, uint64_t address, uint32_t size);
bool results_write_samples(draw_context *context, uint64_t address);
bool results_write_statistics(draw_context *context, uint64_t address);
bool results_write_stream(draw_context *context, uint64_t address, uint32_t stream);

/* Adds to a stream's counts of primitives that were sent to it, and that fitted. */
void results_count_stream(draw_context *context, uint32_t stream, uint64_t needed,
                          uint64_t written);

/* The call is made by results_deliver, also if the device fails. */
typedef void results_callback(void *context, uint32_t argument);
bool results_call(draw_context *context, results_callback *callback, void *callback_context,
                  uint32_t argument);

/* ---- Counting ---- */

/* Makes room for the queries of one command. It may wait, so call it before preparing memory. */
bool results_reserve(draw_context *context);

/* Bracket a draw or dispatch. */
void results_begin_queries(draw_context *context, VkCommandBuffer commands, bool count_samples);
void results_end_queries(draw_context *context, VkCommandBuffer commands);

/* Bracket a draw of the geometry pre-pass. The host's counters see nothing of its stages before the
 * clipper, so the caller gives their counts. */
void results_begin_prepass(draw_context *context);
bool results_end_prepass(draw_context *context, const uint64_t counts[STATISTICS]);

/* ---- Keeping the list in order with other accesses ---- */

/* Stores whatever is due in the range, waiting for the GPU if anything is. */
bool results_settle(draw_context *context, uint64_t address, uint64_t size);

/* The same for a shader that may access anything. */
bool results_settle_anywhere(draw_context *context);

/* Reads guest memory as if the list had been stored. False also if the range is not mapped. */
bool results_read(draw_context *context, uint64_t address, void *bytes, size_t size);

/* Notes that a wait has been met. True if a word that is still in the list met it. */
bool results_await(draw_context *context, uint64_t address);

/* ---- Finishing ---- */

/* Whether the list holds something that no flush has covered. */
bool results_waiting(const draw_context *context);

/* Submits all recorded work; the list is stored when that has finished. */
bool results_flush(draw_context *context);

/* Call without the lock, on the device's thread. Makes the calls that are due; true if any was. */
bool results_deliver(draw_context *context);

#endif
