/* Lowered division and multiplication are exact, whichever way the SFU errs. */
#include "ir/builder.h"
#include "ir/optimize.h"
#include "ir/simplify.h"
#include "normalize/passes.h"
#include "test/check.h"

#include <string.h>

enum { CASES = 6000 };

static uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(*state >> 32);
}

/* Of every length, and often beside a power of two. */
static uint32_t awkward_number(uint64_t *state)
{
    uint32_t shift = next_random(state) % 32, kind = next_random(state) % 4, bits = next_random(state);
    uint32_t number = kind & 1 ? bits >> shift : (1U << shift) + bits % 5 - 2;
    return kind & 2 && bits & 8 ? -number : number;
}

static uint32_t reciprocal(uint32_t bits, float error)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    number = (1 + error) / number;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* Runs each block once, and gives what the function hands to the TMU. */
static uint32_t evaluate(const IrFunction *fn, uint32_t *values, const uint32_t *inputs, float error)
{
    uint32_t result = 0;
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INSTR (instr, block) {
            uint32_t src[3] = {0}, *out = &values[instr->id];
            for (uint32_t i = 0; i < instr->src_count; i++)
                src[i] = instr->src[i]->op == IR_CONST ? instr->src[i]->imm : values[instr->src[i]->id];
            if (instr->op == IR_INPUT || instr->op == IR_STREAM_NEXT)
                *out = inputs[instr->op == IR_INPUT];
            else if (instr->op == IR_SELECT)
                *out = src[0] ? src[1] : src[2];
            else if (instr->op == IR_RECIP)
                *out = reciprocal(src[0], error);
            else if (instr->op == IR_TMU_REQUEST)
                result = src[0];
            else if (ir_is(instr, IR_PURE))
                CHECK(!ir_is(instr, IR_HIGH) && ir_fold(instr->op, src[0], src[1], out));
        }
    }
    return result;
}

typedef enum { RIGHT_VARIES, RIGHT_IS_INVARIANT, RIGHT_IS_CONSTANT } RightOperand;

static IrFunction *lowered(Arena *arena, IrOp op, uint32_t left_mask, RightOperand kind, uint32_t right)
{
    IrFunction *fn = ir_new_function(arena, "test");
    IrBuilder b = {.fn = fn, .block = fn->blocks.items[0]};
    IrValue y = kind == RIGHT_IS_CONSTANT ? ir_const(fn, right) : ir_input(&b, INPUT_ARGUMENT, 0);
    if (kind == RIGHT_IS_INVARIANT) {
        IrBlock *loop = ir_new_block(fn);
        ir_jump(&b, loop);
        b.block = loop;
    }
    IrValue x = ir_opi(&b, IR_AND, ir_leaf(&b, IR_STREAM_NEXT, 0), left_mask);
    IR_EMIT(&b, IR_TMU_REQUEST, 0, ir_op2(&b, op, x, y));
    if (kind == RIGHT_IS_INVARIANT)
        ir_jump(&b, b.block);
    else
        ir_leaf(&b, IR_RETURN, 0);
    lower_divide(fn, NULL);
    lower_multiply(fn, NULL);
    ir_clean_up(fn);
    return fn;
}

static void check_operation(IrOp op, uint32_t left_mask, RightOperand kind)
{
    uint64_t state = op * 31 + left_mask + kind;
    Arena arena = {0};
    IrFunction *fn = NULL;
    uint32_t *values = NULL, inputs[2] = {0}, want;
    for (int i = 0; i < CASES; i++) {
        if (i % 30 == 0 || kind != RIGHT_IS_CONSTANT)
            inputs[1] = awkward_number(&state);
        inputs[1] += !inputs[1];
        if (!fn || (i % 30 == 0 && kind == RIGHT_IS_CONSTANT)) {
            fn = lowered(&arena, op, left_mask, kind, inputs[1]);
            values = ARENA_NEW(&arena, uint32_t, fn->value_count);
        }
        /* Multiples of the divisor, and their neighbours, are where an estimate goes wrong. */
        inputs[0] = awkward_number(&state) & left_mask;
        if (i % 2)
            inputs[0] = (inputs[0] / inputs[1] * inputs[1] - next_random(&state) % 2) & left_mask;
        ir_fold(op, inputs[0], inputs[1], &want);
        if (!CHECK_EQ(evaluate(fn, values, inputs, (float)(i % 3 - 1) * 1.2e-4F), want)) {
            fprintf(stderr, "    %s %#x, %#x (kind %d)\n", ir_op_info[op].name, inputs[0], inputs[1], kind);
            break;
        }
    }
    arena_free(&arena);
}

static void test_results_are_exact(void)
{
    static const IrOp ops[] = {IR_UDIV, IR_UREM, IR_SDIV, IR_SREM, IR_IMUL, IR_UMULHI};
    static const uint32_t masks[] = {0xff, 0xffff, 0x7ffff, 0xffffff, INT32_MAX, UINT32_MAX};
    for (size_t op = 0; op < COUNT_OF(ops); op++)
        for (size_t mask = 0; mask < COUNT_OF(masks); mask++)
            for (RightOperand kind = RIGHT_VARIES; kind <= RIGHT_IS_CONSTANT; kind++)
                check_operation(ops[op], masks[mask], kind);
}

int main(void)
{
    RUN(test_results_are_exact);
    return check_summary();
}
