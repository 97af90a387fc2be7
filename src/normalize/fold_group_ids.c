/* Recognises a global id that a kernel has put together from its group's id and its local id. Where groups
 * are ignored, those two cost a division, and hide that neighbouring lanes hold neighbouring ids.
 *
 * Needs and leaves: one work-item's code.
 */
#include "ir/optimize.h"
#include "ir/polynomial.h"
#include "normalize/passes.h"

static const PolyTerm *find_group_corner(const Poly *poly, IrValue local_id, uint32_t coefficient)
{
    for (uint32_t i = 0; i < poly->count; i++) {
        const PolyTerm *term = &poly->terms[i];
        if (term->coefficient != coefficient || !term->atoms[1] || term->atoms[2])
            continue;
        for (int side = 0; side < 2; side++) {
            IrValue group = term->atoms[side], size = term->atoms[!side];
            if (group->op == IR_GROUP_ID && group->imm == local_id->imm && size->op == IR_INPUT &&
                size->imm == VARIANT_INPUT(INPUT_LOCAL_SIZE, local_id->imm))
                return term;
        }
    }
    return NULL;
}

static IrValue fold(IrBuilder *b, IrInstr *instr, void *polys)
{
    if (instr->op != IR_ADD || (instr->src[0]->op != IR_LOCAL_ID && instr->src[1]->op != IR_LOCAL_ID))
        return NULL;
    IrValue local_id = instr->src[instr->src[1]->op == IR_LOCAL_ID];
    Poly rest = *poly_of(polys, instr->src[instr->src[1] != local_id]);
    const PolyTerm *corner = find_group_corner(&rest, local_id, 1);
    if (!corner)
        return NULL;
    poly_add_term(&rest, (PolyTerm){UINT32_MAX, {corner->atoms[0], corner->atoms[1]}});
    IrValue id = ir_leaf(b, IR_GLOBAL_ID, local_id->imm);
    id = ir_op2(b, IR_SUB, id, ir_input(b, INPUT_GLOBAL_OFFSET, local_id->imm));
    return ir_op2(b, IR_ADD, id, poly_build(b, &rest));
}

void fold_group_ids(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    PolyCache polys = {0};
    if (ir_rewrite_each(fn, fold, &polys))
        ir_clean_up(fn);
    arena_free(&polys.arena);
}
