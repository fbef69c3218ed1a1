/* Running a program's SPIR-V on the evaluator, with the memory that shader_abi.h describes.
 *
 * Memory is mirrored as strictly as the prediction allows: the device sees junk outside the
 * predicted ranges, and a write that was neither predicted nor marked dirty is lost. */
#include <string.h>

#include "tests/differential/rig.h"
#include "tests/evaluator/evaluator.h"
#include "tests/recompiler/validate.h"

enum {
    PAGE_BYTES = 1 << AGATE_PAGE_SHIFT,
    PAGES = MEMORY_BYTES / PAGE_BYTES,
    /* In entries from the directory: the table of what is unmapped, then two for guest memory. */
    EMPTY_TABLE = AGATE_DIRECTORY_ENTRIES / 2,
    FIRST_TABLE = EMPTY_TABLE + AGATE_TABLE_ENTRIES,
    FIRST_ENTRY = FIRST_TABLE + (MEMORY_BASE >> AGATE_PAGE_SHIFT) % AGATE_TABLE_ENTRIES,
    ENTRIES = FIRST_TABLE + 2 * AGATE_TABLE_ENTRIES,
    LDS_BYTES = 65536,
    MOST_SPILLING_GROUPS = 256,
};

/* Each buffer of the device starts at its number times this, plus BUFFER_SKEW. */
#define BUFFER_SPACING (UINT64_C(1) << 40)
#define BUFFER_SKEW UINT64_C(0xfff80000)

typedef enum buffer {
    BUFFER_GUEST = 1,
    BUFFER_ZEROS,
    BUFFER_TABLES,
    BUFFER_DIRTY,
    BUFFER_FAULT,
    BUFFER_GDS,
    BUFFER_LDS,
    BUFFER_COUNT
} buffer;

typedef struct device {
    rig *rig;
    agate_shader_block block;
    agate_fault_record fault;
    bool writes_anywhere;
    uint8_t guest[MEMORY_BYTES];
    bool written[PAGES];
    uint8_t zeros[PAGE_BYTES];
    uint64_t tables[ENTRIES];
    uint32_t dirty[ENTRIES];
    uint8_t gds[LDS_BYTES];
    uint8_t lds[MOST_SPILLING_GROUPS * LDS_BYTES];
    size_t lds_bytes;
} device;

pretend_host choose_host(uint64_t seed) {
    uint64_t bits = (seed + 1) * 0x9e3779b97f4a7c15 >> 32;
    static const uint8_t sizes[] = {4, 8, 8, 16, 32, 32, 32, 64};
    return (pretend_host){
        .features = {.subgroup_size = sizes[bits >> 29],
                     .shared_memory_bytes = bits >> 7 & 1 ? 32768 : 2 * LDS_BYTES,
                     .fused_fma = bits >> 10 & 1,
                     .storage_8bit = bits >> 13 & 1,
                     .flushes_doubles = bits >> 18 & 1,
                     .misrounds_doubles = bits >> 19 & 1,
                     .int64_atomics = true,
                     .vary_loop_addresses = (bits >> 16 & 3) == 0},
        .flushes_denormals = bits >> 20 & 1,
        .scattered = (bits >> 23 & 3) == 0,
    };
}

void print_host(const pretend_host *host) {
    printf("host: subgroups of %u, %u bytes shared%s%s%s%s\n", host->features.subgroup_size,
           host->features.shared_memory_bytes, host->features.fused_fma ? ", fused" : "",
           host->features.storage_8bit ? ", byte stores" : "",
           host->features.flushes_doubles
               ? (host->flushes_denormals ? ", flushing" : ", flushing f64")
           : host->flushes_denormals ? ", flushing f32"
                                     : "",
           host->scattered ? ", scattered" : "");
}

static uint64_t address_of(buffer which) {
    return which * BUFFER_SPACING + BUFFER_SKEW;
}

/* Scattered pages lie in reverse. */
static uint64_t guest_place(const device *d, uint64_t offset) {
    uint64_t page = offset / PAGE_BYTES;
    return (d->rig->host.scattered ? PAGES - 1 - page : page) * PAGE_BYTES + offset % PAGE_BYTES;
}

