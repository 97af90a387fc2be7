/* Turns stores and coherent loads into DMA. A transfer is a rectangle with no mask, so the regular case is
 * built in line, and anything else calls a routine that cuts the lanes into runs.
 *
 * Needs: masked code with no atomics.  Leaves: no stores, and only word loads that the TMU may serve.
 */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/optimize.h"
#include "ir/shape.h"
#include "normalize/dma.h"
#include "normalize/passes.h"
#include "normalize/shuffle.h"

enum { MOST_INLINE_TRANSFERS = 1000 };

static uint32_t elements_of(const IrInstr *access)
{
    return ir_access_bytes(access->access) / access->access.bytes;
}

static IrValue mask_word(IrBuilder *b, IrValue mask)
{
    return ir_select(b, mask, ir_const(b->fn, UINT32_MAX), ir_const(b->fn, 0));
}

/* Words, and a row of any element, must have been staged. */
static void store_in_runs(IrBuilder *b, const IrInstr *store, bool is_row)
{
    uint32_t narrowness = dma_narrowness(store->access.bytes);
    uint32_t routine = ROUTINE_STORE_WORDS - narrowness * ROUTINE_MOST_WORDS + elements_of(store) - 1;
    IrValue mask = mask_word(b, ir_mask_of(store));
    if (is_row || !narrowness) {
        IR_EMIT(b, IR_CALL, is_row ? ROUTINE_STORE_WORD_ROW + narrowness : routine, store->src[0], mask);
        return;
    }
    dma_use_rows(b->fn, 2);
    ir_leaf(b, IR_VDW_WAIT, 0);
    IR_EMIT(b, IR_CALL, routine, store->src[0], mask, store->src[1]);
}

static bool has_uniform_values(const IrInstr *store, IrShapes shapes)
{
    for (uint32_t i = 1; i + 1 < store->src_count; i++)
        if (ir_stride(shapes, store->src[i]))
            return false;
    return true;
}

/* The least code, for a kernel so large that its size is what takes time. */
static void lower_compactly(IrBuilder *b, const IrInstr *store)
{
    if (store->access.bytes == 4)
        dma_stage(b, store->src + 1, store->src_count - 2, 4);
    store_in_runs(b, store, false);
}

static void lower_store(IrBuilder *b, const IrInstr *store, IrShapes shapes)
{
    IrValue address = store->src[0];
    uint32_t count = elements_of(store), bytes = store->access.bytes, size = count * bytes;
    uint32_t words = store->src_count - 2;
    int32_t stride = ir_stride(shapes, address);
    if (!stride && has_uniform_values(store, shapes)) {
        IrIf guard = if_any_active(b, store);
        dma_stage(b, store->src + 1, words, 4);
        dma_store(b, (DmaShape){1, count, bytes, .down = words > 1}, NULL, address);
        ir_end_if(b, &guard);
        return;
    }
    /* An unknown pattern is most often contiguous, which takes a few instructions to find out. */
    IrValue irregular = ir_op1(b, IR_BNOT, ir_mask_of(store));
    if (stride == IR_NO_STRIDE) {
        irregular = ir_op2(b, IR_BOR, irregular, dma_is_out_of_line(b, address, size));
        stride = (int32_t)size;
        ir_remark(b->fn, store->at,
                  "scattered store, unless its addresses turn out contiguous: up to 13 times slower");
    } else if ((uint32_t)stride - size > DMA_LARGEST_GAP) {
        irregular = ir_truth(b->fn, true);
        ir_remark(b->fn, store->at, "scattered store: one transfer for each work-item");
    } else if (stride != (int32_t)size || size > 4) {
        ir_remark(b->fn, store->at, "strided store: one row of a transfer for each work-item");
    }
    bool contiguous = stride == (int32_t)size && is_power_of_two(size) && size <= 4;
    bool is_row = count == 1 && ir_stride(shapes, address) == (int32_t)bytes;
    if (bytes == 4 || is_row)
        dma_stage(b, store->src + 1, words, bytes);
    IrIf branch = ir_if(b, IR_BRANCH_ANY, irregular, !ir_is_const(irregular, 1));
    IrIf guard = if_any_active(b, store);
    store_in_runs(b, store, is_row);
    ir_end_if(b, &guard);
    ir_else(b, &branch);
    if (bytes < 4 && !is_row)
        dma_stage(b, store->src + 1, 1, contiguous ? size : 4);
    if (contiguous)
        dma_store(b, (DmaShape){1, IR_LANES * count, .bytes = bytes}, NULL, address);
    else
        dma_store(b, (DmaShape){IR_LANES, count, bytes, .down = true},
                  ir_const(b->fn, (uint32_t)stride - size), address);
    ir_end_if(b, &branch);
}

static IrValue extract(IrBuilder *b, IrValue word, IrValue address, uint32_t bytes)
{
    if (bytes == 4)
        return word;
    IrValue lowest = ir_op2(b, IR_SHR, word, ir_opi(b, IR_SHL, address, 3));
    return ir_opi(b, IR_AND, lowest, (1U << 8 * bytes) - 1);
}

/* Each word of a coherent load comes out through a variable. */
static uint32_t word_of(const IrInstr *load, uint32_t word)
{
    return load->id * ROUTINE_MOST_WORDS + word;
}

static IrValue word_address(IrBuilder *b, const IrInstr *load)
{
    return load->access.bytes == 4 ? load->src[0] : ir_opi(b, IR_AND, load->src[0], ~3U);
}

