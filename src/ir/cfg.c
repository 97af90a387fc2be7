#include "ir/cfg.h"

#include "ir/builder.h"

enum { UNVISITED = -1 };

/* Leaves the reachable blocks in reverse postorder. */
static void order_blocks(IrFunction *fn, Arena *scratch)
{
    uint32_t total = fn->blocks.count, depth = 0, free_slots = total;
    assert(fn->blocks.items[0] && "a function has an entry");
    IrBlock **stack = ARENA_NEW(scratch, IrBlock *, total), **order = ARENA_NEW(scratch, IrBlock *, total);
    IR_EACH_BLOCK (block, fn) {
        block->index = (uint32_t)UNVISITED;
        block->loop = NULL;
    }
    /* While a block is on the stack, `index` counts the successors still to visit. */
    IrBlock *entry = stack[depth++] = fn->blocks.items[0];
    entry->index = entry->succ_count;
    while (depth) {
        IrBlock *top = stack[depth - 1];
        if (!top->index) {
            order[--free_slots] = stack[--depth];
            continue;
        }
        IrBlock *succ = top->succ[--top->index];
        if (succ->index == (uint32_t)UNVISITED) {
            succ->index = succ->succ_count;
            stack[depth++] = succ;
        }
    }
    IR_EACH_BLOCK (block, fn)
        while (block->index == (uint32_t)UNVISITED && block->succ_count)
            ir_remove_edge(block, block->succ[0]);
    fn->blocks.count = total - free_slots;
    for (uint32_t i = 0; i < fn->blocks.count; i++)
        (fn->blocks.items[i] = order[free_slots + i])->index = i;
}

/* Cooper, Harvey and Kennedy; one pass is enough in a reducible graph. The stamps keep a join with many
 * predecessors from climbing the same path again. */
static void find_dominators(IrFunction *fn, Arena *scratch)
{
    uint32_t count = fn->blocks.count;
    uint32_t *stamp = ARENA_NEW(scratch, uint32_t, count), *size = ARENA_NEW(scratch, uint32_t, count);
    IR_EACH_BLOCK (block, fn) {
        IrBlock *idom = NULL;
        VEC_EACH (pred, block->preds) {
            IrBlock *other = *pred;
            if (other->index >= block->index)
                continue;
            idom = idom ? idom : other;
            while (other != idom && !(other->index > idom->index && stamp[other->index] == block->index)) {
                IrBlock **deeper = other->index > idom->index ? &other : &idom;
                stamp[(*deeper)->index] = block->index;
                *deeper = (*deeper)->idom;
            }
        }
        block->idom = idom;
    }
    for (uint32_t i = count; i--;)
        if (fn->blocks.items[i]->idom)
            size[fn->blocks.items[i]->idom->index] += size[i] + 1;
    IR_EACH_BLOCK (block, fn) {
        /* `dom_leave` grows to its final value as the children take their numbers. */
        block->dom_enter = block->dom_leave = block->idom ? block->idom->dom_leave + 1 : 0;
        if (block->idom)
            block->idom->dom_leave += size[block->index] + 1;
    }
}

static void find_loop(IrFunction *fn, IrBlock *header, IrBlock **work)
{
    uint32_t count = 0;
    VEC_EACH (pred, header->preds)
        if ((*pred)->index >= header->index) {
            assert(ir_dominates(header, *pred) && "control flow must be reducible");
            work[count++] = *pred;
        }
    if (!count)
        return;
    IrLoop *loop = header->loop = ARENA_NEW(fn->arena, IrLoop, 1);
    loop->header = header;
    while (count) {
        IrBlock *block = work[--count];
        if (block->loop) {
            IrLoop *inner = block->loop;
            while (inner->parent)
                inner = inner->parent;
            if (inner == loop)
                continue;
            inner->parent = loop;
            loop->has_children = true;
            block = inner->header;
        } else {
            block->loop = loop;
        }
        VEC_EACH (pred, block->preds)
            work[count++] = *pred;
    }
}

