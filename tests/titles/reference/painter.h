/* Draws the sample's scene on the CPU, in double precision, from the rules in scene.h. It shares
 * nothing with Agate and nothing with the sample's shaders. */
#ifndef TITLE_PAINTER_H
#define TITLE_PAINTER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct painted_pixel {
    double colour[3]; /* From 0 to 255, not rounded. */
    /* NVIDIA interpolates between snapped corners and lavapipe between exact ones. On a sliver
     * that moves a texture by a good part of a texel. */
    double snapped_colour[3];
    double depth;
    int object; /* An object_name, or OBJECT_COUNT for the background. */
    /* A triangle's edge passes so near the centre, or two surfaces are so close, that a GPU's
     * rounding may choose another surface. */
    bool in_doubt;
    double doubtful_depth; /* Of the nearest such surface. */
} painted_pixel;

/* Free the rows. */
painted_pixel *paint_scene(uint32_t frame, uint32_t width, uint32_t height);

#endif
