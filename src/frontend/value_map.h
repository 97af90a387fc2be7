/* Side tables for LLVM's objects. There is no way to walk one, so addresses cannot affect the output. */
#ifndef VC4CC_FRONTEND_VALUE_MAP_H
#define VC4CC_FRONTEND_VALUE_MAP_H

#include "support/arena.h"

typedef struct {
    const void *key;
    uint64_t value;
} ValueMapSlot;

/* Starts as {arena}. */
typedef struct {
    Arena *arena;
    ValueMapSlot *slots;
    size_t count, capacity;
} ValueMap;

uint64_t value_map_get(const ValueMap *map, const void *key); /* 0 if it was never set */
void value_map_set(ValueMap *map, const void *key, uint64_t value);

#endif
