#include "runtime/draw/overrides.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "runtime/core/array.h"
#include "runtime/core/files.h"
#include "runtime/memory/memory.h"

enum {
    SPIRV_MAGIC = 0x07230203,
    SPIRV_HEADER_WORDS = 5,
    LARGEST_FILE = 64 << 20,
};

/* A replaced program keeps the guest's hash and code ranges, by which it is found. */
struct override {
    agate_shader *original; /* If other guest code runs in its place. */
    agate_shader_info info;
    agate_guest guest;
    char path[PATH_MAX];
    size_t size;
    uint32_t words[];
};

static bool dump_file(agate_device *device, const program *p, const char *ending, const void *bytes,
                      size_t size) {
    char name[64];
    snprintf(name, sizeof name, "%016" PRIx64 "%s", p->info->hash, ending);
    return write_into_folder(device->options.dump_folder, name, bytes, size) ||
           device_fail(device, AGATE_BAD_INPUT, "%s/%s: %s", device->options.dump_folder, name,
                       strerror(errno));
}

static bool dump_text(agate_device *device, const agate_recompile_options *options,
                      const program *p, const uint32_t *words) {
    char *text = NULL;
    size_t size = 0, count = p->code_bytes / sizeof *words;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return device_fail(device, AGATE_BAD_INPUT, "out of memory");
    fprintf(out, "// %s, wave%u, at 0x%" PRIx64 "\n", agate_stage_name(options->state.stage),
            options->state.wave_size, options->guest.code_address);
    for (size_t at = 0, used; at < count; at += max_u64(used, 1)) {
        char line[160];
        used =
            agate_disassemble(words + at, count - at, options->state.wave_size, line, sizeof line);
        fprintf(out, "    %-72s // +0x%zx\n", line, at * sizeof *words);
    }
    fclose(out);
    bool written = dump_file(device, p, ".s", text, size);
    free(text);
    return written;
}

static bool dump(agate_device *device, const agate_recompile_options *options, const program *p,
                 const char *variant) {
    uint32_t *words = device_calloc(device, p->code_bytes + 1, 1);
    if (words)
        memory_peek(device, options->guest.code_address, words, p->code_bytes);
    bool written = words && dump_file(device, p, ".bin", words, p->code_bytes) &&
                   dump_text(device, options, p, words) &&
                   dump_file(device, p, variant, p->info->spirv, p->info->spirv_words * 4);
    free(words);
    return written;
}

/* False if there is no such file, or the device has failed. */
static bool load(agate_device *device, program *p, const char *ending) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%016" PRIx64 "%s", device->options.replacement_folder,
             p->info->hash, ending);
    struct stat file;
    if (device_failed(device) || stat(path, &file) != 0)
        return false;
    size_t size = (size_t)file.st_size;
    if (!S_ISREG(file.st_mode) || !size || size % sizeof(uint32_t) || size > LARGEST_FILE)
        return device_fail(device, AGATE_BAD_INPUT, "%s: not a file of words, up to 64 MiB", path);
    struct override *override = p->override = device_calloc(device, 1, sizeof *override + size);
    FILE *stream = override ? fopen(path, "rbe") : NULL;
    bool whole = stream && fread(override->words, size, 1, stream) == 1;
    if (stream)
        fclose(stream);
    if (!whole)
        return device_fail(device, AGATE_BAD_INPUT, "%s: %s", path, strerror(errno));
    override->size = size;
    memcpy(override->path, path, sizeof path);
    device_log(device, AGATE_LOG_WARNING, "shader %016" PRIx64 " is replaced by %s", p->info->hash,
               path);
    return true;
}

static bool replace_module(agate_device *device, program *p) {
    struct override *override = p->override;
    override->info = *p->info;
    override->info.spirv = override->words;
    override->info.spirv_words = override->size / sizeof(uint32_t);
    p->info = &override->info;
    return (override->info.spirv_words > SPIRV_HEADER_WORDS && override->words[0] == SPIRV_MAGIC) ||
           device_fail(device, AGATE_BAD_INPUT, "%s: not SPIR-V", override->path);
}

/* The file's bytes lie over the guest's, from the entry point on. */
static bool read_overlaid(void *context, uint64_t address, void *bytes, size_t size) {
    const struct override *override = context;
    uint64_t offset = address - override->guest.code_address;
    size_t inside = offset < override->size ? min_u64(size, override->size - offset) : 0;
    if (inside)
        memcpy(bytes, (const char *) override->words + offset, inside);
    return inside == size || override->guest.read(override->guest.context, address + inside,
                                                  (char *)bytes + inside, size - inside);
}

static bool is_contiguous(void *context, uint64_t address, uint64_t size, bool write) {
    const struct override *override = context;
    return override->guest.contiguous(override->guest.context, address, size, write);
}

static bool replace_code(agate_device *device, agate_recompile_options options, program *p) {
    struct override *override = p->override;
    override->guest = options.guest;
    options.guest.read = read_overlaid;
    options.guest.contiguous = is_contiguous;
    options.guest.context = override;
    agate_shader *shader;
    agate_recompile_error error;
    if (agate_recompile(&options, &shader, &error))
        return device_fail(device, AGATE_BAD_INPUT, "%s: %s", override->path, error.message);
    override->original = p->shader;
    override->info = *agate_shader_get_info(shader);
    override->info.hash = p->info->hash;
    override->info.code_ranges = p->info->code_ranges;
    override->info.code_range_count = p->info->code_range_count;
    p->shader = shader;
    p->info = &override->info;
    return true;
}

bool overrides_apply(agate_device *device, const agate_recompile_options *options, program *made) {
    char variant[32];
    snprintf(variant, sizeof variant, "-%08" PRIx32 ".spv", (uint32_t)made->spirv_hash);
    if (device->options.dump_folder && !dump(device, options, made, variant))
        return false;
    if (!device->options.replacement_folder)
        return true;
    if (load(device, made, variant) || load(device, made, ".spv"))
        replace_module(device, made);
    else if (load(device, made, ".bin"))
        replace_code(device, *options, made);
    made->spirv_hash = XXH3_64bits(made->info->spirv, made->info->spirv_words * 4);
    return !device_failed(device);
}

void overrides_free(program *p) {
    if (p->override)
        agate_shader_free(p->override->original);
    free(p->override);
}
