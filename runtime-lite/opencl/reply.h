/* Answers to the clGet...Info calls, which all end in the same three parameters. */
#ifndef VC4RT_OPENCL_REPLY_H
#define VC4RT_OPENCL_REPLY_H

#include "object.h"

typedef struct {
    size_t capacity;
    void *value;
    size_t *size;
} Reply;

cl_int reply_bytes(const Reply *reply, const void *bytes, size_t size);
cl_int reply_uint(const Reply *reply, cl_uint value);
cl_int reply_ulong(const Reply *reply, cl_ulong value);
cl_int reply_size(const Reply *reply, size_t value);
cl_int reply_sizes(const Reply *reply, size_t x, size_t y, size_t z);
cl_int reply_pointer(const Reply *reply, const void *value);
/* NULL is the empty string. */
cl_int reply_string(const Reply *reply, const char *value);

#endif
