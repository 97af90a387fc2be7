/* Puts each routine together from the pieces in routines/. */
#include "normalize/routines.h"

#include "qpu/assembly.h"
#include "runtime-lite/variant.h"

#include <stdio.h>

extern const char embedded_choose_contiguous_qasm[], embedded_choose_stride_qasm[],
    embedded_drop_repeats_qasm[], embedded_follow_mask_qasm[], embedded_row_setups_qasm[],
    embedded_load_setups_qasm[], embedded_measure_runs_qasm[], embedded_neighbours_qasm[],
    embedded_report_qasm[], embedded_restore_qasm[], embedded_save_qasm[], embedded_stage_narrow_qasm[],
    embedded_store_setups_qasm[], embedded_sync_qasm[], embedded_transfer_runs_qasm[];

static const char *ending(Arena *arena, const char *before, int status)
{
    return arena_printf(arena, "%s.set status, %d\n%s", before, status, embedded_report_qasm);
}

/* `narrowness` is how often the element's size has been halved. */
static const char *store(Arena *arena, unsigned narrowness, unsigned depth)
{
    return arena_printf(
        arena,
        ".set narrowness, %u\n.set depth, %u\n.set size, %u\n.set mode, %u\n.set packed_row, %d\n"
        "%s%s%s%s%s%s%s",
        narrowness, depth, 4 * depth >> narrowness, 2 * narrowness, narrowness != 0,
        narrowness ? embedded_stage_narrow_qasm : "", embedded_drop_repeats_qasm, embedded_neighbours_qasm,
        embedded_choose_stride_qasm, embedded_measure_runs_qasm, embedded_store_setups_qasm,
        embedded_transfer_runs_qasm);
}

static const char *load(Arena *arena, unsigned depth)
{
    return arena_printf(arena, ".set depth, %u\n.set vertical, %d\n%s%s%s%s%s", depth, depth > 1,
                        embedded_neighbours_qasm, embedded_choose_contiguous_qasm, embedded_measure_runs_qasm,
                        embedded_load_setups_qasm, embedded_transfer_runs_qasm);
}

static const char *text_of(Arena *arena, RoutineId id)
{
    switch (id) {
    case ROUTINE_FINISH: return ending(arena, "", STATUS_FINISHED);
    case ROUTINE_RESUME: return embedded_restore_qasm;
    case ROUTINE_SUSPEND: return ending(arena, embedded_save_qasm, STATUS_SUSPENDED);
    case ROUTINE_SYNC: return embedded_sync_qasm;
    case ROUTINE_STORE_ROW:
        return arena_printf(arena, "%s%s%s%s", embedded_follow_mask_qasm, embedded_measure_runs_qasm,
                            embedded_row_setups_qasm, embedded_transfer_runs_qasm);
    default: break;
    }
    unsigned width = (id - ROUTINE_STORE_BYTES) / ROUTINE_MOST_WORDS,
             depth = (id - ROUTINE_STORE_BYTES) % ROUTINE_MOST_WORDS + 1;
    return id < ROUTINE_LOAD_WORDS ? store(arena, 2 - width, depth) : load(arena, depth);
}

Routine routine_code(Arena *arena, RoutineId id, uint32_t vpm_rows)
{
    const char *text = arena_printf(
        arena,
        ".set temp_a, ra%d\n.set temp_b, rb%d\n.set link, ra%d\n.set frame, ra%d\n.set row, rb%d\n"
        ".set vpm_rows, %u\n.set pairs, %u\n.set context_word, %d\n.set end_semaphore, %d\n%s",
        ROUTINE_TEMP_A, ROUTINE_TEMP_B, ROUTINE_LINK_A, ROUTINE_FRAME_A, ROUTINE_VPM_ROW_B, vpm_rows,
        vpm_rows / 2, FRAME_CONTEXT, VARIANT_END_SEMAPHORE, text_of(arena, id));
    QpuAssembly assembly = qpu_assemble(arena, text);
    if (assembly.error) {
        fprintf(stderr, "routine %d: %s\n", id, assembly.error);
        UNREACHABLE("a routine does not assemble");
    }
    return (Routine){assembly.words.items, assembly.words.count};
}
