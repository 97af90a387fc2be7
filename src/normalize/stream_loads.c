/* Reads consecutive words that all lanes share through the uniform stream, where a word costs no
 * instruction and no turn on a TMU. There is one stream, so a loop or a block gets one such run.
 *
 * Needs and leaves: only word loads that the caches may serve.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "normalize/loads.h"
#include "normalize/passes.h"

enum { MOST_WORDS_PER_ITERATION = 32, FEWEST_IN_A_BLOCK = 6, MOST_SKIPPED = 3, MOST_TRIES = 8 };

typedef struct {
    IrFunction *fn;
    PolyCache polys;
    bool *is_streaming; /* by block index: a loop's run is under way */
} Streaming;

static bool can_stream(const IrInstr *load)
{
    return load_is_shared(load) && load->access.space != IR_LOCAL && !load->access.unaligned;
}

/* How many words `load` is past `first`. */
static bool words_apart(Streaming *s, const IrInstr *first, const IrInstr *load, int32_t *words)
{
    uint32_t bytes;
    if (!can_stream(load) || !poly_values_apart(&s->polys, first->src[0], load->src[0], &bytes))
        return false;
    *words = (int32_t)bytes / 4;
    return true;
}

static IrValue address_on_entry(Streaming *s, IrBuilder *b, const IrLoop *loop, IrValue address)
{
    Poly start;
    return poly_start(&s->polys, loop, poly_of(&s->polys, address), &start) ? poly_build(b, &start) : NULL;
}

/* The loads that take one iteration's words from `first` on. */
static IrInstrs run_from(Streaming *s, const IrLoop *loop, IrInstrs loads, const IrInstr *first,
                         int32_t *words)
{
    IrInstrs run = {0};
    int32_t step, place;
    if (!can_stream(first) || !poly_constant_step(&s->polys, loop, first->src[0], &step) || step < 4 ||
        step > 4 * MOST_WORDS_PER_ITERATION)
        return run;
    *words = step / 4;
    VEC_EACH (load, loads)
        if (ir_dominates((*load)->block, ir_latch(loop)) && words_apart(s, first, *load, &place) &&
            place >= 0 && place < *words)
            VEC_PUSH(&s->polys.arena, run, *load);
    return 2 * run.count >= (uint32_t)*words ? run : (IrInstrs){0};
}

static void stream_in_loop(Streaming *s, const IrLoop *loop)
{
    IrInstrs loads = loads_of_loop(s->fn, loop), best = {0};
    const IrInstr *first = NULL;
    int32_t words = 0, found_words = 0, place;
    for (uint32_t i = 0; i < loads.count && i < MOST_WORDS_PER_ITERATION; i++) {
        if (!ir_dominates(loads.items[i]->block, ir_latch(loop)))
            continue;
        IrInstrs run = run_from(s, loop, loads, loads.items[i], &found_words);
        if (run.count > best.count) {
            best = run;
            first = loads.items[i];
            words = found_words;
        }
    }
    IrBuilder b = ir_before(s->fn, ir_preheader(loop)->last);
    IrValue start = first ? address_on_entry(s, &b, loop, first->src[0]) : NULL;
    if (!start)
        return;
    IR_EMIT(&b, IR_STREAM_SEEK, 0, start);
    IrValue word[MOST_WORDS_PER_ITERATION];
    b = ir_before(s->fn, best.items[0]);
    for (int32_t i = 0; i < words; i++)
        word[i] = ir_leaf(&b, IR_STREAM_NEXT, 0);
    VEC_EACH (load, best)
        if (words_apart(s, first, *load, &place))
            ir_replace(*load, word[place]);
    for (uint32_t at = loop->header->index; at < loop->end; at++)
        s->is_streaming[at] = true;
}

/* Follows the loads that go on from `first` through its block, and replaces them if `commit` is set. */
static uint32_t follow_run(Streaming *s, IrInstr *first, bool commit, IrInstr **last)
{
    uint32_t count = 0;
    int32_t next = 0, place;
    for (IrInstr *instr = first, *after; instr && !load_must_follow(instr); instr = after) {
        after = instr->next;
        if (!words_apart(s, first, instr, &place) || place < next || place > next + MOST_SKIPPED)
            continue;
        count++;
        IrBuilder b = ir_before(s->fn, instr);
        if (commit && instr == first)
            IR_EMIT(&b, IR_STREAM_SEEK, 0, first->src[0]);
        for (; next <= place; next++)
            *last = commit ? ir_leaf(&b, IR_STREAM_NEXT, 0) : NULL;
        if (commit)
            ir_replace(instr, *last);
    }
    return count;
}

static void stream_in_block(Streaming *s, IrBlock *block)
{
    uint32_t tries = 0;
    IrInstr *last = NULL;
    for (IrInstr *instr = block->first; instr && tries < MOST_TRIES; instr = instr->next) {
        if (!can_stream(instr))
            continue;
        if (follow_run(s, instr, false, &last) < FEWEST_IN_A_BLOCK) {
            tries++;
            continue;
        }
        follow_run(s, instr, true, &last);
        instr = last;
    }
}

void stream_loads(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_hoist_invariants(fn);
    ir_find_shapes(fn);
    Streaming s = {.fn = fn};
    s.is_streaming = ARENA_NEW(&s.polys.arena, bool, fn->blocks.count);
    VEC_EACH (loop, fn->loops)
        stream_in_loop(&s, *loop);
    IR_EACH_BLOCK (block, fn)
        if (!s.is_streaming[block->index])
            stream_in_block(&s, block);
    arena_free(&s.polys.arena);
    ir_resolve(fn);
}
