/* Decides which values keep a register for their whole life.
 *
 * One sweep holds the pressure under the limit by spilling the value that is used least for the length that
 * it has left. Constants start out spilled.
 */
#include "regalloc/spiller.h"

#include "ir/cfg.h"

static void note_use(Spiller *spiller, uint32_t value, const MachineBlock *block, uint32_t position)
{
    Life *life = &spiller->lives[value];
    life->weight += block->frequency;
    if (life->block && life->block != block) {
        life->global = true;
        for (const IrLoop *loop = block->ir->loop; loop && !ir_loop_contains(loop, life->block->ir);
             loop = loop->parent)
            position = end_position(spiller, loop->end - 1);
    }
    life->end = max_u32(life->end, position);
}

/* A loop's phi may already hold its next value when the back edge's operands are reloaded. */
static bool outlasts(const Spiller *spiller, const Life *operand, const Life *result)
{
    if (!operand->definition && machine_is_header(operand->block) &&
        result->end >= end_position(spiller, ir_latch(operand->block->ir->loop)->index))
        return false;
    return operand->end >= result->end;
}

/* From constants, and from values that live at least as long anyway. Those are not themselves recomputed from
 * others, which bounds the registers that a reload needs. */
static void find_recomputable(Spiller *spiller, const MachineOp *op)
{
    Life *life = &spiller->lives[op->dst];
    bool derived = false;
    if (!op->dst || op->is_split || op->kind != OP_ALU || op->cond != QPU_ALWAYS || op->port ||
        op->rotation || machine_units(op))
        return;
    EACH_USE (use, op) {
        const Life *operand = &spiller->lives[use->n];
        if (use->unpack || (operand->block && (operand->derived || !outlasts(spiller, operand, life))))
            return;
        derived |= operand->block != NULL;
    }
    life->recomputable = true;
    life->derived = derived;
}

static void measure_block(Spiller *spiller, const MachineBlock *block)
{
    uint32_t position = spiller->block_start[block->ir->index];
    VEC_EACH (phi, block->phis)
        spiller->lives[phi->dst] =
            (Life){position, position, block, .weight = block->frequency, .global = true};
    VEC_EACH (op, block->ops) {
        position++;
        EACH_USE (use, op)
            note_use(spiller, use->n, block, position);
        if (op->dst)
            spiller->lives[op->dst] = (Life){position, position, block, op, .weight = block->frequency};
    }
    const MachineBlock *join = machine_phi_block(spiller->fn, block);
    if (join)
        VEC_EACH (phi, join->phis)
            if (phi->src[block->pred_index].kind == OPERAND_VALUE)
                note_use(spiller, phi->src[block->pred_index].n, block, position);
}

static void find_twins(Spiller *spiller, const MachineBlock *header)
{
    VEC_EACH (phi, header->phis) {
        Operand operand = phi->src[1];
        if (operand.kind != OPERAND_VALUE)
            continue;
        Life *own = &spiller->lives[phi->dst], *next = &spiller->lives[operand.n];
        const MachineValue *values = spiller->fn->values.items;
        if (next->definition && !next->recomputable && !next->twin &&
            next->block->ir->loop == header->ir->loop && own->end <= next->start &&
            values[phi->dst].uniform == values[operand.n].uniform) {
            own->twin = operand.n;
            next->twin = phi->dst;
        }
    }
}

static void measure_lives(Spiller *spiller)
{
    MachineFunction *fn = spiller->fn;
    uint32_t phi_count = 0;
    spiller->block_start = ARENA_NEW(spiller->scratch, uint32_t, fn->block_count + 1);
    for (uint32_t i = 0; i < fn->block_count; i++) {
        spiller->block_start[i + 1] = spiller->block_start[i] + 1 + fn->blocks[i].ops.count;
        phi_count += fn->blocks[i].phis.count;
    }
    spiller->position_count = spiller->block_start[fn->block_count];
    /* A loop's phi may need a copy on the back edge. */
    spiller->life_count = fn->values.count;
    spiller->lives = ARENA_NEW(spiller->scratch, Life, fn->values.count + phi_count);
    for (uint32_t value = 1; value < fn->values.count; value++)
        spiller->lives[value].recomputable = spiller->lives[value].spilled =
            fn->values.items[value].is_constant;
    EACH_BLOCK (block, fn)
        measure_block(spiller, block);
    EACH_BLOCK (block, fn)
        VEC_EACH (op, block->ops)
            find_recomputable(spiller, op);
    VEC_EACH (loop, fn->ir->loops)
        find_twins(spiller, machine_block(fn, (*loop)->header));
}

uint32_t *count_live(const Spiller *spiller, bool (*counts)(const Spiller *, uint32_t value))
{
    uint32_t *live = ARENA_NEW(spiller->scratch, uint32_t, spiller->position_count);
    for (uint32_t value = 1; value < spiller->life_count; value++)
        if (counts(spiller, value)) {
            live[spiller->lives[value].start]++;
            live[spiller->lives[value].end]--;
        }
    for (uint32_t i = 1; i < spiller->position_count; i++)
        live[i] += live[i - 1];
    return live;
}

