/* The runtime's environment variables. */
#ifndef VC4RT_SETTING_H
#define VC4RT_SETTING_H

#include <stdlib.h>

/* NULL if it is unset or empty, or if the program has privileges that its user lacks. */
static inline const char *rt_setting(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

#endif
