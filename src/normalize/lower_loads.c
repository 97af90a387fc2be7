/* Turns the remaining loads into TMU requests and receives, which the scheduler will move apart.
 *
 * Needs: only word loads that the TMU may serve.  Leaves: no loads.
 */
#include "ir/cfg.h"
#include "normalize/loads.h"
#include "normalize/passes.h"
#include "normalize/rounds.h"
#include "qpu/isa.h"

bool load_needs_no_mask(const IrInstr *load, IrShapes shapes)
{
    /* Local memory must not be fetched ahead of its use, and only a small gap follows each block. */
    int32_t widest = (load->access.space == IR_LOCAL ? VARIANT_LOCAL_GAP / 2 : LOAD_STRAY_BYTES) / IR_LANES;
    int32_t stride = ir_stride(shapes, load->src[0]);
    return load->access.some_active && stride >= -widest && stride <= widest;
}

static bool is_part_of(IrValue truth, IrValue part)
{
    return truth == part ||
           (truth->op == IR_BOR && (is_part_of(truth->src[0], part) || is_part_of(truth->src[1], part)));
}

bool load_mask_runs_out(const IrLoop *loop, IrValue mask)
{
    const IrInstr *end = ir_latch(loop)->last;
    if (end->op != IR_BRANCH_ANY || mask->op != IR_PHI || mask->block != loop->header)
        return false;
    IrValue next = mask->src[1];
    return is_part_of(end->src[0], next) && next->op == IR_BAND &&
           (next->src[0] == mask || next->src[1] == mask);
}

void load_request(IrBuilder *b, uint32_t tmu, IrValue address, IrValue mask)
{
    IR_EMIT(b, IR_TMU_REQUEST, tmu, ir_select(b, mask, address, ir_input(b, INPUT_FRAME, 0)));
}

IrValue load_receive(IrBuilder *b, uint32_t tmu, const IrInstr *load)
{
    IrValue value = ir_leaf(b, IR_TMU_RECEIVE, tmu);
    value->uniform = load->uniform;
    value->bound = load->bound;
    return value;
}

IrInstrs loads_of_loop(const IrFunction *fn, const IrLoop *loop)
{
    IrInstrs loads = {0};
    if (loop->has_children || is_rounds_loop(fn, loop))
        return loads;
    for (uint32_t at = loop->header->index; at < loop->end; at++) {
        IR_EACH_INSTR (instr, fn->blocks.items[at]) {
            if (instr->op == IR_VDW_WAIT && instr->imm == IR_WAIT_PUBLISHES)
                return (IrInstrs){0};
            if (instr->op == IR_LOAD)
                VEC_PUSH(fn->arena, loads, instr);
        }
    }
    return loads;
}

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
