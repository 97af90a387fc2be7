#include "build_variant.h"

#include "normalize/estimate.h"

enum {
    INSTRUCTION_CACHE = 512,
    COLD_INSTRUCTION_CLOCKS = 3,
    SPILL_WAIT_CLOCKS = 60,
    SPILL_ENGINE_CLOCKS = 30, /* about 40 on one of two engines, which overlap a little */
    SPILL_SLOWDOWN = 8,       /* a spill to RAM is a transfer that the metered work does not include */
};

static uint32_t cost_of(const VariantRules *rules, const CodegenResult *code, Estimate estimate)
{
    /* In sixteenths: what the back end made of an operation. */
    uint64_t clocks_per_operation = 16 * code->weighted_cycles / estimate.weighted_operations;
    if (code->largest_hot_loop > INSTRUCTION_CACHE)
        clocks_per_operation += clocks_per_operation / 2;
    uint64_t spills =
        estimate.operations * (1024 * code->weighted_transfers / estimate.weighted_operations) / 1024;
    uint64_t own =
        estimate.operations * clocks_per_operation / 16 + estimate.waits + spills * SPILL_WAIT_CLOCKS;
    uint64_t shared = estimate.shared + spills * SPILL_ENGINE_CLOCKS * VARIANT_QPUS;
    /* Neither limit hides the other completely. */
    uint64_t clocks = (own > shared ? own + shared / 4 : shared + own / 4) + 1;
    /* What cold blocks do is not in the count. */
    if (rules->mapping == MAP_FLAT || rules->mapping == MAP_TEAM_FLAT)
        clocks += clocks / 8;

    if (rules->mapping == MAP_PACKED)
        clocks += clocks * 3 / 4;
    if (!rules->plain)
        clocks *= 2;
    /* The more lanes, the longer the slowest of them takes. A group waits for its slowest anyway. */
    if (estimate.has_divergent_loop && !variant_counts_groups(rules))
        clocks += clocks * (rules->vectors - 1) / 6;
    return clocks < 1U << 30 ? (uint32_t)clocks : 1U << 30;
}

static BlobVariant keep(Arena *arena, const IrFunction *fn, const CodegenResult *code, VariantRules rules)
{
    BlobRemark *remarks = arena_copy(arena, fn->remarks.items, fn->remarks.count * sizeof *remarks);
    for (uint32_t i = 0; i < fn->remarks.count; i++)
        remarks[i].text = arena_printf(arena, "%s", remarks[i].text);
    return (BlobVariant){
        .rules = rules,
        .code = arena_copy(arena, code->code, code->code_count * sizeof *code->code),
        .inputs = arena_copy(arena, code->inputs, code->input_count * sizeof *code->inputs),
        .lines = arena_copy(arena, code->lines, code->line_count * sizeof *code->lines),
        .remarks = remarks,
        .code_count = code->code_count,
        .input_count = code->input_count,
        .line_count = code->line_count,
        .remark_count = fn->remarks.count,
    };
}

BuiltVariant build_variant(const Toolchain *tools, const IrFunction *source, Lowering lowering)
{
    BuiltVariant built = {0};
    Arena scratch = {0};
    IrFunction *fn = ir_clone_function(&scratch, source);
    VariantRules *rules = &lowering.rules;
    fn->vpm_rows = rules->vpm_rows = VARIANT_VPM_ROWS;
    pipeline_run(fn, &lowering, STAGE_VARIANT, tools->hooks);
    if (!lowering.is_abandoned) {
        /* Local memory needs every row that staging and one for spills can spare. */
        if (rules->local_place == LOCAL_IN_VPM)
            fn->vpm_rows = rules->vpm_rows = max_u32(fn->staging_rows, 1) + 1;
        Estimate estimate = estimate_time(fn);
        /* A copy leaves behind all that the passes have thrown away. */
        Arena used = scratch;
        scratch = (Arena){0};
        fn = ir_clone_function(&scratch, fn);
        arena_free(&used);
        CodegenResult code = codegen(fn, tools->codegen_options);
        rules->cost = cost_of(rules, &code, estimate);
        rules->start_cost = COLD_INSTRUCTION_CLOCKS * estimate.size;
        rules->budget /= code.spill_bytes ? SPILL_SLOWDOWN : 1;
        rules->spill_bytes = code.spill_bytes;
        rules->resume_offset = code.resume_offset;
        built.variant = keep(tools->arena, fn, &code, *rules);
        built.is_thrashing =
            code.weighted_transfers * SPILL_ENGINE_CLOCKS * VARIANT_QPUS > 3 * code.weighted_cycles;
        built.has_room = !code.spilled_values && 2 * code.largest_hot_loop < INSTRUCTION_CACHE;
    }
    arena_free(&scratch);
    return built;
}
