/* The dominators here (Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm") are separate from
 * cfg.c's, which reorders blocks and assumes what this file checks. */
#include "ir/validate.h"

#include "ir/text.h"

typedef struct Node {
    const IrBlock *block; /* NULL if the function does not list it */
    struct Node *idom;    /* NULL if unreachable */
    uint32_t finish;      /* in the depth-first walk */
    uint32_t next_succ;
    uint32_t enter, size, taken; /* of its subtree of dominated blocks, numbered in preorder */
    uint32_t edges_in;
    const IrBlock *last_seen_by;
    bool visited;
} Node;

typedef struct {
    const IrFunction *fn;
    IrValidation level;
    Arena scratch;
    Node *nodes;
    uint32_t *position; /* by value id; 0 for an instruction in no listed block */
    const IrInstr *instr;
} Validator;

static bool is_listed(const Validator *v, const IrBlock *block)
{
    return block && block->id < v->fn->block_count && v->nodes[block->id].block == block;
}

static const char *check_links(Validator *v, const IrBlock *block)
{
    const IrInstr *previous = NULL;
    uint32_t position = 0;
    IR_EACH_INSTR (instr, block) {
        v->instr = instr;
        if (instr->block != block || instr->prev != previous)
            return "its links are broken";
        if (instr->id >= v->fn->value_count || v->position[instr->id])
            return "its id is out of range or taken";
        if (instr->op == IR_PHI && previous && previous->op != IR_PHI)
            return "a phi follows another kind of instruction";
        if (ir_is(instr, IR_ENDS) != !instr->next)
            return instr->next ? "it ends the block early" : "the block has no end";
        v->position[instr->id] = ++position;
        previous = instr;
    }
    v->instr = NULL;
    if (!previous)
        return "the block is empty";
    if (block->last != previous)
        return "its last instruction is wrong";
    if (block->succ_count != (previous->op == IR_RETURN ? 0U : previous->op == IR_JUMP ? 1U : 2U))
        return "the number of successors does not suit its end";
    if (block->succ_count == 2 && block->succ[0] == block->succ[1])
        return "both successors are the same";
    for (uint32_t i = 0; i < block->succ_count; i++) {
        if (!is_listed(v, block->succ[i]))
            return "a successor is not in the function";
        v->nodes[block->succ[i]->id].edges_in++;
    }
    return NULL;
}

static const char *check_preds(Validator *v, const IrBlock *block)
{
    if (block == v->fn->blocks.items[0] && block->preds.count)
        return "the entry has a predecessor";
    VEC_EACH (entry, block->preds) {
        const IrBlock *pred = *entry;
        if (!is_listed(v, pred))
            return "a predecessor is not in the function";
        if (!(pred->succ_count > 0 && pred->succ[0] == block) &&
            !(pred->succ_count > 1 && pred->succ[1] == block))
            return "a predecessor does not lead to it";
        if (v->nodes[pred->id].last_seen_by == block)
            return "a predecessor is listed twice";
        v->nodes[pred->id].last_seen_by = block;
    }
    return v->nodes[block->id].edges_in == block->preds.count ? NULL : "a predecessor is missing";
}

static Node *common_dominator(Node *a, Node *b)
{
    while (a != b) {
        if (a->finish < b->finish)
            a = a->idom;
        else
            b = b->idom;
    }
    return a;
}

/* One sweep is exact for reducible flow, and check_back_edges refuses any other. */
static void find_dominators(Validator *v)
{
    Node **stack = ARENA_NEW(&v->scratch, Node *, v->fn->block_count);
    Node **finished = ARENA_NEW(&v->scratch, Node *, v->fn->block_count);
    Node *entry = stack[0] = &v->nodes[v->fn->blocks.items[0]->id];
    uint32_t count = 0;
    for (uint32_t depth = 1; depth;) {
        Node *node = stack[depth - 1];
        node->visited = true;
        if (node->next_succ < node->block->succ_count) {
            Node *succ = &v->nodes[node->block->succ[node->next_succ++]->id];
            if (!succ->visited)
                stack[depth++] = succ;
        } else {
            finished[node->finish = count++] = node;
            depth--;
        }
    }
    entry->idom = entry;
    for (uint32_t i = count - 1; i--;) {
        Node *idom = NULL;
        VEC_EACH (block, finished[i]->block->preds) {
            Node *pred = &v->nodes[(*block)->id];
            if (pred->idom)
                idom = idom ? common_dominator(idom, pred) : pred;
        }
        assert(idom && "the walk came from a predecessor that finishes later");
        finished[i]->idom = idom;
    }
    for (uint32_t i = 0; i + 1 < count; i++)
        finished[i]->idom->size += finished[i]->size + 1;
    for (uint32_t i = count - 1; i--;) {
        Node *node = finished[i];
        node->enter = node->idom->enter + node->idom->taken + 1;
        node->idom->taken += node->size + 1;
    }
}

static bool dominates(const Validator *v, const IrBlock *above, const IrBlock *below)
{
    const Node *a = &v->nodes[above->id], *b = &v->nodes[below->id];
    return !b->idom || (a->idom && a->enter <= b->enter && b->enter <= a->enter + a->size);
}

static const char *check_back_edges(Validator *v, const IrBlock *block)
{
    for (uint32_t i = 0; i < block->succ_count; i++)
        if (v->nodes[block->succ[i]->id].finish >= v->nodes[block->id].finish &&
            !dominates(v, block->succ[i], block))
            return "it closes a loop with several entries";
    return NULL;
}

