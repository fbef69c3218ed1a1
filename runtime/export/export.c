/* The program is program.c.in, after tables that describe the work. */
#include "runtime/export/export.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "export_program.h"
#include "runtime/core/files.h"
#include "runtime/draw/graphics.h"
#include "runtime/memory/pages.h"

#define MOST_GUEST_BYTES (UINT64_C(1) << 30)

typedef struct exporter {
    agate_device *device;
    FILE *out;
    char *text;
    size_t size;
    ARRAY(struct address_range) ranges;
    agate_shader_block block; /* The one being written, and its binding. */
    uint32_t binding;
} exporter;

static const char *const module_names[] = {[AGATE_HOST_COMPUTE] = "compute",
                                           [AGATE_HOST_VERTEX] = "vertex",
                                           [AGATE_HOST_GEOMETRY] = "geometry",
                                           [AGATE_HOST_FRAGMENT] = "fragment"};

static void remove_file(const agate_device *device, const char *name, const char *ending) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s%s", device->options.export_folder, name, ending);
    unlink(path);
}

bool export_begin(agate_device *device) {
    if (!memory_finish(device))
        return false;
    remove_file(device, AGATE_EXPORTED_PROGRAM, "");
    for (size_t i = 0; i < COUNT_OF(module_names); i++)
        remove_file(device, module_names[i], ".spv");
    return true;
}

static bool write_file(agate_device *device, const char *name, const void *bytes, size_t size) {
    return write_into_folder(device->options.export_folder, name, bytes, size) ||
           device_fail(device, AGATE_BAD_INPUT, "%s/%s: %s", device->options.export_folder, name,
                       strerror(errno));
}

static void print_words(FILE *out, const char *name, const uint32_t *words, size_t count) {
    fprintf(out, "static const uint32_t %s[] = {", name);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%s0x%x,", i % 12 ? "" : "\n    ", words[i]);
    fprintf(out, "%s};\n", count ? "\n" : "0");
}

static bool start(exporter *self, agate_device *device) {
    *self = (exporter){.device = device};
    self->out = open_memstream(&self->text, &self->size);
    if (!self->out)
        return device_fail(device, AGATE_BAD_INPUT, "out of memory");
    const char *split = strstr(export_program, "/* WORK */");
    fwrite(export_program, 1, (size_t)(split - export_program), self->out);
    return true;
}

static void print_modules(exporter *self, const program *const *stages, size_t count) {
    static const VkShaderStageFlagBits bits[] = {
        [AGATE_HOST_COMPUTE] = VK_SHADER_STAGE_COMPUTE_BIT,
        [AGATE_HOST_VERTEX] = VK_SHADER_STAGE_VERTEX_BIT,
        [AGATE_HOST_GEOMETRY] = VK_SHADER_STAGE_GEOMETRY_BIT,
        [AGATE_HOST_FRAGMENT] = VK_SHADER_STAGE_FRAGMENT_BIT};
    for (size_t i = 0; i < count; i++) {
        const agate_shader_info *info = stages[i] ? stages[i]->info : NULL;
        char file[32];
        if (!info)
            continue;
        snprintf(file, sizeof file, "%s.spv", module_names[info->host_stage]);
        write_file(self->device, file, info->spirv, info->spirv_words * sizeof(uint32_t));
        print_words(self->out, module_names[info->host_stage], info->spirv, info->spirv_words);
    }
    fputs("static const struct module modules[] = {\n", self->out);
    for (size_t i = 0; i < count; i++)
        if (stages[i])
            fprintf(self->out, "    {%1$d, %2$s, sizeof %2$s},\n",
                    bits[stages[i]->info->host_stage], module_names[stages[i]->info->host_stage]);
    fputs("};\n", self->out);
}

/* ---- What the shaders reach ---- */

static bool peek(void *device, uint64_t address, void *bytes, size_t size) {
    return memory_mapped(device, address, size, false) && memory_peek(device, address, bytes, size);
}

static void add_range(exporter *self, uint64_t address, uint64_t size) {
    address %= ADDRESS_LIMIT;
    struct address_range *range = ARRAY_PUSH(self->device, self->ranges);
    if (range)
        *range = (struct address_range){
            address - address % PAGE_BYTES,
            align_up(address + min_u64(size, ADDRESS_LIMIT - address), PAGE_BYTES)};
}

