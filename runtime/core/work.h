/* Ties GPU work to the guest's packets: labels, breadcrumbs and the fault record. */
#ifndef AGATE_CORE_WORK_H
#define AGATE_CORE_WORK_H

#include "agate/recompiler.h"
#include "runtime/core/device.h"

enum {
    WORK_MAX_SHADERS = 4
};

struct work_shader {
    uint64_t hash;
    uint64_t address; /* Of its entry point. */
    uint32_t size;    /* Of the code that follows that. */
    uint8_t stage;    /* agate_stage. */
    uint8_t wave_size;
};

/* One draw or dispatch. */
struct work {
    const char *packet; /* A static string, such as "DISPATCH_DIRECT". */
    uint64_t packet_address;
    const char *markers; /* The title's open markers, or NULL. Copied. */
    uint32_t shader_count;
    struct work_shader shaders[WORK_MAX_SHADERS];
};

/* The `work_id` that the block of `shaders[0]` needs in the next work_begin. That of `shaders[i]`
 * is i more. */
uint32_t work_next_id(const agate_device *device);

/* Bracket the Vulkan command, inside rendering or outside, with no flush between them. When work
 * that faulted or hung completes, the device fails with a report that names it. */
void work_begin(agate_device *device, const struct work *work);
void work_end(agate_device *device);

/* For the block's `fault_record`. */
VkDeviceAddress work_fault_record(const agate_device *device);

/* Called for a descriptor miss when its work has completed. True lets the device carry on. */
typedef bool work_miss_handler(agate_device *device, const agate_fault_record *record);
void work_set_miss_handler(agate_device *device, work_miss_handler *handler);

/* ---- For the device and the recorder ---- */

bool work_create(agate_device *device);
void work_destroy(agate_device *device);

/* Call just after a full barrier: has the GPU note that all work before it has finished. */
void work_leave_breadcrumb(agate_device *device, VkCommandBuffer commands);

/* Whether a guest loop has polled the abort word since the last call. */
bool work_take_heartbeat(agate_device *device);

/* Makes every guest loop stop. */
void work_abort(agate_device *device);

bool work_has_fault(const agate_device *device);

/* Batches up to `serial` have finished. Reports their fault, or forgets their work. */
bool work_retire(agate_device *device, uint64_t serial, bool faulted);

/* These fail the device. */
void work_report_unfinished(agate_device *device, const char *kind, const char *cause);
void work_report_hang(agate_device *device);
void work_report_loss(agate_device *device);

#endif
