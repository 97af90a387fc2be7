#include "cli/header/c_types.h"

#include "cli/files.h"

#include <string.h>

static const struct {
    enum CXTypeKind kind;
    const char *opencl, *host;
} scalars[] = {
    {CXType_Void, "void", "void"},         {CXType_Bool, "bool", "uint8_t"},
    {CXType_Char_S, "char", "int8_t"},     {CXType_SChar, "char", "int8_t"},
    {CXType_UChar, "uchar", "uint8_t"},    {CXType_Short, "short", "int16_t"},
    {CXType_UShort, "ushort", "uint16_t"}, {CXType_Int, "int", "int32_t"},
    {CXType_UInt, "uint", "uint32_t"},     {CXType_Long, "long", "int64_t"},
    {CXType_ULong, "ulong", "uint64_t"},   {CXType_Half, "half", "uint16_t"},
    {CXType_Float, "float", "float"},      {CXType_Pointer, "ptr", "uint32_t"},
};

/* Words that a kernel may use as a member's name and a host may not: C++'s keywords, then macros. */
static const char reserved_words[] =
    " alignas alignof and and_eq asm bitand bitor catch char8_t char16_t char32_t class co_await co_return"
    " co_yield compl concept const_cast consteval constexpr constinit decltype delete dynamic_cast explicit"
    " export friend mutable namespace new noexcept not not_eq nullptr operator or or_eq protected public"
    " reinterpret_cast requires static_assert static_cast template this thread_local throw try typeid"
    " typename using virtual wchar_t xor xor_eq errno linux unix ";

const char *arena_string(Arena *arena, CXString string)
{
    const char *copy = arena_printf(arena, "%s", clang_getCString(string));
    clang_disposeString(string);
    return copy;
}

static size_t scalar_row(CXType type)
{
    size_t row = 0;
    while (row < COUNT_OF(scalars) && scalars[row].kind != type.kind)
        row++;
    return row < COUNT_OF(scalars) ? row : 0;
}

static bool is_vector(CXType type)
{
    return type.kind == CXType_ExtVector || type.kind == CXType_Vector;
}

/* Without typedefs, qualifiers or address space. */
static CXType plain(CXType type)
{
    type = clang_getCanonicalType(type);
    if (type.kind == CXType_Record || type.kind == CXType_Enum)
        return clang_getCanonicalType(clang_getCursorType(clang_getTypeDeclaration(type)));
    return type;
}

static const DefinedType *find_defined(const CTypes *types, CXType type)
{
    VEC_EACH (known, types->defined)
        if (clang_equalTypes(known->type, type))
            return known;
    return NULL;
}

static bool is_taken(const CTypes *types, const char *name)
{
    VEC_EACH (known, types->defined)
        if (!strcmp(known->name, name))
            return true;
    return false;
}

static const char *new_name(CTypes *types, CXType type)
{
    /* A struct that has only a typedef is spelled as that; one with neither name, as a place in brackets. */
    const char *spelling = arena_string(types->arena, clang_getTypeSpelling(type));
    const char *word = strchr(spelling, '(')    ? "unnamed"
                       : strrchr(spelling, ' ') ? strrchr(spelling, ' ') + 1
                                                : spelling;
    const char *name = arena_printf(types->arena, "%s_%s", types->prefix, word);
    for (unsigned number = 2; is_taken(types, name); number++)
        name = arena_printf(types->arena, "%s_%s%u", types->prefix, word, number);
    VEC_PUSH(types->arena, types->defined, (DefinedType){type, name});
    return name;
}

static const char *define_vector(CTypes *types, CXType type)
{
    const char *name = arena_printf(types->arena, "vc4_%s", c_type_word(types, type));
    if (is_taken(types, name))
        return name;
    VEC_PUSH(types->arena, types->defined, (DefinedType){type, name});
    CXType element = clang_getElementType(type);
    long long size = clang_Type_getSizeOf(type);
    fprintf(types->out,
            "#ifndef VC4_HAS_%1$s\n#define VC4_HAS_%1$s\n"
            "typedef struct __attribute__((aligned(%2$lld))) {\n    %3$s s[%4$lld];\n} %1$s;\n#endif\n\n",
            name, size, scalars[scalar_row(plain(element))].host, size / clang_Type_getSizeOf(element));
    return name;
}

static enum CXChildVisitResult print_enumerator(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    const CTypes *types = data;
    if (cursor.kind == CXCursor_EnumConstantDecl)
        fprintf(types->out, "    %s_%s = %lld,\n", types->prefix,
                arena_string(types->arena, clang_getCursorSpelling(cursor)),
                clang_getEnumConstantDeclValue(cursor));
    return CXChildVisit_Continue;
}

/* A host's enum may have another size, so only the constants carry over. Returns the integer type. */
static CXType define_enum(CTypes *types, CXType type)
{
    CXCursor declaration = clang_getTypeDeclaration(type);
    if (!find_defined(types, type)) {
        new_name(types, type);
        fputs("enum {\n", types->out);
        clang_visitChildren(declaration, print_enumerator, types);
        fputs("};\n\n", types->out);
    }
    return plain(clang_getEnumDeclIntegerType(declaration));
}

typedef struct {
    CTypes *types;
    const char *name;
    FILE *body, *checks;
    bool is_union;
    long long alignment, start, end; /* in bytes; `start` is that of an anonymous member's own members */
    int depth;
} Record;

