/* Turns several calls of one function into a single call, which each jumps to, and a switch that leads back.
 *
 * In the new graph a definition no longer dominates its uses beyond a call, so such values cross the shared
 * block in its phis. Values that are never live at the same call use the same phi; there are only as many as
 * the busiest call needs. The work is proportional to the live ranges, where mem2reg's would be quadratic. */
#include "frontend/flow.h"
#include "frontend/passes/passes.h"

typedef struct {
    LLVMValueRef phi;
    uint32_t busy; /* a bit for each call of the group */
} Slot;

typedef struct {
    ValueList calls; /* once the shared call is built, what stands for each one's result */
    LLVMValueRef shared_call;
    LLVMValueRef jumps[MAX_SHARED_CALLS];
    LLVMBasicBlockRef before[MAX_SHARED_CALLS], after[MAX_SHARED_CALLS];
    VEC(Slot) slots;
    /* For the value in hand: */
    uint32_t crossed;
    LLVMValueRef carrier;
} Group;

typedef struct {
    Group *group; /* if the block follows a shared call */
    uint32_t call;
    LLVMValueRef live;     /* the last value that was found live on entry */
    LLVMValueRef on_entry; /* what holds it there */
} BlockFacts;

typedef struct {
    LLVMValueRef user;
    unsigned operand;
    const FlowBlock *block; /* where it is read: for a phi, the block that it comes from */
} Read;

typedef struct {
    Arena arena;
    LLVMBuilderRef builder;
    Flow flow;
    BlockFacts *facts;
    /* For the value in hand: */
    LLVMValueRef value;
    const FlowBlock *home;
    VEC(Read) reads;
    FlowList live, merges;
} Sharing;

/* Operand n is for call n. */
static LLVMValueRef add_shared_phi(const Sharing *s, Group *group, LLVMBasicBlockRef shared, LLVMTypeRef type)
{
    LLVMValueRef phi = add_phi(s->builder, shared, type), nothing = LLVMGetUndef(type);
    for (uint32_t n = 0; n < group->calls.count; n++)
        LLVMAddIncoming(phi, &nothing, &group->before[n], 1);
    return phi;
}

static void find_reads(Sharing *s)
{
    s->reads.count = 0;
    EACH_USE (use, s->value) {
        Read read = {.user = LLVMGetUser(use)};
        while (LLVMGetOperandUse(read.user, read.operand) != use)
            read.operand++;
        read.block =
            flow_block(&s->flow, LLVMIsAPHINode(read.user) ? LLVMGetIncomingBlock(read.user, read.operand)
                                                           : LLVMGetInstructionParent(read.user));
        if (read.block != s->home)
            VEC_PUSH(&s->arena, s->reads, read);
    }
}

static void mark_live(Sharing *s, const FlowBlock *block)
{
    if (block && block != s->home && s->facts[block->index].live != s->value) {
        s->facts[block->index].live = s->value;
        VEC_PUSH(&s->arena, s->live, s->flow.blocks.items[block->index]);
    }
}

/* Returns whether the value is live across any of the calls. */
static bool find_live_blocks(Sharing *s)
{
    bool crosses = false;
    s->live.count = 0;
    VEC_EACH (read, s->reads)
        mark_live(s, read->block);
    for (uint32_t i = 0; i < s->live.count; i++) {
        const FlowBlock *block = s->live.items[i];
        const BlockFacts *facts = &s->facts[block->index];
        if (facts->group) {
            facts->group->crossed |= 1U << facts->call;
            crosses = true;
        }
        VEC_EACH (pred, block->preds)
            mark_live(s, *pred);
    }
    return crosses;
}

static LLVMValueRef claim_slot(Sharing *s, Group *group)
{
    LLVMTypeRef type = LLVMTypeOf(s->value);
    VEC_EACH (slot, group->slots) {
        if (!(slot->busy & group->crossed) && LLVMTypeOf(slot->phi) == type) {
            slot->busy |= group->crossed;
            return slot->phi;
        }
    }
    Slot slot = {add_shared_phi(s, group, LLVMGetInstructionParent(group->shared_call), type),
                 group->crossed};
    VEC_PUSH(&s->arena, group->slots, slot);
    return slot.phi;
}

static LLVMValueRef on_exit_from(const Sharing *s, const FlowBlock *block)
{
    return block == s->home ? s->value : s->facts[block->index].on_entry;
}

/* The blocks before this one are done. */
static LLVMValueRef on_entry_to(Sharing *s, FlowBlock *block)
{
    const BlockFacts *facts = &s->facts[block->index];
    LLVMValueRef first = on_exit_from(s, block->preds.items[0]);
    if (facts->group) {
        if (facts->group->crossed)
            facts->group->carrier = claim_slot(s, facts->group);
        facts->group->crossed = 0;
        LLVMSetOperand(facts->group->carrier, facts->call, first);
        return facts->group->carrier;
    }
    VEC_EACH (pred, block->preds) {
        if ((*pred)->index >= block->index || on_exit_from(s, *pred) != first) {
            VEC_PUSH(&s->arena, s->merges, block);
            return add_phi(s->builder, block->block, LLVMTypeOf(s->value));
        }
    }
    return first;
}

