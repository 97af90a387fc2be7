/* Rebuilds the control flow so that all lanes follow it together, and divergent branches become masks.
 *
 * The new code follows the dominator tree: a block, then the regions that it dominates in topological order,
 * each skipped if no lane enters it. Edges and phis become variables. Arithmetic runs in every lane, so idle
 * lanes compute junk, and only memory accesses and the values that meet at joins are masked.
 *
 * Needs: reducible SSA.  Leaves: structured control flow, in which a block runs only if one of its lanes is
 * active, apart from short ones whose loads are not marked `some_active`.
 */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/optimize.h"
#include "normalize/divergence.h"
#include "normalize/passes.h"

enum { MOST_UNGUARDED = 10, LOAD_COST = 4 };

typedef VEC(IrBlock *) Blocks;

typedef struct {
    Blocks children;
    Blocks after_loop;      /* of a header: the regions that the loop dominates from outside */
    VEC(IrValue) outliving; /* of a header: values kept by lane, for which this is the last loop to leave */
    bool waits;             /* its region has a barrier that other QPUs take part in */
    bool loop_waits;
    IrValue truth; /* of its branch, once it has been emitted */
} Node;

typedef struct {
    IrBuilder b;
    Arena scratch;
    Divergence divergence;
    Node *nodes;
    uint8_t *escapes;     /* by value: the kinds of variable that carry it out of its loop */
    IrLoop **last_left;   /* by value: the outermost loop that AS_LAST_IN_LANE carries it out of */
    uint32_t values;      /* how many there were at the start */
    bool may_be_idle;     /* in a region that the whole team enters if any member must */
    bool local_dissolves; /* so that its accesses are as harmless as arithmetic */
    uint32_t open_edges;  /* emitted, while their targets are not; a return stays open */
} Masking;

/* Each value and block has a few variables. */
enum { AS_PHI, AS_LAST, AS_LAST_IN_LANE, AS_MASK, AS_AGAIN, VARIABLE_KINDS };

static uint32_t variable(uint32_t id, uint32_t kind)
{
    return id * VARIABLE_KINDS + kind;
}

static bool is_header(const IrBlock *block)
{
    return block->loop && block->loop->header == block;
}

static bool diverges(const Masking *m, const IrLoop *loop)
{
    return m->divergence.diverges[loop->header->index];
}

static bool varies(const Masking *m, IrValue value)
{
    return m->divergence.varies[value->id];
}

static void build_tree(Masking *m, IrFunction *fn)
{
    IR_EACH_BLOCK (block, fn) {
        if (!block->idom)
            continue;
        Blocks *siblings = &m->nodes[block->idom->index].children;
        for (IrLoop *loop = block->idom->loop; loop && !ir_loop_contains(loop, block); loop = loop->parent)
            siblings = &m->nodes[loop->header->index].after_loop;
        VEC_PUSH(&m->scratch, *siblings, block);
    }
}

static bool find_waits(Masking *m, const IrFunction *fn)
{
    for (uint32_t at = fn->blocks.count; at--;) {
        const IrBlock *block = fn->blocks.items[at];
        Node *node = &m->nodes[at];
        IR_EACH_INSTR (instr, block)
            node->waits |= instr->op == IR_BARRIER;
        VEC_EACH (child, node->children)
            node->waits |= m->nodes[(*child)->index].waits;
        node->loop_waits = node->waits;
        VEC_EACH (child, node->after_loop)
            node->waits |= m->nodes[(*child)->index].waits;
    }
    return m->nodes[0].waits;
}

/* A loop's values reach later code through variables, since each lane wants the last that it computed. */
static void reroute_escapes(Masking *m, IrFunction *fn)
{
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INSTR (instr, block) {
            for (uint32_t i = 0; instr->id < m->values && i < instr->src_count; i++) {
                IrValue value = instr->src[i];
                IrBlock *user = instr->op == IR_PHI ? block->preds.items[i] : block;
                if (!value->block || !value->block->loop || ir_loop_contains(value->block->loop, user))
                    continue;
                uint32_t kind =
                    leaves_divergent_loop(&m->divergence, value, user) ? AS_LAST_IN_LANE : AS_LAST;
                m->escapes[value->id] |= (uint8_t)(1 << kind);
                if (kind == AS_LAST_IN_LANE) {
                    IrLoop **left = &m->last_left[value->id];
                    for (*left = *left ? *left : value->block->loop;
                         (*left)->parent && !ir_loop_contains((*left)->parent, user);)
                        *left = (*left)->parent;
                }
                IrBuilder b = ir_before(fn, instr->op == IR_PHI ? user->last : instr);
                instr->src[i] = ir_get(&b, variable(value->id, kind), value->type);
            }
        }
    }
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INSTR (instr, block)
            if (instr->id < m->values && m->last_left[instr->id])
                VEC_PUSH(&m->scratch, m->nodes[m->last_left[instr->id]->header->index].outliving, instr);
}

