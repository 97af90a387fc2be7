/* The values that arguments are set to. */
#include "vc4rt.h"

#define SCALAR(function, host_type, name, member)                                        \
    Vc4rtValue function(host_type value)                                                 \
    {                                                                                    \
        return (Vc4rtValue){.type = name, .size = sizeof value, .scalar.member = value}; \
    }

SCALAR(vc4rt_int, int32_t, "int", i32)
SCALAR(vc4rt_uint, uint32_t, "uint", u32)
SCALAR(vc4rt_long, int64_t, "long", i64)
SCALAR(vc4rt_ulong, uint64_t, "ulong", u64)
SCALAR(vc4rt_float, float, "float", f32)

Vc4rtValue vc4rt_bytes(const char *type, const void *data, size_t size)
{
    return (Vc4rtValue){.type = type, .size = size, .data = data};
}

Vc4rtValue vc4rt_pointer(Vc4rtBuffer *buffer)
{
    return (Vc4rtValue){.kind = VC4RT_ARG_GLOBAL, .buffer = buffer};
}

Vc4rtValue vc4rt_local(size_t size)
{
    return (Vc4rtValue){.kind = VC4RT_ARG_LOCAL, .size = size};
}
