/* Unrolls a loop in which each work-item walks along its own row, so that four words at a time can share
 * one transfer (merge_accesses.c) or one step of a buffer (buffer_rows.c). A second loop takes what is left.
 *
 * Needs and leaves: one work-item's code, with stale loads marked.
 */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/optimize.h"
#include "ir/trips.h"
#include "normalize/passes.h"
#include "normalize/routines.h"

enum { LARGEST_BODY = 100, MOST_LOOPS = 32, FACTOR = ROUTINE_MOST_WORDS };

typedef struct {
    IrBuilder b;
    const IrBlock *body;
    IrValue *copies; /* by id, in the iteration being built */
} Unrolling;

/* Each of the body's values has a variable for later code, and each phi one for its next value. */
static uint32_t last_value_of(const IrInstr *instr)
{
    return 2 * instr->id;
}

static uint32_t next_value_of(const IrInstr *instr)
{
    return 2 * instr->id + 1;
}

/* Whether all work-items are likely to make the same number of trips. */
static bool has_common_limit(const IrLoop *loop)
{
    bool again_if;
    IrValue test = ir_latch_test(loop, &again_if);
    for (uint32_t i = 0; test && i < test->src_count; i++)
        if (test->src[i]->op == IR_LOAD)
            return false;
    return true;
}

static bool walks_a_row(PolyCache *polys, const IrLoop *loop)
{
    uint32_t size = 0;
    bool found = false, is_even = has_common_limit(loop);
    IR_EACH_INSTR (instr, loop->header) {
        int32_t step;
        if (++size > LARGEST_BODY || instr->op == IR_BARRIER || instr->op == IR_ATOMIC)
            return false;
        bool is_dma = instr->op == IR_STORE || (instr->op == IR_LOAD && instr->access.coherent);
        bool is_buffered =
            instr->op == IR_LOAD && instr->access.lanes_apart && (instr->access.bytes < 4 || !loop->parent);
        found |= (is_dma || (is_buffered && is_even)) && instr->access.space != IR_PRIVATE &&
                 poly_constant_step(polys, loop, instr->src[0], &step) && abs(step) == instr->access.bytes;
    }
    return found;
}

static IrValue copy_of(const Unrolling *u, IrValue value)
{
    return value->block == u->body ? u->copies[value->id] : value;
}

static void copy_iteration(Unrolling *u, bool is_left_over)
{
    IR_EACH_INSTR (instr, u->body) {
        if (instr == u->body->last)
            break;
        IrInstr *copy = instr->op == IR_PHI ? ir_get(&u->b, next_value_of(instr), instr->type)
                                            : ir_copy_instr(u->b.fn, instr);
        for (uint32_t i = 0; i < copy->src_count; i++)
            copy->src[i] = copy_of(u, instr->src[i]);
        copy->access.lanes_apart &= !is_left_over;
        if (instr->op != IR_PHI)
            ir_insert(copy, u->b.block, u->b.before);
        if (instr->type != IR_VOID)
            ir_set(&u->b, last_value_of(instr), u->copies[instr->id] = copy);
    }
    IR_EACH_PHI (phi, u->body)
        ir_set(&u->b, next_value_of(phi), copy_of(u, phi->src[1]));
}

static void copy_loop(Unrolling *u, IrValue trips, uint32_t iterations)
{
    IrBuilder *b = &u->b;
    uint32_t counter = next_value_of(u->body->last);
    ir_set(b, counter, trips);
    IrIf runs = ir_if(b, IR_BRANCH, ir_op1(b, IR_BNOT, ir_opi(b, IR_EQ, trips, 0)), false);
    IrBlock *header = ir_do(b);
    for (uint32_t i = 0; i < iterations; i++)
        copy_iteration(u, iterations == 1);
    IrValue left = ir_opi(b, IR_ADD, ir_get(b, counter, IR_WORD), UINT32_MAX);
    ir_set(b, counter, left);
    ir_while(b, header, IR_BRANCH, ir_op1(b, IR_BNOT, ir_opi(b, IR_EQ, left, 0)));
    ir_end_if(b, &runs);
}

/* The new loops go before the old one, which is left empty and told not to repeat. */
static void unroll(IrFunction *fn, const IrLoop *loop, IrValue trips, IrValue *copies)
{
    IrBlock *body = loop->header;
    Unrolling u = {ir_before(fn, ir_preheader(loop)->last), body, copies};
    IR_EACH_PHI (phi, body)
        ir_set(&u.b, next_value_of(phi), phi->src[0]);
    copy_loop(&u, ir_opi(&u.b, IR_UDIV, trips, FACTOR), FACTOR);
    copy_loop(&u, ir_opi(&u.b, IR_UREM, trips, FACTOR), 1);
    body->last->src[0] = ir_truth(fn, body->succ[0] != body);
    IR_EACH_INSTR (instr, body) {
        if (instr->type != IR_VOID)
            ir_replace(instr, ir_get(&u.b, last_value_of(instr), instr->type));
        else if (instr != body->last)
            ir_remove(instr);
    }
}

void unroll_rows(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_normalize_loops(fn);
    PolyCache polys = {0};
    const IrLoop *chosen[MOST_LOOPS];
    IrValue trips[MOST_LOOPS];
    uint32_t count = 0;
    VEC_EACH (loop, fn->loops) {
        if (count == MOST_LOOPS || ir_latch(*loop) != (*loop)->header || !walks_a_row(&polys, *loop))
            continue;
        trips[count] = ir_count_trips(fn, &polys, chosen[count] = *loop);
        count += trips[count] != NULL;
    }
    IrValue *copies = ARENA_NEW(&polys.arena, IrValue, fn->value_count);
    for (uint32_t i = 0; i < count; i++)
        unroll(fn, chosen[i], trips[i], copies);
    arena_free(&polys.arena);
    if (count) {
        ir_promote_variables(fn);
        ir_clean_up(fn);
    }
}
