/* The window of `agate run`, with its keyboard and game controller. It is a module of its own,
 * since loading SDL and the libraries behind it would slow the start of every other command. */
#ifndef AGATE_CLI_WINDOW_H
#define AGATE_CLI_WINDOW_H

#include "hle/hle.h"

#define WINDOW_MODULE "lib/agate/libagate-window.so"

/* `show` and `poll` are the callbacks of hle_options. All of them belong to one thread. */
typedef struct window_functions {
    /* Returns the context of the others, or NULL and why. */
    void *(*open)(const char *caption, const char **problem);
    void (*show)(void *window, const hle_picture *picture);
    bool (*poll)(void *window, const hle_pad_output *output, hle_pad_input *input);
    /* Whether F12 has been pressed since the last call. */
    bool (*take_capture_key)(void *window);
    void (*close)(void *window);
} window_functions;

AGATE_API extern const window_functions agate_window;

#endif
