/* Cuts and joins bit fields: the one place where values are packed for a cast or a store, or unpacked. */
#include "frontend/import/internal.h"
#include "ir/range.h"

BitString bits_of_value(Importer *im, Value value, LLVMTypeRef type)
{
    BitString string = {0};
    Fields fields = import_fields(im, type);
    for (uint32_t i = 0; i < value.count; i++) {
        Scalar scalar = int_extended(im, value.scalar[i], 0);
        for (uint32_t done = 0; done < scalar.bits; done += 32) {
            uint32_t bits = min_u32(32, scalar.bits - done);
            Piece piece = {scalar.word[done / 32], fields.items[i].offset + done, bits,
                           bits == 32 || scalar.extension & ZERO_EXTENDED};
            VEC_PUSH(&im->scratch, string.pieces, piece);
        }
    }
    return string;
}

Piece bits_take(Importer *im, BitString *string, uint32_t offset, uint32_t bits)
{
    const Piece *pieces = string->pieces.items;
    uint32_t count = string->pieces.count, end = offset + bits;
    while (string->cursor < count && pieces[string->cursor].offset + pieces[string->cursor].bits <= offset)
        string->cursor++;
    Piece result = {ir_const(im->fn, 0), offset, bits, true};
    for (uint32_t i = string->cursor; i < count && pieces[i].offset < end; i++) {
        Piece piece = pieces[i];
        uint32_t piece_end = piece.offset + piece.bits;
        if (piece_end >= end)
            result.clean = bits == 32 || (piece_end == end && piece.clean);
        else if (!piece.clean)
            piece.word = ir_opi(&im->b, IR_AND, piece.word, UINT32_MAX >> (32 - piece.bits));
        IrValue moved = piece.offset < offset ? ir_opi(&im->b, IR_SHR, piece.word, offset - piece.offset)
                                              : ir_opi(&im->b, IR_SHL, piece.word, piece.offset - offset);
        result.word = ir_op2(&im->b, IR_OR, result.word, moved);
    }
    return result;
}

Value bits_to_value(Importer *im, BitString *string, LLVMTypeRef type, uint32_t offset)
{
    Fields fields = import_fields(im, type);
    Value value = import_new_value(im, fields.count);
    for (uint32_t i = 0; i < fields.count; i++) {
        Field field = fields.items[i];
        Scalar scalar = int_new(im, field.bits);
        for (uint32_t done = 0; done < field.bits; done += 32) {
            Piece piece = bits_take(im, string, offset + field.offset + done, min_u32(32, field.bits - done));
            scalar.word[done / 32] = piece.word;
            scalar.extension = piece.clean ? ZERO_EXTENDED : 0;
        }
        value.scalar[i] = field.bits == 1 ? int_from_word(im, int_to_truth(im, scalar), 1, 0) : scalar;
    }
    return value;
}
