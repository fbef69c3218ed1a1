#include "kernels/launch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "agate/pm4.h"
#include "agate/registers.h"

#define MEMORY_BYTES (UINT64_C(2) << 30)
#define MAX_SCRATCH_BYTES (UINT64_C(256) << 20)

enum {
    MAX_KERNARG_BYTES = 65536,
    MAX_RESIDENT_WAVES = 1024,
    SCRATCH_GRANULE = 1024, /* The unit of COMPUTE_TMPRING_SIZE.WAVESIZE. */
    MAX_SCRATCH_GRANULES = 8191,
    DYNAMIC_STACK_BYTES = 1024, /* What the HSA runtimes give by default. */
    WIDEST_LOAD = 64,           /* s_load_dwordx16 may run this far past what it needs. */
    GUARD_BYTES = 65536,        /* Left unmapped after each allocation, so that overruns fault. */
};

/* hsa_kernel_dispatch_packet_t. */
typedef struct dispatch_packet {
    uint16_t header;
    uint16_t dimensions;
    uint16_t group_size[3];
    uint16_t reserved;
    uint32_t grid_size[3];
    uint32_t scratch_bytes;
    uint32_t lds_bytes;
    uint64_t kernel_object;
    uint64_t kernarg_address;
    uint64_t completion[2];
} dispatch_packet;

typedef struct word_list {
    uint32_t words[64];
    uint32_t count;
} word_list;

typedef struct launch {
    launcher *owner;
    const kernel *kernel;
    const case_run *run;
    agate_error *error;
    uint64_t next_offset;
    uint64_t next_address;
    uint64_t *buffer_addresses; /* One for each of the run's arguments. */
    uint8_t *kernarg;
    dispatch_packet packet;
    uint64_t packet_address;
    uint64_t scratch_address;
    uint32_t scratch_waves;
    uint32_t scratch_granules;
} launch;

agate_status launcher_open(launcher *self, const agate_device_options *options,
                           agate_error *error) {
    *self = (launcher){0};
    if (agate_device_create(options, &self->device, error) ||
        agate_memory_create(self->device, -1, MEMORY_BYTES, &self->memory, error))
        return error->status;
    return agate_queue_create(self->device, AGATE_QUEUE_COMPUTE, &self->queue, error);
}

static agate_status reserve(launch *self, uint64_t size, uint64_t *address) {
    agate_mapping mapping = {
        .memory = self->owner->memory,
        .offset = self->next_offset,
        .address = self->next_address,
        .size = roundup(size + WIDEST_LOAD, AGATE_PAGE_SIZE),
        .access = AGATE_ACCESS_ALL,
        .gpu_address_only = true,
    };
    *address = mapping.address;
    self->next_offset += mapping.size;
    self->next_address += mapping.size + GUARD_BYTES;
    return agate_map(self->owner->device, &mapping, self->error);
}

/* Earlier runs used the same pages, so the bytes after `data` are cleared. */
static agate_status upload(launch *self, const void *data, size_t data_size, size_t size,
                           uint64_t *address) {
    if (reserve(self, size, address))
        return self->error->status;
    size_t padded = roundup(size + WIDEST_LOAD, AGATE_PAGE_SIZE);
    uint8_t *bytes = cli_allocate(padded, 1);
    if (data_size)
        memcpy(bytes, data, data_size);
    agate_status status = agate_write(self->owner->device, *address, bytes, padded, self->error);
    free(bytes);
    return status;
}

static bool is_hidden(const kernel_argument *argument) {
    return strncmp(argument->kind, "hidden_", strlen("hidden_")) == 0;
}

static uint64_t hidden_value(const launch *self, const char *kind) {
    static const char counts[] = "hidden_block_count_", sizes[] = "hidden_group_size_";
    size_t stem = strlen(kind) - 1;
    size_t axis = (size_t)(kind[stem] - 'x');
    if (axis < 3 && stem == strlen(counts) && strncmp(kind, counts, stem) == 0)
        return self->run->groups[axis];
    if (axis < 3 && stem == strlen(sizes) && strncmp(kind, sizes, stem) == 0)
        return self->run->group_size[axis];
    if (strcmp(kind, "hidden_grid_dims") == 0)
        return self->packet.dimensions;
    if (strcmp(kind, "hidden_dynamic_lds_size") == 0)
        return self->packet.lds_bytes - self->kernel->descriptor.lds_bytes;
    return 0;
}

