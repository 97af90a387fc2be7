/* The native_ functions: the SFU as it is, good to about 13 bits, with no care for special cases. What it
 * makes of infinity, NaN, -0 or a denormal is not known, so those are kept from it. */
#include "floats.h"

HELPER float known(float x)
{
    return pick(strict(), limit(flushed(x), -FLT_MAX, FLT_MAX), flushed(x));
}

/* For the functions that ignore the sign. */
HELPER float known_size(float x)
{
    return pick(strict(), __vc4_fminabs(flushed(x), FLT_MAX), flushed(x));
}

BUILTIN float native_recip(float x)
{
    return __vc4_recip(known(x));
}

BUILTIN float native_divide(float a, float b)
{
    return a * native_recip(b);
}

BUILTIN float native_rsqrt(float x)
{
    return __vc4_rsqrt(known_size(x));
}

BUILTIN float native_sqrt(float x)
{
    return x * native_rsqrt(x);
}

BUILTIN float native_exp2(float x)
{
    return __vc4_exp2(known(x));
}

BUILTIN float native_exp(float x)
{
    return native_exp2(x * M_LOG2E_F);
}

BUILTIN float native_exp10(float x)
{
    return native_exp2(x * (M_LN10_F * M_LOG2E_F));
}

BUILTIN float native_log2(float x)
{
    return __vc4_log2(known_size(x));
}

BUILTIN float native_log(float x)
{
    return native_log2(x) * M_LN2_F;
}

BUILTIN float native_log10(float x)
{
    return native_log2(x) * (M_LN2_F * M_LOG10E_F);
}

/* Gamma curves must keep their ends. */
BUILTIN float native_powr(float x, float y)
{
    return pick(as_uint(x) == as_uint(1.0f), x, __vc4_exp2(limit(y * native_log2(x), -256, 256)));
}

/* The cosine of so many whole turns, folded onto the sine's quarter turn either side of zero. */
HELPER float cosine_of_turns(float turns)
{
    float a = __vc4_fminabs(turns, 0x1p24f), part = a - __vc4_itof(__vc4_ftoi(a));
    float t = magnitude(part - 0.5f) - 0.25f;
    return t * POLYNOMIAL(t * t, 0x1.921f9cp2f, -0x1.4ab62p5f, 0x1.459468p6f, -0x1.1de236p6f);
}

BUILTIN float native_cos(float x)
{
    return cosine_of_turns(x * (M_1_PI_F / 2));
}

BUILTIN float native_sin(float x)
{
    return cosine_of_turns(x * (M_1_PI_F / 2) - 0.25f);
}

BUILTIN float native_tan(float x)
{
    return native_divide(native_sin(x), native_cos(x));
}
