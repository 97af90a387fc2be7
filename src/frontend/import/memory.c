/* Arguments, addresses, and accesses of any size and alignment as naturally aligned ones of up to a word. */
#include "frontend/import/internal.h"

static uint32_t stored_bytes(Importer *im, LLVMTypeRef type)
{
    import_fields(im, type); /* refuses types that are too large */
    return (uint32_t)LLVMStoreSizeOfType(im->layout, type);
}

Value import_argument(Importer *im, uint32_t parameter, LLVMTypeRef type, uint32_t offset)
{
    const BlobArg *arg = &im->description->args[parameter];
    uint64_t end = (uint64_t)offset + stored_bytes(im, type);
    uint32_t size = arg->kind == BLOB_ARG_VALUE ? arg->size : 4;
    BitString string = {0};
    for (uint32_t at = offset & ~3U; at < end && at < size; at += 4) {
        IrValue word = ir_input(&im->b, INPUT_ARGUMENT, arg->word + at / 4);
        VEC_PUSH(&im->scratch, string.pieces, (Piece){word, 8 * at, 32, true});
    }
    return bits_to_value(im, &string, type, 8 * offset);
}

Scalar import_address(Importer *im, LLVMValueRef gep, uint32_t lane)
{
    IrValue address = import_operand(im, gep, 0, lane).word[0];
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    uint32_t offset = 0;
    for (unsigned i = 1; i < operand_count(gep); i++) {
        IrValue index = int_to_word(im, import_operand(im, gep, i, lane), SIGN_EXTENDED);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            offset += (uint32_t)LLVMOffsetOfElement(im->layout, type, index->imm);
            type = LLVMStructGetTypeAtIndex(type, index->imm);
            continue;
        }
        if (i > 1)
            type = LLVMGetElementType(type);
        IrValue step = ir_opi(&im->b, IR_IMUL, index, (uint32_t)LLVMABISizeOfType(im->layout, type));
        if (step->op == IR_CONST)
            offset += step->imm;
        else
            address = ir_op2(&im->b, IR_ADD, address, step);
    }
    return int_from_word(im, ir_opi(&im->b, IR_ADD, address, offset), 32, 0);
}

static LLVMValueRef byval_behind(Importer *im, LLVMValueRef pointer)
{
    while (opcode_of(pointer) == LLVMGetElementPtr || opcode_of(pointer) == LLVMBitCast ||
           opcode_of(pointer) == LLVMAddrSpaceCast)
        pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsAArgument(pointer) && byval_type(im->function, import_entry(im, pointer)->number) ? pointer
                                                                                                   : NULL;
}

/* The widest access that suits the alignment and does not pass the end. */
static uint8_t access_bytes(uint32_t alignment, uint32_t left)
{
    uint32_t most = alignment < left ? alignment : left;
    return most >= 4 ? 4 : most >= 2 ? 2 : 1;
}

static IrValue load_at(Importer *im, IrAccess access, IrValue address, uint32_t offset)
{
    return ir_load(&im->b, access, ir_opi(&im->b, IR_ADD, address, offset));
}

/* `words` unaligned words, from the aligned ones that they touch. */
static void load_unaligned(Importer *im, BitString *string, IrAccess access, IrValue address, uint32_t words)
{
    IrBuilder *b = &im->b;
    IrValue first = ir_opi(b, IR_AND, address, ~3U);
    IrValue last = ir_opi(b, IR_AND, ir_opi(b, IR_ADD, address, 4 * words - 1), ~3U);
    IrValue skipped_bits = ir_opi(b, IR_SHL, address, 3);
    IrValue from_low = ir_op2(b, IR_SHL, ir_const(im->fn, UINT32_MAX), skipped_bits);
    IrValue from_high = ir_op1(b, IR_NOT, from_low);
    IrValue low = ir_load(b, access, first);
    for (uint32_t i = 1; i <= words; i++) {
        IrValue high = i < words ? load_at(im, access, first, 4 * i) : ir_load(b, access, last);
        IrValue kept = ir_op2(b, IR_AND, low, from_low);
        IrValue merged = ir_op2(b, IR_OR, kept, ir_op2(b, IR_AND, high, from_high));
        Piece piece = {ir_op2(b, IR_ROR, merged, skipped_bits), 32 * (i - 1), 32, true};
        VEC_PUSH(&im->scratch, string->pieces, piece);
        low = high;
    }
}

