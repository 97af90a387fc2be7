/* What may share an instruction, and how it is then encoded. */
#include "codegen/bundle.h"

const MachineOp bundle_copy = {.kind = OP_ALU,
                               .add_op = QPU_OR,
                               .mul_op = QPU_V8MIN,
                               .cond = QPU_ALWAYS,
                               .src = {{.kind = OPERAND_VALUE}}};

static bool takes_signal(const MachineOp *op)
{
    return op->rotation || op->src[0].kind == OPERAND_SMALL || op->src[1].kind == OPERAND_SMALL;
}

/* The mul ALU sets the flags only when the add ALU is idle, so it never does here. */
static bool fits_mul(const MachineOp *op)
{
    return (op->mul_op || op->kind == OP_LOAD) && !op->sets_flags;
}

static bool fits_add(const MachineOp *op)
{
    return op->add_op || op->kind == OP_LOAD;
}

static bool can_share(const MachineOp *a, const MachineOp *b)
{
    if (machine_units(a) & ~(unsigned)UNIT_STREAM && machine_units(b) & ~(unsigned)UNIT_STREAM)
        return false;
    if (a->kind == OP_LOAD || b->kind == OP_LOAD) {
        if (a->kind != b->kind || a->imm != b->imm || a->load_mode != b->load_mode)
            return false;
    } else if (a->kind == OP_RECEIVE || b->kind == OP_RECEIVE) {
        return !takes_signal(a) && !takes_signal(b);
    }
    return (fits_add(a) && fits_mul(b)) || (fits_mul(a) && fits_add(b));
}

bool bundle_has_room(const Bundle *bundle, const MachineOp *op)
{
    uint32_t alus = op->kind != OP_RECEIVE;
    for (uint32_t i = 0; i < bundle->count; i++)
        alus += bundle->items[i].op->kind != OP_RECEIVE;
    for (uint32_t i = 0; i < bundle->count && alus <= 2; i++)
        if (!can_share(bundle->items[i].op, op))
            return false;
    return alus <= 2;
}

static bool goes_on_mul(const Bundle *bundle, uint32_t index)
{
    const MachineOp *op = bundle->items[index].op;
    if (!fits_add(op) || !fits_mul(op))
        return !fits_add(op);
    for (uint32_t i = 0; i < bundle->count; i++) {
        const MachineOp *other = bundle->items[i].op;
        if (i != index && fits_add(other) && (!fits_mul(other) || i < index))
            return true;
    }
    return false;
}

/* What each read port carries: an address, with an unpack mode or the mark of a small immediate above it. */
typedef struct {
    uint32_t on[2];
    unsigned conflicts;
} Ports;

enum { PORT_IDLE = QPU_READ_NONE, PORT_DETAIL_SHIFT = 8, PORT_SMALL = 1 << PORT_DETAIL_SHIFT };

static QpuMux claim(Ports *ports, QpuSide side, uint32_t what)
{
    if (ports->on[side] == PORT_IDLE)
        ports->on[side] = what;
    ports->conflicts += ports->on[side] != what;
    return side == QPU_SIDE_A ? QPU_MUX_A : QPU_MUX_B;
}

static inline QpuMux read_register(Ports *ports, uint32_t reg, uint32_t unpack)
{
    if (reg >= REG_R0)
        return reg - REG_R0;
    return reg < REG_B0 ? claim(ports, QPU_SIDE_A, reg | unpack << PORT_DETAIL_SHIFT)
                        : claim(ports, QPU_SIDE_B, reg - REG_B0);
}

static inline QpuMux read_port(Ports *ports, Operand operand)
{
    if (operand.kind == OPERAND_SMALL)
        return claim(ports, QPU_SIDE_B, PORT_SMALL | operand.n);
    bool on_a = operand.kind == OPERAND_PORT_A;
    if (operand.kind == OPERAND_PORT_ANY)
        on_a = ports->on[QPU_SIDE_A] == operand.n ||
               (ports->on[QPU_SIDE_A] == PORT_IDLE && ports->on[QPU_SIDE_B] != operand.n);
    return claim(ports, on_a ? QPU_SIDE_A : QPU_SIDE_B, operand.n);
}

static inline Operand operand_of(const Bundle *bundle, uint32_t index, unsigned k)
{
    const MachineOp *op = bundle->items[index].op;
    return k && op->mul_factor && goes_on_mul(bundle, index) ? small_operand(op->mul_factor) : op->src[k];
}

