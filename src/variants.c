/* One variant is right for every legal launch. The others assume something that most launches give: few
 * dimensions, no offsets, buffers that do not overlap, a group's shape. The planner picks the cheapest. */
#include "variants.h"

#include "normalize/traits.h"

#include <string.h>

enum {
    LARGEST_SPECIALIZED = 20000, /* instructions; a larger kernel gets as few variants as possible */
    LARGEST_INTERLEAVED = 1500,
    LARGEST_ACROSS = 500,
    LARGEST_FOURFOLD = 120, /* instructions */
    MOST_INTERLEAVED_PRIVATE_BYTES = 1024,
    MOST_INTERLEAVED = 4, /* vectors */
    MOST_ITEMS_ACROSS = 8,
    MOST_VARIANTS = 16,
};

typedef struct {
    const Toolchain *tools;
    BlobKernel *description;
    BlobVariant *variants;
    KernelTraits traits;
    uint32_t vectors_that_spill; /* the fewest that have been seen to spill to RAM, or 0 */
} Selection;

static BuiltVariant add_variant(Selection *s, const IrFunction *fn, VariantRules rules)
{
    Lowering lowering = {.kernel = s->description, .rules = rules};
    lowering.is_short_of_registers = s->traits.size > LARGEST_SPECIALIZED ||
                                     (s->vectors_that_spill && rules.vectors >= s->vectors_that_spill);
    BuiltVariant built = build_variant(s->tools, fn, lowering);
    if (built.variant.rules.spill_bytes && !lowering.is_short_of_registers) {
        s->vectors_that_spill = rules.vectors;
        lowering.is_short_of_registers = true;
        BuiltVariant frugal = build_variant(s->tools, fn, lowering);
        built.variant = frugal.variant.rules.spill_bytes < built.variant.rules.spill_bytes ? frugal.variant
                                                                                           : built.variant;
    }
    /* What a flat vector does in cold blocks, a row does in the open, so a flat one is never the cheaper. */
    if (rules.mapping == MAP_FLAT && s->description->variant_count &&
        s->variants[0].rules.mapping == MAP_ROWS)
        built.variant.rules.cost =
            max_u32(built.variant.rules.cost, s->variants[0].rules.cost + s->variants[0].rules.cost / 32);
    assert(s->description->variant_count < MOST_VARIANTS);
    if (built.variant.code)
        s->variants[s->description->variant_count++] = built.variant;
    return built;
}

static bool is_enabled(const Selection *s, const char *step)
{
    return !s->tools->hooks->skip || !s->tools->hooks->skip(s->tools->hooks->context, step);
}

static bool may_interleave(const Selection *s, BuiltVariant narrower, uint32_t vectors)
{
    return narrower.has_room && narrower.variant.rules.private_bytes <= MOST_INTERLEAVED_PRIVATE_BYTES &&
           !s->traits.gathers && s->traits.size * vectors <= LARGEST_INTERLEAVED &&
           is_enabled(s, INTERLEAVE_STEP);
}

static void add_ungrouped(Selection *s, const IrFunction *fn, VariantRules rules)
{
    rules.mapping = MAP_ROWS;
    rules.lane_dimension = s->traits.lane_dimension;
    rules.stack_dimension = s->traits.stack_dimension;
    BuiltVariant widest = add_variant(s, fn, rules);
    /* A short kernel without loops waits for the store engine, and four vectors share a transfer. */
    uint32_t most = s->traits.size <= LARGEST_FOURFOLD ? MOST_INTERLEAVED : 2;
    for (rules.vectors = s->traits.has_loop ? 2 : most; rules.vectors <= most; rules.vectors *= 2)
        if (may_interleave(s, widest, rules.vectors))
            widest = add_variant(s, fn, rules);
    rules.mapping = MAP_FLAT;
    rules.vectors = 1;
    if (rules.dimensions > 1)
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
    rules.vectors = size ? (size + IR_LANES - 1) / IR_LANES : MOST_INTERLEAVED;
    if (rules.mapping == MAP_TEAM_ROWS && rules.vectors <= MOST_INTERLEAVED &&
        s->traits.size * rules.vectors <= LARGEST_INTERLEAVED)
        add_variant(s, fn, rules);
}

/* Beside the VPM: registers for small groups, and RAM for a launch that asks for more than fits. */
static void add_other_places(Selection *s, const IrFunction *fn, VariantRules rules)
{
    add_in_registers(s, fn, rules);
    rules.local_place = LOCAL_IN_ONE_BLOCK;
    add_variant(s, fn, rules);
}

/* For groups whose shape the kernel leaves open. */
static void add_other_shapes(Selection *s, const IrFunction *fn, VariantRules rules, bool spills)
{
    VariantRules other = rules;
    other.mapping = MAP_TEAM_ROWS;
    if (rules.mapping != other.mapping)
        add_variant(s, fn, other);
    /* Only for want of registers, since much real code assumes that 32 items run in lockstep. */
    rules.vectors = 1;
    if (spills)
        add_variant(s, fn, rules);
    rules.mapping = MAP_PACKED;
    rules.local_place = LOCAL_IN_ONE_BLOCK;
    add_variant(s, fn, rules);
}

/* For a whole group on one QPU. That takes many registers, and makes a round long: one that a team would
 * finish within the mailbox's second might not. */
static void add_if_it_fits(Selection *s, const IrFunction *fn, VariantRules rules)
{
    if (s->traits.has_open_ended_loop && rules.vectors > MOST_INTERLEAVED)
        return;
    BuiltVariant built =
        build_variant(s->tools, fn, (Lowering){s->description, rules, .is_short_of_registers = true});
    if (built.variant.code && !built.is_thrashing)
        s->variants[s->description->variant_count++] = built.variant;
}

