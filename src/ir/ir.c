/* Creating and editing functions, blocks and instructions. */
#include "ir/ir.h"

#include <string.h>

#define AS_INFO(id, name, result, srcs, flags) [IR_##id] = {name, IR_##result, srcs, flags},
const IrOpInfo ir_op_info[IR_OP_COUNT] = {IR_OPS(AS_INFO)};

IrFunction *ir_new_function(Arena *arena, const char *name)
{
    IrFunction *fn = ARENA_NEW(arena, IrFunction, 1);
    fn->arena = arena;
    fn->name = name;
    ir_new_block(fn);
    return fn;
}

IrBlock *ir_new_block(IrFunction *fn)
{
    IrBlock *block = ARENA_NEW(fn->arena, IrBlock, 1);
    block->id = fn->block_count++;
    VEC_PUSH(fn->arena, fn->blocks, block);
    return block;
}

IrInstr *ir_new_instr(IrFunction *fn, IrOp op, IrType type, uint32_t src_count)
{
    IrInstr *instr = arena_alloc(fn->arena, sizeof *instr + src_count * sizeof(IrValue));
    instr->op = op;
    instr->type = type;
    instr->id = fn->value_count++;
    instr->src_count = src_count;
    instr->src = (IrValue *)(instr + 1);
    return instr;
}

IrInstr *ir_copy_instr(IrFunction *fn, const IrInstr *instr)
{
    uint32_t room = instr->op == IR_PHI ? instr->block->preds.capacity : instr->src_count;
    IrInstr *copy = ir_new_instr(fn, instr->op, instr->type, room);
    copy->src_count = instr->src_count;
    memcpy(copy->src, instr->src, instr->src_count * sizeof(IrValue));
    copy->imm = instr->imm;
    copy->bound = instr->bound;
    copy->low_zeros = instr->low_zeros;
    copy->uniform = instr->uniform;
    copy->access = instr->access;
    copy->at = instr->at;
    return copy;
}

static IrValue *constant_slot(const IrFunction *fn, IrType type, uint32_t bits)
{
    for (uint32_t at = (uint32_t)((bits * 0x9e3779b97f4a7c15ULL) >> 40);; at++) {
        IrValue *slot = &fn->constants[at & (fn->constant_slots - 1)];
        if (!*slot || ((*slot)->imm == bits && (*slot)->type == type))
            return slot;
    }
}

static IrValue intern(IrFunction *fn, IrType type, uint32_t bits)
{
    if (2 * fn->constant_count >= fn->constant_slots) {
        IrValue *old = fn->constants;
        uint32_t old_slots = fn->constant_slots;
        fn->constant_slots = old_slots ? 2 * old_slots : 128;
        fn->constants = ARENA_NEW(fn->arena, IrValue, fn->constant_slots);
        for (uint32_t i = 0; i < old_slots; i++)
            if (old[i])
                *constant_slot(fn, old[i]->type, old[i]->imm) = old[i];
    }
    IrValue *slot = constant_slot(fn, type, bits);
    if (!*slot) {
        *slot = ir_new_instr(fn, IR_CONST, type, 0);
        (*slot)->imm = bits;
        (*slot)->uniform = true;
        fn->constant_count++;
    }
    return *slot;
}

IrValue ir_const(IrFunction *fn, uint32_t bits)
{
    return intern(fn, IR_WORD, bits);
}

IrValue ir_truth(IrFunction *fn, bool value)
{
    return intern(fn, IR_BOOL, value);
}

IrValue ir_undef(IrFunction *fn, IrType type)
{
    IrValue *undef = &fn->undef[type == IR_BOOL];
    if (!*undef) {
        *undef = ir_new_instr(fn, IR_UNDEF, type, 0);
        (*undef)->uniform = true;
    }
    return *undef;
}

void ir_insert(IrInstr *instr, IrBlock *block, IrInstr *before)
{
    instr->block = block;
    instr->next = before;
    instr->prev = before ? before->prev : block->last;
    *(instr->prev ? &instr->prev->next : &block->first) = instr;
    *(before ? &before->prev : &block->last) = instr;
}

void ir_remove(IrInstr *instr)
{
    *(instr->prev ? &instr->prev->next : &instr->block->first) = instr->next;
    *(instr->next ? &instr->next->prev : &instr->block->last) = instr->prev;
    instr->block = NULL;
}

void ir_replace(IrInstr *instr, IrValue with)
{
    assert(ir_current(with) != instr && "a value cannot replace itself");
    ir_remove(instr);
    instr->replacement = with;
}

void ir_resolve(IrFunction *fn)
{
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INSTR (instr, block)
            for (uint32_t i = 0; i < instr->src_count; i++)
                instr->src[i] = ir_current(instr->src[i]);
}

IrInstr *ir_new_phi(IrFunction *fn, IrBlock *block, IrType type)
{
    /* A phi always has room for as many operands as its block has for predecessors. */
    IrInstr *phi = ir_new_instr(fn, IR_PHI, type, block->preds.capacity);
    phi->src_count = block->preds.count;
    for (uint32_t i = 0; i < phi->src_count; i++)
        phi->src[i] = ir_undef(fn, type);
    if (block->first)
        phi->at = block->first->at;
    ir_insert(phi, block, block->first);
    return phi;
}

