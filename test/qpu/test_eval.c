/* Facts about the ALUs that recordings on a Pi establish (see docs/emulator.md), and the rounding rule. */
#include "qpu/eval.h"
#include "test/check.h"

#include <fenv.h>
#include <string.h>

#define ONE 0x3f800000U
#define INF 0x7f800000U
#define NEGATIVE 0x80000000U

static void floats_have_no_nan_denormal_or_negative_zero(void)
{
    CHECK_EQ(qpu_eval_lane(QPU_FSUB, 0x70000000, ONE), 0x6fffffff);
    CHECK_EQ(qpu_eval_lane(QPU_FADD, NEGATIVE, NEGATIVE), 0);
    CHECK_EQ(qpu_eval_lane(QPU_FADD, 0x007fffff, 0x00800000), 0x00800000);
    CHECK_EQ(qpu_eval_lane(QPU_FADD, 0x7fffffff, ONE), INF);
    CHECK_EQ(qpu_eval_lane(QPU_FSUB, INF, INF), NEGATIVE | INF);
    CHECK_EQ(qpu_eval_lane(QPU_FMUL, NEGATIVE | ONE, 0), 0);
    CHECK_EQ(qpu_eval_lane(QPU_FMUL, INF, 0), 0);
    CHECK_EQ(qpu_eval_lane(QPU_FMUL, 0x70000000, 0xf0000000), NEGATIVE | INF);
    CHECK_EQ(qpu_eval_lane(QPU_FMAX, 0x7fffffff, INF), 0x7fffffff);
    CHECK_EQ(qpu_eval_lane(QPU_FMIN, NEGATIVE, 0), NEGATIVE);
    CHECK_EQ(qpu_eval_lane(QPU_FMAXABS, NEGATIVE | ONE, 1), ONE);
    CHECK_EQ(qpu_eval_lane(QPU_ITOF, 0x7fffffff, 0), 0x4effffff);
    CHECK_EQ(qpu_eval_lane(QPU_FTOI, 0x70000000, 0), 0);
    CHECK_EQ(qpu_eval_lane(QPU_FTOI, 0xbfc00000, 0), 0xffffffff);
}

static void integers_and_carries(void)
{
    CHECK_EQ(qpu_eval_lane(QPU_MUL24, 0xffffffff, 16), 0x0ffffff0);
    CHECK_EQ(qpu_eval_lane(QPU_CLZ, 0, 0), 32);
    CHECK_EQ(qpu_eval_lane(QPU_ROR, 0x12345678, 36), 0x81234567);
    CHECK_EQ(qpu_eval_lane(QPU_V8MULD, 0xff80807f, 0xffff8002), 0xff804001);
    CHECK_EQ(qpu_eval_lane(QPU_V8SUBS, 0x10ff0080, 0x2001ff7f), 0x00fe0001);
    CHECK(qpu_eval_carry(QPU_SUB, 1, NEGATIVE) && !qpu_eval_carry(QPU_SUB, 1, 1));
    CHECK(qpu_eval_carry(QPU_MIN, 1, NEGATIVE) && qpu_eval_carry(QPU_ADD, NEGATIVE, NEGATIVE));
    CHECK(qpu_eval_carry(QPU_ASR, 0x7fffffff, 31) && !qpu_eval_carry(QPU_SHL, ~0U, 32));
    CHECK(qpu_eval_carry(QPU_ITOF, 1, 1) && !qpu_eval_carry(QPU_FSUB, ONE, ONE));
}

static void packs_and_unpacks(void)
{
    CHECK_EQ(qpu_unpack_lane(QPU_UNPACK_16B, NEGATIVE, false), 0xffff8000);
    CHECK_EQ(qpu_unpack_lane(QPU_UNPACK_16A, 1, true), 0x2000);
    CHECK_EQ(qpu_unpack_lane(QPU_UNPACK_8A, 1, true), 0x3b808080);
    CHECK_EQ(qpu_pack_lane(QPU_PACK_16B | QPU_PACK_SATURATE, NEGATIVE, false), NEGATIVE);
    CHECK_EQ(qpu_pack_lane(QPU_PACK_8C | QPU_PACK_SATURATE, 300, false), 0xff0000);
    CHECK_EQ(qpu_pack_lane(QPU_PACK_16A, ONE + 1, true), 0x3c01);
    CHECK_EQ(qpu_pack_colour(QPU_PACK_8888, 0x3f000000), 0x80808080);
    CHECK_EQ(qpu_saturating_add(0x7fffffff, 1), 0x7fffffff);
}

static void finite_results_are_ieee_toward_zero(void)
{
    uint64_t state = 1;
    for (int i = 0; i < 200000; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        uint32_t bits[2] = {(uint32_t)(state >> 32), (uint32_t)(state >> 11)};
        float x[2], got[2];
        for (int n = 0; n < 2; n++)
            bits[n] = (bits[n] & 0x9fffffff) + 0x30000000; /* 2^-31 to 2^33 */
        uint32_t results[2] = {qpu_eval_lane(QPU_FADD, bits[0], bits[1]),
                               qpu_eval_lane(QPU_FMUL, bits[0], bits[1])};
        memcpy(x, bits, sizeof x);
        memcpy(got, results, sizeof got);
        volatile float a = x[0], b = x[1], sum, product;
        fesetround(FE_TOWARDZERO);
        sum = a + b;
        product = a * b;
        fesetround(FE_TONEAREST);
        if (!CHECK(got[0] == sum && got[1] == product))
            return;
    }
}

int main(void)
{
    RUN(floats_have_no_nan_denormal_or_negative_zero);
    RUN(integers_and_carries);
    RUN(packs_and_unpacks);
    RUN(finite_results_are_ieee_toward_zero);
    return check_summary();
}
