/* Where spilled values live, and the code that reaches them.
 *
 * The most used get the cheapest places: a lane of a reserved register for a uniform value, and otherwise one
 * of this QPU's VPM rows. The rest go to RAM, through the last row. The first lanes hold the address of that
 * RAM, and then the setup words.
 */
#include "regalloc/spiller.h"

#include "qpu/setup_words.h"

#include <string.h>

enum {
    ROW_BYTES = 4 * QPU_LANES,
    CALENDAR_WORDS = 64,
    MOST_ROWS = 8,
    DMA_SETUPS = 2,
};

typedef enum { IN_RAM, IN_LANE, IN_ROW } Medium;

typedef struct {
    Medium medium;
    uint32_t index;
} Slot;

/* When a slot is taken, with one bit for a run of positions. */
typedef struct {
    uint64_t taken[CALENDAR_WORDS];
} Calendar;

typedef struct {
    uint64_t key;
    uint32_t value;
} Ranked;

typedef struct {
    Spiller *spiller;
    MachineFunction *fn;
    Slot *slots; /* by value */
    VEC(Ranked) stored;
    uint32_t rows_used, staging_row, ram_rows; /* rows count from the first after the kernel's own */
    uint32_t setup_count;                      /* words kept in the lanes after lane 0 */
    MachineOps out;
    IrLocation at;
    uint32_t frequency; /* of the block at hand */
} Storage;

/* A spilled phi's next value is stored straight into the phi's place. */
static uint32_t place_owner(const Spiller *spiller, uint32_t value)
{
    const Life *life = &spiller->lives[value];
    return life->twin && life->definition && life->spilled ? life->twin : value;
}

static int by_key(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->value > b->value ? 1 : -1;
}

static bool book(const Spiller *spiller, Calendar *calendar, const Life *life)
{
    uint32_t run = spiller->position_count / (64 * CALENDAR_WORDS) + 1;
    uint32_t first = life->start / run, last = life->end / run;
    for (int booking = 0; booking < 2; booking++)
        for (uint32_t word = first / 64; word <= last / 64; word++) {
            uint64_t bits = UINT64_MAX << (word == first / 64 ? first % 64 : 0) &
                            UINT64_MAX >> (word == last / 64 ? 63 - last % 64 : 0);
            if (booking)
                calendar->taken[word] |= bits;
            else if (calendar->taken[word] & bits)
                return false;
        }
    return true;
}

/* Returns whether nothing is left for RAM. */
static bool place_on_chip(Storage *s, uint32_t rows)
{
    const Spiller *spiller = s->spiller;
    uint32_t lanes = spiller->lane_registers * QPU_LANES;
    Calendar *calendars = ARENA_NEW(spiller->scratch, Calendar, lanes + rows);
    bool all = true;
    VEC_EACH (each, s->stored) {
        uint32_t index = s->fn->values.items[each->value].uniform ? 1 + s->setup_count : lanes;
        while (index < lanes + rows && !book(spiller, &calendars[index], &spiller->lives[each->value]))
            index++;
        s->slots[each->value] = index < lanes          ? (Slot){IN_LANE, index}
                                : index < lanes + rows ? (Slot){IN_ROW, index - lanes}
                                                       : (Slot){IN_RAM, 0};
        all &= index < lanes + rows;
        s->rows_used = max_u32(s->rows_used, index < lanes ? 0 : min_u32(index - lanes + 1, rows));
    }
    return all;
}

/* Sweeps over the starts and ends of lives, reusing rows. */
static void place_in_ram(Storage *s)
{
    Arena *scratch = s->spiller->scratch;
    VEC(Ranked) events = {0};
    ValueList free_rows = {0};
    VEC_EACH (each, s->stored)
        if (s->slots[each->value].medium == IN_RAM) {
            const Life *life = &s->spiller->lives[each->value];
            VEC_PUSH(scratch, events, (Ranked){2ULL * life->start, each->value});
            VEC_PUSH(scratch, events, (Ranked){2ULL * life->end + 1, each->value});
        }
    if (events.count)
        qsort(events.items, events.count, sizeof(Ranked), by_key);
    VEC_EACH (event, events) {
        uint32_t *row = &s->slots[event->value].index;
        if (event->key & 1)
            VEC_PUSH(scratch, free_rows, *row);
        else
            *row = free_rows.count ? free_rows.items[--free_rows.count] : s->ram_rows++;
    }
}

static void place_values(Storage *s)
{
    const Spiller *spiller = s->spiller;
    const IrFunction *ir = s->fn->ir;
    assert(spiller->lane_registers && ir->vpm_rows > ir->staging_rows && "spills have a register and a row");
    qsort(s->stored.items, s->stored.count, sizeof(Ranked), by_key);
    uint32_t rows = min_u32(ir->vpm_rows - ir->staging_rows, MOST_ROWS);
    /* Each row's setup word takes a lane, which may push another value into a row. */
    while (place_on_chip(s, rows)) {
        if (s->setup_count >= s->rows_used)
            return;
        s->setup_count = s->rows_used;
    }
    s->setup_count = rows + DMA_SETUPS;
    s->staging_row = rows - 1;
    place_on_chip(s, rows - 1);
    place_in_ram(s);
}

