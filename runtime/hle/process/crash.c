#include "crash.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "calls.h"
#include "emulate.h"
#include "hle/loader/link.h"
#include "process.h"

enum {
    PAGE_FAULT_WRITE = 2,
    PAGE_FAULT_FETCH = 16,
};

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGSYS};

/* By signal: the handlers that were there before ours, and those that were put in front. */
static struct sigaction earlier[NSIG], guarded[NSIG];

typedef struct report {
    char text[sizeof process.outcome.message];
    size_t length;
} report;

__attribute__((format(printf, 2, 3))) static void add(report *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out->text + out->length, sizeof out->text - out->length, format, arguments);
    va_end(arguments);
    out->length += strlen(out->text + out->length);
}

static void add_place(report *out, uint64_t address) {
    char place[128];
    link_describe_address(address, place, sizeof place);
    add(out, "%s", place);
}

static void add_cause(report *out, const siginfo_t *signal, const greg_t *registers) {
    greg_t code = registers[REG_ERR];
    if (signal->si_signo == SIGSEGV && signal->si_code == SI_KERNEL)
        add(out, "protection fault (a wild or misaligned address, or a trap instruction)");
    else if (signal->si_signo == SIGSEGV || signal->si_signo == SIGBUS)
        add(out, "invalid %s address 0x%" PRIx64,
            code & PAGE_FAULT_FETCH   ? "jump to"
            : code & PAGE_FAULT_WRITE ? "write to"
                                      : "read of",
            to_address(signal->si_addr));
    else if (signal->si_signo == SIGSYS)
        add(out, "raw system call %d, which Agate does not provide", signal->si_syscall);
    else
        add(out, "%s", sigdescr_np(signal->si_signo));
}

static void add_registers(report *out, const greg_t *registers) {
    for (int i = 0; i < GENERAL_REGISTER_COUNT; i++)
        add(out, "%s%-3s %016llx", i % 4 ? "  " : "\n  ", general_registers[i].name,
            (unsigned long long)registers[general_registers[i].index]);
}

static void add_recent_calls(report *out, const guest_thread *thread) {
    uint64_t first = thread->call_count > RECENT_CALLS ? thread->call_count - RECENT_CALLS : 0;
    add(out, "\n  last calls, oldest first:%s", thread->call_count ? "" : " none");
    for (uint64_t i = first; i < thread->call_count; i++)
        add(out, " %s", thread->recent[i % RECENT_CALLS]);
}

static _Noreturn void report_crash(const siginfo_t *signal, const greg_t *registers) {
    const guest_thread *thread = current_thread;
    const call_frame *frame = thread->depth ? &thread->frames[thread->depth - 1] : NULL;
    bool in_library = frame && !frame->in_callback;
    uint64_t place = in_library ? frame->return_address : (uint64_t)registers[REG_RIP];
    if (signal->si_signo == SIGSEGV)
        call_check_missing_data(to_address(signal->si_addr), place);

    report out = {0};
    add(&out, "the title crashed ");
    if (in_library)
        add(&out, "in %s, called from ", frame->name);
    else
        add(&out, "at ");
    add_place(&out, place);
    add(&out, ", on thread '%s': ", thread->name);
    add_cause(&out, signal, registers);
    add_registers(&out, registers);
    add_recent_calls(&out, thread);
    process_fail(AGATE_GUEST_FAULT, "%s", out.text);
}

/* The pages of a tiled target fault until Agate has written the image back. */
static bool was_an_image(const siginfo_t *signal, const greg_t *registers) {
    greg_t code = registers[REG_ERR];
    return signal->si_signo == SIGSEGV && signal->si_code == SEGV_ACCERR &&
           !(code & PAGE_FAULT_FETCH) && process.device &&
           agate_resolve_fault(process.device, to_address(signal->si_addr),
                               code & PAGE_FAULT_WRITE);
}

/* Kept apart from its caller so that the compiler cannot read thread-local data before fs is
 * switched. */
__attribute__((noinline)) static void handle_fault(int number, siginfo_t *signal, void *context) {
    ucontext_t *machine = context;
    if (was_an_image(signal, machine->uc_mcontext.gregs))
        return;
    if (!current_thread) {
        /* A fault of our own ends the program as it would have without us. */
        sigaction(number, &earlier[number], NULL);
        if (signal->si_code <= 0 || number == SIGTRAP)
            raise(number);
        return;
    }
    if (number != SIGILL || !emulate_instruction(&machine->uc_mcontext))
        report_crash(signal, machine->uc_mcontext.gregs);
}

__attribute__((no_stack_protector)) static void on_fault(int number, siginfo_t *signal,
                                                         void *context) {
    uint64_t guest_base = thread_use_host_fs();
    handle_fault(number, signal, context);
    thread_restore_fs(guest_base);
}

/* The device's own handler would take a title's fault for a crash in the driver. */
__attribute__((noinline)) static void route_fault(int number, siginfo_t *signal, void *context) {
    if (current_thread)
        handle_fault(number, signal, context);
    else if (!was_an_image(signal, ((ucontext_t *)context)->uc_mcontext.gregs))
        guarded[number].sa_sigaction(number, signal, context);
}

__attribute__((no_stack_protector)) static void on_guarded_fault(int number, siginfo_t *signal,
                                                                 void *context) {
    uint64_t guest_base = thread_use_host_fs();
    route_fault(number, signal, context);
    thread_restore_fs(guest_base);
}

void crash_remove_faults(sigset_t *signals) {
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
        sigdelset(signals, fault_signals[i]);
}

/* Emulating an instruction can fault in turn, hence SA_NODEFER. */
void crash_install(void) {
    struct sigaction action = {.sa_sigaction = on_fault,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
        sigaction(fault_signals[i], &action, &earlier[fault_signals[i]]);
}

void crash_guard_other_handlers(void) {
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++) {
        int number = fault_signals[i];
        sigaction(number, NULL, &guarded[number]);
        struct sigaction action = guarded[number];
        if (!(action.sa_flags & SA_SIGINFO) || action.sa_sigaction == on_fault)
            continue;
        action.sa_sigaction = on_guarded_fault;
        action.sa_flags |= SA_ONSTACK | SA_NODEFER;
        sigaction(number, &action, NULL);
    }
}
