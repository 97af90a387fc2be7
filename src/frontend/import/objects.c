/* Lays out local arrays, private objects and constant tables, and finds which a pointer may point into. */
#include "frontend/import/internal.h"

#include <string.h>

enum { SPIR_PRIVATE, SPIR_GLOBAL, SPIR_CONSTANT, SPIR_LOCAL, SPIR_GENERIC };
enum {
    VECTOR_BYTES = 4 * IR_LANES,
    TABLE_ALIGNMENT = 128,
    ANY_SPACE = 1 << IR_PRIVATE | 1 << IR_GLOBAL | 1 << IR_LOCAL
};

static const IrSpace space_for[] = {IR_PRIVATE, IR_GLOBAL, IR_CONSTANT, IR_LOCAL};

static unsigned spaces_of_type(LLVMValueRef pointer)
{
    unsigned number = space_of(pointer);
    return number < SPIR_GENERIC ? 1U << space_for[number] : ANY_SPACE;
}

/* Claims whole words at the end of an area, and returns their offset. */
static uint32_t claim(Importer *im, uint32_t *used, uint64_t bytes, uint64_t alignment, const char *area,
                      uint32_t limit)
{
    uint64_t offset = round_up_to(*used, alignment < 4 ? 4 : alignment);
    if (bytes > limit || offset + bytes > limit)
        import_fail(im, "the kernel needs at least %llu bytes of %s memory; the limit is %u",
                    (unsigned long long)offset + bytes, area, limit);
    *used = (uint32_t)round_up_to(offset + bytes, 4);
    return (uint32_t)offset;
}

static uint64_t size_of_global(const Importer *im, LLVMValueRef global)
{
    return LLVMABISizeOfType(im->layout, LLVMGlobalGetValueType(global));
}

static void place_global(Importer *im, LLVMValueRef global, bool is_local)
{
    uint64_t bytes = size_of_global(im, global);
    uint64_t alignment = LLVMGetAlignment(global);
    if (!alignment)
        alignment = LLVMABIAlignmentOfType(im->layout, LLVMGlobalGetValueType(global));
    if (bytes >= VECTOR_BYTES && alignment < VECTOR_BYTES)
        alignment = VECTOR_BYTES;
    if (!is_local && alignment > TABLE_ALIGNMENT)
        import_fail(im, "'%s' is aligned to more than %d bytes", name_of(global), TABLE_ALIGNMENT);
    Entry *entry = import_entry(im, global);
    entry->has_number = true;
    if (is_local) {
        entry->number = claim(im, &im->local_bytes, bytes, alignment, "local", BLOB_MAX_LOCAL_BYTES);
        entry->origin = (Origin){ir_object_bit(im->object_count++), 1 << IR_LOCAL};
    } else {
        entry->number = claim(im, &im->table_bytes, bytes, alignment, "constant", IMPORT_MAX_TABLE_BYTES);
        entry->origin = (Origin){0, 1 << IR_CONSTANT};
        VEC_PUSH(&im->scratch, im->table_list, global);
    }
}

void import_place_globals(Importer *im)
{
    im->object_count = im->description->arg_count;
    /* Small objects go last, so that padding cannot push what fits exactly over the limit. */
    for (int small = 0; small < 2; small++) {
        EACH_GLOBAL (global, LLVMGetGlobalParent(im->function)) {
            if (!LLVMGetFirstUse(global) || !LLVMGetInitializer(global) ||
                (size_of_global(im, global) < VECTOR_BYTES) != small)
                continue;
            unsigned spaces = spaces_of_type(global);
            if (spaces == 1 << IR_LOCAL || spaces == 1 << IR_CONSTANT || LLVMIsGlobalConstant(global))
                place_global(im, global, spaces == 1 << IR_LOCAL);
        }
    }
    if (im->description->local_bytes < im->local_bytes)
        im->description->local_bytes = im->local_bytes;
    im->tables = ir_input(&im->b, INPUT_CONSTANTS, 0);
}

