/* Turns one instruction into steps. The two ALUs work at once, so their steps are ordered such that neither
 * sees the other's result; where that is impossible, both results wait in slots of their own. */
#include "emulator/block.h"

enum { NO_SLOT = 0xff };

typedef struct {
    const QpuAlu *alu;
    bool is_mul, is_used, sets_flags;
    unsigned waddr;
    uint8_t a, b;
    uint8_t dest; /* NO_SLOT unless it is a register */
    uint8_t result, spare;
} Half;

typedef struct {
    const QpuInstr *instr;
    Step *next;
    uint8_t operands[8]; /* the slot behind each QpuMux */
} Translator;

#define EMIT(t, ...) (*(t)->next++ = (Step){.kind = __VA_ARGS__})

static uint8_t read_port(Translator *t, unsigned raddr, QpuSide side)
{
    uint8_t port = (uint8_t)(SLOT_PORT_A + side);
    switch (raddr) {
    case QPU_READ_UNIFORM:
        if (side == QPU_SIDE_B && t->instr->raddr_a == QPU_READ_UNIFORM)
            return SLOT_PORT_A;
        EMIT(t, STEP_UNIFORM, .dest = port);
        return port;
    case QPU_READ_VPM: EMIT(t, STEP_VPM_READ, .dest = port); return port;
    case QPU_READ_NUMBER: return side == QPU_SIDE_A ? SLOT_LANE_NUMBER : SLOT_QPU_NUMBER;
    case QPU_READ_DMA_WAIT: EMIT(t, STEP_DMA_WAIT, .mode = (uint8_t)side); return SLOT_UNDEFINED;
    case QPU_READ_MUTEX: EMIT(t, STEP_MUTEX_ACQUIRE); return SLOT_UNDEFINED;
    default:
        return raddr < QPU_FILE_REGISTERS ? (uint8_t)(raddr + QPU_FILE_REGISTERS * side) : SLOT_UNDEFINED;
    }
}

static bool takes_float_from_a(const QpuAlu *alu)
{
    return (qpu_op_info[alu->op].traits & QPU_FLOAT_IN) && (alu->a == QPU_MUX_A || alu->b == QPU_MUX_A);
}

static void read_operands(Translator *t)
{
    const QpuInstr *instr = t->instr;
    for (int mux = 0; mux < QPU_MUX_A; mux++)
        t->operands[mux] = (uint8_t)(SLOT_R0 + mux);
    t->operands[QPU_MUX_A] = read_port(t, instr->raddr_a, QPU_SIDE_A);
    t->operands[QPU_MUX_B] =
        instr->sig == QPU_SIG_SMALL ? SLOT_SMALL + instr->raddr_b : read_port(t, instr->raddr_b, QPU_SIDE_B);
    if (instr->unpack) {
        uint8_t *source = &t->operands[instr->pm ? QPU_MUX_R4 : QPU_MUX_A];
        bool as_float = instr->pm || takes_float_from_a(&instr->add) || takes_float_from_a(&instr->mul);
        EMIT(t, STEP_UNPACK, instr->unpack, SLOT_UNPACKED, *source, .immediate = as_float);
        *source = SLOT_UNPACKED;
    }
}

static uint8_t register_slot(const QpuInstr *instr, const QpuAlu *alu, unsigned waddr)
{
    if (waddr < QPU_FILE_REGISTERS)
        return (uint8_t)(waddr + QPU_FILE_REGISTERS * qpu_write_side(instr, alu));
    return waddr <= QPU_WRITE_R3 ? (uint8_t)(SLOT_R0 + waddr - QPU_WRITE_R0) : NO_SLOT;
}

static Half half_of(const Translator *t, const QpuAlu *alu)
{
    const QpuInstr *instr = t->instr;
    Half half = {.alu = alu, .is_mul = alu == &instr->mul, .waddr = qpu_address_written(instr, alu)};
    bool loads = instr->sig == QPU_SIG_LOAD;
    bool flags_from_mul = !loads && instr->add.op == QPU_NOP;
    half.sets_flags =
        instr->sf && half.is_mul == flags_from_mul && alu->cond != QPU_NEVER && (loads || alu->op != QPU_NOP);
    half.is_used = half.sets_flags || half.waddr != QPU_WRITE_NONE;
    half.a = loads ? NO_SLOT : t->operands[alu->a];
    half.b = loads || qpu_op_info[alu->op].operands == 1 ? half.a : t->operands[alu->b];
    half.dest = register_slot(instr, alu, half.waddr);
    half.spare = half.is_mul ? SLOT_MUL_RESULT : SLOT_ADD_RESULT;
    return half;
}

