/* Logging command buffers as they are recorded. Vulkan has the program lock a pool, and with it all
 * of its command buffers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "layer/recorder/recorder.h"

enum {
    MOST_LABELS = 32,
    LABELS_SIZE = 1024
};

struct command_buffer {
    struct object object;
    LIST_ENTRY(command_buffer) link;
    VkCommandBuffer handle;
    bool takes_breadcrumbs;
    struct recording {
        struct log *log;
        struct pipeline *bound[VK_PIPELINE_BIND_POINT_COMPUTE + 1];
        bool in_pass, suspending;
        struct object *labels[MOST_LABELS];
        uint32_t label_depth; /* May pass MOST_LABELS. */
    } now;
};

struct pool {
    struct object object;
    bool takes_breadcrumbs;
    LIST_HEAD(, command_buffer) buffers;
};

enum role {
    PLAIN,
    DRAW,
    DISPATCH,
    BEGIN_PASS,
    END_PASS,
    /* Flags of BEGIN_PASS. No command may come between a suspended pass and its resumption. */
    SUSPENDING = 8,
    RESUMING = 16,
};

static struct command_buffer *find_buffer(struct device *device, VkCommandBuffer handle) {
    return object_find(device, VK_OBJECT_TYPE_COMMAND_BUFFER, (uint64_t)handle);
}

struct log *command_buffer_log(struct device *device, VkCommandBuffer commands) {
    const struct command_buffer *buffer = find_buffer(device, commands);
    return buffer ? buffer->now.log : NULL;
}

static void finish_log(struct device *device, struct object *object) {
    struct log *log = (struct log *)object;
    for (uint32_t i = 0; i < log->count; i++) {
        object_release(device, log->commands[i].labels);
        object_release(device, log->commands[i].pipeline);
    }
    free(log->commands);
    breadcrumb_return(device, log->word);
}

static void clear_buffer(struct device *device, struct object *object) {
    struct recording *now = &((struct command_buffer *)object)->now;
    object_release(device, now->log);
    for (size_t i = 0; i < LAYER_COUNT(now->bound); i++)
        object_release(device, now->bound[i]);
    for (uint32_t i = 0; i < now->label_depth && i < MOST_LABELS; i++)
        object_release(device, now->labels[i]);
    *now = (struct recording){0};
}

static VkResult hook_CreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                                       const VkAllocationCallbacks *allocator,
                                       VkCommandPool *made) {
    struct device *device = layer_device_of(handle);
    VkResult result = device->CreateCommandPool(handle, info, allocator, made);
    struct pool *pool = result == VK_SUCCESS ? object_create(sizeof *pool, NULL) : NULL;
    if (!pool)
        return result;
    pool->takes_breadcrumbs = info->queueFamilyIndex < device->family_count &&
                              device->families[info->queueFamilyIndex].queueFlags &
                                  (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT) &&
                              !(info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT);
    object_enter(device, VK_OBJECT_TYPE_COMMAND_POOL, (uint64_t)*made, pool);
    return result;
}

static void forget_buffer(struct device *device, struct command_buffer *buffer) {
    if (!buffer)
        return;
    LIST_REMOVE(buffer, link);
    object_forget(device, VK_OBJECT_TYPE_COMMAND_BUFFER, (uint64_t)buffer->handle);
}

static void hook_DestroyCommandPool(VkDevice handle, VkCommandPool made,
                                    const VkAllocationCallbacks *allocator) {
    struct device *device = layer_device_of(handle);
    struct pool *pool = object_find(device, VK_OBJECT_TYPE_COMMAND_POOL, (uint64_t)made);
    while (pool && !LIST_EMPTY(&pool->buffers))
        forget_buffer(device, LIST_FIRST(&pool->buffers));
    object_forget(device, VK_OBJECT_TYPE_COMMAND_POOL, (uint64_t)made);
    device->DestroyCommandPool(handle, made, allocator);
}

