#include "normalize/loads.h"

#include "ir/cfg.h"
#include "normalize/rounds.h"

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

uint32_t load_find_run(IrInstr **run, uint32_t most, PolyCache *polys, IrInstr *first,
                       bool (*is_wanted)(const IrInstr *))
{
    enum { LOOK_AHEAD = 600 };
    uint32_t count = 0, bytes = first->access.bytes, apart;
    IrInstr *instr = first;
    for (int i = 0; instr && i < LOOK_AHEAD && count < most && !load_must_follow(instr);
         i++, instr = instr->next)
        if (is_wanted(instr) && instr->access.bytes == bytes && ir_mask_of(instr) == ir_mask_of(first) &&
            poly_values_apart(polys, first->src[0], instr->src[0], &apart) && apart == count * bytes)
            run[count++] = instr;
    return count;
}