static void add_dissolved(Selection *s, const IrFunction *fn, VariantRules rules)
{
    uint32_t size = required_size(&rules);
    rules = for_any_group(rules);
    rules.local_place = LOCAL_DISSOLVED;
    rules.vectors = (size + IR_LANES - 1) / IR_LANES;
    if (size < IR_LANES || s->traits.size * rules.vectors > LARGEST_DISSOLVED)
        return;
    rules.mapping = rules.mapping == MAP_PACKED ? MAP_TEAM_FLAT : rules.mapping;
    add_if_it_fits(s, fn, rules);
}

/* For a few items that share one result, where memory is contiguous from group to group instead. */
static void add_across_groups(Selection *s, const IrFunction *fn, VariantRules rules)
{
    uint32_t required = required_size(&rules);
    if (!s->traits.has_flat_groups || !s->traits.lane_dimension || required != rules.group[0] ||
        s->traits.size > LARGEST_ACROSS)
        return;
    rules.mapping = MAP_ACROSS;
    rules.lane_dimension = s->traits.lane_dimension;
    rules.local_place = LOCAL_IN_REGISTERS;
    rules.group[1] = rules.group[2] = 1;
    for (uint32_t size = 2; size <= MOST_ITEMS_ACROSS; size++) {
        rules.vectors = rules.group[0] = size;
        if (required ? size == required : size % 4 == 0)
            add_if_it_fits(s, fn, rules);
    }
}

/* The shapes that programs most often launch with. */
static void add_likely_groups(Selection *s, const IrFunction *fn, VariantRules rules)
{
    static const uint32_t shapes[][3] = {{256, 1, 1}, {128, 1, 1}, {64, 1, 1}, {32, 1, 1},
                                         {16, 16, 1}, {32, 8, 1},  {8, 8, 1}};
    if (required_size(&rules)) {
        add_dissolved(s, fn, rules);
        return;
    }
    for (uint32_t i = 0; i < COUNT_OF(shapes); i++) {
        memcpy(rules.group, shapes[i], sizeof rules.group);
        if ((shapes[i][1] == 1) == s->traits.has_flat_groups)
            add_dissolved(s, fn, rules);
    }
}

static void add_grouped(Selection *s, const IrFunction *fn, VariantRules rules)
{
    if (is_enabled(s, WHOLE_GROUPS_STEP)) {
        add_likely_groups(s, fn, rules);
        add_across_groups(s, fn, rules);
    }
    rules = for_any_group(rules);
    if (variant_has_teams(&rules) && is_enabled(s, ON_CHIP_STEP))
        rules.local_place = LOCAL_IN_VPM;
    BuiltVariant first = add_variant(s, fn, rules);
    bool is_on_chip = first.variant.rules.local_place == LOCAL_IN_VPM;
    uint32_t size = required_size(&rules);
    if (is_on_chip)
        add_other_places(s, fn, rules);
    if (!size)
        add_other_shapes(s, fn, rules, first.variant.rules.spill_bytes);
    rules.vectors *= 2;
    if ((size ? size >= IR_LANES * rules.vectors : is_on_chip) && may_interleave(s, first, rules.vectors))
        add_variant(s, fn, rules);
}

static void add_general(Selection *s, IrFunction *fn, VariantRules rules)
{
    rules.dimensions = 3;
    rules.mapping = MAP_FLAT;
    add_variant(s, fn, find_traits(fn).needs_groups ? for_any_group(rules) : rules);
}

static IrFunction *prepare(const Selection *s, const FrontendKernel *kernel, Arena *arena, Lowering *lowering)
{
    bool is_twin = lowering->rules.disjoint && frontend_has_disjoint_twin(kernel);
    IrFunction *fn = frontend_import(kernel, is_twin ? FRONTEND_DISJOINT : FRONTEND_GENERAL, arena);
    lowering->relies_on_disjoint = is_twin;
    pipeline_run(fn, lowering, STAGE_KERNEL, s->tools->hooks);
    return fn;
}

void compile_variants(const Toolchain *tools, const FrontendKernel *kernel, BlobKernel *description)
{
    Selection s = {tools, description, .variants = ARENA_NEW(tools->arena, BlobVariant, MOST_VARIANTS)};
    description->variants = s.variants;
    bool specializes = is_enabled(&s, SPECIALIZE_STEP);
    VariantRules rules = {.vectors = 1};
    memcpy(rules.group, description->required_group, sizeof rules.group);
    Lowering lowering = {.kernel = description, .rules = {.disjoint = specializes}};
    Arena scratch = {0};
    IrFunction *fn = prepare(&s, kernel, &scratch, &lowering);
    s.traits = find_traits(fn);

    VariantRules usual = rules;
    usual.disjoint = lowering.relies_on_disjoint;
    usual.dimensions = max_u32(s.traits.dimensions, rules.group[2] > 1 ? 3 : rules.group[1] > 1 ? 2 : 1);
    usual.plain = true;
    if (specializes && s.traits.size <= LARGEST_SPECIALIZED)
        (s.traits.needs_groups ? add_grouped : add_ungrouped)(&s, fn, usual);
    else if (usual.disjoint)
        add_general(&s, fn, usual);

    if (usual.disjoint) {
        arena_free(&scratch);
        lowering.rules.disjoint = false;
        fn = prepare(&s, kernel, &scratch, &lowering);
    }
    add_general(&s, fn, rules);
    arena_free(&scratch);
}
