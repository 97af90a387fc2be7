/* What instructions do. Expected values follow Broadcom's guide and results recorded on hardware. */
#include "test/emulator/rig.h"

#include <math.h>

static void both_alus_see_the_old_registers(void)
{
    CHECK_RUNS("mov r0, 1\n mov r1, elem_num\n add r0, r1, r1 ; mov r1, r0\n add r0, r0, r1\n" STORE("r0")
                   END);
    CHECK_OUT(16, 2 * i + 1);
    CHECK_RUNS("mov r0, 3\n mov r1, elem_num\n add r0, r0, r1 ; mul24 r1, r0, r1\n add r0, r0, r1\n" STORE(
        "r0") END);
    CHECK_OUT(16, 3 + 4 * i);
    CHECK_RUNS(LOAD("r0", "in") REQUEST("in + 4") "mov r1, r4 ; ldtmu0\n sub r0, r4, r1\n" STORE("r0") END);
    CHECK_OUT(16, 1);
}

static void conditions_test_the_old_flags(void)
{
    CHECK_RUNS("mov r0, 0\n and.setf -, elem_num, 1\n sub.setf -, elem_num, 8 ; mov.ifz r0, 8\n"
               "add.ifn r0, r0, 1\n" STORE("r0") END);
    CHECK_OUT(16, (i % 2 ? 0 : 8) + (i < 8));
    CHECK_RUNS("mov r0, 0\n sub.setf -, elem_num, 8\n sub.ifc.setf -, elem_num, 3\n"
               "mov.ifc r0, 1\n mov.ifz r0, 2\n" STORE("r0") END);
    CHECK_OUT(16, i < 3 ? 1 : i == 3 || i == 8 ? 2 : 0);
    CHECK_RUNS("mov r0, 0\n nop ; mov.setf -, elem_num\n mov.ifz r0, 5\n" STORE("r0") END);
    CHECK_OUT(16, i ? 0 : 5);
}

static void loads_of_immediates(void)
{
    CHECK_RUNS("ldi r0, [0,1,-2,-1,0,1,-2,-1,0,1,-2,-1,0,1,-2,-1]\n" STORE("r0") END);
    CHECK_OUT(16, i % 4 - (i & 2) * 2);
    CHECK_RUNS(
        "ldi ra0, [0,1,2,3,0,1,2,3,0,1,2,3,0,1,2,3] ; ldi rb0, [0,1,2,3,0,1,2,3,0,1,2,3,0,1,2,3]\n nop\n"
        "add r0, ra0, rb0\n" STORE("r0") END);
    CHECK_OUT(16, i % 4 * 2);
}

static void rotations(void)
{
    CHECK_RUNS("mov r0, elem_num\n nop\n mov r0, r0 >> 3\n" STORE("r0") END);
    CHECK_OUT(16, (i - 3) % 16);
    CHECK_RUNS("mov ra0, elem_num\n nop\n mov r0, ra0 >> 5\n" STORE("r0") END);
    CHECK_OUT(16, (i & 12) | (i - 1) % 4);
    CHECK_RUNS("mov r0, elem_num\n mov r5rep, 7\n nop\n mul24 r0, r0, elem_num >> r5\n" STORE("r0") END);
    CHECK_OUT(16, (i - 7) % 16 * ((i & 12) | (i - 7) % 4));
    CHECK_RUNS("mov r0, elem_num\n nop\n mov r5rep, r0 << 9\n" STORE("r5") END);
    CHECK_OUT(16, 9);
    CHECK_RUNS("mov r5quad, elem_num\n" STORE("r5") END);
    CHECK_OUT(16, i & 12);
}

static void branches_and_links(void)
{
    CHECK_RUNS("mov r0, 0\n mov r1, elem_num\n"
               "loop: sub.setf r1, r1, 1\n brr.anynn -, loop\n add r0, r0, 1\n nop\n nop\n" STORE("r0") END);
    CHECK_OUT(16, 16);
    CHECK_RUNS("mov r0, 1\n brr ra0, twice\n" SLOTS "brr ra0, twice\n" SLOTS STORE("r0") END
               "twice: bra -, ra0\n add r0, r0, r0\n nop\n nop\n");
    CHECK_OUT(16, 4);
    CHECK_RUNS("mov ra0, 9\n mov.setf -, elem_num\n brr.allz ra0, 0\n" SLOTS STORE("ra0") END);
    CHECK_OUT(16, 9);
}

static void uniforms_and_gathers(void)
{
    CHECK_RUNS(
        "mov unif_addr, in + 56\n nop\n nop\n read unif\n mov r0, unif\n add r0, r0, unif\n" STORE("r0") END);
    CHECK_OUT(16, 1015 + 1016);
    CHECK_RUNS("ldi r0, 4001\n mul24 r0, r0, elem_num\n ldi r1, in\n add t1s, r0, r1\n ldtmu1\n" STORE("r4")
                   END);
    CHECK_OUT(16, 1000 + 4001 * i / 4);
}

static void vertical_dma_transposes(void)
{
    CHECK_RUNS("mov vr_setup, 0x83001000\n mov vr_addr, in\n read vr_wait\n"
               "mov vw_setup, 0xc0000000\n mov vw_setup, 0x88100000\n mov vw_addr, out\n read vw_wait\n" END);
    CHECK_OUT(256, 1000 + i % 16 * 16 + i / 16);
    CHECK_RUNS("mov vr_setup, 0x90000008\n mov vr_setup, 0x80101803\n mov vr_addr, in\n read vr_wait\n"
               "mov vr_setup, 0x100203\n mov r0, vpm\n" STORE("r0") END);
    CHECK_OUT(16, 1000 + 2 * i);
}

