/* Turns several calls of one function into a single call, which each jumps to, and a switch that leads back.
 *
 * In the new graph a definition no longer dominates its uses beyond a call. Such values cross the shared
 * block in slots, which values that are never live at the same call have in common; so the shared block has
 * only as many phis as the busiest call has live values. All of it is built in memory, for mem2reg to tidy.
 */
#include "frontend/passes/flow.h"
#include "frontend/passes/passes.h"

typedef struct {
    LLVMValueRef variable;
    uint32_t busy; /* a bit for each call of the group */
} Slot;

typedef struct {
    ValueList calls;
    LLVMBasicBlockRef after[MAX_SHARED_CALLS];
    LLVMValueRef jumps[MAX_SHARED_CALLS];
    VEC(Slot) slots;
    uint32_t live; /* the calls across which the value in hand is live */
} Group;

typedef struct {
    Group *group; /* if the block starts with a shared call */
    uint32_t call;
    LLVMValueRef live_value; /* the last that was found live on entry */
} BlockFacts;

typedef struct {
    Arena arena;
    Pipeline *p;
    Flow flow;
    BlockFacts *facts;
    FlowList work;
    VEC(Group *) crossed;
} Sharing;

/* Where an operand is read: for a phi, at the end of the block that it comes from. */
static LLVMValueRef reader_of(LLVMValueRef user, unsigned operand)
{
    return LLVMIsAPHINode(user) ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, operand)) : user;
}

static unsigned operand_index(LLVMUseRef use)
{
    LLVMValueRef user = LLVMGetUser(use);
    unsigned index = 0;
    while (LLVMGetOperandUse(user, index) != use)
        index++;
    return index;
}

static void find_crossed_calls(Sharing *s, LLVMValueRef value)
{
    const FlowBlock *home = flow_block_of(&s->flow, value);
    EACH_USE (use, value)
        VEC_PUSH(&s->arena, s->work,
                 flow_block_of(&s->flow, reader_of(LLVMGetUser(use), operand_index(use))));
    while (s->work.count) {
        const FlowBlock *block = s->work.items[--s->work.count];
        if (!block || block == home || s->facts[block->index].live_value == value)
            continue;
        BlockFacts *facts = &s->facts[block->index];
        facts->live_value = value;
        if (facts->group) {
            if (!facts->group->live)
                VEC_PUSH(&s->arena, s->crossed, facts->group);
            facts->group->live |= 1U << facts->call;
        }
        VEC_EACH (pred, block->preds)
            VEC_PUSH(&s->arena, s->work, *pred);
    }
}

static LLVMValueRef load_before(const Sharing *s, LLVMValueRef instr, LLVMValueRef variable)
{
    position_before(s->p->builder, instr);
    return LLVMBuildLoad2(s->p->builder, LLVMGetAllocatedType(variable), variable, "");
}

static LLVMValueRef move_to_memory(Sharing *s, LLVMValueRef value)
{
    LLVMValueRef variable = add_variable(s->p->function, LLVMTypeOf(value));
    for (LLVMUseRef use; (use = LLVMGetFirstUse(value));) {
        LLVMValueRef user = LLVMGetUser(use), reader = reader_of(user, operand_index(use));
        LLVMValueRef loaded = load_before(s, reader, variable);
        /* A phi that names a block twice must have one value for it. */
        for (unsigned i = 0; i < operand_count(user); i++)
            if (LLVMGetOperand(user, i) == value && reader_of(user, i) == reader)
                LLVMSetOperand(user, i, loaded);
    }
    LLVMValueRef next = LLVMGetNextInstruction(value);
    while (LLVMIsAPHINode(next))
        next = LLVMGetNextInstruction(next);
    position_before(s->p->builder, next);
    LLVMBuildStore(s->p->builder, value, variable);
    return variable;
}

static LLVMValueRef claim_slot(Sharing *s, Group *group, LLVMTypeRef type)
{
    VEC_EACH (slot, group->slots) {
        if (!(slot->busy & group->live) && LLVMGetAllocatedType(slot->variable) == type) {
            slot->busy |= group->live;
            return slot->variable;
        }
    }
    Slot slot = {add_variable(s->p->function, type), group->live};
    VEC_PUSH(&s->arena, group->slots, slot);
    return slot.variable;
}

static void carry_across(Sharing *s, LLVMValueRef value)
{
    find_crossed_calls(s, value);
    if (!s->crossed.count)
        return;
    LLVMValueRef variable = move_to_memory(s, value);
    while (s->crossed.count) {
        Group *group = s->crossed.items[--s->crossed.count];
        LLVMValueRef slot = claim_slot(s, group, LLVMTypeOf(value));
        for (; group->live; group->live &= group->live - 1) {
            int call = __builtin_ctz(group->live);
            LLVMBuildStore(s->p->builder, load_before(s, group->jumps[call], variable), slot);
            LLVMBuildStore(s->p->builder, load_before(s, LLVMGetFirstInstruction(group->after[call]), slot),
                           variable);
        }
    }
}

