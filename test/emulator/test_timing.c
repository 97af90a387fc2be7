/* The cycle model against the published measurements that it was fitted to (docs/hardware.md). */
#include "test/emulator/rig.h"

static const EmulatorStats *stats_of_loop(const char *setup, const char *body, unsigned turns)
{
    char text[1024];
    snprintf(text, sizeof text,
             "%s\n ldi r2, %u\n loop: %s\n sub.setf r2, r2, 1\n brr.anynz -, loop\n" SLOTS END, setup, turns,
             body);
    CHECK_RUNS(text);
    return vc4_emulator.stats(rig.pi);
}

/* Once the caches are warm, and less the loop's own five instructions. */
static uint64_t clocks_per_turn(const char *setup, const char *body)
{
    uint64_t before = stats_of_loop(setup, body, 4)->cycles;
    return (stats_of_loop(setup, body, 14)->cycles - before) / 10 - 5 * INSTRUCTION_CLOCKS;
}

static void instructions_take_four_clocks(void)
{
    CHECK_EQ(clocks_per_turn("", "nop\n fadd r0, r2, r2 ; fmul r1, r2, r2"), 8);
    CHECK_EQ(clocks_per_turn("", "srel 0\n sacq 0"), 16);
    CHECK_EQ(clocks_per_turn("", "mov vr_setup, 0x101a00\n mov r0, vpm"), 28);
    CHECK_EQ(stats_of_loop("", "nop", 10)->instructions, 1 + 10 * 6 + 4);
}

static void loops_beyond_the_instruction_cache_are_slower(void)
{
    CHECK_EQ(clocks_per_turn("", ".rep i, 499\n nop\n .endr"), 499 * 4);
    CHECK_EQ(clocks_per_turn("", ".rep i, 1019\n nop\n .endr"), 1019 * 4 + 129 * 18); /* lines */
}

static uint64_t tmu_stall(const char *loads)
{
    char text[512];
    snprintf(text, sizeof text, "ldi r0, in\n ldi r1, in + 4096\n ldi r2, in + 64\n nop\n %s" END, loads);
    CHECK_RUNS(text);
    return vc4_emulator.stats(rig.pi)->total.clocks[EMULATOR_CAUSE_TMU] / INSTRUCTION_CLOCKS;
}

static void tmu_latencies(void)
{
#define WAITED(reg) "mov t0s, " reg "\n ldtmu0\n"
    uint64_t first = tmu_stall(WAITED("r0"));
    CHECK_EQ(first, 24);
    CHECK_EQ(tmu_stall(WAITED("r0") WAITED("r0")) - first, 9);
    CHECK_EQ(tmu_stall(WAITED("r0") WAITED("r2")) - first, 20);
    CHECK_EQ(tmu_stall(WAITED("r0") WAITED("r1") WAITED("r0")) - tmu_stall(WAITED("r0") WAITED("r1")), 12);
}

static uint64_t l2c_clocks(const char *offsets)
{
    char text[256];
    snprintf(text, sizeof text, "ldi r1, in\n %s\n add t0s, r1, r0\n ldtmu0\n" END, offsets);
    CHECK_RUNS(text);
    return vc4_emulator.stats(rig.pi)->busy[EMULATOR_UNIT_L2C];
}

static void a_request_reads_each_line_once(void)
{
    uint64_t one_line = l2c_clocks("and r0, elem_num, 1\n shl r0, r0, 2");
    CHECK_EQ(l2c_clocks("and r0, elem_num, 1\n shl r0, r0, 6"), one_line + 4);
    CHECK_EQ(l2c_clocks("and r0, elem_num, 1\n shl r0, r0, 12"), one_line + 4); /* each evicts the other */
    CHECK_EQ(l2c_clocks("and r0, elem_num, 15\n shl r0, r0, 6"), one_line + 15 * 4);
}

static void dma_rates(void)
{
    const char *store = "mov vw_addr, scratch\n read vw_wait", *load = "mov vr_addr, in\n read vr_wait";
    CHECK_EQ(clocks_per_turn("mov vw_setup, 0x80904000", store), 36 + 4);
    CHECK_EQ(clocks_per_turn("mov vw_setup, 0xc0000000\n mov vw_setup, 0x88010000", store), 156 + 4);
    CHECK_EQ(clocks_per_turn("mov vw_setup, 0xc0000000\n mov vw_setup, 0x84084000", store), 110 + 4);
    CHECK_EQ(clocks_per_turn("mov vr_setup, 0x80011000", load), 48 + 16 + 4);
    CHECK_EQ(clocks_per_turn("mov vr_setup, 0x83001000", load), 348 + 16 + 4);
}

static void the_profile_adds_up(void)
{
    rig.profile = true;
    const EmulatorStats *stats = stats_of_loop("mov r0, unif", LOAD("r0", "in") STORE("r0"), 3);
    uint64_t by_cause = 0, by_instruction = 0;
    for (int cause = 0; cause < EMULATOR_CAUSE_COUNT; cause++) {
        by_cause += stats->total.clocks[cause];
        CHECK_EQ(stats->line_profile[0].clocks[cause] + stats->line_profile[1].clocks[cause],
                 stats->total.clocks[cause]);
        for (uint32_t i = 0; i < rig.pi->gpu.launch.code_count; i++)
            by_instruction += stats->profile[i].clocks[cause];
    }
    CHECK_EQ(by_cause, stats->cycles);
    CHECK_EQ(by_instruction, stats->cycles);
    CHECK_EQ(stats->profile[2].instructions, 3);
    CHECK(stats->busy[EMULATOR_UNIT_VDW] >= 3 * 36 && stats->busy[EMULATOR_UNIT_TMU] == 3 * 16);

    uint64_t once = stats->cycles;
    CHECK_REPORT(rig_launch(), NULL);
    CHECK_EQ(stats->cycles, 2 * once + 25000);
}

int main(void)
{
    rig_open(false);
    RUN(instructions_take_four_clocks);
    RUN(loops_beyond_the_instruction_cache_are_slower);
    RUN(tmu_latencies);
    RUN(a_request_reads_each_line_once);
    RUN(dma_rates);
    RUN(the_profile_adds_up);
    vc4_emulator.close(rig.pi);
    return check_summary();
}
