#include "display.h"

#include <string.h>

#include "hle/kernel/clock.h"
#include "hle/kernel/events.h"
#include "hle/kernel/space.h"
#include "hle/process/process.h"
#include "hle/system/pad.h"

#define REFRESH_NANOSECONDS (NANOSECONDS * 1001 / 60000)
#define FIRST_LABEL (DRIVER_MEMORY_START + 0x40A0)

/* A flip's interrupt id is this plus the number of flips built so far. A title's own ids have only
 * 27 bits. */
#define FLIP_INTERRUPT 0x08000100u
#define FLIP_INTERRUPT_BIT 0x08000000u

enum {
    FLIP_AT_ONCE = 2, /* The mode that does not wait for a refresh. */
    REMEMBERED_FLIPS = 4096,
};

_Static_assert(sizeof(flip_status) == 0x80 && offsetof(flip_status, pending) == 0x34,
               "the guest's layout");

display_port display = {.changed = PTHREAD_COND_INITIALIZER};

/* Flips that have been built into command buffers. One may be submitted any number of times. */
typedef struct prepared_flip {
    uint32_t id;
    bool has_run;
    flip_request request;
} prepared_flip;

static prepared_flip prepared[REMEMBERED_FLIPS];
static uint32_t prepared_count;

/* The display thread's own. */
static struct {
    hle_result *result;
    uint64_t started, next_refresh, first_flip, last_flip;
    uint64_t refresh_of_last_flip;
} screen;

uint64_t display_label(int index) {
    return FIRST_LABEL + 8 * (uint64_t)(int64_t)index;
}

bool display_accepts(int handle, int index) {
    process_lock(LOCK_STATE);
    bool open = display.open;
    process_unlock(LOCK_STATE);
    return open && handle == DISPLAY_HANDLE && index >= DISPLAY_BLACK && index < DISPLAY_BUFFERS;
}

void display_queue_flip(flip_request flip) {
    flip.submitted = sceKernelGetProcessTimeCounter();
    display.queue = hle_resize(display.queue, display.queue_count + 1, sizeof flip);
    display.queue[display.queue_count++] = flip;
    pthread_cond_broadcast(&display.changed);
}

uint32_t display_prepare_flip(int index, uint32_t mode, int64_t argument) {
    process_lock(LOCK_STATE);
    uint32_t id = FLIP_INTERRUPT_BIT | (FLIP_INTERRUPT + ++prepared_count) % FLIP_INTERRUPT_BIT;
    prepared[id % REMEMBERED_FLIPS] = (prepared_flip){id, false, {index, mode, argument, 0}};
    display.flips.awaiting_gpu++;
    process_unlock(LOCK_STATE);
    return id;
}

bool display_take_interrupt(uint32_t id) {
    if (!(id & FLIP_INTERRUPT_BIT))
        return false;
    process_lock(LOCK_STATE);
    prepared_flip *flip = &prepared[id % REMEMBERED_FLIPS];
    bool known = flip->id == id;
    if (known) {
        if (!flip->has_run && display.flips.awaiting_gpu > 0)
            display.flips.awaiting_gpu--;
        flip->has_run = true;
        display_queue_flip(flip->request);
    }
    process_unlock(LOCK_STATE);
    if (!known)
        process_end(AGATE_GUEST_FAULT, "a RELEASE_MEM packet asks for a flip that is not one of "
                                       "the last 4096 that sceAgcDcbSetFlip built");
    return true;
}

bool display_has_flips(void) {
    process_lock(LOCK_STATE);
    bool has_flips = display.queue_count > 0;
    process_unlock(LOCK_STATE);
    return has_flips;
}

void display_start(hle_result *result) {
    screen.result = result;
    screen.started = process_nanoseconds();
    screen.next_refresh = screen.started + REFRESH_NANOSECONDS;
}

static void post(uint64_t ident, int64_t value) {
    uint64_t data = (uint64_t)value << 16 | 1 << DISPLAY_COUNT_SHIFT;
    /* With frames in flight, a title needs each flip's own argument back. */
    events_post(FILTER_DISPLAY, ident, (int64_t)data, ident == DISPLAY_REFRESH_EVENT);
    pthread_cond_broadcast(&display.changed);
}

static void refresh(uint64_t now) {
    uint64_t passed = (now - screen.next_refresh) / REFRESH_NANOSECONDS + 1;
    screen.next_refresh += passed * REFRESH_NANOSECONDS;
    display.refreshes.count += passed;
    display.refreshes.microseconds = now / 1000;
    display.refreshes.counter = sceKernelGetProcessTimeCounter();
    post(DISPLAY_REFRESH_EVENT, (int64_t)display.refreshes.count);
}

