/* Works out the pipelines of draws and dispatches that are yet to run, and orders them from the
 * workers. Its shaders are its own: the real draw recompiles for itself, and finds the pipeline by
 * its SPIR-V. So a wrong guess costs time, and cannot change a result. */
#ifndef AGATE_DRAW_FORECAST_H
#define AGATE_DRAW_FORECAST_H

#include "runtime/draw/context.h"
#include "runtime/state/registers.h"

typedef struct forecast forecast;

/* Call all of these while speculating. NULL when memory runs out. */
forecast *forecast_create(draw_context *context);

/* Accepts NULL. */
void forecast_destroy(forecast *self);

/* They pass over what they cannot work out, and return false when they have seen enough. */
bool forecast_draw(forecast *self, registers *regs, const struct work *origin);
bool forecast_dispatch(forecast *self, const registers *regs, const struct work *origin,
                       const uint32_t counts[3]);

#endif
