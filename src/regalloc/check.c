/* Checks an allocation without the allocator's help.
 *
 * It follows each block's instructions from the registers that the block claims to start with, reading
 * register numbers from the instruction fields alone. Each operation must find its values, and each edge must
 * deliver what the next block claims.
 */
#include "codegen/phases.h"

#include "qpu/rules.h"

#include <string.h>

/* A register holds a value's number, a constant for a phi, or nothing known. */
typedef uint64_t Contents;
enum { UNKNOWN = 0 };

typedef struct {
    const MachineFunction *fn;
    const MachineBlock *block;
    Contents in[REG_COUNT];
    uint32_t *wanted_from; /* by value: 1 + the index of its phi in the successor at hand */
    const char *fault;
} Checker;

static Contents constant_contents(uint32_t bits)
{
    return 1ULL << 32 | bits;
}

static void expect(Checker *c, uint32_t reg, Contents contents, const char *where)
{
    if (!c->fault && (reg == NO_REG || c->in[reg] != contents))
        c->fault =
            arena_printf(c->fn->arena, "in b%u, %s does not find %s%u in register %u", c->block->ir->index,
                         where, contents >> 32 ? "" : "v", (uint32_t)contents, reg);
}

static uint32_t register_read(const QpuInstr *instr, unsigned mux)
{
    if (mux < QPU_MUX_A)
        return REG_R0 + mux;
    if (mux == QPU_MUX_A)
        return instr->raddr_a < QPU_FILE_REGISTERS ? REG_A0 + instr->raddr_a : NO_REG;
    return instr->sig != QPU_SIG_SMALL && instr->raddr_b < QPU_FILE_REGISTERS ? REG_B0 + instr->raddr_b
                                                                              : NO_REG;
}

static uint32_t register_written(const QpuInstr *instr, const QpuAlu *alu)
{
    unsigned address = qpu_address_written(instr, alu);
    if (address < QPU_FILE_REGISTERS)
        return (qpu_write_side(instr, alu) == QPU_SIDE_A ? REG_A0 : REG_B0) + address;
    if (address >= QPU_WRITE_RECIP && address <= QPU_WRITE_LOG2)
        return REG_R4;
    return address <= QPU_WRITE_R3 || address == QPU_WRITE_R5 ? REG_R0 + address - QPU_WRITE_R0 : NO_REG;
}

/* Unpacking and rotation work from some registers only. */
static void check_access(Checker *c, const QpuInstr *instr, unsigned mux, const MachineOp *op, unsigned k)
{
    bool right = (mux == QPU_MUX_A ? instr->unpack : QPU_UNPACK_NONE) == op->src[k].unpack &&
                 register_class(register_read(instr, mux)) & machine_operand_class(op, k);
    if (!right && !c->fault)
        c->fault = arena_printf(c->fn->arena, "in b%u, v%u is read from the wrong class of register",
                                c->block->ir->index, op->src[k].n);
}

/* Returns what the ALU writes. */
static Contents run_alu(Checker *c, const QpuInstr *instr, const QpuAlu *alu, const MachineOp *op)
{
    uint32_t first = register_read(instr, alu->a);
    if (!op)
        return first == NO_REG || !qpu_is_alu(instr) ? UNKNOWN : c->in[first];
    if (op->src[0].kind == OPERAND_VALUE)
        expect(c, first, op->src[0].n, "a first operand");
    if (op->src[1].kind == OPERAND_VALUE)
        expect(c, op->rotation ? REG_R5 : register_read(instr, alu->b), op->src[1].n, "a second operand");
    for (unsigned k = 0; k < 2; k++)
        if (op->src[k].kind == OPERAND_VALUE && !(k && op->rotation))
            check_access(c, instr, k ? alu->b : alu->a, op, k);
    if (machine_is_tied(op))
        expect(c, register_written(instr, alu), op->src[OPERAND_TIED].n, "a conditional write");
    if (op->dst || op->port)
        return op->dst;
    return constant_contents(op->kind == OP_LOAD ? instr->immediate
                                                 : qpu_small_immediate_value(instr->raddr_b));
}

static void run_instruction(Checker *c, const MachineInstr *made)
{
    const QpuInstr *instr = &made->instr;
    Contents sum = run_alu(c, instr, &instr->add, made->add),
             product = run_alu(c, instr, &instr->mul, made->mul);
    uint32_t add_to = register_written(instr, &instr->add), mul_to = register_written(instr, &instr->mul);
    if (add_to != NO_REG)
        c->in[add_to] = sum;
    if (mul_to != NO_REG)
        c->in[mul_to] = product;
    if (made->signal)
        c->in[REG_R4] = made->signal->dst;
    if (qpu_single_faults(instr) && !c->fault)
        c->fault = arena_printf(c->fn->arena, "in b%u, an instruction %s", c->block->ir->index,
                                qpu_rule_text((QpuRule)__builtin_ctz(qpu_single_faults(instr))));
}

static void check_edge(Checker *c, const MachineBlock *succ, uint32_t pred_index)
{
    for (uint32_t i = 0; i < succ->phis.count; i++)
        c->wanted_from[succ->phis.items[i].dst] = i + 1;
    VEC_EACH (placed, succ->entry) {
        uint32_t phi = c->wanted_from[placed->value];
        Operand operand = phi ? succ->phis.items[phi - 1].src[pred_index] : value_operand(placed->value);
        if (operand.kind != OPERAND_NONE)
            expect(c, placed->reg, operand.kind == OPERAND_VALUE ? operand.n : constant_contents(operand.n),
                   "an edge");
    }
    VEC_EACH (phi, succ->phis)
        c->wanted_from[phi->dst] = 0;
}

static void check_block(Checker *c)
{
    const MachineBlock *block = c->block;
    const MachineOp *end = machine_end(block);
    memset(c->in, 0, sizeof c->in);
    VEC_EACH (placed, block->entry)
        c->in[placed->reg] = placed->value;
    if (block->ops.items[0].kind == OP_RESULT)
        c->in[REG_R0] = block->ops.items[0].dst;
    VEC_EACH (instr, block->code)
        run_instruction(c, instr);
    if (end->kind == OP_CALL) {
        EACH_USE (use, end)
            expect(c, REG_R0 + (uint32_t)(use - end->src), use->n, "a call");
        for (uint32_t reg = 0; reg < REG_COUNT; reg++)
            if (reg >= REG_R0 || !(c->fn->usable >> reg & 1))
                c->in[reg] = UNKNOWN;
    }
    for (uint32_t i = 0; i < block->ir->succ_count; i++) {
        const MachineBlock *succ = machine_block(c->fn, block->ir->succ[i]);
        if (succ->bypassed)
            check_edge(c, machine_block(c->fn, succ->ir->succ[0]), succ->pred_index);
        else
            check_edge(c, succ, block->pred_index);
    }
}

const char *check_allocation(const MachineFunction *fn)
{
    Arena scratch = {0};
    Checker c = {.fn = fn, .wanted_from = ARENA_NEW(&scratch, uint32_t, fn->values.count)};
    for (c.block = fn->blocks; c.block < fn->blocks + fn->block_count && !c.fault; c.block++)
        if (!c.block->bypassed)
            check_block(&c);
    arena_free(&scratch);
    return c.fault;
}
