/* Makes the loop over rounds resumable. A launch must end within the mailbox's second, and how long a round
 * takes depends on the data, so each QPU counts its work and suspends itself when its budget is spent.
 *
 * Work is counted in units of 16 clocks, at what each operation costs when all QPUs compete for it.
 *
 * Needs: fully lowered code.  Leaves: the same, with a second back edge in the loop over rounds.
 */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/optimize.h"
#include "ir/shape.h"
#include "ir/trips.h"
#include "normalize/passes.h"
#include "normalize/rounds.h"
#include "normalize/routines.h"

enum { BUDGET };

/* A quarter of a second at 250 MHz. */
enum { FULL_BUDGET = 4000000, LARGEST_CHARGE = 1 << 24 };

static uint32_t cost_of(const IrInstr *instr)
{
    switch (instr->op) {
    case IR_PHI: return 0;
    case IR_TMU_REQUEST: return instr->src[0]->uniform ? 16 : 96;
    case IR_STREAM_SEEK: return 16;
    case IR_VDW:
    case IR_VDR: return 128;
    case IR_LOCK: return 512;
    case IR_CALL: return instr->imm == ROUTINE_SYNC ? 16 : 512;
    default: return 1;
    }
}

static void charge(IrBuilder *b, IrValue amount)
{
    ir_set(b, BUDGET, ir_op2(b, IR_SUB, ir_get(b, BUDGET, IR_WORD), amount));
}

/* A counter that all lanes share tells afterwards how often the loop ran, at no cost inside it. */
static bool charge_after_loop(IrFunction *fn, const IrLoop *loop, uint32_t cost)
{
    IrBlock *latch = ir_latch(loop);
    IR_EACH_PHI (phi, loop->header) {
        IrValue next = phi->src[1];
        if (latch->succ_count != 2 || !phi->uniform || next->op != IR_ADD || next->src[0] != phi ||
            next->src[1]->op != IR_CONST)
            continue;
        bool falls = (int32_t)next->src[1]->imm < 0;
        uint32_t step = falls ? -next->src[1]->imm : next->src[1]->imm;
        if (step > 4096 || !step)
            continue;
        IrBlock *exit = ir_split_edge(fn, latch, ir_after_latch(loop));
        IrBuilder b = ir_before(fn, exit->last);
        IrValue moved = falls ? ir_op2(&b, IR_SUB, phi->src[0], next) : ir_op2(&b, IR_SUB, next, phi->src[0]);
        int shift = __builtin_clz(step) - __builtin_clz(cost + cost / 2);
        charge(&b, ir_opi(&b, shift < 0 ? IR_SHR : IR_SHL, moved, (uint32_t)abs(shift)));
        return true;
    }
    return false;
}

static void charge_loops(IrFunction *fn)
{
    uint32_t *costs = ARENA_NEW(fn->arena, uint32_t, fn->blocks.count);
    IR_EACH_BLOCK (block, fn) {
        uint32_t cost = 0;
        IR_EACH_INSTR (instr, block)
            cost += cost_of(instr);
        IrBuilder b = ir_before(fn, block->last);
        if (block->loop && block->cold && cost > 16)
            charge(&b, ir_const(fn, cost));
        else if (block->loop && costs[block->loop->header->index] < LARGEST_CHARGE)
            costs[block->loop->header->index] += cost;
    }
    VEC_EACH (each, fn->loops) {
        const IrLoop *loop = *each;
        uint32_t cost = costs[loop->header->index] + 1;
        IrBuilder b = ir_before(fn, ir_latch(loop)->last);
        if (!loop->parent || !charge_after_loop(fn, loop, cost))
            charge(&b, ir_const(fn, cost));
    }
}

/* A team must stop as one. */
static void agree_to_stop(IrBuilder *b, const VariantRules *rules, IrValue rounds)
{
    IrValue others = ir_opi(b, IR_ADD, team_size(b, rules), UINT32_MAX), zero = ir_const(b->fn, 0);
    IrIf matters = ir_if(b, IR_BRANCH, ir_op2(b, IR_SLT, zero, ir_op2(b, IR_MIN, others, rounds)), false);
    IrValue budget = ir_get(b, BUDGET, IR_WORD);
    IrValue stops = team_vote(b, rules, ir_opi(b, IR_SLT, budget, 1), rounds, VOTES_TO_STOP);
    ir_set(b, BUDGET, ir_select(b, stops, zero, budget));
    ir_end_if(b, &matters);
}

/* The usual way round tests rounds and budget at once; the old test then tells which of them ran out. */
static void add_suspension(IrFunction *fn, const VariantRules *rules, IrInstr *counter, IrInstr *old_test)
{
    IrBlock *header = counter->block;
    IrValue rounds = counter->src[1];
    IrBuilder b = ir_before(fn, old_test);
    if (variant_team_size(rules) != 1)
        agree_to_stop(&b, rules, rounds);
    IrValue least = ir_op2(&b, IR_MIN, rounds, ir_get(&b, BUDGET, IR_WORD));
    IrValue goes_on = ir_op2(&b, IR_SLT, ir_const(fn, 0), least);
    IrBlock *which = ir_split_block(fn, old_test);
    b.before = NULL;
    ir_branch(&b, IR_BRANCH, goes_on, header, which);
    IR_EACH_PHI (phi, header)
        phi->src[2] = phi->src[1];

    IrBlock *pause = ir_split_edge(fn, which, header);
    pause->cold = true;
    b = ir_before(fn, pause->last);
    ir_leaf(&b, IR_CALL, ROUTINE_SUSPEND);
    ir_set(&b, BUDGET, ir_input(&b, INPUT_BUDGET, 0));
    /* Tested again here, so that the first test's flags need not be kept. */
    b = ir_before(fn, old_test);
    old_test->src[0] = IR_EMIT(&b, IR_SLT, 0, ir_const(fn, 0), rounds);
    if (which->succ[0] != pause)
        old_test->src[0] = ir_op1(&b, IR_BNOT, old_test->src[0]);
}

static void meter(IrFunction *fn, const VariantRules *rules, IrInstr *counter)
{
    ir_find_shapes(fn);
    IrInstr *test = ir_latch(counter->block->loop)->last;
    IrBuilder b = ir_before(fn, fn->blocks.items[0]->last);
    ir_set(&b, BUDGET, ir_input(&b, INPUT_BUDGET, 0));
    charge_loops(fn);
    add_suspension(fn, rules, counter, test);
    ir_promote_variables(fn);
    ir_clean_up(fn);
}

void meter_work(IrFunction *fn, Lowering *lowering)
{
    ir_normalize_loops(fn);
    IrInstr *counter = rounds_counter(fn);
    lowering->rules.budget = FULL_BUDGET;
    if (counter)
        meter(fn, &lowering->rules, counter);
}
