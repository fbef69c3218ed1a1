/* libSceVideoOut. */
#include <inttypes.h>
#include <string.h>

#include "display.h"
#include "hle/kernel/events.h"
#include "hle/process/calls.h"
#include "hle/process/process.h"

#define VIDEO_ERROR(code) ((int)(0x80290000u | (code)))
#define BAD_VALUE VIDEO_ERROR(0x01)
#define BAD_ADDRESS VIDEO_ERROR(0x02)
#define BAD_FORMAT VIDEO_ERROR(0x03)
#define BAD_RESOLUTION VIDEO_ERROR(0x05)
#define BAD_FLIP_MODE VIDEO_ERROR(0x06)
#define BAD_TILING VIDEO_ERROR(0x07)
#define BUSY VIDEO_ERROR(0x09)
#define BAD_INDEX VIDEO_ERROR(0x0A)
#define BAD_HANDLE VIDEO_ERROR(0x0B)
#define BAD_EVENT_QUEUE VIDEO_ERROR(0x0C)
#define BAD_EVENT VIDEO_ERROR(0x0D)
#define SLOT_OCCUPIED VIDEO_ERROR(0x10)
#define FLIP_QUEUE_FULL VIDEO_ERROR(0x12)
#define UNSUPPORTED_MODE VIDEO_ERROR(0x16)
#define UNAVAILABLE_MODE VIDEO_ERROR(0x19)
#define BAD_OPTION VIDEO_ERROR(0x1A)
#define BAD_CATEGORY VIDEO_ERROR(0x1D)

enum {
    BUFFER_SETS = 4,
    MAX_EDGE = 8192,
    TILING_LINEAR = 1,
    SWIZZLE_64KB_R_X = 27,
    MODE_DEFAULT = 1,
    MODE_120_HZ = 15,
    OUTPUT_OPTIONS_SIZE = 64,
};

typedef struct buffer_attributes {
    uint32_t reserved0, tiling, aspect_ratio, width, height, pitch;
    uint64_t option, format, clear_colour;
    uint32_t dcc_control, padding;
    uint64_t reserved1[3];
} buffer_attributes;

typedef struct buffer_addresses {
    uint64_t data, metadata, reserved[2];
} buffer_addresses;

typedef struct output_status {
    uint32_t resolution, dynamic_range;
    uint64_t refresh_rate, flags, reserved[3];
} output_status;

_Static_assert(sizeof(buffer_attributes) == 0x50, "the guest's layout");

/* Takes the lock, and checks the handle. */
static int enter(int handle) {
    process_lock(LOCK_STATE);
    return handle == DISPLAY_HANDLE && display.open ? 0 : BAD_HANDLE;
}

static int leave(int result) {
    process_unlock(LOCK_STATE);
    return result;
}

/* ---- The port ---- */

static int sceVideoOutOpen(int user, int bus, int index) {
    (void)user;
    if (bus != 0 || index != 0)
        return BAD_VALUE;
    process_lock(LOCK_STATE);
    if (display.open)
        return leave(BUSY);
    display.open = true;
    display.flip_rate = 0;
    display.flips = (flip_status){.argument = -1, .current_buffer = DISPLAY_BLANK};
    for (int i = 0; i < DISPLAY_BUFFERS; i++)
        *(volatile uint64_t *)to_pointer(display_label(i)) = 0;
    return leave(DISPLAY_HANDLE);
}

static int sceVideoOutClose(int handle) {
    if (enter(handle))
        return leave(BAD_HANDLE);
    while (display.queue_count)
        process_wait(&display.changed, NO_DEADLINE);
    display.open = false;
    memset(display.buffers, 0, sizeof display.buffers);
    return leave(0);
}

static int sceVideoOutInitializeOutputOptions(void *options) {
    if (!options)
        return BAD_ADDRESS;
    memset(options, 0, OUTPUT_OPTIONS_SIZE);
    return 0;
}

/* One or zero, or an error. */
static int sceVideoOutIsOutputSupported(int handle, uint64_t mode) {
    if (leave(enter(handle)))
        return BAD_HANDLE;
    return mode == MODE_DEFAULT ? 1 : mode == MODE_120_HZ ? 0 : UNSUPPORTED_MODE;
}

static int sceVideoOutConfigureOutput(int handle, uint64_t mode) {
    int supported = sceVideoOutIsOutputSupported(handle, mode);
    return supported < 0 ? supported : supported ? 0 : UNAVAILABLE_MODE;
}

static int copy_status(int result, void *to, const void *from, size_t size) {
    if (result == 0 && to)
        memcpy(to, from, size);
    return leave(result || to ? result : BAD_ADDRESS);
}

/* 1920 by 1080, standard range, 59.94 Hz. */
static int sceVideoOutGetOutputStatus(int handle, output_status *status) {
    static const output_status output = {.resolution = 1, .dynamic_range = 1, .refresh_rate = 3};
    return copy_status(enter(handle), status, &output, sizeof output);
}

/* The margins apply while the system shrinks a title beside its own windows; Agate has none. */
static int sceVideoOutSetWindowModeMargins(int handle, int top, int bottom) {
    return leave(enter(handle)) ? BAD_HANDLE : top < 0 || bottom < 0 ? BAD_VALUE : 0;
}

