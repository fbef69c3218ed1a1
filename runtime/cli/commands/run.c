#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "files.h"
#include "hle/hle.h"
#include "stats.h"
#include "window/window.h"

typedef struct settings {
    bool headless, unpaced, stats;
    uint32_t frames;
    const char *screenshot, *data;
    cli_list arguments;
} settings;

static const cli_option options[] = {
    {"headless", CLI_FLAG, offsetof(settings, headless), .help = "Open no window"},
    {"frames", CLI_NUMBER, offsetof(settings, frames), "N", .help = "Stop after this many flips",
     .minimum = 1},
    {"screenshot", CLI_TEXT, offsetof(settings, screenshot), "FILE",
     .help = "Write the last picture as a PNG"},
    {"unpaced", CLI_FLAG, offsetof(settings, unpaced),
     .help = "Flip as soon as a frame is drawn, not 59.94 times a second"},
    {"stats", CLI_FLAG, offsetof(settings, stats),
     .help = "Say where a frame's time goes: for the first, and then every 60"},
    {"data", CLI_TEXT, offsetof(settings, data), "FOLDER",
     .help = "Keep the title's files here (default ~/.local/share/agate/TITLE_ID)"},
    {"arg", CLI_LIST, offsetof(settings, arguments), "TEXT",
     .help = "Pass an argument to the title's main function"},
    {0},
};

typedef struct screen {
    const window_functions *functions; /* NULL when headless. */
    void *window;
    agate_device *device;
    agate_stats reported; /* With --stats, as of the last line. */
    uint32_t flips, reported_flips;
    const char *renderdoc_path; /* If F12 takes the capture. */
    uint32_t flips_to_capture;
} screen;

static volatile sig_atomic_t interrupted;

static void note_interrupt(int number) {
    (void)number;
    interrupted = 1;
}

/* The first signal ends the run as closing the window does, so that the screenshot and the capture
 * are written. The second has its usual effect. */
static void catch_interrupts(void) {
    static const int numbers[] = {SIGINT, SIGTERM};
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART | SA_RESETHAND};
    struct sigaction old;
    for (size_t i = 0; i < CLI_COUNT(numbers); i++)
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

static agate_status open_screen(screen *self, const char *caption, agate_error *error) {
    char *path = cli_installed_path(WINDOW_MODULE);
    void *module = dlopen(path, RTLD_NOW);
    free(path);
    self->functions = module ? dlsym(module, "agate_window") : NULL;
    const char *problem = dlerror();
    if (self->functions && (self->window = self->functions->open(caption, &problem)))
        return AGATE_OK;
    return agate_fail(error, AGATE_BAD_INPUT, "cannot open a window: %s; --headless needs none",
                      problem);
}

/* A title draws ahead of the display, so only two flips surely enclose a whole frame. */
static void serve_capture_key(screen *self) {
    if (self->flips_to_capture) {
        if (--self->flips_to_capture == 0 && !agate_renderdoc_mark(self->device, false, NULL))
            fprintf(stderr, "agate: wrote %s\n", self->renderdoc_path);
    } else if (self->functions->take_capture_key(self->window)) {
        agate_renderdoc_mark(self->device, true, NULL);
        self->flips_to_capture = 2;
    }
}

static void show_picture(void *context, const hle_picture *picture) {
    screen *self = context;
    self->functions->show(self->window, picture);
    if (self->renderdoc_path)
        serve_capture_key(self);
}

static void report_frames(screen *self) {
    agate_stats now;
    agate_device_stats(self->device, &now);
    if (self->flips > self->reported_flips)
        stats_print(&self->reported, &now, self->flips - self->reported_flips, "frame");
    self->reported = now;
    self->reported_flips = self->flips;
}

/* The first frame stands alone, because it compiles. */
static void count_flip(void *context) {
    enum {
        FRAMES_A_LINE = 60
    };
    screen *self = context;
    if (self->flips++ % FRAMES_A_LINE == 0)
        report_frames(self);
}

static bool poll_screen(void *context, const hle_pad_output *output, hle_pad_input *input) {
    const screen *self = context;
    return !interrupted && (!self->window || self->functions->poll(self->window, output, input));
}

static char *data_folder(const settings *chosen, const hle_title *title) {
    const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    if (chosen->data)
        return cli_format("%s", chosen->data);
    if (data && *data)
        return cli_format("%s/agate/%s", data, hle_title_id(title));
    return home && *home ? cli_format("%s/.local/share/agate/%s", home, hle_title_id(title)) : NULL;
}

