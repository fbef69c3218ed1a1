/* Scalar, buffer and flat memory instructions. */
#include "tests/interpreter/wave.h"

typedef struct buffer {
    uint64_t base;
    uint32_t stride;
    uint32_t records;
    bool swizzled;
    bool adds_lane;
    unsigned index_stride;
    unsigned bounds_mode;
    unsigned format;
    unsigned selectors;
} buffer;

static buffer read_descriptor(const wave *w) {
    const uint32_t *words = &w->sgpr[w->instruction.memory.base];
    return (buffer){
        .base = words[0] | (uint64_t)(words[1] & 0xffff) << 32,
        .stride = words[1] >> 16 & 0x3fff,
        .swizzled = words[1] >> 31,
        .records = words[2],
        .selectors = words[3] & 0xfff,
        .format = words[3] >> 12 & 0x7f,
        .index_stride = 8u << (words[3] >> 21 & 3),
        .adds_lane = words[3] >> 23 & 1,
        .bounds_mode = words[3] >> 28 & 3,
    };
}

static unsigned access_bytes(const wave *w) {
    if (mentions(w, "byte"))
        return 1;
    if (mentions(w, "short"))
        return 2;
    return 4 * isa_type_words(w->info->dst != ISA_NONE ? w->info->dst : w->info->src[0], w->size);
}

static void transfer(wave *w, const access *place, unsigned count, unsigned lane) {
    const isa_instruction *in = &w->instruction;
    if (w->info->flags & ISA_ATOMIC) {
        take_word(w, "_x2");
        isa_type type = w->info->dst;
        uint64_t data = read_operand(w, in->memory.data, type, lane);
        uint64_t second = read_operand(w, in->memory.data + count / 4, type, lane);
        write_operand(
            w, in->dst, type, lane,
            access_atomic(w, place, strrchr(w->name.stem, '_') + 1, 8 * count, data, second));
    } else if (w->info->dst != ISA_NONE) {
        load_registers(w, place, count, mentions(w, "_sbyte") || mentions(w, "_sshort"), in->dst,
                       lane);
    } else {
        store_registers(w, place, count, in->memory.data, lane);
    }
}

void run_smem(wave *w) {
    const isa_instruction *in = &w->instruction;
    if (in->memory.base == ISA_NO_OPERAND ||
        (w->info->dst == ISA_NONE && w->info->src[0] == ISA_NONE)) {
        if (w->info->dst != ISA_NONE)
            not_implemented(w); /* Clocks and wave ids. */
        return;
    }
    uint64_t soffset = read_operand(w, in->memory.soffset, ISA_B32, 0);
    uint64_t offset =
        (uint64_t)(int64_t)in->memory.offset + soffset * (mentions(w, "scratch") ? 64 : 1);
    uint64_t base = read_operand(w, in->memory.base, ISA_B64, 0);
    uint64_t size = UINT64_MAX;
    if (mentions(w, "buffer")) {
        buffer resource = read_descriptor(w);
        base = resource.base;
        size = (uint64_t)resource.records * (resource.stride ? resource.stride : 1);
    }
    unsigned count = access_bytes(w);
    for (unsigned done = 0; done < count; done += sizeof(access) / sizeof(uint8_t *)) {
        access place = {0};
        unsigned part = count < 16 ? count : 16;
        for (unsigned i = 0; i < part; i++)
            if (size == UINT64_MAX || (offset & ~UINT64_C(3)) + (done + i) / 4 * 4 < size)
                place.bytes[i] = guest_byte(w, ((base + offset) & ~UINT64_C(3)) + done + i);
        if (count > 16)
            load_registers(w, &place, part, false, in->dst + done / 4, 0);
        else
            transfer(w, &place, part, 0);
    }
}

/* Lanes' dwords are interleaved. */
static uint8_t *scratch_byte(wave *w, uint32_t offset, unsigned lane) {
    uint64_t base = w->flat_scratch[0] | (uint64_t)w->flat_scratch[1] << 32;
    return guest_byte(w, base + ((uint64_t)(offset / 4) * w->size + lane) * 4 + offset % 4);
}

