/* Dumping shaders, and running others in their place. Files are named by the shader's hash:
 *
 *   HASH.bin, HASH.s     the guest's code, and its disassembly
 *   HASH-VARIANT.spv     one module made from it; as a replacement HASH.spv stands for them all */
#ifndef AGATE_DRAW_OVERRIDES_H
#define AGATE_DRAW_OVERRIDES_H

#include "runtime/draw/programs.h"

/* Does what the device's options ask, to a program that has just been made with `options`. */
bool overrides_apply(agate_device *device, const agate_recompile_options *options, program *made);

void overrides_free(program *p);

#endif
