/* Prints an instruction in the syntax of assembly.h. */
#include "qpu/assembly.h"
#include "qpu/names.h"
#include "qpu/rules.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *const qpu_signal_names[16] = {
    [QPU_SIG_END] = "thrend", [QPU_SIG_LDTMU0] = "ldtmu0", [QPU_SIG_LDTMU1] = "ldtmu1"};
const char *const qpu_cond_names[8] = {"never", NULL, "ifz", "ifnz", "ifn", "ifnn", "ifc", "ifnc"};
const char *const qpu_branch_names[16] = {"allz", "allnz", "anyz", "anynz", "alln", "allnn",
                                          "anyn", "anynn", "allc", "allnc", "anyc", "anync"};
const char *const qpu_unpack_names[8] = {NULL, "16a", "16b", "8dr", "8a", "8b", "8c", "8d"};
const char *const qpu_pack_names[16] = {NULL,  "16a",  "16b",  "8888",  "8a",  "8b",  "8c",  "8d",
                                        "32s", "16as", "16bs", "8888s", "8as", "8bs", "8cs", "8ds"};
const char *const qpu_colour_names[16] = {[QPU_PACK_8888] = "8888c", "8ac", "8bc", "8cc", "8dc"};

#define AS_NAMES(id, address, a, b) [address] = {a, b},
const char *const qpu_read_names[64][2] = {QPU_READ_PORTS(AS_NAMES)};
const char *const qpu_write_names[64][2] = {QPU_WRITE_PORTS(AS_NAMES)};

__attribute__((format(printf, 2, 3))) static void print(QpuText *out, const char *format, ...)
{
    size_t used = strlen(out->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out->text + used, sizeof out->text - used, format, arguments);
    va_end(arguments);
}

static void start_clause(QpuText *out, const char *name)
{
    print(out, "%s%s", out->text[0] ? " ; " : "", name);
}

static void print_suffix(QpuText *out, const char *name)
{
    if (name)
        print(out, ".%s", name);
}

static void print_register(QpuText *out, const char *const names[64][2], unsigned address, QpuSide side)
{
    if (names[address][side])
        print(out, "%s", names[address][side]);
    else
        print(out, "r%c%u", "ab"[side], address);
}

static void print_small_immediate(QpuText *out, unsigned code)
{
    uint32_t bits = qpu_small_immediate_value(code);
    if (code < 32 || code >= QPU_ROTATE_BY_R5) {
        print(out, "%d", (int32_t)bits);
        return;
    }
    /* printf's own floats would follow the locale. */
    static const char *const floats[] = {"1.0",    "2.0",   "4.0",        "8.0",       "16.0",     "32.0",
                                         "64.0",   "128.0", "0.00390625", "0.0078125", "0.015625", "0.03125",
                                         "0.0625", "0.125", "0.25",       "0.5"};
    print(out, "%s", floats[code - 32]);
}

static void print_operand(QpuText *out, const QpuInstr *instr, unsigned mux)
{
    print(out, ", ");
    if (mux < QPU_MUX_A)
        print(out, "r%u", mux);
    else if (mux == QPU_MUX_A)
        print_register(out, qpu_read_names, instr->raddr_a, QPU_SIDE_A);
    else if (instr->sig == QPU_SIG_SMALL)
        print_small_immediate(out, instr->raddr_b);
    else
        print_register(out, qpu_read_names, instr->raddr_b, QPU_SIDE_B);
    if (mux == (instr->pm ? QPU_MUX_R4 : QPU_MUX_A))
        print_suffix(out, qpu_unpack_names[instr->unpack]);
}

static void print_head(QpuText *out, const QpuInstr *instr, const QpuAlu *alu, const char *name,
                       bool sets_flags)
{
    start_clause(out, name);
    print_suffix(out, qpu_cond_names[alu->cond]);
    print(out, "%s ", sets_flags ? ".setf" : "");
    print_register(out, qpu_write_names, alu->waddr, qpu_write_side(instr, alu));
    if (alu == qpu_packed_alu(instr))
        print_suffix(out, (instr->pm ? qpu_colour_names : qpu_pack_names)[instr->pack]);
}

