/* The hand-written routines obey the scheduling rules along their straight paths. */
#include "normalize/routines.h"
#include "qpu/rules.h"
#include "test/check.h"

static void check_routine(Routine routine)
{
    QpuEffects earlier[QPU_LONGEST_DISTANCE] = {{0}};
    for (uint32_t at = 0; at < routine.count; at++) {
        QpuInstr instr;
        if (!CHECK(qpu_decode(routine.code[at], &instr)))
            return;
        QpuEffects effects = qpu_effects(&instr);
        CHECK_EQ(qpu_single_faults(&instr), 0);
        for (uint32_t distance = 1; distance < QPU_LONGEST_DISTANCE && distance <= at; distance++)
            CHECK_EQ(qpu_pair_faults(&earlier[(at - distance) % QPU_LONGEST_DISTANCE], &effects, distance),
                     0);
        earlier[at % QPU_LONGEST_DISTANCE] = effects;
    }
}

static void test_every_routine_keeps_the_rules(void)
{
    for (RoutineId id = 0; id < ROUTINE_COUNT; id++)
        for (uint32_t rows = ROUTINE_FEWEST_ROWS; rows <= VARIANT_VPM_ROWS; rows++)
            check_routine(routine_table[id][rows]);
}

int main(void)
{
    RUN(test_every_routine_keeps_the_rules);
    return check_summary();
}
