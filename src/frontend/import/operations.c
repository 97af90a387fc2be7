/* One LLVM instruction or constant expression. */
#include "frontend/import/internal.h"
#include "ir/range.h"

#include <string.h>

static IrValue compare(Importer *im, LLVMIntPredicate predicate, Scalar x, Scalar y)
{
    bool is_signed = predicate >= LLVMIntSGT;
    switch (predicate) {
    case LLVMIntEQ: return int_equal(im, x, y);
    case LLVMIntNE: return ir_op1(&im->b, IR_BNOT, int_equal(im, x, y));
    case LLVMIntULT:
    case LLVMIntSLT: return int_less(im, x, y, is_signed);
    case LLVMIntUGT:
    case LLVMIntSGT: return int_less(im, y, x, is_signed);
    case LLVMIntUGE:
    case LLVMIntSGE: return ir_op1(&im->b, IR_BNOT, int_less(im, x, y, is_signed));
    default: return ir_op1(&im->b, IR_BNOT, int_less(im, y, x, is_signed));
    }
}

/* LLVM writes a sum with no carries as `or`, which would hide an address's constant offset or stride. */
static Scalar or_as_sum(Importer *im, LLVMValueRef instr, Scalar x, Scalar y)
{
    Scalar result = int_bitwise(im, IR_OR, x, y);
    for (unsigned i = 0; i < 2 && x.bits >= 32; i++) {
        uint32_t bound = ir_upper_bound((i ? x : y).word[0]);
        if (bound <= UINT16_MAX && bound <= import_low_zeros(im, LLVMGetOperand(instr, i))) {
            result.word[0] = ir_op2(&im->b, IR_ADD, x.word[0], y.word[0]);
            break;
        }
    }
    return result;
}

static Scalar shift(Importer *im, IrOp op, Scalar x, Scalar count)
{
    /* A valid count lies in its type's bits, and the QPU ignores those from bit 5 up. */
    return int_shift(im, op, x, int_to_word(im, count, count.bits < 5 ? ZERO_EXTENDED : 0));
}

static Scalar binary(Importer *im, LLVMValueRef instr, uint32_t lane)
{
    Scalar x = import_operand(im, instr, 0, lane), y = import_operand(im, instr, 1, lane);
    switch (opcode_of(instr)) {
    case LLVMAdd: return int_add(im, IR_ADD, x, y);
    case LLVMSub: return int_add(im, IR_SUB, x, y);
    case LLVMMul: return int_multiply(im, x, y);
    case LLVMUDiv: return int_divide(im, IR_UDIV, x, y);
    case LLVMSDiv: return int_divide(im, IR_SDIV, x, y);
    case LLVMURem: return int_divide(im, IR_UREM, x, y);
    case LLVMSRem: return int_divide(im, IR_SREM, x, y);
    case LLVMShl: return shift(im, IR_SHL, x, y);
    case LLVMLShr: return shift(im, IR_SHR, x, y);
    case LLVMAShr: return shift(im, IR_ASR, x, y);
    case LLVMAnd: return int_bitwise(im, IR_AND, x, y);
    case LLVMOr: return or_as_sum(im, instr, x, y);
    case LLVMXor: return int_bitwise(im, IR_XOR, x, y);
    default: return int_from_word(im, compare(im, LLVMGetICmpPredicate(instr), x, y), 1, 0);
    }
}

static Scalar selection(Importer *im, LLVMValueRef instr, uint32_t lane)
{
    IrValue truth = import_operand(im, instr, 0, lane).word[0];
    Scalar yes = import_operand(im, instr, 1, lane), no = import_operand(im, instr, 2, lane);
    IrValue extreme = yes.bits == 32 ? import_float_extreme(im, truth, yes.word[0], no.word[0]) : NULL;
    return extreme ? int_from_word(im, extreme, 32, 0) : int_select(im, truth, yes, no);
}

static Scalar one_lane(Importer *im, LLVMValueRef instr, uint32_t lane, uint32_t bits)
{
    LLVMOpcode opcode = opcode_of(instr);
    switch (opcode) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
    case LLVMICmp: return binary(im, instr, lane);
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMAddrSpaceCast:
    case LLVMFreeze:
        return int_resize(im, import_operand(im, instr, 0, lane), bits,
                          opcode == LLVMSExt ? SIGN_EXTENDED : ZERO_EXTENDED);
    case LLVMSelect: return selection(im, instr, lane);
    case LLVMGetElementPtr: return import_address(im, instr, lane);
    case LLVMAlloca: return int_from_word(im, import_alloca(im, instr), 32, 0);
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFDiv:
    case LLVMFRem:
    case LLVMFNeg:
    case LLVMFCmp:
    case LLVMFPToSI:
    case LLVMFPToUI:
    case LLVMSIToFP:
    case LLVMUIToFP:
    case LLVMFPExt:
    case LLVMFPTrunc: return import_float_operation(im, instr, lane);
    default: import_fail(im, "this LLVM instruction is not supported");
    }
}

static Value each_lane(Importer *im, LLVMValueRef instr)
{
    Fields fields = import_fields(im, LLVMTypeOf(instr));
    Value result = import_new_value(im, fields.count);
    for (uint32_t lane = 0; lane < fields.count; lane++)
        result.scalar[lane] = one_lane(im, instr, lane, fields.items[lane].bits);
    return result;
}

