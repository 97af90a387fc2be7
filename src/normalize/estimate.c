#include "normalize/estimate.h"

#include "ir/cfg.h"
#include "ir/range.h"
#include "normalize/dma.h"

enum { LOAD_LATENCY = 100, DMA_LATENCY = 70, ROUTINE_CLOCKS = 250, SYNC_CLOCKS = 120 };
enum {
    TMU_TURN = 16,
    QPUS_PER_TMU = 3,
    /* 2, and more for their misses, which all queue at one port */ SCATTER_CLOCKS = 200,
    DEEPEST_WEIGHTED = 8
};

typedef struct {
    uint64_t waits, tmu, engine;
} Clocks;

static void add_instruction(Clocks *clocks, const IrInstr *instr)
{
    bool is_sync = instr->op == IR_CALL && instr->imm == ROUTINE_SYNC;
    switch (instr->op) {
    case IR_TMU_REQUEST: clocks->tmu += TMU_TURN; break;
    case IR_VDW: clocks->engine += dma_store_clocks(instr); /* fall through */
    case IR_VDR: clocks->waits += DMA_LATENCY; break;
    case IR_CALL:
        clocks->waits += is_sync ? SYNC_CLOCKS : ROUTINE_CLOCKS;
        clocks->engine += is_sync ? 0 : SCATTER_CLOCKS;
        break;
    default: break;
    }
}

Estimate estimate_time(const IrFunction *fn)
{
    Estimate estimate = {0};
    Clocks total = {0};
    IR_EACH_BLOCK (block, fn) {
        Clocks clocks = {0};
        bool has_waited = false;
        IR_EACH_INSTR (instr, block) {
            add_instruction(&clocks, instr);
            has_waited |= instr->op == IR_TMU_RECEIVE && clocks.tmu;
            estimate.instructions += !block->cold && instr->op != IR_PHI;
        }
        uint64_t weight = block->cold ? 0 : 1ULL << 3 * min_u32(ir_loop_depth(block), DEEPEST_WEIGHTED);
        total.waits += weight * (clocks.waits + (has_waited ? LOAD_LATENCY : 0) + clocks.tmu / 2);
        total.tmu += weight * clocks.tmu * QPUS_PER_TMU;
        total.engine += weight * clocks.engine * VARIANT_QPUS;
    }
    VEC_EACH (loop, fn->loops)
        estimate.has_divergent_loop |=
            (*loop)->parent && fn->blocks.items[(*loop)->end - 1]->last->op == IR_BRANCH_ANY;
    estimate.waits = total.waits;
    estimate.shared = total.tmu > total.engine ? total.tmu : total.engine;
    return estimate;
}
