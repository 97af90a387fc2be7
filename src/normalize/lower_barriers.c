/* Gives local memory its addresses in RAM, and turns barriers into waits.
 *
 * Only the TMU loads any pattern quickly, but it would return stale data from a line that was stored to
 * after it was first fetched. So each group starts in a block that nothing has fetched, and a barrier copies
 * the block to a fresh one if it may have been fetched and is being written. When the blocks run out, the
 * team suspends itself, since only the host can clear the caches. A kernel with a few regular loads does
 * better to stay in one block and read it by DMA.
 *
 * Needs: masked code.  Leaves: no barriers.
 */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/optimize.h"
#include "ir/shape.h"
#include "normalize/dma.h"
#include "normalize/local_liveness.h"
#include "normalize/passes.h"
#include "normalize/rounds.h"

enum { BLOCK, COPIED, BALLOT };
enum { MOST_DMA_LOADS = 4 };

/* Seen from a point in a round: what may happen before or after it. */
enum {
    STORES = 1,  /* on this side of the nearest barrier */
    FETCHES = 2, /* looking back, since the block last moved; looking ahead, at all */
};

typedef struct {
    const VariantRules *rules;
    const IrBlock *round; /* its first block */
    const bool *is_live;
    uint8_t *behind, *ahead; /* by barrier */
} Phases;

static bool is_fetch(const IrInstr *instr)
{
    return is_local_access(instr) && instr->op == IR_LOAD && !instr->access.coherent;
}

static uint8_t action_of(const IrInstr *instr)
{
    return is_fetch(instr) ? FETCHES : is_local_access(instr) && instr->op != IR_LOAD ? STORES : 0;
}

static bool moves_if_fetched(const Phases *p, const IrInstr *barrier)
{
    return (p->behind[barrier->id] | p->ahead[barrier->id]) & STORES && p->ahead[barrier->id] & FETCHES;
}

static bool moves(const Phases *p, const IrInstr *barrier)
{
    return p->behind[barrier->id] & FETCHES && moves_if_fetched(p, barrier);
}

static bool look_ahead(Phases *p, const IrFunction *fn, uint8_t *at_start)
{
    bool changed = false;
    for (uint32_t i = fn->blocks.count; i--;) {
        const IrBlock *block = fn->blocks.items[i];
        uint8_t seen = 0;
        for (uint32_t j = 0; j < block->succ_count; j++)
            seen |= block->succ[j] == p->round ? 0 : at_start[block->succ[j]->index];
        for (const IrInstr *instr = block->last; instr; instr = instr->prev) {
            if (instr->op == IR_BARRIER)
                p->ahead[instr->id] = seen;
            seen = instr->op == IR_BARRIER ? seen & FETCHES : seen | action_of(instr);
        }
        changed |= seen != at_start[i];
        at_start[i] = seen;
    }
    return changed;
}

static bool look_behind(Phases *p, const IrFunction *fn, uint8_t *at_end)
{
    bool changed = false;
    IR_EACH_BLOCK (block, fn) {
        uint8_t seen = 0;
        VEC_EACH (pred, block->preds)
            seen |= block == p->round ? 0 : at_end[(*pred)->index];
        IR_EACH_INSTR (instr, block) {
            if (instr->op == IR_BARRIER) {
                p->behind[instr->id] |= seen;
                seen &= moves_if_fetched(p, instr) ? 0 : FETCHES;
            }
            seen |= action_of(instr);
        }
        changed |= seen & ~at_end[block->index];
        at_end[block->index] |= seen;
    }
    return changed;
}

static void find_phases(Phases *p, const IrFunction *fn)
{
    p->behind = ARENA_NEW(fn->arena, uint8_t, fn->value_count);
    p->ahead = ARENA_NEW(fn->arena, uint8_t, fn->value_count);
    uint8_t *at_start = ARENA_NEW(fn->arena, uint8_t, fn->blocks.count);
    uint8_t *at_end = ARENA_NEW(fn->arena, uint8_t, fn->blocks.count);
    while (look_ahead(p, fn, at_start))
        continue;
    while (look_behind(p, fn, at_end))
        continue;
}

static bool dma_is_cheaper(IrFunction *fn, const Phases *p, IrInstrs fetches, IrInstrs barriers)
{
    uint32_t deepest_move = 0;
    VEC_EACH (barrier, barriers)
        if (moves(p, *barrier) && p->is_live[(*barrier)->id] &&
            ir_loop_depth((*barrier)->block) > deepest_move)
            deepest_move = ir_loop_depth((*barrier)->block);
    if (!deepest_move || fetches.count > MOST_DMA_LOADS * p->rules->vectors)
        return !fetches.count;
    IrShapes shapes = ir_find_shapes(fn);
    VEC_EACH (fetch, fetches) {
        int32_t stride = ir_stride(shapes, (*fetch)->src[0]);
        if ((stride && stride != (*fetch)->access.bytes) || ir_loop_depth((*fetch)->block) > deepest_move)
            return false;
    }
    return true;
}

