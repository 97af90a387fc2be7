/* Checks what every pass may assume of a function: links, types, operand counts, phis, edges, dominance and
 * reducibility. It changes nothing and relies on no analysis. */
#ifndef VC4CC_IR_VALIDATE_H
#define VC4CC_IR_VALIDATE_H

#include "ir/ir.h"

typedef enum { IR_ALLOW_HIGH, IR_FORBID_HIGH } IrValidation;

/* NULL, or the first fault with the block and instruction that has it, in the function's arena. */
const char *ir_validate(const IrFunction *fn, IrValidation level);

#endif
