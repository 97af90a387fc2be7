/* Each thread's latest failure, in words. */
#include "internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char latest[4096];

const char *vc4rt_error(void)
{
    return latest;
}

Vc4rtStatus rt_fail(Vc4rtStatus status, const char *format, ...)
{
    char text[sizeof latest];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(latest, text, strlen(text) + 1);
    return status;
}
