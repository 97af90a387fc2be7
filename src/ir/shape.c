#include "ir/shape.h"

#include "ir/range.h"

/* The optimistic start for values that a loop carries. */
enum { UNSEEN = INT32_MIN + 1, LARGEST_STRIDE = 1 << 24, LOOK_DEPTH = 8 };

static int32_t stride_at(IrShapes shapes, IrValue value, int depth);

static int32_t checked(int64_t stride)
{
    return stride < -LARGEST_STRIDE || stride > LARGEST_STRIDE ? IR_NO_STRIDE : (int32_t)stride;
}

static int32_t meet(int32_t a, int32_t b)
{
    return a == UNSEEN ? b : b == UNSEEN || a == b ? a : IR_NO_STRIDE;
}

static int32_t stride_of_pure(IrShapes shapes, const IrInstr *instr, int depth)
{
    int32_t src[3] = {0};
    for (uint32_t i = 0; i < instr->src_count; i++) {
        src[i] = stride_at(shapes, instr->src[i], depth);
        if (src[i] == IR_NO_STRIDE || src[i] == UNSEEN)
            return src[i];
    }
    if (!src[0] && !src[1] && !src[2])
        return 0;
    IrValue right = instr->src[instr->src_count - 1];
    bool scales = right->op == IR_CONST;
    switch (instr->op) {
    case IR_ADD: return checked((int64_t)src[0] + src[1]);
    case IR_SUB: return checked((int64_t)src[0] - src[1]);
    case IR_NOT: return -src[0];
    case IR_SHL: return scales ? checked(src[0] * ((int64_t)1 << (right->imm & 31))) : IR_NO_STRIDE;
    case IR_MUL24:
        scales = scales && ir_fits_24_bits(instr->src[0]) && ir_fits_24_bits(right); /* fall through */
    case IR_IMUL: return scales ? checked((int64_t)src[0] * (int32_t)right->imm) : IR_NO_STRIDE;
    case IR_SELECT: return src[0] ? IR_NO_STRIDE : meet(src[1], src[2]);
    default: return IR_NO_STRIDE;
    }
}

static int32_t stride_from_operands(IrShapes shapes, const IrInstr *instr, int depth)
{
    int32_t stride = UNSEEN;
    switch (instr->op) {
    case IR_LANE: return 1;
    case IR_VOTE:
    case IR_BROADCAST:
    case IR_STREAM_NEXT: return 0;
    case IR_PHI:
        for (uint32_t i = 0; i < instr->src_count; i++)
            if (instr->src[i]->op != IR_UNDEF)
                stride = meet(stride, stride_at(shapes, instr->src[i], depth));
        return stride;
    case IR_LOAD:
        stride = stride_at(shapes, instr->src[0], depth);
        if (!instr->access.some_active && !stride)
            stride = stride_at(shapes, ir_mask_of(instr), depth);
        return !stride || stride == UNSEEN ? stride : IR_NO_STRIDE;
    case IR_TMU_RECEIVE:
    case IR_VPM_READ:
    case IR_GET:
    case IR_CALL: return instr->uniform ? 0 : IR_NO_STRIDE;
    default: return ir_is(instr, IR_PURE) ? stride_of_pure(shapes, instr, depth) : IR_NO_STRIDE;
    }
}

static int32_t stride_at(IrShapes shapes, IrValue value, int depth)
{
    value = ir_current(value);
    if (value->op == IR_CONST || value->op == IR_UNDEF)
        return 0;
    if (value->id < shapes.count)
        return shapes.strides[value->id];
    return depth && value->op != IR_PHI ? stride_from_operands(shapes, value, depth - 1) : IR_NO_STRIDE;
}

int32_t ir_stride(IrShapes shapes, IrValue value)
{
    int32_t stride = stride_at(shapes, value, LOOK_DEPTH);
    return stride == UNSEEN ? IR_NO_STRIDE : stride;
}

static bool propagate(IrFunction *fn, int32_t *strides, int32_t never_defined)
{
    bool changed = false;
    IrShapes shapes = {strides, fn->value_count};
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INSTR (instr, block) {
            int32_t stride = meet(strides[instr->id], stride_from_operands(shapes, instr, 0));
            stride = stride == UNSEEN ? never_defined : stride;
            changed |= stride != strides[instr->id];
            strides[instr->id] = stride;
            instr->uniform = !stride;
        }
    }
    return changed;
}

IrShapes ir_find_shapes(IrFunction *fn)
{
    int32_t *strides = ARENA_NEW(fn->arena, int32_t, fn->value_count);
    for (uint32_t i = 0; i < fn->value_count; i++)
        strides[i] = UNSEEN;
    propagate(fn, strides, UNSEEN);
    while (propagate(fn, strides, 0))
        continue;
    return (IrShapes){strides, fn->value_count};
}
