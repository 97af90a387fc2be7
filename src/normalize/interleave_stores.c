/* Stores records that lie end to end, such as a float4 or an RGB pixel for each work-item, as whole rows.
 * Shuffling them in registers costs each QPU a little, and spares the one store engine a row for each lane.
 *
 * Needs: masked code.  Leaves: the same; the old stores remain for vectors that are not regular.
 */
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "ir/shape.h"
#include "normalize/dma.h"
#include "normalize/passes.h"
#include "normalize/shuffle.h"

enum { MOST_STORES = IR_LANES / ROUTINE_MOST_WORDS, MOST_RECORDS = 64 };

/* Stores that together write each lane's record, lowest first. */
typedef struct {
    IrInstr *stores[MOST_STORES], *last;
    uint32_t count, bytes;
    bool is_checked; /* the stride is known only at run time */
} Record;

static bool is_wide_store(const IrInstr *instr)
{
    return instr->op == IR_STORE && instr->access.elements && !instr->access.is_volatile;
}

static void find_parts(Record *record, PolyCache *polys)
{
    const IrInstr *first = record->stores[0];
    uint32_t part = ir_access_bytes(first->access), found = 1, apart;
    for (IrInstr *instr = first->next; instr && found < record->count; instr = instr->next) {
        if (!ir_is(instr, IR_EFFECT) && !(instr->op == IR_LOAD && instr->access.coherent))
            continue;
        if (!is_wide_store(instr) || ir_access_bytes(instr->access) != part ||
            ir_mask_of(instr) != ir_mask_of(first) ||
            !poly_values_apart(polys, first->src[0], instr->src[0], &apart))
            break;
        /* The stores of a QPU's other vectors may come between. */
        if (apart == found * part)
            record->last = record->stores[found++] = instr;
        else if (min_u32(apart, -apart) < record->bytes)
            break;
    }
    record->count = found == record->count ? found : 0;
}

static Record find_record(IrInstr *first, PolyCache *polys, IrShapes shapes)
{
    uint32_t size = ir_access_bytes(first->access);
    int32_t stride = ir_stride(shapes, first->src[0]);
    Record record = {{first}, first, 0, size, stride == IR_NO_STRIDE && !first->access.lanes_apart};
    if (size != 3 && size != 8 && size != 12 && size != 16)
        return record;
    if (record.is_checked || stride == (int32_t)size) {
        record.count = 1;
    } else if (size == 16 && (stride == 32 || stride == 64)) {
        record.bytes = (uint32_t)stride;
        record.count = record.bytes / size;
        find_parts(&record, polys);
    }
    return record;
}

static void store_rows(IrBuilder *b, const Record *record)
{
    IrValue values[IR_LANES] = {0}, address = record->stores[0]->src[0];
    uint32_t count = 0;
    for (uint32_t i = 0; i < record->count; i++)
        for (uint32_t j = 1; j + 1 < record->stores[i]->src_count; j++)
            values[count++] = record->stores[i]->src[j];
    if (record->bytes == 3) {
        IrValue row = shuffle_close_gaps(b, values[0]);
        dma_stage(b, &row, 1, 4);
        dma_store(b, (DmaShape){1, 3 * IR_LANES, .bytes = 1}, NULL, address);
        return;
    }
    shuffle_to_memory_order(b, values, count);
    uint32_t rows = min_u32(count, ROUTINE_MOST_WORDS);
    for (uint32_t row = 0; row < count; row += rows) {
        dma_stage(b, values + row, rows, 4);
        dma_store(b, (DmaShape){rows, IR_LANES, .bytes = 4}, NULL,
                  ir_opi(b, IR_ADD, address, row * 4 * IR_LANES));
    }
}

static void rewrite(IrFunction *fn, const Record *record)
{
    IrBuilder b = ir_before(fn, record->last->next);
    b.at = record->last->at;
    IrValue irregular = ir_op1(&b, IR_BNOT, ir_mask_of(record->last));
    if (record->is_checked)
        irregular =
            ir_op2(&b, IR_BOR, irregular, dma_is_out_of_line(&b, record->last->src[0], record->bytes));
    IrIf branch = dma_keep_for_irregular(&b, irregular, record->stores, record->count);
    store_rows(&b, record);
    ir_end_if(&b, &branch);
}

void interleave_stores(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    IrInstrs stores = ir_collect_backward(fn, is_wide_store);
    if (!stores.count)
        return;
    IrShapes shapes = ir_find_shapes(fn);
    PolyCache polys = {0};
    Record records[MOST_RECORDS];
    bool *is_taken = ARENA_NEW(&polys.arena, bool, fn->value_count);
    uint32_t count = 0;
    for (uint32_t i = stores.count; i-- && count < MOST_RECORDS;) {
        if (is_taken[stores.items[i]->id])
            continue;
        records[count] = find_record(stores.items[i], &polys, shapes);
        for (uint32_t j = 0; j < records[count].count; j++)
            is_taken[records[count].stores[j]->id] = true;
        count += records[count].count != 0;
    }
    while (count)
        rewrite(fn, &records[--count]);
    arena_free(&polys.arena);
    ir_clean_up(fn);
}
