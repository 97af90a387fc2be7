/* shuffle and shuffle2. A constant mask folds away; any other becomes a chain of selects. */
#include "library.h"

#define SHUFFLE(IN, OUT, T, U)                                               \
    BUILTIN T##OUT shuffle(T##IN x, U##OUT mask)                             \
    {                                                                        \
        T##OUT result;                                                       \
        EACH_LANE (i, OUT)                                                   \
            result[i] = x[(uint)mask[i] % IN];                               \
        return result;                                                       \
    }                                                                        \
    BUILTIN T##OUT shuffle2(T##IN x, T##IN y, U##OUT mask)                   \
    {                                                                        \
        return (mask & (U)IN) == (U)0 ? shuffle(x, mask) : shuffle(y, mask); \
    }

#define SHUFFLES_OF(IN, T, U) \
    SHUFFLE(IN, 2, T, U) SHUFFLE(IN, 4, T, U) SHUFFLE(IN, 8, T, U) SHUFFLE(IN, 16, T, U)
#define SHUFFLES(T, S, U) SHUFFLES_OF(2, T, U) SHUFFLES_OF(4, T, U) SHUFFLES_OF(8, T, U) SHUFFLES_OF(16, T, U)
EACH_TYPE(SHUFFLES)
