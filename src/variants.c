/* One variant is right for every legal launch. The others assume something that most launches give: few
 * dimensions, no offsets, buffers that do not overlap, a group's shape. The planner picks the cheapest. */
#include "variants.h"

#include "ir/range.h"
#include "normalize/estimate.h"
#include "normalize/traits.h"

#include <string.h>

enum {
    LARGEST_SPECIALIZED = 20000, /* instructions; a larger kernel gets as few variants as possible */
    LARGEST_INTERLEAVED = 1500,
    LARGEST_FOURFOLD = 120, /* instructions */
    INSTRUCTION_CACHE = 512,
    MOST_VARIANTS = 12,
};

typedef struct {
    BlobKernel *description;
    Arena *arena;
    const PipelineHooks *hooks;
    const CodegenOptions *codegen_options;
    BlobVariant *variants;
    KernelTraits traits;
} Selection;

/* How a variant turned out. */
typedef struct {
    bool has_room; /* for more vectors, in registers and in the instruction cache */
    bool uses_vpm; /* for local memory, so that it runs only if that is small */
} Outcome;

static uint32_t cost_of(const VariantRules *rules, const CodegenResult *code, Estimate estimate)
{
    /* In sixteenths: what the back end made of an operation. */
    uint64_t clocks_per_operation = 16 * code->weighted_cycles / estimate.weighted_operations;
    uint64_t own = estimate.operations * clocks_per_operation / 16 + estimate.waits;
    /* Neither limit hides the other completely.  */
    uint64_t clocks = (own > estimate.shared ? own + estimate.shared / 4 : estimate.shared + own / 4) + 1;
    /* What cold blocks and spills do is not in the count. */
    if (rules->mapping == MAP_FLAT || rules->mapping == MAP_TEAM_FLAT)
        clocks += clocks / 8;
    if (code->spill_bytes)
        clocks += clocks / 4;
    if (!rules->plain)
        clocks *= 2;
    /* The more lanes, the longer the slowest of them takes. */
    if (estimate.has_divergent_loop)
        clocks += clocks * (rules->vectors - 1) / 6;
    return clocks < 1U << 30 ? (uint32_t)clocks : 1U << 30;
}

static BlobVariant keep(Arena *arena, const IrFunction *fn, const CodegenResult *code, VariantRules rules)
{
    return (BlobVariant){
        .rules = rules,
        .code = arena_copy(arena, code->code, code->code_count * sizeof *code->code),
        .inputs = arena_copy(arena, code->inputs, code->input_count * sizeof *code->inputs),
        .lines = arena_copy(arena, code->lines, code->line_count * sizeof *code->lines),
        .remarks = arena_copy(arena, fn->remarks.items, fn->remarks.count * sizeof(BlobRemark)),
        .code_count = code->code_count,
        .input_count = code->input_count,
        .line_count = code->line_count,
        .remark_count = fn->remarks.count,
    };
}

static Outcome add_variant(Selection *s, const IrFunction *source, VariantRules rules)
{
    /* A spill to RAM is a transfer that the metered work does not include. */
    enum { SPILL_SLOWDOWN = 8, COLD_INSTRUCTION_CLOCKS = 3 };
    Arena scratch = {0};
    IrFunction *fn = ir_clone_function(&scratch, source);
    Lowering lowering = {.kernel = s->description, .rules = rules};
    fn->vpm_rows = lowering.rules.vpm_rows = VARIANT_VPM_ROWS;
    pipeline_run(fn, &lowering, STAGE_VARIANT, s->hooks);
    if (lowering.is_abandoned) {
        arena_free(&scratch);
        return (Outcome){0};
    }
    Estimate estimate = estimate_time(fn);
    CodegenResult code = codegen(fn, s->codegen_options);

    rules = lowering.rules;
    rules.cost = cost_of(&rules, &code, estimate);
    rules.start_cost = COLD_INSTRUCTION_CLOCKS * estimate.size;
    rules.budget /= code.spill_bytes ? SPILL_SLOWDOWN : 1;
    rules.spill_bytes = code.spill_bytes;
    rules.resume_offset = code.resume_offset;
    assert(s->description->variant_count < MOST_VARIANTS);
    BlobVariant *variant = &s->variants[s->description->variant_count++];
    *variant = keep(s->arena, fn, &code, rules);
    for (uint32_t i = 0; i < variant->remark_count; i++)
        ((BlobRemark *)variant->remarks)[i].text = arena_printf(s->arena, "%s", variant->remarks[i].text);
    arena_free(&scratch);
    return (Outcome){!code.spilled_values && 2 * code.largest_hot_loop < INSTRUCTION_CACHE,
                     rules.local_place == LOCAL_IN_VPM};
}

static bool is_enabled(const Selection *s, const char *step)
{
    return !s->hooks->skip || !s->hooks->skip(s->hooks->context, step);
}

static bool may_interleave(const Selection *s, Outcome narrower, uint32_t vectors)
{
    return narrower.has_room && !s->traits.gathers && s->traits.size * vectors <= LARGEST_INTERLEAVED &&
           is_enabled(s, INTERLEAVE_STEP);
}

