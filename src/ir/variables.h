/* Mutable variables for passes that rebuild control flow, and their conversion to SSA. */
#ifndef VC4CC_IR_VARIABLES_H
#define VC4CC_IR_VARIABLES_H

#include "ir/builder.h"

/* The pass chooses each variable's number. One that has not been set is undefined. A `bound` given to a
 * get at the start of a join passes to its phi, and its `low_zeros` with it. */
static inline IrValue ir_get(IrBuilder *b, uint32_t variable, IrType type)
{
    IrValue value = ir_leaf(b, IR_GET, variable);
    value->type = type;
    return value;
}

static inline void ir_set(IrBuilder *b, uint32_t variable, IrValue value)
{
    IR_EMIT(b, IR_SET, variable, value);
}

/* Sends each value of the marked blocks to its users in other blocks through a variable, whose number is its
 * id. `is_inside` is by block id. */
void ir_pass_values_out(IrFunction *fn, const bool *is_inside);

/* Replaces every get and set by phis, some of which ir_clean_up will find needless. */
void ir_promote_variables(IrFunction *fn);

#endif
