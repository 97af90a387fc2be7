/* Stores to the same address at the ends of several paths become one store where the paths meet.
 *
 * In `if (edge) out[i] = 0; else out[i] = v;` each store has only some of the lanes, and the DMA engine needs
 * a transfer for each run of them. The merged store has them all, and needs one. LLVM does this only for two
 * paths that share the address's very instruction. */
#include "frontend/passes/flow.h"
#include "frontend/passes/passes.h"

enum { MAX_DEPTH = 8, MAX_PATHS = 64 };

typedef struct {
    LLVMValueRef items[MAX_PATHS]; /* one for each path */
    unsigned count;
} PerPath;

static bool is_pure(LLVMValueRef value)
{
    return LLVMIsABinaryOperator(value) || LLVMIsACastInst(value) || LLVMIsAGetElementPtrInst(value) ||
           (calls(value, "__vc4_") && !calls(value, BARRIER)) ||
           (calls(value, "llvm.") && !LLVMIsAMemIntrinsic(value));
}

static bool computes_the_same(LLVMValueRef a, LLVMValueRef b, int depth)
{
    if (a == b)
        return true;
    if (depth == MAX_DEPTH || !is_pure(a) || LLVMGetInstructionOpcode(a) != LLVMGetInstructionOpcode(b) ||
        LLVMTypeOf(a) != LLVMTypeOf(b) || operand_count(a) != operand_count(b))
        return false;
    if (LLVMIsAGetElementPtrInst(a) && LLVMGetGEPSourceElementType(a) != LLVMGetGEPSourceElementType(b))
        return false;
    for (unsigned i = 0; i < operand_count(a); i++)
        if (!computes_the_same(LLVMGetOperand(a, i), LLVMGetOperand(b, i), depth + 1))
            return false;
    return true;
}

static PerPath operands_of(const PerPath *users, unsigned index)
{
    PerPath operands = {.count = users->count};
    for (unsigned n = 0; n < users->count; n++)
        operands.items[n] = LLVMGetOperand(users->items[n], index);
    return operands;
}

/* What every path computes, computed again where the builder is. */
static LLVMValueRef recompute(LLVMBuilderRef builder, const PerPath *values)
{
    unsigned alike = 1;
    while (alike < values->count && values->items[alike] == values->items[0])
        alike++;
    if (alike == values->count)
        return values->items[0];

    LLVMValueRef copy = LLVMInstructionClone(values->items[0]);
    for (unsigned i = 0; i < operand_count(copy); i++) {
        PerPath operands = operands_of(values, i);
        LLVMSetOperand(copy, i, recompute(builder, &operands));
    }
    LLVMInsertIntoBuilder(builder, copy);
    return copy;
}

/* The store that is the last effect of a block which goes straight on, or NULL. */
static LLVMValueRef final_store(LLVMBasicBlockRef block)
{
    LLVMValueRef instr = LLVMGetBasicBlockTerminator(block);
    if (!LLVMIsABranchInst(instr) || LLVMIsConditional(instr))
        return NULL;
    do
        instr = LLVMGetPreviousInstruction(instr);
    while (instr && !address_of(instr) && !LLVMIsAFenceInst(instr) &&
           (!LLVMIsACallInst(instr) || is_pure(instr)));
    return LLVMIsAStoreInst(instr) && !LLVMGetVolatile(instr) && space_of(address_of(instr)) != SPACE_PRIVATE
               ? instr
               : NULL;
}

static bool same_store(LLVMValueRef a, LLVMValueRef b)
{
    return LLVMTypeOf(LLVMGetOperand(a, 0)) == LLVMTypeOf(LLVMGetOperand(b, 0)) &&
           LLVMGetAlignment(a) == LLVMGetAlignment(b) && computes_the_same(address_of(a), address_of(b), 0);
}

