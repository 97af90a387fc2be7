/* Inlines every call, since a QPU has no stack.
 *
 * Where that would make too much code, the functions that account for most of it are shared: many calls
 * jump to one inlined copy. That costs speed, so it starts only far beyond the instruction cache's size.
 *
 * Needs: no recursion.  Leaves: the kernel as the module's only definition. */
#include "frontend/flow.h"
#include "frontend/passes/passes.h"

#include <llvm-c/Comdat.h>

enum {
    UNSHARED_BUDGET = 12000,           /* instructions */
    SHARED_CALL_COST = 48,             /* the jumps, the switch, and the moves of all that is live */
    PRIVATE_BYTES_PER_INSTRUCTION = 2, /* each copy of a function has its own arrays */
};

typedef struct {
    LLVMValueRef function;
    VEC(uint32_t) callees; /* one for each call */
    double own_size;
    double size;  /* with its unshared callees inlined */
    double calls; /* how many there will be in the kernel */
    bool has_barrier, shared;
} Node;

typedef struct {
    Arena *arena;
    VEC(Node) nodes; /* callees come before their callers, so the kernel is last */
    ValueMap numbers;
} CallGraph;

static uint32_t add_node(CallGraph *graph, LLVMValueRef function)
{
    uint64_t known = value_map_get(&graph->numbers, function);
    if (known)
        return (uint32_t)known - 1;

    Node node = {.function = function};
    EACH_INSTRUCTION (instr, function) {
        LLVMValueRef callee = callee_of(instr);
        node.own_size++;
        node.has_barrier |= calls(instr, BARRIER);
        if (LLVMIsAAllocaInst(instr) && LLVMGetLinkage(function) != LLVMExternalLinkage)
            node.own_size += (double)LLVMABISizeOfType(layout_of(function), LLVMGetAllocatedType(instr)) /
                             PRIVATE_BYTES_PER_INSTRUCTION;
        if (callee && !LLVMIsDeclaration(callee)) {
            uint32_t index = add_node(graph, callee);
            VEC_PUSH(graph->arena, node.callees, index);
            assert(graph->nodes.items);
            node.has_barrier |= graph->nodes.items[index].has_barrier;
        }
    }
    VEC_PUSH(graph->arena, graph->nodes, node);
    value_map_set(&graph->numbers, function, graph->nodes.count);
    return graph->nodes.count - 1;
}

static double copies_if_shared(double calls)
{
    return calls <= MAX_SHARED_CALLS ? 1 : calls / MAX_SHARED_CALLS + 1;
}

/* Returns the kernel's size once everything is inlined. */
static double estimate(CallGraph *graph, double shared_call_size)
{
    assert(graph->nodes.items);
    Node *nodes = graph->nodes.items, *kernel = &nodes[graph->nodes.count - 1];
    VEC_EACH (node, graph->nodes) {
        node->calls = node == kernel;
        node->size = node->own_size;
        VEC_EACH (callee, node->callees)
            node->size += nodes[*callee].shared ? shared_call_size : nodes[*callee].size;
    }
    double total = kernel->size;
    for (uint32_t i = graph->nodes.count; i-- > 0;) {
        double copies = nodes[i].shared ? copies_if_shared(nodes[i].calls) : nodes[i].calls;
        total += nodes[i].shared ? copies * nodes[i].size : 0;
        VEC_EACH (callee, nodes[i].callees)
            nodes[*callee].calls += copies;
    }
    return total;
}

/* Work-items could reach a shared barrier from different calls, so functions with one are always copied. */
static void choose_shared(CallGraph *graph)
{
    double total;
    while ((total = estimate(graph, SHARED_CALL_COST)) > UNSHARED_BUDGET) {
        Node *best = NULL;
        double best_saving = total / 16;
        VEC_EACH (node, graph->nodes) {
            double saving =
                (node->calls - copies_if_shared(node->calls)) * node->size - node->calls * SHARED_CALL_COST;
            if (!node->shared && !node->has_barrier && saving > best_saving) {
                best = node;
                best_saving = saving;
            }
        }
        if (!best)
            break;
        best->shared = true;
    }
}

