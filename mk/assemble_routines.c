/* A step of the build: puts each of the compiler's routines together from its pieces, and prints them all as
 * a C table.
 *
 *     assemble-routines FOLDER
 */
#include "mk/assembling.h"
#include "normalize/routines.h"

#include <string.h>

typedef struct {
    Arena arena;
    const char *folder;
} Pieces;

/* `names` are separated by spaces. */
static const char *join(Pieces *pieces, const char *settings, const char *names)
{
    const char *text = settings;
    for (int length; (length = (int)strcspn(names, " ")); names += length + (names[length] == ' ')) {
        const char *path = arena_printf(&pieces->arena, "%s/%.*s.qasm", pieces->folder, length, names);
        text = arena_printf(&pieces->arena, "%s%s", text, read_text(&pieces->arena, path));
    }
    return text;
}

#define STORE_PIECES "drop_repeats neighbours choose_stride measure_runs store_setups transfer_runs"

/* `narrowness` is how often the element's size has been halved. */
static const char *store(Pieces *pieces, unsigned narrowness, unsigned depth)
{
    const char *settings = arena_printf(
        &pieces->arena,
        ".set narrowness, %u\n.set depth, %u\n.set size, %u\n.set mode, %u\n.set packed_row, %d\n",
        narrowness, depth, 4 * depth >> narrowness, 2 * narrowness, narrowness != 0);
    return join(pieces, settings, narrowness ? "stage_narrow " STORE_PIECES : STORE_PIECES);
}

static const char *text_of(Pieces *pieces, RoutineId id)
{
    Arena *arena = &pieces->arena;
    switch (id) {
    case ROUTINE_FINISH:
        return join(pieces, arena_printf(arena, ".set status, %d\n", STATUS_FINISHED), "report");
    case ROUTINE_SUSPEND:
        return join(pieces, arena_printf(arena, ".set status, %d\n", STATUS_SUSPENDED), "save report");
    case ROUTINE_RESUME: return join(pieces, "", "restore");
    case ROUTINE_SYNC: return join(pieces, "", "sync");
    case ROUTINE_STORE_WORD_ROW:
    case ROUTINE_STORE_HALF_ROW:
    case ROUTINE_STORE_BYTE_ROW:
        return join(pieces, arena_printf(arena, ".set narrowness, %d\n", id - ROUTINE_STORE_WORD_ROW),
                    "follow_mask measure_runs row_setups transfer_runs");
    default: break;
    }
    unsigned width = (id - ROUTINE_STORE_BYTES) / ROUTINE_MOST_WORDS;
    unsigned depth = (id - ROUTINE_STORE_BYTES) % ROUTINE_MOST_WORDS + 1;
    if (id < ROUTINE_LOAD_WORDS)
        return store(pieces, 2 - width, depth);
    return join(pieces, arena_printf(arena, ".set depth, %u\n.set vertical, %d\n", depth, depth > 1),
                "neighbours choose_contiguous measure_runs load_setups transfer_runs");
}

/* Only saving and restoring depend on the number of rows. */
static unsigned rows_assembled_for(RoutineId id, unsigned rows)
{
    return id < ROUTINE_RESUME ? VARIANT_VPM_ROWS : rows;
}

static bool print_routine(Pieces *pieces, RoutineId id, unsigned rows)
{
    const char *text = arena_printf(
        &pieces->arena,
        ".set temp_a, ra%d\n.set temp_b, rb%d\n.set link, ra%d\n.set frame, ra%d\n.set row, rb%d\n"
        ".set vpm_rows, %u\n.set pairs, %u\n.set context_word, %d\n.set end_semaphore, %d\n%s",
        ROUTINE_TEMP_A, ROUTINE_TEMP_B, ROUTINE_LINK_A, ROUTINE_FRAME_A, ROUTINE_VPM_ROW_B, rows, rows / 2,
        FRAME_CONTEXT, VARIANT_END_SEMAPHORE, text_of(pieces, id));
    QpuAssembly assembly = qpu_assemble(&pieces->arena, text);
    if (assembly.error)
        fprintf(stderr, "routine %d, counting from its settings: %s\n", id, assembly.error);
    print_words(arena_printf(&pieces->arena, "routine_%d_%u", id, rows), &assembly);
    return !assembly.error;
}

int main(int argc, char **argv)
{
    Pieces pieces = {.folder = argv[argc - 1]};
    bool succeeded = true;
    const char *table = "";
    printf("#include \"normalize/routines.h\"\n");
    for (RoutineId id = 0; id < ROUTINE_COUNT; id++) {
        for (unsigned rows = ROUTINE_FEWEST_ROWS; rows <= VARIANT_VPM_ROWS; rows++) {
            unsigned same = rows_assembled_for(id, rows);
            succeeded &= same != rows || print_routine(&pieces, id, rows);
            table =
                arena_printf(&pieces.arena, "%s    [%d][%u] = {routine_%d_%u, COUNT_OF(routine_%d_%u)},\n",
                             table, id, rows, id, same, id, same);
        }
    }
    printf("\nconst Routine routine_table[ROUTINE_COUNT][VARIANT_VPM_ROWS + 1] = {\n%s};\n", table);
    arena_free(&pieces.arena);
    return !succeeded;
}
