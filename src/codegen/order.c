/* Reorders each block's IR before selection, for what the scheduler cannot mend.
 *
 * If the block needs more registers than there are, an order that computes each value just when it is wanted
 * is tried. Then the users of one broadcast, and the selects on one condition, are brought together, since r5
 * and the flags hold one thing at a time.
 */
#include "codegen/phases.h"

#include "ir/cfg.h"

enum { SPARE_REGISTERS = 8, SELECT_REACH = 160, LARGEST_HOIST = 6 };

typedef struct {
    uint32_t last_block; /* the index of the last block in which it is live */
    uint32_t index;      /* in the block's list */
    uint32_t uses;       /* in the block at hand, by instructions not yet placed */
    uint32_t depth;      /* of the longest chain of operands in its block */
    uint32_t first_user; /* 1 + an index into `users`, or 0 */
    IrValue earlier_effect;
    bool placed;
} Note;

typedef struct {
    IrValue user;
    uint32_t next;
} User;

typedef VEC(IrValue) Sequence;

typedef struct {
    Arena *scratch;
    Note *of; /* by id */
    IrBlock *block;
    Sequence list, out, stack, eager;
    Sequence unread; /* reads of the stream that wait for their users */
    uint32_t first_unread;
    VEC(User) users;
    int32_t live, peak, live_in, limit;
} Orderer;

static bool is_local(const Orderer *o, IrValue value)
{
    return value->block == o->block && value->op != IR_PHI;
}

static bool is_placed(const Orderer *o, IrValue value)
{
    return !is_local(o, value) || o->of[value->id].placed;
}

static bool takes_register(IrValue value)
{
    return value->block && value->type != IR_VOID && value->op != IR_LANE && value->op != IR_VPM_ROW;
}

static bool dies_here(const Orderer *o, IrValue value)
{
    return takes_register(value) && o->of[value->id].last_block <= o->block->index;
}

/* Counts how many values are live into each block, taking each life as one run of blocks. */
static int32_t *measure_lives(Orderer *o, const IrFunction *fn)
{
    int32_t *live_in = ARENA_NEW(o->scratch, int32_t, fn->blocks.count + 3);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INSTR (instr, block)
            for (uint32_t i = 0; i < instr->src_count; i++) {
                IrValue value = instr->src[i];
                const IrBlock *at = instr->op == IR_PHI ? block->preds.items[i] : block;
                uint32_t last =
                    at->index + (instr->op == IR_PHI || instr->op == IR_CALL || ir_is(instr, IR_ENDS));
                for (const IrLoop *loop = at->loop;
                     value->block && loop && !ir_loop_contains(loop, value->block); loop = loop->parent)
                    last = loop->end;
                o->of[value->id].last_block = max_u32(o->of[value->id].last_block, last);
            }
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INSTR (instr, block) {
            uint32_t first = block->index + (instr->op != IR_PHI), last = o->of[instr->id].last_block;
            if (takes_register(instr) && last >= first) {
                live_in[first]++;
                live_in[last + 1]--;
            }
        }
    for (uint32_t i = 1; i < fn->blocks.count; i++)
        live_in[i] += live_in[i - 1];
    return live_in;
}

static void start_over(Orderer *o)
{
    o->out.count = 0;
    o->peak = o->live = o->live_in;
    VEC_EACH (instr, o->list) {
        o->of[(*instr)->id].placed = false;
        o->of[(*instr)->id].index = (uint32_t)(instr - o->list.items);
        for (uint32_t i = 0; i < (*instr)->src_count; i++)
            o->of[(*instr)->src[i]->id].uses++;
    }
}

static void place(Orderer *o, IrValue instr)
{
    o->of[instr->id].placed = true;
    VEC_PUSH(o->scratch, o->out, instr);
    for (uint32_t i = 0; i < instr->src_count; i++)
        o->live -= !--o->of[instr->src[i]->id].uses && dies_here(o, instr->src[i]);
    o->live += takes_register(instr) && (o->of[instr->id].uses || !dies_here(o, instr));
    o->peak = o->live > o->peak ? o->live : o->peak;
}

