/* Disassembly of memory and image instructions. */
#include "recompiler/isa/text.h"

#include <string.h>

static void print_or_off(isa_text *text, unsigned operand, unsigned words) {
    if (operand != ISA_NO_OPERAND) {
        isa_text_registers(text, operand, words);
        return;
    }
    isa_text_separate(text);
    isa_text_print(text, "off");
}

static void print_field(isa_text *text, const char *name, int32_t value) {
    if (value)
        isa_text_print(text, " %s:%d", name, value);
}

static void print_cache_policy(isa_text *text, const isa_memory_fields *memory) {
    isa_text_flag(text, memory->glc, "glc");
    isa_text_flag(text, memory->slc, "slc");
    isa_text_flag(text, memory->dlc, "dlc");
}

/* In SMEM, buffer and image instructions, one field names both the data and the result. */
static unsigned data_register(const isa_text *text) {
    unsigned data = text->instruction->memory.data;
    return data != ISA_NO_OPERAND ? data : text->instruction->dst;
}

static unsigned data_words(const isa_text *text) {
    return isa_type_words(text->info->src[0] != ISA_NONE ? text->info->src[0] : text->info->dst,
                          text->wave_size);
}

static void print_smem(isa_text *text, const isa_memory_fields *memory) {
    const isa_instruction *instruction = text->instruction;
    if (instruction->opcode == ISA_S_ATC_PROBE || instruction->opcode == ISA_S_ATC_PROBE_BUFFER) {
        isa_text_separate(text);
        isa_text_print(text, instruction->simm16 > 64 ? "0x%x" : "%u", instruction->simm16);
    }
    isa_text_registers(text, data_register(text), data_words(text));
    if (memory->base == ISA_NO_OPERAND)
        return;
    isa_text_operand(text, memory->base, text->info->src[2]);
    bool only_offset = memory->soffset == ISA_NULL && memory->offset;
    if (!only_offset)
        isa_text_operand(text, memory->soffset, ISA_B32);
    if (memory->offset)
        isa_text_print(text, "%s%s0x%x",
                       only_offset ? ", " : " offset:", memory->offset < 0 ? "-" : "",
                       (unsigned)(memory->offset < 0 ? -memory->offset : memory->offset));
    print_cache_policy(text, memory);
}

static bool is_power_of_two(unsigned value) {
    return value && !(value & (value - 1));
}

static void print_bit_swizzle(isa_text *text, unsigned pattern) {
    unsigned keep = pattern & 31;
    unsigned set = pattern >> 5 & 31;
    unsigned flip = pattern >> 10 & 31;
    unsigned group = 32 - keep;
    if (keep == 31 && !set && is_power_of_two(flip)) {
        isa_text_print(text, "SWAP,%u", flip);
    } else if (keep == 31 && !set && flip && is_power_of_two(flip + 1)) {
        isa_text_print(text, "REVERSE,%u", flip + 1);
    } else if (group > 1 && is_power_of_two(group) && set < group && !flip) {
        isa_text_print(text, "BROADCAST,%u,%u", group, set);
    } else {
        unsigned from_zero = set ^ flip;
        unsigned from_one = (keep | set) ^ flip;
        isa_text_print(text, "BITMASK_PERM,\"");
        for (unsigned bit = 5; bit--;)
            isa_text_print(text, "%c", "0pi1"[(from_zero >> bit & 1) * 2 + (from_one >> bit & 1)]);
        isa_text_print(text, "\"");
    }
}

