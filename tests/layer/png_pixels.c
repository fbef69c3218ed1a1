/* png_pixels IN.png OUT: writes a picture's RGBA bytes. */
#include <png.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    if (argc != 3 || !png_image_begin_read_from_file(&image, argv[1]))
        return 2;
    image.format = PNG_FORMAT_RGBA;
    size_t size = PNG_IMAGE_SIZE(image);
    void *pixels = malloc(size);
    FILE *file = fopen(argv[2], "wb");
    bool written = pixels && file && png_image_finish_read(&image, NULL, pixels, 0, NULL) &&
                   fwrite(pixels, 1, size, file) == size && fclose(file) == 0;
    free(pixels);
    return !written;
}
