/* Control flow. A subgroup runs whichever of its lanes' next blocks comes first in the module, so
 * lanes that have parted meet again at the merge block. */
#include <stdlib.h>
#include <string.h>

#include "tests/evaluator/module.h"

enum {
    MOST_BLOCKS_RUN = 1 << 22,
    MOST_PHI_ROWS = 4096
};

typedef struct run {
    module module;
    subgroup *subgroups;
    unsigned subgroup_count;
    uint64_t *values;
    uint8_t *variables;
    uint64_t *arriving; /* The phis of a block all read before any is written. */
    unsigned blocks_run;
} run;

static uint32_t incoming(const uint32_t *phi, uint32_t from) {
    uint32_t i = 3;
    while (i + 2 < length_of(phi) && phi[i + 1] != from)
        i += 2;
    return phi[i];
}

static const uint32_t *run_phis(run *r, subgroup *s, const uint32_t *first) {
    const uint32_t *words = first;
    for (int writing = 0; writing < 2; writing++) {
        uint64_t *held = r->arriving;
        for (words = first; op_of(words) == SpvOpPhi; words += length_of(words)) {
            if (held - r->arriving > (ptrdiff_t)(MOST_PHI_ROWS - MOST_COMPONENTS) * MOST_LANES)
                evaluator_fail(s->module, "too many phis");
            for (unsigned i = 0; i < s->module->ids[words[2]].components; i++) {
                EACH_LANE(s, lane) {
                    if (writing)
                        row_of(s, words[2], i)[lane] = *held++;
                    else
                        *held++ = row_of(s, incoming(words, s->came_from[lane]), i)[lane];
                }
            }
        }
    }
    return words;
}

static uint32_t branch_target(const subgroup *s, const uint32_t *words, uint64_t lane) {
    if (op_of(words) == SpvOpBranch)
        return words[1];
    uint64_t chosen = row_of(s, words[1], 0)[lane];
    if (op_of(words) == SpvOpBranchConditional)
        return words[chosen ? 2 : 3];
    for (uint32_t i = 3; i < length_of(words); i += 2)
        if (words[i] == chosen)
            return words[i + 1];
    return words[2];
}

static void run_block(run *r, subgroup *s, const uint32_t *words) {
    module *m = s->module;
    for (;; words += length_of(words)) {
        if (op_of(words) == SpvOpPhi)
            words = run_phis(r, s, words);
        m->running = words;
        switch (op_of(words)) {
        case SpvOpLabel: s->label = words[1]; break;
        case SpvOpLine:
        case SpvOpNoLine:
        case SpvOpUndef:
        case SpvOpSelectionMerge:
        case SpvOpLoopMerge:
        case SpvOpMemoryBarrier: break;
        case SpvOpControlBarrier:
            if (s->active != s->unfinished)
                evaluator_fail(m, "only some lanes reach a barrier");
            if (constant_of(m, words[1]) == SpvScopeSubgroup)
                break;
            s->barrier = words;
            EACH_LANE(s, lane) s->next[lane] = words + length_of(words);
            return;
        case SpvOpBranch:
        case SpvOpBranchConditional:
        case SpvOpSwitch:
            EACH_LANE(s, lane) {
                s->next[lane] = m->ids[branch_target(s, words, lane)].words;
                s->came_from[lane] = s->label;
            }
            return;
        case SpvOpReturn: s->unfinished &= ~s->active; return;
        case SpvOpUnreachable: evaluator_fail(m, "it was reached");
        default:
            if (!run_memory_instruction(s, words))
                run_value_instruction(s, words);
        }
    }
}

static void run_to_barrier(run *r, subgroup *s) {
    for (s->barrier = NULL; s->unfinished && !s->barrier;) {
        const uint32_t *first = NULL;
        uint64_t there = 0;
        s->active = s->unfinished;
        EACH_LANE(s, lane) {
            if (!first || s->next[lane] < first) {
                first = s->next[lane];
                there = 0;
            }
            there |= (uint64_t)(s->next[lane] == first) << lane;
        }
        s->active = there;
        run_block(r, s, first);
        if (++r->blocks_run > MOST_BLOCKS_RUN)
            evaluator_fail(s->module, "the group does not end");
    }
}

