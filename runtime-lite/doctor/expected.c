/* The self-tests' input, and their answers worked out on the host. */
#include "self_tests.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { LANES = 16, QPUS = 12 };

static uint32_t bits_of(float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* Denormals count as zero. */
static double value_of(uint32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    return bits & 0x7f800000 ? number : 0;
}

void self_test_make_input(uint32_t *in, uint32_t seed)
{
    /* Every sum and product of a pair is exact in a double. */
    static const float pairs[LANES][2] = {
        {1, 0x1.8p-24f},
        {0x1p40f, -1},
        {-1, -0x1.fp-24f},
        {0x1.555556p-2f, 3},
        {0x1p-130f, 0x1p20f},
        {0x1p-100f, 0x1p-100f},
        {-1, 0},
        {-0.0f, -0.0f},
        {0x1p100f, 0x1p90f},
        {INFINITY, 0},
        {-INFINITY, 2},
        {0x1.8p-126f, -0x1p-126f},
        {-2.75f, 2.75f},
        {3e9f, 1000.1f},
        {16777215, 0.999f},
        {0.1f, -0.7f},
    };
    for (uint32_t i = 0; i < SELF_TEST_INPUT_WORDS; i++) {
        seed = seed * 747796405u + 2891336453u;
        in[i] = seed ^ seed >> 15;
    }
    for (uint32_t i = 0; i < LANES; i++) {
        in[2 * LANES + i] = bits_of(pairs[i][0]);
        in[3 * LANES + i] = bits_of(pairs[i][1]);
    }
}

/* Sets one lane of successive rows. */
#define PUT_LANE(out, lane, ...)                                            \
    do {                                                                    \
        const uint32_t column[] = {__VA_ARGS__};                            \
        for (uint32_t row = 0; row < sizeof column / sizeof *column; row++) \
            (out)[row * LANES + (lane)] = column[row];                      \
    } while (0)

void expect_launch(const uint32_t *in, uint32_t *out)
{
    for (uint32_t i = 0; i < LANES; i++)
        out[i] = in[i];
}

void expect_integers(const uint32_t *in, uint32_t *out)
{
    for (uint32_t i = 0; i < LANES; i++) {
        uint32_t a = in[i], b = in[LANES + i], count = b & 31, sum = 0, difference = 0, least = 0, most = 0;
        bool above = (int32_t)a > (int32_t)b;
        for (int shift = 0; shift < 32; shift += 8) {
            uint32_t x = a >> shift & 255, y = b >> shift & 255;
            sum |= (x + y < 255 ? x + y : 255) << shift;
            difference |= (x > y ? x - y : 0) << shift;
            least |= (x < y ? x : y) << shift;
            most |= (x > y ? x : y) << shift;
        }
        PUT_LANE(out, i, a + b, a - b, a >> count, (uint32_t)((int32_t)a >> count),
                 a >> count | a << (-count & 31), a << count, above ? b : a, above ? a : b,
                 (a & 0xffffff) * (b & 0xffffff), sum, difference, least, most,
                 a >> count ? (uint32_t)__builtin_clz(a >> count) : 32);
    }
}

void expect_immediates(const uint32_t *in, uint32_t *out)
{
    for (uint32_t i = 0; i < LANES; i++) {
        uint32_t a = in[i] & 0xffffff, b = in[LANES + i] & 0xffffff;
        PUT_LANE(out, i, i % 4, i % 4 - 2, -16u - in[i], bits_of(0.125f), a * b ^ in[i],
                 ((a + b) & 0xffffff) * b);
    }
}

/* The order of fmin and fmax: sign and magnitude, with the two zeros equal. */
static bool is_above(uint32_t a, uint32_t b)
{
    int32_t x = (int32_t)(a & INT32_MAX), y = (int32_t)(b & INT32_MAX);
    return (a >> 31 ? -x : x) > (b >> 31 ? -y : y);
}

void expect_flags(const uint32_t *in, uint32_t *out)
{
    for (uint32_t i = 0; i < LANES; i++) {
        uint32_t a = in[i], b = in[LANES + i];
        PUT_LANE(out, i,
                 (a < b ? 1u : 0) | (a - b) >> 31 << 1 | (a + b < a ? 4u : 0) |
                     ((int32_t)a > (int32_t)b ? 8u : 0),
                 (is_above(a, b) ? 1u : 0) | ((a | b) & 1 ? 0 : 2u) | b >> 31 << 2 | (i % 4 == 3 ? 8u : 0));
    }
}

static uint32_t toward_zero(double exact)
{
    if (isnan(exact) || fabs(exact) < 0x1p-126)
        return 0;
    if (fabs(exact) >= 0x1p128)
        return bits_of(exact > 0 ? INFINITY : -INFINITY);
    float nearest = (float)exact;
    return bits_of(nearest) - (fabsf(nearest) > fabs(exact));
}

void expect_floats(const uint32_t *in, uint32_t *out)
{
    for (uint32_t i = 0; i < LANES; i++) {
        uint32_t a = in[2 * LANES + i], b = in[3 * LANES + i];
        double x = value_of(a), y = value_of(b);
        PUT_LANE(out, i, toward_zero((int32_t)in[i]), toward_zero(x + y), toward_zero(x - y),
                 toward_zero(x * y), is_above(a, b) ? b : a, is_above(a, b) ? a : b,
                 fabs(x) < 0x1p31 ? (uint32_t)(int32_t)x : 0, (a << 1 < b << 1 ? a : b) & INT32_MAX,
                 (a << 1 < b << 1 ? b : a) & INT32_MAX);
    }
}

void expect_sfu(const uint32_t *in, uint32_t *out)
{
    for (uint32_t round = 0; round < 16; round++)
        for (uint32_t i = 0; i < LANES; i++) {
            double x = value_of(((in[i] + (round + 1) * in[LANES + i]) & 0x01ffffff) + bits_of(0.25f));
            PUT_LANE(out + round * 4 * LANES, i, bits_of((float)(1 / x)), bits_of((float)(1 / sqrt(x))),
                     bits_of((float)exp2(x)), bits_of((float)log2(x)));
        }
}

void expect_packing(const uint32_t *in, uint32_t *out)
{
    for (uint32_t i = 0; i < LANES; i++) {
        uint32_t a = in[i], b = in[LANES + i];
        PUT_LANE(out, i, (uint32_t)(int16_t)a, (uint32_t)((int32_t)a >> 16), a & 255, a >> 24,
                 (a & 0xffff) | b << 16, (a & 0xff00ffff) | (b & 255) << 16,
                 (a & ~255u) | (b >> 31 ? 0 : b >> 23));
    }
}

void expect_rotation(const uint32_t *in, uint32_t *out)
{
    for (uint32_t i = 0; i < LANES; i++)
        PUT_LANE(out, i, in[(i - 3) % LANES], in[(i - in[LANES]) % LANES], in[5]);
}

void expect_branches(const uint32_t *in, uint32_t *out)
{
    (void)in;
    for (uint32_t i = 0; i < LANES; i++)
        PUT_LANE(out, i, 15, 30, 31);
}

void expect_uniforms(const uint32_t *in, uint32_t *out)
{
    for (uint32_t i = 0; i < LANES; i++)
        PUT_LANE(out, i, in[3], in[5]);
}

void expect_gathers(const uint32_t *in, uint32_t *out)
{
    for (uint32_t row = 0; row < 8; row++)
        for (uint32_t i = 0; i < LANES; i++)
            out[row * LANES + i] = in[(in[row % 2 * LANES + i] >> row / 2 * 4 & 0xfff) / 4];
}

static void put_multiples(const uint32_t *in, uint32_t *out, uint32_t rows)
{
    for (uint32_t row = 0; row < rows; row++)
        for (uint32_t i = 0; i < LANES; i++)
            out[row * LANES + i] = in[i] + row * in[LANES + i];
}

void expect_vpm_rows(const uint32_t *in, uint32_t *out)
{
    put_multiples(in, out, 64);
}

void expect_vpm_modes(const uint32_t *in, uint32_t *out)
{
    put_multiples(in, out, 16);
    for (uint32_t i = 0; i < LANES; i++)
        out[16 * LANES + i] = out[i * LANES + 5];
    for (uint32_t i = 0; i < 4 * LANES; i++)
        ((uint8_t *)(out + 17 * LANES))[i] = (uint8_t)(in[i % LANES] + i / LANES);
    for (uint32_t i = 0; i < 2 * LANES; i++)
        memcpy((uint8_t *)(out + 18 * LANES) + 2 * i, &in[i], 2);
}

void expect_stores(const uint32_t *in, uint32_t *out)
{
    memcpy(out + 3, in + 3, 5 * sizeof *in);
    memcpy((uint8_t *)out + 65, (const uint8_t *)in + 9, 3);
    memcpy((uint8_t *)out + 130, (const uint8_t *)in + 6, 2);
    for (uint32_t i = 0; i < LANES; i++) {
        for (uint32_t row = 0; row < 4; row++)
            out[256 / 4 + i * 6 + row] = in[i] + row;
        for (uint32_t row = 0; row < 4 && i >= 8; row++)
            out[704 / 4 + row * 10 + i - 8] = in[i] + row;
        for (uint32_t row = 0; row < 2; row++)
            out[1024 / 4 + row * (LANES + 0x9000 / 4) + i] = in[i] + row;
    }
}

void expect_loads(const uint32_t *in, uint32_t *out)
{
    for (uint32_t row = 0; row < 16; row++)
        for (uint32_t i = 0; i < LANES; i++)
            out[row * LANES + i] = i == 7 ? in[row] : in[row * 200 / 4 + i];
}

void expect_narrow_loads(const uint32_t *in, uint32_t *out)
{
    const uint8_t *bytes = (const uint8_t *)in;
    for (uint32_t i = 0; i < LANES; i++)
        PUT_LANE(out, i, bytes[3 + i], bytes[6 + 2 * i] + 256u * bytes[7 + 2 * i]);
}

void expect_coherence(const uint32_t *in, uint32_t *out)
{
    for (uint32_t i = 0; i < LANES; i++)
        PUT_LANE(out, i, in[i], in[i], in[i]);
}

void expect_unlocked_dma(const uint32_t *in, uint32_t *out)
{
    for (uint32_t qpu = 0; qpu < QPUS; qpu++)
        for (uint32_t round = 0; round < 16; round++)
            for (uint32_t i = 0; i < LANES; i++) {
                uint32_t *to = out + qpu * 1024 + round * 64 + i;
                to[0] = in[qpu * 32 + round + i];
                to[LANES + qpu] = to[0] + qpu;
            }
}

void expect_mutex(const uint32_t *in, uint32_t *out)
{
    (void)in;
    for (uint32_t i = 0; i < LANES; i++)
        out[i] += QPUS * 50;
}

void expect_barrier(const uint32_t *in, uint32_t *out)
{
    for (uint32_t qpu = 0; qpu < QPUS; qpu++)
        for (uint32_t i = 0; i < LANES; i++)
            out[qpu * LANES + i] = in[i] + 4 * (qpu + (qpu ^ 1));
}

void expect_speed(const uint32_t *in, uint32_t *out)
{
    for (uint32_t i = 0; i < LANES; i++)
        out[i] = in[i] + 100000 * in[LANES + i];
}
