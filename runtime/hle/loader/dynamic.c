/* The dynamic section: symbols, needed modules and relocations, checked once so that linking can
 * trust them. */
#include "module.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The values of the first two pack an id in bits 63:48 and a name's offset in bits 31:0. */
enum {
    DT_NEEDED_MODULE = 0x61000045,
    DT_IMPORTED_LIBRARY = 0x61000049,
    DT_SYMBOL_TABLE_SIZE = 0x6100003F,
    MAX_TAGS = 4096,
};

typedef struct dynamic_reader {
    guest_module *module;
    Elf64_Dyn *tags;
    uint32_t tag_count;
    module_table strings;
    agate_error *error;
} dynamic_reader;

static agate_status damaged(const dynamic_reader *reader, const char *what) {
    return agate_fail(reader->error, AGATE_BAD_INPUT, "its %s is damaged", what);
}

/* Zero if the tag is absent. */
static uint64_t tag_value(const dynamic_reader *reader, int64_t tag) {
    for (uint32_t i = 0; i < reader->tag_count; i++)
        if (reader->tags[i].d_tag == tag)
            return reader->tags[i].d_un.d_val;
    return 0;
}

static bool read_table(const dynamic_reader *reader, int64_t address_tag, int64_t size_tag,
                       module_table *table) {
    *table = (module_table){tag_value(reader, address_tag), tag_value(reader, size_tag)};
    return range_fits(table->address, table->size, reader->module->size);
}

/* NULL unless the whole string is inside the string table. */
static const char *string_at(const dynamic_reader *reader, uint64_t offset) {
    if (offset >= reader->strings.size)
        return NULL;
    const char *text = (const char *)reader->module->image + reader->strings.address + offset;
    return memchr(text, 0, reader->strings.size - offset) ? text : NULL;
}

/* `id` is a number in base 64 that ends at a '#'. */
static const char *library_named_by(const dynamic_reader *reader, const char *id) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-";
    uint64_t number = 0;
    for (const char *digit; *id && (digit = strchr(digits, *id)); id++)
        number = number * 64 + (uint64_t)(digit - digits);
    for (uint32_t i = 0; i < reader->tag_count; i++) {
        uint64_t value = reader->tags[i].d_un.d_val;
        if (reader->tags[i].d_tag == DT_IMPORTED_LIBRARY && value >> 48 == number)
            return string_at(reader, (uint32_t)value);
    }
    return NULL;
}

/* A name is "NID#library#module". */
static agate_status read_symbol(const dynamic_reader *reader, const Elf64_Sym *raw,
                                module_symbol *symbol) {
    const char *name = string_at(reader, raw->st_name);
    if (!name)
        return damaged(reader, "symbol table");
    *symbol = (module_symbol){.value = raw->st_value,
                              .type = ELF64_ST_TYPE(raw->st_info),
                              .defined = raw->st_shndx != SHN_UNDEF,
                              .weak = ELF64_ST_BIND(raw->st_info) == STB_WEAK};
    if (strchrnul(name, '#') - name == HLE_NID_SIZE - 1 && name[HLE_NID_SIZE - 1]) {
        memcpy(symbol->nid, name, HLE_NID_SIZE - 1);
        symbol->library = library_named_by(reader, name + HLE_NID_SIZE);
    } else if (*name && !symbol->defined && !symbol->weak) {
        return agate_fail(
            reader->error, AGATE_BAD_INPUT,
            "it imports '%.64s' by name, as a kernel payload does; a title imports by "
            "NID",
            name);
    }
    if (!symbol->library)
        symbol->library = "an unnamed library";
    return AGATE_OK;
}

static uint64_t count_symbols(const dynamic_reader *reader) {
    uint64_t size = tag_value(reader, DT_SYMBOL_TABLE_SIZE);
    uint64_t hash = tag_value(reader, DT_HASH);
    uint32_t buckets_and_chains[2] = {0};
    if (!size && hash && range_fits(hash, sizeof buckets_and_chains, reader->module->size))
        memcpy(buckets_and_chains, reader->module->image + hash, sizeof buckets_and_chains);
    return size ? size / sizeof(Elf64_Sym) : buckets_and_chains[1];
}

static int compare_nids(const void *left, const void *right) {
    return strcmp(left, right);
}

