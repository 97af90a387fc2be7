/* One enqueued kernel on its way through the GPU, and those who watch it. */
#ifndef VC4RT_LAUNCH_H
#define VC4RT_LAUNCH_H

#include "objects.h"
#include "plan.h"

typedef struct {
    Vc4rtDevice *device;
    Vc4rtKernel *kernel;
    PlanRequest request;
    Plan plan;
    const Span *code, *constants;
    Vc4rtStats stats;
} Launch;

/* request.c. Checks the arguments and the range, then plans. Needs the kernel's mutex. */
Vc4rtStatus launch_plan(Launch *launch, Vc4rtKernel *kernel, const Vc4rtRange *range);

/* regions.c. All the GPU memory that a launch may use. The caller frees the list; NULL if out of memory. */
typedef struct {
    EmulatorRegion *regions;
    const uint8_t **hosts; /* where the host sees each */
    uint32_t count;
} Regions;

Regions *launch_regions(const Launch *launch);

/* capture.c. Does what firmware_execute does, and saves the launch in `folder`. A failure to save is given
 * apart from the launch's own result, which is VC4RT_OK if the launch was never tried. */
Vc4rtStatus capture_execute(const Launch *launch, const char *folder, uint64_t *nanoseconds,
                            Vc4rtStatus *saved);

/* stats.c. Appends the line that VC4RT_STATS asks for, if it does. */
Vc4rtStatus stats_append(const Launch *launch);

#endif
