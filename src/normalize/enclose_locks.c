/* Moves a spin lock's critical section into the loop that takes the lock.
 *
 * Lanes leave a loop together, so the lane that won would wait for ever for those that wait for its release.
 * Here every way out of the section, and the loop's back edge, go through one new block; the winner then
 * releases the lock before the others try again. After ElTantawy and Aamodt, "MIMD Synchronization on SIMT
 * Architectures".
 *
 * Needs and leaves: one work-item's code.
 */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/optimize.h"
#include "normalize/passes.h"

enum { MOST_LOCKS = 32, LOOK_DEPTH = 6 };

typedef VEC(IrBlock *) Blocks;

/* Unoptimized code computes even a fixed address inside the loop. */
static bool is_fixed_in(const IrLoop *loop, IrValue value, int depth)
{
    if (!ir_loop_contains(loop, value->block))
        return true;
    bool is_fixed = depth && ir_is(value, IR_PURE);
    for (uint32_t i = 0; is_fixed && i < value->src_count; i++)
        is_fixed = is_fixed_in(loop, value->src[i], depth - 1);
    return is_fixed;
}

/* Whether the loop does nothing but wait for another item to change the word, as for a ticket's turn. */
static bool is_polled(const IrLoop *loop, const IrInstr *access)
{
    const IrBlock *block = access->block;
    bool only_reads = access->op == IR_LOAD ? access->access.is_volatile
                                            : (access->imm == IR_ATOMIC_ADD || access->imm == IR_ATOMIC_OR) &&
                                                  ir_is_const(access->src[1], 0);
    if (!only_reads || block != loop->header || loop->end - block->index > 2)
        return false;
    for (const IrInstr *instr = block->first; instr != block->last; instr = instr->next)
        if (instr != access && !ir_is(instr, IR_PURE))
            return false;
    return true;
}

/* A loop that adds a float by exchange, or probes a hash table, changes its value or its address. */
static bool takes_lock(const IrInstr *instr)
{
    const IrLoop *loop = instr->block->loop;
    if ((instr->op != IR_ATOMIC && instr->op != IR_LOAD) || !loop ||
        !is_fixed_in(loop, instr->src[0], LOOK_DEPTH))
        return false;
    if (is_polled(loop, instr))
        return true;
    return instr->op == IR_ATOMIC &&
           ((instr->imm == IR_ATOMIC_COMPARE_EXCHANGE && instr->src[2]->op == IR_CONST) ||
            (instr->imm == IR_ATOMIC_EXCHANGE && instr->src[1]->op == IR_CONST));
}

static IrInstr *last_release(const IrBlock *block, const IrInstr *lock)
{
    for (IrInstr *instr = block->last; instr; instr = instr->prev)
        if ((instr->op == IR_ATOMIC || instr->op == IR_STORE) && instr->access.space == lock->access.space &&
            instr->access.objects & lock->access.objects)
            return instr;
    return NULL;
}

static bool has_barrier(const IrBlock *block, const IrInstr *end)
{
    const IrInstr *instr = block->first;
    while (instr != end && instr->op != IR_BARRIER)
        instr = instr->next;
    return instr != end;
}

/* The loop's blocks, then those on the way from it to a release with no barrier between. */
static Blocks find_section(IrFunction *fn, const IrInstr *lock, bool *is_inside)
{
    const IrLoop *loop = lock->block->loop;
    bool *is_clear = ARENA_NEW(fn->arena, bool, fn->block_count); /* of barriers, from the loop to its end */
    Blocks section = {0}, releasing = {0};
    IR_EACH_BLOCK (block, fn) {
        bool clear = ir_dominates(loop->header, block);
        VEC_EACH (pred, block->preds)
            clear &= block == loop->header || (*pred)->index >= block->index || is_clear[(*pred)->id];
        is_clear[block->id] = clear && !has_barrier(block, NULL);
        const IrInstr *release = clear ? last_release(block, lock) : NULL;
        if (ir_loop_contains(loop, block))
            VEC_PUSH(fn->arena, section, block);
        else if (release && !has_barrier(block, release))
            VEC_PUSH(fn->arena, releasing, block);
    }
    if (!releasing.count)
        return releasing;
    VEC_EACH (block, releasing) {
        ir_split_block(fn, last_release(*block, lock)->next);
        IrBuilder b = {fn, *block, NULL, lock->at};
        ir_jump(&b, fn->blocks.items[fn->blocks.count - 1]);
        VEC_PUSH(fn->arena, section, *block);
    }
    VEC_EACH (block, section)
        is_inside[(*block)->id] = true;
    for (uint32_t i = 0; i < section.count; i++) {
        const IrBlock *block = section.items[i];
        VEC_EACH (pred, block->preds) {
            if (block != loop->header && !is_inside[(*pred)->id]) {
                is_inside[(*pred)->id] = true;
                VEC_PUSH(fn->arena, section, *pred);
            }
        }
    }
    VEC_EACH (block, section)
        if (has_barrier(*block, NULL))
            return (Blocks){0};
    return section;
}

