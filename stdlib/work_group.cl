/* Work-item functions, barriers, and the copies that a group makes together. */
#include "library.h"

#define QUERY(NAME, BEYOND)                                                                         \
    BUILTIN size_t get_##NAME(uint dimension)                                                       \
    {                                                                                               \
        uint upper = pick(dimension == 2, __vc4_##NAME(2), BEYOND);                                 \
        return pick(dimension == 0, __vc4_##NAME(0), pick(dimension == 1, __vc4_##NAME(1), upper)); \
    }
QUERY(global_id, 0u)
QUERY(local_id, 0u)
QUERY(group_id, 0u)
QUERY(global_offset, 0u)
QUERY(global_size, 1u)
QUERY(local_size, 1u)
QUERY(num_groups, 1u)

BUILTIN uint get_work_dim(void)
{
    return __vc4_work_dim();
}

BUILTIN size_t get_local_linear_id(void)
{
    uint row = __vc4_mul24(get_local_id(2), get_local_size(1)) + get_local_id(1);
    return __vc4_mul24(row, get_local_size(0)) + get_local_id(0);
}

BUILTIN void barrier(cl_mem_fence_flags flags)
{
    __vc4_barrier(flags);
}

BUILTIN void mem_fence(cl_mem_fence_flags flags)
{
    __sync_synchronize();
}

BUILTIN void read_mem_fence(cl_mem_fence_flags flags)
{
    mem_fence(flags);
}

BUILTIN void write_mem_fence(cl_mem_fence_flags flags)
{
    mem_fence(flags);
}

HELPER uint items_in_group(void)
{
    return __vc4_mul24(__vc4_mul24(get_local_size(0), get_local_size(1)), get_local_size(2));
}

/* Each work-item copies its share at once, so all that is left of waiting is a barrier. */
#define COPY(T, TO, FROM, TO_STRIDE, FROM_STRIDE)                                                            \
    BUILTIN event_t async_work_group_strided_copy(TO T *to, const FROM T *from, size_t count, size_t stride, \
                                                  event_t event)                                             \
    {                                                                                                        \
        _Pragma("nounroll") for (size_t i = get_local_linear_id(); i < count; i += items_in_group())         \
            to[i * TO_STRIDE] = from[i * FROM_STRIDE];                                                       \
        return event;                                                                                        \
    }                                                                                                        \
    BUILTIN event_t async_work_group_copy(TO T *to, const FROM T *from, size_t count, event_t event)         \
    {                                                                                                        \
        return async_work_group_strided_copy(to, from, count, 1, event);                                     \
    }

#define COPIES_AT_WIDTH(N, T)                                 \
    COPY(T##N, local, global, 1, stride)                      \
    COPY(T##N, global, local, stride, 1)                      \
    BUILTIN void prefetch(const global T##N *p, size_t count) \
    {                                                         \
    }
#define COPIES(T, S, U) EACH_WIDTH(COPIES_AT_WIDTH, T)
EACH_TYPE(COPIES)

BUILTIN void wait_group_events(int count, event_t *events)
{
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
