/* The back end's dumps: the IR, operations on values, instructions by block, or the finished code. */
#include "codegen/machine.h"

#include "ir/text.h"
#include "qpu/assembly.h"
#include "qpu/names.h"

static void print_operand(FILE *out, Operand operand)
{
    switch (operand.kind) {
    case OPERAND_NONE: fputs("-", out); break;
    case OPERAND_VALUE: fprintf(out, "v%u", operand.n); break;
    case OPERAND_SMALL: fprintf(out, "%#x", qpu_small_immediate_value(operand.n)); break;
    case OPERAND_CONSTANT: fprintf(out, "%#x", operand.n); break;
    default:
        if (operand.n < QPU_FILE_REGISTERS)
            fprintf(out, "r%c%u", operand.kind == OPERAND_PORT_B ? 'b' : 'a', operand.n);
        else
            fputs(qpu_read_names[operand.n][operand.kind == OPERAND_PORT_B], out);
    }
    if (operand.unpack)
        fprintf(out, ".%s", qpu_unpack_names[operand.unpack]);
}

static void print_op(FILE *out, const MachineOp *op)
{
    static const char *const kinds[] = {"mov",    "ldi",  "receive", "result", "spill",
                                        "reload", "jump", "branch",  "call",   "return"};
    fputs("    ", out);
    if (op->dst)
        fprintf(out, "v%u = ", op->dst);
    if (op->port >= QPU_FILE_REGISTERS)
        fprintf(out, "%s = ", qpu_write_names[op->port][op->side == IN_B]);
    else if (op->port)
        fprintf(out, "r%c%u = ", op->side == IN_B ? 'b' : 'a', op->port);
    bool named = op->kind == OP_ALU && !machine_is_move(op);
    fputs(named ? qpu_op_info[op->add_op ? op->add_op : op->mul_op].name : kinds[op->kind], out);
    if (op->cond > QPU_ALWAYS)
        fprintf(out, ".%s", qpu_cond_names[op->cond]);
    fputs(op->sets_flags ? ".setf" : "", out);
    if (op->kind != OP_ALU && op->kind != OP_JUMP && op->kind != OP_RETURN)
        fprintf(out, " %#x", op->imm);
    for (unsigned k = 0; k < OPERAND_COUNT; k++)
        if (op->src[k].kind != OPERAND_NONE) {
            fputs(!k ? " " : k == OPERAND_TIED && machine_is_tied(op) ? " else " : ", ", out);
            print_operand(out, op->src[k]);
        }
    if (op->rotation)
        fprintf(out, " >> %d", op->rotation - QPU_ROTATE_BY_R5);
    fputc('\n', out);
}

static void print_block(FILE *out, const MachineFunction *fn, const MachineBlock *block)
{
    fprintf(out, "b%u:%s", block->ir->index, block->ir->cold ? " cold" : "");
    VEC_EACH (placed, block->entry)
        fprintf(out, " v%u=r%s%u", placed->value,
                placed->reg >= REG_R0   ? ""
                : placed->reg >= REG_B0 ? "b"
                                        : "a",
                placed->reg % QPU_FILE_REGISTERS);
    fputc('\n', out);
    VEC_EACH (phi, block->phis) {
        fprintf(out, "    v%u = phi", phi->dst);
        for (uint32_t i = 0; i < block->ir->preds.count; i++) {
            fprintf(out, "%s b%u ", i ? "," : "", block->ir->preds.items[i]->index);
            print_operand(out, phi->src[i]);
        }
        fputc('\n', out);
    }
    VEC_EACH (instr, block->code)
        fprintf(out, "    %s\n", qpu_disassemble(qpu_encode(&instr->instr), 0).text);
    for (uint32_t i = fn->scheduled ? block->ops.count - 1 : 0; i < block->ops.count; i++)
        print_op(out, &block->ops.items[i]);
    for (uint32_t i = 0; i < block->ir->succ_count; i++)
        fprintf(out, "    to b%u\n", block->ir->succ[i]->index);
}

void codegen_print(FILE *out, const MachineFunction *fn)
{
    if (!fn->blocks) {
        ir_print(out, fn->ir);
    } else if (!fn->result.code) {
        EACH_BLOCK (block, fn)
            print_block(out, fn, block);
    } else {
        for (uint32_t i = 0, address = 0; i < fn->result.code_count; i++, address += QPU_INSTRUCTION_BYTES)
            fprintf(out, "%#7x  %s\n", address, qpu_disassemble(fn->result.code[i], address).text);
    }
}
