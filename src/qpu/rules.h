/* The scheduling rules. A QPU has no interlocks: breaking one gives wrong data or a hang.
 *
 * Distances count executed instructions, across branches too: 1 is the very next. docs/hardware.md gives the
 * evidence for each rule.
 */
#ifndef VC4CC_QPU_RULES_H
#define VC4CC_QPU_RULES_H

#include "qpu/isa.h"

/* What an instruction does besides reading and writing registers. */
enum {
    QPU_READS_UNIFORM = 1 << 0,
    QPU_SETS_UNIFORM_ADDRESS = 1 << 1,
    QPU_STARTS_SFU = 1 << 2,
    QPU_STARTS_TMU = 1 << 3,
    QPU_POPS_TMU = 1 << 4,
    QPU_SETS_TMU_NOSWAP = 1 << 5,
    QPU_USES_VPM = 1 << 6, /* any of addresses 48-50: data, setup, DMA */
    QPU_USES_MUTEX = 1 << 7,
    QPU_USES_SEMAPHORE = 1 << 8,
    QPU_INTERRUPTS = 1 << 9,
    QPU_BRANCHES = 1 << 10,
    QPU_ENDS = 1 << 11,
    QPU_READS_FLAGS = 1 << 12,
    QPU_SETS_FLAGS = 1 << 13,
};

typedef struct {
    uint64_t file_reads, file_writes; /* bit n is ra<n>; bit 32 + n is rb<n> */
    uint8_t accumulator_reads;        /* bit n is r<n> */
    uint8_t accumulator_writes;       /* r4 only for ldtmu: the SFU's result comes later */
    uint8_t rotation_reads;           /* the accumulators that a rotation moves or counts by */
    uint16_t actions;
} QpuEffects;

QpuEffects qpu_effects(const QpuInstr *instr);

/* The address that an ALU really writes. An I/O register is written even under condition never. */
unsigned qpu_address_written(const QpuInstr *instr, const QpuAlu *alu);

/* The ALU whose result the pack mode would change. */
const QpuAlu *qpu_packed_alu(const QpuInstr *instr);

/* Rules between two instructions: id, predicate, the least distance when it holds, what breaking it means. */
#define QPU_PAIR_RULES(X)                                                                               \
    X(FILE_READ, qpu_reads_written_register, 2, "reads a register that the previous instruction wrote") \
    X(ROTATION, qpu_rotates_written_accumulator, 2,                                                     \
      "rotates, or rotates by, an accumulator that the previous instruction wrote")                     \
    X(SFU, qpu_disturbs_sfu, 3, "uses r4 or the SFU within two instructions of an SFU write")           \
    X(UNIFORM, qpu_reads_moved_uniforms, 3,                                                             \
      "reads a uniform within two instructions of setting their address")                               \
    X(NOSWAP, qpu_uses_swapped_tmu, 4, "uses a TMU within three instructions of writing tmu_noswap")    \
    X(BRANCH, qpu_branches_again, 4, "branches in a delay slot")                                        \
    X(END, qpu_acts_after_end, 3,                                                                       \
      "uses a uniform, the VPM, DMA, ra14, rb14 or a branch while the thread ends")

/* Rules within one instruction: id, predicate, what breaking it means. */
#define QPU_SINGLE_RULES(X)                                                                                  \
    X(GRAPHICS, qpu_uses_graphics, "uses a signal or register that only graphics shaders may")               \
    X(PERIPHERALS, qpu_uses_two_peripherals, "makes two accesses among TMU, SFU, mutex, semaphores and VPM") \
    X(CONDITIONAL_IO, qpu_writes_io_conditionally, "writes an I/O register or r5 under a condition")         \
    X(IDLE_MUL, qpu_idle_mul_writes, "gives the idle mul ALU a destination")                                 \
    X(SAME_TARGET, qpu_writes_one_target_twice, "writes one accumulator or I/O register from both ALUs")     \
    X(TWO_UNIFORMS, qpu_reads_uniform_twice, "reads the uniform through both ports")                         \
    X(ENDING, qpu_acts_while_ending,                                                                         \
      "ends the thread while it writes a register file, or uses a uniform, "                                 \
      "the VPM, DMA, ra14 or rb14")                                                                          \
    X(PACK, qpu_packs_unsafely, "packs with a reserved mode, into an I/O register or while setting flags")   \
    X(UNPACK, qpu_unpacks_io, "unpacks an I/O register")                                                     \
    X(UNARY, qpu_unary_operands_differ, "gives a unary operation two different operands")                    \
    X(ODD_BRANCH, qpu_branch_sets_flags, "branches with an odd raddr_a, which sets the flags")

#define QPU_AS_RULE(id, ...) QPU_RULE_##id,
typedef enum { QPU_PAIR_RULES(QPU_AS_RULE) QPU_SINGLE_RULES(QPU_AS_RULE) QPU_RULE_COUNT } QpuRule;

enum { QPU_LONGEST_DISTANCE = 4 };

#define QPU_AS_PAIR_PREDICATE(id, name, ...) bool name(const QpuEffects *earlier, const QpuEffects *later);
#define QPU_AS_SINGLE_PREDICATE(id, name, ...) bool name(const QpuInstr *instr);
QPU_PAIR_RULES(QPU_AS_PAIR_PREDICATE)
QPU_SINGLE_RULES(QPU_AS_SINGLE_PREDICATE)

/* The least distance at which `later` may follow `earlier`: 1 to QPU_LONGEST_DISTANCE. */
unsigned qpu_least_distance(const QpuEffects *earlier, const QpuEffects *later);

/* Sets of broken rules, with bit n for QpuRule n. */
uint32_t qpu_pair_faults(const QpuEffects *earlier, const QpuEffects *later, unsigned distance);
uint32_t qpu_single_faults(const QpuInstr *instr);

/* Completes "this instruction ...". */
const char *qpu_rule_text(QpuRule rule);

#endif
