/* Queues, and the one thread that runs them all.
 *
 * The thread gives each queue a turn of a bounded number of packets. A queue whose wait is unmet
 * flushes what it has recorded and is tried again on later turns. */
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "runtime/core/array.h"
#include "runtime/core/error.h"
#include "runtime/draw/pipelines.h"
#include "runtime/image/picture.h"
#include "runtime/memory/memory.h"
#include "runtime/pm4/parser.h"
#include "runtime/pm4/queue.h"
#include "runtime/pm4/scout.h"
#include "runtime/record/journal.h"
#include "runtime/state/graphics.h"

enum {
    TURN_PACKETS = 4096,
    POLL_NANOSECONDS = 200 * 1000,
    MAX_BUFFERS = 1 << 16,
    SCOUTED_BUFFERS = 64,
};

struct submit {
    struct submit *next;
    agate_queue *queue;
    agate_submit_info info;
    uint64_t serial;
    uint32_t buffers_entered;
    bool started;
    uint64_t start_time; /* On parsing_clock. */
    agate_command_buffer buffers[];
};

struct agate_queue {
    agate_queue *next;
    struct scheduler *scheduler;
    struct submit *first; /* Not yet parsed to their end. */
    struct submit **last;
    uint64_t submitted;
    uint64_t finished;
    uint64_t scouted; /* The device's count of packets at which the last scout's trail ends. */
    parser parser;
};

struct scheduler {
    agate_device *device;
    draw_context *context;
    pthread_t thread;
    bool thread_started;

    /* Guards what follows, and each queue's list and counts. The device's lock is held while the
     * GPU is waited for, so submitting must not need that one. */
    pthread_mutex_t lock;
    pthread_cond_t work_arrived;
    pthread_cond_t submit_finished;
    agate_queue *queues;
    uint64_t arrivals;
    uint64_t unfinished;
    bool stopping;
};

/* Stands still while shaders compile, and while the GPU is waited for, which has a watchdog. */
static uint64_t parsing_clock(const struct scheduler *scheduler) {
    const agate_stats *stats = &scheduler->context->stats;
    return clock_nanoseconds() - stats->recompile_nanoseconds - stats->pipeline_nanoseconds -
           scheduler->device->recorder.waited;
}

static void finish_submit(void *context, uint32_t abandoned) {
    struct submit *submit = context;
    struct scheduler *scheduler = submit->queue->scheduler;
    agate_status status = abandoned ? AGATE_HANG : AGATE_OK;
    if (device_failed(scheduler->device))
        status = agate_device_status(scheduler->device, NULL);
    device_lock(scheduler->device);
    journal_retire(&submit->queue->parser, submit->serial);
    device_unlock(scheduler->device);
    if (submit->info.on_done)
        submit->info.on_done(submit->info.context, status);
    pthread_mutex_lock(&scheduler->lock);
    submit->queue->finished++;
    scheduler->unfinished--;
    pthread_cond_broadcast(&scheduler->submit_finished);
    pthread_mutex_unlock(&scheduler->lock);
    free(submit);
}

static void end_parsing(agate_queue *queue, bool abandoned) {
    struct scheduler *scheduler = queue->scheduler;
    pthread_mutex_lock(&scheduler->lock);
    struct submit *submit = queue->first;
    queue->first = submit->next;
    if (!queue->first)
        queue->last = &queue->first;
    pthread_mutex_unlock(&scheduler->lock);
    queue->parser.depth = 0;
    queue->parser.blocked = false;
    scheduler->context->stats.submits++;
    results_call(scheduler->context, finish_submit, submit, abandoned);
    results_flush(scheduler->context);
}

static void check_deadline(agate_queue *queue, struct submit *submit) {
    agate_device *device = queue->scheduler->device;
    double limit = device->options.timeout_seconds;
    uint64_t now = parsing_clock(queue->scheduler);
    /* What a wait is for may be among the work that the GPU has yet to finish. */
    if (queue->parser.blocked && recorder_busy(&device->recorder))
        submit->start_time = now;
    if ((double)(int64_t)(now - submit->start_time) <= limit * 1e9)
        return;
    if (queue->parser.blocked)
        device_fail(device, AGATE_HANG, "waited %g s for %s", limit, queue->parser.blocked_on);
    else
        device_fail(device, AGATE_HANG, "the command stream has not ended after %g s", limit);
}

