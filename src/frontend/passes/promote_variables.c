/* Puts short-lived local variables into SSA form.
 *
 * SROA does the same, but walks much of the function for each variable, which takes minutes for a generated
 * kernel with tens of thousands of them. This looks only at the blocks in which a variable is live, and
 * leaves to SROA those that live long. */
#include "frontend/flow.h"
#include "frontend/passes/passes.h"

enum { MANY_VARIABLES = 200, MAX_LIVE_BLOCKS = 64 };

typedef struct {
    LLVMValueRef variable;   /* the one that the rest is about */
    LLVMValueRef last_store; /* in this block */
    LLVMValueRef phi;        /* what the variable holds on entry */
    bool live;
} BlockState;

typedef struct {
    LLVMValueRef instr;
    LLVMValueRef store; /* for a load, the store before it in its block */
    const FlowBlock *block;
} Access;

typedef VEC(Access) AccessList;

typedef struct {
    Flow flow;
    LLVMBuilderRef builder;
    LLVMValueRef variable;
    BlockState *states;
    FlowList live;
} Promotion;

static bool is_plain_variable(LLVMValueRef variable)
{
    EACH_USE (use, variable) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMValueRef value = LLVMIsAStoreInst(user) ? LLVMGetOperand(user, 0) : LLVMIsALoadInst(user);
        if (!value || value == variable || LLVMTypeOf(value) != LLVMGetAllocatedType(variable) ||
            LLVMGetVolatile(user))
            return false;
    }
    return true;
}

static BlockState *state_of(const Promotion *p, const FlowBlock *block)
{
    BlockState *state = &p->states[block->index];
    if (state->variable != p->variable)
        *state = (BlockState){.variable = p->variable};
    return state;
}

static void mark_live(Promotion *p, const FlowBlock *block)
{
    if (!state_of(p, block)->live) {
        state_of(p, block)->live = true;
        VEC_PUSH(p->flow.arena, p->live, p->flow.blocks.items[block->index]);
    }
}

/* False if there are too many, or if the variable may be read before it is set. */
static bool find_live_blocks(Promotion *p, AccessList accesses)
{
    p->live.count = 0;
    VEC_EACH (access, accesses) {
        BlockState *state = state_of(p, access->block);
        access->store = state->last_store;
        if (LLVMIsAStoreInst(access->instr))
            state->last_store = access->instr;
        else if (!access->store)
            mark_live(p, access->block);
    }
    for (uint32_t i = 0; i < p->live.count; i++) {
        const FlowBlock *block = p->live.items[i];
        if (i == MAX_LIVE_BLOCKS || block->index == 0)
            return false;
        VEC_EACH (pred, block->preds)
            if (!state_of(p, *pred)->last_store)
                mark_live(p, *pred);
    }
    return true;
}

/* Every live block gets a phi; instsimplify removes those that choose nothing. */
static void promote(Promotion *p, AccessList accesses)
{
    VEC_EACH (block, p->live)
        state_of(p, *block)->phi = add_phi(p->builder, (*block)->block, LLVMGetAllocatedType(p->variable));
    VEC_EACH (block, p->live) {
        VEC_EACH (pred, (*block)->preds) {
            const BlockState *from = state_of(p, *pred);
            LLVMValueRef value = from->last_store ? LLVMGetOperand(from->last_store, 0) : from->phi;
            LLVMAddIncoming(state_of(p, *block)->phi, &value, &(*pred)->block, 1);
        }
    }
    VEC_EACH (access, accesses)
        if (LLVMIsALoadInst(access->instr))
            replace_instruction(access->instr, access->store ? LLVMGetOperand(access->store, 0)
                                                             : state_of(p, access->block)->phi);
    EACH_USE (use, p->variable)
        LLVMInstructionEraseFromParent(LLVMGetUser(use));
    LLVMInstructionEraseFromParent(p->variable);
}

static void promote_all(Arena *arena, LLVMValueRef function, ValueList variables)
{
    Promotion p = {.flow = flow_of(arena, function),
                   .builder = LLVMCreateBuilderInContext(context_of(function))};
    p.states = ARENA_NEW(arena, BlockState, p.flow.blocks.count);
    ValueMap numbers = {.arena = arena};
    for (uint32_t i = 0; i < variables.count; i++)
        value_map_set(&numbers, variables.items[i], i + 1);

    AccessList *accesses = ARENA_NEW(arena, AccessList, variables.count + 1);
    VEC_EACH (block, p.flow.blocks) {
        EACH_IN_BLOCK (instr, (*block)->block) {
            uint64_t number = address_of(instr) ? value_map_get(&numbers, address_of(instr)) : 0;
            if (number)
                VEC_PUSH(arena, accesses[number], (Access){.instr = instr, .block = *block});
        }
    }
    for (uint32_t i = 0; i < variables.count; i++) {
        p.variable = variables.items[i];
        if (find_live_blocks(&p, accesses[i + 1]))
            promote(&p, accesses[i + 1]);
    }
    LLVMDisposeBuilder(p.builder);
}

static ValueList plain_variables(Arena *arena, LLVMValueRef function)
{
    ValueList variables = {0};
    if (!LLVMIsDeclaration(function))
        EACH_IN_BLOCK (instr, LLVMGetEntryBasicBlock(function))
            if (LLVMIsAAllocaInst(instr) && is_plain_variable(instr))
                VEC_PUSH(arena, variables, instr);
    return variables;
}

void promote_variables(LLVMModuleRef module)
{
    Arena arena = {0};
    ValueList crowded = {0};
    EACH_FUNCTION (function, module)
        if (plain_variables(&arena, function).count >= MANY_VARIABLES)
            VEC_PUSH(&arena, crowded, function);
    if (crowded.count) {
        run_passes(module, PASSES_PRUNE);
        VEC_EACH (function, crowded)
            promote_all(&arena, *function, plain_variables(&arena, *function));
        run_passes(module, "function(instsimplify)");
    }
    arena_free(&arena);
    run_passes(module, "function(lower-expect,sroa,simplifycfg)");
}
