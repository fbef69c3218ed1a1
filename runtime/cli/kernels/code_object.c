#include "kernels/code_object.h"

#include <ctype.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "agate/registers.h"
#include "suggest.h"

enum {
    NOTE_AMDGPU_METADATA = 32,
    RELOCATION_RELATIVE64 = 13,
    CODE_ALIGNMENT = 256,
    LDS_GRANULE = 512,
    MOST_KERNELS = 4096,
    MOST_SYMBOLS = 65536,
    /* The low byte of e_flags: gfx1010 to gfx1012, and gfx1013. */
    MACHINE_GFX1010 = 0x33,
    MACHINE_GFX1012 = 0x35,
    MACHINE_GFX1013 = 0x42,
};

#define NOT_LOADED UINT64_MAX

typedef struct section {
    GElf_Shdr header;
    Elf_Data *data;
    uint64_t place; /* In the image, or NOT_LOADED. */
} section;

typedef struct loader {
    Elf *elf;
    bool linked;
    section *sections;
    size_t section_count;
    code_object *object;
    agate_error *error;
} loader;

static agate_status damaged(const loader *self, const char *what) {
    return agate_fail(self->error, AGATE_BAD_INPUT, "the code object is cut off or damaged: bad %s",
                      what);
}

static agate_status read_header(loader *self) {
    GElf_Ehdr header;
    if (!self->elf || !gelf_getehdr(self->elf, &header))
        return damaged(self, "ELF header");
    if (header.e_machine != EM_AMDGPU || header.e_ident[EI_CLASS] != ELFCLASS64)
        return agate_fail(self->error, AGATE_BAD_INPUT,
                          "an ELF file, but not an AMD GPU code object");
    uint32_t machine = header.e_flags & 0xFF;
    if (machine != MACHINE_GFX1013 && (machine < MACHINE_GFX1010 || machine > MACHINE_GFX1012))
        return agate_fail(self->error, AGATE_BAD_INPUT,
                          "built for another GPU (machine 0x%02x); compile it with -mcpu=gfx1013",
                          machine);
    self->linked = header.e_type != ET_REL;
    if (elf_getshdrnum(self->elf, &self->section_count) != 0 || self->section_count == 0)
        return damaged(self, "section table");
    return AGATE_OK;
}

/* An object that was not linked has no addresses, so its sections go one after another. */
static agate_status place_sections(loader *self) {
    size_t *end = &self->object->image_size;
    self->sections = cli_allocate(self->section_count, sizeof(section));
    uint64_t stored = 0;
    for (size_t i = 0; i < self->section_count; i++) {
        section *part = &self->sections[i];
        Elf_Scn *handle = elf_getscn(self->elf, i);
        if (!handle || !gelf_getshdr(handle, &part->header))
            return damaged(self, "section table");
        uint64_t size = part->header.sh_size;
        if (size && part->header.sh_type != SHT_NOBITS) {
            part->data = elf_getdata(handle, NULL);
            stored += size;
            if (!part->data || !part->data->d_buf || part->data->d_size != size ||
                stored > CODE_OBJECT_MAX_BYTES)
                return damaged(self, "section");
        }
        part->place = NOT_LOADED;
        if (!(part->header.sh_flags & SHF_ALLOC))
            continue;
        part->place = self->linked ? part->header.sh_addr : roundup(*end, CODE_ALIGNMENT);
        if (part->place > CODE_OBJECT_MAX_BYTES || size > CODE_OBJECT_MAX_BYTES - part->place)
            return agate_fail(self->error, AGATE_BAD_INPUT,
                              "its image is over the limit of %zu MiB",
                              CODE_OBJECT_MAX_BYTES >> 20);
        *end = MAX(*end, part->place + size);
    }
    return AGATE_OK;
}

static agate_status copy_sections(loader *self) {
    code_object *object = self->object;
    object->image = cli_allocate(object->image_size, 1);
    object->text = cli_allocate(self->section_count, sizeof(code_section));
    for (const section *part = self->sections; part < self->sections + self->section_count;
         part++) {
        if (part->place == NOT_LOADED || !part->data)
            continue;
        memcpy(object->image + part->place, part->data->d_buf, part->data->d_size);
        if (!(part->header.sh_flags & SHF_EXECINSTR))
            continue;
        if (part->place % 4 || part->data->d_size % 4)
            return damaged(self, "code section");
        object->text[object->text_count++] = (code_section){part->place, part->data->d_size};
    }
    if (object->text_count == 0)
        return agate_fail(self->error, AGATE_BAD_INPUT, "the code object holds no code");
    return AGATE_OK;
}