static void adopt(Orderer *o)
{
    Sequence old = o->list;
    o->list = o->out;
    o->out = old;
}

static bool is_movable(IrValue instr)
{
    return ir_is(instr, IR_PURE) && instr->op != IR_INPUT;
}

/* Whether it can go now and frees at least the register that it takes. */
static bool is_free_to_place(const Orderer *o, IrValue instr)
{
    bool frees = false;
    if (!is_movable(instr) || is_placed(o, instr))
        return false;
    for (uint32_t i = 0; i < instr->src_count; i++) {
        IrValue operand = instr->src[i];
        uint32_t own_uses = 0;
        if (!is_placed(o, operand))
            return false;
        for (uint32_t k = 0; k < instr->src_count; k++)
            own_uses += instr->src[k] == operand;
        frees |= dies_here(o, operand) && o->of[operand->id].uses == own_uses;
    }
    return frees;
}

static void consider_users(Orderer *o, IrValue value)
{
    for (uint32_t at = o->of[value->id].first_user; at; at = o->users.items[at - 1].next)
        if (is_free_to_place(o, o->users.items[at - 1].user))
            VEC_PUSH(o->scratch, o->eager, o->users.items[at - 1].user);
}

static void place_with_followers(Orderer *o, IrValue first)
{
    VEC_PUSH(o->scratch, o->eager, first);
    while (o->eager.count) {
        IrValue instr = o->eager.items[--o->eager.count];
        if (is_placed(o, instr))
            continue;
        place(o, instr);
        for (uint32_t i = 0; i < instr->src_count; i++)
            if (o->of[instr->src[i]->id].uses == 1 && dies_here(o, instr->src[i]))
                consider_users(o, instr->src[i]);
        consider_users(o, instr);
    }
}

/* Of the operands still to be computed, the one at the end of the longest chain; then the last effect. */
static IrValue deepest_missing(const Orderer *o, IrValue instr)
{
    IrValue deepest = NULL;
    for (uint32_t i = 0; i < instr->src_count; i++)
        if (!is_placed(o, instr->src[i]) &&
            (!deepest || o->of[instr->src[i]->id].depth > o->of[deepest->id].depth))
            deepest = instr->src[i];
    IrValue earlier = o->of[instr->id].earlier_effect;
    return deepest || !earlier || is_placed(o, earlier) ? deepest : earlier;
}

static void place_on_demand(Orderer *o, IrValue root)
{
    VEC_PUSH(o->scratch, o->stack, root);
    while (o->stack.count) {
        IrValue top = o->stack.items[o->stack.count - 1], missing = deepest_missing(o, top);
        if (missing)
            VEC_PUSH(o->scratch, o->stack, missing);
        else
            place_with_followers(o, o->stack.items[--o->stack.count]);
    }
}

static void link_users(Orderer *o, bool link)
{
    o->users.count = 0;
    VEC_EACH (instr, o->list)
        for (uint32_t i = 0; i < (*instr)->src_count; i++) {
            Note *operand = &o->of[(*instr)->src[i]->id], *own = &o->of[(*instr)->id];
            VEC_PUSH(o->scratch, o->users, (User){*instr, operand->first_user});
            operand->first_user = link ? o->users.count : 0;
            if (is_local(o, (*instr)->src[i]))
                own->depth = max_u32(own->depth, operand->depth + 1);
        }
}

static bool is_part_of_load(IrValue instr)
{
    return !instr->src_count || (instr->op >= IR_TMU_REQUEST && instr->op <= IR_STREAM_NEXT);
}

