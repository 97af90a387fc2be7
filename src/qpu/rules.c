/* One predicate for each hardware hazard. */
#include "qpu/rules.h"

#define AS_READ_BIT(id, address, ...) | 1ULL << (address)
static const uint64_t user_read_ports = UINT32_MAX QPU_READ_PORTS(AS_READ_BIT);
static const uint64_t user_write_ports = UINT32_MAX QPU_WRITE_PORTS(AS_READ_BIT);
static const uint64_t register_14 = 1ULL << 14 | 1ULL << (QPU_FILE_REGISTERS + 14);

static uint16_t read_action(unsigned raddr)
{
    switch (raddr) {
    case QPU_READ_UNIFORM: return QPU_READS_UNIFORM;
    case QPU_READ_VPM:
    case QPU_READ_DMA_BUSY:
    case QPU_READ_DMA_WAIT: return QPU_USES_VPM;
    case QPU_READ_MUTEX: return QPU_USES_MUTEX;
    default: return 0;
    }
}

static uint16_t write_action(unsigned waddr)
{
    switch (waddr) {
    case QPU_WRITE_TMU_NOSWAP: return QPU_SETS_TMU_NOSWAP;
    case QPU_WRITE_INTERRUPT: return QPU_INTERRUPTS;
    case QPU_WRITE_UNIFORM_ADDRESS: return QPU_SETS_UNIFORM_ADDRESS;
    case QPU_WRITE_VPM:
    case QPU_WRITE_SETUP:
    case QPU_WRITE_DMA_ADDRESS: return QPU_USES_VPM;
    case QPU_WRITE_MUTEX: return QPU_USES_MUTEX;
    case QPU_WRITE_RECIP:
    case QPU_WRITE_RSQRT:
    case QPU_WRITE_EXP2:
    case QPU_WRITE_LOG2: return QPU_STARTS_SFU;
    case QPU_WRITE_TMU0:
    case QPU_WRITE_TMU1: return QPU_STARTS_TMU;
    default: return 0;
    }
}

static uint16_t signal_action(const QpuInstr *instr)
{
    switch (instr->sig) {
    case QPU_SIG_END: return QPU_ENDS;
    case QPU_SIG_LDTMU0:
    case QPU_SIG_LDTMU1: return QPU_POPS_TMU;
    case QPU_SIG_LOAD: return instr->load_mode == QPU_LOAD_SEMAPHORE ? QPU_USES_SEMAPHORE : 0;
    case QPU_SIG_BRANCH: return QPU_BRANCHES | (instr->branch_cond == QPU_BR_ALWAYS ? 0 : QPU_READS_FLAGS);
    default: return 0;
    }
}

static unsigned address_read(const QpuInstr *instr, QpuSide side)
{
    if (side == QPU_SIDE_B)
        return instr->sig < QPU_SIG_SMALL ? instr->raddr_b : QPU_READ_NONE;
    return qpu_is_alu(instr) || (instr->sig == QPU_SIG_BRANCH && instr->branch_register) ? instr->raddr_a
                                                                                         : QPU_READ_NONE;
}

static bool is_peripheral(unsigned waddr)
{
    return waddr > QPU_WRITE_R3 && waddr != QPU_WRITE_R5 && waddr != QPU_WRITE_NONE;
}

unsigned qpu_address_written(const QpuInstr *instr, const QpuAlu *alu)
{
    if (instr->sig == QPU_SIG_BRANCH)
        return alu->waddr;
    if (qpu_is_alu(instr) && alu->op == QPU_NOP)
        return QPU_WRITE_NONE;
    return alu->cond != QPU_NEVER || is_peripheral(alu->waddr) ? alu->waddr : QPU_WRITE_NONE;
}

static uint8_t accumulator_operands(const QpuAlu *alu)
{
    return (uint8_t)(alu->op == QPU_NOP ? 0 : (1U << alu->a | 1U << alu->b) & ((1U << QPU_MUX_A) - 1));
}

static void add_alu_effects(QpuEffects *effects, const QpuInstr *instr, const QpuAlu *alu)
{
    unsigned waddr = qpu_address_written(instr, alu);
    if (waddr < QPU_FILE_REGISTERS)
        effects->file_writes |= 1ULL << (waddr + QPU_FILE_REGISTERS * qpu_write_side(instr, alu));
    else if (waddr <= QPU_WRITE_R3 || waddr == QPU_WRITE_R5)
        effects->accumulator_writes |= (uint8_t)(1U << (waddr - QPU_WRITE_R0));
    effects->accumulator_reads |= accumulator_operands(alu);
    effects->actions |= write_action(waddr);
    if (alu->cond > QPU_ALWAYS)
        effects->actions |= QPU_READS_FLAGS;
}

