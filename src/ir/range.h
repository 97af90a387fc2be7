/* What a short look at a word's operands tells about its bits. */
#ifndef VC4CC_IR_RANGE_H
#define VC4CC_IR_RANGE_H

#include "ir/ir.h"

/* The value is at most this, unsigned. */
uint32_t ir_upper_bound(IrValue value);

/* At least this many low bits are zero; 32 for the value 0. */
uint32_t ir_low_zeros(IrValue value);

static inline bool ir_fits_24_bits(IrValue value)
{
    return ir_upper_bound(value) < 1U << 24;
}

static inline bool ir_is_nonnegative(IrValue value)
{
    return ir_upper_bound(value) <= INT32_MAX;
}

#endif
