/* The pipeline of passes, for the modules that the recompiler makes up itself. */
#ifndef AGATE_RECOMPILE_H
#define AGATE_RECOMPILE_H

#include "recompiler/stages/stage.h"

/* agate_recompile, starting with that way of running the stage. */
agate_recompile_status recompile_as(const stage *first, const agate_recompile_options *options,
                                    agate_shader **shader, agate_recompile_error *error);

#endif
