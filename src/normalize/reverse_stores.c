/* Turns round a store whose addresses fall from lane to lane, as in a mirrored image. DMA only goes up.
 *
 * Needs and leaves: masked code.
 */
#include "ir/shape.h"
#include "normalize/passes.h"
#include "normalize/shuffle.h"

static IrValue reverse(IrBuilder *b, IrInstr *store, void *shapes)
{
    int32_t stride = store->op == IR_STORE ? ir_stride(*(IrShapes *)shapes, store->src[0]) : 0;
    if (stride >= 0 || stride == IR_NO_STRIDE)
        return NULL;
    IrValue last = ir_const(b->fn, IR_LANES - 1), *mask = &store->src[store->src_count - 1];
    IrValue lanes_on = ir_op2(b, IR_SUB, last, ir_opi(b, IR_SHL, ir_leaf(b, IR_LANE, 0), 1));
    store->src[0] = ir_op2(b, IR_ADD, store->src[0], ir_opi(b, IR_IMUL, lanes_on, (uint32_t)stride));
    for (IrValue *value = store->src + 1; value < mask; value++)
        *value = shuffle_exclusive_or(b, *value, last);
    *mask = shuffle_mask_exclusive_or(b, *mask, last);
    return NULL;
}

void reverse_stores(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    IrShapes shapes = ir_find_shapes(fn);
    ir_rewrite_each(fn, reverse, &shapes);
}
