/* Every check trips, and says where; and what compiled code does on purpose trips none. */
#include "test/emulator/rig.h"

#include <errno.h>

#define SECOND_QPU_GOES_TO(label) "mov.setf -, unif\n brr.allnz -, " label "\n" SLOTS
#define START_STORE(address) ROW_SETUP "mov vpm, 1\n mov vw_setup, 0x80904000\n mov vw_addr, " address "\n"

static void reports_name_the_place(void)
{
    CHECK_FAILS("mov ra1, 0\n mov r0, ra1\n" END,
                "rig.cl:8: kernel 'rig', QPU 0: reads a register that the previous instruction wrote "
                "[instruction 0x8: mov r0, ra1]");
    CHECK_FAILS(
        STORE_AT("0", "out + 0x10000 - 16") END,
        "rig.cl:8: kernel 'rig', QPU 0, lane 3: stores where it may not: argument 'out' at offset 65534, "
        "outside its 65534 bytes");
    CHECK_FAILS(
        LOAD("r0", "in + 0x10000 - 8") STORE("r0") END,
        "lane 2: stores junk to argument 'out' at offset 8; it came from a load from argument 'in' at "
        "offset 65536, outside its 65536 bytes");
}

static void scheduling_rules(void)
{
    CHECK_FAILS("brr -, there\n nop\n nop\n mov ra1, 0\n nop\n there: mov r0, ra1\n" END,
                "reads a register that");
    CHECK_FAILS("brr -, there\n nop\n nop\n mov recip, 1.0\n nop\n there: nop\n mov r0, r4\n" END,
                "SFU write [instruction 0x30");
    CHECK_FAILS(".rep i, 127\n nop\n .endr\n mov rb1, 0\n mov r0, rb1\n" END, "reads a register that");
    CHECK_FAILS("mov r0, 0\n mov r1, r0 >> 1\n" END, "rotates");
    CHECK_FAILS("mov unif_addr, in\n nop\n mov r0, unif\n" END, "reads a uniform within two");
    CHECK_FAILS("mov tmu_noswap, 1\n mov t0s, in\n" END, "writing tmu_noswap");
    CHECK_FAILS(LOAD("r0", "in") "mov tmu_noswap, 1\n" END, "changes tmu_noswap");
    CHECK_FAILS("brr -, 0\n nop\n nop\n brr -, 0\n" SLOTS, "branches in a delay slot");
    CHECK_FAILS("mov interrupt, 1\n thrend\n nop\n mov ra14, 0\n", "while the thread ends");
    CHECK_FAILS("mov.ifz t0s, r0\n" END, "under a condition");
    CHECK_FAILS("brr t0s, 0\n" SLOTS, "under a condition");
    CHECK_FAILS("brr -, 0\n" EXIT, "delay slot");
    CHECK_FAILS("mov recip, r0 ; ldtmu0\n" END, "two accesses");
    CHECK_FAILS(".word 0x100009e7099e7000\n" END, "reserved encoding");
    CHECK_FAILS(".word 0x100249e00c9e7000\n" END, "idle mul ALU");
    CHECK_FAILS(".word 0x1002082715820dc0\n" END, "both ports");
    CHECK_FAILS("nop\n", "not the launch's code");
    CHECK_FAILS("bra -, 0x1000\n" SLOTS, "not allocated");
    CHECK_FAILS("shl ra0, elem_num, 3\n nop\n bra -, ra0\n" SLOTS, "lanes differ");
}

static void bad_addresses(void)
{
    CHECK_FAILS(STORE_AT("0", "in") END, "stores where it may not: argument 'in' at offset 0");
    CHECK_FAILS(STORE_AT("0", "out + 2") END, "not aligned");
    CHECK_FAILS(STORE_AT("0", "out ^ 0x80000000") END, "stores where it may not");
    CHECK_FAILS("shl t0s, elem_num, 3\n ldtmu0\n" END, "lane 0: loads from memory that is not allocated");
    CHECK_FAILS(LOAD("r0", "0") END, "lane 0: loads from memory that is not allocated");
    CHECK_FAILS(LOAD("r0", "scratch + 0x20000 - 8") END, "lane 2: loads from memory that is not allocated");
    CHECK_FAILS(DMA_LOAD("r0", "scratch + 0x20000") END, "not allocated");
    CHECK_FAILS("mov unif_addr, 64\n" END, "not allocated");
    CHECK_FAILS("mov unif_addr, in + 1\n" END, "unaligned");
    CHECK_FAILS("mov unif_addr, scratch + 0x20000 - 4\n" END, "reads past");
}

