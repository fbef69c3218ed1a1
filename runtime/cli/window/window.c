#include "window.h"

#include "input.h"

enum {
    LARGEST_FIRST_WIDTH = 1280,
};

typedef struct window {
    SDL_Window *frame;
    SDL_Renderer *renderer;
    SDL_Texture *texture;
    int width, height; /* Of the texture. */
    bool capture_key;
    input_devices devices;
} window;

static void close_window(void *context) {
    window *self = context;
    if (self->renderer)
        SDL_DestroyRenderer(self->renderer);
    if (self->frame)
        SDL_DestroyWindow(self->frame);
    SDL_Quit();
    SDL_free(self);
}

static bool has_display(void) {
    if (SDL_Init(SDL_INIT_VIDEO | SDL_INIT_GAMECONTROLLER) != 0)
        return false;
    /* Without a display, SDL falls back on a driver that shows nothing. */
    if (SDL_strcmp(SDL_GetCurrentVideoDriver(), "offscreen") == 0 &&
        !SDL_GetHint(SDL_HINT_VIDEODRIVER))
        return SDL_SetError("there is no X11 or Wayland display") == 0;
    return true;
}

static void *open_window(const char *caption, const char **problem) {
    static char message[256];
    window *self = SDL_calloc(1, sizeof *self);
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_RENDER_SCALE_QUALITY, "linear");
    if (self && has_display() &&
        (self->frame = SDL_CreateWindow(caption, SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                        LARGEST_FIRST_WIDTH, LARGEST_FIRST_WIDTH * 9 / 16,
                                        SDL_WINDOW_RESIZABLE)) &&
        (self->renderer = SDL_CreateRenderer(self->frame, -1, 0)))
        return self;
    *problem = SDL_GetErrorMsg(message, sizeof message);
    if (self)
        close_window(self);
    return NULL;
}

static void present(const window *self) {
    SDL_RenderClear(self->renderer);
    if (self->texture)
        SDL_RenderCopy(self->renderer, self->texture, NULL, NULL);
    SDL_RenderPresent(self->renderer);
}

static void resize_texture(window *self, int width, int height) {
    if (self->texture)
        SDL_DestroyTexture(self->texture);
    else if (width < LARGEST_FIRST_WIDTH)
        SDL_SetWindowSize(self->frame, width, height);
    self->texture = SDL_CreateTexture(self->renderer, SDL_PIXELFORMAT_BGR888,
                                      SDL_TEXTUREACCESS_STREAMING, width, height);
    self->width = width;
    self->height = height;
    SDL_RenderSetLogicalSize(self->renderer, width, height);
}

static void show(void *context, const hle_picture *picture) {
    window *self = context;
    if ((int)picture->width != self->width || (int)picture->height != self->height)
        resize_texture(self, (int)picture->width, (int)picture->height);
    SDL_UpdateTexture(self->texture, NULL, picture->pixels, self->width * 4);
    present(self);
}

static bool poll_window(void *context, const hle_pad_output *output, hle_pad_input *input) {
    window *self = context;
    for (SDL_Event event; SDL_PollEvent(&event);) {
        if (event.type == SDL_QUIT ||
            (event.type == SDL_KEYDOWN && event.key.keysym.scancode == SDL_SCANCODE_ESCAPE))
            return false;
        if (event.type == SDL_WINDOWEVENT && event.window.event == SDL_WINDOWEVENT_EXPOSED)
            present(self);
        self->capture_key |= event.type == SDL_KEYDOWN && !event.key.repeat &&
                             event.key.keysym.scancode == SDL_SCANCODE_F12;
        input_handle(&self->devices, &event);
    }
    input_read(&self->devices, input);
    input_write(&self->devices, output);
    return true;
}

static bool take_capture_key(void *context) {
    window *self = context;
    bool pressed = self->capture_key;
    self->capture_key = false;
    return pressed;
}

const window_functions agate_window = {open_window, show, poll_window, take_capture_key,
                                       close_window};
