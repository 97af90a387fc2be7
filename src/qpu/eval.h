/* What the ALUs compute in one lane, bit for bit, whatever the host's rounding mode. */
#ifndef VC4CC_QPU_EVAL_H
#define VC4CC_QPU_EVAL_H

#include "qpu/isa.h"

/* Floats round toward zero, flush denormals, and never give NaN or -0. Unary operations ignore `b`. */
uint32_t qpu_eval_lane(QpuOp op, uint32_t a, uint32_t b);

/* The C flag that the add ALU sets. The mul ALU's is unknown. */
bool qpu_eval_carry(QpuOp op, uint32_t a, uint32_t b);

/* False where reports of the hardware disagree (ftoi of 2^31 or FLT_MAX, either sign). */
bool qpu_result_is_known(QpuOp op, uint32_t a);

/* `as_float`: a float operation takes the value, or it comes from r4. */
uint32_t qpu_unpack_lane(QpuUnpack mode, uint32_t value, bool as_float);

/* The bits of the destination that a pack writes; it keeps the others. */
uint32_t qpu_pack_mask(unsigned mode);

/* A result in its place under that mask. The 32-bit saturation needs the operands: see below. */
uint32_t qpu_pack_lane(unsigned mode, uint32_t value, bool is_float);
uint32_t qpu_pack_colour(unsigned mode, uint32_t value);
uint32_t qpu_saturating_add(uint32_t a, uint32_t b);

#endif
