/* From a file's bytes to a flat image. The file is an ELF, or a SELF container around one. */
#include "module.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

enum {
    ET_TITLE = 0xFE10,
    ET_MODULE = 0xFE18,
    PT_PS4_DYNAMIC_DATA = 0x61000000,
    MAX_SEGMENTS = 64,
};

#define MAX_IMAGE_SIZE (UINT64_C(2) << 30)

typedef struct self_header {
    uint32_t magic;
    uint8_t kind[8];
    uint16_t header_size, metadata_size;
    uint64_t size;
    uint16_t entry_count, flags;
    uint32_t padding;
} self_header;

typedef struct self_entry {
    uint64_t flags, offset, stored_size, plain_size;
} self_entry;

enum {
    SELF_ENCRYPTED = 1 << 1,
    SELF_DEFLATED = 1 << 3,
    SELF_HOLDS_SEGMENT = 1 << 11, /* Bits 31:20 say which. Other entries are digests. */
};

typedef struct container {
    const uint8_t *bytes;
    size_t size;
    bool is_self;
    uint32_t entry_count;
    uint64_t elf_offset;
    agate_error *error;
} container;

static agate_status take(const container *file, uint64_t offset, uint64_t size, void *bytes,
                         const char *what) {
    if (!range_fits(offset, size, file->size))
        return agate_fail(file->error, AGATE_BAD_INPUT,
                          "the file is cut off: it has %zu bytes, and %s needs %" PRIu64
                          " at offset %" PRIu64,
                          file->size, what, size, offset);
    memcpy(bytes, file->bytes + offset, size);
    return AGATE_OK;
}

static agate_status take_entry(const container *file, uint32_t index, self_entry *entry) {
    return take(file, sizeof(self_header) + index * sizeof *entry, sizeof *entry, entry,
                "the SELF entry table");
}

static agate_status read_self_header(container *file) {
    self_header header;
    if (take(file, 0, sizeof header, &header, "the SELF header"))
        return AGATE_BAD_INPUT;
    file->entry_count = header.entry_count;
    file->elf_offset = sizeof header + header.entry_count * sizeof(self_entry);
    for (uint32_t i = 0; i < file->entry_count; i++) {
        self_entry entry;
        if (take_entry(file, i, &entry))
            return AGATE_BAD_INPUT;
        if (entry.flags & SELF_ENCRYPTED)
            return agate_fail(
                file->error, AGATE_BAD_INPUT,
                "the file is encrypted, and Agate never decrypts; it runs an ELF or an "
                "unencrypted SELF");
    }
    return AGATE_OK;
}

static agate_status check_elf_header(const Elf64_Ehdr *header, agate_error *error) {
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return agate_fail(error, AGATE_BAD_INPUT, "the SELF container holds no ELF header");
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64)
        return agate_fail(error, AGATE_BAD_INPUT, "not x86-64 code, so not a PS5 title");
    if (header->e_type == ET_DYN || header->e_type == ET_EXEC)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "a plain ELF program, such as a kernel payload, and not a PS5 title; a "
                          "payload needs kernel access and raw system calls, which Agate does not "
                          "provide");
    if (header->e_type != ET_TITLE && header->e_type != ET_MODULE)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "ELF type 0x%X is not a PS5 executable (0xFE10) or module (0xFE18)",
                          header->e_type);
    if (header->e_phentsize != sizeof(Elf64_Phdr) || header->e_phnum > MAX_SEGMENTS)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "%u program headers of %u bytes; the limit is %d of 56 bytes",
                          header->e_phnum, header->e_phentsize, MAX_SEGMENTS);
    return AGATE_OK;
}

static agate_status measure_image(guest_module *module, agate_error *error) {
    if (module_segment(module, PT_PS4_DYNAMIC_DATA))
        return agate_fail(error, AGATE_BAD_INPUT,
                          "its dynamic tables are in the PS4's form, which Agate does not load");
    for (uint32_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (!range_fits(segment->p_vaddr, segment->p_memsz, MAX_IMAGE_SIZE))
            return agate_fail(error, AGATE_BAD_INPUT, "segment %u ends past the limit of 2 GiB", i);
        if (segment->p_filesz > segment->p_memsz)
            return agate_fail(error, AGATE_BAD_INPUT,
                              "segment %u is larger in the file than in memory", i);
        uint64_t end = align_up(segment->p_vaddr + segment->p_memsz, GUEST_PAGE);
        if (end > module->size)
            module->size = end;
    }
    if (module->size == 0)
        return agate_fail(error, AGATE_BAD_INPUT, "it has no segment to load");
    return AGATE_OK;
}

