/* Finding the kernels, and what a host may ask about each: arguments and attributes.
 *
 * Clang attaches these facts to the function. SPIR 1.2 lists them in !opencl.kernels, each in a node that
 * starts with its name. Any of them may be missing. */
#include "frontend/program.h"

#include <string.h>

typedef struct {
    Arena *arena;
    LLVMValueRef function;
    ValueList listed; /* its node of !opencl.kernels */
} Kernel;

static ValueList fact(const Kernel *kernel, const char *name)
{
    for (uint32_t i = 1; i < kernel->listed.count; i++) {
        ValueList node = metadata_operands(kernel->arena, kernel->listed.items[i]);
        if (node.count && strcmp(metadata_text(kernel->arena, node.items[0]), name) == 0)
            return (ValueList){node.items + 1, node.count - 1, 0};
    }

    size_t count;
    LLVMValueRef node = NULL;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(kernel->function, &count);
    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == metadata_kind(kernel->function, name))
            node = LLVMMetadataAsValue(context_of(kernel->function),
                                       LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    return metadata_operands(kernel->arena, node);
}

static const char *text_at(Arena *arena, ValueList list, unsigned index)
{
    return metadata_text(arena, index < list.count ? list.items[index] : NULL);
}

static uint32_t number_at(ValueList list, unsigned index)
{
    return index < list.count ? (uint32_t)constant_or(list.items[index], 0) : 0;
}

static const char *type_name(Arena *arena, LLVMTypeRef type, bool is_signed)
{
    const char *name;
    switch (LLVMGetTypeKind(scalar_type(type))) {
    case LLVMHalfTypeKind: name = "half"; break;
    case LLVMFloatTypeKind: name = "float"; break;
    case LLVMDoubleTypeKind: name = "double"; break;
    case LLVMPointerTypeKind: return "void*";
    case LLVMIntegerTypeKind: {
        unsigned bits = LLVMGetIntTypeWidth(scalar_type(type));
        name = bits <= 8 ? "uchar" : bits <= 16 ? "ushort" : bits <= 32 ? "uint" : "ulong";
        name += is_signed;
        break;
    }
    default: return "struct";
    }
    return lanes_of(type) > 1 ? arena_printf(arena, "%s%u", name, lanes_of(type)) : name;
}

/* Clang resolves "float4*" too far, to "float __attribute__((ext_vector_type(4)))*". */
static const char *tidy_base_type(Arena *arena, const char *type)
{
    static const char opening[] = " __attribute__((ext_vector_type(";
    const char *attribute = strstr(type, opening), *closing = attribute ? strstr(attribute, ")))") : NULL;
    if (!closing)
        return type;
    const char *lanes = attribute + strlen(opening);
    return arena_printf(arena, "%.*s%.*s%s", (int)(attribute - type), type, (int)(closing - lanes), lanes,
                        closing + strlen(")))"));
}

static bool is_image_or_sampler(const char *type)
{
    static const char *const names[] = {"sampler_t",
                                        "image1d_t",
                                        "image1d_array_t",
                                        "image1d_buffer_t",
                                        "image2d_t",
                                        "image2d_array_t",
                                        "image2d_depth_t",
                                        "image2d_array_depth_t",
                                        "image2d_msaa_t",
                                        "image2d_array_msaa_t",
                                        "image2d_msaa_depth_t",
                                        "image2d_array_msaa_depth_t",
                                        "image3d_t"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(type, names[i]) == 0)
            return true;
    return false;
}

static const char *classify(const Kernel *kernel, unsigned index, LLVMTypeRef type, BlobArg *arg)
{
    static const BlobArgKind pointer_kinds[] = {[SPACE_GLOBAL] = BLOB_ARG_GLOBAL,
                                                [SPACE_CONSTANT] = BLOB_ARG_CONSTANT,
                                                [SPACE_LOCAL] = BLOB_ARG_LOCAL};
    LLVMValueRef parameter = LLVMGetParam(kernel->function, index);
    arg->size = sizeof(uint32_t);
    if (is_image_or_sampler(arg->base_type)) {
        arg->kind = BLOB_ARG_UNUSED_OBJECT;
    } else if (LLVMGetTypeKind(type) != LLVMPointerTypeKind) {
        uint64_t size = LLVMTypeIsSized(type) ? LLVMABISizeOfType(layout_of(kernel->function), type) : 0;
        arg->kind = BLOB_ARG_VALUE;
        arg->size = size > BLOB_MAX_ARGUMENT_BYTES ? BLOB_MAX_ARGUMENT_BYTES + 1 : (uint32_t)size;
    } else if (space_of(parameter) != SPACE_PRIVATE && space_of(parameter) <= SPACE_LOCAL) {
        arg->kind = pointer_kinds[space_of(parameter)];
        arg->alignment = stated_alignment(kernel->function, index);
    } else {
        return arena_printf(kernel->arena, "argument '%s' must point to global, constant or local memory",
                            arg->name);
    }
    return NULL;
}

static bool is_taken(const BlobArg *args, unsigned count, const char *name)
{
    for (unsigned i = 0; i < count; i++)
        if (strcmp(args[i].name, name) == 0)
            return true;
    return false;
}

/* Arguments are set by name, so each needs one of its own. */
static const char *unique_name(const Kernel *kernel, const BlobArg *args, unsigned index,
                               const char *declared)
{
    const char *name = *declared ? declared : name_of(LLVMGetParam(kernel->function, index));
    name = *name ? arena_printf(kernel->arena, "%s", name) : arena_printf(kernel->arena, "arg%u", index);
    while (is_taken(args, index, name))
        name = arena_printf(kernel->arena, "%s_%u", name, index);
    return name;
}

