/* Random ALU code. The translated, vectorised emulator must agree with a plain lane-by-lane reading of the
 * instruction set; and whatever it calls defined must not depend on the values of junk inputs. */
#include "qpu/eval.h"
#include "test/emulator/rig.h"

enum { INPUTS = 8, LENGTH = 6, PROGRAMS = 6000 };

static const unsigned input_slots[INPUTS] = {SLOT_R0, SLOT_R0 + 1, SLOT_R0 + 2, SLOT_R0 + 3, 0, 1, 32, 33};
static uint64_t state = 1;
static uint32_t prologue_length;

typedef struct {
    Vector slots[SLOT_CARRY + 1];
} Registers;

static uint8_t pick(unsigned count)
{
    return (uint8_t)(next_random(&state) % count);
}

static uint32_t random_value(void)
{
    static const uint32_t edges[] = {0,          1,          0xffffffff, 0x80000000, 0x7fffffff,
                                     0x3f800000, 0x7f800000, 0xff,       0x00800000, 0x007fffff,
                                     0x7f7fffff, 0x4f000000, 0xff00ff00, 31,         0x00ffffff};
    return pick(2) ? edges[pick(COUNT_OF(edges))] : next_random(&state) >> (pick(2) ? pick(32) : 0);
}

static QpuAlu random_alu(bool on_mul)
{
    static const uint8_t targets[] = {0, 1, 32, 33, 34, 35, 32, 33, QPU_WRITE_R5, QPU_WRITE_NONE};
    QpuAlu alu = {0, pick(2) ? QPU_ALWAYS : pick(8), targets[pick(COUNT_OF(targets))], pick(8), pick(8)};
    do
        alu.op = pick(QPU_OP_COUNT);
    while ((on_mul ? qpu_op_info[alu.op].mul_code : qpu_op_info[alu.op].add_code) == QPU_NO_CODE);
    if (!pick(6) || qpu_op_info[alu.op].operands == 1)
        alu.b = alu.a;
    return alu;
}

static QpuInstr random_instruction(void)
{
    QpuInstr instr = qpu_nop();
    do {
        instr.add = random_alu(false);
        instr.mul = random_alu(true);
        instr.sig = pick(3) ? QPU_SIG_NONE : QPU_SIG_SMALL;
        instr.raddr_a = pick(2);
        instr.raddr_b = pick(instr.sig == QPU_SIG_SMALL ? 64 : 2);
        instr.sf = pick(2);
        instr.ws = pick(2);
        instr.pm = !pick(4);
        instr.pack = pick(2) ? 0 : pick(16);
        instr.unpack = pick(4) ? 0 : pick(8);
    } while (qpu_single_faults(&instr));
    return instr;
}

static bool holds(const Registers *old, unsigned cond, unsigned lane)
{
    uint32_t flags = old->slots[SLOT_FLAGS].lane[lane];
    bool set[] = {false, flags == 0, flags >> 31, old->slots[SLOT_CARRY].lane[lane]};
    return set[cond / 2] ^ (cond & 1);
}

static bool feeds_a_float(const QpuAlu *alu)
{
    return (qpu_op_info[alu->op].traits & QPU_FLOAT_IN) && (alu->a == QPU_MUX_A || alu->b == QPU_MUX_A);
}

static uint32_t operand(const Registers *old, const QpuInstr *instr, const QpuAlu *alu, unsigned mux,
                        unsigned lane)
{
    if (alu == &instr->mul && qpu_rotates(instr)) {
        unsigned count = instr->raddr_b == QPU_ROTATE_BY_R5 ? old->slots[SLOT_R5].lane[0] : instr->raddr_b;
        lane = mux < QPU_MUX_R4 ? (lane - count) % 16 : (lane & 12) | (lane - count) % 4;
    }
    if (mux == QPU_MUX_B && instr->sig == QPU_SIG_SMALL)
        return qpu_small_immediate_value(instr->raddr_b);
    uint32_t value = old->slots[mux == QPU_MUX_A   ? instr->raddr_a
                                : mux == QPU_MUX_B ? 32U + instr->raddr_b
                                                   : SLOT_R0 + mux]
                         .lane[lane];
    if (mux != (instr->pm ? QPU_MUX_R4 : QPU_MUX_A))
        return value;
    return qpu_unpack_lane(instr->unpack, value,
                           instr->pm || feeds_a_float(&instr->add) || feeds_a_float(&instr->mul));
}

