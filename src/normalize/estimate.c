#include "normalize/estimate.h"

#include "ir/cfg.h"
#include "ir/trips.h"
#include "normalize/dma.h"

enum { LOAD_LATENCY = 100, DMA_LATENCY = 70, ROUTINE_CLOCKS = 250, SYNC_CLOCKS = 120, SCATTER_CLOCKS = 200 };
enum {
    LOCKED_CLOCKS = 80,
    TMU_TURN = 16,
    QPUS_PER_TMU = 3, /* 2, and more for their misses, which all queue at one port */
    USUAL_TRIPS = 32,
};

typedef struct {
    uint64_t instructions, waits, tmu, engine, mutex;
} Clocks;

static Clocks clocks_of(const IrBlock *block)
{
    Clocks clocks = {0};
    bool waits_for_load = false;
    IR_EACH_INSTR (instr, block) {
        bool is_sync = instr->op == IR_CALL && instr->imm == ROUTINE_SYNC;
        clocks.instructions += instr->op != IR_PHI;
        switch (instr->op) {
        case IR_TMU_REQUEST: clocks.tmu += TMU_TURN; break;
        case IR_LOCK: clocks.mutex += LOCKED_CLOCKS; break;
        case IR_TMU_RECEIVE: waits_for_load |= clocks.tmu != 0; break;
        case IR_VDW: clocks.engine += dma_store_clocks(instr); /* fall through */
        case IR_VDR: clocks.waits += DMA_LATENCY; break;
        case IR_CALL:
            clocks.waits += is_sync ? SYNC_CLOCKS : ROUTINE_CLOCKS;
            clocks.engine += is_sync ? 0 : SCATTER_CLOCKS;
            break;
        default: break;
        }
    }
    clocks.waits += (waits_for_load ? LOAD_LATENCY : 0) + clocks.tmu / 2;
    return clocks;
}

/* How often the block runs in a round. */
static uint64_t runs_of(const IrBlock *block)
{
    uint64_t runs = block->loop && !block->cold;
    for (const IrLoop *loop = block->loop; loop && loop->parent; loop = loop->parent) {
        const IrInstr *counter = ir_countdown_of(loop);
        bool is_known = counter && counter->src[0]->op == IR_CONST;
        runs *= loop->depth > IR_DEEPEST_WEIGHED_LOOP ? 1
                : is_known                            ? min_u32(counter->src[0]->imm, 2 * USUAL_TRIPS)
                                                      : USUAL_TRIPS;
    }
    return runs;
}

Estimate estimate_time(const IrFunction *fn)
{
    Estimate estimate = {0};
    uint64_t tmu = 0, engine = 0, mutex = 0;
    IR_EACH_BLOCK (block, fn) {
        Clocks clocks = clocks_of(block);
        uint64_t runs = runs_of(block);
        estimate.operations += runs * clocks.instructions;
        estimate.weighted_operations += ir_frequency(block) * clocks.instructions;
        estimate.size += block->cold ? 0 : (uint32_t)clocks.instructions;
        estimate.waits += runs * clocks.waits;
        tmu += runs * clocks.tmu * QPUS_PER_TMU;
        engine += runs * clocks.engine * VARIANT_QPUS;
        mutex += runs * clocks.mutex * VARIANT_QPUS;
    }
    VEC_EACH (loop, fn->loops)
        estimate.has_divergent_loop |= (*loop)->parent && ir_latch(*loop)->last->op == IR_BRANCH_ANY;
    estimate.shared = (tmu > engine ? tmu : engine) + mutex;
    return estimate;
}
