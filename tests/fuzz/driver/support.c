#include <ftw.h>
#include <unistd.h>

#include "../fuzz.h"
#include "cli.h"
#include "runtime/core/device.h"

static char *folder;

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_folder(void) {
    if (!folder) {
        folder = cli_format("%s/agate-fuzz-XXXXXX", P_tmpdir);
        require(mkdtemp(folder) != NULL, "there is a scratch folder");
        atexit(remove_folder);
    }
    return folder;
}

const char *fuzz_file(const void *bytes, size_t size) {
    static char *path;
    if (!path)
        path = cli_format("%s/input", fuzz_folder());
    unlink(path);
    FILE *file = fopen(path, "wb");
    require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0,
            "the file is written");
    return path;
}

static void ignore_log(void *context, agate_log_level level, const char *message) {
    (void)context, (void)level, (void)message;
}

agate_device *fuzz_device(void) {
    agate_device *device = NULL;
    agate_device_options options = {.timeout_seconds = 0.1, .log = ignore_log};
    agate_error error;
    require(!agate_device_create(&options, &device, &error), error.message);
    return device;
}

int fuzz_end_device(agate_device *device) {
    static agate_device *volatile running[256]; /* So that they do not count as leaks. */
    static size_t count;
    if (!device->abandoned) {
        agate_device_destroy(device);
        return 0;
    }
    running[count++ % CLI_COUNT(running)] = device;
    return -1;
}
