/* Guest memory gives the same bytes in both back ends, however CPU writes are found. The GPU's part
 * is played by transfers, which go through the same bookkeeping as shaders. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "runtime/memory/pages.h"

/* Two views of the same bytes, which lie across the boundary between two chunks. */
#define VIEW_BYTES (160 * PAGE_BYTES)
#define VIEW_OFFSET (CHUNK_BYTES - 70 * PAGE_BYTES)
#define MEMORY_BYTES (CHUNK_BYTES + VIEW_BYTES)

enum tracking {
    BY_KERNEL,
    BY_COMPARING, /* A kernel without userfaultfd or PAGEMAP_SCAN. */
    FOREIGN_FILE,
};

struct fixture {
    agate_memory_mode mode;
    enum tracking tracking;
    agate_device *device;
    agate_memory *memory;
    int fd;
    uint8_t *views[2];
    uint8_t *model;
    uint64_t random;
};

static uint64_t address_of(const void *pointer) {
    return (uintptr_t)pointer;
}

static void map_view(struct fixture *f, void *at, uint64_t offset, uint64_t size) {
    agate_mapping mapping = {f->memory, offset, address_of(at), size, AGATE_ACCESS_ALL, false};
    agate_error error;
    if (agate_map(f->device, &mapping, &error))
        fail_msg("%s", error.message);
}

static int start(void **state) {
    struct fixture *f = *state;
    agate_device_options options = {.validate = AGATE_VALIDATE_CORE | AGATE_VALIDATE_SYNC,
                                    .memory = f->mode};
    agate_error error;
    if (agate_device_create(&options, &f->device, &error))
        fail_msg("%s", error.message);
    if (f->tracking == BY_COMPARING)
        tracker_close(f->device->memory);
    f->fd = f->tracking == FOREIGN_FILE ? memfd_create("guest", MFD_CLOEXEC) : -1;
    assert_true(f->fd < 0 || ftruncate(f->fd, MEMORY_BYTES) == 0);
    assert_int_equal(agate_memory_create(f->device, f->fd, MEMORY_BYTES, &f->memory, NULL), 0);
    for (size_t i = 0; i < COUNT_OF(f->views); i++) {
        f->views[i] = mmap(NULL, VIEW_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        map_view(f, f->views[i], VIEW_OFFSET, VIEW_BYTES);
    }
    f->model = calloc(1, VIEW_BYTES);
    device_lock(f->device);
    return 0;
}

static int end(void **state) {
    struct fixture *f = *state;
    (void)memory_finish(f->device);
    device_unlock(f->device);
    agate_error error;
    agate_status status = agate_device_status(f->device, &error);
    if (status)
        print_error("%s\n", error.message);
    agate_device_destroy(f->device);
    for (size_t i = 0; i < COUNT_OF(f->views); i++)
        munmap(f->views[i], VIEW_BYTES);
    if (f->fd >= 0)
        close(f->fd);
    free(f->model);
    return (int)status;
}

static void gpu_write(struct fixture *f, const void *at, const void *bytes, size_t size) {
    struct gpu_range source;
    assert_true(recorder_allocate(f->device, MEMORY_UPLOAD, size, 4, &source));
    memcpy(source.bytes, bytes, size);
    assert_true(memory_copy_from_buffer(f->device, address_of(at), source, size));
}

/* The bytes are there once the batch has finished. */
static const uint8_t *gpu_read_later(struct fixture *f, const void *at, size_t size) {
    struct gpu_range seen;
    assert_true(recorder_allocate(f->device, MEMORY_READBACK, size, 4, &seen));
    assert_true(memory_copy_to_buffer(f->device, seen, address_of(at), size));
    return seen.bytes;
}

static const uint8_t *gpu_read(struct fixture *f, const void *at, size_t size) {
    const uint8_t *bytes = gpu_read_later(f, at, size);
    assert_true(recorder_wait(f->device, f->device->recorder.serial));
    return bytes;
}

static void cpu_writes_reach_the_gpu_through_any_alias(void **state) {
    struct fixture *f = *state;
    for (uint8_t round = 1; round < 5; round++) {
        memset(f->views[round % 2] + 60 * PAGE_BYTES + 5, round, 20 * PAGE_BYTES);
        memset(f->model + 60 * PAGE_BYTES + 5, round, 20 * PAGE_BYTES);
        memory_new_epoch(f->device);
        assert_memory_equal(gpu_read(f, f->views[0], VIEW_BYTES), f->model, VIEW_BYTES);
    }
}

static void cpu_and_gpu_write_neighbouring_bytes(void **state) {
    struct fixture *f = *state;
    memcpy(f->views[0], "........", 8);
    gpu_write(f, f->views[0] + 1, "G", 1);
    gpu_write(f, f->views[1] + 4, "GG", 2);
    f->views[1][2] = 'c';
    memory_new_epoch(f->device);
    assert_memory_equal(gpu_read(f, f->views[0], 8), ".Gc.GG..", 8);
    assert_true(memory_write_back(f->device));
    f->views[0][6] = 'c';
    assert_true(memory_finish(f->device));
    assert_memory_equal(f->views[1], ".Gc.GGc.", 8);
    memory_new_epoch(f->device);
    assert_memory_equal(gpu_read(f, f->views[0], 8), ".Gc.GGc.", 8);
}

static void a_system_call_may_write_guest_memory(void **state) {
    struct fixture *f = *state;
    assert_memory_equal(gpu_read(f, f->views[0], 4), "\0\0\0", 4);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "pipe", 4), 4);
    assert_int_equal(read(ends[0], f->views[1], 4), 4);
    close(ends[0]);
    close(ends[1]);
    memory_new_epoch(f->device);
    assert_memory_equal(gpu_read(f, f->views[0], 4), "pipe", 4);
}

