/* Chooses the loops to unroll, and has LLVM do it. Only whole loops are unrolled here.
 *
 * Small loops with a constant trip count always are. A larger limit applies under `#pragma unroll`, and where
 * unrolling gives every access to a private array a constant index, so that the array can live in registers
 * instead of RAM. */
#include "frontend/flow.h"
#include "frontend/passes/passes.h"

#include <llvm-c/Support.h>
#include <pthread.h>
#include <string.h>

enum {
    MAX_ARRAY_BYTES = 1024,
    SMALL_ARRAY_BYTES = 128, /* stays in registers with any index, at a cost for each element */
    MAX_BOUND_FOR_SMALL_ARRAY = 128,
    MAX_BOUND_FOR_ONE_ACCESS = 32,
    MAX_EXPRESSION_DEPTH = 200,
    MAX_ROUNDS = 4,
};

typedef struct {
    Arena *arena;
    const Flow *flow;
    LLVMValueRef array;
    ValueMap known; /* values and loops that are, or are being, shown to become constant */
    FlowList loops; /* the headers of those that must be unrolled for it */
} ArrayUse;

static void set_options(void)
{
    static const char *const options[] = {
        "vc4cc",
        "-unroll-threshold=200",
        "-pragma-unroll-threshold=6000",
        "-unroll-max-count=1",
        "-unroll-allow-peeling=false",
    };
    LLVMParseCommandLineOptions(COUNT_OF(options), options, "");
}

/* The C API has no other way to these settings than LLVM's command line, which is the whole process's. */
void configure_passes(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_options);
}

/* A rotated loop is tested at its latch; one with a barrier in its header may not have been rotated. */
static LLVMValueRef exit_test(const FlowBlock *header)
{
    const FlowBlock *test = header;
    VEC_EACH (pred, header->preds)
        if (flow_in_loop(*pred, header) && (*pred)->succs.count == 2)
            test = *pred;
    return LLVMGetBasicBlockTerminator(test->block);
}

static bool becomes_constant(ArrayUse *use, LLVMValueRef value, int depth);

static bool has_constant_trip_count(ArrayUse *use, FlowBlock *header, int depth)
{
    if (value_map_get(&use->known, header))
        return true;
    value_map_set(&use->known, header, true);
    VEC_PUSH(use->arena, use->loops, header);

    LLVMValueRef branch = exit_test(header);
    return LLVMIsABranchInst(branch) && LLVMIsConditional(branch) &&
           becomes_constant(use, LLVMGetCondition(branch), depth + 1);
}

static bool becomes_constant(ArrayUse *use, LLVMValueRef value, int depth)
{
    if (LLVMIsAConstant(value) || value == use->array || value_map_get(&use->known, value))
        return true;
    if (!LLVMIsAInstruction(value) || depth > MAX_EXPRESSION_DEPTH)
        return false;
    value_map_set(&use->known, value, true);

    if (LLVMIsAPHINode(value)) {
        FlowBlock *block = flow_block_of(use->flow, value);
        if (LLVMCountIncoming(value) > 1 &&
            (!block || block->header != block || !has_constant_trip_count(use, block, depth)))
            return false;
    } else if (LLVMIsALoadInst(value)) {
        if (space_of(address_of(value)) != SPACE_CONSTANT) /* an entry of a table */
            return false;
    } else if (LLVMIsAAllocaInst(value) || address_of(value) ||
               (LLVMIsACallInst(value) && !calls(value, "llvm."))) {
        return false;
    }
    for (unsigned i = 0; i < operand_count(value); i++)
        if (!becomes_constant(use, LLVMGetOperand(value, i), depth + 1))
            return false;
    return true;
}

static bool accesses_become_constant(ArrayUse *use, ValueMap *visited, LLVMValueRef pointer)
{
    if (value_map_get(visited, pointer))
        return true;
    value_map_set(visited, pointer, true);
    EACH_USE (each, pointer) {
        LLVMValueRef user = LLVMGetUser(each);
        if (address_of(user) == pointer || LLVMIsAICmpInst(user) || LLVMIsAMemIntrinsic(user))
            continue;
        if (!has_kind(user, LLVMPointerTypeKind) || !becomes_constant(use, user, 0) ||
            !accesses_become_constant(use, visited, user))
            return false;
    }
    return true;
}

/* The hint's name and its arguments; nothing if the loop does not have it. */
static ValueList find_hint(Arena *arena, LLVMValueRef branch, const char *name)
{
    ValueList hints = metadata_operands(arena, LLVMGetMetadata(branch, metadata_kind(branch, "llvm.loop")));
    for (uint32_t i = 1; i < hints.count; i++) {
        LLVMValueRef hint = hints.items[i];
        if (!hint || LLVMGetMetadataKind(LLVMValueAsMetadata(hint)) != LLVMMDTupleMetadataKind)
            continue;
        ValueList parts = metadata_operands(arena, hint);
        if (parts.count && strcmp(metadata_text(arena, parts.items[0]), name) == 0)
            return parts;
    }
    return (ValueList){0};
}

static bool has_hint(Arena *arena, LLVMValueRef branch, const char *name)
{
    return find_hint(arena, branch, name).count;
}

