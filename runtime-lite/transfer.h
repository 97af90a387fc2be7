/* Copies to and from GPU memory. A board may map it as device memory, where an unaligned access faults and
 * the C library's memcpy is unsafe; and reads are uncached, so they should be wide. */
#ifndef VC4RT_TRANSFER_H
#define VC4RT_TRANSFER_H

#include <stddef.h>

void transfer_in(void *gpu, const void *host, size_t size);
void transfer_out(void *host, const void *gpu, size_t size);
void transfer_within(void *to, const void *from, size_t size);
void transfer_pattern(void *gpu, size_t size, const void *pattern, size_t pattern_size);

#endif