static void emit(Storage *s, MachineOp op)
{
    op.at = s->at;
    VEC_PUSH(s->spiller->scratch, s->out, op);
}

static Operand temporary(Storage *s, MachineOp op)
{
    op.dst = machine_new_value(s->fn, false);
    emit(s, op);
    return value_operand(op.dst);
}

static MachineOp plus(Storage *s, Operand base, uint32_t bits)
{
    return machine_alu(QPU_ADD, base, temporary(s, machine_load(bits)));
}

/* The first slots are the first lanes of each register, which are the quickest to read. */
static uint32_t lane_of(const Storage *s, Slot slot)
{
    return slot.index / s->spiller->lane_registers;
}

static Operand register_of(const Storage *s, Slot slot)
{
    return port_operand(OPERAND_PORT_A, FIRST_LANE_REGISTER - slot.index % s->spiller->lane_registers);
}

/* -1 in the given lanes, and 0 in the others. */
static MachineOp lane_mask(uint32_t lanes)
{
    MachineOp op = machine_load(lanes << QPU_LANES | lanes);
    op.load_mode = QPU_LOAD_SIGNED_LANES;
    return op;
}

static void write_lane(Storage *s, Slot slot, Operand value, bool flags_are_live)
{
    uint32_t lane = 1U << lane_of(s, slot);
    Operand reg = register_of(s, slot);
    MachineOp write = machine_move(value);
    if (flags_are_live) {
        Operand fresh = temporary(s, machine_alu(QPU_AND, value, temporary(s, lane_mask(lane))));
        Operand kept = temporary(s, machine_alu(QPU_AND, reg, temporary(s, lane_mask(lane ^ 0xffff))));
        write = machine_alu(QPU_OR, fresh, kept);
    } else {
        MachineOp test = lane_mask(lane);
        test.sets_flags = true;
        emit(s, test);
        write.cond = QPU_IF_NZ;
    }
    emit(s, machine_to_port(write, reg.n, IN_A));
}

/* Straight from a register file, a rotation reaches only the first four lanes. */
static MachineOp to_lane_zero(Storage *s, Slot slot)
{
    uint32_t lane = lane_of(s, slot);
    MachineOp op = machine_move(register_of(s, slot));
    if (lane) {
        op = machine_alu(QPU_V8MIN, lane < 4 ? op.src[0] : temporary(s, op), (Operand){0});
        op.rotation = (uint8_t)(QPU_ROTATE_BY_R5 + QPU_LANES - lane);
    }
    return op;
}

/* The words for the VDR and the VDW follow those of the rows. */
static void write_setup(Storage *s, uint32_t word, unsigned side)
{
    emit(s, machine_to_port(to_lane_zero(s, (Slot){IN_LANE, 1 + word}), QPU_WRITE_SETUP, side));
}

static void write_row(Storage *s, uint32_t row, Operand value)
{
    write_setup(s, row, IN_B);
    emit(s, machine_to_port(machine_move(value), QPU_WRITE_VPM, IN_FILES));
}

static MachineOp read_row(Storage *s, uint32_t row)
{
    write_setup(s, row, IN_A);
    return machine_move(port_operand(OPERAND_PORT_ANY, QPU_READ_VPM));
}

static void start_dma(Storage *s, unsigned side, uint32_t ram_row)
{
    s->fn->result.weighted_transfers += s->frequency;
    write_setup(s, s->staging_row + (side == IN_A ? 1 : 2), side);
    MachineOp address = plus(s, port_operand(OPERAND_PORT_A, FIRST_LANE_REGISTER), ram_row * ROW_BYTES);
    emit(s, machine_to_port(address, QPU_WRITE_DMA_ADDRESS, side));
}

static Operand setup_word(Storage *s, uint32_t word)
{
    uint32_t first_row = s->fn->ir->staging_rows;
    Operand own_rows = port_operand(OPERAND_PORT_B, ROUTINE_VPM_ROW_B);
    if (!s->ram_rows || word <= s->staging_row)
        return temporary(s, plus(s, own_rows, qpu_vpm_setup(0) + first_row + word));
    bool loads = word == s->staging_row + 1;
    uint32_t shift = loads ? QPU_VDR_ROW_SHIFT : QPU_VDW_ROW_SHIFT;
    uint32_t rest = (loads ? qpu_vdr_setup(1, QPU_LANES, 0) : qpu_vdw_setup(1, QPU_LANES, 0, true)) >> shift;
    Operand unshifted = temporary(s, plus(s, own_rows, rest + first_row + s->staging_row));
    return temporary(s, machine_alu(QPU_SHL, unshifted, small_operand(shift)));
}

