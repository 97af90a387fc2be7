/* The parts of vc4rt-doctor. Each prints its share of the report, and returns whether all was well. */
#ifndef VC4RT_DOCTOR_H
#define VC4RT_DOCTOR_H

#include "../objects.h"

bool run_self_tests(Vc4rtDevice *device);
bool replay_capture(Vc4rtDeviceKind kind, const char *path);

#endif
