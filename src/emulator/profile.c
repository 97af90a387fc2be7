/* Ties instructions and their clocks to the launch's line table. */
#include "emulator/machine.h"

static uint32_t instruction_index(const Gpu *gpu, uint32_t address)
{
    return (address - gpu->launch.code_address) / QPU_INSTRUCTION_BYTES;
}

uint32_t line_entry(const Gpu *gpu, uint32_t address)
{
    const EmulatorLaunch *launch = &gpu->launch;
    uint32_t index = instruction_index(gpu, address), low = 0, high = launch->line_count;
    if (index >= launch->code_count)
        return 0;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (launch->lines[middle].instruction <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low && launch->lines[low - 1].line ? low : 0;
}

uint32_t qpu_line_entry(const Qpu *q)
{
    for (uint32_t i = q->step->instruction + 1U; i-- > 0;) {
        uint32_t entry = line_entry(q->gpu, q->block->address + i * QPU_INSTRUCTION_BYTES);
        if (entry)
            return entry;
    }
    return q->last_line;
}

static void charge(Gpu *gpu, uint32_t address, uint32_t entry, EmulatorCause cause, Clock clocks)
{
    uint32_t index = instruction_index(gpu, address);
    EmulatorCost *rows[] = {index < gpu->launch.code_count ? &gpu->profile[index] : NULL,
                            gpu->launch.line_count ? &gpu->line_profile[entry ? entry - 1 : 0] : NULL};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i]) {
            rows[i]->instructions += cause == EMULATOR_CAUSE_ISSUE;
            rows[i]->clocks[cause] += clocks;
        }
}

void profile_block(Qpu *q)
{
    uint32_t last = q->last_line;
    for (uint32_t i = 0; i < q->block->instruction_count; i++) {
        uint32_t address = q->block->address + i * QPU_INSTRUCTION_BYTES, entry = line_entry(q->gpu, address);
        last = entry ? entry : last;
        charge(q->gpu, address, last, EMULATOR_CAUSE_ISSUE, INSTRUCTION_CLOCKS);
    }
}

void profile_stall(Qpu *q, EmulatorCause cause, Clock clocks)
{
    charge(q->gpu, qpu_address(q), qpu_line_entry(q), cause, clocks);
}
