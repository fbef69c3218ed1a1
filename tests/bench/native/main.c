/* Times each workload on the host's driver directly, and as RADV compiled it through Agate. */
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "job.h"
#include "process.h"
#include "recording.h"

enum {
    WAVE_SIZES = 2,
    TIMEOUT_SECONDS = 120
};

static const char usage[] =
    "usage: bench_native [OPTION...] FOLDER [WORKLOAD...]\n"
    "  FOLDER                  What bench_native_record made\n"
    "  --device TEXT           Part of a device's or driver's name\n"
    "  --small, --large        The default is small on a software driver, and large on a GPU\n"
    "  --memory import|mirror  These are for Agate's runs\n"
    "  --no-guards             No breadcrumbs or loop guard, to show what they cost\n"
    "  --dump-shaders FOLDER, --replace-shaders FOLDER\n"
    "  --validate";

/* What children hand back. */
struct shared {
    char device[1024];
    bool software;
    double milliseconds;
};

struct bench {
    agate_device_options options;
    struct recording_name run;
    struct shared *shared;
    void *expected; /* The result of the direct run, also shared. */
};

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_milliseconds(const void *host_bytes, double tick_nanoseconds) {
    const uint64_t *ticks = host_bytes;
    double times[REPETITIONS];
    for (size_t i = 0; i < REPETITIONS; i++) {
        if (ticks[2 * i + 1] <= ticks[2 * i])
            die("the timestamps around repetition %zu do not ascend", i);
        times[i] = (double)(ticks[2 * i + 1] - ticks[2 * i]) * tick_nanoseconds / 1e6;
    }
    qsort(times, REPETITIONS, sizeof times[0], ascending);
    return times[REPETITIONS / 2];
}

static agate_device *open_agate(const struct bench *bench) {
    agate_device *device;
    agate_error error;
    if (agate_device_create(&bench->options, &device, &error))
        die("%s", error.message);
    return device;
}

