/* What every file of the library shares. docs/language.md says how built-ins are written and bound. */
#ifndef VC4_LIBRARY_H
#define VC4_LIBRARY_H

#include <opencl-c-base.h>

#include "intrinsics.h"

#define BUILTIN __attribute__((overloadable, always_inline))
#define OPERATION __attribute__((always_inline)) /* what the front end calls in place of an operator */
#define HELPER static inline __attribute__((overloadable, always_inline, unused))

/* Marks a real branch, which the QPU skips when no lane takes it. */
#define RARELY(condition) __builtin_expect(condition, 0)

#define EACH_VECTOR_WIDTH(F, ...) \
    F(2, __VA_ARGS__) F(3, __VA_ARGS__) F(4, __VA_ARGS__) F(8, __VA_ARGS__) F(16, __VA_ARGS__)
#define EACH_WIDTH(F, ...) F(, __VA_ARGS__) EACH_VECTOR_WIDTH(F, __VA_ARGS__)

/* F(type, the signed integer of its size, the unsigned one) */
#define EACH_SIGNED(F) F(char, char, uchar) F(short, short, ushort) F(int, int, uint) F(long, long, ulong)
#define EACH_UNSIGNED(F) \
    F(uchar, char, uchar) F(ushort, short, ushort) F(uint, int, uint) F(ulong, long, ulong)
#define EACH_INTEGER(F) EACH_SIGNED(F) EACH_UNSIGNED(F)
#define EACH_TYPE(F) EACH_INTEGER(F) F(float, int, uint)

#define EACH_WRITABLE_SPACE(F, ...) F(global, __VA_ARGS__) F(local, __VA_ARGS__) F(private, __VA_ARGS__)
#define EACH_SPACE(F, ...) EACH_WRITABLE_SPACE(F, __VA_ARGS__) F(constant, __VA_ARGS__)

#define EACH_LANE(lane, width) _Pragma("unroll") for (int lane = 0; lane < (width); lane++)

/* `?:` evaluates one side only, which can leave a branch. This is always a select. */
#define DEFINE_PICK(T)                         \
    HELPER T pick(bool condition, T yes, T no) \
    {                                          \
        return condition ? yes : no;           \
    }
DEFINE_PICK(int)
DEFINE_PICK(uint)
DEFINE_PICK(long)
DEFINE_PICK(ulong)
DEFINE_PICK(float)

/* Built-ins that others are made from. */
#define DECLARE_INTEGER_BUILTINS(T, S, U) \
    BUILTIN T min(T, T);                  \
    BUILTIN T max(T, T);                  \
    BUILTIN T clamp(T, T, T);             \
    BUILTIN T clz(T);                     \
    BUILTIN T mul_hi(T, T);               \
    BUILTIN U abs(T);
EACH_INTEGER(DECLARE_INTEGER_BUILTINS)

BUILTIN float ceil(float), floor(float), rint(float), trunc(float);
BUILTIN float sqrt(float), rsqrt(float), half_sqrt(float), half_rsqrt(float);
BUILTIN float exp2(float), log(float), log2(float), sinpi(float);
BUILTIN float fmin(float, float), fmax(float, float);
OPERATION float __vc4_fdiv(float, float), __vc4_frecip(float);

#endif
