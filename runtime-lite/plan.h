/* Turns a kernel, a range and arguments into GPU launches. Pure computation: no device access.
 *
 *     plan_make; allocate; plan_write; do { execute } while (plan_advance(...) == PLAN_AGAIN);
 */
#ifndef VC4RT_PLAN_H
#define VC4RT_PLAN_H

#include "blob.h"

/* Idle lanes and early loads read up to this far outside a buffer, so the runtime must own that much on
 * either side of every buffer, constant table and block below. It need not be unused. */
enum { PLAN_READ_MARGIN = 4096 };

typedef struct {
    const BlobKernel *kernel;
    uint32_t dimensions;
    uint32_t offset[3], global[3]; /* unused dimensions hold 0 and 1 */
    uint32_t local[3];             /* checked by the caller; all 0 leaves the choice to the plan */
    const uint32_t *words;         /* the argument block: values, and buffers' bus addresses (0 for null) */
    const uint32_t *bytes;         /* for each argument, the size of its buffer or local array */
    uint32_t code_address;         /* of the chosen variant; needed from plan_write on */
    uint32_t constants_address, printf_address;
} PlanRequest;

typedef struct {
    const BlobVariant *variant;
    uint32_t local[3];
    uint32_t qpu_count;     /* for the next execute message */
    uint32_t control_bytes; /* a block that the host writes; it starts with the firmware's control list */
    uint32_t scratch_bytes; /* a block that only QPUs touch; may be 0; needs no clearing */
    uint32_t control_address, scratch_address; /* set by the caller: both multiples of 4096 */
} Plan;

typedef enum {
    PLAN_DONE,
    PLAN_AGAIN,      /* the control block is ready for another launch */
    PLAN_INCOMPLETE, /* a QPU never reported: the launch ended early */
} PlanStatus;

/* Returns NULL, or why the launch is impossible. */
const char *plan_make(Plan *plan, const PlanRequest *request);

/* `control` is the host's mapping of the control block; it is touched by aligned words only. QPUs store
 * into both blocks. */
void plan_write(const Plan *plan, const PlanRequest *request, volatile uint32_t *control);
PlanStatus plan_advance(Plan *plan, const PlanRequest *request, volatile uint32_t *control);

#endif