/* ---- Buffers ---- */

static void sceVideoOutSetBufferAttribute2(buffer_attributes *attributes, uint64_t format,
                                           uint32_t tiling, uint32_t width, uint32_t height,
                                           uint64_t option, uint32_t dcc_control,
                                           uint64_t clear_colour) {
    *attributes = (buffer_attributes){.tiling = tiling,
                                      .width = width,
                                      .height = height,
                                      .option = option,
                                      .format = format,
                                      .clear_colour = clear_colour,
                                      .dcc_control = dcc_control};
}

/* Fills in all of the buffer but its address. */
static int describe(const buffer_attributes *attributes, int set, display_buffer *buffer) {
    static const uint64_t wide_formats[] = {0x8100070400000000, 0x8100070422000000,
                                            0xC001000600000000, 0xC001000622000000};
    if (!attributes || set < 0 || set >= BUFFER_SETS)
        return attributes ? BAD_INDEX : BAD_OPTION;
    for (size_t i = 0; i < COUNT_OF(wide_formats); i++)
        if (attributes->format == wide_formats[i])
            call_fail("the HDR display format 0x%" PRIX64 " is not supported", attributes->format);
    *buffer = (display_buffer){
        .frame = {.width = attributes->width,
                  .height = attributes->height,
                  .pitch = attributes->tiling == TILING_LINEAR ? attributes->pitch : 0,
                  .swizzle_mode = attributes->tiling == TILING_LINEAR ? 0 : SWIZZLE_64KB_R_X},
        .format = pixel_format_find(attributes->format),
        .set = set};
    if (attributes->width - 1 >= MAX_EDGE || attributes->height - 1 >= MAX_EDGE)
        return BAD_RESOLUTION;
    return !buffer->format ? BAD_FORMAT : attributes->tiling > TILING_LINEAR ? BAD_TILING : 0;
}

static bool is_in_set(int index, int set) {
    return index >= 0 && display.buffers[index].format && display.buffers[index].set == set;
}

static bool set_is_registered(int set) {
    for (int i = 0; i < DISPLAY_BUFFERS; i++)
        if (is_in_set(i, set))
            return true;
    return false;
}

/* Category 1 is compressed. Agate's images never are, so the metadata is of no use. */
static int sceVideoOutRegisterBuffers2(int handle, int set, int first,
                                       const buffer_addresses *buffers, int count,
                                       const buffer_attributes *attributes, uint32_t category) {
    display_buffer buffer;
    int result = enter(handle);
    if (result || (result = describe(attributes, set, &buffer)))
        return leave(result);
    if (first < 0 || count < 1 || count > DISPLAY_BUFFERS - first)
        return leave(BAD_VALUE);
    if (category > 1 || set_is_registered(set))
        return leave(category > 1 ? BAD_CATEGORY : BAD_INDEX);
    for (int i = 0; i < count; i++) {
        if (!buffers || !buffers[i].data || buffers[i].data % 256)
            return leave(BAD_ADDRESS);
        if (display.buffers[first + i].format)
            return leave(SLOT_OCCUPIED);
    }
    for (int i = 0; i < count; i++) {
        buffer.frame.address = buffers[i].data;
        display.buffers[first + i] = buffer;
    }
    return leave(0);
}

static int sceVideoOutSubmitChangeBufferAttribute2(int handle, int set,
                                                   const buffer_attributes *attributes) {
    display_buffer buffer;
    int result = enter(handle);
    if (result || (result = describe(attributes, set, &buffer)))
        return leave(result);
    while (display.queue_count) /* Flips already queued keep the old attributes. */
        process_wait(&display.changed, NO_DEADLINE);
    for (int i = 0; i < DISPLAY_BUFFERS; i++) {
        buffer.frame.address = display.buffers[i].frame.address;
        if (is_in_set(i, set))
            display.buffers[i] = buffer;
    }
    return leave(set_is_registered(set) ? 0 : BAD_INDEX);
}

static int sceVideoOutUnregisterBuffers(int handle, int set) {
    int result = enter(handle);
    if (result || !set_is_registered(set))
        return leave(result ? result : BAD_INDEX);
    bool in_use = is_in_set(display.flips.current_buffer, set);
    for (uint32_t i = 0; i < display.queue_count; i++)
        in_use |= is_in_set(display.queue[i].index, set);
    for (int i = 0; !in_use && i < DISPLAY_BUFFERS; i++)
        if (is_in_set(i, set))
            display.buffers[i] = (display_buffer){0};
    return leave(in_use ? BUSY : 0);
}

/* ---- Flips and refreshes ---- */

static int sceVideoOutSetFlipRate(int handle, int rate) {
    int result = enter(handle);
    if (result || rate < 0 || rate > 2)
        return leave(result ? result : BAD_VALUE);
    display.flip_rate = rate;
    return leave(0);
}

