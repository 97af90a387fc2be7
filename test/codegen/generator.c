/* Builds programs with ir_emit, so that nothing is simplified and the back end meets every kind of operand.
 */
#include "test/codegen/programs.h"

#include "ir/builder.h"
#include "ir/cfg.h"
#include "normalize/routines.h"

#include <string.h>

enum { MOST_WORDS = 160, TRUTHS = 6, UNIFORMS = 10, VARIABLES = MOST_WORDS + TRUTHS + UNIFORMS, DEEPEST = 4 };

/* The values in use: words, then truth values, then uniform words. */
typedef struct {
    IrValue of[VARIABLES];
} Pool;

typedef struct {
    IrBuilder b;
    uint64_t random;
    ProgramShape shape;
    Pool pool;
    IrValue in, out, callee, latest;
    uint32_t left, rows, depth, outstanding[2];
} Generator;

static uint32_t below(Generator *g, uint32_t bound)
{
    g->random = g->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((g->random >> 32) * bound >> 32);
}

static IrValue op2(Generator *g, IrOp op, IrValue x, IrValue y)
{
    IrValue made = IR_EMIT(&g->b, op, 0, x, y);
    made->uniform = x->uniform && y->uniform;
    return made;
}

static IrValue opi(Generator *g, IrOp op, IrValue x, uint32_t bits)
{
    return op2(g, op, x, ir_const(g->b.fn, bits));
}

static IrValue constant(Generator *g)
{
    static const uint32_t notable[] = {
        0, 0, 1, 16, 24, 255, 0xffff, UINT32_MAX, 1U << 31, INT32_MAX, 0xc0000000, 0x7f800000, 0x40000000};
    uint32_t kind = below(g, 3);
    return ir_const(g->b.fn, kind == 0   ? notable[below(g, COUNT_OF(notable))]
                             : kind == 1 ? below(g, 64) - 32
                                         : below(g, UINT32_MAX));
}

static IrValue *word_slot(Generator *g)
{
    return &g->pool.of[below(g, g->shape.width)];
}

static IrValue *truth_slot(Generator *g)
{
    return &g->pool.of[MOST_WORDS + below(g, TRUTHS)];
}

static IrValue *uniform_slot(Generator *g)
{
    return &g->pool.of[MOST_WORDS + TRUTHS + below(g, UNIFORMS)];
}

static IrValue word(Generator *g)
{
    switch (below(g, 16)) {
    case 0:
    case 1: return constant(g);
    case 2: return ir_leaf(&g->b, below(g, 2) ? IR_LANE : IR_VPM_ROW, 0);
    case 3:
    case 4: return *uniform_slot(g);
    case 5:
    case 6:
    case 7: return g->latest ? g->latest : *word_slot(g);
    default: return *word_slot(g);
    }
}

static IrValue expression(Generator *g, uint32_t depth);

static IrValue truth(Generator *g, uint32_t depth)
{
    uint32_t kind = below(g, depth ? 9 : 5);
    if (kind < 2)
        return below(g, 20) ? *truth_slot(g) : ir_truth(g->b.fn, below(g, 2));
    if (kind < 5) {
        IrValue x = expression(g, depth), y = below(g, 3) ? word(g) : constant(g);
        IrOp op = IR_EQ + below(g, IR_CARRY - IR_EQ + 1);
        return op == IR_HAS_BIT ? opi(g, op, ir_entry_leaf(g->b.fn, IR_LANE, 0), below(g, IR_ALL_LANES + 1))
                                : op2(g, op, x, y);
    }
    IrValue x = truth(g, depth - 1);
    if (kind == 5)
        return IR_EMIT(&g->b, IR_BNOT, 0, x);
    IrValue y = truth(g, depth - 1);
    if (!below(g, 10)) {
        IrValue choice = truth(g, 0);
        return IR_EMIT(&g->b, IR_SELECT, 0, choice, x, y);
    }
    return op2(g, below(g, 8) ? IR_BAND + below(g, 2) : IR_BXOR, x, y);
}

