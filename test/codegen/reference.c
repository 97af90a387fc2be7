/* Interprets a lowered program, with ir_fold for its arithmetic. */
#include "test/codegen/programs.h"

#include "ir/simplify.h"

#include <string.h>

typedef struct {
    uint32_t lane[IR_LANES];
} Vector;

typedef struct {
    const uint32_t *arguments, *in;
    uint32_t *out;
    Vector *values, row, queues[2][4];
    uint32_t requested[2], received[2], stream;
} Reference;

static uint32_t lane_of(const Reference *r, IrValue value, uint32_t lane)
{
    return value->op == IR_CONST ? value->imm : r->values[value->id].lane[lane % IR_LANES];
}

static uint32_t fetch(const Reference *r, uint32_t address)
{
    return r->in[(address - r->arguments[ARGUMENT_IN]) / 4];
}

static uint32_t run_lane(Reference *r, const IrInstr *instr, uint32_t i)
{
    uint32_t src[4] = {0}, result = 0;
    for (uint32_t k = 0; k < instr->src_count; k++)
        src[k] = lane_of(r, instr->src[k], i);
    switch (instr->op) {
    case IR_INPUT: return r->arguments[instr->imm];
    case IR_LANE: return i;
    case IR_VPM_ROW: return FIRST_VPM_ROW;
    case IR_SELECT: return src[0] ? src[1] : src[2];
    case IR_ROTATE: return lane_of(r, instr->src[0], i - src[1]);
    case IR_BROADCAST: return lane_of(r, instr->src[0], src[1]);
    case IR_EXP2: /* of a small whole number */
        ir_fold(IR_FTOI, src[0], 0, &result);
        return (127 + result) << 23;
    case IR_CALL: return src[2] - src[3];
    case IR_TMU_REQUEST:
        return r->queues[instr->imm][r->requested[instr->imm] % 4].lane[i] = fetch(r, src[0]);
    case IR_TMU_RECEIVE: return r->queues[instr->imm][r->received[instr->imm] % 4].lane[i];
    case IR_STREAM_SEEK: return r->stream = src[0];
    case IR_STREAM_NEXT: return fetch(r, r->stream);
    case IR_VPM_WRITE: return r->row.lane[i] = src[1];
    case IR_VPM_READ: return r->row.lane[i];
    case IR_VDR: return r->row.lane[i] = fetch(r, src[1] + 4 * i);
    case IR_VDW: return r->out[(src[1] - r->arguments[ARGUMENT_OUT]) / 4 + i] = r->row.lane[i];
    case IR_BRANCH:
    case IR_BRANCH_ANY: return src[0];
    default:
        if (ir_is(instr, IR_PURE) && !ir_fold(instr->op, src[0], src[1], &result))
            UNREACHABLE("the programs use only exact operations");
        return result;
    }
}

static void run_instr(Reference *r, const IrInstr *instr)
{
    for (uint32_t i = 0; i < IR_LANES; i++)
        r->values[instr->id].lane[i] = run_lane(r, instr, i);
    r->stream += instr->op == IR_STREAM_NEXT ? 4 : 0;
    if (instr->op == IR_TMU_REQUEST)
        r->requested[instr->imm]++;
    if (instr->op == IR_TMU_RECEIVE)
        r->received[instr->imm]++;
}

void run_reference(const IrFunction *fn, const uint32_t *arguments, const uint32_t *in, uint32_t *out)
{
    Arena arena = {0};
    Reference r = {
        .arguments = arguments, .in = in, .out = out, .values = ARENA_NEW(&arena, Vector, fn->value_count)};
    Vector *incoming = ARENA_NEW(&arena, Vector, fn->value_count), none = {{0}};
    for (const IrBlock *block = fn->blocks.items[0], *from = NULL; block;) {
        IR_EACH_PHI (phi, block)
            for (uint32_t i = 0; i < IR_LANES; i++)
                incoming[phi->id].lane[i] = lane_of(&r, phi->src[ir_pred_index(block, from)], i);
        IR_EACH_INSTR (instr, block) {
            if (instr->op == IR_PHI)
                r.values[instr->id] = incoming[instr->id];
            else
                run_instr(&r, instr);
        }
        from = block;
        block = from->succ[from->succ_count == 2 && !memcmp(&r.values[from->last->id], &none, sizeof none)];
    }
    arena_free(&arena);
}
