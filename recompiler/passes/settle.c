#include "recompiler/passes/passes.h"

/* A round folds whole chains of branches; only those decided by a loop's phis need another. */
enum {
    MOST_ROUNDS = 4
};

ir_program *settle(ir_program *p) {
    for (int round = 0; p->unsettled && round < MOST_ROUNDS; round++) {
        p = ir_rewrite(p, ir_copy, NULL);
    }
    return p;
}