static void find_device(void *context) {
    const struct bench *bench = context;
    struct shared *shared = bench->shared;
    snprintf(shared->device, sizeof shared->device, "%s", agate_device_name(open_agate(bench)));
    struct gpu gpu = {0};
    gpu_open(&gpu, shared->device);
    shared->software = gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

static void run_directly(void *context) {
    const struct bench *bench = context;
    const struct layout layout = workload_layout(bench->run.workload, bench->run.side);
    struct gpu gpu = {0};
    gpu_open(&gpu, bench->shared->device);
    const struct job job = job_create(&gpu, bench->run.workload, bench->run.side);
    workload_make_source(bench->run.workload, bench->run.side, job.host_bytes + layout.source);
    job_run(&gpu, &job);
    memcpy(bench->expected, job.host_bytes + layout.result, layout.result_bytes);
    bench->shared->milliseconds =
        median_milliseconds(job.host_bytes, gpu.properties.limits.timestampPeriod);
}

static void run_through_agate(void *context) {
    const struct bench *bench = context;
    const struct workload *workload = bench->run.workload;
    const struct layout layout = workload_layout(workload, bench->run.side);
    agate_device *device = open_agate(bench);
    const struct recording recording = recording_load(&bench->run, device);
    uint8_t *bytes = shared_memory(layout.bytes);
    workload_make_source(workload, bench->run.side, bytes + layout.source);

    const agate_submit_info submit = {.buffers = recording.buffers,
                                      .buffer_count = recording.buffer_count};
    agate_queue *queue;
    uint64_t serial;
    agate_error error;
    if (agate_write(device, recording.host_address + layout.source, bytes + layout.source,
                    layout.source_bytes, &error) ||
        agate_queue_create(device, AGATE_QUEUE_GRAPHICS, &queue, &error) ||
        agate_submit(queue, &submit, &serial, &error) || agate_wait(queue, serial, &error) ||
        agate_read(device, recording.host_address, bytes, layout.source, &error) ||
        agate_device_status(device, &error))
        die("%s, wave%u: %s", workload->name, bench->run.wave_size, error.message);
    if (!workload_results_agree(workload, layout.result_bytes, bench->expected,
                                bytes + layout.result))
        die("%s, wave%u: the result is wrong", workload->name, bench->run.wave_size);
    bench->shared->milliseconds = median_milliseconds(bytes, recording.tick_nanoseconds);
}

/* NAN if the run failed. */
static double measure(struct bench *bench, void (*run)(void *context)) {
    return run_in_child(run, bench) ? bench->shared->milliseconds : NAN;
}

static void print_cell(double value, int decimals) {
    if (isnan(value))
        printf(" %9s |", "failed");
    else
        printf(" %9.*f |", decimals, value);
}

/* Adds the logarithm of each ratio to its sum. */
static void run_row(struct bench *bench, double log_sums[WAVE_SIZES]) {
    const double direct = measure(bench, run_directly);
    double translated[WAVE_SIZES];
    for (int i = 0; i < WAVE_SIZES; i++) {
        bench->run.wave_size = 32U << i;
        translated[i] = isnan(direct) ? NAN : measure(bench, run_through_agate);
        log_sums[i] += log(translated[i] / direct);
    }
    printf("| %-14s |", bench->run.workload->name);
    print_cell(direct, 3);
    for (int i = 0; i < WAVE_SIZES; i++) {
        print_cell(translated[i], 3);
        print_cell(translated[i] / direct, 2);
    }
    putchar('\n');
}

static void parse_options(int count, char **arguments, struct bench *bench) {
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'},
        {"memory", required_argument, NULL, 'm'},
        {"small", no_argument, NULL, 's'},
        {"large", no_argument, NULL, 'l'},
        {"no-guards", no_argument, NULL, 'g'},
        {"validate", no_argument, NULL, 'v'},
        {"replace-shaders", required_argument, NULL, 'R'},
        {"dump-shaders", required_argument, NULL, 'D'},
        {0},
    };
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        if (option == 'd')
            bench->options.device = optarg;
        else if (option == 'm' && strcmp(optarg, "import") == 0)
            bench->options.memory = AGATE_MEMORY_IMPORT;
        else if (option == 'm' && strcmp(optarg, "mirror") == 0)
            bench->options.memory = AGATE_MEMORY_MIRROR;
        else if (option == 's' || option == 'l')
            bench->run.side = option == 's' ? SMALL_SIDE : LARGE_SIDE;
        else if (option == 'D')
            bench->options.dump_folder = optarg;
        else if (option == 'R')
            bench->options.replacement_folder = optarg;
        else if (option == 'g')
            bench->options.no_guards = true;
        else if (option == 'v')
            bench->options.validate = AGATE_VALIDATE_CORE | AGATE_VALIDATE_SYNC;
        else
            die("%s", usage);
    }
    if (optind == count)
        die("%s", usage);
    bench->run.folder = arguments[optind++];
}

static const struct workload *find_workload(const char *name) {
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        if (strcmp(workloads[i].name, name) == 0)
            return &workloads[i];
    }
    die("there is no workload called '%s'", name);
}

int main(int count, char **arguments) {
    struct bench bench = {.options.timeout_seconds = TIMEOUT_SECONDS,
                          .shared = shared_memory(sizeof *bench.shared)};
    parse_options(count, arguments, &bench);
    if (!run_in_child(find_device, &bench))
        return 2;
    if (bench.run.side == 0)
        bench.run.side = bench.shared->software ? SMALL_SIDE : LARGE_SIDE;
    bench.expected = shared_memory((size_t)16 * bench.run.side * bench.run.side);

    printf("%s, side %u. Milliseconds by GPU timestamps, the median of %d.\n\n"
           "| Workload       |    Direct |    Wave32 |     Ratio |    Wave64 |     Ratio |\n"
           "|----------------|----------:|----------:|----------:|----------:|----------:|\n",
           bench.shared->device, bench.run.side, REPETITIONS);
    double log_sums[WAVE_SIZES] = {0};
    const int rows = optind < count ? count - optind : WORKLOAD_COUNT;
    for (int i = 0; i < rows; i++) {
        bench.run.workload = optind < count ? find_workload(arguments[optind + i]) : &workloads[i];
        run_row(&bench, log_sums);
    }
    printf("| Geometric mean | %9s |", "");
    for (int i = 0; i < WAVE_SIZES; i++) {
        printf(" %9s |", "");
        print_cell(exp(log_sums[i] / rows), 2);
    }
    putchar('\n');
    return isnan(log_sums[0] + log_sums[1]);
}
