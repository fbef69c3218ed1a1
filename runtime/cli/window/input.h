/* The guest's pad, played on the keyboard and on the first game controller. */
#ifndef AGATE_CLI_WINDOW_INPUT_H
#define AGATE_CLI_WINDOW_INPUT_H

#include <SDL.h>

#include "hle/hle.h"

typedef struct input_devices {
    SDL_GameController *controller;
    hle_pad_output output;
    bool tapped[SDL_NUM_SCANCODES]; /* A key may go down and up between two reads. */
} input_devices;

void input_handle(input_devices *devices, const SDL_Event *event);
void input_read(input_devices *devices, hle_pad_input *input);
void input_write(input_devices *devices, const hle_pad_output *output);

#endif
