#include "recompiler/spirv/module.h"

#include <string.h>

enum {
    SPIRV_1_5 = 0x00010500,
    HEADER_WORDS = 5
};

/* Returns the room for the operands. */
static uint32_t *open_instruction(spirv_module *m, spirv_section section, SpvOp op, size_t count) {
    spirv_words *list = &m->sections[section];
    if (list->count + count + 1 > list->capacity) {
        list->items = arena_resize(m->memory, list->items, &list->capacity, list->count + count + 1,
                                   sizeof *list->items);
    }
    uint32_t *words = list->items + list->count;
    list->count += (uint32_t)count + 1;
    words[0] = (uint32_t)(count + 1) << SpvWordCountShift | op;
    return words + 1;
}

static uint32_t *copy_words(uint32_t *to, const uint32_t *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i] = from[i];
    }
    return to + count;
}

uint32_t spirv_id(spirv_module *m) {
    return m->next_id++;
}

void spirv_add(spirv_module *m, spirv_section section, SpvOp op, const uint32_t *words,
               size_t count) {
    copy_words(open_instruction(m, section, op, count), words, count);
}

void spirv_add_text(spirv_module *m, spirv_section section, SpvOp op, const uint32_t *words,
                    size_t count, const char *text, size_t length) {
    uint32_t *to = open_instruction(m, section, op, count + length / 4 + 1);
    to = copy_words(to, words, count);
    to[length / 4] = 0;
    memcpy(to, text, length);
}

void spirv_capability(spirv_module *m, SpvCapability capability) {
    const spirv_words *list = &m->sections[SPIRV_CAPABILITIES];
    for (uint32_t i = 1; i < list->count; i += 2) {
        if (list->items[i] == (uint32_t)capability) {
            return;
        }
    }
    spirv_add(m, SPIRV_CAPABILITIES, SpvOpCapability, SPIRV_WORDS(capability));
}

void spirv_extension(spirv_module *m, const char *name) {
    const spirv_words *list = &m->sections[SPIRV_EXTENSIONS];
    for (uint32_t i = 0; i < list->count; i += list->items[i] >> SpvWordCountShift) {
        if (strcmp((const char *)&list->items[i + 1], name) == 0) {
            return;
        }
    }
    spirv_add_text(m, SPIRV_EXTENSIONS, SpvOpExtension, NULL, 0, name, strlen(name));
}

/* A constant has a `type` before its id; a type has none, and passes zero. */
static uint32_t declare(spirv_module *m, SpvOp op, uint32_t type, const uint32_t *words,
                        size_t count) {
    uint32_t *to = open_instruction(m, SPIRV_GLOBALS, op, count + (type ? 2 : 1));
    if (type) {
        *to++ = type;
    }
    *to = spirv_id(m);
    copy_words(to + 1, words, count);
    return *to;
}

static uint32_t declare_once(spirv_module *m, SpvOp op, uint32_t type, const uint32_t *words,
                             size_t count) {
    uint64_t key = map_pair(op, type);
    for (size_t i = 0; i < count; i++) {
        key = (key * 0x100000001b3ULL) ^ words[i];
    }
    uint32_t id_word = type ? 2 : 1;
    uint32_t head = (uint32_t)(count + id_word + 1) << SpvWordCountShift | op;
    for (uint32_t place; (place = map_get(&m->declared, key)) != 0; key++) {
        const uint32_t *old = &m->sections[SPIRV_GLOBALS].items[place - 1];
        if (old[0] == head && (!type || old[1] == type) &&
            (!count || memcmp(old + id_word + 1, words, count * sizeof *words) == 0)) {
            return old[id_word];
        }
    }
    map_set(&m->declared, m->memory, key, m->sections[SPIRV_GLOBALS].count + 1);
    return declare(m, op, type, words, count);
}

uint32_t spirv_type(spirv_module *m, SpvOp op, const uint32_t *words, size_t count) {
    return declare_once(m, op, 0, words, count);
}

uint32_t spirv_new_type(spirv_module *m, SpvOp op, const uint32_t *words, size_t count) {
    return declare(m, op, 0, words, count);
}

uint32_t spirv_pointer_type(spirv_module *m, SpvStorageClass storage, uint32_t type) {
    return SPIRV_TYPE(m, SpvOpTypePointer, storage, type);
}

