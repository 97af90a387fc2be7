/* Choosing the library function that serves a built-in's name. */
#ifndef VC4CC_MANGLING_OVERLOADS_H
#define VC4CC_MANGLING_OVERLOADS_H

#include "mangling/signature.h"

typedef struct {
    const char *const *symbols;
    uint32_t count;
} SymbolList;

typedef struct {
    uint32_t index; /* in the list */
    bool by_lane;   /* it is the scalar form, to be called once for each lane */
    /* Bit n: parameter n is a result, which the library wants in private memory. */
    uint32_t private_results;
} Overload;

/* `result_lanes` is the width of what the caller expects back. Qualifiers never matter. When nothing fits
 * exactly, these are allowed, in this order: the scalar form; a result pointer into any address space; a
 * 64-bit size_t; and the other signedness, which SPIR-V does not record. Loads, stores and copies of
 * doubles are served by those of ulongs. */
bool choose_overload(SymbolList library, const Signature *wanted, unsigned result_lanes, Overload *choice);

/* The symbol that `symbol` most likely meant, or NULL if none is close. */
const char *nearest_symbol(SymbolList library, const char *symbol);

#endif
