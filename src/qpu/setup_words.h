/* The words that set up VPM accesses and DMA transfers, less the VPM row. docs/hardware.md has their fields.
 * An element's narrowness is how often a word has been halved to make it. */
#ifndef VC4CC_QPU_SETUP_WORDS_H
#define VC4CC_QPU_SETUP_WORDS_H

#include <stdbool.h>
#include <stdint.h>

enum { QPU_VDW_ROW_SHIFT = 7, QPU_VDW_COLUMN_SHIFT = 3, QPU_VDR_ROW_SHIFT = 4 };

#define QPU_VDW_STRIDE_SETUP 0xc0000000U

/* One vector along a row, and the next on the next. A write ignores the count, so this serves reads too. */
static inline uint32_t qpu_vpm_setup(uint32_t narrowness)
{
    enum { ONE_VECTOR = 1 << 20, NEXT_ROW = 1 << 12, HORIZONTAL = 1 << 11 };
    return ONE_VECTOR | NEXT_ROW | HORIZONTAL | (2 - narrowness) << 8;
}

static inline uint32_t qpu_vdw_setup(uint32_t rows, uint32_t elements, uint32_t narrowness, bool horizontal)
{
    return 1U << 31 | rows << 23 | elements << 16 | (uint32_t)horizontal << 14 | 2 * narrowness;
}

static inline uint32_t qpu_vdw_rows(uint32_t setup)
{
    return setup >> 23 & 127;
}

static inline uint32_t qpu_vdw_elements(uint32_t setup)
{
    return setup >> 16 & 127;
}

/* Horizontal, from rows that are 64 bytes apart in RAM. */
static inline uint32_t qpu_vdr_setup(uint32_t rows, uint32_t elements, uint32_t narrowness)
{
    enum { PITCH_64 = 3 << 24 };
    return 1U << 31 | 2 * narrowness << 28 | PITCH_64 | elements % 16 << 20 | rows << 16 |
           1U << narrowness << 12;
}

#endif