bool has_register(const Spiller *spiller, uint32_t value)
{
    return !spiller->lives[value].spilled;
}

bool fits_in_a_lane(const Spiller *spiller, uint32_t value)
{
    return !spiller->lives[value].recomputable && spiller->fn->values.items[value].uniform;
}

static void reserve_lane_registers(Spiller *spiller, uint32_t count)
{
    MachineFunction *fn = spiller->fn;
    spiller->lane_registers = count;
    spiller->registers -= count;
    for (uint32_t i = 0; i < count; i++)
        fn->usable &= ~(1ULL << (31 - __builtin_clz((uint32_t)fn->usable)));
}

static uint32_t room_wanted(const Spiller *spiller, const IrLoop *loop)
{
    enum { MOST_CONSTANTS = 12 };
    uint32_t constants = 0;
    if (loop->has_children || !loop->parent || loop->header->cold)
        return 0;
    for (uint32_t index = loop->header->index; index < loop->end; index++)
        VEC_EACH (op, spiller->fn->blocks[index].ops)
            EACH_USE (use, op) {
                Life *life = &spiller->lives[use->n];
                constants += life->counted_in != loop && !life->block && spiller->fn->blocks[index].frequency;
                life->counted_in = loop;
            }
    return min_u32(constants, MOST_CONSTANTS) + 2 * spare_registers(spiller);
}

/* Returns the room that is wanted at each position. */
static uint32_t *measure_loop_needs(Spiller *spiller, const uint32_t *live)
{
    uint32_t *room = ARENA_NEW(spiller->scratch, uint32_t, spiller->position_count);
    spiller->needs = ARENA_NEW(spiller->scratch, LoopNeeds, spiller->fn->block_count);
    VEC_EACH (each, spiller->fn->ir->loops) {
        const IrLoop *loop = *each;
        LoopNeeds *needs = &spiller->needs[loop->header->index];
        uint32_t start = spiller->block_start[loop->header->index];
        needs->room = room_wanted(spiller, loop);
        for (uint32_t i = start; needs->room && i < spiller->block_start[loop->end]; i++) {
            room[i] = needs->room;
            needs->growth = max_u32(needs->growth, live[i] - min_u32(live[i], live[start]));
        }
    }
    return room;
}

/* At least one if anything may go to memory, since the spill area's address takes a lane. */
static uint32_t lane_registers_wanted(Spiller *spiller)
{
    uint32_t *live = count_live(spiller, has_register), *uniform = count_live(spiller, fits_in_a_lane);
    uint32_t *room = measure_loop_needs(spiller, live), lanes = 0;
    for (uint32_t i = 0; i < spiller->position_count; i++) {
        uint32_t wanted = live[i] + OPERAND_COUNT + room[i];
        if (wanted >= spiller->registers)
            lanes = max_u32(lanes, 1 + min_u32(uniform[i], wanted + OPERAND_COUNT - spiller->registers));
    }
    return min_u32((lanes + QPU_LANES - 1) / QPU_LANES, spiller->registers / 8);
}

typedef struct {
    Spiller *spiller;
    uint32_t active[2 * QPU_FILE_REGISTERS], count;
    uint32_t limit, position, lanes_left;
} Sweep;

/* What spilling a value costs for each position that it frees. */
static uint64_t spill_cost(const Sweep *sweep, uint32_t value)
{
    enum { RECOMPUTE_COST = 2, LANE_COST = 3, MEMORY_COST = 48 };
    const Spiller *spiller = sweep->spiller;
    const Life *life = &spiller->lives[value];
    uint64_t cost = (life->weight + 1) * (life->recomputable               ? RECOMPUTE_COST
                                          : fits_in_a_lane(spiller, value) ? LANE_COST
                                                                           : MEMORY_COST);
    return 1 + (cost << 16) / (life->end - sweep->position + 1);
}

static void mark_spilled(Spiller *spiller, uint32_t value)
{
    spiller->lives[value].spilled = true;
    if (spiller->lives[value].twin)
        spiller->lives[spiller->lives[value].twin].spilled = true;
}

static void spill_until(Sweep *sweep, uint32_t limit, const MachineOp *user)
{
    while (sweep->count > limit) {
        uint32_t victim = 0;
        uint64_t least = UINT64_MAX;
        for (uint32_t i = 0; i < sweep->count; i++) {
            uint64_t cost = spill_cost(sweep, sweep->active[i]);
            if (cost < least && !(user && machine_uses(user, sweep->active[i]))) {
                least = cost;
                victim = i;
            }
        }
        mark_spilled(sweep->spiller, sweep->active[victim]);
        sweep->active[victim] = sweep->active[--sweep->count];
    }
}

static void expire(Sweep *sweep)
{
    for (uint32_t i = sweep->count; i--;)
        if (sweep->spiller->lives[sweep->active[i]].end <= sweep->position)
            sweep->active[i] = sweep->active[--sweep->count];
}

static void activate(Sweep *sweep, uint32_t value)
{
    const Life *life = &sweep->spiller->lives[value];
    if (!life->spilled && life->end > sweep->position) {
        sweep->active[sweep->count++] = value;
        spill_until(sweep, sweep->limit, NULL);
    }
}

