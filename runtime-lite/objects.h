/* The objects behind the C API. A kernel's mutex is taken before its device's. */
#ifndef VC4RT_OBJECTS_H
#define VC4RT_OBJECTS_H

#include "heap.h"
#include "internal.h"

#include <pthread.h>
#include <stdatomic.h>

struct Vc4rtDevice {
    unsigned references;   /* under the mutex of the list of open devices */
    pid_t process;         /* that opened it */
    pthread_mutex_t mutex; /* guards all below, what programs have loaded, and buffers' mappings */
    Firmware firmware;
    Heap heap;
    Span *probe;                     /* set aside, so that a reset needs no allocation */
    Span *control, *scratch, *print; /* kept from one launch to the next */
    bool launching;                  /* those three are in use */
    bool profiling;
};

/* What of a kernel is in GPU memory so far. */
typedef struct {
    Span *constants;
    Span *code[]; /* for each variant */
} LoadedKernel;

struct Vc4rtProgram {
    atomic_uint references;
    Vc4rtDevice *device;
    BlobProgram *description;
    const void *bytes;
    size_t size;
    void (*dispose)(void *owner);
    void *owner;
    LoadedKernel *loaded[]; /* for each kernel */
};

/* A copy in host memory that stands in for GPU memory. */
typedef struct Mapping {
    struct Mapping *next;
    void *copy;
    size_t offset, size;
    bool write_back;
} Mapping;

struct Vc4rtBuffer {
    atomic_uint references;
    Vc4rtDevice *device;
    Vc4rtBuffer *whole; /* of a view, which has no span */
    Span *span;
    uint8_t *host;
    uint32_t address, size;
    Mapping *mappings;
};

struct Vc4rtKernel {
    Vc4rtProgram *program;
    const BlobKernel *description;
    pthread_mutex_t mutex;
    uint32_t *words; /* the argument block */
    uint32_t *bytes; /* for each argument, the size of its buffer or local array */
    bool *is_set;
    Vc4rtBuffer *buffers[]; /* for each argument; the three arrays above follow it */
};

/* device.c. The last two need the device's mutex. */
Vc4rtStatus device_default_kind(Vc4rtDeviceKind *kind);
void device_retain(Vc4rtDevice *device);
Vc4rtStatus device_check_usable(const Vc4rtDevice *device);
Vc4rtStatus device_allocate(Vc4rtDevice *device, uint64_t size, HeapPlacement placement, Span **span);

/* program.c. Puts a variant's code and its kernel's constants in GPU memory. Needs the device's mutex. */
Vc4rtStatus program_load(Vc4rtProgram *program, const BlobKernel *kernel, const BlobVariant *variant,
                         const Span **code, const Span **constants);

#endif
