/* memcpy, memmove and memset become loads and stores, and structs passed by value become plain reads. */
#include "frontend/passes/passes.h"

enum { MAX_STRAIGHT_UNITS = 16 };

typedef struct {
    LLVMValueRef to, from; /* `from` is NULL when filling */
    LLVMValueRef fill;
    unsigned unit; /* bytes that move at once */
} Transfer;

static LLVMTypeRef unit_type(const Transfer *t, unsigned bytes)
{
    return LLVMIntTypeInContext(context_of(t->to), 8 * bytes);
}

static LLVMValueRef read_unit(LLVMBuilderRef builder, const Transfer *t, LLVMValueRef offset, unsigned bytes)
{
    LLVMTypeRef type = unit_type(t, bytes);
    if (!t->from)
        return LLVMBuildTruncOrBitCast(builder, t->fill, type, "");
    return LLVMBuildLoad2(builder, type, build_byte_offset(builder, t->from, offset), "");
}

/* All loads come first, which suits both memmove and the hardware. */
static void transfer_straight(Pipeline *p, const Transfer *t, uint64_t start, uint64_t end)
{
    ValueList values = {0};
    for (uint64_t at = start, bytes = t->unit; at < end; at += bytes) {
        while (bytes > end - at)
            bytes /= 2;
        VEC_PUSH(p->arena, values, read_unit(p->builder, t, const_i32(t->to, at), (unsigned)bytes));
    }
    VEC_EACH (value, values) {
        LLVMBuildStore(p->builder, *value, build_byte_offset(p->builder, t->to, const_i32(t->to, start)));
        start += LLVMGetIntTypeWidth(LLVMTypeOf(*value)) / 8;
    }
}

/* `bytes` is a multiple of the unit. Leaves the builder before `call`. */
static void transfer_in_loop(Pipeline *p, const Transfer *t, LLVMValueRef call, LLVMValueRef bytes)
{
    LLVMBuilderRef b = p->builder;
    LLVMValueRef zero = const_i32(call, 0), unit = const_i32(call, t->unit), backwards = NULL;
    if (LLVMIsAMemMoveInst(call) && space_of(t->to) == space_of(t->from))
        backwards = LLVMBuildICmp(b, LLVMIntUGT, t->to, t->from, "");

    LLVMBasicBlockRef before = split_before(call), after = LLVMGetInstructionParent(call);
    LLVMBasicBlockRef loop = LLVMInsertBasicBlockInContext(context_of(call), after, "");
    LLVMPositionBuilderAtEnd(b, before);
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntNE, bytes, zero, ""), loop, after);

    LLVMPositionBuilderAtEnd(b, loop);
    LLVMValueRef done = LLVMBuildPhi(b, LLVMTypeOf(zero), ""), next = LLVMBuildAdd(b, done, unit, "");
    LLVMValueRef offset =
        backwards ? LLVMBuildSelect(b, backwards, LLVMBuildSub(b, bytes, next, ""), done, "") : done;
    LLVMValueRef value = read_unit(b, t, offset, t->unit);
    LLVMBuildStore(b, value, build_byte_offset(b, t->to, offset));
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntULT, next, bytes, ""), loop, after);
    LLVMAddIncoming(done, (LLVMValueRef[]){zero, next}, (LLVMBasicBlockRef[]){before, loop}, 2);
    position_before(b, call);
}

static void transfer_any_length(Pipeline *p, Transfer t, LLVMValueRef call, LLVMValueRef length)
{
    LLVMValueRef whole = LLVMBuildAnd(p->builder, length, const_i32(call, -t.unit), "");
    transfer_in_loop(p, &t, call, whole);
    if (t.unit == 1)
        return;
    t.to = build_byte_offset(p->builder, t.to, whole);
    t.from = t.from ? build_byte_offset(p->builder, t.from, whole) : NULL;
    t.unit = 1;
    transfer_in_loop(p, &t, call, LLVMBuildSub(p->builder, length, whole, ""));
}

