/* Operations that the QPU lacks become calls into the library: float division, 64-bit division, unsigned and
 * 64-bit conversions, all of `double`, and LLVM's maths intrinsics.
 *
 * The library takes and returns a double as an integer of the same bits. */
#include "frontend/passes/passes.h"

#include <string.h>

enum { MAX_OPERANDS = 3 };

#define DOUBLE_SIGN (1ULL << 63)

/*  llvm.NAME.f32 and the built-in that does the same */
static const struct {
    const char *intrinsic, *builtin;
} float_intrinsics[] = {
    {"sqrt", "_Z4sqrtf"},      {"sin", "_Z3sinf"},      {"cos", "_Z3cosf"},      {"tan", "_Z3tanf"},
    {"exp", "_Z3expf"},        {"exp2", "_Z4exp2f"},    {"exp10", "_Z5exp10f"},  {"log", "_Z3logf"},
    {"log2", "_Z4log2f"},      {"log10", "_Z5log10f"},  {"pow", "_Z3powff"},     {"powi", "_Z4pownfi"},
    {"ldexp", "_Z5ldexpfi"},   {"fma", "_Z3fmafff"},    {"floor", "_Z5floorf"},  {"ceil", "_Z4ceilf"},
    {"trunc", "_Z5truncf"},    {"round", "_Z5roundf"},  {"rint", "_Z4rintf"},    {"nearbyint", "_Z4rintf"},
    {"roundeven", "_Z4rintf"}, {"minnum", "_Z4fminff"}, {"maxnum", "_Z4fmaxff"},
};

/* A library function for one lane of an instruction. */
typedef struct {
    const char *name;
    unsigned first_operand;
    unsigned integer_bits; /* to which integer operands and results are fitted */
    bool is_signed;
} Helper;

static unsigned bits_of(LLVMValueRef value)
{
    LLVMTypeRef type = scalar_type(LLVMTypeOf(value));
    switch (LLVMGetTypeKind(type)) {
    case LLVMIntegerTypeKind: return LLVMGetIntTypeWidth(type);
    case LLVMFloatTypeKind: return 32;
    case LLVMDoubleTypeKind: return 64;
    default: return 0;
    }
}

static bool is_double(LLVMValueRef value)
{
    return has_kind(value, LLVMDoubleTypeKind);
}

static bool is_float(LLVMValueRef value)
{
    return has_kind(value, LLVMFloatTypeKind);
}

static bool is_intrinsic(LLVMValueRef call, const char *name)
{
    if (!calls(call, "llvm."))
        return false;
    const char *rest = name_of(callee_of(call)) + strlen("llvm.");
    return strncmp(rest, name, strlen(name)) == 0 && rest[strlen(name)] == '.';
}

static Helper for_conversion(LLVMValueRef real, LLVMValueRef integer, bool is_signed, bool to_integer)
{
    static const char *const names[2][2][2] = {
        {{"__vc4_u64_to_f32", "__vc4_f32_to_u64"}, {"__vc4_s64_to_f32", "__vc4_f32_to_s64"}},
        {{"__vc4_u64_to_f64", "__vc4_f64_to_u64"}, {"__vc4_s64_to_f64", "__vc4_f64_to_s64"}},
    };
    unsigned bits = bits_of(integer);
    if (bits <= 64 && (is_double(real) || (is_float(real) && bits > 32)))
        return (Helper){names[is_double(real)][is_signed][to_integer], 0, 64, is_signed};
    if (is_float(real) && bits == 32 && !is_signed)
        return (Helper){to_integer ? "__vc4_f32_to_u32" : "__vc4_u32_to_f32", 0, 32, false};
    return (Helper){0};
}

static Helper for_float_division(LLVMValueRef instr, bool relaxed_math)
{
    LLVMValueRef dividend = LLVMGetOperand(instr, 0);
    if (!is_float(instr))
        return (Helper){.name = is_double(instr) ? "__vc4_ddiv" : NULL};
    if (LLVMIsConstant(LLVMGetOperand(instr, 1)))
        return (Helper){.name = "__vc4_fdiv_constant"};
    if (relaxed_math)
        return (Helper){.name = "__vc4_fdiv_fast"};
    if (dividend == LLVMConstReal(LLVMTypeOf(dividend), 1))
        return (Helper){.name = "__vc4_frecip", .first_operand = 1};
    return (Helper){.name = "__vc4_fdiv"};
}