static agate_status write_screenshot(const char *path, const hle_picture *picture,
                                     agate_error *error) {
    if (!picture->pixels)
        return agate_fail(error, AGATE_WRONG_RESULT, "%s: not written; the title never flipped",
                          path);
    return file_write_png(path, picture, error);
}

static void summarise(const hle_title *title, agate_device *device, const hle_result *result,
                      bool json) {
    const char *mode =
        agate_device_memory_mode(device) == AGATE_MEMORY_IMPORT ? "import" : "mirror";
    if (json) {
        cli_print_json(json_pack("{s:i, s:o, s:o, s:s, s:I, s:f, s:f, s:f}", "status", AGATE_OK,
                                 "title", cli_json_text(hle_title_name(title)), "device",
                                 cli_json_text(agate_device_name(device)), "memory", mode, "frames",
                                 (json_int_t)result->frames, "first_frame_seconds",
                                 result->first_frame_seconds, "mean_frame_seconds",
                                 result->mean_frame_seconds, "worst_frame_seconds",
                                 result->worst_frame_seconds));
    } else if (result->frames > 1) {
        fprintf(stderr,
                "%u frames on %s (%s memory): the first after %.2f s, then %.2f ms each (%.1f a "
                "second), %.2f ms at worst\n",
                result->frames, agate_device_name(device), mode, result->first_frame_seconds,
                result->mean_frame_seconds * 1e3, 1 / result->mean_frame_seconds,
                result->worst_frame_seconds * 1e3);
    }
}

static agate_status play(const cli_invocation *invocation, hle_title *title, agate_device *device,
                         screen *shown, agate_error *error) {
    const settings *chosen = invocation->settings;
    char *folder = data_folder(chosen, title);
    hle_options how = {.data_folder = folder,
                       .arguments = chosen->arguments.items,
                       .frames = chosen->frames,
                       .unpaced = chosen->unpaced,
                       .keep_picture = chosen->screenshot,
                       .trace = invocation->device.trace,
                       .print_to_stderr = invocation->json,
                       .flipped = chosen->stats ? count_flip : NULL,
                       .show = shown->window ? show_picture : NULL,
                       .poll = poll_screen,
                       .context = shown};
    hle_result result;
    shown->device = device;
    if (shown->renderdoc_path)
        fputs("agate: press F12 to have RenderDoc capture a frame\n", stderr);
    catch_interrupts();
    agate_status status = hle_run(title, device, &how, &result, error);
    report_frames(shown);
    if (!status)
        status = agate_finish_capture(device, error);
    /* The last picture before a failure is worth having, but must not hide that failure. */
    if (chosen->screenshot && status)
        write_screenshot(chosen->screenshot, &result.picture, NULL);
    else if (chosen->screenshot)
        status = write_screenshot(chosen->screenshot, &result.picture, error);
    if (!status)
        summarise(title, device, &result, invocation->json);
    free(result.picture.pixels);
    free(folder);
    return status;
}

static int run(const cli_invocation *invocation, agate_error *error) {
    const settings *chosen = invocation->settings;
    const char *path = invocation->operands.items[0];
    if (chosen->screenshot && file_check_distinct(path, chosen->screenshot, error))
        return error->status;
    hle_title *title;
    if (hle_title_open(path, &title, error))
        return error->status;

    screen shown = {0};
    agate_device *device = NULL;
    agate_status status = hle_prepare(error);
    agate_device_options device_options = invocation->device;
    device_options.resolves_faults = true;
    device_options.renderdoc_waits = !chosen->headless && !chosen->frames;
    if (device_options.renderdoc_waits)
        shown.renderdoc_path = device_options.renderdoc_path;
    if (!status)
        status = agate_device_create(&device_options, &device, error);
    /* A driver from outside the system may need newer libraries than a window would load. */
    if (!status && !chosen->headless)
        status = open_screen(&shown, hle_title_name(title), error);
    if (!status)
        status = play(invocation, title, device, &shown, error);
    else
        hle_title_close(title);
    agate_device_destroy(device);
    if (shown.window)
        shown.functions->close(shown.window);
    return status;
}

const cli_command run_command = {
    .name = "run",
    .operands = "TITLE",
    .summary = "Run a title: a folder, an eboot.bin or an ELF file",
    .example = "agate run build/titles/sample --headless --frames 30 --screenshot sample.png",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .settings_size = sizeof(settings),
    .runs_work = true,
    .run = run,
};
