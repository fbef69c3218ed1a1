/* libSceVideoOut, as a title sees it. */
#ifndef TITLE_VIDEO_OUT_H
#define TITLE_VIDEO_OUT_H

#include "kernel.h"

#define VIDEO_ERROR(code) ((int)(0x80290000u | (code)))
#define DISPLAY_BGRA8 0x8000000000000000
#define DISPLAY_RGBA8 0x8000000022000000
#define DISPLAY_BGR10 0x8100000000000000
#define DISPLAY_RGB10 0x8100000022000000

enum {
    SYSTEM_USER = 0xFF,
    DISPLAY_TILED = 0,
    DISPLAY_LINEAR = 1,
    FLIP_AT_REFRESH = 1,
};

typedef struct buffer_attributes {
    uint32_t words[20];
} buffer_attributes;

typedef struct display_buffer {
    void *data, *metadata, *reserved[2];
} display_buffer;

typedef struct flip_status {
    uint64_t count, times[2];
    int64_t argument;
    uint32_t unused[5];
    int32_t pending, current_buffer;
    uint32_t rest[17];
} flip_status;

int sceVideoOutOpen(int user, int bus, int index, const void *options);
int sceVideoOutClose(int port);
int sceVideoOutInitializeOutputOptions(void *options);
int sceVideoOutIsOutputSupported(int port, uint64_t mode, const void *options, void *, uint64_t);
int sceVideoOutConfigureOutput(int port, uint64_t mode, const void *options, void *, uint64_t);
int sceVideoOutGetOutputStatus(int port, uint32_t status[12]);
int sceVideoOutSetWindowModeMargins(int port, int top, int bottom);
void sceVideoOutSetBufferAttribute2(buffer_attributes *made, uint64_t format, uint32_t tiling,
                                    uint32_t width, uint32_t height, uint64_t option, uint32_t dcc,
                                    uint64_t clear_colour);
int sceVideoOutRegisterBuffers2(int port, int set, int first, const display_buffer *buffers,
                                int count, const buffer_attributes *how, int category,
                                const void *options);
int sceVideoOutSubmitChangeBufferAttribute2(int port, int set, const buffer_attributes *how,
                                            const void *options);
int sceVideoOutUnregisterBuffers(int port, int set);
int sceVideoOutSetFlipRate(int port, int rate);
int sceVideoOutSubmitFlip(int port, int index, int mode, int64_t argument);
int sceVideoOutGetFlipStatus(int port, flip_status *status);
int sceVideoOutIsFlipPending(int port);
int sceVideoOutGetVblankStatus(int port, uint64_t status[5]);
int sceVideoOutWaitVblank(int port);
int sceVideoOutAddFlipEvent(kernel_handle queue, int port, void *user);
int sceVideoOutAddVblankEvent(kernel_handle queue, int port, void *user);
int sceVideoOutDeleteFlipEvent(kernel_handle queue, int port);
int sceVideoOutDeleteVblankEvent(kernel_handle queue, int port);
int sceVideoOutGetEventId(const kernel_event *event);
int sceVideoOutGetEventCount(const kernel_event *event);
int sceVideoOutGetEventData(const kernel_event *event, int64_t *data);

#endif