static IrValue next_block(IrBuilder *b)
{
    IrValue pitch = ir_opi(b, IR_ADD, ir_input(b, INPUT_LOCAL_BYTES, 0), VARIANT_LOCAL_GAP);
    IrValue next = ir_op2(b, IR_ADD, ir_get(b, BLOCK, IR_WORD), pitch);
    ir_set(b, BLOCK, next);
    IrIf used_up = ir_if(b, IR_BRANCH, ir_op2(b, IR_EQ, next, ir_input(b, INPUT_LOCAL_END, 0)), true);
    ir_leaf(b, IR_CALL, ROUTINE_SUSPEND);
    ir_set(b, BLOCK, ir_input(b, INPUT_LOCAL_START, 0));
    ir_end_if(b, &used_up);
    return ir_get(b, BLOCK, IR_WORD);
}

/* The members of the team copy its pieces in turn. */
static void move_block(IrBuilder *b, const VariantRules *rules)
{
    IrValue from = ir_get(b, BLOCK, IR_WORD), to = next_block(b), bytes = ir_input(b, INPUT_LOCAL_BYTES, 0);
    IrValue members = team_size(b, rules);
    IrValue member = ir_is_const(members, 1) ? ir_const(b->fn, 0) : ir_input(b, INPUT_MEMBER, 0);
    IrValue offset = ir_opi(b, IR_IMUL, member, VARIANT_COPY_BYTES);
    ir_set(b, COPIED, offset);
    IrIf has_piece = ir_if(b, IR_BRANCH, ir_op2(b, IR_ULT, offset, bytes), false);
    IrBlock *loop = ir_do(b);
    DmaShape piece = {VARIANT_COPY_BYTES / 64, IR_LANES, .bytes = 4};
    offset = ir_get(b, COPIED, IR_WORD);
    dma_load(b, piece, ir_op2(b, IR_ADD, from, offset));
    dma_store(b, piece, NULL, ir_op2(b, IR_ADD, to, offset));
    offset = ir_op2(b, IR_ADD, offset, ir_opi(b, IR_IMUL, members, VARIANT_COPY_BYTES));
    ir_set(b, COPIED, offset);
    ir_while(b, loop, IR_BRANCH, ir_op2(b, IR_ULT, offset, bytes));
    ir_end_if(b, &has_piece);
}

static IrValue add_block_address(IrBuilder *b, IrInstr *instr, void *context)
{
    (void)context;
    if (is_local_access(instr)) {
        IrValue origin = ir_opi(b, IR_SUB, ir_get(b, BLOCK, IR_WORD), VARIANT_POINTER_BIAS);
        instr->src[0] = ir_op2(b, IR_ADD, instr->src[0], origin);
    }
    return NULL;
}

static void lower_votes(IrFunction *fn, const VariantRules *rules)
{
    IrBuilder b = ir_before(fn, fn->blocks.items[0]->first);
    ir_set(&b, BALLOT, ir_const(fn, 0));
    IrInstrs votes = ir_collect_op(fn, IR_VOTE);
    VEC_EACH (each, votes) {
        IrInstr *vote = *each;
        b = ir_before(fn, vote);
        IrValue ballot = ir_opi(&b, IR_ADD, ir_get(&b, BALLOT, IR_WORD), 1);
        ir_set(&b, BALLOT, ballot);
        ir_replace(vote, team_vote(&b, rules, vote->src[0], ballot, VOTES_TO_ENTER));
    }
}

void lower_barriers(IrFunction *fn, Lowering *lowering)
{
    VariantRules *rules = &lowering->rules;
    if (!variant_counts_groups(rules))
        return;
    ir_hoist_invariants(fn);
    IrInstr *rounds = rounds_counter(fn);
    Phases p = {.rules = rules, .round = rounds ? rounds->block : NULL};
    IrInstrs barriers = ir_collect_op(fn, IR_BARRIER), fetches = ir_collect_backward(fn, is_fetch);
    find_phases(&p, fn);
    p.is_live = find_live_local_memory(fn, p.round);
    bool stays = dma_is_cheaper(fn, &p, fetches, barriers);
    if (!stays)
        rules->local_place = LOCAL_IN_FRESH_BLOCKS;
    VEC_EACH (fetch, fetches)
        (*fetch)->access.coherent = stays;

    ir_rewrite_each(fn, add_block_address, NULL);
    IrBuilder b = ir_before(fn, fn->blocks.items[0]->first);
    ir_set(&b, BLOCK, ir_input(&b, INPUT_LOCAL_START, 0));
    VEC_EACH (each, barriers) {
        b = ir_before(fn, *each);
        if (!stays && moves(&p, *each) && !p.is_live[(*each)->id]) {
            next_block(&b);
        } else if (!stays && moves(&p, *each)) {
            if (p.behind[(*each)->id] & STORES)
                team_sync(&b, rules);
            move_block(&b, rules);
        }
        team_sync(&b, rules);
        ir_remove(*each);
    }
    if (!stays && p.round) {
        b = ir_before(fn, ir_after_phis(p.round));
        next_block(&b);
    }
    lower_votes(fn, rules);
    ir_promote_variables(fn);
    ir_clean_up(fn);
}