/* The loops that hold a barrier, by their header's index. */
static bool *find_barrier_loops(const Flow *flow)
{
    bool *holds = ARENA_NEW(flow->arena, bool, flow->blocks.count);
    VEC_EACH (block, flow->blocks)
        EACH_IN_BLOCK (instr, (*block)->block)
            if (calls(instr, BARRIER))
                for (const FlowBlock *loop = (*block)->header; loop; loop = loop->outer)
                    holds[loop->index] = true;
    return holds;
}

/* Sharing makes a loop of the code between the calls. Masked work-items go round it at their own pace, so no
 * barrier may be in it: a group ends at each barrier, and at the edges of a loop that has one. It also ends
 * at the edges of the largest loops without, or the groups of two functions would chain into one deep nest.
 */
static void share_function(Pipeline *p, LLVMValueRef callee)
{
    run_passes(p->module, PASSES_PRUNE);
    Arena arena = {0};
    Flow flow = flow_of(&arena, p->function);
    flow_find_loops(&flow);
    const bool *holds_barrier = find_barrier_loops(&flow);

    VEC(ValueList) groups = {0};
    const FlowBlock *last_loop = NULL;
    bool open = false;
    VEC_EACH (block, flow.blocks) {
        const FlowBlock *loop = (*block)->header;
        while (loop && loop->outer && !holds_barrier[loop->outer->index])
            loop = loop->outer;
        open &= loop == last_loop;
        last_loop = loop;
        EACH_IN_BLOCK (instr, (*block)->block) {
            open &= !calls(instr, BARRIER);
            if (callee_of(instr) != callee ||
                LLVMGetCalledFunctionType(instr) != LLVMGlobalGetValueType(callee))
                continue;
            if (!open)
                VEC_PUSH(&arena, groups, (ValueList){0});
            ValueList *group = &groups.items[groups.count - 1];
            VEC_PUSH(&arena, *group, instr);
            open = group->count < MAX_SHARED_CALLS;
        }
    }
    share_calls(p, groups.items, groups.count);
    arena_free(&arena);
}

static double count_uses(LLVMValueRef function)
{
    double count = 0;
    EACH_USE (use, function)
        count++;
    return count;
}

static void mark_for_inlining(LLVMValueRef function)
{
    LLVMSetComdat(function, NULL);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    add_attribute(function, "alwaysinline");
}

static void drop_lifetime_markers(LLVMValueRef function)
{
    EACH_INSTRUCTION (instr, function)
        if (calls(instr, "llvm.lifetime."))
            LLVMInstructionEraseFromParent(instr);
}

bool inline_calls(Pipeline *p)
{
    CallGraph graph = {.arena = p->arena, .numbers = {.arena = p->arena}};
    uint32_t kernel = add_node(&graph, p->function);
    choose_shared(&graph);
    if (!check_size(p, estimate(&graph, 1)))
        return false;

    for (uint32_t i = 0; i < kernel; i++)
        if (!graph.nodes.items[i].shared)
            mark_for_inlining(graph.nodes.items[i].function);
    run_passes(p->module, "always-inline");

    /* Callers first, so that all calls of a function are in the kernel when its turn comes. */
    for (uint32_t i = kernel; i-- > 0;) {
        const Node *node = &graph.nodes.items[i];
        if (!node->shared)
            continue;
        share_function(p, node->function);
        if (!check_size(p, count_instructions(p->function) +
                               count_uses(node->function) * count_instructions(node->function)))
            return false;
        mark_for_inlining(node->function);
        run_passes(p->module, "always-inline");
    }
    drop_lifetime_markers(p->function);
    run_passes(p->module, "globaldce");
    return true;
}
