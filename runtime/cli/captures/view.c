#include "view.h"

#include <stdlib.h>
#include <string.h>

#include "agate/pm4.h"
#include "cli.h"

#define TABLE_PAGES 65536u
#define TABLE_BYTES ((uint64_t)TABLE_PAGES * CAPTURE_PAGE_BYTES)

/* A write or a result names a stored page that holds all of the guest's, so the last is enough. */
struct guest_view {
    capture_file *file;
    struct {
        uint32_t **tables;
        size_t table_count;
    } memories[CAPTURE_MAX_MEMORIES];
    size_t memory_count;
    capture_record *mappings; /* And unmappings, oldest first. */
    size_t mapping_count;
};

guest_view *view_create(capture_file *file) {
    guest_view *view = cli_allocate(1, sizeof *view);
    view->file = file;
    size_t count = 0;
    capture_record record;
    for (size_t cursor = 0; capture_next(file, &cursor, &record);)
        count += record.kind == CAPTURE_MAP || record.kind == CAPTURE_UNMAP;
    view->mappings = cli_allocate(count, sizeof record);
    return view;
}

void view_destroy(guest_view *view) {
    for (size_t i = 0; i < view->memory_count; i++) {
        for (size_t table = 0; table < view->memories[i].table_count; table++)
            free(view->memories[i].tables[table]);
        free(view->memories[i].tables);
    }
    free(view->mappings);
    free(view);
}

void view_apply(guest_view *view, const capture_record *record) {
    if (record->kind == CAPTURE_MEMORY) {
        size_t count = (record->memory.size + TABLE_BYTES - 1) / TABLE_BYTES;
        view->memories[view->memory_count].table_count = count;
        view->memories[view->memory_count++].tables = cli_allocate(count, sizeof(uint32_t *));
    } else if (record->kind == CAPTURE_MAP || record->kind == CAPTURE_UNMAP) {
        view->mappings[view->mapping_count++] = *record;
    } else if (record->kind == CAPTURE_WRITE || record->kind == CAPTURE_RESULT) {
        const capture_bytes *bytes = &record->bytes;
        uint32_t **table = &view->memories[bytes->memory].tables[bytes->offset / TABLE_BYTES];
        if (!*table)
            *table = cli_allocate(TABLE_PAGES, sizeof **table);
        (*table)[bytes->offset % TABLE_BYTES / CAPTURE_PAGE_BYTES] = (uint32_t)bytes->page;
    }
}

bool view_locate(const guest_view *view, uint64_t address, capture_bytes *place) {
    for (size_t i = view->mapping_count; i--;) {
        const capture_record *mapping = &view->mappings[i];
        if (address - mapping->map.address >= mapping->map.size)
            continue;
        if (mapping->kind == CAPTURE_UNMAP)
            return false;
        uint64_t offset = mapping->map.offset + (address - mapping->map.address);
        const uint32_t *table = view->memories[mapping->map.memory].tables[offset / TABLE_BYTES];
        *place =
            (capture_bytes){.memory = mapping->map.memory,
                            .offset = offset,
                            .size = 1,
                            .page = table ? table[offset % TABLE_BYTES / CAPTURE_PAGE_BYTES] : 0};
        return true;
    }
    return false;
}

bool view_read(guest_view *view, uint64_t address, void *bytes, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        capture_bytes place;
        capture_error error;
        const uint8_t *page = view_locate(view, address + done, &place)
                                  ? capture_page(view->file, place.page, &error)
                                  : NULL;
        if (!page)
            return false;
        size_t start = place.offset % CAPTURE_PAGE_BYTES;
        part = size - done < CAPTURE_PAGE_BYTES - start ? size - done : CAPTURE_PAGE_BYTES - start;
        memcpy((uint8_t *)bytes + done, page + start, part);
    }
    return true;
}

const char *packet_name(const capture_record *packet) {
    static const char *const names[256] = {
#define PM4_NAME(name, opcode, least) [opcode] = #name,
        PM4_PACKETS(PM4_NAME)
#undef PM4_NAME
    };
    const char *name = names[pm4_opcode((uint32_t)packet->packet.header)];
    return !packet->packet.header ? "(the rest of a buffer)" : name ? name : "(unknown)";
}

static bool name_starts(const capture_record *packet, const char *start) {
    return packet->kind == CAPTURE_PACKET && !strncmp(packet_name(packet), start, strlen(start));
}

bool packet_draws(const capture_record *packet) {
    return name_starts(packet, "DRAW_");
}

bool packet_dispatches(const capture_record *packet) {
    return name_starts(packet, "DISPATCH_");
}
