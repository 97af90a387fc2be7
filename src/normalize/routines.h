/* Hand-written code that compiled kernels call for what is rare or long.
 *
 * A call passes up to four words in r0-r3 and the return address in ra30, and gets its result in r0. It
 * destroys the accumulators, the flags, ra29, rb30, the VPM setups and the uniform stream, and does not touch
 * the TMUs. ra31 and rb31 hold the first two words of the uniform stream (variant.h) throughout.
 */
#ifndef VC4CC_NORMALIZE_ROUTINES_H
#define VC4CC_NORMALIZE_ROUTINES_H

#include "runtime-lite/variant.h"
#include "support/arena.h"

enum {
    ROUTINE_TEMP_A = 29,
    ROUTINE_TEMP_B = 30,
    ROUTINE_LINK_A = 30,
    ROUTINE_FRAME_A = 31,
    ROUTINE_VPM_ROW_B = 31,
    ROUTINE_FEWEST_ROWS = 2,
    ROUTINE_MOST_WORDS = 4, /* that one lane loads or stores at once */
};

typedef enum {
    ROUTINE_FINISH, /* what IR_RETURN jumps to */

    ROUTINE_SYNC, /* r0: the address of the team's barrier code */
    /* These take addresses in r0 and a mask of 0 or -1 in r1, and start DMA for the active lanes. For n
     * elements in each lane, add n - 1. */
    ROUTINE_STORE_WORD_ROW, /* one element each, at contiguous addresses, as the first staging row has them */
    ROUTINE_STORE_HALF_ROW,
    ROUTINE_STORE_BYTE_ROW,
    ROUTINE_STORE_BYTES, /* from r2, through two staging rows */
    ROUTINE_STORE_HALVES = ROUTINE_STORE_BYTES + ROUTINE_MOST_WORDS,
    ROUTINE_STORE_WORDS = ROUTINE_STORE_HALVES + ROUTINE_MOST_WORDS, /* from the first n staging rows */
    ROUTINE_LOAD_WORDS = ROUTINE_STORE_WORDS + ROUTINE_MOST_WORDS,   /* into them */
    /* These rarely run, so they come last. The host enters the first; it is never called. */
    ROUTINE_RESUME = ROUTINE_LOAD_WORDS + ROUTINE_MOST_WORDS,
    ROUTINE_SUSPEND,
    ROUTINE_COUNT,
} RoutineId;

typedef struct {
    const uint64_t *code; /* position-independent, entered at its first word */
    uint32_t count;
} Routine;

/* By routine, and by how many VPM rows the QPU has. mk/assemble_routines.c makes it from routines/. */
extern const Routine routine_table[ROUTINE_COUNT][VARIANT_VPM_ROWS + 1];

#endif
