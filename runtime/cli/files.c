#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static agate_status fail_with_errno(const char *path, agate_error *error) {
    return agate_fail(error, AGATE_BAD_INPUT, "%s: %s", path, strerror(errno));
}

static agate_status stat_regular(const char *path, struct stat *found, agate_error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_with_errno(path, error);
    if (!S_ISREG(status.st_mode))
        return agate_fail(error, AGATE_BAD_INPUT, "%s: %s", path,
                          S_ISDIR(status.st_mode) ? "is a folder, not a file"
                                                  : "not a regular file");
    *found = status;
    return AGATE_OK;
}

agate_status file_check_regular(const char *path, agate_error *error) {
    return stat_regular(path, &(struct stat){0}, error);
}

agate_status file_read(const char *path, size_t limit, file_bytes *file, agate_error *error) {
    *file = (file_bytes){0};
    struct stat status = {0};
    if (stat_regular(path, &status, error))
        return AGATE_BAD_INPUT;
    size_t size = (size_t)status.st_size;
    if (size == 0)
        return agate_fail(error, AGATE_BAD_INPUT, "%s: the file is empty", path);
    if (size > limit)
        return agate_fail(error, AGATE_BAD_INPUT, "%s: %zu bytes is over the limit of %zu MiB",
                          path, size, limit >> 20);

    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return fail_with_errno(path, error);
    uint8_t *bytes = cli_allocate(size, 1);
    bool whole = fread(bytes, 1, size, stream) == size;
    fclose(stream);
    if (!whole) {
        free(bytes);
        return agate_fail(error, AGATE_BAD_INPUT, "%s: cannot read the whole file", path);
    }
    *file = (file_bytes){bytes, size};
    return AGATE_OK;
}

static bool write_in_place(const char *path, const void *bytes, size_t size) {
    FILE *stream = fopen(path, "wbe");
    if (!stream)
        return false;
    bool whole = fwrite(bytes, 1, size, stream) == size;
    return fclose(stream) == 0 && whole;
}

agate_status file_write(const char *path, const void *bytes, size_t size, agate_error *error) {
    /* Renaming over a device, pipe or link would replace it instead of writing to it. */
    struct stat existing;
    if (lstat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
        return write_in_place(path, bytes, size) ? AGATE_OK : fail_with_errno(path, error);

    agate_status status = AGATE_OK;
    char *partial = cli_format("%s.%d.partial", path, getpid());
    if (!write_in_place(partial, bytes, size) || rename(partial, path) != 0) {
        status = fail_with_errno(path, error);
        unlink(partial);
    }
    free(partial);
    return status;
}

agate_status file_write_png(const char *path, const agate_picture *picture, agate_error *error) {
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = picture->width,
                       .height = picture->height,
                       .format = PNG_FORMAT_RGBA};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *bytes = cli_allocate(size, 1);
    agate_status status =
        png_image_write_to_memory(&image, bytes, &size, false, picture->pixels, 0, NULL)
            ? file_write(path, bytes, size, error)
            : agate_fail(error, AGATE_BAD_INPUT, "%s: %s", path, image.message);
    free(bytes);
    return status;
}

agate_status file_check_distinct(const char *input, const char *output, agate_error *error) {
    struct stat from, to;
    if (stat(input, &from) == 0 && stat(output, &to) == 0 && from.st_dev == to.st_dev &&
        from.st_ino == to.st_ino)
        return agate_fail(error, AGATE_BAD_INPUT, "%s: the output would replace the input", output);
    return AGATE_OK;
}
