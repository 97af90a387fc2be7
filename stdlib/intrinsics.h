/* What the compiler itself provides. Everything else in the library is built from these and plain C. */
#ifndef VC4_INTRINSICS_H
#define VC4_INTRINSICS_H

#define VC4_PURE __attribute__((const))

/* The QPU's own operations, with its own behaviour for NaN, infinity and denormals. */
VC4_PURE uint __vc4_mul24(uint a, uint b); /* unsigned, on bits 0-23 */
VC4_PURE uint __vc4_clz(uint a);
VC4_PURE uint __vc4_v8adds(uint a, uint b);
VC4_PURE uint __vc4_v8subs(uint a, uint b);
VC4_PURE uint __vc4_v8min(uint a, uint b);
VC4_PURE uint __vc4_v8max(uint a, uint b);
VC4_PURE float __vc4_fmin(float a, float b);
VC4_PURE float __vc4_fmax(float a, float b);
VC4_PURE float __vc4_fminabs(float a, float b);
VC4_PURE float __vc4_fmaxabs(float a, float b);
VC4_PURE int __vc4_fabove(float a, float b); /* 1 if a > b in fmin's order: one flag test, no NaN check */
VC4_PURE int __vc4_ftoi(float a);
VC4_PURE float __vc4_itof(int a);
VC4_PURE float __vc4_recip(float a);
VC4_PURE float __vc4_rsqrt(float a);
VC4_PURE float __vc4_exp2(float a);
VC4_PURE float __vc4_log2(float a);

/* Constants by the time that code is generated, so that a test for a special case can drop out. */
VC4_PURE int __vc4_relaxed_math(void); /* 1 under -cl-fast-relaxed-math, else 0 */
enum {
    VC4_NEVER_NAN = 1,
    VC4_NEVER_TINY = 2, /* neither a denormal nor -0 */
    VC4_NEVER_NEGATIVE = 4,
};
VC4_PURE uint __vc4_float_facts(float a); /* what the compiler can prove of a; 0 is always right */

/* `dimension` must become a constant, 0 to 2, after inlining. */
VC4_PURE uint __vc4_global_id(uint dimension);
VC4_PURE uint __vc4_local_id(uint dimension);
VC4_PURE uint __vc4_group_id(uint dimension);
VC4_PURE uint __vc4_global_size(uint dimension);
VC4_PURE uint __vc4_local_size(uint dimension);
VC4_PURE uint __vc4_num_groups(uint dimension);
VC4_PURE uint __vc4_global_offset(uint dimension);
VC4_PURE uint __vc4_work_dim(void);

__attribute__((convergent)) void __vc4_barrier(uint fence_flags);

/* Word 0 counts the bytes claimed after the two header words, and word 1 is the room there. A record is
 * its size in bytes, the format's address, then each argument in whole words (floats as 32 bits). */
VC4_PURE global uint *__vc4_printf_buffer(void);

/* Atomics are LLVM's own atomicrmw and cmpxchg: use __sync_fetch_and_add and its kin. */

#endif
