/* Wraps the kernel in the loop over rounds, and works out each lane's ids from the cursor (variant.h).
 *
 * Needs: one work-item's code.  Leaves: the same inside one outermost loop, with no id operations, and with
 * private memory at real addresses. What differs between lanes comes from IR_LANE and IR_VECTOR.
 */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/optimize.h"
#include "normalize/passes.h"
#include "normalize/rounds.h"

enum { ROUNDS_LEFT, CURSOR };

typedef struct {
    const BlobKernel *kernel;
    const VariantRules *rules;
    IrValue lane, vector;
    IrValue global[3], local[3], group[3];
    IrValue local_offset; /* where this lane's group has its local memory */
    IrValue active;
} Mapping;

static IrValue size_input(IrBuilder *b, const VariantRules *rules, VariantInput kind, uint32_t d)
{
    if (kind == INPUT_GLOBAL_OFFSET && rules->plain)
        return ir_const(b->fn, 0);
    if (kind != INPUT_GLOBAL_OFFSET && d >= rules->dimensions)
        return ir_const(b->fn, 1);
    if (kind == INPUT_LOCAL_SIZE && rules->group[0])
        return ir_const(b->fn, rules->group[d]);
    IrValue size = ir_input(b, kind, d);
    if (kind != INPUT_GLOBAL_OFFSET)
        size->bound = kind == INPUT_LOCAL_SIZE ? BLOB_MAX_GROUP_SIZE
                      : rules->plain           ? VARIANT_PLAIN_SIZE
                                               : INT32_MAX;
    return size;
}

/* With `lane` 0, the whole vector gets its first lane's entry. */
static IrValue table_entry(IrBuilder *b, const Mapping *m, uint32_t row, IrValue lane)
{
    IrValue word = ir_op2(b, IR_ADD, ir_opi(b, IR_SHL, m->vector, 4), lane);
    IrValue offset = ir_opi(b, IR_SHL, ir_opi(b, IR_ADD, word, row * m->rules->vectors * IR_LANES), 2);
    IrValue address = ir_op2(b, IR_ADD, ir_input(b, INPUT_TABLE, 0), offset);
    return ir_load(b, (IrAccess){.space = IR_CONSTANT, .bytes = 4}, address);
}

static IrValue bounded(IrValue value, uint32_t bound)
{
    if (value->op != IR_CONST)
        value->bound = bound;
    return value;
}

/* Local ids by arithmetic, where the group's shape is known or has one dimension. */
static void compute_local_ids(IrBuilder *b, Mapping *m)
{
    const VariantRules *rules = m->rules;
    uint32_t width = IR_LANES * rules->vectors;
    IrValue member = variant_team_size(rules) == 1
                         ? ir_const(b->fn, 0)
                         : bounded(ir_input(b, INPUT_MEMBER, 0), BLOB_MAX_GROUP_SIZE / width - 1);
    IrValue first = ir_opi(b, IR_IMUL, member, rules->vectors);
    IrValue rest = ir_op2(b, IR_ADD, first, m->vector), lane = m->lane;
    /* `rest` counts whole vectors for as long as the rows hold whole vectors. */
    uint32_t unit = IR_LANES;
    if (rules->mapping == MAP_TEAM_FLAT) {
        rest = ir_op2(b, IR_ADD, ir_opi(b, IR_SHL, rest, 4), lane);
        lane = ir_const(b->fn, 0);
        unit = 1;
    }
    for (uint32_t d = 0; d < rules->dimensions; d++) {
        bool last = d + 1 == rules->dimensions;
        uint32_t radix = rules->group[d] / (d ? 1 : unit);
        m->local[d] = last ? rest : ir_opi(b, IR_UREM, rest, radix);
        rest = last ? rest : ir_opi(b, IR_UDIV, rest, radix);
    }
    m->local[0] = ir_op2(b, IR_ADD, ir_opi(b, IR_IMUL, m->local[0], unit), lane);
}