/* A loop's node has itself as its first operand. */
static void set_hint(LLVMValueRef branch, const char *name)
{
    LLVMContextRef context = context_of(branch);
    LLVMMetadataRef text = LLVMMDStringInContext2(context, name, strlen(name));
    LLVMMetadataRef parts[] = {LLVMTemporaryMDNode(context, NULL, 0),
                               LLVMMDNodeInContext2(context, &text, 1)};
    LLVMMetadataRef node = LLVMMDNodeInContext2(context, parts, COUNT_OF(parts));
    LLVMMetadataReplaceAllUsesWith(parts[0], node);
    LLVMSetMetadata(branch, metadata_kind(branch, "llvm.loop"), LLVMMetadataAsValue(context, node));
}

#define UNROLL "llvm.loop.unroll."

/* The constant that a loop counts up to; if there is none, more than any count. */
static uint64_t bound_of(LLVMValueRef latch)
{
    LLVMValueRef test = LLVMIsABranchInst(latch) && LLVMIsConditional(latch) ? LLVMGetCondition(latch) : NULL;
    return LLVMIsAICmpInst(test) ? constant_or(LLVMGetOperand(test, 1), UINT64_MAX) : UINT64_MAX;
}

/* LLVM follows "full" and "count" whatever they cost; "enable" has a limit. A count that covers only part of
 * the loop is left to the back end, which knows what it would gain. */
static void limit_pragmas(Pipeline *p)
{
    EACH_BLOCK (block, p->function) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
        ValueList hint = find_hint(p->arena, branch, UNROLL "count");
        uint64_t count = hint.count == 2 ? constant_or(hint.items[1], 0) : 0;
        if (count == 1)
            set_hint(branch, UNROLL "disable");
        else if (has_hint(p->arena, branch, UNROLL "full") || (count && count >= bound_of(branch)))
            set_hint(branch, UNROLL "enable");
        else if (hint.count)
            LLVMSetMetadata(branch, metadata_kind(branch, "llvm.loop"), NULL);
    }
}

static bool request_unrolling(Arena *arena, const FlowBlock *header)
{
    bool is_new = false;
    VEC_EACH (pred, header->preds) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator((*pred)->block);
        if (flow_in_loop(*pred, header) && !has_hint(arena, branch, UNROLL "disable") &&
            !has_hint(arena, branch, UNROLL "enable")) {
            set_hint(branch, UNROLL "enable");
            is_new = true;
        }
    }
    return is_new;
}

/* A loop whose bound is not a constant yet depends on another of the loops. */
static bool request_all(const ArrayUse *use, uint64_t max_bound)
{
    VEC_EACH (header, use->loops) {
        uint64_t bound = bound_of(exit_test(*header));
        if (bound > max_bound && bound <= INT32_MAX)
            return false;
    }
    bool requested = false;
    VEC_EACH (header, use->loops)
        requested |= request_unrolling(use->arena, *header);
    return requested;
}

static bool request_for_array(const Flow *flow, LLVMValueRef array, uint64_t bytes)
{
    const ArrayUse fresh = {
        .arena = flow->arena, .flow = flow, .array = array, .known = {.arena = flow->arena}};
    ArrayUse use = fresh;
    ValueMap visited = {.arena = flow->arena};
    if (accesses_become_constant(&use, &visited, array))
        return request_all(&use, bytes <= SMALL_ARRAY_BYTES ? MAX_BOUND_FOR_SMALL_ARRAY : INT32_MAX);
    if (bytes > SMALL_ARRAY_BYTES)
        return false;

    /* Each access that gets a constant index is a gain by itself. */
    bool requested = false;
    EACH_USE (each, array) {
        use = fresh;
        if (LLVMIsAGetElementPtrInst(LLVMGetUser(each)) && becomes_constant(&use, LLVMGetUser(each), 0))
            requested |= request_all(&use, MAX_BOUND_FOR_ONE_ACCESS);
    }
    return requested;
}

static bool request_for_arrays(Pipeline *p, const Flow *flow)
{
    bool requested = false;
    EACH_IN_BLOCK (array, LLVMGetEntryBasicBlock(p->function)) {
        uint64_t bytes = LLVMIsAAllocaInst(array)
                             ? LLVMABISizeOfType(layout_of(p->function), LLVMGetAllocatedType(array))
                             : 0;
        if (bytes && bytes <= MAX_ARRAY_BYTES)
            requested |= request_for_array(flow, array, bytes);
    }
    return requested;
}

void unroll_loops(Pipeline *p)
{
    if (has_too_many_loops(p))
        return;
    run_passes(p->module, PASSES_ROTATE);
    limit_pragmas(p);

    /* Unrolling one loop can make the trip count or the indices of another constant. */
    uint32_t loops_before = 0;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        Arena arena = {0};
        Flow flow = flow_of(&arena, p->function);
        flow_find_loops(&flow);
        uint32_t loops = flow.loop_count;
        bool requested = loops && request_for_arrays(p, &flow);
        arena_free(&arena);
        if (!loops || (loops == loops_before && !requested))
            break;
        loops_before = loops;
        run_passes(p->module, PASSES_UNROLL);
        if (is_huge(p))
            break;
    }
}
