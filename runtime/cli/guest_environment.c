#include "guest_environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_ADDED_VARIABLES = 24
};

/* These would turn on layers in the guest's own Vulkan instance, or pick another driver. */
static const char *const host_only_variables[] = {
    "VK_INSTANCE_LAYERS",
    "VK_LOADER_LAYERS_ENABLE",
    "VK_LOADER_DRIVERS_SELECT",
    "VK_ADD_DRIVER_FILES",
    "AGATE_RECORDER",
    "AGATE_GUEST",
    "LIBGL_ALWAYS_SOFTWARE",
    "MESA_LOADER_DRIVER_OVERRIDE",
    "ENABLE_VULKAN_RENDERDOC_CAPTURE",
    "GALLIUM_DRIVER",
    "__EGL_VENDOR_LIBRARY_DIRS",
    "DRI_PRIME",
};

static void unset(cli_list *variables, const char *name) {
    size_t length = strlen(name), kept = 0;
    for (size_t i = 0; i < variables->count; i++) {
        char *entry = variables->items[i];
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            free(entry);
        else
            variables->items[kept++] = entry;
    }
    variables->items[variables->count = kept] = NULL;
}

void guest_environment_set(cli_list *variables, const char *name, const char *value) {
    unset(variables, name);
    variables->items[variables->count++] = cli_format("%s=%s", name, value);
    variables->items[variables->count] = NULL;
}

static void set_default(cli_list *variables, const char *name, const char *value) {
    if (!getenv(name))
        guest_environment_set(variables, name, value);
}

static void extend(cli_list *variables, const char *name, char separator, const char *item) {
    const char *old = getenv(name);
    char *value = old && *old ? cli_format("%s%c%s", old, separator, item) : cli_format("%s", item);
    guest_environment_set(variables, name, value);
    free(value);
}

static bool holds(const char *folder, const char *name) {
    char *path = cli_format("%s/%s", folder, name);
    bool found = access(path, R_OK) == 0;
    free(path);
    return found;
}

char *find_stand_in_folder(void) {
    char *folder = cli_installed_path("lib/agate");
    if (holds(folder, STAND_IN_LIBRARY))
        return folder;
    free(folder);
    return NULL;
}

char *find_radv_manifest(void) {
    static const char *const folders[] = {"/etc/vulkan/icd.d", "/usr/local/share/vulkan/icd.d",
                                          "/usr/share/vulkan/icd.d"};
    static const char *const names[] = {"radeon_icd.x86_64.json", "radeon_icd.json"};
    for (size_t i = 0; i < CLI_COUNT(folders); i++)
        for (size_t k = 0; k < CLI_COUNT(names); k++)
            if (holds(folders[i], names[k]))
                return cli_format("%s/%s", folders[i], names[k]);
    return NULL;
}

/* LD_PRELOAD splits at spaces, so the folder goes into the search path instead. */
static agate_status preload_stand_in(cli_list *variables, agate_error *error) {
    char *folder = find_stand_in_folder();
    if (!folder)
        return agate_fail(error, AGATE_BAD_INPUT, STAND_IN_MISSING);
    extend(variables, "LD_LIBRARY_PATH", ':', folder);
    extend(variables, "LD_PRELOAD", ':', STAND_IN_LIBRARY);
    free(folder);
    return AGATE_OK;
}

static agate_status choose_radv(guest_driver driver, cli_list *variables, agate_error *error) {
    char *manifest = find_radv_manifest();
    if (!manifest && driver != GUEST_RADEONSI)
        return agate_fail(error, AGATE_BAD_INPUT, RADV_MISSING);
    guest_environment_set(variables, "VK_DRIVER_FILES", manifest ? manifest : "/dev/null");
    guest_environment_set(variables, "VK_ICD_FILENAMES", manifest ? manifest : "/dev/null");
    free(manifest);
    guest_environment_set(variables, "NODEVICE_SELECT", "1");
    /* No display can import the stand-in's buffers, and it has no DMA ring to copy them with.
     * RADV keeps its own shaders on disk with the high half of their process's 32-bit addresses
     * compiled in, and each process of ours has another. */
    extend(variables, "MESA_VK_WSI_DEBUG", ',', "sw");
    extend(variables, "RADV_DEBUG", ',', "nodma,nocache");
    return AGATE_OK;
}

agate_status guest_environment_make(guest_driver driver, cli_list *variables, agate_error *error) {
    size_t count = 0;
    while (environ[count])
        count++;
    *variables = (cli_list){cli_allocate(count + MOST_ADDED_VARIABLES, sizeof(char *)), count};
    for (size_t i = 0; i < count; i++)
        variables->items[i] = cli_format("%s", environ[i]);
    for (size_t i = 0; i < CLI_COUNT(host_only_variables); i++)
        unset(variables, host_only_variables[i]);

    guest_environment_set(variables, "__GLX_VENDOR_LIBRARY_NAME", "mesa");
    set_default(variables, "MESA_SHADER_CACHE_DISABLE", "true");
    set_default(variables, "PIGLIT_PLATFORM", "surfaceless_egl");
    if (driver == GUEST_ZINK)
        guest_environment_set(variables, "MESA_LOADER_DRIVER_OVERRIDE", "zink");
    /* radeonsi reaches an X window only through DRI3, which needs a real device. */
    if (driver == GUEST_RADEONSI) {
        set_default(variables, "EGL_PLATFORM", "surfaceless");
        set_default(variables, "SDL_VIDEODRIVER", "offscreen");
    }
    return preload_stand_in(variables, error) ? error->status
                                              : choose_radv(driver, variables, error);
}

void guest_environment_free(cli_list *variables) {
    for (size_t i = 0; i < variables->count; i++)
        free(variables->items[i]);
    free(variables->items);
}
