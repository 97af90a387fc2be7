/* Small arithmetic on words. */
#ifndef VC4CC_SUPPORT_INTEGERS_H
#define VC4CC_SUPPORT_INTEGERS_H

#include <stdbool.h>
#include <stdint.h>

static inline uint32_t min_u32(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static inline uint32_t max_u32(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static inline bool is_power_of_two(uint32_t bits)
{
    return bits && !(bits & (bits - 1));
}

#endif