QpuEffects qpu_effects(const QpuInstr *instr)
{
    QpuEffects effects = {.actions = signal_action(instr) | (instr->sf ? QPU_SETS_FLAGS : 0)};
    for (QpuSide side = QPU_SIDE_A; side <= QPU_SIDE_B; side++) {
        unsigned raddr = address_read(instr, side);
        if (raddr < QPU_FILE_REGISTERS)
            effects.file_reads |= 1ULL << (raddr + QPU_FILE_REGISTERS * side);
        effects.actions |= read_action(raddr);
    }
    add_alu_effects(&effects, instr, &instr->add);
    add_alu_effects(&effects, instr, &instr->mul);
    if (effects.actions & QPU_POPS_TMU)
        effects.accumulator_writes |= 1U << QPU_MUX_R4;
    if (qpu_rotates(instr) && instr->mul.op != QPU_NOP) {
        effects.rotation_reads = accumulator_operands(&instr->mul);
        if (instr->raddr_b == QPU_ROTATE_BY_R5)
            effects.rotation_reads |= 1U << QPU_MUX_R5;
        effects.accumulator_reads |= effects.rotation_reads;
    }
    return effects;
}

bool qpu_reads_written_register(const QpuEffects *earlier, const QpuEffects *later)
{
    return earlier->file_writes & later->file_reads;
}

bool qpu_rotates_written_accumulator(const QpuEffects *earlier, const QpuEffects *later)
{
    return earlier->accumulator_writes & later->rotation_reads;
}

bool qpu_disturbs_sfu(const QpuEffects *earlier, const QpuEffects *later)
{
    return (earlier->actions & QPU_STARTS_SFU) && ((later->actions & (QPU_STARTS_SFU | QPU_POPS_TMU)) ||
                                                   (later->accumulator_reads & 1U << QPU_MUX_R4));
}

bool qpu_reads_moved_uniforms(const QpuEffects *earlier, const QpuEffects *later)
{
    return (earlier->actions & QPU_SETS_UNIFORM_ADDRESS) && (later->actions & QPU_READS_UNIFORM);
}

/* Broadcom's guide asks for 3; Mesa and vc4asm check 4. */
bool qpu_uses_swapped_tmu(const QpuEffects *earlier, const QpuEffects *later)
{
    return (earlier->actions & QPU_SETS_TMU_NOSWAP) && (later->actions & QPU_STARTS_TMU);
}

/* vc4asm allows a branch in the last delay slot, but no other source does. */
bool qpu_branches_again(const QpuEffects *earlier, const QpuEffects *later)
{
    return (earlier->actions & QPU_BRANCHES) && (later->actions & QPU_BRANCHES);
}

static bool unfit_for_ending(const QpuEffects *effects)
{
    return (effects->actions & (QPU_READS_UNIFORM | QPU_USES_VPM | QPU_BRANCHES)) ||
           ((effects->file_reads | effects->file_writes) & register_14);
}

bool qpu_acts_after_end(const QpuEffects *earlier, const QpuEffects *later)
{
    return (earlier->actions & QPU_ENDS) && unfit_for_ending(later);
}

bool qpu_acts_while_ending(const QpuInstr *instr)
{
    if (instr->sig != QPU_SIG_END)
        return false;
    QpuEffects effects = qpu_effects(instr);
    return effects.file_writes || unfit_for_ending(&effects);
}

bool qpu_uses_graphics(const QpuInstr *instr)
{
    bool user_signal = instr->sig == QPU_SIG_NONE || instr->sig >= QPU_SIG_SMALL || signal_action(instr);
    return !(user_signal & user_read_ports >> address_read(instr, QPU_SIDE_A) &
             user_read_ports >> address_read(instr, QPU_SIDE_B) &
             user_write_ports >> qpu_address_written(instr, &instr->add) &
             user_write_ports >> qpu_address_written(instr, &instr->mul));
}

/* The one pair known to work is a VPM data read with a VPM data write. */
bool qpu_uses_two_peripherals(const QpuInstr *instr)
{
    const unsigned limited =
        QPU_STARTS_SFU | QPU_STARTS_TMU | QPU_POPS_TMU | QPU_USES_VPM | QPU_USES_MUTEX | QPU_USES_SEMAPHORE;
    unsigned a = address_read(instr, QPU_SIDE_A), b = address_read(instr, QPU_SIDE_B);
    unsigned add = qpu_address_written(instr, &instr->add), mul = qpu_address_written(instr, &instr->mul);
    int accesses = !!(signal_action(instr) & limited) + !!(read_action(a) & limited) +
                   !!(read_action(b) & limited) + !!(write_action(add) & limited) +
                   !!(write_action(mul) & limited);
    bool copies_vpm =
        (a == QPU_READ_VPM || b == QPU_READ_VPM) && (add == QPU_WRITE_VPM || mul == QPU_WRITE_VPM);
    return accesses > 1 + copies_vpm;
}

