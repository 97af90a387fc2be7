/* Intrinsics that are a few plain instructions, and that the importer therefore need not know. Most come only
 * from newer versions of LLVM, or in modules that another optimizer has been through. */
#include "frontend/passes/passes.h"

#include <string.h>

typedef LLVMValueRef Expansion(LLVMBuilderRef builder, LLVMValueRef instr);

/* A real number's bits, and the masks for them. */
typedef struct {
    LLVMValueRef bits, magnitude;
    uint64_t sign, infinity, smallest_normal;
} Real;

static LLVMValueRef like(LLVMValueRef value, uint64_t constant)
{
    return LLVMConstInt(LLVMTypeOf(value), constant, false);
}

static Real take_apart(LLVMBuilderRef builder, LLVMValueRef value)
{
    bool is_double = has_kind(value, LLVMDoubleTypeKind);
    Real real = {.sign = 1ULL << (is_double ? 63 : 31), .smallest_normal = 1ULL << (is_double ? 52 : 23)};
    real.infinity = real.sign - real.smallest_normal;
    real.bits =
        LLVMBuildBitCast(builder, value, LLVMIntTypeInContext(context_of(value), is_double ? 64 : 32), "");
    real.magnitude = LLVMBuildAnd(builder, real.bits, like(real.bits, real.sign - 1), "");
    return real;
}

/* Negation, fabs and copysign of a double. */
static LLVMValueRef change_sign(LLVMBuilderRef builder, LLVMValueRef instr)
{
    Real x = take_apart(builder, LLVMGetOperand(instr, 0));
    LLVMValueRef sign = like(x.bits, x.sign), bits = x.magnitude;
    if (!LLVMIsACallInst(instr))
        bits = LLVMBuildXor(builder, x.bits, sign, "");
    else if (LLVMGetNumArgOperands(instr) == 2)
        bits = LLVMBuildOr(
            builder, bits,
            LLVMBuildAnd(builder, take_apart(builder, LLVMGetOperand(instr, 1)).bits, sign, ""), "");
    return LLVMBuildBitCast(builder, bits, LLVMTypeOf(instr), "");
}

/* The mask has a bit for each kind of NaN, then for the classes from minus to plus infinity. */
static LLVMValueRef test_class(LLVMBuilderRef builder, LLVMValueRef call)
{
    Real x = take_apart(builder, LLVMGetOperand(call, 0));
    uint64_t mask = constant_or(LLVMGetOperand(call, 1), 0), quiet = x.infinity + x.smallest_normal / 2;
    const struct {
        uint64_t first, end;
        unsigned negative, positive;
    } classes[] = {
        {0, 1, 5, 6},
        {1, x.smallest_normal, 4, 7},
        {x.smallest_normal, x.infinity, 3, 8},
        {x.infinity, x.infinity + 1, 2, 9},
        {x.infinity + 1, quiet, 0, 0},
        {quiet, x.sign, 1, 1},
    };
    LLVMValueRef result = like(call, false);
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        bool negative = mask >> classes[i].negative & 1, positive = mask >> classes[i].positive & 1;
        if (!negative && !positive)
            continue;
        LLVMValueRef start = like(x.bits, classes[i].first + (positive ? 0 : x.sign));
        LLVMValueRef offset = LLVMBuildSub(builder, negative && positive ? x.magnitude : x.bits, start, "");
        LLVMValueRef inside =
            LLVMBuildICmp(builder, LLVMIntULT, offset, like(x.bits, classes[i].end - classes[i].first), "");
        result = LLVMBuildOr(builder, inside, result, "");
    }
    return result;
}

static LLVMValueRef compare_three_ways(LLVMBuilderRef builder, LLVMValueRef call)
{
    LLVMIntPredicate less = calls(call, "llvm.scmp.") ? LLVMIntSLT : LLVMIntULT;
    LLVMValueRef a = LLVMGetOperand(call, 0), b = LLVMGetOperand(call, 1);
    LLVMValueRef above = LLVMBuildZExt(builder, LLVMBuildICmp(builder, less, b, a, ""), LLVMTypeOf(call), "");
    return LLVMBuildSelect(builder, LLVMBuildICmp(builder, less, a, b, ""),
                           LLVMConstAllOnes(LLVMTypeOf(call)), above, "");
}

static LLVMValueRef reduce_vector(LLVMBuilderRef builder, LLVMValueRef call)
{
    static const struct {
        const char *name;
        LLVMOpcode op;
        LLVMIntPredicate keeps_first;
    } kinds[] = {
        {"add.", LLVMAdd, 0},     {"mul.", LLVMMul, 0},     {"and.", LLVMAnd, 0},
        {"or.", LLVMOr, 0},       {"xor.", LLVMXor, 0},     {"fadd.", LLVMFAdd, 0},
        {"fmul.", LLVMFMul, 0},   {"smin.", 0, LLVMIntSLT}, {"smax.", 0, LLVMIntSGT},
        {"umin.", 0, LLVMIntULT}, {"umax.", 0, LLVMIntUGT},
    };
    const char *name = name_of(callee_of(call)) + strlen("llvm.vector.reduce.");
    size_t kind = 0;
    while (strncmp(name, kinds[kind].name, strlen(kinds[kind].name)) != 0)
        if (++kind == COUNT_OF(kinds))
            return NULL;

    bool has_start = LLVMGetNumArgOperands(call) == 2;
    LLVMValueRef vector = LLVMGetOperand(call, has_start),
                 result = has_start ? LLVMGetOperand(call, 0) : NULL;
    for (unsigned lane = 0; lane < lanes_of(LLVMTypeOf(vector)); lane++) {
        LLVMValueRef next = LLVMBuildExtractElement(builder, vector, const_i32(call, lane), "");
        if (result && kinds[kind].op)
            next = LLVMBuildBinOp(builder, kinds[kind].op, result, next, "");
        else if (result)
            next = LLVMBuildSelect(builder, LLVMBuildICmp(builder, kinds[kind].keeps_first, result, next, ""),
                                   result, next, "");
        result = next;
    }
    return result;
}

static Expansion *expansion_for(LLVMValueRef instr)
{
    if (LLVMGetInstructionOpcode(instr) == LLVMFNeg)
        return LLVMGetTypeKind(LLVMTypeOf(instr)) == LLVMDoubleTypeKind ? change_sign : NULL;
    if (!calls(instr, "llvm."))
        return NULL;
    if (calls(instr, "llvm.fabs.f64") || calls(instr, "llvm.copysign.f64"))
        return change_sign;
    if (calls(instr, "llvm.is.fpclass.f32") || calls(instr, "llvm.is.fpclass.f64"))
        return test_class;
    if (calls(instr, "llvm.scmp.i") || calls(instr, "llvm.ucmp.i"))
        return compare_three_ways;
    return calls(instr, "llvm.vector.reduce.") ? reduce_vector : NULL;
}

void expand_intrinsics(Pipeline *p)
{
    EACH_INSTRUCTION (instr, p->function) {
        Expansion *expand = expansion_for(instr);
        if (!expand)
            continue;
        position_before(p->builder, instr);
        LLVMValueRef result = expand(p->builder, instr);
        if (result)
            replace_instruction(instr, result);
    }
}
