#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "amdgpu/protocol.h"
#include "amdgpu/server.h"
#include "guest_environment.h"
#include "stats.h"

typedef struct settings {
    uint32_t guest;
    bool discard, stats;
} settings;

static const cli_option options[] = {
    {"guest", CLI_CHOICE, offsetof(settings, guest), "radeonsi|radv|zink",
     .help = "The driver that the program runs on (default radeonsi)"},
    {"discard", CLI_FLAG, offsetof(settings, discard),
     .help = "Run none of its GPU work, to see whether a test notices"},
    {"stats", CLI_FLAG, offsetof(settings, stats), .help = "Say at the end where the time went"},
    {0},
};

/* For the signal handlers. */
static amdgpu_server *_Atomic running_server;
static _Atomic pid_t running_program;

static void handle_signal(int number) {
    int saved = errno;
    pid_t program = running_program;
    amdgpu_server *server = running_server;
    if (number == SIGCHLD) {
        if (server)
            amdgpu_server_wake(server);
    } else if (program) {
        kill(program, number);
    } else {
        _exit(128 + number);
    }
    errno = saved;
}

static void install_signal_handlers(void) {
    static const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = handle_signal, .sa_flags = SA_RESTART}, old;
    for (size_t i = 0; i < CLI_COUNT(numbers); i++)
        if (numbers[i] == SIGCHLD ||
            (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN))
            sigaction(numbers[i], &action, NULL);
}

static bool has_ended(pid_t program, int *wait_status) {
    bool ended = waitpid(program, wait_status, WNOHANG) != 0;
    if (ended)
        running_program = 0;
    return ended;
}

/* A program ends itself at its next use of the failed device, after flushing its output. */
static void stop_program(pid_t program) {
    enum {
        TICKS_A_SECOND = 100
    };
    const struct timespec tick = {.tv_nsec = 1000000000 / TICKS_A_SECOND};
    for (int ticks = 0; !has_ended(program, NULL); ticks++) {
        if (ticks == TICKS_A_SECOND || ticks == 3 * TICKS_A_SECOND)
            kill(program, ticks == TICKS_A_SECOND ? SIGTERM : SIGKILL);
        nanosleep(&tick, NULL);
    }
}

static agate_status serve_program(amdgpu_server *server, char *const *arguments,
                                  char *const *variables, int *wait_status, agate_error *error) {
    running_server = server;
    install_signal_handlers();
    pid_t program;
    int problem = posix_spawnp(&program, arguments[0], NULL, NULL, arguments, variables);
    if (problem)
        return agate_fail(error, AGATE_BAD_INPUT, "cannot run %s: %s", arguments[0],
                          strerror(problem));
    running_program = program;
    while (!has_ended(program, wait_status)) {
        if (amdgpu_server_step(server, error)) {
            stop_program(program);
            return error->status;
        }
    }
    return amdgpu_server_finish(server, error);
}

static int judge(const amdgpu_server *server, const char *name, int wait_status,
                 agate_error *error) {
    if (WIFSIGNALED(wait_status)) {
        agate_fail(error, AGATE_GUEST_FAULT, "%s ended on a signal: %s", name,
                   strsignal(WTERMSIG(wait_status)));
        return 128 + WTERMSIG(wait_status);
    }
    if (amdgpu_server_submit_count(server) == 0)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "%s ended with status %d and made no submit, so nothing ran on Agate. "
                          "OpenGL in an X window needs --guest zink",
                          name, WEXITSTATUS(wait_status));
    return WEXITSTATUS(wait_status);
}

static void print_stats(agate_device *device, bool json) {
    agate_stats totals;
    agate_device_stats(device, &totals);
    if (json)
        cli_print_json(json_pack("{s:o}", "stats", stats_json(&totals)));
    else
        stats_print(&(agate_stats){0}, &totals, 1, "run");
}

static int run(const cli_invocation *invocation, agate_error *error) {
    const settings *chosen = invocation->settings;
    char *const *arguments = invocation->operands.items;
    agate_device *device = NULL;
    amdgpu_server *server = NULL;
    int wait_status = 0;

    /* The environment is copied first, since making a device may add settings for its layers. */
    cli_list variables;
    int status = guest_environment_make(chosen->guest ? chosen->guest - 1 : GUEST_RADEONSI,
                                        &variables, error);
    if (!status && !chosen->discard)
        status = agate_device_create(&invocation->device, &device, error);
    if (!status)
        status = amdgpu_server_create(device, &server, error);
    if (!status) {
        guest_environment_set(&variables, AMDGPU_SOCKET_VARIABLE, amdgpu_server_name(server));
        status = serve_program(server, arguments, variables.items, &wait_status, error);
    }
    if (!status && device)
        status = agate_finish_capture(device, error);
    if (!status && device)
        status = agate_device_status(device, error);
    if (!status)
        status = judge(server, arguments[0], wait_status, error);

    if (chosen->stats && device)
        print_stats(device, invocation->json);

    running_server = NULL;
    if (device)
        agate_device_destroy(device);
    amdgpu_server_destroy(server);
    guest_environment_free(&variables);
    return status;
}

const cli_command exec_command = {
    .name = "exec",
    .operands = "-- PROGRAM...",
    .summary = "Run an OpenGL or Vulkan program on Mesa's AMD drivers, over Agate",
    .example = "agate exec --guest radv -- vkcube",
    .min_operands = 1,
    .max_operands = CLI_ANY,
    .options = options,
    .settings_size = sizeof(settings),
    .runs_work = true,
    .wraps_program = true,
    .run = run,
};
