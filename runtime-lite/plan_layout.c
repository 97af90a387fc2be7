#include "plan_layout.h"

uint32_t plan_local_offset(const VariantRules *rules, const PlanRequest *request, uint32_t index)
{
    uint32_t offset = request->kernel->local_bytes;
    for (uint32_t i = 0; i <= index && i < request->kernel->arg_count; i++) {
        if (request->kernel->args[i].kind != BLOB_ARG_LOCAL)
            continue;
        /* No element type is larger than the array, or aligned more strictly than 128. */
        uint32_t alignment = variant_has_teams(rules) ? VARIANT_LOCAL_ALIGNMENT : 4;
        while (alignment < 128 && 2 * alignment <= request->bytes[i])
            alignment *= 2;
        offset = round_up(offset, alignment) + (i < index ? request->bytes[i] : 0);
    }
    return round_up(offset, 4);
}

static void lay_out_memory(Layout *layout, const BlobVariant *variant, const PlanRequest *request)
{
    const VariantRules *rules = layout->rules;
    if (variant_counts_groups(rules)) {
        layout->group_bytes = plan_local_offset(rules, request, request->kernel->arg_count);
        layout->local_bytes = round_up(layout->group_bytes * layout->per_round, VARIANT_COPY_BYTES);
        layout->local_blocks = 1;
    }
    if (rules->local_place == LOCAL_IN_VPM) {
        layout->local_rows = round_up(layout->group_bytes, LINE) / LINE;
        uint32_t room = VARIANT_ALL_VPM_ROWS / (layout->local_rows + layout->team_size * rules->vpm_rows);
        layout->teams = room < layout->teams ? room : layout->teams;
        layout->local_blocks = 0;
    } else if (rules->local_place == LOCAL_IN_FRESH_BLOCKS) {
        uint32_t blocks = LOCAL_ARENA_BYTES / layout->teams / (layout->local_bytes + VARIANT_LOCAL_GAP);
        layout->local_blocks = blocks > FEWEST_LOCAL_BLOCKS ? blocks : FEWEST_LOCAL_BLOCKS;
    }
    layout->table_byte = round_up(FRAME_STREAM_BYTE + 4 * (2 + variant->input_count), LINE);
    layout->frame_bytes =
        layout->table_byte + (variant_has_table(rules) ? TABLE_ROWS * rules->vectors * LINE : 0);
    layout->qpu_scratch_bytes = VARIANT_CONTEXT_BYTES + round_up(rules->spill_bytes, LINE) +
                                round_up(rules->private_bytes, 4) * LANES * rules->vectors;
}

Layout plan_lay_out(const BlobVariant *variant, const PlanRequest *request, const uint32_t *local)
{
    const VariantRules *rules = &variant->rules;
    Layout layout = {.rules = rules, .local = local, .positions = 1, .per_round = 1};
    uint32_t width = LANES * rules->vectors;
    layout.group_size = local[0] * local[1] * local[2];
    layout.team_size = variant_has_teams(rules) ? (uint32_t)divide_up(layout.group_size, width) : 1;
    if (variant_has_lane_cursors(rules))
        layout.per_round = rules->mapping == MAP_FLAT ? width : LANES / layout.group_size;
    for (uint32_t d = 0; d < 3; d++) {
        layout.scale[d] = variant_cursor_unit(rules, d);
        uint32_t unit = layout.scale[d] * (variant_counts_groups(rules) ? local[d] : 1);
        layout.positions *= layout.digits[d] = (uint32_t)divide_up(request->global[d], unit);
    }
    uint64_t rounds = divide_up(layout.positions, layout.per_round);
    layout.teams = VARIANT_QPUS / layout.team_size;
    layout.teams = rounds < layout.teams ? (uint32_t)rounds : layout.teams;
    lay_out_memory(&layout, variant, request);
    return layout;
}
