/* Runs each self-test twice, at the same addresses with different data, so that a stale cache shows too. */
#include "self_tests.h"

#include "../reset.h"
#include "../transfer.h"
#include "doctor.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name, *assumption;
    const SelfTestCode *code;
    void (*expect)(const uint32_t *in, uint32_t *out);
    uint32_t qpu_count;
    double tolerance;
} SelfTest;

#define AS_ROW(id, qpus, tolerance, assumption) {#id, assumption, &id##_code, expect_##id, qpus, tolerance},
static const SelfTest self_tests[] = {SELF_TESTS(AS_ROW)};

/* GPU memory during a test. */
typedef struct {
    uint64_t code[512];
    uint32_t control[FIRMWARE_QPU_COUNT][2];
    uint32_t uniforms[FIRMWARE_QPU_COUNT][4];
    _Alignas(128) uint32_t input[SELF_TEST_INPUT_WORDS];
    uint32_t output[SELF_TEST_OUTPUT_WORDS];
} Image;

typedef struct {
    Vc4rtDevice *device;
    Span *span;
    Image image;
    uint32_t expected[SELF_TEST_OUTPUT_WORDS];
    uint64_t nanoseconds;
    double worst_error;
} Bench;

#define ADDRESS_OF(member) (bench->span->address + (uint32_t)offsetof(Image, member))

static void prepare(Bench *bench, const SelfTest *test, uint32_t seed)
{
    Image *image = &bench->image;
    if (test->code->count > sizeof image->code / sizeof *image->code)
        abort();
    memcpy(image->code, test->code->words, test->code->count * sizeof *image->code);
    for (uint32_t i = 0; i < test->qpu_count; i++) {
        const uint32_t uniforms[] = {i, ADDRESS_OF(input), ADDRESS_OF(output), test->qpu_count};
        memcpy(image->uniforms[i], uniforms, sizeof uniforms);
        image->control[i][0] = ADDRESS_OF(uniforms) + i * (uint32_t)sizeof uniforms;
        image->control[i][1] = ADDRESS_OF(code);
    }
    self_test_make_input(image->input, seed);
    for (uint32_t i = 0; i < SELF_TEST_OUTPUT_WORDS; i++)
        image->output[i] = bench->expected[i] = 0x3ea50000 + i;
    test->expect(image->input, bench->expected);
    transfer_in(bench->span->host, image, sizeof *image);
}

static bool execute(Bench *bench, const SelfTest *test)
{
    Firmware *firmware = &bench->device->firmware;
    if (firmware->emulator)
        firmware->emulator->describe(firmware->pi, NULL);
    firmware_lock(firmware);
    Vc4rtStatus status =
        firmware_execute(firmware, test->qpu_count, ADDRESS_OF(control), &bench->nanoseconds);
    if (status) {
        printf("FAIL  %-13s %s\n      %s\n", test->name, test->assumption, vc4rt_error());
        bool usable = firmware_reset(firmware, bench->device->probe->host, bench->device->probe->address);
        printf("      %s\n", usable ? "a reset cleared it" : "a reset did not clear it: reboot");
    }
    firmware_unlock(firmware);
    return status == VC4RT_OK;
}

/* Relative, except in every fourth row, where the logarithms are. */
static double float_error(const uint32_t *got, const uint32_t *expected, uint32_t word)
{
    float a, b;
    memcpy(&a, got + word, sizeof a);
    memcpy(&b, expected + word, sizeof b);
    return fabs((double)a - b) / (word / 16 % 4 == 3 ? 1 : fabsf(b));
}

static bool compare(Bench *bench, const SelfTest *test)
{
    enum { MOST_SHOWN = 8 };
    uint32_t *got = bench->image.output, wrong = 0;
    transfer_out(got, bench->span->host + offsetof(Image, output), sizeof bench->image.output);
    for (uint32_t i = 0; i < SELF_TEST_OUTPUT_WORDS; i++) {
        if (got[i] == bench->expected[i])
            continue;
        double error = test->tolerance > 0 ? float_error(got, bench->expected, i) : INFINITY;
        bench->worst_error = fmax(bench->worst_error, error);
        if (error <= test->tolerance)
            continue;
        if (wrong == 0)
            printf("FAIL  %-13s %s\n", test->name, test->assumption);
        if (wrong++ < MOST_SHOWN)
            printf("      row %u, lane %u: got %08x, expected %08x\n", i / 16, i % 16, got[i],
                   bench->expected[i]);
    }
    if (wrong > MOST_SHOWN)
        printf("      %u words are wrong in all\n", wrong);
    return wrong == 0;
}

static bool run_one(Bench *bench, const SelfTest *test)
{
    bench->worst_error = 0;
    for (uint32_t seed = 1; seed <= 2; seed++) {
        prepare(bench, test, seed);
        if (!execute(bench, test) || !compare(bench, test))
            return false;
    }
    printf("ok    %-13s %8.1f us  %s", test->name, (double)bench->nanoseconds / 1000, test->assumption);
    if (test->tolerance > 0)
        printf(" (worst %.2e)", bench->worst_error);
    printf("\n");
    return true;
}

bool run_self_tests(Vc4rtDevice *device)
{
    static Bench bench;
    bench.device = device;
    if (device_allocate(device, sizeof(Image), HEAP_PAGE, &bench.span) != VC4RT_OK) {
        printf("problem: %s\n", vc4rt_error());
        return false;
    }
    size_t count = sizeof self_tests / sizeof *self_tests, passed = 0;
    for (size_t i = 0; i < count && !device->firmware.lost; i++)
        passed += run_one(&bench, &self_tests[i]);
    heap_free(&device->heap, bench.span);
    printf("\n%zu of %zu self-tests passed\n", passed, count);
    return passed == count;
}
