/* The error and gamma functions. */
#include "pair.h"

BUILTIN float erf(float x)
{
    float a = __vc4_fminabs(x, 4);
    float near = a * POLYNOMIAL(a * a, 0x1.20dd74p0f, -0x1.81266p-2f, 0x1.ce077cp-4f, -0x1.b5937p-6f,
                                0x1.420828p-8f, -0x1.268bc2p-11f);
    float log2_erfc =
        POLYNOMIAL_BY_TWOS(a - 1, -0x1.558eaep1f, -0x1.e752f6p1f, -0x1.37665cp0f, -0x1.e9a5dcp-5f,
                           0x1.d1be62p-7f, -0x1.61b04cp-9f, 0x1.6a181ep-12f, -0x1.65b218p-16f);
    float far = pick(above(4, a), 1 - exp2(log2_erfc), 1.0f);
    return keep_nan(x, flip_sign(pick(above(a, 1), far, near), sign_bit(x)));
}

BUILTIN float erfc(float x)
{
    float a = __vc4_fminabs(x, 10.1f);
    Pair t = normalized(pair_divide(pair(1), pair_add(pair(2), pair(a))));
    float curve = POLYNOMIAL((t.hi - 0.25f) + t.lo, 0x1.058672p0f, 0x1.5fd39p1f, 0x1.1e2d6p2f, 0x1.2a7a38p1f,
                             -0x1.6002a6p2f, -0x1.a5dfcap2f, 0x1.86be3p3f, 0x1.8b8fc2p3f, -0x1.e4bf34p4f);
    float tail = t.hi * curve * pair_exp(pair_multiply(pair(a), pair(-a)));
    tail = pick(above(a, 0x1p-26f), tail, 1.0f);
    return keep_nan(x, pick(as_int(x) < 0, nearest((Pair){2, -tail}), tail));
}

/* log(a!) for a from 0 to 2^40, from Stirling's series for (a + 7)! where a is small. */
HELPER Pair log_factorial(float a)
{
    Pair z = pair_add(pair(a), pair(1)), skipped = pair(1);
    if (above(8, a)) {
#pragma nounroll
        for (int i = 0; i < 7; i++) {
            skipped = normalized(pair_multiply(skipped, z));
            z = pair_add_ordered(z, pair(1));
        }
    }
    z = normalized(z);
    float inverse = refined_reciprocal(z.hi);
    float series = inverse * POLYNOMIAL(inverse * inverse, 1.0f / 12, -1.0f / 360, 1.0f / 1260);
    Pair half_log_two_pi = {0x1.d67f1cp-1f, 0x1.0c97d6p-26f};
    Pair sum = pair_multiply(pair_add_ordered(z, pair(-0.5f)), normalized(pair_log(z)));
    sum =
        pair_add_ordered(pair_subtract(normalized(sum), z), pair_add_ordered(half_log_two_pi, pair(series)));
    return pair_subtract(sum, normalized(pair_log(skipped)));
}

typedef struct {
    Pair logarithm; /* of |gamma(x)|, with x held to 2^40 */
    uint sign;
    bool is_pole;
} Gamma;

/* gamma(a) = a! / a, and gamma(-a) = -pi / (a! sin(pi a)). */
HELPER Gamma gamma_parts(float x)
{
    float a = __vc4_fminabs(x, 0x1p40f);
    bool negative = as_int(x) < 0;
    float divisor = pick(negative, sinpi(x), a);
    Pair factorial = log_factorial(a), log_pi = {0x1.250d04p+0f, 0x1.1cf438p-25f};
    Pair dividend = pick(negative, pair_subtract(log_pi, factorial), factorial);
    Pair logarithm = pair_subtract(dividend, normalized(pair_log(magnitude(divisor))));
    return (Gamma){logarithm, sign_bit(divisor), is_zero(divisor)};
}

BUILTIN float tgamma(float x)
{
    Gamma gamma = gamma_parts(x);
    float result = flip_sign(pick(is_zero(x), INFINITY, pair_exp(gamma.logarithm)), gamma.sign);
    bool undefined = (gamma.is_pole & !is_zero(x)) | (as_uint(x) == as_uint(-INFINITY));
    return keep_nan(x, pick(undefined, NAN, result));
}

/* Around the zeros at 1 and 2 an absolute error would be a large relative one. The series there have the
 * coefficients (-1)^k zeta(k) / k and (-1)^k (zeta(k) - 1) / k. Adding 0 keeps a folded lgamma(1) from being
 * -0. */
HELPER float lgamma_near_zeros(float x, float elsewhere)
{
    float t = x - 1, u = x - 2;
    float near_one = t * POLYNOMIAL(t, -0.5772156649f, 0.8224670334f, -0.4006856344f, 0.2705808084f,
                                    -0.2073855510f, 0.1695571770f, -0.1440498968f, 0.1255096695f);
    float near_two = u * POLYNOMIAL(u, 0.4227843351f, 0.3224670334f, -0.0673523011f, 0.0205808084f,
                                    -0.0073855510f, 0.0028905103f, -0.0011927539f, 0.0005096695f);
    return pick(above(0.125f, magnitude(t)), near_one + 0.0f,
                pick(above(0.25f, magnitude(u)), near_two, elsewhere));
}

BUILTIN float lgamma_r(float x, int *sign)
{
    Gamma gamma = gamma_parts(x);
    *sign = pick(gamma.is_pole & !is_zero(x), 0, pick(gamma.sign != 0, -1, 1));
    float result = pick(above(x, 0x1p40f), x * (log(x) - 1), lgamma_near_zeros(x, nearest(gamma.logarithm)));
    return keep_nan(x, pick(gamma.is_pole | is_infinite(x), INFINITY, result));
}

BUILTIN float lgamma(float x)
{
    int sign;
    return lgamma_r(x, &sign);
}
