/* After Sampaio et al., "Divergence Analysis". Joins are found by flooding each way out of a divergent
 * branch with its own label: where two labels meet, lanes arrive from different sides. */
#include "normalize/divergence.h"

#include "ir/cfg.h"

typedef struct {
    const IrFunction *fn;
    Divergence result;
    bool *is_join;
    uint32_t *label, *flood_of; /* a label counts only if it is from the current flood */
    uint32_t flood, pending;
    IrLoop *scope;
    bool left_scope, across_team;
} Analysis;

static void reach(Analysis *a, const IrBlock *block, uint32_t label)
{
    uint32_t at = block->index;
    if (a->scope && !ir_loop_contains(a->scope, block)) {
        a->left_scope = true;
    } else if (a->flood_of[at] != a->flood) {
        a->flood_of[at] = a->flood;
        a->label[at] = label;
        a->pending++;
    } else if (a->label[at] != label) {
        a->is_join[at] = true;
        a->label[at] = at;
    }
}

static void start_flood(Analysis *a, IrLoop *scope)
{
    a->flood++;
    a->pending = 0;
    a->scope = scope;
    a->left_scope = false;
}

static void flood_from(Analysis *a, uint32_t first)
{
    for (uint32_t at = first; a->pending > 1; at++) {
        if (a->flood_of[at] != a->flood)
            continue;
        const IrBlock *block = a->fn->blocks.items[at];
        a->pending--;
        for (uint32_t i = 0; i < block->succ_count; i++)
            if (block->succ[i]->index > at)
                reach(a, block->succ[i], a->label[at]);
    }
}

static void part_lanes(Analysis *a, const IrBlock *block)
{
    start_flood(a, block->loop);
    for (uint32_t i = 0; i < 2; i++)
        reach(a, block->succ[i], block->succ[i]->index);
    flood_from(a, block->index + 1);
    /* Once some lanes can leave a loop early, any two of its exits can both be taken. */
    while (a->left_scope && !a->result.diverges[a->scope->header->index]) {
        IrLoop *loop = a->scope;
        a->result.diverges[loop->header->index] = true;
        start_flood(a, loop->parent);
        for (uint32_t at = loop->header->index; at < loop->end; at++) {
            const IrBlock *inside = a->fn->blocks.items[at];
            for (uint32_t i = 0; i < inside->succ_count; i++)
                if (!ir_loop_contains(loop, inside->succ[i]))
                    reach(a, inside->succ[i], inside->succ[i]->index);
        }
        flood_from(a, loop->end);
    }
}

bool leaves_divergent_loop(const Divergence *divergence, IrValue value, const IrBlock *user)
{
    IrLoop *loop = value->block ? value->block->loop : NULL;
    for (; loop && !ir_loop_contains(loop, user); loop = loop->parent)
        if (divergence->diverges[loop->header->index])
            return true;
    return false;
}

static bool varies(const Analysis *a, const IrInstr *instr)
{
    if (instr->op == IR_LANE || instr->op == IR_VECTOR || instr->op == IR_ATOMIC)
        return true;
    if (instr->op == IR_INPUT)
        return a->across_team && (ir_is_input(instr, INPUT_MEMBER) || ir_is_input(instr, INPUT_TABLE) ||
                                  ir_is_input(instr, INPUT_PRIVATE_AREA));
    if (instr->op == IR_PHI && a->is_join[instr->block->index])
        return true;
    for (uint32_t i = 0; i < instr->src_count; i++)
        if (a->result.varies[instr->src[i]->id] ||
            leaves_divergent_loop(&a->result, instr->src[i], instr->block))
            return true;
    return false;
}

Divergence find_divergence(const IrFunction *fn, bool across_team, Arena *arena)
{
    uint32_t blocks = fn->blocks.count;
    Analysis a = {
        .fn = fn,
        .across_team = across_team,
        .result = {ARENA_NEW(arena, bool, fn->value_count), ARENA_NEW(arena, bool, blocks)},
        .is_join = ARENA_NEW(arena, bool, blocks),
        .label = ARENA_NEW(arena, uint32_t, blocks),
        .flood_of = ARENA_NEW(arena, uint32_t, blocks),
    };
    for (bool changed = true; changed;) {
        changed = false;
        IR_EACH_BLOCK (block, fn) {
            IR_EACH_INSTR (instr, block) {
                if (a.result.varies[instr->id] || !varies(&a, instr))
                    continue;
                changed = a.result.varies[instr->id] = true;
                if (instr->op == IR_BRANCH)
                    part_lanes(&a, block);
            }
        }
    }
    return a.result;
}
