#include "normalize/shuffle.h"

#include <string.h>

IrValue shuffle_lane_set(IrBuilder *b, uint32_t lanes)
{
    if (!lanes || lanes == IR_ALL_LANES)
        return ir_truth(b->fn, lanes);
    return ir_opi(b, IR_HAS_BIT, ir_leaf(b, IR_LANE, 0), lanes);
}

/* What one rotation or broadcast of one value supplies. */
typedef struct {
    IrOp op;
    IrValue value;
    uint32_t count, lanes;
} Piece;

static uint32_t count_for(IrOp op, const ShuffleSource *sources, uint32_t lane)
{
    return op == IR_ROTATE ? (lane - sources[lane].lane) % IR_LANES : sources[lane].lane;
}

static Piece largest_piece(const ShuffleSource *sources, uint32_t wanted)
{
    Piece best = {0};
    for (IrOp op = IR_ROTATE; op <= IR_BROADCAST; op++) {
        for (uint32_t left = wanted; left;) {
            uint32_t first = (uint32_t)__builtin_ctz(left);
            Piece piece = {op, sources[first].value, count_for(op, sources, first), 0};
            for (uint32_t lane = first; lane < IR_LANES; lane++)
                if (left >> lane & 1 && sources[lane].value == piece.value &&
                    count_for(op, sources, lane) == piece.count)
                    piece.lanes |= 1U << lane;
            best = __builtin_popcount(piece.lanes) > __builtin_popcount(best.lanes) ? piece : best;
            left &= ~piece.lanes;
        }
    }
    return best;
}

IrValue shuffle_gather(IrBuilder *b, const ShuffleSource *sources)
{
    IrValue result = ir_undef(b->fn, IR_WORD);
    uint32_t wanted = 0;
    for (uint32_t lane = 0; lane < IR_LANES; lane++)
        wanted |= (uint32_t)(sources[lane].value != NULL) << lane;
    while (wanted) {
        Piece piece = largest_piece(sources, wanted);
        IrValue moved = ir_opi(b, piece.op, piece.value, piece.count);
        result = ir_select(b, shuffle_lane_set(b, piece.lanes), moved, result);
        wanted &= ~piece.lanes;
    }
    return result;
}

static IrValue is_clear_in_lane(IrBuilder *b, uint32_t bit)
{
    return ir_opi(b, IR_EQ, ir_opi(b, IR_AND, ir_leaf(b, IR_LANE, 0), bit), 0);
}

void shuffle_swap_bits(IrBuilder *b, IrValue *values, uint32_t count, uint32_t index_bit, uint32_t lane_bit)
{
    IrValue is_low = is_clear_in_lane(b, lane_bit);
    for (uint32_t i = 0; i < count; i++) {
        if (i & index_bit)
            continue;
        IrValue low = values[i], high = values[i + index_bit];
        values[i] = ir_select(b, is_low, low, ir_opi(b, IR_ROTATE, high, lane_bit));
        values[i + index_bit] = ir_select(b, is_low, ir_opi(b, IR_ROTATE, low, IR_LANES - lane_bit), high);
    }
}

/* Word c of lane i belongs in lane (3i + c) % 16, and each of those lanes takes the three words in turn. */
static void triples_to_memory_order(IrBuilder *b, IrValue *values)
{
    IrValue placed[3];
    for (uint32_t word = 0; word < 3; word++) {
        IrValue value = values[word];
        for (uint32_t bit = 4; bit; bit /= 2) {
            IrValue stays = is_clear_in_lane(b, bit);
            value = ir_select(b, stays, value, ir_opi(b, IR_ROTATE, value, 2 * bit));
        }
        placed[word] = ir_opi(b, IR_ROTATE, value, word);
    }
    enum { EVERY_THIRD_LANE = 0x9249 };
    for (uint32_t row = 0; row < 3; row++) {
        values[row] = placed[row];
        for (uint32_t i = 1; i < 3; i++)
            values[row] = ir_select(b, shuffle_lane_set(b, EVERY_THIRD_LANE << i & IR_ALL_LANES),
                                    placed[(row + i) % 3], values[row]);
    }
}

