/* Takes away what a producer said that would mislead our pipeline, and says what our primitives do.
 *
 * `restrict` and inferred memory effects would let an access move across a barrier. Clang calls everything
 * convergent, which would pin even pure operations inside their loops.
 *
 * Leaves: no attribute but byval and alignment on a defined function, one calling convention, no aliases, no
 * aliasing metadata and no hints in the form of calls. */
#include "frontend/passes/passes.h"

#include <string.h>

#define FUNCTION_INDEX ((LLVMAttributeIndex)LLVMAttributeFunctionIndex)

enum { MAX_ATTRIBUTES = 128 };

static void strip_attributes(LLVMValueRef function, LLVMAttributeIndex index)
{
    LLVMAttributeRef attributes[MAX_ATTRIBUTES];
    unsigned count = LLVMGetAttributeCountAtIndex(function, index);
    if (count > MAX_ATTRIBUTES)
        return;
    LLVMGetAttributesAtIndex(function, index, attributes);
    for (unsigned i = 0, length; i < count; i++) {
        if (LLVMIsStringAttribute(attributes[i])) {
            const char *key = LLVMGetStringAttributeKind(attributes[i], &length);
            LLVMRemoveStringAttributeAtIndex(function, index, key, length);
            continue;
        }
        unsigned kind = LLVMGetEnumAttributeKind(attributes[i]);
        if (kind != attribute_kind("byval") && kind != attribute_kind("align"))
            LLVMRemoveEnumAttributeAtIndex(function, index, kind);
    }
}

/* A view of a buffer may start on any word, whatever type the kernel reads it as. */
static void trust_only_word_alignment(LLVMValueRef function, unsigned parameter)
{
    if (stated_alignment(function, parameter) <= sizeof(uint32_t))
        return;
    unsigned space = space_of(LLVMGetParam(function, parameter));
    if (space == SPACE_GLOBAL || space == SPACE_CONSTANT)
        LLVMSetParamAlignment(LLVMGetParam(function, parameter), sizeof(uint32_t));
}

static void neutralize_call(LLVMValueRef call)
{
    LLVMAttributeRef attributes[MAX_ATTRIBUTES];
    unsigned count = LLVMGetCallSiteAttributeCount(call, FUNCTION_INDEX);
    if (count <= MAX_ATTRIBUTES) {
        LLVMGetCallSiteAttributes(call, FUNCTION_INDEX, attributes);
        for (unsigned i = 0; i < count; i++)
            if (!LLVMIsStringAttribute(attributes[i]))
                LLVMRemoveCallSiteEnumAttribute(call, FUNCTION_INDEX,
                                                LLVMGetEnumAttributeKind(attributes[i]));
    }
    /* An uninitialized argument is junk, not a licence to delete the code around it. */
    for (unsigned i = 0; i <= LLVMGetNumArgOperands(call); i++)
        LLVMRemoveCallSiteEnumAttribute(call, i, attribute_kind("noundef"));
    LLVMSetInstructionCallConv(call, LLVMCCallConv);
}

static bool is_hint(LLVMValueRef instr)
{
    return calls(instr, "llvm.lifetime.") || calls(instr, "llvm.experimental.noalias.") ||
           calls(instr, "llvm.dbg.") || calls(instr, "llvm.assume") || calls(instr, "llvm.prefetch") ||
           calls(instr, "llvm.var.annotation");
}

static bool returns_its_operand(LLVMValueRef instr)
{
    return calls(instr, "llvm.ptr.annotation.") || calls(instr, "llvm.annotation.");
}

static void neutralize_body(LLVMValueRef function, LLVMBuilderRef builder)
{
    const unsigned aliasing[] = {metadata_kind(function, "tbaa"), metadata_kind(function, "tbaa.struct"),
                                 metadata_kind(function, "alias.scope"), metadata_kind(function, "noalias")};
    EACH_INSTRUCTION (instr, function) {
        for (size_t i = 0; i < COUNT_OF(aliasing) && LLVMHasMetadata(instr); i++)
            LLVMSetMetadata(instr, aliasing[i], NULL);
        if (!LLVMIsACallInst(instr))
            continue;
        if (is_hint(instr)) {
            LLVMInstructionEraseFromParent(instr);
        } else if (returns_its_operand(instr)) {
            replace_instruction(instr, LLVMGetOperand(instr, 0));
        } else if (calls(instr, "llvm.fmuladd.")) {
            position_before(builder, instr);
            LLVMValueRef product =
                LLVMBuildFMul(builder, LLVMGetOperand(instr, 0), LLVMGetOperand(instr, 1), "");
            replace_instruction(instr, LLVMBuildFAdd(builder, product, LLVMGetOperand(instr, 2), ""));
        } else {
            neutralize_call(instr);
        }
    }
}

static void describe_effects(LLVMValueRef declaration)
{
    add_attribute(declaration, "nounwind");
    add_attribute(declaration, "willreturn");
    if (strcmp(name_of(declaration), BARRIER) == 0) {
        add_attribute(declaration, "convergent");
    } else if (name_has_prefix(declaration, "__vc4_") ||
               name_has_prefix(declaration, "__translate_sampler")) {
        add_attribute(declaration, LLVM_VERSION_MAJOR >= 16 ? "memory" : "readnone"); /* memory(none) */
        add_attribute(declaration, "speculatable");
    }
}

static void answer_relaxed_math(LLVMModuleRef module, bool relaxed_math)
{
    LLVMValueRef question = LLVMGetNamedFunction(module, "__vc4_relaxed_math");
    if (!question)
        return;
    EACH_USE (use, question) {
        LLVMValueRef call = LLVMGetUser(use);
        if (callee_of(call) == question && LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMIntegerTypeKind)
            replace_instruction(call, LLVMConstInt(LLVMTypeOf(call), relaxed_math, false));
    }
}

void neutralize(LLVMModuleRef module, bool relaxed_math)
{
    EACH_LINKED (LLVMValueRef, alias, LLVMGetFirstGlobalAlias(module), LLVMGetNextGlobalAlias)
        LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
    answer_relaxed_math(module, relaxed_math);
    /* To old compilers, `constant char *text = "..."` is a variable. */
    EACH_GLOBAL (global, module)
        if (space_of(global) != SPACE_LOCAL && is_only_read(global, false))
            LLVMSetGlobalConstant(global, true);

    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    EACH_FUNCTION (function, module) {
        if (name_has_prefix(function, "llvm."))
            continue;
        strip_attributes(function, FUNCTION_INDEX);
        for (unsigned i = 0; i <= LLVMCountParams(function); i++)
            strip_attributes(function, i);
        for (unsigned i = 0; i < LLVMCountParams(function); i++)
            trust_only_word_alignment(function, i);
        LLVMSetFunctionCallConv(function, LLVMCCallConv);
        /* Our functions are not the C library's, whatever their names. */
        add_attribute(function, "nobuiltin");
        if (LLVMIsDeclaration(function))
            describe_effects(function);
        else
            neutralize_body(function, builder);
    }
    LLVMDisposeBuilder(builder);
}
