/* The encoder, assembler and disassembler, against machine words known to work on hardware. */
#include "qpu/assembly.h"
#include "qpu/rules.h"
#include "test/check.h"

#include <string.h>

static Arena arena;

static uint64_t word_of(const char *text)
{
    QpuAssembly assembly = qpu_assemble(&arena, text);
    if (!CHECK(!assembly.error && assembly.words.count == 1)) {
        fprintf(stderr, "    %s: %s\n", text, assembly.error);
        return 0;
    }
    return assembly.words.items[0];
}

static void known_words(void)
{
    CHECK_EQ(word_of("nop"), 0x100009e7009e7000);
    CHECK_EQ(word_of("thrend"), 0x300009e7009e7000);
    CHECK_EQ(word_of("nop ; ldtmu0"), 0xa00009e7009e7000);
    CHECK_EQ(word_of("ldi rb30, 64") & ~(1ULL << 44), 0xe00207a700000040);
    CHECK_EQ(word_of("add.setf r0, r0, -1"), 0xd00228270c9df1c0);
    CHECK_EQ(word_of("sacq 0"), 0xe80009e700000010);
    CHECK_EQ(word_of("self: brr.allnz -, self"), 0xf01809e7ffffffe0);
    CHECK_EQ(word_of("mov ra8, unif"), 0x1002022715827d80);
}

static void text_survives_a_round_trip(void)
{
    static const char *const lines[] = {
        "fadd.ifz.setf ra1, r0, rb2 ; fmul.ifnn rb3, ra4, r5 ; ldtmu1",
        "nop ; mov r5rep, r1 >> 3",
        "nop ; mov.setf r0, r1 >> r5",
        "add r0, r1, -3 ; mov r2, r3 >> 13",
        "add ra1.16bs, ra2.8c, 7",
        "fadd r0, r4.16a, r4.16a ; fmul rb1.8bc, r1, 0.125",
        "itof r0, unif ; mov r1, ra7",
        "nop ; read vw_wait",
        "mov vw_setup, qpu_num ; mov r0, elem_num",
        "ldi ra3, 0xdeadbeef ; ldi.ifc rb3, 0xdeadbeef",
        "ldi.setf -, [0,1,-1,-2,0,0,0,0,1,1,1,1,0,0,0,-1]",
        "srel 11",
        "bra rb2, ra4",
        "brr.anyc ra0, ra2, 0x40",
        ".word 0x100009e7099e7000",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        QpuText text = qpu_disassemble(word_of(lines[i]), 0);
        if (!CHECK(strcmp(text.text, lines[i]) == 0))
            fprintf(stderr, "    %s\n    %s\n", lines[i], text.text);
    }
}

static void random_words_decode_and_encode_alike(void)
{
    uint64_t word = 1;
    for (int i = 0; i < 100000; i++) {
        word = word * 6364136223846793005 + 1442695040888963407;
        QpuInstr instr;
        if (qpu_decode(word, &instr))
            CHECK_EQ(qpu_encode(&instr), instr.sig == QPU_SIG_BRANCH ? word & ~(15ULL << 56) : word);
    }
    for (unsigned code = 0; code < QPU_ROTATE_BY_R5; code++)
        CHECK_EQ(qpu_small_immediate_code(qpu_small_immediate_value(code)), code);
    CHECK_EQ(qpu_small_immediate_code(16), -1);
    CHECK_EQ(qpu_small_immediate_code(0xbf800000), -1);
}

static void directives_and_labels(void)
{
    QpuAssembly assembly = qpu_assemble(&arena, ".set base, ra4 # comment\n"
                                                "brr -, end\n"
                                                ".rep i, 2\n"
                                                "  .rep j, i * 2\n"
                                                "    mov base+i+j, (1 << 8) | j\n"
                                                "  .endr\n"
                                                ".endr\n"
                                                "end: ldi r0, -1.5\r\n");
    if (!CHECK(!assembly.error && assembly.words.count == 4))
        return;
    CHECK_EQ(qpu_find_label(&assembly, "end"), 3);
    CHECK_EQ(assembly.words.items[0], word_of("brr -, . + 24"));
    CHECK_EQ(assembly.words.items[2], word_of("ldi ra6, 0x101"));
    CHECK_EQ(assembly.words.items[3], word_of("ldi r0, 0xbfc00000"));
}