static IrType operand_type(const IrInstr *instr, uint32_t index)
{
    switch (instr->op) {
    case IR_PHI: return instr->type;
    case IR_SELECT: return index ? instr->type : IR_BOOL;
    case IR_BNOT:
    case IR_BAND:
    case IR_BOR:
    case IR_BXOR:
    case IR_VOTE:
    case IR_BRANCH:
    case IR_BRANCH_ANY: return IR_BOOL;
    default: return ir_is(instr, IR_MEMORY) && index + 1 == instr->src_count ? IR_BOOL : IR_WORD;
    }
}

static const char *check_operand(const Validator *v, const IrInstr *instr, uint32_t index)
{
    const IrInstr *value = instr->src[index];
    if (!value)
        return "is missing";
    if (value->replacement)
        return "was replaced but not resolved";
    if (value->type != operand_type(instr, index))
        return "has the wrong type";
    if (value->op == IR_CONST || value->op == IR_UNDEF)
        return NULL;
    if (!is_listed(v, value->block) || value->id >= v->fn->value_count || !v->position[value->id])
        return "is not in the function";
    bool is_phi = instr->op == IR_PHI;
    if (!is_phi && value->block == instr->block && v->position[value->id] >= v->position[instr->id])
        return "is defined later";
    const IrBlock *use = is_phi ? instr->block->preds.items[index] : instr->block;
    return dominates(v, value->block, use) ? NULL : "does not dominate this use";
}

static bool has_right_operand_count(const IrInstr *instr)
{
    switch (instr->op) {
    case IR_PHI: return instr->src_count == instr->block->preds.count;
    case IR_STORE: return instr->src_count >= 3;
    case IR_VPM_WRITE: return instr->src_count >= 2;
    case IR_CALL: return instr->src_count <= 4;
    default:
        return ir_op_info[instr->op].srcs == IR_ANY_COUNT ||
               ir_op_info[instr->op].srcs == (int)instr->src_count;
    }
}

static const char *check_operation(const Validator *v, const IrInstr *instr)
{
    IrType result = ir_op_info[instr->op].result;
    if (instr->op == IR_CONST || instr->op == IR_UNDEF)
        return "constants belong in no block";
    if (v->level == IR_FORBID_HIGH && ir_is(instr, IR_HIGH))
        return "it should have been lowered";
    if (result == IR_SAME ? instr->type != IR_WORD && instr->type != IR_BOOL : instr->type != result)
        return "its result has the wrong type";
    if (!has_right_operand_count(instr))
        return "it has the wrong number of operands";
    if ((instr->op == IR_GLOBAL_ID || instr->op == IR_LOCAL_ID || instr->op == IR_GROUP_ID) && instr->imm > 2)
        return "there are three dimensions";
    if (instr->op == IR_HAS_BIT && instr->src[0] && instr->src[1] &&
        (instr->src[0]->op != IR_LANE || instr->src[1]->op != IR_CONST || instr->src[1]->imm > IR_ALL_LANES))
        return "it takes the lane and a constant set of lanes";
    if (!ir_is(instr, IR_MEMORY))
        return NULL;
    IrAccess access = instr->access;
    if (access.space > IR_LOCAL || (access.bytes != 1 && access.bytes != 2 && access.bytes != 4))
        return "its space or size is invalid";
    return NULL;
}

static const char *check_instrs(Validator *v, const IrBlock *block)
{
    IR_EACH_INSTR (instr, block) {
        v->instr = instr;
        const char *fault = check_operation(v, instr);
        if (fault)
            return fault;
        for (uint32_t i = 0; i < instr->src_count; i++) {
            fault = check_operand(v, instr, i);
            if (fault)
                return arena_printf(&v->scratch, "operand %u %s", i, fault);
        }
    }
    v->instr = NULL;
    return NULL;
}

static const char *list_block(Validator *v, const IrBlock *block)
{
    if (block->id >= v->fn->block_count || v->nodes[block->id].block)
        return "its id is out of range or taken";
    v->nodes[block->id].block = block;
    return NULL;
}

static const char *each_block(Validator *v, const char *(*check)(Validator *, const IrBlock *))
{
    IR_EACH_BLOCK (block, v->fn) {
        const char *fault = check(v, block);
        if (fault && v->instr)
            return arena_printf(v->fn->arena, "@%s, b%u, '%s': %s", v->fn->name, block->id,
                                ir_instr_to_text(&v->scratch, v->instr), fault);
        if (fault)
            return arena_printf(v->fn->arena, "@%s, b%u: %s", v->fn->name, block->id, fault);
    }
    return NULL;
}

const char *ir_validate(const IrFunction *fn, IrValidation level)
{
    Validator v = {.fn = fn, .level = level};
    v.nodes = ARENA_NEW(&v.scratch, Node, fn->block_count);
    v.position = ARENA_NEW(&v.scratch, uint32_t, fn->value_count);
    const char *fault = each_block(&v, list_block);
    fault = fault ? fault : each_block(&v, check_links);
    fault = fault ? fault : each_block(&v, check_preds);
    if (!fault)
        find_dominators(&v);
    fault = fault ? fault : each_block(&v, check_back_edges);
    fault = fault ? fault : each_block(&v, check_instrs);
    arena_free(&v.scratch);
    return fault;
}
