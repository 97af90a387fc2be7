/* Merges barriers that a producer copied into both arms of a branch.
 *
 * An optimizer that does not know barriers turns `if (c) f(); barrier();` into two paths with a barrier on
 * each. Under masks the arms run one after the other, and the first would wait for work-items that are in the
 * second. Barriers under a branch that the whole group takes the same way are left alone. */
#include "frontend/flow.h"
#include "frontend/passes/passes.h"

typedef struct {
    Arena *arena;
    Flow flow;
    ValueList barriers;
    ValueMap divergent;
    ValueList work;
    bool analysed;
} Search;

/* By block index: can this block be reached from `from` without going round a loop? */
static bool *reached_forwards(const Search *s, const FlowBlock *from)
{
    bool *reached = ARENA_NEW(s->arena, bool, s->flow.blocks.count);
    reached[from->index] = true;
    for (uint32_t i = from->index; i < s->flow.blocks.count; i++)
        if (reached[i])
            VEC_EACH (succ, s->flow.blocks.items[i]->succs)
                reached[(*succ)->index] |= (*succ)->index > i;
    return reached;
}

static LLVMValueRef first_barrier(const FlowBlock *block)
{
    EACH_IN_BLOCK (instr, block->block)
        if (calls(instr, BARRIER))
            return instr;
    return NULL;
}

/* By block index: can `barrier` be the next one after entering this block? */
static bool *leading_to(const Search *s, LLVMValueRef barrier)
{
    bool *leads = ARENA_NEW(s->arena, bool, s->flow.blocks.count);
    FlowList work = {0};
    VEC_PUSH(s->arena, work, flow_block_of(&s->flow, barrier));
    leads[work.items[0]->index] = true;
    while (work.count) {
        const FlowBlock *block = work.items[--work.count];
        VEC_EACH (pred, block->preds) {
            if (!leads[(*pred)->index] && !first_barrier(*pred)) {
                leads[(*pred)->index] = true;
                VEC_PUSH(s->arena, work, *pred);
            }
        }
    }
    return leads;
}

static void mark_divergent(Search *s, LLVMValueRef value)
{
    if (!value_map_get(&s->divergent, value)) {
        value_map_set(&s->divergent, value, true);
        VEC_PUSH(s->arena, s->work, value);
    }
}

/* Paths from a branch can meet again at any block up to its post-dominator; those are the blocks that it
 * reaches before all paths have narrowed to one. */
static void mark_joins(Search *s, const FlowBlock *branch)
{
    bool *reached = ARENA_NEW(s->arena, bool, s->flow.blocks.count - branch->index);
    uint32_t waiting = 1;
    reached[0] = true;
    for (uint32_t i = branch->index; waiting; i++) {
        if (!reached[i - branch->index])
            continue;
        const FlowBlock *block = s->flow.blocks.items[i];
        for (LLVMValueRef phi = LLVMGetFirstInstruction(block->block); block != branch && LLVMIsAPHINode(phi);
             phi = LLVMGetNextInstruction(phi))
            mark_divergent(s, phi);
        if (--waiting == 0 && block != branch)
            break;
        VEC_EACH (succ, block->succs) {
            if ((*succ)->index > i && !reached[(*succ)->index - branch->index]) {
                reached[(*succ)->index - branch->index] = true;
                waiting++;
            }
        }
    }
}

static bool differs_by_item(LLVMValueRef instr)
{
    LLVMValueRef address = address_of(instr);
    return calls(instr, "__vc4_local_id") || calls(instr, "__vc4_global_id") ||
           (address && (!LLVMIsALoadInst(instr) || space_of(address) == SPACE_PRIVATE));
}

static void find_divergence(Search *s)
{
    EACH_INSTRUCTION (instr, LLVMGetBasicBlockParent(s->flow.blocks.items[0]->block))
        if (differs_by_item(instr))
            mark_divergent(s, instr);
    while (s->work.count) {
        LLVMValueRef value = s->work.items[--s->work.count];
        if (LLVMIsATerminatorInst(value) && flow_block_of(&s->flow, value))
            mark_joins(s, flow_block_of(&s->flow, value));
        EACH_USE (use, value)
            mark_divergent(s, LLVMGetUser(use));
    }
    s->analysed = true;
}

static bool divergent_branch_chooses(Search *s, LLVMValueRef a, LLVMValueRef b)
{
    if (!s->analysed)
        find_divergence(s);
    const bool *to_a = leading_to(s, a), *to_b = leading_to(s, b);
    VEC_EACH (block, s->flow.blocks) {
        bool only_a = false, only_b = false;
        VEC_EACH (succ, (*block)->succs) {
            only_a |= to_a[(*succ)->index] && !to_b[(*succ)->index];
            only_b |= to_b[(*succ)->index] && !to_a[(*succ)->index];
        }
        if (only_a && only_b && value_map_get(&s->divergent, LLVMGetBasicBlockTerminator((*block)->block)))
            return true;
    }
    return false;
}

static bool find_copies(Arena *arena, LLVMValueRef function, LLVMValueRef pair[2])
{
    Search s = {.arena = arena, .flow = flow_of(arena, function), .divergent = {.arena = arena}};
    VEC_EACH (block, s.flow.blocks) {
        LLVMValueRef barrier = first_barrier(*block);
        if (barrier)
            VEC_PUSH(arena, s.barriers, barrier);
    }
    for (uint32_t i = 0; i + 1 < s.barriers.count; i++) {
        pair[0] = s.barriers.items[i];
        const bool *after = reached_forwards(&s, flow_block_of(&s.flow, pair[0]));
        for (uint32_t j = i + 1; j < s.barriers.count; j++) {
            pair[1] = s.barriers.items[j];
            if (!after[flow_block_of(&s.flow, pair[1])->index] &&
                divergent_branch_chooses(&s, pair[0], pair[1]))
                return true;
        }
    }
    return false;
}

void merge_copied_barriers(Pipeline *p)
{
    enum { BOTH_FENCES = 3 };
    for (bool found = LLVMGetNamedFunction(p->module, BARRIER); found;) {
        Arena arena = {0};
        LLVMValueRef pair[2];
        found = find_copies(&arena, p->function, pair);
        arena_free(&arena);
        if (!found)
            break;
        if (LLVMGetOperand(pair[0], 0) != LLVMGetOperand(pair[1], 0))
            for (int i = 0; i < 2; i++)
                LLVMSetOperand(pair[i], 0, const_i32(pair[i], BOTH_FENCES));
        share_calls(p, &(ValueList){pair, 2, 2}, 1);
    }
}