/* Operands that either port can carry come last. `muxes` is by item and operand. */
static inline Ports read_operands(const Bundle *bundle, const Segment *segments, uint8_t muxes[][2])
{
    Ports ports = {{PORT_IDLE, PORT_IDLE}, 0};
    unsigned postponed = 0;
    for (uint32_t i = 0; i < bundle->count; i++) {
        const Issued *item = &bundle->items[i];
        if (item->op->rotation)
            claim(&ports, QPU_SIDE_B, PORT_SMALL | item->op->rotation);
        for (unsigned k = 0; k < 2; k++) {
            Operand operand = operand_of(bundle, i, k);
            if (operand.kind == OPERAND_VALUE)
                muxes[i][k] = (uint8_t)read_register(&ports, segments[item->src[k]].reg, operand.unpack);
            else if (operand.kind == OPERAND_PORT_ANY)
                postponed |= 1U << (2 * i + k);
            else if (operand.kind != OPERAND_NONE)
                muxes[i][k] = (uint8_t)read_port(&ports, operand);
        }
    }
    for (; postponed; postponed &= postponed - 1) {
        int at = __builtin_ctz(postponed);
        muxes[at / 2][at % 2] = (uint8_t)read_port(&ports, bundle->items[at / 2].op->src[at % 2]);
    }
    return ports;
}

/* IN_A, IN_B, or both if either side reaches its destination. */
static unsigned write_sides(const Issued *item, const Segment *segments)
{
    if (item->op->port)
        return item->op->side;
    uint32_t reg = item->dst ? segments[item->dst].reg : REG_R0;
    return reg == REG_R5 ? IN_B : reg >= REG_R0 ? IN_FILES : register_class(reg);
}

static bool writes(const Bundle *bundle, const Segment *segments, uint32_t reg)
{
    for (uint32_t i = 0; bundle && i < bundle->count; i++)
        if (bundle->items[i].dst && segments[bundle->items[i].dst].reg == reg)
            return true;
    return false;
}

unsigned bundle_conflicts(const Bundle *bundle, const Segment *segments)
{
    uint8_t muxes[BUNDLE_SIZE][2];
    unsigned conflicts = read_operands(bundle, segments, muxes).conflicts, earlier_sides = IN_FILES;
    for (uint32_t i = 0; i < bundle->count; i++) {
        const Issued *item = &bundle->items[i];
        unsigned sides = write_sides(item, segments);
        if (sides != IN_FILES) {
            conflicts += sides == earlier_sides;
            earlier_sides = sides;
        }
        for (unsigned k = 0; k < 2; k++) {
            if (!item->src[k])
                continue;
            uint32_t reg = segments[item->src[k]].reg;
            conflicts += !(register_class(reg) & machine_operand_class(item->op, k));
            conflicts += (reg < REG_R0 || item->op->rotation) && writes(bundle->before, segments, reg);
        }
    }
    return conflicts;
}

static uint8_t write_address(const Issued *item, const Segment *segments)
{
    if (item->op->port || !item->dst)
        return item->op->port ? item->op->port : QPU_WRITE_NONE;
    uint32_t reg = segments[item->dst].reg;
    return (uint8_t)(reg < REG_R0 ? reg % QPU_FILE_REGISTERS : QPU_WRITE_R0 + reg - REG_R0);
}

MachineInstr bundle_encode(const Bundle *bundle, const Segment *segments)
{
    uint8_t muxes[BUNDLE_SIZE][2] = {{0}};
    Ports ports = read_operands(bundle, segments, muxes);

    MachineInstr made = {.instr = qpu_nop()};
    QpuInstr *instr = &made.instr;
    instr->raddr_a = (uint8_t)ports.on[QPU_SIDE_A];
    instr->unpack = (uint8_t)(ports.on[QPU_SIDE_A] >> PORT_DETAIL_SHIFT);
    instr->raddr_b = (uint8_t)ports.on[QPU_SIDE_B];
    if (ports.on[QPU_SIDE_B] & PORT_SMALL)
        instr->sig = QPU_SIG_SMALL;
    for (uint32_t i = 0; i < bundle->count; i++) {
        const Issued *item = &bundle->items[i];
        const MachineOp *op = item->op;
        if (!made.at.line)
            made.at = op->at;
        if (op->kind == OP_RECEIVE) {
            instr->sig = op->imm ? QPU_SIG_LDTMU1 : QPU_SIG_LDTMU0;
            made.signal = op;
            continue;
        }
        if (op->kind == OP_LOAD) {
            instr->sig = QPU_SIG_LOAD;
            instr->immediate = op->imm;
            instr->load_mode = op->load_mode;
        }
        bool on_mul = goes_on_mul(bundle, i), unary = op->src[1].kind == OPERAND_NONE || op->rotation;
        *(on_mul ? &instr->mul : &instr->add) =
            (QpuAlu){on_mul ? op->mul_op : op->add_op, op->cond, write_address(item, segments), muxes[i][0],
                     muxes[i][!unary]};
        *(on_mul ? &made.mul : &made.add) = op == &bundle_copy ? NULL : op;
        instr->sf |= op->sets_flags;
        instr->ws |= write_sides(item, segments) == (on_mul ? IN_A : IN_B);
    }
    return made;
}
