/* How a range is shared among the QPUs, and where everything lies in the control and scratch blocks. */
#ifndef VC4RT_PLAN_LAYOUT_H
#define VC4RT_PLAN_LAYOUT_H

#include "plan.h"

enum {
    LANES = 16,
    LINE = 64,
    /* The control block: the firmware's list, what QPUs write, then a frame for each. */
    STATUS_BYTE = 2 * LINE,
    BALLOT_BYTE = STATUS_BYTE + VARIANT_QPUS * LINE,
    FRAMES_BYTE = BALLOT_BYTE + VARIANT_QPUS * 16 + LINE,
    FRAME_STREAM_BYTE = FRAME_SYNC_BYTE + 4 * LINE,
    LOCAL_ARENA_BYTES = 2 << 20,
    FEWEST_LOCAL_BLOCKS = 4,
};

/* What follows from a variant and a range. */
typedef struct {
    const VariantRules *rules;
    const uint32_t *local;
    uint32_t digits[3], scale[3]; /* the cursor's radices, and the items or groups in one of each digit */
    uint64_t positions;           /* the product of the radices */
    uint32_t per_round;           /* positions that a team takes in one round */
    uint32_t teams, team_size;
    uint32_t group_size, group_bytes, local_bytes, local_blocks, local_rows;
    uint32_t table_byte, frame_bytes, qpu_scratch_bytes;
} Layout;

/* `teams` is 0 if the local memory does not fit where the variant wants it. */
Layout plan_lay_out(const BlobVariant *variant, const PlanRequest *request, const uint32_t *local);

/* The offset in a group's local memory of argument `index`; past the last argument, the total. */
uint32_t plan_local_offset(const VariantRules *rules, const PlanRequest *request, uint32_t index);

static inline uint32_t round_up(uint32_t value, uint32_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static inline uint64_t divide_up(uint64_t value, uint32_t unit)
{
    return (value + unit - 1) / unit;
}

static inline uint32_t team_arena_bytes(const Layout *layout)
{
    return layout->local_blocks * (layout->local_bytes + VARIANT_LOCAL_GAP);
}

#endif
