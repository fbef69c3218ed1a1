#include "module.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static agate_status read_descriptor(guest_module *module, int descriptor, agate_error *error) {
    struct stat facts;
    if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode))
        return agate_fail(error, AGATE_BAD_INPUT, "not a regular file");
    if (facts.st_size == 0)
        return agate_fail(error, AGATE_BAD_INPUT, "the file is empty");
    void *file = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (file == MAP_FAILED)
        return agate_fail(error, AGATE_BAD_INPUT, "%s", strerror(errno));
    agate_status status = container_read(module, file, (size_t)facts.st_size, error);
    munmap(file, (size_t)facts.st_size);
    return status ? status : dynamic_read(module, error);
}

static agate_status read_file(guest_module *module, agate_error *error) {
    int descriptor = open(module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return agate_fail(error, AGATE_BAD_INPUT, "%s", strerror(errno));
    agate_status status = read_descriptor(module, descriptor, error);
    close(descriptor);
    return status;
}

agate_status module_open(const char *path, guest_module **module, agate_error *error) {
    guest_module *opened = hle_allocate(1, sizeof *opened);
    opened->path = hle_format("%s", path);
    opened->file_name = basename(opened->path);
    agate_error cause;
    if (read_file(opened, &cause) != AGATE_OK) {
        module_close(opened);
        return agate_fail(error, cause.status, "%s: %s", path, cause.message);
    }
    *module = opened;
    return AGATE_OK;
}

void module_close(guest_module *module) {
    free(module->needed);
    free(module->exports);
    free(module->symbols);
    free(module->segments);
    if (module->image)
        munmap(module->image, module->size);
    free(module->path);
    free(module);
}

const Elf64_Phdr *module_segment(const guest_module *module, uint32_t type) {
    for (uint32_t i = 0; i < module->segment_count; i++)
        if (module->segments[i].p_type == type)
            return &module->segments[i];
    return NULL;
}
