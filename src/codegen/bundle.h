/* A bundle is the operations that share one instruction. It names segments and not registers, so that a value
 * can still change register after it has been scheduled. */
#ifndef VC4CC_CODEGEN_BUNDLE_H
#define VC4CC_CODEGEN_BUNDLE_H

#include "codegen/machine.h"

/* A stretch of a value's life, or of several values' that follow each other, spent in one register. */
typedef struct {
    uint32_t reg;
    uint32_t value;
    uint32_t start;          /* a tick */
    uint32_t last_access;    /* 1 + an index into the allocator's accesses, or 0 */
    uint32_t access_count;   /* bundles that name it */
    uint32_t frequency;      /* of the busiest block that does */
    uint32_t reserved_until; /* for a loop's phi, the block index at which the loop ends */
    uint32_t parent;         /* the segment that feeds it at the head of an innermost loop */
    uint32_t heir;           /* the only one that it has fed, as long as it has been idle since */
    bool has_fed;
    bool pinned; /* to where a routine reads or writes it */
} Segment;

typedef struct {
    const MachineOp *op;
    uint32_t dst, src[2]; /* segments, or 0 */
} Issued;

enum { BUNDLE_SIZE = 3 };

struct Bundle {
    Issued items[BUNDLE_SIZE];
    uint32_t count;
    Bundle *before; /* the one most likely to run just before it, or NULL */
    Bundle *next;   /* in its block */
};

/* The operation of a copy that the allocator makes for itself. */
extern const MachineOp bundle_copy;

/* Whether an ALU, the signal field and the peripherals are free for it, whatever registers it gets. */
bool bundle_has_room(const Bundle *bundle, const MachineOp *op);

/* How many rules on ports, register classes and latency it breaks with these registers. */
unsigned bundle_conflicts(const Bundle *bundle, const Segment *segments);

MachineInstr bundle_encode(const Bundle *bundle, const Segment *segments);

#endif
