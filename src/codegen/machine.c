/* Making machine operations and asking what they do. */
#include "codegen/machine.h"

#include "ir/cfg.h"

uint32_t machine_new_value(MachineFunction *fn, bool uniform)
{
    VEC_PUSH(fn->arena, fn->values, (MachineValue){.uniform = uniform});
    return fn->values.count - 1;
}

void machine_set_ops(MachineFunction *fn, MachineBlock *block, MachineOps ops)
{
    block->ops =
        (MachineOps){arena_copy(fn->arena, ops.items, ops.count * sizeof(MachineOp)), ops.count, ops.count};
}

MachineOp machine_alu(QpuOp op, Operand a, Operand b)
{
    return (MachineOp){
        .kind = OP_ALU,
        .add_op = qpu_op_info[op].add_code == QPU_NO_CODE ? QPU_NOP : (uint8_t)op,
        .mul_op = qpu_op_info[op].mul_code == QPU_NO_CODE ? QPU_NOP : (uint8_t)op,
        .cond = QPU_ALWAYS,
        .src = {a, b},
    };
}

MachineOp machine_move(Operand from)
{
    MachineOp op = machine_alu(QPU_OR, from, (Operand){0});
    op.mul_op = QPU_V8MIN;
    return op;
}

MachineOp machine_load(uint32_t bits)
{
    return (MachineOp){.kind = OP_LOAD, .cond = QPU_ALWAYS, .imm = bits};
}

MachineOp machine_lane_mask(uint32_t lanes)
{
    MachineOp op = machine_load(lanes << QPU_LANES | lanes);
    op.load_mode = QPU_LOAD_SIGNED_LANES;
    return op;
}

MachineOp machine_constant(uint32_t bits)
{
    return qpu_small_immediate_code(bits) < 0 ? machine_load(bits) : machine_move(small_operand(bits));
}

MachineOp machine_to_port(MachineOp op, QpuWritePort port, unsigned side)
{
    op.port = (uint8_t)port;
    op.side = (uint8_t)side;
    return op;
}

MachineOp machine_wait(OperandKind engine)
{
    return machine_move(port_operand(engine, QPU_READ_DMA_WAIT));
}

static bool is_port(Operand operand)
{
    return operand.kind >= OPERAND_PORT_A && operand.kind <= OPERAND_PORT_ANY;
}

bool machine_reads_port(const MachineOp *op, QpuReadPort port)
{
    return (is_port(op->src[0]) && op->src[0].n == port) || (is_port(op->src[1]) && op->src[1].n == port);
}

unsigned machine_units(const MachineOp *op)
{
    unsigned units = 0;
    for (unsigned i = 0; i < 2; i++)
        if (is_port(op->src[i]))
            units |= op->src[i].n == QPU_READ_UNIFORM ? UNIT_STREAM
                     : op->src[i].n >= QPU_READ_VPM   ? UNIT_VPM
                                                      : 0;
    if (op->kind == OP_RECEIVE || op->port >= QPU_WRITE_TMU0)
        return units | UNIT_TMU;
    if (op->port >= QPU_WRITE_RECIP)
        return units | UNIT_SFU;
    if (op->port >= QPU_WRITE_VPM)
        return units | UNIT_VPM;
    return op->port == QPU_WRITE_UNIFORM_ADDRESS ? units | UNIT_STREAM : units;
}

bool machine_has_effect(const MachineOp *op)
{
    return op->kind >= OP_SPILL || op->sets_flags || (machine_units(op) & ~(unsigned)UNIT_SFU) ||
           (op->port && op->port < QPU_FILE_REGISTERS);
}

IrBlock **find_only_exits(Arena *arena, const IrFunction *fn)
{
    IrBlock **exits = ARENA_NEW(arena, IrBlock *, fn->blocks.count);
    uint32_t *counts = ARENA_NEW(arena, uint32_t, fn->blocks.count);
    IR_EACH_BLOCK (block, fn)
        for (uint32_t i = 0; i < block->succ_count; i++)
            for (const IrLoop *loop = block->loop; loop && !ir_loop_contains(loop, block->succ[i]);
                 loop = loop->parent)
                exits[loop->header->index] = counts[loop->header->index]++ ? NULL : block->succ[i];
    return exits;
}

MachineBlock *machine_phi_block(const MachineFunction *fn, const MachineBlock *block)
{
    if (block->ir->succ_count != 1)
        return NULL;
    MachineBlock *succ = machine_block(fn, block->ir->succ[0]);
    return succ->phis.count ? succ : NULL;
}