uint32_t spirv_number_type(spirv_module *m, bool is_float, uint32_t bits, uint32_t components) {
    if (bits == 64) {
        spirv_capability(m, is_float ? SpvCapabilityFloat64 : SpvCapabilityInt64);
    }
    uint32_t scalar =
        is_float ? SPIRV_TYPE(m, SpvOpTypeFloat, bits) : SPIRV_TYPE(m, SpvOpTypeInt, bits, 0);
    return components > 1 ? SPIRV_TYPE(m, SpvOpTypeVector, scalar, components) : scalar;
}

uint32_t spirv_constant(spirv_module *m, SpvOp op, uint32_t type, const uint32_t *words,
                        size_t count) {
    return declare_once(m, op, type, words, count);
}

uint32_t spirv_u32(spirv_module *m, uint32_t value) {
    if (!m->word_type) {
        m->word_type = spirv_number_type(m, false, 32, 1);
    }
    return spirv_constant(m, SpvOpConstant, m->word_type, &value, 1);
}

void spirv_name(spirv_module *m, uint32_t id, const char *name) {
    spirv_add_text(m, SPIRV_NAMES, SpvOpName, &id, 1, name, strlen(name));
}

uint32_t spirv_variable(spirv_module *m, SpvStorageClass storage, uint32_t type, const char *name) {
    uint32_t pointer = spirv_pointer_type(m, storage, type);
    uint32_t id = spirv_id(m);
    bool local = storage == SpvStorageClassFunction;
    spirv_add(m, local ? SPIRV_LOCALS : SPIRV_GLOBALS, SpvOpVariable,
              SPIRV_WORDS(pointer, id, storage));
    if (!local) {
        *ARENA_PUSH(m->memory, m->interface) = id;
    }
    if (name) {
        spirv_name(m, id, name);
    }
    return id;
}

uint32_t spirv_value(spirv_module *m, SpvOp op, uint32_t type, const uint32_t *words,
                     size_t count) {
    uint32_t *to = open_instruction(m, SPIRV_CODE, op, count + 2);
    to[0] = type;
    to[1] = spirv_id(m);
    copy_words(to + 2, words, count);
    return to[1];
}

void spirv_label(spirv_module *m, uint32_t label) {
    spirv_add(m, SPIRV_CODE, SpvOpLabel, &label, 1);
    m->label = label;
}

void spirv_begin(spirv_module *m, arena *memory) {
    static const char glsl[] = "GLSL.std.450";
    *m = (spirv_module){.memory = memory, .glsl = 1, .main = 2, .label = 3, .next_id = 4};
    spirv_capability(m, SpvCapabilityShader);
    spirv_capability(m, SpvCapabilityPhysicalStorageBufferAddresses);
    spirv_add_text(m, SPIRV_PREAMBLE, SpvOpExtInstImport, &m->glsl, 1, glsl, sizeof glsl - 1);
    spirv_add(m, SPIRV_PREAMBLE, SpvOpMemoryModel,
              SPIRV_WORDS(SpvAddressingModelPhysicalStorageBuffer64, SpvMemoryModelGLSL450));
    uint32_t nothing = spirv_type(m, SpvOpTypeVoid, NULL, 0);
    uint32_t signature = SPIRV_TYPE(m, SpvOpTypeFunction, nothing);
    spirv_add(m, SPIRV_LOCALS, SpvOpFunction,
              SPIRV_WORDS(nothing, m->main, SpvFunctionControlMaskNone, signature));
    spirv_add(m, SPIRV_LOCALS, SpvOpLabel, &m->label, 1);
}

const uint32_t *spirv_finish(spirv_module *m, SpvExecutionModel model, arena *result,
                             size_t *word_count) {
    spirv_add(m, SPIRV_CODE, SpvOpFunctionEnd, NULL, 0);
    uint32_t *entry = open_instruction(m, SPIRV_PREAMBLE, SpvOpEntryPoint, 4 + m->interface.count);
    copy_words(copy_words(entry, SPIRV_WORDS(model, m->main, 0, 0)), m->interface.items,
               m->interface.count);
    memcpy(entry + 2, "main", sizeof "main");

    *word_count = HEADER_WORDS;
    for (int i = 0; i < SPIRV_SECTION_COUNT; i++) {
        *word_count += m->sections[i].count;
    }
    uint32_t *words = arena_take(result, *word_count * sizeof *words);
    uint32_t *to = copy_words(words, SPIRV_WORDS(SpvMagicNumber, SPIRV_1_5, 0, m->next_id, 0));
    for (int i = 0; i < SPIRV_SECTION_COUNT; i++) {
        to = copy_words(to, m->sections[i].items, m->sections[i].count);
    }
    return words;
}
