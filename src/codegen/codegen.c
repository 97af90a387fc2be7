#include "codegen/phases.h"

#include "normalize/routines.h"

typedef struct {
    const char *name;
    void (*run)(MachineFunction *fn);
    bool optional;
} Phase;

/* clang-format off */
static const Phase phases[] = {
    {"prepare-blocks", prepare_blocks,    false},
    {"order",          order_operations,  true},
    {"shape-loops",    shape_loops,       true},
    {"select",         select_operations, false},
    {"fill-holes",     fill_holes,        true},
    {"spill",          spill,             false},
    {"fuse-reads",     fuse_reads,        true},
    {"tie-values",     tie_values,        false},
    {"choose-files",   choose_files,      true},
    {"schedule",       schedule,          false},
    {"lay-out",        lay_out,           false},
};
/* clang-format on */

const char *codegen_phase_name(uint32_t index)
{
    return index < COUNT_OF(phases) ? phases[index].name : NULL;
}

bool codegen_phase_is_optional(uint32_t index)
{
    return phases[index].optional;
}

/* The first registers of each file, short of those that routines use. */
static uint64_t usable_registers(uint32_t budget)
{
    budget = budget ? max_u32(budget, CODEGEN_FEWEST_REGISTERS) : 2 * QPU_FILE_REGISTERS;
    uint32_t in_a = min_u32(budget / 2, ROUTINE_TEMP_A), in_b = min_u32(budget - budget / 2, ROUTINE_TEMP_B);
    return ((1ULL << in_a) - 1) << REG_A0 | ((1ULL << in_b) - 1) << REG_B0;
}

static void validate(const MachineFunction *fn)
{
    const char *fault = check_allocation(fn);
    if (fault) {
        codegen_print(stderr, fn);
        fprintf(stderr, "vc4cc: internal error: the registers of '%s' are wrong: %s\n", fn->ir->name, fault);
        abort();
    }
}

CodegenResult codegen(IrFunction *ir, const CodegenOptions *options)
{
    MachineFunction fn = {
        .arena = ir->arena, .ir = ir, .options = options, .usable = usable_registers(options->registers)};
    for (const Phase *phase = phases; phase < phases + COUNT_OF(phases); phase++) {
        if (phase->optional && options->skip && options->skip(options->context, phase->name))
            continue;
        phase->run(&fn);
        if (phase->run == schedule && options->validate)
            validate(&fn);
        if (options->after)
            options->after(options->context, phase->name, &fn);
    }
    return fn.result;
}
