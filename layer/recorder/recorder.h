/* VK_LAYER_AGATE_recorder: says which command was running when a device hung or was lost.
 *
 * Recording a command buffer also makes a log of its commands, and adds writes that count the
 * finished ones in host memory. A submit keeps its logs until a fence of our own has signalled. */
#ifndef AGATE_RECORDER_H
#define AGATE_RECORDER_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "layer/common/layer.h"
#include "layer/recorder/functions.h"

struct device;

/* The start of anything that may outlive its Vulkan handle. */
struct object {
    atomic_uint references;
    void (*finish)(struct device *device, struct object *object); /* Optional. */
    char *name;                                                   /* Under the device's lock. */
};

struct shader {
    struct object object;
    size_t size;
    uint32_t code[];
};

enum {
    MOST_STAGES = 8
};

struct pipeline {
    struct object object;
    uint32_t stage_count;
    VkShaderStageFlagBits stages[MOST_STAGES];
    struct shader *shaders[MOST_STAGES];
};

struct command {
    const char *name;
    const char *argument_names; /* Separated by ", ". */
    uint32_t arguments[3];
    struct object *labels;     /* Its name is the path of open labels. May be NULL. */
    struct pipeline *pipeline; /* May be NULL. */
    bool counted;              /* A breadcrumb follows it. */
};

enum {
    NO_WORD = -1
};

/* What a command buffer holds. Nothing but `submits` changes once it has been submitted. */
struct log {
    struct object object;
    struct command *commands;
    uint32_t count, capacity;
    int32_t word; /* Its breadcrumb: zero, and once it runs, one more than the finished commands. */
    bool simultaneous;
    uint32_t submits;
};

struct submit {
    TAILQ_ENTRY(submit) link;
    uint64_t number; /* On the device, from 1. */
    VkQueue queue;
    VkFence fence; /* NULL for one that was never passed on. */
    uint32_t log_count;
    struct log *logs[];
};

enum injection {
    INJECT_NOTHING,
    INJECT_LOSS,
    INJECT_HANG,
};

struct settings {
    double timeout; /* Zero for no watchdog. */
    const char *folder;
    bool exit;
    enum injection injection;
    uint64_t injected_submit;
};

struct device {
    struct layer_device base;
    struct settings settings;
    VkPhysicalDeviceProperties properties;
    uint32_t family_count;
    VkQueueFamilyProperties families[32];
    bool has_markers, has_checkpoints, has_fault_info;
    atomic_bool lost; /* It has been reported, and every wait now fails. */

    pthread_rwlock_t objects_lock;
    void *objects;

    pthread_mutex_t lock; /* Recursive; guards the rest. */
    VkBuffer words_buffer;
    VkDeviceMemory words_memory;
    volatile uint32_t *words;
    int32_t *free_words;
    uint32_t free_word_count;

    TAILQ_HEAD(, submit) pending;
    uint64_t submitted, retired;
    pthread_t watchdog;
    pthread_cond_t wake_watchdog;
    bool watching;

#define RECORDER_ROW_MEMBER(name, ...) LAYER_MEMBER(name)
    RECORDER_FUNCTIONS(LAYER_MEMBER, RECORDER_ROW_MEMBER)
};

#define RECORDER_ROW_HOOK(name, ...) LAYER_HOOK(name)

extern const struct layer_hook object_hooks[], command_hooks[], submit_hooks[];

/* ---- settings.c ---- */

/* False, having said why, if a variable is malformed. */
bool settings_read(struct device *device);

/* ---- objects.c. Without memory a thing goes unrecorded, so these accept and may return NULL. */

/* Zero-filled, with one reference. */
void *object_create(size_t size, void (*finish)(struct device *, struct object *));
void *object_hold(void *object);
void object_release(struct device *device, void *object);

/* The table takes over a reference; false if it has released it instead. */
bool object_enter(struct device *device, VkObjectType type, uint64_t handle, void *object);
void *object_find(struct device *device, VkObjectType type, uint64_t handle);
void object_forget(struct device *device, VkObjectType type, uint64_t handle);
void object_forget_all(struct device *device);

/* ---- commands.c ---- */

struct log *command_buffer_log(struct device *device, VkCommandBuffer commands);

/* ---- breadcrumbs.c ---- */

VkResult breadcrumbs_create(struct device *device, const VkDeviceCreateInfo *info);
void breadcrumbs_destroy(struct device *device);
int32_t breadcrumb_take(struct device *device);
void breadcrumb_return(struct device *device, int32_t word);

/* Records that all of the log's commands so far have finished. False if that cannot be done here.
 */
bool breadcrumb_write(struct device *device, VkCommandBuffer commands, const struct log *log,
                      bool in_pass);

bool log_started(const struct device *device, const struct log *log);

/* After a loss, `queue` lets the driver's checkpoints speak too; otherwise it is NULL. */
uint32_t log_finished_commands(const struct device *device, const struct log *log, VkQueue queue);

/* ---- submits.c and watchdog.c ---- */

/* Lets go of the submits that have finished. Call with the lock held. */
VkResult submits_retire(struct device *device);
void submits_destroy(struct device *device);

bool watchdog_start(struct device *device);
void watchdog_stop(struct device *device);

/* ---- report.c ---- */

enum failure {
    FAILURE_LOSS,
    FAILURE_INJECTED_LOSS,
    FAILURE_HANG,
};

/* Reports the first failure, seen in the function `where`, then ends the process or marks the
 * device lost. */
void report_failure(struct device *device, enum failure failure, const char *where);

#endif
