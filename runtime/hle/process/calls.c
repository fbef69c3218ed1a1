#include "calls.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "hle/kernel/space.h"
#include "hle/loader/link.h"
#include "process.h"

#define PLACE_SIZE 128

extern const uint8_t import_stubs[];
uint64_t switch_to_guest(uint64_t first, uint64_t second, uint64_t third, uint64_t function,
                         uint64_t fs_base);

typedef struct binding {
    any_function *function; /* NULL for a missing import. */
    const char *name;       /* The NID of a missing import. */
    const char *library;
} binding;

static binding bindings[MAX_IMPORTS];
static uint32_t binding_count;
static bool ran_out;

/* A function has one address, whichever module imports it. */
static uint32_t intern(binding wanted) {
    for (uint32_t i = 0; i < binding_count; i++)
        if (bindings[i].function == wanted.function && strcmp(bindings[i].name, wanted.name) == 0)
            return i;
    ran_out |= binding_count == MAX_IMPORTS;
    if (ran_out)
        return 0;
    bindings[binding_count] = wanted;
    return binding_count++;
}

static uint64_t stub_address(uint32_t index) {
    return to_address(import_stubs) + (uint64_t)index * IMPORT_STUB_SIZE;
}

uint64_t call_bind(const library_export *export) {
    if (export->data)
        return to_address(export->data);
    return stub_address(intern((binding){.function = export->function, .name = export->name}));
}

uint64_t call_bind_missing(const char *nid, const char *library, bool is_data) {
    uint32_t index = intern((binding){.name = nid, .library = library});
    return is_data ? MISSING_DATA_START + (uint64_t)index * GUEST_PAGE : stub_address(index);
}

bool call_stubs_ran_out(void) {
    return ran_out;
}

static _Noreturn void fail_missing(const binding *import, const char *use, uint64_t user) {
    char place[PLACE_SIZE];
    link_describe_address(user, place, sizeof place);
    process_fail(AGATE_GUEST_FAULT,
                 "%s %s the import %s of %s, which is not implemented; `agate imports` lists all "
                 "that this title lacks",
                 place, use, import->name, import->library);
}

void call_check_missing_data(uint64_t address, uint64_t user) {
    uint64_t index = (address - MISSING_DATA_START) / GUEST_PAGE;
    if (index < binding_count && !bindings[index].function)
        fail_missing(&bindings[index], "used", user);
}

static uint64_t guest_fs_base(const guest_thread *thread) {
    return thread_swaps_fs ? to_address(thread->control) : 0;
}

call_frame *call_enter(uint32_t index, const uint64_t arguments[6], uint64_t return_address) {
    const binding *import = &bindings[index];
    guest_thread *thread = current_thread;
    if (process.phase == PHASE_ENDED)
        process_park();
    if (!import->function)
        fail_missing(import, "called", return_address);
    if (thread->depth == MAX_CALL_DEPTH)
        call_fail("callbacks are nested more than %d deep", MAX_CALL_DEPTH);

    thread->recent[thread->call_count++ % RECENT_CALLS] = import->name;
    call_frame *frame = &thread->frames[thread->depth++];
    frame->return_address = return_address;
    frame->function = import->function;
    frame->name = import->name;
    frame->in_callback = false;
    if (process.options.trace)
        fprintf(stderr,
                "call [%s] %s(%" PRIx64 ", %" PRIx64 ", %" PRIx64 ", %" PRIx64 ", %" PRIx64
                ", %" PRIx64 ")\n",
                thread->name, import->name, arguments[0], arguments[1], arguments[2], arguments[3],
                arguments[4], arguments[5]);
    return frame;
}

uint64_t call_leave(uint64_t result) {
    guest_thread *thread = current_thread;
    if (process.phase == PHASE_ENDED)
        process_park();
    thread->depth--;
    if (process.options.trace)
        fprintf(stderr, "done [%s] %s = %" PRIx64 "\n", thread->name,
                thread->frames[thread->depth].name, result);
    return guest_fs_base(thread);
}

uint64_t call_guest(uint64_t function, uint64_t first, uint64_t second, uint64_t third) {
    guest_thread *thread = current_thread;
    call_frame outside, *caller = thread->depth ? &thread->frames[thread->depth - 1] : &outside;
    caller->in_callback = true;
    uint64_t result = switch_to_guest(first, second, third, function, guest_fs_base(thread));
    caller->in_callback = false;
    return result;
}

void call_fail(const char *format, ...) {
    char reason[sizeof process.outcome.message / 2], place[PLACE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    const call_frame *frame = &current_thread->frames[current_thread->depth - 1];
    link_describe_address(frame->return_address, place, sizeof place);
    process_fail(AGATE_GUEST_FAULT, "%s, called from %s: %s", frame->name, place, reason);
}
