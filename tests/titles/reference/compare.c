/* compare_sample SCREENSHOT.png FRAME: prints, as JSON, how a picture of the sample differs from
 * the same frame painted on the CPU. Frames count from zero. */
#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

#include "../sample/scene.h"
#include "painter.h"

/* Of 255: half for rounding to a byte, and the rest for a GPU's 8-bit filter weights. */
#define TOLERANCE 2.5

static double distance(const uint8_t seen[3], const double colour[3]) {
    double most = 0;
    for (size_t channel = 0; channel < 3; channel++)
        most = fmax(most, fabs(seen[channel] - colour[channel]));
    return most;
}

static void compare(const uint8_t *seen, const painted_pixel *painted, size_t count) {
    size_t compared[OBJECT_COUNT + 1] = {0}, in_doubt = 0, wrong = 0;
    double worst = 0, total = 0;
    for (size_t i = 0; i < count; i++) {
        double error = fmin(distance(&seen[3 * i], painted[i].colour),
                            distance(&seen[3 * i], painted[i].snapped_colour));
        if (painted[i].in_doubt) {
            in_doubt++;
            continue;
        }
        compared[painted[i].object]++;
        wrong += error > TOLERANCE;
        worst = fmax(worst, error);
        total += error;
    }
    printf("{\"pixels\": %zu, \"in_doubt\": %zu, \"wrong\": %zu, \"worst\": %.2f, \"mean\": %.3f, "
           "\"ring\": %zu, \"cubes\": %zu, \"pool\": %zu, \"background\": %zu}\n",
           count, in_doubt, wrong, worst, total / (double)(count - in_doubt), compared[RING],
           compared[CUBES], compared[POOL], compared[OBJECT_COUNT]);
}

int main(int count, char **arguments) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    if (count != 3 || !png_image_begin_read_from_file(&image, arguments[1])) {
        fprintf(stderr, "usage: compare_sample SCREENSHOT.png FRAME\n%s\n", image.message);
        return 2;
    }
    image.format = PNG_FORMAT_RGB;
    uint8_t *seen = malloc(PNG_IMAGE_SIZE(image));
    if (!seen || !png_image_finish_read(&image, NULL, seen, 0, NULL)) {
        fprintf(stderr, "%s: %s\n", arguments[1], image.message);
        free(seen);
        return 2;
    }
    uint32_t frame = (uint32_t)strtoul(arguments[2], NULL, 10);
    painted_pixel *painted = paint_scene(frame, image.width, image.height);
    compare(seen, painted, (size_t)image.width * image.height);
    free(painted);
    free(seen);
    return 0;
}