Value import_load(Importer *im, LLVMValueRef instr)
{
    LLVMValueRef pointer = LLVMGetOperand(instr, 0);
    LLVMTypeRef type = LLVMTypeOf(instr);
    IrValue address = import_operand(im, instr, 0, 0).word[0];
    IrAccess access = import_access(im, pointer);
    LLVMValueRef byval = access.space == IR_PRIVATE ? byval_behind(im, pointer) : NULL;
    if (byval && address->op != IR_CONST)
        import_fail(im, "a struct argument is read at a varying offset");
    if (byval)
        return import_argument(im, import_entry(im, byval)->number, type, address->imm);

    access.is_volatile = LLVMGetVolatile(instr) || LLVMGetOrdering(instr) != LLVMAtomicOrderingNotAtomic;
    uint32_t size = stored_bytes(im, type), alignment = LLVMGetAlignment(instr), done = 0;
    /* The TMU reads whole words anyway. */
    bool by_words = (access.space == IR_GLOBAL || access.space == IR_CONSTANT) && !access.is_volatile;
    BitString string = {0};
    if (by_words && alignment < 4 && size / alignment > 2 && size >= 4) {
        load_unaligned(im, &string, access, address, size / 4);
        done = size / 4 * 4;
    }
    while (done < size) {
        access.bytes = access_bytes(alignment, by_words ? 4 : size - done);
        uint32_t bytes = access.bytes < size - done ? access.bytes : size - done;
        IrValue word = load_at(im, access, address, done);
        if (bytes < access.bytes)
            word = ir_opi(&im->b, IR_AND, word, (1U << 8 * bytes) - 1);
        VEC_PUSH(&im->scratch, string.pieces, (Piece){word, 8 * done, 8 * bytes, true});
        done += bytes;
    }
    return bits_to_value(im, &string, type, 0);
}

static IrAccess writing_access(Importer *im, LLVMValueRef instr, unsigned pointer_index)
{
    IrAccess access = import_access(im, LLVMGetOperand(instr, pointer_index));
    if (access.space == IR_CONSTANT)
        import_fail(im, "constant memory cannot be written");
    access.is_volatile = LLVMGetVolatile(instr);
    return access;
}

void import_store(Importer *im, LLVMValueRef instr)
{
    LLVMValueRef stored = LLVMGetOperand(instr, 0);
    IrValue address = import_operand(im, instr, 1, 0).word[0];
    IrAccess access = writing_access(im, instr, 1);
    BitString string = bits_of_value(im, import_value(im, stored), LLVMTypeOf(stored));
    uint32_t size = stored_bytes(im, LLVMTypeOf(stored));
    bool is_atomic = LLVMGetOrdering(instr) != LLVMAtomicOrderingNotAtomic;
    for (uint32_t done = 0; done < size; done += access.bytes) {
        access.bytes = access_bytes(LLVMGetAlignment(instr), size - done);
        IrValue word = bits_take(im, &string, 8 * done, 8U * access.bytes).word;
        IrValue place = ir_opi(&im->b, IR_ADD, address, done);
        /* A plain store could land between the read and the write of another item's atomic operation. */
        if (is_atomic && access.bytes == 4 && access.space != IR_PRIVATE)
            ir_atomic(&im->b, access, IR_ATOMIC_EXCHANGE, place, word, NULL);
        else
            ir_store(&im->b, access, place, word);
    }
}

static IrAtomic atomic_kind(Importer *im, LLVMAtomicRMWBinOp op)
{
    switch (op) {
    case LLVMAtomicRMWBinOpXchg: return IR_ATOMIC_EXCHANGE;
    case LLVMAtomicRMWBinOpAdd:
    case LLVMAtomicRMWBinOpSub: return IR_ATOMIC_ADD;
    case LLVMAtomicRMWBinOpAnd: return IR_ATOMIC_AND;
    case LLVMAtomicRMWBinOpOr: return IR_ATOMIC_OR;
    case LLVMAtomicRMWBinOpXor: return IR_ATOMIC_XOR;
    case LLVMAtomicRMWBinOpMax: return IR_ATOMIC_MAX;
    case LLVMAtomicRMWBinOpMin: return IR_ATOMIC_MIN;
    case LLVMAtomicRMWBinOpUMax: return IR_ATOMIC_UMAX;
    case LLVMAtomicRMWBinOpUMin: return IR_ATOMIC_UMIN;
    default: import_fail(im, "this atomic operation is not supported");
    }
}

Value import_atomic(Importer *im, LLVMValueRef instr)
{
    IrAccess access = writing_access(im, instr, 0);
    if (LLVMStoreSizeOfType(im->layout, LLVMTypeOf(LLVMGetOperand(instr, 1))) != 4)
        import_fail(im, "atomic operations are supported on 32-bit values only");
    if (access.space == IR_PRIVATE)
        import_fail(im, "atomic operations are supported on global and local memory only");
    IrValue address = import_operand(im, instr, 0, 0).word[0],
            operand = import_operand(im, instr, 1, 0).word[0];
    if (LLVMIsAAtomicRMWInst(instr)) {
        LLVMAtomicRMWBinOp op = LLVMGetAtomicRMWBinOp(instr);
        if (op == LLVMAtomicRMWBinOpSub)
            operand = ir_op2(&im->b, IR_SUB, ir_const(im->fn, 0), operand);
        IrValue old = ir_atomic(&im->b, access, atomic_kind(im, op), address, operand, NULL);
        return import_single(im, int_from_word(im, old, 32, 0));
    }
    IrValue desired = import_operand(im, instr, 2, 0).word[0];
    IrValue old = ir_atomic(&im->b, access, IR_ATOMIC_COMPARE_EXCHANGE, address, desired, operand);
    Value result = import_new_value(im, 2);
    result.scalar[0] = int_from_word(im, old, 32, 0);
    result.scalar[1] = int_from_word(im, ir_op2(&im->b, IR_EQ, old, operand), 1, 0);
    return result;
}
