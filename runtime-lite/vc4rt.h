/* libvc4rt: runs kernels compiled by vc4cc on a VideoCore IV GPU or on its emulator.
 *
 * Every function may be called from any thread. Objects are reference-counted, and each keeps alive what it
 * was made from, so they may be released in any order. Calls return when their work is done. */
#ifndef VC4RT_H
#define VC4RT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VC4RT_API __attribute__((visibility("default")))

typedef struct Vc4rtDevice Vc4rtDevice;
typedef struct Vc4rtProgram Vc4rtProgram;
typedef struct Vc4rtKernel Vc4rtKernel;
typedef struct Vc4rtBuffer Vc4rtBuffer;

/* ---- Errors ---- */

typedef enum {
    VC4RT_OK,
    VC4RT_NO_DEVICE, /* the message gives the cause and the remedy */
    VC4RT_NO_HOST_MEMORY,
    VC4RT_NO_DEVICE_MEMORY,
    VC4RT_FILE_ERROR,
    VC4RT_BAD_BLOB,     /* not a blob, damaged, or from another version */
    VC4RT_NOT_FOUND,    /* no such kernel or argument */
    VC4RT_NOT_COMPILED, /* the kernel is in the program, but --keep-going left it without code */
    VC4RT_BAD_VALUE,    /* a null pointer, or bytes outside a buffer */
    VC4RT_BAD_ARGUMENT_TYPE,
    VC4RT_BAD_ARGUMENT_SIZE,
    VC4RT_ARGUMENT_NOT_SET,
    VC4RT_BAD_RANGE,
    VC4RT_BAD_GROUP_SIZE,
    VC4RT_OUT_OF_RESOURCES, /* too much local or private memory for one launch */
    VC4RT_KERNEL_FAULT,     /* the emulator found a fault, or a QPU never reported */
    VC4RT_TIMEOUT,          /* the GPU was reset and is usable again */
    VC4RT_DEVICE_LOST,      /* nothing more can run in this process */
    VC4RT_BAD_OPTIONS,
    VC4RT_BUILD_FAILED, /* the source has errors, or is not in the cache and there is no compiler */
} Vc4rtStatus;

/* Describes this thread's latest failure. Valid until its next call into the library. */
VC4RT_API const char *vc4rt_error(void);

/* ---- Devices ---- */

typedef enum {
    VC4RT_DEVICE_DEFAULT, /* as VC4RT_DEVICE says; else the GPU on a Raspberry Pi, the emulator elsewhere */
    VC4RT_DEVICE_GPU,
    VC4RT_DEVICE_EMULATOR,
} Vc4rtDeviceKind;

typedef struct {
    Vc4rtDeviceKind kind; /* never the default */
    const char *board;    /* "BCM2837" */
    const char *route;    /* how memory is reached: "vcsm-cma", "/dev/mem" or "emulation" */
    uint32_t qpu_count, clock_hz;
    uint64_t memory_bytes;  /* all that buffers could take when the device was opened */
    uint32_t maps_in_place; /* 1: vc4rt_buffer_map makes no copy */
} Vc4rtDeviceInfo;

/* A process has one device of each kind; opening it again gives another reference. */
VC4RT_API Vc4rtStatus vc4rt_device_open(Vc4rtDeviceKind kind, Vc4rtDevice **device);
VC4RT_API void vc4rt_device_release(Vc4rtDevice *device);
VC4RT_API const Vc4rtDeviceInfo *vc4rt_device_info(const Vc4rtDevice *device);

/* ---- Programs ---- */

typedef enum {
    VC4RT_ARG_VALUE, /* a scalar, vector or struct */
    VC4RT_ARG_GLOBAL,
    VC4RT_ARG_CONSTANT,
    VC4RT_ARG_LOCAL,
    VC4RT_ARG_UNUSED, /* an image or sampler that the kernel never touches; needs no setting */
} Vc4rtArgKind;

typedef struct {
    const char *name;
    const char *failure; /* why it has no code, or NULL */
    uint32_t arg_count;
    uint32_t required_group[3]; /* reqd_work_group_size, or zeros */
    uint32_t local_bytes;       /* static __local arrays */
} Vc4rtKernelInfo;

typedef struct {
    const char *name;
    const char *type, *base_type; /* as declared, and with typedefs resolved: "real*", "float*" */
    Vc4rtArgKind kind;
    uint32_t size;    /* of a value, in bytes */
    uint32_t written; /* 1: the kernel may store through it */
} Vc4rtArgInfo;

/* Both copy the blob. Code reaches the GPU when a kernel first runs. */
VC4RT_API Vc4rtStatus vc4rt_program_from_memory(Vc4rtDevice *device, const void *blob, size_t size,
                                                Vc4rtProgram **program);
VC4RT_API Vc4rtStatus vc4rt_program_from_file(Vc4rtDevice *device, const char *path, Vc4rtProgram **program);
/* OpenCL C, SPIR or SPIR-V, through the kernel cache. `options` is as for clBuildProgram, or NULL. If `log`
 * is not NULL it receives the compiler's messages, to be freed with free(). */
VC4RT_API Vc4rtStatus vc4rt_program_from_source(Vc4rtDevice *device, const void *source, size_t size,
                                                const char *options, Vc4rtProgram **program, char **log);
VC4RT_API void vc4rt_program_retain(Vc4rtProgram *program);
VC4RT_API void vc4rt_program_release(Vc4rtProgram *program);
VC4RT_API uint32_t vc4rt_program_kernel_count(const Vc4rtProgram *program);
VC4RT_API Vc4rtStatus vc4rt_program_kernel_info(const Vc4rtProgram *program, uint32_t index,
                                                Vc4rtKernelInfo *info);

/* ---- Buffers ---- */

