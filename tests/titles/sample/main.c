/* The sample title. Each frame, a compute shader ripples the pool's vertices, and three draws put
 * the scene into a tiled display buffer. Two frames are in flight.
 *
 * Left, right and the left stick turn the camera, cross pauses, and options quits. An argument such
 * as 640x360 sets the size. */
#include "../support/shaders.h"
#include "../system/services.h"
#include "../system/video_out.h"
#include "scene.h"

enum {
    FRAMES_IN_FLIGHT = 2,
    DISPLAY_BUFFERS = 3,
    GROUP_EDGE = 8,
};

typedef struct material {
    uint32_t texture[8], sampler[4];
} material;

typedef struct frame_slot {
    commands buffer;
    moment *now;
} frame_slot;

typedef struct controls {
    int pad;
    uint32_t held, time;
    float orbit;
    bool paused, quit;
} controls;

static mesh *meshes;
static material *materials;
static const shader *ripple_shader;
static pipeline lit;
static surface colour[DISPLAY_BUFFERS], depth;
static int port;
static kernel_handle flips;

static void load_material(object_name object) {
    const uint32_t bilinear = 1 << 20 | 1 << 22;
    surface texture = surface_make(TEXTURE_EDGE, TEXTURE_EDGE);
    for (uint32_t y = 0; y < TEXTURE_EDGE; y++)
        for (uint32_t x = 0; x < TEXTURE_EDGE; x++)
            *surface_pixel(&texture, x, y) = scene_texel(object, x, y);
    describe_texture(&texture, materials[object].texture);
    materials[object].sampler[2] = bilinear;
}

static void load_scene(void) {
    meshes = gpu_allocate(OBJECT_COUNT * sizeof *meshes);
    materials = gpu_allocate(OBJECT_COUNT * sizeof *materials);
    for (object_name object = 0; object < OBJECT_COUNT; object++) {
        scene_mesh(object, &meshes[object]);
        load_material(object);
    }
    ripple_shader = shader_make_compute(shader_code(0), 8, GROUP_EDGE, GROUP_EDGE);
    lit = pipeline_link(NULL, shader_make_vertex(shader_code(1), 10, 2),
                        shader_make_pixel(shader_code(2), 4, 2), TRIANGLES);
}

static void open_display(uint32_t width, uint32_t height) {
    display_buffer buffers[DISPLAY_BUFFERS];
    for (int i = 0; i < DISPLAY_BUFFERS; i++) {
        colour[i] = surface_make(width, height);
        buffers[i] = (display_buffer){.data = colour[i].memory};
    }
    depth = surface_make(width, height);

    buffer_attributes how;
    sceVideoOutSetBufferAttribute2(&how, DISPLAY_RGBA8, DISPLAY_TILED, width, height, 0, 0, 0);
    port = sceVideoOutOpen(SYSTEM_USER, 0, 0, NULL);
    CHECK(port > 0);
    SUCCEEDS(sceVideoOutRegisterBuffers2(port, 0, 0, buffers, DISPLAY_BUFFERS, &how, 0, NULL));
    SUCCEEDS(sceKernelCreateEqueue(&flips, "flips"));
    SUCCEEDS(sceVideoOutAddFlipEvent(flips, port, NULL));
}

static buffer_descriptor vertices_of(object_name object) {
    return describe_buffer(meshes[object].vertices, sizeof(vertex), meshes[object].vertex_count);
}

static void ripple_pool(commands *to, const moment *now) {
    const struct {
        buffer_descriptor vertices;
        ripple shape;
    } user_data = {vertices_of(POOL), now->pool};
    sceAgcDcbPushMarker(to, "ripple", 0);
    shader_bind(to, ripple_shader);
    SET_USER_DATA(to, COMPUTE_USER_DATA, user_data);
    sceAgcCbDispatch(to, POOL_EDGE / GROUP_EDGE, POOL_EDGE / GROUP_EDGE, 1, DISPATCH_WAVE32);
    commands_await_compute(to);
    sceAgcDcbPopMarker(to);
}

