/* Loop-invariant code motion, which here includes the loop over work-items. */
#include "ir/cfg.h"
#include "ir/optimize.h"

/* Each value that leaves a loop holds a register through it. Past this many, only long work is moved. */
enum { MOST_CHEAP_VALUES = 40 };

typedef struct {
    IrLoop *left;   /* the outermost loop that it can leave */
    uint32_t work;  /* a rough count of the instructions that leave with it */
    bool is_needed; /* by another value that moves */
} Motion;

static bool is_available_before(const IrLoop *loop, IrValue value, const Motion *motion)
{
    const IrLoop *left = motion[value->id].left;
    return !ir_loop_contains(loop, value->block) || (left && left->depth <= loop->depth);
}

static Motion find_motion(const IrInstr *instr, const Motion *motion)
{
    Motion found = {.work = ir_is(instr, IR_HIGH) ? 8 : 1};
    for (IrLoop *loop = instr->block->loop; loop; loop = loop->parent) {
        for (uint32_t i = 0; i < instr->src_count; i++)
            if (!is_available_before(loop, instr->src[i], motion))
                return found;
        found.left = loop;
    }
    return found;
}

static bool is_worth_moving(const IrInstr *instr, const Motion *motion, uint32_t *moved)
{
    /* Testing a kept truth value costs as much as one comparison. */
    if (instr->type == IR_BOOL && instr->op != IR_BAND && instr->op != IR_BOR)
        return false;
    return ++moved[motion->left->header->index] <= MOST_CHEAP_VALUES || motion->work >= 4;
}

void ir_hoist_invariants(IrFunction *fn)
{
    ir_normalize_loops(fn);
    Arena scratch = {0};
    Motion *motion = ARENA_NEW(&scratch, Motion, fn->value_count);
    uint32_t *moved = ARENA_NEW(&scratch, uint32_t, fn->blocks.count);
    VEC(IrInstr *) candidates = {0};
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INSTR (instr, block) {
            if (block->cold || !ir_is(instr, IR_PURE))
                continue;
            Motion *own = &motion[instr->id];
            *own = find_motion(instr, motion);
            for (uint32_t i = 0; own->left && i < instr->src_count; i++)
                if (motion[instr->src[i]->id].left == own->left && own->work < 8)
                    own->work += motion[instr->src[i]->id].work;
            if (own->left)
                VEC_PUSH(&scratch, candidates, instr);
        }
    }
    for (uint32_t at = candidates.count; at--;) {
        IrInstr *instr = candidates.items[at];
        Motion *own = &motion[instr->id];
        own->is_needed = own->is_needed || is_worth_moving(instr, own, moved);
        for (uint32_t i = 0; own->is_needed && i < instr->src_count; i++)
            motion[instr->src[i]->id].is_needed = true;
    }
    VEC_EACH (instr, candidates) {
        if (motion[(*instr)->id].is_needed) {
            IrBlock *preheader = ir_preheader(motion[(*instr)->id].left);
            ir_remove(*instr);
            ir_insert(*instr, preheader, preheader->last);
        }
    }
    arena_free(&scratch);
}
