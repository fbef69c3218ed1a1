/* Linked into programs that have LeakSanitizer. What only an unloaded driver's globals point to
 * would count as leaked, under the name of whatever has been mapped in its place. */
#include <dlfcn.h>

int dlclose(void *handle) {
    (void)handle;
    return 0;
}
