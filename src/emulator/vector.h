/* Sixteen lanes as a few of the host's vectors. A comparison gives all ones where it holds. */
#ifndef VC4CC_EMULATOR_VECTOR_H
#define VC4CC_EMULATOR_VECTOR_H

#include "emulator/machine.h"

#ifdef __AVX2__
#include <immintrin.h>
#define PART_BYTES 32
#else
#define PART_BYTES 16
#endif

enum { PART_LANES = PART_BYTES / 4, PART_COUNT = QPU_LANES / PART_LANES };

typedef uint32_t Part __attribute__((vector_size(PART_BYTES)));
typedef int32_t SignedPart __attribute__((vector_size(PART_BYTES)));
typedef float FloatPart __attribute__((vector_size(PART_BYTES)));
typedef uint8_t BytePart __attribute__((vector_size(PART_BYTES)));

#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline, unused))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PARTS(vector) ((Part *)(vector).lane)
#define SLOT_AT(q, offset) ((Value *)((char *)(q)->slots + (offset)))
#define EACH_PART(p) _Pragma("GCC unroll 4") for (int p = 0; p < PART_COUNT; p++)

#define SIGN 0x80000000U
#define MAGNITUDE 0x7fffffffU
#define INFINITE 0x7f800000U
#define SMALLEST_NORMAL 0x00800000U

INLINE Part splat(uint32_t value)
{
    return (Part){0} + value;
}

INLINE Part choose(Part mask, Part if_set, Part if_clear)
{
    return (mask & if_set) | (~mask & if_clear);
}

INLINE Part is_zero(Part a)
{
    return (Part)(a == 0);
}

INLINE Part is_negative(Part a)
{
    return (Part)((SignedPart)a >> 31);
}

INLINE Part signed_above(Part a, Part b)
{
    return (Part)((SignedPart)a > (SignedPart)b);
}

INLINE bool any_set(Part a)
{
#ifdef __AVX2__
    return !_mm256_testz_si256((__m256i)a, (__m256i)a);
#else
    typedef uint64_t Halves __attribute__((vector_size(PART_BYTES)));
    return ((Halves)a)[0] | ((Halves)a)[1];
#endif
}

INLINE void vector_copy(Vector *to, const Vector *from)
{
    EACH_PART (p)
        PARTS(*to)[p] = PARTS(*from)[p];
}

INLINE void vector_fill(Vector *vector, uint32_t value)
{
    EACH_PART (p)
        PARTS(*vector)[p] = splat(value);
}

/* Lane i of the result is lane `sources[i] % 16`. `to` may be `from`. */
INLINE void vector_permute(Vector *to, const Vector *from, const Vector *sources)
{
#ifdef __AVX2__
    __m256i low = (__m256i)PARTS(*from)[0], high = (__m256i)PARTS(*from)[1];
    EACH_PART (p) {
        Part index = PARTS(*sources)[p];
        Part from_low = (Part)_mm256_permutevar8x32_epi32(low, (__m256i)index);
        Part from_high = (Part)_mm256_permutevar8x32_epi32(high, (__m256i)index);
        PARTS(*to)[p] = choose(is_zero(index & 8), from_low, from_high);
    }
#else
    Vector old = *from;
    for (int lane = 0; lane < QPU_LANES; lane++)
        to->lane[lane] = old.lane[sources->lane[lane] % QPU_LANES];
#endif
}

#endif