static Helper for_intrinsic(LLVMValueRef call)
{
    if (is_double(call) && is_intrinsic(call, "sqrt"))
        return (Helper){.name = "__vc4_dsqrt"};
    for (size_t i = 0; is_float(call) && i < COUNT_OF(float_intrinsics); i++)
        if (is_intrinsic(call, float_intrinsics[i].intrinsic))
            return (Helper){float_intrinsics[i].builtin, 0, 32, true};
    return (Helper){0};
}

static Helper for_long(LLVMValueRef instr, const char *name, bool is_signed)
{
    return (Helper){bits_of(instr) > 32 && bits_of(instr) <= 64 ? name : NULL, 0, 64, is_signed};
}

static bool is_known_not_negative(LLVMValueRef conversion)
{
#if LLVM_VERSION_MAJOR >= 19
    return LLVMGetNNeg(conversion);
#else
    (void)conversion;
    return false;
#endif
}

static Helper helper_for(LLVMValueRef instr, bool relaxed_math)
{
    LLVMValueRef first = operand_count(instr) ? LLVMGetOperand(instr, 0) : NULL;
    switch (LLVMGetInstructionOpcode(instr)) {
    case LLVMUDiv: return for_long(instr, "__vc4_udiv64", false);
    case LLVMURem: return for_long(instr, "__vc4_urem64", false);
    case LLVMSDiv: return for_long(instr, "__vc4_sdiv64", true);
    case LLVMSRem: return for_long(instr, "__vc4_srem64", true);
    case LLVMFAdd:
    case LLVMFSub: return (Helper){.name = is_double(instr) ? "__vc4_dadd" : NULL};
    case LLVMFMul: return (Helper){.name = is_double(instr) ? "__vc4_dmul" : NULL};
    case LLVMFCmp: return (Helper){.name = is_double(first) ? "__vc4_dcmp" : NULL};
    case LLVMFDiv: return for_float_division(instr, relaxed_math);
    case LLVMFRem: return (Helper){.name = is_float(instr) ? "_Z4fmodff" : NULL};
    case LLVMUIToFP: return for_conversion(instr, first, is_known_not_negative(instr), false);
    case LLVMSIToFP: return for_conversion(instr, first, true, false);
    case LLVMFPToUI: return for_conversion(first, instr, false, true);
    case LLVMFPToSI: return for_conversion(first, instr, true, true);
    case LLVMFPExt: return (Helper){.name = is_float(first) && is_double(instr) ? "__vc4_f32_to_f64" : NULL};
    case LLVMFPTrunc:
        return (Helper){.name = is_double(first) && is_float(instr) ? "__vc4_f64_to_f32" : NULL};
    case LLVMCall: return for_intrinsic(instr);
    default: return (Helper){0};
    }
}

void declare_arithmetic_helpers(LLVMModuleRef module, LLVMModuleRef library, bool relaxed_math)
{
    EACH_FUNCTION (function, module) {
        EACH_INSTRUCTION (instr, function) {
            const char *name = helper_for(instr, relaxed_math).name;
            if (name)
                declare_function(module, name, LLVMGlobalGetValueType(LLVMGetNamedFunction(library, name)));
        }
    }
}

static LLVMTypeRef integer_type(LLVMValueRef in_context_of, unsigned bits)
{
    return LLVMIntTypeInContext(context_of(in_context_of), bits);
}

/* The type in which the library takes or returns a lane of `value`. */
static LLVMTypeRef passed_as(LLVMValueRef value, const Helper *helper)
{
    if (is_float(value))
        return scalar_type(LLVMTypeOf(value));
    return integer_type(value, is_double(value) ? 64 : helper->integer_bits);
}