static agate_status claim_lds(launch *self, uint64_t size, uint32_t alignment, uint64_t *offset) {
    *offset = roundup((uint64_t)self->packet.lds_bytes, MAX(alignment, 1));
    if (*offset + size > CASE_MAX_LDS_BYTES)
        return agate_fail(self->error, AGATE_BAD_INPUT, "its LDS is over the limit of %d bytes",
                          CASE_MAX_LDS_BYTES);
    self->packet.lds_bytes = (uint32_t)(*offset + size);
    return AGATE_OK;
}

static agate_status pass_argument(launch *self, const kernel_argument *slot, size_t index) {
    static const char *const names[] = {"a value", "local memory", "a buffer"};
    const case_argument *given = &self->run->arguments[index];
    size_t size = given->kind == CASE_VALUE ? given->size : given->kind == CASE_LOCAL ? 4 : 8;
    if (given->kind == CASE_VALUE ? size > slot->size : size != slot->size)
        return agate_fail(self->error, AGATE_BAD_INPUT,
                          "args[%zu] is %s passed in %zu bytes, but the kernel takes %s of %u",
                          index, names[given->kind], size, slot->kind, slot->size);
    uint64_t *number = &self->buffer_addresses[index];
    if (given->kind == CASE_LOCAL && claim_lds(self, given->size, slot->pointee_align, number))
        return self->error->status;
    if (given->kind == CASE_BUFFER &&
        upload(self, given->data.bytes, given->data.size, given->size, number))
        return self->error->status;
    memcpy(self->kernarg + slot->offset,
           given->kind == CASE_VALUE ? (void *)given->data.bytes : number, size);
    return AGATE_OK;
}

static agate_status pass_arguments(launch *self) {
    const kernel_argument *first = self->kernel->arguments;
    size_t count = self->kernel->argument_count, explicit_count = 0;
    uint64_t size = self->kernel->descriptor.kernarg_bytes;
    for (size_t i = 0; i < count; i++) {
        explicit_count += !is_hidden(&first[i]);
        size = MAX(size, (uint64_t)first[i].offset + first[i].size);
    }
    if (size > MAX_KERNARG_BYTES)
        return agate_fail(self->error, AGATE_BAD_INPUT,
                          "its arguments are over the limit of %d bytes", MAX_KERNARG_BYTES);
    if (explicit_count != self->run->argument_count)
        return agate_fail(self->error, AGATE_BAD_INPUT, "the kernel takes %zu arguments, not %zu",
                          explicit_count, self->run->argument_count);

    self->kernarg = cli_allocate(size, 1);
    for (size_t i = 0, index = 0; i < count; i++)
        if (!is_hidden(&first[i]) && pass_argument(self, &first[i], index++))
            return self->error->status;
    for (size_t i = 0; i < count; i++) {
        if (!is_hidden(&first[i]))
            continue;
        uint64_t value = hidden_value(self, first[i].kind);
        memcpy(self->kernarg + first[i].offset, &value, MIN(first[i].size, sizeof value));
    }
    return upload(self, self->kernarg, size, size, &self->packet.kernarg_address);
}

