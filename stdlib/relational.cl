/* The relational functions. As with the operators, true is 1 in a scalar and -1 in a vector's lane. */
#include "floats.h"

#define TEST_OF_TWO(N, NAME, TEST)              \
    BUILTIN int##N NAME(float##N x, float##N y) \
    {                                           \
        return TEST;                            \
    }

#define TEST_OF_BITS(N, NAME, TEST)   \
    BUILTIN int##N NAME(float##N x)   \
    {                                 \
        uint##N bits = as_uint##N(x); \
        return TEST;                  \
    }

EACH_WIDTH(TEST_OF_TWO, isequal, x == y)
EACH_WIDTH(TEST_OF_TWO, isnotequal, x != y)
EACH_WIDTH(TEST_OF_TWO, isgreater, x > y)
EACH_WIDTH(TEST_OF_TWO, isgreaterequal, x >= y)
EACH_WIDTH(TEST_OF_TWO, isless, x < y)
EACH_WIDTH(TEST_OF_TWO, islessequal, x <= y)
EACH_WIDTH(TEST_OF_TWO, islessgreater, (x < y) | (x > y))
EACH_WIDTH(TEST_OF_TWO, isordered, (x == x) & (y == y))
EACH_WIDTH(TEST_OF_TWO, isunordered, (x != x) | (y != y))
EACH_WIDTH(TEST_OF_BITS, isfinite, (bits & ~SIGN_BIT) < EXPONENT_BITS)
EACH_WIDTH(TEST_OF_BITS, isinf, (bits & ~SIGN_BIT) == EXPONENT_BITS)
EACH_WIDTH(TEST_OF_BITS, isnan, (bits & ~SIGN_BIT) > EXPONENT_BITS)
EACH_WIDTH(TEST_OF_BITS, isnormal, (bits & ~SIGN_BIT) - HIDDEN_BIT < EXPONENT_BITS - HIDDEN_BIT)
EACH_WIDTH(TEST_OF_BITS, signbit, bits >= SIGN_BIT)

#define FOLD_SIGNS(N, T, NAME, OPERATOR) \
    BUILTIN int NAME(T##N x)             \
    {                                    \
        T folded = x[0];                 \
        EACH_LANE (i, N)                 \
            folded OPERATOR x[i];        \
        return folded < 0;               \
    }

#define ANY_AND_ALL(T, S, U)                  \
    BUILTIN int any(T x)                      \
    {                                         \
        return x < 0;                         \
    }                                         \
    BUILTIN int all(T x)                      \
    {                                         \
        return x < 0;                         \
    }                                         \
    EACH_VECTOR_WIDTH(FOLD_SIGNS, T, any, |=) \
    EACH_VECTOR_WIDTH(FOLD_SIGNS, T, all, &=)
EACH_SIGNED(ANY_AND_ALL)

/* `?:` has the rule that select has: a scalar counts if it is not 0, and a lane if its top bit is set. */
#define SELECT(N, T, CONDITION, S)                                 \
    BUILTIN T##N select(T##N no, T##N yes, CONDITION##N condition) \
    {                                                              \
        return as_##S##N(condition) ? yes : no;                    \
    }

#define SELECTS(T, S, U)                                                              \
    EACH_WIDTH(SELECT, T, S, S)                                                       \
    EACH_WIDTH(SELECT, T, U, S)                                                       \
    BUILTIN T bitselect(T no, T yes, T mask)                                          \
    {                                                                                 \
        return as_##T((U)(as_##U(no) ^ ((as_##U(no) ^ as_##U(yes)) & as_##U(mask)))); \
    }
EACH_TYPE(SELECTS)
