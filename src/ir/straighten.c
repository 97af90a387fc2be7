/* Removes branches that cost more than they save: each takes four instruction slots. */
#include "ir/builder.h"
#include "ir/cfg.h"
#include "ir/optimize.h"

enum { MOST_SPECULATED = 5 };

static void make_jump(IrBlock *block)
{
    block->last->op = IR_JUMP;
    block->last->imm = block->last->src_count = 0;
}

static bool fold_branch(IrBlock *block)
{
    IrValue truth = ir_current(block->last->src[0]);
    if (truth->op != IR_CONST && truth->op != IR_UNDEF)
        return false;
    ir_remove_edge(block, block->succ[truth->imm]);
    make_jump(block);
    return true;
}

static IrBlock *end_of_arm(IrBlock *arm)
{
    return arm->preds.count == 1 && arm->succ_count == 1 ? arm->succ[0] : arm;
}

/* Adds the arm's instructions to `cost`; false if one of them must not run unasked. */
static bool can_speculate(const IrBlock *arm, uint32_t *cost)
{
    for (IrInstr *instr = arm->first; instr != arm->last && *cost <= MOST_SPECULATED; instr = instr->next) {
        if (!ir_is(instr, IR_PURE) || ir_is(instr, IR_HIGH))
            return false;
        ++*cost;
    }
    return true;
}

static void move_body(IrBlock *from, IrBlock *to, IrInstr *before)
{
    IR_EACH_INSTR (instr, from) {
        if (instr->op == IR_PHI) {
            ir_replace(instr, instr->src[0]);
        } else if (instr != from->last || !before) {
            ir_remove(instr);
            ir_insert(instr, to, before);
        }
    }
}

static bool branch_to_select(IrFunction *fn, IrBlock *block)
{
    IrBlock *yes = block->succ[0], *no = block->succ[1];
    IrBlock *join = end_of_arm(yes) == no ? no : end_of_arm(no) == yes ? yes : end_of_arm(yes);
    uint32_t cost = 0;
    if (join == block || (no != join && end_of_arm(no) != join))
        return false;
    if ((yes != join && !can_speculate(yes, &cost)) || (no != join && !can_speculate(no, &cost)))
        return false;
    uint32_t from_yes = ir_pred_index(join, yes == join ? block : yes);
    uint32_t from_no = ir_pred_index(join, no == join ? block : no);
    IR_EACH_PHI (phi, join) {
        bool differs = ir_current(phi->src[from_yes]) != ir_current(phi->src[from_no]);
        cost += !differs ? 0 : block->last->op == IR_BRANCH ? 1 : MOST_SPECULATED + 1;
    }
    if (cost > MOST_SPECULATED)
        return false;
    for (uint32_t i = 0; i < 2; i++)
        if (block->succ[i] != join)
            move_body(block->succ[i], block, block->last);
    IrBuilder b = ir_before(fn, block->last);
    IR_EACH_PHI (phi, join)
        phi->src[from_yes] = ir_select(&b, block->last->src[0], phi->src[from_yes], phi->src[from_no]);
    if (no != join)
        ir_remove_edge(no, join);
    ir_remove_edge(block, no);
    make_jump(block);
    return true;
}

static bool absorb_successor(IrBlock *block)
{
    IrBlock *next = block->succ[0];
    if (next->preds.count != 1 || next == block)
        return false;
    ir_remove(block->last);
    move_body(next, block, NULL);
    block->succ_count = next->succ_count;
    for (uint32_t i = 0; i < 2; i++)
        block->succ[i] = next->succ[i];
    for (uint32_t i = 0; i < block->succ_count; i++)
        block->succ[i]->preds.items[ir_pred_index(block->succ[i], next)] = block;
    next->succ_count = next->preds.count = 0;
    return true;
}

/* Lets the one predecessor of an empty block go straight on. */
static bool bypass(IrBlock *block)
{
    if (block->first != block->last || block->preds.count != 1)
        return false;
    IrBlock *pred = block->preds.items[0], *next = block->succ[0];
    if (pred->succ[0] == next || pred->succ[1] == next)
        return false;
    pred->succ[pred->succ[0] != block] = next;
    next->preds.items[ir_pred_index(next, block)] = pred;
    block->succ_count = block->preds.count = 0;
    return true;
}

bool ir_straighten(IrFunction *fn)
{
    bool values_changed = false, moved = false;
    IR_EACH_BLOCK (block, fn)
        values_changed |= block->succ_count == 2 && fold_branch(block);
    if (values_changed)
        ir_analyze_cfg(fn);
    IR_EACH_BLOCK (block, fn) {
        for (bool progress = true; progress; moved |= progress) {
            if (block->succ_count == 2)
                values_changed |= progress = branch_to_select(fn, block);
            else
                progress = block->succ_count == 1 && (absorb_successor(block) || bypass(block));
        }
    }
    if (moved) {
        ir_resolve(fn);
        ir_analyze_cfg(fn);
    }
    return values_changed || moved;
}
