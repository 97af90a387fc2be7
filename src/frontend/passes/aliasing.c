/* Which argument each access goes through, and so which accesses cannot overlap.
 *
 * LLVM is told by scoped metadata on the accesses themselves. A barrier has none, so nothing moves across it,
 * which `noalias` on an argument would allow. */
#include "frontend/flow.h"
#include "frontend/passes/passes.h"

#include <string.h>

/* A set of objects. The first few stand for all that is in an address space but is not an argument: private
 * variables, the printf buffer, constant tables, static local arrays. Pointer arguments follow. */
typedef uint64_t Objects;
enum { FIRST_ARGUMENT = SPACE_GENERIC, MAX_OBJECTS = 64 };

typedef struct {
    Pipeline *p;
    Flow flow;
    ValueMap origins;
    Objects in_space[SPACE_GENERIC], restricted;
    unsigned count;
} Aliasing;

static Objects bit(unsigned object)
{
    return 1ULL << object;
}

static Objects anything_in(const Aliasing *a, unsigned space)
{
    return space < SPACE_GENERIC ? a->in_space[space] : UINT64_MAX;
}

static Objects origin(const Aliasing *a, LLVMValueRef pointer);

static Objects derive(const Aliasing *a, LLVMValueRef pointer)
{
    unsigned space = space_of(pointer);
    switch (opcode_of(pointer)) {
    case LLVMGetElementPtr:
    case LLVMBitCast:
    case LLVMAddrSpaceCast:
    case LLVMFreeze: return origin(a, LLVMGetOperand(pointer, 0));
    case LLVMSelect: return origin(a, LLVMGetOperand(pointer, 1)) | origin(a, LLVMGetOperand(pointer, 2));
    case LLVMPHI: {
        Objects objects = 0;
        for (unsigned i = 0; i < LLVMCountIncoming(pointer); i++)
            objects |= origin(a, LLVMGetIncomingValue(pointer, i));
        return objects;
    }
    default:
        if (LLVMIsAConstantPointerNull(pointer) || LLVMIsUndef(pointer))
            return 0;
        if (space < SPACE_GENERIC && (LLVMIsAGlobalVariable(pointer) || calls(pointer, PRINTF_BUFFER)))
            return bit(space);
        return anything_in(a, space);
    }
}

static Objects origin(const Aliasing *a, LLVMValueRef pointer)
{
    return LLVMIsAConstant(pointer) ? derive(a, pointer) : value_map_get(&a->origins, pointer);
}

/* An address made from null and an integer may be anything. */
static Objects accessed_by(const Aliasing *a, LLVMValueRef instr)
{
    LLVMValueRef address = address_of(instr);
    if (!address)
        return 0;
    Objects objects = origin(a, address);
    return objects ? objects : anything_in(a, space_of(address));
}

static bool is_buffer(const BlobArg *arg)
{
    return arg->kind == BLOB_ARG_GLOBAL || arg->kind == BLOB_ARG_CONSTANT || arg->kind == BLOB_ARG_LOCAL;
}

/* With more arguments than there are bits, only the address spaces are told apart. */
static void number_objects(Aliasing *a)
{
    LLVMValueRef function = a->p->function;
    unsigned buffers = 0;
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        buffers += is_buffer(&a->p->args[i]);
    for (a->count = 0; a->count < FIRST_ARGUMENT; a->count++)
        a->in_space[a->count] = bit(a->count);

    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMValueRef parameter = LLVMGetParam(function, i);
        if (!has_kind(parameter, LLVMPointerTypeKind) || space_of(parameter) >= SPACE_GENERIC)
            continue;
        bool own = is_buffer(&a->p->args[i]) && FIRST_ARGUMENT + buffers <= MAX_OBJECTS;
        Objects object = bit(own ? a->count++ : space_of(parameter));
        a->in_space[space_of(parameter)] |= object;
        if (own && a->p->args[i].flags & BLOB_ARG_RESTRICT)
            a->restricted |= object;
        value_map_set(&a->origins, parameter, object);
    }
}

static Aliasing analyse(Pipeline *p, Arena *arena)
{
    Aliasing a = {.p = p, .flow = flow_of(arena, p->function), .origins = {.arena = arena}};
    number_objects(&a);
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (block, a.flow.blocks) {
            EACH_IN_BLOCK (instr, (*block)->block) {
                Objects objects = has_kind(instr, LLVMPointerTypeKind) ? derive(&a, instr) : 0;
                if (objects && objects != origin(&a, instr)) {
                    value_map_set(&a.origins, instr, objects);
                    changed = true;
                }
            }
        }
    }
    return a;
}

