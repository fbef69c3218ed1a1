/* The geometry stage of agate_make_bridge. */
#ifndef AGATE_STAGES_BRIDGE_H
#define AGATE_STAGES_BRIDGE_H

#include "recompiler/compilation.h"

void bridge_write(compilation *c, const agate_bridge_options *options);

#endif
