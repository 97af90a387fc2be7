#include "ir/builder.h"

#include "ir/simplify.h"

IrInstr *ir_emit(IrBuilder *b, IrOp op, uint32_t imm, uint32_t src_count, const IrValue *src)
{
    IrType type = ir_op_info[op].result;
    if (type == IR_SAME)
        type = src_count ? src[src_count - 1]->type : IR_WORD;
    IrInstr *instr = ir_new_instr(b->fn, op, type, src_count);
    instr->imm = imm;
    instr->at = b->at;
    for (uint32_t i = 0; i < src_count; i++)
        instr->src[i] = ir_current(src[i]);
    ir_insert(instr, b->block, b->before);
    return instr;
}

IrValue ir_pure(IrBuilder *b, IrOp op, IrValue x, IrValue y, IrValue z)
{
    IrValue src[3] = {ir_current(x), y ? ir_current(y) : NULL, z ? ir_current(z) : NULL};
    IrValue simpler = ir_simplify(b, op, src);
    return simpler ? simpler : ir_emit(b, op, 0, (uint32_t)ir_op_info[op].srcs, src);
}

IrValue ir_entry_leaf(IrFunction *fn, IrOp op, uint32_t imm)
{
    IrBlock *entry = fn->blocks.items[0];
    IR_EACH_INSTR (instr, entry)
        if (instr->op == op && instr->imm == imm)
            return instr;
    IrBuilder b = ir_before(fn, entry->first);
    return ir_leaf(&b, op, imm);
}

static IrInstr *with_access(IrInstr *instr, IrAccess access)
{
    instr->access = access;
    return instr;
}

IrValue ir_load(IrBuilder *b, IrAccess access, IrValue address)
{
    return with_access(IR_EMIT(b, IR_LOAD, 0, address, ir_truth(b->fn, true)), access);
}

IrInstr *ir_store(IrBuilder *b, IrAccess access, IrValue address, IrValue value)
{
    return with_access(IR_EMIT(b, IR_STORE, 0, address, value, ir_truth(b->fn, true)), access);
}

IrValue ir_atomic(IrBuilder *b, IrAccess access, IrAtomic kind, IrValue address, IrValue operand,
                  IrValue expected)
{
    expected = expected ? expected : ir_const(b->fn, 0);
    return with_access(IR_EMIT(b, IR_ATOMIC, kind, address, operand, expected, ir_truth(b->fn, true)),
                       access);
}

void ir_jump(IrBuilder *b, IrBlock *to)
{
    ir_leaf(b, IR_JUMP, 0);
    ir_add_edge(b->fn, b->block, to);
}

void ir_branch(IrBuilder *b, IrOp op, IrValue truth, IrBlock *yes, IrBlock *no)
{
    assert(yes != no && "a branch has two different successors");
    IR_EMIT(b, op, 0, truth);
    ir_add_edge(b->fn, b->block, yes);
    ir_add_edge(b->fn, b->block, no);
}

bool ir_rewrite_each(IrFunction *fn, IrRewrite *rewrite, void *context)
{
    bool changed = false;
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INSTR (instr, block) {
            for (uint32_t i = 0; i < instr->src_count; i++)
                instr->src[i] = ir_current(instr->src[i]);
            IrBuilder b = ir_before(fn, instr);
            IrValue result = rewrite(&b, instr, context);
            if (result && result != instr) {
                ir_replace(instr, result);
                changed = true;
            }
        }
    }
    if (changed)
        ir_resolve(fn);
    return changed;
}