static void impossible_lines_are_refused(void)
{
    static const char *const cases[][2] = {
        {"nop\nadd r0, ra1, ra2", "line 2: no read port"},
        {"add r0, rb1, 1", "read port"},
        {"add r0, r0, 17", "no small immediate"},
        {"add r0, r0, 1 ; ldtmu0", "only one of"},
        {"add ra0, r0, r0 ; fmul ra1, r0, r0", "no choice of ALUs"},
        {"add r0, ra1.8a, ra1", "unpack"},
        {"brr -, nowhere", "unknown name 'nowhere'"},
        {"frob r0, r0", "unknown operation"},
        {".rep i, 2\nnop", "without '.endr'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *error = qpu_assemble(&arena, cases[i][0]).error;
        if (!CHECK(error && strstr(error, cases[i][1])))
            fprintf(stderr, "    %s: %s\n", cases[i][0], error);
    }
}

static QpuInstr instr_of(const char *text)
{
    QpuInstr instr;
    CHECK(qpu_decode(word_of(text), &instr));
    return instr;
}

static unsigned distance(const char *first, const char *second)
{
    QpuInstr a = instr_of(first), b = instr_of(second);
    QpuEffects earlier = qpu_effects(&a), later = qpu_effects(&b);
    return qpu_least_distance(&earlier, &later);
}

static void distances(void)
{
    CHECK_EQ(distance("mov ra1, r0", "mov r0, ra1"), 2);
    CHECK_EQ(distance("mov ra1, r0", "mov r0, rb1"), 1);
    CHECK_EQ(distance("mov ra2, r0", "bra -, ra2"), 2);
    CHECK_EQ(distance("mov r1, r0", "mov r0, r1"), 1);
    CHECK_EQ(distance("mov r1, r0", "mov r0, r1 >> 1"), 2);
    CHECK_EQ(distance("mov r5rep, r0", "mov r0, r1 >> r5"), 2);
    CHECK_EQ(distance("mov recip, r0", "mov r0, r4"), 3);
    CHECK_EQ(distance("ldtmu0", "mov r0, r4"), 1);
    CHECK_EQ(distance("mov unif_addr, r0", "mov r0, unif"), 3);
    CHECK_EQ(distance("mov tmu_noswap, 1", "mov t1s, r0"), 4);
    CHECK_EQ(distance("brr -, 0", "brr -, 0"), 4);
    CHECK_EQ(distance("thrend", "mov r0, rb14"), 3);
}

static uint32_t faults(const char *text)
{
    QpuInstr instr = instr_of(text);
    return qpu_single_faults(&instr);
}

static void single_rules(void)
{
    CHECK_EQ(faults("mov vpm, vpm"), 0);
    CHECK_EQ(faults("mov.ifz r0, r1 ; mov.ifnz r0, r2"), 0);
    CHECK_EQ(faults("mov t0s, r0 ; ldtmu0"), 1 << QPU_RULE_PERIPHERALS);
    CHECK_EQ(faults("mov vw_addr, vpm"), 1 << QPU_RULE_PERIPHERALS);
    CHECK_EQ(faults("mov.ifz vpm, r0"), 1 << QPU_RULE_CONDITIONAL_IO);
    CHECK_EQ(faults("mov r0, r1 ; mov r0, r2"), 1 << QPU_RULE_SAME_TARGET);
    CHECK_EQ(faults("mov ra0, r0 ; thrend"), 1 << QPU_RULE_ENDING);
    CHECK_EQ(faults("add.setf ra0.8a, r0, r0"), 1 << QPU_RULE_PACK);
    CHECK_EQ(faults("mov r0, unif.8a"), 1 << QPU_RULE_UNPACK);
    CHECK_EQ(faults("bra -, ra1"), 1 << QPU_RULE_ODD_BRANCH);
    CHECK_EQ(faults(".word 0x500009e7009e7000"), 1 << QPU_RULE_GRAPHICS);
}

int main(void)
{
    RUN(known_words);
    RUN(text_survives_a_round_trip);
    RUN(random_words_decode_and_encode_alike);
    RUN(directives_and_labels);
    RUN(impossible_lines_are_refused);
    RUN(distances);
    RUN(single_rules);
    arena_free(&arena);
    return check_summary();
}
