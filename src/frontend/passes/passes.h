/* Our own passes over LLVM's IR, and the lists of LLVM's that run between them. */
#ifndef VC4CC_FRONTEND_PASSES_PASSES_H
#define VC4CC_FRONTEND_PASSES_PASSES_H

#include "frontend/frontend.h"
#include "frontend/llvm.h"
#include "mangling/overloads.h"

#if LLVM_VERSION_MAJOR >= 18
#define INSTCOMBINE "instcombine<no-verify-fixpoint>"
#else
#define INSTCOMBINE "instcombine"
#endif
#if LLVM_VERSION_MAJOR >= 19
#define LOWER_SWITCH "lower-switch"
#else
#define LOWER_SWITCH "lowerswitch"
#endif

/* By itself it crashes on a constant index beyond the vector. */
#define SCALARIZER "instsimplify,scalarizer"

/* Left out on purpose: the vectorizers, loop-idiom, unswitching and jump threading, which copy code, and
 * indvars, whose closed forms are wider than 32 bits. */
#define PASSES_SCALARIZE "function(sroa," SCALARIZER ",early-cse,simplifycfg," INSTCOMBINE ")"
#define PASSES_SCALARIZE_QUICKLY "function(sroa," SCALARIZER ",instsimplify,simplifycfg)"
#define PASSES_ROTATE "function(simplifycfg,loop(loop-rotate),instsimplify,simplifycfg)"
#define PASSES_UNROLL "function(loop(loop-unroll-full),early-cse,simplifycfg," INSTCOMBINE ",sroa)"
#define MOVE_MEMORY \
    "early-cse<memssa>,loop-mssa(licm),gvn<no-pre>,dse,adce,loop(loop-deletion)," INSTCOMBINE ",simplifycfg"
#define PASSES_OPTIMIZE \
    "function(simplifycfg<hoist-common-insts>,reassociate,correlated-propagation," MOVE_MEMORY ")"
#define PASSES_REOPTIMIZE "function(" MOVE_MEMORY ")"
#define PASSES_FINISH "function(lower-constant-intrinsics," SCALARIZER "," LOWER_SWITCH ",dce),globaldce"
#define PASSES_PRUNE "function(simplifycfg)"

/* One kernel, alone in its module with what it calls. */
typedef struct {
    Arena *arena;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMValueRef function;
    LLVMBuilderRef builder;
    BlobArg *args;
    SymbolList library_symbols;
    bool relaxed_math;
    bool uses_double;
    const char *fault; /* why a pass returned false */
    SourcePlace fault_place;
} Pipeline;

/* On a whole module: */

void configure_passes(void);
void neutralize(LLVMModuleRef module, bool relaxed_math);
void define_results(LLVMModuleRef module);
void promote_variables(LLVMModuleRef module);
void lower_printf(LLVMModuleRef module);
void declare_arithmetic_helpers(LLVMModuleRef module, LLVMModuleRef library, bool relaxed_math);

/* These return false if the kernel cannot be compiled: */

bool refuse(Pipeline *p, LLVMValueRef instr, const char *format, ...) __attribute__((format(printf, 3, 4)));
bool check_calls(Pipeline *p);
bool check_size(Pipeline *p, double instructions);
bool check_kernel(Pipeline *p);
bool inline_calls(Pipeline *p);

/* These return whether they changed anything: */

bool lower_arithmetic(Pipeline *p);
bool lower_memory_intrinsics(Pipeline *p);

/* Some of LLVM's passes take quadratic time. Code beyond this point overflows every cache on the chip, and
 * gains little from them. */
bool is_huge(const Pipeline *p);
bool has_too_many_loops(const Pipeline *p);

/* The other passes over one kernel: */

void expand_intrinsics(Pipeline *p);
void copy_struct_arguments(Pipeline *p, bool always); /* or only those used in ways that the importer lacks */
void merge_copied_barriers(Pipeline *p);
void unroll_loops(Pipeline *p);

void declare_aliasing(Pipeline *p, FrontendForm form);
bool may_load_after_other_store(Pipeline *p);
void mark_written_arguments(Pipeline *p);

enum { MAX_SHARED_CALLS = 32 };

/* The calls in each list, all to one function, become a single call that is reached by jumps and left by a
 * switch. Every block must be reachable. */
void share_calls(Pipeline *p, const ValueList *lists, uint32_t list_count);

#endif