static void store(Storage *s, uint32_t owner, Operand value, bool flags_are_live)
{
    Slot slot = s->slots[place_owner(s->spiller, owner)];
    if (value.kind == OPERAND_CONSTANT)
        value = temporary(s, machine_constant(value.n));
    if (slot.medium == IN_LANE) {
        write_lane(s, slot, value, flags_are_live);
    } else if (slot.medium == IN_ROW) {
        ir_remark(s->fn->ir, s->at, "a value is spilled to the VPM");
        write_row(s, slot.index, value);
    } else {
        ir_remark(s->fn->ir, s->at, "a value is spilled to RAM");
        emit(s, machine_wait(OPERAND_PORT_B));
        write_row(s, s->staging_row, value);
        start_dma(s, IN_B, slot.index);
    }
}

static void load(Storage *s, uint32_t owner, uint32_t dst)
{
    Slot slot = s->slots[place_owner(s->spiller, owner)];
    if (slot.medium == IN_RAM) {
        emit(s, machine_wait(OPERAND_PORT_B));
        start_dma(s, IN_A, slot.index);
        emit(s, machine_wait(OPERAND_PORT_A));
    }
    MachineOp op = slot.medium == IN_LANE ? machine_to_port(to_lane_zero(s, slot), QPU_WRITE_R5, IN_B)
                                          : read_row(s, slot.medium == IN_ROW ? slot.index : s->staging_row);
    op.dst = dst;
    emit(s, op);
}

/* The spill area's address is the first input, and gives the lanes a defined start. */
static void fill_lane_registers(Storage *s)
{
    MachineFunction *fn = s->fn;
    VEC_PUSH(fn->arena, fn->inputs, 0);
    memmove(fn->inputs.items + 1, fn->inputs.items, (fn->inputs.count - 1) * sizeof(uint32_t));
    fn->inputs.items[0] = VARIANT_INPUT(INPUT_SPILL_AREA, 0);
    Operand area = temporary(s, machine_move(port_operand(OPERAND_PORT_ANY, QPU_READ_UNIFORM)));
    for (uint32_t i = 0; i < s->spiller->lane_registers; i++)
        emit(s, machine_to_port(machine_move(area), FIRST_LANE_REGISTER - i, IN_A));
    for (uint32_t word = 0; word < s->setup_count; word++)
        write_lane(s, (Slot){IN_LANE, 1 + word}, setup_word(s, word), false);
}

static void expand_block(Storage *s, MachineBlock *block)
{
    const Spiller *spiller = s->spiller;
    bool *flags_live_after = ARENA_NEW(spiller->scratch, bool, block->ops.count);
    for (uint32_t i = block->ops.count; --i;) {
        const MachineOp *op = &block->ops.items[i];
        flags_live_after[i - 1] = machine_reads_flags(op) || (flags_live_after[i] && !op->sets_flags);
    }
    s->out.count = 0;
    s->frequency = block->frequency;
    for (uint32_t i = 0; i < block->ops.count; i++) {
        const MachineOp *op = &block->ops.items[i];
        s->at = op->at;
        /* Routines expect the staging row to be at rest. */
        if (s->ram_rows && (op->kind == OP_CALL || op->kind == OP_RETURN))
            emit(s, machine_wait(OPERAND_PORT_B));
        if (op->kind == OP_SPILL)
            store(s, op->imm, op->src[0], flags_live_after[i]);
        else if (op->kind == OP_RELOAD)
            load(s, op->imm, op->dst);
        else
            emit(s, *op);
        if (op->port == ROUTINE_VPM_ROW_B && op->side == IN_B)
            fill_lane_registers(s);
        if (op->dst < spiller->life_count && spiller->lives[op->dst].stored)
            store(s, op->dst, value_operand(op->dst), flags_live_after[i]);
    }
    machine_set_ops(s->fn, block, s->out);
}

void store_spills(Spiller *spiller)
{
    MachineFunction *fn = spiller->fn;
    Storage s = {
        .spiller = spiller, .fn = fn, .slots = ARENA_NEW(spiller->scratch, Slot, spiller->life_count)};
    for (uint32_t value = 1; value < spiller->life_count; value++) {
        const Life *life = &spiller->lives[value];
        if (life->stored && place_owner(spiller, value) == value)
            VEC_PUSH(spiller->scratch, s.stored, (Ranked){~(life->traffic + life->block->frequency), value});
    }
    if (!s.stored.count)
        return;
    place_values(&s);
    EACH_BLOCK (block, fn)
        expand_block(&s, block);
    fn->result.spill_bytes = s.ram_rows * ROW_BYTES;
    VEC_EACH (each, s.stored)
        fn->result.spilled_values += s.slots[each->value].medium != IN_LANE;
}
