/* Second opinions on a launch: another OpenCL platform's results, and Oclgrind's findings. */
#ifndef VC4CC_CLI_OTHER_PLATFORM_H
#define VC4CC_CLI_OTHER_PLATFORM_H

#include "cli/launch.h"
#include "cli/program.h"
#include "support/diagnostic.h"

/* `platform` is part of its name or version. Returns NULL, or what went wrong. */
const char *run_on_platform(Arena *arena, const char *platform, const Build *build, const Launch *launch,
                            Array **results);

/* Reports each finding as an error. `seconds` is a time limit, or 0. False if Oclgrind is not installed. */
bool run_on_oclgrind(Arena *arena, const Build *build, const Launch *launch, unsigned seconds,
                     Diagnostics *findings);

#endif