enum { VC4RT_MAP_READ = 1, VC4RT_MAP_WRITE = 2 };

/* Its contents start undefined. */
VC4RT_API Vc4rtStatus vc4rt_buffer_create(Vc4rtDevice *device, size_t size, Vc4rtBuffer **buffer);
/* Part of a buffer or of another view. `offset` is in bytes; a kernel needs it aligned to its elements. */
VC4RT_API Vc4rtStatus vc4rt_buffer_view(Vc4rtBuffer *buffer, size_t offset, size_t size, Vc4rtBuffer **view);
VC4RT_API void vc4rt_buffer_retain(Vc4rtBuffer *buffer);
VC4RT_API void vc4rt_buffer_release(Vc4rtBuffer *buffer);
VC4RT_API size_t vc4rt_buffer_size(const Vc4rtBuffer *buffer);

VC4RT_API Vc4rtStatus vc4rt_buffer_write(Vc4rtBuffer *buffer, size_t offset, const void *data, size_t size);
VC4RT_API Vc4rtStatus vc4rt_buffer_read(Vc4rtBuffer *buffer, size_t offset, void *data, size_t size);
/* `size` is a multiple of `pattern_size`. */
VC4RT_API Vc4rtStatus vc4rt_buffer_fill(Vc4rtBuffer *buffer, size_t offset, size_t size, const void *pattern,
                                        size_t pattern_size);
/* The two ranges must not overlap. */
VC4RT_API Vc4rtStatus vc4rt_buffer_copy(Vc4rtBuffer *to, size_t to_offset, Vc4rtBuffer *from,
                                        size_t from_offset, size_t size);

/* Without VC4RT_MAP_READ the mapped bytes start undefined and must all be written. Unmap before a kernel
 * uses them. */
VC4RT_API Vc4rtStatus vc4rt_buffer_map(Vc4rtBuffer *buffer, size_t offset, size_t size, unsigned access,
                                       void **pointer);
VC4RT_API Vc4rtStatus vc4rt_buffer_unmap(Vc4rtBuffer *buffer, void *pointer);

/* ---- Kernels ---- */

/* A kernel of a program, and the arguments set so far. */
VC4RT_API Vc4rtStatus vc4rt_kernel_create(Vc4rtProgram *program, const char *name, Vc4rtKernel **kernel);
VC4RT_API void vc4rt_kernel_release(Vc4rtKernel *kernel);
VC4RT_API void vc4rt_kernel_info(const Vc4rtKernel *kernel, Vc4rtKernelInfo *info);
VC4RT_API Vc4rtStatus vc4rt_kernel_arg_info(const Vc4rtKernel *kernel, uint32_t index, Vc4rtArgInfo *info);

/* One argument's value; make it with a function below. */
typedef struct {
    Vc4rtArgKind kind; /* a buffer is VC4RT_ARG_GLOBAL, and suits __constant pointers too */
    const char *type;  /* if not NULL, the parameter must have this type or base type */
    size_t size;       /* of a value or a local array */
    const void *data;  /* a value's bytes; NULL if they are in `scalar` */
    Vc4rtBuffer *buffer;
    union {
        int32_t i32;
        uint32_t u32;
        int64_t i64;
        uint64_t u64;
        float f32;
    } scalar;
} Vc4rtValue;

VC4RT_API Vc4rtValue vc4rt_int(int32_t value);
VC4RT_API Vc4rtValue vc4rt_uint(uint32_t value);
VC4RT_API Vc4rtValue vc4rt_long(int64_t value);
VC4RT_API Vc4rtValue vc4rt_ulong(uint64_t value);
VC4RT_API Vc4rtValue vc4rt_float(float value);
/* Any other value: vc4rt_bytes("float4", v, 16). A NULL type checks the size alone. */
VC4RT_API Vc4rtValue vc4rt_bytes(const char *type, const void *data, size_t size);
VC4RT_API Vc4rtValue vc4rt_pointer(Vc4rtBuffer *buffer); /* NULL gives a null pointer */
VC4RT_API Vc4rtValue vc4rt_local(size_t size);

/* The kernel copies a value and keeps a reference to a buffer. */
VC4RT_API Vc4rtStatus vc4rt_kernel_set(Vc4rtKernel *kernel, const char *name, Vc4rtValue value);
VC4RT_API Vc4rtStatus vc4rt_kernel_set_at(Vc4rtKernel *kernel, uint32_t index, Vc4rtValue value);

/* ---- Launches ---- */

typedef struct {
    uint32_t dimensions; /* 1 to 3; further entries below are ignored */
    size_t global[3];
    size_t local[3]; /* all 0 leaves the choice to the runtime */
    size_t offset[3];
} Vc4rtRange;

typedef struct {
    uint64_t instructions, cycles; /* modelled, as VC4RT_STATS gives them; 0 on a GPU */
    uint64_t nanoseconds;          /* modelled on the emulator, measured on a GPU */
    uint32_t launches;             /* into which the range was cut */
    uint32_t variant;              /* which of the kernel's variants ran */
    uint32_t local[3];             /* the group size used */
} Vc4rtStats;

/* Runs the kernel with the arguments set on it, and prints its printf output. `stats` may be NULL. */
VC4RT_API Vc4rtStatus vc4rt_kernel_launch(Vc4rtKernel *kernel, const Vc4rtRange *range, Vc4rtStats *stats);

/* The same in one call, with every argument given in order. */
VC4RT_API Vc4rtStatus vc4rt_program_launch(Vc4rtProgram *program, const char *kernel_name,
                                           const Vc4rtValue *arguments, uint32_t argument_count,
                                           const Vc4rtRange *range, Vc4rtStats *stats);

#ifdef __cplusplus
}
#endif

#endif
