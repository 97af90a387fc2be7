/* Runs assembly on a simulated Pi, through the firmware's interface. The text can use `in`, `out` and
 * `scratch`, the buffers' addresses, and its one uniform is the QPU's index. */
#ifndef VC4CC_TEST_EMULATOR_RIG_H
#define VC4CC_TEST_EMULATOR_RIG_H

#include "emulator/firmware.h"
#include "qpu/assembly.h"
#include "test/check.h"

#include <string.h>

/* Offsets in the rig's one allocation. Each buffer is followed by as much memory that is in no region. */
enum {
    BUFFER_BYTES = 0x10000,
    CONTROL_AT = 0,
    UNIFORMS_AT = 0x100,
    CODE_AT = 0x1000,
    IN_AT = 0x20000,
    OUT_AT = IN_AT + 2 * BUFFER_BYTES,
    SCRATCH_AT = OUT_AT + 2 * BUFFER_BYTES,
    RIG_BYTES = SCRATCH_AT + 2 * BUFFER_BYTES,
};

/* Pieces of programs. They use r3 and VPM row 0. */
#define ROW_SETUP "mov vw_setup, 0x1a00\n"
#define STORE_ROW(address) "mov vw_setup, 0x80904000\n mov vw_addr, " address "\n read vw_wait\n"
#define STORE_AT(value, address) ROW_SETUP "mov vpm, " value "\n" STORE_ROW(address)
#define STORE(value) STORE_AT(value, "out")
#define REQUEST(address) "shl r3, elem_num, 2\n ldi ra31, " address "\n nop\n add t0s, r3, ra31\n"
#define LOAD(reg, address) REQUEST(address) "ldtmu0\n mov " reg ", r4\n"
#define DMA_LOAD(reg, address)                                             \
    "mov vr_setup, 0x80011000\n mov vr_addr, " address "\n read vr_wait\n" \
    "mov vr_setup, 0x101a00\n mov " reg ", vpm\n"
#define SLOTS "nop\n nop\n nop\n"
#define EXIT "thrend\n nop\n nop\n"
#define END "mov interrupt, 1\n" EXIT

static struct {
    EmulatorPi *pi;
    uint32_t address, *words, *in, *out;
    uint32_t qpus, timeout, seed;
    bool profile;
    int error; /* of the last ioctl */
} rig;

static inline uint32_t rig_call(uint32_t tag, uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    uint32_t message[] = {40, 0, tag, 16, 16, a, b, c, d, 0};
    rig.error = vc4_emulator.mailbox(rig.pi, message);
    return message[5];
}

static inline void rig_open(bool lenient)
{
    vc4_emulator.close(rig.pi);
    rig.pi = vc4_emulator.open(&(EmulatorOptions){.memory_bytes = 4 << 20, .lenient = lenient});
    rig_call(TAG_ENABLE, 1, 0, 0, 0);
    rig.address = rig_call(TAG_LOCK, rig_call(TAG_ALLOCATE, RIG_BYTES, 4096, 0x14, 0), 0, 0, 0);
    rig.words = vc4_emulator.map(rig.pi, rig.address & PHYSICAL_MASK, RIG_BYTES);
    rig.in = rig.words + IN_AT / 4;
    rig.out = rig.words + OUT_AT / 4;
    rig.qpus = 1;
    rig.timeout = 20;
    for (uint32_t i = 0; i < BUFFER_BYTES / 4; i++)
        rig.in[i] = 1000 + i;
}

/* Returns the number of instructions. */
static inline uint32_t rig_assemble(const char *text)
{
    Arena arena = {0};
    QpuAssembly code = qpu_assemble(
        &arena, arena_printf(&arena, ".set in, %u\n.set out, %u\n.set scratch, %u\n%s", rig.address + IN_AT,
                             rig.address + OUT_AT, rig.address + SCRATCH_AT, text));
    if (CHECK(!code.error))
        memcpy(rig.words + CODE_AT / 4, code.words.items, code.words.count * sizeof(uint64_t));
    else
        fprintf(stderr, "    %s in\n%s", code.error, text);
    arena_free(&arena);
    return code.words.count;
}

/* The first instruction is on line 7 and the second on line 8; the rest count as a shared routine. */
static inline void rig_describe(uint32_t instructions)
{
    static const BlobLine lines[] = {{0, 0, 7}, {1, 0, 8}, {2, 0, 0}};
    static const char *const files[] = {"rig.cl"};
    const EmulatorRegion regions[] = {
        {"the control block", rig.address + CONTROL_AT, CODE_AT, EMULATOR_CONTROL},
        {"the code", rig.address + CODE_AT, instructions * QPU_INSTRUCTION_BYTES, EMULATOR_READ_ONLY},
        {"argument 'in'", rig.address + IN_AT, BUFFER_BYTES, EMULATOR_READ_ONLY},
        {"argument 'out'", rig.address + OUT_AT, BUFFER_BYTES - 2, EMULATOR_OUTPUT},
        {"the scratch block", rig.address + SCRATCH_AT, BUFFER_BYTES, EMULATOR_SCRATCH},
    };
    vc4_emulator.describe(rig.pi, &(EmulatorLaunch){"rig", regions, lines, files, COUNT_OF(regions),
                                                    COUNT_OF(lines), COUNT_OF(files), rig.address + CODE_AT,
                                                    instructions, rig.seed, rig.profile});
}

/* Returns the checker's report, or NULL. */
static inline const char *rig_launch(void)
{
    for (uint32_t i = 0; i < rig.qpus; i++) {
        rig.words[UNIFORMS_AT / 4 + i] = i;
        rig.words[CONTROL_AT / 4 + 2 * i] = rig.address + UNIFORMS_AT + 4 * i;
        rig.words[CONTROL_AT / 4 + 2 * i + 1] = rig.address + CODE_AT;
    }
    uint32_t reply = rig_call(TAG_EXECUTE, rig.qpus, rig.address + CONTROL_AT, 0, rig.timeout);
    const char *report = vc4_emulator.report(rig.pi);
    CHECK(rig.error || reply == (report ? MAILBOX_FAILED : 0));
    return report;
}

static inline const char *rig_run(const char *text)
{
    rig_describe(rig_assemble(text));
    return rig_launch();
}

static inline bool report_is(const char *report, const char *want, const char *file, int line)
{
    bool holds = want ? report && strstr(report, want) : !report;
    if (!check_that(holds, want ? want : "no report", file, line))
        fprintf(stderr, "    report: %s\n", report ? report : "none");
    return holds;
}

#define CHECK_REPORT(report, want) report_is(report, want, __FILE__, __LINE__)
#define CHECK_RUNS(text) CHECK_REPORT(rig_run(text), NULL)
#define CHECK_FAILS(text, want) CHECK_REPORT(rig_run(text), want)

/* `want` is an expression in `i`. */
#define CHECK_OUT(count, want)                       \
    for (uint32_t i = 0; i < (count); i++)           \
        if (!CHECK_EQ(rig.out[i], (uint32_t)(want))) \
    break

static inline uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

#endif
