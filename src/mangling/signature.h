/* Built-in functions' names, parsed into types.
 *
 * Producers spell one function in several ways: SPIR 1.2 writes `_Z6vload4jPKU3AS1f` where Clang writes
 * `_Z6vload4jPU3AS1Kf`. Both give the same Signature. The grammar is the part of the Itanium C++ ABI that
 * OpenCL's built-ins use. */
#ifndef VC4CC_MANGLING_SIGNATURE_H
#define VC4CC_MANGLING_SIGNATURE_H

#include "support/arena.h"

#include <stdbool.h>

/* Each unsigned type follows its signed one. */
/*    id      code  OpenCL C's name */
#define BASE_TYPES(X)        \
    X(CHAR, "c", "char")     \
    X(UCHAR, "h", "uchar")   \
    X(SHORT, "s", "short")   \
    X(USHORT, "t", "ushort") \
    X(INT, "i", "int")       \
    X(UINT, "j", "uint")     \
    X(LONG, "l", "long")     \
    X(ULONG, "m", "ulong")   \
    X(HALF, "Dh", "half")    \
    X(FLOAT, "f", "float")   \
    X(DOUBLE, "d", "double") \
    X(BOOL, "b", "bool")     \
    X(VOID, "v", "void")

#define AS_BASE_TYPE(id, code, name) BASE_##id,
typedef enum { BASE_TYPES(AS_BASE_TYPE) BASE_NAMED } BaseType;

typedef enum { SPACE_PRIVATE, SPACE_GLOBAL, SPACE_CONSTANT, SPACE_LOCAL, SPACE_GENERIC } AddressSpace;

typedef struct {
    const char *text; /* points into the mangled name, and has no NUL of its own */
    size_t length;
} Name;

typedef struct {
    BaseType base;
    Name name;      /* of a BASE_NAMED type, such as ocl_event */
    unsigned lanes; /* 1 for a scalar */
    bool is_pointer;
    AddressSpace space; /* this and the qualifiers belong to what is pointed at */
    bool is_const, is_volatile;
} ParameterType;

enum { SIGNATURE_MAX_PARAMETERS = 12 };

typedef struct {
    Name name;
    unsigned count;
    ParameterType parameters[SIGNATURE_MAX_PARAMETERS];
} Signature;

/* False if `mangled` is not a name that a built-in could have. A suffix from a dot on is ignored. */
bool signature_parse(const char *mangled, Signature *signature);

/* Only the function's own name, which is all of `mangled` if that is not mangled. */
Name signature_name(const char *mangled);

/* As OpenCL C would declare it: "vload4(uint, const global float *)". */
const char *signature_text(Arena *arena, const Signature *signature);

/* The same for any symbol, C++ included; failing that, the symbol itself. */
const char *demangle(Arena *arena, const char *symbol);

bool name_equals(Name a, Name b);
bool name_starts_with(Name name, const char *prefix);

#endif