static bool image_holds(const code_object *object, uint64_t offset, uint64_t size) {
    return offset <= object->image_size && size <= object->image_size - offset;
}

static agate_status relocate(loader *self, const section *table) {
    if (!self->linked) {
        /* Outside the code, an unlinked kernel's only relocation is its descriptor's entry. */
        size_t target = table->header.sh_info;
        if (target < self->section_count && self->sections[target].header.sh_flags & SHF_EXECINSTR)
            return agate_fail(self->error, AGATE_BAD_INPUT,
                              "its code has relocations; link it with ld.lld -shared");
        return AGATE_OK;
    }
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(table->data, i, &relocation); i++) {
        if (GELF_R_TYPE(relocation.r_info) != RELOCATION_RELATIVE64)
            return agate_fail(self->error, AGATE_GUEST_FAULT, "relocation type %u is not supported",
                              (unsigned)GELF_R_TYPE(relocation.r_info));
        uint64_t value = CODE_OBJECT_BASE + (uint64_t)relocation.r_addend;
        if (!image_holds(self->object, relocation.r_offset, sizeof value))
            return damaged(self, "relocation");
        memcpy(self->object->image + relocation.r_offset, &value, sizeof value);
    }
    return AGATE_OK;
}

static int compare_symbols(const void *left, const void *right) {
    const code_symbol *a = left, *b = right;
    return a->offset != b->offset ? (a->offset > b->offset) - (a->offset < b->offset)
                                  : strcmp(a->name, b->name);
}

static agate_status read_symbols(loader *self, const section *table) {
    enum {
        LONGEST_NAME = 4096
    };
    code_object *object = self->object;
    size_t count = table->data->d_size / sizeof(Elf64_Sym);
    if (count > MOST_SYMBOLS)
        return agate_fail(self->error, AGATE_BAD_INPUT, "over the limit of %d symbols",
                          MOST_SYMBOLS);
    object->symbols = cli_allocate(count, sizeof(code_symbol));
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table->data, i, &symbol); i++) {
        const char *name = elf_strptr(self->elf, table->header.sh_link, symbol.st_name);
        if (!name || strnlen(name, LONGEST_NAME) == LONGEST_NAME)
            return damaged(self, "symbol name");
        if (!*name || symbol.st_shndx >= self->section_count)
            continue;
        const section *home = &self->sections[symbol.st_shndx];
        if (home->place != NOT_LOADED)
            object->symbols[object->symbol_count++] = (code_symbol){
                .name = cli_format("%s", name),
                .offset = symbol.st_value + (self->linked ? 0 : home->place),
                .function = home->header.sh_flags & SHF_EXECINSTR,
            };
    }
    qsort(object->symbols, object->symbol_count, sizeof(code_symbol), compare_symbols);
    return AGATE_OK;
}

/* A kernel is a function NAME with a descriptor NAME.kd. */
static agate_status add_kernel(loader *self, const code_symbol *descriptor, size_t name_length) {
    code_object *object = self->object;
    if (object->kernel_count == MOST_KERNELS)
        return agate_fail(self->error, AGATE_BAD_INPUT, "over the limit of %d kernels",
                          MOST_KERNELS);
    for (size_t i = 0; i < object->symbol_count; i++) {
        const code_symbol *code = &object->symbols[i];
        if (!code->function || strncmp(code->name, descriptor->name, name_length) != 0 ||
            code->name[name_length])
            continue;
        if (!image_holds(object, descriptor->offset, sizeof(kernel_descriptor)) ||
            !image_holds(object, code->offset, 4) || code->offset % CODE_ALIGNMENT)
            break;
        kernel *added = &object->kernels[object->kernel_count++];
        *added = (kernel){.name = code->name, .entry = code->offset};
        memcpy(&added->descriptor, object->image + descriptor->offset, sizeof(kernel_descriptor));
        return AGATE_OK;
    }
    return damaged(self, "kernel descriptor");
}

static agate_status find_kernels(loader *self) {
    code_object *object = self->object;
    object->kernels = cli_allocate(MIN(object->symbol_count, MOST_KERNELS), sizeof(kernel));
    agate_status status = AGATE_OK;
    for (size_t i = 0; !status && i < object->symbol_count; i++) {
        const char *name = object->symbols[i].name;
        const char *suffix = strrchr(name, '.');
        if (suffix && strcmp(suffix, ".kd") == 0)
            status = add_kernel(self, &object->symbols[i], (size_t)(suffix - name));
    }
    return status;
}

static agate_status read_notes(loader *self, const section *notes) {
    GElf_Nhdr note;
    size_t name, body;
    for (size_t next = 0; (next = gelf_getnote(notes->data, next, &note, &name, &body));)
        if (note.n_type == NOTE_AMDGPU_METADATA)
            return code_object_read_metadata(self->object, (char *)notes->data->d_buf + body,
                                             note.n_descsz, self->error);
    return AGATE_OK;
}

