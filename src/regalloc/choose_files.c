/* Suggests file A or B for each value, so that the operands of busy operations arrive through different
 * ports.
 *
 * The allocator can correct a poor choice only while a value is young, so this matters most for those that
 * live through loops. Values that are to share a register share the choice.
 */
#include "codegen/phases.h"

typedef struct {
    MachineFunction *fn;
    uint32_t *defined_at; /* by value: a count of operations in the order visited */
    uint32_t now;
    int32_t surplus_in_a;
} Chooser;

static uint8_t *file_of(MachineFunction *fn, uint32_t value)
{
    for (int i = 0; i < 4 && fn->values.items[value].goal; i++)
        value = fn->values.items[value].goal;
    return &fn->values.items[value].file;
}

/* The file that an operand ties up, 0 if that is open, or IN_ACCUMULATOR if it will probably need none. */
static unsigned file_read(const Chooser *c, Operand operand)
{
    enum { SHORT_LIFE = 2 };
    if (operand.kind == OPERAND_PORT_A || operand.unpack)
        return IN_A;
    if (operand.kind == OPERAND_SMALL || operand.kind == OPERAND_PORT_B)
        return IN_B;
    if (operand.kind != OPERAND_VALUE ||
        (c->defined_at[operand.n] && c->now - c->defined_at[operand.n] <= SHORT_LIFE))
        return IN_ACCUMULATOR;
    return *file_of(c->fn, operand.n);
}

static unsigned choose(Chooser *c, uint32_t value, unsigned file)
{
    uint8_t *choice = file_of(c->fn, value);
    if (!*choice) {
        *choice = (uint8_t)file;
        c->surplus_in_a += file == IN_A ? 1 : -1;
    }
    return *choice;
}

static void visit(Chooser *c, const MachineOp *op)
{
    for (unsigned k = 0; k < 2 && op->kind == OP_ALU; k++) {
        if (op->src[k].kind != OPERAND_VALUE)
            continue;
        unsigned own = file_read(c, op->src[k]), other = file_read(c, op->src[!k]);
        if (!own && other != IN_ACCUMULATOR)
            choose(c, op->src[k].n, other ? IN_FILES - other : c->surplus_in_a > 0 ? IN_B : IN_A);
    }
    c->defined_at[op->dst] = ++c->now;
}

void choose_files(MachineFunction *fn)
{
    Arena scratch = {0};
    Chooser c = {.fn = fn, .defined_at = ARENA_NEW(&scratch, uint32_t, fn->values.count)};
    for (uint32_t below = UINT32_MAX; below;) {
        uint32_t frequency = 0;
        EACH_BLOCK (block, fn)
            if (block->frequency < below)
                frequency = max_u32(frequency, block->frequency);
        EACH_BLOCK (block, fn)
            for (uint32_t i = 0; block->frequency == frequency && i < block->ops.count; i++)
                EACH_USE (use, &block->ops.items[i])
                    if (use->unpack)
                        choose(&c, use->n, IN_A);
        EACH_BLOCK (block, fn)
            for (uint32_t i = 0; block->frequency == frequency && i < block->ops.count; i++)
                visit(&c, &block->ops.items[i]);
        below = frequency;
    }
    for (uint32_t value = 1; value < fn->values.count; value++)
        fn->values.items[value].file = (uint8_t)choose(&c, value, c.surplus_in_a > 0 ? IN_B : IN_A);
    arena_free(&scratch);
}