static void writes_outlive_the_mapping_that_made_them(void **state) {
    struct fixture *f = *state;
    gpu_read(f, f->views[0], VIEW_BYTES);
    memcpy(f->views[1] + PAGE_BYTES, "cpu", 3);
    gpu_write(f, f->views[1] + PAGE_BYTES + 3, "gpu", 3);
    assert_int_equal(agate_unmap(f->device, address_of(f->views[1]), VIEW_BYTES, NULL), AGATE_OK);
    assert_memory_equal(f->views[0] + PAGE_BYTES, "cpugpu", 6);
    assert_false(memory_mapped(f->device, address_of(f->views[1]), 1, false));
    map_view(f, f->views[1], VIEW_OFFSET + PAGE_BYTES, PAGE_BYTES);
    memory_new_epoch(f->device);
    assert_memory_equal(gpu_read(f, f->views[1], 6), "cpugpu", 6);
}

static void another_process_may_write_its_own_file(void **state) {
    struct fixture *f = *state;
    gpu_read(f, f->views[0], VIEW_BYTES);
    pid_t child = fork();
    if (child == 0)
        _exit(pwrite(f->fd, "child", 5, CHUNK_BYTES - 2) != 5);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    memory_new_epoch(f->device);
    assert_memory_equal(gpu_read(f, f->views[0] + CHUNK_BYTES - 2 - VIEW_OFFSET, 5), "child", 5);
}

static void a_watch_sees_changes_and_nothing_else(void **state) {
    struct fixture *f = *state;
    struct memory_watch watch = {.address = address_of(f->views[0]), .size = 4 * PAGE_BYTES};
    assert_true(memory_changed(f->device, &watch));
    memory_watch_reset(f->device, &watch);
    f->views[1][4 * PAGE_BYTES] = 1;
    memory_new_epoch(f->device);
    assert_false(memory_changed(f->device, &watch));

    f->views[1][2 * PAGE_BYTES] = 1;
    memory_new_epoch(f->device);
    assert_true(memory_changed(f->device, &watch));
    bool changed;
    assert_int_equal(memory_changed_run(f->device, &watch, watch.address, &changed),
                     2 * PAGE_BYTES);
    assert_false(changed);
    memory_watch_reset(f->device, &watch);

    gpu_write(f, f->views[1], "x", 1);
    assert_true(memory_changed(f->device, &watch));
    memory_watch_reset(f->device, &watch);
    assert_true(memory_finish(f->device));
    memory_new_epoch(f->device);
    assert_false(memory_changed(f->device, &watch));
}

static void only_changed_pages_travel(void **state) {
    struct fixture *f = *state;
    memset(f->views[0], 7, VIEW_BYTES);
    gpu_read(f, f->views[0], VIEW_BYTES);
    uint64_t uploaded = f->device->uploaded_bytes;
    f->views[1][9 * PAGE_BYTES] = 8;
    f->views[1][99 * PAGE_BYTES] = 7;
    memory_new_epoch(f->device);
    gpu_read(f, f->views[0], VIEW_BYTES);
    gpu_write(f, f->views[0] + PAGE_BYTES - 1, "ab", 2);
    assert_true(memory_finish(f->device));
    assert_int_equal(f->device->uploaded_bytes - uploaded, PAGE_BYTES);
    assert_int_equal(f->device->read_back_bytes, 2 * PAGE_BYTES);
}

/* ---- Random sequences, against a plain array ---- */

static uint64_t below(struct fixture *f, uint64_t limit) {
    f->random = f->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (f->random >> 33) % limit;
}

struct sequence {
    uint8_t busy[VIEW_BYTES]; /* Used by work that the CPU has not waited for. */
    struct {
        const uint8_t *seen;
        uint8_t *expected;
        size_t size;
    } reads[64];
    size_t read_count;
};

static void fence(struct fixture *f, struct sequence *s) {
    assert_true(memory_finish(f->device));
    for (size_t i = 0; i < s->read_count; i++) {
        assert_memory_equal(s->reads[i].seen, s->reads[i].expected, s->reads[i].size);
        free(s->reads[i].expected);
    }
    s->read_count = 0;
    assert_true(memcmp(f->views[below(f, 2)], f->model, VIEW_BYTES) == 0);
    memset(s->busy, 0, sizeof s->busy);
    recorder_checkpoint(f->device);
}

