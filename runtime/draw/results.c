#include "runtime/draw/results.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/core/array.h"
#include "runtime/memory/memory.h"
#include "runtime/vulkan/workarounds.h"

enum {
    CAPACITY = 4096,
    CLOCK_NANOSECONDS = 10, /* The GPU's counter runs at 100 MHz. */
};

typedef enum result_kind {
    /* These three own the query that has their place in the ring, in the pool of their kind. */
    RESULT_CLOCK,
    RESULT_ADD_SAMPLES,
    RESULT_ADD_STATISTICS,
    RESULT_VALUE,
    RESULT_SAMPLES,
    RESULT_STATISTICS,
    RESULT_CALL,
    RESULT_ADD_COUNT, /* `address` is the statistic. */
} result_kind;

enum {
    POOLS = RESULT_VALUE
};

struct result {
    result_kind kind;
    bool awaited;
    uint32_t size;
    uint64_t address;
    uint64_t value;
};

struct call {
    results_callback *callback;
    void *context;
    uint32_t argument;
};

struct results {
    struct result ring[CAPACITY];
    uint64_t head;    /* The oldest that has not been stored. */
    uint64_t flushed; /* The first that no flush has covered. */
    uint64_t tail;
    uint64_t lowest, highest; /* Bounds of all addresses in the ring. */
    ARRAY(uint64_t) flushes;  /* `flushed` after each flush that is yet to finish. */
    ARRAY(struct call) calls;
    size_t calls_due;

    VkQueryPool pools[POOLS];
    bool counting_statistics;
    bool in_prepass;
    uint32_t open_queries;
    uint64_t samples;
    uint64_t statistics[STATISTICS];
    uint64_t streams[4][2];
};

static bool create_pool(draw_context *context, result_kind kind, VkQueryType type) {
    agate_device *device = context->device;
    VkQueryPool *pool = &context->results->pools[kind];
    VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = type,
                                  .queryCount = CAPACITY};
    if (type == VK_QUERY_TYPE_PIPELINE_STATISTICS)
        info.pipelineStatistics = (1u << STATISTICS) - 1;
    if (!vulkan_check(device, device->vk.CreateQueryPool(device->vk.device, &info, NULL, pool),
                      "creating a query pool"))
        return false;
    VULKAN_NAME(device, QUERY_POOL, *pool, "guest queries of type %d", (int)type);
    device->vk.ResetQueryPool(device->vk.device, *pool, 0, CAPACITY);
    return true;
}

bool results_create(draw_context *context) {
    context->results = device_calloc(context->device, 1, sizeof *context->results);
    return context->results && create_pool(context, RESULT_CLOCK, VK_QUERY_TYPE_TIMESTAMP) &&
           create_pool(context, RESULT_ADD_SAMPLES, VK_QUERY_TYPE_OCCLUSION);
}

void results_destroy(draw_context *context) {
    struct results *results = context->results;
    if (!results)
        return;
    for (size_t i = 0; i < POOLS; i++)
        context->device->vk.DestroyQueryPool(context->device->vk.device, results->pools[i], NULL);
    free(results->flushes.items);
    free(results->calls.items);
    free(results);
}

/* ---- Storing ---- */

