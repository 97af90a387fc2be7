/* printf appends a record to a buffer, and the host formats it. stdlib/intrinsics.h gives the layout.
 *
 * Each call gets a function of its own with the call's argument types, which is then inlined like any other.
 */
#include "frontend/passes/passes.h"

#include <string.h>

enum { HEADER_BYTES = 8 };

static void add_words(Arena *arena, LLVMBuilderRef builder, LLVMValueRef value, ValueList *words)
{
    LLVMContextRef context = context_of(value);
    LLVMTypeRef type = LLVMTypeOf(value), word = LLVMInt32TypeInContext(context);
    switch (LLVMGetTypeKind(type)) {
    case LLVMVectorTypeKind:
        for (unsigned lane = 0; lane < lanes_of(type); lane++)
            add_words(arena, builder, LLVMBuildExtractElement(builder, value, const_i32(value, lane), ""),
                      words);
        break;
    case LLVMHalfTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
        value = LLVMBuildFPCast(builder, value, LLVMFloatTypeInContext(context), "");
        VEC_PUSH(arena, *words, LLVMBuildBitCast(builder, value, word, ""));
        break;
    case LLVMPointerTypeKind: VEC_PUSH(arena, *words, LLVMBuildPtrToInt(builder, value, word, "")); break;
    case LLVMIntegerTypeKind:
        VEC_PUSH(arena, *words, LLVMBuildIntCast2(builder, value, word, false, ""));
        if (LLVMGetIntTypeWidth(type) > 32) {
            LLVMValueRef high = LLVMBuildLShr(builder, value, LLVMConstInt(type, 32, false), "");
            VEC_PUSH(arena, *words, LLVMBuildTrunc(builder, high, word, ""));
        }
        break;
    default: break; /* no conversion prints a struct */
    }
}

static void build_body(Arena *arena, LLVMBuilderRef builder, LLVMValueRef function)
{
    LLVMTypeRef word = LLVMInt32TypeInContext(context_of(function));
    LLVMPositionBuilderAtEnd(builder, append_block(function));
    ValueList words = {0};
    VEC_PUSH(arena, words, NULL);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        add_words(arena, builder, LLVMGetParam(function, i), &words);
    LLVMValueRef size = words.items[0] = const_i32(function, 4 * words.count);

    LLVMTypeRef pointer = LLVMPointerTypeInContext(context_of(function), SPACE_GLOBAL);
    LLVMValueRef buffer = build_named_call(builder, PRINTF_BUFFER, pointer, NULL, 0);
    LLVMValueRef room =
        LLVMBuildLoad2(builder, word, build_byte_offset(builder, buffer, const_i32(buffer, 4)), "");
    LLVMValueRef start =
        LLVMBuildAtomicRMW(builder, LLVMAtomicRMWBinOpAdd, buffer, size, LLVMAtomicOrderingMonotonic, false);
    /* The first test holds even if the sum wraps. */
    LLVMValueRef starts_inside = LLVMBuildICmp(builder, LLVMIntULT, start, room, "");
    LLVMValueRef ends_inside =
        LLVMBuildICmp(builder, LLVMIntULE, LLVMBuildAdd(builder, start, size, ""), room, "");
    LLVMBasicBlockRef fits = append_block(function), full = append_block(function);
    LLVMBuildCondBr(builder, LLVMBuildAnd(builder, starts_inside, ends_inside, ""), fits, full);

    LLVMPositionBuilderAtEnd(builder, fits);
    LLVMValueRef record = build_byte_offset(builder, buffer, start);
    for (uint32_t i = 0; i < words.count; i++)
        LLVMBuildStore(builder, words.items[i],
                       build_byte_offset(builder, record, const_i32(record, HEADER_BYTES + 4 * i)));
    LLVMBuildRet(builder, LLVMConstNull(word));
    LLVMPositionBuilderAtEnd(builder, full);
    LLVMBuildRet(builder, LLVMConstAllOnes(word));
}

static void lower_call(Arena *arena, LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef call)
{
    unsigned count = LLVMGetNumArgOperands(call);
    LLVMValueRef *arguments = ARENA_NEW(arena, LLVMValueRef, count);
    LLVMTypeRef *types = ARENA_NEW(arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++) {
        arguments[i] = LLVMGetOperand(call, i);
        types[i] = LLVMTypeOf(arguments[i]);
    }
    LLVMValueRef function =
        LLVMAddFunction(module, "printf.call", LLVMFunctionType(LLVMTypeOf(call), types, count, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    build_body(arena, builder, function);
    position_before(builder, call);
    replace_instruction(call, build_call(builder, function, arguments, count));
}

void lower_printf(LLVMModuleRef module)
{
    Arena arena = {0};
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    EACH_FUNCTION (function, module) {
        if (!LLVMIsDeclaration(function) ||
            !name_equals(signature_name(name_of(function)), (Name){"printf", 6}))
            continue;
        EACH_USE (use, function) {
            LLVMValueRef call = LLVMGetUser(use);
            if (callee_of(call) == function && LLVMGetNumArgOperands(call) &&
                LLVMTypeOf(call) == LLVMInt32TypeInContext(context))
                lower_call(&arena, builder, module, call);
        }
    }
    LLVMDisposeBuilder(builder);
    arena_free(&arena);
}
