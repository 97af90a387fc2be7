/* Buffers and sub-buffers. */
#ifndef VC4RT_OPENCL_MEMORY_H
#define VC4RT_OPENCL_MEMORY_H

#include "scheduler.h"

#include <pthread.h>

typedef void(CL_CALLBACK *MemoryNotify)(cl_mem memory, void *user_data);

typedef struct MemoryCallback {
    struct MemoryCallback *next;
    MemoryNotify notify;
    void *user_data;
} MemoryCallback;

/* One block of the heap, which also holds the copy that the application sees if there has to be one. */
typedef struct Mapping {
    struct Mapping *next;
    char *pointer;
    size_t offset, size;
    cl_map_flags flags;
    bool in_place;
} Mapping;

struct _cl_mem { /* NOLINT(bugprone-reserved-identifier) */
    Object object;
    cl_context context;
    cl_mem parent; /* of a sub-buffer */
    cl_mem_flags flags;
    size_t origin, size;
    char *host_pointer; /* for CL_MEM_USE_HOST_PTR */
    Vc4rtBuffer *buffer;

    pthread_mutex_t lock; /* for the two lists */
    Mapping *mappings;
    MemoryCallback *callbacks;
};

/* Checks the submission, that the buffer belongs to its context, and that the host is allowed `access`
 * (VC4RT_MAP_READ and VC4RT_MAP_WRITE) to it. */
cl_int memory_check(const Submission *submission, cl_mem memory, unsigned access);

static inline bool memory_has_range(cl_mem memory, size_t offset, size_t size)
{
    return size && offset <= memory->size && size <= memory->size - offset;
}

#endif