static void send_scout(void *argument) {
    agate_queue *queue = argument;
    struct scheduler *scheduler = queue->scheduler;
    uint64_t packets = scheduler->context->stats.packets;
    if (packets < queue->scouted)
        return;
    agate_command_buffer later[SCOUTED_BUFFERS];
    size_t count = 0;
    pthread_mutex_lock(&scheduler->lock);
    for (const struct submit *submit = queue->first; submit; submit = submit->next)
        for (uint32_t i = submit->buffers_entered;
             i < submit->info.buffer_count && count < SCOUTED_BUFFERS; i++)
            later[count++] = submit->buffers[i];
    pthread_mutex_unlock(&scheduler->lock);
    queue->scouted = packets + scout_run(&queue->parser, later, count);
}

/* Returns whether the whole submit has been parsed. */
static bool parse(agate_queue *queue, struct submit *submit) {
    parser *p = &queue->parser;
    if (!submit->started) {
        submit->started = true;
        submit->start_time = parsing_clock(queue->scheduler);
        p->on_interrupt = submit->info.on_interrupt;
        p->interrupt_context = submit->info.context;
        memory_new_epoch(p->device);
        context_collect(p->context);
    }
    journal_begin_turn(p, submit->serial);
    while (p->depth || submit->buffers_entered < submit->info.buffer_count) {
        if (!p->depth)
            parser_enter(p, submit->buffers[submit->buffers_entered++], false);
        if (!parser_run(p, TURN_PACKETS) || p->depth)
            return false;
    }
    return true;
}

/* Returns whether the queue got anywhere. `./dev bench draw` counts what runs inside it. */
__attribute__((noinline)) static bool take_turn(agate_queue *queue, struct submit *submit,
                                                bool abandon_wait) {
    agate_device *device = queue->scheduler->device;
    draw_context *context = queue->scheduler->context;
    parser *p = &queue->parser;
    device_lock(device);
    uint64_t start = parsing_clock(queue->scheduler) - device->upload_nanoseconds;
    uint64_t packets = context->stats.packets;
    bool was_blocked = p->blocked;
    device->origin = &p->origin;
    context->scout = send_scout;
    context->scout_argument = queue;
    bool parsed = !device_failed(device) && parse(queue, submit);
    if (!parsed && !device_failed(device))
        check_deadline(queue, submit);
    device->origin = NULL;
    journal_end_turn(device);
    bool stuck = was_blocked && p->blocked && packets == context->stats.packets;
    if (parsed || device_failed(device) || (stuck && abandon_wait))
        end_parsing(queue, !parsed);
    else if (!stuck && (p->blocked || results_waiting(context)))
        results_flush(context);
    context->stats.parse_nanoseconds +=
        parsing_clock(queue->scheduler) - device->upload_nanoseconds - start;
    device_unlock(device);
    return !stuck;
}

static void sleep_until_work(struct scheduler *scheduler, uint64_t arrivals, bool poll) {
    struct timespec time = clock_deadline(POLL_NANOSECONDS);
    pthread_mutex_lock(&scheduler->lock);
    if (arrivals == scheduler->arrivals && poll)
        pthread_cond_timedwait(&scheduler->work_arrived, &scheduler->lock, &time);
    else if (arrivals == scheduler->arrivals)
        pthread_cond_wait(&scheduler->work_arrived, &scheduler->lock);
    pthread_mutex_unlock(&scheduler->lock);
}