static bool is_released_inside(const IrFunction *fn, const IrInstr *lock)
{
    const IrLoop *loop = lock->block->loop;
    for (uint32_t at = loop->header->index; at < loop->end; at++) {
        const IrInstr *release = last_release(fn->blocks.items[at], lock);
        if (release && release != lock)
            return true;
    }
    return false;
}

/* Each look at the lock takes the chip's mutex, which is not fair. Without ever longer pauses, those who wait
 * could keep it from the one who is to release. */
static void pause_before_retry(IrFunction *fn, const IrLoop *loop)
{
    enum { PAUSE, LEFT, LONGEST_PAUSE = 1024 };
    IrBuilder b = ir_before(fn, ir_preheader(loop)->last);
    ir_set(&b, PAUSE, ir_const(fn, 1));
    b = ir_before(fn, ir_split_edge(fn, ir_latch(loop), loop->header)->last);
    IrValue pause = ir_get(&b, PAUSE, IR_WORD);
    ir_set(&b, PAUSE, ir_opi(&b, IR_MIN, ir_opi(&b, IR_SHL, pause, 1), LONGEST_PAUSE));
    ir_end_repeat(&b, ir_repeat(&b, LEFT, pause));
    ir_promote_variables(fn);
}

static void enclose(IrFunction *fn, const IrInstr *lock, Blocks section, const bool *is_inside)
{
    /* Each way on gets an empty block, the back edge's first. */
    IrBlock *header = lock->block->loop->header;
    Blocks ways = {0};
    VEC_PUSH(fn->arena, ways, ir_split_edge(fn, header->preds.items[1], header));
    VEC_EACH (block, section)
        for (uint32_t i = 0; i < (*block)->succ_count; i++)
            if (!is_inside[(*block)->succ[i]->id] && (*block)->succ[i] != ways.items[0])
                VEC_PUSH(fn->arena, ways, ir_split_edge(fn, *block, (*block)->succ[i]));
    /* The section's values no longer dominate what follows it. */
    ir_pass_values_out(fn, is_inside);

    IrBlock *junction = ir_new_block(fn);
    IrBuilder dispatch = {fn, junction, NULL, lock->at};
    IrValue chosen = ir_get(&dispatch, fn->value_count, IR_WORD);
    for (uint32_t i = 0; i < ways.count; i++) {
        IrBlock *way = ways.items[i], *onward = ir_split_block(fn, way->first);
        IrBuilder b = {fn, way, NULL, lock->at};
        ir_set(&b, chosen->imm, ir_const(fn, i));
        ir_jump(&b, junction);
        IrBlock *next = i + 1 < ways.count ? ir_new_block(fn) : NULL;
        if (next)
            ir_branch(&dispatch, IR_BRANCH, ir_opi(&dispatch, IR_EQ, chosen, i), onward, next);
        else
            ir_jump(&dispatch, onward);
        dispatch.block = next;
    }
    ir_promote_variables(fn);
}

void enclose_locks(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_analyze_cfg(fn);
    IrInstrs locks = ir_collect_backward(fn, takes_lock);
    for (uint32_t i = 0; i < locks.count && i < MOST_LOCKS; i++) {
        ir_normalize_loops(fn);
        /* Each block may be split once, and each of its two edges too. */
        bool *is_inside = ARENA_NEW(fn->arena, bool, 6 * fn->block_count);
        Blocks section = find_section(fn, locks.items[i], is_inside);
        if (section.count)
            enclose(fn, locks.items[i], section, is_inside);
        ir_normalize_loops(fn);
        if (is_released_inside(fn, locks.items[i]) || is_polled(locks.items[i]->block->loop, locks.items[i]))
            pause_before_retry(fn, locks.items[i]->block->loop);
    }
    if (locks.count)
        ir_clean_up(fn);
}
