/* Loads several words at a time where each work-item walks along a row of its own.
 *
 * A plain load then touches 16 lines, which push each other out of the caches, and the whole GPU queues for
 * them. Here the lanes instead read a stretch of one row together, and a transpose hands each item its own
 * words, so that a line is asked for once or twice.
 *
 * Needs and leaves: only word loads that the TMU may serve.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "normalize/loads.h"
#include "normalize/passes.h"
#include "normalize/shuffle.h"

/* The buffer moves down in two steps, to save copies: the front after each iteration, the rest when the
 * front is used up. */
enum { FRONT = 4, MOST_WORDS = IR_LANES, MOST_PER_LOOP = 4, MOST_WALKS = 32, MOST_CARRIED_VALUES = 16 };

typedef struct {
    IrBlock *preheader;
    IrInstr *loads[FRONT]; /* of an iteration's words, in order */
    uint32_t count;
    uint32_t words; /* in the buffer */
} Walk;

static bool is_row_load(const IrInstr *instr)
{
    return instr->op == IR_LOAD && instr->access.lanes_apart && instr->access.space != IR_LOCAL;
}

/* The loads that, from `load` on, take all the words by which it steps. */
static bool find_walk(Walk *walk, PolyCache *polys, const IrLoop *loop, IrInstr *load)
{
    IrValue mask = ir_mask_of(load);
    int32_t step;
    if (!is_row_load(load) || !ir_dominates(load->block, ir_latch(loop)) ||
        (ir_loop_contains(loop, mask->block) && !load_mask_runs_out(loop, mask)) ||
        !poly_constant_step(polys, loop, load->src[0], &step) || (step != 4 && step != 8 && step != 16))
        return false;
    walk->preheader = ir_preheader(loop);
    walk->count = load_find_run(walk->loads, (uint32_t)step / 4, polys, load, is_row_load);
    return walk->count == (uint32_t)step / 4;
}

static bool is_in_a_walk(const Walk *walks, uint32_t count, const IrInstr *load)
{
    for (const Walk *walk = walks; walk < walks + count; walk++)
        for (uint32_t i = 0; i < walk->count; i++)
            if (walk->loads[i] == load)
                return true;
    return false;
}

static uint32_t find_walks(Walk *walks, IrFunction *fn, PolyCache *polys, const IrLoop *loop)
{
    /* Deeper loops mostly walk short windows, or the same row again. */
    IrInstrs loads = loop->depth <= 2 ? loads_of_loop(fn, loop) : (IrInstrs){0};
    uint32_t count = 0, carried = 0;
    for (uint32_t i = 0; i < loads.count && i < MOST_WALKS && count < MOST_PER_LOOP; i++)
        if (!is_in_a_walk(walks, count, loads.items[i]))
            count += find_walk(&walks[count], polys, loop, loads.items[i]);
    IR_EACH_PHI (phi, loop->header)
        carried++;
    /* Rows of different lengths are short, and many sums leave few registers. */
    bool is_cramped = ir_latch(loop)->last->op == IR_BRANCH_ANY || carried > MOST_CARRIED_VALUES || count > 2;
    for (uint32_t i = 0; i < count; i++)
        walks[i].words = is_cramped ? FRONT : MOST_WORDS / count;
    return count;
}

static void transpose(IrBuilder *b, IrValue *values, uint32_t count)
{
    for (uint32_t bit = 1; bit < count; bit *= 2)
        shuffle_swap_bits(b, values, count, bit, bit);
}

static uint32_t buffer_of(const Walk *walk, uint32_t word)
{
    return walk->loads[0]->id * (MOST_WORDS + 1) + word;
}

/* Gives each lane the `words` words from its own address on. */
static void load_transposed(IrBuilder *b, const IrInstr *load, IrValue *values, uint32_t words)
{
    IrValue starts = ir_select(b, ir_mask_of(load), load->src[0], ir_input(b, INPUT_FRAME, 0));
    for (uint32_t i = 0; i < words; i++)
        values[i] = starts;
    if (words < IR_LANES)
        transpose(b, values, words);
    IrValue along = ir_opi(b, IR_SHL, ir_opi(b, IR_AND, ir_leaf(b, IR_LANE, 0), words - 1), 2);
    for (uint32_t i = 0; i < words; i++) {
        IrValue start = words < IR_LANES ? values[i] : ir_opi(b, IR_BROADCAST, starts, i);
        values[i] = ir_load(b, load->access, ir_op2(b, IR_ADD, start, along));
        values[i]->access.lanes_apart = false;
    }
    transpose(b, values, words);
}

