#include "mangling/signature.h"

#include <ctype.h>
#include <dlfcn.h>
#include <string.h>

enum { MAX_SUBSTITUTIONS = 3 * SIGNATURE_MAX_PARAMETERS, MAX_NUMBER = 1 << 20 };

#define AS_SPELLING(id, code, name) {code, name},
static const struct {
    const char *code, *name;
} base_types[] = {BASE_TYPES(AS_SPELLING)};

static const char *const space_names[] = {"private", "global", "constant", "local", "generic"};

typedef struct {
    const char *at;
    ParameterType seen[MAX_SUBSTITUTIONS]; /* what S_, S0_, S1_... stand for */
    unsigned seen_count;
} Parser;

bool name_equals(Name a, Name b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.text, b.text, a.length) == 0);
}

bool name_starts_with(Name name, const char *prefix)
{
    size_t length = strlen(prefix);
    return name.length >= length && name_equals((Name){name.text, length}, (Name){prefix, length});
}

static bool accept(const char **at, const char *text)
{
    size_t length = strlen(text);
    if (strncmp(*at, text, length) != 0)
        return false;
    *at += length;
    return true;
}

/* Zero if there is none. */
static unsigned parse_number(const char **at)
{
    unsigned number = 0;
    while (isdigit((unsigned char)**at) && number < MAX_NUMBER)
        number = number * 10 + (unsigned)(*(*at)++ - '0');
    return number;
}

static bool parse_name(const char **at, Name *name)
{
    size_t length = parse_number(at);
    if (length == 0 || strnlen(*at, length) < length)
        return false;
    *name = (Name){*at, length};
    *at += length;
    return true;
}

static bool remember(Parser *parser, const ParameterType *type)
{
    if (parser->seen_count == MAX_SUBSTITUTIONS)
        return false;
    parser->seen[parser->seen_count++] = *type;
    return true;
}

static bool parse_substitution(Parser *parser, ParameterType *type)
{
    /* S_ is the first; the rest count from S0_ in base 36. One digit reaches all that we keep. */
    unsigned index = 0;
    if (isdigit((unsigned char)*parser->at))
        index = 1 + (unsigned)(*parser->at++ - '0');
    else if (isupper((unsigned char)*parser->at))
        index = 11 + (unsigned)(*parser->at++ - 'A');
    if (!accept(&parser->at, "_") || index >= parser->seen_count)
        return false;
    *type = parser->seen[index];
    return true;
}

static bool parse_scalar(Parser *parser, ParameterType *type)
{
    *type = (ParameterType){.base = BASE_CHAR, .lanes = 1};
    if (accept(&parser->at, "a")) /* signed char, which is OpenCL's char */
        return true;
    for (unsigned base = 0; base < COUNT_OF(base_types); base++) {
        type->base = base;
        if (accept(&parser->at, base_types[base].code))
            return true;
    }
    return false;
}

static bool parse_unqualified(Parser *parser, ParameterType *type)
{
    if (accept(&parser->at, "S"))
        return parse_substitution(parser, type);
    if (accept(&parser->at, "Dv")) {
        unsigned lanes = parse_number(&parser->at);
        if (lanes < 2 || lanes > 16 || !accept(&parser->at, "_") || !parse_scalar(parser, type))
            return false;
        type->lanes = lanes;
        return remember(parser, type);
    }
    if (isdigit((unsigned char)*parser->at)) {
        *type = (ParameterType){.base = BASE_NAMED, .lanes = 1};
        return parse_name(&parser->at, &type->name) && remember(parser, type);
    }
    return parse_scalar(parser, type);
}

/* "AS1", or "CLglobal" from a target that does not number its spaces. */
static bool parse_space(Parser *parser, AddressSpace *space)
{
    Name name;
    if (!parse_name(&parser->at, &name) || name.length < 3)
        return false;
    Name rest = {name.text + 2, name.length - 2};
    for (*space = 0; *space < COUNT_OF(space_names); ++*space) {
        Name word = {space_names[*space], strlen(space_names[*space])};
        if (name_starts_with(name, "AS") && rest.length == 1 && *rest.text == (char)('0' + *space))
            return true;
        if (name_starts_with(name, "CL") && name_equals(rest, word))
            return true;
    }
    return false;
}

