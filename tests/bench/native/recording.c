#include "recording.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "process.h"

static FILE *open_file(const struct recording_name *name, const char *mode, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%s-%u-wave%u.bin", name->folder, name->workload->name, name->side,
             name->wave_size);
    FILE *file = fopen(path, mode);
    if (file == NULL)
        die("cannot open %s: %s", path, strerror(errno));
    return file;
}

void recording_save(const struct recording_name *name, const struct recording *recording,
                    const void *const *contents) {
    char path[PATH_MAX];
    FILE *file = open_file(name, "wb", path);
    fwrite(recording, sizeof *recording, 1, file);
    for (uint32_t i = 0; i < recording->region_count; i++) {
        if (recording->regions[i].stored != 0)
            fwrite(contents[i], recording->regions[i].stored, 1, file);
    }
    if (ferror(file) || fclose(file) != 0)
        die("cannot write %s: %s", path, strerror(errno));
}

static void load_region(agate_device *device, const agate_mapping *mapping, uint64_t stored,
                        FILE *file, const char *path) {
    agate_error error;
    void *bytes = malloc(stored + 1);
    if (bytes == NULL || stored > mapping->size || fread(bytes, 1, stored, file) != stored)
        die("%s is cut short", path);
    if (agate_map(device, mapping, &error) ||
        (stored != 0 && agate_write(device, mapping->address, bytes, stored, &error)))
        die("%s: %s", path, error.message);
    free(bytes);
}

struct recording recording_load(const struct recording_name *name, agate_device *device) {
    char path[PATH_MAX];
    FILE *file = open_file(name, "rb", path);
    struct recording recording;
    if (fread(&recording, sizeof recording, 1, file) != 1 ||
        recording.region_count > RECORDING_MAX_REGIONS ||
        recording.buffer_count > RECORDING_MAX_BUFFERS ||
        recording.host_bytes != workload_layout(name->workload, name->side).bytes)
        die("%s is not a recording of this build", path);

    /* As the stand-in amdgpu device has it: one memory, with each buffer after the last. */
    uint64_t size = 0;
    for (uint32_t i = 0; i < recording.region_count; i++)
        size += recording.regions[i].size;
    agate_mapping mapping = {.access = AGATE_ACCESS_ALL, .gpu_address_only = true};
    agate_error error;
    if (agate_memory_create(device, -1, size, &mapping.memory, &error))
        die("%s: %s", path, error.message);
    for (uint32_t i = 0; i < recording.region_count; i++) {
        mapping.address = recording.regions[i].address;
        mapping.size = recording.regions[i].size;
        load_region(device, &mapping, recording.regions[i].stored, file, path);
        mapping.offset += mapping.size;
    }
    fclose(file);
    return recording;
}
