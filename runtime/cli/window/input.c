#include "input.h"

enum {
    TRIGGER_PRESSED = 64,
    RUMBLE_MILLISECONDS = 250, /* Renewed at every refresh, so it stops if the program does. */
};

static const struct {
    uint32_t bit;
    SDL_Scancode key;
    SDL_GameControllerButton button;
} buttons[] = {
    {HLE_BUTTON_UP, SDL_SCANCODE_UP, SDL_CONTROLLER_BUTTON_DPAD_UP},
    {HLE_BUTTON_DOWN, SDL_SCANCODE_DOWN, SDL_CONTROLLER_BUTTON_DPAD_DOWN},
    {HLE_BUTTON_LEFT, SDL_SCANCODE_LEFT, SDL_CONTROLLER_BUTTON_DPAD_LEFT},
    {HLE_BUTTON_RIGHT, SDL_SCANCODE_RIGHT, SDL_CONTROLLER_BUTTON_DPAD_RIGHT},
    {HLE_BUTTON_CROSS, SDL_SCANCODE_Z, SDL_CONTROLLER_BUTTON_A},
    {HLE_BUTTON_CIRCLE, SDL_SCANCODE_X, SDL_CONTROLLER_BUTTON_B},
    {HLE_BUTTON_SQUARE, SDL_SCANCODE_C, SDL_CONTROLLER_BUTTON_X},
    {HLE_BUTTON_TRIANGLE, SDL_SCANCODE_V, SDL_CONTROLLER_BUTTON_Y},
    {HLE_BUTTON_L1, SDL_SCANCODE_Q, SDL_CONTROLLER_BUTTON_LEFTSHOULDER},
    {HLE_BUTTON_R1, SDL_SCANCODE_E, SDL_CONTROLLER_BUTTON_RIGHTSHOULDER},
    {HLE_BUTTON_L3, SDL_SCANCODE_F, SDL_CONTROLLER_BUTTON_LEFTSTICK},
    {HLE_BUTTON_R3, SDL_SCANCODE_H, SDL_CONTROLLER_BUTTON_RIGHTSTICK},
    {HLE_BUTTON_OPTIONS, SDL_SCANCODE_RETURN, SDL_CONTROLLER_BUTTON_START},
    {HLE_BUTTON_TOUCH_PAD, SDL_SCANCODE_SPACE, SDL_CONTROLLER_BUTTON_TOUCHPAD},
};

static const struct {
    SDL_Scancode less, more;
    SDL_GameControllerAxis axis;
} sticks[] = {
    {SDL_SCANCODE_A, SDL_SCANCODE_D, SDL_CONTROLLER_AXIS_LEFTX},
    {SDL_SCANCODE_W, SDL_SCANCODE_S, SDL_CONTROLLER_AXIS_LEFTY},
    {SDL_SCANCODE_J, SDL_SCANCODE_L, SDL_CONTROLLER_AXIS_RIGHTX},
    {SDL_SCANCODE_I, SDL_SCANCODE_K, SDL_CONTROLLER_AXIS_RIGHTY},
};

static const struct {
    uint32_t bit;
    SDL_Scancode key;
    SDL_GameControllerAxis axis;
} triggers[] = {
    {HLE_BUTTON_L2, SDL_SCANCODE_1, SDL_CONTROLLER_AXIS_TRIGGERLEFT},
    {HLE_BUTTON_R2, SDL_SCANCODE_3, SDL_CONTROLLER_AXIS_TRIGGERRIGHT},
};

static void choose_controller(input_devices *devices) {
    if (devices->controller && SDL_GameControllerGetAttached(devices->controller))
        return;
    if (devices->controller)
        SDL_GameControllerClose(devices->controller);
    devices->controller = NULL;
    devices->output = (hle_pad_output){0};
    for (int i = 0; !devices->controller && i < SDL_NumJoysticks(); i++)
        devices->controller = SDL_GameControllerOpen(i);
}

void input_handle(input_devices *devices, const SDL_Event *event) {
    if (event->type == SDL_KEYDOWN)
        devices->tapped[event->key.keysym.scancode] = true;
    else if (event->type == SDL_CONTROLLERDEVICEADDED || event->type == SDL_CONTROLLERDEVICEREMOVED)
        choose_controller(devices);
}

static bool is_down(const input_devices *devices, SDL_Scancode key) {
    return devices->tapped[key] || SDL_GetKeyboardState(NULL)[key];
}

static int axis_position(const input_devices *devices, SDL_GameControllerAxis axis) {
    return devices->controller ? SDL_GameControllerGetAxis(devices->controller, axis) : 0;
}

void input_read(input_devices *devices, hle_pad_input *input) {
    input->buttons = 0;
    for (size_t i = 0; i < SDL_arraysize(buttons); i++)
        if (is_down(devices, buttons[i].key) ||
            (devices->controller &&
             SDL_GameControllerGetButton(devices->controller, buttons[i].button)))
            input->buttons |= buttons[i].bit;
    for (size_t i = 0; i < SDL_arraysize(sticks); i++) {
        int keys = is_down(devices, sticks[i].more) - is_down(devices, sticks[i].less);
        int position = keys ? keys * INT16_MAX : axis_position(devices, sticks[i].axis);
        input->sticks[i] = (uint8_t)((position - INT16_MIN) / 256);
    }
    for (size_t i = 0; i < SDL_arraysize(triggers); i++) {
        input->triggers[i] = is_down(devices, triggers[i].key)
                                 ? UINT8_MAX
                                 : (uint8_t)(axis_position(devices, triggers[i].axis) / 128);
        if (input->triggers[i] >= TRIGGER_PRESSED)
            input->buttons |= triggers[i].bit;
    }
    SDL_zeroa(devices->tapped);
}

void input_write(input_devices *devices, const hle_pad_output *output) {
    if (!devices->controller)
        return;
    SDL_GameControllerRumble(devices->controller, output->motors[0] * 257, output->motors[1] * 257,
                             RUMBLE_MILLISECONDS);
    if (SDL_memcmp(output->light, devices->output.light, sizeof output->light) != 0)
        SDL_GameControllerSetLED(devices->controller, output->light[0], output->light[1],
                                 output->light[2]);
    devices->output = *output;
}
