#include "frontend/llvm.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

enum { MAX_NAMED_CALL_ARGUMENTS = 4 };

static void keep_first_error(LLVMDiagnosticInfoRef info, void *context)
{
    char **message = context;
    if (message && !*message && LLVMGetDiagInfoSeverity(info) == LLVMDSError)
        *message = LLVMGetDiagInfoDescription(info);
}

LLVMContextRef new_context(char **message)
{
    LLVMContextRef context = LLVMContextCreate();
#if LLVM_VERSION_MAJOR < 17
    LLVMContextSetOpaquePointers(context, true);
#endif
    LLVMContextSetDiagnosticHandler(context, keep_first_error, message);
    return context;
}

LLVMModuleRef open_bitcode(LLVMContextRef context, Bytes bitcode)
{
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode.data, bitcode.size, "", false);
    LLVMModuleRef module;
    if (LLVMGetBitcodeModuleInContext2(context, buffer, &module))
        UNREACHABLE("our own bitcode is unreadable");
    return module;
}

/* The linker takes a "link once" definition only if something refers to it. */
static void make_optional(LLVMValueRef global)
{
    LLVMLinkage linkage = LLVMGetLinkage(global);
    if (!LLVMIsDeclaration(global) && linkage != LLVMPrivateLinkage && linkage != LLVMInternalLinkage)
        LLVMSetLinkage(global, LLVMLinkOnceODRLinkage);
}

bool link_needed(LLVMModuleRef module, LLVMModuleRef source)
{
    EACH_FUNCTION (function, source)
        make_optional(function);
    EACH_GLOBAL (global, source)
        make_optional(global);
    LLVMSetDataLayout(source, LLVMGetDataLayoutStr(module));
    LLVMSetTarget(source, LLVMGetTarget(module));
    return !LLVMLinkModules2(module, source);
}

void run_passes(LLVMModuleRef module, const char *passes)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, passes, NULL, options);
    if (error) {
        fprintf(stderr, "%s\n", LLVMGetErrorMessage(error));
        UNREACHABLE("LLVM refuses our list of passes");
    }
    LLVMDisposePassBuilderOptions(options);
}

static LLVMValueRef first_from(LLVMBasicBlockRef block)
{
    while (block && !LLVMGetFirstInstruction(block))
        block = LLVMGetNextBasicBlock(block);
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMValueRef first_instruction(LLVMValueRef function)
{
    return first_from(LLVMGetFirstBasicBlock(function));
}

LLVMValueRef next_instruction(LLVMValueRef instr)
{
    LLVMValueRef next = LLVMGetNextInstruction(instr);
    return next ? next : first_from(LLVMGetNextBasicBlock(LLVMGetInstructionParent(instr)));
}

uint32_t count_instructions(LLVMValueRef function)
{
    uint32_t count = 0;
    EACH_INSTRUCTION (instr, function)
        count++;
    return count;
}

const char *name_of(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

bool name_has_prefix(LLVMValueRef value, const char *prefix)
{
    return strncmp(name_of(value), prefix, strlen(prefix)) == 0;
}

LLVMContextRef context_of(LLVMValueRef value)
{
    return LLVMGetTypeContext(LLVMTypeOf(value));
}

LLVMTargetDataRef layout_of(LLVMValueRef function)
{
    return LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
}

LLVMValueRef function_of(LLVMValueRef instr)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instr));
}

LLVMOpcode opcode_of(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

uint64_t constant_or(LLVMValueRef value, uint64_t otherwise)
{
    bool fits = LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64;
    return fits ? LLVMConstIntGetZExtValue(value) : otherwise;
}

unsigned operand_count(LLVMValueRef user)
{
    return (unsigned)LLVMGetNumOperands(user);
}

LLVMTypeRef result_type(LLVMValueRef function)
{
    return LLVMGetReturnType(LLVMGlobalGetValueType(function));
}

LLVMTypeRef scalar_type(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

unsigned lanes_of(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

bool has_kind(LLVMValueRef value, LLVMTypeKind kind)
{
    return LLVMGetTypeKind(scalar_type(LLVMTypeOf(value))) == kind;
}

unsigned space_of(LLVMValueRef pointer)
{
    return LLVMGetPointerAddressSpace(scalar_type(LLVMTypeOf(pointer)));
}

LLVMValueRef callee_of(LLVMValueRef instr)
{
    return LLVMIsACallInst(instr) ? LLVMIsAFunction(LLVMGetCalledValue(instr)) : NULL;
}

bool calls(LLVMValueRef instr, const char *name_prefix)
{
    LLVMValueRef callee = callee_of(instr);
    return callee && name_has_prefix(callee, name_prefix);
}

LLVMValueRef address_of(LLVMValueRef instr)
{
    switch (LLVMGetInstructionOpcode(instr)) {
    case LLVMLoad:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: return LLVMGetOperand(instr, 0);
    case LLVMStore: return LLVMGetOperand(instr, 1);
    default: return NULL;
    }
}

bool is_only_read(LLVMValueRef pointer, bool at_constant_offsets)
{
    EACH_USE (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsALoadInst(user))
            continue;
        if (opcode_of(user) != LLVMGetElementPtr || !is_only_read(user, at_constant_offsets))
            return false;
        for (unsigned i = 1; at_constant_offsets && i < operand_count(user); i++)
            if (!LLVMIsAConstantInt(LLVMGetOperand(user, i)))
                return false;
    }
    return true;
}

LLVMValueRef const_i32(LLVMValueRef in_context_of, uint64_t value)
{
    return LLVMConstInt(LLVMInt32TypeInContext(context_of(in_context_of)), (uint32_t)value, false);
}

LLVMValueRef declare_function(LLVMModuleRef module, const char *name, LLVMTypeRef type)
{
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    return function ? function : LLVMAddFunction(module, name, type);
}

LLVMValueRef build_call(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef *arguments,
                        unsigned count)
{
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
}

LLVMValueRef build_named_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                              LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef types[MAX_NAMED_CALL_ARGUMENTS];
    assert(count <= COUNT_OF(types));
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    return LLVMBuildCall2(builder, type, declare_function(module, name, type), arguments, count, "");
}

LLVMValueRef build_byte_offset(LLVMBuilderRef builder, LLVMValueRef pointer, LLVMValueRef offset)
{
    return LLVMBuildInBoundsGEP2(builder, LLVMInt8TypeInContext(context_of(pointer)), pointer, &offset, 1,
                                 "");
}

LLVMValueRef add_variable(LLVMValueRef function, LLVMTypeRef type)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context_of(function));
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
    LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
    LLVMValueRef variable = LLVMBuildAlloca(builder, type, "");
    LLVMDisposeBuilder(builder);
    return variable;
}