static void refill(IrBuilder *b, const Walk *walk)
{
    IrValue values[MOST_WORDS];
    load_transposed(b, walk->loads[0], values, walk->words);
    for (uint32_t i = 0; i < walk->words; i++)
        ir_set(b, buffer_of(walk, i), values[i]);
}

static void move_down(IrBuilder *b, const Walk *walk, uint32_t words, uint32_t distance)
{
    for (uint32_t i = 0; i < words; i++)
        ir_set(b, buffer_of(walk, i),
               i + distance < words ? ir_get(b, buffer_of(walk, i + distance), IR_WORD)
                                    : ir_undef(b->fn, IR_WORD));
}

static IrValue is_multiple(IrBuilder *b, IrValue value, uint32_t unit)
{
    return ir_opi(b, IR_EQ, ir_opi(b, IR_AND, value, unit - 1), 0);
}

static void buffer_walk(IrFunction *fn, const Walk *walk)
{
    uint32_t iteration = buffer_of(walk, MOST_WORDS);
    IrBuilder b = ir_before(fn, walk->preheader->last);
    ir_set(&b, iteration, ir_const(fn, 0));
    move_down(&b, walk, walk->words, walk->words);
    b = ir_before(fn, walk->loads[0]);
    IrValue now = ir_get(&b, iteration, IR_WORD);
    ir_set(&b, iteration, ir_opi(&b, IR_ADD, now, 1));
    IrIf front_is_empty = ir_if(&b, IR_BRANCH, is_multiple(&b, now, FRONT / walk->count), false);
    IrValue is_empty =
        walk->words == FRONT ? ir_truth(fn, true) : is_multiple(&b, now, walk->words / walk->count);
    IrIf all_is_empty = ir_if(&b, IR_BRANCH, is_empty, false);
    refill(&b, walk);
    ir_else(&b, &all_is_empty);
    move_down(&b, walk, walk->words, FRONT);
    ir_end_if(&b, &all_is_empty);
    ir_end_if(&b, &front_is_empty);
    IrValue values[FRONT];
    for (uint32_t i = 0; i < walk->count; i++)
        values[i] = ir_get(&b, buffer_of(walk, i), IR_WORD);
    move_down(&b, walk, FRONT, walk->count);
    for (uint32_t i = 0; i < walk->count; i++)
        ir_replace(walk->loads[i], values[i]);
}

/* Unrolled code needs no buffer. Rows that are close together do not compete for the cache, and stay. */
static bool transpose_runs(IrFunction *fn, PolyCache *polys)
{
    enum { FEWEST_WORDS = 8, CLOSE_BYTES = 256 };
    IrShapes shapes = ir_find_shapes(fn);
    bool changed = false;
    IR_EACH_BLOCK (block, fn) {
        for (IrInstr *instr = block->first; instr; instr = instr->next) {
            IrInstr *run[MOST_WORDS];
            IrValue values[MOST_WORDS];
            bool is_far = is_row_load(instr) && llabs(ir_stride(shapes, instr->src[0])) > CLOSE_BYTES;
            uint32_t words = is_far ? load_find_run(run, MOST_WORDS, polys, instr, is_row_load) /
                                          FEWEST_WORDS * FEWEST_WORDS
                                    : 0;
            if (!words)
                continue;
            IrBuilder b = ir_before(fn, instr);
            load_transposed(&b, instr, values, words);
            instr = instr->prev;
            for (uint32_t i = 0; i < words; i++)
                ir_replace(run[i], values[i]);
            changed = true;
        }
    }
    ir_resolve(fn);
    return changed;
}

void buffer_rows(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_normalize_loops(fn);
    PolyCache polys = {0};
    Walk walks[MOST_WALKS + MOST_PER_LOOP];
    uint32_t count = 0;
    bool has_runs = transpose_runs(fn, &polys);
    VEC_EACH (loop, fn->loops)
        count += count < MOST_WALKS ? find_walks(walks + count, fn, &polys, *loop) : 0;
    arena_free(&polys.arena);
    for (uint32_t i = 0; i < count; i++)
        buffer_walk(fn, &walks[i]);
    if (count || has_runs) {
        ir_promote_variables(fn);
        ir_clean_up(fn);
    }
}