static VkResult hook_AllocateCommandBuffers(VkDevice handle,
                                            const VkCommandBufferAllocateInfo *info,
                                            VkCommandBuffer *made) {
    struct device *device = layer_device_of(handle);
    VkResult result = device->AllocateCommandBuffers(handle, info, made);
    struct pool *pool =
        object_find(device, VK_OBJECT_TYPE_COMMAND_POOL, (uint64_t)info->commandPool);
    for (uint32_t i = 0; pool && result == VK_SUCCESS && i < info->commandBufferCount; i++) {
        struct command_buffer *buffer = object_create(sizeof *buffer, clear_buffer);
        if (!object_enter(device, VK_OBJECT_TYPE_COMMAND_BUFFER, (uint64_t)made[i], buffer))
            continue;
        buffer->handle = made[i];
        buffer->takes_breadcrumbs =
            pool->takes_breadcrumbs && info->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY;
        LIST_INSERT_HEAD(&pool->buffers, buffer, link);
    }
    return result;
}

static void hook_FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                                    const VkCommandBuffer *buffers) {
    struct device *device = layer_device_of(handle);
    for (uint32_t i = 0; i < count; i++)
        forget_buffer(device, find_buffer(device, buffers[i]));
    device->FreeCommandBuffers(handle, pool, count, buffers);
}

static VkResult hook_BeginCommandBuffer(VkCommandBuffer cb, const VkCommandBufferBeginInfo *info) {
    struct device *device = layer_device_of(cb);
    struct command_buffer *buffer = find_buffer(device, cb);
    if (buffer)
        clear_buffer(device, &buffer->object);
    struct log *log = buffer ? object_create(sizeof *log, finish_log) : NULL;
    if (log) {
        log->object.name = buffer->object.name ? strdup(buffer->object.name) : NULL;
        log->word = buffer->takes_breadcrumbs ? breadcrumb_take(device) : NO_WORD;
        log->simultaneous = info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
        buffer->now.log = log;
    }
    return device->BeginCommandBuffer(cb, info);
}

static struct object *open_labels(const struct recording *now) {
    uint32_t depth = now->label_depth < MOST_LABELS ? now->label_depth : MOST_LABELS;
    return depth ? now->labels[depth - 1] : NULL;
}

/* `outer` may be NULL. */
static struct object *nest_label(const struct object *outer, const char *text) {
    char path[LABELS_SIZE];
    snprintf(path, sizeof path, "%s%s%s", outer && outer->name ? outer->name : "",
             outer ? " / " : "", text);
    struct object *label = object_create(sizeof *label, NULL);
    if (label)
        label->name = strdup(path);
    return label;
}

static void hook_CmdBeginDebugUtilsLabelEXT(VkCommandBuffer cb, const VkDebugUtilsLabelEXT *label) {
    struct device *device = layer_device_of(cb);
    struct command_buffer *buffer = find_buffer(device, cb);
    if (buffer) {
        struct recording *now = &buffer->now;
        if (now->label_depth < MOST_LABELS)
            now->labels[now->label_depth] = nest_label(open_labels(now), label->pLabelName);
        now->label_depth++;
    }
    if (device->CmdBeginDebugUtilsLabelEXT)
        device->CmdBeginDebugUtilsLabelEXT(cb, label);
}

static void hook_CmdEndDebugUtilsLabelEXT(VkCommandBuffer cb) {
    struct device *device = layer_device_of(cb);
    struct command_buffer *buffer = find_buffer(device, cb);
    /* A label may have begun in an earlier command buffer. */
    if (buffer && buffer->now.label_depth && --buffer->now.label_depth < MOST_LABELS)
        object_release(device, buffer->now.labels[buffer->now.label_depth]);
    if (device->CmdEndDebugUtilsLabelEXT)
        device->CmdEndDebugUtilsLabelEXT(cb);
}

static void hook_CmdBindPipeline(VkCommandBuffer cb, VkPipelineBindPoint point, VkPipeline handle) {
    struct device *device = layer_device_of(cb);
    struct command_buffer *buffer = find_buffer(device, cb);
    if (buffer && point < LAYER_COUNT(buffer->now.bound)) {
        object_release(device, buffer->now.bound[point]);
        buffer->now.bound[point] =
            object_hold(object_find(device, VK_OBJECT_TYPE_PIPELINE, (uint64_t)handle));
    }
    device->CmdBindPipeline(cb, point, handle);
}

