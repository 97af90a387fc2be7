#include "test/ir/interpreter.h"

#include "ir/simplify.h"
#include "normalize/atomics.h"

#include <string.h>

enum { MOST_STEPS = 1000000, QUEUE_DEPTH = 8, PRIVATE_WORDS = 64 };

typedef struct {
    uint32_t lane[IR_LANES];
} Vector;

typedef struct {
    Vector waiting[QUEUE_DEPTH];
    uint32_t requested, received;
} Tmu;

typedef struct {
    Machine *machine;
    IrBuilder folder; /* in a function of its own; sees only constants */
    Vector *values, *incoming;
    uint32_t first_lane, end_lane, stream;
    uint32_t private_words[IR_LANES][PRIVATE_WORDS];
    Tmu tmu[2];
    const char *fault;
} Run;

static const char divided[] = "a branch divides the lanes";

static uint32_t word_of(const Run *run, const IrInstr *value, uint32_t lane)
{
    if (value->op == IR_UNDEF)
        return value->type == IR_BOOL ? lane & 1 : 0xdeadbeef + lane;
    return value->op == IR_CONST ? value->imm : run->values[value->id].lane[lane % IR_LANES];
}

static uint32_t *global_word(const Run *run, uint32_t address)
{
    return &run->machine->global[address / 4 % MACHINE_WORDS];
}

static uint32_t *memory_word(Run *run, IrSpace space, uint32_t address, uint32_t lane)
{
    if (space == IR_PRIVATE)
        return &run->private_words[lane][address / 4 % PRIVATE_WORDS];
    return space == IR_LOCAL ? &run->machine->local[address / 4 % MACHINE_WORDS] : global_word(run, address);
}

static uint8_t *memory_byte(Run *run, const IrInstr *access, uint32_t offset, uint32_t lane)
{
    uint32_t address = word_of(run, access->src[0], lane);
    if (access->access.unaligned)
        address &= ~3U;
    if (address % access->access.bytes)
        run->fault = "an access is misaligned";
    return (uint8_t *)memory_word(run, access->access.space, address + offset, lane) + (address + offset) % 4;
}

static uint32_t load(Run *run, const IrInstr *access, uint32_t element, uint32_t lane)
{
    if (!word_of(run, ir_mask_of(access), lane))
        return 0xbad0 + lane;
    uint32_t value = 0;
    memcpy(&value, memory_byte(run, access, 4 * element, lane), access->access.bytes);
    return value;
}

static uint32_t access_memory(Run *run, const IrInstr *instr, uint32_t lane)
{
    uint32_t old = load(run, instr, 0, lane);
    if (instr->op == IR_LOAD || !word_of(run, ir_mask_of(instr), lane))
        return old;
    if (instr->op == IR_ATOMIC) {
        IrFunction *fn = run->folder.fn;
        IrValue before = ir_const(fn, old), operand = ir_const(fn, word_of(run, instr->src[1], lane));
        IrValue expected = ir_const(fn, word_of(run, instr->src[2], lane));
        IrValue after = atomic_apply(&run->folder, instr->imm, before, operand, expected);
        memcpy(memory_byte(run, instr, 0, lane), &after->imm, sizeof after->imm);
        return old;
    }
    uint32_t elements = instr->access.elements ? instr->access.elements : instr->src_count - 2;
    for (uint32_t i = 0; i < elements * instr->access.bytes; i++)
        *memory_byte(run, instr, i, lane) = (uint8_t)(word_of(run, instr->src[1 + i / 4], lane) >> i % 4 * 8);
    return old;
}

static uint32_t input(const Run *run, uint32_t kind, uint32_t index)
{
    if (kind == INPUT_ARGUMENT)
        return run->machine->arguments[index % MACHINE_ARGUMENTS];
    if (kind == INPUT_GLOBAL_SIZE || kind == INPUT_LOCAL_SIZE)
        return index ? 1 : IR_LANES;
    return kind == INPUT_NUM_GROUPS || kind == INPUT_WORK_DIM || kind == INPUT_ROUNDS;
}

/* To 13 bits, as the hardware is far from exact. */
static uint32_t reciprocal(uint32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    number = 1 / number;
    memcpy(&bits, &number, sizeof bits);
    return bits & ~0x3ffU;
}