static void junk_that_matters(void)
{
    CHECK_FAILS(STORE("rb7") END, "rb7, which was never set");
    CHECK_FAILS("mov t0s, r1\n" END, "junk as the address of a load");
    CHECK_FAILS(STORE_AT("0", "r2") END, "junk as the address of a store");
    CHECK_FAILS("mov vw_setup, r0\n" END, "junk as a VPM or DMA setup");
    CHECK_FAILS("brr.anyz -, 0\n" SLOTS END, "junk as a branch condition; it came from the flags");
    CHECK_FAILS("bra -, ra2\n" SLOTS END, "junk as a branch target");
    CHECK_FAILS("mov r0, 0\n mov.ifz r0, 1\n" STORE("r0") END, "the flags");
    CHECK_FAILS("mov r0, 0\n nop ; mov.setf -, r0\n mov.ifc r0, 1\n" STORE("r0") END, "carry flag");
    CHECK_FAILS(STORE_ROW("out") END, "VPM row 0, which was never written");
    CHECK_FAILS(DMA_LOAD("r0", "scratch") STORE("r0") END,
                "the scratch block at offset 0, which was never written");
    CHECK_FAILS("mov recip, 0x7f800000\n nop\n nop\n" STORE("r4") END, "unknown for that input at rig.cl:7");
    CHECK_FAILS("mov r0, 0x4f000000\n ftoi r0, r0\n" STORE("r0") END, "unknown for that input at rig.cl:8");
    CHECK_FAILS("mov r0, 0x80000000\n sub ra0.32s, r0, 1\n" STORE("ra0") END, "unknown for that input");
    CHECK_FAILS(ROW_SETUP "mov vpm, 0\n mov vr_setup, 0x100800\n mov r0, vpm\n" STORE("r0") END,
                "narrow VPM read");
}

static void junk_that_does_not(void)
{
    CHECK_RUNS("and r0, ra0, 0\n or r1, ra1, -1\n xor r2, r2, r2\n add r0, r0, r1\n add r0, r0, r2\n" STORE(
        "r0") END);
    CHECK_RUNS("mov.setf -, elem_num\n mov.ifz r0, 1\n mov.ifnz r0, 2\n" STORE("r0") END);
    CHECK_RUNS("mov r0, 5\n mov.ifz r0, 5\n" STORE("r0") END);
    CHECK_RUNS("shl r0, ra0, 8\n or r0, r0, 3\n shl r0, r0, -8\n" STORE("r0") END);
    CHECK_RUNS("mov ra0.8b, 7\n nop\n mov r0, ra0.8b\n" STORE("r0") END);
    CHECK_RUNS(
        "mov.setf -, elem_num\n mov.ifz r0, 4\n nop\n mov r1, r0 >> 3\n nop\n mov r5rep, r1 << 3\n" STORE(
            "r5") END);
    CHECK_RUNS("mov.setf -, elem_num\n mov.ifz r0, 0\n mov.setf -, r0\n brr.anyz -, end\n" SLOTS "end:" END);
    CHECK_RUNS("mov r0, 0\n mov.ifz.setf -, 1\n mov.ifz r0, 1\n mov.setf -, ra0\n mov.ifn.setf -, 0\n "
               "mov.ifn r0, 1\n" STORE("r0") END);
    CHECK_RUNS("max r0, ra0, 0\n min r0, r0, 12\n ldi r1, in\n add t0s, r0, r1\n ldtmu0\n" END);
    CHECK_RUNS(LOAD("r0", "in + 0x10000 - 8") ROW_SETUP
               "mov vpm, r0\n mov vw_setup, 0x80824000\n mov vw_addr, out\n read vw_wait\n" END);
}