static void run_lane(Registers *now, const Registers *old, const QpuInstr *instr, const QpuAlu *alu,
                     unsigned lane)
{
    QpuSide side = qpu_write_side(instr, alu);
    uint32_t a = operand(old, instr, alu, alu->a, lane), b = operand(old, instr, alu, alu->b, lane);
    uint32_t result = qpu_eval_lane(alu->op, a, b), mask = ~0U;
    if (alu->op == QPU_NOP || !holds(old, alu->cond, lane))
        return;
    if (instr->sf && (alu == &instr->add || instr->add.op == QPU_NOP)) {
        now->slots[SLOT_FLAGS].lane[lane] = result;
        now->slots[SLOT_CARRY].lane[lane] = -(uint32_t)qpu_eval_carry(alu->op, a, b);
    }
    if (alu == qpu_packed_alu(instr) && instr->pack) {
        mask = qpu_pack_mask(instr->pack);
        result = instr->pm ? qpu_pack_colour(instr->pack, result)
                 : instr->pack == QPU_PACK_SATURATE && alu->op == QPU_ADD
                     ? qpu_saturating_add(a, b)
                     : qpu_pack_lane(instr->pack, result, qpu_op_info[alu->op].traits & QPU_FLOAT_OUT);
    }
    if (alu->waddr == QPU_WRITE_R5) {
        unsigned group = side == QPU_SIDE_A ? 4 : 16;
        for (unsigned i = 0; i < group && lane % group == 0; i++)
            now->slots[SLOT_R5].lane[lane + i] = result;
    } else if (alu->waddr != QPU_WRITE_NONE) {
        uint32_t *dest =
            &now->slots[alu->waddr < 32 ? alu->waddr + 32U * side : SLOT_R0 + alu->waddr - 32U].lane[lane];
        *dest = (*dest & ~mask) | result;
    }
}

/* Each input is (defined bits) ^ (junk & mask); the junk comes from just past the buffer. */
static void write_prologue(void)
{
    static const char *const names[INPUTS] = {"r0", "r1", "r2", "r3", "ra0", "ra1", "rb0", "rb1"};
    char text[8192], *at = text;
    for (int i = 0; i < INPUTS; i++)
        at += sprintf(at,
                      LOAD("r0", "in + %d") LOAD("r1", "in + %d")
                          LOAD("r2", "in + %d") "and r1, r1, r2\n xor ra%d, r0, r1\n",
                      64 * i, 64 * (INPUTS + i), BUFFER_BYTES + 64 * i, 16 + i);
    for (int i = 0; i < INPUTS; i++)
        at += sprintf(at, "mov %s, ra%d\n", names[i], 16 + i);
    sprintf(at, "mov r5quad, r1\n sub.setf -, r2, r3\n");
    prologue_length = rig_assemble(text);
}

static void launch(const QpuInstr *program, unsigned length)
{
    uint64_t *code = (uint64_t *)(rig.words + CODE_AT / 4), *at = code + prologue_length;
    QpuInstr nop = qpu_nop(), interrupt = qpu_load(1), end = qpu_nop();
    interrupt.add = (QpuAlu){.cond = QPU_ALWAYS, .waddr = QPU_WRITE_INTERRUPT};
    end.sig = QPU_SIG_END;
    for (unsigned i = 0; i < length; i++) {
        *at++ = qpu_encode(&program[i]);
        *at++ = qpu_encode(&nop);
    }
    const QpuInstr *ending[] = {&interrupt, &end, &nop, &nop};
    for (size_t i = 0; i < COUNT_OF(ending); i++)
        *at++ = qpu_encode(ending[i]);
    rig_describe((uint32_t)(at - code));
    CHECK_REPORT(rig_launch(), NULL);
}

