#include "normalize/pipeline.h"

#include "ir/optimize.h"
#include "ir/shape.h"
#include "ir/text.h"
#include "ir/validate.h"

static void clean_up(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_clean_up(fn);
}

static void hoist(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_hoist_invariants(fn);
}

static void mark_uniform(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    ir_find_shapes(fn);
}

enum { REQUIRED, OPTIONAL };

/* clang-format off */
static const PassRow pipeline[] = {
    {"clean-up",           clean_up,           STAGE_KERNEL,  REQUIRED},
    {"enclose-locks",      enclose_locks,      STAGE_KERNEL,  REQUIRED},
    {"promote-private",    promote_private,    STAGE_KERNEL,  OPTIONAL},
    {"fold-group-ids",     fold_group_ids,     STAGE_KERNEL,  OPTIONAL},
    {"bound-counters",     bound_counters,     STAGE_KERNEL,  OPTIONAL},
    {"sink-stores",        sink_stores,        STAGE_KERNEL,  OPTIONAL},
    {"write-back",         write_back,         STAGE_KERNEL,  OPTIONAL},
    {"forward-stores",     forward_stores,     STAGE_KERNEL,  OPTIONAL},
    {"mark-stale-loads",   mark_stale_loads,   STAGE_KERNEL,  REQUIRED},
    {"mark-gathers",       mark_gathers,       STAGE_KERNEL,  OPTIONAL},
    {"split-loops",        split_loops,        STAGE_KERNEL,  OPTIONAL},
    {"unroll-rows",        unroll_rows,        STAGE_KERNEL,  OPTIONAL},
    {"merge-accesses",     merge_accesses,     STAGE_KERNEL,  OPTIONAL},
    {"merge-narrow-loads", merge_narrow_loads, STAGE_KERNEL,  OPTIONAL},
    {"unroll-for-group",   unroll_for_group,   STAGE_VARIANT, REQUIRED},
    {"map-work-items",     map_work_items,     STAGE_VARIANT, REQUIRED},
    {"split-lanes",        split_lanes,        STAGE_VARIANT, OPTIONAL},
    {"mask-divergence",    mask_divergence,    STAGE_VARIANT, REQUIRED},
    {"join-partners",      join_partners,      STAGE_VARIANT, OPTIONAL},
    {"replicate-vectors",  replicate_vectors,  STAGE_VARIANT, REQUIRED},
    {"fold-lanes",         fold_lanes,         STAGE_VARIANT, REQUIRED},
    {"dissolve-local",     dissolve_local,     STAGE_VARIANT, REQUIRED},
    {"merge-counters",     merge_counters,     STAGE_VARIANT, OPTIONAL},
    {"gather-atomics",     gather_atomics,     STAGE_VARIANT, OPTIONAL},
    {"local-on-chip",      local_on_chip,      STAGE_VARIANT, REQUIRED},
    {"lower-barriers",     lower_barriers,     STAGE_VARIANT, REQUIRED},
    {"regroup-addresses",  regroup_addresses,  STAGE_VARIANT, OPTIONAL},
    {"raise-loads",        raise_loads,        STAGE_VARIANT, OPTIONAL},
    {"reverse-stores",     reverse_stores,     STAGE_VARIANT, OPTIONAL},
    {"interleave-stores",  interleave_stores,  STAGE_VARIANT, OPTIONAL},
    {"stack-stores",       stack_stores,       STAGE_VARIANT, OPTIONAL},
    {"lower-atomics",      lower_atomics,      STAGE_VARIANT, REQUIRED},
    {"lower-dma",          lower_dma,          STAGE_VARIANT, REQUIRED},
    {"count-down",         count_down,         STAGE_VARIANT, OPTIONAL},
    {"slide-windows",      slide_windows,      STAGE_VARIANT, OPTIONAL},
    {"buffer-rows",        buffer_rows,        STAGE_VARIANT, OPTIONAL},
    {"stream-loads",       stream_loads,       STAGE_VARIANT, OPTIONAL},
    {"pack-loads",         pack_loads,         STAGE_VARIANT, OPTIONAL},
    {"prefetch-loads",     prefetch_loads,     STAGE_VARIANT, OPTIONAL},
    {"lower-loads",        lower_loads,        STAGE_VARIANT, REQUIRED},
    {"lower-divide",       lower_divide,       STAGE_VARIANT, REQUIRED},
    {"lower-multiply",     lower_multiply,     STAGE_VARIANT, REQUIRED},
    {"clean-up-lowered",   clean_up,           STAGE_VARIANT, REQUIRED},
    {"hoist",              hoist,              STAGE_VARIANT, OPTIONAL},
    {"meter-work",         meter_work,         STAGE_VARIANT, REQUIRED},
    {"sink-invariants",    sink_invariants,    STAGE_VARIANT, OPTIONAL},
    {"warm-code",          warm_code,          STAGE_VARIANT, OPTIONAL},
    {"mark-uniform",       mark_uniform,       STAGE_VARIANT, REQUIRED},
};
/* clang-format on */

const PassRow *pipeline_row(uint32_t index)
{
    return index < COUNT_OF(pipeline) ? &pipeline[index] : NULL;
}

static void validate(const IrFunction *fn, const PassRow *row)
{
    const char *fault =
        ir_validate(fn, row == &pipeline[COUNT_OF(pipeline) - 1] ? IR_FORBID_HIGH : IR_ALLOW_HIGH);
    if (fault) {
        ir_print(stderr, fn);
        fprintf(stderr, "vc4cc: internal error after %s: %s\n", row->name, fault);
        abort();
    }
}

void pipeline_run(IrFunction *fn, Lowering *lowering, PassStage stage, const PipelineHooks *hooks)
{
    for (const PassRow *row = pipeline; row < pipeline + COUNT_OF(pipeline) && !lowering->is_abandoned;
         row++) {
        if (row->stage != stage ||
            (row->is_optional && hooks->skip && hooks->skip(hooks->context, row->name)))
            continue;
        row->run(fn, lowering);
        if (hooks->validate)
            validate(fn, row);
        if (hooks->after)
            hooks->after(hooks->context, row->name, fn, lowering);
    }
}