static IrValue expression(Generator *g, uint32_t depth)
{
    static const IrOp ops[] = {IR_ADD,  IR_ADD,     IR_ADD,    IR_SUB,    IR_SUB,   IR_XOR,  IR_XOR,
                               IR_ROR,  IR_MUL24,   IR_MUL24,  IR_SHL,    IR_SHR,   IR_ASR,  IR_MIN,
                               IR_MAX,  IR_AND,     IR_OR,     IR_FADD,   IR_FSUB,  IR_FMUL, IR_FMUL,
                               IR_FMIN, IR_FMAXABS, IR_V8ADDS, IR_V8SUBS, IR_V8MIN, IR_V8MAX};
    static const IrOp unary[] = {IR_NOT, IR_CLZ, IR_ITOF};
    if (!depth)
        return word(g);
    IrValue x = expression(g, below(g, depth));
    uint32_t kind = below(g, 24);
    if (kind == 0)
        return IR_EMIT(&g->b, unary[below(g, COUNT_OF(unary))], 0, x);
    if (kind == 1) {
        IrOp op = below(g, 2) ? IR_ROTATE : IR_BROADCAST;
        IrValue count = below(g, 3) ? constant(g) : *uniform_slot(g), made = IR_EMIT(&g->b, op, 0, x, count);
        made->uniform = op == IR_BROADCAST;
        return made;
    }
    if (kind == 2)
        return opi(g, IR_AND, below(g, 2) ? opi(g, IR_SHR, x, 8 * below(g, 4)) : x, 255);
    if (kind == 3)
        return opi(g, IR_ASR, below(g, 2) ? opi(g, IR_SHL, x, 16) : x, 16);
    IrValue y = expression(g, below(g, depth));
    if (kind < 8) {
        IrValue choice = truth(g, below(g, 3));
        return IR_EMIT(&g->b, IR_SELECT, 0, choice, x, y);
    }
    return op2(g, ops[below(g, COUNT_OF(ops))], x, y);
}

/* Mixes the value into a variable, so that nothing is lost. */
static void keep(Generator *g, IrValue value)
{
    IrValue *slot = word_slot(g);
    g->latest = *slot = below(g, 4) ? op2(g, below(g, 2) ? IR_ADD : IR_XOR, *slot, value) : value;
}

static IrValue input_address(Generator *g, IrValue index)
{
    return op2(g, IR_ADD, opi(g, IR_AND, index, INPUT_WORDS * 2 - 4), g->in);
}

static IrValue row_setup(Generator *g, uint32_t bits, uint32_t shift)
{
    return opi(g, IR_ADD, opi(g, IR_SHL, ir_leaf(&g->b, IR_VPM_ROW, 0), shift), bits);
}

static void store(Generator *g, IrValue value)
{
    ir_leaf(&g->b, IR_VDW_WAIT, 0);
    IrValue setup = row_setup(g, 0x1a00, 0);
    IR_EMIT(&g->b, IR_VPM_WRITE, 0, setup, value);
    setup = row_setup(g, 0x80904000, 7);
    IrValue address = opi(g, IR_ADD, g->out, g->rows++ % OUTPUT_ROWS * 4 * IR_LANES);
    IR_EMIT(&g->b, IR_VDW, 0, setup, address);
}

static void load_by_dma(Generator *g)
{
    ir_leaf(&g->b, IR_VDW_WAIT, 0);
    IrValue setup = row_setup(g, 0x83011000, 4), address = input_address(g, *uniform_slot(g));
    IR_EMIT(&g->b, IR_VDR, 0, setup, address);
    ir_leaf(&g->b, IR_VDR_WAIT, 0);
    setup = row_setup(g, 0x101a00, 0);
    keep(g, IR_EMIT(&g->b, IR_VPM_READ, 0, setup));
}

static void use_tmu(Generator *g, uint32_t tmu, bool requests)
{
    if (requests) {
        IrValue address = input_address(g, word(g));
        IR_EMIT(&g->b, IR_TMU_REQUEST, tmu, address);
        g->outstanding[tmu]++;
        return;
    }
    IrValue value = ir_leaf(&g->b, IR_TMU_RECEIVE, tmu);
    g->outstanding[tmu]--;
    if (below(g, 8))
        keep(g, value);
}

static void restore_outstanding(Generator *g, const uint32_t counts[2])
{
    for (uint32_t tmu = 0; tmu < 2; tmu++)
        while (g->outstanding[tmu] != counts[tmu])
            use_tmu(g, tmu, g->outstanding[tmu] < counts[tmu]);
}

