#include "cli/listing.h"

#include "cli/files.h"
#include "cli/values.h"
#include "frontend/frontend.h"
#include "qpu/assembly.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum { LONGEST_EXCERPT = 100 };

const char *variant_text(Arena *arena, const VariantRules *rules)
{
    const char *mapping = rules->mapping == MAP_PACKED    ? "groups sharing a vector"
                          : rules->mapping == MAP_ACROSS  ? "a group in each lane"
                          : variant_team_size(rules) != 1 ? "groups across QPUs"
                          : variant_has_teams(rules)      ? "a group on each QPU"
                          : rules->mapping == MAP_FLAT
                              ? "across rows"
                              : arena_printf(arena, "along %c", "xyz"[rules->lane_dimension % 3]);
    const char *group = rules->group[0] ? arena_printf(arena, ", groups of %ux%ux%u", rules->group[0],
                                                       rules->group[1], rules->group[2])
                                        : "";
    return arena_printf(arena, "%u items at a time, %s; for up to %u-D%s%s%s", 16 * rules->vectors, mapping,
                        rules->dimensions, group, rules->plain ? ", no offset" : "",
                        rules->disjoint ? ", no overlapping buffers" : "");
}

Listing listing_open(Arena *arena, const BlobProgram *program, const char *anchor)
{
    return (Listing){arena, program, anchor, ARENA_NEW(arena, Strings, program->file_count + 1)};
}

const char *listing_place(const Listing *listing, uint32_t file, uint32_t line)
{
    if (!line || file >= listing->program->file_count)
        return "(no source line)";
    return arena_printf(listing->arena, "%s:%u", listing->program->files[file], line);
}

/* A blob can name anything, and opening a pipe would never return. */
static bool is_regular_file(const char *path)
{
    struct stat status;
    return !stat(path, &status) && S_ISREG(status.st_mode);
}

/* Where one of the program's files can be read; failing that, its name in the blob. */
static const char *listing_path(const Listing *listing, uint32_t file)
{
    const char *name = listing->program->files[file],
               *beside = path_beside(listing->arena, listing->anchor, name);
    return is_regular_file(beside) ? beside : name;
}

/* Line 0 is there even if the file is not, so a list that is empty has not been read yet. */
static Strings read_lines(Arena *arena, const char *path)
{
    Bytes text = {"", 0};
    if (is_regular_file(path))
        file_read(arena, path, FRONTEND_MAX_INPUT_BYTES, &text);
    Strings lines = {0};
    VEC_PUSH(arena, lines, "");
    for (const char *line = text.data; line; line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL)
        VEC_PUSH(arena, lines, line);
    return lines;
}

const char *listing_source(const Listing *listing, uint32_t file, uint32_t line)
{
    if (file >= listing->program->file_count)
        return "";
    Strings *lines = &listing->lines[file];
    if (!lines->count)
        *lines = read_lines(listing->arena, listing_path(listing, file));
    const char *text = line < lines->count ? lines->items[line] : "";
    text += strspn(text, " \t");
    int length = 0;
    while (length < LONGEST_EXCERPT && !strchr("\r\n", text[length]))
        length++;
    return arena_printf(listing->arena, "%.*s", length, text);
}

void listing_report_fault(const Listing *listing, const char *fault, Diagnostics *diagnostics)
{
    SourcePlace place = {0};
    for (uint32_t file = 0; file < listing->program->file_count && !place.file; file++) {
        const char *number =
            after_prefix(fault, arena_printf(listing->arena, "%s:", listing->program->files[file]));
        char *end = NULL;
        uint32_t line = number ? (uint32_t)strtoul(number, &end, 10) : 0;
        if (line && after_prefix(end, ": ")) {
            place = (SourcePlace){listing_path(listing, file), line, 0};
            const char *source = listing_source(listing, file, line);
            fault = arena_printf(listing->arena, "%s%s%s", end + 2, *source ? "\n    " : "", source);
        }
    }
    diagnose(diagnostics, DIAGNOSTIC_ERROR, place, "%s", fault);
}

void listing_print_code(const Listing *listing, const BlobVariant *variant,
                        void (*margin)(const void *context, uint32_t instruction), const void *context)
{
    const BlobLine *next = variant->lines, *end = next + variant->line_count;
    for (uint32_t i = 0; i < variant->code_count; i++) {
        for (; next != end && next->instruction <= i; next++)
            printf("# %s  %s\n", listing_place(listing, next->file, next->line),
                   listing_source(listing, next->file, next->line));
        if (margin)
            margin(context, i);
        uint32_t address = i * (uint32_t)sizeof *variant->code;
        printf("    %-64s # %05x %016" PRIx64 "\n", qpu_disassemble(variant->code[i], address).text, address,
               variant->code[i]);
    }
}
