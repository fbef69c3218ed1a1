/* Running a prediction program. This is on the path of every draw. */
#include "recompiler/memory/descriptors.h"
#include "recompiler/predict/prediction.h"

/* A descriptor that spans more than this means "no bound", not that all of it is used. */
#define LARGEST_RANGE (UINT64_C(1) << 31)

enum {
    LONGEST_GAP = 4096, /* In entries of a table. */
    LONGEST_OTHER_GAP = 256,
};

typedef struct run {
    const prediction *program;
    const agate_guest *guest;
    agate_resource_visitor *visit;
    void *context;
    uint64_t results[PREDICTION_MAX_STEPS];
} run;

bool prediction_read(const agate_guest *guest, uint64_t address, uint64_t limit, uint32_t count,
                     uint64_t *words) {
    uint32_t read[4] = {0};
    uint64_t available = (limit + 3) / 4;
    size_t size = (available < count ? available : count) * sizeof *read;
    bool readable = !size || guest->read(guest->context, prediction_address(address), read, size);
    for (uint32_t i = 0; i < count; i++)
        words[i] = readable ? read[i] : 0;
    return readable;
}

uint64_t prediction_evaluate(const prediction_step *step, const uint64_t *args,
                             const agate_guest *guest) {
    uint64_t result = step->imm;
    if (step->op == PREDICT_USER_DATA)
        result = guest->user_data[step->imm];
    else if (step->op == PREDICT_IMAGE_TRAITS)
        result = image_traits((uint32_t)args[0]);
    else if (step->op == PREDICT_SAMPLER_TRAITS)
        result = sampler_traits((uint32_t)args[0]);
    else if (step->op != IR_CONST)
        ir_evaluate((ir_op)step->op, (ir_type)step->type, args, &result);
    return result;
}

/* False if it is a read that fails. */
static inline bool run_step(run *r, const prediction_step *step, uint32_t number, uint32_t index) {
    uint64_t *results = r->results;
    uint64_t a = results[step->args[0]];
    uint64_t b = results[step->args[1]];
    /* Taking descriptors apart is most of the work, so those operations skip ir_evaluate. */
    switch (step->op) {
    case IR_AND: results[number] = a & b; return true;
    case IR_OR: results[number] = a | b; return true;
    case IR_PACK: results[number] = a | b << 32; return true;
    case PREDICT_NEXT_WORD: return true;
    case IR_CONST: results[number] = step->imm; return true;
    case PREDICT_INDEX: results[number] = index; return true;
    case PREDICT_USER_DATA: results[number] = r->guest->user_data[step->imm]; return true;
    case PREDICT_READ:
        return prediction_read(r->guest, a, b, (uint32_t)step->imm, &results[number]);
    default: break;
    }
    const uint64_t args[] = {a, b, results[step->args[2]]};
    results[number] = prediction_evaluate(step, args, r->guest);
    return true;
}

static agate_resource make_resource(const run *r, const prediction_item *item) {
    agate_resource resource = item->resource;
    if (resource.kind != AGATE_RESOURCE_RANGE) {
        for (uint32_t i = 0; i < item->step_count; i++)
            resource.words[i] = (uint32_t)r->results[item->steps[i]];
        if (resource.numeric == PREDICT_FORMAT_NUMERIC)
            resource.numeric = image_traits(resource.words[1]) & IMAGE_NUMERIC_MASK;
        return resource;
    }
    resource.address = prediction_address(r->results[item->steps[0]]);
    resource.size = range_size(r->results[item->steps[1]], item->bounds);
    if (resource.size > LARGEST_RANGE)
        resource.kind = AGATE_RESOURCE_ANYWHERE;
    return resource;
}

