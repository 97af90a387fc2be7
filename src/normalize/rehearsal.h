/* Runs a function at compile time, for all the items of one group or all the lanes of one vector, as far as
 * its values follow from constants and from which item it is. */
#ifndef VC4CC_NORMALIZE_REHEARSAL_H
#define VC4CC_NORMALIZE_REHEARSAL_H

#include "ir/ir.h"

/* One execution of an access to local memory. */
typedef struct {
    IrInstr *access;
    const uint32_t *addresses; /* by item */
    const bool *may_run;
} LocalVisit;

/* The caller sets the first three fields, zeroes the rest, and frees the arena. */
typedef struct {
    uint32_t group[3];
    const bool *is_followed; /* by the index of a header: loops to run to their end. Others run once, with
                              * their phis unknown. May be NULL. */
    uint32_t most_steps;
    Arena arena;
    uint32_t **values;        /* by id, then item; NULL if unknown */
    uint32_t *trips;          /* by the index of a followed header: the most times that it ran in a row */
    uint32_t steps, barriers; /* instructions run, and the barriers among them */
    VEC(LocalVisit) visits;
} Rehearsal;

/* Needs normalized loops. Fails if a local address or a followed loop's exit is unknown, or it takes too many
 * steps. */
bool rehearse(Rehearsal *rehearsal, const IrFunction *fn);

static inline uint32_t rehearsal_items(const Rehearsal *rehearsal)
{
    return rehearsal->group[0] * rehearsal->group[1] * rehearsal->group[2];
}

#endif