static void set_built_in(run *r, uint8_t *variables, uint32_t id, uint32_t group, uint32_t thread) {
    module *m = &r->module;
    const uint32_t *size = m->local_size;
    uint32_t value[3] = {0};
    switch (m->ids[id].decoration - 1) {
    case SpvBuiltInWorkgroupId: value[0] = group; break;
    case SpvBuiltInNumWorkgroups:
        value[0] = m->dispatch->groups;
        value[1] = value[2] = 1;
        break;
    case SpvBuiltInLocalInvocationId:
        value[0] = thread % size[0];
        value[1] = thread / size[0] % size[1];
        value[2] = thread / size[0] / size[1];
        break;
    case SpvBuiltInLocalInvocationIndex: value[0] = thread; break;
    case SpvBuiltInSubgroupId: value[0] = thread / m->width; break;
    case SpvBuiltInSubgroupLocalInvocationId: value[0] = thread % m->width; break;
    default: evaluator_fail(m, "a built-in is not in the evaluator");
    }
    const entity *held = &m->ids[m->ids[m->ids[id].type].words[3]];
    memcpy(variables + constant_of(m, id), value, held->bytes);
}

static void launch(run *r, uint32_t group, unsigned index) {
    module *m = &r->module;
    subgroup *s = &r->subgroups[index];
    s->module = m;
    s->values = r->values + (size_t)index * m->value_rows * m->width;
    s->variables = r->variables + (size_t)index * m->lane_bytes * m->width;
    s->active = s->unfinished = truncated(UINT64_MAX, m->width);
    memset(s->variables, (uint8_t)JUNK, (size_t)m->lane_bytes * m->width);
    EACH_LANE(s, lane) {
        s->next[lane] = m->entry;
        for (uint32_t i = 0; i < m->built_in_count; i++)
            set_built_in(r, s->variables + lane * m->lane_bytes, m->built_ins[i], group,
                         index * m->width + (uint32_t)lane);
    }
}

static void run_group(run *r, uint32_t group) {
    memset(r->module.shared, (uint8_t)JUNK, r->module.shared_bytes);
    r->blocks_run = 0;
    for (unsigned i = 0; i < r->subgroup_count; i++)
        launch(r, group, i);
    do {
        for (unsigned i = r->subgroup_count; i-- > 0;)
            run_to_barrier(r, &r->subgroups[i]);
        for (unsigned i = 1; i < r->subgroup_count; i++)
            if (r->subgroups[i].barrier != r->subgroups[0].barrier)
                evaluator_fail(&r->module, "only some subgroups reach a barrier");
    } while (r->subgroups[0].barrier);
}

static bool run_groups(run *r) {
    module *m = &r->module;
    if (setjmp(m->failure))
        return false;
    read_module(m);
    size_t threads = (size_t)m->local_size[0] * m->local_size[1] * m->local_size[2];
    if (!threads || m->local_size[0] % m->width)
        evaluator_fail(m, "the group is not made of full subgroups");
    r->subgroup_count = (unsigned)(threads / m->width);
    r->subgroups = evaluator_allocate(r->subgroup_count, sizeof *r->subgroups);
    r->values = evaluator_allocate(threads * m->value_rows, sizeof *r->values);
    r->variables = evaluator_allocate(threads, m->lane_bytes);
    r->arriving = evaluator_allocate((size_t)MOST_PHI_ROWS * MOST_LANES, sizeof *r->arriving);
    m->shared = evaluator_allocate(m->shared_bytes, 1);
    for (uint32_t group = 0; group < m->dispatch->groups; group++)
        run_group(r, group);
    return true;
}

bool evaluator_run(const evaluator_dispatch *dispatch, char message[EVALUATOR_MESSAGE_BYTES]) {
    run r = {.module = {.dispatch = dispatch,
                        .width = dispatch->subgroup_size,
                        .running = dispatch->words,
                        .message = message}};
    bool ended = run_groups(&r);
    free(r.subgroups);
    free(r.values);
    free(r.variables);
    free(r.arriving);
    free(r.module.shared);
    free(r.module.ids);
    free(r.module.constants);
    free(r.module.member_offsets);
    return ended;
}
