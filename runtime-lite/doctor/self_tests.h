/* One short QPU program for each thing that compiled code assumes of the hardware. */
#ifndef VC4RT_DOCTOR_SELF_TESTS_H
#define VC4RT_DOCTOR_SELF_TESTS_H

#include <stddef.h>
#include <stdint.h>

/* id (programs/ID.qasm), QPUs, largest error if the output is floats, what is assumed */
#define SELF_TESTS(X)                                                                      \
    X(launch, 1, 0, "a launch ends at the host interrupt, with caches cleared")            \
    X(integers, 1, 0, "integer operations; shift counts wrap; mul24 is unsigned")          \
    X(immediates, 1, 0, "per-lane and small immediates; both ALUs at once")                \
    X(flags, 1, 0, "carry and sign flags, and flags set under a condition")                \
    X(floats, 1, 0, "floats round toward zero and have no denormals")                      \
    X(sfu, 1, 1.01e-4, "recip, rsqrt, exp2 and log2 are within 1e-4")                      \
    X(packing, 1, 0, "pack and unpack modes")                                              \
    X(rotation, 1, 0, "rotation across 16 lanes, and broadcast through r5")                \
    X(branches, 1, 0, "three delay slots, calls, and votes of the lanes")                  \
    X(uniforms, 1, 0, "the uniform stream can be restarted")                               \
    X(gathers, 1, 0, "each TMU holds four loads, and ignores an address's low bits")       \
    X(vpm_rows, 1, 0, "all 64 VPM rows are usable")                                        \
    X(vpm_modes, 1, 0, "vertical reads and packed writes of the VPM")                      \
    X(stores, 1, 0, "partial, narrow, vertical and strided stores touch only their bytes") \
    X(loads, 1, 0, "strided and vertical DMA loads")                                       \
    X(narrow_loads, 1, 0, "DMA loads of bytes and halves, read as packed vectors")         \
    X(coherence, 1, 0, "DMA, and a TMU on a fresh line, see a finished store")             \
    X(unlocked_dma, 12, 0, "QPUs with their own VPM rows need no mutex for DMA")           \
    X(mutex, 12, 0, "the mutex makes a load and a store atomic")                           \
    X(barrier, 12, 0, "semaphores make a barrier over which VPM writes are seen")          \
    X(speed, 1, 0, "500,000 instructions, for timing")

enum { SELF_TEST_INPUT_WORDS = 1024, SELF_TEST_OUTPUT_WORDS = 16384 };

typedef struct {
    const uint64_t *words;
    size_t count;
} SelfTestCode;

/* ID_code is assembled when the doctor is built. expect_ID does to `out` what the program should. */
#define DECLARE_SELF_TEST(id, ...)       \
    extern const SelfTestCode id##_code; \
    void expect_##id(const uint32_t *in, uint32_t *out);
SELF_TESTS(DECLARE_SELF_TEST)

void self_test_make_input(uint32_t *in, uint32_t seed);

#endif
