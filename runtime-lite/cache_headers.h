/* The headers that an entry was compiled with. The runtime has no preprocessor, so an entry names each one
 * relative to the -I folder that held it, and the runtime looks for that name in the folders of today. */
#ifndef VC4RT_CACHE_HEADERS_H
#define VC4RT_CACHE_HEADERS_H

#include "cache_entry.h"

#include <time.h>

/* Appends an entry's list of headers, given the compiler's depfile. Returns false if one cannot be read, or
 * has changed since `start`: then its hash may not be that of what the compiler saw. */
bool headers_from_depfile(const char *depfile, struct timespec start, Slice include_folders, Text *headers);

/* Appends the same list with the hashes that the headers have now. One that cannot be found keeps its hash.
 * Returns how many those were. */
unsigned headers_rehash(Slice headers, Slice include_folders, Text *current);

#endif
