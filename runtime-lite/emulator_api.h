/* What libvc4emu.so offers. The runtime looks up one symbol, EMULATOR_SYMBOL, a `const EmulatorApi`.
 *
 * A simulated Pi speaks the firmware's interface: mailbox messages, and memory mapped by physical address.
 * Beside that, `describe` tells the checker what a launch may touch. One thread at a time may use a Pi.
 */
#ifndef VC4RT_EMULATOR_API_H
#define VC4RT_EMULATOR_API_H

#include "blob.h"

#define EMULATOR_SYMBOL "vc4_emulator"
enum { EMULATOR_API_VERSION = 1 };

typedef struct EmulatorPi EmulatorPi;

/* Zero gives each field's default. */
typedef struct {
    uint32_t memory_bytes;   /* the GPU's share of RAM; 384 MiB, committed only when touched */
    uint32_t board_revision; /* a Pi 2's */
    uint32_t lenient;        /* 1: rules that working programs break harmlessly only warn, on stderr */
} EmulatorOptions;

/* Regions may overlap; a byte is writable if any region that holds it is. */
typedef enum {
    EMULATOR_READ_ONLY, /* code, constants, a buffer that the kernel must not write */
    EMULATOR_OUTPUT,    /* a writable buffer: storing junk is an error */
    EMULATOR_CONTROL,   /* writable and set by the host; may hold code; stored junk is no error */
    EMULATOR_SCRATCH,   /* starts as junk, and keeps its marks from launch to launch */
} EmulatorRegionKind;

typedef struct {
    const char *name; /* as a report should put it: "argument 'x'", "the scratch block" */
    uint32_t address, bytes;
    uint32_t kind;
} EmulatorRegion;

/* Loads from allocated memory outside every region give junk; loads from unallocated memory, and stores
 * outside the writable regions, are errors. */
typedef struct {
    const char *kernel;
    const EmulatorRegion *regions;
    const BlobLine *lines;
    const char *const *files;
    uint32_t region_count, line_count, file_count;
    uint32_t code_address, code_count; /* the instructions that `lines` describes */
    uint32_t shuffle_seed;             /* not 0: perturb the QPUs' numbers and timing */
    uint32_t profile;                  /* 1: gather EmulatorStats.profile */
} EmulatorLaunch;

/* Where a QPU's clocks go. */
#define EMULATOR_CAUSES(X)                    \
    X(ISSUE, "issue")                         \
    X(TMU, "TMU wait")                        \
    X(STORE, "store engine")                  \
    X(LOAD, "load engine")                    \
    X(VPM, "VPM read")                        \
    X(SYNC, "mutex and semaphores")           \
    X(INSTRUCTION_CACHE, "instruction cache") \
    X(UNIFORMS, "uniform cache")

/* What the QPUs share. The TMUs' figure is that of the busiest of the six. */
#define EMULATOR_UNITS(X)   \
    X(VDW, "store engine")  \
    X(VDR, "load engine")   \
    X(RAM, "RAM")           \
    X(L2C, "L2 cache port") \
    X(TMU, "busiest TMU")   \
    X(MUTEX, "mutex")

#define EMULATOR_AS_CAUSE(id, text) EMULATOR_CAUSE_##id,
#define EMULATOR_AS_UNIT(id, text) EMULATOR_UNIT_##id,
typedef enum { EMULATOR_CAUSES(EMULATOR_AS_CAUSE) EMULATOR_CAUSE_COUNT } EmulatorCause;
typedef enum { EMULATOR_UNITS(EMULATOR_AS_UNIT) EMULATOR_UNIT_COUNT } EmulatorUnit;

/* Summed over the QPUs. */
typedef struct {
    uint64_t instructions;
    uint64_t clocks[EMULATOR_CAUSE_COUNT];
} EmulatorCost;

/* Sums over every execute message since the last `describe`. */
typedef struct {
    uint64_t instructions;
    uint64_t cycles; /* V3D clocks from cold caches, plus 25,000 for each launch after the first */
    uint32_t launches, qpus;
    EmulatorCost total;
    uint64_t busy[EMULATOR_UNIT_COUNT]; /* clocks */
    /* NULL unless asked for. `profile` has a row for each of code_count instructions. `line_profile` has one
     * for each entry of `lines`, with shared routines counted under their caller's entry. */
    const EmulatorCost *profile, *line_profile;
} EmulatorStats;

typedef struct {
    uint32_t version;

    /* NULL if the host is out of memory. `options` may be NULL. */
    EmulatorPi *(*open)(const EmulatorOptions *options);
    void (*close)(EmulatorPi *pi);

    /* The ioctl of /dev/vcio: returns 0 or an errno value. An execute message runs to its end here. If the
     * checker stops it, the reply is the firmware's "timed out" and `report` says why. */
    int (*mailbox)(EmulatorPi *pi, uint32_t *message);

    /* The mmap of /dev/mem. NULL outside the GPU's memory. The mapping lasts until `close`. */
    void *(*map)(EmulatorPi *pi, uint32_t physical_address, uint32_t bytes);

    /* Holds for the execute messages that follow, which are taken as one enqueued kernel: it clears the
     * statistics, the report and the junk marks. Everything is copied. With NULL, all allocated memory is
     * readable and writable. Returns 0 or ENOMEM. */
    int (*describe)(EmulatorPi *pi, const EmulatorLaunch *launch);

    /* What stopped the last execute message, or NULL. Both results last until the next call on this Pi. */
    const char *(*report)(EmulatorPi *pi);
    const EmulatorStats *(*stats)(EmulatorPi *pi);
} EmulatorApi;

extern const EmulatorApi vc4_emulator;

#endif