/* Only global buffers can be one another: the host may pass the same one twice. */
static Objects may_be_passed_twice(const Aliasing *a)
{
    return a->in_space[SPACE_GLOBAL] & ~a->restricted & ~bit(SPACE_GLOBAL);
}

static LLVMValueRef scope_list(const Aliasing *a, const LLVMMetadataRef *scopes, Objects objects)
{
    LLVMContextRef context = context_of(a->p->function);
    LLVMMetadataRef chosen[MAX_OBJECTS];
    size_t count = 0;
    for (unsigned i = 0; i < a->count; i++)
        if (objects & bit(i))
            chosen[count++] = scopes[i];
    return LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, chosen, count));
}

void declare_aliasing(Pipeline *p, FrontendForm form)
{
    Arena arena = {0};
    Aliasing a = analyse(p, &arena);
    LLVMContextRef context = context_of(p->function);
    LLVMMetadataRef scopes[MAX_OBJECTS],
        title = LLVMMDStringInContext2(context, "objects", strlen("objects"));
    for (unsigned i = 0; i < a.count; i++) {
        const char *name = arena_printf(&arena, "object %u", i);
        LLVMMetadataRef parts[] = {LLVMMDStringInContext2(context, name, strlen(name)),
                                   LLVMMDNodeInContext2(context, &title, 1)};
        scopes[i] = LLVMMDNodeInContext2(context, parts, COUNT_OF(parts));
    }

    Objects shared = form == FRONTEND_GENERAL ? may_be_passed_twice(&a) : 0;
    unsigned scope_kind = metadata_kind(p->function, "alias.scope"),
             noalias_kind = metadata_kind(p->function, "noalias");
    EACH_INSTRUCTION (instr, p->function) {
        Objects objects = accessed_by(&a, instr);
        if (!objects)
            continue;
        LLVMSetMetadata(instr, scope_kind, scope_list(&a, scopes, objects));
        LLVMSetMetadata(instr, noalias_kind,
                        scope_list(&a, scopes, ~(objects & shared ? objects | shared : objects)));
    }
    arena_free(&arena);
}

/* Adds the block's stores to `*stored`. True if a load in it may see one through another argument. */
static bool loads_after_other_store(const Aliasing *a, const FlowBlock *block, Objects *stored)
{
    EACH_IN_BLOCK (instr, block->block) {
        Objects objects = accessed_by(a, instr) & may_be_passed_twice(a);
        bool same_single_buffer = objects == *stored && (objects & (objects - 1)) == 0;
        if (objects && *stored && !same_single_buffer && !LLVMIsAStoreInst(instr))
            return true;
        if (!LLVMIsALoadInst(instr))
            *stored |= objects;
    }
    return false;
}

bool may_load_after_other_store(Pipeline *p)
{
    Arena arena = {0};
    Aliasing a = analyse(p, &arena);
    Objects *stored_by_end = ARENA_NEW(&arena, Objects, a.flow.blocks.count);
    bool found = false;
    for (bool changed = true; changed && !found;) {
        changed = false;
        VEC_EACH (block, a.flow.blocks) {
            Objects stored = 0;
            VEC_EACH (pred, (*block)->preds)
                stored |= stored_by_end[(*pred)->index];
            found |= loads_after_other_store(&a, *block, &stored);
            changed |= stored != stored_by_end[(*block)->index];
            stored_by_end[(*block)->index] = stored;
        }
    }
    arena_free(&arena);
    return found;
}

void mark_written_arguments(Pipeline *p)
{
    Arena arena = {0};
    Aliasing a = analyse(p, &arena);
    Objects written = 0;
    EACH_INSTRUCTION (instr, p->function)
        if (!LLVMIsALoadInst(instr))
            written |= accessed_by(&a, instr);
    for (unsigned i = 0; i < LLVMCountParams(p->function); i++)
        if (is_buffer(&p->args[i]) && origin(&a, LLVMGetParam(p->function, i)) & written)
            p->args[i].flags |= BLOB_ARG_WRITTEN;
    arena_free(&arena);
}
