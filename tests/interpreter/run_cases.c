/* interpret_cases CASE.json...: `agate dispatch`, on the interpreter. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/launch.h"

static void run_file(launcher *device, const char *path, size_t counts[2]) {
    agate_error error;
    case_file file;
    code_object object = {0};
    agate_status status = case_file_read(path, &file, &error);
    if (!status) {
        char *code = cli_format("%.*s%s", (int)(strrchr(path, '/') + 1 - path), path, file.code);
        status = code_object_read(code, &object, &error);
        free(code);
    }
    if (status) {
        printf("FAIL %s\n", error.message);
        counts[1]++;
    }
    for (size_t i = 0; !status && i < file.run_count; i++) {
        device->stopped = false;
        bool failed = launcher_run(device, &object, &file.runs[i], &error);
        if (failed)
            printf("FAIL %s: %s: %s\n", path, file.runs[i].name, error.message);
        agate_unmap(device->device, 0, UINT64_MAX, NULL);
        counts[failed]++;
    }
    code_object_free(&object);
    case_file_free(&file);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        printf("skipped: there are no cases\n");
        return 77;
    }
    launcher device;
    agate_error error;
    launcher_open(&device, NULL, &error);
    size_t counts[2] = {0};
    for (int i = 1; i < argc; i++)
        run_file(&device, argv[i], counts);
    agate_device_destroy(device.device);
    printf("%zu passed, %zu failed\n", counts[0], counts[1]);
    return counts[1] != 0;
}
