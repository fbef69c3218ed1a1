#include "pad.h"

#include <string.h>

#include "hle/kernel/clock.h"
#include "hle/libraries.h"
#include "hle/process/process.h"

#define PAD_INVALID_ARGUMENT ((int)0x80920001)
#define PAD_INVALID_HANDLE ((int)0x80920003)
#define PAD_ALREADY_OPENED ((int)0x80920004)
#define PAD_NO_HANDLE ((int)0x80920008)

enum {
    PAD_HANDLE = 1,
    SYSTEM_USER = 0xFF,
    MAX_SAMPLES = 64,
};

typedef struct pad_sample {
    hle_pad_input input;
    float orientation[4], acceleration[3], angular_velocity[3];
    uint8_t touch[24];
    bool connected;
    uint64_t microseconds;
    uint8_t extension[16];
    uint8_t connected_count;
    uint8_t reserved[15];
} pad_sample;

_Static_assert(sizeof(pad_sample) == 120 && offsetof(pad_sample, connected) == 0x4C &&
                   offsetof(pad_sample, orientation) == 0x0C,
               "the guest's layout");

typedef struct pad_information {
    float touch_density;
    uint16_t touch_width, touch_height;
    uint8_t dead_zones[2], connection_type, connected_count;
    bool connected;
    int32_t device_class;
    uint8_t reserved[8];
} pad_information;

static struct {
    bool open;
    pad_sample latest;
    pad_sample unread[MAX_SAMPLES]; /* Changes since the last scePadRead, oldest first. */
    int unread_count;
    hle_pad_output output;
} pad = {.latest = {.input.sticks = {HLE_STICK_CENTRE, HLE_STICK_CENTRE, HLE_STICK_CENTRE,
                                     HLE_STICK_CENTRE},
                    .orientation = {0, 0, 0, 1},
                    .connected = true,
                    .connected_count = 1}};

static bool same_input(const hle_pad_input *a, const hle_pad_input *b) {
    return a->buttons == b->buttons && memcmp(a->sticks, b->sticks, sizeof a->sticks) == 0 &&
           memcmp(a->triggers, b->triggers, sizeof a->triggers) == 0;
}

static void drop_unread(int count) {
    pad.unread_count -= count;
    memmove(pad.unread, pad.unread + count, (size_t)pad.unread_count * sizeof(pad_sample));
}

bool pad_poll(void) {
    process_lock(LOCK_STATE);
    hle_pad_output output = pad.output;
    hle_pad_input input = pad.latest.input;
    process_unlock(LOCK_STATE);

    const hle_options *options = &process.options;
    bool carry_on = !options->poll || options->poll(options->context, &output, &input);

    process_lock(LOCK_STATE);
    pad.latest.microseconds = sceKernelGetProcessTime();
    if (!same_input(&input, &pad.latest.input)) {
        pad.latest.input = input;
        drop_unread(pad.unread_count == MAX_SAMPLES);
        pad.unread[pad.unread_count++] = pad.latest;
    }
    process_unlock(LOCK_STATE);
    return carry_on;
}

/* Takes the lock, and says what is wrong with a call's handle or argument. */
static int enter(int handle, bool argument_is_valid) {
    process_lock(LOCK_STATE);
    if (handle != PAD_HANDLE || !pad.open)
        return PAD_INVALID_HANDLE;
    return argument_is_valid ? 0 : PAD_INVALID_ARGUMENT;
}

static int leave(int result) {
    process_unlock(LOCK_STATE);
    return result;
}

static bool names_the_pad(int user, int type, int index) {
    return (user == THE_USER || user == SYSTEM_USER) && type == 0 && index == 0;
}

/* The front end has opened the host's devices already. */
static int scePadInit(void) {
    return 0;
}

static int scePadOpen(int user, int type, int index) {
    if (!names_the_pad(user, type, index))
        return PAD_INVALID_ARGUMENT;
    process_lock(LOCK_STATE);
    if (pad.open)
        return leave(PAD_ALREADY_OPENED);
    pad.open = true;
    pad.unread_count = 0;
    return leave(PAD_HANDLE);
}

static int scePadGetHandle(int user, int type, int index) {
    return leave(enter(PAD_HANDLE, names_the_pad(user, type, index)) ? PAD_NO_HANDLE : PAD_HANDLE);
}

static int scePadClose(int handle) {
    int result = enter(handle, true);
    if (result == 0) {
        pad.open = false;
        pad.output = (hle_pad_output){0};
    }
    return leave(result);
}

static int scePadReadState(int handle, pad_sample *sample) {
    int result = enter(handle, sample);
    if (result == 0)
        *sample = pad.latest;
    return leave(result);
}

/* The changes since the last call, or else the present state. Returns how many. */
static int scePadRead(int handle, pad_sample *samples, int capacity) {
    int result = enter(handle, samples && capacity > 0 && capacity <= MAX_SAMPLES);
    if (result != 0)
        return leave(result);
    if (pad.unread_count == 0)
        pad.unread[pad.unread_count++] = pad.latest;
    if (pad.unread_count > capacity)
        drop_unread(pad.unread_count - capacity);
    int count = pad.unread_count;
    memcpy(samples, pad.unread, (size_t)count * sizeof *samples);
    pad.unread_count = 0;
    return leave(count);
}

static int scePadGetControllerInformation(int handle, pad_information *information) {
    int result = enter(handle, information);
    if (result == 0)
        *information = (pad_information){.touch_density = 44.86f,
                                         .touch_width = 1920,
                                         .touch_height = 943,
                                         .dead_zones = {16, 16},
                                         .connected_count = 1,
                                         .connected = true};
    return leave(result);
}

static int set_output(int handle, uint8_t *field, const uint8_t *bytes, size_t size) {
    int result = enter(handle, bytes);
    if (result == 0)
        memcpy(field, bytes, size);
    return leave(result);
}

static int scePadSetVibration(int handle, const uint8_t *motors) {
    return set_output(handle, pad.output.motors, motors, sizeof pad.output.motors);
}

static int scePadSetLightBar(int handle, const uint8_t *colour) {
    return set_output(handle, pad.output.light, colour, sizeof pad.output.light);
}

/* On or off, the sensors report a controller that lies still. */
static int scePadSetMotionSensorState(int handle) {
    return leave(enter(handle, true));
}

const library_export pad_exports[] = {
    EXPORT(scePadInit),
    EXPORT(scePadOpen),
    EXPORT(scePadGetHandle),
    EXPORT(scePadClose),
    EXPORT(scePadReadState),
    EXPORT(scePadRead),
    EXPORT(scePadGetControllerInformation),
    EXPORT(scePadSetVibration),
    EXPORT(scePadSetLightBar),
    EXPORT(scePadSetMotionSensorState),
    {0},
};