uint32_t reloads_of(const Spiller *spiller, const MachineOp *op)
{
    uint32_t count = 0;
    EACH_USE (use, op)
        count += spiller->lives[use->n].spilled;
    return count;
}

bool reloads_for_phi(const Spiller *spiller, const MachinePhi *phi, const MachineBlock *pred)
{
    Operand operand = phi->src[pred->pred_index];
    return !spiller->lives[phi->dst].spilled && operand.kind == OPERAND_VALUE &&
           spiller->lives[operand.n].spilled;
}

/* The operands of phis that have registers must all be in registers at once. */
static void fit_phi_operands(Sweep *sweep, const MachineBlock *block, const MachineBlock *join)
{
    Spiller *spiller = sweep->spiller;
    uint32_t needed = sweep->count;
    VEC_EACH (phi, join->phis) {
        if (!reloads_for_phi(spiller, phi, block))
            continue;
        if (needed < sweep->limit)
            needed++;
        else
            mark_spilled(spiller, phi->dst);
    }
}

/* How many values the loop would have to fetch from memory on every turn. */
static uint32_t count_fetched(const Spiller *spiller, const IrLoop *loop)
{
    uint32_t count = 0;
    for (uint32_t index = loop->header->index; index < loop->end; index++)
        VEC_EACH (op, spiller->fn->blocks[index].ops)
            EACH_USE (use, op) {
                Life *life = &spiller->lives[use->n];
                bool fetched =
                    life->spilled && !life->recomputable && !ir_loop_contains(loop, life->block->ir);
                count += fetched && life->counted_in != loop && spiller->fn->blocks[index].frequency;
                life->counted_in = loop;
            }
    return count;
}

/* Spills the active value that is used least, if that is less than once a turn. */
static bool spill_idlest(Sweep *sweep, const MachineBlock *header, bool only_cheap)
{
    Spiller *spiller = sweep->spiller;
    uint32_t victim = 0;
    uint64_t least = header->frequency;
    for (uint32_t i = 0; i < sweep->count; i++) {
        const Life *life = &spiller->lives[sweep->active[i]];
        bool cheap = life->recomputable || (sweep->lanes_left && fits_in_a_lane(spiller, sweep->active[i]));
        if (life->weight < least && (cheap || !only_cheap) && life->block != header) {
            least = life->weight;
            victim = i;
        }
    }
    if (least == header->frequency)
        return false;
    sweep->lanes_left -= sweep->lanes_left && fits_in_a_lane(spiller, sweep->active[victim]);
    mark_spilled(spiller, sweep->active[victim]);
    sweep->active[victim] = sweep->active[--sweep->count];
    return true;
}

/* Values that only pass through an inner loop make way for it: cheap ones for all that it wants, and any for
 * what it would otherwise fetch. */
static void make_room_for_loop(Sweep *sweep, const MachineBlock *header)
{
    const Spiller *spiller = sweep->spiller;
    LoopNeeds needs = spiller->needs[header->ir->index];
    if (!needs.room || !spiller->lane_registers)
        return;
    uint32_t fetched = count_fetched(spiller, header->ir->loop), growth = needs.growth + fetched;
    while (sweep->count + growth + needs.room > sweep->limit && spill_idlest(sweep, header, true))
        continue;
    while (fetched && sweep->count + growth + spare_registers(spiller) + 2 > sweep->limit &&
           spill_idlest(sweep, header, false))
        continue;
}

static void sweep_block(Sweep *sweep, const MachineBlock *block)
{
    Spiller *spiller = sweep->spiller;
    sweep->position = spiller->block_start[block->ir->index];
    expire(sweep);
    VEC_EACH (phi, block->phis)
        activate(sweep, phi->dst);
    make_room_for_loop(sweep, block);
    VEC_EACH (op, block->ops) {
        sweep->position++;
        spill_until(sweep, sweep->limit - reloads_of(spiller, op), op);
        if (op->dst || op->kind < OP_JUMP)
            expire(sweep);
        if (op->dst)
            activate(sweep, op->dst);
    }
    const MachineBlock *join = machine_phi_block(spiller->fn, block);
    if (join)
        fit_phi_operands(sweep, block, join);
}

static bool keeps_register_between_blocks(const Spiller *spiller, uint32_t value)
{
    return spiller->lives[value].global && has_register(spiller, value);
}

void plan_spills(Spiller *spiller)
{
    measure_lives(spiller);

    reserve_lane_registers(spiller, lane_registers_wanted(spiller));
    if (spiller->lane_registers) {
        split_at_exits(spiller);
        measure_lives(spiller);
    }
    /* One register stays free for a spilled value's definition. */
    Sweep sweep = {.spiller = spiller,
                   .limit = spiller->registers - 1,
                   .lanes_left = spiller->lane_registers * (QPU_LANES - 4)};
    EACH_BLOCK (block, spiller->fn)
        sweep_block(&sweep, block);
    hoist_reloads(spiller);
    spiller->residents = count_live(spiller, keeps_register_between_blocks);
}