static void add_ungrouped(Selection *s, const IrFunction *fn, VariantRules rules)
{
    VariantRules rows = rules;
    rows.mapping = MAP_ROWS;
    if (s->traits.flattens_range) {
        rows.dimensions = 1;
        add_variant(s, fn, rows);
        rows.dimensions = rules.dimensions;
    }
    rows.lane_dimension = s->traits.lane_dimension;
    rows.stack_dimension = s->traits.stack_dimension;
    Outcome outcome = add_variant(s, fn, rows);
    /* A short kernel without loops waits for the store engine, and four vectors share a transfer. */
    bool is_short = s->traits.size <= LARGEST_FOURFOLD;
    rows.vectors = is_short && !s->traits.has_loop ? 4 : 2;
    if (s->traits.flattens_range) {
        rows.dimensions = 1;
        rows.lane_dimension = rows.stack_dimension = 0;
    }
    for (; rows.vectors <= (is_short ? 4 : 2) && may_interleave(s, outcome, rows.vectors); rows.vectors *= 2)
        outcome = add_variant(s, fn, rows);
    rules.mapping = MAP_FLAT;
    if (rules.dimensions > 1 && !s->traits.flattens_range)
        add_variant(s, fn, rules);
}

static uint32_t required_size(const VariantRules *rules)
{
    return rules->group[0] * rules->group[1] * rules->group[2];
}

/* The mapping and the fewest vectors that hold any group which the kernel allows. */
static VariantRules for_any_group(VariantRules rules)
{
    uint32_t size = required_size(&rules);
    bool has_whole_rows = rules.dimensions == 1 || (size && rules.group[0] % IR_LANES == 0);
    rules.mapping = size && size <= IR_LANES ? MAP_PACKED : has_whole_rows ? MAP_TEAM_ROWS : MAP_TEAM_FLAT;
    rules.vectors = size && size <= VARIANT_QPUS * IR_LANES ? 1 : 2;
    return rules;
}

static void add_in_registers(Selection *s, const IrFunction *fn, VariantRules rules)
{
    uint32_t size = required_size(&rules);
    rules.local_place = LOCAL_IN_REGISTERS;
    rules.vectors = size ? (size + IR_LANES - 1) / IR_LANES : VARIANT_MOST_VECTORS;
    if (rules.mapping == MAP_TEAM_ROWS && rules.vectors <= VARIANT_MOST_VECTORS &&
        s->traits.size * rules.vectors <= LARGEST_INTERLEAVED)
        add_variant(s, fn, rules);
}

static void add_grouped(Selection *s, const IrFunction *fn, VariantRules rules)
{
    rules = for_any_group(rules);
    VariantRules other = rules;
    other.local_place =
        variant_has_teams(&rules) && is_enabled(s, ON_CHIP_STEP) ? LOCAL_IN_VPM : LOCAL_IN_ONE_BLOCK;
    Outcome outcome = add_variant(s, fn, other);
    uint32_t size = required_size(&rules);
    if (outcome.uses_vpm) {
        add_in_registers(s, fn, rules);
        add_variant(s, fn, rules);
    }
    other.vectors *= 2;
    if ((size ? size >= IR_LANES * other.vectors : outcome.uses_vpm) &&
        may_interleave(s, outcome, other.vectors))
        add_variant(s, fn, other);
    if (size)
        return;
    other.vectors = 1;
    if (!outcome.uses_vpm)
        add_variant(s, fn, other);
    if (rules.mapping == MAP_TEAM_FLAT) {
        other.mapping = MAP_TEAM_ROWS;
        other.vectors = rules.vectors;
        add_variant(s, fn, other);
    }
    rules.mapping = MAP_PACKED;
    rules.vectors = 1;
    add_variant(s, fn, rules);
}

static void add_general(Selection *s, IrFunction *fn, VariantRules rules)
{
    rules.dimensions = 3;
    rules.mapping = MAP_FLAT;
    add_variant(s, fn, find_traits(fn).needs_groups ? for_any_group(rules) : rules);
}

static IrFunction *prepare(Selection *s, FrontendKernel *kernel, Arena *arena, Lowering *lowering)
{
    bool is_twin = lowering->rules.disjoint && frontend_has_disjoint_twin(kernel);
    IrFunction *fn = frontend_import(kernel, is_twin ? FRONTEND_DISJOINT : FRONTEND_GENERAL, arena);
    lowering->relies_on_disjoint = is_twin;
    if (fn)
        pipeline_run(fn, lowering, STAGE_KERNEL, s->hooks);
    return fn;
}

void compile_variants(FrontendKernel *kernel, BlobKernel *description, Arena *arena,
                      const PipelineHooks *hooks, const CodegenOptions *codegen_options)
{
    Selection s = {description, arena, hooks, codegen_options,
                   .variants = ARENA_NEW(arena, BlobVariant, MOST_VARIANTS)};
    description->variants = s.variants;
    bool specializes = is_enabled(&s, SPECIALIZE_STEP);
    VariantRules rules = {.vectors = 1};
    memcpy(rules.group, description->required_group, sizeof rules.group);
    Lowering lowering = {.kernel = description, .rules = {.disjoint = specializes}};
    IrFunction *fn = prepare(&s, kernel, arena, &lowering);
    if (!fn)
        return;
    s.traits = find_traits(fn);

    VariantRules usual = rules;
    usual.disjoint = lowering.relies_on_disjoint;
    usual.dimensions = max_u32(s.traits.dimensions, rules.group[2] > 1 ? 3 : rules.group[1] > 1 ? 2 : 1);
    usual.plain = true;
    if (specializes && s.traits.size <= LARGEST_SPECIALIZED)
        (s.traits.needs_groups ? add_grouped : add_ungrouped)(&s, fn, usual);
    else if (usual.disjoint)
        add_general(&s, fn, usual);

    lowering.rules.disjoint = false;
    fn = usual.disjoint ? prepare(&s, kernel, arena, &lowering) : fn;
    if (fn)
        add_general(&s, fn, rules);
    else
        description->variant_count = 0;
}