/* Finds two or more of the blocks that end in the same store. */
static bool find_alike(const PerPath *blocks, PerPath *stores)
{
    for (unsigned first = 0; first < blocks->count; first++) {
        stores->items[0] = final_store(LLVMValueAsBasicBlock(blocks->items[first]));
        stores->count = 1;
        for (unsigned n = first + 1; stores->items[0] && n < blocks->count; n++) {
            LLVMValueRef store = final_store(LLVMValueAsBasicBlock(blocks->items[n]));
            if (store && same_store(stores->items[0], store))
                stores->items[stores->count++] = store;
        }
        if (stores->count > 1)
            return true;
    }
    return false;
}

static LLVMBasicBlockRef successor(LLVMBasicBlockRef block)
{
    return LLVMGetSuccessor(LLVMGetBasicBlockTerminator(block), 0);
}

/* The C API cannot take an operand from a phi, so it is made anew. */
static void split_phi(LLVMBuilderRef builder, LLVMValueRef phi, LLVMBasicBlockRef meeting)
{
    LLVMValueRef early = add_phi(builder, meeting, LLVMTypeOf(phi));
    LLVMValueRef late = add_phi(builder, LLVMGetInstructionParent(phi), LLVMTypeOf(phi));
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        LLVMAddIncoming(successor(from) == meeting ? early : late, &value, &from, 1);
    }
    LLVMAddIncoming(late, &early, &meeting, 1);
    replace_instruction(phi, late);
}

/* Returns the new block, in which the paths meet and store. */
static LLVMBasicBlockRef merge(LLVMBuilderRef builder, const PerPath *stores, LLVMBasicBlockRef join)
{
    LLVMValueRef first = stores->items[0], store = LLVMInstructionClone(first);
    LLVMBasicBlockRef meeting = LLVMInsertBasicBlockInContext(context_of(first), join, "");
    LLVMValueRef value = add_phi(builder, meeting, LLVMTypeOf(LLVMGetOperand(first, 0)));
    PerPath addresses = operands_of(stores, 1);
    LLVMSetOperand(store, 0, value);
    LLVMSetOperand(store, 1, recompute(builder, &addresses));
    LLVMInsertIntoBuilder(builder, store);
    LLVMBuildBr(builder, join);

    for (unsigned n = 0; n < stores->count; n++) {
        LLVMValueRef stored = LLVMGetOperand(stores->items[n], 0);
        LLVMBasicBlockRef from = LLVMGetInstructionParent(stores->items[n]);
        LLVMAddIncoming(value, &stored, &from, 1);
        LLVMSetSuccessor(LLVMGetBasicBlockTerminator(from), 0, meeting);
        LLVMInstructionEraseFromParent(stores->items[n]);
    }
    EACH_IN_BLOCK (phi, join)
        if (LLVMIsAPHINode(phi))
            split_phi(builder, phi, meeting);
    return meeting;
}

static PerPath predecessors(LLVMBasicBlockRef block)
{
    PerPath blocks = {0};
    EACH_USE (use, LLVMBasicBlockAsValue(block))
        if (blocks.count < MAX_PATHS)
            blocks.items[blocks.count++] = LLVMBasicBlockAsValue(LLVMGetInstructionParent(LLVMGetUser(use)));
    return blocks;
}

bool merge_stores(Pipeline *p)
{
    Flow flow = flow_of(p->arena, p->function);
    flow_find_loops(&flow);
    bool changed = false;
    VEC(LLVMBasicBlockRef) joins = {0};
    VEC_EACH (block, flow.blocks) {
        if ((*block)->preds.count > 1 && (*block)->header != *block && !flow.irreducible)
            VEC_PUSH(p->arena, joins, (*block)->block);
        /* The paths may end in more such stores, so the new block comes next, and then the old one again. */
        while (joins.count) {
            LLVMBasicBlockRef join = joins.items[joins.count - 1];
            PerPath blocks = predecessors(join), stores;
            if (find_alike(&blocks, &stores)) {
                LLVMBasicBlockRef meeting = merge(p->builder, &stores, join);
                VEC_PUSH(p->arena, joins, meeting);
                changed = true;
            } else {
                joins.count--;
            }
        }
    }
    return changed;
}