static void find_local_ids(IrBuilder *b, Mapping *m)
{
    const VariantRules *rules = m->rules;
    if (rules->mapping == MAP_ACROSS) {
        m->local[0] = m->vector;
        return;
    }
    if (!variant_has_table(rules)) {
        compute_local_ids(b, m);
        return;
    }
    bool rows = rules->mapping == MAP_TEAM_ROWS;
    for (uint32_t d = 0; d < rules->dimensions; d++) {
        IrValue entry = table_entry(b, m, TABLE_LOCAL_ID + d, rows ? ir_const(b->fn, 0) : m->lane);
        bool adds_lane = rows && !d;
        bounded(entry, BLOB_MAX_GROUP_SIZE - (adds_lane ? IR_LANES : 1));
        entry->low_zeros = adds_lane ? 4 : 0;
        m->local[d] = adds_lane ? ir_op2(b, IR_ADD, entry, m->lane) : entry;
    }
    if (rules->mapping == MAP_PACKED)
        m->local_offset = table_entry(b, m, TABLE_LOCAL_OFFSET, m->lane);
}

static void start_cursor(IrBuilder *b, Mapping *m)
{
    ir_set(b, ROUNDS_LEFT, ir_input(b, INPUT_ROUNDS, 0));
    for (uint32_t d = 0; d < m->rules->dimensions; d++)
        ir_set(b, CURSOR + d,
               variant_has_lane_cursors(m->rules) ? table_entry(b, m, TABLE_START + d, m->lane)
                                                  : ir_input(b, INPUT_START, d));
}

static IrValue is_inside(IrBuilder *b, const Mapping *m, IrValue id, VariantInput size, uint32_t d)
{
    return ir_op2(b, IR_ULT, id, size_input(b, m->rules, size, d));
}

static void ids_from_item_cursor(IrBuilder *b, Mapping *m, IrValue *cursor)
{
    const VariantRules *rules = m->rules;
    uint32_t open = rules->dimensions - 1;
    if (rules->mapping == MAP_ROWS) {
        uint32_t stacked = rules->stack_dimension;
        open = rules->lane_dimension;
        cursor[open]->low_zeros = 4;
        cursor[open] = ir_op2(b, IR_ADD, cursor[open], m->lane);
        cursor[stacked] =
            ir_op2(b, IR_ADD, cursor[stacked], ir_opi(b, IR_SHL, m->vector, stacked == open ? 4 : 0));
    }
    m->active = is_inside(b, m, cursor[open], INPUT_GLOBAL_SIZE, open);
    for (uint32_t d = 0; d < rules->dimensions; d++) {
        IrValue size = size_input(b, rules, INPUT_LOCAL_SIZE, d);
        m->global[d] = cursor[d];
        m->group[d] = ir_op2(b, IR_UDIV, cursor[d], size);
        m->local[d] = ir_op2(b, IR_UREM, cursor[d], size);
    }
}

static void ids_from_group_cursor(IrBuilder *b, Mapping *m, IrValue *cursor)
{
    const VariantRules *rules = m->rules;
    uint32_t last = rules->dimensions - 1, size = rules->group[0] * rules->group[1] * rules->group[2];
    if (rules->mapping == MAP_ACROSS) {
        last = rules->lane_dimension;
        cursor[last]->low_zeros = 4;
        cursor[last] = ir_op2(b, IR_ADD, cursor[last], m->lane);
    }
    if (!variant_has_teams(rules))
        m->active = is_inside(b, m, cursor[last], INPUT_NUM_GROUPS, last);
    else if (size && size % (IR_LANES * rules->vectors) == 0)
        m->active = ir_truth(b->fn, true);
    else
        m->active = is_inside(b, m, m->local[last], INPUT_LOCAL_SIZE, last);
    for (uint32_t d = 0; d < rules->dimensions; d++) {
        IrValue corner = ir_op2(b, IR_IMUL, cursor[d], size_input(b, rules, INPUT_LOCAL_SIZE, d));
        if (rules->plain && corner != cursor[d])
            bounded(corner, VARIANT_PLAIN_SIZE + BLOB_MAX_GROUP_SIZE);
        m->group[d] = cursor[d];
        m->global[d] = ir_op2(b, IR_ADD, corner, m->local[d]);
    }
}