static access locate_flat(wave *w, unsigned count, unsigned lane) {
    const isa_memory_fields *memory = &w->instruction.memory;
    isa_encoding encoding = w->info->encoding;
    isa_type pointer = encoding == ISA_SCRATCH ? ISA_B32 : ISA_B64;
    uint64_t address =
        read_operand(w, memory->base, pointer, 0) +
        read_operand(w, memory->address, memory->base == ISA_NO_OPERAND ? pointer : ISA_B32, lane);
    uint64_t aperture = encoding == ISA_FLAT      ? address >> 32
                        : encoding == ISA_SCRATCH ? PRIVATE_APERTURE
                                                  : 0;
    address += (uint64_t)(int64_t)memory->offset;
    if (aperture == SHARED_APERTURE)
        return lds_access(w, false, (uint32_t)address, count);
    access place = {0};
    for (unsigned i = 0; i < count; i++)
        place.bytes[i] = aperture == PRIVATE_APERTURE ? scratch_byte(w, (uint32_t)address + i, lane)
                                                      : guest_byte(w, address + i);
    return place;
}

/* Before gfx11, only the first of the bytes that are checked together counts. */
static bool in_bounds(const buffer *resource, uint32_t index, uint64_t offset, uint32_t soffset) {
    bool in_record = index < resource->records && offset < resource->stride;
    switch (resource->bounds_mode) {
    case 0: return in_record;
    case 1: return index < resource->records;
    case 2: return resource->records != 0;
    default:
        return resource->swizzled && resource->stride ? in_record
                                                      : offset + soffset < resource->records;
    }
}

/* Bounds are checked for each `unit` bytes: a dword, or the whole of a formatted or atomic access.
 */
static access locate_buffer(wave *w, const buffer *resource, unsigned count, unsigned unit,
                            unsigned lane) {
    const isa_memory_fields *memory = &w->instruction.memory;
    uint32_t index =
        (memory->idxen ? (uint32_t)read_operand(w, memory->address, ISA_B32, lane) : 0) +
        (resource->adds_lane ? lane : 0);
    uint32_t first =
        (memory->offen ? (uint32_t)read_operand(w, memory->address + memory->idxen, ISA_B32, lane)
                       : 0) +
        (uint32_t)memory->offset;
    uint32_t soffset = (uint32_t)read_operand(w, memory->soffset, ISA_B32, 0);
    access place = {0};
    for (unsigned i = 0; i < count; i++) {
        uint64_t offset = (uint64_t)first + i;
        uint64_t start = offset - i % unit;
        if (!in_bounds(resource, index, start, soffset))
            continue;
        uint64_t lanes = resource->index_stride;
        uint64_t position = resource->swizzled
                                ? (index / lanes * resource->stride + offset / 4 * 4) * lanes +
                                      index % lanes * 4 + offset % 4
                                : (uint64_t)index * resource->stride + offset;
        place.bytes[i] = guest_byte(w, resource->base + soffset + position);
    }
    return place;
}

static void run_buffer_lane(wave *w, unsigned lane) {
    buffer resource = read_descriptor(w);
    if (!mentions(w, "format")) {
        unsigned count = access_bytes(w);
        access place = locate_buffer(w, &resource, count,
                                     count < 4 || w->info->flags & ISA_ATOMIC ? count : 4, lane);
        transfer(w, &place, count, lane);
        return;
    }
    bool typed = w->info->encoding == ISA_MTBUF;
    unsigned format = typed ? w->instruction.memory.format : resource.format;
    access place = locate_buffer(w, &resource, format_bytes(format), format_bytes(format), lane);
    transfer_formatted(w, &place, format, typed ? 07654 : resource.selectors, lane);
}

void run_vector_memory(wave *w) {
    if (mentions(w, "_inv"))
        return;
    if (w->instruction.memory.lds || w->instruction.memory.tfe)
        not_implemented(w);
    for (unsigned lane = 0; lane < w->size; lane++) {
        if (!is_active(w, lane))
            continue;
        if (w->info->encoding == ISA_MUBUF || w->info->encoding == ISA_MTBUF) {
            run_buffer_lane(w, lane);
        } else {
            access place = locate_flat(w, access_bytes(w), lane);
            transfer(w, &place, access_bytes(w), lane);
        }
    }
}
