/* The bytes of a kernel's constant tables, and the places in them that hold an address. */
#include "frontend/import/internal.h"

#include <string.h>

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
        if (moved % IMPORT_TABLE_ALIGNMENT == 0 && description_holds(im, image, moved))
            return moved;
    }
    uint32_t base = (uint32_t)round_up_to(held, IMPORT_TABLE_ALIGNMENT);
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
