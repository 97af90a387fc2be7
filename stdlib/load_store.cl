/* vload and vstore, and their half forms. */
#include "rounding_mode.h"

#define LOAD(SPACE, N, T)                                           \
    BUILTIN T##N vload##N(size_t offset, const SPACE T *p)          \
    {                                                               \
        typedef T##N __attribute__((aligned(sizeof(T)))) Unaligned; \
        return *(const SPACE Unaligned *)(p + offset * N);          \
    }

#define STORE(SPACE, N, T)                                          \
    BUILTIN void vstore##N(T##N x, size_t offset, SPACE T *p)       \
    {                                                               \
        typedef T##N __attribute__((aligned(sizeof(T)))) Unaligned; \
        *(SPACE Unaligned *)(p + offset * N) = x;                   \
    }

/* Clang would touch four elements through a pointer to a vector of three. */
#define LOAD_THREE(SPACE, T)                             \
    BUILTIN T##3 vload3(size_t offset, const SPACE T *p) \
    {                                                    \
        p += offset * 3;                                 \
        return (T##3)(p[0], p[1], p[2]);                 \
    }

#define STORE_THREE(SPACE, T)                               \
    BUILTIN void vstore3(T##3 x, size_t offset, SPACE T *p) \
    {                                                       \
        p += offset * 3;                                    \
        p[0] = x.x, p[1] = x.y, p[2] = x.z;                 \
    }

#define LOAD_AND_STORE(N, T) EACH_SPACE(LOAD, N, T) EACH_WRITABLE_SPACE(STORE, N, T)
#define LOADS_AND_STORES(T, S, U) \
    LOAD_AND_STORE(2, T)          \
    LOAD_AND_STORE(4, T)          \
    LOAD_AND_STORE(8, T)          \
    LOAD_AND_STORE(16, T)         \
    EACH_SPACE(LOAD_THREE, T)     \
    EACH_WRITABLE_SPACE(STORE_THREE, T)
EACH_TYPE(LOADS_AND_STORES)

#define LOAD_HALF(SPACE, NAME)                                      \
    BUILTIN float NAME(size_t offset, const SPACE half *p)          \
    {                                                               \
        return __vc4_f16_to_f32(((const SPACE ushort *)p)[offset]); \
    }

#define STORE_HALF(SUFFIX, MODE, SPACE, NAME)                        \
    BUILTIN void NAME##SUFFIX(float x, size_t offset, SPACE half *p) \
    {                                                                \
        ((SPACE ushort *)p)[offset] = __vc4_f32_to_f16(x, MODE);     \
    }

/* STRIDE is 4 for an aligned vector of three. The aligned forms promise ALIGN elements of alignment. */
#define LOAD_HALVES(SPACE, N, NAME, STRIDE, ALIGN)                                                          \
    BUILTIN float##N NAME##N(size_t offset, const SPACE half *p)                                            \
    {                                                                                                       \
        typedef ushort##STRIDE __attribute__((aligned(2 * ALIGN))) Stored;                                  \
        ushort##STRIDE bits =                                                                               \
            ALIGN > 1 ? ((const SPACE Stored *)p)[offset] : vload##STRIDE(offset, (const SPACE ushort *)p); \
        float##N x;                                                                                         \
        EACH_LANE (i, N)                                                                                    \
            x[i] = __vc4_f16_to_f32(bits[i]);                                                               \
        return x;                                                                                           \
    }

#define STORE_HALVES(SUFFIX, MODE, SPACE, N, NAME, STRIDE, ALIGN)          \
    BUILTIN void NAME##N##SUFFIX(float##N x, size_t offset, SPACE half *p) \
    {                                                                      \
        ushort##N bits;                                                    \
        EACH_LANE (i, N)                                                   \
            bits[i] = __vc4_f32_to_f16(x[i], MODE);                        \
        SPACE ushort *first = (SPACE ushort *)p + offset * STRIDE;         \
        if (ALIGN == N)                                                    \
            *(SPACE ushort##N *)first = bits;                              \
        else                                                               \
            vstore##N(bits, 0, first);                                     \
    }

#define IN_EACH_MODE(SPACE, F, ...) EACH_ROUNDING(F, TO_EVEN, SPACE, __VA_ARGS__)
#define HALVES(N, ALIGNED_STRIDE)                                           \
    EACH_SPACE(LOAD_HALVES, N, vload_half, N, 1)                            \
    EACH_SPACE(LOAD_HALVES, N, vloada_half, ALIGNED_STRIDE, ALIGNED_STRIDE) \
    EACH_WRITABLE_SPACE(IN_EACH_MODE, STORE_HALVES, N, vstore_half, N, 1)   \
    EACH_WRITABLE_SPACE(IN_EACH_MODE, STORE_HALVES, N, vstorea_half, ALIGNED_STRIDE, ALIGNED_STRIDE)

EACH_SPACE(LOAD_HALF, vload_half)
EACH_SPACE(LOAD_HALF, vloada_half)
EACH_WRITABLE_SPACE(IN_EACH_MODE, STORE_HALF, vstore_half)
EACH_WRITABLE_SPACE(IN_EACH_MODE, STORE_HALF, vstorea_half)
HALVES(2, 2)
HALVES(3, 4)
HALVES(4, 4)
HALVES(8, 8)
HALVES(16, 16)
