#include "ir/range.h"

enum { LOOK_DEPTH = 5, LOW_24_BITS = 0xffffff };

static uint32_t fill_low_bits(uint32_t bits)
{
    return bits ? UINT32_MAX >> __builtin_clz(bits) : 0;
}

static uint32_t or_unbounded(uint64_t bound)
{
    return bound > UINT32_MAX ? UINT32_MAX : (uint32_t)bound;
}

static uint32_t upper_bound(IrValue value, int depth);

static uint32_t binary_bound(IrValue value, int depth)
{
    IrValue right = ir_current(value->src[1]);
    uint32_t x = upper_bound(value->src[0], depth), y = upper_bound(right, depth);
    bool constant = right->op == IR_CONST;
    switch (value->op) {
    case IR_ADD: return or_unbounded((uint64_t)x + y);
    case IR_IMUL: return or_unbounded((uint64_t)x * y);
    case IR_MUL24: return or_unbounded((uint64_t)min_u32(x, LOW_24_BITS) * min_u32(y, LOW_24_BITS));
    case IR_UMULHI: return (uint32_t)((uint64_t)x * y >> 32);
    case IR_SHL: return y < 32 ? or_unbounded((uint64_t)x << y) : UINT32_MAX;
    case IR_SHR: return constant ? x >> (y & 31) : x;
    case IR_AND: return min_u32(x, y);
    case IR_UDIV: return constant && y ? x / y : x;
    case IR_UREM: return y ? min_u32(x, y - 1) : x;
    case IR_SREM: return x <= INT32_MAX ? x : UINT32_MAX;
    case IR_MIN: return (x | y) <= INT32_MAX ? min_u32(x, y) : UINT32_MAX;
    case IR_MAX: return min_u32(x, y) <= INT32_MAX ? min_u32(max_u32(x, y), INT32_MAX) : UINT32_MAX;
    default: return fill_low_bits(x | y);
    }
}

static uint32_t upper_bound(IrValue value, int depth)
{
    value = ir_current(value);
    if (value->op == IR_CONST)
        return value->imm;
    if (value->bound)
        return value->bound;
    switch (value->op) {
    case IR_LANE: return IR_LANES - 1;
    case IR_VPM_ROW: return 63;
    case IR_CLZ: return 32;
    case IR_LOCAL_ID: return BLOB_MAX_GROUP_SIZE - 1;
    case IR_INPUT: return ir_is_input(value, INPUT_WORK_DIM) ? 3 : UINT32_MAX;
    case IR_LOAD: return UINT32_MAX >> (32 - 8 * value->access.bytes);
    case IR_BROADCAST:
    case IR_ROTATE: return depth ? upper_bound(value->src[0], depth - 1) : UINT32_MAX;
    case IR_SELECT:
        return depth ? max_u32(upper_bound(value->src[1], depth - 1), upper_bound(value->src[2], depth - 1))
                     : UINT32_MAX;
    case IR_ADD:
    case IR_IMUL:
    case IR_MUL24:
    case IR_UMULHI:
    case IR_SHL:
    case IR_SHR:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_UDIV:
    case IR_UREM:
    case IR_SREM:
    case IR_MIN:
    case IR_MAX: return depth ? binary_bound(value, depth - 1) : UINT32_MAX;
    default: return UINT32_MAX;
    }
}

uint32_t ir_upper_bound(IrValue value)
{
    return upper_bound(value, LOOK_DEPTH);
}

static uint32_t low_zeros(IrValue value, int depth)
{
    value = ir_current(value);
    if (value->op == IR_CONST)
        return value->imm ? (uint32_t)__builtin_ctz(value->imm) : 32;
    if (value->low_zeros || !depth--)
        return value->low_zeros;
    IrValue *src = value->src;
    switch (value->op) {
    case IR_ADD:
    case IR_SUB:
    case IR_OR:
    case IR_XOR: return min_u32(low_zeros(src[0], depth), low_zeros(src[1], depth));
    case IR_SELECT: return min_u32(low_zeros(src[1], depth), low_zeros(src[2], depth));
    case IR_AND: return max_u32(low_zeros(src[0], depth), low_zeros(src[1], depth));
    case IR_IMUL:
    case IR_MUL24: return min_u32(32, low_zeros(src[0], depth) + low_zeros(src[1], depth));
    case IR_SHR:
        return src[1]->op == IR_CONST
                   ? max_u32(low_zeros(src[0], depth), src[1]->imm & 31) - (src[1]->imm & 31)
                   : 0;
    case IR_SHL:
        return min_u32(32, low_zeros(src[0], depth) + (src[1]->op == IR_CONST ? src[1]->imm & 31 : 0));
    default: return 0;
    }
}

uint32_t ir_low_zeros(IrValue value)
{
    return low_zeros(value, LOOK_DEPTH);
}
