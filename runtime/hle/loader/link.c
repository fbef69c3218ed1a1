#include "link.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hle/kernel/errors.h"
#include "hle/kernel/mounts.h"
#include "hle/kernel/space.h"
#include "hle/process/calls.h"
#include "hle/process/process.h"

#define MAX_ARGUMENTS 32

/* How far along the title's load order each step has come. */
static uint32_t linked_count, started_count;
static uint64_t next_base = MODULE_AREA_START;

/* An initialiser may load a module. */
static pthread_mutex_t loading = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* Segments can share a page. Code is made readable, since protection keys can make code that is
 * only executable unreadable, and data is visible to the GPU, since titles keep shaders there. */
static uint32_t page_access(const guest_module *module, uint64_t page) {
    uint32_t access = AGATE_CPU_READ;
    for (uint32_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type != PT_LOAD || segment->p_vaddr >= page + GUEST_PAGE ||
            segment->p_vaddr + segment->p_memsz <= page)
            continue;
        access |= (segment->p_flags & PF_X ? AGATE_CPU_EXECUTE : AGATE_GPU_READ) |
                  (segment->p_flags & PF_W ? AGATE_CPU_WRITE | AGATE_GPU_WRITE : 0);
    }
    return access;
}

typedef int page_action(uint64_t address, uint64_t size, uint32_t access, const char *name);

static agate_status for_each_page_run(const guest_module *module, page_action *action,
                                      agate_error *error) {
    for (uint64_t start = 0, end = 0; start < module->size; start = end) {
        uint32_t access = page_access(module, start);
        while (end < module->size && page_access(module, end) == access)
            end += GUEST_PAGE;
        int failure = action(module->base + start, end - start, access, module->file_name);
        if (failure)
            return agate_fail(error, AGATE_BAD_INPUT, "%s: cannot be mapped: %s", module->path,
                              strerror(failure));
    }
    return AGATE_OK;
}

static agate_status place(guest_module *module, agate_error *error) {
    if (!range_fits(next_base, module->size, MODULE_AREA_END))
        return agate_fail(error, AGATE_BAD_INPUT, "%s: no room is left for modules", module->path);
    module->base = next_base;
    next_base = align_up(module->base + module->size + GUEST_PAGE, 1 << 20);
    if (for_each_page_run(module, space_map_system, error))
        return AGATE_BAD_INPUT;
    for (uint32_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD)
            memcpy(to_pointer(module->base + segment->p_vaddr), module->image + segment->p_vaddr,
                   segment->p_filesz);
    }
    if (process.options.trace)
        fprintf(stderr, "module %s at 0x%" PRIx64 "\n", module->path, module->base);
    return AGATE_OK;
}

/* Agate's own functions come before a bundled module's, so that one heap serves every caller. */
static uint64_t resolve(const guest_module *module, const module_symbol *symbol, uint32_t type) {
    if (!symbol->defined) {
        const library_export *served = library_find(symbol->nid);
        if (served)
            return call_bind(served);
        module = title_exporter(process.title, symbol->nid);
        if (!module && (symbol->weak || !symbol->nid[0]))
            return 0;
        if (!module)
            return call_bind_missing(symbol->nid, symbol->library,
                                     symbol->type == STT_OBJECT || symbol->type == STT_TLS);
        symbol = module_export(module, symbol->nid);
    }
    if (type == R_X86_64_DTPMOD64)
        return module->id;
    return type == R_X86_64_DTPOFF64 ? symbol->value : module->base + symbol->value;
}

static void relocate(const guest_module *module, const Elf64_Rela *relocation) {
    static const module_symbol own_start = {.defined = true};
    uint32_t type = ELF64_R_TYPE(relocation->r_info), index = ELF64_R_SYM(relocation->r_info);
    if (type == R_X86_64_NONE)
        return;
    uint64_t value = resolve(module, index ? &module->symbols[index] : &own_start, type);
    if (type == R_X86_64_64 || type == R_X86_64_RELATIVE || type == R_X86_64_DTPOFF64)
        value += (uint64_t)relocation->r_addend;
    memcpy(to_pointer(module->base + relocation->r_offset), &value, sizeof value);
}

static agate_status bind(const guest_module *module, agate_error *error) {
    for (size_t i = 0; i < COUNT_OF(module->relocations); i++) {
        const module_table *table = &module->relocations[i];
        for (uint64_t offset = 0; offset < table->size; offset += sizeof(Elf64_Rela)) {
            Elf64_Rela relocation;
            memcpy(&relocation, module->image + table->address + offset, sizeof relocation);
            relocate(module, &relocation);
        }
    }
    if (call_stubs_ran_out())
        return agate_fail(error, AGATE_BAD_INPUT, "%s: a title may have at most %d imports",
                          module->path, MAX_IMPORTS);
    return for_each_page_run(module, space_protect_system, error);
}

