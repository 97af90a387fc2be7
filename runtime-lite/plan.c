/* Chooses a variant, shares the range among the QPUs, and writes what each needs to start. */
#include "plan.h"

#include <string.h>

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

static uint32_t round_up(uint32_t value, uint32_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static uint64_t divide_up(uint64_t value, uint32_t unit)
{
    return (value + unit - 1) / unit;
}

/* The offset in a group's local memory of argument `index`; past the last argument, the total. */
static uint32_t local_offset(const VariantRules *rules, const PlanRequest *request, uint32_t index)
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
        layout->group_bytes = local_offset(rules, request, request->kernel->arg_count);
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
    layout->frame_bytes = layout->table_byte + TABLE_ROWS * rules->vectors * LINE;
    layout->qpu_scratch_bytes = VARIANT_CONTEXT_BYTES + round_up(rules->spill_bytes, LINE) +
                                round_up(rules->private_bytes, 4) * LANES * rules->vectors;
}

static Layout lay_out(const BlobVariant *variant, const PlanRequest *request, const uint32_t *local)
{
    const VariantRules *rules = &variant->rules;
    Layout layout = {.rules = rules, .local = local, .scale = {1, 1, 1}, .positions = 1, .per_round = 1};
    uint32_t width = LANES * rules->vectors;
    layout.group_size = local[0] * local[1] * local[2];
    layout.team_size = variant_has_teams(rules) ? (uint32_t)divide_up(layout.group_size, width) : 1;
    if (rules->mapping == MAP_ROWS) {
        layout.scale[rules->lane_dimension] = LANES;
        layout.scale[rules->stack_dimension] *= rules->vectors;
    } else if (variant_has_lane_cursors(rules)) {
        layout.per_round = rules->mapping == MAP_FLAT ? width : LANES / layout.group_size;
    }
    for (uint32_t d = 0; d < 3; d++) {
        uint32_t unit = variant_counts_groups(rules) ? local[d] : layout.scale[d];
        layout.positions *= layout.digits[d] = (uint32_t)divide_up(request->global[d], unit);
    }
    uint64_t rounds = divide_up(layout.positions, layout.per_round);
    layout.teams = VARIANT_QPUS / layout.team_size;
    layout.teams = rounds < layout.teams ? (uint32_t)rounds : layout.teams;
    lay_out_memory(&layout, variant, request);
    return layout;
}

static uint32_t team_arena_bytes(const Layout *layout)
{
    return layout->local_blocks * (layout->local_bytes + VARIANT_LOCAL_GAP);
}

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
        if (request->kernel->args[i].kind == BLOB_ARG_LOCAL && request->bytes[i] > LINE * rules->vectors)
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
        Layout layout = lay_out(variant, request, plan->local);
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

/* Splits a position into digits. The last one that the code looks at takes all that is left. */
static void to_digits(uint32_t *digit, uint32_t position, const uint32_t *radix, uint32_t dimensions)
{
    for (uint32_t d = 0; d < 3; d++) {
        digit[d] = d + 1 < dimensions ? position % radix[d] : position;
        position = d + 1 < dimensions ? position / radix[d] : 0;
    }
}

typedef struct {
    const Plan *plan;
    const PlanRequest *request;
    const Layout *layout;
    uint32_t index, team, member;
    uint32_t frame_address, scratch_address;
    uint32_t start[3], step[3];
} Qpu;

static uint32_t argument_word(const VariantRules *rules, const PlanRequest *request, uint32_t word)
{
    const BlobKernel *kernel = request->kernel;
    for (uint32_t i = 0; i < kernel->arg_count && kernel->args[i].word <= word; i++)
        if (kernel->args[i].word == word && kernel->args[i].kind == BLOB_ARG_LOCAL)
            return VARIANT_POINTER_BIAS + local_offset(rules, request, i);
    return word < kernel->argument_words ? request->words[word] : 0;
}

/* Each QPU takes the next 16 lines, as far as the code is likely to run. */
static uint32_t warm_offset(const Qpu *qpu, uint32_t is_last)
{
    uint32_t offset = (qpu->index * LANES + (is_last ? LANES - 1 : 0)) * LINE,
             end = qpu->layout->rules->resume_offset;
    return offset < end ? offset : end;
}

