/* A shader as bytes, for the disk cache: its fields as they are, and then each of its arrays. */
#include <stdlib.h>

#include "recompiler/predict/prediction.h"

typedef struct header {
    agate_shader shader;
    prediction prediction;
    bool predicts;
} header;

enum {
    ARRAY_COUNT = 5
};

typedef struct arrays {
    const void *items[ARRAY_COUNT];
    size_t bytes[ARRAY_COUNT];
} arrays;

static arrays arrays_of(const header *h) {
    const agate_shader_info *info = &h->shader.info;
    const prediction *p = &h->prediction;
    return (arrays){
        {info->spirv, info->code_ranges, p->steps, p->guards, p->items},
        {info->spirv_words * sizeof *info->spirv,
         info->code_range_count * sizeof *info->code_ranges, p->step_count * sizeof *p->steps,
         p->guard_count * sizeof *p->guards, p->item_count * sizeof *p->items},
    };
}

static void set_arrays(header *h, const arrays *a) {
    h->shader.info.spirv = a->items[0];
    h->shader.info.code_ranges = a->items[1];
    h->prediction.steps = a->items[2];
    h->prediction.guards = a->items[3];
    h->prediction.items = a->items[4];
}

static size_t total_bytes(const arrays *a) {
    size_t total = sizeof(header);
    for (int i = 0; i < ARRAY_COUNT; i++) {
        total += a->bytes[i];
    }
    return total;
}

size_t agate_shader_save(const agate_shader *shader, void *bytes, size_t size) {
    header h;
    memset(&h, 0, sizeof h);
    h.shader = *shader;
    h.predicts = shader->prediction != NULL;
    if (h.predicts) {
        h.prediction = *shader->prediction;
    }
    arrays a = arrays_of(&h);
    if (size < total_bytes(&a)) {
        return total_bytes(&a);
    }
    set_arrays(&h, &(arrays){0});
    h.shader.memory = (arena){0};
    h.shader.prediction = NULL;
    h.shader.info.passes = NULL;
    h.shader.info.pass_count = 0;
    unsigned char *next = (unsigned char *)memcpy(bytes, &h, sizeof h) + sizeof h;
    for (int i = 0; i < ARRAY_COUNT; i++) {
        if (a.bytes[i]) {
            memcpy(next, a.items[i], a.bytes[i]);
            next += a.bytes[i];
        }
    }
    return total_bytes(&a);
}

static void restore(agate_shader *shader, header h, const unsigned char *next) {
    arrays a = arrays_of(&h);
    for (int i = 0; i < ARRAY_COUNT; i++) {
        a.items[i] =
            a.bytes[i] ? memcpy(arena_take(&shader->memory, a.bytes[i]), next, a.bytes[i]) : NULL;
        next += a.bytes[i];
    }
    set_arrays(&h, &a);
    if (h.predicts) {
        h.shader.prediction = ARENA_ARRAY(&shader->memory, prediction, 1);
        *h.shader.prediction = h.prediction;
    }
    h.shader.memory = shader->memory;
    *shader = h.shader;
}

static bool try_to_restore(agate_shader *shader, const header *h, const unsigned char *rest) {
    jmp_buf exhausted;
    shader->memory.on_exhaustion = &exhausted;
    if (setjmp(exhausted)) {
        shader->memory.on_exhaustion = NULL;
        return false;
    }
    restore(shader, *h, rest);
    shader->memory.on_exhaustion = NULL;
    return true;
}

agate_recompile_status agate_shader_load(const void *bytes, size_t size, agate_shader **shader) {
    header h;
    *shader = NULL;
    if (size < sizeof h) {
        return AGATE_RECOMPILE_BAD_INPUT;
    }
    memcpy(&h, bytes, sizeof h);
    arrays a = arrays_of(&h);
    if (h.shader.info.spirv_words > size || total_bytes(&a) != size) {
        return AGATE_RECOMPILE_BAD_INPUT;
    }
    agate_shader *made = calloc(1, sizeof *made);
    if (!made || !try_to_restore(made, &h, (const unsigned char *)bytes + sizeof h)) {
        agate_shader_free(made);
        return AGATE_RECOMPILE_NO_MEMORY;
    }
    *shader = made;
    return AGATE_RECOMPILE_OK;
}