static LLVMValueRef fit(LLVMBuilderRef builder, LLVMValueRef value, LLVMTypeRef type, bool is_signed)
{
    if (LLVMTypeOf(value) == type)
        return value;
    value = LLVMBuildBitCast(builder, value, integer_type(value, bits_of(value)), "");
    bool to_integer = LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
    LLVMTypeRef bits = to_integer ? type : integer_type(value, bits_of(LLVMGetPoison(type)));
    return LLVMBuildBitCast(builder, LLVMBuildIntCast2(builder, value, bits, is_signed, ""), type, "");
}

/* __vc4_dcmp gives -1, 0, 1, or 2 for unordered. A predicate's number has a bit for each outcome. */
static LLVMValueRef test_order(LLVMBuilderRef builder, LLVMValueRef order, LLVMRealPredicate predicate)
{
    unsigned accepted = (predicate & LLVMRealOLT ? 1U : 0) | (predicate & LLVMRealOEQ ? 2U : 0) |
                        (predicate & LLVMRealOGT ? 4U : 0) | (predicate & LLVMRealUNO ? 8U : 0);
    LLVMValueRef position = LLVMBuildAdd(builder, order, const_i32(order, 1), "");
    return LLVMBuildTrunc(builder, LLVMBuildLShr(builder, const_i32(order, accepted), position, ""),
                          integer_type(order, 1), "");
}

static LLVMValueRef call_for_lane(LLVMBuilderRef builder, LLVMValueRef instr, const Helper *helper,
                                  unsigned lane)
{
    LLVMOpcode op = LLVMGetInstructionOpcode(instr);
    LLVMValueRef arguments[MAX_OPERANDS] = {0};
    unsigned count = 0;
    for (unsigned i = helper->first_operand; i < operand_count(instr) - (op == LLVMCall); i++) {
        LLVMValueRef value = LLVMGetOperand(instr, i);
        if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind)
            value = LLVMBuildExtractElement(builder, value, const_i32(value, lane), "");
        arguments[count++] = fit(builder, value, passed_as(value, helper), helper->is_signed);
    }
    if (op == LLVMFSub)
        arguments[1] = LLVMBuildXor(builder, arguments[1],
                                    LLVMConstInt(integer_type(instr, 64), DOUBLE_SIGN, false), "");

    LLVMTypeRef type = op == LLVMFCmp ? integer_type(instr, 32) : passed_as(instr, helper);
    LLVMValueRef result = build_named_call(builder, helper->name, type, arguments, count);
    if (op == LLVMFCmp)
        return test_order(builder, result, LLVMGetFCmpPredicate(instr));
    return fit(builder, result, scalar_type(LLVMTypeOf(instr)), helper->is_signed);
}

static LLVMValueRef call_helper(LLVMBuilderRef builder, LLVMValueRef instr, const Helper *helper)
{
    if (LLVMGetTypeKind(LLVMTypeOf(instr)) != LLVMVectorTypeKind)
        return call_for_lane(builder, instr, helper, 0);
    LLVMValueRef vector = LLVMGetPoison(LLVMTypeOf(instr));
    for (unsigned lane = 0; lane < lanes_of(LLVMTypeOf(instr)); lane++)
        vector = LLVMBuildInsertElement(builder, vector, call_for_lane(builder, instr, helper, lane),
                                        const_i32(instr, lane), "");
    return vector;
}

bool lower_arithmetic(Pipeline *p)
{
    bool changed = false;
    EACH_INSTRUCTION (instr, p->function) {
        Helper helper = helper_for(instr, p->relaxed_math);
        if (!helper.name && LLVMIsAUIToFPInst(instr) && is_known_not_negative(instr)) {
            position_before(p->builder, instr);
            replace_instruction(instr,
                                LLVMBuildSIToFP(p->builder, LLVMGetOperand(instr, 0), LLVMTypeOf(instr), ""));
        } else if (helper.name) {
            p->uses_double |= is_double(instr) || is_double(LLVMGetOperand(instr, 0));
            position_before(p->builder, instr);
            replace_instruction(instr, call_helper(p->builder, instr, &helper));
            changed = true;
        }
    }
    return changed;
}
