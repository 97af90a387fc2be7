/* The file that VC4RT_CAPTURE saves for each GPU launch: this header, `range_count` ranges, every range's
 * bytes before the launch, and every range's bytes after it. All numbers are little-endian. */
#ifndef VC4RT_CAPTURE_H
#define VC4RT_CAPTURE_H

#include <stdint.h>

#define CAPTURE_MAGIC "VC4CAPT1"

typedef struct {
    uint32_t uniforms_address, code_address;
} CaptureProgram;

typedef struct {
    char magic[8];
    uint32_t qpu_count;
    uint32_t control_address; /* of the control list, which lies in a range */
    uint32_t range_count;
    uint32_t completed; /* 1 if the firmware reported success */
    CaptureProgram control_list[12];
} CaptureHeader;

/* Ranges are in order of address, and do not overlap. */
typedef struct {
    uint32_t address, size;
} CaptureRange;

#endif