static void load_in_runs(IrBuilder *b, const IrInstr *load)
{
    IrValue mask = mask_word(b, ir_mask_of(load)), address = word_address(b, load);
    ir_leaf(b, IR_VDW_WAIT, 0);
    IR_EMIT(b, IR_CALL, ROUTINE_LOAD_WORDS + elements_of(load) - 1, address, mask);
    ir_leaf(b, IR_VDR_WAIT, 0);
    for (uint32_t i = 0; i < elements_of(load); i++)
        ir_set(b, word_of(load, i), extract(b, dma_unstage(b, i, 4), load->src[0], load->access.bytes));
}

static void load_for_all_lanes(IrBuilder *b, const IrInstr *load)
{
    dma_load(b, (DmaShape){1, elements_of(load), .bytes = 4}, word_address(b, load));
    IrValue row = dma_unstage(b, 0, 4);
    for (uint32_t i = 0; i < elements_of(load); i++)
        ir_set(b, word_of(load, i),
               extract(b, ir_opi(b, IR_BROADCAST, row, i), load->src[0], load->access.bytes));
}

static void load_records(IrBuilder *b, const IrInstr *load)
{
    IrValue words[ROUTINE_MOST_WORDS];
    uint32_t count = elements_of(load);
    dma_load(b, (DmaShape){count, IR_LANES, .bytes = 4}, load->src[0]);
    for (uint32_t i = 0; i < count; i++)
        words[i] = dma_unstage(b, i, 4);
    shuffle_from_memory_order(b, words, count);
    for (uint32_t i = 0; i < count; i++)
        ir_set(b, word_of(load, i), words[i]);
}

static IrValue lower_coherent_load(IrBuilder *b, const IrInstr *load, IrShapes shapes, bool compactly)
{
    IrValue address = load->src[0];
    uint32_t bytes = load->access.bytes;
    int32_t stride = ir_stride(shapes, address);
    if (load->access.space != IR_LOCAL)
        ir_remark(b->fn, load->at,
                  load->access.space == IR_PRIVATE ? "private array in RAM: each access waits for DMA"
                                                   : "load that may follow a store: it waits for DMA");
    if (compactly && stride) {
        load_in_runs(b, load);
        return ir_get(b, word_of(load, 0), IR_WORD);
    }
    for (uint32_t i = 0; i < elements_of(load); i++)
        ir_set(b, word_of(load, i), ir_undef(b->fn, IR_WORD));
    IrIf guard = if_any_active(b, load);
    if (!stride) {
        load_for_all_lanes(b, load);
    } else if (load->access.elements && stride == (int32_t)ir_access_bytes(load->access) &&
               is_power_of_two(load->access.elements)) {
        load_records(b, load);
    } else if (load->access.elements || (stride != IR_NO_STRIDE && stride != (int32_t)bytes)) {
        load_in_runs(b, load);
    } else {
        IrValue irregular = ir_truth(b->fn, false);
        if (stride == IR_NO_STRIDE) {
            IrValue idle = ir_op1(b, IR_BNOT, ir_mask_of(load));
            irregular = ir_op2(b, IR_BOR, idle, dma_is_out_of_line(b, address, bytes));
        }
        IrIf branch = ir_if(b, IR_BRANCH_ANY, irregular, true);
        load_in_runs(b, load);
        ir_else(b, &branch);
        dma_load(b, (DmaShape){1, IR_LANES, .bytes = bytes}, address);
        ir_set(b, word_of(load, 0), dma_unstage(b, 0, bytes));
        ir_end_if(b, &branch);
    }
    ir_end_if(b, &guard);
    return ir_get(b, word_of(load, 0), IR_WORD);
}

/* The TMU ignores an address's two low bits. */
static IrValue widen_load(IrBuilder *b, const IrInstr *load)
{
    IrInstr *wide = ir_copy_instr(b->fn, load);
    wide->access.bytes = 4;
    wide->access.unaligned = true;
    ir_insert(wide, b->block, b->before);
    return extract(b, wide, load->src[0], load->access.bytes);
}

static bool needs_lowering(const IrInstr *instr)
{
    return instr->op == IR_STORE || instr->op == IR_LOADED ||
           (instr->op == IR_LOAD && (instr->access.coherent || instr->access.bytes < 4));
}

void lower_dma(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    IrShapes shapes = ir_find_shapes(fn);
    IrInstrs accesses = ir_collect_backward(fn, needs_lowering);
    uint32_t transfers = 0;
    VEC_EACH (each, accesses)
        transfers += (*each)->op == IR_STORE || (*each)->access.coherent;
    bool compactly = transfers > MOST_INLINE_TRANSFERS;
    VEC_EACH (each, accesses) {
        IrInstr *access = *each;
        IrBuilder b = ir_before(fn, access);
        if (access->op == IR_STORE) {
            if (compactly)
                lower_compactly(&b, access);
            else
                lower_store(&b, access, shapes);
            ir_remove(access);
        } else if (access->op == IR_LOADED) {
            ir_replace(access, ir_get(&b, word_of(access->src[0], access->imm), IR_WORD));
        } else {
            ir_replace(access, access->access.coherent ? lower_coherent_load(&b, access, shapes, compactly)
                                                       : widen_load(&b, access));
        }
    }
    ir_promote_variables(fn);
    ir_clean_up(fn);
}