static uint32_t qualifier_flags(const Kernel *kernel, unsigned index, const char *qualifiers)
{
    bool no_alias = LLVMGetEnumAttributeAtIndex(kernel->function, index + 1, attribute_kind("noalias"));
    return (strstr(qualifiers, "const") ? BLOB_ARG_CONST : 0U) |
           (strstr(qualifiers, "restrict") || no_alias ? BLOB_ARG_RESTRICT : 0U) |
           (strstr(qualifiers, "volatile") ? BLOB_ARG_VOLATILE : 0U);
}

static const char *describe_arguments(const Kernel *kernel, BlobKernel *description)
{
    Arena *arena = kernel->arena;
    ValueList names = fact(kernel, "kernel_arg_name"), types = fact(kernel, "kernel_arg_type");
    ValueList base_types = fact(kernel, "kernel_arg_base_type"),
              qualifiers = fact(kernel, "kernel_arg_type_qual");
    unsigned count = LLVMCountParams(kernel->function);
    BlobArg *args = ARENA_NEW(arena, BlobArg, count + 1);
    description->args = args;
    for (unsigned i = 0; i < count; i++) {
        BlobArg *arg = &args[i];
        LLVMTypeRef type = byval_type(kernel->function, i);
        type = type ? type : LLVMTypeOf(LLVMGetParam(kernel->function, i));
        arg->name = unique_name(kernel, args, i, text_at(arena, names, i));
        arg->type = text_at(arena, types, i);
        arg->type = *arg->type ? arg->type : type_name(arena, type, true);
        arg->base_type = tidy_base_type(arena, text_at(arena, base_types, i));
        arg->base_type = *arg->base_type ? arg->base_type : arg->type;
        arg->flags = qualifier_flags(kernel, i, text_at(arena, qualifiers, i));
        const char *fault = classify(kernel, i, type, arg);
        if (fault)
            return fault;
        arg->word = description->argument_words;
        description->argument_words += (arg->size + 3) / 4;
        if (description->argument_words > BLOB_MAX_ARGUMENT_BYTES / 4 || i >= BLOB_MAX_ARGUMENT_BYTES / 4)
            return arena_printf(arena, "the arguments take more than the limit of %d bytes",
                                BLOB_MAX_ARGUMENT_BYTES);
        description->arg_count++;
    }
    return NULL;
}

static const char *describe_attributes(const Kernel *kernel, BlobKernel *description)
{
    static const char *const sizes[] = {"reqd_work_group_size", "work_group_size_hint"};
    Arena *arena = kernel->arena;
    const char *text = "";
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        ValueList size = fact(kernel, sizes[i]);
        if (size.count)
            text = arena_printf(arena, "%s %s(%u,%u,%u)", text, sizes[i], number_at(size, 0),
                                number_at(size, 1), number_at(size, 2));
    }
    ValueList hint = fact(kernel, "vec_type_hint");
    if (hint.count && hint.items[0])
        text = arena_printf(arena, "%s vec_type_hint(%s)", text,
                            type_name(arena, LLVMTypeOf(hint.items[0]), number_at(hint, 1)));
    description->attributes = text + (*text == ' ');

    ValueList required = fact(kernel, sizes[0]);
    double items = 1;
    for (unsigned i = 0; required.count && i < 3; i++) {
        description->required_group[i] = i < required.count ? number_at(required, i) : 1;
        items *= description->required_group[i];
    }
    if (items < 1 || items > BLOB_MAX_GROUP_SIZE)
        return arena_printf(arena, "it requires groups of %.0f work-items; the limit is %d", items,
                            BLOB_MAX_GROUP_SIZE);
    return NULL;
}

static KernelEntry describe(const Kernel *kernel)
{
    KernelEntry entry = {.place = place_of(kernel->arena, kernel->function)};
    entry.description.name = arena_printf(kernel->arena, "%s", name_of(kernel->function));
    const char *attribute_fault = describe_attributes(kernel, &entry.description);
    entry.fault = describe_arguments(kernel, &entry.description);
    if (!entry.fault)
        entry.fault = attribute_fault;
    if (LLVMGetTypeKind(result_type(kernel->function)) != LLVMVoidTypeKind)
        entry.fault = "a kernel cannot return a value";
    return entry;
}

KernelList describe_kernels(Arena *arena, LLVMModuleRef module, ValueList *functions)
{
    unsigned node_count = LLVMGetNamedMetadataNumOperands(module, "opencl.kernels");
    LLVMValueRef *nodes = ARENA_NEW(arena, LLVMValueRef, node_count + 1);
    LLVMGetNamedMetadataOperands(module, "opencl.kernels", nodes);
    ValueList *listed = ARENA_NEW(arena, ValueList, node_count + 1);
    for (unsigned i = 0; i < node_count; i++)
        listed[i] = metadata_operands(arena, nodes[i]);

    KernelList kernels = {0};
    *functions = (ValueList){0};
    EACH_FUNCTION (function, module) {
        Kernel kernel = {.arena = arena, .function = function};
        for (unsigned i = 0; i < node_count; i++)
            if (listed[i].count && listed[i].items[0] == function)
                kernel.listed = listed[i];
        if (LLVMIsDeclaration(function) || !*name_of(function) ||
            (!kernel.listed.count && LLVMGetFunctionCallConv(function) != LLVMSPIRKERNELCallConv))
            continue;
        KernelEntry entry = describe(&kernel);
        VEC_PUSH(arena, kernels, entry);
        VEC_PUSH(arena, *functions, function);
    }
    return kernels;
}
