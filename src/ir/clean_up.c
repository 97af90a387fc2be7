/* Value numbering over the dominator tree, and dead code removal. */
#include "ir/cfg.h"
#include "ir/optimize.h"
#include "ir/simplify.h"

#include <string.h>

typedef struct {
    IrFunction *fn;
    IrValue *table;
    uint32_t slots, room;
} Numbering;

static uint32_t hash_of(const IrInstr *instr)
{
    uint64_t hash = (uint64_t)instr->op << 32 | (instr->op == IR_PHI ? instr->block->id : instr->imm);
    for (uint32_t i = 0; i < instr->src_count; i++)
        hash = hash * 0x9e3779b97f4a7c15ULL + instr->src[i]->id;
    return (uint32_t)(hash * 0x9e3779b97f4a7c15ULL >> 32);
}

static bool are_equal(const IrInstr *a, const IrInstr *b)
{
    return a->op == b->op && a->imm == b->imm && a->src_count == b->src_count &&
           (a->op != IR_PHI || a->block == b->block) &&
           !memcmp(a->src, b->src, a->src_count * sizeof(IrValue));
}

static IrValue earlier_twin(Numbering *n, IrInstr *instr)
{
    for (uint32_t at = hash_of(instr);; at++) {
        IrValue *slot = &n->table[at & (n->slots - 1)];
        if (*slot && !are_equal(*slot, instr))
            continue;
        if (*slot && *slot != instr && ir_dominates((*slot)->block, instr->block))
            return *slot;
        if (*slot || n->room) {
            n->room -= !*slot;
            *slot = instr;
        }
        return NULL;
    }
}

static IrValue only_operand(IrFunction *fn, IrInstr *phi)
{
    IrValue only = NULL;
    bool has_undefined = false;
    for (uint32_t i = 0; i < phi->src_count; i++) {
        IrValue value = phi->src[i];
        if (value->op == IR_UNDEF)
            has_undefined = true;
        else if (value != phi && only && value != only)
            return NULL;
        else if (value != phi)
            only = value;
    }
    if (!only)
        return ir_undef(fn, phi->type);
    bool available = !only->block || (only->block != phi->block && ir_dominates(only->block, phi->block));
    return !has_undefined || available ? only : NULL;
}

/* A load that nothing can have overwritten is as good as pure. */
static bool is_repeatable(const IrInstr *instr)
{
    return instr->op == IR_LOAD && instr->access.space == IR_CONSTANT && instr->access.bytes == 4;
}

static IrValue replacement_for(Numbering *n, IrInstr *instr)
{
    for (uint32_t i = 0; i < instr->src_count; i++)
        instr->src[i] = ir_current(instr->src[i]);
    IrValue better = NULL;
    if (instr->op == IR_PHI) {
        better = only_operand(n->fn, instr);
    } else if (ir_is(instr, IR_PURE)) {
        IrBuilder b = ir_before(n->fn, instr);
        better = ir_simplify(&b, instr->op, instr->src);
    } else if (!is_repeatable(instr)) {
        return NULL;
    }
    return better ? better : earlier_twin(n, instr);
}

/* Returns whether a loop's phi or an access may now be simpler than this sweep saw. */
static bool number_values(IrFunction *fn)
{
    IrBlock *entry = fn->blocks.items[0];
    uint32_t count = 0;
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INSTR (instr, block) {
            count++;
            if (block != entry && !instr->src_count && ir_is(instr, IR_PURE)) {
                ir_remove(instr);
                ir_insert(instr, entry, entry->last);
            }
        }
    }
    Numbering n = {.fn = fn, .slots = 64};
    while (n.slots < 3 * count)
        n.slots *= 2;
    n.room = n.slots / 4 * 3;
    Arena scratch = {0};
    n.table = ARENA_NEW(&scratch, IrValue, n.slots);
    IR_EACH_BLOCK (block, fn) {
        for (IrInstr *instr = block->first; instr;) {
            IrInstr *previous = instr->prev;
            IrValue better = replacement_for(&n, instr);
            if (better)
                ir_replace(instr, better);
            /* Step back over whatever the simplifier has built, so that it is numbered too. */
            instr = !better ? instr->next : previous ? previous->next : block->first;
        }
    }
    arena_free(&scratch);
    bool again = false;
    VEC_EACH (loop, fn->loops) {
        IR_EACH_PHI (phi, (*loop)->header) {
            for (uint32_t i = 0; i < phi->src_count; i++)
                phi->src[i] = ir_current(phi->src[i]);
            again |= only_operand(fn, phi) != NULL;
        }
    }
    return again;
}

static bool must_stay(const IrInstr *instr)
{
    return ir_is(instr, IR_EFFECT) &&
           !(ir_is(instr, IR_MEMORY) && instr->type == IR_VOID && ir_is_const(ir_mask_of(instr), 0));
}

void ir_remove_dead_code(IrFunction *fn)
{
    Arena scratch = {0};
    bool *live = ARENA_NEW(&scratch, bool, fn->value_count);
    IrValue *work = ARENA_NEW(&scratch, IrValue, fn->value_count);
    uint32_t count = 0;
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INSTR (instr, block)
            if (must_stay(instr))
                live[(work[count++] = instr)->id] = true;
    while (count) {
        IrInstr *instr = work[--count];
        for (uint32_t i = 0; i < instr->src_count; i++)
            if (!live[instr->src[i]->id])
                live[(work[count++] = instr->src[i])->id] = true;
    }
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INSTR (instr, block)
            if (!live[instr->id])
                ir_remove(instr);
    arena_free(&scratch);
}

void ir_clean_up(IrFunction *fn)
{
    enum { MOST_ROUNDS = 12 };
    ir_resolve(fn);
    ir_analyze_cfg(fn);
    bool again = true;
    for (int round = 0; again && round < MOST_ROUNDS; round++) {
        again = number_values(fn);
        ir_remove_dead_code(fn);
        again |= ir_straighten(fn);
    }
}