static uint32_t input_value(const Qpu *qpu, uint32_t input)
{
    const PlanRequest *request = qpu->request;
    const Layout *layout = qpu->layout;
    uint32_t index = input & 0xffff, d = index % 3;
    uint32_t arenas = qpu->plan->scratch_address + qpu->plan->qpu_count * layout->qpu_scratch_bytes;
    switch ((VariantInput)(input >> 16)) {
    case INPUT_ARGUMENT: return argument_word(layout->rules, request, index);
    case INPUT_CONSTANTS: return request->constants_address;
    case INPUT_PRINTF_BUFFER: return request->printf_address;
    case INPUT_WORK_DIM: return request->dimensions;
    case INPUT_GLOBAL_SIZE: return request->global[d];
    case INPUT_LOCAL_SIZE: return layout->local[d];
    case INPUT_NUM_GROUPS: return request->global[d] / layout->local[d];
    case INPUT_GLOBAL_OFFSET: return request->offset[d];
    case INPUT_SPILL_AREA: return qpu->scratch_address + VARIANT_CONTEXT_BYTES;
    case INPUT_PRIVATE_AREA:
        return qpu->scratch_address + VARIANT_CONTEXT_BYTES + round_up(layout->rules->spill_bytes, LINE);
    case INPUT_FRAME: return qpu->frame_address + index;
    case INPUT_ROUNDS:
        return (uint32_t)divide_up(layout->positions - qpu->team * layout->per_round,
                                   layout->per_round * layout->teams);
    case INPUT_BUDGET: return layout->rules->budget;
    case INPUT_START: return qpu->start[d] * layout->scale[d];
    case INPUT_STEP: return qpu->step[d] * layout->scale[d];
    case INPUT_SPAN: return layout->digits[d] * layout->scale[d];
    case INPUT_TABLE: return qpu->frame_address + layout->table_byte;
    case INPUT_MEMBER: return qpu->member;
    case INPUT_TEAM_SIZE: return layout->team_size;
    case INPUT_BALLOT_BOX: return qpu->plan->control_address + BALLOT_BYTE + 16 * qpu->team;
    case INPUT_LOCAL_START:
        if (layout->rules->local_place == LOCAL_IN_VPM)
            return qpu->plan->qpu_count * layout->rules->vpm_rows + qpu->team * layout->local_rows;
        return arenas + VARIANT_LOCAL_GAP + qpu->team * team_arena_bytes(layout);
    case INPUT_LOCAL_END: return arenas + VARIANT_LOCAL_GAP + (qpu->team + 1) * team_arena_bytes(layout);
    case INPUT_WARM_CODE: return request->code_address + warm_offset(qpu, index);
    case INPUT_LOCAL_BYTES: return layout->local_bytes;
    default: return 0;
    }
}

static void write_table(const Qpu *qpu, volatile uint32_t *table)
{
    const Layout *layout = qpu->layout;
    const VariantRules *rules = layout->rules;
    uint32_t width = LANES * rules->vectors;
    for (uint32_t lane = 0; lane < width; lane++) {
        uint32_t slot = rules->mapping == MAP_PACKED ? lane / layout->group_size : lane, digit[3];
        if (variant_has_lane_cursors(rules)) {
            to_digits(digit, qpu->team * layout->per_round + slot, layout->digits, rules->dimensions);
            /* A lane that no group fills starts past the end. */
            if (slot >= layout->per_round)
                digit[rules->dimensions - 1] = layout->digits[rules->dimensions - 1];
            for (uint32_t d = 0; d < rules->dimensions; d++)
                table[(TABLE_START + d) * width + lane] = digit[d];
        }
        if (variant_counts_groups(rules)) {
            uint32_t item =
                rules->mapping == MAP_PACKED ? lane % layout->group_size : qpu->member * width + lane;
            to_digits(digit, item, layout->local, rules->dimensions);
            for (uint32_t d = 0; d < rules->dimensions; d++)
                table[(TABLE_LOCAL_ID + d) * width + lane] = digit[d];
            table[TABLE_LOCAL_OFFSET * width + lane] = slot * layout->group_bytes;
        }
    }
}

/* A semaphore's number is part of the instruction, so the code for a barrier depends on the QPU. Each waits
 * on the semaphore with its own index: followers report to the leader, which then lets each of them go. */
