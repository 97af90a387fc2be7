/* Builds the VPM accesses and DMA transfers that move data through a QPU's staging rows. */
#ifndef VC4CC_NORMALIZE_DMA_H
#define VC4CC_NORMALIZE_DMA_H

#include "ir/flow.h"
#include "normalize/routines.h"

/* A rectangle in RAM, with `bytes` in each element. Across, each of its rows is a staging row. Down, each is
 * one lane's column. */
typedef struct {
    uint32_t rows, elements, bytes;
    bool down;
    uint32_t first_lane; /* of words that are stored */
} DmaShape;

/* Fill the staging rows from the first on, once the store engine has finished with them. With fewer than 4
 * `bytes`, the lanes' values lie end to end. */
void dma_stage(IrBuilder *b, const IrValue *values, uint32_t count, uint32_t bytes);
IrValue dma_unstage(IrBuilder *b, uint32_t row, uint32_t bytes);

enum { DMA_LARGEST_GAP = 0xffff };

/* `gap` is the number of bytes between rows, or NULL for none. Does not wait. */
void dma_store(IrBuilder *b, DmaShape shape, IrValue gap, IrValue address);

/* How long an IR_VDW that dma_store made keeps the engine busy. */
uint32_t dma_store_clocks(const IrInstr *vdw);

/* Opens a rare branch and moves the stores into it; the builder is left in the other arm. */
IrIf dma_keep_for_irregular(IrBuilder *b, IrValue irregular, IrInstr *const *stores, uint32_t count);

/* Across only, from rows that follow each other. Waits for earlier stores, and for the load. */
void dma_load(IrBuilder *b, DmaShape shape, IrValue address);

/* One word, the same for all lanes. */
void dma_store_word(IrBuilder *b, IrValue address, IrValue value);
IrValue dma_load_word(IrBuilder *b, IrValue address);

/* True in the lanes whose address is not lane 0's plus `stride` for each lane. */
IrValue dma_is_out_of_line(IrBuilder *b, IrValue address, uint32_t stride);

/* Whole rows anywhere in the VPM. Other QPUs are sure to see a write only after a drain. */
IrValue vpm_read_row(IrBuilder *b, IrValue row);
void vpm_write_row(IrBuilder *b, IrValue row, IrValue value);
void vpm_drain(IrBuilder *b);

/* Opens a branch that is skipped when no lane of the access is active. */
static inline IrIf if_any_active(IrBuilder *b, const IrInstr *access)
{
    return ir_if(b, IR_BRANCH_ANY, access->access.some_active ? ir_truth(b->fn, true) : ir_mask_of(access),
                 false);
}

/* How often the element's size has been halved. */
static inline uint32_t dma_narrowness(uint32_t bytes)
{
    return 2 - (uint32_t)__builtin_ctz(bytes);
}

static inline void dma_use_rows(IrFunction *fn, uint32_t rows)
{
    fn->staging_rows = max_u32(rows, fn->staging_rows);
}

#endif
