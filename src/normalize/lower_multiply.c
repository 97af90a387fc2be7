/* 32-bit multiplication on a 24-bit multiplier.
 *
 * mul24 sees only bits 0-23 of each operand. With x = xl + (xh << 24), the product is
 * xl*yl + ((xh*yl + xl*yh) << 24) modulo 2^32, signed or not; a known bound removes a cross term.
 *
 * Needs: SSA.  Leaves: no imul or umulhi, same control flow.
 */
#include "ir/builder.h"
#include "ir/range.h"
#include "normalize/passes.h"

/* A constant of the form 2^a + 2^b or 2^a - 2^b. */
static IrValue multiply_by_shifts(IrBuilder *b, IrValue x, uint32_t factor)
{
    uint32_t lowest = factor & -factor;
    bool adds = is_power_of_two(factor - lowest);
    uint32_t other = adds ? factor - lowest : factor + lowest;
    if (!is_power_of_two(other))
        return NULL;
    IrValue large = ir_opi(b, IR_IMUL, x, other);
    return ir_op2(b, adds ? IR_ADD : IR_SUB, large, ir_opi(b, IR_IMUL, x, lowest));
}

static IrValue multiply(IrBuilder *b, IrValue x, IrValue y)
{
    if (ir_fits_24_bits(x) && ir_fits_24_bits(y))
        return ir_op2(b, IR_MUL24, x, y);
    if (y->op == IR_CONST) {
        IrValue shifted = multiply_by_shifts(b, x, y->imm);
        if (shifted)
            return shifted;
        if (y->imm && -y->imm < 1U << 24) {
            IrValue negated = ir_opi(b, IR_IMUL, x, -y->imm);
            if (negated->op == IR_IMUL)
                negated = multiply(b, x, ir_const(b->fn, -y->imm));
            return ir_op2(b, IR_SUB, ir_const(b->fn, 0), negated);
        }
    }
    IrValue x_cross = ir_op2(b, IR_MUL24, ir_opi(b, IR_SHR, x, 24), y);
    IrValue y_cross = ir_op2(b, IR_MUL24, ir_opi(b, IR_SHR, y, 24), x);
    IrValue high = ir_opi(b, IR_SHL, ir_op2(b, IR_ADD, x_cross, y_cross), 24);
    return ir_op2(b, IR_ADD, high, ir_op2(b, IR_MUL24, x, y));
}

static IrValue multiply_high(IrBuilder *b, IrValue x, IrValue y)
{
    IrValue x_low = ir_opi(b, IR_AND, x, 0xffff), x_high = ir_opi(b, IR_SHR, x, 16);
    IrValue y_low = ir_opi(b, IR_AND, y, 0xffff), y_high = ir_opi(b, IR_SHR, y, 16);
    IrValue carried = ir_opi(b, IR_SHR, ir_op2(b, IR_MUL24, x_low, y_low), 16);
    IrValue first = ir_op2(b, IR_ADD, carried, ir_op2(b, IR_MUL24, x_high, y_low));
    IrValue second = ir_opi(b, IR_AND, first, 0xffff);
    second = ir_op2(b, IR_ADD, second, ir_op2(b, IR_MUL24, x_low, y_high));
    IrValue high = ir_op2(b, IR_MUL24, x_high, y_high);
    high = ir_op2(b, IR_ADD, high, ir_opi(b, IR_SHR, first, 16));
    return ir_op2(b, IR_ADD, high, ir_opi(b, IR_SHR, second, 16));
}

static IrValue lower_one(IrBuilder *b, IrInstr *instr, void *context)
{
    (void)context;
    if (instr->op != IR_IMUL && instr->op != IR_UMULHI)
        return NULL;
    return (instr->op == IR_IMUL ? multiply : multiply_high)(b, instr->src[0], instr->src[1]);
}

void lower_multiply(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_rewrite_each(fn, lower_one, NULL);
}