static bool is_packed(const Translator *t, const Half *half)
{
    return t->instr->pack && half->alu == qpu_packed_alu(t->instr) && half->dest != NO_SLOT;
}

static bool is_rotated(const Translator *t, const Half *half)
{
    return half->is_mul && qpu_rotates(t->instr);
}

/* The slot that the result equals with no work, or NO_SLOT. */
static uint8_t trivial_result(const Half *half)
{
    if (half->a != half->b)
        return half->alu->op == QPU_OR && half->b == SLOT_SMALL ? half->a : NO_SLOT;
    switch (half->alu->op) {
    case QPU_OR:
    case QPU_AND:
    case QPU_MIN:
    case QPU_MAX:
    case QPU_V8MIN:
    case QPU_V8MAX: return half->a;
    case QPU_XOR:
    case QPU_SUB:
    case QPU_V8SUBS: return SLOT_SMALL;
    default: return NO_SLOT;
    }
}

/* Only r0-r3 rotate across all the lanes. */
static void rotate(Translator *t, uint8_t dest, uint8_t source)
{
    bool whole = source >= SLOT_R0 && source < SLOT_R4;
    EMIT(t, whole ? STEP_ROTATE : STEP_ROTATE_QUADS, (uint8_t)(t->instr->raddr_b - QPU_ROTATE_BY_R5), dest,
         source);
}

static void compute_carry(Translator *t, const Half *half, uint8_t dest)
{
    static const uint8_t steps[QPU_OP_COUNT] = {
        [QPU_FMIN] = STEP_CARRY_FLOAT_ABOVE,
        [QPU_FMAX] = STEP_CARRY_FLOAT_ABOVE,
        [QPU_FMINABS] = STEP_CARRY_MAGNITUDE_ABOVE,
        [QPU_FMAXABS] = STEP_CARRY_MAGNITUDE_ABOVE,
        [QPU_ADD] = STEP_CARRY_OUT,
        [QPU_SUB] = STEP_CARRY_BELOW,
        [QPU_MIN] = STEP_CARRY_ABOVE,
        [QPU_MAX] = STEP_CARRY_ABOVE,
        [QPU_SHR] = STEP_CARRY_RIGHT,
        [QPU_ASR] = STEP_CARRY_RIGHT,
        [QPU_SHL] = STEP_CARRY_LEFT,
    };
    if (half->is_mul || t->instr->sig == QPU_SIG_LOAD)
        EMIT(t, STEP_MOVE, .dest = dest, .a = SLOT_UNDEFINED);
    else if (steps[half->alu->op] && trivial_result(half) == NO_SLOT)
        EMIT(t, steps[half->alu->op], .dest = dest, .a = half->a, .b = half->b);
    else
        EMIT(t, STEP_MOVE, .dest = dest, .a = SLOT_SMALL);
}

static void compute_result(Translator *t, Half *half, bool may_skip_move)
{
    const QpuInstr *instr = t->instr;
    uint8_t op = half->alu->op, same = trivial_result(half);
    if (instr->sig == QPU_SIG_LOAD) {
        bool per_lane =
            instr->load_mode == QPU_LOAD_SIGNED_LANES || instr->load_mode == QPU_LOAD_UNSIGNED_LANES;
        EMIT(t, per_lane ? STEP_LANE_CONSTANTS : STEP_CONSTANT, instr->load_mode, half->result,
             .immediate = instr->immediate);
    } else if (same != NO_SLOT && is_rotated(t, half)) {
        rotate(t, half->result, same);
    } else if (same != NO_SLOT) {
        if (may_skip_move)
            half->result = same;
        else
            EMIT(t, STEP_MOVE, .dest = half->result, .a = same);
    } else if (is_rotated(t, half)) {
        rotate(t, SLOT_ROTATED_A, half->a);
        rotate(t, SLOT_ROTATED_B, half->b);
        EMIT(t, op, .dest = half->result, .a = SLOT_ROTATED_A, .b = SLOT_ROTATED_B);
    } else if (is_packed(t, half) && op == QPU_ADD && instr->pack == QPU_PACK_SATURATE) {
        EMIT(t, STEP_SATURATING_ADD, .dest = half->result, .a = half->a, .b = half->b);
    } else {
        EMIT(t, op, .dest = half->result, .a = half->a, .b = half->b);
        if (is_packed(t, half) && (op == QPU_ADD || op == QPU_SUB))
            EMIT(t, STEP_MARK_OVERFLOW, op, half->result, half->a, half->b);
    }
}

