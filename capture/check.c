/* The rules that records obey. Replay copies bytes by these numbers, so they are what keeps a
 * crafted file inside the guest's memory. */
#include "capture/container.h"

#define ADDRESS_LIMIT (UINT64_C(1) << 48)
#define LARGEST_MEMORY (UINT64_C(1) << 40)

enum {
    LARGEST_FRAME_SIDE = 16384,
    LARGEST_BUFFER_DWORDS = INT32_MAX,
    LONGEST_PACKET_BYTES = 4 * 0x4001,
    LARGEST_SHADER_BYTES = 32 << 20,
};

static bool fits(uint64_t start, uint64_t size, uint64_t limit) {
    return start <= limit && size <= limit - start;
}

static bool is_whole_pages(uint64_t start, uint64_t size, uint64_t limit) {
    return size && (start | size) % CAPTURE_PAGE_BYTES == 0 && fits(start, size, limit);
}

static uint64_t memory_size(const struct record_context *context, uint64_t memory) {
    return memory < context->memories ? context->memory_sizes[memory] : 0;
}

static const char *check_bytes(const struct record_context *context, const capture_bytes *bytes) {
    if (!bytes->size || !fits(bytes->offset % CAPTURE_PAGE_BYTES, bytes->size, CAPTURE_PAGE_BYTES))
        return "its bytes are not part of one page";
    if (!fits(bytes->offset, bytes->size, memory_size(context, bytes->memory)))
        return "its bytes lie outside their memory";
    if (bytes->address >= ADDRESS_LIMIT)
        return "its address is over 2^48";
    return bytes->page <= context->pages ? NULL : "its page is not in the file";
}

static const char *check_memory(struct record_context *context, const capture_record *record) {
    if (context->memories == CAPTURE_MAX_MEMORIES)
        return "it is over the limit of 256 memories";
    context->memory_sizes[context->memories++] = record->memory.size;
    return is_whole_pages(0, record->memory.size, LARGEST_MEMORY)
               ? NULL
               : "its size is not whole pages up to 1 TiB";
}

static const char *check_mapping(struct record_context *context, const capture_record *record) {
    context->has_mapped = true;
    if (!is_whole_pages(record->map.address, record->map.size, ADDRESS_LIMIT))
        return "its addresses are not whole pages below 2^48";
    if (record->kind == CAPTURE_MAP && !is_whole_pages(record->map.offset, record->map.size,
                                                       memory_size(context, record->map.memory)))
        return "it maps pages outside their memory";
    return NULL;
}

static const char *check_setup(const struct record_context *context, const capture_record *record) {
    if (context->has_mapped)
        return "it sets a queue up after the first mapping";
    if (!record->size || record->size % 4 || record->size > LONGEST_PACKET_BYTES)
        return "its data is not a packet";
    return record->setup.queue < context->queues ? NULL : "its queue does not exist";
}

static const char *check_packet(struct record_context *context, const capture_record *record) {
    if (++context->run_packets > CAPTURE_MAX_RUN_PACKETS)
        return "it is over the limit of 65536 packets in a run";
    bool whole = record->packet.address % 4 == 0 && record->packet.address < ADDRESS_LIMIT &&
                 record->packet.dwords <= LARGEST_BUFFER_DWORDS &&
                 record->packet.header <= UINT32_MAX;
    return whole ? NULL : "its packet is not whole words below 2^48";
}

static const char *check_frame(const capture_record *record) {
    bool possible = record->frame.width <= LARGEST_FRAME_SIDE &&
                    record->frame.height <= LARGEST_FRAME_SIDE &&
                    record->frame.pitch <= LARGEST_FRAME_SIDE &&
                    (record->frame.swizzle_mode | record->frame.colour_info) <= UINT32_MAX;
    return possible ? NULL : "its frame is over 16384 pixels a side, or has no layout";
}

const char *record_check(struct record_context *context, const capture_record *record) {
    switch (record->kind) {
    case CAPTURE_MEMORY: return check_memory(context, record);
    case CAPTURE_MAP:
    case CAPTURE_UNMAP: return check_mapping(context, record);
    case CAPTURE_QUEUE:
        return ++context->queues <= CAPTURE_MAX_QUEUES ? NULL
                                                       : "it is over the limit of 1024 queues";
    case CAPTURE_SETUP: return check_setup(context, record);
    case CAPTURE_WRITE:
    case CAPTURE_RESULT: return check_bytes(context, &record->bytes);
    case CAPTURE_PACKET: return check_packet(context, record);
    case CAPTURE_RUN:
        context->run_packets = 0;
        return record->run.queue < context->queues ? NULL : "its queue does not exist";
    case CAPTURE_FRAME: return check_frame(record);
    case CAPTURE_SHADER:
        return record->shader.size <= LARGEST_SHADER_BYTES && record->shader.address % 4 == 0 &&
                       record->shader.address < ADDRESS_LIMIT
                   ? NULL
                   : "its shader is not up to 32 MiB of words below 2^48";
    default:
        return record->kind >= CAPTURE_ORIGIN ? NULL : "its kind needs a later release of Agate";
    }
}
