/* asin, acos, atan and atan2, in radians and in half turns. */
#include "pair.h"

/* For |x| up to 1/2, its arcsine. Above that, its arccosine, as 2 asin(sqrt((1 - |x|) / 2)). */
typedef struct {
    Pair angle;
    bool is_arccosine;
} Arc;

HELPER Arc short_arc(float x)
{
    float a = __vc4_fminabs(x, 1);
    bool steep = above(a, 0.5f);
    float square = pick(steep, 0.5f - 0.5f * a, a * a);
    Pair lead = pick(steep, pair_scale(pair_sqrt(pair(square)), 2), pair(a));
    lead.lo += pair_value(lead) * square *
               POLYNOMIAL_BY_TWOS(square, 0x1.5555c8p-3f, 0x1.330206p-4f, 0x1.747b72p-5f, 0x1.8c415ap-6f,
                                  0x1.5959aap-5f);
    return (Arc){lead, steep};
}

/* offset + angle, or offset - angle; the offset is 0 or the larger. */
HELPER float offset_arc(Pair offset, Pair angle, bool subtract)
{
    return nearest(pair_add_ordered(offset, flip_sign(angle, pick(subtract, SIGN_BIT, 0u))));
}

HELPER float nan_beyond_one(float x, float result)
{
    return pick(strict() & above(magnitude(x), 1), NAN, result);
}

BUILTIN float asin(float x)
{
    Arc arc = short_arc(x);
    float size = offset_arc(pick(arc.is_arccosine, PAIR_HALF_PI, pair(0)), arc.angle, arc.is_arccosine);
    return nan_beyond_one(x, flip_sign(size, sign_bit(x)));
}

BUILTIN float acos(float x)
{
    Arc arc = short_arc(x);
    bool negative = as_int(x) < 0;
    Pair offset = pick(arc.is_arccosine, pick(negative, PAIR_PI, pair(0)), PAIR_HALF_PI);
    return nan_beyond_one(x, offset_arc(offset, arc.angle, arc.is_arccosine == negative));
}

BUILTIN float asinpi(float x)
{
    return nan_beyond_one(x, times_constant(asin(x), PAIR_INVERSE_PI));
}

BUILTIN float acospi(float x)
{
    return nan_beyond_one(x, times_constant(acos(x), PAIR_INVERSE_PI));
}

/* t is from 0 to 1. */
HELPER Pair arctangent(float t)
{
    float square = t * t;
    return (Pair){t, t * square *
                         POLYNOMIAL_BY_TWOS(square, -0x1.5554dcp-2f, 0x1.9978eep-3f, -0x1.230abp-3f,
                                            0x1.b4dfdcp-4f, -0x1.3553f4p-4f, 0x1.61f756p-5f, -0x1.0c23fep-6f,
                                            0x1.7ec1c4p-9f)};
}

BUILTIN float atan(float x)
{
    float a = magnitude(x);
    bool steep = above(a, 1);
    Pair arc = arctangent(pick(steep, __vc4_frecip(a), a));
    float size = pick(steep, (M_PI_2_F - arc.hi) - arc.lo, pair_value(arc));
    return keep_nan(x, flip_sign(size, sign_bit(x)));
}

/* atan2 within the first eighth of a turn. Two zeros lie on the axis and two infinities on the diagonal. */
HELPER float octant_angle(float y, float x)
{
    float smaller = __vc4_fminabs(x, y), larger = __vc4_fmaxabs(x, y);
    float angle = pair_value(arctangent(__vc4_fdiv(smaller, larger)));
    return pick(is_zero(smaller), 0.0f, pick(as_uint(smaller) == as_uint(larger), M_PI_4_F, angle));
}

HELPER float unfold_octant(float y, float x, float angle, float half_turn)
{
    angle = pick(above(binade(y), 0) & above(magnitude(y), magnitude(x)), half_turn * 0.5f - angle, angle);
    angle = pick(as_int(x) < 0, half_turn - angle, angle);
    return keep_either_nan(x, y, flip_sign(angle, sign_bit(y)));
}

BUILTIN float atan2(float y, float x)
{
    return unfold_octant(y, x, octant_angle(y, x), M_PI_F);
}

BUILTIN float atan2pi(float y, float x)
{
    return unfold_octant(y, x, times_constant(octant_angle(y, x), PAIR_INVERSE_PI), 1);
}

BUILTIN float atanpi(float x)
{
    return keep_nan(x, times_constant(atan(x), PAIR_INVERSE_PI));
}
