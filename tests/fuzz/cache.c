/* The input is damage to a good cache file: its new length, then pairs of a place and a change, all
 * of 16 bits. Every record must then read as it was written, or not be found. */
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "fuzz.h"
#include "runtime/draw/store.h"

enum {
    RECORDS = 16,
    STEP = 40
};

static size_t make_body(uint8_t *body, uint64_t key) {
    memset(body, (int)key, key * STEP);
    return key * STEP;
}

static void damage(const char *path, const uint8_t *data, size_t size) {
    int fd = open(path, O_RDWR);
    require(fd >= 0 && ftruncate(fd, data[0] | data[1] << 8) == 0, "the file is cut");
    for (size_t at = 4; at + 4 <= size; at += 4)
        require(pwrite(fd, data + at + 2, 2, data[at] | data[at + 1] << 8) == 2, "it is changed");
    close(fd);
}

static size_t count_whole(const struct store *store) {
    uint8_t body[RECORDS * STEP];
    size_t whole = 0;
    for (uint64_t key = 1; key <= RECORDS; key++) {
        const store_record *record = store_by_key(store, key);
        void *read = record ? store_read(store, record) : NULL;
        require(!read ||
                    (record->size == make_body(body, key) && !memcmp(read, body, record->size)),
                "a record that is found is whole");
        whole += read != NULL;
        free(read);
    }
    return whole;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    agate_device *device = device_allocate(&(agate_device_options){.cache_folder = fuzz_folder()});
    struct store *store = store_open(device);
    uint8_t body[RECORDS * STEP];
    for (uint64_t key = 1; key <= RECORDS; key++)
        store_add(store, RECORD_SHADER, key, key, body, make_body(body, key));
    store_close(store);
    store = store_open(device);
    require(count_whole(store) == RECORDS, "the good file is read");
    store_close(store);

    char *pattern = cli_format("%s/*.shaders", fuzz_folder());
    glob_t found;
    require(glob(pattern, 0, NULL, &found) == 0, "there is a cache file");
    damage(found.gl_pathv[0], data, size);
    store = store_open(device);
    count_whole(store);
    store_close(store);
    unlink(found.gl_pathv[0]);
    globfree(&found);
    free(pattern);
    agate_device_destroy(device);
    return 0;
}