/* Builds the shared block, and leaves each call's result as a load from where that block puts it. The jumps
 * still go straight on, so that liveness can be found in the graph as it was. */
static LLVMValueRef build_shared_call(Sharing *s, Group *group)
{
    LLVMBuilderRef builder = s->p->builder;
    LLVMValueRef function = s->p->function, first = group->calls.items[0], callee = callee_of(first);
    unsigned count = LLVMGetNumArgOperands(first);
    LLVMValueRef *arguments = ARENA_NEW(&s->arena, LLVMValueRef, count + 1);
    LLVMBasicBlockRef shared = LLVMInsertBasicBlockInContext(context_of(function), group->after[0], "");
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(first);

    /* The last is the number of the call. */
    for (unsigned i = 0; i <= count; i++) {
        LLVMValueRef variable =
            add_variable(function, LLVMTypeOf(i < count ? LLVMGetOperand(first, i) : const_i32(first, 0)));
        for (uint32_t n = 0; n < group->calls.count; n++) {
            position_before(builder, group->jumps[n]);
            LLVMBuildStore(builder,
                           i < count ? LLVMGetOperand(group->calls.items[n], i) : const_i32(first, n),
                           variable);
        }
        LLVMPositionBuilderAtEnd(builder, shared);
        arguments[i] = LLVMBuildLoad2(builder, LLVMGetAllocatedType(variable), variable, "");
    }
    LLVMSetCurrentDebugLocation2(builder, location);
    LLVMValueRef call = build_call(builder, callee, arguments, count), result = NULL;
    if (LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind) {
        result = add_variable(function, LLVMTypeOf(call));
        LLVMBuildStore(builder, call, result);
    }
    LLVMValueRef back = LLVMBuildSwitch(builder, arguments[count], group->after[0], group->calls.count);
    for (uint32_t n = 0; n < group->calls.count; n++) {
        LLVMValueRef old = group->calls.items[n];
        if (n > 0)
            LLVMAddCase(back, const_i32(call, n), group->after[n]);
        if (result)
            LLVMReplaceAllUsesWith(old, load_before(s, old, result));
        LLVMInstructionEraseFromParent(old);
    }
    return call;
}

static void carry_live_values(Sharing *s, Group *groups, uint32_t count)
{
    s->flow = flow_of(&s->arena, s->p->function);
    s->facts = ARENA_NEW(&s->arena, BlockFacts, s->flow.blocks.count);
    for (Group *group = groups; group < groups + count; group++)
        for (uint32_t n = 0; n < group->calls.count; n++)
            s->facts[flow_block(&s->flow, group->after[n])->index] = (BlockFacts){.group = group, .call = n};

    ValueList values = {0};
    VEC_EACH (block, s->flow.blocks)
        EACH_IN_BLOCK (instr, (*block)->block)
            if (LLVMGetFirstUse(instr) && !(LLVMIsAAllocaInst(instr) && (*block)->index == 0))
                VEC_PUSH(&s->arena, values, instr);
    VEC_EACH (value, values)
        carry_across(s, *value);
}

void share_calls(Pipeline *p, ValueList *lists, uint32_t list_count)
{
    Sharing s = {.p = p};
    Group *groups = ARENA_NEW(&s.arena, Group, list_count + 1);
    for (uint32_t i = 0; i < list_count; i++) {
        if (lists[i].count < 2)
            continue;
        Group *group = &groups[i];
        group->calls = lists[i];
        for (uint32_t n = 0; n < group->calls.count; n++) {
            LLVMValueRef call = group->calls.items[n];
            position_before(p->builder, call);
            LLVMPositionBuilderAtEnd(p->builder, split_before(call));
            group->jumps[n] = LLVMBuildBr(p->builder, LLVMGetInstructionParent(call));
        }
    }
    /* Only now, since a later split moves a call to another block. */
    for (Group *group = groups; group < groups + list_count; group++)
        for (uint32_t n = 0; n < group->calls.count; n++)
            group->after[n] = LLVMGetInstructionParent(group->calls.items[n]);
    for (uint32_t i = 0; i < list_count; i++)
        if (groups[i].calls.count)
            lists[i].items[0] = build_shared_call(&s, &groups[i]);

    carry_live_values(&s, groups, list_count);
    for (uint32_t i = 0; i < list_count; i++) {
        for (uint32_t n = 0; n < groups[i].calls.count; n++)
            LLVMSetSuccessor(groups[i].jumps[n], 0, LLVMGetInstructionParent(lists[i].items[0]));
        lists[i].count = 1;
    }
    arena_free(&s.arena);
    run_passes(p->module, "function(mem2reg,instsimplify)");
}