static void find_ids(IrBuilder *b, Mapping *m)
{
    /* A lane's own cursor can pass the end, but only in idle lanes. */
    uint32_t bound = m->rules->plain ? VARIANT_PLAIN_SIZE + 2 * BLOB_MAX_GROUP_SIZE : 0;
    IrValue cursor[3] = {0};
    for (uint32_t d = 0; d < m->rules->dimensions; d++)
        cursor[d] = bounded(ir_get(b, CURSOR + d, IR_WORD), bound);
    if (variant_counts_groups(m->rules))
        ids_from_group_cursor(b, m, cursor);
    else
        ids_from_item_cursor(b, m, cursor);
    for (uint32_t d = 0; d < 3; d++)
        m->global[d] = ir_op2(b, IR_ADD, m->global[d], size_input(b, m->rules, INPUT_GLOBAL_OFFSET, d));
}

static IrValue advance_cursor(IrBuilder *b, const Mapping *m)
{
    IrValue carried = ir_truth(b->fn, false);
    for (uint32_t d = 0; d < m->rules->dimensions; d++) {
        IrValue digit = ir_get(b, CURSOR + d, IR_WORD);
        digit = ir_op2(b, IR_ADD, digit, ir_input(b, INPUT_STEP, d));
        uint32_t unit = variant_cursor_unit(m->rules, d);
        digit = ir_select(b, carried, ir_opi(b, IR_ADD, digit, unit), digit);
        if (d + 1 < m->rules->dimensions) {
            IrValue span = ir_input(b, INPUT_SPAN, d);
            carried = ir_op1(b, IR_BNOT, ir_op2(b, IR_ULT, digit, span));
            digit = ir_select(b, carried, ir_op2(b, IR_SUB, digit, span), digit);
        }
        ir_set(b, CURSOR + d, digit);
    }
    IrValue rounds = ir_opi(b, IR_ADD, ir_get(b, ROUNDS_LEFT, IR_WORD), UINT32_MAX);
    ir_set(b, ROUNDS_LEFT, rounds);
    return ir_opi(b, IR_EQ, rounds, 0);
}

/* Private memory is laid out as [vector][word][lane], so that a common index is one contiguous transfer. */
static IrValue private_address(IrBuilder *b, const Mapping *m, const IrInstr *access)
{
    IrValue offset = ir_opi(b, IR_SUB, access->src[0], VARIANT_POINTER_BIAS);
    IrValue within = access->access.bytes == 4 ? ir_const(b->fn, 0) : ir_opi(b, IR_AND, offset, 3);
    IrValue row = ir_opi(b, IR_SHL, ir_op2(b, IR_SUB, offset, within), 4);
    IrValue area = ir_input(b, INPUT_PRIVATE_AREA, 0);
    area = ir_op2(b, IR_ADD, area, ir_opi(b, IR_IMUL, m->vector, IR_LANES * m->rules->private_bytes));
    area = ir_op2(b, IR_ADD, area, ir_opi(b, IR_SHL, m->lane, 2));
    return ir_op2(b, IR_ADD, ir_op2(b, IR_ADD, area, row), within);
}

/* Across groups, local memory is laid out as [word][lane]. */
static IrValue local_address(IrBuilder *b, const Mapping *m, IrValue pointer)
{
    if (m->rules->mapping != MAP_ACROSS)
        return ir_op2(b, IR_ADD, pointer, m->local_offset);
    IrValue row = ir_opi(b, IR_SHL, ir_opi(b, IR_SUB, pointer, VARIANT_POINTER_BIAS), 4);
    return ir_opi(b, IR_ADD, ir_op2(b, IR_ADD, row, ir_opi(b, IR_SHL, m->lane, 2)), VARIANT_POINTER_BIAS);
}

