/* Ways to take work off the add ALU, which limits most integer code.
 *
 * The mul ALU works on bytes, and so can do an `and`, `or` or `add` that no bit carries out of. File A's read
 * port extracts a byte or a signed half for nothing.
 */
#include "codegen/selector.h"

#include "ir/range.h"

static bool is_byte_mask(IrValue value)
{
    return value->op == IR_CONST && value->imm == (value->imm & 0x01010101) * 0xff;
}

static bool lies_below(IrValue low, IrValue high)
{
    return (uint64_t)ir_upper_bound(low) >> ir_low_zeros(high) == 0;
}

static bool fits_a_byte(IrValue value)
{
    return ir_upper_bound(value) <= UINT8_MAX;
}

static QpuOp bytewise_equivalent(IrValue value)
{
    IrValue x = value->src[0], y = value->src[1];
    switch (value->op) {
    case IR_AND: return is_byte_mask(y) ? QPU_V8MIN : QPU_NOP;
    case IR_MIN: return fits_a_byte(x) && fits_a_byte(y) ? QPU_V8MIN : QPU_NOP;
    case IR_MAX: return fits_a_byte(x) && fits_a_byte(y) ? QPU_V8MAX : QPU_NOP;
    case IR_OR:
    case IR_XOR:
    case IR_ADD:
        if (value->op == IR_OR && is_byte_mask(y))
            return QPU_V8MAX;
        if (value->op == IR_ADD && (uint64_t)ir_upper_bound(x) + ir_upper_bound(y) <= UINT8_MAX)
            return QPU_V8ADDS;
        return lies_below(x, y) || lies_below(y, x) ? QPU_V8ADDS : QPU_NOP;
    default: return QPU_NOP;
    }
}

void offer_to_mul_alu(MachineOp *op, IrValue value)
{
    enum { LARGEST_SMALL_POWER = 3 };
    IrValue second = value->src[1];
    if (op->mul_op || (value->op == IR_ADD && op->add_op != QPU_ADD))
        return;
    if (value->op != IR_SHL) {
        op->mul_op = bytewise_equivalent(value);
    } else if (second->op == IR_CONST && second->imm <= LARGEST_SMALL_POWER &&
               op->src[1].kind == OPERAND_SMALL && ir_fits_24_bits(value->src[0])) {
        op->mul_op = QPU_MUL24;
        op->mul_factor = (uint8_t)(1U << second->imm);
    }
}

static bool shifts_by(IrValue value, IrOp op, uint32_t count)
{
    return value->op == op && ir_is_const(value->src[1], count);
}

QpuUnpack extracted_part(IrValue value, IrValue *whole)
{
    if (!value->src_count)
        return QPU_UNPACK_NONE;
    IrValue inner = *whole = value->src[0];
    if (shifts_by(value, IR_SHR, 24))
        return QPU_UNPACK_8D;
    if (shifts_by(value, IR_ASR, 16)) {
        if (!shifts_by(inner, IR_SHL, 16))
            return QPU_UNPACK_16B;
        *whole = inner->src[0];
        return QPU_UNPACK_16A;
    }
    if (value->op != IR_AND || !ir_is_const(value->src[1], UINT8_MAX))
        return QPU_UNPACK_NONE;
    for (uint32_t byte = 1; byte < 4; byte++)
        if (shifts_by(inner, IR_SHR, 8 * byte) || shifts_by(inner, IR_ASR, 8 * byte)) {
            *whole = inner->src[0];
            return QPU_UNPACK_8A + byte;
        }
    return QPU_UNPACK_8A;
}
