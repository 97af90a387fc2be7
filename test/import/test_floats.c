/* Float comparisons follow IEEE 754, whichever shortcut what is known of their operands allows. */
#include "test/import/importing.h"

static const uint32_t samples[IR_LANES] = {
    0,          0x80000000, 0x3f800000, 0xbf800000, 0x7f800000, 0xff800000, 0x7fc00000, 0xffc00000,
    0x7f7fffff, 0xff7fffff, 0x00800000, 0x80800000, 0x3f800001, 0xbf7fffff, 0x7f800001, 0xffffffff};

/* Bits 0 to 3 of a predicate's index accept equal, greater, less and unordered operands. */
static const char *const predicates[] = {"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                                         "uno",   "ueq", "ugt", "uge", "ult", "ule", "une", "true"};

/* Sources from CONSTANT on stand for the samples. */
enum { LOADED, MAGNITUDE, CONVERTED, CONSTANT, SOURCE_COUNT = CONSTANT + 10 };

static float as_float(uint32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static const char *operand_text(Arena *arena, const char *name, const char *pointer, int source)
{
    if (source >= CONSTANT)
        return "";
    static const char *const forms[] = {
        "%1$s = load float, ptr addrspace(1) %2$s\n",
        "%1$s0 = load float, ptr addrspace(1) %2$s\n"
        "%1$s = call float @llvm.fabs.f32(float %1$s0)\n",
        "%1$s0 = load i8, ptr addrspace(1) %2$s\n%1$s = sitofp i8 %1$s0 to float\n"};
    return arena_printf(arena, forms[source], name, pointer);
}

static float operand_value(int source, uint32_t loaded)
{
    if (source >= CONSTANT)
        return as_float(samples[source - CONSTANT]);
    return source == CONVERTED ? (float)(int8_t)loaded
                               : as_float(source == LOADED ? loaded : loaded << 1 >> 1);
}

static const char *operand_name(Arena *arena, const char *name, int source)
{
    return source < CONSTANT
               ? name
               : arena_printf(arena, "bitcast (i32 %d to float)", (int32_t)samples[source - CONSTANT]);
}

static void check_predicate(uint32_t predicate, int first, int second)
{
    Imported imported = {0};
    Arena *arena = &imported.arena;
    const char *x = operand_name(arena, "%x", first), *y = operand_name(arena, "%y", second);
    const char *body =
        arena_printf(arena,
                     "%s%s%%holds = fcmp %s float %s, %s\n"
                     "%%r = select i1 %%holds, float %s, float %s\nstore float %%r, ptr addrspace(1) %%out\n"
                     "store i1 %%holds, ptr addrspace(1) %%third",
                     operand_text(arena, "%x", "%row", first), operand_text(arena, "%y", "%second", second),
                     predicates[predicate], x, y, x, y);
    bool right =
        must_import(&imported, kernel_with_rows(&imported, "declare float @llvm.fabs.f32(float)", body));
    for (uint32_t round = 0; right && round < IR_LANES; round++) {
        Machine machine = {0};
        for (uint32_t lane = 0; lane < IR_LANES; lane++) {
            row_of(&machine, lane)[0] = samples[lane];
            row_of(&machine, lane)[4] = samples[round];
        }
        right = CHECK(!interpret(imported.fn, &machine));
        for (uint32_t lane = 0; right && lane < IR_LANES; lane++) {
            float values[] = {operand_value(first, samples[lane]), operand_value(second, samples[round])};
            int relation = values[0] == values[1]  ? 0
                           : values[0] > values[1] ? 1
                           : values[0] < values[1] ? 2
                                                   : 3;
            uint32_t holds = predicate >> relation & 1, chosen;
            memcpy(&chosen, &values[!holds], sizeof chosen);
            right =
                CHECK_EQ(row_of(&machine, lane)[8], holds) && CHECK_EQ(row_of(&machine, lane)[12], chosen);
            if (!right)
                fprintf(stderr, "    x %a, y %a in:\n%s\n", values[0], values[1], body);
        }
    }
    arena_free(arena);
}

static void comparisons_and_selects_follow_ieee(void)
{
    for (uint32_t predicate = 0; predicate < COUNT_OF(predicates); predicate++)
        for (int first = 0; first < SOURCE_COUNT; first++)
            for (int second = 0; second < (first < CONSTANT ? SOURCE_COUNT : CONSTANT); second++)
                check_predicate(predicate, first, second);
}

static uint32_t count_truths(const char *body)
{
    Imported imported = {0};
    uint32_t count = 0;
    if (must_import(&imported, kernel_with_rows(&imported, "", body))) {
        IR_EACH_BLOCK (block, imported.fn)
            IR_EACH_INSTR (instr, block)
                count += instr->type == IR_BOOL;
    }
    arena_free(&imported.arena);
    return count;
}

static void common_comparisons_take_one_test_or_none(void)
{
    CHECK_EQ(count_truths("%x = load float, ptr addrspace(1) %row\n%c = fcmp ogt float %x, 0.0\n"
                          "store i1 %c, ptr addrspace(1) %out"),
             1);
    CHECK_EQ(
        count_truths(
            "%x = load float, ptr addrspace(1) %row\n%y = fadd float %x, 1.0\n%c = fcmp olt float %y, 2.0\n"
            "%r = select i1 %c, float %y, float 2.0\nstore float %r, ptr addrspace(1) %out"),
        0);
}

static void least_integer_is_converted(void)
{
    Imported imported = {0};
    Machine machine = {.global = {0xcf000000}};
    const char *body = "%x = load float, ptr addrspace(1) %row\n%r = fptosi float %x to i32\n"
                       "store i32 %r, ptr addrspace(1) %out";
    if (must_import(&imported, kernel_with_rows(&imported, "", body)) &&
        CHECK(!interpret(imported.fn, &machine)))
        CHECK_EQ(machine.global[12], 0x80000000);
    arena_free(&imported.arena);
}

int main(void)
{
    RUN(comparisons_and_selects_follow_ieee);
    RUN(common_comparisons_take_one_test_or_none);
    RUN(least_integer_is_converted);
    return check_summary();
}