IrValue import_global_address(Importer *im, LLVMValueRef global)
{
    const Entry *entry = import_entry(im, global);
    if (!LLVMGetInitializer(global))
        import_fail(im, "'%s' is declared but never defined", name_of(global));
    if (!entry->has_number)
        import_fail(im, "'%s' is a variable at program scope, where only constants are supported",
                    name_of(global));
    if (entry->origin.spaces == 1 << IR_LOCAL)
        return ir_const(im->fn, VARIANT_POINTER_BIAS + entry->number);
    return ir_opi(&im->b, IR_ADD, im->tables, entry->number);
}

static void place_private(Importer *im, LLVMValueRef instr, Entry *entry)
{
    LLVMValueRef length = LLVMGetOperand(instr, 0);
    if (!LLVMIsAConstantInt(length) || LLVMGetIntTypeWidth(LLVMTypeOf(length)) > 64)
        import_fail(im, "arrays of variable length are not supported");
    uint64_t bytes;
    if (__builtin_mul_overflow(LLVMABISizeOfType(im->layout, LLVMGetAllocatedType(instr)),
                               LLVMConstIntGetZExtValue(length), &bytes))
        bytes = INT64_MAX;
    IrFunction *fn = im->fn;
    entry->number =
        claim(im, &fn->private_bytes, bytes, LLVMGetAlignment(instr), "private", BLOB_MAX_PRIVATE_BYTES);
    entry->has_number = true;
    entry->origin = (Origin){ir_object_bit(fn->private_objects.count), 1 << IR_PRIVATE};
    VEC_PUSH(fn->arena, fn->private_objects, (IrExtent){entry->number, fn->private_bytes - entry->number});
}

IrValue import_alloca(Importer *im, LLVMValueRef instr)
{
    return ir_const(im->fn, VARIANT_POINTER_BIAS + import_entry(im, instr)->number);
}

typedef struct {
    uint8_t *bytes;
    VEC(uint32_t) relocations;
} Image;

/* The value of a constant word if the tables were at address 0; counts how often it holds their address. */
static uint32_t evaluate(Importer *im, IrValue word, int sign, int *addresses)
{
    if (word == im->tables) {
        *addresses += sign;
        return 0;
    }
    if (word->op == IR_CONST)
        return (uint32_t)sign * word->imm;
    if (word->op != IR_ADD && word->op != IR_SUB)
        import_fail(im, "an initializer computes with an address");
    return evaluate(im, word->src[0], sign, addresses) +
           evaluate(im, word->src[1], word->op == IR_ADD ? sign : -sign, addresses);
}

static void write_bytes(Image *image, uint32_t offset, uint64_t value, uint64_t count)
{
    for (uint32_t i = 0; i < count; i++)
        image->bytes[offset + i] = (uint8_t)(value >> 8 * i);
}

static void write_constant(Importer *im, Image *image, LLVMValueRef constant, uint32_t offset, uint32_t depth)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (LLVMIsUndef(constant) || LLVMIsNull(constant))
        return;
    if (LLVMIsAConstantDataArray(constant) && LLVMIsConstantString(constant)) {
        size_t length;
        const char *text = LLVMGetAsString(constant, &length);
        memcpy(image->bytes + offset, text, length);
        return;
    }
    /* The entries of a large table need not pass through the IR. */
    uint64_t size = LLVMStoreSizeOfType(im->layout, type);
    if ((LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant)) && size <= sizeof(uint64_t)) {
        write_bytes(image, offset, LLVMConstIntGetZExtValue(import_as_integer(im, constant)), size);
        return;
    }
    bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
    if ((is_struct || LLVMGetTypeKind(type) == LLVMArrayTypeKind) && depth < IMPORT_MAX_NESTING) {
        LLVMValueRef element;
        for (unsigned i = 0; (element = LLVMGetAggregateElement(constant, i)); i++) {
            uint64_t place = is_struct ? LLVMOffsetOfElement(im->layout, type, i)
                                       : i * LLVMABISizeOfType(im->layout, LLVMTypeOf(element));
            write_constant(im, image, element, offset + (uint32_t)place, depth + 1);
        }
        return;
    }
    BitString string = bits_of_value(im, import_value(im, constant), type);
    for (uint32_t done = 0; done < size; done += 4) {
        int addresses = 0;
        uint32_t word = evaluate(im, bits_take(im, &string, 8 * done, 32).word, 1, &addresses);
        if (addresses != 0 && addresses != 1)
            import_fail(im, "an initializer computes with an address");
        if (addresses)
            VEC_PUSH(&im->scratch, image->relocations, offset + done);
        write_bytes(image, offset + done, word, size - done < 4 ? size - done : 4);
    }
}

