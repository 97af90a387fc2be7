/* What the passes that lower loads through the caches share. */
#ifndef VC4CC_NORMALIZE_LOADS_H
#define VC4CC_NORMALIZE_LOADS_H

#include "ir/flow.h"
#include "ir/polynomial.h"
#include "ir/shape.h"
#include "runtime-lite/plan.h"

/* Idle lanes and early loads may each stray this far from a buffer. */
enum { LOAD_STRAY_BYTES = PLAN_READ_MARGIN / 2 };

/* In a load's `imm`: it must use this TMU. */
enum { LOAD_ON_TMU1 = 1 };

/* A load of one word for all lanes, from an address that is valid whenever it runs. Needs `uniform`. */
static inline bool load_is_shared(const IrInstr *instr)
{
    return instr->op == IR_LOAD && instr->src[0]->uniform &&
           (instr->access.some_active || ir_is_const(ir_mask_of(instr), 1));
}

/* Whether loads cannot move up across the instruction. */
static inline bool load_must_follow(const IrInstr *instr)
{
    return instr->op == IR_BARRIER || instr->op == IR_CALL ||
           (instr->op == IR_VDW_WAIT && instr->imm == IR_WAIT_PUBLISHES);
}

/* Whether the idle lanes' addresses are near enough to an active lane's to be left alone. */
bool load_needs_no_mask(const IrInstr *load, IrShapes shapes);

/* Whether the mask is that of the lanes still in a divergent loop, which only ever loses lanes. */
bool load_mask_runs_out(const IrLoop *loop, IrValue mask);

/* A load cannot be masked, so idle lanes get an address that is always valid. */
void load_request(IrBuilder *b, uint32_t tmu, IrValue address, IrValue mask);
IrValue load_receive(IrBuilder *b, uint32_t tmu, const IrInstr *load);

/* Finds up to `most` wanted loads of consecutive elements, in order from `first` on in its block. */
uint32_t load_find_run(IrInstr **run, uint32_t most, PolyCache *polys, IrInstr *first,
                       bool (*is_wanted)(const IrInstr *));

/* The loads of an innermost loop, in order; none if the loop waits at a barrier. */
IrInstrs loads_of_loop(const IrFunction *fn, const IrLoop *loop);

#endif
