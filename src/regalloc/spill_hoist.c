/* Gives each loop that has registers to spare the spilled values that it uses most, to be reloaded once
 * before it. This is also how constants leave loops. Inner loops choose first. */
#include "regalloc/spiller.h"

#include "ir/cfg.h"

static uint32_t *measure_block_pressures(const Spiller *spiller)
{
    uint32_t *live = count_live(spiller, has_register);
    uint32_t *pressure = ARENA_NEW(spiller->scratch, uint32_t, spiller->fn->block_count);
    EACH_BLOCK (block, spiller->fn) {
        uint32_t position = spiller->block_start[block->ir->index], last = 0, most = 0;
        VEC_EACH (op, block->ops) {
            last = live[position++] + reloads_of(spiller, op);
            most = max_u32(most, last);
        }
        const MachineBlock *join = machine_phi_block(spiller->fn, block);
        if (join)
            VEC_EACH (phi, join->phis)
                last += reloads_for_phi(spiller, phi, block);
        pressure[block->ir->index] = max_u32(most, last);
    }
    return pressure;
}

typedef struct {
    uint64_t weight;
    uint32_t value;
} Candidate;

static int heavier_first(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    return a->weight != b->weight ? (a->weight < b->weight) - (a->weight > b->weight)
           : a->value > b->value  ? 1
                                  : -1;
}

typedef struct {
    Spiller *spiller;
    uint32_t *pressure;
    uint32_t *candidate_of; /* by value: 1 + its index in `candidates` */
    VEC(Candidate) candidates;
} Hoister;

static void gather_candidates(Hoister *hoister, const IrLoop *loop)
{
    Spiller *spiller = hoister->spiller;
    hoister->candidates.count = 0;
    for (uint32_t index = loop->header->index; index < loop->end; index++) {
        const MachineBlock *block = &spiller->fn->blocks[index];
        VEC_EACH (op, block->ops)
            EACH_USE (use, op) {
                const Life *life = &spiller->lives[use->n];
                if (!life->spilled || !block->frequency ||
                    (life->block && ir_loop_contains(loop, life->block->ir)))
                    continue;
                if (!hoister->candidate_of[use->n]) {
                    VEC_PUSH(spiller->scratch, hoister->candidates, (Candidate){0, use->n});
                    hoister->candidate_of[use->n] = hoister->candidates.count;
                }
                hoister->candidates.items[hoister->candidate_of[use->n] - 1].weight +=
                    (uint64_t)block->frequency * (life->recomputable                ? 1
                                                  : fits_in_a_lane(spiller, use->n) ? 2
                                                                                    : 32);
            }
    }
    VEC_EACH (candidate, hoister->candidates)
        hoister->candidate_of[candidate->value] = 0;
    if (hoister->candidates.count)
        qsort(hoister->candidates.items, hoister->candidates.count, sizeof(Candidate), heavier_first);
}

static bool holds(ValueList list, uint32_t value)
{
    VEC_EACH (member, list)
        if (*member == value)
            return true;
    return false;
}

/* Adds `amount` to the pressure wherever hoisting the value takes a register, and returns the highest. */
static uint32_t raise_pressure(Hoister *hoister, const IrLoop *loop, uint32_t value, uint32_t amount)
{
    const Spiller *spiller = hoister->spiller;
    uint32_t most = hoister->pressure[ir_preheader(loop)->index] += amount;
    for (uint32_t index = loop->header->index; index < loop->end;) {
        if (holds(spiller->hoisted[index], value))
            index = spiller->fn->blocks[index].ir->loop->end;
        else
            most = max_u32(most, hoister->pressure[index++] += amount);
    }
    return most;
}

void hoist_reloads(Spiller *spiller)
{
    enum { MOST_REFUSALS = 4 };
    const IrFunction *ir = spiller->fn->ir;
    Hoister hoister = {spiller,
                       measure_block_pressures(spiller),
                       ARENA_NEW(spiller->scratch, uint32_t, spiller->life_count),
                       {0}};
    spiller->hoisted = ARENA_NEW(spiller->scratch, ValueList, ir->blocks.count);
    for (uint32_t i = ir->loops.count; i--;) {
        const IrLoop *loop = ir->loops.items[i];
        uint32_t refusals = 0;
        gather_candidates(&hoister, loop);
        VEC_EACH (candidate, hoister.candidates) {
            bool is_cheap =
                spiller->lives[candidate->value].recomputable || fits_in_a_lane(spiller, candidate->value);
            if (raise_pressure(&hoister, loop, candidate->value, 0) + 1 +
                    (is_cheap ? spare_registers(spiller) : 0) <
                spiller->registers) {
                raise_pressure(&hoister, loop, candidate->value, 1);
                VEC_PUSH(spiller->scratch, spiller->hoisted[loop->header->index], candidate->value);
            } else if (++refusals == MOST_REFUSALS) {
                break;
            }
        }
    }
}