static void read_stream(Generator *g)
{
    IrValue address = input_address(g, *uniform_slot(g));
    IR_EMIT(&g->b, IR_STREAM_SEEK, 0, address);
    for (uint32_t count = below(g, 5); count--;) {
        IrValue value = ir_leaf(&g->b, IR_STREAM_NEXT, 0);
        value->uniform = true;
        if (below(g, 2))
            keep(g, value);
        else
            *uniform_slot(g) = value;
    }
}

/* Powers of two, rounded so that the SFU's error is lost. */
static void use_sfu(Generator *g)
{
    IrValue powers[3];
    uint32_t count = 1 + below(g, COUNT_OF(powers));
    for (uint32_t i = 0; i < count; i++) {
        IrValue small = opi(g, IR_AND, word(g), 7), exponent = IR_EMIT(&g->b, IR_ITOF, 0, small);
        powers[i] = IR_EMIT(&g->b, IR_EXP2, 0, exponent);
    }
    while (count--) {
        IrValue raised = opi(g, IR_FADD, powers[count], 0x3f000000);
        keep(g, IR_EMIT(&g->b, IR_FTOI, 0, raised));
    }
}

static void call(Generator *g)
{
    IrValue x = expression(g, 1), y = below(g, 8) ? word(g) : x, z = word(g);
    ir_leaf(&g->b, IR_VDW_WAIT, 0);
    IrValue result = IR_EMIT(&g->b, IR_CALL, ROUTINE_SYNC, g->callee, x, y, z);
    if (below(g, 4))
        keep(g, result);
}

static void statements(Generator *g, uint32_t count);

static void enter(Generator *g, IrBlock *block)
{
    g->b.block = block;
    g->latest = NULL;
}

static void choice(Generator *g)
{
    IrFunction *fn = g->b.fn;
    IrValue condition = truth(g, 2);
    IrBlock *arms[2] = {ir_new_block(fn), ir_new_block(fn)}, *join = ir_new_block(fn);
    Pool before = g->pool, after[2];
    uint32_t outstanding[2] = {g->outstanding[0], g->outstanding[1]};
    ir_branch(&g->b, IR_BRANCH_ANY, condition, arms[0], arms[1]);
    arms[0]->cold = !below(g, 3);
    for (int i = 0; i < 2; i++) {
        enter(g, arms[i]);
        g->pool = before;
        statements(g, below(g, 2) ? below(g, 12) : 0);
        restore_outstanding(g, outstanding);
        after[i] = g->pool;
        ir_jump(&g->b, join);
    }
    enter(g, join);
    for (uint32_t i = 0; i < VARIABLES; i++)
        if (after[0].of[i] != after[1].of[i]) {
            IrValue phi = g->pool.of[i] = ir_new_phi(fn, join, after[0].of[i]->type);
            phi->src[0] = after[0].of[i];
            phi->src[1] = after[1].of[i];
            phi->uniform = phi->src[0]->uniform && phi->src[1]->uniform;
        }
}

/* Variables without a phi get their old values back after each turn. */
static void loop(Generator *g)
{
    IrFunction *fn = g->b.fn;
    IrBlock *header = ir_new_block(fn), *exit = ir_new_block(fn);
    uint32_t outstanding[2] = {g->outstanding[0], g->outstanding[1]}, share = 1 + below(g, 4);
    ir_jump(&g->b, header);
    enter(g, header);
    IrValue phis[VARIABLES] = {0}, counter = ir_new_phi(fn, header, IR_WORD);
    counter->src[0] = ir_const(fn, 1 + below(g, 3));
    counter->uniform = true;
    for (uint32_t i = 0; i < VARIABLES; i++)
        if (g->pool.of[i] && !below(g, share)) {
            phis[i] = ir_new_phi(fn, header, g->pool.of[i]->type);
            phis[i]->src[0] = g->pool.of[i];
            phis[i]->uniform = i >= MOST_WORDS + TRUTHS;
            g->pool.of[i] = phis[i];
        }
    statements(g, below(g, 20));
    restore_outstanding(g, outstanding);
    IrValue next = opi(g, IR_SUB, counter, 1), done = opi(g, IR_EQ, next, 0);
    Pool at_exit = g->pool;
    if (below(g, 3)) {
        ir_branch(&g->b, IR_BRANCH, done, exit, header);
    } else {
        IrBlock *rest = ir_new_block(fn);
        ir_branch(&g->b, IR_BRANCH, done, exit, rest);
        enter(g, rest);
        statements(g, below(g, 8));
        restore_outstanding(g, outstanding);
        ir_jump(&g->b, header);
    }
    counter->src[1] = next;
    for (uint32_t i = 0; i < VARIABLES; i++)
        if (phis[i])
            phis[i]->src[1] = g->pool.of[i];
    g->pool = at_exit;
    enter(g, exit);
}