LLVMValueRef add_phi(LLVMBuilderRef builder, LLVMBasicBlockRef block, LLVMTypeRef type)
{
    LLVMPositionBuilder(builder, block, LLVMGetFirstInstruction(block));
    LLVMSetCurrentDebugLocation2(builder, NULL);
    return LLVMBuildPhi(builder, type, "");
}

LLVMBasicBlockRef append_block(LLVMValueRef function)
{
    return LLVMAppendBasicBlockInContext(context_of(function), function, "");
}

void position_before(LLVMBuilderRef builder, LLVMValueRef instr)
{
    LLVMPositionBuilderBefore(builder, instr);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instr));
}

void replace_instruction(LLVMValueRef instr, LLVMValueRef with)
{
    LLVMReplaceAllUsesWith(instr, with);
    LLVMInstructionEraseFromParent(instr);
}

LLVMBasicBlockRef split_before(LLVMValueRef instr)
{
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(instr);
    LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(context_of(instr), tail, "");
    LLVMValueRef tail_value = LLVMBasicBlockAsValue(tail);
    for (LLVMUseRef use; (use = LLVMGetFirstUse(tail_value));) {
        LLVMValueRef jump = LLVMGetUser(use);
        for (unsigned i = 0; i < operand_count(jump); i++)
            if (LLVMGetOperand(jump, i) == tail_value)
                LLVMSetOperand(jump, i, LLVMBasicBlockAsValue(head));
    }

    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context_of(instr));
    LLVMPositionBuilderAtEnd(builder, head);
    for (LLVMValueRef moved; (moved = LLVMGetFirstInstruction(tail)) != instr;) {
        LLVMInstructionRemoveFromParent(moved);
        LLVMInsertIntoBuilder(builder, moved);
    }
    LLVMDisposeBuilder(builder);
    return head;
}

unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void add_attribute(LLVMValueRef function, const char *name)
{
    LLVMAttributeRef attribute = LLVMCreateEnumAttribute(context_of(function), attribute_kind(name), 0);
    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, attribute);
}

LLVMTypeRef byval_type(LLVMValueRef function, unsigned parameter)
{
    LLVMAttributeRef attribute =
        LLVMGetEnumAttributeAtIndex(function, parameter + 1, attribute_kind("byval"));
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

uint32_t stated_alignment(LLVMValueRef function, unsigned parameter)
{
    LLVMAttributeRef attribute =
        LLVMGetEnumAttributeAtIndex(function, parameter + 1, attribute_kind("align"));
    return attribute ? (uint32_t)LLVMGetEnumAttributeValue(attribute) : 0;
}

unsigned metadata_kind(LLVMValueRef in_context_of, const char *name)
{
    return LLVMGetMDKindIDInContext(context_of(in_context_of), name, (unsigned)strlen(name));
}

ValueList metadata_operands(Arena *arena, LLVMValueRef node)
{
    ValueList list = {0};
    if (node && LLVMIsAMDNode(node)) {
        list.count = list.capacity = LLVMGetMDNodeNumOperands(node);
        list.items = ARENA_NEW(arena, LLVMValueRef, list.count + 1);
        LLVMGetMDNodeOperands(node, list.items);
    }
    return list;
}

const char *metadata_text(Arena *arena, LLVMValueRef string)
{
    unsigned length;
    const char *text = string ? LLVMGetMDString(string, &length) : NULL;
    return text ? arena_printf(arena, "%.*s", (int)length, text) : "";
}

SourcePlace place_of(Arena *arena, LLVMValueRef value)
{
    bool is_instruction = LLVMIsAInstruction(value);
    unsigned line = LLVMGetDebugLocLine(value), length = 0;
    const char *file = line ? LLVMGetDebugLocFilename(value, &length) : NULL;
    if (!length)
        return (SourcePlace){0};
    return (SourcePlace){arena_printf(arena, "%.*s", (int)length, file), line,
                         is_instruction ? LLVMGetDebugLocColumn(value) : 0};
}
