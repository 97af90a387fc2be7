/* Recovery from a launch that did not end. */
#ifndef VC4RT_RESET_H
#define VC4RT_RESET_H

#include "firmware.h"

enum { RESET_PROBE_BYTES = 8192 };

/* Runs a program that ends only if all 12 QPUs, the semaphores and the mutex are free. Needs the lock, and
 * RESET_PROBE_BYTES of GPU memory. */
bool firmware_probe(Firmware *firmware, uint8_t *host, uint32_t address);

/* Cycles the GPU's power, then probes. With failure, the device is lost. */
bool firmware_reset(Firmware *firmware, uint8_t *host, uint32_t address);

#endif
