/* Small things that LLVM's C API leaves to its user. */
#ifndef VC4CC_FRONTEND_LLVM_H
#define VC4CC_FRONTEND_LLVM_H

#include "support/arena.h"
#include "support/diagnostic.h"

#include "support/arena.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <llvm/Config/llvm-config.h>
#include <stdbool.h>

/* The current item may be erased. Items inserted right after it are skipped. */
#define EACH_LINKED(type, item, first, next) \
    for (type item = (first), item##_next; item && (item##_next = next(item), true); item = item##_next)
#define EACH_FUNCTION(function, module) \
    EACH_LINKED (LLVMValueRef, function, LLVMGetFirstFunction(module), LLVMGetNextFunction)
#define EACH_GLOBAL(global, module) \
    EACH_LINKED (LLVMValueRef, global, LLVMGetFirstGlobal(module), LLVMGetNextGlobal)
#define EACH_BLOCK(block, function) \
    EACH_LINKED (LLVMBasicBlockRef, block, LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
#define EACH_IN_BLOCK(instr, block) \
    EACH_LINKED (LLVMValueRef, instr, LLVMGetFirstInstruction(block), LLVMGetNextInstruction)
#define EACH_INSTRUCTION(instr, function) \
    EACH_LINKED (LLVMValueRef, instr, first_instruction(function), next_instruction)
#define EACH_USE(use, value) EACH_LINKED (LLVMUseRef, use, LLVMGetFirstUse(value), LLVMGetNextUse)

/* The primitives of stdlib/intrinsics.h that several passes look for. */
#define PRINTF_BUFFER "__vc4_printf_buffer"
#define BARRIER "__vc4_barrier"

typedef VEC(LLVMValueRef) ValueList;

/* With opaque pointers, and with LLVM's own messages kept from ending the process. If `message` is not NULL,
 * the first error is left there, for the caller to free with LLVMDisposeMessage. */
LLVMContextRef new_context(char **message);

/* Reads only the functions that are later asked for. `bitcode` must be valid, and outlive the module. */
LLVMModuleRef open_bitcode(LLVMContextRef context, Bytes bitcode);

/* Copies in the definitions that `module` lacks, and all that they use. Disposes of `source`. */
bool link_needed(LLVMModuleRef module, LLVMModuleRef source);

void run_passes(LLVMModuleRef module, const char *passes);

LLVMValueRef first_instruction(LLVMValueRef function);
LLVMValueRef next_instruction(LLVMValueRef instr); /* going on to the next block */
uint32_t count_instructions(LLVMValueRef function);

const char *name_of(LLVMValueRef value);
bool name_has_prefix(LLVMValueRef value, const char *prefix);
LLVMContextRef context_of(LLVMValueRef value);
LLVMTargetDataRef layout_of(LLVMValueRef function);
LLVMValueRef function_of(LLVMValueRef instr);
/* Of an instruction or a constant expression; 0 for other values. */
LLVMOpcode opcode_of(LLVMValueRef value);
uint64_t constant_or(LLVMValueRef value, uint64_t otherwise); /* of an integer; `value` may be NULL */
unsigned operand_count(LLVMValueRef user);

LLVMTypeRef result_type(LLVMValueRef function);
LLVMTypeRef scalar_type(LLVMTypeRef type);
unsigned lanes_of(LLVMTypeRef type);
bool has_kind(LLVMValueRef value, LLVMTypeKind kind); /* of the value or its lanes */
unsigned space_of(LLVMValueRef pointer);

/* The function that `instr` calls by name, or NULL. */
LLVMValueRef callee_of(LLVMValueRef instr);
bool calls(LLVMValueRef instr, const char *name_prefix);
/* The address that a load, store or atomic operation uses; NULL for other instructions. */
LLVMValueRef address_of(LLVMValueRef instr);

/* Whether all that is done with `pointer` is to load through it, perhaps at an offset. */
bool is_only_read(LLVMValueRef pointer, bool at_constant_offsets);

LLVMValueRef const_i32(LLVMValueRef in_context_of, uint64_t value);
LLVMValueRef declare_function(LLVMModuleRef module, const char *name, LLVMTypeRef type);
LLVMValueRef build_call(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef *arguments,
                        unsigned count);
/* Declares the function from the types of what it is given. */
LLVMValueRef build_named_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                              LLVMValueRef *arguments, unsigned count);
LLVMValueRef build_byte_offset(LLVMBuilderRef builder, LLVMValueRef pointer, LLVMValueRef offset);
LLVMValueRef add_variable(LLVMValueRef function, LLVMTypeRef type); /* an alloca in the entry block */
LLVMValueRef add_phi(LLVMBuilderRef builder, LLVMBasicBlockRef block, LLVMTypeRef type);
LLVMBasicBlockRef append_block(LLVMValueRef function);

/* What is built next goes before `instr` and has its source line. */
void position_before(LLVMBuilderRef builder, LLVMValueRef instr);
void replace_instruction(LLVMValueRef instr, LLVMValueRef with);

/* Moves all that precedes `instr` in its block to a new block, which takes over the predecessors and is
 * returned without a terminator. */
LLVMBasicBlockRef split_before(LLVMValueRef instr);

unsigned attribute_kind(const char *name);
void add_attribute(LLVMValueRef function, const char *name);
LLVMTypeRef byval_type(LLVMValueRef function, unsigned parameter);    /* NULL if it is not passed so */
uint32_t stated_alignment(LLVMValueRef function, unsigned parameter); /* of its pointee; 0 if there is none */
unsigned metadata_kind(LLVMValueRef in_context_of, const char *name);
ValueList metadata_operands(Arena *arena, LLVMValueRef node); /* none if `node` is NULL or not a node */
const char *metadata_text(Arena *arena, LLVMValueRef string); /* "" if it is not a string */

/* Of an instruction or a function. The file is NULL if the module does not say. */
SourcePlace place_of(Arena *arena, LLVMValueRef value);

#endif
