/* The arithmetic of atomic operations. */
#ifndef VC4CC_NORMALIZE_ATOMICS_H
#define VC4CC_NORMALIZE_ATOMICS_H

#include "ir/builder.h"

/* What the word becomes. `expected` matters only to a compare-and-exchange. */
IrValue atomic_apply(IrBuilder *b, IrAtomic kind, IrValue old, IrValue operand, IrValue expected);

/* The operand that changes nothing, or NULL for an exchange, whose operands cannot be combined. */
IrValue atomic_identity(IrFunction *fn, IrAtomic kind);

/* What a lane's word holds when its turn comes and after all turns, and whether it is the first there. */
typedef struct {
    IrValue before, after, is_first;
} AtomicTurns;

/* For an operation with an identity and one address for all lanes: the turns if the word held that identity.
 */
AtomicTurns atomic_scan(IrBuilder *b, const IrInstr *atomic);

#endif