static agate_status reserve_scratch(launch *self) {
    uint64_t lane_bytes =
        (uint64_t)self->kernel->descriptor.scratch_bytes +
        (kernel_has(self->kernel, KERNEL_DYNAMIC_STACK) ? DYNAMIC_STACK_BYTES : 0);
    if (lane_bytes == 0)
        return AGATE_OK;
    uint32_t wave_size = kernel_wave_size(self->kernel);
    uint64_t granules = howmany(lane_bytes * wave_size, SCRATCH_GRANULE);
    if (granules > MAX_SCRATCH_GRANULES)
        return agate_fail(self->error, AGATE_BAD_INPUT,
                          "its scratch is over the limit of %u bytes a lane",
                          MAX_SCRATCH_GRANULES * SCRATCH_GRANULE / wave_size);
    const uint32_t *size = self->run->group_size;
    uint64_t most = MIN(MAX_RESIDENT_WAVES, MAX_SCRATCH_BYTES / (granules * SCRATCH_GRANULE));
    uint64_t waves = howmany(size[0] * size[1] * size[2], wave_size);
    for (size_t axis = 0; axis < 3; axis++)
        waves = MIN(waves * self->run->groups[axis], most);
    self->packet.scratch_bytes = (uint32_t)lane_bytes;
    self->scratch_granules = (uint32_t)granules;
    self->scratch_waves = (uint32_t)waves;
    return reserve(self, waves * granules * SCRATCH_GRANULE, &self->scratch_address);
}

static void put(word_list *list, uint32_t word) {
    list->words[list->count++] = word;
}

static void put_pair(word_list *list, uint64_t pair) {
    put(list, (uint32_t)pair);
    put(list, (uint32_t)(pair >> 32));
}

/* A swizzled buffer of dwords that adds the lane number to the index, and checks no bounds. */
static void put_scratch_descriptor(word_list *list, const launch *self) {
    enum {
        SELECT_XYZW = 0xFAC,
        FORMAT_32_UINT = 20 << 12,
        INDEX_STRIDE_32 = 2 << 21,
        INDEX_STRIDE_64 = 3 << 21,
        ADD_TID_ENABLE = 1 << 23,
        RESOURCE_LEVEL = 1 << 24,
        OOB_SELECT_DISABLED = 2 << 28,
    };
    const uint64_t swizzle_enable = UINT64_C(1) << 63;
    put_pair(list, self->scratch_address | swizzle_enable);
    put(list, UINT32_MAX);
    put(list, SELECT_XYZW | FORMAT_32_UINT | ADD_TID_ENABLE | RESOURCE_LEVEL | OOB_SELECT_DISABLED |
                  (kernel_has(self->kernel, KERNEL_WAVE32) ? INDEX_STRIDE_32 : INDEX_STRIDE_64));
}

/* There is no HSA queue, so the queue pointer is null and a kernel that reads through it faults. */
static word_list user_data(const launch *self) {
    const uint64_t pairs[] = {
        [KERNEL_DISPATCH_POINTER] = self->packet_address,
        [KERNEL_KERNARG_POINTER] = self->packet.kernarg_address,
        [KERNEL_FLAT_SCRATCH] = self->scratch_address,
    };
    word_list list = {0};
    if (kernel_has(self->kernel, KERNEL_SCRATCH_DESCRIPTOR))
        put_scratch_descriptor(&list, self);
    for (enum kernel_property pair = KERNEL_DISPATCH_POINTER; pair <= KERNEL_FLAT_SCRATCH; pair++)
        if (kernel_has(self->kernel, pair))
            put_pair(&list, pairs[pair]);
    if (kernel_has(self->kernel, KERNEL_SCRATCH_SIZE))
        put(&list, self->packet.scratch_bytes);
    return list;
}

static void set_registers(word_list *list, uint32_t first, const uint32_t *values, uint32_t count) {
    put(list, pm4_header(PM4_SET_SH_REG, 1 + count));
    put(list, first - REG_BANK_SH);
    for (uint32_t i = 0; i < count; i++)
        put(list, values[i]);
}

