/* Has the TMUs fetch the kernel's own code as it starts. Every launch begins with empty caches, and a QPU
 * waits three times as long for instructions from RAM as for those from the L2 cache, one line at a time.
 *
 * Needs and leaves: fully lowered code.
 */
#include "ir/builder.h"
#include "normalize/passes.h"

void warm_code(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    IrBlock *entry = fn->blocks.items[0];
    IrBuilder b = ir_before(fn, entry->first);
    IrValue lines = ir_opi(&b, IR_SHL, ir_leaf(&b, IR_LANE, 0), 6);
    IrValue address = ir_op2(&b, IR_ADD, lines, ir_input(&b, INPUT_WARM_CODE, 0));
    IR_EMIT(&b, IR_TMU_REQUEST, 1, ir_op2(&b, IR_MIN, address, ir_input(&b, INPUT_WARM_CODE, 1)));
    ir_leaf(&b, IR_TMU_RECEIVE, 1);
}
