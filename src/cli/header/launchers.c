/* C converts between numbers silently, and every buffer has one type. So that a mistake is still an error,
 * each argument gets a struct type of its own, named after both its type and its name. */
#include "cli/header/launchers.h"

#include "cli/header/c_types.h"

#include <string.h>

/* Clang's LangAS::opencl_local. */
enum { ADDRESS_SPACE_LOCAL = 2 };

typedef struct {
    CTypes types;
    Strings kernels;
} Header;

typedef struct {
    const char *name;
    const char *maker; /* the function that wraps it; NULL for an unused image or sampler */
    const char *value; /* an expression of type Vc4rtValue */
} Parameter;

static void define_maker(const CTypes *types, const char *maker, const char *declaration)
{
    fprintf(types->out,
            "#ifndef VC4_HAS_%1$s\n#define VC4_HAS_%1$s\n"
            "typedef struct {\n    %2$s;\n} %1$s_t;\n"
            "static inline %1$s_t %1$s(%2$s)\n"
            "{\n    %1$s_t wrapped = {value};\n    return wrapped;\n}\n#endif\n\n",
            maker, declaration);
}

static bool is_object(CXType type)
{
    return type.kind >= CXType_OCLImage1dRO && type.kind <= CXType_OCLSampler;
}

static Parameter define_parameter(CTypes *types, CXCursor cursor, int index)
{
    Arena *arena = types->arena;
    CXType type = clang_getCanonicalType(clang_getCursorType(cursor)), pointee = clang_getPointeeType(type);
    if (type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray)
        pointee = clang_getArrayElementType(type);
    const char *name = arena_string(arena, clang_getCursorSpelling(cursor));
    name = *name ? name : arena_printf(arena, "%d", index);
    Parameter parameter = {.name = arena_printf(arena, "arg_%s", name), .value = "vc4rt_pointer(NULL)"};
    if (is_object(type))
        return parameter;

    if (pointee.kind == CXType_Invalid) {
        const char *word = c_type_word(types, type);
        parameter.maker = arena_printf(arena, "vc4_%s_%s", word, name);
        parameter.value =
            arena_printf(arena, "vc4rt_bytes(NULL, &%1$s.value, sizeof %1$s.value)", parameter.name);
        define_maker(types, parameter.maker, c_declaration(types, type, "value"));
        return parameter;
    }
    /* The host fills buffers with the elements, so it needs their type too. */
    c_declaration(types, pointee, "");
    bool is_local =
        clang_getAddressSpace(type.kind == CXType_Pointer ? pointee : type) == ADDRESS_SPACE_LOCAL;
    long long size = clang_Type_getSizeOf(pointee);
    parameter.maker =
        arena_printf(arena, "vc4_%s_%s_%s", is_local ? "local" : "ptr", c_type_word(types, pointee), name);
    parameter.value =
        is_local ? arena_printf(arena, "vc4rt_local(%s.value * %lld)", parameter.name, size > 0 ? size : 1)
                 : arena_printf(arena, "vc4rt_pointer(%s.value)", parameter.name);
    define_maker(types, parameter.maker, is_local ? "size_t value" : "Vc4rtBuffer *value");
    return parameter;
}

static void print_launcher(FILE *out, const char *function, const char *kernel, const Parameter *parameters,
                           int count)
{
    const Parameter *end = parameters + count;
    fprintf(out, "/* %s(program, &range, &stats_or_NULL", function);
    for (const Parameter *each = parameters; each < end; each++)
        if (each->maker)
            fprintf(out, ",\n *     %s(...)", each->maker);
    fprintf(out,
            "); */\nstatic inline Vc4rtStatus %s(\n    Vc4rtProgram *program, const Vc4rtRange *range, "
            "Vc4rtStats *stats",
            function);
    for (const Parameter *each = parameters; each < end; each++)
        if (each->maker)
            fprintf(out, ",\n    %s_t %s", each->maker, each->name);
    fputs(count ? ")\n{\n    const Vc4rtValue values[] = {\n" : ")\n{\n", out);
    for (const Parameter *each = parameters; each < end; each++)
        fprintf(out, "        %s,\n", each->value);
    fprintf(out, "%s    return vc4rt_program_launch(program, \"%s\", %s, %d, range, stats);\n}\n\n",
            count ? "    };\n" : "", kernel, count ? "values" : "NULL", count);
}

static void define_launcher(CTypes *types, CXCursor function, const char *kernel)
{
    int count = clang_Cursor_getNumArguments(function);
    Parameter *parameters = ARENA_NEW(types->arena, Parameter, count + 1);
    for (int i = 0; i < count; i++)
        parameters[i] = define_parameter(types, clang_Cursor_getArgument(function, (unsigned)i), i);
    print_launcher(types->out, arena_printf(types->arena, "%s_launch_%s", types->prefix, kernel), kernel,
                   parameters, count);
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    Header *header = data;
    if (!clang_isCursorDefinition(cursor) || clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)))
        return CXChildVisit_Continue;
    /* Also the types that no parameter names: kernels often cast a byte pointer to them. */
    if (cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl ||
        cursor.kind == CXCursor_EnumDecl)
        c_type_word(&header->types, clang_getCursorType(cursor));
    if (cursor.kind == CXCursor_TypedefDecl)
        c_typedef(&header->types, cursor);
    const char *name = arena_string(header->types.arena, clang_getCursorSpelling(cursor));
    VEC_EACH (kernel, header->kernels)
        if (cursor.kind == CXCursor_FunctionDecl && !strcmp(*kernel, name))
            define_launcher(&header->types, cursor, name);
    return CXChildVisit_Continue;
}

Bytes header_text(Arena *arena, CXTranslationUnit unit, Strings kernels, const char *prefix)
{
    Draft draft;
    draft_open(&draft);
    fprintf(draft.stream,
            "/* Written by vc4cc header. */\n#ifndef VC4_HEADER_%1$s\n#define VC4_HEADER_%1$s\n\n"
            "#include <vc4rt.h>\n\n"
            "#ifdef __cplusplus\n"
            "#define VC4_LAYOUT(holds) static_assert(holds, \"as in the kernel\")\n"
            "extern \"C\" {\n"
            "#else\n"
            "#define VC4_LAYOUT(holds) __extension__ _Static_assert(holds, \"as in the kernel\")\n"
            "#endif\n\n"
            "/* Defined by `vc4cc --embed %1$s`; needed only if %1$s_load is called. */\n"
            "extern const unsigned char %1$s_blob[];\nextern const size_t %1$s_blob_size;\n\n"
            "static inline Vc4rtStatus %1$s_load(Vc4rtDevice *device, Vc4rtProgram **program)\n{\n"
            "    return vc4rt_program_from_memory(device, %1$s_blob, %1$s_blob_size, program);\n}\n\n",
            prefix);
    Header header = {{.arena = arena, .prefix = prefix, .out = draft.stream}, kernels};
    c_reserve(&header.types, "blob");
    c_reserve(&header.types, "blob_size");
    c_reserve(&header.types, "load");
    clang_visitChildren(clang_getTranslationUnitCursor(unit), visit, &header);
    fputs("#ifdef __cplusplus\n}\n#endif\n\n#endif\n", draft.stream);
    return draft_close(&draft, arena);
}
