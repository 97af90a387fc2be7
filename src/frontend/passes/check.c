/* What a kernel may not do, found where the message can still name the user's line and functions. */
#include "frontend/flow.h"
#include "frontend/passes/passes.h"

#include <string.h>

enum { IN_PROGRESS = INT32_MAX, HUGE_INSTRUCTIONS = 25000, HUGE_LOOPS_BY_BLOCKS = 400000 };

bool refuse(Pipeline *p, LLVMValueRef instr, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    p->fault = arena_printf(p->arena, "%s", text);
    p->fault_place = instr ? place_of(p->arena, instr) : (SourcePlace){0};
    return false;
}

bool check_size(Pipeline *p, double instructions)
{
    return instructions <= FRONTEND_MAX_INSTRUCTIONS ||
           refuse(p, NULL,
                  "it is too large: %.0f instructions after inlining and unrolling, and the limit is %d",
                  instructions, FRONTEND_MAX_INSTRUCTIONS);
}

bool has_too_many_loops(const Pipeline *p)
{
    Arena arena = {0};
    Flow flow = flow_of(&arena, p->function);
    flow_find_loops(&flow);
    arena_free(&arena);
    return (uint64_t)flow.loop_count * flow.blocks.count > HUGE_LOOPS_BY_BLOCKS;
}

bool is_huge(const Pipeline *p)
{
    return count_instructions(p->function) > HUGE_INSTRUCTIONS || has_too_many_loops(p);
}

static const char *readable_name(Pipeline *p, LLVMValueRef function)
{
    const char *name = name_of(function);
    return demangle(p->arena, arena_printf(p->arena, "%.*s", (int)strcspn(name, "."), name));
}

/* Inlining will lose the caller's name, so the call carries it. */
static void note_caller(Pipeline *p, LLVMValueRef call)
{
    LLVMContextRef context = context_of(call);
    const char *name = readable_name(p, function_of(call));
    LLVMMetadataRef text = LLVMMDStringInContext2(context, name, strlen(name));
    LLVMSetMetadata(call, metadata_kind(call, "vc4.caller"),
                    LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &text, 1)));
}

static bool is_provided(LLVMValueRef declaration)
{
    return name_has_prefix(declaration, "llvm.") || name_has_prefix(declaration, "__vc4_");
}

static bool visit_calls(Pipeline *p, ValueMap *heights, LLVMValueRef function, uint32_t depth)
{
    uint64_t height = 1;
    value_map_set(heights, function, IN_PROGRESS);
    EACH_INSTRUCTION (call, function) {
        LLVMValueRef callee = callee_of(call);
        if (!callee)
            continue;
        if (LLVMIsDeclaration(callee)) {
            if (!is_provided(callee) && function != p->function)
                note_caller(p, call);
            continue;
        }
        if (value_map_get(heights, callee) == IN_PROGRESS)
            return refuse(p, call, "recursive call of '%s'; OpenCL C does not allow recursion",
                          readable_name(p, callee));
        if (depth + value_map_get(heights, callee) > FRONTEND_MAX_NESTING)
            return refuse(p, call, "calls are nested deeper than the limit of %d", FRONTEND_MAX_NESTING);
        if (!value_map_get(heights, callee) && !visit_calls(p, heights, callee, depth + 1))
            return false;
        if (value_map_get(heights, callee) >= height)
            height = value_map_get(heights, callee) + 1;
    }
    value_map_set(heights, function, height);
    return true;
}

bool check_calls(Pipeline *p)
{
    ValueMap heights = {.arena = p->arena};
    return visit_calls(p, &heights, p->function, 1);
}

static bool takes(const Signature *signature, BaseType base, const char *name_prefix)
{
    for (unsigned i = 0; i < signature->count; i++)
        if (signature->parameters[i].base == base &&
            name_starts_with(signature->parameters[i].name, name_prefix))
            return true;
    return false;
}

static bool refuse_undefined(Pipeline *p, LLVMValueRef call, LLVMValueRef callee)
{
    const char *name = readable_name(p, callee),
               *nearest = nearest_symbol(p->library_symbols, name_of(callee));
    Signature signature;
    bool has_types = signature_parse(name_of(callee), &signature);
    if (name_has_prefix(callee, "__translate_sampler") ||
        (has_types && takes(&signature, BASE_NAMED, "ocl_image")))
        return refuse(p, call, "call of '%s': the device does not support images", name);

    const char *text = arena_printf(p->arena, "call of undefined function '%s'", name);
    ValueList caller = metadata_operands(p->arena, LLVMGetMetadata(call, metadata_kind(call, "vc4.caller")));
    if (caller.count)
        text = arena_printf(p->arena, "%s from '%s'", text, metadata_text(p->arena, caller.items[0]));
    if (nearest && has_types && (takes(&signature, BASE_DOUBLE, "") || takes(&signature, BASE_HALF, "")))
        text = arena_printf(p->arena, "%s; the device has no such built-in for '%s'", text,
                            takes(&signature, BASE_DOUBLE, "") ? "double" : "half");
    if (nearest)
        text = arena_printf(p->arena, "%s; the nearest built-in is '%s'", text, demangle(p->arena, nearest));
    return refuse(p, call, "%s", text);
}

static bool check_call(Pipeline *p, LLVMValueRef call)
{
    LLVMValueRef callee = callee_of(call);
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
        return refuse(p, call, "inline assembly is not supported");
    if (!callee)
        return refuse(p, call, "call through a pointer; OpenCL C does not allow function pointers");
    if (!LLVMIsDeclaration(callee))
        return refuse(p, call,
                      "'%s' cannot be inlined: it is variadic, jumps through a pointer, or is called with "
                      "the wrong types",
                      readable_name(p, callee));
    return is_provided(callee) || refuse_undefined(p, call, callee);
}

static bool computes_with_half(LLVMValueRef instr)
{
    LLVMOpcode op = LLVMGetInstructionOpcode(instr);
    bool computes = LLVMIsABinaryOperator(instr) || LLVMIsACallInst(instr) || op == LLVMFCmp ||
                    op == LLVMFNeg || (LLVMIsACastInst(instr) && op != LLVMBitCast);
    return computes &&
           (has_kind(instr, LLVMHalfTypeKind) || has_kind(LLVMGetOperand(instr, 0), LLVMHalfTypeKind));
}

bool check_kernel(Pipeline *p)
{
    EACH_INSTRUCTION (instr, p->function) {
        if (LLVMIsACallInst(instr) && !check_call(p, instr))
            return false;
        if (computes_with_half(instr))
            return refuse(p, instr, "the device has no 'half' arithmetic; use vload_half and vstore_half");
    }
    for (unsigned i = 0; i < LLVMCountParams(p->function); i++)
        if (p->args[i].kind == BLOB_ARG_UNUSED_OBJECT && LLVMGetFirstUse(LLVMGetParam(p->function, i)))
            return refuse(p, NULL, "it uses '%s', and the device does not support images", p->args[i].name);
    EACH_GLOBAL (global, p->module)
        if (LLVMIsDeclaration(global) && space_of(global) != SPACE_LOCAL)
            return refuse(p, NULL, "it uses '%s', which is declared but not defined",
                          demangle(p->arena, name_of(global)));
    return check_size(p, count_instructions(p->function));
}