static void read_query(draw_context *context, result_kind kind, uint32_t query, uint64_t *values,
                       size_t count) {
    const struct vulkan *vk = &context->device->vk;
    VkQueryPool pool = context->results->pools[kind];
    VkResult result = vk->GetQueryPoolResults(vk->device, pool, query, 1, count * sizeof *values,
                                              values, count * sizeof *values,
                                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    vulkan_check(context->device, result, "reading a query");
    vk->ResetQueryPool(vk->device, pool, query, 1);
}

/* The host's geometry stage is only ever Agate's own bridge. */
static bool host_counts(statistic which, bool in_prepass) {
    return in_prepass
               ? which <= STATISTIC_CLIPPER_INPUTS
               : which != STATISTIC_GEOMETRY_INVOCATIONS && which != STATISTIC_GEOMETRY_PRIMITIVES;
}

static void store(draw_context *context, const struct result *result, uint32_t query) {
    /* Where the hardware puts each of Vulkan's statistics. */
    static const uint8_t places[STATISTICS] = {7, 6, 3, 4, 5, 2, 1, 0, 8, 9, 10};
    agate_device *device = context->device;
    struct results *results = context->results;
    uint64_t values[STATISTICS] = {result->value};
    switch (result->kind) {
    case RESULT_CLOCK:
        read_query(context, result->kind, query, values, 1);
        values[0] = (uint64_t)((long double)values[0] *
                               device->vk.properties.limits.timestampPeriod / CLOCK_NANOSECONDS);
        memory_store(device, result->address, values, result->size);
        break;
    case RESULT_ADD_SAMPLES:
        read_query(context, result->kind, query, values, 1);
        results->samples += values[0];
        break;
    case RESULT_ADD_STATISTICS:
        read_query(context, result->kind, query, values, STATISTICS);
        for (size_t i = 0; i < STATISTICS; i++)
            if (host_counts(places[i], result->value))
                results->statistics[places[i]] += values[i];
        break;
    case RESULT_ADD_COUNT: results->statistics[result->address] += result->value; break;
    case RESULT_VALUE: memory_store(device, result->address, values, result->size); break;
    case RESULT_SAMPLES:
        /* Each render backend has a counter; readers sum them. The first one gets everything. */
        for (uint64_t i = 0; i < RESULTS_RENDER_BACKENDS; i++) {
            values[0] = RESULTS_VALID | (i ? 0 : results->samples);
            memory_store(device, result->address + 16 * i, values, sizeof *values);
        }
        break;
    case RESULT_STATISTICS:
        memory_store(device, result->address, results->statistics, result->size);
        break;
    case RESULT_CALL: results->calls_due++; break;
    }
}

static void store_flushed(agate_device *device, void *argument) {
    draw_context *context = argument;
    struct results *results = context->results;
    uint64_t end = results->flushes.items[0];
    memmove(results->flushes.items, results->flushes.items + 1,
            --results->flushes.count * sizeof end);
    for (; results->head < end; results->head++)
        if (!device_failed(device))
            store(context, &results->ring[results->head % CAPACITY], results->head % CAPACITY);
}

bool results_waiting(const draw_context *context) {
    return context->results->flushed != context->results->tail;
}

bool results_flush(draw_context *context) {
    agate_device *device = context->device;
    struct results *results = context->results;
    if (device_failed(device) || !memory_write_back(device))
        return false;
    uint64_t *end = ARRAY_PUSH(device, results->flushes);
    if (!end)
        return false;
    *end = results->flushed = results->tail;
    recorder_on_done(device, store_flushed, context);
    return recorder_flush(device);
}

static bool store_all(draw_context *context) {
    return results_flush(context) &&
           recorder_wait(context->device, context->device->recorder.serial);
}

bool results_deliver(draw_context *context) {
    struct results *results = context->results;
    device_lock(context->device);
    size_t due = device_failed(context->device) ? results->calls.count : results->calls_due;
    results->calls_due = 0;
    device_unlock(context->device);
    /* Only this thread changes `calls`. */
    for (size_t i = 0; i < due; i++)
        results->calls.items[i].callback(results->calls.items[i].context,
                                         results->calls.items[i].argument);
    if (due) {
        results->calls.count -= due;
        memmove(results->calls.items, results->calls.items + due,
                results->calls.count * sizeof *results->calls.items);
    }
    return due;
}

/* ---- Adding ---- */

bool results_reserve(draw_context *context) {
    return context->results->tail - context->results->head + 2 <= CAPACITY || store_all(context);
}

/* Returns its place in the ring. */
static uint32_t append(struct results *results, struct result result) {
    if (results->head == results->tail) {
        results->lowest = UINT64_MAX;
        results->highest = 0;
    }
    if (result.size) {
        results->lowest = min_u64(results->lowest, result.address);
        results->highest = max_u64(results->highest, result.address + result.size);
    }
    results->ring[results->tail % CAPACITY] = result;
    return results->tail++ % CAPACITY;
}

static bool append_write(draw_context *context, struct result result) {
    if (!memory_mapped(context->device, result.address, result.size, true))
        return device_fail(context->device, AGATE_GUEST_FAULT,
                           "it writes %u bytes at 0x%" PRIx64 ", which the GPU may not write",
                           result.size, result.address);
    if (!memory_settle(context->device, result.address, result.size, NULL) ||
        !results_reserve(context))
        return false;
    append(context->results, result);
    return true;
}

bool results_write_value(draw_context *context, uint64_t address, uint64_t value, uint32_t size) {
    struct results *results = context->results;
    const struct result *last = &results->ring[(results->tail - 1) % CAPACITY];
    /* A barrier's counter, released over and over, takes one place. */
    if (results_waiting(context) && last->kind == RESULT_VALUE && last->address == address &&
        last->size == size)
        results->tail--;
    return append_write(context, (struct result){RESULT_VALUE, false, size, address, value});
}

bool results_write_clock(draw_context *context, uint64_t address, uint32_t size) {
    agate_device *device = context->device;
    if (!device->vk.timestamp_bits)
        return device_fail(device, AGATE_GUEST_FAULT, "the host device has no timestamps");
    if (!append_write(context, (struct result){RESULT_CLOCK, false, size, address, 0}))
        return false;
    device->vk.CmdWriteTimestamp2(recorder_current(device), VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                  context->results->pools[RESULT_CLOCK],
                                  (context->results->tail - 1) % CAPACITY);
    if (workaround_active(device, WORKAROUND_ISOLATE_TIMESTAMPS))
        recorder_barrier(device);
    return true;
}

bool results_write_samples(draw_context *context, uint64_t address) {
    return append_write(context, (struct result){.kind = RESULT_SAMPLES,
                                                 .size = 16 * RESULTS_RENDER_BACKENDS - 8,
                                                 .address = address});
}

/* Only differences between two samples mean anything, so counting starts with the first. */
bool results_write_statistics(draw_context *context, uint64_t address) {
    struct results *results = context->results;
    if (!context->device->vk.features.core.pipelineStatisticsQuery)
        return device_fail(context->device, AGATE_GUEST_FAULT,
                           "the host device has no pipeline statistics");
    if (!results->counting_statistics &&
        !create_pool(context, RESULT_ADD_STATISTICS, VK_QUERY_TYPE_PIPELINE_STATISTICS))
        return false;
    results->counting_statistics = true;
    return append_write(context, (struct result){.kind = RESULT_STATISTICS,
                                                 .size = sizeof results->statistics,
                                                 .address = address});
}

bool results_write_stream(draw_context *context, uint64_t address, uint32_t stream) {
    const uint64_t *counts = context->results->streams[stream];
    return results_write_value(context, address, RESULTS_VALID | counts[0], 8) &&
           results_write_value(context, address + 8, RESULTS_VALID | counts[1], 8);
}

void results_count_stream(draw_context *context, uint32_t stream, uint64_t needed,
                          uint64_t written) {
    context->results->streams[stream][0] += needed;
    context->results->streams[stream][1] += written;
}

bool results_call(draw_context *context, results_callback *callback, void *callback_context,
                  uint32_t argument) {
    struct call *call = ARRAY_PUSH(context->device, context->results->calls);
    if (!call)
        return false;
    *call = (struct call){callback, callback_context, argument};
    if (device_failed(context->device) || !results_reserve(context))
        return false;
    append(context->results, (struct result){.kind = RESULT_CALL});
    return true;
}

/* ---- Counting ---- */

static void begin_query(draw_context *context, VkCommandBuffer commands, result_kind kind,
                        VkQueryControlFlags flags) {
    struct results *results = context->results;
    uint32_t query = append(results, (struct result){.kind = kind, .value = results->in_prepass});
    context->device->vk.CmdBeginQuery(commands, results->pools[kind], query, flags);
    results->open_queries++;
}

void results_begin_queries(draw_context *context, VkCommandBuffer commands, bool count_samples) {
    bool precise = context->device->vk.features.core.occlusionQueryPrecise;
    if (count_samples)
        begin_query(context, commands, RESULT_ADD_SAMPLES,
                    precise ? VK_QUERY_CONTROL_PRECISE_BIT : 0);
    if (context->results->counting_statistics)
        begin_query(context, commands, RESULT_ADD_STATISTICS, 0);
}

void results_end_queries(draw_context *context, VkCommandBuffer commands) {
    struct results *results = context->results;
    for (; results->open_queries; results->open_queries--) {
        uint32_t query = (results->tail - results->open_queries) % CAPACITY;
        context->device->vk.CmdEndQuery(commands, results->pools[results->ring[query].kind], query);
    }
}

void results_begin_prepass(draw_context *context) {
    context->results->in_prepass = true;
}

bool results_end_prepass(draw_context *context, const uint64_t counts[STATISTICS]) {
    struct results *results = context->results;
    results->in_prepass = false;
    for (size_t i = 0; results->counting_statistics && i < STATISTICS; i++) {
        if (!counts[i])
            continue;
        if (!results_reserve(context))
            return false;
        append(results,
               (struct result){.kind = RESULT_ADD_COUNT, .address = i, .value = counts[i]});
    }
    return true;
}

/* ---- Ordering ---- */

/* The next entry from `*index` on that writes into the range, or NULL. */
static struct result *next_overlap(struct results *results, uint64_t *index, uint64_t address,
                                   uint64_t size) {
    if (address >= results->highest || address + size <= results->lowest)
        return NULL;
    while (*index < results->tail) {
        struct result *result = &results->ring[(*index)++ % CAPACITY];
        if (result->size && result->address < address + size &&
            address < result->address + result->size)
            return result;
    }
    return NULL;
}

bool results_settle(draw_context *context, uint64_t address, uint64_t size) {
    uint64_t index = context->results->head;
    return !next_overlap(context->results, &index, address, size) || store_all(context);
}

/* A word that the stream has waited for is taken to be a barrier's, which no shader reads. */
bool results_settle_anywhere(draw_context *context) {
    uint64_t index = context->results->head;
    for (const struct result *result;
         (result = next_overlap(context->results, &index, 0, UINT64_MAX));)
        if (!result->awaited)
            return store_all(context);
    return true;
}

bool results_read(draw_context *context, uint64_t address, void *bytes, size_t size) {
    struct results *results = context->results;
    if (!memory_read(context->device, address, bytes, size))
        return false;
    uint64_t index = results->head;
    for (const struct result *result; (result = next_overlap(results, &index, address, size));) {
        if (result->kind != RESULT_VALUE)
            return store_all(context) && memory_read(context->device, address, bytes, size);
        uint64_t start = max_u64(address, result->address);
        uint64_t end = min_u64(address + size, result->address + result->size);
        memcpy((char *)bytes + (start - address),
               (const char *)&result->value + (start - result->address), end - start);
    }
    return true;
}

bool results_await(draw_context *context, uint64_t address) {
    bool found = false;
    uint64_t index = context->results->head;
    for (struct result *result; (result = next_overlap(context->results, &index, address, 4));)
        found = result->awaited = true;
    return found;
}
