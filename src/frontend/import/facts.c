/* What a short look at a value's definition proves. Each question visits a bounded number of values.
 *
 * A phi that is met again on the way is assumed to have every property: by induction it then has all those
 * that its other operands bring and its cycle preserves. */
#include "frontend/import/internal.h"

#include <math.h>
#include <string.h>

enum { FUEL = 40, ALL_FACTS = NEVER_NAN | NEVER_TINY | NEVER_NEGATIVE, QPU_RESULT = NEVER_NAN | NEVER_TINY };

typedef struct Question {
    Importer *im;
    uint32_t (*answer)(struct Question *, LLVMValueRef); /* a set of properties */
    int fuel;
} Question;

static uint32_t ask(Question *q, LLVMValueRef value)
{
    LLVMOpcode opcode = opcode_of(value);
    if (opcode && q->fuel-- <= 0)
        return 0;
    if (opcode != LLVMPHI && opcode != LLVMSelect && opcode != LLVMFreeze)
        return q->answer(q, value);
    Entry *entry = import_entry(q->im, value);
    uint32_t common = UINT32_MAX;
    if (entry->under_analysis)
        return common;
    if (LLVMGetNumOperands(value) > FUEL)
        return 0;
    entry->under_analysis = true;
    for (int i = opcode == LLVMSelect; common && i < LLVMGetNumOperands(value); i++)
        common &= ask(q, LLVMGetOperand(value, (unsigned)i));
    entry->under_analysis = false;
    return common;
}

static uint32_t ask_operand(Question *q, LLVMValueRef value, unsigned index)
{
    return ask(q, LLVMGetOperand(value, index));
}

static uint32_t ask_both(Question *q, LLVMValueRef value)
{
    uint32_t first = ask_operand(q, value, 0);
    return first ? first & ask_operand(q, value, 1) : 0;
}

static uint32_t constant_facts(LLVMValueRef constant)
{
    LLVMBool inexact;
    float x = (float)LLVMConstRealGetDouble(constant, &inexact);
    bool is_tiny = fpclassify(x) == FP_SUBNORMAL || (x == 0 && signbit(x));
    return (isnan(x) ? 0U : NEVER_NAN) | (is_tiny ? 0U : NEVER_TINY) | (signbit(x) ? 0U : NEVER_NEGATIVE);
}

static uint32_t call_facts(Question *q, LLVMValueRef call)
{
    const char *name = import_callee_name(call);
    if (!strcmp(name, "llvm.fabs.f32"))
        return ask_operand(q, call, 0) | NEVER_NEGATIVE;
    if (!strcmp(name, "__vc4_fmin") || !strcmp(name, "__vc4_fmax"))
        return ask_both(q, call);
    if (!strcmp(name, "__vc4_fminabs") || !strcmp(name, "__vc4_fmaxabs"))
        return ask_both(q, call) | NEVER_NEGATIVE;
    return !strcmp(name, "__vc4_itof") ? QPU_RESULT : 0;
}

static uint32_t float_facts(Question *q, LLVMValueRef value)
{
    if (LLVMIsAConstantFP(value))
        return constant_facts(value);
    switch (opcode_of(value)) {
    case LLVMFMul:
        if (LLVMGetOperand(value, 0) == LLVMGetOperand(value, 1))
            return ALL_FACTS;
        return QPU_RESULT | (ask_both(q, value) & NEVER_NEGATIVE);
    case LLVMFAdd: return QPU_RESULT | (ask_both(q, value) & NEVER_NEGATIVE);
    case LLVMFSub:
    case LLVMSIToFP: return QPU_RESULT;
    case LLVMUIToFP: return ALL_FACTS;
    case LLVMFNeg: return ask_operand(q, value, 0) & NEVER_NAN;
    case LLVMCall: return call_facts(q, value);
    default: return 0;
    }
}

unsigned import_float_facts(Importer *im, LLVMValueRef value)
{
    Question q = {im, float_facts, FUEL};
    return (ask(&q, value) & ALL_FACTS) | (im->hooks->assume_no_nans ? NEVER_NAN : 0);
}

static uint32_t run_length(uint32_t low_mask)
{
    return (uint32_t)__builtin_popcount(low_mask);
}

static uint32_t low_mask(uint64_t length)
{
    return length < 32 ? (1U << length) - 1 : UINT32_MAX;
}

/* A mask of the run of low bits that are zero. */
static uint32_t low_zeros(Question *q, LLVMValueRef value)
{
    if (LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64) {
        uint32_t bits = (uint32_t)LLVMConstIntGetZExtValue(value);
        return ~bits & (bits - 1);
    }
    uint32_t first;
    switch (opcode_of(value)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr:
    case LLVMXor: return ask_both(q, value);
    case LLVMAnd: first = ask_operand(q, value, 1); return first | ask_operand(q, value, 0);
    case LLVMMul:
        first = ask_operand(q, value, 1);
        return low_mask(run_length(first) + run_length(ask_operand(q, value, 0)));
    case LLVMShl:
        first = LLVMIsAConstantInt(LLVMGetOperand(value, 1)) ? import_operand(q->im, value, 1, 0).word[0]->imm
                                                             : 0;
        return low_mask((uint64_t)first + run_length(ask_operand(q, value, 0)));
    case LLVMZExt:
    case LLVMSExt:
    case LLVMTrunc: return ask_operand(q, value, 0);
    default: return 0;
    }
}

uint32_t import_low_zeros(Importer *im, LLVMValueRef value)
{
    Question q = {im, low_zeros, FUEL};
    return ask(&q, value);
}
