#include "mounts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "hle/loader/title.h"
#include "hle/process/process.h"

#define GUEST_PATH_MAX 1024
#define TITLE_MOUNT "/app0"

static const char *const writable_mounts[] = {"/data", "/download0", "/savedata0", "/temp0"};

/* Drops empty parts and ".", and applies "..". A relative path starts in the title's folder. */
static void normalise(const char *path, char *normal) {
    char *end = stpcpy(normal, *path == '/' ? "" : TITLE_MOUNT);
    for (size_t length; *path; path += length) {
        path += strspn(path, "/");
        length = strcspn(path, "/");
        if (length == 2 && strncmp(path, "..", 2) == 0) {
            while (end > normal && *--end != '/') {
            }
        } else if (length > 1 || (length == 1 && *path != '.')) {
            *end++ = '/';
            end = mempcpy(end, path, length);
        }
    }
    *end = '\0';
}

/* What follows `folder` in `path`, or NULL if the path is not inside it. */
static const char *inside(const char *path, const char *folder) {
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    bool matches = strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
    return matches ? path + length : NULL;
}

static void make_folders(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
    mkdir(path, 0777);
}

/* A new file's folder must exist. Its own name may be a dangling link, so open with O_NOFOLLOW. */
static int resolve_new_file(char *path, char host_path[PATH_MAX]) {
    char *name = strrchr(path, '/');
    *name++ = '\0';
    if (!realpath(path, host_path))
        return errno;
    size_t length = strlen(host_path), room = PATH_MAX - length;
    return (size_t)snprintf(host_path + length, room, "/%s", name) < room ? 0 : ENAMETOOLONG;
}

static int resolve_in(const char *folder, const char *rest, mount_use use,
                      char host_path[PATH_MAX]) {
    char root[PATH_MAX];
    if (!realpath(folder, root))
        return errno;
    char *path = hle_format("%s%s", root, rest);
    int failure = realpath(path, host_path) ? 0 : errno;
    if (failure == ENOENT && use == MOUNT_WRITE)
        failure = resolve_new_file(path, host_path);
    free(path);
    return failure || inside(host_path, root) ? failure : EACCES;
}

int mount_resolve(const char *guest_path, mount_use use, char host_path[PATH_MAX]) {
    if (!guest_path || !*guest_path)
        return guest_path ? ENOENT : EFAULT;
    if (strnlen(guest_path, GUEST_PATH_MAX) == GUEST_PATH_MAX)
        return ENAMETOOLONG;
    char normal[sizeof TITLE_MOUNT + GUEST_PATH_MAX];
    normalise(guest_path, normal);

    const char *rest = inside(normal, TITLE_MOUNT);
    if (rest)
        return use == MOUNT_WRITE ? EROFS : resolve_in(process.title->folder, rest, use, host_path);
    for (size_t i = 0; process.options.data_folder && i < COUNT_OF(writable_mounts); i++) {
        if (!(rest = inside(normal, writable_mounts[i])))
            continue;
        char *folder = hle_format("%s%s", process.options.data_folder, writable_mounts[i]);
        make_folders(folder);
        int failure = resolve_in(folder, rest, use, host_path);
        free(folder);
        return failure;
    }
    return ENOENT;
}
