/* Every frame maps new memory, puts a shader and an image in it, checks what the one paints in the
 * other, opens a file, and frees it all. Addresses and image sizes move on, and so does the code.
 */
#include "../support/shaders.h"
#include "../system/video_out.h"

enum {
    BLOCK_BYTES = 0x10000,
    FRAME_BYTES = 2 * BLOCK_BYTES,
    FRAMES_A_SHADER = 8,
    PLACES = 1 << 13, /* One GiB. The GPU keeps a page table for each that was ever used. */
    DISPLAY_EDGE = 64,
};

#define FIRST_PLACE UINT64_C(0x1000000000)

static int open_display(void) {
    surface picture = surface_make(DISPLAY_EDGE, DISPLAY_EDGE);
    buffer_attributes how;
    sceVideoOutSetBufferAttribute2(&how, DISPLAY_RGBA8, DISPLAY_TILED, DISPLAY_EDGE, DISPLAY_EDGE,
                                   0, 0, 0);
    int port = sceVideoOutOpen(SYSTEM_USER, 0, 0, NULL);
    const display_buffer buffer = {.data = picture.memory};
    SUCCEEDS(sceVideoOutRegisterBuffers2(port, 0, 0, &buffer, 1, &how, 0, NULL));
    return port;
}

static void paint(commands *to, const shader *painter, char *memory, uint32_t frame) {
    uint32_t *code = memcpy(memory + BLOCK_BYTES, shader_code(0), PROGRAM_BYTES);
    code[1] = frame / FRAMES_A_SHADER;
    const uint64_t place = (uintptr_t)code >> 8;
    const surface image = {(uint32_t *)memory, 8 + frame % 101, 8 + frame % 97, BLOCK_BYTES};
    uint32_t descriptor[8];
    describe_texture(&image, descriptor);
    shader_bind(to, painter);
    SET_USER_DATA(to, COMPUTE_PGM_LO, place);
    SET_USER_DATA(to, COMPUTE_USER_DATA, descriptor);
    sceAgcCbDispatch(to, 1, 1, 1, DISPATCH_WAVE32);
    commands_finish(to);
    /* The other frames free an image that has never been read back. */
    if (frame % 2)
        EQUAL(*surface_pixel(&image, 7, 7), 0xFF000000 | code[1] % 256);
}

int main(int count, char **arguments) {
    (void)count;
    (void)arguments;
    int port = open_display();
    commands buffer = commands_make(512);
    const shader *painter = shader_make_compute(shader_code(0), 8, 8, 8);
    for (uint32_t frame = 0;; frame++) {
        int64_t offset;
        char *memory = (char *)(FIRST_PLACE + (uint64_t)(frame % PLACES) * FRAME_BYTES);
        SUCCEEDS(sceKernelAllocateMainDirectMemory(FRAME_BYTES, BLOCK_BYTES, 12, &offset));
        SUCCEEDS(
            sceKernelMapDirectMemory(&memory, FRAME_BYTES, CPU_AND_GPU, 0, offset, BLOCK_BYTES));
        paint(&buffer, painter, memory, frame);
        SUCCEEDS(sceKernelMunmap(memory, FRAME_BYTES));
        SUCCEEDS(sceKernelReleaseDirectMemory(offset, FRAME_BYTES));

        stream *file = fopen("/app0/eboot.bin", "rb");
        CHECK(file);
        SUCCEEDS(fclose(file));
        while (sceVideoOutIsFlipPending(port))
            sceKernelUsleep(100);
        SUCCEEDS(sceVideoOutSubmitFlip(port, 0, FLIP_AT_REFRESH, frame));
    }
}