static int by_index(const void *a, const void *b)
{
    return (int)(*(FlowBlock *const *)a)->index - (int)(*(FlowBlock *const *)b)->index;
}

static void carry_across(Sharing *s, LLVMValueRef value)
{
    s->value = value;
    s->home = flow_block_of(&s->flow, value);
    find_reads(s);
    if (!find_live_blocks(s))
        return;

    s->merges.count = 0;
    qsort(s->live.items, s->live.count, sizeof(FlowBlock *), by_index);
    VEC_EACH (block, s->live)
        s->facts[(*block)->index].on_entry = on_entry_to(s, *block);
    VEC_EACH (block, s->merges) {
        VEC_EACH (pred, (*block)->preds) {
            LLVMValueRef incoming = on_exit_from(s, *pred);
            LLVMAddIncoming(s->facts[(*block)->index].on_entry, &incoming, &(*pred)->block, 1);
        }
    }
    VEC_EACH (read, s->reads)
        LLVMSetOperand(read->user, read->operand, on_exit_from(s, read->block));
}

/* The jumps still go straight on, so that liveness can be found in the graph as it was. Until then a freeze
 * gives each call's result an identity of its own. */
static void build_shared_call(Sharing *s, Group *group)
{
    LLVMValueRef first = group->calls.items[0];
    unsigned count = LLVMGetNumArgOperands(first);
    LLVMValueRef *phis = ARENA_NEW(&s->arena, LLVMValueRef, count + 1); /* the last is the call's number */
    for (uint32_t n = 0; n < group->calls.count; n++) {
        group->before[n] = LLVMGetInstructionParent(group->jumps[n]);
        group->after[n] = LLVMGetInstructionParent(group->calls.items[n]);
    }
    LLVMBasicBlockRef shared = LLVMInsertBasicBlockInContext(context_of(first), group->after[0], "");
    for (unsigned i = 0; i <= count; i++) {
        phis[i] = add_shared_phi(s, group, shared,
                                 LLVMTypeOf(i < count ? LLVMGetOperand(first, i) : const_i32(first, 0)));
        for (uint32_t n = 0; n < group->calls.count; n++)
            LLVMSetOperand(phis[i], n,
                           i < count ? LLVMGetOperand(group->calls.items[n], i) : const_i32(first, n));
    }

    position_before(s->builder, first);
    LLVMPositionBuilderAtEnd(s->builder, shared);
    group->shared_call = build_call(s->builder, callee_of(first), phis, count);
    LLVMValueRef back = LLVMBuildSwitch(s->builder, phis[count], group->after[0], group->calls.count);
    for (uint32_t n = 0; n < group->calls.count; n++) {
        LLVMValueRef call = group->calls.items[n];
        if (n > 0)
            LLVMAddCase(back, const_i32(back, n), group->after[n]);
        position_before(s->builder, call);
        group->calls.items[n] =
            LLVMGetFirstUse(call) ? LLVMBuildFreeze(s->builder, group->shared_call, "") : NULL;
        if (group->calls.items[n])
            LLVMReplaceAllUsesWith(call, group->calls.items[n]);
        LLVMInstructionEraseFromParent(call);
    }
}

static void carry_live_values(Sharing *s, LLVMValueRef function, Group *groups, uint32_t count)
{
    s->flow = flow_of(&s->arena, function);
    s->facts = ARENA_NEW(&s->arena, BlockFacts, s->flow.blocks.count);
    for (Group *group = groups; group < groups + count; group++)
        for (uint32_t n = 0; n < group->calls.count; n++)
            s->facts[flow_block(&s->flow, group->after[n])->index] = (BlockFacts){.group = group, .call = n};

    /* The entry block dominates everything still. */
    ValueList values = {0};
    for (uint32_t i = 1; i < s->flow.blocks.count; i++)
        EACH_IN_BLOCK (instr, s->flow.blocks.items[i]->block)
            VEC_PUSH(&s->arena, values, instr);
    VEC_EACH (value, values)
        carry_across(s, *value);
}

void share_calls(Pipeline *p, const ValueList *lists, uint32_t list_count)
{
    Sharing s = {.builder = p->builder};
    Group *groups = ARENA_NEW(&s.arena, Group, list_count + 1), *end = groups;
    for (uint32_t i = 0; i < list_count; i++)
        if (lists[i].count > 1)
            (end++)->calls = lists[i];

    for (Group *group = groups; group < end; group++) {
        for (uint32_t n = 0; n < group->calls.count; n++) {
            LLVMValueRef call = group->calls.items[n];
            position_before(s.builder, call);
            LLVMPositionBuilderAtEnd(s.builder, split_before(call));
            group->jumps[n] = LLVMBuildBr(s.builder, LLVMGetInstructionParent(call));
        }
    }
    for (Group *group = groups; group < end; group++)
        build_shared_call(&s, group);
    carry_live_values(&s, p->function, groups, (uint32_t)(end - groups));

    for (Group *group = groups; group < end; group++) {
        for (uint32_t n = 0; n < group->calls.count; n++) {
            LLVMSetSuccessor(group->jumps[n], 0, LLVMGetInstructionParent(group->shared_call));
            if (group->calls.items[n])
                replace_instruction(group->calls.items[n], group->shared_call);
        }
    }
    arena_free(&s.arena);
}
