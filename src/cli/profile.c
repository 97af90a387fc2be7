#include "cli/profile.h"

#include <inttypes.h>
#include <stdio.h>

enum { QPU_COUNT = 12, BAR_WIDTH = 40, MOST_LINES = 24 };

#define AS_TEXT(id, text) text,
static const char *const cause_names[] = {EMULATOR_CAUSES(AS_TEXT)};
static const char *const unit_names[] = {EMULATOR_UNITS(AS_TEXT)};

static const char *const cause_headings[EMULATOR_CAUSE_COUNT] = {
    [EMULATOR_CAUSE_ISSUE] = "issue",
    [EMULATOR_CAUSE_TMU] = "TMU",
    [EMULATOR_CAUSE_STORE] = "store",
    [EMULATOR_CAUSE_LOAD] = "load",
    [EMULATOR_CAUSE_VPM] = "VPM",
    [EMULATOR_CAUSE_SYNC] = "mutex",
    [EMULATOR_CAUSE_INSTRUCTION_CACHE] = "icache",
    [EMULATOR_CAUSE_UNIFORMS] = "unif",
};

static uint64_t clocks_of(const EmulatorCost *cost)
{
    uint64_t sum = 0;
    for (int cause = 0; cause < EMULATOR_CAUSE_COUNT; cause++)
        sum += cost->clocks[cause];
    return sum;
}

static double share(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void print_bar(const char *name, double percent)
{
    printf("  %-28s %5.1f%%  ", name, percent);
    for (int i = 0; i < BAR_WIDTH && i + 0.5 < percent * BAR_WIDTH / 100; i++)
        putchar('#');
    putchar('\n');
}

static void print_causes(const EmulatorStats *stats)
{
    uint64_t available = stats->cycles * QPU_COUNT, used = clocks_of(&stats->total);
    printf("\nTime of all %d QPUs, by cause (%u ran):\n", QPU_COUNT, stats->qpus);
    for (int cause = 0; cause < EMULATOR_CAUSE_COUNT; cause++)
        if (stats->total.clocks[cause])
            print_bar(cause_names[cause], share(stats->total.clocks[cause], available));
    print_bar("idle", share(available > used ? available - used : 0, available));
}

/* The run can be no shorter than the time for which any one resource is busy. */
static void print_limits(const EmulatorStats *stats)
{
    const char *closest = "instruction issue";
    uint64_t longest = stats->total.clocks[EMULATOR_CAUSE_ISSUE] / QPU_COUNT;
    puts("\nLimits, by the share of the run for which each is busy:");
    print_bar(closest, share(longest, stats->cycles));
    for (int unit = 0; unit < EMULATOR_UNIT_COUNT; unit++) {
        if (stats->busy[unit])
            print_bar(unit_names[unit], share(stats->busy[unit], stats->cycles));
        if (stats->busy[unit] > longest) {
            longest = stats->busy[unit];
            closest = unit_names[unit];
        }
    }
    printf("Closest limit: %s, which alone needs %" PRIu64 " cycles.\n", closest, longest);
}

static void print_headings(const char *count_heading)
{
    printf("%6s %10s", "all", count_heading);
    for (int cause = 0; cause < EMULATOR_CAUSE_COUNT; cause++)
        printf(" %6s", cause_headings[cause]);
}

static void print_cost(const EmulatorCost *cost, const EmulatorStats *stats)
{
    uint64_t whole = clocks_of(&stats->total);
    printf("%6.2f %10" PRIu64, share(clocks_of(cost), whole), cost->instructions);
    for (int cause = 0; cause < EMULATOR_CAUSE_COUNT; cause++)
        if (cost->clocks[cause])
            printf(" %6.2f", share(cost->clocks[cause], whole));
        else
            printf(" %6s", ".");
}

typedef struct {
    uint32_t file, line;
    EmulatorCost cost;
} LineCost;

static int by_place(const void *left, const void *right)
{
    const LineCost *a = left, *b = right;
    return a->file != b->file ? (a->file > b->file) - (a->file < b->file)
                              : (a->line > b->line) - (a->line < b->line);
}

static int by_cost(const void *left, const void *right)
{
    uint64_t a = clocks_of(&((const LineCost *)left)->cost), b = clocks_of(&((const LineCost *)right)->cost);
    return a != b ? (a < b) - (a > b) : by_place(left, right);
}

/* The scheduler scatters a source line over many entries of the line table. Returns how many are left. */
static uint32_t merge_lines(LineCost *rows, uint32_t count)
{
    qsort(rows, count, sizeof *rows, by_place);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!kept || by_place(&rows[kept - 1], &rows[i])) {
            rows[kept++] = rows[i];
            continue;
        }
        rows[kept - 1].cost.instructions += rows[i].cost.instructions;
        for (int cause = 0; cause < EMULATOR_CAUSE_COUNT; cause++)
            rows[kept - 1].cost.clocks[cause] += rows[i].cost.clocks[cause];
    }
    return kept;
}

static void print_lines(const Listing *listing, const BlobVariant *variant, const EmulatorStats *stats)
{
    LineCost *rows = ARENA_NEW(listing->arena, LineCost, variant->line_count + 1);
    for (uint32_t i = 0; i < variant->line_count; i++)
        rows[i] = (LineCost){variant->lines[i].file, variant->lines[i].line, stats->line_profile[i]};
    uint32_t count = merge_lines(rows, variant->line_count);
    qsort(rows, count, sizeof *rows, by_cost);

    puts("\nSource lines, by percentage of the time that QPUs ran:");
    print_headings("executed");
    putchar('\n');
    for (uint32_t i = 0; i < count && i < MOST_LINES && rows[i].cost.instructions; i++) {
        print_cost(&rows[i].cost, stats);
        printf("  %s  %.60s\n", listing_place(listing, rows[i].file, rows[i].line),
               listing_source(listing, rows[i].file, rows[i].line));
    }
}

void profile_print(const Listing *listing, const BlobVariant *variant, const EmulatorStats *stats)
{
    print_causes(stats);
    print_limits(stats);
    if (stats->line_profile)
        print_lines(listing, variant, stats);
}

static void print_instruction_cost(const void *stats, uint32_t instruction)
{
    print_cost(&((const EmulatorStats *)stats)->profile[instruction], stats);
}

void profile_print_code(const Listing *listing, const BlobVariant *variant, const EmulatorStats *stats)
{
    puts("\nInstructions, by percentage of the time that QPUs ran:");
    print_headings("executed");
    putchar('\n');
    listing_print_code(listing, variant, print_instruction_cost, stats);
}
