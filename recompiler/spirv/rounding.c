/* Rounding doubles without RoundEven and Trunc: see agate_host.misrounds_doubles. */
#include "recompiler/spirv/emit.h"

enum {
    HIGH_WORD_OF_2_TO_52 = 0x43300000
};

static uint32_t exactly(spirv_module *m, SpvOp op, uint32_t type, uint32_t a, uint32_t b) {
    uint32_t id = SPIRV_VALUE(m, op, type, a, b);
    SPIRV_DECORATE(m, id, SpvDecorationNoContraction);
    return id;
}

uint32_t emit_double_rounding(emitter *e, const ir_instruction *v) {
    spirv_module *m = &e->module;
    uint32_t type = emit_type(e, IR_B64, EMIT_FLOAT);
    uint32_t truth = emit_bool_type(e);
    uint32_t x = emit_use(e, v->args[0], EMIT_FLOAT);
    uint32_t zero = spirv_constant(m, SpvOpConstant, type, SPIRV_WORDS(0, 0));
    uint32_t limit = spirv_constant(m, SpvOpConstant, type, SPIRV_WORDS(0, HIGH_WORD_OF_2_TO_52));
    uint32_t size = SPIRV_VALUE(m, SpvOpExtInst, type, m->glsl, GLSLstd450FAbs, x);
    /* From 2^52 on doubles are integers, so adding that rounds the fraction away, ties to even. */
    uint32_t whole =
        v->op == IR_TRUNC
            ? SPIRV_VALUE(m, SpvOpExtInst, type, m->glsl, GLSLstd450Floor, size)
            : exactly(m, SpvOpFSub, type, exactly(m, SpvOpFAdd, type, size, limit), limit);
    uint32_t negative = SPIRV_VALUE(m, SpvOpFOrdLessThan, truth, x, zero);
    uint32_t negated = SPIRV_VALUE(m, SpvOpFNegate, type, whole);
    uint32_t rounded = SPIRV_VALUE(m, SpvOpSelect, type, negative, negated, whole);
    /* The product has the sign of -0, which no comparison sees. */
    uint32_t vanishes = SPIRV_VALUE(m, SpvOpFOrdEqual, truth, whole, zero);
    uint32_t signed_zero = exactly(m, SpvOpFMul, type, x, zero);
    rounded = SPIRV_VALUE(m, SpvOpSelect, type, vanishes, signed_zero, rounded);
    uint32_t has_fraction = SPIRV_VALUE(m, SpvOpFOrdLessThan, truth, size, limit);
    return SPIRV_VALUE(m, SpvOpSelect, type, has_fraction, rounded, x);
}