static int sceVideoOutSubmitFlip(int handle, int index, uint32_t mode, int64_t argument) {
    if (enter(handle))
        return leave(BAD_HANDLE);
    if (index < DISPLAY_BLACK || index >= DISPLAY_BUFFERS ||
        (index >= 0 && !display.buffers[index].format))
        return leave(BAD_INDEX);
    if (mode < 1 || mode > 4)
        return leave(BAD_FLIP_MODE);
    if (process.phase != PHASE_RUNNING)
        process_park();
    if (display.queue_count >= DISPLAY_QUEUED_FLIPS)
        return leave(FLIP_QUEUE_FULL);
    *(volatile uint64_t *)to_pointer(display_label(index)) = 1;
    display_queue_flip((flip_request){.index = index, .mode = mode, .argument = argument});
    return leave(0);
}

static int pending_flips(void) {
    return display.flips.awaiting_gpu + (int)display.queue_count;
}

static int sceVideoOutGetFlipStatus(int handle, flip_status *status) {
    int result = enter(handle);
    display.flips.pending = pending_flips();
    return copy_status(result, status, &display.flips, sizeof *status);
}

static int sceVideoOutIsFlipPending(int handle) {
    return leave(enter(handle) ? BAD_HANDLE : pending_flips());
}

static int sceVideoOutGetVblankStatus(int handle, refresh_status *status) {
    return copy_status(enter(handle), status, &display.refreshes, sizeof *status);
}

static int sceVideoOutWaitVblank(int handle) {
    int result = enter(handle);
    for (uint64_t count = display.refreshes.count; !result && display.refreshes.count == count;)
        process_wait(&display.changed, NO_DEADLINE);
    return leave(result);
}

/* ---- Events ---- */

static int add_event(uint64_t queue, int handle, uint64_t ident, void *user) {
    if (enter(handle))
        return leave(BAD_HANDLE);
    return leave(events_subscribe(queue, FILTER_DISPLAY, ident, user) ? BAD_EVENT_QUEUE : 0);
}

static int delete_event(uint64_t queue, int handle, uint64_t ident) {
    if (enter(handle))
        return leave(BAD_HANDLE);
    return leave(events_unsubscribe(queue, FILTER_DISPLAY, ident) ? BAD_EVENT_QUEUE : 0);
}

static int sceVideoOutAddFlipEvent(uint64_t queue, int handle, void *user) {
    return add_event(queue, handle, DISPLAY_FLIP_EVENT, user);
}

static int sceVideoOutAddVblankEvent(uint64_t queue, int handle, void *user) {
    return add_event(queue, handle, DISPLAY_REFRESH_EVENT, user);
}

static int sceVideoOutDeleteFlipEvent(uint64_t queue, int handle) {
    return delete_event(queue, handle, DISPLAY_FLIP_EVENT);
}

static int sceVideoOutDeleteVblankEvent(uint64_t queue, int handle) {
    return delete_event(queue, handle, DISPLAY_REFRESH_EVENT);
}

static int check_event(const kernel_event *event) {
    return !event ? BAD_ADDRESS : event->filter != FILTER_DISPLAY ? BAD_EVENT : 0;
}

static int sceVideoOutGetEventId(const kernel_event *event) {
    int result = check_event(event);
    return result ? result : (int)event->ident;
}

static int sceVideoOutGetEventCount(const kernel_event *event) {
    int result = check_event(event);
    return result ? result : (int)(event->data >> DISPLAY_COUNT_SHIFT & DISPLAY_COUNT_MASK);
}

/* A flip's argument, sign-extended from 48 bits, or the number of a refresh. */
static int sceVideoOutGetEventData(const kernel_event *event, int64_t *data) {
    int result = data ? check_event(event) : BAD_ADDRESS;
    if (result == 0)
        *data = event->data >> 16;
    return result;
}

const library_export video_out_exports[] = {
    EXPORT(sceVideoOutOpen),
    EXPORT(sceVideoOutClose),
    EXPORT(sceVideoOutInitializeOutputOptions),
    EXPORT(sceVideoOutIsOutputSupported),
    EXPORT(sceVideoOutConfigureOutput),
    EXPORT(sceVideoOutGetOutputStatus),
    EXPORT(sceVideoOutSetWindowModeMargins),
    EXPORT(sceVideoOutSetBufferAttribute2),
    EXPORT(sceVideoOutRegisterBuffers2),
    EXPORT(sceVideoOutSubmitChangeBufferAttribute2),
    EXPORT(sceVideoOutUnregisterBuffers),
    EXPORT(sceVideoOutSetFlipRate),
    EXPORT(sceVideoOutSubmitFlip),
    EXPORT(sceVideoOutGetFlipStatus),
    EXPORT(sceVideoOutIsFlipPending),
    EXPORT(sceVideoOutGetVblankStatus),
    EXPORT(sceVideoOutWaitVblank),
    EXPORT(sceVideoOutAddFlipEvent),
    EXPORT(sceVideoOutAddVblankEvent),
    EXPORT(sceVideoOutDeleteFlipEvent),
    EXPORT(sceVideoOutDeleteVblankEvent),
    EXPORT(sceVideoOutGetEventId),
    EXPORT(sceVideoOutGetEventCount),
    EXPORT(sceVideoOutGetEventData),
    {0},
};