static IrValue bind_argument(IrBuilder *b, const Mapping *m, IrInstr *input)
{
    for (uint32_t i = 0; i < m->kernel->arg_count; i++) {
        if (m->kernel->args[i].word != ir_input_index(input) || m->kernel->args[i].kind != BLOB_ARG_LOCAL)
            continue;
        if (m->rules->local_place == LOCAL_IN_REGISTERS)
            return ir_const(b->fn, VARIANT_POINTER_BIAS + variant_register_bytes(m->rules) *
                                                              local_register_row(m->kernel, m->rules, i));
        if (variant_has_teams(m->rules))
            input->low_zeros = (uint8_t)__builtin_ctz(VARIANT_LOCAL_ALIGNMENT);
    }
    return NULL;
}

static IrValue bind(IrBuilder *b, IrInstr *instr, void *context)
{
    Mapping *m = context;
    VariantInput kind = ir_input_kind(instr);
    switch (instr->op) {
    case IR_GLOBAL_ID: return m->global[instr->imm];
    case IR_LOCAL_ID: return m->local[instr->imm];
    case IR_GROUP_ID: return m->group[instr->imm];
    case IR_INPUT:
        if (kind == INPUT_ARGUMENT)
            return bind_argument(b, m, instr);
        if (kind < INPUT_GLOBAL_SIZE || kind > INPUT_GLOBAL_OFFSET || instr->bound)
            return NULL;
        return size_input(b, m->rules, kind, ir_input_index(instr));
    default:
        if (is_private_access(instr))
            instr->src[0] = private_address(b, m, instr);
        else if (is_local_access(instr))
            instr->src[0] = local_address(b, m, instr->src[0]);
        return NULL;
    }
}

void map_work_items(IrFunction *fn, Lowering *lowering)
{
    VariantRules *rules = &lowering->rules;
    rules->private_bytes =
        ir_collect_backward(fn, is_private_access).count ? (fn->private_bytes + 3) & ~3U : 0;
    IrInstrs returns = ir_collect_op(fn, IR_RETURN);
    IrBlock *entry = fn->blocks.items[0], *body = ir_split_block(fn, entry->first), *latch = ir_new_block(fn);
    IrBuilder b = {fn, entry, NULL, body->last->at};
    VEC_EACH (each, returns) {
        (*each)->op = IR_JUMP;
        ir_add_edge(fn, (*each)->block, latch);
    }

    IrValue zero = ir_const(fn, 0);
    Mapping m = {.kernel = lowering->kernel, .rules = rules, .vector = zero, .local_offset = zero};
    for (uint32_t d = 0; d < 3; d++)
        m.global[d] = m.local[d] = m.group[d] = zero;
    m.lane = ir_leaf(&b, IR_LANE, 0);
    if (rules->vectors > 1)
        m.vector = bounded(ir_leaf(&b, IR_VECTOR, 0), rules->vectors - 1);
    if (variant_counts_groups(rules))
        find_local_ids(&b, &m);
    start_cursor(&b, &m);
    IrBlock *header = ir_do(&b), *done = ir_new_block(fn);
    find_ids(&b, &m);
    ir_branch(&b, IR_BRANCH, m.active, body, latch);
    b.block->last->imm = IR_SOME_LANE_TAKES;
    b.block = latch;
    ir_branch(&b, IR_BRANCH, advance_cursor(&b, &m), done, header);
    b.block = done;
    ir_leaf(&b, IR_RETURN, 0);

    ir_rewrite_each(fn, bind, &m);
    ir_promote_variables(fn);
    ir_clean_up(fn);
}