void shuffle_to_memory_order(IrBuilder *b, IrValue *values, uint32_t count)
{
    if (count == 3) {
        triples_to_memory_order(b, values);
        return;
    }
    /* Each lane bit in turn takes the next bit of the word's place in memory, and leaves its own behind. */
    uint32_t bits = (uint32_t)__builtin_ctz(count), turned = 4 % bits;
    for (uint32_t bit = 0; bit < 4; bit++)
        shuffle_swap_bits(b, values, count, 1U << bit % bits, 1U << bit);
    IrValue rows[IR_LANES];
    for (uint32_t row = 0; row < count; row++)
        rows[row] = values[(row << turned | row >> (bits - turned)) & (count - 1)];
    memcpy(values, rows, count * sizeof(IrValue));
}

void shuffle_from_memory_order(IrBuilder *b, IrValue *values, uint32_t count)
{
    for (uint32_t bit = 4; bit--;)
        shuffle_swap_bits(b, values, count, count == 2 ? 1 : 1U << bit % 2, 1U << bit);
}

IrValue shuffle_close_gaps(IrBuilder *b, IrValue triples)
{
    /* Each four lanes first make three words, and then the later groups close up. */
    IrValue lane = ir_leaf(b, IR_LANE, 0), used = ir_opi(b, IR_SHL, ir_opi(b, IR_AND, lane, 3), 3);
    IrValue own = ir_op2(b, IR_SHR, triples, used), next = ir_opi(b, IR_ROTATE, triples, IR_LANES - 1);
    IrValue words = ir_op2(b, IR_SHL, next, ir_op2(b, IR_SUB, ir_const(b->fn, 24), used));
    words = ir_op2(b, IR_OR, own, words);
    IrValue closed = words;
    for (uint32_t group = 1; group < 4; group++) {
        IrValue is_earlier = ir_opi(b, IR_ULT, lane, 3 * group);
        closed = ir_select(b, is_earlier, closed, ir_opi(b, IR_ROTATE, words, IR_LANES - group));
    }
    return closed;
}

IrValue shuffle_exclusive_or(IrBuilder *b, IrValue value, IrValue partner)
{
    IrValue from_below = ir_op2(b, IR_AND, ir_leaf(b, IR_LANE, 0), partner);
    IrValue from_above = ir_op2(b, IR_XOR, from_below, partner);
    for (uint32_t bit = 1; bit < IR_LANES; bit *= 2) {
        bool is_last = 2 * bit == IR_LANES;
        IrValue stays = ir_opi(b, IR_EQ, ir_opi(b, IR_AND, is_last ? partner : from_below, bit), 0);
        IrValue moved = ir_select(b, stays, value, ir_opi(b, IR_ROTATE, value, bit));
        stays = is_last ? ir_truth(b->fn, true) : ir_opi(b, IR_EQ, ir_opi(b, IR_AND, from_above, bit), 0);
        value = ir_select(b, stays, moved, ir_opi(b, IR_ROTATE, value, IR_LANES - bit));
    }
    return value;
}

IrValue shuffle_mask_exclusive_or(IrBuilder *b, IrValue mask, IrValue partner)
{
    IrValue bits = ir_select(b, mask, ir_const(b->fn, 1), ir_const(b->fn, 0));
    return ir_opi(b, IR_EQ, shuffle_exclusive_or(b, bits, partner), 1);
}

bool shuffle_find_exclusive_or(PolyCache *polys, IrShapes shapes, IrValue value, Poly *origin,
                               IrValue *partner)
{
    if (value->op != IR_XOR)
        return false;
    uint32_t side = ir_stride(shapes, value->src[0]) != 0;
    *partner = value->src[side];
    *origin = *poly_of(polys, value->src[!side]);
    if (ir_stride(shapes, *partner) || ir_stride(shapes, value->src[!side]) != 1)
        return false;
    for (const PolyTerm *term = origin->terms; term < origin->terms + origin->count; term++)
        if (term->coefficient == 1 && term->atoms[0] && term->atoms[0]->op == IR_LANE && !term->atoms[1])
            return poly_add_term(origin, (PolyTerm){UINT32_MAX, {term->atoms[0]}}) &&
                   poly_low_zeros(origin) >= 4;
    return false;
}

IrValue shuffle_from_active_lane(IrBuilder *b, IrValue mask, IrValue value)
{
    value = ir_select(b, mask, value, ir_const(b->fn, (uint32_t)INT32_MIN));
    for (uint32_t distance = 1; distance < IR_LANES; distance *= 2)
        value = ir_op2(b, IR_MAX, value, ir_opi(b, IR_ROTATE, value, distance));
    return value;
}