static unsigned unit_for(uint64_t alignment)
{
    return alignment % 4 == 0 ? 4 : alignment % 2 == 0 ? 2 : 1;
}

static uint64_t alignment_of(LLVMValueRef call, unsigned argument)
{
    LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(call, argument + 1, attribute_kind("align"));
    return attribute ? LLVMGetEnumAttributeValue(attribute) : 1;
}

static bool is_struct_argument(LLVMValueRef pointer)
{
    while (LLVMIsAGetElementPtrInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsAArgument(pointer) && space_of(pointer) == SPACE_PRIVATE;
}

static void lower_transfer(Pipeline *p, LLVMValueRef call)
{
    LLVMBuilderRef b = p->builder;
    LLVMTypeRef word = LLVMInt32TypeInContext(context_of(call));
    position_before(b, call);
    Transfer t = {.to = LLVMGetOperand(call, 0)};
    uint64_t alignment = alignment_of(call, 0);
    if (LLVMIsAMemSetInst(call)) {
        t.fill = LLVMBuildMul(b, LLVMBuildZExt(b, LLVMGetOperand(call, 1), word, ""),
                              const_i32(call, 0x01010101), "");
    } else {
        t.from = LLVMGetOperand(call, 1);
        alignment |= alignment_of(call, 1);
    }

    LLVMValueRef length = LLVMBuildIntCast2(b, LLVMGetOperand(call, 2), word, false, "");
    if (!LLVMIsAConstantInt(length)) {
        t.unit = LLVMIsAMemMoveInst(call) ? 1 : unit_for(alignment);
        transfer_any_length(p, t, call, length);
    } else {
        uint64_t bytes = LLVMConstIntGetZExtValue(length), looped = 0;
        t.unit = unit_for(alignment);
        /* A struct argument can be read only at constant offsets. */
        if (bytes > MAX_STRAIGHT_UNITS * t.unit &&
            !(t.from && is_struct_argument(t.from) && bytes <= BLOB_MAX_ARGUMENT_BYTES)) {
            t.unit = LLVMIsAMemMoveInst(call) ? unit_for(alignment | bytes) : t.unit;
            looped = bytes - bytes % t.unit;
            transfer_in_loop(p, &t, call, const_i32(call, looped));
        }
        transfer_straight(p, &t, looped, bytes);
    }
    LLVMInstructionEraseFromParent(call);
}

bool lower_memory_intrinsics(Pipeline *p)
{
    bool changed = false;
    EACH_INSTRUCTION (instr, p->function) {
        if (LLVMIsAMemIntrinsic(instr)) {
            lower_transfer(p, instr);
            changed = true;
        }
    }
    return changed;
}

/* Such a struct is really some words of the uniform stream. A private copy stands in for it, and where SROA
 * can dissolve the copy, only reads of those words remain. */
void copy_struct_arguments(Pipeline *p, bool always)
{
    for (unsigned i = 0; i < LLVMCountParams(p->function); i++) {
        LLVMValueRef parameter = LLVMGetParam(p->function, i);
        LLVMTypeRef type = byval_type(p->function, i);
        if (!type || space_of(parameter) != SPACE_PRIVATE || (!always && is_only_read(parameter, true)))
            continue;
        LLVMValueRef copy = add_variable(p->function, type);
        if (LLVMGetAlignment(copy) < sizeof(uint32_t))
            LLVMSetAlignment(copy, sizeof(uint32_t));
        LLVMReplaceAllUsesWith(parameter, copy);
        LLVMValueRef first = copy;
        while (LLVMIsAAllocaInst(first))
            first = LLVMGetNextInstruction(first);
        position_before(p->builder, first);
        LLVMValueRef call = LLVMBuildMemCpy(p->builder, copy, sizeof(uint32_t), parameter, sizeof(uint32_t),
                                            const_i32(copy, p->args[i].size));
        if (!always)
            lower_transfer(p, call);
    }
}