static void marks_survive_in_scratch(void)
{
    const char *text = "mov.setf -, unif\n" LOAD(
        "r1", "in") "mov.setf -, r1\n brr.allz -, resume\n" SLOTS
                    "sub.setf -, elem_num, 9\n mov.ifn r0, 1\n" STORE_AT("r0", "scratch") END
        "resume:" DMA_LOAD("r0", "scratch") STORE("r0") END;
    CHECK_RUNS(text);
    memset(rig.in, 0, 64);
    CHECK_REPORT(rig_launch(), "lane 9: stores junk to argument 'out' at offset 36; it came from r0");
    CHECK_FAILS(text, "lane 0: stores junk");
}

static void stale_and_racing_loads(void)
{
    CHECK_RUNS(STORE("3") LOAD("r0", "out") STORE_AT("r0", "out + 64") END);
    CHECK_RUNS(LOAD("r0", "out") STORE("r0") DMA_LOAD("r0", "out") STORE("r0") END);
    CHECK_FAILS(LOAD("r0", "out + 4") STORE("3") LOAD("r0", "out") STORE("r0") END, "stale");
    CHECK_FAILS(REQUEST("out") STORE("3") "ldtmu0\n" STORE("r4") END, "stale");
    CHECK_FAILS(START_STORE("out") LOAD("r0", "out") "read vw_wait\n" STORE("r0") END, "stale");
    CHECK_FAILS(
        "mov unif_addr, out\n" STORE_AT("3", "out + 64") "mov unif_addr, out + 64\n" SLOTS STORE("unif") END,
        "stale");
    CHECK_FAILS(
        START_STORE(
            "out") "mov vr_setup, 0x80011010\n mov vr_addr, out\n read vr_wait\n mov vr_setup, 0x101a01\n"
                   "mov r0, vpm\n read vw_wait\n" STORE("r0") END,
        "had not been waited for");
    CHECK_FAILS("mov vr_setup, 0x80011010\n mov vr_addr, out\n" STORE(
                    "1") "read vr_wait\n mov vr_setup, 0x101a01\n mov r0, vpm\n" STORE("r0") END,
                "had not been waited for");
}

static void misuse_of_the_vpm_and_dma(void)
{
    CHECK_FAILS("mov vpm, 0\n" END, "no write setup");
    CHECK_FAILS("mov r0, vpm\n" END, "not set up");
    CHECK_FAILS("mov vw_setup, 0x1b00\n" END, "reserved VPM setup");
    CHECK_FAILS("mov vr_setup, 0x201a00\n mov vr_setup, 0x201a00\n" END, "2 vectors of the last one unread");
    CHECK_FAILS("mov vw_addr, out\n" END, "no setup");
    CHECK_FAILS("mov vw_setup, 0x80904001\n mov vw_addr, out\n" END, "reserved width");
    CHECK_FAILS("mov vr_setup, 0xc3021000\n mov vr_addr, in\n" END, "part of a VPM row");
    CHECK_FAILS(START_STORE("out") "mov vpm, 0\n" ROW_SETUP "mov vpm, 0\n" END, "overwrites VPM row 0");
    CHECK_FAILS("mov vr_setup, 0x80011000\n mov vr_addr, in\n mov vr_setup, 0x101a00\n mov r0, vpm\n" END,
                "uses VPM row 0");
    CHECK_FAILS("mov vw_setup, 0x80904008\n mov vw_addr, out\n" END, "off the edge");
    CHECK_FAILS("mov vw_setup, 0x81104000\n mov vw_addr, out\n" END, "no stride");
    CHECK_FAILS("mov vw_setup, 0xc0010000\n mov vw_setup, 0x81104000\n mov vw_addr, out\n" END, "block mode");
    CHECK_FAILS("mov vr_setup, 0x80021000\n mov vr_addr, in\n" END, "no pitch");
    CHECK_FAILS("mov vr_setup, 0x90002000\n mov vr_setup, 0x80021000\n mov vr_addr, in\n" END,
                "pitch of 8192");
    rig.qpus = 2;
    CHECK_FAILS("shl r0, unif, 2\n ldi r1, 0x90000040\n add vr_setup, r0, r1\n" END, "second DMA load pitch");
    CHECK_FAILS(SECOND_QPU_GOES_TO("reader") ROW_SETUP
                "mov vpm, 1\n srel 0\n" EXIT
                "reader: sacq 0\n mov vr_setup, 0x101a00\n mov r0, vpm\n" STORE("r0") END,
                "did not read back");
    rig.qpus = 1;
}