/* Modules may import from one another, so all are placed before any is bound. */
agate_status link_wanted_modules(agate_error *error) {
    hle_title *title = process.title;
    for (uint32_t i = 0; i < title->module_count; i++) {
        guest_module *module = title->modules[i];
        if (module->wanted && !module->base && place(module, error))
            return AGATE_BAD_INPUT;
    }
    for (; linked_count < title->order_count; linked_count++)
        if (bind(title->order[linked_count], error))
            return AGATE_BAD_INPUT;
    return AGATE_OK;
}

/* A module's DT_INIT runs its constructors itself, as the executable's start code does. */
static int initialise(const guest_module *module, size_t argument_size, const void *arguments) {
    if (module->is_executable)
        return 0;
    if (module->init)
        return (int)call_guest(module->base + module->init, argument_size, to_address(arguments),
                               0);
    const uint64_t *constructors = to_pointer(module->base + module->init_array.address);
    for (uint64_t i = 0; i < module->init_array.size / sizeof *constructors; i++)
        call_guest(constructors[i], 0, 0, 0);
    return 0;
}

/* Only `asked` receives the arguments; returns what its initialiser does. */
static int start_linked_modules(const guest_module *asked, size_t argument_size,
                                const void *arguments) {
    int result = 0;
    while (started_count < linked_count) {
        const guest_module *module = process.title->order[started_count++];
        if (module == asked)
            result = initialise(module, argument_size, arguments);
        else
            initialise(module, 0, NULL);
    }
    return result;
}

/* Start code passes this to atexit. Modules are never unloaded, so nothing is left to undo. */
static void teardown(void) {
}

void link_start_title(void) {
    static const library_export teardown_export = EXPORT(teardown);
    static char program[] = "/app0/eboot.bin";
    static struct {
        int count;
        char *arguments_then_environment[MAX_ARGUMENTS + 2];
    } block = {1, {program}};
    for (char *const *argument = process.options.arguments; argument && *argument; argument++) {
        if (block.count == MAX_ARGUMENTS)
            process_fail(AGATE_BAD_INPUT, "a title takes at most %d arguments", MAX_ARGUMENTS - 1);
        block.arguments_then_environment[block.count++] = *argument;
    }

    pthread_mutex_lock(&loading);
    uint64_t teardown_address = call_bind(&teardown_export);
    start_linked_modules(NULL, 0, NULL);
    pthread_mutex_unlock(&loading);
    const guest_module *executable = process.title->modules[0];
    int status = (int)call_guest(executable->base + executable->entry, to_address(&block),
                                 teardown_address, 0);
    process_exit(status);
}

void link_describe_address(uint64_t address, char *text, size_t size) {
    for (uint32_t i = 0; i < process.title->module_count; i++) {
        const guest_module *module = process.title->modules[i];
        if (module->base && address - module->base < module->size) {
            snprintf(text, size, "%s+0x%" PRIx64, module->file_name, address - module->base);
            return;
        }
    }
    snprintf(text, size, "0x%" PRIx64, address);
}

int sceKernelLoadStartModule(const char *path, size_t argument_size, const void *arguments,
                             uint32_t flags, const void *options, int *result) {
    (void)options;
    char host_path[PATH_MAX];
    int failure = flags ? EINVAL : mount_resolve(path, MOUNT_READ, host_path);
    if (failure)
        return kernel_result(failure);

    pthread_mutex_lock(&loading);
    guest_module *module;
    agate_error error;
    if (title_add_module(process.title, host_path, &module, &error) ||
        title_want(process.title, module, &error) || link_wanted_modules(&error))
        process_fail(error.status, "%s", error.message);
    int started = start_linked_modules(module, argument_size, arguments);
    pthread_mutex_unlock(&loading);
    if (result)
        *result = started;
    return (int)module->id - 1;
}

/* A handle is a module's place in the title; the executable's is zero. */
int sceKernelDlsym(int handle, const char *name, void **address) {
    if (!name || !address)
        return kernel_result(EFAULT);
    char nid[HLE_NID_SIZE];
    hle_nid(name, nid);
    pthread_mutex_lock(&loading);
    const hle_title *title = process.title;
    const guest_module *module =
        (uint32_t)handle < title->module_count ? title->modules[handle] : NULL;
    pthread_mutex_unlock(&loading);
    const module_symbol *symbol = module && module->base ? module_export(module, nid) : NULL;
    if (!symbol)
        return kernel_result(ESRCH);
    *address = to_pointer(module->base + symbol->value);
    return 0;
}

void *sceKernelGetProcParam(void) {
    const guest_module *executable = process.title->modules[0];
    const Elf64_Phdr *segment = module_segment(executable, PT_PROCESS_PARAMETERS);
    return segment ? to_pointer(executable->base + segment->p_vaddr) : NULL;
}
