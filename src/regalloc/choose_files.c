/* Suggests file A or B for each value, so that the operands of busy operations arrive through different
 * ports.
 *
 * It is a weighted cut, found greedily and then improved by flipping one value at a time. The allocator can
 * correct a poor choice only while a value is young, so this matters most for those that live through loops.
 * Values that are to share a register share the choice.
 */
#include "codegen/phases.h"

enum { ROUNDS = 2, WEIGHT_OF_ONE_RUN = 4, SHORT_LIFE = 2 };

typedef struct {
    uint32_t other, weight, next; /* `next` is 1 + an index, or 0 */
} Rivalry;

typedef struct {
    int64_t wish_for_a;  /* from operands that have their port fixed */
    uint64_t stake;      /* the weight of all its wishes and rivalries */
    uint32_t rivalries;  /* 1 + an index, or 0 */
    uint32_t defined_at; /* a count of operations */
    bool global;
} Node;

typedef struct {
    MachineFunction *fn;
    Arena *scratch;
    Node *nodes;
    VEC(Rivalry) rivalries;
    uint32_t now;
    int32_t surplus_in_a; /* among values that cross blocks */
} Chooser;

static uint32_t root_of(const MachineFunction *fn, uint32_t value)
{
    for (int i = 0; i < LONGEST_GOAL_CHAIN && fn->values.items[value].goal; i++)
        value = fn->values.items[value].goal;
    return value;
}

/* Whether the operand is a value that will probably be read from a file, not from an accumulator. */
static bool is_in_a_file(const Chooser *c, Operand operand)
{
    if (operand.kind != OPERAND_VALUE)
        return false;
    uint32_t defined_at = c->nodes[operand.n].defined_at;
    return operand.unpack || !defined_at || c->now - defined_at > SHORT_LIFE;
}

static void add_rivalry(Chooser *c, Node *node, uint32_t other, uint32_t weight)
{
    VEC_PUSH(c->scratch, c->rivalries, (Rivalry){other, weight, node->rivalries});
    node->rivalries = c->rivalries.count;
}

static void note_operand(Chooser *c, Operand own, Operand other, uint32_t weight)
{
    uint32_t root = root_of(c->fn, own.n);
    Node *node = &c->nodes[root];
    if (own.unpack)
        node->wish_for_a += 2 * (int64_t)weight;
    else if (fixed_port(other))
        node->wish_for_a += fixed_port(other) == IN_B ? weight : -(int64_t)weight;
    else if (is_in_a_file(c, other) && root_of(c->fn, other.n) != root)
        add_rivalry(c, node, root_of(c->fn, other.n), weight);
    else
        return;
    node->stake += weight;
}

static void survey(Chooser *c, const MachineBlock *block)
{
    c->now += SHORT_LIFE;
    VEC_EACH (value, block->live_out)
        c->nodes[root_of(c->fn, *value)].global = true;
    VEC_EACH (op, block->ops) {
        c->now++;
        for (unsigned k = 0; k < 2 && op->kind == OP_ALU && !op->rotation; k++)
            if (is_in_a_file(c, op->src[k]))
                note_operand(c, op->src[k], op->src[!k], WEIGHT_OF_ONE_RUN * block->frequency + 1);
        c->nodes[op->dst].defined_at = c->now;
    }
}

static void choose(Chooser *c, uint32_t value)
{
    MachineValue *values = c->fn->values.items;
    const Node *node = &c->nodes[value];
    int64_t for_a = node->wish_for_a;
    for (uint32_t at = node->rivalries; at && c->rivalries.items; at = c->rivalries.items[at - 1].next) {
        const Rivalry *rivalry = &c->rivalries.items[at - 1];
        uint8_t file = values[rivalry->other].file;
        for_a += file == IN_B ? rivalry->weight : file == IN_A ? -(int64_t)rivalry->weight : 0;
    }
    if (node->global && values[value].file)
        c->surplus_in_a -= values[value].file == IN_A ? 1 : -1;
    int64_t stake = llabs(for_a) / WEIGHT_OF_ONE_RUN;
    bool in_a = for_a ? for_a > 0 : node->global ? c->surplus_in_a < 0 : value % 2;
    values[value].file = in_a ? IN_A : IN_B;
    values[value].stake = (uint32_t)(stake < UINT32_MAX ? stake : UINT32_MAX);
    if (node->global)
        c->surplus_in_a += in_a ? 1 : -1;
}

void choose_files(MachineFunction *fn)
{
    Arena scratch = {0};
    Chooser c = {.fn = fn, .scratch = &scratch, .nodes = ARENA_NEW(&scratch, Node, fn->values.count)};
    MachineValue *values = fn->values.items;
    EACH_BLOCK (block, fn)
        survey(&c, block);
    /* The greedy round takes the highest stakes first, eight times lower at each step. */
    for (int shift = 24; shift >= 0; shift -= 3)
        for (uint32_t value = 1; value < fn->values.count; value++)
            if (!values[value].file && c.nodes[value].stake >> shift)
                choose(&c, value);
    for (int round = 0; round < ROUNDS; round++)
        for (uint32_t value = 1; value < fn->values.count; value++)
            if (!values[value].goal || c.nodes[value].stake)
                choose(&c, value);
    for (uint32_t value = 1; value < fn->values.count; value++) {
        const MachineValue *root = &values[root_of(fn, value)];
        values[value].file = root->file;
        values[value].stake = root->stake;
    }
    arena_free(&scratch);
}