/* Effects keep their order. Stores, and results for other blocks, pull in all the rest as they need it. */
static void lower_pressure(Orderer *o)
{
    int32_t before = o->peak;
    IrValue last_effect = NULL;
    VEC_EACH (instr, o->list)
        if (!is_movable(*instr)) {
            o->of[(*instr)->id].earlier_effect = last_effect;
            last_effect = *instr;
        }
    link_users(o, true);
    start_over(o);
    VEC_EACH (instr, o->list)
        if (is_movable(*instr) ? !o->of[(*instr)->id].uses
                               : !is_part_of_load(*instr) || (*instr)->op == IR_INPUT)
            place_on_demand(o, *instr);
    if (last_effect)
        place_on_demand(o, last_effect);
    link_users(o, false);
    if (o->peak < before)
        adopt(o);
}

static IrValue condition_of(IrValue select)
{
    IrValue truth = select->src[0];
    while (truth->op == IR_BNOT)
        truth = truth->src[0];
    return truth;
}

/* Gathers in `stack` what the instruction still needs, and itself, unless that is much or sets the flags. */
static bool gather_cone(Orderer *o, IrValue instr, IrValue condition, uint32_t *budget)
{
    if (is_placed(o, instr))
        return true;
    bool keeps_flags = instr->op == IR_SELECT ? condition_of(instr) == condition
                                              : instr->type != IR_BOOL || instr->op == IR_BNOT;
    bool is_quick = instr->op < IR_RECIP || instr->op > IR_LOG2;
    if (!is_movable(instr) || !keeps_flags || !is_quick || !(*budget)--)
        return false;
    for (uint32_t i = 0; i < instr->src_count; i++)
        if (!gather_cone(o, instr->src[i], condition, budget))
            return false;
    VEC_PUSH(o->scratch, o->stack, instr);
    return true;
}

static void hoist_selects(Orderer *o, IrValue first, int32_t *pressure)
{
    uint32_t from = o->of[first->id].index, to = min_u32(o->list.count, from + SELECT_REACH);
    IrValue condition = condition_of(first);
    bool interrupted = false;
    int32_t highest = 0;
    for (uint32_t at = from + 1; at < to; at++) {
        IrValue instr = o->list.items[at];
        highest = pressure[at] > highest ? pressure[at] : highest;
        if (instr->op != IR_SELECT || is_placed(o, instr))
            continue;
        interrupted |= condition_of(instr) != condition;
        uint32_t budget = LARGEST_HOIST;
        int32_t before = o->live;
        if (condition_of(instr) != condition)
            continue;
        if (!interrupted)
            return; /* that one will look further */
        o->stack.count = 0;
        if (!gather_cone(o, instr, condition, &budget))
            continue;
        if (highest + (int32_t)o->stack.count > o->limit && !is_free_to_place(o, instr))
            continue;
        VEC_EACH (member, o->stack)
            if (!is_placed(o, *member))
                place(o, *member);
        for (uint32_t i = from; i < at; i++)
            pressure[i] += o->live - before;
        highest += o->live - before;
    }
    o->stack.count = 0;
}

static void group_selects(Orderer *o)
{
    int32_t *pressure = ARENA_NEW(o->scratch, int32_t, o->list.count);
    start_over(o);
    for (uint32_t i = 0; i < o->list.count; i++) {
        place(o, o->list.items[i]);
        pressure[i] = o->live;
    }
    start_over(o);
    VEC_EACH (instr, o->list) {
        if (is_placed(o, *instr))
            continue;
        place(o, *instr);
        if ((*instr)->op == IR_SELECT)
            hoist_selects(o, *instr, pressure);
    }
    o->stack.count = 0;
    adopt(o);
}

/* Whether r5 or the uniform port could serve its users directly, were it made just before them. */
static bool is_fleeting(const Orderer *o, IrValue instr)
{
    return (instr->op == IR_BROADCAST || instr->op == IR_STREAM_NEXT) && o->of[instr->id].uses;
}

