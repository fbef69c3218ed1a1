/* A compute queue and the graphics queue hand work back and forth, ordered only by labels in
 * memory: compute paints a texture, graphics draws with it, and compute adds up the result. The
 * side that has to wait is always submitted first. */
#include "../support/shaders.h"

enum {
    COMPUTE_QUEUE = 0x20,
    EDGE = 64,
    GROUPS = EDGE / 8,
    ROUNDS = 3,
};

typedef struct shared {
    volatile uint32_t painted, drawn, summed, sum;
    uint32_t groups[3];
} shared;

static shared *state;
static surface texture, target;
static const shader *painter, *adder;
static pipeline copier;

static void record_graphics(commands *to, uint32_t round) {
    uint32_t image[8];
    describe_texture(&texture, image);
    sceAgcDcbWaitRegMem(to, 0, COMPARE_EQUAL, 0, 0, &state->painted, round, UINT32_MAX, 160);
    commands_await_compute(to);
    bind_colour(to, &target);
    pipeline_bind(to, &copier);
    SET_USER_DATA(to, SPI_SHADER_USER_DATA_PS, image);
    sceAgcDcbDrawIndexAuto(to, 3, 0);
    commands_signal(to, &state->drawn, round);
}

static void record_compute(commands *to, uint32_t round) {
    struct {
        uint32_t image[8], blue;
    } to_paint = {.blue = 50 * round};
    describe_texture(&texture, to_paint.image);
    shader_bind(to, painter);
    SET_USER_DATA(to, COMPUTE_USER_DATA, to_paint);
    sceAgcCbDispatch(to, GROUPS, GROUPS, 1, DISPATCH_WAVE32);
    commands_signal(to, &state->painted, round);

    struct {
        uint32_t image[8];
        buffer_descriptor sum;
    } to_add = {.sum = describe_buffer(&state->sum, 4, 1)};
    describe_texture(&target, to_add.image);
    sceAgcAcbWriteData(to, 5, 0, state->groups, (uint32_t[]){GROUPS, GROUPS, 1}, 3, 0, 1);
    sceAgcAcbDmaData(to, 3, 0, &state->sum, 2, 0, 0, 4, 0, 0);
    sceAgcAcbWaitRegMem(to, 0, COMPARE_EQUAL, 0, &state->drawn, round, UINT32_MAX, 160);
    sceAgcAcbAcquireMem(to, 0xC3B1, NULL, UINT64_C(1) << 40, 400);
    shader_bind(to, adder);
    SET_USER_DATA(to, COMPUTE_USER_DATA, to_add);
    sceAgcAcbDispatchIndirect(to, state->groups, DISPATCH_WAVE32);
    commands_signal(to, &state->summed, round);
}

static void run_round(uint32_t round) {
    commands graphics = commands_make(512), compute = commands_make(512);
    record_graphics(&graphics, round);
    record_compute(&compute, round);
    commands_submit(&graphics);
    submission work = commands_submission(&compute);
    SUCCEEDS(sceAgcDriverSubmitAcb(COMPUTE_QUEUE, &work));

    wait_for_label(&state->summed, round);
    EQUAL(state->sum, EDGE * EDGE * 50 * round);
    for (uint32_t y = 0; y < EDGE; y++)
        for (uint32_t x = 0; x < EDGE; x++)
            EQUAL(*surface_pixel(&target, x, y),
                  0xFF000000 | 4 * x << 16 | 4 * y << 8 | 50 * round);
}

int main(int count, char **arguments) {
    (void)count;
    (void)arguments;
    state = gpu_allocate(sizeof *state);
    texture = surface_make(EDGE, EDGE);
    target = surface_make(EDGE, EDGE);
    painter = shader_make_compute(shader_code(0), 9, 8, 8);
    adder = shader_make_compute(shader_code(1), 12, 8, 8);
    copier = pipeline_link(NULL, shader_make_vertex(shader_code(2), 0, 1),
                           shader_make_pixel(shader_code(3), 8, 1), TRIANGLES);
    for (uint32_t round = 1; round <= ROUNDS; round++)
        run_round(round);
    puts("queues: passed");
    return 0;
}
