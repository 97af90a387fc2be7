/* Moves data between lanes and registers, with rotations under fixed masks. */
#ifndef VC4CC_NORMALIZE_SHUFFLE_H
#define VC4CC_NORMALIZE_SHUFFLE_H

#include "ir/polynomial.h"
#include "ir/shape.h"

/* True in the lanes whose bits are set. */
IrValue shuffle_lane_set(IrBuilder *b, uint32_t lanes);

typedef struct {
    IrValue value; /* NULL if any will do */
    uint32_t lane;
} ShuffleSource;

/* Each of the 16 lanes gets a word from a known lane of some value. */
IrValue shuffle_gather(IrBuilder *b, const ShuffleSource *sources);

/* Exchanges one bit of the lane's number with one bit of the index into `values`. Each bit is given by its
 * value: 1, 2, 4 or 8. A transpose is a few of these. */
void shuffle_swap_bits(IrBuilder *b, IrValue *values, uint32_t count, uint32_t index_bit, uint32_t lane_bit);

/* From one word of each lane's record in each value, to the 16 records end to end. `count` is 3, or a
 * power of two from 2 to 16. */
void shuffle_to_memory_order(IrBuilder *b, IrValue *values, uint32_t count);

/* The way back, for 2 or 4 words. */
void shuffle_from_memory_order(IrBuilder *b, IrValue *values, uint32_t count);

/* From three bytes in each lane, with the fourth zero, to 48 bytes end to end. */
IrValue shuffle_close_gaps(IrBuilder *b, IrValue triples);

/* Lane i gets the value of lane (i ^ partner) % 16; `partner` is the same in all lanes. */
IrValue shuffle_exclusive_or(IrBuilder *b, IrValue value, IrValue partner);
IrValue shuffle_mask_exclusive_or(IrBuilder *b, IrValue mask, IrValue partner);

/* Whether `value` is `(origin + lane) ^ partner`, with an origin that is a multiple of 16, and both the same
 * in all lanes. */
bool shuffle_find_exclusive_or(PolyCache *polys, IrShapes shapes, IrValue value, Poly *origin,
                               IrValue *partner);

/* Every lane gets the value of one in which the mask is true. */
IrValue shuffle_from_active_lane(IrBuilder *b, IrValue mask, IrValue value);

#endif
