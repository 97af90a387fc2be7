/* Atomics, which the hardware lacks: a load, the operation and a store, under the chip's one mutex. Lanes
 * that share an address take effect in lane order.
 *
 * Needs: masked code.  Leaves: no atomics.
 */
#include "ir/flow.h"
#include "ir/optimize.h"
#include "ir/shape.h"
#include "normalize/atomics.h"
#include "normalize/passes.h"

enum { TURN, BEFORE, AFTER, IS_FIRST };

static AtomicTurns take_turns(IrBuilder *b, const IrInstr *atomic, IrValue start, int32_t stride)
{
    IrAtomic kind = (IrAtomic)atomic->imm;
    IrValue mask = ir_mask_of(atomic), lane = ir_leaf(b, IR_LANE, 0);
    ir_set(b, BEFORE, start);
    ir_set(b, AFTER, atomic_apply(b, kind, start, atomic->src[1], atomic->src[2]));
    ir_set(b, IS_FIRST, mask);
    /* No active lane has an odd address, and none shares one if they rise from lane to lane. */
    IrValue key = ir_select(b, mask, atomic->src[0], ir_const(b->fn, UINT32_MAX));
    IrValue may_share = ir_truth(b->fn, !stride);
    if (stride == IR_NO_STRIDE) {
        IrValue falls = ir_op1(b, IR_BNOT, ir_op2(b, IR_ULT, ir_opi(b, IR_ROTATE, key, 1), key));
        falls = ir_op2(b, IR_BAND, falls, ir_op1(b, IR_BNOT, ir_opi(b, IR_EQ, lane, 0)));
        may_share = ir_op2(b, IR_BAND, mask, falls);
    }
    IrIf shared = ir_if(b, IR_BRANCH_ANY, may_share, false);
    ir_set(b, AFTER, start);
    ir_set(b, TURN, ir_const(b->fn, 0));
    IrBlock *loop = ir_do(b);
    IrValue turn = ir_get(b, TURN, IR_WORD), now = ir_get(b, AFTER, IR_WORD);
    IrValue is_mine = ir_op2(b, IR_EQ, lane, turn);
    ir_set(b, BEFORE, ir_select(b, is_mine, now, ir_get(b, BEFORE, IR_WORD)));
    IrValue same = ir_op2(b, IR_EQ, key, ir_op2(b, IR_BROADCAST, key, turn));
    IrValue operand = ir_op2(b, IR_BROADCAST, atomic->src[1], turn);
    IrValue expected = ir_op2(b, IR_BROADCAST, atomic->src[2], turn);
    ir_set(b, AFTER, ir_select(b, same, atomic_apply(b, kind, now, operand, expected), now));
    IrValue is_later = ir_op1(b, IR_BNOT, ir_op2(b, IR_BAND, same, ir_op2(b, IR_ULT, turn, lane)));
    ir_set(b, IS_FIRST, ir_op2(b, IR_BAND, ir_get(b, IS_FIRST, IR_BOOL), is_later));
    turn = ir_opi(b, IR_ADD, turn, 1);
    ir_set(b, TURN, turn);
    ir_while(b, loop, IR_BRANCH, ir_opi(b, IR_ULT, turn, IR_LANES));
    ir_end_if(b, &shared);
    AtomicTurns turns = {.before = ir_get(b, BEFORE, IR_WORD)};
    turns.after = ir_get(b, AFTER, IR_WORD);
    turns.is_first = ir_get(b, IS_FIRST, IR_BOOL);
    return turns;
}

static IrValue lock_and_load(IrBuilder *b, const IrInstr *atomic, IrValue mask)
{
    ir_leaf(b, IR_VDW_WAIT, 0);
    ir_leaf(b, IR_LOCK, 0);
    IrValue old = IR_EMIT(b, IR_LOAD, 0, atomic->src[0], mask);
    old->access = atomic->access;
    old->access.coherent = true;
    return old;
}

static IrValue lower_atomic(IrBuilder *b, const IrInstr *atomic, int32_t stride, bool is_used)
{
    IrAtomic kind = (IrAtomic)atomic->imm;
    IrValue identity = atomic_identity(b->fn, kind);
    AtomicTurns turns;
    if (identity) {
        /* The lanes are combined before the mutex is taken. */
        turns = stride ? take_turns(b, atomic, identity, stride) : atomic_scan(b, atomic);
        IrValue old = lock_and_load(b, atomic, is_used ? ir_mask_of(atomic) : turns.is_first);
        turns.before = atomic_apply(b, kind, old, turns.before, NULL);
        turns.after = atomic_apply(b, kind, old, turns.after, NULL);
    } else {
        turns = take_turns(b, atomic, lock_and_load(b, atomic, ir_mask_of(atomic)), stride);
    }
    IR_EMIT(b, IR_STORE, 0, atomic->src[0], turns.after, turns.is_first)->access = atomic->access;
    ir_leaf(b, IR_VDW_WAIT, 0);
    ir_leaf(b, IR_UNLOCK, 0);
    return turns.before;
}

/* A load that overlaps another QPU's store in time is not promised either value. */
static void lock_around(IrFunction *fn, IrInstr *access)
{
    IrBuilder b = ir_before(fn, access);
    ir_leaf(&b, IR_VDW_WAIT, 0);
    ir_leaf(&b, IR_LOCK, 0);
    b.before = access->next;
    ir_leaf(&b, IR_VDW_WAIT, 0);
    ir_leaf(&b, IR_UNLOCK, 0);
}

static bool needs_mutex(const IrInstr *instr)
{
    return instr->op == IR_ATOMIC || (ir_is(instr, IR_MEMORY) && instr->access.is_volatile);
}

void lower_atomics(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    IrInstrs atomics = ir_collect_backward(fn, needs_mutex);
    if (!atomics.count)
        return;
    IrShapes shapes = ir_find_shapes(fn);
    const uint32_t *uses = ir_count_uses(fn);
    VEC_EACH (each, atomics) {
        IrInstr *atomic = *each;
        if (atomic->op != IR_ATOMIC) {
            lock_around(fn, atomic);
            continue;
        }
        IrBuilder b = ir_before(fn, atomic);
        ir_remark(fn, atomic->at, "atomic operation: the whole GPU takes turns");
        ir_replace(atomic, lower_atomic(&b, atomic, ir_stride(shapes, atomic->src[0]), uses[atomic->id]));
    }
    ir_promote_variables(fn);
    ir_clean_up(fn);
}
