/* What the importer's files share.
 *
 * An LLVM value becomes a flat list of scalars, and each scalar a list of words or, if it has one bit, an
 * IR_BOOL. */
#ifndef VC4CC_FRONTEND_IMPORT_INTERNAL_H
#define VC4CC_FRONTEND_IMPORT_INTERNAL_H

#include "frontend/flow.h"
#include "frontend/import/import.h"
#include "frontend/llvm.h"
#include "frontend/value_map.h"
#include "ir/builder.h"
#include "mangling/signature.h"

#include <setjmp.h>

enum {
    IMPORT_MAX_INTEGER_BITS = 4096,
    IMPORT_MAX_SCALARS = 65536, /* in one vector, struct or array value */
    IMPORT_MAX_NESTING = 256,   /* of types and of constant expressions */
    IMPORT_MAX_TABLE_BYTES = BLOB_MAX_BYTES / 4,
    IMPORT_TABLE_ALIGNMENT = 128,
};

/* What is known of the spare bits in a scalar's last word. Both hold if the sign bit is clear too. Extending
 * is left to the first operation that needs it. */
enum { ZERO_EXTENDED = 1, SIGN_EXTENDED = 2 };

typedef struct {
    IrValue *word; /* the lowest first */
    uint32_t bits;
    unsigned extension;
} Scalar;

typedef struct {
    Scalar *scalar;
    uint32_t count;
} Value;

/* Where a pointer may point. */
typedef struct {
    uint64_t objects;
    unsigned spaces; /* a bit for each IrSpace */
} Origin;

typedef struct {
    Value value;
    Origin origin;
    uint32_t number; /* an object's offset, or a parameter's index */
    bool has_value, has_number;
    bool under_analysis;
} Entry;

typedef struct {
    Arena scratch;
    const ImportHooks *hooks;
    BlobKernel *description;
    LLVMValueRef function, current;
    LLVMContextRef context;
    LLVMTargetDataRef layout;
    IrFunction *fn;
    IrBuilder b;
    VEC(Entry *) entries;
    ValueMap entry_numbers; /* from 1 */
    uint32_t nesting;
    Flow flow;
    IrValue tables; /* the address of the constant tables */
    VEC(LLVMValueRef) table_list;
    uint32_t table_bytes, local_bytes, object_count;
    jmp_buf failed;
} Importer;

static inline uint32_t words_for(uint32_t bits)
{
    return (bits + 31) / 32;
}

static inline uint64_t round_up_to(uint64_t size, uint64_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

/* values.c */

/* A scalar's place within a value in memory, in bits. */
typedef struct {
    uint32_t offset, bits;
} Field;
typedef VEC(Field) Fields;

_Noreturn void import_fail(Importer *im, const char *format, ...) __attribute__((format(printf, 2, 3)));
Entry *import_entry(Importer *im, LLVMValueRef key);
void import_define(Importer *im, LLVMValueRef key, Value value);
Value import_value(Importer *im, LLVMValueRef value);
Scalar import_operand(Importer *im, LLVMValueRef user, unsigned index, uint32_t lane); /* scalars repeat */
Value import_new_value(Importer *im, uint32_t count);
Value import_single(Importer *im, Scalar scalar);
LLVMValueRef import_as_integer(Importer *im, LLVMValueRef number); /* a constant with the same bits */
Fields import_fields(Importer *im, LLVMTypeRef type);
const char *import_callee_name(LLVMValueRef value); /* "" for anything but a direct call */

/* integers.c: operands have equal widths unless the operation changes the width */

Scalar int_new(Importer *im, uint32_t bits);
Scalar int_from_word(Importer *im, IrValue word, uint32_t bits, unsigned extension); /* or from a truth */
Scalar int_constant(Importer *im, uint32_t bits, uint32_t value);
Scalar int_extended(Importer *im, Scalar x, unsigned extension); /* a truth value becomes a word */
Scalar int_resize(Importer *im, Scalar x, uint32_t bits, unsigned extension);
IrValue int_to_word(Importer *im, Scalar x, unsigned extension);
IrValue int_to_truth(Importer *im, Scalar x);
Scalar int_select(Importer *im, IrValue truth, Scalar yes, Scalar no);
Scalar int_bitwise(Importer *im, IrOp op, Scalar x, Scalar y);
Scalar int_add(Importer *im, IrOp op, Scalar x, Scalar y); /* IR_ADD or IR_SUB */
Scalar int_multiply(Importer *im, Scalar x, Scalar y);
Scalar int_divide(Importer *im, IrOp op, Scalar x, Scalar y);
Scalar int_shift(Importer *im, IrOp op, Scalar x, IrValue count);
IrValue int_equal(Importer *im, Scalar x, Scalar y);
IrValue int_less(Importer *im, Scalar x, Scalar y, bool is_signed);

/* bits.c: values as strings of bits, for casts and memory */

typedef struct {
    IrValue word;
    uint32_t offset, bits;
    bool clean; /* zero above `bits` */
} Piece;

typedef struct {
    VEC(Piece) pieces; /* in rising order; gaps read as zeros */
    uint32_t cursor;
} BitString;

BitString bits_of_value(Importer *im, Value value, LLVMTypeRef type);
Piece bits_take(Importer *im, BitString *string, uint32_t offset, uint32_t bits); /* offsets must not fall */
Value bits_to_value(Importer *im, BitString *string, LLVMTypeRef type, uint32_t offset);

/* facts.c */

enum { NEVER_NAN = 1, NEVER_TINY = 2, NEVER_NEGATIVE = 4 }; /* as in stdlib/intrinsics.h */
unsigned import_float_facts(Importer *im, LLVMValueRef value);
uint32_t import_low_zeros(Importer *im, LLVMValueRef value); /* as a mask */

/* floats.c */

Scalar import_float_operation(Importer *im, LLVMValueRef instr, uint32_t lane);
IrValue import_float_extreme(Importer *im, IrValue truth, IrValue yes, IrValue no); /* or NULL */

/* objects.c */

void import_place_globals(Importer *im);
void import_place_private(Importer *im, LLVMValueRef instr);
IrValue import_global_address(Importer *im, LLVMValueRef global);
IrValue import_alloca(Importer *im, LLVMValueRef instr);

/* tables.c */

void import_write_tables(Importer *im);

/* origins.c */

void import_trace_pointers(Importer *im); /* and places the private objects that it meets */
IrAccess import_access(Importer *im, LLVMValueRef pointer);

/* memory.c */

Value import_argument(Importer *im, uint32_t parameter, LLVMTypeRef type, uint32_t offset);
Scalar import_address(Importer *im, LLVMValueRef gep, uint32_t lane);
Value import_load(Importer *im, LLVMValueRef instr);
void import_store(Importer *im, LLVMValueRef instr);
Value import_atomic(Importer *im, LLVMValueRef instr);

/* calls.c, intrinsics.c, operations.c */

Value import_call(Importer *im, LLVMValueRef call);
Value import_intrinsic(Importer *im, LLVMValueRef call);
Value import_operation(Importer *im, LLVMValueRef instr); /* or a constant expression; not a phi or an end */

#endif
