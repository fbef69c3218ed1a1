/* The table from handles to our records, and the records of shaders and pipelines. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "layer/recorder/recorder.h"

struct row {
    VkObjectType type;
    uint64_t handle;
    struct object *object;
};

void *object_create(size_t size, void (*finish)(struct device *, struct object *)) {
    struct object *object = calloc(1, size);
    if (object) {
        object->references = 1;
        object->finish = finish;
    }
    return object;
}

void *object_hold(void *object) {
    if (object)
        ((struct object *)object)->references++;
    return object;
}

void object_release(struct device *device, void *object) {
    struct object *self = object;
    if (!self || --self->references)
        return;
    if (self->finish)
        self->finish(device, self);
    free(self->name);
    free(self);
}

static int compare_rows(const void *left, const void *right) {
    const struct row *a = left, *b = right;
    if (a->handle != b->handle)
        return a->handle < b->handle ? -1 : 1;
    return (a->type > b->type) - (a->type < b->type);
}

bool object_enter(struct device *device, VkObjectType type, uint64_t handle, void *object) {
    struct row *row = object ? malloc(sizeof *row) : NULL, **found = NULL;
    if (row) {
        *row = (struct row){type, handle, object};
        pthread_rwlock_wrlock(&device->objects_lock);
        found = tsearch(row, &device->objects, compare_rows);
        bool entered = found && *found == row;
        pthread_rwlock_unlock(&device->objects_lock);
        if (entered)
            return true;
    }
    free(row);
    object_release(device, object);
    return false;
}

void *object_find(struct device *device, VkObjectType type, uint64_t handle) {
    pthread_rwlock_rdlock(&device->objects_lock);
    struct row **found =
        tfind(&(struct row){.type = type, .handle = handle}, &device->objects, compare_rows);
    struct object *object = found ? (*found)->object : NULL;
    pthread_rwlock_unlock(&device->objects_lock);
    return object;
}

void object_forget(struct device *device, VkObjectType type, uint64_t handle) {
    struct row key = {.type = type, .handle = handle};
    pthread_rwlock_wrlock(&device->objects_lock);
    struct row **found = tfind(&key, &device->objects, compare_rows);
    struct row *row = found ? *found : NULL;
    tdelete(&key, &device->objects, compare_rows);
    pthread_rwlock_unlock(&device->objects_lock);
    if (row)
        object_release(device, row->object);
    free(row);
}

void object_forget_all(struct device *device) {
    while (device->objects) {
        const struct row *root = *(struct row **)device->objects;
        object_forget(device, root->type, root->handle);
    }
}

static VkResult hook_SetDebugUtilsObjectNameEXT(VkDevice handle,
                                                const VkDebugUtilsObjectNameInfoEXT *info) {
    struct device *device = layer_device_of(handle);
    struct object *object = object_find(device, info->objectType, info->objectHandle);
    if (object) {
        pthread_mutex_lock(&device->lock);
        free(object->name);
        object->name = info->pObjectName ? strdup(info->pObjectName) : NULL;
        pthread_mutex_unlock(&device->lock);
    }
    return device->SetDebugUtilsObjectNameEXT ? device->SetDebugUtilsObjectNameEXT(handle, info)
                                              : VK_SUCCESS;
}

static struct shader *copy_shader(const VkShaderModuleCreateInfo *info) {
    struct shader *shader = object_create(sizeof *shader + info->codeSize, NULL);
    if (shader) {
        shader->size = info->codeSize;
        memcpy(shader->code, info->pCode, info->codeSize);
    }
    return shader;
}

static VkResult hook_CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                        const VkAllocationCallbacks *allocator,
                                        VkShaderModule *module) {
    struct device *device = layer_device_of(handle);
    VkResult result = device->CreateShaderModule(handle, info, allocator, module);
    if (result == VK_SUCCESS)
        object_enter(device, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)*module, copy_shader(info));
    return result;
}

static void hook_DestroyShaderModule(VkDevice handle, VkShaderModule module,
                                     const VkAllocationCallbacks *allocator) {
    struct device *device = layer_device_of(handle);
    object_forget(device, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)module);
    device->DestroyShaderModule(handle, module, allocator);
}

static void finish_pipeline(struct device *device, struct object *object) {
    struct pipeline *pipeline = (struct pipeline *)object;
    for (uint32_t i = 0; i < pipeline->stage_count; i++)
        object_release(device, pipeline->shaders[i]);
}

static void add_stage(struct pipeline *pipeline, VkShaderStageFlagBits stage,
                      struct shader *shader) {
    if (!shader || pipeline->stage_count == MOST_STAGES)
        return;
    pipeline->stages[pipeline->stage_count] = stage;
    pipeline->shaders[pipeline->stage_count++] = object_hold(shader);
}

static void record_pipeline(struct device *device, VkPipeline handle, const void *chain,
                            const VkPipelineShaderStageCreateInfo *stages, uint32_t count) {
    struct pipeline *pipeline = handle ? object_create(sizeof *pipeline, finish_pipeline) : NULL;
    if (!pipeline)
        return;
    for (uint32_t i = 0; i < count; i++) {
        const VkShaderModuleCreateInfo *code =
            layer_find_structure(stages[i].pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
        struct shader *shader = code ? copy_shader(code)
                                     : object_hold(object_find(device, VK_OBJECT_TYPE_SHADER_MODULE,
                                                               (uint64_t)stages[i].module));
        add_stage(pipeline, stages[i].stage, shader);
        object_release(device, shader);
    }
    const VkPipelineLibraryCreateInfoKHR *linked =
        layer_find_structure(chain, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    for (uint32_t i = 0; linked && i < linked->libraryCount; i++) {
        const struct pipeline *library =
            object_find(device, VK_OBJECT_TYPE_PIPELINE, (uint64_t)linked->pLibraries[i]);
        for (uint32_t k = 0; library && k < library->stage_count; k++)
            add_stage(pipeline, library->stages[k], library->shaders[k]);
    }
    object_enter(device, VK_OBJECT_TYPE_PIPELINE, (uint64_t)handle, pipeline);
}

static VkResult hook_CreateComputePipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                            const VkComputePipelineCreateInfo *infos,
                                            const VkAllocationCallbacks *allocator,
                                            VkPipeline *pipelines) {
    struct device *device = layer_device_of(handle);
    VkResult result =
        device->CreateComputePipelines(handle, cache, count, infos, allocator, pipelines);
    for (uint32_t i = 0; i < count; i++)
        record_pipeline(device, pipelines[i], NULL, &infos[i].stage, 1);
    return result;
}

/* A pipeline library without shaders may leave garbage in `stageCount` and `pStages`. */
static uint32_t count_stages(const VkGraphicsPipelineCreateInfo *info) {
    const VkGraphicsPipelineLibraryCreateInfoEXT *parts = layer_find_structure(
        info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    bool has_shaders =
        !parts || parts->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                  VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
    return has_shaders ? info->stageCount : 0;
}

static VkResult hook_CreateGraphicsPipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                             const VkGraphicsPipelineCreateInfo *infos,
                                             const VkAllocationCallbacks *allocator,
                                             VkPipeline *pipelines) {
    struct device *device = layer_device_of(handle);
    VkResult result =
        device->CreateGraphicsPipelines(handle, cache, count, infos, allocator, pipelines);
    for (uint32_t i = 0; i < count; i++)
        record_pipeline(device, pipelines[i], infos[i].pNext, infos[i].pStages,
                        count_stages(&infos[i]));
    return result;
}

static void hook_DestroyPipeline(VkDevice handle, VkPipeline pipeline,
                                 const VkAllocationCallbacks *allocator) {
    struct device *device = layer_device_of(handle);
    object_forget(device, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline);
    device->DestroyPipeline(handle, pipeline, allocator);
}

const struct layer_hook object_hooks[] = {OBJECT_FUNCTIONS(LAYER_HOOK){0}};