/* `alone`: the results may be written at once, since the other ALU has no more use for the old values. */
static void compute(Translator *t, Half *half, bool alone)
{
    bool direct = alone && half->alu->cond == QPU_ALWAYS && !is_packed(t, half);
    uint8_t carry = direct ? SLOT_CARRY : SLOT_NEW_CARRY;
    bool carry_from_result = !half->is_mul && (half->alu->op == QPU_FADD || half->alu->op == QPU_FSUB ||
                                               half->alu->op == QPU_ITOF);
    half->result = half->spare;
    if (direct && (half->dest != NO_SLOT || half->sets_flags))
        half->result = half->dest != NO_SLOT ? half->dest : SLOT_FLAGS;
    if (half->sets_flags && !carry_from_result)
        compute_carry(t, half, carry);
    compute_result(t, half, alone && half->result == half->spare && !half->sets_flags);
    if (half->sets_flags && carry_from_result)
        EMIT(t, STEP_CARRY_POSITIVE, .dest = carry, .a = half->result, .b = half->result);
    if (direct && half->result != SLOT_FLAGS && half->sets_flags)
        EMIT(t, STEP_MOVE, .dest = SLOT_FLAGS, .a = half->result);
    half->sets_flags &= !direct;
}

static void move_if(Translator *t, uint8_t cond, uint8_t dest, uint8_t source)
{
    if (dest != source)
        EMIT(t, cond == QPU_ALWAYS ? STEP_MOVE : STEP_MOVE_IF, cond, dest, source);
}

static void write_r5(Translator *t, const Half *half, const Step *first_step)
{
    Step *last = t->next - 1;
    if (qpu_write_side(t->instr, half->alu) == QPU_SIDE_A)
        EMIT(t, STEP_BROADCAST_QUADS, .dest = SLOT_R5, .a = half->result);
    else if (last >= first_step && last->kind == STEP_ROTATE && last->mode && last->dest == half->result &&
             !t->instr->sf)
        *last = (Step){STEP_BROADCAST, (uint8_t)(QPU_LANES - last->mode), SLOT_R5, .a = last->a};
    else
        EMIT(t, STEP_BROADCAST, 0, SLOT_R5, half->result);
}

static void write_port(Translator *t, const Half *half)
{
    uint8_t side = (uint8_t)qpu_write_side(t->instr, half->alu), source = half->result;
    switch (half->waddr) {
    case QPU_WRITE_NONE: break;
    case QPU_WRITE_VPM: EMIT(t, STEP_VPM_WRITE, .a = source); break;
    case QPU_WRITE_DMA_ADDRESS: EMIT(t, STEP_DMA_START, side, .a = source); break;
    case QPU_WRITE_MUTEX: EMIT(t, STEP_MUTEX_RELEASE); break;
    case QPU_WRITE_TMU0:
    case QPU_WRITE_TMU1: EMIT(t, STEP_TMU_REQUEST, half->waddr == QPU_WRITE_TMU1, .a = source); break;
    case QPU_WRITE_RECIP:
    case QPU_WRITE_RSQRT:
    case QPU_WRITE_EXP2:
    case QPU_WRITE_LOG2: EMIT(t, STEP_SFU, (uint8_t)half->waddr, SLOT_R4, source, source); break;
    default: EMIT(t, STEP_CONTROL, side, .a = source, .immediate = half->waddr); break;
    }
}

