/* Chooses the variant that should take the least time, of those that may run. */
#include "plan_layout.h"

#include <string.h>

static bool is_buffer(const BlobArg *arg)
{
    return arg->kind == BLOB_ARG_GLOBAL || arg->kind == BLOB_ARG_CONSTANT;
}

static bool buffers_overlap(const PlanRequest *request)
{
    const BlobArg *args = request->kernel->args;
    for (uint32_t i = 0; i < request->kernel->arg_count; i++) {
        if (!is_buffer(&args[i]) || !(args[i].flags & BLOB_ARG_WRITTEN) || !request->words[args[i].word])
            continue;
        for (uint32_t j = 0; j < request->kernel->arg_count; j++) {
            if (j == i || !is_buffer(&args[j]))
                continue;
            uint32_t distance = request->words[args[j].word] - request->words[args[i].word];
            if (distance < request->bytes[i] || -distance < request->bytes[j])
                return true;
        }
    }
    return false;
}

static bool is_well_formed(const VariantRules *rules)
{
    return rules->mapping < MAP_COUNT && rules->local_place < LOCAL_PLACE_COUNT &&
           rules->vpm_rows - 1 < VARIANT_VPM_ROWS && rules->vectors - 1 < VARIANT_MOST_VECTORS &&
           rules->dimensions - 1 < 3 && rules->lane_dimension < 3 && rules->stack_dimension < 3 &&
           rules->private_bytes <= BLOB_MAX_PRIVATE_BYTES && rules->spill_bytes < 1U << 26;
}

static bool fits_in_registers(const VariantRules *rules, const PlanRequest *request, uint32_t group_size)
{
    for (uint32_t i = 0; i < request->kernel->arg_count; i++)
        if (request->kernel->args[i].kind == BLOB_ARG_LOCAL &&
            request->bytes[i] > variant_register_bytes(rules) * rules->vectors)
            return false;
    return group_size <= LANES * rules->vectors;
}

static bool can_run(const VariantRules *rules, const PlanRequest *request, const uint32_t *local)
{
    if (!is_well_formed(rules) || (rules->group[0] && memcmp(rules->group, local, sizeof rules->group) != 0))
        return false;
    for (uint32_t d = 0; d < 3; d++) {
        if (d >= rules->dimensions && request->global[d] > 1)
            return false;
        if (rules->plain && (request->offset[d] || request->global[d] > VARIANT_PLAIN_SIZE))
            return false;
    }
    uint32_t group_size = local[0] * local[1] * local[2];
    if (variant_has_teams(rules) && group_size > VARIANT_QPUS * LANES * rules->vectors)
        return false;
    if (rules->mapping == MAP_TEAM_ROWS && rules->dimensions > 1 && local[0] % LANES)
        return false;
    if (rules->local_place == LOCAL_IN_REGISTERS && !fits_in_registers(rules, request, group_size))
        return false;
    if (rules->mapping == MAP_PACKED && group_size > LANES)
        return false;
    if (rules->mapping == MAP_ROWS && rules->stack_dimension != rules->lane_dimension &&
        request->global[rules->stack_dimension] % rules->vectors)
        return false;
    return !rules->disjoint || !buffers_overlap(request);
}

static void choose_group(uint32_t *local, const PlanRequest *request)
{
    memcpy(local, request->local[0] ? request->local : request->kernel->required_group,
           sizeof request->local);
    if (local[0])
        return;
    for (uint32_t d = 0, room = BLOB_MAX_GROUP_SIZE; d < 3; room /= local[d++])
        for (local[d] = room < request->global[d] ? room : request->global[d]; request->global[d] % local[d];)
            local[d]--;
}

const char *plan_make(Plan *plan, const PlanRequest *request)
{
    const uint32_t *global = request->global;
    *plan = (Plan){0};
    if (!global[0] || !global[1] || !global[2])
        return "the range is empty";
    if ((global[0] | global[1] | global[2]) > INT32_MAX ||
        (uint64_t)global[0] * global[1] > (1ULL << 34) / global[2])
        return "the range has over 2^31 work-items in one dimension, or over 2^34 in all";
    choose_group(plan->local, request);
    uint64_t least_time = UINT64_MAX;
    for (uint32_t i = 0; i < request->kernel->variant_count; i++) {
        const BlobVariant *variant = &request->kernel->variants[i];
        if (!can_run(&variant->rules, request, plan->local))
            continue;
        Layout layout = plan_lay_out(variant, request, plan->local);
        uint64_t rounds =
            layout.teams ? divide_up(layout.positions, layout.per_round * layout.teams) : UINT64_MAX;
        uint64_t time = rounds * variant->rules.cost + variant->rules.start_cost;
        if (rounds > INT32_MAX || time >= least_time)
            continue;
        least_time = time;
        plan->variant = variant;
        plan->qpu_count = layout.teams * layout.team_size;
        plan->control_bytes = FRAMES_BYTE + plan->qpu_count * layout.frame_bytes + LINE;
        plan->scratch_bytes = plan->qpu_count * layout.qpu_scratch_bytes + VARIANT_LOCAL_GAP +
                              layout.teams * team_arena_bytes(&layout);
    }
    return plan->variant ? NULL : "the kernel has no code for a range of this shape";
}