static void write_sync_code(const Qpu *qpu, volatile uint32_t *code)
{
    enum { ACQUIRE = 16, DELAY_SLOTS = 3 };
    const uint64_t semaphore = 0xe80249e700000000, nop = 0x100009e7009e7000, leave = 0xf0f7c9e700000000;
    uint32_t followers = qpu->layout->team_size - 1, leader = qpu->index - qpu->member;
    uint32_t count = qpu->member ? 2 : 2 * followers;
    uint32_t branch_at = count > DELAY_SLOTS ? count - DELAY_SLOTS : 0;
    for (uint32_t at = 0, step = 0; at <= branch_at + DELAY_SLOTS; at++) {
        uint64_t word = at == branch_at ? leave : nop;
        if (at != branch_at && step < count) {
            if (qpu->member)
                word = semaphore | (step ? ACQUIRE | qpu->index : leader);
            else
                word = semaphore | (step < followers ? ACQUIRE | leader : leader + 1 + step - followers);
            step++;
        }
        code[2 * at] = (uint32_t)word;
        code[2 * at + 1] = (uint32_t)(word >> 32);
    }
}

static uint32_t frame_byte(const Layout *layout, uint32_t qpu)
{
    return FRAMES_BYTE + qpu * layout->frame_bytes;
}

static volatile uint32_t *status_of(volatile uint32_t *control, uint32_t qpu)
{
    return control + (STATUS_BYTE + qpu * LINE) / 4;
}

/* Lists the QPUs in `chosen` for the firmware. The first of them collects the others at the end. */
static void write_list(const Plan *plan, const Layout *layout, volatile uint32_t *control, uint32_t chosen,
                       uint32_t code_address)
{
    for (uint32_t qpu = 0, listed = 0; qpu < VARIANT_QPUS; qpu++) {
        if (!(chosen >> qpu & 1))
            continue;
        control[2 * listed] = plan->control_address + frame_byte(layout, qpu) + FRAME_STREAM_BYTE;
        control[2 * listed + 1] = code_address;
        control[frame_byte(layout, qpu) / 4 + FRAME_OTHERS] = listed ? UINT32_MAX : plan->qpu_count - 1;
        *status_of(control, qpu) = STATUS_RUNNING;
        listed++;
    }
}

void plan_write(const Plan *plan, const PlanRequest *request, volatile uint32_t *control)
{
    Layout layout = lay_out(plan->variant, request, plan->local);
    const VariantRules *rules = layout.rules;
    Qpu qpu = {.plan = plan, .request = request, .layout = &layout};
    to_digits(qpu.step, layout.teams * layout.per_round, layout.digits, rules->dimensions);
    for (; qpu.index < plan->qpu_count; qpu.index++) {
        volatile uint32_t *frame = control + frame_byte(&layout, qpu.index) / 4;
        qpu.team = qpu.index / layout.team_size;
        qpu.member = qpu.index % layout.team_size;
        qpu.frame_address = plan->control_address + frame_byte(&layout, qpu.index);
        qpu.scratch_address = plan->scratch_address + qpu.index * layout.qpu_scratch_bytes;
        to_digits(qpu.start, qpu.team, layout.digits, rules->dimensions);

        frame[FRAME_STATUS_ADDRESS] = plan->control_address + STATUS_BYTE + qpu.index * LINE;
        frame[FRAME_CONTEXT] = qpu.scratch_address;
        volatile uint32_t *stream = frame + FRAME_STREAM_BYTE / 4;
        *stream++ = qpu.frame_address;
        *stream++ = qpu.index * rules->vpm_rows;
        for (uint32_t i = 0; i < plan->variant->input_count; i++)
            *stream++ = input_value(&qpu, plan->variant->inputs[i]);
        if (rules->mapping != MAP_ROWS)
            write_table(&qpu, frame + layout.table_byte / 4);
        if (variant_has_teams(rules)) {
            write_sync_code(&qpu, frame + FRAME_SYNC_BYTE / 4);
            for (uint32_t i = 0; i < 4; i++)
                control[BALLOT_BYTE / 4 + 4 * qpu.team + i] = 0;
        }
    }
    write_list(plan, &layout, control, (1U << plan->qpu_count) - 1, request->code_address);
}

PlanStatus plan_advance(Plan *plan, const PlanRequest *request, volatile uint32_t *control)
{
    Layout layout = lay_out(plan->variant, request, plan->local);
    uint32_t suspended = 0;
    for (uint32_t qpu = 0; qpu < layout.teams * layout.team_size; qpu++) {
        uint32_t status = *status_of(control, qpu);
        if (status != STATUS_FINISHED && status != STATUS_SUSPENDED)
            return PLAN_INCOMPLETE;
        suspended |= (uint32_t)(status == STATUS_SUSPENDED) << qpu;
    }
    if (!suspended)
        return PLAN_DONE;
    plan->qpu_count = (uint32_t)__builtin_popcount(suspended);
    write_list(plan, &layout, control, suspended, request->code_address + layout.rules->resume_offset);
    return PLAN_AGAIN;
}