static bool module_fits(run *r) {
    const prediction *program = r->program;
    const prediction_step *steps = program->steps;
    for (uint32_t i = 0, count = program->step_count; i < count; i++)
        if (!steps[i].indexed && !run_step(r, &steps[i], i, 0) && steps[i].required)
            return false;
    for (uint32_t i = 0; i < program->guard_count; i++) {
        const prediction_guard *guard = &program->guards[i];
        uint64_t result = r->results[guard->step];
        if ((result & guard->mask) != guard->bits || result < guard->least)
            return false;
    }
    for (uint32_t i = 0; i < program->item_count; i++) {
        const prediction_item *item = &program->items[i];
        if (item->resource.kind != AGATE_RESOURCE_RANGE || item->resource.slot == AGATE_NO_SLOT)
            continue;
        agate_resource range = make_resource(r, item);
        if (range.kind != AGATE_RESOURCE_RANGE || !r->guest->contiguous ||
            !r->guest->contiguous(r->guest->context, range.address, range.size, range.written))
            return false;
    }
    return true;
}

/* Marks the steps that one entry of the item's table needs, and returns the end of them. */
static uint32_t find_table_steps(const prediction *program, const prediction_item *item,
                                 bool *needed) {
    uint32_t end = 0;
    memset(needed, 0, program->step_count);
    for (uint32_t i = 0; i < item->step_count; i++) {
        needed[item->steps[i]] = true;
        end = item->steps[i] >= end ? item->steps[i] + 1 : end;
    }
    for (uint32_t i = end; i--;) {
        const prediction_step *step = &program->steps[i];
        needed[i] &= step->indexed;
        for (int arg = 0; needed[i] && arg < 3; arg++)
            needed[step->args[arg]] = true;
    }
    return end;
}

static bool is_in_use(const prediction_item *item, const uint32_t *words) {
    if (item->resource.kind == AGATE_RESOURCE_SAMPLER)
        return item->step_count <= SAMPLER_WITNESS ||
               words[SAMPLER_WITNESS] >> IMAGE_TYPE.offset >= IMAGE_TYPE_FIRST;
    return item->resource.kind == AGATE_RESOURCE_RANGE || image_descriptor_is_valid(words);
}

static void visit(const run *r, agate_resource *resource) {
    if (resource->kind == AGATE_RESOURCE_SAMPLER)
        resource->words[SAMPLER_WITNESS] = 0;
    if (resource->kind != AGATE_RESOURCE_RANGE || resource->size)
        r->visit(r->context, resource);
}

/* A table whose length is not known ends after a long gap. Heaps have gaps of nulls, of one
 * repeated placeholder, and shorter ones of other kinds of descriptor. */
static void visit_table(run *r, const prediction_item *item) {
    bool needed[PREDICTION_MAX_STEPS];
    uint32_t end = find_table_steps(r->program, item, needed);
    uint32_t previous[PREDICTION_MAX_WORDS] = {0};
    uint32_t gap = 0;
    for (uint32_t index = 0; index < item->entries && (gap < LONGEST_GAP || !item->open_ended);
         index++) {
        bool readable = true;
        for (uint32_t i = 0; i < end; i++)
            readable &= !needed[i] || run_step(r, &r->program->steps[i], i, index);
        agate_resource resource = make_resource(r, item);
        bool repeats = index && item->resource.kind != AGATE_RESOURCE_RANGE &&
                       !memcmp(previous, resource.words, sizeof previous);
        memcpy(previous, resource.words, sizeof previous);
        if (!readable) {
            gap += LONGEST_GAP / LONGEST_OTHER_GAP;
        } else if (repeats) {
            gap++;
        } else if (is_in_use(item, resource.words)) {
            gap = 0;
            visit(r, &resource);
        } else {
            gap += LONGEST_GAP / LONGEST_OTHER_GAP;
        }
    }
}

bool agate_shader_predict(const agate_shader *shader, const agate_guest *guest,
                          agate_resource_visitor *visitor, void *context) {
    if (shader->pinned && guest->code_address != shader->code_address)
        return false;
    if (!shader->prediction)
        return true;
    if (!guest->user_data)
        return false;
    run r;
    r.program = shader->prediction;
    r.guest = guest;
    r.visit = visitor;
    r.context = context;
    r.results[0] = 0;
    if (!module_fits(&r))
        return false;
    for (uint32_t i = 0; i < r.program->item_count; i++) {
        const prediction_item *item = &r.program->items[i];
        if (item->entries) {
            visit_table(&r, item);
            continue;
        }
        agate_resource resource = make_resource(&r, item);
        visit(&r, &resource);
    }
    return true;
}
