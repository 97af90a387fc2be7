/* What OpenCL C 3.0 requires beyond 1.2. This file alone is compiled as 3.0. */
#include "library.h"

BUILTIN size_t get_global_id(uint), get_global_offset(uint), get_global_size(uint), get_local_size(uint);
BUILTIN void barrier(cl_mem_fence_flags), mem_fence(cl_mem_fence_flags);

BUILTIN size_t get_enqueued_local_size(uint dimension)
{
    return get_local_size(dimension);
}

BUILTIN size_t get_global_linear_id(void)
{
    size_t id = 0;
    EACH_LANE (i, 3)
        id = id * get_global_size(2 - i) + get_global_id(2 - i) - get_global_offset(2 - i);
    return id;
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags)
{
    barrier(flags);
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope)
{
    barrier(flags);
}

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope)
{
    mem_fence(flags);
}

#define TRAILING_ZEROS(T, S, U)                              \
    BUILTIN T ctz(T x)                                       \
    {                                                        \
        return 8 * sizeof(T) - clz((U)(~(U)x & ((U)x - 1))); \
    }
EACH_INTEGER(TRAILING_ZEROS)

/* Every atomic here is sequentially consistent across the device, which meets any order and scope. */
#define ORDER_AND_SCOPE memory_order order, memory_scope scope

#define UPDATE(NAME, OLD_NAME, SPACE, T)                                              \
    BUILTIN T OLD_NAME(volatile SPACE T *, T);                                        \
    BUILTIN T NAME##_explicit(volatile SPACE atomic_##T *p, T value, ORDER_AND_SCOPE) \
    {                                                                                 \
        return OLD_NAME((volatile SPACE T *)p, value);                                \
    }

#define COMPARE_EXCHANGE(EXPECTED_SPACE, STRENGTH, SPACE, T)                                          \
    BUILTIN bool atomic_compare_exchange_##STRENGTH##_explicit(volatile SPACE atomic_##T *p,          \
                                                               EXPECTED_SPACE T *expected, T value,   \
                                                               memory_order success, ORDER_AND_SCOPE) \
    {                                                                                                 \
        uint wanted = as_uint(*expected);                                                             \
        uint found = __sync_val_compare_and_swap((volatile SPACE uint *)p, wanted, as_uint(value));   \
        if (found != wanted)                                                                          \
            *expected = as_##T(found);                                                                \
        return found == wanted;                                                                       \
    }

#define ANY_ATOMIC(SPACE, T)                                                                   \
    UPDATE(atomic_exchange, atomic_xchg, SPACE, T)                                             \
    EACH_WRITABLE_SPACE(COMPARE_EXCHANGE, strong, SPACE, T)                                    \
    EACH_WRITABLE_SPACE(COMPARE_EXCHANGE, weak, SPACE, T)                                      \
    BUILTIN void atomic_init(volatile SPACE atomic_##T *p, T value)                            \
    {                                                                                          \
        *(volatile SPACE T *)p = value;                                                        \
    }                                                                                          \
    BUILTIN void atomic_store_explicit(volatile SPACE atomic_##T *p, T value, ORDER_AND_SCOPE) \
    {                                                                                          \
        atomic_exchange_explicit(p, value, order, scope);                                      \
    }                                                                                          \
    BUILTIN T atomic_load_explicit(volatile SPACE atomic_##T *p, ORDER_AND_SCOPE)              \
    {                                                                                          \
        return as_##T(__sync_fetch_and_or((volatile SPACE uint *)p, 0));                       \
    }

#define INTEGER_ATOMIC(SPACE, T)                   \
    ANY_ATOMIC(SPACE, T)                           \
    UPDATE(atomic_fetch_add, atomic_add, SPACE, T) \
    UPDATE(atomic_fetch_sub, atomic_sub, SPACE, T) \
    UPDATE(atomic_fetch_and, atomic_and, SPACE, T) \
    UPDATE(atomic_fetch_or, atomic_or, SPACE, T)   \
    UPDATE(atomic_fetch_xor, atomic_xor, SPACE, T) \
    UPDATE(atomic_fetch_min, atomic_min, SPACE, T) \
    UPDATE(atomic_fetch_max, atomic_max, SPACE, T)

/* atomic_uintptr_t, which is atomic_uint here, also moves by a ptrdiff_t. */
#define MOVE_POINTER(NAME, SPACE)                                                   \
    BUILTIN uint NAME(volatile SPACE atomic_uint *p, int distance, ORDER_AND_SCOPE) \
    {                                                                               \
        return NAME(p, (uint)distance, order, scope);                               \
    }

#define ATOMICS_IN(SPACE)                                                                             \
    INTEGER_ATOMIC(SPACE, int)                                                                        \
    INTEGER_ATOMIC(SPACE, uint)                                                                       \
    MOVE_POINTER(atomic_fetch_add_explicit, SPACE)                                                    \
    MOVE_POINTER(atomic_fetch_sub_explicit, SPACE)                                                    \
    ANY_ATOMIC(SPACE, float)                                                                          \
    BUILTIN bool atomic_flag_test_and_set_explicit(volatile SPACE atomic_flag *flag, ORDER_AND_SCOPE) \
    {                                                                                                 \
        return atomic_exchange_explicit(flag, 1, order, scope);                                       \
    }                                                                                                 \
    BUILTIN void atomic_flag_clear_explicit(volatile SPACE atomic_flag *flag, ORDER_AND_SCOPE)        \
    {                                                                                                 \
        atomic_store_explicit(flag, 0, order, scope);                                                 \
    }
ATOMICS_IN(global)
ATOMICS_IN(local)
