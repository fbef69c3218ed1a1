#include "runtime/core/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void make_folders(char *path) {
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
}

bool write_into_folder(const char *folder, const char *name, const void *bytes, size_t size) {
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        return false;
    make_folders(path);
    FILE *stream = fopen(path, "wbe");
    free(path);
    if (!stream)
        return false;
    bool whole = !size || fwrite(bytes, size, 1, stream) == 1;
    return fclose(stream) == 0 && whole;
}
