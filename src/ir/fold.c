/* What each pure operation gives for constant operands. */
#include "ir/simplify.h"
#include "qpu/eval.h"

#define SAME_ON_QPU(id) [IR_##id] = QPU_##id
const QpuOp ir_qpu_op[IR_OP_COUNT] = {
    SAME_ON_QPU(ADD),     SAME_ON_QPU(SUB),     SAME_ON_QPU(SHL),   SAME_ON_QPU(SHR),   SAME_ON_QPU(ASR),
    SAME_ON_QPU(ROR),     SAME_ON_QPU(MIN),     SAME_ON_QPU(MAX),   SAME_ON_QPU(AND),   SAME_ON_QPU(OR),
    SAME_ON_QPU(XOR),     SAME_ON_QPU(NOT),     SAME_ON_QPU(CLZ),   SAME_ON_QPU(MUL24), SAME_ON_QPU(V8ADDS),
    SAME_ON_QPU(V8SUBS),  SAME_ON_QPU(V8MIN),   SAME_ON_QPU(V8MAX), SAME_ON_QPU(FADD),  SAME_ON_QPU(FSUB),
    SAME_ON_QPU(FMUL),    SAME_ON_QPU(FMIN),    SAME_ON_QPU(FMAX),  SAME_ON_QPU(FTOI),  SAME_ON_QPU(ITOF),
    SAME_ON_QPU(FMINABS), SAME_ON_QPU(FMAXABS),
};

static uint32_t divide(IrOp op, uint32_t x, uint32_t y)
{
    bool is_signed = op == IR_SDIV || op == IR_SREM;
    int64_t dividend = is_signed ? (int64_t)(int32_t)x : x, divisor = is_signed ? (int64_t)(int32_t)y : y;
    if (!divisor)
        return 0;
    return (uint32_t)(op == IR_UDIV || op == IR_SDIV ? dividend / divisor : dividend % divisor);
}

bool ir_fold(IrOp op, uint32_t x, uint32_t y, uint32_t *result)
{
    switch (op) {
    case IR_IMUL: *result = x * y; break;
    case IR_UMULHI: *result = (uint32_t)((uint64_t)x * y >> 32); break;
    case IR_UDIV:
    case IR_UREM:
    case IR_SDIV:
    case IR_SREM: *result = divide(op, x, y); break;
    case IR_EQ: *result = x == y; break;
    case IR_ULT: *result = x < y; break;
    case IR_SLT: *result = (int32_t)x < (int32_t)y; break;
    case IR_FABOVE: *result = qpu_eval_carry(QPU_FMIN, x, y); break;
    case IR_HAS_BIT: *result = y >> (x & 31) & 1; break;
    case IR_CARRY: *result = x + y < x; break;
    case IR_BNOT: *result = !x; break;
    case IR_BAND: *result = x & y; break;
    case IR_BOR: *result = x | y; break;
    case IR_BXOR: *result = x ^ y; break;
    default:
        if (ir_qpu_op[op] == QPU_NOP || !qpu_result_is_known(ir_qpu_op[op], x))
            return false;
        *result = qpu_eval_lane(ir_qpu_op[op], x, y);
    }
    return true;
}
