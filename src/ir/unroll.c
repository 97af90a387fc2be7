/* Peels all iterations but the last, which the loop's own blocks then run with no way back. */
#include "ir/unroll.h"

#include "ir/cfg.h"
#include "ir/variables.h"

typedef struct {
    IrFunction *fn;
    IrBlock *header, *latch, *entry; /* the last leads to the header from outside */
    VEC(IrBlock *) blocks;
    bool *is_inside;       /* by block id */
    IrBlock **block_twins; /* likewise */
    IrValue *twins;        /* by value id */
    uint32_t values;       /* that have a place there */
} Peeler;

static IrValue twin_of(const Peeler *p, IrValue value)
{
    return value->id < p->values && p->twins[value->id] ? p->twins[value->id] : value;
}

static void copy_instructions(Peeler *p, const IrBlock *block)
{
    IrBlock *twin = p->block_twins[block->id] = ir_new_block(p->fn);
    twin->cold = block->cold;
    IR_EACH_INSTR (instr, block) {
        if (instr->op == IR_PHI && block == p->header) {
            p->twins[instr->id] = instr->src[0];
        } else {
            p->twins[instr->id] = ir_copy_instr(p->fn, instr);
            ir_insert(p->twins[instr->id], twin, NULL);
        }
    }
}

static void connect_copy(Peeler *p, const IrBlock *block)
{
    IrBlock *twin = p->block_twins[block->id];
    IR_EACH_INSTR (instr, twin)
        for (uint32_t i = 0; i < instr->src_count; i++)
            instr->src[i] = twin_of(p, instr->src[i]);
    for (uint32_t i = 0; block != p->header && i < block->preds.count; i++)
        VEC_PUSH(p->fn->arena, twin->preds, p->block_twins[block->preds.items[i]->id]);
    for (uint32_t i = 0; i < block->succ_count; i++) {
        IrBlock *succ = block->succ[i];
        if (p->is_inside[succ->id])
            twin->succ[twin->succ_count++] = succ == p->header ? succ : p->block_twins[succ->id];
        else
            ir_add_edge(p->fn, twin, succ);
    }
}

static void peel(Peeler *p)
{
    VEC_EACH (block, p->blocks)
        copy_instructions(p, *block);
    VEC_EACH (block, p->blocks)
        connect_copy(p, *block);
    IR_EACH_PHI (phi, p->header)
        phi->src[0] = twin_of(p, phi->src[1]);
    IrBlock *first = p->entry->succ[0] = p->block_twins[p->header->id];
    VEC_PUSH(p->fn->arena, first->preds, p->entry);
    p->entry = p->header->preds.items[0] = p->block_twins[p->latch->id];
}

void ir_unroll(IrFunction *fn, const IrLoop *loop, uint32_t trips)
{
    Arena scratch = {0};
    Peeler p = {fn, loop->header, .entry = ir_preheader(loop)};
    for (uint32_t at = loop->header->index; at < loop->end; at++)
        VEC_PUSH(&scratch, p.blocks, fn->blocks.items[at]);
    /* Each exit gets a block with no phis, to which the copies can lead as well. */
    IrBlock *exit = NULL;
    VEC_EACH (block, p.blocks)
        for (uint32_t i = 0; i < (*block)->succ_count; i++)
            if (!ir_loop_contains(loop, (*block)->succ[i]))
                exit = ir_split_edge(fn, *block, (*block)->succ[i]);
    assert(exit && "the loop ends");
    p.latch = ir_split_edge(fn, ir_latch(loop), p.header);
    VEC_PUSH(&scratch, p.blocks, p.latch);
    p.is_inside = ARENA_NEW(&scratch, bool, fn->block_count);
    p.block_twins = ARENA_NEW(&scratch, IrBlock *, fn->block_count);
    VEC_EACH (block, p.blocks)
        p.is_inside[(*block)->id] = true;
    ir_pass_values_out(fn, p.is_inside);
    p.values = fn->value_count;
    p.twins = ARENA_NEW(&scratch, IrValue, p.values);
    while (trips-- > 1)
        peel(&p);
    ir_remove_edge(p.latch, p.header);
    ir_add_edge(fn, p.latch, exit);
    arena_free(&scratch);
    ir_promote_variables(fn);
}
