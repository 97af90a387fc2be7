/* What every OpenCL handle has in common: the loader's dispatch table, a type and two counts. */
#ifndef VC4RT_OPENCL_OBJECT_H
#define VC4RT_OPENCL_OBJECT_H

/* The device is 1.2, but the loader forwards later calls too, so the table needs their types. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_icd.h>

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum {
    OBJECT_DEAD,
    OBJECT_PLATFORM,
    OBJECT_DEVICE,
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_BUFFER,
    OBJECT_PROGRAM,
    OBJECT_KERNEL,
    OBJECT_EVENT,
    OBJECT_TYPE_COUNT,
} ObjectType;

typedef struct Object {
    const cl_icd_dispatch *dispatch;
    _Atomic ObjectType type;
    atomic_uint references; /* the application's */
    atomic_uint holds;      /* those, and the driver's own */
    unsigned generation;    /* tells this object from earlier ones at the same address */
    void (*destroy)(void *object);
    struct Object *next_dead;
} Object;

extern const cl_icd_dispatch dispatch_table;

/* A zeroed object of `size` bytes that starts with an Object and has one reference, or NULL. */
void *object_new(ObjectType type, size_t size, void (*destroy)(void *object));
bool object_is(const void *handle, ObjectType type);

/* For the driver's own use of an object. Both accept NULL; object_hold returns its argument. */
void *object_hold(void *handle);
void object_drop(void *handle);

/* For the application's. Both return `invalid` for a bad handle. */
cl_int object_retain(void *handle, ObjectType type, cl_int invalid);
cl_int object_release(void *handle, ObjectType type, cl_int invalid);

/* Ends a call that creates an object: reports `status`, and returns the object or, on failure, NULL. */
void *object_result(void *handle, cl_int status, cl_int *status_out);

#endif