static const section *next_section(const loader *self, const section *after, uint32_t type) {
    for (const section *part = after ? after + 1 : self->sections;
         part < self->sections + self->section_count; part++)
        if (part->header.sh_type == type && part->data)
            return part;
    return NULL;
}

static agate_status load(loader *self) {
    if (read_header(self) || place_sections(self) || copy_sections(self))
        return self->error->status;
    for (const section *table = NULL; (table = next_section(self, table, SHT_RELA));)
        if (relocate(self, table))
            return self->error->status;
    const section *symbols = next_section(self, NULL, SHT_SYMTAB);
    if (!symbols)
        symbols = next_section(self, NULL, SHT_DYNSYM);
    if ((symbols && read_symbols(self, symbols)) || find_kernels(self))
        return self->error->status;
    for (const section *notes = NULL; (notes = next_section(self, notes, SHT_NOTE));)
        if (read_notes(self, notes))
            return self->error->status;
    return AGATE_OK;
}

/* No program is text: every way to end or leave one has a byte above 0x7F. */
static bool is_text(file_bytes file) {
    for (size_t i = 0; i < file.size; i++)
        if (file.bytes[i] > '~' || (file.bytes[i] < ' ' && !isspace(file.bytes[i])))
            return false;
    return true;
}

static agate_status take_raw_code(file_bytes file, code_object *object, agate_error *error) {
    if (is_text(file))
        return agate_fail(error, AGATE_BAD_INPUT, "holds text, not machine code or a code object");
    if (file.size % 4)
        return agate_fail(error, AGATE_BAD_INPUT,
                          "cut off, or not machine code: %zu bytes is not a whole number of words",
                          file.size);
    object->image = memcpy(cli_allocate(file.size, 1), file.bytes, file.size);
    object->image_size = file.size;
    object->text = cli_allocate(1, sizeof(code_section));
    object->text[object->text_count++].size = file.size;
    return AGATE_OK;
}

agate_status code_object_parse(file_bytes file, code_object *object, agate_error *error) {
    *object = (code_object){0};
    if (file.size < SELFMAG || memcmp(file.bytes, ELFMAG, SELFMAG) != 0)
        return take_raw_code(file, object, error);
    elf_version(EV_CURRENT);
    loader self = {
        .elf = elf_memory((char *)file.bytes, file.size), .object = object, .error = error};
    agate_status status = load(&self);
    free(self.sections);
    elf_end(self.elf);
    return status;
}

agate_status code_object_read(const char *path, code_object *object, agate_error *error) {
    *object = (code_object){0};
    file_bytes file;
    if (file_read(path, CODE_OBJECT_MAX_BYTES, &file, error))
        return error->status;
    agate_status status = code_object_parse(file, object, error);
    free(file.bytes);
    return status ? cli_blame(error, path) : AGATE_OK;
}

void code_object_free(code_object *object) {
    for (size_t i = 0; i < object->symbol_count; i++)
        free(object->symbols[i].name);
    for (size_t i = 0; i < object->kernel_count; i++)
        free(object->kernels[i].arguments);
    free(object->image);
    free(object->text);
    free(object->symbols);
    free(object->kernels);
}

agate_status code_object_find_kernel(const code_object *object, const char *name,
                                     const kernel **found, agate_error *error) {
    suggestion search = {.typed = name};
    for (size_t i = 0; i < object->kernel_count; i++) {
        *found = &object->kernels[i];
        if (strcmp((*found)->name, name) == 0)
            return AGATE_OK;
        suggestion_offer(&search, (*found)->name);
    }
    return suggestion_refuse(&search, "kernel", error);
}

uint32_t kernel_rsrc2(const kernel *self, uint32_t lds_bytes) {
    return (self->descriptor.rsrc2 & ~field_make(COMPUTE_PGM_RSRC2__LDS_SIZE, UINT32_MAX)) |
           field_make(COMPUTE_PGM_RSRC2__LDS_SIZE, howmany(lds_bytes, LDS_GRANULE));
}

static bool read_image(void *context, uint64_t address, void *bytes, size_t size) {
    const code_object *object = context;
    uint64_t offset = address - CODE_OBJECT_BASE;
    if (!image_holds(object, offset, size))
        return false;
    memcpy(bytes, object->image + offset, size);
    return true;
}

agate_guest code_object_as_guest(code_object *object, uint64_t entry) {
    return (agate_guest){
        .code_address = CODE_OBJECT_BASE + entry, .read = read_image, .context = object};
}
