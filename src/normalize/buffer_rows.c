/* Loads four words at a time where each work-item walks along a row of its own.
 *
 * A plain load then touches 16 lines, which push each other out of the TMU's small cache, and the whole GPU
 * queues at the L2 cache. Here every fourth iteration makes four loads of four rows each and transposes them,
 * so that a line is asked for a quarter as often.
 *
 * Needs and leaves: only word loads that the TMU may serve.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "normalize/loads.h"
#include "normalize/passes.h"
#include "normalize/shuffle.h"

enum { WORDS = 4, MOST_PER_LOOP = 4, MOST_LOOPS = 32 };

typedef struct {
    IrBlock *preheader;
    IrInstr *loads[MOST_PER_LOOP];
    bool falls[MOST_PER_LOOP];
    uint32_t count;
} Walk;

static Walk find_walk(IrFunction *fn, PolyCache *polys, const IrLoop *loop)
{
    Walk walk = {.preheader = ir_preheader(loop)};
    /* Deeper loops mostly walk short windows, or the same row again. */
    IrInstrs loads = loop->depth <= 2 ? loads_of_loop(fn, loop) : (IrInstrs){0};
    VEC_EACH (each, loads) {
        IrInstr *load = *each;
        IrValue mask = ir_mask_of(load);
        int32_t step;
        if (walk.count < MOST_PER_LOOP && load->access.lanes_apart && load->access.space != IR_LOCAL &&
            !load->access.unaligned && ir_dominates(load->block, ir_latch(loop)) &&
            (!ir_loop_contains(loop, mask->block) || load_mask_runs_out(loop, mask)) &&
            poly_constant_step(polys, loop, load->src[0], &step) && abs(step) == 4) {
            walk.falls[walk.count] = step < 0;
            walk.loads[walk.count++] = load;
        }
    }
    return walk;
}

static void transpose_in_fours(IrBuilder *b, IrValue *values)
{
    shuffle_swap_bits(b, values, WORDS, 1, 1);
    shuffle_swap_bits(b, values, WORDS, 2, 2);
}

static uint32_t buffer_of(const IrInstr *load, uint32_t word)
{
    return load->id * (WORDS + 1) + word;
}

static void refill(IrBuilder *b, const IrInstr *load, bool falls)
{
    /* Idle lanes read the start of the frame. */
    IrValue spare = ir_input(b, INPUT_FRAME, falls ? 4 * (WORDS - 1) : 0);
    IrValue first = ir_select(b, ir_mask_of(load), load->src[0], spare),
            values[WORDS] = {first, first, first, first};
    transpose_in_fours(b, values);
    IrValue along = ir_opi(b, IR_SHL, ir_opi(b, IR_AND, ir_leaf(b, IR_LANE, 0), WORDS - 1), 2);
    for (uint32_t i = 0; i < WORDS; i++)
        values[i] = ir_load(b, load->access, ir_op2(b, falls ? IR_SUB : IR_ADD, values[i], along));
    transpose_in_fours(b, values);
    for (uint32_t i = 0; i < WORDS; i++)
        ir_set(b, buffer_of(load, i), values[i]);
}

/* The loads from `from` up to `to` share one test, at the last of them. */
static void buffer_walk(IrFunction *fn, const Walk *walk, uint32_t from, uint32_t to)
{
    uint32_t phase = buffer_of(walk->loads[from], WORDS);
    IrBuilder b = ir_before(fn, walk->preheader->last);
    ir_set(&b, phase, ir_const(fn, 0));
    for (uint32_t i = from; i < to; i++)
        for (uint32_t word = 0; word < WORDS; word++)
            ir_set(&b, buffer_of(walk->loads[i], word), ir_undef(fn, IR_WORD));
    b = ir_before(fn, walk->loads[to - 1]);
    IrValue now = ir_get(&b, phase, IR_WORD);
    ir_set(&b, phase, ir_opi(&b, IR_ADD, now, 1));
    IrIf is_empty = ir_if(&b, IR_BRANCH, ir_opi(&b, IR_EQ, ir_opi(&b, IR_AND, now, WORDS - 1), 0), false);
    for (uint32_t i = from; i < to; i++)
        refill(&b, walk->loads[i], walk->falls[i]);
    ir_end_if(&b, &is_empty);
    for (uint32_t i = from; i < to; i++) {
        IrValue value = ir_get(&b, buffer_of(walk->loads[i], 0), IR_WORD);
        for (uint32_t word = 1; word < WORDS; word++)
            ir_set(&b, buffer_of(walk->loads[i], word - 1),
                   ir_get(&b, buffer_of(walk->loads[i], word), IR_WORD));
        ir_set(&b, buffer_of(walk->loads[i], WORDS - 1), ir_undef(fn, IR_WORD));
        walk->loads[i]->replacement = value;
    }
    for (uint32_t i = from; i < to; i++)
        ir_remove(walk->loads[i]);
}

/* Whether `first` can wait until `later`: nothing between them uses it or has an effect. */
static bool can_wait_for(const IrInstr *first, const IrInstr *later)
{
    for (const IrInstr *instr = first->next; instr && !ir_is(instr, IR_EFFECT); instr = instr->next) {
        for (uint32_t i = 0; i < instr->src_count; i++)
            if (instr->src[i] == first)
                return false;
        if (instr == later)
            return true;
    }
    return false;
}

void buffer_rows(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_normalize_loops(fn);
    PolyCache polys = {0};
    Walk walks[MOST_LOOPS];
    uint32_t count = 0;
    VEC_EACH (loop, fn->loops) {
        if (count < MOST_LOOPS)
            walks[count] = find_walk(fn, &polys, *loop);
        count += count < MOST_LOOPS && walks[count].count;
    }
    arena_free(&polys.arena);
    for (const Walk *walk = walks; walk < walks + count; walk++) {
        for (uint32_t to = walk->count, from; to; to = from) {
            for (from = to - 1; from && can_wait_for(walk->loads[from - 1], walk->loads[to - 1]);)
                from--;
            buffer_walk(fn, walk, from, to);
        }
    }
    if (count) {
        ir_promote_variables(fn);
        ir_clean_up(fn);
    }
}