static void write_result(Translator *t, const Half *half, const Step *first_step)
{
    const QpuInstr *instr = t->instr;
    if (is_packed(t, half)) {
        bool is_float = qpu_op_info[half->alu->op].traits & QPU_FLOAT_OUT;
        uint8_t packed = half->alu->cond == QPU_ALWAYS ? half->dest : half->spare;
        EMIT(t, STEP_PACK, instr->pack, packed, half->result, half->dest,
             .immediate = instr->pm  ? PACK_COLOUR
                          : is_float ? PACK_FLOAT
                                     : PACK_INTEGER);
        move_if(t, half->alu->cond, half->dest, packed);
    } else if (half->dest != NO_SLOT) {
        move_if(t, half->alu->cond, half->dest, half->result);
    } else if (half->waddr == QPU_WRITE_R5) {
        write_r5(t, half, first_step);
    } else {
        write_port(t, half);
    }
}

/* The flag that the condition tests changes last. */
static void write_flags(Translator *t, const Half *half)
{
    uint8_t cond = half->alu->cond;
    if (!half->sets_flags)
        return;
    if (cond < QPU_IF_C)
        move_if(t, cond, SLOT_CARRY, SLOT_NEW_CARRY);
    move_if(t, cond, SLOT_FLAGS, half->result);
    if (cond >= QPU_IF_C)
        move_if(t, cond, SLOT_CARRY, SLOT_NEW_CARRY);
}

static bool can_go_first(const Translator *t, const Half *first, const Half *second)
{
    if (!first->is_used || !second->is_used)
        return true;
    uint8_t written = first->waddr == QPU_WRITE_R5                                        ? SLOT_R5
                      : first->waddr >= QPU_WRITE_RECIP && first->waddr <= QPU_WRITE_LOG2 ? SLOT_R4
                                                                                          : first->dest;
    if (written != NO_SLOT && (written == second->a || written == second->b))
        return false;
    return !(first->sets_flags && second->alu->cond > QPU_ALWAYS) &&
           !(written == SLOT_R5 && is_rotated(t, second));
}

static void run_alone(Translator *t, Half *half)
{
    const Step *first_step = t->next;
    if (!half->is_used)
        return;
    compute(t, half, true);
    write_result(t, half, first_step);
    write_flags(t, half);
}

static void run_alus(Translator *t)
{
    Half add = half_of(t, &t->instr->add), mul = half_of(t, &t->instr->mul);
    if (can_go_first(t, &add, &mul)) {
        run_alone(t, &add);
        run_alone(t, &mul);
    } else if (can_go_first(t, &mul, &add)) {
        run_alone(t, &mul);
        run_alone(t, &add);
    } else {
        compute(t, &add, false);
        compute(t, &mul, false);
        write_result(t, &mul, t->next);
        write_result(t, &add, t->next);
        write_flags(t, &add);
    }
}

static void branch(Translator *t, uint32_t address)
{
    const QpuInstr *instr = t->instr;
    uint32_t link = address + QPU_BRANCH_BASE;
    EMIT(t, STEP_BRANCH, instr->branch_cond, .a = instr->branch_register ? instr->raddr_a : SLOT_SMALL,
         .immediate = instr->immediate + (instr->branch_relative ? link : 0));
    const QpuAlu *alus[] = {&instr->add, &instr->mul};
    for (unsigned i = 0; i < 2; i++) {
        uint8_t dest =
            alus[i]->waddr == QPU_WRITE_R5 ? SLOT_R5 : register_slot(instr, alus[i], alus[i]->waddr);
        if (dest != NO_SLOT)
            EMIT(t, STEP_LINK, .dest = dest, .immediate = link);
        else if (alus[i]->waddr != QPU_WRITE_NONE)
            EMIT(t, STEP_BROKEN_RULES, .immediate = 1U << QPU_RULE_CONDITIONAL_IO);
    }
}

Step *translate_instruction(Step *steps, const QpuInstr *instr, uint32_t address)
{
    Translator t = {.instr = instr, .next = steps};
    if (instr->sig == QPU_SIG_BRANCH) {
        branch(&t, address);
        return t.next;
    }
    if (qpu_is_alu(instr))
        read_operands(&t);
    else if (instr->load_mode == QPU_LOAD_SEMAPHORE)
        EMIT(&t, STEP_SEMAPHORE, .immediate = instr->immediate);
    run_alus(&t);
    if (instr->sig == QPU_SIG_LDTMU0 || instr->sig == QPU_SIG_LDTMU1)
        EMIT(&t, STEP_TMU_POP, instr->sig == QPU_SIG_LDTMU1, SLOT_R4);
    return t.next;
}
