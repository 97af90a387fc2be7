/* Finds work for the delay slots of blocks that have too little of their own.
 *
 * Operations without effects rise from the blocks that follow, in the same loop, into a block whose branch
 * would otherwise be followed by nops. There they cost nothing, even on paths that do not need them.
 */
#include "codegen/phases.h"

#include "ir/cfg.h"

enum { BLOCKS_AHEAD = 16, OPERATIONS_AHEAD = 48 };

typedef struct {
    const IrBlock *block; /* that defines it; NULL for a constant */
    uint32_t phi;         /* that it flows into, or 0 */
    bool closes_loop;     /* that phi is a loop's */
    uint32_t last_reader; /* the index of the last block to use it, other than to compute its next value */
    uint32_t needed_by;   /* 1 + the index of a block whose branch depends on it */
} Origin;

static void survey(MachineFunction *fn, Origin *of)
{
    EACH_BLOCK (block, fn)
        VEC_EACH (phi, block->phis) {
            of[phi->dst].block = block->ir;
            for (uint32_t i = 0; i < block->ir->preds.count; i++) {
                Origin *operand = phi->src[i].kind == OPERAND_VALUE ? &of[phi->src[i].n] : &of[0];
                operand->phi = phi->dst;
                operand->closes_loop = block->ir->preds.items[i]->index >= block->ir->index;
                operand->last_reader = max_u32(operand->last_reader, block->ir->preds.items[i]->index);
            }
        }
    EACH_BLOCK (block, fn)
        VEC_EACH (op, block->ops) {
            of[op->dst].block = block->ir;
            EACH_USE (use, op)
                if (!op->dst || of[op->dst].phi != use->n)
                    of[use->n].last_reader = max_u32(of[use->n].last_reader, block->ir->index);
        }
}

/* In half instructions, since a move or a signal is likely to share one. */
static uint32_t size_of(const MachineOp *op)
{
    return op->kind == OP_RECEIVE || (machine_is_move(op) && !machine_units(op)) ? 1 : 2;
}

static uint32_t work_after_flags(const MachineBlock *block, Origin *of)
{
    uint32_t work = 0, stamp = block->ir->index + 1;
    bool flags_found = false;
    for (uint32_t i = block->ops.count - 1; i--;) {
        const MachineOp *op = &block->ops.items[i];
        bool needed = op->sets_flags || (flags_found && machine_reads_flags(op)) ||
                      (op->dst && of[op->dst].needed_by == stamp);
        flags_found |= op->sets_flags;
        work += needed || (!op->dst && !machine_has_effect(op)) ? 0 : size_of(op);
        EACH_USE (use, op)
            if (needed)
                of[use->n].needed_by = stamp;
    }
    return work;
}

static bool can_rise(const MachineOp *op, const IrBlock *to, const Origin *of)
{
    if (op->kind != OP_ALU || machine_has_effect(op) || op->cond != QPU_ALWAYS || op->port || op->rotation)
        return false;
    /* It would no longer be able to share the phi's register. */
    const Origin *result = &of[op->dst];
    if (result->phi && (!result->closes_loop || of[result->phi].last_reader > to->index))
        return false;
    EACH_USE (use, op)
        if (of[use->n].block && !ir_dominates(of[use->n].block, to))
            return false;
    return !machine_is_move(op);
}

static uint32_t take_from(MachineFunction *fn, MachineBlock *to, MachineBlock *from, uint32_t room,
                          Origin *of)
{
    MachineOp end = to->ops.items[--to->ops.count];
    for (uint32_t i = 0; room && i < min_u32(from->ops.count, OPERATIONS_AHEAD); i++) {
        MachineOp *op = &from->ops.items[i];
        if (!op->dst || !can_rise(op, to->ir, of))
            continue;
        room -= min_u32(room, size_of(op));
        of[op->dst].block = to->ir;
        VEC_PUSH(fn->arena, to->ops, *op);
        *op = machine_move(small_operand(0)); /* dead */
    }
    VEC_PUSH(fn->arena, to->ops, end);
    return room;
}

static bool repeats_loop(const IrBlock *block)
{
    const IrBlock *latch = ir_latch(block->loop);
    return latch->preds.count == 1 && latch->preds.items[0] == block && latch->first == latch->last;
}

void fill_holes(MachineFunction *fn)
{
    Arena scratch = {0};
    Origin *of = ARENA_NEW(&scratch, Origin, fn->values.count);
    survey(fn, of);
    EACH_BLOCK (block, fn) {
        if (!block->ir->loop || !block->frequency || machine_end(block)->kind != OP_BRANCH)
            continue;
        uint32_t room =
            2 * QPU_BRANCH_DELAY_SLOTS - min_u32(2 * QPU_BRANCH_DELAY_SLOTS, work_after_flags(block, of));
        uint32_t last = min_u32(block->ir->loop->end, block->ir->index + BLOCKS_AHEAD);
        for (MachineBlock *from = block + 1; room > 1 && from < fn->blocks + last; from++)
            if (from->frequency && from->ir->loop == block->ir->loop && ir_dominates(block->ir, from->ir))
                room = take_from(fn, block, from, room, of);
        if (repeats_loop(block->ir))
            machine_block(fn, block->ir->loop->header)->lent_slots = room / 2;
    }
    arena_free(&scratch);
}
