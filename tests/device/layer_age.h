/* Without micromamba the validation layer is Debian 12's, which cannot do all that is tested. */
#ifndef AGATE_TESTS_LAYER_AGE_H
#define AGATE_TESTS_LAYER_AGE_H

#include <stdio.h>
#include <string.h>

#include "agate/agate.h"

/* If so, says that `what` is skipped. */
static inline bool validation_layer_is_old(const char *what) {
    agate_device *device = NULL;
    agate_error error;
    bool old = agate_device_create(&(agate_device_options){.validate = AGATE_VALIDATE_GPU}, &device,
                                   &error) &&
               strstr(error.message, "too old");
    agate_device_destroy(device);
    if (old)
        printf("skipped %s: %s\n", what, error.message);
    return old;
}

#endif
