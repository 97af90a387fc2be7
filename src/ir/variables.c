/* After Braun et al., "Simple and Efficient Construction of Static Single Assignment Form", with a work
 * list in place of recursion. */
#include "ir/variables.h"

#include "ir/cfg.h"

typedef struct {
    uint64_t key;
    IrValue value;
} Definition;

typedef struct {
    IrInstr *instr;
    uint32_t variable;
} Unresolved;

typedef struct {
    IrFunction *fn;
    Arena scratch;
    Definition *table;
    uint32_t slots, count;
    VEC(Unresolved) work;
} Promotion;

typedef enum { AT_START, AT_END } BlockSide;

static Definition *find(const Promotion *p, uint64_t key)
{
    for (uint32_t at = (uint32_t)(key * 0x9e3779b97f4a7c15ULL >> 32);; at++) {
        Definition *slot = &p->table[at & (p->slots - 1)];
        if (!slot->value || slot->key == key)
            return slot;
    }
}

static uint64_t key_of(const IrBlock *block, BlockSide side, uint32_t variable)
{
    return (uint64_t)(2 * block->id + side) << 32 | variable;
}

static IrValue define(Promotion *p, uint64_t key, IrValue value)
{
    if (2 * p->count >= p->slots) {
        Definition *old = p->table;
        uint32_t old_slots = p->slots;
        p->table = ARENA_NEW(&p->scratch, Definition, p->slots *= 2);
        for (uint32_t i = 0; i < old_slots; i++)
            if (old[i].value)
                *find(p, old[i].key) = old[i];
    }
    Definition *slot = find(p, key);
    p->count += !slot->value;
    *slot = (Definition){key, value};
    return value;
}

static IrValue value_at(Promotion *p, IrBlock *block, BlockSide side, uint32_t variable, IrType type)
{
    IrBlock *start = block;
    IrValue value = find(p, key_of(block, side, variable))->value;
    while (!value && block->preds.count == 1) {
        block = block->preds.items[0];
        value = find(p, key_of(block, AT_END, variable))->value;
        value = value ? value : find(p, key_of(block, AT_START, variable))->value;
    }
    value = value ? value : find(p, key_of(block, AT_START, variable))->value;
    if (!value && !block->preds.count)
        return ir_undef(p->fn, type);
    if (!value) {
        value = define(p, key_of(block, AT_START, variable), ir_new_phi(p->fn, block, type));
        VEC_PUSH(&p->scratch, p->work, (Unresolved){value, variable});
    }
    return start == block ? value : define(p, key_of(start, AT_START, variable), value);
}

void ir_pass_values_out(IrFunction *fn, const bool *is_inside)
{
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INSTR (instr, block) {
            for (uint32_t i = 0; i < instr->src_count; i++) {
                IrValue value = instr->src[i];
                IrInstr *user = instr->op == IR_PHI ? block->preds.items[i]->last : instr;
                if (!value->block || !is_inside[value->block->id] || is_inside[user->block->id])
                    continue;
                IrBuilder b = ir_before(fn, value->block->last);
                ir_set(&b, value->id, value);
                b = ir_before(fn, user);
                instr->src[i] = ir_get(&b, value->id, value->type);
            }
        }
    }
}

void ir_promote_variables(IrFunction *fn)
{
    ir_analyze_cfg(fn);
    Promotion p = {.fn = fn, .slots = 256};
    p.table = ARENA_NEW(&p.scratch, Definition, p.slots);
    VEC(IrInstr *) reads = {0};
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INSTR (instr, block) {
            if (instr->op == IR_SET) {
                define(&p, key_of(block, AT_END, instr->imm), instr->src[0]);
                ir_remove(instr);
            } else if (instr->op == IR_GET) {
                IrValue earlier = find(&p, key_of(block, AT_END, instr->imm))->value;
                if (earlier)
                    ir_replace(instr, earlier);
                else
                    VEC_PUSH(&p.scratch, reads, instr);
            }
        }
    }
    VEC_EACH (each, reads) {
        IrInstr *read = *each;
        IrValue value = value_at(&p, read->block, AT_START, read->imm, read->type);
        if (read->bound && value->block == read->block) {
            value->bound = read->bound;
            value->low_zeros = read->low_zeros;
        }
        ir_replace(read, value);
    }
    while (p.work.count) {
        Unresolved phi = p.work.items[--p.work.count];
        for (uint32_t i = 0; i < phi.instr->src_count; i++)
            phi.instr->src[i] =
                value_at(&p, phi.instr->block->preds.items[i], AT_END, phi.variable, phi.instr->type);
    }
    arena_free(&p.scratch);
    ir_resolve(fn);
}
