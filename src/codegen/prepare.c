/* Gives the IR the shape that the later phases rely on.
 *
 * Leaves: no unused pure value; inputs first; each call last in its block; no phi with only one source; loops
 * normalized; no critical edge; a block that only cold ones lead to is cold.
 */
#include "codegen/phases.h"

#include "ir/builder.h"
#include "ir/cfg.h"
#include "ir/optimize.h"

static bool has_one_source(IrValue phi)
{
    for (uint32_t i = 1; i < phi->src_count; i++)
        if (ir_current(phi->src[i]) != ir_current(phi->src[0]))
            return false;
    return true;
}

/* x + (c ? k : 0) is one conditional addition. */
static IrValue fold_into_select(IrBuilder *b, IrInstr *instr, void *context)
{
    const uint32_t *uses = context;
    if (instr->op != IR_ADD && instr->op != IR_SUB && instr->op != IR_OR && instr->op != IR_XOR)
        return NULL;
    for (int i = 1; i >= (instr->op == IR_SUB); i--) {
        IrValue choice = instr->src[i], kept = instr->src[!i];
        if (choice->op != IR_SELECT || choice->block != instr->block || kept->op == IR_CONST)
            continue;
        bool zero_first = ir_is_const(choice->src[1], 0);
        if (!zero_first && !ir_is_const(choice->src[2], 0))
            continue;
        /* No select made here has a constant operand, so `uses` covers this one. */
        if (uses[choice->id] != 1)
            continue;
        IrValue changed = IR_EMIT(b, instr->op, 0, kept, choice->src[1 + zero_first]);
        IrValue made = IR_EMIT(b, IR_SELECT, 0, choice->src[0], zero_first ? kept : changed,
                               zero_first ? changed : kept);
        made->uniform = changed->uniform = instr->uniform;
        return made;
    }
    return NULL;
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

static bool is_edge(const IrBlock *block)
{
    return block->first == block->last && block->succ_count == 1 && block->preds.count == 1;
}

/* Some lane is usually active, and a loop usually runs: an edge that skips such code goes out of line. */
static void cool_bypasses(IrFunction *fn)
{
    IR_EACH_BLOCK (block, fn)
        for (uint32_t i = 0; block->succ_count == 2 && i < 2; i++) {
            IrBlock *bypass = block->succ[i], *other = block->succ[!i];
            if (!is_edge(bypass) || bypass->loop != block->loop || bypass->succ[0]->index <= block->index ||
                other->cold || other->loop != block->loop)
                continue;
            bool enters_loop = other->succ_count == 1 && ir_loop_depth(other->succ[0]) > ir_loop_depth(block);
            bypass->cold |= enters_loop || (i == 1 && block->last->op == IR_BRANCH_ANY && !is_edge(other));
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
        IR_EACH_PHI (phi, block)
            if (has_one_source(phi))
                ir_replace(phi, ir_current(phi->src[0]));
    ir_resolve(fn);
    ir_rewrite_each(fn, fold_into_select, ir_count_uses(fn));
    ir_remove_dead_code(fn);
    hoist_inputs(fn->blocks.items[0]);
    IR_EACH_BLOCK (block, fn)
        split_at_calls(fn, block);
    ir_split_critical_edges(fn);
    spread_coldness(fn);
    cool_bypasses(fn);
}