void ir_add_edge(IrFunction *fn, IrBlock *from, IrBlock *to)
{
    assert(from->succ_count < 2 && "a block has at most two successors");
    from->succ[from->succ_count++] = to;
    IR_EACH_PHI (phi, to) {
        uint32_t capacity = to->preds.capacity;
        phi->src = vec_with_room(fn->arena, phi->src, phi->src_count, &capacity, sizeof(IrValue));
        phi->src[phi->src_count++] = ir_undef(fn, phi->type);
    }
    VEC_PUSH(fn->arena, to->preds, from);
}

uint32_t ir_pred_index(const IrBlock *block, const IrBlock *pred)
{
    for (uint32_t i = block->preds.count; i--;)
        if (block->preds.items[i] == pred)
            return i;
    UNREACHABLE("not a predecessor");
}

void ir_remove_edge(IrBlock *from, IrBlock *to)
{
    uint32_t gone = ir_pred_index(to, from);
    to->preds.items[gone] = to->preds.items[--to->preds.count];
    IR_EACH_PHI (phi, to)
        phi->src[gone] = phi->src[--phi->src_count];
    if (from->succ[0] == to)
        from->succ[0] = from->succ[1];
    from->succ[--from->succ_count] = NULL;
}

IrBlock *ir_split_edge(IrFunction *fn, IrBlock *from, IrBlock *to)
{
    IrBlock *middle = ir_new_block(fn);
    middle->cold = from->cold || to->cold;
    from->succ[from->succ[0] != to] = middle;
    to->preds.items[ir_pred_index(to, from)] = middle;
    VEC_PUSH(fn->arena, middle->preds, from);
    middle->succ[middle->succ_count++] = to;
    IrInstr *jump = ir_new_instr(fn, IR_JUMP, IR_VOID, 0);
    jump->at = from->last->at;
    ir_insert(jump, middle, NULL);
    return middle;
}

IrBlock *ir_split_block(IrFunction *fn, IrInstr *first)
{
    IrBlock *head = first->block, *tail = ir_new_block(fn);
    tail->cold = head->cold;
    tail->first = first;
    tail->last = head->last;
    head->last = first->prev;
    *(first->prev ? &first->prev->next : &head->first) = NULL;
    first->prev = NULL;
    IR_EACH_INSTR (instr, tail)
        instr->block = tail;
    for (uint32_t i = 0; i < head->succ_count; i++) {
        IrBlock *succ = tail->succ[tail->succ_count++] = head->succ[i];
        succ->preds.items[ir_pred_index(succ, head)] = tail;
        head->succ[i] = NULL;
    }
    head->succ_count = 0;
    return tail;
}

uint32_t *ir_count_uses(const IrFunction *fn)
{
    uint32_t *uses = ARENA_NEW(fn->arena, uint32_t, fn->value_count);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INSTR (instr, block)
            for (uint32_t i = 0; i < instr->src_count; i++)
                uses[instr->src[i]->id]++;
    return uses;
}

void ir_remark(IrFunction *fn, IrLocation at, const char *text)
{
    enum { MOST_REMARKS = 64 };
    VEC_EACH (remark, fn->remarks)
        if (remark->file == at.file && remark->line == at.line && !strcmp(remark->text, text))
            return;
    if (fn->remarks.count < MOST_REMARKS)
        VEC_PUSH(fn->arena, fn->remarks, (BlobRemark){text, at.file, at.line});
}

static IrValue cloned_value(IrFunction *copy, IrValue *values, const IrInstr *value)
{
    if (value->op == IR_CONST)
        return intern(copy, value->type, value->imm);
    return value->op == IR_UNDEF ? ir_undef(copy, value->type) : values[value->id];
}

IrFunction *ir_clone_function(Arena *arena, const IrFunction *fn)
{
    IrFunction *copy = ir_new_function(arena, fn->name);
    copy->private_bytes = fn->private_bytes;
    copy->staging_rows = fn->staging_rows;
    copy->vpm_rows = fn->vpm_rows;
    VEC_EACH (object, fn->private_objects)
        VEC_PUSH(arena, copy->private_objects, *object);
    VEC_EACH (remark, fn->remarks)
        VEC_PUSH(arena, copy->remarks, *remark);

    Arena scratch = {0};
    IrBlock **blocks = ARENA_NEW(&scratch, IrBlock *, fn->block_count);
    IrValue *values = ARENA_NEW(&scratch, IrValue, fn->value_count);
    IR_EACH_BLOCK (block, fn)
        blocks[block->id] = block == fn->blocks.items[0] ? copy->blocks.items[0] : ir_new_block(copy);
    IR_EACH_BLOCK (block, fn) {
        IrBlock *twin = blocks[block->id];
        twin->cold = block->cold;
        twin->preds = block->preds;
        twin->preds.items = ARENA_NEW(arena, IrBlock *, block->preds.capacity);
        for (uint32_t i = 0; i < block->preds.count; i++)
            twin->preds.items[i] = blocks[block->preds.items[i]->id];
        for (uint32_t i = 0; i < block->succ_count; i++)
            twin->succ[twin->succ_count++] = blocks[block->succ[i]->id];
        IR_EACH_INSTR (instr, block) {
            IrInstr *made = values[instr->id] = ir_copy_instr(copy, instr);
            ir_insert(made, twin, NULL);
        }
    }
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INSTR (instr, block)
            for (uint32_t i = 0; i < instr->src_count; i++)
                values[instr->id]->src[i] = cloned_value(copy, values, instr->src[i]);
    arena_free(&scratch);
    return copy;
}