/* The program has one null image of each kind and one sampler, at index zero. */
static void note_resource(void *context, const agate_resource *resource) {
    exporter *self = context;
    bool has_slot = resource->slot != AGATE_NO_SLOT;
    if (resource->kind == AGATE_RESOURCE_ANYWHERE) {
        add_range(self, 0, ADDRESS_LIMIT);
    } else if (resource->kind == AGATE_RESOURCE_RANGE) {
        add_range(self, resource->address, resource->size);
        if (!has_slot)
            return;
        memset(&self->block.slots[resource->slot], 0, sizeof(uint64_t));
        fprintf(self->out, "    {%u, %zu, 0x%" PRIx64 "},\n", self->binding,
                offsetof(agate_shader_block, slots) + resource->slot * sizeof(uint32_t),
                resource->address % ADDRESS_LIMIT);
    } else if (resource->kind != AGATE_RESOURCE_WORD && has_slot) {
        self->block.slots[resource->slot] = 0;
    }
}

static void print_block(exporter *self, uint32_t binding, const bound_stage *stage) {
    const char *name = binding == AGATE_BINDING_MAIN_BLOCK ? "main" : "pixel";
    size_t size = stage ? stage->program->info->block_bytes : 0;
    self->binding = binding;
    memcpy(&self->block, stage ? &stage->block : &(agate_shader_block){0}, sizeof self->block);
    memset(&self->block, 0, offsetof(agate_shader_block, code_address));
    self->block.descriptor_mask = self->block.work_id = self->block.zero = 0;
    fprintf(self->out, "static const struct pointer %s_pointers[] = {\n", name);
    if (stage) {
        agate_guest guest =
            memory_guest(self->device, stage->block.code_address, stage->block.user_data);
        guest.read = peek;
        agate_shader_predict(stage->program->shader, &guest, note_resource, self);
    }
    fputs("    {0, 0, 0},\n};\n", self->out);
    char array[16];
    snprintf(array, sizeof array, "%s_block", name);
    print_words(self->out, array, (const uint32_t *)&self->block, size / sizeof(uint32_t));
}

