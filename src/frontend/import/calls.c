/* The primitives that stdlib/intrinsics.h declares. */
#include "frontend/import/internal.h"

#include <string.h>

typedef struct {
    const char *name;
    IrOp op;
    uint32_t operands;
    VariantInput input;
} Primitive;

static const Primitive primitives[] = {
    {"mul24", IR_MUL24, 2, 0},
    {"clz", IR_CLZ, 1, 0},
    {"v8adds", IR_V8ADDS, 2, 0},
    {"v8subs", IR_V8SUBS, 2, 0},
    {"v8min", IR_V8MIN, 2, 0},
    {"v8max", IR_V8MAX, 2, 0},
    {"fmin", IR_FMIN, 2, 0},
    {"fmax", IR_FMAX, 2, 0},
    {"fminabs", IR_FMINABS, 2, 0},
    {"fmaxabs", IR_FMAXABS, 2, 0},
    {"fabove", IR_FABOVE, 2, 0},
    {"ftoi", IR_FTOI, 1, 0},
    {"itof", IR_ITOF, 1, 0},
    {"recip", IR_RECIP, 1, 0},
    {"rsqrt", IR_RSQRT, 1, 0},
    {"exp2", IR_EXP2, 1, 0},
    {"log2", IR_LOG2, 1, 0},
    {"global_id", IR_GLOBAL_ID, 1, 0},
    {"local_id", IR_LOCAL_ID, 1, 0},
    {"group_id", IR_GROUP_ID, 1, 0},
    {"global_size", IR_INPUT, 1, INPUT_GLOBAL_SIZE},
    {"local_size", IR_INPUT, 1, INPUT_LOCAL_SIZE},
    {"num_groups", IR_INPUT, 1, INPUT_NUM_GROUPS},
    {"global_offset", IR_INPUT, 1, INPUT_GLOBAL_OFFSET},
    {"work_dim", IR_INPUT, 0, INPUT_WORK_DIM},
    {"printf_buffer", IR_INPUT, 0, INPUT_PRINTF_BUFFER},
    {"float_facts", IR_CONST, 1, 0},
    {"barrier", IR_BARRIER, 1, 0},
};

static bool is_one_word(Importer *im, LLVMValueRef value)
{
    Fields fields = import_fields(im, LLVMTypeOf(value));
    return fields.count == 1 && fields.items[0].bits == 32;
}

/* A module is free to declare these names with other types. */
static bool has_right_types(Importer *im, LLVMValueRef call, const Primitive *primitive)
{
    if (LLVMGetNumArgOperands(call) != primitive->operands)
        return false;
    for (uint32_t i = 0; i < primitive->operands; i++)
        if (!is_one_word(im, LLVMGetOperand(call, i)))
            return false;
    return primitive->op == IR_BARRIER ? LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind
                                       : is_one_word(im, call);
}

static uint32_t dimension(Importer *im, IrValue operand)
{
    if (operand && (operand->op != IR_CONST || operand->imm > 2))
        import_fail(im, "a dimension must be 0, 1 or 2");
    return operand ? operand->imm : 0;
}

static IrValue lower_primitive(Importer *im, LLVMValueRef call, const Primitive *primitive)
{
    enum { ALL_FENCES = IR_FENCE_LOCAL | IR_FENCE_GLOBAL };
    IrValue x = primitive->operands > 0 ? import_operand(im, call, 0, 0).word[0] : NULL;
    IrValue y = primitive->operands > 1 ? import_operand(im, call, 1, 0).word[0] : NULL;
    switch (primitive->op) {
    case IR_GLOBAL_ID:
    case IR_LOCAL_ID:
    case IR_GROUP_ID: return ir_leaf(&im->b, primitive->op, dimension(im, x));
    case IR_INPUT: return ir_input(&im->b, primitive->input, dimension(im, x));
    case IR_CONST: return ir_const(im->fn, import_float_facts(im, LLVMGetOperand(call, 0)));
    case IR_BARRIER:
        return ir_leaf(&im->b, IR_BARRIER, x && x->op == IR_CONST ? x->imm & ALL_FENCES : ALL_FENCES);
    case IR_FABOVE:
        return int_to_word(im, int_from_word(im, ir_op2(&im->b, IR_FABOVE, x, y), 1, 0), ZERO_EXTENDED);
    default: return ir_pure(&im->b, primitive->op, x, y, NULL);
    }
}

Value import_call(Importer *im, LLVMValueRef call)
{
    const char *name = import_callee_name(call);
    if (!*name)
        import_fail(im, "inline assembly and calls through pointers are not supported");
    if (!strncmp(name, "llvm.", strlen("llvm.")))
        return import_intrinsic(im, call);
    for (size_t i = 0; i < COUNT_OF(primitives) && !strncmp(name, "__vc4_", strlen("__vc4_")); i++) {
        if (strcmp(name + strlen("__vc4_"), primitives[i].name) != 0)
            continue;
        if (!has_right_types(im, call, &primitives[i]))
            import_fail(im, "'%s' is declared with the wrong types", name);
        return import_single(im, int_from_word(im, lower_primitive(im, call, &primitives[i]), 32, 0));
    }
    import_fail(im, "'%s' is declared but never defined", name);
}