static Value operand_value(Importer *im, LLVMValueRef instr, unsigned index)
{
    return import_value(im, LLVMGetOperand(instr, index));
}

static Value copy_of(Importer *im, Value value)
{
    Value copy = import_new_value(im, value.count);
    memcpy(copy.scalar, value.scalar, value.count * sizeof(Scalar));
    return copy;
}

/* A varying index picks by one of its bits at each level of a tree. */
static Value extract_element(Importer *im, LLVMValueRef instr)
{
    Value vector = operand_value(im, instr, 0);
    IrValue index = int_to_word(im, import_operand(im, instr, 1, 0), ZERO_EXTENDED);
    if (index->op == IR_CONST)
        return (Value){&vector.scalar[index->imm % vector.count], 1};
    vector = copy_of(im, vector);
    for (uint32_t bit = 1; bit < vector.count; bit *= 2) {
        IrValue is_clear = ir_opi(&im->b, IR_EQ, ir_opi(&im->b, IR_AND, index, bit), 0);
        for (uint32_t i = 0; i + bit < vector.count; i += 2 * bit)
            vector.scalar[i] = int_select(im, is_clear, vector.scalar[i], vector.scalar[i + bit]);
    }
    return (Value){vector.scalar, 1};
}

static Value insert_element(Importer *im, LLVMValueRef instr)
{
    Value vector = copy_of(im, operand_value(im, instr, 0));
    Scalar element = import_operand(im, instr, 1, 0);
    IrValue index = int_to_word(im, import_operand(im, instr, 2, 0), ZERO_EXTENDED);
    for (uint32_t i = 0; i < vector.count; i++) {
        if (index->op != IR_CONST)
            vector.scalar[i] = int_select(im, ir_opi(&im->b, IR_EQ, index, i), element, vector.scalar[i]);
        else if (index->imm == i)
            vector.scalar[i] = element;
    }
    return vector;
}

static Value shuffle(Importer *im, LLVMValueRef instr)
{
    if (!LLVMIsAInstruction(instr))
        import_fail(im, "an initializer computes with an address");
    Value first = operand_value(im, instr, 0), second = operand_value(im, instr, 1);
    Value result = import_new_value(im, import_fields(im, LLVMTypeOf(instr)).count);
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t from = (uint32_t)LLVMGetMaskValue(instr, i);
        result.scalar[i] = from < first.count       ? first.scalar[from]
                           : from < 2 * first.count ? second.scalar[from - first.count]
                                                    : int_constant(im, first.scalar[0].bits, 0);
    }
    return result;
}

/* How many scalars come before the member that extractvalue or insertvalue names. */
static uint32_t member_position(Importer *im, LLVMValueRef instr)
{
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instr, 0));
    uint32_t position = 0;
    for (unsigned level = 0; level < LLVMGetNumIndices(instr); level++) {
        unsigned index = LLVMGetIndices(instr)[level];
        if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            for (unsigned i = 0; i < index; i++)
                position += import_fields(im, LLVMStructGetTypeAtIndex(type, i)).count;
            type = LLVMStructGetTypeAtIndex(type, index);
        } else {
            type = LLVMGetElementType(type);
            position += index * import_fields(im, type).count;
        }
    }
    return position;
}

static Value extract_member(Importer *im, LLVMValueRef instr)
{
    Value whole = operand_value(im, instr, 0);
    return (Value){whole.scalar + member_position(im, instr), import_fields(im, LLVMTypeOf(instr)).count};
}

static Value insert_member(Importer *im, LLVMValueRef instr)
{
    Value whole = copy_of(im, operand_value(im, instr, 0)), member = operand_value(im, instr, 1);
    memcpy(whole.scalar + member_position(im, instr), member.scalar, member.count * sizeof(Scalar));
    return whole;
}

static Value bitcast(Importer *im, LLVMValueRef instr)
{
    BitString string = bits_of_value(im, operand_value(im, instr, 0), LLVMTypeOf(LLVMGetOperand(instr, 0)));
    return bits_to_value(im, &string, LLVMTypeOf(instr), 0);
}

static Value dispatch(Importer *im, LLVMValueRef instr)
{
    switch (opcode_of(instr)) {
    case LLVMLoad: return import_load(im, instr);
    case LLVMStore: import_store(im, instr); return (Value){0};
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: return import_atomic(im, instr);
    case LLVMFence: return (Value){0}; /* a work-item's own accesses always take effect in order */
    case LLVMCall: return import_call(im, instr);
    case LLVMBitCast: return bitcast(im, instr);
    case LLVMExtractElement: return extract_element(im, instr);
    case LLVMInsertElement: return insert_element(im, instr);
    case LLVMShuffleVector: return shuffle(im, instr);
    case LLVMExtractValue: return extract_member(im, instr);
    case LLVMInsertValue: return insert_member(im, instr);
    default: return each_lane(im, instr);
    }
}

Value import_operation(Importer *im, LLVMValueRef instr)
{
    Value result = dispatch(im, instr);
    for (uint32_t i = 0; i < result.count; i++)
        if (result.scalar[i].bits == 1 && result.scalar[i].word[0]->type != IR_BOOL)
            result.scalar[i] = int_from_word(im, int_to_truth(im, result.scalar[i]), 1, 0);
    return result;
}
