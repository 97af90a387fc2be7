#include "reply.h"

#include <string.h>

cl_int reply_bytes(const Reply *reply, const void *bytes, size_t size)
{
    if (reply->value && reply->capacity < size)
        return CL_INVALID_VALUE;
    if (reply->value && size)
        memcpy(reply->value, bytes, size);
    if (reply->size)
        *reply->size = size;
    return CL_SUCCESS;
}

cl_int reply_uint(const Reply *reply, cl_uint value)
{
    return reply_bytes(reply, &value, sizeof value);
}

cl_int reply_ulong(const Reply *reply, cl_ulong value)
{
    return reply_bytes(reply, &value, sizeof value);
}

cl_int reply_size(const Reply *reply, size_t value)
{
    return reply_bytes(reply, &value, sizeof value);
}

cl_int reply_sizes(const Reply *reply, size_t x, size_t y, size_t z)
{
    const size_t sizes[] = {x, y, z};
    return reply_bytes(reply, sizes, sizeof sizes);
}

cl_int reply_pointer(const Reply *reply, const void *value)
{
    return reply_bytes(reply, &value, sizeof value);
}

cl_int reply_string(const Reply *reply, const char *value)
{
    return value ? reply_bytes(reply, value, strlen(value) + 1) : reply_bytes(reply, "", 1);
}