/* Qualifiers come in any order, and with their type make one substitution. */
static bool parse_pointee(Parser *parser, ParameterType *type)
{
    const char *start = parser->at;
    AddressSpace space = SPACE_PRIVATE;
    bool is_const = false, is_volatile = false;
    for (;;) {
        if (accept(&parser->at, "K"))
            is_const = true;
        else if (accept(&parser->at, "V"))
            is_volatile = true;
        else if (!accept(&parser->at, "U"))
            break;
        else if (!parse_space(parser, &space))
            return false;
    }
    bool qualified = parser->at != start;
    if (!parse_unqualified(parser, type) || type->is_pointer)
        return false;
    if (!qualified)
        return true;
    type->space = space;
    type->is_const = is_const;
    type->is_volatile = is_volatile;
    return remember(parser, type);
}

static bool parse_parameter(Parser *parser, ParameterType *type)
{
    if (!accept(&parser->at, "P"))
        return parse_unqualified(parser, type) && (type->base != BASE_VOID || type->is_pointer);
    if (!parse_pointee(parser, type))
        return false;
    type->is_pointer = true;
    return remember(parser, type);
}

static bool at_end(const char *at)
{
    return *at == '\0' || *at == '.';
}

bool signature_parse(const char *mangled, Signature *signature)
{
    Parser parser = {.at = mangled};
    signature->count = 0;
    if (!accept(&parser.at, "_Z") || !parse_name(&parser.at, &signature->name))
        return false;
    if (accept(&parser.at, "v"))
        return at_end(parser.at);
    do {
        if (signature->count == SIGNATURE_MAX_PARAMETERS ||
            !parse_parameter(&parser, &signature->parameters[signature->count++]))
            return false;
    } while (!at_end(parser.at));
    return true;
}

Name signature_name(const char *mangled)
{
    const char *at = mangled;
    Name name;
    return accept(&at, "_Z") && parse_name(&at, &name) ? name : (Name){mangled, strlen(mangled)};
}

static const char *type_text(Arena *arena, const ParameterType *type)
{
    const char *text;
    if (type->base != BASE_NAMED)
        text = base_types[type->base].name;
    else if (name_starts_with(type->name, "ocl_"))
        text = arena_printf(arena, "%.*s_t", (int)type->name.length - 4, type->name.text + 4);
    else
        text = arena_printf(arena, "%.*s", (int)type->name.length, type->name.text);
    if (type->lanes > 1)
        text = arena_printf(arena, "%s%u", text, type->lanes);
    if (!type->is_pointer)
        return text;
    if (type->space != SPACE_PRIVATE)
        text = arena_printf(arena, "%s %s", space_names[type->space], text);
    return arena_printf(arena, "%s%s%s *", type->is_const ? "const " : "",
                        type->is_volatile ? "volatile " : "", text);
}

const char *signature_text(Arena *arena, const Signature *signature)
{
    const char *list = "";
    for (unsigned i = 0; i < signature->count; i++)
        list =
            arena_printf(arena, "%s%s%s", list, i ? ", " : "", type_text(arena, &signature->parameters[i]));
    return arena_printf(arena, "%.*s(%s)", (int)signature->name.length, signature->name.text, list);
}

const char *demangle(Arena *arena, const char *symbol)
{
    Signature signature;
    if (signature_parse(symbol, &signature))
        return signature_text(arena, &signature);

    /* LLVM brings the C++ runtime into the process. */
    char *(*demangle_cxx)(const char *, char *, size_t *, int *);
    *(void **)&demangle_cxx = dlsym(RTLD_DEFAULT, "__cxa_demangle");
    int status;
    char *text =
        demangle_cxx && strncmp(symbol, "_Z", 2) == 0 ? demangle_cxx(symbol, NULL, NULL, &status) : NULL;
    const char *result = arena_printf(arena, "%s", text ? text : symbol);
    free(text);
    return result;
}