static uint32_t evaluate(Run *run, const IrInstr *instr, uint32_t lane)
{
    uint32_t x = instr->src_count > 0 ? word_of(run, instr->src[0], lane) : 0;
    uint32_t y = instr->src_count > 1 ? word_of(run, instr->src[1], lane) : x, result = 0xbad;
    Tmu *tmu = &run->tmu[instr->imm & 1];
    switch (instr->op) {
    case IR_INPUT: return input(run, ir_input_kind(instr), ir_input_index(instr));
    case IR_LANE: return lane;
    case IR_GLOBAL_ID:
    case IR_LOCAL_ID: return instr->imm ? 0 : lane;
    case IR_GROUP_ID:
    case IR_VECTOR:
    case IR_STREAM_SEEK: return 0;
    case IR_SELECT: return x ? y : word_of(run, instr->src[2], lane);
    case IR_ROTATE: return word_of(run, instr->src[0], lane - y);
    case IR_BROADCAST: return word_of(run, instr->src[0], y);
    case IR_LOADED: return load(run, instr->src[0], instr->imm, lane);
    case IR_RECIP: return reciprocal(x);
    case IR_TMU_REQUEST: return tmu->waiting[tmu->requested % QUEUE_DEPTH].lane[lane] = *global_word(run, x);
    case IR_TMU_RECEIVE: return tmu->waiting[tmu->received % QUEUE_DEPTH].lane[lane];
    case IR_STREAM_NEXT: return *global_word(run, run->stream);
    default:
        if (ir_is(instr, IR_MEMORY))
            return access_memory(run, instr, lane);
        if (!ir_is(instr, IR_PURE) || (!ir_fold(instr->op, x, y, &result) && instr->op != IR_FTOI))
            run->fault = "an operation is beyond the interpreter";
        return result;
    }
}

static void execute(Run *run, const IrInstr *instr)
{
    for (uint32_t lane = run->first_lane; lane < run->end_lane; lane++)
        run->values[instr->id].lane[lane] = evaluate(run, instr, lane);
    Tmu *tmu = &run->tmu[instr->imm & 1];
    tmu->requested += instr->op == IR_TMU_REQUEST;
    tmu->received += instr->op == IR_TMU_RECEIVE;
    if (tmu->requested - tmu->received > QUEUE_DEPTH)
        run->fault = "a TMU's queue overflows or is empty";
    if (instr->op == IR_STREAM_SEEK)
        run->stream = word_of(run, instr->src[0], run->first_lane);
    run->stream += instr->op == IR_STREAM_NEXT ? 4 : 0;
}

static const IrBlock *successor(Run *run, const IrBlock *block)
{
    if (block->succ_count < 2)
        return block->succ_count ? block->succ[0] : NULL;
    uint32_t taken = 0;
    for (uint32_t lane = run->first_lane; lane < run->end_lane; lane++)
        taken += word_of(run, block->last->src[0], lane);
    if (block->last->op == IR_BRANCH && taken % (run->end_lane - run->first_lane))
        run->fault = divided;
    return block->succ[!taken];
}

static const char *run_lanes(Run *run, const IrFunction *fn, uint32_t first_lane, uint32_t end_lane)
{
    run->first_lane = first_lane;
    run->end_lane = end_lane;
    run->fault = NULL;
    const IrBlock *block = fn->blocks.items[0], *from = NULL;
    for (uint32_t steps = 0; block && !run->fault; from = block, block = successor(run, block)) {
        if (++steps > MOST_STEPS)
            return "it does not end";
        IR_EACH_PHI (phi, block)
            for (uint32_t lane = first_lane; lane < end_lane; lane++)
                run->incoming[phi->id].lane[lane] = word_of(run, phi->src[ir_pred_index(block, from)], lane);
        IR_EACH_INSTR (instr, block) {
            if (instr->op == IR_PHI)
                run->values[instr->id] = run->incoming[instr->id];
            else if (!ir_is(instr, IR_ENDS))
                execute(run, instr);
        }
    }
    return run->fault;
}

const char *interpret(const IrFunction *fn, Machine *machine)
{
    Arena arena = {0};
    Run *run = ARENA_NEW(&arena, Run, 1);
    run->machine = machine;
    run->folder.fn = ir_new_function(&arena, "folder");
    run->values = ARENA_NEW(&arena, Vector, fn->value_count);
    run->incoming = ARENA_NEW(&arena, Vector, fn->value_count);
    Machine start = *machine;
    const char *fault = run_lanes(run, fn, 0, IR_LANES);
    if (fault == divided) {
        *machine = start;
        fault = NULL;
        for (uint32_t lane = 0; !fault && lane < IR_LANES; lane++)
            fault = run_lanes(run, fn, lane, lane + 1);
    }
    arena_free(&arena);
    return fault;
}