/* The registers after the program, had the junk been something else. */
static Registers reference(const QpuInstr *program, unsigned length)
{
    Registers now = {0};
    for (unsigned lane = 0; lane < QPU_LANES; lane++) {
        for (unsigned i = 0; i < INPUTS; i++)
            now.slots[input_slots[i]].lane[lane] =
                rig.in[16 * i + lane] ^ (rig.in[16 * (INPUTS + i) + lane] & random_value());
        uint32_t a = now.slots[SLOT_R0 + 2].lane[lane], b = now.slots[SLOT_R0 + 3].lane[lane];
        now.slots[SLOT_R4].lane[lane] = random_value();
        now.slots[SLOT_R5].lane[lane] = now.slots[SLOT_R0 + 1].lane[lane & 12];
        now.slots[SLOT_FLAGS].lane[lane] = a - b;
        now.slots[SLOT_CARRY].lane[lane] = -(uint32_t)(a < b);
    }
    for (const QpuInstr *instr = program; instr < program + length; instr++) {
        Registers old = now;
        for (unsigned lane = 0; lane < QPU_LANES; lane++) {
            run_lane(&now, &old, instr, &instr->add, lane);
            run_lane(&now, &old, instr, &instr->mul, lane);
        }
    }
    return now;
}

/* Of the flags' slot only Z and N count. */
static bool lane_agrees(unsigned slot, uint32_t got, uint32_t marks, uint32_t want)
{
    if (slot != SLOT_FLAGS)
        return !((got ^ want) & ~marks);
    return !((got ^ want) & ~marks & 1U << 31) && (!got == !want || (marks && !(got & ~marks)));
}

static bool agrees(const Registers *want, unsigned *defined_lanes)
{
    const Qpu *q = &rig.pi->gpu.qpus[0];
    for (unsigned slot = 0; slot <= SLOT_CARRY; slot++)
        for (unsigned lane = 0; lane < QPU_LANES && (slot % 32 < 2 || slot >= SLOT_R0); lane++) {
            uint32_t got = q->slots[slot].bits.lane[lane],
                     marks = q->junk[slot] ? q->slots[slot].marks.lane[lane] : 0;
            *defined_lanes += !marks;
            if (!CHECK(lane_agrees(slot, got, marks, want->slots[slot].lane[lane]))) {
                fprintf(stderr, "    slot %u lane %u: got %08x (marks %08x), want %08x\n", slot, lane, got,
                        marks, want->slots[slot].lane[lane]);
                return false;
            }
        }
    return true;
}

static void try_programs(bool with_junk)
{
    static const uint32_t junk_masks[] = {0, 0, 0, ~0U, 0xff, 0xff000000, 0x10, 0x80000000};
    unsigned defined_lanes = 0;
    for (int n = 0; n < PROGRAMS; n++) {
        QpuInstr program[LENGTH];
        unsigned length = 1U + pick(LENGTH);
        for (unsigned i = 0; i < length; i++)
            program[i] = random_instruction();
        for (unsigned i = 0; i < INPUTS * QPU_LANES; i++) {
            rig.in[i] = random_value();
            rig.in[INPUTS * QPU_LANES + i] = with_junk ? junk_masks[pick(COUNT_OF(junk_masks))] : 0;
            rig.in[BUFFER_BYTES / 4 + i] = random_value();
        }
        launch(program, length);
        Registers want = reference(program, length);
        if (!agrees(&want, &defined_lanes)) {
            for (unsigned i = 0; i < length; i++)
                fprintf(stderr, "    %s\n", qpu_disassemble(qpu_encode(&program[i]), 0).text);
            return;
        }
    }
    /* Calling everything junk would agree with anything. */
    CHECK(defined_lanes > PROGRAMS * QPU_LANES * (with_junk ? 3U : 8U));
}

static void results_agree(void)
{
    try_programs(false);
}

static void defined_bits_ignore_junk(void)
{
    try_programs(true);
}

int main(void)
{
    rig_open(false);
    write_prologue();
    RUN(results_agree);
    RUN(defined_bits_ignore_junk);
    rig.pi->gpu.run_qpu = qpu_run; /* the portable build, if the host chose another */
    RUN(results_agree);
    RUN(defined_bits_ignore_junk);
    vc4_emulator.close(rig.pi);
    return check_summary();
}
