#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "guest_environment.h"

enum {
    MOST_LAYERS = 128
};

static void add_device(void *devices, const agate_device_info *info) {
    json_array_append_new(devices, json_pack("{s:o, s:b, s:b, s:s*}", "name",
                                             cli_json_text(info->name), "usable", !info->lacks,
                                             "preferred", info->preferred, "lacks", info->lacks));
}

static json_t *list_layers(void) {
    json_t *layers = json_object();
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_NODELETE);
    if (!loader)
        return layers;
    PFN_vkEnumerateInstanceLayerProperties enumerate;
    *(void **)&enumerate = dlsym(loader, "vkEnumerateInstanceLayerProperties");
    VkLayerProperties *found = cli_allocate(MOST_LAYERS, sizeof *found);
    uint32_t count = MOST_LAYERS;
    if (!enumerate || enumerate(&count, found) < VK_SUCCESS)
        count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t version = found[i].specVersion;
        json_object_set_new(layers, found[i].layerName,
                            json_sprintf("%u.%u.%u", VK_API_VERSION_MAJOR(version),
                                         VK_API_VERSION_MINOR(version),
                                         VK_API_VERSION_PATCH(version)));
    }
    free(found);
    dlclose(loader);
    return layers;
}

/* `problem` is NULL for a feature that is there. */
static void add_feature(json_t *features, const char *name, const char *problem) {
    json_array_append_new(features,
                          json_pack("{s:s, s:b, s:o*}", "name", name, "available", !problem,
                                    "problem", problem ? cli_json_text(problem) : NULL));
}

/* A listed layer may still fail to load, so the only proof is a device. */
static agate_status try_device(json_t *features, const char *name, agate_device_options options) {
    agate_device *device = NULL;
    agate_error error;
    agate_status status = agate_device_create(&options, &device, &error);
    add_feature(features, name, status ? error.message : NULL);
    agate_device_destroy(device);
    return status;
}

static void add_file(json_t *features, const char *name, char *path, const char *problem) {
    add_feature(features, name, path ? NULL : problem);
    free(path);
}

static agate_status check_features(json_t *features, const json_t *layers) {
    agate_status status = try_device(features, "running work", (agate_device_options){0});
    if (!status) {
        try_device(features, "--memory import",
                   (agate_device_options){.memory = AGATE_MEMORY_IMPORT});
        try_device(features, "--validate=core,sync",
                   (agate_device_options){.validate = AGATE_VALIDATE_CORE | AGATE_VALIDATE_SYNC});
        try_device(features, "--validate=gpu",
                   (agate_device_options){.validate = AGATE_VALIDATE_GPU});
    }
    add_feature(features, "--renderdoc",
                json_object_get(layers, "VK_LAYER_RENDERDOC_Capture")
                    ? NULL
                    : "RenderDoc's layer is not installed");
    add_file(features, "agate exec", find_stand_in_folder(), STAND_IN_MISSING);
    add_file(features, "--guest radv, zink", find_radv_manifest(), RADV_MISSING);
    return status;
}

static const char *text_of(const json_t *row, const char *key) {
    return json_string_value(json_object_get(row, key));
}

static void print_findings(const json_t *devices, json_t *layers, const json_t *features) {
    size_t i;
    const char *name;
    json_t *row;
    puts(json_array_size(devices) ? "Vulkan devices:" : "Vulkan devices: none");
    json_array_foreach(devices, i, row) {
        const char *lacks = text_of(row, "lacks");
        bool preferred = json_is_true(json_object_get(row, "preferred"));
        printf("  %s: %s%s\n", text_of(row, "name"),
               lacks       ? "lacks "
               : preferred ? "the default"
                           : "usable",
               lacks ? lacks : "");
    }
    puts(json_object_size(layers) ? "Layers:" : "Layers: none");
    json_object_foreach(layers, name, row) {
        printf("  %s, for Vulkan %s\n", name, json_string_value(row));
    }
    puts("Features:");
    json_array_foreach(features, i, row) {
        const char *problem = text_of(row, "problem");
        printf("  %-22s %s%s\n", text_of(row, "name"), problem ? "missing: " : "ok",
               problem ? problem : "");
    }
}

static int run(const cli_invocation *invocation, agate_error *error) {
    (void)error;
    json_t *devices = json_array(), *features = json_array();
    agate_list_devices(add_device, devices, NULL); /* Its failure recurs as "running work". */
    json_t *layers = list_layers();
    agate_status status = check_features(features, layers);
    json_t *report = json_pack("{s:i, s:o, s:o, s:o}", "status", status, "devices", devices,
                               "layers", layers, "features", features);
    if (invocation->json) {
        cli_print_json(report);
        return status;
    }
    print_findings(devices, layers, features);
    if (status)
        puts("Agate needs a Vulkan 1.3 driver with descriptor indexing. Without a GPU, use "
             "lavapipe\n"
             "25 or later; in Agate's source folder, ./dev build sets one up for ./dev run.");
    json_decref(report);
    return status;
}

const cli_command doctor_command = {
    .name = "doctor",
    .summary = "List the Vulkan drivers and layers found, and what is missing",
    .example = "agate doctor --json",
    .run = run,
};