static void take_step(struct fixture *f, struct sequence *s) {
    uint8_t bytes[3 * PAGE_BYTES], seen[sizeof bytes];
    /* Most steps fall on a few pages at the chunks' boundary, so that they meet. */
    size_t size = 1 + below(f, below(f, 4) ? 24 : sizeof bytes);
    size_t offset =
        below(f, 8) ? 68 * PAGE_BYTES + below(f, 4 * PAGE_BYTES) : below(f, VIEW_BYTES - size);
    size_t source = 66 * PAGE_BYTES + below(f, 6 * PAGE_BYTES);
    uint8_t *at = f->views[below(f, 2)] + offset;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)below(f, 3);
    switch (below(f, 10)) {
    case 0:
    case 1:
        if (memchr(s->busy + offset, 1, size))
            return;
        memcpy(at, bytes, size);
        memcpy(f->model + offset, bytes, size);
        memory_new_epoch(f->device);
        return;
    case 2: gpu_write(f, at, bytes, size); break;
    case 3: assert_true(memory_write(f->device, address_of(at), bytes, size)); break;
    case 4:
        assert_true(memory_fill(f->device, address_of(at), 0x01010101u * bytes[0], size));
        memset(bytes, bytes[0], size);
        break;
    case 5:
        assert_true(memory_copy(f->device, address_of(at), address_of(f->views[0] + source), size));
        memcpy(bytes, f->model + source, size);
        memset(s->busy + source, 1, size);
        break;
    case 6:
        assert_true(memory_read(f->device, address_of(at), seen, size));
        assert_memory_equal(seen, f->model + offset, size);
        return;
    case 7:
    case 8:
        memcpy(bytes, f->model + offset, size);
        s->reads[s->read_count].seen = gpu_read_later(f, at, size);
        s->reads[s->read_count].expected = memcpy(malloc(size), bytes, size);
        s->reads[s->read_count++].size = size;
        break;
    default:
        assert_true(below(f, 2) ? memory_write_back(f->device) : recorder_flush(f->device));
        return;
    }
    memcpy(f->model + offset, bytes, size);
    memset(s->busy + offset, 1, size);
}

static void random_accesses_match_a_plain_array(void **state) {
    struct fixture *f = *state;
    struct sequence *s = calloc(1, sizeof *s);
    for (int round = 0; round < 60; round++) {
        for (uint64_t steps = below(f, COUNT_OF(s->reads)); steps; steps--)
            take_step(f, s);
        fence(f, s);
    }
    free(s);
}

static void joining_banks_loses_no_write(void **state) {
    struct fixture *f = *state;
    const uint64_t large = UINT64_C(64) << 20;
    const agate_mapping across = {f->memory, MEMORY_BYTES - large, UINT64_C(1) << 40,
                                  large,     AGATE_ACCESS_ALL,     true};
    uint8_t *seam = f->views[0] + (CHUNK_BYTES - VIEW_OFFSET);
    memcpy(seam - 4, "........", 8);
    gpu_write(f, seam - 1, "GG", 2);
    assert_false(memory_contiguous(f->device, address_of(seam - 4), 8, true));
    assert_int_equal(agate_map(f->device, &across, NULL), AGATE_OK);
    assert_true(memory_contiguous(f->device, address_of(seam - 4), 8, true));
    assert_true(memory_contiguous(f->device, across.address, large, true));
    seam[2] = 'c';
    memory_new_epoch(f->device);
    assert_memory_equal(gpu_read(f, seam - 4, 8), "...GG.c.", 8);
    assert_true(memory_finish(f->device));
    assert_memory_equal(seam - 4, "...GG.c.", 8);
    memcpy(f->model, f->views[0], VIEW_BYTES);
    random_accesses_match_a_plain_array(state);
}

#define ON(test, memory, how)                                                   \
    {                                                                           \
        #test " (" #memory ", " #how ")", test, start, end, &(struct fixture) { \
            .mode = AGATE_MEMORY_##memory, .tracking = (how)                    \
        }                                                                       \
    }
#define ON_BOTH(test, how) ON(test, IMPORT, how), ON(test, MIRROR, how)
#define ON_ALL(test) ON_BOTH(test, BY_KERNEL), ON_BOTH(test, BY_COMPARING)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_ALL(cpu_writes_reach_the_gpu_through_any_alias),
        ON_ALL(cpu_and_gpu_write_neighbouring_bytes),
        ON_ALL(a_watch_sees_changes_and_nothing_else),
        ON_ALL(random_accesses_match_a_plain_array),
        ON_BOTH(joining_banks_loses_no_write, BY_KERNEL),
        ON_BOTH(a_system_call_may_write_guest_memory, BY_KERNEL),
        ON_BOTH(writes_outlive_the_mapping_that_made_them, BY_KERNEL),
        ON_BOTH(another_process_may_write_its_own_file, FOREIGN_FILE),
        ON(only_changed_pages_travel, MIRROR, BY_KERNEL),
        ON(only_changed_pages_travel, MIRROR, BY_COMPARING),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
