#include "trial.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_ARGUMENTS = 32
};

typedef struct arguments {
    char *items[MAX_ARGUMENTS];
    size_t count;
} arguments;

/* Takes the text over. */
static void add(arguments *list, char *text) {
    list->items[list->count++] = text;
}

static void add_if(arguments *list, bool wanted, const char *text) {
    if (wanted)
        add(list, cli_format("%s", text));
}

static void free_arguments(arguments *list) {
    while (list->count)
        free(list->items[--list->count]);
}

static void add_options(arguments *list, const agate_device_options *options) {
    static const char *const modes[] = {"",    "core",     "sync",     "core,sync",
                                        "gpu", "core,gpu", "sync,gpu", "core,sync,gpu"};
    add_if(list, options->no_workarounds, "--no-workarounds");
    if (options->skipped_workaround)
        add(list, cli_format("--skip-workaround=%s", options->skipped_workaround));
    if (options->validate)
        add(list, cli_format("--validate=%s", modes[options->validate % CLI_COUNT(modes)]));
    add_if(list, options->exact, "--exact");
    add_if(list, options->wide_lanes, "--lanes=wide");
    add_if(list, options->memory == AGATE_MEMORY_IMPORT, "--memory=import");
    add_if(list, options->memory == AGATE_MEMORY_MIRROR, "--memory=mirror");
    add_if(list, options->debug_info, "--debug-info");
}

agate_status trial_check_options(const agate_device_options *options, agate_error *error) {
    if (options->capture_path || options->renderdoc_path || options->dump_folder || options->trace)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "this command makes many runs; give --capture, --renderdoc, "
                          "--dump-shaders and --trace to agate replay");
    return AGATE_OK;
}

char *options_as_text(const agate_device_options *options) {
    arguments list = {0};
    add_options(&list, options);
    char *text = cli_format("%s", list.count ? list.items[0] : "");
    for (size_t i = 1; i < list.count; i++) {
        char *longer = cli_format("%s %s", text, list.items[i]);
        free(text);
        text = longer;
    }
    free_arguments(&list);
    return text;
}

static void make_command(arguments *list, const char *path, const agate_device_options *options,
                         const char *const *extra) {
    static const char *const always[] = {"agate", "replay", "--json", "--no-cache"};
    for (size_t i = 0; i < CLI_COUNT(always); i++)
        add_if(list, true, always[i]);
    add_options(list, options);
    add_if(list, !options->exact, "--no-exact");
    if (options->device)
        add(list, cli_format("--device=%s", options->device));
    if (options->timeout_seconds)
        add(list, cli_format("--timeout=%g", options->timeout_seconds));
    if (options->replacement_folder)
        add(list, cli_format("--replace-shaders=%s", options->replacement_folder));
    while (extra && *extra)
        add_if(list, true, *extra++);
    add_if(list, true, "--");
    add_if(list, true, path);
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* It dies with this process, and leaves no core: crashing is what it is for. */
static _Noreturn void become_replay(char *const *command, int output) {
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (dup2(output, STDOUT_FILENO) >= 0 && dup2(null, STDIN_FILENO) >= 0 &&
        dup2(null, STDERR_FILENO) >= 0)
        execv("/proc/self/exe", command);
    _exit(AGATE_BAD_INPUT);
}

/* False if the deadline came first. */
static bool collect(int input, double deadline, FILE *output) {
    for (;;) {
        if (deadline && seconds_now() > deadline)
            return false;
        if (poll(&(struct pollfd){input, POLLIN, 0}, 1, 100) <= 0)
            continue;
        char bytes[4096];
        ssize_t size = TEMP_FAILURE_RETRY(read(input, bytes, sizeof bytes));
        if (size <= 0)
            return true;
        fwrite(bytes, 1, (size_t)size, output);
    }
}

/* Takes the message over. */
static trial failed(agate_status status, const char *kind, char *message) {
    trial made = {status,
                  json_pack("{s:i, s:s, s:s, s:s}", "status", status, "kind", kind, "cause",
                            message, "error", message),
                  0};
    free(message);
    return made;
}

/* A driver or a layer may have printed before the report. */
static trial interpret(const char *output, int wait_status) {
    if (WIFSIGNALED(wait_status))
        return failed(AGATE_HANG, "crash",
                      cli_format("the process died of SIG%s", sigabbrev_np(WTERMSIG(wait_status))));
    const char *start = strstr(output, "{\n  \"status\"");
    json_t *report = start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    int status = WEXITSTATUS(wait_status);
    if (!report || status > AGATE_HANG) {
        json_decref(report);
        return failed(AGATE_HANG, "crash",
                      cli_format("the process exited with %d and no report", status));
    }
    if (status && !json_object_get(report, "kind"))
        json_object_set_new(report, "kind", json_string("error"));
    return (trial){(agate_status)status, report, 0};
}

static trial watch(pid_t child, int input, double deadline) {
    char *output = NULL;
    size_t size;
    FILE *stream = open_memstream(&output, &size);
    bool ended = stream && collect(input, deadline, stream);
    if (!ended)
        kill(child, SIGKILL);
    int wait_status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &wait_status, 0));
    if (stream)
        fclose(stream);
    trial ran = ended ? interpret(output, wait_status)
                      : failed(AGATE_HANG, "stuck", cli_format("the replay did not end"));
    free(output);
    return ran;
}

trial trial_run(const char *path, const agate_device_options *options, const char *const *extra,
                double patience) {
    arguments command = {0};
    make_command(&command, path, options, extra);
    double start = seconds_now();
    int ends[2] = {-1, -1};
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    int problem = errno;
    if (child == 0)
        become_replay(command.items, ends[1]);
    close(ends[1]);
    trial ran = child > 0 ? watch(child, ends[0], patience ? start + patience : 0)
                          : failed(AGATE_BAD_INPUT, "error",
                                   cli_format("cannot start a replay: %s", strerror(problem)));
    close(ends[0]);
    free_arguments(&command);
    ran.seconds = seconds_now() - start;
    return ran;
}

void trial_free(trial *ran) {
    json_decref(ran->report);
    ran->report = NULL;
}

const char *trial_text(const trial *ran, const char *key, const char *member) {
    const json_t *value = json_object_get(ran->report, key);
    const char *text = json_string_value(member ? json_object_get(value, member) : value);
    return text ? text : "";
}

char *trial_summary(const trial *ran) {
    const char *error = trial_text(ran, "error", NULL);
    return cli_format("%.*s", (int)strcspn(error, "\n"), error);
}