static bool conditional_io(const QpuInstr *instr, const QpuAlu *alu)
{
    unsigned waddr = qpu_address_written(instr, alu);
    return alu->cond != QPU_ALWAYS && (is_peripheral(waddr) || waddr == QPU_WRITE_R5);
}

/* The access happens whatever the condition, with junk in the masked lanes. */
bool qpu_writes_io_conditionally(const QpuInstr *instr)
{
    return instr->sig != QPU_SIG_BRANCH &&
           (conditional_io(instr, &instr->add) || conditional_io(instr, &instr->mul));
}

bool qpu_idle_mul_writes(const QpuInstr *instr)
{
    return qpu_is_alu(instr) && instr->mul.op == QPU_NOP && instr->mul.waddr != QPU_WRITE_NONE &&
           (instr->mul.cond != QPU_NEVER || is_peripheral(instr->mul.waddr));
}

bool qpu_writes_one_target_twice(const QpuInstr *instr)
{
    unsigned waddr = qpu_address_written(instr, &instr->add);
    if (waddr < QPU_FILE_REGISTERS || waddr == QPU_WRITE_NONE ||
        waddr != qpu_address_written(instr, &instr->mul))
        return false;
    return waddr > QPU_WRITE_R3 || (instr->add.cond ^ 1) != instr->mul.cond;
}

bool qpu_reads_uniform_twice(const QpuInstr *instr)
{
    return address_read(instr, QPU_SIDE_A) == QPU_READ_UNIFORM &&
           address_read(instr, QPU_SIDE_B) == QPU_READ_UNIFORM;
}

const QpuAlu *qpu_packed_alu(const QpuInstr *instr)
{
    return instr->pm || instr->ws ? &instr->mul : &instr->add;
}

bool qpu_packs_unsafely(const QpuInstr *instr)
{
    if (instr->pack == QPU_PACK_NONE)
        return false;
    if (instr->pm && (instr->pack < QPU_PACK_8888 || instr->pack > QPU_PACK_8D))
        return true;
    unsigned waddr = qpu_address_written(instr, qpu_packed_alu(instr));
    return instr->sf ||
           (waddr != QPU_WRITE_NONE && waddr > (instr->pm ? QPU_WRITE_R3 : QPU_FILE_REGISTERS - 1));
}

bool qpu_unpacks_io(const QpuInstr *instr)
{
    return instr->unpack != QPU_UNPACK_NONE && !instr->pm && instr->raddr_a >= QPU_FILE_REGISTERS;
}

bool qpu_unary_operands_differ(const QpuInstr *instr)
{
    return qpu_op_info[instr->add.op].operands == 1 && instr->add.a != instr->add.b;
}

/* The low bit of a branch's raddr_a is the sf bit of other instructions, and still acts as one. */
bool qpu_branch_sets_flags(const QpuInstr *instr)
{
    return instr->sig == QPU_SIG_BRANCH && (instr->raddr_a & 1);
}

unsigned qpu_least_distance(const QpuEffects *earlier, const QpuEffects *later)
{
    unsigned distance = 1;
#define RAISE(id, holds, least, text)                \
    if (distance < (least) && holds(earlier, later)) \
        distance = (least);
    QPU_PAIR_RULES(RAISE)
    return distance;
}

uint32_t qpu_pair_faults(const QpuEffects *earlier, const QpuEffects *later, unsigned distance)
{
#define PAIR_FAULT(id, holds, least, text) \
    | (uint32_t)(distance < (least) && holds(earlier, later)) << QPU_RULE_##id
    return 0U QPU_PAIR_RULES(PAIR_FAULT);
}

uint32_t qpu_single_faults(const QpuInstr *instr)
{
#define SINGLE_FAULT(id, holds, text) | (uint32_t)holds(instr) << QPU_RULE_##id
    return 0U QPU_SINGLE_RULES(SINGLE_FAULT);
}

const char *qpu_rule_text(QpuRule rule)
{
#define PAIR_TEXT(id, holds, least, text) (text),
#define SINGLE_TEXT(id, holds, text) (text),
    static const char *const texts[] = {QPU_PAIR_RULES(PAIR_TEXT) QPU_SINGLE_RULES(SINGLE_TEXT)};
    return texts[rule];
}
