/* Writes what each QPU needs to start, and reads what it reports. */
#include "plan_layout.h"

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
            return VARIANT_POINTER_BIAS + plan_local_offset(rules, request, i);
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
    Layout layout = plan_lay_out(plan->variant, request, plan->local);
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
        if (variant_has_table(rules))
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
    Layout layout = plan_lay_out(plan->variant, request, plan->local);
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