static void simple_statement(Generator *g)
{
    uint32_t tmu = below(g, 2);
    IrValue value = NULL, *slot = NULL;
    switch (below(g, 24)) {
    case 0: store(g, expression(g, 1)); break;
    case 1: below(g, 2) ? load_by_dma(g) : call(g); break;
    case 2: read_stream(g); break;
    case 3: use_sfu(g); break;
    case 4:
    case 5:
    case 6: use_tmu(g, tmu, g->outstanding[tmu] <= below(g, 4)); break;
    case 7:
    case 8:
        value = truth(g, 3);
        *truth_slot(g) = value;
        break;
    case 9:
        value = *uniform_slot(g);
        value = op2(g, IR_ADD, value, below(g, 2) ? *uniform_slot(g) : constant(g));
        *uniform_slot(g) = value;
        break;
    case 10:
    case 11: /* a swap, which makes cycles among phis */
        slot = word_slot(g);
        value = *slot;
        IrValue *other = word_slot(g);
        *slot = *other;
        *other = value;
        break;
    default: keep(g, expression(g, 3));
    }
}

static void statements(Generator *g, uint32_t count)
{
    for (; count-- && g->left; g->b.at.line++) {
        g->left--;
        if (g->depth == DEEPEST || below(g, 100) >= g->shape.branches) {
            simple_statement(g);
            continue;
        }
        g->depth++;
        below(g, 5) < 3 ? choice(g) : loop(g);
        g->depth--;
    }
}

static IrValue argument(Generator *g, uint32_t index)
{
    IrValue value = ir_input(&g->b, INPUT_ARGUMENT, index);
    value->uniform = true;
    return value;
}

IrFunction *random_program(Arena *arena, uint64_t seed, ProgramShape shape)
{
    IrFunction *fn = ir_new_function(arena, "random");
    Generator g = {.b = {fn, fn->blocks.items[0], NULL, {0, 1}},
                   .random = seed,
                   .shape = shape,
                   .left = shape.statements};
    assert(shape.width <= MOST_WORDS);
    below(&g, 1);
    fn->staging_rows = 1;
    fn->vpm_rows = 2 + below(&g, 4);
    g.in = argument(&g, ARGUMENT_IN);
    g.out = argument(&g, ARGUMENT_OUT);
    g.callee = argument(&g, ARGUMENT_CALLEE);
    uint32_t distinct = 1 + below(&g, UNIFORMS);
    IrValue *uniforms = &g.pool.of[MOST_WORDS + TRUTHS], lane = ir_leaf(&g.b, IR_LANE, 0);
    for (uint32_t i = 0; i < UNIFORMS; i++)
        uniforms[i] = i < distinct ? argument(&g, FIRST_NUMBER + i) : constant(&g);
    for (uint32_t i = 0; i < shape.width; i++)
        g.pool.of[i] = op2(&g, IR_ROR, opi(&g, IR_XOR, *uniform_slot(&g), below(&g, UINT32_MAX)), lane);
    for (uint32_t i = 0; i < TRUTHS; i++)
        g.pool.of[MOST_WORDS + i] = opi(&g, IR_ULT, *word_slot(&g), 1U << 31);
    statements(&g, shape.statements);
    restore_outstanding(&g, (uint32_t[]){0, 0});
    for (uint32_t i = 0; i < shape.width; i++)
        store(&g, g.pool.of[i]);
    ir_leaf(&g.b, IR_RETURN, 0);
    ir_analyze_cfg(fn);
    return fn;
}
