#include "mangling/wrappers.h"

#include "frontend/llvm.h"

#include <string.h>

typedef struct {
    LLVMBuilderRef builder;
    LLVMValueRef wrapper, target;
    const Signature *signature;
    Overload overload;
} Wrapper;

SymbolList library_symbols(Arena *arena, LLVMModuleRef library)
{
    VEC(const char *) names = {0};
    EACH_FUNCTION (function, library) {
        if (LLVMIsDeclaration(function))
            continue;
        const char *name = arena_copy(arena, name_of(function), strlen(name_of(function)) + 1);
        VEC_PUSH(arena, names, name);
    }
    return (SymbolList){names.items, names.count};
}

static LLVMTypeRef pointee_type(LLVMContextRef context, const ParameterType *type)
{
    switch (type->base) {
    case BASE_HALF: return LLVMHalfTypeInContext(context);
    case BASE_FLOAT: return LLVMFloatTypeInContext(context);
    case BASE_DOUBLE: return LLVMDoubleTypeInContext(context);
    default: return LLVMIntTypeInContext(context, 8U << (type->base / 2 % 4));
    }
}

static bool is_bits_of(LLVMTypeRef integer, LLVMTypeRef real)
{
    return lanes_of(integer) == lanes_of(real) && LLVMGetTypeKind(scalar_type(real)) == LLVMDoubleTypeKind &&
           scalar_type(integer) == LLVMInt64TypeInContext(LLVMGetTypeContext(real));
}

/* Newer versions of LLVM give events a type of their own, where older modules have a pointer. An event's
 * value means nothing here, since a copy is complete when it returns. */
static bool is_event(LLVMTypeRef type)
{
#if LLVM_VERSION_MAJOR >= 16
    return LLVMGetTypeKind(type) == LLVMTargetExtTypeKind;
#else
    (void)type;
    return false;
#endif
}

/* Whether `convert` can do it. A module may declare any type under any name. */
static bool convertible(LLVMTypeRef from, LLVMTypeRef to)
{
    LLVMTypeKind kind = LLVMGetTypeKind(from);
    return from == to || is_event(from) || is_event(to) || is_bits_of(from, to) || is_bits_of(to, from) ||
           (kind == LLVMGetTypeKind(to) && (kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind));
}

static LLVMValueRef convert(LLVMBuilderRef builder, LLVMValueRef value, LLVMTypeRef type)
{
    if (LLVMTypeOf(value) == type || is_bits_of(LLVMTypeOf(value), type) ||
        is_bits_of(type, LLVMTypeOf(value)))
        return LLVMBuildBitCast(builder, value, type, "");
    if (is_event(LLVMTypeOf(value)) || is_event(type))
        return LLVMConstNull(type);
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        return LLVMBuildAddrSpaceCast(builder, value, type, "");
    return LLVMBuildIntCast2(builder, value, type, false, "");
}

static bool types_fit(LLVMValueRef declaration, LLVMValueRef offered, const Signature *signature,
                      bool by_lane)
{
    if (LLVMCountParams(declaration) != signature->count || LLVMCountParams(offered) != signature->count)
        return false;
    for (unsigned i = 0; i < signature->count; i++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(declaration, i));
        if (!signature->parameters[i].is_pointer && lanes_of(type) != signature->parameters[i].lanes)
            return false;
        if (!convertible(by_lane ? scalar_type(type) : type, LLVMTypeOf(LLVMGetParam(offered, i))))
            return false;
    }
    LLVMTypeRef result = result_type(declaration);
    return LLVMGetTypeKind(result) == LLVMVoidTypeKind ||
           convertible(result_type(offered), by_lane ? scalar_type(result) : result);
}