static bool flip_needs_no_refresh(void) {
    return display.queue_count && (process.options.unpaced || process.phase != PHASE_RUNNING ||
                                   display.queue[0].mode == FLIP_AT_ONCE);
}

/* A title that exits has its last flips shown. One that was stopped does not. */
static bool flips_are_seen(void) {
    uint32_t limit = process.options.frames;
    return (process.phase == PHASE_RUNNING || process.exited) &&
           (!limit || screen.result->frames < limit);
}

static void count_frame(void) {
    hle_result *result = screen.result;
    uint64_t now = process_nanoseconds();
    if (result->frames++ == 0) {
        screen.first_flip = screen.last_flip = now;
        result->first_frame_seconds = (double)(now - screen.started) / 1e9;
    } else {
        result->mean_frame_seconds = (double)(now - screen.first_flip) / 1e9 / (result->frames - 1);
    }
    double seconds = (double)(now - screen.last_flip) / 1e9;
    if (seconds > result->worst_frame_seconds)
        result->worst_frame_seconds = seconds;
    screen.last_flip = now;
}

static void end_if_failed(agate_status status, const agate_error *error) {
    if (status != AGATE_OK)
        process_end(status, error->message);
}

/* The picture is taken before the title hears of the flip, and may draw or unmap. */
static void see(const flip_request *flip, const display_buffer *buffer) {
    const hle_options *options = &process.options;
    agate_error error;
    count_frame();
    if (flip->index >= 0 && !buffer->format)
        end_if_failed(agate_fail(&error, AGATE_GUEST_FAULT,
                                 "the title flipped to display buffer %d, which is not registered",
                                 flip->index),
                      &error);
    else if (options->show || options->keep_picture)
        end_if_failed(picture_read(process.device, buffer, &screen.result->picture, &error),
                      &error);
    end_if_failed(picture_end_frame(process.device, buffer, &error), &error);
    if (screen.result->frames == options->frames)
        process_end(AGATE_OK, "");
}

static void release_buffer(int index) {
    agate_error error;
    if (index >= 0)
        end_if_failed(agate_write(process.device, display_label(index), &(uint64_t){0},
                                  sizeof(uint64_t), &error),
                      &error);
}

/* Gives up LOCK_STATE while it uses the device. The flip stays queued meanwhile, which keeps the
 * title from closing the port. Returns whether there is a new picture. */
static bool retire_flip(void) {
    flip_request flip = display.queue[0];
    display_buffer buffer = flip.index >= 0 ? display.buffers[flip.index] : (display_buffer){0};
    int leaving = display.flips.current_buffer;
    for (uint32_t i = 1; i < display.queue_count; i++)
        if (display.queue[i].index == leaving)
            leaving = DISPLAY_BLANK; /* Its label now stands for that later flip. */
    bool seen = flips_are_seen();
    process_unlock(LOCK_STATE);
    if (seen)
        see(&flip, &buffer);
    release_buffer(leaving);
    process_lock(LOCK_STATE);

    memmove(display.queue, display.queue + 1, --display.queue_count * sizeof flip);
    display.flips.count++;
    display.flips.microseconds = sceKernelGetProcessTime();
    display.flips.counter = sceKernelGetProcessTimeCounter();
    display.flips.submit_counter = flip.submitted;
    display.flips.argument = flip.argument;
    display.flips.current_buffer = flip.index;
    post(DISPLAY_FLIP_EVENT, flip.argument);
    return seen && screen.result->picture.pixels;
}

void display_step(void) {
    process_lock(LOCK_STATE);
    while (!flip_needs_no_refresh() && process_wait(&display.changed, screen.next_refresh)) {
    }
    uint64_t now = process_nanoseconds();
    bool refreshes = now >= screen.next_refresh;
    uint64_t waited = display.refreshes.count - screen.refresh_of_last_flip;
    bool flips = flip_needs_no_refresh() ||
                 (refreshes && display.queue_count && waited >= (uint64_t)display.flip_rate);
    /* The flip comes first: a title that waits for the refresh then finds it done. */
    bool has_picture = flips && retire_flip();
    if (refreshes)
        refresh(now);
    if (flips)
        screen.refresh_of_last_flip = display.refreshes.count;
    process_unlock(LOCK_STATE);

    if (flips && process.options.flipped)
        process.options.flipped(process.options.context);
    if (has_picture && process.options.show)
        process.options.show(process.options.context, &screen.result->picture);
    if (refreshes && !pad_poll())
        process_end(AGATE_OK, "");
}
