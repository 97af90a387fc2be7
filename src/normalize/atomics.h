/* The arithmetic of atomic operations. */
#ifndef VC4CC_NORMALIZE_ATOMICS_H
#define VC4CC_NORMALIZE_ATOMICS_H

#include "ir/builder.h"

/* What the word becomes. `expected` matters only to a compare-and-exchange. */
IrValue atomic_apply(IrBuilder *b, IrAtomic kind, IrValue old, IrValue operand, IrValue expected);

/* The operand that changes nothing, or NULL for an exchange, whose operands cannot be combined. */
IrValue atomic_identity(IrFunction *fn, IrAtomic kind);

#endif
