/* Has RADV compile every workload, and saves what it would send to the GPU:
 *
 *     agate exec --discard --guest radv -- bench_native_record FOLDER
 *
 * This program stands between RADV and libdrm_amdgpu for two calls, to see mappings and submits. */
#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "job.h"
#include "process.h"
#include "recording.h"

#define INTERPOSED __attribute__((visibility("default")))

/* Finds the function of libdrm_amdgpu that one here hides. */
#define FIND_NEXT(name)     \
    __typeof__(name) *next; \
    memcpy(&next, &(void *){dlsym(RTLD_NEXT, #name)}, sizeof next)

static struct gpu gpu;
static struct recording recording;
/* For each region, the driver's buffer; NULL for the job's memory, which starts as zeros. */
static amdgpu_bo_handle owners[RECORDING_MAX_REGIONS];

static void forget_region(uint64_t address) {
    for (uint32_t i = 0; i < recording.region_count; i++) {
        if (recording.regions[i].address == address) {
            recording.regions[i] = recording.regions[--recording.region_count];
            owners[i] = owners[recording.region_count];
        }
    }
}

INTERPOSED int amdgpu_bo_va_op_raw(amdgpu_device_handle dev, amdgpu_bo_handle bo, uint64_t offset,
                                   uint64_t size, uint64_t addr, uint64_t flags, uint32_t ops) {
    forget_region(addr);
    if (ops == AMDGPU_VA_OP_MAP) {
        if (offset != 0 || recording.region_count == RECORDING_MAX_REGIONS)
            die("RADV made a mapping that a recording cannot hold");
        owners[recording.region_count] = gpu.allocating ? NULL : bo;
        recording.regions[recording.region_count++] = (struct region){addr, size, 0};
    }
    FIND_NEXT(amdgpu_bo_va_op_raw);
    return next(dev, bo, offset, size, addr, flags, ops);
}

INTERPOSED int amdgpu_cs_submit_raw2(amdgpu_device_handle dev, amdgpu_context_handle context,
                                     uint32_t bo_list_handle, int num_chunks,
                                     struct drm_amdgpu_cs_chunk *chunks, uint64_t *seq_no) {
    for (int i = 0; i < num_chunks; i++) {
        if (chunks[i].chunk_id != AMDGPU_CHUNK_ID_IB)
            continue;
        const struct drm_amdgpu_cs_chunk_ib *buffer = (void *)(uintptr_t)chunks[i].chunk_data;
        if (recording.buffer_count == RECORDING_MAX_BUFFERS)
            die("RADV submitted more command buffers than a recording can hold");
        recording.buffers[recording.buffer_count++] =
            (agate_command_buffer){buffer->va_start, buffer->ib_bytes / 4};
    }
    FIND_NEXT(amdgpu_cs_submit_raw2);
    return next(dev, context, bo_list_handle, num_chunks, chunks, seq_no);
}

static const void *region_contents(uint32_t index) {
    struct region *region = &recording.regions[index];
    void *bytes = NULL;
    if (owners[index] == NULL)
        return NULL;
    if (amdgpu_bo_cpu_map(owners[index], &bytes) != 0)
        die("cannot read one of RADV's buffers");
    region->stored = region->size;
    while (region->stored > 0 && ((const uint8_t *)bytes)[region->stored - 1] == 0)
        region->stored--;
    return bytes;
}

static void record(void *context) {
    const struct recording_name *name = context;
    setenv("RADV_PERFTEST", name->wave_size == 32 ? "cswave32,pswave32,gewave32" : "", true);
    gpu_open(&gpu, NULL);
    const struct job job = job_create(&gpu, name->workload, name->side);
    job_run(&gpu, &job);
    if (recording.buffer_count == 0)
        die("%s is not RADV: run this under agate exec --discard --guest radv",
            gpu.properties.deviceName);

    const void *contents[RECORDING_MAX_REGIONS];
    for (uint32_t i = 0; i < recording.region_count; i++)
        contents[i] = region_contents(i);
    recording.host_address = job.host_address;
    recording.host_bytes = workload_layout(name->workload, name->side).bytes;
    recording.tick_nanoseconds = gpu.properties.limits.timestampPeriod;
    recording_save(name, &recording, contents);
}

int main(int count, char **arguments) {
    if (count != 2)
        die("usage: agate exec --discard --guest radv -- %s FOLDER", arguments[0]);
    for (uint32_t i = 0; i < 4 * WORKLOAD_COUNT; i++) {
        struct recording_name name = {arguments[1], &workloads[i / 4],
                                      i & 2 ? LARGE_SIDE : SMALL_SIDE, i & 1 ? 64 : 32};
        if (!run_in_child(record, &name))
            return 2;
    }
    return 0;
}