static LLVMValueRef call_for_lane(const Wrapper *w, unsigned lane)
{
    LLVMBuilderRef builder = w->builder;
    LLVMValueRef arguments[SIGNATURE_MAX_PARAMETERS] = {0}, index = const_i32(w->wrapper, lane);
    for (unsigned i = 0; i < w->signature->count; i++) {
        const ParameterType *type = &w->signature->parameters[i];
        LLVMValueRef value = LLVMGetParam(w->wrapper, i);
        if (w->overload.private_results >> i & 1)
            value = add_variable(w->wrapper, pointee_type(context_of(value), type));
        else if (w->overload.by_lane && type->lanes > 1)
            value = LLVMBuildExtractElement(builder, value, index, "");
        arguments[i] = convert(builder, value, LLVMTypeOf(LLVMGetParam(w->target, i)));
    }

    LLVMValueRef result = build_call(builder, w->target, arguments, w->signature->count);
    for (unsigned i = 0; i < w->signature->count; i++) {
        if (!(w->overload.private_results >> i & 1))
            continue;
        LLVMTypeRef type = LLVMGetAllocatedType(arguments[i]);
        LLVMValueRef address = LLVMBuildGEP2(builder, type, LLVMGetParam(w->wrapper, i), &index, 1, "");
        LLVMBuildStore(builder, LLVMBuildLoad2(builder, type, arguments[i], ""), address);
    }
    return result;
}

static void build_body(const Wrapper *w)
{
    LLVMTypeRef type = result_type(w->wrapper);
    LLVMPositionBuilderAtEnd(w->builder, append_block(w->wrapper));
    if (w->overload.by_lane) {
        LLVMValueRef vector = LLVMGetPoison(type);
        for (unsigned lane = 0; lane < lanes_of(type); lane++) {
            LLVMValueRef value = convert(w->builder, call_for_lane(w, lane), scalar_type(type));
            vector = LLVMBuildInsertElement(w->builder, vector, value, const_i32(vector, lane), "");
        }
        LLVMBuildRet(w->builder, vector);
    } else if (LLVMGetTypeKind(type) == LLVMVoidTypeKind) {
        call_for_lane(w, 0);
        LLVMBuildRetVoid(w->builder);
    } else {
        LLVMBuildRet(w->builder, convert(w->builder, call_for_lane(w, 0), type));
    }
}

static bool is_library_function(LLVMValueRef function, LLVMValueRef namesake)
{
    return namesake && LLVMIsDeclaration(function) &&
           LLVMGlobalGetValueType(function) == LLVMGlobalGetValueType(namesake);
}

/* Frees the library's names of whatever else has them. */
static void rename_if_taken(Arena *arena, LLVMValueRef global, LLVMModuleRef library)
{
    LLVMValueRef namesake = LLVMGetNamedFunction(library, name_of(global));
    if (!namesake || (LLVMIsAFunction(global) && is_library_function(global, namesake)))
        return;
    const char *name = arena_printf(arena, "%s.own", name_of(global));
    LLVMSetValueName2(global, name, strlen(name));
}

void bind_builtins(LLVMModuleRef module, LLVMModuleRef library, SymbolList symbols)
{
    Arena arena = {0};
    EACH_FUNCTION (function, module)
        rename_if_taken(&arena, function, library);
    EACH_GLOBAL (global, module)
        rename_if_taken(&arena, global, library);

    Signature signature;
    Wrapper w = {.builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module)),
                 .signature = &signature};
    EACH_FUNCTION (function, module) {
        if (!LLVMIsDeclaration(function) || LLVMGetNamedFunction(library, name_of(function)) ||
            !signature_parse(name_of(function), &signature) ||
            !choose_overload(symbols, &signature, lanes_of(result_type(function)), &w.overload))
            continue;
        LLVMValueRef offered = LLVMGetNamedFunction(library, symbols.symbols[w.overload.index]);
        if (!types_fit(function, offered, &signature, w.overload.by_lane))
            continue;
        w.wrapper = function;
        w.target = declare_function(module, name_of(offered), LLVMGlobalGetValueType(offered));
        LLVMGlobalClearMetadata(function); /* a declaration's debug entry is not valid on a definition */
        build_body(&w);
    }
    LLVMDisposeBuilder(w.builder);
    arena_free(&arena);
}