static void print_ds(isa_text *text, const isa_memory_fields *memory) {
    unsigned offset = (unsigned)memory->offset;
    bool swizzle = text->instruction->opcode == ISA_DS_SWIZZLE_B32;
    isa_text_operand(text, text->instruction->dst, text->info->dst);
    isa_text_operand(text, memory->address, ISA_B32);
    isa_text_operand(text, memory->data, text->info->src[0]);
    isa_text_operand(text, memory->data1, text->info->src[1]);
    if (text->info->flags & ISA_TWO_OFFSETS) {
        print_field(text, "offset0", memory->offset & 255);
        print_field(text, "offset1", memory->offset >> 8);
    } else if (swizzle && offset >> 8 == 0x80) {
        isa_text_print(text, " offset:swizzle(QUAD_PERM,%u,%u,%u,%u)", offset & 3, offset >> 2 & 3,
                       offset >> 4 & 3, offset >> 6 & 3);
    } else if (swizzle && offset && offset < 0x8000) {
        isa_text_print(text, " offset:swizzle(");
        print_bit_swizzle(text, offset);
        isa_text_print(text, ")");
    } else {
        print_field(text, "offset", memory->offset);
    }
    isa_text_flag(text, memory->gds, "gds");
}

static void print_flat(isa_text *text, const isa_memory_fields *memory) {
    isa_encoding encoding = text->instruction->encoding;
    unsigned pointer_words = encoding == ISA_SCRATCH ? 1 : 2;
    isa_text_operand(text, text->instruction->dst, text->info->dst);
    print_or_off(text, memory->address, memory->base == ISA_NO_OPERAND ? pointer_words : 1);
    isa_text_operand(text, memory->data, text->info->src[0]);
    if (encoding != ISA_FLAT)
        print_or_off(text, memory->base, pointer_words);
    print_field(text, "offset", memory->offset);
    print_cache_policy(text, memory);
    isa_text_flag(text, memory->lds, "lds");
}

/* Formats are numbered layout by layout, through the numeric kinds that each layout has. */
static void print_buffer_format(isa_text *text, unsigned format) {
    enum {
        SMALL = 0x3f,
        WORDS = 0x70,
        ALL = 0x7f
    };
    static const char *const kinds[] = {"UNORM", "SNORM", "USCALED", "SSCALED",
                                        "UINT",  "SINT",  "FLOAT"};
    static const struct {
        const char *name;
        unsigned kinds;
    } layouts[] = {
        {"8", SMALL},          {"16", ALL},
        {"8_8", SMALL},        {"32", WORDS},
        {"16_16", ALL},        {"10_11_11", ALL},
        {"11_11_10", ALL},     {"10_10_10_2", SMALL},
        {"2_10_10_10", SMALL}, {"8_8_8_8", SMALL},
        {"32_32", WORDS},      {"16_16_16_16", ALL},
        {"32_32_32", WORDS},   {"32_32_32_32", WORDS},
    };
    if (format == 1) /* The assembler's default. */
        return;
    unsigned number = 0;
    for (size_t layout = 0; layout < sizeof layouts / sizeof *layouts; layout++) {
        for (unsigned kind = 0; kind < 7; kind++) {
            if (layouts[layout].kinds >> kind & 1 && ++number == format) {
                isa_text_print(text, " format:[BUF_FMT_%s_%s]", layouts[layout].name, kinds[kind]);
                return;
            }
        }
    }
    if (format)
        isa_text_print(text, " format:%u", format);
    else
        isa_text_print(text, " format:[BUF_FMT_INVALID]");
}

static void print_buffer(isa_text *text, const isa_memory_fields *memory) {
    if (memory->base == ISA_NO_OPERAND)
        return;
    isa_text_registers(text, data_register(text), data_words(text) + memory->tfe);
    print_or_off(text, memory->address, memory->offen + memory->idxen);
    isa_text_registers(text, memory->base, 4);
    isa_text_operand(text, memory->soffset, ISA_B32);
    if (text->instruction->encoding == ISA_MTBUF)
        print_buffer_format(text, memory->format);
    isa_text_flag(text, memory->idxen, "idxen");
    isa_text_flag(text, memory->offen, "offen");
    print_field(text, "offset", memory->offset);
    print_cache_policy(text, memory);
    isa_text_flag(text, memory->lds, "lds");
    isa_text_flag(text, memory->tfe, "tfe");
}