/* Keeps the order among a loop's own blocks and its inner loops, but makes each loop one run. */
static void gather_loops(IrFunction *fn, Arena *scratch)
{
    uint32_t count = fn->blocks.count, next_outside = 0;
    uint32_t *size = ARENA_NEW(scratch, uint32_t, count), *place = ARENA_NEW(scratch, uint32_t, count);
    for (uint32_t i = count; i--;) {
        IrLoop *loop = fn->blocks.items[i]->loop;
        if (loop)
            size[loop->header->index]++;
        if (loop && loop->header->index == i && loop->parent)
            size[loop->parent->header->index] += size[i];
    }
    fn->loops.count = 0;
    IR_EACH_BLOCK (block, fn) {
        IrLoop *loop = block->loop;
        if (loop && loop->header == block) {
            uint32_t *next = loop->parent ? &loop->parent->end : &next_outside;
            loop->end = *next;
            *next += size[block->index];
            loop->depth = loop->parent ? loop->parent->depth + 1 : 1;
            VEC_PUSH(fn->arena, fn->loops, loop);
        }
        place[block->index] = loop ? loop->end++ : next_outside++;
    }
    IrBlock **old = arena_copy(scratch, fn->blocks.items, count * sizeof *old);
    for (uint32_t i = 0; i < count; i++)
        (fn->blocks.items[place[i]] = old[i])->index = place[i];
}

void ir_analyze_cfg(IrFunction *fn)
{
    Arena scratch = {0};
    order_blocks(fn, &scratch);
    find_dominators(fn, &scratch);
    IrBlock **work = ARENA_NEW(&scratch, IrBlock *, 4 * fn->blocks.count);
    for (uint32_t i = fn->blocks.count; i--;)
        find_loop(fn, fn->blocks.items[i], work);
    gather_loops(fn, &scratch);
    arena_free(&scratch);
}

IrBlock *ir_funnel_edges(IrFunction *fn, IrBlock *block, const bool *moves)
{
    IrBlock *funnel = ir_new_block(fn);
    uint32_t total = block->preds.count, kept = 0;
    funnel->index = (uint32_t)UNVISITED;
    for (uint32_t i = 0; i < total; i++) {
        IrBlock *pred = block->preds.items[i];
        if (moves[i]) {
            pred->succ[pred->succ[0] != block] = funnel;
            VEC_PUSH(fn->arena, funnel->preds, pred);
        } else {
            block->preds.items[kept++] = pred;
        }
    }
    block->preds.count = kept;
    IR_EACH_PHI (phi, block) {
        IrInstr *merged = ir_new_phi(fn, funnel, phi->type);
        merged->src_count = phi->src_count = 0;
        merged->uniform = phi->uniform;
        for (uint32_t i = 0; i < total; i++) {
            IrInstr *to = moves[i] ? merged : phi;
            to->src[to->src_count++] = phi->src[i];
        }
        phi->src[phi->src_count++] = merged;
    }
    VEC_PUSH(fn->arena, block->preds, funnel);
    funnel->succ[funnel->succ_count++] = block;
    ir_leaf(&(IrBuilder){fn, funnel, NULL, block->first->at}, IR_JUMP, 0);
    return funnel;
}

/* The header's back edges, or its entries. */
static void funnel_edges(IrFunction *fn, IrLoop *loop, bool back_edges)
{
    IrBlock *header = loop->header;
    bool *moves = ARENA_NEW(fn->arena, bool, header->preds.count);
    for (uint32_t i = 0; i < header->preds.count; i++)
        moves[i] = ir_loop_contains(loop, header->preds.items[i]) == back_edges;
    ir_funnel_edges(fn, header, moves);
}

static void swap_first_preds(IrBlock *block)
{
    IrBlock *first = block->preds.items[0];
    block->preds.items[0] = block->preds.items[1];
    block->preds.items[1] = first;
    IR_EACH_PHI (phi, block) {
        IrValue value = phi->src[0];
        phi->src[0] = phi->src[1];
        phi->src[1] = value;
    }
}

void ir_normalize_loops(IrFunction *fn)
{
    ir_analyze_cfg(fn);
    uint32_t blocks_before = fn->blocks.count;
    VEC_EACH (each, fn->loops) {
        IrLoop *loop = *each;
        uint32_t latches = 0, entries = 0;
        VEC_EACH (pred, loop->header->preds)
            ++*(ir_loop_contains(loop, *pred) ? &latches : &entries);
        if (entries > 1)
            funnel_edges(fn, loop, false);
        if (latches > 1)
            funnel_edges(fn, loop, true);
        else if (ir_loop_contains(loop, ir_preheader(loop)))
            swap_first_preds(loop->header);
        if (ir_preheader(loop)->succ_count > 1)
            ir_split_edge(fn, ir_preheader(loop), loop->header);
    }
    if (fn->blocks.count != blocks_before)
        ir_analyze_cfg(fn);
}

void ir_split_critical_edges(IrFunction *fn)
{
    IR_EACH_BLOCK (block, fn)
        for (uint32_t i = 0; block->succ_count == 2 && i < 2; i++)
            if (block->succ[i]->preds.count > 1)
                ir_split_edge(fn, block, block->succ[i]);
    ir_analyze_cfg(fn);
}