/* In a SELF, `p_offset` describes the original ELF; an entry says where the bytes went. */
static agate_status find_self_segment(const container *file, uint32_t index, uint64_t size,
                                      uint64_t *offset) {
    for (uint32_t i = 0; i < file->entry_count; i++) {
        self_entry entry;
        if (take_entry(file, i, &entry))
            return AGATE_BAD_INPUT;
        if (!(entry.flags & SELF_HOLDS_SEGMENT) || (entry.flags >> 20 & 0xFFF) != index)
            continue;
        if (entry.flags & SELF_DEFLATED)
            return agate_fail(file->error, AGATE_BAD_INPUT,
                              "segment %u is compressed, which Agate does not read", index);
        if (entry.stored_size < size)
            break;
        *offset = entry.offset;
        return AGATE_OK;
    }
    return agate_fail(file->error, AGATE_BAD_INPUT,
                      "the SELF container lacks the data of segment %u", index);
}

static agate_status copy_segments(guest_module *module, const container *file) {
    /* A few bytes of header can ask for gigabytes of zeros, which need cost nothing. */
    void *image = mmap(NULL, module->size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (image == MAP_FAILED)
        return agate_fail(file->error, AGATE_BAD_INPUT, "there is no memory for its %llu MiB",
                          (unsigned long long)module->size >> 20);
    module->image = image;
    for (uint32_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type != PT_LOAD || segment->p_filesz == 0)
            continue;
        uint64_t offset = segment->p_offset;
        if ((file->is_self && find_self_segment(file, i, segment->p_filesz, &offset)) ||
            take(file, offset, segment->p_filesz, module->image + segment->p_vaddr, "a segment"))
            return AGATE_BAD_INPUT;
    }
    return AGATE_OK;
}

static bool is_code(const guest_module *module, uint64_t address) {
    for (uint32_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            address - segment->p_vaddr < segment->p_filesz)
            return true;
    }
    return false;
}

static agate_status check_image(const guest_module *module, agate_error *error) {
    if (module->is_executable && !is_code(module, module->entry))
        return agate_fail(error, AGATE_BAD_INPUT,
                          "its entry point 0x%" PRIx64 " is not in its code", module->entry);
    const Elf64_Phdr *tls = module_segment(module, PT_TLS);
    if (tls && tls->p_memsz &&
        (!range_fits(tls->p_vaddr, tls->p_filesz, module->size) || tls->p_filesz > tls->p_memsz ||
         tls->p_memsz > MAX_IMAGE_SIZE || tls->p_align > GUEST_PAGE ||
         tls->p_align & (tls->p_align - 1)))
        return agate_fail(error, AGATE_BAD_INPUT, "its thread-local segment is damaged");
    return AGATE_OK;
}

agate_status container_read(guest_module *module, const uint8_t *file, size_t size,
                            agate_error *error) {
    container source = {.bytes = file, .size = size, .error = error};
    uint32_t magic;
    if (take(&source, 0, sizeof magic, &magic, "the magic number"))
        return AGATE_BAD_INPUT;
    source.is_self = magic == 0x1D3D154F || magic == 0xEEF51454;
    if (!source.is_self && memcmp(&magic, ELFMAG, SELFMAG) != 0)
        return agate_fail(error, AGATE_BAD_INPUT, "not an ELF or SELF file");

    Elf64_Ehdr header;
    if ((source.is_self && read_self_header(&source)) ||
        take(&source, source.elf_offset, sizeof header, &header, "the ELF header") ||
        check_elf_header(&header, error))
        return AGATE_BAD_INPUT;
    module->is_executable = header.e_type == ET_TITLE;
    module->entry = header.e_entry;
    module->segment_count = header.e_phnum;
    module->segments = hle_allocate(header.e_phnum, sizeof(Elf64_Phdr));
    if (take(&source, source.elf_offset + header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr),
             module->segments, "the program header table") ||
        measure_image(module, error) || copy_segments(module, &source))
        return AGATE_BAD_INPUT;
    return check_image(module, error);
}
