/* 32-bit atomics, under their OpenCL 1.1 names and under those of the 1.0 extensions. */
#include "library.h"

#define UPDATE(NAME, SPACE, T, UPDATER)          \
    BUILTIN T NAME(volatile SPACE T *p, T value) \
    {                                            \
        return UPDATER(p, value);                \
    }

#define ATOMICS(PREFIX, SPACE, T, MIN, MAX)                              \
    UPDATE(PREFIX##_add, SPACE, T, __sync_fetch_and_add)                 \
    UPDATE(PREFIX##_sub, SPACE, T, __sync_fetch_and_sub)                 \
    UPDATE(PREFIX##_and, SPACE, T, __sync_fetch_and_and)                 \
    UPDATE(PREFIX##_or, SPACE, T, __sync_fetch_and_or)                   \
    UPDATE(PREFIX##_xor, SPACE, T, __sync_fetch_and_xor)                 \
    UPDATE(PREFIX##_xchg, SPACE, T, __sync_swap)                         \
    UPDATE(PREFIX##_min, SPACE, T, MIN)                                  \
    UPDATE(PREFIX##_max, SPACE, T, MAX)                                  \
    BUILTIN T PREFIX##_inc(volatile SPACE T *p)                          \
    {                                                                    \
        return PREFIX##_add(p, (T)1);                                    \
    }                                                                    \
    BUILTIN T PREFIX##_dec(volatile SPACE T *p)                          \
    {                                                                    \
        return PREFIX##_add(p, (T)-1);                                   \
    }                                                                    \
    BUILTIN T PREFIX##_cmpxchg(volatile SPACE T *p, T expected, T value) \
    {                                                                    \
        return __sync_val_compare_and_swap(p, expected, value);          \
    }

#define ATOMICS_IN(PREFIX, SPACE)                                                 \
    ATOMICS(PREFIX, SPACE, int, __sync_fetch_and_min, __sync_fetch_and_max)       \
    ATOMICS(PREFIX, SPACE, uint, __sync_fetch_and_umin, __sync_fetch_and_umax)    \
    BUILTIN float PREFIX##_xchg(volatile SPACE float *p, float value)             \
    {                                                                             \
        return as_float(PREFIX##_xchg((volatile SPACE uint *)p, as_uint(value))); \
    }

ATOMICS_IN(atomic, global)
ATOMICS_IN(atomic, local)
ATOMICS_IN(atom, global)
ATOMICS_IN(atom, local)