static void draw_object(commands *to, const moment *now, object_name object) {
    static const char *const names[] = {[RING] = "ring", [CUBES] = "cubes", [POOL] = "pool"};
    const mesh *shape = &meshes[object];
    const struct {
        buffer_descriptor vertices, placements;
        const void *camera;
    } for_vertices = {
        vertices_of(object),
        describe_buffer(now->placements[object], sizeof now->placements[0][0], MAX_INSTANCES),
        now->camera};
    const void *const for_pixels[] = {&materials[object], &now->light};
    sceAgcDcbPushMarker(to, names[object], 0);
    SET_USER_DATA(to, SPI_SHADER_USER_DATA_GS, for_vertices);
    SET_USER_DATA(to, SPI_SHADER_USER_DATA_PS, for_pixels);
    sceAgcDcbSetNumInstances(to, shape->instance_count);
    sceAgcDcbDrawIndex(to, shape->index_count, shape->indices, 0);
    sceAgcDcbPopMarker(to);
}

static void draw_frame(frame_slot *slot, int64_t frame) {
    commands *to = &slot->buffer;
    int index = (int)(frame % DISPLAY_BUFFERS);
    to->cursor = to->start;
    sceAgcDcbWaitUntilSafeForRendering(to, port, index);
    surface_fill(to, &colour[index], BACKGROUND);
    surface_fill(to, &depth, float_bits(1));
    ripple_pool(to, slot->now);
    bind_colour(to, &colour[index]);
    bind_depth(to, &depth);
    pipeline_bind(to, &lit);
    sceAgcDcbSetIndexSize(to, 0, 0);
    for (object_name object = 0; object < OBJECT_COUNT; object++)
        draw_object(to, slot->now, object);
    sceAgcDcbSetFlip(to, port, index, FLIP_AT_REFRESH, frame);
    commands_submit(to);
    sceAgcSuspendPoint();
}

static void await_flip(int64_t frame) {
    kernel_event event;
    int count;
    int64_t flipped;
    SUCCEEDS(sceKernelWaitEqueue(flips, &event, 1, &count, NULL));
    SUCCEEDS(sceVideoOutGetEventData(&event, &flipped));
    EQUAL(flipped, frame);
}

static int open_pad(void) {
    int user;
    SUCCEEDS(sceUserServiceInitialize(NULL));
    SUCCEEDS(sceUserServiceGetInitialUser(&user));
    SUCCEEDS(scePadInit());
    return scePadOpen(user, 0, 0, NULL);
}

/* Reading every sample since the last frame keeps a short press from being lost. */
static void steer(controls *player) {
    pad_state states[16];
    int count = scePadRead(player->pad, states, COUNT_OF(states));
    CHECK(count > 0);
    uint32_t seen = 0;
    for (int i = 0; i < count; i++) {
        uint32_t pressed = states[i].buttons & ~player->held;
        player->paused ^= (pressed & PAD_CROSS) != 0;
        player->quit |= pressed & PAD_OPTIONS;
        seen |= player->held = states[i].buttons;
    }
    int push = seen & PAD_RIGHT ? 128 : seen & PAD_LEFT ? -128 : states[count - 1].sticks[0] - 128;
    if (push * push > 20 * 20)
        player->orbit += (float)push / 4096;
}

int main(int count, char **arguments) {
    uint32_t width = 1920, height = 1080;
    if (count > 1) {
        char *rest;
        width = (uint32_t)strtoul(arguments[1], &rest, 10);
        height = *rest == 'x' ? (uint32_t)strtoul(rest + 1, NULL, 10) : 0;
    }
    load_scene();
    open_display(width, height);
    frame_slot slots[FRAMES_IN_FLIGHT];
    for (int i = 0; i < FRAMES_IN_FLIGHT; i++)
        slots[i] = (frame_slot){commands_make(2048), gpu_allocate(sizeof(moment))};
    controls player = {.pad = open_pad()};
    sceSystemServiceHideSplashScreen();

    for (int64_t frame = 0; !player.quit; frame++) {
        frame_slot *slot = &slots[frame % FRAMES_IN_FLIGHT];
        if (frame >= FRAMES_IN_FLIGHT)
            await_flip(frame - FRAMES_IN_FLIGHT);
        steer(&player);
        scene_at(player.time, player.orbit, (float)width / (float)height, slot->now);
        draw_frame(slot, frame);
        player.time += !player.paused;
    }
    printf("quit %s, with the camera turned by %.3f\n", player.paused ? "paused" : "playing",
           (double)player.orbit);
    return 0;
}
