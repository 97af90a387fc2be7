/* Each edge has the set of items that may take it; at an unknown branch they take both. A value changes only
 * for the items that run its block, so each keeps its own result of a loop. Once unknown, it stays so. */
#include "normalize/rehearsal.h"

#include "ir/cfg.h"
#include "ir/simplify.h"
#include "normalize/passes.h"

#include <string.h>

typedef struct {
    Rehearsal *result;
    const IrFunction *fn;
    uint32_t items;
    bool *is_unknown; /* by id */
    bool *edges;      /* by block index, successor, then item */
    bool *may_run;    /* the block at hand, by item */
} Run;

static bool *edge_set(const Run *run, const IrBlock *from, const IrBlock *to)
{
    return run->edges + (size_t)(2 * from->index + (from->succ[0] != to)) * run->items;
}

static uint32_t *new_table(Run *run)
{
    return ARENA_NEW(&run->result->arena, uint32_t, run->items);
}

static const uint32_t *table_of(Run *run, IrValue value)
{
    uint32_t **table = &run->result->values[value->id];
    if (value->op == IR_CONST && !*table) {
        *table = new_table(run);
        for (uint32_t item = 0; item < run->items; item++)
            (*table)[item] = value->imm;
    }
    return *table;
}

/* `words` is NULL if the value is unknown. */
static void assign(Run *run, IrValue value, const uint32_t *words)
{
    uint32_t **table = &run->result->values[value->id];
    if (!words || run->is_unknown[value->id]) {
        run->is_unknown[value->id] = true;
        *table = NULL;
        return;
    }
    *table = *table ? *table : new_table(run);
    for (uint32_t item = 0; item < run->items; item++)
        (*table)[item] = run->may_run[item] ? words[item] : (*table)[item];
}

static bool compute_id(const Run *run, uint32_t dimension, uint32_t *words)
{
    const uint32_t *group = run->result->group;
    uint32_t unit = (dimension > 0 ? group[0] : 1) * (dimension > 1 ? group[1] : 1);
    for (uint32_t item = 0; item < run->items; item++)
        words[item] = item / unit % group[dimension];
    return true;
}

static bool compute(Run *run, const IrInstr *instr, uint32_t *words)
{
    if (instr->op == IR_LANE || instr->op == IR_LOCAL_ID)
        return compute_id(run, instr->imm, words);
    if (!ir_is(instr, IR_PURE) || !instr->src_count)
        return false;
    const uint32_t *first = table_of(run, instr->src[0]),
                   *last = table_of(run, instr->src[instr->src_count - 1]);
    const uint32_t *chosen = instr->op == IR_SELECT ? table_of(run, instr->src[1]) : first;
    if (!first || !last || !chosen)
        return false;
    for (uint32_t item = 0; item < run->items; item++) {
        if (instr->op == IR_SELECT)
            words[item] = first[item] ? chosen[item] : last[item];
        else if (run->may_run[item] && !ir_fold(instr->op, first[item], last[item], &words[item]))
            return false;
    }
    return true;
}

static bool compute_phi(Run *run, const IrInstr *phi, uint32_t *words)
{
    bool is_set[BLOB_MAX_GROUP_SIZE] = {0};
    for (uint32_t i = 0; i < phi->src_count; i++) {
        const bool *comes = edge_set(run, phi->block->preds.items[i], phi->block);
        const uint32_t *table = table_of(run, phi->src[i]);
        for (uint32_t item = 0; item < run->items && phi->src[i]->op != IR_UNDEF; item++) {
            if (!comes[item])
                continue;
            if (!table || (is_set[item] && words[item] != table[item]))
                return false;
            words[item] = table[item];
            is_set[item] = true;
        }
    }
    for (uint32_t item = 0; item < run->items; item++)
        if (run->may_run[item] && !is_set[item])
            return false;
    return true;
}

static bool is_followed(const Run *run, const IrLoop *loop)
{
    return run->result->is_followed && run->result->is_followed[loop->header->index];
}