static void *device_thread(void *argument) {
    struct scheduler *scheduler = argument;
    agate_device *device = scheduler->device;
    bool idle = false;
    for (;;) {
        bool progress = false;
        pthread_mutex_lock(&scheduler->lock);
        uint64_t arrivals = scheduler->arrivals;
        bool stopping = scheduler->stopping;
        bool unfinished = scheduler->unfinished;
        for (agate_queue *queue = scheduler->queues; queue; queue = queue->next) {
            struct submit *submit = queue->first;
            if (!submit)
                continue;
            pthread_mutex_unlock(&scheduler->lock);
            /* Once the device is being destroyed, nobody is left to meet a wait. */
            progress |= take_turn(queue, submit, stopping && idle);
            pthread_mutex_lock(&scheduler->lock);
        }
        pthread_mutex_unlock(&scheduler->lock);
        if (stopping && !unfinished)
            return NULL;

        device_lock(device);
        bool busy = recorder_busy(&device->recorder) && !device_failed(device);
        device_unlock(device);
        if (unfinished)
            recorder_poll(device, progress ? 0 : POLL_NANOSECONDS);
        progress |= results_deliver(scheduler->context);
        idle = !progress && !busy;
        if (!unfinished || idle)
            sleep_until_work(scheduler, arrivals, unfinished);
    }
}

bool scheduler_create(agate_device *device) {
    struct scheduler *scheduler = device_calloc(device, 1, sizeof *scheduler);
    if (!scheduler)
        return false;
    device->scheduler = scheduler;
    scheduler->device = device;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_mutex_init(&scheduler->lock, NULL);
    pthread_cond_init(&scheduler->work_arrived, &monotonic);
    pthread_cond_init(&scheduler->submit_finished, NULL);
    pthread_condattr_destroy(&monotonic);
    if (!context_create(device, &scheduler->context))
        return false;
    int result = pthread_create(&scheduler->thread, NULL, device_thread, scheduler);
    if (result)
        return device_fail(device, AGATE_BAD_INPUT, "cannot start the device's thread: %s",
                           strerror(result));
    scheduler->thread_started = true;
    pthread_setname_np(scheduler->thread, "agate device");
    return true;
}

void scheduler_stop(agate_device *device) {
    struct scheduler *scheduler = device->scheduler;
    if (!scheduler)
        return;
    pthread_mutex_lock(&scheduler->lock);
    scheduler->stopping = true;
    scheduler->arrivals++;
    pthread_cond_signal(&scheduler->work_arrived);
    pthread_mutex_unlock(&scheduler->lock);
    if (scheduler->thread_started)
        pthread_join(scheduler->thread, NULL);
    if (scheduler->context)
        pipelines_stop(scheduler->context);
}

void scheduler_destroy(agate_device *device) {
    struct scheduler *scheduler = device->scheduler;
    if (!scheduler)
        return;
    device_lock(device);
    context_destroy(scheduler->context);
    device->scheduler = NULL;
    device_unlock(device);
    while (scheduler->queues) {
        agate_queue *queue = scheduler->queues;
        scheduler->queues = queue->next;
        free(queue);
    }
    pthread_cond_destroy(&scheduler->submit_finished);
    pthread_cond_destroy(&scheduler->work_arrived);
    pthread_mutex_destroy(&scheduler->lock);
    free(scheduler);
}

void agate_device_stats(agate_device *device, agate_stats *stats) {
    device_lock(device);
    *stats = device->scheduler->context->stats;
    stats->wait_nanoseconds = device->recorder.waited;
    stats->pipelines_ahead = pipelines_built_ahead(device->scheduler->context);
    stats->pipelines += stats->pipelines_ahead;
    stats->gpu_nanoseconds = device->recorder.gpu_time;
    stats->upload_nanoseconds = device->upload_nanoseconds;
    stats->uploaded_bytes = device->uploaded_bytes;
    stats->read_back_bytes = device->read_back_bytes;
    device_unlock(device);
}

