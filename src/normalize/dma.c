#include "normalize/dma.h"

#include "qpu/setup_words.h"

static IrValue with_row(IrBuilder *b, uint32_t fields, uint32_t row, uint32_t shift)
{
    dma_use_rows(b->fn, row + 1);
    return ir_opi(b, IR_ADD, ir_opi(b, IR_SHL, ir_leaf(b, IR_VPM_ROW, 0), shift), fields + (row << shift));
}

static IrValue vpm_setup(IrBuilder *b, uint32_t row, uint32_t bytes)
{
    return with_row(b, qpu_vpm_setup(dma_narrowness(bytes)), row, dma_narrowness(bytes));
}

IrValue vpm_read_row(IrBuilder *b, IrValue row)
{
    return IR_EMIT(b, IR_VPM_READ, 0, ir_opi(b, IR_ADD, row, qpu_vpm_setup(0)));
}

void vpm_write_row(IrBuilder *b, IrValue row, IrValue value)
{
    IR_EMIT(b, IR_VPM_WRITE, 0, ir_opi(b, IR_ADD, row, qpu_vpm_setup(0)), value);
}

void vpm_drain(IrBuilder *b)
{
    vpm_read_row(b, ir_input(b, INPUT_LOCAL_START, 0));
}

void dma_stage(IrBuilder *b, const IrValue *values, uint32_t count, uint32_t bytes)
{
    IrValue src[1 + ROUTINE_MOST_WORDS] = {vpm_setup(b, 0, bytes)};
    for (uint32_t i = 0; i < count; i++)
        src[1 + i] = values[i];
    dma_use_rows(b->fn, (count * bytes + 3) / 4);
    ir_leaf(b, IR_VDW_WAIT, 0);
    ir_emit(b, IR_VPM_WRITE, 0, 1 + count, src);
}

IrValue dma_unstage(IrBuilder *b, uint32_t row, uint32_t bytes)
{
    IrValue value = IR_EMIT(b, IR_VPM_READ, 0, vpm_setup(b, row, bytes));
    return ir_opi(b, IR_AND, value, UINT32_MAX >> (32 - 8 * bytes));
}

void dma_store(IrBuilder *b, DmaShape shape, IrValue gap, IrValue address)
{
    uint32_t fields = qpu_vdw_setup(shape.rows, shape.elements, dma_narrowness(shape.bytes), !shape.down);
    if (shape.rows > 1)
        IR_EMIT(b, IR_VDW_STRIDE, 0, ir_opi(b, IR_OR, gap ? gap : ir_const(b->fn, 0), QPU_VDW_STRIDE_SETUP));
    IR_EMIT(b, IR_VDW, 0,
            with_row(b, fields | shape.first_lane << QPU_VDW_COLUMN_SHIFT, 0, QPU_VDW_ROW_SHIFT), address);
}

uint32_t dma_store_clocks(const IrInstr *vdw)
{
    uint32_t fields = vdw->src[0]->op == IR_ADD ? vdw->src[0]->src[1]->imm : 0;
    return 22 + qpu_vdw_rows(fields) * (8 + qpu_vdw_elements(fields) * 3 / 8);
}

IrIf dma_keep_for_irregular(IrBuilder *b, IrValue irregular, IrInstr *const *stores, uint32_t count)
{
    IrIf branch = ir_if(b, IR_BRANCH_ANY, irregular, true);
    for (uint32_t i = 0; i < count; i++) {
        ir_remove(stores[i]);
        ir_insert(stores[i], b->block, b->before);
    }
    ir_else(b, &branch);
    return branch;
}

void dma_load(IrBuilder *b, DmaShape shape, IrValue address)
{
    uint32_t fields = qpu_vdr_setup(shape.rows, shape.elements, dma_narrowness(shape.bytes));
    IrValue setup = with_row(b, fields, 0, QPU_VDR_ROW_SHIFT);
    dma_use_rows(b->fn, shape.rows);
    ir_leaf(b, IR_VDW_WAIT, 0);
    IR_EMIT(b, IR_VDR, 0, setup, address);
    ir_leaf(b, IR_VDR_WAIT, 0);
}

void dma_store_word(IrBuilder *b, IrValue address, IrValue value)
{
    dma_stage(b, &value, 1, 4);
    dma_store(b, (DmaShape){1, 1, .bytes = 4}, NULL, address);
}

IrValue dma_load_word(IrBuilder *b, IrValue address)
{
    dma_load(b, (DmaShape){1, 1, .bytes = 4}, address);
    return ir_opi(b, IR_BROADCAST, dma_unstage(b, 0, 4), 0);
}

IrValue dma_is_out_of_line(IrBuilder *b, IrValue address, uint32_t stride)
{
    IrValue offset = ir_opi(b, IR_IMUL, ir_leaf(b, IR_LANE, 0), stride);
    IrValue origin = ir_op2(b, IR_SUB, address, offset);
    return ir_op1(b, IR_BNOT, ir_op2(b, IR_EQ, origin, ir_opi(b, IR_BROADCAST, address, 0)));
}
