/* Undoes hoisting in a kernel that is short of registers: a few instructions again are cheaper than a spill
 * to RAM. Values that all lanes share stay, since 16 of them fit in one register, and so does what an
 * innermost loop uses.
 *
 * Where many values are one value plus a constant, as the ids of a whole group's vectors are, each is made
 * again in every block that uses it.
 *
 * Needs and leaves: fully lowered code.
 */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/shape.h"
#include "normalize/passes.h"

enum { MOST_OPERATIONS = 6, FEWEST_OFFSETS = 7 };

typedef struct {
    IrFunction *fn;
    uint32_t *offsets; /* by id: how many values are this one plus a constant */
    IrValue *copies;   /* by id: the latest, which serves the rest of its block */
    uint32_t originals;
} Sinking;

static bool is_hoisted(const Sinking *s, IrValue value, const IrBlock *user)
{
    return value->id < s->originals && value->src_count && ir_is(value, IR_PURE) && !value->uniform &&
           ir_loop_depth(value->block) < ir_loop_depth(user) && ir_dominates(value->block, user);
}

/* Whether it can be made again from lane numbers and shared values alone, within `room` operations. */
static bool is_cheap(const Sinking *s, IrValue value, const IrBlock *user, int *room)
{
    if (value->uniform || value->op == IR_LANE)
        return true;
    bool cheap = is_hoisted(s, value, user) && --*room >= 0;
    for (uint32_t i = 0; cheap && i < value->src_count; i++)
        cheap = is_cheap(s, value->src[i], user, room);
    return cheap;
}

static bool is_offset(IrValue value)
{
    return value->op == IR_ADD && value->src[1]->op == IR_CONST;
}

/* The back end makes a comparison where it is used, which would keep its operands alive. */
static bool is_one_of_many(const Sinking *s, IrValue value, const IrBlock *user)
{
    if (value->id >= s->originals || value->block == user)
        return false;
    if (ir_is_comparison(value))
        return is_one_of_many(s, value->src[0], user) || is_one_of_many(s, value->src[1], user);
    return is_offset(value) && value->src[0]->id < s->originals &&
           s->offsets[value->src[0]->id] >= FEWEST_OFFSETS;
}

typedef bool Choice(const Sinking *s, IrValue value, const IrBlock *user);

static IrValue remake(Sinking *s, Choice *is_remade, IrValue value, IrInstr *user)
{
    if (!is_remade(s, value, user->block))
        return value;
    IrValue *copy = &s->copies[value->id];
    if (!*copy || (*copy)->block != user->block) {
        *copy = ir_copy_instr(s->fn, value);
        for (uint32_t i = 0; i < value->src_count; i++)
            (*copy)->src[i] = remake(s, is_remade, value->src[i], user);
        ir_insert(*copy, user->block, user);
    }
    return *copy;
}

/* Backward, so that users find a comparison as it was. */
static void remake_offsets(IrFunction *fn)
{
    Sinking s = {fn, ARENA_NEW(fn->arena, uint32_t, fn->value_count),
                 ARENA_NEW(fn->arena, IrValue, fn->value_count), fn->value_count};
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INSTR (instr, block)
            if (is_offset(instr))
                s.offsets[instr->src[0]->id]++;
    for (uint32_t at = fn->blocks.count; at--;)
        IR_EACH_INSTR (instr, fn->blocks.items[at])
            for (uint32_t i = 0; instr->op != IR_PHI && i < instr->src_count; i++)
                instr->src[i] = remake(&s, is_one_of_many, instr->src[i], instr);
}

void sink_invariants(IrFunction *fn, Lowering *lowering)
{
    if (!lowering->is_short_of_registers)
        return;
    if (lowering->rules.vectors > FEWEST_OFFSETS)
        remake_offsets(fn);
    ir_find_shapes(fn);
    Sinking s = {fn, NULL, ARENA_NEW(fn->arena, IrValue, fn->value_count), fn->value_count};
    IR_EACH_BLOCK (block, fn) {
        if (!block->loop || (block->loop->parent && !block->loop->has_children && !block->cold))
            continue;
        IR_EACH_INSTR (instr, block) {
            for (uint32_t i = 0; instr->op != IR_PHI && i < instr->src_count; i++) {
                int room = MOST_OPERATIONS;
                if (is_cheap(&s, instr->src[i], block, &room))
                    instr->src[i] = remake(&s, is_hoisted, instr->src[i], instr);
            }
        }
    }
    ir_remove_dead_code(fn);
}