static void set_in_lanes(Masking *m, uint32_t which, IrValue value, IrValue mask)
{
    ir_set(&m->b, which, ir_select(&m->b, mask, value, ir_get(&m->b, which, value->type)));
}

/* If a value that outlives the loop is what a phi of the header takes next, the phi can keep it for the
 * lanes that have left, and one register serves both. */
static IrInstr *carrier_of(const Masking *m, const IrBlock *block, IrValue value)
{
    bool counts = value->op == IR_ADD && value->src[1]->op == IR_CONST;
    if (!is_header(block) || m->last_left[value->id] != block->loop || counts)
        return NULL;
    IR_EACH_PHI (phi, block)
        if (phi->src[1] == value && varies(m, phi) && value->op != IR_PHI)
            return phi;
    return NULL;
}

static void record_escape(Masking *m, IrValue value, IrValue now, IrInstr *carrier, IrValue mask)
{
    uint8_t kinds = value->id < m->values ? m->escapes[value->id] : 0;
    if (kinds & 1 << AS_LAST)
        ir_set(&m->b, variable(value->id, AS_LAST), now);
    if (kinds & 1 << AS_LAST_IN_LANE && carrier) {
        carrier->src[1] = ir_select(&m->b, mask, now, carrier->replacement);
        ir_set(&m->b, variable(value->id, AS_LAST_IN_LANE), carrier->src[1]);
    } else if (kinds & 1 << AS_LAST_IN_LANE) {
        set_in_lanes(m, variable(value->id, AS_LAST_IN_LANE), now, mask);
    }
}

/* The phis stay behind in the old block, since edges that are emitted later need their operands. */
static void move_instructions(Masking *m, IrBlock *block, IrValue mask, bool guarded)
{
    IR_EACH_PHI (phi, block) {
        phi->replacement = ir_get(&m->b, variable(phi->id, AS_PHI), phi->type);
        phi->replacement->bound = phi->bound;
        phi->replacement->low_zeros = phi->low_zeros;
        ir_set(&m->b, variable(phi->id, AS_PHI), ir_undef(m->b.fn, phi->type));
    }
    IR_EACH_INSTR (instr, block) {
        m->b.at = instr->at;
        if (instr == block->last)
            break;
        if (instr->op != IR_PHI) {
            ir_remove(instr);
            ir_insert(instr, m->b.block, NULL);
        }
        if (ir_is(instr, IR_MEMORY)) {
            /* What all items of the group load alike is valid here too, and may decide a branch. */
            bool is_common = guarded && m->may_be_idle && instr->op == IR_LOAD && !varies(m, instr);
            instr->src[instr->src_count - 1] = is_common ? ir_truth(m->b.fn, true) : mask;
            instr->access.some_active = is_common || (guarded && !m->may_be_idle);
        }
        if (instr->id < m->values && m->escapes[instr->id])
            record_escape(m, instr, ir_current(instr), carrier_of(m, block, instr), mask);
    }
}

static void take_edge(Masking *m, const IrBlock *from, const IrBlock *to, IrValue mask)
{
    uint32_t side = to->first->op == IR_PHI ? ir_pred_index(to, from) : 0;
    IR_EACH_PHI (phi, to) {
        if (varies(m, phi) && !is_header(to))
            set_in_lanes(m, variable(phi->id, AS_PHI), phi->src[side], mask);
        else
            ir_set(&m->b, variable(phi->id, AS_PHI), phi->src[side]);
    }
    IrValue earlier = ir_get(&m->b, variable(to->id, AS_MASK), IR_BOOL);
    ir_set(&m->b, variable(to->id, AS_MASK), ir_op2(&m->b, IR_BOR, earlier, mask));
}

static bool is_bare_latch(const IrBlock *block)
{
    return block->loop && block == ir_latch(block->loop) && block->first == block->last &&
           block->preds.count == 1 && block->preds.items[0]->loop == block->loop &&
           block->preds.items[0]->succ_count == 2;
}

static IrValue side_of(Masking *m, const IrBlock *branch, const IrBlock *target)
{
    IrValue truth = m->nodes[branch->index].truth;
    return target == branch->succ[0] ? truth : ir_op1(&m->b, IR_BNOT, truth);
}

