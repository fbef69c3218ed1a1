#include "thread.h"

#include <asm/hwcap2.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

#include "crash.h"
#include "hle/kernel/space.h"
#include "process.h"

#define CONTROL_BLOCK_MARK UINT64_C(0x4243547473657547)
#define MAIN_STACK_SIZE (8u << 20)
#define SIGNAL_STACK_SIZE (1u << 20)

/* The system libraries, and the Vulkan driver under them, run on the guest's stack. */
#define HOST_STACK_ALLOWANCE (1u << 20)

_Static_assert(offsetof(thread_control_block, host_base) == TCB_HOST_BASE, "see switch.S");
_Static_assert(offsetof(call_frame, saved_rbx) == FRAME_SAVED_RBX, "see switch.S");
_Static_assert(offsetof(call_frame, return_address) == FRAME_RETURN_ADDRESS, "see switch.S");
_Static_assert(offsetof(call_frame, function) == FRAME_FUNCTION, "see switch.S");

_Thread_local guest_thread *current_thread;
bool thread_swaps_fs;

static Elf64_Phdr tls_segment(const guest_module *module) {
    const Elf64_Phdr *segment = module_segment(module, PT_TLS);
    Elf64_Phdr tls = segment && segment->p_memsz ? *segment : (Elf64_Phdr){0};
    if (tls.p_align == 0)
        tls.p_align = 1;
    return tls;
}

agate_status thread_choose_tls(agate_error *error) {
    const guest_module *executable = process.title->modules[0];
    thread_swaps_fs = tls_segment(executable).p_memsz > 0;
    if (thread_swaps_fs && !(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE))
        return agate_fail(error, AGATE_GUEST_FAULT,
                          "%s has thread-local data, which needs the FSGSBASE instructions (Linux "
                          "5.9 or later); this host does not offer them",
                          executable->path);
    return AGATE_OK;
}

static void *allocate_block(uint64_t alignment, uint64_t size) {
    void *block;
    if (posix_memalign(&block, alignment < 64 ? 64 : alignment, size + 1) != 0)
        process_fail(AGATE_GUEST_FAULT, "no memory for %" PRIu64 " bytes of thread-local data",
                     size);
    return memset(block, 0, size);
}

/* Returns the allocation. The layout is the ELF standard's variant II. */
static void *make_control_block(guest_thread *thread) {
    const guest_module *executable = process.title->modules[0];
    Elf64_Phdr tls = tls_segment(executable);
    uint64_t distance = align_up(tls.p_memsz, tls.p_align), below = align_up(distance, 64);
    uint8_t *memory = allocate_block(tls.p_align, below + sizeof *thread->control);
    thread->control = (thread_control_block *)(memory + below);
    *thread->control = (thread_control_block){.self = thread->control,
                                              .module_blocks = thread->module_blocks,
                                              .thread = thread,
                                              .host_base = to_address(__builtin_thread_pointer()),
                                              .mark = CONTROL_BLOCK_MARK};
    thread->module_blocks[executable->id] =
        memcpy(memory + below - distance, to_pointer(executable->base + tls.p_vaddr), tls.p_filesz);
    return memory;
}

void *guest_tls_get_addr(const tls_index *index) {
    if (index->module - 1 >= process.title->module_count)
        process_fail(AGATE_GUEST_FAULT,
                     "the title asked for thread-local data that no loaded module defines");
    void **block = &current_thread->module_blocks[index->module];
    if (!*block) {
        const guest_module *module = process.title->modules[index->module - 1];
        Elf64_Phdr tls = tls_segment(module);
        *block = memcpy(allocate_block(tls.p_align, tls.p_memsz),
                        to_pointer(module->base + tls.p_vaddr), tls.p_filesz);
    }
    return (uint8_t *)*block + index->offset;
}

void thread_release(guest_thread *thread) {
    if (--thread->references == 0)
        free(thread);
}

static void run_body(guest_thread *thread) {
    if (setjmp(thread->finish) == 0)
        thread->body();
}

static void *run_thread(void *argument) {
    guest_thread *thread = current_thread = argument;

    /* Nobody else's handler may run while fs is the guest's. */
    sigset_t outside;
    sigfillset(&outside);
    crash_remove_faults(&outside);
    pthread_sigmask(SIG_BLOCK, &outside, NULL);

    /* The console's system call numbers are FreeBSD's and would do something else here, so one made
     * from a guest address raises SIGSYS instead. Linux has offered this since 5.11. */
    prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, GUEST_SPACE_END,
          INT64_MAX - GUEST_SPACE_END, NULL);

    /* A stack overflow can only be reported from another stack. */
    stack_t own = {.ss_sp = hle_allocate(SIGNAL_STACK_SIZE, 1), .ss_size = SIGNAL_STACK_SIZE};
    stack_t earlier;
    sigaltstack(&own, &earlier);
    void *control_memory = make_control_block(thread);

    run_body(thread);

    for (size_t id = process.title->modules[0]->id + 1; id < COUNT_OF(thread->module_blocks); id++)
        free(thread->module_blocks[id]);
    free(control_memory);
    sigaltstack(&earlier, NULL);
    free(own.ss_sp);
    current_thread = NULL;
    thread_release(thread);
    return NULL;
}

int thread_start(guest_thread *thread, size_t stack_size) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    thread->references = 2;
    int failure = pthread_attr_setstacksize(&attributes, stack_size + HOST_STACK_ALLOWANCE);
    if (!failure)
        failure = pthread_create(&thread->host, &attributes, run_thread, thread);
    pthread_attr_destroy(&attributes);
    return failure;
}

int thread_start_main(void (*body)(void)) {
    guest_thread *thread = hle_allocate(1, sizeof *thread);
    strcpy(thread->name, "main");
    thread->body = body;
    return thread_start(thread, MAIN_STACK_SIZE);
}

__attribute__((no_stack_protector)) uint64_t thread_use_host_fs(void) {
    if (!thread_swaps_fs)
        return 0;
    const thread_control_block *control;
    __asm__ volatile("rdfsbase %0" : "=r"(control));
    if (control->mark != CONTROL_BLOCK_MARK)
        return 0;
    thread_restore_fs(control->host_base);
    return to_address(control);
}

__attribute__((no_stack_protector)) void thread_restore_fs(uint64_t base) {
    if (base)
        __asm__ volatile("wrfsbase %0" : : "r"(base) : "memory");
}