static uint8_t *locate(void *context, uint64_t address, size_t size, bool write) {
    device *d = context;
    uint64_t which = address / BUFFER_SPACING;
    uint64_t offset = address % BUFFER_SPACING - BUFFER_SKEW;
    if (which == BUFFER_GUEST)
        return offset <= MEMORY_BYTES - size ? d->guest + guest_place(d, offset) : NULL;
    const struct {
        void *bytes;
        size_t size;
    } buffers[BUFFER_COUNT] = {
        [BUFFER_ZEROS] = {d->zeros, write ? 0 : sizeof d->zeros},
        [BUFFER_TABLES] = {d->tables, write ? 0 : sizeof d->tables},
        [BUFFER_DIRTY] = {d->dirty, sizeof d->dirty},
        [BUFFER_FAULT] = {&d->fault, sizeof d->fault},
        [BUFFER_GDS] = {d->gds, sizeof d->gds},
        [BUFFER_LDS] = {d->lds, d->lds_bytes},
    };
    if (which >= BUFFER_COUNT || offset > buffers[which].size ||
        size > buffers[which].size - offset)
        return NULL;
    return (uint8_t *)buffers[which].bytes + offset;
}

static void make_tables(device *d) {
    for (size_t i = 0; i < AGATE_DIRECTORY_ENTRIES; i++) {
        uint64_t table = i - (MEMORY_BASE >> AGATE_DIRECTORY_SHIFT);
        uint32_t first = table < 2 ? FIRST_TABLE + table * AGATE_TABLE_ENTRIES : EMPTY_TABLE;
        memcpy((uint8_t *)d->tables + i * sizeof first, &first, sizeof first);
    }
    for (size_t i = EMPTY_TABLE; i < ENTRIES; i++)
        d->tables[i] = address_of(BUFFER_ZEROS) | AGATE_PAGE_NO_READ | AGATE_PAGE_NO_WRITE;
}

static void reset(device *d, rig *r, const interpreter_dispatch *dispatch) {
    if (!d->rig)
        make_tables(d);
    d->rig = r;
    for (uint64_t page = 0; page < PAGES; page++)
        d->tables[FIRST_ENTRY + page] =
            address_of(BUFFER_GUEST) + guest_place(d, page * PAGE_BYTES);
    memset(d->dirty + FIRST_ENTRY, 0, PAGES * sizeof *d->dirty);
    memset(d->guest, 0xa5, sizeof d->guest);
    memset(d->written, 0, sizeof d->written);
    memset(d->gds, 0, sizeof d->gds);
    d->writes_anywhere = false;
    d->fault = (agate_fault_record){0};
    d->block = (agate_shader_block){
        .page_directory = address_of(BUFFER_TABLES),
        .dirty_pages = address_of(BUFFER_DIRTY),
        .fault_record = address_of(BUFFER_FAULT),
        .gds = address_of(BUFFER_GDS),
        .spilled_lds = address_of(BUFFER_LDS),
        .code_address = dispatch->entry,
    };
    memcpy(d->block.user_data, dispatch->user_data, sizeof dispatch->user_data);
}

static bool is_mapped(uint64_t address, uint64_t size) {
    return address - MEMORY_BASE <= MEMORY_BYTES && size <= MEMORY_BASE + MEMORY_BYTES - address;
}

static bool read_guest(void *context, uint64_t address, void *bytes, size_t size) {
    const device *d = context;
    if (!is_mapped(address, size))
        return false;
    memcpy(bytes, d->rig->actual + (address - MEMORY_BASE), size);
    return true;
}

static bool is_contiguous(void *context, uint64_t address, uint64_t size, bool write) {
    const device *d = context;
    (void)write;
    return is_mapped(address, size) &&
           (!d->rig->host.scattered || address % PAGE_BYTES + size <= PAGE_BYTES);
}

