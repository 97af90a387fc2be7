/* Types as lists of scalars, constants, and the table of what each LLVM value has become. */
#include "frontend/import/internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

_Noreturn void import_fail(Importer *im, const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    im->hooks->fail(im->hooks->context, im->current, message);
    longjmp(im->failed, 1);
}

Entry *import_entry(Importer *im, LLVMValueRef key)
{
    uint64_t number = value_map_get(&im->entry_numbers, key);
    if (!number) {
        VEC_PUSH(&im->scratch, im->entries, ARENA_NEW(&im->scratch, Entry, 1));
        value_map_set(&im->entry_numbers, key, number = im->entries.count);
    }
    return im->entries.items[number - 1];
}

void import_define(Importer *im, LLVMValueRef key, Value value)
{
    Entry *entry = import_entry(im, key);
    entry->value = value;
    entry->has_value = true;
}

Value import_new_value(Importer *im, uint32_t count)
{
    return (Value){ARENA_NEW(&im->scratch, Scalar, count), count};
}

Value import_single(Importer *im, Scalar scalar)
{
    return (Value){arena_copy(&im->scratch, &scalar, sizeof scalar), 1};
}

const char *import_callee_name(LLVMValueRef value)
{
    LLVMValueRef callee = callee_of(value);
    return callee ? name_of(callee) : "";
}

static void enter_nested(Importer *im)
{
    if (++im->nesting > IMPORT_MAX_NESTING)
        import_fail(im, "a type or constant is nested more than %d deep", IMPORT_MAX_NESTING);
}

static uint32_t scalar_bits(Importer *im, LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMHalfTypeKind: return 16;
    case LLVMFloatTypeKind:
    case LLVMPointerTypeKind: return 32;
    case LLVMDoubleTypeKind: return 64;
    case LLVMIntegerTypeKind:
        if (LLVMGetIntTypeWidth(type) > IMPORT_MAX_INTEGER_BITS)
            import_fail(im, "integers of more than %d bits are not supported", IMPORT_MAX_INTEGER_BITS);
        return LLVMGetIntTypeWidth(type);
    default: import_fail(im, "a value has a type that OpenCL C lacks");
    }
}

static void add_fields(Importer *im, Fields *fields, LLVMTypeRef type, uint64_t offset)
{
    enter_nested(im);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMStructTypeKind) {
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            add_fields(im, fields, LLVMStructGetTypeAtIndex(type, i),
                       offset + 8 * LLVMOffsetOfElement(im->layout, type, i));
    } else if (kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind) {
        LLVMTypeRef element = LLVMGetElementType(type);
        bool is_array = kind == LLVMArrayTypeKind;
        uint64_t stride =
            is_array ? 8 * LLVMABISizeOfType(im->layout, element) : LLVMSizeOfTypeInBits(im->layout, element);
        uint32_t count = is_array ? LLVMGetArrayLength(type) : LLVMGetVectorSize(type);
        for (uint32_t i = 0; stride && i < count; i++)
            add_fields(im, fields, element, offset + i * stride);
    } else if (kind != LLVMVoidTypeKind) {
        if (fields->count == IMPORT_MAX_SCALARS)
            import_fail(im, "a value has more than %d elements", IMPORT_MAX_SCALARS);
        VEC_PUSH(&im->scratch, *fields, (Field){(uint32_t)offset, scalar_bits(im, type)});
    }
    im->nesting--;
}

Fields import_fields(Importer *im, LLVMTypeRef type)
{
    Fields fields = {0};
    add_fields(im, &fields, type, 0);
    return fields;
}

/* LLVM's C interface gives integers of more than 64 bits only as text: "i96 -123". */
static void read_wide_integer(LLVMValueRef constant, uint32_t *words, uint32_t count)
{
    char *text = LLVMPrintValueToString(constant);
    const char *digit = strchr(text, ' ') + 1;
    int64_t sign = *digit == '-' ? -1 : 1;
    for (digit += sign < 0; *digit; digit++) {
        int64_t carry = sign * (*digit - '0');
        for (uint32_t i = 0; i < count; i++, carry >>= 32) {
            carry += (int64_t)words[i] * 10;
            words[i] = (uint32_t)carry;
        }
    }
    LLVMDisposeMessage(text);
}

LLVMValueRef import_as_integer(Importer *im, LLVMValueRef number)
{
    return LLVMConstBitCast(number, LLVMIntTypeInContext(im->context, scalar_bits(im, LLVMTypeOf(number))));
}

static Scalar number_constant(Importer *im, LLVMValueRef constant)
{
    uint32_t bits = scalar_bits(im, LLVMTypeOf(constant));
    constant = import_as_integer(im, constant);
    if (bits <= 32)
        return int_constant(im, bits, (uint32_t)LLVMConstIntGetZExtValue(constant));
    uint32_t words[IMPORT_MAX_INTEGER_BITS / 32] = {0};
    if (bits <= 64) {
        words[0] = (uint32_t)LLVMConstIntGetZExtValue(constant);
        words[1] = (uint32_t)(LLVMConstIntGetZExtValue(constant) >> 32);
    } else {
        read_wide_integer(constant, words, words_for(bits));
    }
    Scalar result = int_new(im, bits);
    for (uint32_t i = 0; i < words_for(bits); i++)
        result.word[i] = ir_const(im->fn, words[i]);
    return result;
}

static Value aggregate_constant(Importer *im, LLVMValueRef constant)
{
    Value result = import_new_value(im, import_fields(im, LLVMTypeOf(constant)).count);
    for (uint32_t index = 0, filled = 0; filled < result.count; index++) {
        LLVMValueRef element = LLVMGetAggregateElement(constant, index);
        if (!element)
            import_fail(im, "this kind of constant is not supported");
        Value part = import_value(im, element);
        for (uint32_t i = 0; i < part.count; i++)
            result.scalar[filled++] = part.scalar[i];
    }
    return result;
}

static Value constant_value(Importer *im, LLVMValueRef constant)
{
    /* Undefined values become zeros: they may be stored as padding, or frozen and branched on. */
    if (LLVMIsUndef(constant) || LLVMIsNull(constant)) {
        Fields fields = import_fields(im, LLVMTypeOf(constant));
        Value zeros = import_new_value(im, fields.count);
        for (uint32_t i = 0; i < fields.count; i++)
            zeros.scalar[i] = int_constant(im, fields.items[i].bits, 0);
        return zeros;
    }
    if (LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant))
        return import_single(im, number_constant(im, constant));
    if (LLVMIsAConstantExpr(constant))
        return import_operation(im, constant);
    if (LLVMIsAGlobalVariable(constant))
        return import_single(im, int_from_word(im, import_global_address(im, constant), 32, 0));
    if (LLVMIsAFunction(constant))
        import_fail(im, "pointers to functions are not supported");
    return aggregate_constant(im, constant);
}

Value import_value(Importer *im, LLVMValueRef value)
{
    Entry *entry = import_entry(im, value);
    if (entry->has_value)
        return entry->value;
    if (!LLVMIsConstant(value))
        import_fail(im, "this kind of operand is not supported");
    IrBuilder resume = im->b;
    im->b = ir_before(im->fn, im->fn->blocks.items[0]->last);
    enter_nested(im);
    import_define(im, value, constant_value(im, value));
    im->nesting--;
    im->b = resume;
    return entry->value;
}

Scalar import_operand(Importer *im, LLVMValueRef user, unsigned index, uint32_t lane)
{
    Value value = import_value(im, LLVMGetOperand(user, index));
    return value.scalar[value.count == 1 ? 0 : lane];
}
