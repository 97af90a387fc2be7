/* Gives the IR the shape that the later phases rely on.
 *
 * Leaves: no unused pure value; inputs first; each call last in its block; no phi with one operand; loops
 * normalized; no critical edge; a block that only cold ones lead to is cold.
 */
#include "codegen/phases.h"

#include "ir/builder.h"
#include "ir/cfg.h"

static void drop_unused(IrFunction *fn)
{
    Arena scratch = {0};
    bool *needed = ARENA_NEW(&scratch, bool, fn->value_count);
    IrValue *work = ARENA_NEW(&scratch, IrValue, fn->value_count);
    uint32_t count = 0;
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INSTR (instr, block)
            if (ir_is(instr, IR_EFFECT)) {
                needed[instr->id] = true;
                work[count++] = instr;
            }
    while (count) {
        IrValue value = work[--count];
        for (uint32_t i = 0; i < value->src_count; i++)
            if (!needed[value->src[i]->id]) {
                needed[value->src[i]->id] = true;
                work[count++] = value->src[i];
            }
    }
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INSTR (instr, block)
            if (!needed[instr->id])
                ir_remove(instr);
    arena_free(&scratch);
}

static void hoist_inputs(IrBlock *entry)
{
    IrInstr *first_other = NULL;
    IR_EACH_INSTR (instr, entry) {
        if (instr->op != IR_INPUT) {
            first_other = first_other ? first_other : instr;
        } else if (first_other) {
            ir_remove(instr);
            ir_insert(instr, entry, first_other);
        }
    }
}

/* From the end, so that no instruction changes block twice. */
static void split_at_calls(IrFunction *fn, IrBlock *block)
{
    for (IrInstr *instr = block->last; instr; instr = instr->prev)
        if (instr->op == IR_CALL) {
            IrBlock *rest = ir_split_block(fn, instr->next);
            ir_jump(&(IrBuilder){fn, block, NULL, instr->at}, rest);
        }
}

static void spread_coldness(IrFunction *fn)
{
    IR_EACH_BLOCK (block, fn) {
        bool reached_hot = !block->preds.count;
        VEC_EACH (pred, block->preds)
            reached_hot |= (*pred)->index < block->index && !(*pred)->cold;
        block->cold = block->preds.count && (block->cold || !reached_hot);
    }
}

void prepare_blocks(MachineFunction *machine)
{
    IrFunction *fn = machine->ir;
    ir_normalize_loops(fn);
    IR_EACH_BLOCK (block, fn)
        if (block->preds.count == 1)
            IR_EACH_PHI (phi, block)
                ir_replace(phi, ir_current(phi->src[0]));
    ir_resolve(fn);
    drop_unused(fn);
    hoist_inputs(fn->blocks.items[0]);
    IR_EACH_BLOCK (block, fn)
        split_at_calls(fn, block);
    ir_split_critical_edges(fn);
    spread_coldness(fn);
}
