#ifndef VC4RT_OPENCL_CONTEXT_H
#define VC4RT_OPENCL_CONTEXT_H

#include "device.h"

typedef void(CL_CALLBACK *ContextNotify)(const char *message, const void *, size_t, void *user_data);

struct _cl_context { /* NOLINT(bugprone-reserved-identifier) */
    Object object;
    Vc4rtDevice *runtime; /* that of the process that made the context, which may be a forked child */
    cl_context_properties properties[5]; /* two pairs at most, and a zero */
    size_t property_words;
    ContextNotify notify;
    void *user_data;
};

/* Passes on what an error code cannot say: to the context's callback, or else to stderr. */
void context_report(cl_context context, const char *message);

/* The error code for the runtime's status. A failure is reported with the runtime's message. */
cl_int context_status(cl_context context, Vc4rtStatus status);

#endif