static void partial_and_narrow_stores(void)
{
    memset(rig.out, 0, 64);
    CHECK_RUNS(
        ROW_SETUP
        "mov vpm, elem_num\n mov vw_setup, 0x80834000 | 5 << 3\n mov vw_addr, out + 8\n read vw_wait\n" END);
    CHECK_OUT(16, i >= 2 && i < 5 ? i + 3 : 0);
    memset(rig.out, 0, 64);
    CHECK_RUNS("mov vw_setup, 0x1800\n mov vpm, elem_num\n mov vw_setup, 0x80864000 | 1 << 3 | 4 + 2\n"
               "mov vw_addr, out + 1\n read vw_wait\n" END);
    CHECK_OUT(3, i == 0 ? 0x08070600 : i == 1 ? 0x000b0a09 : 0);
    CHECK_RUNS("mov vr_setup, 0xa0012000\n mov vr_addr, in\n read vr_wait\n mov vr_setup, 0x101900\n"
               "ldi r1, 0xffff\n and r0, vpm, r1\n" STORE("r0") END);
    CHECK_OUT(16, i % 2 ? 0 : 1000 + i / 2);
}

#define COUNTING_PROGRAM                                                                                \
    "mov ra1, unif\n mov -, mutex\n" DMA_LOAD("r0", "out") "add r0, r0, 1\n" STORE(                     \
        "r0") "mov mutex, 0\n mov.setf -, ra1\n brr.allz -, leader\n" SLOTS "srel 0\n" EXIT "leader:\n" \
              ".rep i, 11\n sacq 0\n .endr\n" END

static void the_mutex_serialises_in_any_timing(void)
{
    uint64_t cycles[3];
    rig.qpus = 12;
    for (uint32_t run = 0; run < 3; run++) {
        rig.seed = run ? 5 : 0;
        memset(rig.out, 0, 64);
        CHECK_RUNS(COUNTING_PROGRAM);
        CHECK_OUT(16, 12);
        cycles[run] = vc4_emulator.stats(rig.pi)->cycles;
    }
    CHECK(cycles[0] != cycles[1] && cycles[1] == cycles[2]);
    rig.qpus = 1;
    rig.seed = 0;
}

static double sfu_error(const char *unit, double (*exact)(double), float low, float high, bool relative)
{
    enum { COUNT = 4096 };
    char text[1024];
    float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++)
        x[i] = low > 0 ? low * powf(high / low, (float)i / COUNT) : low + (high - low) * (float)i / COUNT;
    memcpy(rig.in, x, sizeof x);
    snprintf(
        text, sizeof text,
        ".rep i, %d\n" LOAD("%s", "in + 64 * i") "nop\n nop\n" STORE_AT("r4", "out + 64 * i") ".endr\n" END,
        COUNT / 16, unit);
    CHECK_RUNS(text);
    memcpy(y, rig.out, sizeof y);
    double least = 0, most = 0;
    for (int i = 0; i < COUNT; i++) {
        double error = (y[i] - exact(x[i])) / (relative ? exact(x[i]) : 1);
        least = fmin(least, error);
        most = fmax(most, error);
    }
    CHECK(least < -7e-5 && most > 7e-5);
    return fmax(-least, most);
}

static double reciprocal(double x)
{
    return 1 / x;
}

static double reciprocal_root(double x)
{
    return 1 / sqrt(x);
}

static void the_sfu_errs_both_ways_within_its_bound(void)
{
    CHECK(sfu_error("recip", reciprocal, 1e-18F, 1e18F, true) <= 1e-4);
    CHECK(sfu_error("rsqrt", reciprocal_root, 1e-18F, 1e18F, true) <= 1e-4);
    CHECK(sfu_error("exp2", exp2, -125, 127, true) <= 1e-4);
    CHECK(sfu_error("log2", log2, 1e-36F, 100, false) <= 1e-4);
    static const struct {
        const char *write;
        uint32_t result;
    } cases[] = {{"recip, 0", 0x7f800000},    {"rsqrt, 0", 0x7f800000},     {"log2, 0", 0xff800000},
                 {"exp2, 128.0", 0x7f800000}, {"exp2, 1.0e30", 0x7f800000}, {"exp2, -200.0", 0}};
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        char text[256];
        snprintf(text, sizeof text, "mov %s\n nop\n nop\n" STORE("r4") END, cases[c].write);
        CHECK_RUNS(text);
        CHECK_OUT(16, cases[c].result);
    }
}

int main(void)
{
    rig_open(false);
    RUN(both_alus_see_the_old_registers);
    RUN(conditions_test_the_old_flags);
    RUN(loads_of_immediates);
    RUN(rotations);
    RUN(branches_and_links);
    RUN(uniforms_and_gathers);
    RUN(vertical_dma_transposes);
    RUN(partial_and_narrow_stores);
    RUN(the_mutex_serialises_in_any_timing);
    RUN(the_sfu_errs_both_ways_within_its_bound);
    vc4_emulator.close(rig.pi);
    return check_summary();
}
