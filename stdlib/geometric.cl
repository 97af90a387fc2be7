/* The geometric functions. Lengths are taken of a vector scaled by a power of two, so that the squares
 * neither overflow nor underflow. */
#include "floats.h"

BUILTIN float3 cross(float3 a, float3 b)
{
    return a.yzx * b.zxy - a.zxy * b.yzx;
}

BUILTIN float4 cross(float4 a, float4 b)
{
    return (float4)(cross(a.xyz, b.xyz), 0);
}

BUILTIN float dot(float a, float b)
{
    return a * b;
}

BUILTIN float dot(float2 a, float2 b)
{
    return a.x * b.x + a.y * b.y;
}

BUILTIN float dot(float3 a, float3 b)
{
    return dot(a.xy, b.xy) + a.z * b.z;
}

BUILTIN float dot(float4 a, float4 b)
{
    return dot(a.xy, b.xy) + dot(a.zw, b.zw);
}

BUILTIN float length(float p)
{
    return magnitude(p);
}

BUILTIN float normalize(float p)
{
    return pick(is_zero(p) | is_nan(p), p, flip_sign(1, sign_bit(p)));
}

/* A scaled vector's square is 0, or between 4 and 64, so these roots need no special cases. */
#define VECTOR_FORMS(N)                                                                            \
    HELPER float largest(float##N p)                                                               \
    {                                                                                              \
        float size = p.x;                                                                          \
        EACH_LANE (i, N - 1)                                                                       \
            size = __vc4_fmaxabs(size, p[i + 1]);                                                  \
        return size;                                                                               \
    }                                                                                              \
    BUILTIN float length(float##N p)                                                               \
    {                                                                                              \
        if (!strict())                                                                             \
            return sqrt(dot(p, p));                                                                \
        float size = largest(p);                                                                   \
        p *= inverse_binade(size);                                                                 \
        return pick(is_infinite_or_nan(size), size, finite_sqrt(dot(p, p)) * 0.5f * binade(size)); \
    }                                                                                              \
    BUILTIN float##N normalize(float##N p)                                                         \
    {                                                                                              \
        if (!strict())                                                                             \
            return p * rsqrt(dot(p, p));                                                           \
        float size = largest(p);                                                                   \
        float##N scaled = p * inverse_binade(size);                                                \
        if (RARELY(is_zero(size) | is_infinite_or_nan(size))) {                                    \
            if (!is_infinite(size))                                                                \
                return is_zero(size) ? p : NAN;                                                    \
            EACH_LANE (i, N)                                                                       \
                scaled[i] = flip_sign(pick(is_infinite(p[i]), 1.0f, 0.0f), sign_bit(p[i]));        \
        }                                                                                          \
        return scaled * finite_rsqrt(dot(scaled, scaled));                                         \
    }
VECTOR_FORMS(2)
VECTOR_FORMS(3)
VECTOR_FORMS(4)

#define ANY_FORM(N)                                                 \
    BUILTIN float distance(float##N a, float##N b)                  \
    {                                                               \
        return length(a - b);                                       \
    }                                                               \
    BUILTIN float fast_length(float##N p)                           \
    {                                                               \
        return half_sqrt(dot(p, p));                                \
    }                                                               \
    BUILTIN float fast_distance(float##N a, float##N b)             \
    {                                                               \
        return fast_length(a - b);                                  \
    }                                                               \
    BUILTIN float##N fast_normalize(float##N p)                     \
    {                                                               \
        float square = dot(p, p);                                   \
        return p * pick(is_zero(square), 1.0f, half_rsqrt(square)); \
    }
ANY_FORM()
ANY_FORM(2)
ANY_FORM(3)
ANY_FORM(4)
