/* Packing instructions into their 64-bit words and back. */
#include "qpu/isa.h"

#include <assert.h>

#define AS_INFO(id, ...) [QPU_##id] = {__VA_ARGS__},
const QpuOpInfo qpu_op_info[QPU_OP_COUNT] = {QPU_OPS(AS_INFO)};

/* The operation of each code, plus 1. Those that an ALU lacks fall past its codes. */
#define PLACE(code, id) [(code) == QPU_NO_CODE ? 32 + (id) : (code)] = (id) + 1,
#define AS_ADD_CODE(id, name, add, mul, ...) PLACE(add, QPU_##id)
#define AS_MUL_CODE(id, name, add, mul, ...) PLACE(mul, QPU_##id)
static const uint8_t ops_on_add[] = {QPU_OPS(AS_ADD_CODE)}, ops_on_mul[] = {QPU_OPS(AS_MUL_CODE)};

/* member, lowest bit, width */
#define COMMON_FIELDS(X) X(sig, 60, 4) X(ws, 44, 1) X(add.waddr, 38, 6) X(mul.waddr, 32, 6)
#define RESULT_FIELDS(X) X(pm, 56, 1) X(pack, 52, 4) X(add.cond, 49, 3) X(mul.cond, 46, 3) X(sf, 45, 1)
#define OPERAND_FIELDS(X) \
    X(unpack, 57, 3)      \
    X(raddr_a, 18, 6) X(raddr_b, 12, 6) X(add.a, 9, 3) X(add.b, 6, 3) X(mul.a, 3, 3) X(mul.b, 0, 3)
#define LOAD_FIELDS(X) X(load_mode, 57, 3)
#define BRANCH_FIELDS(X) \
    X(branch_cond, 52, 4) X(branch_relative, 51, 1) X(branch_register, 50, 1) X(raddr_a, 45, 5)
enum { ADD_OP_SHIFT = 24, MUL_OP_SHIFT = 29 };

#define PUT(member, low, width) word |= (uint64_t)(instr->member & ((1U << (width)) - 1)) << (low);
#define GET(member, low, width) instr->member = (uint8_t)((word >> (low)) & ((1U << (width)) - 1));

QpuInstr qpu_nop(void)
{
    QpuAlu idle = {.op = QPU_NOP, .cond = QPU_NEVER, .waddr = QPU_WRITE_NONE};
    return (QpuInstr){
        .sig = QPU_SIG_NONE, .add = idle, .mul = idle, .raddr_a = QPU_READ_NONE, .raddr_b = QPU_READ_NONE};
}

QpuInstr qpu_load(uint32_t value)
{
    QpuInstr instr = qpu_nop();
    instr.sig = QPU_SIG_LOAD;
    instr.immediate = value;
    return instr;
}

QpuInstr qpu_semaphore(unsigned number, bool acquire)
{
    assert(number < QPU_SEMAPHORES);
    QpuInstr instr = qpu_load(number | (acquire ? QPU_SEMAPHORE_ACQUIRE : 0));
    instr.load_mode = QPU_LOAD_SEMAPHORE;
    return instr;
}

QpuInstr qpu_branch(QpuBranchCond cond, int32_t offset)
{
    QpuInstr instr = qpu_nop();
    instr.sig = QPU_SIG_BRANCH;
    instr.branch_cond = (uint8_t)cond;
    instr.branch_relative = true;
    instr.raddr_a = 0;
    instr.immediate = (uint32_t)offset;
    return instr;
}

uint64_t qpu_encode(const QpuInstr *instr)
{
    uint64_t word = 0;
    COMMON_FIELDS(PUT)
    if (instr->sig == QPU_SIG_BRANCH) {
        assert(instr->raddr_a < QPU_FILE_REGISTERS && "start a branch from qpu_branch()");
        BRANCH_FIELDS(PUT)
        return word | instr->immediate;
    }
    RESULT_FIELDS(PUT)
    if (instr->sig == QPU_SIG_LOAD) {
        LOAD_FIELDS(PUT)
        return word | instr->immediate;
    }
    OPERAND_FIELDS(PUT)
    uint64_t add = qpu_op_info[instr->add.op].add_code, mul = qpu_op_info[instr->mul.op].mul_code;
    assert(add != QPU_NO_CODE && mul != QPU_NO_CODE && "operation on the wrong ALU");
    return word | add << ADD_OP_SHIFT | mul << MUL_OP_SHIFT;
}

bool qpu_decode(uint64_t word, QpuInstr *instr)
{
    *instr = qpu_nop();
    COMMON_FIELDS(GET)
    if (instr->sig == QPU_SIG_BRANCH) {
        BRANCH_FIELDS(GET)
        instr->immediate = (uint32_t)word;
        return instr->branch_cond <= QPU_BR_ANY_NC || instr->branch_cond == QPU_BR_ALWAYS;
    }
    RESULT_FIELDS(GET)
    if (instr->sig == QPU_SIG_LOAD) {
        LOAD_FIELDS(GET)
        instr->immediate = (uint32_t)word;
        return instr->load_mode <= QPU_LOAD_SEMAPHORE && instr->load_mode != 2;
    }
    OPERAND_FIELDS(GET)
    uint8_t add = ops_on_add[word >> ADD_OP_SHIFT & 31];
    instr->add.op = (uint8_t)(add ? add - 1 : QPU_NOP);
    instr->mul.op = ops_on_mul[word >> MUL_OP_SHIFT & 7] - 1;
    return add;
}

uint32_t qpu_small_immediate_value(unsigned code)
{
    if (code < 16)
        return code;
    if (code < 32)
        return code - 32;
    if (code < 40)
        return (127 + code - 32) << 23; /* 1.0 to 128.0 */
    if (code < QPU_ROTATE_BY_R5)
        return (127 + code - 48) << 23; /* 1/256 to 1/2 */
    return code - 64;
}

int qpu_small_immediate_code(uint32_t value)
{
    if (value + 16 < 32)
        return (int)(value & 31);
    int exponent = (int)(value >> 23) - 127;
    if ((value & 0x7fffff) || exponent < -8 || exponent > 7)
        return -1;
    return exponent < 0 ? 48 + exponent : 32 + exponent;
}

uint32_t qpu_load_lane(const QpuInstr *load, unsigned lane)
{
    uint32_t low = load->immediate >> lane & 1, high = load->immediate >> (16 + lane) & 1;
    switch (load->load_mode) {
    case QPU_LOAD_SIGNED_LANES: return low - 2 * high;
    case QPU_LOAD_UNSIGNED_LANES: return low + 2 * high;
    default: return load->immediate;
    }
}
