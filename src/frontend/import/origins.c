/* Which objects, in which address space, each pointer may point into. */
#include "frontend/import/internal.h"

#include <string.h>

static unsigned spaces_of_type(LLVMValueRef pointer)
{
    switch (space_of(pointer)) {
    case SPACE_PRIVATE: return 1 << IR_PRIVATE;
    case SPACE_GLOBAL: return 1 << IR_GLOBAL;
    case SPACE_CONSTANT: return 1 << IR_CONSTANT;
    case SPACE_LOCAL: return 1 << IR_LOCAL;
    default: return 1 << IR_PRIVATE | 1 << IR_GLOBAL | 1 << IR_LOCAL;
    }
}

static bool is_pointer(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

static bool is_derived_pointer(LLVMOpcode opcode)
{
    return opcode == LLVMGetElementPtr || opcode == LLVMBitCast || opcode == LLVMAddrSpaceCast ||
           opcode == LLVMFreeze || opcode == LLVMSelect || opcode == LLVMPHI;
}

static Origin origin_from_operands(Importer *im, LLVMValueRef pointer, uint32_t depth);

static Origin origin_of(Importer *im, LLVMValueRef pointer, uint32_t depth)
{
    Entry *entry = import_entry(im, pointer);
    if (LLVMIsAConstantExpr(pointer) && !entry->origin.spaces && depth < IMPORT_MAX_NESTING)
        entry->origin = origin_from_operands(im, pointer, depth + 1);
    return entry->origin;
}

static Origin origin_from_operands(Importer *im, LLVMValueRef pointer, uint32_t depth)
{
    LLVMOpcode opcode = opcode_of(pointer);
    if (!strcmp(import_callee_name(pointer), PRINTF_BUFFER))
        return (Origin){ir_object_bit(im->object_count), 1 << IR_GLOBAL};
    if (!is_derived_pointer(opcode))
        return (Origin){IR_ANY_OBJECT, spaces_of_type(pointer)};
    Origin origin = {0};
    for (int i = 0; i < LLVMGetNumOperands(pointer); i++) {
        LLVMValueRef operand = LLVMGetOperand(pointer, (unsigned)i);
        /* Arithmetic on a null pointer is how some producers turn an integer into a pointer. */
        if (opcode == LLVMGetElementPtr && LLVMIsAConstantPointerNull(operand))
            return (Origin){IR_ANY_OBJECT, spaces_of_type(pointer)};
        Origin part = is_pointer(operand) ? origin_of(im, operand, depth) : (Origin){0};
        origin.objects |= part.objects;
        origin.spaces |= part.spaces;
    }
    return origin;
}

static bool trace_block(Importer *im, LLVMBasicBlockRef block)
{
    bool grew = false;
    EACH_IN_BLOCK (instr, block) {
        if (!is_pointer(instr))
            continue;
        im->current = instr;
        Entry *entry = import_entry(im, instr);
        if (!LLVMIsAAllocaInst(instr)) {
            Origin origin = origin_from_operands(im, instr, 0);
            grew |= origin.objects != entry->origin.objects || origin.spaces != entry->origin.spaces;
            entry->origin = origin;
        } else if (!entry->has_number) {
            import_place_private(im, instr);
        }
    }
    return grew;
}

void import_trace_pointers(Importer *im)
{
    for (uint32_t i = 0; i < LLVMCountParams(im->function); i++) {
        LLVMValueRef parameter = LLVMGetParam(im->function, i);
        if (is_pointer(parameter))
            import_entry(im, parameter)->origin = (Origin){ir_object_bit(i), spaces_of_type(parameter)};
    }
    for (bool grew = true; grew;) {
        grew = false;
        VEC_EACH (block, im->flow.blocks)
            grew |= trace_block(im, (*block)->block);
    }
}

IrAccess import_access(Importer *im, LLVMValueRef pointer)
{
    Origin origin = origin_of(im, pointer, 0);
    if (!origin.spaces)
        origin = (Origin){IR_ANY_OBJECT, spaces_of_type(pointer)};
    if (origin.spaces == (1 << IR_GLOBAL | 1 << IR_CONSTANT))
        origin.spaces = 1 << IR_GLOBAL;
    if (origin.spaces & (origin.spaces - 1))
        import_fail(im, "this pointer may point into more than one address space");
    return (IrAccess){.objects = origin.objects, .space = (uint8_t)__builtin_ctz(origin.spaces), .bytes = 4};
}