static int by_start(const void *a, const void *b) {
    const struct address_range *first = a, *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

typedef void span_printer(exporter *self, struct span span);

/* Each page of the ranges that the GPU may use, once and in order. Returns how many bytes. */
static uint64_t each_span(exporter *self, span_printer *print) {
    uint64_t done = 0, total = 0;
    for (size_t i = 0; i < self->ranges.count; i++) {
        uint64_t from = max_u64(self->ranges.items[i].start, done);
        done = max_u64(done, self->ranges.items[i].end);
        struct span span;
        for (struct span_walk walk = walk_spans(self->device->memory, from, done - from);
             next_span(&walk, &span);) {
            if (!(span.mapping->range.access & (AGATE_GPU_READ | AGATE_GPU_WRITE)))
                continue;
            total += span.size;
            if (print)
                print(self, span);
        }
    }
    return total;
}

static void print_region(exporter *self, struct span span) {
    uint32_t access = span.mapping->range.access;
    fprintf(self->out, "    {0x%" PRIx64 ", 0x%" PRIx64 ", %d},\n", span.address, span.size,
            (access & AGATE_GPU_READ ? 0 : AGATE_PAGE_NO_READ) |
                (access & AGATE_GPU_WRITE ? 0 : AGATE_PAGE_NO_WRITE));
}

static void print_contents(exporter *self, struct span span) {
    static const uint32_t zeros[8];
    const struct span whole = span;
    for (struct pages pages; next_pages(&span, &pages);) {
        for (uint64_t mask = pages_filled(&pages); mask;) {
            uint64_t offset = page_offset(&pages, take_page(&mask));
            for (uint64_t end = offset + PAGE_BYTES; offset < end; offset += sizeof zeros) {
                uint32_t w[COUNT_OF(zeros)];
                memcpy(w, whole.chunk->bytes + offset, sizeof w);
                if (memcmp(w, zeros, sizeof w) != 0)
                    fprintf(self->out,
                            "    {0x%" PRIx64 ", {%#x, %#x, %#x, %#x, %#x, %#x, %#x, %#x}},\n",
                            whole.address + (offset - whole.offset), w[0], w[1], w[2], w[3], w[4],
                            w[5], w[6], w[7]);
            }
        }
    }
}

static bool finish(exporter *self, const bound_stage *main, const bound_stage *pixel) {
    print_block(self, AGATE_BINDING_MAIN_BLOCK, main);
    print_block(self, AGATE_BINDING_PIXEL_BLOCK, pixel);
    if (self->ranges.count)
        qsort(self->ranges.items, self->ranges.count, sizeof *self->ranges.items, by_start);
    if (each_span(self, NULL) > MOST_GUEST_BYTES) {
        device_fail(self->device, AGATE_BAD_INPUT, "it may use over 1 GiB, too much to export");
        self->ranges.count = 0;
    }
    fputs("static const struct region regions[] = {\n", self->out);
    each_span(self, print_region);
    fputs("    {0, 0, 0},\n};\nstatic const struct contents contents[] = {\n", self->out);
    each_span(self, print_contents);
    fputs("    {0, {0}},\n};", self->out);
    fputs(strstr(export_program, "/* WORK */") + strlen("/* WORK */"), self->out);
    fclose(self->out);
    if (!device_failed(self->device))
        write_file(self->device, AGATE_EXPORTED_PROGRAM, self->text, self->size);
    free(self->text);
    free(self->ranges.items);
    return !device_failed(self->device);
}

/* ---- The work ---- */

bool export_dispatch(draw_context *context, const bound_stage *stage, const uint32_t first[3],
                     const uint32_t end[3]) {
    exporter self;
    if (!start(&self, context->device))
        return false;
    const agate_shader_info *info = stage->program->info;
    uint64_t groups = (uint64_t)(end[0] - first[0]) * (end[1] - first[1]) * (end[2] - first[2]);
    print_modules(&self, (const program *[]){stage->program}, 1);
    print_words(self.out, "indices", NULL, 0);
    fprintf(self.out,
            "static const struct work work = {\n    .groups = {%u, %u, %u},\n"
            "    .subgroup_size = %u,\n    .scratch_bytes = %" PRIu64 ",\n};\n",
            end[0] - first[0], end[1] - first[1], end[2] - first[2], info->subgroup_size,
            groups * info->spilled_lds_bytes);
    bound_stage placed = *stage;
    memcpy(placed.block.stage.compute.first_group, first, 3 * sizeof *first);
    return finish(&self, &placed, NULL);
}

static bool print_indices(exporter *self, const draw_call *call, const host_draw *host) {
    size_t count = host->index_buffer ? call->count : 0;
    uint32_t *indices = device_calloc(self->device, count + 1, sizeof *indices);
    for (size_t i = 0; indices && i < min_u64(count, call->index_capacity); i++) {
        memory_peek(self->device, call->indices + i * call->index_size, &indices[i],
                    call->index_size);
        if (host->restart && indices[i] == UINT32_MAX >> (32 - 8 * call->index_size))
            indices[i] = UINT32_MAX;
    }
    print_words(self->out, "indices", indices, indices ? count : 0);
    free(indices);
    return count;
}

bool export_draw(draw_context *context, const bound_stage *vertex, const draw_call *call,
                 const host_draw *host, uint32_t vertex_offset) {
    const struct graphics *g = context->graphics;
    if (host->index_buffer && (!call->index_size || host->count != call->count))
        return device_fail(context->device, AGATE_BAD_INPUT,
                           "a draw whose primitives Agate assembles itself cannot be exported");
    exporter self;
    if (!start(&self, context->device))
        return false;
    print_modules(&self, g->stages, PIPELINE_STAGES);
    bool indexed = print_indices(&self, call, host);
    const VkViewport *viewport = &g->viewports.viewports[0];
    const VkRect2D *scissor = &g->viewports.scissors[0];
    fprintf(self.out,
            "static const struct work work = {\n    .vertices = %u, .instances = %u, "
            ".first_vertex = %u, .indexed = %d,\n    .topology = %d, .restart = %d, .cull = %u, "
            ".front = %d, .samples = %d,\n    .viewport = {%.9g, %.9g, %.9g, %.9g, 0, 1},\n"
            "    .scissor = {{%d, %d}, {%u, %u}},\n    .target_count = %u, .formats = {",
            host->count, call->instances, vertex_offset, indexed, host->topology, host->restart,
            g->raster.cull, g->raster.front, g->pipeline.samples, viewport->x, viewport->y,
            viewport->width, viewport->height, scissor->offset.x, scissor->offset.y,
            scissor->extent.width, scissor->extent.height, g->pipeline.colour_count);
    for (size_t i = 0; i < AGATE_MAX_TARGETS; i++)
        fprintf(self.out, "%d, ", g->pipeline.colour_formats[i]);
    fputs("},\n};\n", self.out);
    return finish(&self, vertex, g->pixel.program ? &g->pixel : NULL);
}
