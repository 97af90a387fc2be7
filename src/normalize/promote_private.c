/* Keeps small private arrays in registers even if their indices vary: a chain of selects is cheaper than a
 * turn on the DMA engines.
 *
 * Needs and leaves: one work-item's code.
 */
#include "ir/flow.h"
#include "ir/optimize.h"
#include "normalize/passes.h"

enum { MOST_WORDS = 32, MOST_SELECTS = 8192, OBJECT_BITS = 63 };

typedef struct {
    uint64_t promoted;
    const IrExtent *extents;
} Promotion;

static uint32_t words_of(IrExtent extent)
{
    return (extent.offset % 4 + extent.bytes + 3) / 4;
}

static uint64_t choose_objects(IrFunction *fn)
{
    uint64_t candidates = 0, shared = 0, chosen = 0;
    uint32_t selects[OBJECT_BITS] = {0}, words = 0;
    IrInstrs accesses = ir_collect_backward(fn, is_private_access);
    VEC_EACH (each, accesses) {
        uint64_t objects = (*each)->access.objects;
        if (objects & (objects - 1) || !objects || objects >> OBJECT_BITS || (*each)->op == IR_ATOMIC) {
            shared |= objects;
            continue;
        }
        candidates |= objects;
        selects[__builtin_ctzll(objects)] += (*each)->src[0]->op != IR_CONST;
    }
    for (uint32_t i = 0; i < OBJECT_BITS && i < fn->private_objects.count; i++) {
        uint32_t size = words_of(fn->private_objects.items[i]);
        if ((candidates & ~shared) >> i & 1 && words + size <= MOST_WORDS &&
            selects[i] * size <= MOST_SELECTS) {
            chosen |= 1ULL << i;
            words += size;
        }
    }
    return chosen;
}

/* Puts `bytes` of `value` into `word`, `shift` bits up. */
static IrValue insert(IrBuilder *b, IrValue word, IrValue value, uint32_t bytes, IrValue shift)
{
    if (bytes == 4)
        return value;
    IrValue field = ir_op2(b, IR_SHL, ir_const(b->fn, (1U << 8 * bytes) - 1), shift);
    IrValue placed = ir_op2(b, IR_AND, ir_op2(b, IR_SHL, value, shift), field);
    return ir_op2(b, IR_OR, ir_op2(b, IR_AND, word, ir_op1(b, IR_NOT, field)), placed);
}

static IrValue promote(IrBuilder *b, IrInstr *instr, void *context)
{
    const Promotion *p = context;
    if (!is_private_access(instr) || !(instr->access.objects & p->promoted))
        return NULL;
    uint32_t object = (uint32_t)__builtin_ctzll(instr->access.objects), bytes = instr->access.bytes;
    IrExtent extent = p->extents[object];
    IrValue offset = ir_opi(b, IR_SUB, instr->src[0], VARIANT_POINTER_BIAS + extent.offset / 4 * 4);
    IrValue index = ir_opi(b, IR_SHR, offset, 2), shift = ir_opi(b, IR_SHL, ir_opi(b, IR_AND, offset, 3), 3);
    IrValue word = ir_undef(b->fn, IR_WORD);
    uint32_t first = object * MOST_WORDS, words = words_of(extent);
    for (uint32_t i = 0; i < words && (instr->op == IR_LOAD || bytes < 4); i++) {
        IrValue here = ir_opi(b, IR_EQ, index, i);
        word = ir_select(b, here, ir_get(b, first + i, IR_WORD), word);
    }
    if (instr->op == IR_LOAD)
        return bytes == 4 ? word : ir_opi(b, IR_AND, ir_op2(b, IR_SHR, word, shift), (1U << 8 * bytes) - 1);
    word = insert(b, word, instr->src[1], bytes, shift);
    for (uint32_t i = 0; i < words; i++) {
        IrValue here = ir_opi(b, IR_EQ, index, i);
        if (!ir_is_const(here, 0))
            ir_set(b, first + i, ir_select(b, here, word, ir_get(b, first + i, IR_WORD)));
    }
    return ir_undef(b->fn, IR_WORD);
}

void promote_private(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    Promotion p = {choose_objects(fn), fn->private_objects.items};
    if (!p.promoted)
        return;
    ir_rewrite_each(fn, promote, &p);
    ir_promote_variables(fn);
    ir_clean_up(fn);
}
