/* Guest memory as the command processor, shaders and images see it.
 *
 * State is kept for physical pages, so aliases need no care from callers. Addresses are masked to
 * 48 bits. Any call here may end rendering, flush and wait, unless it says that it never waits. */
#ifndef AGATE_MEMORY_MEMORY_H
#define AGATE_MEMORY_MEMORY_H

#include "runtime/core/device.h"

bool memory_create(agate_device *device);
void memory_destroy(agate_device *device);

/* The CPU may have written anything: call when a submit starts, and when a wait that the CPU could
 * have satisfied is over. Between two calls a page is examined once at most. Never waits. */
void memory_new_epoch(agate_device *device);
uint64_t memory_epoch(const agate_device *device);

/* ---- The command processor's view, in the order of the command stream ----
 *
 * These return false or NULL WITHOUT failing the device if the range is not all mapped for the GPU,
 * so that the caller can name its packet. */

/* Sees all that was recorded before, waiting for a writer if there is one. */
bool memory_read(agate_device *device, uint64_t address, void *bytes, size_t size);

/* The guest's bytes as they are, whatever their protection. Never waits. */
bool memory_peek(agate_device *device, uint64_t address, void *bytes, size_t size);

/* Like memory_read, but it takes the bytes as they are. Never waits. */
bool memory_read_now(agate_device *device, uint64_t address, void *bytes, size_t size);

/* Like memory_read but in place, valid for the device's life. Also NULL if the pages are not
 * physically adjacent: use memory_read then. */
const void *memory_view(agate_device *device, uint64_t address, uint64_t size);

/* Ordered after all recorded work and before all later work. Where that work uses the same pages
 * these become GPU transfers, which the CPU sees after a write-back. */
bool memory_write(agate_device *device, uint64_t address, const void *bytes, size_t size);
bool memory_fill(agate_device *device, uint64_t address, uint32_t word, uint64_t size);
bool memory_copy(agate_device *device, uint64_t to, uint64_t from, uint64_t size);

/* Stores for the CPU to see now, as one atomic release if it is an aligned 4 or 8 bytes: for fence
 * words and query results, in a recorder_on_done callback or after memory_finish. Never waits. */
bool memory_store(agate_device *device, uint64_t address, const void *bytes, size_t size);

/* Never wait. `write` asks for GPU write access, otherwise read access. */
bool memory_mapped(agate_device *device, uint64_t address, uint64_t size, bool write);
bool memory_contiguous(agate_device *device, uint64_t address, uint64_t size, bool write);

/* With `read` and `contiguous` filled in. */
agate_guest memory_guest(agate_device *device, uint64_t code_address, const uint32_t *user_data);

/* ---- Before a fence ---- */

/* Records what makes all GPU writes so far, and eager claims, visible to the CPU. They are visible
 * by the time a recorder_on_done callback that is added afterwards runs. */
bool memory_write_back(agate_device *device);

/* memory_write_back, then waits for everything. */
bool memory_finish(agate_device *device);

/* ---- GPU access ----
 *
 *     size_t uses = memory_begin_uses(device);
 *     memory_use(device, address, size, false); ...and prepare images, which may nest this
 *     memory_commit_uses(device, uses);
 *     ...record the command, with no other call into guest memory or flush before it
 *
 * Committing adds a barrier if the ranges conflict with commands since the last one, so guest
 * memory needs no other barriers. */

size_t memory_begin_uses(agate_device *device);

/* Brings the GPU's view of the range up to date. Unmapped parts are ignored. */
bool memory_use(agate_device *device, uint64_t address, uint64_t size, bool write);

/* memory_use and memory_locate. Also false, without failing the device, unless the range is
 * memory_contiguous. */
bool memory_use_located(agate_device *device, uint64_t address, uint64_t size, bool write,
                        struct gpu_range *range);

/* For a shader whose accesses could not be bounded. */
bool memory_use_anywhere(agate_device *device, bool write);

/* Never waits, but may end rendering. */
void memory_commit_uses(agate_device *device, size_t uses);

/* Where the GPU finds the range. False, without failing the device, unless it is all mapped and one
 * run of device addresses. It implies no use, and never waits. */
bool memory_locate(agate_device *device, uint64_t address, uint64_t size, struct gpu_range *range);

/* The range as one run, for reading: in place, as a memory_use, or else copied to transient space
 * with zeros for what is unmapped. Call it between memory_begin_uses and memory_commit_uses. */
bool memory_gather(agate_device *device, uint64_t address, uint64_t size, struct gpu_range *range);

/* Copy between guest memory and a buffer of the caller's, skipping what is unmapped, with a barrier
 * before and after. */
bool memory_copy_to_buffer(agate_device *device, struct gpu_range to, uint64_t from, uint64_t size);
bool memory_copy_from_buffer(agate_device *device, uint64_t to, struct gpu_range from,
                             uint64_t size);

/* Sets the block's `page_directory` and `dirty_pages`. Valid from memory_begin_uses until the lock
 * is dropped. Never waits. */
void memory_fill_block(const agate_device *device, agate_shader_block *block);

/* ---- Keeping images in step ---- */

/* Tells whether a range has changed, by page: through the CPU, the GPU, an alias or a new mapping.
 * Set `address` and `size` and zero the rest, which counts as changed. It needs no ending. */
struct memory_watch {
    uint64_t address;
    uint64_t size;
    uint64_t stamp;
    uint64_t checked;
};

/* A few instructions while memory is undisturbed. It does not look at claims: see memory_settle. */
bool memory_changed(agate_device *device, struct memory_watch *watch);

/* Whether, since that reading of the clock, the epoch and all mappings have stayed the same, and no
 * page that memory_changed has looked at in this epoch was written or claimed. Never wait. */
uint64_t memory_clock(const agate_device *device);
bool memory_undisturbed(const agate_device *device, uint64_t since);

/* From now on the range is unchanged. Call it after committing an upload or a write-back. */
void memory_watch_reset(agate_device *device, struct memory_watch *watch);

/* After memory_changed: how many bytes from `address` to the end of the watch are in pages that
 * have all changed, or all not, as `changed` then says. Never waits. */
uint64_t memory_changed_run(agate_device *device, const struct memory_watch *watch,
                            uint64_t address, bool *changed);

/* Says that a range's newest contents are in a host image. Before anything above touches a byte of
 * it, or it is unmapped, the claim is dropped and `write_back` is called. That should record the
 * write of the pages that have not changed meanwhile; it may use everything here. */
struct memory_claim {
    uint64_t address;
    uint64_t size;
    bool eager; /* Also written back before every fence, as a linear image should be. */
    void (*write_back)(agate_device *device, struct memory_claim *claim);
    void (*discard)(struct memory_claim *claim); /* In its place, if every byte is being filled. */
    void *context;
    bool active; /* Kept by guest memory. */
};

/* The claim must stay where it is while active. Both may be repeated, and never wait. */
void memory_claim(agate_device *device, struct memory_claim *claim);
void memory_drop_claim(agate_device *device, struct memory_claim *claim);

/* Writes back the claims that overlap the range, but for `except`, which may be NULL. */
bool memory_settle(agate_device *device, uint64_t address, uint64_t size,
                   const struct memory_claim *except);

#endif