static void upload(device *d, uint64_t address, uint64_t size, bool written) {
    uint64_t first = address > MEMORY_BASE ? address - MEMORY_BASE : 0;
    uint64_t end = address + size > MEMORY_BASE ? address + size - MEMORY_BASE : 0;
    end = end < MEMORY_BYTES ? end : MEMORY_BYTES;
    for (uint64_t page = first / PAGE_BYTES; first < end && page * PAGE_BYTES < end; page++) {
        memcpy(d->guest + page * PAGE_BYTES, d->rig->actual + page * PAGE_BYTES, PAGE_BYTES);
        d->written[page] |= written;
    }
}

static void use_resource(void *context, const agate_resource *resource) {
    device *d = context;
    if (resource->kind == AGATE_RESOURCE_WORD) {
        d->block.slots[resource->slot] = resource->words[0];
    } else if (resource->kind == AGATE_RESOURCE_ANYWHERE) {
        upload(d, MEMORY_BASE, MEMORY_BYTES, false);
        d->writes_anywhere |= resource->written;
    } else {
        upload(d, resource->address, resource->size, resource->written);
        uint64_t address =
            address_of(BUFFER_GUEST) + guest_place(d, resource->address - MEMORY_BASE);
        if (resource->slot != AGATE_NO_SLOT)
            memcpy(&d->block.slots[resource->slot], &address, sizeof address);
    }
}

static void write_back(const device *d) {
    for (size_t page = 0; page < PAGES; page++)
        if (d->written[page] || (d->writes_anywhere && d->dirty[FIRST_ENTRY + page]))
            memcpy(d->rig->actual + page * PAGE_BYTES, d->guest + page * PAGE_BYTES, PAGE_BYTES);
}

static bool evaluate(device *d, const agate_shader_info *info, uint32_t groups) {
    rig *r = d->rig;
    if (r->validates && !validate_module(info, r->report, sizeof r->report))
        return false;
    d->lds_bytes = (size_t)info->spilled_lds_bytes * groups;
    evaluator_dispatch dispatch = {
        .words = info->spirv,
        .word_count = info->spirv_words,
        .subgroup_size = info->subgroup_size,
        .groups = groups,
        .flushes_denormals = r->host.flushes_denormals,
        .flushes_doubles = r->host.features.flushes_doubles,
        .fuses = r->host.features.fused_fma,
        .uniforms = &d->block,
        .uniform_bytes = info->block_bytes,
        .locate = locate,
        .context = d,
    };
    if (!evaluator_run(&dispatch, r->report))
        return false;
    r->wide_runs += info->wide;
    write_back(d);
    if (d->fault.kind)
        snprintf(r->report, sizeof r->report, "fault of kind %u at word %u: 0x%llx", d->fault.kind,
                 d->fault.offset / 4, (unsigned long long)d->fault.detail);
    return !d->fault.kind;
}

static void print_line(void *context, const char *line) {
    (void)context;
    puts(line);
}

bool run_on_evaluator(rig *r, const interpreter_dispatch *dispatch) {
    static device d;
    reset(&d, r, dispatch);
    agate_recompile_options options = {
        .state = {.wave_size = dispatch->wave_size,
                  .pgm_rsrc1 = dispatch->rsrc1,
                  .pgm_rsrc2 = dispatch->rsrc2,
                  .scratch_bytes = dispatch->scratch_wave_bytes / dispatch->wave_size},
        .host = r->host.features,
        .guest = {dispatch->entry, d.block.user_data, read_guest, is_contiguous, &d},
        .exact = r->options.exact,
        .wide_lanes = r->options.wide_lanes,
        .print_ir = r->prints_ir ? print_line : NULL,
    };
    memcpy(options.state.group_size, dispatch->group_size, sizeof dispatch->group_size);
    agate_shader *shader = NULL;
    agate_recompile_error error;
    if (agate_recompile(&options, &shader, &error) != AGATE_RECOMPILE_OK) {
        snprintf(r->report, sizeof r->report, "%s", error.message);
        return false;
    }
    snprintf(r->report, sizeof r->report, "the prediction turns down its own dispatch");
    bool ran = agate_shader_predict(shader, &options.guest, use_resource, &d) &&
               evaluate(&d, agate_shader_get_info(shader), dispatch->groups[0]);
    agate_shader_free(shader);
    return ran;
}