static word_list commands(const launch *self) {
    uint64_t entry = CODE_OBJECT_BASE + self->kernel->entry;
    const uint32_t program[] = {(uint32_t)(entry >> 8), (uint32_t)(entry >> 40)};
    const uint32_t resources[] = {self->kernel->descriptor.rsrc1,
                                  kernel_rsrc2(self->kernel, self->packet.lds_bytes)};
    const uint32_t scratch = field_make(COMPUTE_TMPRING_SIZE__WAVES, self->scratch_waves) |
                             field_make(COMPUTE_TMPRING_SIZE__WAVESIZE, self->scratch_granules);
    word_list list = {0};
    set_registers(&list, REG_COMPUTE_PGM_LO, program, CLI_COUNT(program));
    set_registers(&list, REG_COMPUTE_PGM_RSRC1, resources, CLI_COUNT(resources));
    set_registers(&list, REG_COMPUTE_TMPRING_SIZE, &scratch, 1);
    set_registers(&list, REG_COMPUTE_NUM_THREAD_X, self->run->group_size, 3);
    set_registers(&list, REG_COMPUTE_USER_DATA_0, user_data(self).words, 16);
    put(&list, pm4_header(PM4_DISPATCH_DIRECT, 4));
    for (size_t axis = 0; axis < 3; axis++)
        put(&list, self->run->groups[axis]);
    put(&list, field_make(COMPUTE_DISPATCH_INITIATOR__COMPUTE_SHADER_EN, 1) |
                   field_make(COMPUTE_DISPATCH_INITIATOR__FORCE_START_AT_000, 1) |
                   field_make(COMPUTE_DISPATCH_INITIATOR__CS_W32_EN,
                              kernel_has(self->kernel, KERNEL_WAVE32)));
    return list;
}

static agate_status prepare(launch *self, const code_object *object) {
    enum {
        HSA_PACKET_TYPE_KERNEL_DISPATCH = 2
    };
    dispatch_packet *packet = &self->packet;
    packet->header = HSA_PACKET_TYPE_KERNEL_DISPATCH;
    for (uint16_t axis = 0; axis < 3; axis++) {
        packet->group_size[axis] = (uint16_t)self->run->group_size[axis];
        packet->grid_size[axis] = self->run->group_size[axis] * self->run->groups[axis];
        if (axis == 0 || packet->grid_size[axis] > 1)
            packet->dimensions = axis + 1;
    }
    uint64_t image_address, static_lds;
    if (upload(self, object->image, object->image_size, object->image_size, &image_address) ||
        claim_lds(self, self->kernel->descriptor.lds_bytes, 1, &static_lds) ||
        pass_arguments(self) || reserve_scratch(self))
        return self->error->status;
    return upload(self, packet, sizeof *packet, sizeof *packet, &self->packet_address);
}

static agate_status execute(launch *self) {
    word_list list = commands(self);
    size_t size = list.count * sizeof(uint32_t);
    agate_command_buffer buffer = {.dwords = list.count};
    if (upload(self, list.words, size, size, &buffer.address))
        return self->error->status;
    agate_queue *queue = self->owner->queue;
    agate_submit_info submit = {.buffers = &buffer, .buffer_count = 1};
    uint64_t serial;
    self->owner->stopped = agate_submit(queue, &submit, &serial, self->error) ||
                           agate_wait(queue, serial, self->error);
    return self->owner->stopped ? self->error->status : AGATE_OK;
}

static agate_status check_buffer(launch *self, size_t index) {
    const case_argument *argument = &self->run->arguments[index];
    uint8_t *actual = cli_allocate(argument->expect.size, 1);
    agate_status status = agate_read(self->owner->device, self->buffer_addresses[index], actual,
                                     argument->expect.size, self->error);
    if (!status)
        status = case_argument_check(argument, actual, self->error);
    free(actual);
    return status ? cli_blame_item(self->error, "args", index) : AGATE_OK;
}

agate_status launcher_run(launcher *self, const code_object *object, const case_run *run,
                          agate_error *error) {
    launch work = {.owner = self, .run = run, .error = error, .next_address = CODE_OBJECT_BASE};
    if (code_object_find_kernel(object, run->kernel, &work.kernel, error))
        return error->status;
    work.buffer_addresses = cli_allocate(run->argument_count, sizeof(uint64_t));
    agate_status status = prepare(&work, object);
    if (!status)
        status = execute(&work);
    for (size_t i = 0; !status && i < run->argument_count; i++)
        if (run->arguments[i].expect.size)
            status = check_buffer(&work, i);
    if (!self->stopped && agate_unmap(self->device, CODE_OBJECT_BASE,
                                      work.next_address - CODE_OBJECT_BASE, status ? NULL : error))
        status = status ? status : error->status;
    free(work.buffer_addresses);
    free(work.kernarg);
    return status;
}
