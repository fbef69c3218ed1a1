/* The IR as text. A star marks a value that varies between lanes. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "recompiler/ir/program.h"

typedef struct line {
    char text[256];
    size_t length;
} line;

static void put(line *l, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int added = vsnprintf(l->text + l->length, sizeof l->text - l->length, format, arguments);
    va_end(arguments);
    l->length += added > 0 ? (size_t)added : 0;
    l->length = l->length < sizeof l->text ? l->length : sizeof l->text - 1;
}

static void send(const ir_program *p, line *l) {
    p->compilation->options.print_ir(p->compilation->options.print_context, l->text);
    l->length = 0;
}

static void put_value(const ir_program *p, line *l, ir_value value) {
    static const char *const types[IR_TYPE_COUNT] = {"", "bool", "b32", "b64", "v2", "v3", "v4"};
    const ir_instruction *v = ir_get(p, value);
    put(l, "  %5" PRIx32 ": %%%" PRIu32 "%s = %s %s", (uint32_t)v->origin, value,
        v->varies ? "*" : "", types[v->type], ir_ops[v->op].name);
    for (uint32_t i = 0; i < v->count; i++) {
        uint64_t bits;
        if (ir_known(p, v->args[i], &bits)) {
            put(l, " %#" PRIx64, bits);
        } else {
            put(l, " %%%" PRIu32, v->args[i]);
        }
    }
    if (v->imm) {
        put(l, " [%#" PRIx64 "]", v->imm);
    }
}

void ir_print(const ir_program *p, const char *title) {
    line l = {0};
    put(&l, "; %s", title);
    send(p, &l);
    for (uint32_t b = 0; b < p->block_count; b++) {
        const ir_block *block = &p->blocks[b];
        if (!block->live) {
            continue;
        }
        put(&l, "block %" PRIu32 ", from", b);
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            put(&l, " %" PRIu32, block->predecessors.items[i].block);
        }
        send(p, &l);
        for (ir_value value = block->first; value < block->end; value++) {
            if (!ir_is(p, value, IR_CONST)) {
                put_value(p, &l, value);
                send(p, &l);
            }
        }
        if (block->successor_count == 2) {
            put(&l, "  if %%%" PRIu32 " goto %" PRIu32 " else %" PRIu32, block->condition,
                block->successors[0], block->successors[1]);
        } else {
            put(&l, block->successor_count ? "  goto %" PRIu32 : "  end", block->successors[0]);
        }
        send(p, &l);
    }
}