static bool append(struct log *log, struct command command) {
    if (log->count == log->capacity) {
        uint32_t capacity = 2 * log->capacity + 16;
        struct command *commands = reallocarray(log->commands, capacity, sizeof command);
        if (!commands)
            return false;
        log->commands = commands;
        log->capacity = capacity;
    }
    object_hold(command.labels);
    object_hold(command.pipeline);
    log->commands[log->count++] = command;
    return true;
}

/* Returns what is being recorded, or NULL. */
static struct recording *before_action(struct device *device, VkCommandBuffer cb, unsigned role) {
    struct command_buffer *buffer = find_buffer(device, cb);
    if (!buffer || !buffer->now.log)
        return NULL;
    if (buffer->now.log->count == 0 && !(role & RESUMING))
        breadcrumb_write(device, cb, buffer->now.log, false);
    return &buffer->now;
}

static void after_action(struct device *device, VkCommandBuffer cb, struct recording *now,
                         unsigned role, struct command command) {
    command.labels = open_labels(now);
    if (role == DRAW || role == DISPATCH)
        command.pipeline = now->bound[role == DRAW ? VK_PIPELINE_BIND_POINT_GRAPHICS
                                                   : VK_PIPELINE_BIND_POINT_COMPUTE];
    if ((role & ~(SUSPENDING | RESUMING)) == BEGIN_PASS) {
        now->in_pass = true;
        now->suspending = role & SUSPENDING;
    } else if (role == END_PASS) {
        now->in_pass = now->suspending;
    }
    /* Only a draw shows that its subpass takes commands other than vkCmdExecuteCommands. */
    if (append(now->log, command) && (!now->in_pass || role == DRAW))
        now->log->commands[now->log->count - 1].counted =
            breadcrumb_write(device, cb, now->log, now->in_pass);
}

static unsigned rendering_role(const VkRenderingInfo *info) {
    return BEGIN_PASS | (info->flags & VK_RENDERING_SUSPENDING_BIT ? SUSPENDING : 0) |
           (info->flags & VK_RENDERING_RESUMING_BIT ? RESUMING : 0);
}

#define ACTION(function, parameters, values, role, ...)                     \
    static void hook_##function parameters {                                \
        struct device *device = layer_device_of(cb);                        \
        struct recording *now = before_action(device, cb, role);            \
        device->function values;                                            \
        if (now)                                                            \
            after_action(device, cb, now, role,                             \
                         (struct command){.name = "vk" #function,           \
                                          .argument_names = #__VA_ARGS__,   \
                                          .arguments = {__VA_ARGS__ + 0}}); \
    }
ACTIONS(ACTION)

static void hook_CmdExecuteCommands(VkCommandBuffer cb, uint32_t count,
                                    const VkCommandBuffer *secondaries) {
    struct device *device = layer_device_of(cb);
    struct recording *now = before_action(device, cb, PLAIN);
    device->CmdExecuteCommands(cb, count, secondaries);
    for (uint32_t i = 0; now && i < count; i++) {
        const struct command_buffer *inner = find_buffer(device, secondaries[i]);
        for (uint32_t k = 0; inner && inner->now.log && k < inner->now.log->count; k++) {
            struct command command = inner->now.log->commands[k];
            command.labels = command.labels && command.labels->name
                                 ? nest_label(open_labels(now), command.labels->name)
                                 : object_hold(open_labels(now));
            append(now->log, command);
            object_release(device, command.labels);
        }
    }
    if (now)
        after_action(device, cb, now, PLAIN,
                     (struct command){.name = "vkCmdExecuteCommands", .argument_names = ""});
}

const struct layer_hook command_hooks[] = {COMMAND_FUNCTIONS(LAYER_HOOK)
                                               ACTIONS(RECORDER_ROW_HOOK){0}};