static void take_back_edge(Masking *m, const IrLoop *loop, IrValue mask, IrValue truth)
{
    IR_EACH_PHI (phi, loop->header)
        ir_set(&m->b, variable(phi->id, AS_PHI), phi->src[1]);
    IrValue again = diverges(m, loop) ? ir_op2(&m->b, IR_BAND, mask, truth) : truth;
    ir_set(&m->b, variable(loop->header->id, AS_AGAIN), again);
}

static void emit_end(Masking *m, IrBlock *block, IrValue mask)
{
    m->open_edges += block->succ_count ? block->succ_count : 1;
    if (block->succ_count == 1 && block->succ[0]->index <= block->index) {
        take_back_edge(m, block->loop, mask, ir_truth(m->b.fn, true));
    } else if (block->succ_count == 1) {
        take_edge(m, block, block->succ[0], mask);
    } else if (block->succ_count == 2) {
        m->nodes[block->index].truth = block->last->src[0];
        for (uint32_t i = 0; i < 2; i++) {
            IrValue side = side_of(m, block, block->succ[i]);
            if (is_bare_latch(block->succ[i]))
                take_back_edge(m, block->loop, mask, side);
            else
                take_edge(m, block, block->succ[i], ir_op2(&m->b, IR_BAND, mask, side));
        }
    }
}

/* Whether running the block with no active lane is harmless, and cheaper than a branch around it. */
static bool needs_no_guard(const Masking *m, const IrBlock *block)
{
    if (m->nodes[block->index].children.count || block->succ_count == 2 || is_header(block))
        return false;
    uint32_t cost = 0;
    for (IrInstr *instr = block->first; instr != block->last && cost <= MOST_UNGUARDED; instr = instr->next) {
        bool is_fast_load = instr->op == IR_LOAD && !instr->access.coherent;
        if (instr->id < m->values && m->escapes[instr->id] & 1 << AS_LAST)
            return false;
        if (m->local_dissolves && is_local_access(instr))
            continue;
        if (ir_is(instr, IR_EFFECT) || (instr->op == IR_LOAD && !is_fast_load))
            return false;
        cost += is_fast_load || (ir_is(instr, IR_PURE) && ir_is(instr, IR_HIGH)) ? LOAD_COST : 1;
    }
    if (block->succ_count && is_header(block->succ[0]))
        return false;
    for (uint32_t i = 0; i < block->succ_count; i++)
        IR_EACH_PHI (phi, block->succ[i])
            if (!varies(m, phi))
                return false;
    return cost <= MOST_UNGUARDED;
}

static void emit_region(Masking *m, IrBlock *block, IrValue mask);

static uint32_t entries_of(const IrBlock *block)
{
    return is_header(block) ? 1 : block->preds.count;
}

static bool is_arm_of(const IrBlock *block, const IrBlock *parent)
{
    return parent && parent->succ_count == 2 && block->preds.count == 1 && block->preds.items[0] == parent;
}

static void emit_guarded(Masking *m, IrBlock *child, const IrBlock *parent)
{
    IrValue mask = ir_get(&m->b, variable(child->id, AS_MASK), IR_BOOL);
    if (is_arm_of(child, parent) && parent->last->imm == IR_SOME_LANE_TAKES && child == parent->succ[0]) {
        emit_region(m, child, mask);
    } else if (needs_no_guard(m, child)) {
        m->open_edges -= entries_of(child);
        move_instructions(m, child, mask, false);
        emit_end(m, child, mask);
    } else {
        /* Items that skip a barrier are not allowed to, but real kernels let them return early. */
        bool was_idle = m->may_be_idle;
        m->may_be_idle = m->nodes[child->index].waits;
        IrIf guard =
            ir_if(&m->b, IR_BRANCH_ANY, m->may_be_idle ? IR_EMIT(&m->b, IR_VOTE, 0, mask) : mask, false);
        emit_region(m, child, mask);
        m->may_be_idle = was_idle;
        ir_end_if(&m->b, &guard);
    }
}

/* The arms of a branch that all lanes agree on stay a branch. */
static void emit_uniform_arms(Masking *m, const IrBlock *parent, IrValue mask)
{
    IrIf branch = ir_if(&m->b, IR_BRANCH, m->nodes[parent->index].truth, false);
    for (uint32_t i = 0; i < 2; i++) {
        IrBlock *arm = parent->succ[i];
        if ((!parent->loop || ir_loop_contains(parent->loop, arm)) && !is_bare_latch(arm))
            emit_region(m, arm, mask);
        if (!i)
            ir_else(&m->b, &branch);
    }
    ir_end_if(&m->b, &branch);
}