agate_status agate_queue_create(agate_device *device, agate_queue_kind kind, agate_queue **queue,
                                agate_error *error) {
    struct scheduler *scheduler = device->scheduler;
    *queue = NULL;
    if (kind != AGATE_QUEUE_GRAPHICS && kind != AGATE_QUEUE_COMPUTE)
        return error_set(error, AGATE_BAD_INPUT, "queue kind %d does not exist", (int)kind);
    agate_queue *made = calloc(1, sizeof *made);
    if (!made)
        return error_set(error, AGATE_BAD_INPUT, "out of memory for a queue");
    made->scheduler = scheduler;
    made->last = &made->first;
    parser_init(&made->parser, scheduler->context, kind);
    pthread_mutex_lock(&scheduler->lock);
    made->next = scheduler->queues;
    scheduler->queues = made;
    pthread_mutex_unlock(&scheduler->lock);
    *queue = made;
    return AGATE_OK;
}

agate_status agate_submit(agate_queue *queue, const agate_submit_info *info, uint64_t *serial,
                          agate_error *error) {
    struct scheduler *scheduler = queue->scheduler;
    if (device_failed(scheduler->device))
        return agate_device_status(scheduler->device, error);
    if (info->buffer_count > MAX_BUFFERS)
        return error_set(error, AGATE_BAD_INPUT, "a submit of %u buffers is over the limit of %d",
                         info->buffer_count, MAX_BUFFERS);
    for (uint32_t i = 0; i < info->buffer_count; i++)
        if (info->buffers[i].address % sizeof(uint32_t))
            return error_set(error, AGATE_BAD_INPUT,
                             "the command buffer at 0x%" PRIx64 " is not aligned to 4 bytes",
                             info->buffers[i].address);
    struct submit *submit = calloc(1, sizeof *submit + info->buffer_count * sizeof *info->buffers);
    if (!submit)
        return error_set(error, AGATE_BAD_INPUT, "out of memory for a submit");
    submit->queue = queue;
    submit->info = *info;
    for (uint32_t i = 0; i < info->buffer_count; i++)
        submit->buffers[i] = info->buffers[i];

    pthread_mutex_lock(&scheduler->lock);
    *queue->last = submit;
    queue->last = &submit->next;
    submit->serial = ++queue->submitted;
    if (serial)
        *serial = queue->submitted;
    scheduler->unfinished++;
    scheduler->arrivals++;
    pthread_cond_signal(&scheduler->work_arrived);
    pthread_mutex_unlock(&scheduler->lock);
    return AGATE_OK;
}

agate_status agate_wait(agate_queue *queue, uint64_t serial, agate_error *error) {
    struct scheduler *scheduler = queue->scheduler;
    if (pthread_equal(pthread_self(), scheduler->thread))
        return error_set(error, AGATE_BAD_INPUT, "a callback cannot wait for submitted work");
    pthread_mutex_lock(&scheduler->lock);
    bool exists = serial <= queue->submitted;
    while (exists && queue->finished < serial)
        pthread_cond_wait(&scheduler->submit_finished, &scheduler->lock);
    pthread_mutex_unlock(&scheduler->lock);
    if (!exists)
        return error_set(error, AGATE_BAD_INPUT, "submit %" PRIu64 " has not been made", serial);
    return device_failed(scheduler->device) ? agate_device_status(scheduler->device, error)
                                            : AGATE_OK;
}

agate_status agate_read_target(agate_queue *queue, uint32_t target, agate_picture *picture,
                               agate_error *error) {
    agate_device *device = queue->scheduler->device;
    const registers *regs = &queue->parser.regs;
    *picture = (agate_picture){0};
    agate_status status = AGATE_OK;
    device_lock(device);
    if (target > AGATE_DEPTH_TARGET) {
        status = agate_fail(error, AGATE_BAD_INPUT, "target %u does not exist", target);
    } else if (target == AGATE_DEPTH_TARGET) {
        struct depth_registers depth = state_depth_registers(regs);
        status = picture_of_depth_target(device, &depth, picture, error);
    } else if (REG(regs, CB_TARGET_MASK) >> 4 * target & 0xF) {
        struct colour_registers colour = state_colour_registers(regs, target);
        status = picture_of_colour_target(device, &colour, picture, error);
    }
    device_unlock(device);
    return status;
}