static void print_operation(QpuText *out, const QpuInstr *instr, const QpuAlu *alu)
{
    bool on_add = alu == &instr->add;
    bool moves = alu->a == alu->b && alu->op == (on_add ? QPU_OR : QPU_V8MIN);
    const QpuOpInfo *info = &qpu_op_info[alu->op];
    print_head(out, instr, alu, moves ? "mov" : info->name,
               instr->sf && (on_add || instr->add.op == QPU_NOP));
    print_operand(out, instr, alu->a);
    if (info->operands == 2 && !moves)
        print_operand(out, instr, alu->b);
    if (on_add || !qpu_rotates(instr))
        return;
    if (instr->raddr_b == QPU_ROTATE_BY_R5)
        print(out, " >> r5");
    else
        print(out, " >> %d", instr->raddr_b - QPU_ROTATE_BY_R5);
}

static bool takes_operand(const QpuAlu *alu, unsigned mux)
{
    unsigned operands = qpu_op_info[alu->op].operands;
    return (operands > 0 && alu->a == mux) || (operands > 1 && alu->b == mux);
}

static void print_unused_read(QpuText *out, const QpuInstr *instr, unsigned raddr, QpuSide side)
{
    if (raddr == QPU_READ_NONE || takes_operand(&instr->add, QPU_MUX_A + side) ||
        takes_operand(&instr->mul, QPU_MUX_A + side))
        return;
    start_clause(out, "read ");
    print_register(out, qpu_read_names, raddr, side);
}

static void print_alu_instruction(QpuText *out, const QpuInstr *instr)
{
    if (instr->add.op == QPU_NOP)
        start_clause(out, "nop");
    else
        print_operation(out, instr, &instr->add);
    if (instr->mul.op != QPU_NOP)
        print_operation(out, instr, &instr->mul);
    print_unused_read(out, instr, instr->raddr_a, QPU_SIDE_A);
    if (instr->sig != QPU_SIG_SMALL)
        print_unused_read(out, instr, instr->raddr_b, QPU_SIDE_B);
    if (qpu_signal_names[instr->sig])
        start_clause(out, qpu_signal_names[instr->sig]);
}

static void print_load_into(QpuText *out, const QpuInstr *instr, const QpuAlu *alu)
{
    print_head(out, instr, alu, "ldi", instr->sf && alu == &instr->add);
    if (instr->load_mode == QPU_LOAD_WORD) {
        print(out, ", 0x%" PRIx32, instr->immediate);
        return;
    }
    for (unsigned lane = 0; lane < QPU_LANES; lane++)
        print(out, "%s%d", lane ? "," : ", [", (int32_t)qpu_load_lane(instr, lane));
    print(out, "]");
}

static void print_load(QpuText *out, const QpuInstr *instr)
{
    if (instr->load_mode == QPU_LOAD_SEMAPHORE) {
        print(out, "%s %" PRIu32, instr->immediate & QPU_SEMAPHORE_ACQUIRE ? "sacq" : "srel",
              instr->immediate % QPU_SEMAPHORES);
        return;
    }
    bool mul_writes = instr->mul.waddr != QPU_WRITE_NONE;
    if (instr->add.waddr != QPU_WRITE_NONE || instr->sf || !mul_writes)
        print_load_into(out, instr, &instr->add);
    else
        start_clause(out, "nop");
    if (mul_writes)
        print_load_into(out, instr, &instr->mul);
}

static void print_branch(QpuText *out, const QpuInstr *instr, uint32_t address)
{
    const QpuAlu *link = instr->mul.waddr == QPU_WRITE_NONE ? &instr->add : &instr->mul;
    start_clause(out, instr->branch_relative ? "brr" : "bra");
    print_suffix(out, qpu_branch_names[instr->branch_cond]);
    print(out, " ");
    print_register(out, qpu_write_names, link->waddr, qpu_write_side(instr, link));
    if (instr->branch_register)
        print(out, ", ra%u", instr->raddr_a);
    if (instr->branch_relative)
        print(out, ", 0x%" PRIx32, address + QPU_BRANCH_BASE + instr->immediate);
    else if (instr->immediate || !instr->branch_register)
        print(out, ", 0x%" PRIx32, instr->immediate);
}

QpuText qpu_disassemble(uint64_t word, uint32_t address)
{
    QpuText out = {{0}};
    QpuInstr instr;
    if (!qpu_decode(word, &instr) || qpu_uses_graphics(&instr) ||
        (instr.sig == QPU_SIG_BRANCH && instr.add.waddr != QPU_WRITE_NONE &&
         instr.mul.waddr != QPU_WRITE_NONE))
        print(&out, ".word 0x%016" PRIx64, word);
    else if (instr.sig == QPU_SIG_BRANCH)
        print_branch(&out, &instr, address);
    else if (instr.sig == QPU_SIG_LOAD)
        print_load(&out, &instr);
    else
        print_alu_instruction(&out, &instr);
    return out;
}
