/* How the checker stops a launch and says why. */
#ifndef VC4CC_EMULATOR_REPORT_H
#define VC4CC_EMULATOR_REPORT_H

#include "emulator/machine.h"

#define PRINTF_LIKE(format_at) __attribute__((cold, format(printf, format_at, format_at + 1)))

enum { NO_LANE = -1 };

/* The text completes "QPU 3, lane 5: ...". */
_Noreturn void qpu_fail(const Qpu *q, int lane, const char *format, ...) PRINTF_LIKE(3);
_Noreturn void gpu_fail(Gpu *gpu, const char *format, ...) PRINTF_LIKE(2);

/* For what some programs do on real hardware with no harm: a lenient Pi warns, once for each format. */
void qpu_complain(const Qpu *q, int lane, const char *format, ...) PRINTF_LIKE(3);

void report_broken_rules(const Qpu *q, uint32_t rules);
_Noreturn void report_unusable(const Qpu *q, Unusable why);

/* `use` completes "... junk as": "a branch condition". */
_Noreturn void report_junk(const Qpu *q, int lane, const char *use, uint32_t origin) __attribute__((cold));
void report_stored_junk(const Qpu *q, int lane, uint32_t address, uint32_t origin) __attribute__((cold));

typedef struct {
    char text[400];
} Phrase;

/* "argument 'x' at offset 64, outside its 64 bytes" */
Phrase describe_address(const Gpu *gpu, uint32_t address);

#endif