static void print_record(Record outer, CXType type);

/* Moves a member to `offset` when packing or an alignment has put it elsewhere than its type would. */
static const char *placement(const Record *record, long long offset, long long natural)
{
    long long from = record->is_union ? 0 : record->end;
    if (natural <= record->alignment && (from + natural - 1) / natural * natural == offset)
        return "";
    long long alignment = 1;
    while ((from + alignment - 1) / alignment * alignment < offset)
        alignment *= 2;
    return arena_printf(record->types->arena, " __attribute__((packed, aligned(%lld)))", alignment);
}

static enum CXVisitorResult print_member(CXCursor member, CXClientData data)
{
    Record *record = data;
    Arena *arena = record->types->arena;
    CXType type = plain(clang_getCursorType(member));
    long long offset = clang_Cursor_getOffsetOfField(member) / 8, size = clang_Type_getSizeOf(type);
    const char *name = arena_string(arena, clang_getCursorSpelling(member));
    if (strstr(reserved_words, arena_printf(arena, " %s ", name)))
        name = arena_printf(arena, "%s_", name);

    fprintf(record->body, "%*s%s", 4 * record->depth, "",
            !*name || type.kind == CXType_IncompleteArray ? "__extension__ " : "");
    if (*name) {
        fputs(c_declaration(record->types, type, name), record->body);
        fprintf(record->checks, "VC4_LAYOUT(offsetof(%s, %s) == %lld);\n", record->name, name,
                record->start + offset);
    } else {
        Record inner = *record;
        inner.start += offset;
        print_record(inner, type);
    }
    fprintf(record->body, "%s;\n", placement(record, offset, clang_Type_getAlignOf(type)));
    record->end = offset + (size > 0 ? size : 0);
    return CXVisit_Continue;
}

static const char *record_keyword(CXType type)
{
    return clang_getTypeDeclaration(type).kind == CXCursor_UnionDecl ? "union" : "struct";
}

static void print_record(Record outer, CXType type)
{
    Record record = outer;
    record.is_union = !strcmp(record_keyword(type), "union");
    record.alignment = clang_Type_getAlignOf(type);
    record.end = 0;
    record.depth++;
    fprintf(record.body, "%s __attribute__((aligned(%lld))) %s%s{\n", record_keyword(type), record.alignment,
            outer.depth ? "" : record.name, outer.depth ? "" : " ");
    clang_Type_visitFields(type, print_member, &record);
    fprintf(record.body, "%*s}", 4 * outer.depth, "");
}

static const char *define_record(CTypes *types, CXType type)
{
    const DefinedType *known = find_defined(types, type);
    if (known)
        return known->name;
    const char *name = new_name(types, type);
    if (clang_Type_getSizeOf(type) < 0) {
        fprintf(types->out, "typedef %1$s %2$s %2$s;\n\n", record_keyword(type), name);
        return name;
    }
    /* Held back until the members' own types have been defined. */
    Draft body, checks;
    draft_open(&body);
    draft_open(&checks);
    print_record((Record){.types = types, .name = name, .body = body.stream, .checks = checks.stream}, type);
    fprintf(types->out, "typedef %1$s %2$s;\nVC4_LAYOUT(sizeof(%2$s) == %3$lld);\n%4$s\n",
            draft_close(&body, types->arena).data, name, clang_Type_getSizeOf(type),
            draft_close(&checks, types->arena).data);
    return name;
}

const char *c_type_word(CTypes *types, CXType type)
{
    type = plain(type);
    if (type.kind == CXType_Record)
        return define_record(types, type);
    if (is_vector(type) || type.kind == CXType_ConstantArray)
        return arena_printf(types->arena, is_vector(type) ? "%s%lld" : "%sx%lld",
                            c_type_word(types, clang_getElementType(type)), clang_getNumElements(type));
    return scalars[scalar_row(type.kind == CXType_Enum ? define_enum(types, type) : type)].opencl;
}

void c_typedef(CTypes *types, CXCursor declaration)
{
    CXType type = plain(clang_getTypedefDeclUnderlyingType(declaration));
    if (type.kind != CXType_Record)
        return;
    const char *record = define_record(types, type);
    const char *name = arena_printf(types->arena, "%s_%s", types->prefix,
                                    arena_string(types->arena, clang_getCursorSpelling(declaration)));
    if (is_taken(types, name))
        return;
    VEC_PUSH(types->arena, types->defined, (DefinedType){type, name});
    fprintf(types->out, "typedef %s %s;\n\n", record, name);
}

void c_reserve(CTypes *types, const char *word)
{
    const char *name = arena_printf(types->arena, "%s_%s", types->prefix, word);
    VEC_PUSH(types->arena, types->defined, (DefinedType){.name = name});
}

const char *c_declaration(CTypes *types, CXType type, const char *name)
{
    type = plain(type);
    if (type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray) {
        long long length = type.kind == CXType_ConstantArray ? clang_getNumElements(type) : 0;
        return c_declaration(types, clang_getElementType(type),
                             arena_printf(types->arena, "%s[%lld]", name, length));
    }
    const char *host =
        type.kind == CXType_Record ? define_record(types, type)
        : is_vector(type)
            ? define_vector(types, type)
            : scalars[scalar_row(type.kind == CXType_Enum ? define_enum(types, type) : type)].host;
    return arena_printf(types->arena, "%s %s", host, name);
}
