/* A SPIR-V module under construction: words in sections, and one id for each type and constant. */
#ifndef AGATE_SPIRV_MODULE_H
#define AGATE_SPIRV_MODULE_H

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>
#include <stdbool.h>

#include "recompiler/base/map.h"

typedef enum spirv_section {
    SPIRV_CAPABILITIES,
    SPIRV_EXTENSIONS,
    SPIRV_PREAMBLE,
    SPIRV_MODES,
    SPIRV_SOURCE,
    SPIRV_NAMES,
    SPIRV_DECORATIONS,
    SPIRV_GLOBALS,
    SPIRV_LOCALS,
    SPIRV_CODE,
    SPIRV_SECTION_COUNT,
} spirv_section;

typedef ARENA_LIST(uint32_t) spirv_words;

typedef struct spirv_module {
    arena *memory;
    spirv_words sections[SPIRV_SECTION_COUNT];
    spirv_words interface;
    map declared; /* From a hash of a declaration to its place in SPIRV_GLOBALS, plus one. */
    uint32_t next_id;
    uint32_t word_type; /* Zero until a constant needs it. */
    uint32_t glsl;
    uint32_t main;
    uint32_t label; /* Of the block being written. */
} spirv_module;

/* Two arguments, `words` and `count`, from a list. */
#define SPIRV_WORDS(...) \
    (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)

/* Opens `main`. Modules are SPIR-V 1.5. */
void spirv_begin(spirv_module *m, arena *memory);

/* Closes `main`, whose last block must have ended, and puts the module's words in `result`. */
const uint32_t *spirv_finish(spirv_module *m, SpvExecutionModel model, arena *result,
                             size_t *word_count);

uint32_t spirv_id(spirv_module *m);
void spirv_add(spirv_module *m, spirv_section section, SpvOp op, const uint32_t *words,
               size_t count);
/* The same, with a string after the words. */
void spirv_add_text(spirv_module *m, spirv_section section, SpvOp op, const uint32_t *words,
                    size_t count, const char *text, size_t length);

/* Asking twice is harmless. */
void spirv_capability(spirv_module *m, SpvCapability capability);
void spirv_extension(spirv_module *m, const char *name);

/* The one id of the type with these operands. */
uint32_t spirv_type(spirv_module *m, SpvOp op, const uint32_t *words, size_t count);
/* A new id each time: for arrays and structs that will be decorated. */
uint32_t spirv_new_type(spirv_module *m, SpvOp op, const uint32_t *words, size_t count);
uint32_t spirv_pointer_type(spirv_module *m, SpvStorageClass storage, uint32_t type);
uint32_t spirv_constant(spirv_module *m, SpvOp op, uint32_t type, const uint32_t *words,
                        size_t count);
uint32_t spirv_u32(spirv_module *m, uint32_t value);

/* `type` is what it holds. A global one joins the entry point's interface. `name` may be NULL. */
uint32_t spirv_variable(spirv_module *m, SpvStorageClass storage, uint32_t type, const char *name);
void spirv_name(spirv_module *m, uint32_t id, const char *name);

/* An instruction of `main` with a result, whose id it returns. */
uint32_t spirv_value(spirv_module *m, SpvOp op, uint32_t type, const uint32_t *words, size_t count);
void spirv_label(spirv_module *m, uint32_t label);

/* An OpTypeInt or OpTypeFloat, or a vector of them; it asks for the capability it needs. */
uint32_t spirv_number_type(spirv_module *m, bool is_float, uint32_t bits, uint32_t components);

#define SPIRV_VALUE(m, op, type, ...) spirv_value((m), (op), (type), SPIRV_WORDS(__VA_ARGS__))
#define SPIRV_DO(m, op, ...) spirv_add((m), SPIRV_CODE, (op), SPIRV_WORDS(__VA_ARGS__))
#define SPIRV_TYPE(m, op, ...) spirv_type((m), (op), SPIRV_WORDS(__VA_ARGS__))
#define SPIRV_DECORATE(m, ...) \
    spirv_add((m), SPIRV_DECORATIONS, SpvOpDecorate, SPIRV_WORDS(__VA_ARGS__))
#define SPIRV_MODE(m, ...) \
    spirv_add((m), SPIRV_MODES, SpvOpExecutionMode, SPIRV_WORDS((m)->main, __VA_ARGS__))

#endif