static void move_image(Image *image, uint32_t distance)
{
    VEC_EACH (relocation, image->relocations) {
        uint32_t carry = distance;
        for (uint32_t i = 0; i < 4; i++, carry >>= 8)
            image->bytes[*relocation + i] = (uint8_t)(carry += image->bytes[*relocation + i]);
    }
}

static bool description_holds(const Importer *im, const Image *image, uint32_t base)
{
    const BlobKernel *kernel = im->description;
    if (memcmp(kernel->constants + base, image->bytes, im->table_bytes) != 0)
        return false;
    uint32_t matched = 0;
    for (uint32_t i = 0; i < kernel->relocation_count; i++) {
        uint32_t offset = kernel->relocations[i] - base;
        if (offset < im->table_bytes &&
            (matched == image->relocations.count || image->relocations.items[matched++] != offset))
            return false;
    }
    return matched == image->relocations.count;
}

static void append_to_description(Importer *im, const Image *image, uint32_t base)
{
    BlobKernel *kernel = im->description;
    Arena *arena = im->hooks->description_arena ? im->hooks->description_arena : im->fn->arena;
    uint8_t *bytes = arena_alloc(arena, base + im->table_bytes);
    if (kernel->constant_bytes)
        memcpy(bytes, kernel->constants, kernel->constant_bytes);
    memcpy(bytes + base, image->bytes, im->table_bytes);
    uint32_t *relocations = ARENA_NEW(arena, uint32_t, kernel->relocation_count + image->relocations.count);
    for (uint32_t i = 0; i < kernel->relocation_count; i++)
        relocations[i] = kernel->relocations[i];
    VEC_EACH (relocation, image->relocations)
        relocations[kernel->relocation_count++] = base + *relocation;
    kernel->constants = bytes;
    kernel->constant_bytes = base + im->table_bytes;
    kernel->relocations = relocations;
}

/* Another form of the kernel has usually put the same tables there already, first or last. */
static uint32_t share_image(Importer *im, Image *image)
{
    uint32_t held = im->description->constant_bytes, moved = 0;
    if (held >= im->table_bytes) {
        if (description_holds(im, image, 0))
            return 0;
        moved = held - im->table_bytes;
        move_image(image, moved);
        if (moved % TABLE_ALIGNMENT == 0 && description_holds(im, image, moved))
            return moved;
    }
    uint32_t base = (uint32_t)round_up_to(held, TABLE_ALIGNMENT);
    move_image(image, base - moved);
    append_to_description(im, image, base);
    return base;
}

void import_write_tables(Importer *im)
{
    if (!im->table_bytes)
        return;
    Image image = {.bytes = arena_alloc(&im->scratch, im->table_bytes)};
    im->b = ir_before(im->fn, im->fn->blocks.items[0]->last);
    VEC_EACH (table, im->table_list)
        write_constant(im, &image, LLVMGetInitializer(*table), import_entry(im, *table)->number, 0);
    uint32_t base = share_image(im, &image);
    if (base) {
        IrBuilder b = ir_before(im->fn, im->tables);
        ir_replace(im->tables, ir_opi(&b, IR_ADD, ir_input(&b, INPUT_CONSTANTS, 0), base));
        ir_resolve(im->fn);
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
    if (!strcmp(import_callee_name(pointer), "__vc4_printf_buffer"))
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
            place_private(im, instr, entry);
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