static agate_status read_symbols(const dynamic_reader *reader) {
    guest_module *module = reader->module;
    uint64_t table = tag_value(reader, DT_SYMTAB), count = count_symbols(reader);
    if (!range_fits(table, count * sizeof(Elf64_Sym), module->size))
        return damaged(reader, "symbol table");
    module->symbols = hle_allocate(count, sizeof *module->symbols);
    module->exports = hle_allocate(count, sizeof *module->exports);
    for (; module->symbol_count < count; module->symbol_count++, table += sizeof(Elf64_Sym)) {
        module_symbol *symbol = &module->symbols[module->symbol_count];
        Elf64_Sym raw;
        memcpy(&raw, module->image + table, sizeof raw);
        if (read_symbol(reader, &raw, symbol))
            return AGATE_BAD_INPUT;
        if (symbol->defined && symbol->nid[0])
            module->exports[module->export_count++] = *symbol;
    }
    qsort(module->exports, module->export_count, sizeof *module->exports, compare_nids);
    return AGATE_OK;
}

const module_symbol *module_export(const guest_module *module, const char *nid) {
    if (module->export_count == 0)
        return NULL;
    return bsearch(nid, module->exports, module->export_count, sizeof *module->exports,
                   compare_nids);
}

static agate_status read_needed(const dynamic_reader *reader) {
    guest_module *module = reader->module;
    module->needed = hle_allocate(reader->tag_count, sizeof *module->needed);
    for (uint32_t i = 0; i < reader->tag_count; i++) {
        if (reader->tags[i].d_tag != DT_NEEDED && reader->tags[i].d_tag != DT_NEEDED_MODULE)
            continue;
        const char *name = string_at(reader, (uint32_t)reader->tags[i].d_un.d_val);
        if (!name)
            return damaged(reader, "list of needed modules");
        module->needed[module->needed_count++] = name;
    }
    return AGATE_OK;
}

static agate_status check_relocation(const dynamic_reader *reader, const Elf64_Rela *relocation) {
    uint64_t symbol = ELF64_R_SYM(relocation->r_info), type = ELF64_R_TYPE(relocation->r_info);
    if (!range_fits(relocation->r_offset, sizeof(uint64_t), reader->module->size) ||
        (symbol && symbol >= reader->module->symbol_count))
        return damaged(reader, "relocation table");
    switch (type) {
    case R_X86_64_NONE:
    case R_X86_64_64:
    case R_X86_64_GLOB_DAT:
    case R_X86_64_JUMP_SLOT:
    case R_X86_64_RELATIVE:
    case R_X86_64_DTPMOD64:
    case R_X86_64_DTPOFF64: return AGATE_OK;
    default:
        return agate_fail(reader->error, AGATE_BAD_INPUT,
                          "the relocation at 0x%" PRIx64 " has the unsupported type %" PRIu64,
                          relocation->r_offset, type);
    }
}

static agate_status read_relocations(const dynamic_reader *reader, int64_t address_tag,
                                     int64_t size_tag, module_table *table) {
    if (!read_table(reader, address_tag, size_tag, table) || table->size % sizeof(Elf64_Rela))
        return damaged(reader, "relocation table");
    for (uint64_t offset = 0; offset < table->size; offset += sizeof(Elf64_Rela)) {
        Elf64_Rela relocation;
        memcpy(&relocation, reader->module->image + table->address + offset, sizeof relocation);
        if (check_relocation(reader, &relocation))
            return AGATE_BAD_INPUT;
    }
    return AGATE_OK;
}

static agate_status read_tables(dynamic_reader *reader) {
    guest_module *module = reader->module;
    if (!read_table(reader, DT_STRTAB, DT_STRSZ, &reader->strings))
        return damaged(reader, "string table");
    module->init = tag_value(reader, DT_INIT);
    if (!read_table(reader, DT_INIT_ARRAY, DT_INIT_ARRAYSZ, &module->init_array) ||
        module->init >= module->size)
        return damaged(reader, "list of initialisers");
    if (read_symbols(reader) || read_needed(reader) ||
        read_relocations(reader, DT_RELA, DT_RELASZ, &module->relocations[0]))
        return AGATE_BAD_INPUT;
    return read_relocations(reader, DT_JMPREL, DT_PLTRELSZ, &module->relocations[1]);
}

agate_status dynamic_read(guest_module *module, agate_error *error) {
    const Elf64_Phdr *segment = module_segment(module, PT_DYNAMIC);
    if (!segment)
        return AGATE_OK;
    dynamic_reader reader = {.module = module, .error = error};
    uint64_t capacity = segment->p_filesz / sizeof(Elf64_Dyn);
    if (!range_fits(segment->p_vaddr, segment->p_filesz, module->size) || capacity > MAX_TAGS)
        return damaged(&reader, "dynamic section");
    reader.tags = hle_allocate(capacity, sizeof(Elf64_Dyn));
    memcpy(reader.tags, module->image + segment->p_vaddr, capacity * sizeof(Elf64_Dyn));
    while (reader.tag_count < capacity && reader.tags[reader.tag_count].d_tag != DT_NULL)
        reader.tag_count++;
    agate_status status = read_tables(&reader);
    free(reader.tags);
    return status;
}