/* Takes the items off the edges that lead here, and sets the phis, all at once. Returns whether any came. */
static bool enter(Run *run, const IrBlock *block)
{
    memset(run->may_run, !block->preds.count, run->items);
    VEC_EACH (pred, block->preds)
        for (uint32_t item = 0; item < run->items; item++)
            run->may_run[item] |= edge_set(run, *pred, block)[item];
    if (!memchr(run->may_run, true, run->items))
        return false;
    bool is_opaque = block->loop && block->loop->header == block && !is_followed(run, block->loop);
    VEC(uint32_t *) results = {0};
    IR_EACH_PHI (phi, block) {
        uint32_t words[BLOB_MAX_GROUP_SIZE] = {0};
        bool is_known = !is_opaque && !run->is_unknown[phi->id] && compute_phi(run, phi, words);
        VEC_PUSH(&run->result->arena, results,
                 is_known ? arena_copy(&run->result->arena, words, run->items * sizeof *words) : NULL);
    }
    IrInstr *phi = block->first;
    VEC_EACH (result, results) {
        assign(run, phi, *result);
        phi = phi->next;
    }
    VEC_EACH (pred, block->preds)
        memset(edge_set(run, *pred, block), false, run->items);
    return true;
}

static bool leaves_followed_loop(const Run *run, const IrBlock *from, const IrBlock *to)
{
    for (const IrLoop *loop = from->loop; loop && !ir_loop_contains(loop, to); loop = loop->parent)
        if (is_followed(run, loop))
            return true;
    return false;
}

/* A loop that runs only once here may in truth run on, and leave by any exit. But then that exit's test
 * depends on a phi, and is unknown. */
static bool leave(Run *run, const IrBlock *block)
{
    const uint32_t *truth = block->succ_count == 2 ? table_of(run, block->last->src[0]) : NULL;
    bool in_any = false;
    for (uint32_t item = 0; truth && block->last->op == IR_BRANCH_ANY && item < run->items; item++)
        in_any |= truth[item] != 0;
    for (uint32_t i = 0; i < block->succ_count; i++) {
        if (!truth && leaves_followed_loop(run, block, block->succ[i]))
            return false;
        bool *goes = edge_set(run, block, block->succ[i]);
        for (uint32_t item = 0; item < run->items; item++)
            goes[item] |= run->may_run[item] && (!truth || (in_any || truth[item]) == !i);
    }
    return true;
}

static bool note_visit(Run *run, IrInstr *access)
{
    Arena *arena = &run->result->arena;
    const uint32_t *addresses = table_of(run, access->src[0]);
    if (addresses)
        VEC_PUSH(arena, run->result->visits,
                 (LocalVisit){access, arena_copy(arena, addresses, run->items * sizeof *addresses),
                              arena_copy(arena, run->may_run, run->items)});
    return addresses;
}

static bool run_block(Run *run, const IrBlock *block)
{
    if (!enter(run, block))
        return true;
    uint32_t words[BLOB_MAX_GROUP_SIZE] = {0};
    for (IrInstr *instr = ir_after_phis(block); instr != block->last; instr = instr->next) {
        if (++run->result->steps > run->result->most_steps ||
            (is_local_access(instr) && !note_visit(run, instr)))
            return false;
        run->result->barriers += instr->op == IR_BARRIER;
        assign(run, instr, !run->is_unknown[instr->id] && compute(run, instr, words) ? words : NULL);
    }
    return ++run->result->steps <= run->result->most_steps && leave(run, block);
}

static bool run_blocks(Run *run, const IrLoop *scope, uint32_t first, uint32_t end);

static bool run_loop(Run *run, const IrLoop *loop)
{
    bool *again = edge_set(run, ir_latch(loop), loop->header);
    uint32_t trips = 0, *most = &run->result->trips[loop->header->index];
    do {
        if (!run_blocks(run, loop, loop->header->index, loop->end))
            return false;
        *most = max_u32(*most, ++trips);
    } while (is_followed(run, loop) && memchr(again, true, run->items));
    memset(again, false, run->items);
    return true;
}

static bool run_blocks(Run *run, const IrLoop *scope, uint32_t first, uint32_t end)
{
    for (uint32_t at = first; at < end;) {
        const IrBlock *block = run->fn->blocks.items[at];
        if (!(block->loop == scope ? run_block(run, block) : run_loop(run, block->loop)))
            return false;
        at = block->loop == scope ? at + 1 : block->loop->end;
    }
    return true;
}

bool rehearse(Rehearsal *rehearsal, const IrFunction *fn)
{
    Arena *arena = &rehearsal->arena;
    Run run = {rehearsal, fn, rehearsal_items(rehearsal),
               .is_unknown = ARENA_NEW(arena, bool, fn->value_count)};
    run.edges = ARENA_NEW(arena, bool, 2 * fn->blocks.count * run.items);
    run.may_run = ARENA_NEW(arena, bool, run.items);
    rehearsal->values = ARENA_NEW(arena, uint32_t *, fn->value_count);
    rehearsal->trips = ARENA_NEW(arena, uint32_t, fn->blocks.count);
    return run_blocks(&run, NULL, 0, fn->blocks.count);
}