/* The users that can go now, each with whatever then frees its result. */
static void serve_users(Orderer *o, IrValue broadcast)
{
    uint32_t first = o->stack.count;
    int32_t live_before = o->live;
    for (uint32_t at = o->of[broadcast->id].first_user; at; at = o->users.items[at - 1].next)
        VEC_PUSH(o->scratch, o->stack, o->users.items[at - 1].user);
    while (o->stack.count > first) {
        IrValue user = o->stack.items[--o->stack.count];
        if (is_placed(o, user) || !is_movable(user) || user->type != IR_WORD || user->op == IR_SELECT ||
            is_fleeting(o, user) || deepest_missing(o, user) ||
            (o->live >= o->limit && o->live > live_before))
            continue;
        place(o, user);
        uint32_t only = o->of[user->id].uses == 1 ? o->of[user->id].first_user : 0;
        IrValue follower = only ? o->users.items[only - 1].user : NULL;
        if (follower && follower->op != IR_SELECT && !is_fleeting(o, follower) &&
            is_free_to_place(o, follower))
            place(o, follower);
    }
}

static void read_stream_up_to(Orderer *o, uint32_t index)
{
    while (o->first_unread < o->unread.count && o->of[o->unread.items[o->first_unread]->id].index <= index)
        place(o, o->unread.items[o->first_unread++]);
}

static void place_late(Orderer *o, IrValue instr)
{
    for (uint32_t i = 0; i < instr->src_count; i++) {
        IrValue operand = instr->src[i];
        if (is_placed(o, operand))
            continue;
        if (operand->op == IR_STREAM_NEXT) {
            read_stream_up_to(o, o->of[operand->id].index);
        } else {
            place_late(o, operand);
            serve_users(o, operand);
        }
    }
    if (!is_placed(o, instr))
        place(o, instr);
}

static void gather_fleeting_users(Orderer *o)
{
    link_users(o, true);
    start_over(o);
    o->unread.count = o->first_unread = 0;
    VEC_EACH (each, o->list) {
        IrValue instr = *each;
        if (!is_movable(instr) && instr->op != IR_TMU_REQUEST && instr->op != IR_TMU_RECEIVE &&
            instr->op != IR_STREAM_NEXT)
            read_stream_up_to(o, UINT32_MAX);
        if (instr->op == IR_STREAM_NEXT)
            VEC_PUSH(o->scratch, o->unread, instr);
        else if (!is_fleeting(o, instr) || !is_placed(o, instr->src[0]) || !is_placed(o, instr->src[1]))
            place_late(o, instr);
    }
    read_stream_up_to(o, UINT32_MAX);
    link_users(o, false);
    adopt(o);
}

/* A call and the block's end stay last. */
static void order_block(Orderer *o, IrBlock *block)
{
    IrInstr *end = block->last->prev && block->last->prev->op == IR_CALL ? block->last->prev : block->last;
    o->block = block;
    o->list.count = 0;
    uint32_t selects = 0;
    bool has_fleeting = false;
    for (IrInstr *instr = block->first; instr != end; instr = instr->next) {
        selects += instr->op == IR_SELECT;
        has_fleeting |= instr->op == IR_BROADCAST || instr->op == IR_STREAM_NEXT;
        if (instr->op != IR_PHI)
            VEC_PUSH(o->scratch, o->list, instr);
    }
    start_over(o);
    VEC_EACH (instr, o->list)
        place(o, *instr);
    if (o->peak > o->limit)
        lower_pressure(o);
    if (has_fleeting)
        gather_fleeting_users(o);
    if (selects > 2)
        group_selects(o);
    VEC_EACH (instr, o->list) {
        ir_remove(*instr);
        ir_insert(*instr, block, end);
    }
}

void order_operations(MachineFunction *machine)
{
    IrFunction *fn = machine->ir;
    Arena scratch = {0};
    uint32_t registers = machine_register_count(machine);
    Orderer o = {.scratch = &scratch,
                 .of = ARENA_NEW(&scratch, Note, fn->value_count),
                 .limit = (int32_t)(registers - registers / SPARE_REGISTERS)};
    int32_t *live_in = measure_lives(&o, fn);
    IR_EACH_BLOCK (block, fn) {
        o.live_in = live_in[block->index];
        order_block(&o, block);
    }
    arena_free(&scratch);
}
