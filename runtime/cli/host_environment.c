#include "host_environment.h"

#include <stdlib.h>
#include <string.h>

/* Puts the installed `folder` first in the list `name`, whose value is `otherwise` if unset. */
static void search_first(const char *name, const char *folder, const char *otherwise) {
    const char *old = getenv(name);
    old = old && *old ? old : otherwise;
    char *path = cli_installed_path(folder);
    char *list = old ? cli_format("%s:%s", path, old) : NULL;
    if (list && strncmp(old, list, strlen(path) + 1) != 0)
        setenv(name, list, 1);
    free(list);
    free(path);
}

void host_environment_prepare(const agate_device_options *options) {
    /* Debian 12's loader has no variable for implicit layers alone. First place puts ours above
     * RenderDoc. */
    search_first("XDG_DATA_DIRS", "share", "/usr/local/share:/usr/share");
    /* Where this is set, explicit layers are sought nowhere else. */
    search_first("VK_LAYER_PATH", "share/vulkan/explicit_layer.d", NULL);
    if (options->renderdoc_path)
        setenv("ENABLE_VULKAN_RENDERDOC_CAPTURE", "1", 1);
}
