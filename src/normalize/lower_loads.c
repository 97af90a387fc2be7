/* Turns the remaining loads into TMU requests and receives, which the scheduler will move apart.
 *
 * Needs: only word loads that the TMU may serve.  Leaves: no loads.
 */
#include "normalize/loads.h"
#include "normalize/passes.h"
#include "qpu/isa.h"

void lower_loads(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    IrShapes shapes = ir_find_shapes(fn);
    IR_EACH_BLOCK (block, fn) {
        uint32_t count = 0, done = 0;
        IR_EACH_INSTR (instr, block)
            count += instr->op == IR_LOAD;
        IR_EACH_INSTR (load, block) {
            if (load->op != IR_LOAD)
                continue;
            /* One TMU keeps a QPU's lines in one cache, but two allow twice as many loads at once. */
            uint32_t tmu = load->imm == LOAD_ON_TMU1 || (count > QPU_TMU_DEPTH && done++ % 2);
            IrBuilder b = ir_before(fn, load);
            load_request(&b, tmu, load->src[0],
                         load_needs_no_mask(load, shapes) ? ir_truth(fn, true) : ir_mask_of(load));
            ir_replace(load, load_receive(&b, tmu, load));
        }
    }
    ir_resolve(fn);
}