static const struct {
    const char *name;
    uint8_t coordinates;
    uint8_t gradients; /* For each of the two directions. */
} dimensions[] = {
    {"1D", 1, 1},       {"2D", 2, 2},       {"3D", 3, 3},      {"CUBE", 3, 2},
    {"1D_ARRAY", 2, 1}, {"2D_ARRAY", 3, 2}, {"2D_MSAA", 3, 2}, {"2D_MSAA_ARRAY", 4, 2},
};

/* An image mnemonic lists its address operands: image_sample_c_d_o has "c", "d" and "o". */
static bool has_part(const isa_text *text, const char *part) {
    size_t length = strlen(part);
    for (const char *at = strchr(text->info->name, '_'); at; at = strchr(at + 1, '_'))
        if (!strncmp(at + 1, part, length) && (at[length + 1] == '_' || !at[length + 1]))
            return true;
    return false;
}

static unsigned image_address_words(const isa_text *text, const isa_memory_fields *memory) {
    if (has_part(text, "ray"))
        return (memory->a16 ? 8 : 11) + has_part(text, "bvh64");
    if (has_part(text, "resinfo"))
        return 1;
    unsigned coordinates = dimensions[memory->dim].coordinates +
                           (has_part(text, "l") || has_part(text, "cl") || has_part(text, "mip"));
    unsigned words = memory->a16 ? (coordinates + 1) / 2 : coordinates;
    unsigned gradients = dimensions[memory->dim].gradients;
    if (has_part(text, "d") || has_part(text, "cd"))
        words += 2 * (has_part(text, "g16") ? (gradients + 1) / 2 : gradients);
    return words + has_part(text, "o") + has_part(text, "b") + has_part(text, "c");
}

static unsigned image_data_words(const isa_text *text, const isa_memory_fields *memory) {
    unsigned words = 0;
    for (unsigned mask = memory->dmask; mask; mask >>= 1)
        words += mask & 1;
    if (strstr(text->info->name, "gather4"))
        words = 4;
    if (!words)
        words = 1;
    return (memory->d16 ? (words + 1) / 2 : words) + memory->tfe;
}

static void print_image_address(isa_text *text, const isa_memory_fields *memory) {
    unsigned words = image_address_words(text, memory);
    if (!memory->nsa_count) {
        isa_text_registers(text, memory->address, words > 12 ? 16 : words);
        return;
    }
    isa_text_print(text, ", [v%u", memory->address - ISA_VGPR0);
    for (unsigned i = 0; i + 1 < words && i < memory->nsa_count; i++)
        isa_text_print(text, ", v%u", memory->nsa[i]);
    isa_text_print(text, "]");
}

static void print_image(isa_text *text, const isa_memory_fields *memory) {
    bool ray = has_part(text, "ray");
    isa_text_registers(text, data_register(text), ray ? 4 : image_data_words(text, memory));
    print_image_address(text, memory);
    isa_text_registers(text, memory->base, ray ? 4 : 8);
    isa_text_registers(text, memory->sampler, 4);
    if (!ray) {
        if (memory->dmask)
            isa_text_print(text, " dmask:0x%x", memory->dmask);
        isa_text_print(text, " dim:SQ_RSRC_IMG_%s", dimensions[memory->dim].name);
        isa_text_flag(text, memory->unorm, "unorm");
        print_cache_policy(text, memory);
        isa_text_flag(text, memory->r128, "r128");
    }
    isa_text_flag(text, memory->a16, "a16");
    isa_text_flag(text, memory->tfe, "tfe");
    isa_text_flag(text, memory->lwe, "lwe");
    isa_text_flag(text, memory->d16, "d16");
}

void isa_text_memory(isa_text *text) {
    const isa_memory_fields *memory = &text->instruction->memory;
    switch (text->instruction->encoding) {
    case ISA_SMEM: print_smem(text, memory); break;
    case ISA_DS: print_ds(text, memory); break;
    case ISA_MUBUF:
    case ISA_MTBUF: print_buffer(text, memory); break;
    case ISA_MIMG: print_image(text, memory); break;
    default: print_flat(text, memory); break;
    }
}