static void bad_endings(void)
{
    CHECK_FAILS(".rep i, 5\n mov t0s, in\n .endr\n" END, "more than 4 loads");
    CHECK_FAILS("ldtmu1\n" END, "no load outstanding");
    CHECK_FAILS("mov t0s, in\n" END, "ends with a TMU load");
    CHECK_FAILS("mov vr_setup, 0x101a00\n" END, "1 VPM vectors unread");
    CHECK_FAILS("mov -, mutex\n" END, "holding the mutex");
    CHECK_FAILS("mov mutex, 0\n" END, "without holding it");
    CHECK_FAILS(START_STORE("out") END, "launch is over before QPU 0");
    CHECK_FAILS(START_STORE("out") EXIT, "without waiting for its DMA");
    CHECK_FAILS(START_STORE("out") "srel 0\n" END, "lock the GPU up");
    CHECK_FAILS("mov interrupt, 1\n" STORE("0") EXIT, "told the host");
    CHECK_FAILS("srel 3\n" END, "semaphore 3 at 1");
    CHECK_FAILS(EXIT, "no QPU raised the host interrupt");
    CHECK_FAILS("sacq 2\n" END, "deadlock: waits for ever on semaphore 2");
    CHECK_FAILS(".rep i, 16\n srel 2\n .endr\n" END, "deadlock");
    rig.qpus = 2;
    CHECK_FAILS("mov -, mutex\n sacq 0\n" END,
                "QPU 1: deadlock: waits for ever for the mutex, which QPU 0 holds");
    rig.qpus = 1;
}

/* A turn of the loop takes 20 clocks. */
#define SPIN(turns) "ldi r0, " turns "\n loop: sub.setf r0, r0, 1\n brr.anynz -, loop\n" SLOTS END

static void only_a_whole_second_is_too_long(void)
{
    CHECK_FAILS("loop: brr -, loop\n" SLOTS, "still running after 20 modelled ms");
    CHECK_EQ(rig.error, 0);
    rig.timeout = 5000;
    CHECK_RUNS(SPIN("12490000"));
    CHECK_FAILS(SPIN("12510000"), "still running after 1000 modelled ms");
    CHECK_EQ(rig.error, ETIMEDOUT);
    rig.timeout = 20;
}

static void the_firmware_refuses_bad_launches(void)
{
    CHECK_RUNS(END);
    CHECK_EQ(rig_call(TAG_EXECUTE, 13, rig.address, 0, 10), MAILBOX_FAILED);
    CHECK_EQ(rig_call(TAG_EXECUTE, 1, 0x100, 0, 10), MAILBOX_FAILED);
    CHECK_EQ(rig_call(TAG_EXECUTE, 1, rig.address, 1, 10), MAILBOX_FAILED);
    CHECK_REPORT(vc4_emulator.report(rig.pi), "does not clear the GPU's caches");
    CHECK_EQ(rig_call(TAG_ALLOCATE, 4 << 20, 4096, 4, 0), 0);
    CHECK_EQ(vc4_emulator.mailbox(rig.pi, (uint32_t[]){24, 0, TAG_LOCK, 64, 4, 0}), EINVAL);
    rig_call(TAG_ENABLE, 0, 0, 0, 0);
    CHECK_REPORT(rig_launch(), "switched off");
}

static void a_lenient_pi_goes_on(void)
{
    rig_open(true);
    CHECK_RUNS("mov r0, 0\n mov r1, r0 >> 1\n" STORE("6") END);
    CHECK_OUT(16, 6);
    CHECK_FAILS("mov ra1, 0\n mov r0, ra1\n" END, "reads a register");
}

int main(void)
{
    rig_open(false);
    RUN(reports_name_the_place);
    RUN(scheduling_rules);
    RUN(bad_addresses);
    RUN(junk_that_matters);
    RUN(junk_that_does_not);
    RUN(marks_survive_in_scratch);
    RUN(stale_and_racing_loads);
    RUN(misuse_of_the_vpm_and_dma);
    RUN(bad_endings);
    RUN(only_a_whole_second_is_too_long);
    RUN(the_firmware_refuses_bad_launches);
    RUN(a_lenient_pi_goes_on);
    vc4_emulator.close(rig.pi);
    return check_summary();
}
