/* Splits the lives of loops' results at the exits, for as long as the spiller is at work.
 *
 * A value is stored where it is defined. Without the split, pressure after a loop would put stores inside it.
 */
#include "regalloc/spiller.h"

#include "ir/cfg.h"

typedef struct {
    Spiller *spiller;
    IrBlock **exit_of;    /* by the index of a loop's header, if the loop has only one */
    MachineOps *copies;   /* by block index */
    uint32_t *outer_name; /* by value */
} Splitter;

static void rename_use(Splitter *s, Operand *use, const MachineBlock *at)
{
    MachineFunction *fn = s->spiller->fn;
    const MachineBlock *origin = s->spiller->lives[use->n].block;
    const IrLoop *loop = origin ? origin->ir->loop : NULL;
    const IrBlock *exit = loop ? s->exit_of[loop->header->index] : NULL;
    if (!exit || ir_loop_contains(loop, at->ir))
        return;
    if (!s->outer_name[use->n]) {
        MachineOp copy = machine_move(value_operand(use->n));
        copy.at = exit->first->at;
        copy.is_split = true;
        copy.dst = s->outer_name[use->n] = machine_new_value(fn, fn->values.items[use->n].uniform);
        VEC_PUSH(s->spiller->scratch, s->copies[exit->index], copy);
    }
    use->n = s->outer_name[use->n];
}

void split_at_exits(Spiller *spiller)
{
    MachineFunction *fn = spiller->fn;
    Splitter s = {spiller, find_only_exits(spiller->scratch, fn->ir),
                  ARENA_NEW(spiller->scratch, MachineOps, fn->block_count),
                  ARENA_NEW(spiller->scratch, uint32_t, fn->values.count)};

    EACH_BLOCK (block, fn) {
        VEC_EACH (op, block->ops)
            EACH_USE (use, op)
                rename_use(&s, use, block);
        const MachineBlock *join = machine_phi_block(fn, block);
        if (join)
            VEC_EACH (phi, join->phis)
                if (phi->src[block->pred_index].kind == OPERAND_VALUE)
                    rename_use(&s, &phi->src[block->pred_index], block);
    }
    EACH_BLOCK (block, fn) {
        MachineOps ops = s.copies[block->ir->index];
        if (!ops.count)
            continue;
        VEC_EACH (op, block->ops)
            VEC_PUSH(spiller->scratch, ops, *op);
        machine_set_ops(fn, block, ops);
    }
}

static void restore_name(Operand *use, const uint32_t *inner_name)
{
    if (use->kind == OPERAND_VALUE && inner_name[use->n])
        use->n = inner_name[use->n];
}

void rejoin_at_exits(Spiller *spiller)
{
    MachineFunction *fn = spiller->fn;
    uint32_t *inner_name = ARENA_NEW(spiller->scratch, uint32_t, fn->values.count);
    EACH_BLOCK (block, fn)
        VEC_EACH (op, block->ops) {
            EACH_USE (use, op)
                restore_name(use, inner_name);
            if (op->is_split)
                inner_name[op->dst] = op->src[0].n;
        }
    EACH_BLOCK (block, fn)
        VEC_EACH (phi, block->phis)
            for (uint32_t i = 0; i < block->ir->preds.count; i++)
                restore_name(&phi->src[i], inner_name);
}
