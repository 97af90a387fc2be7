#include "frontend/value_map.h"

static ValueMapSlot *find(const ValueMap *map, const void *key)
{
    size_t at = (size_t)((uint64_t)(uintptr_t)key * 0x9e3779b97f4a7c15ULL >> 32);
    for (;; at++) {
        ValueMapSlot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->key || slot->key == key)
            return slot;
    }
}

static void grow(ValueMap *map)
{
    ValueMap old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 32;
    map->slots = ARENA_NEW(map->arena, ValueMapSlot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *find(map, old.slots[i].key) = old.slots[i];
}

uint64_t value_map_get(const ValueMap *map, const void *key)
{
    return map->count ? find(map, key)->value : 0;
}

void value_map_set(ValueMap *map, const void *key, uint64_t value)
{
    if (2 * map->count >= map->capacity)
        grow(map);
    ValueMapSlot *slot = find(map, key);
    map->count += !slot->key;
    *slot = (ValueMapSlot){key, value};
}
