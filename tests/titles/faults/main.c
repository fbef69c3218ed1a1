/* Each job goes wrong in one way, so that a test can read the report. */
#include "../support/shaders.h"
#include "../system/video_out.h"

/* No system library has these. */
int scePadTeleport(void);
extern int sceKernelImaginary_data;

static void missing_function(void) {
    scePadTeleport();
}

static void missing_data(void) {
    printf("%d\n", sceKernelImaginary_data);
}

static void bad_write(void) {
    sceKernelUsleep(1);
    __asm__ volatile("movq $0x1234ABCD, %%rbx; movl $1, 0x48" : : : "rbx");
}

static void read_only(void) {
    char *page = NULL;
    SUCCEEDS(sceKernelMapFlexibleMemory(&page, PAGE, CPU_READ, 0));
    *(volatile char *)page = 1;
}

static void bad_argument(void) {
    sceKernelCreateEqueue((kernel_handle *)8, "queue");
}

static void *overflow(void *previous) {
    char *volatile frame[512] = {previous};
    return previous == (void *)1 ? NULL : (char *)overflow((void *)frame) + (size_t)frame[1];
}

static void stack_overflow(void) {
    thread deep;
    scePthreadCreate(&deep, NULL, overflow, NULL, "deep");
    pause();
}

static void smashed_stack(void) {
    char small[8];
    strcpy(small, "more than fits in it");
}

static void illegal_instruction(void) {
    __builtin_trap();
}

/* FreeBSD's getpid, which on Linux would be writev. */
static void system_call(void) {
    long number = 20;
    __asm__ volatile("syscall" : "+a"(number) : "D"(-1L) : "rcx", "r11");
}

static void give_up(void) {
    abort();
}

static void graphics_exception(void) {
    sceAgcDebugRaiseException(0x1F);
}

static void exit_status(void) {
    _exit(7);
}

static void unknown_packet(void) {
    commands buffer = commands_make(64);
    *buffer.cursor++ = 0xC000EE00;
    *buffer.cursor++ = 0;
    commands_finish(&buffer);
}

static void dispatch(uint32_t program) {
    commands buffer = commands_make(128);
    sceAgcDcbPushMarker(&buffer, "doomed", 0);
    shader_bind(&buffer, shader_make_compute(shader_code(program), 0, 1, 1));
    sceAgcCbDispatch(&buffer, 1, 1, 1, DISPATCH_WAVE32);
    commands_finish(&buffer);
}

static void unknown_opcode(void) {
    dispatch(0);
}

static void endless_shader(void) {
    dispatch(1);
}

static void unregistered_buffer(void) {
    commands buffer = commands_make(128);
    sceAgcDcbSetFlip(&buffer, sceVideoOutOpen(SYSTEM_USER, 0, 0, NULL), 3, FLIP_AT_REFRESH, 0);
    commands_submit(&buffer);
    pause();
}

static void endless_wait(void) {
    commands buffer = commands_make(64);
    sceAgcDcbWaitRegMem(&buffer, 0, COMPARE_EQUAL, 0, 0, gpu_allocate(4), 1, 1, 16);
    commands_finish(&buffer);
}

/* With thread-local data, every report has to find its way from the guest's fs to the host's. */
static _Thread_local volatile int uses_fs;

int main(int count, char **arguments) {
    static const job jobs[] = {
        {"missing_function", missing_function},
        {"missing_data", missing_data},
        {"bad_write", bad_write},
        {"read_only", read_only},
        {"bad_argument", bad_argument},
        {"stack_overflow", stack_overflow},
        {"smashed_stack", smashed_stack},
        {"illegal_instruction", illegal_instruction},
        {"system_call", system_call},
        {"abort", give_up},
        {"graphics_exception", graphics_exception},
        {"exit_status", exit_status},
        {"unknown_packet", unknown_packet},
        {"unknown_opcode", unknown_opcode},
        {"endless_shader", endless_shader},
        {"unregistered_buffer", unregistered_buffer},
        {"endless_wait", endless_wait},
    };
    uses_fs = count;
    return run_job(jobs, COUNT_OF(jobs), uses_fs, arguments);
}