/* Emits the regions in `children`, but returns the last instead if every lane of `mask` enters it. */
static IrBlock *emit_children(Masking *m, Blocks children, const IrBlock *parent, IrValue mask, uint32_t open)
{
    bool uniform_arms = parent && parent->succ_count == 2 && !varies(m, parent->last);
    if (uniform_arms)
        emit_uniform_arms(m, parent, mask);
    VEC_EACH (each, children) {
        IrBlock *child = *each;
        if (is_bare_latch(child) || (uniform_arms && is_arm_of(child, parent)))
            continue;
        if (m->open_edges - open == entries_of(child)) {
            assert(each + 1 == children.items + children.count && "such a region dominates all that follows");
            return child;
        }
        emit_guarded(m, child, parent);
    }
    return NULL;
}

static void clear_masks(Masking *m, Blocks blocks)
{
    VEC_EACH (block, blocks)
        ir_set(&m->b, variable((*block)->id, AS_MASK), ir_truth(m->b.fn, false));
}

/* Ends the lives of variables that only selects would otherwise keep alive around enclosing loops. */
static void forget_phis(Masking *m, Blocks blocks)
{
    VEC_EACH (block, blocks)
        IR_EACH_PHI (phi, *block)
            ir_set(&m->b, variable(phi->id, AS_PHI), ir_undef(m->b.fn, phi->type));
}

static IrBlock *emit_block(Masking *m, IrBlock *block, IrValue mask)
{
    Blocks children = m->nodes[block->index].children;
    uint32_t open = m->open_edges;
    move_instructions(m, block, mask, true);
    clear_masks(m, children);
    forget_phis(m, children);
    emit_end(m, block, mask);
    return emit_children(m, children, block, mask, open);
}

static IrBlock *emit_loop(Masking *m, IrLoop *loop, IrValue mask)
{
    Blocks after = m->nodes[loop->header->index].after_loop;
    uint32_t open = m->open_edges, again = variable(loop->header->id, AS_AGAIN);
    clear_masks(m, after);
    forget_phis(m, after);
    VEC_EACH (value, m->nodes[loop->header->index].outliving)
        ir_set(&m->b, variable((*value)->id, AS_LAST_IN_LANE), ir_undef(m->b.fn, (*value)->type));
    ir_set(&m->b, again, mask);
    bool was_idle = m->may_be_idle, votes = diverges(m, loop) && m->nodes[loop->header->index].loop_waits;
    m->may_be_idle |= votes;
    IrBlock *header = ir_do(&m->b);
    IrValue inside = diverges(m, loop) ? ir_get(&m->b, again, IR_BOOL) : mask;
    ir_set(&m->b, again, ir_truth(m->b.fn, false));
    emit_region(m, emit_block(m, loop->header, inside), inside);
    m->open_edges--;
    IrValue goes_on = ir_get(&m->b, again, IR_BOOL);
    ir_while(&m->b, header, diverges(m, loop) ? IR_BRANCH_ANY : IR_BRANCH,
             votes ? IR_EMIT(&m->b, IR_VOTE, 0, goes_on) : goes_on);
    m->may_be_idle = was_idle;
    return emit_children(m, after, NULL, mask, open);
}

static void emit_region(Masking *m, IrBlock *block, IrValue mask)
{
    while (block) {
        m->open_edges -= entries_of(block);
        block = is_header(block) ? emit_loop(m, block->loop, mask) : emit_block(m, block, mask);
    }
}

void mask_divergence(IrFunction *fn, Lowering *lowering)
{
    ir_normalize_loops(fn);
    ir_split_critical_edges(fn);
    Masking m = {.values = fn->value_count,
                 .local_dissolves = lowering->rules.local_place == LOCAL_DISSOLVED};

    m.nodes = ARENA_NEW(&m.scratch, Node, fn->blocks.count);
    m.escapes = ARENA_NEW(&m.scratch, uint8_t, fn->value_count);
    m.last_left = ARENA_NEW(&m.scratch, IrLoop *, fn->value_count);
    build_tree(&m, fn);

    bool team_waits = variant_team_size(&lowering->rules) != 1 && find_waits(&m, fn);
    m.divergence = find_divergence(fn, team_waits, &m.scratch);
    reroute_escapes(&m, fn);

    IrBlock *entry = fn->blocks.items[0];
    fn->blocks.count = 0;
    m.b = (IrBuilder){fn, ir_new_block(fn), NULL, entry->last->at};
    emit_region(&m, entry, ir_truth(fn, true));
    ir_leaf(&m.b, IR_RETURN, 0);
    arena_free(&m.scratch);
    ir_promote_variables(fn);
    ir_clean_up(fn);
}
