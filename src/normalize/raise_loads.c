/* Moves TMU loads up past a block's DMA accesses, whose branches would keep the scheduler from overlapping
 * their waits. Such a load never reads what was stored before it.
 *
 * Needs and leaves: masked code.
 */
#include "normalize/loads.h"
#include "normalize/passes.h"
#include "qpu/isa.h"

enum { MOST_TOGETHER = 2 * QPU_TMU_DEPTH, LOOK_DEPTH = 8 };

typedef struct {
    IrInstr *obstacle;
    bool *is_below; /* by id: after the obstacle */
} Raising;

static bool can_raise(const Raising *r, IrValue value, int depth)
{
    if (!r->is_below[value->id])
        return true;
    bool can = depth && ir_is(value, IR_PURE);
    for (uint32_t i = 0; can && i < value->src_count; i++)
        can = can_raise(r, value->src[i], depth - 1);
    return can;
}

static void raise_value(Raising *r, IrValue value)
{
    if (!r->is_below[value->id])
        return;
    r->is_below[value->id] = false;
    for (uint32_t i = 0; i < value->src_count; i++)
        raise_value(r, value->src[i]);
    ir_remove(value);
    ir_insert(value, r->obstacle->block, r->obstacle);
}

static void forget_obstacle(Raising *r, const IrInstr *reached)
{
    for (const IrInstr *instr = r->obstacle; instr && instr != reached->next; instr = instr->next)
        r->is_below[instr->id] = false;
    r->obstacle = NULL;
}

void raise_loads(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    Raising r = {.is_below = ARENA_NEW(fn->arena, bool, fn->value_count)};
    IR_EACH_BLOCK (block, fn) {
        uint32_t together = 0;
        IR_EACH_INSTR (instr, block) {
            bool is_fast = instr->op == IR_LOAD && !instr->access.coherent;
            if (!r.obstacle && ir_is(instr, IR_MEMORY) && !is_fast)
                r.obstacle = instr;
            r.is_below[instr->id] = r.obstacle;
            if (is_fast && r.obstacle && together < MOST_TOGETHER &&
                can_raise(&r, instr->src[0], LOOK_DEPTH) && can_raise(&r, ir_mask_of(instr), LOOK_DEPTH)) {
                raise_value(&r, instr);
            } else if ((is_fast && r.obstacle) || load_must_follow(instr) || instr == block->last) {
                forget_obstacle(&r, instr);
                together = 0;
            }
            together += is_fast;
        }
    }
}
