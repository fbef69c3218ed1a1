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
    uint32_t index; /* The entry of a table that is being visited. */
    uint64_t results[PREDICTION_MAX_STEPS];
} run;

static inline bool read_words(const agate_guest *guest, uint64_t address, uint64_t limit,
                              uint32_t count, uint64_t *words) {
    uint32_t read[4] = {0};
    uint64_t available = (limit + 3) / 4;
    size_t size = (available < count ? available : count) * sizeof *read;
    bool readable = !size || guest->read(guest->context, prediction_address(address), read, size);
    if (!readable)
        memset(read, 0, sizeof read);
    switch (count) {
    case 4: words[3] = read[3]; /* Fall through. */
    case 3: words[2] = read[2]; /* Fall through. */
    case 2: words[1] = read[1]; /* Fall through. */
    default: words[0] = read[0];
    }
    return readable;
}

bool prediction_read(const agate_guest *guest, uint64_t address, uint64_t limit, uint32_t count,
                     uint64_t *words) {
    return read_words(guest, address, limit, count, words);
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
    else if (step->op == PREDICT_BORDER_WORD)
        result = sampler_border_word((uint32_t)args[0], (uint32_t)args[1]);
    else if (step->op != IR_CONST)
        ir_evaluate((ir_op)step->op, (ir_type)step->type, args, &result);
    return result;
}

/* Runs the steps from `first` up to `end`. False if a read fails that is required or indexed. */
static bool run_steps(run *r, uint32_t first, uint32_t end) {
    const uint64_t *results = r->results;
    const prediction_step *last = r->program->steps + end;
    uint64_t *result = &r->results[first];
    bool readable = true;
    for (const prediction_step *step = r->program->steps + first; step < last; step++, result++) {
        uint64_t a = results[step->args[0]];
        uint64_t b = results[step->args[1]];
        /* Taking descriptors apart is most of the work, so those operations skip ir_evaluate. */
        switch (step->op) {
        case IR_AND: *result = a & b; break;
        case IR_OR: *result = a | b; break;
        case IR_ADD: *result = (a + b) & step->imm; break;
        case IR_SUB: *result = (a - b) & step->imm; break;
        case IR_MUL: *result = a * b & step->imm; break;
        case IR_SHR: *result = a >> (b & (step->type == IR_B64 ? 63 : 31)); break;
        case IR_SHL: *result = a << (b & (step->type == IR_B64 ? 63 : 31)) & step->imm; break;
        case IR_UMIN: *result = a < b ? a : b; break;
        case IR_UMAX: *result = a > b ? a : b; break;
        case IR_EQ: *result = a == b; break;
        case IR_ULT: *result = a < b; break;
        case IR_PACK: *result = a | b << 32; break;
        case PREDICT_IMAGE_TRAITS: *result = image_traits((uint32_t)a); break;
        case PREDICT_SAMPLER_TRAITS: *result = sampler_traits((uint32_t)a); break;
        case PREDICT_BORDER_WORD: *result = sampler_border_word((uint32_t)a, (uint32_t)b); break;
        case PREDICT_NEXT_WORD: break;
        case PREDICT_INDEX: *result = r->index; break;
        case PREDICT_READ:
            readable &= read_words(r->guest, a, b, (uint32_t)step->imm, result) ||
                        !(step->required || step->indexed);
            result += step->imm - 1;
            step += step->imm - 1;
            break;
        default:
            *result =
                prediction_evaluate(step, (uint64_t[]){a, b, results[step->args[2]]}, r->guest);
        }
    }
    return readable;
}

static uint64_t range_address(const run *r, const prediction_item *item) {
    return prediction_address(r->results[item->steps[0]]);
}

static uint64_t range_bytes(const run *r, const prediction_item *item) {
    return range_size(r->results[item->steps[1]], item->bounds);
}

static inline void make_resource(const run *r, const prediction_item *item,
                                 agate_resource *resource) {
    *resource = item->resource;
    if (resource->kind == AGATE_RESOURCE_RANGE) {
        resource->address = range_address(r, item);
        resource->size = range_bytes(r, item);
        if (resource->size > LARGEST_RANGE)
            resource->kind = AGATE_RESOURCE_ANYWHERE;
        return;
    }
    for (uint32_t i = 0, count = item->step_count; i < count; i++)
        resource->words[i] = (uint32_t)r->results[item->steps[i]];
    if (resource->numeric == PREDICT_FORMAT_NUMERIC)
        resource->numeric = image_traits(resource->words[1]) & IMAGE_NUMERIC_MASK;
}

static bool module_fits(run *r) {
    const prediction *program = r->program;
    const agate_guest *guest = r->guest;
    const prediction_step *step = program->steps;
    uint64_t *result = r->results;
    for (const uint64_t *end = r->results + program->ends[STEPS_CONSTANT]; result < end;)
        *result++ = step++->imm;
    for (const uint64_t *end = r->results + program->ends[STEPS_USER_DATA]; result < end;)
        *result++ = guest->user_data[step++->imm];
    if (!run_steps(r, program->ends[STEPS_USER_DATA], program->ends[STEPS_FIXED]))
        return false;
    for (uint32_t i = 0; i < program->guard_count; i++) {
        const prediction_guard *guard = &program->guards[i];
        uint64_t value = r->results[guard->step];
        if ((value & guard->mask) != guard->bits || value < guard->least)
            return false;
    }
    for (uint32_t i = 0; i < program->item_count; i++) {
        const prediction_item *item = &program->items[i];
        if (item->resource.kind != AGATE_RESOURCE_RANGE || item->resource.slot == AGATE_NO_SLOT)
            continue;
        uint64_t size = range_bytes(r, item);
        if (size > LARGEST_RANGE || !guest->contiguous ||
            !guest->contiguous(guest->context, range_address(r, item), size,
                               item->resource.written))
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
        r->index = index;
        for (uint32_t i = r->program->ends[STEPS_FIXED]; i < end; i++)
            readable &= !needed[i] || run_steps(r, i, i + 1);
        agate_resource resource;
        make_resource(r, item, &resource);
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
    for (uint32_t i = 0; visitor && i < r.program->item_count; i++) {
        const prediction_item *item = &r.program->items[i];
        if (item->entries) {
            visit_table(&r, item);
            continue;
        }
        agate_resource resource;
        make_resource(&r, item, &resource);
        visit(&r, &resource);
    }
    return true;
}
