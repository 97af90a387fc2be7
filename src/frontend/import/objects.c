/* Lays out local arrays, private objects and constant tables. */
#include "frontend/import/internal.h"

enum { VECTOR_BYTES = 4 * IR_LANES };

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
    if (!is_local && alignment > IMPORT_TABLE_ALIGNMENT)
        import_fail(im, "'%s' is aligned to more than %d bytes", name_of(global), IMPORT_TABLE_ALIGNMENT);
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
            unsigned space = space_of(global);
            if (space == SPACE_LOCAL || space == SPACE_CONSTANT || LLVMIsGlobalConstant(global))
                place_global(im, global, space == SPACE_LOCAL);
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

void import_place_private(Importer *im, LLVMValueRef instr)
{
    Entry *entry = import_entry(im, instr);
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
