/* Instruction selection: turns each IR instruction into QPU operations, in the same order.
 *
 * A value with one use is computed by its user where that saves a move: straight into a peripheral's address,
 * or under a select's condition. Constants that are no small immediate become values without a definition.
 */
#include "codegen/phases.h"
#include "codegen/selector.h"

#include "ir/cfg.h"
#include "ir/simplify.h"
#include "normalize/routines.h"

MachineOp *select_emit(Selector *s, MachineOp op)
{
    op.at = s->at;
    if (op.sets_flags)
        s->in_flags = NULL;
    VEC_PUSH(s->fn->arena, s->block->ops, op);
    return machine_end(s->block);
}

uint32_t select_value(Selector *s, IrValue value)
{
    Selected *selected = &s->of[value->id];
    if (!selected->value) {
        selected->value = machine_new_value(s->fn, value->uniform);
        s->fn->values.items[selected->value].is_constant = value->op == IR_CONST;
        s->fn->values.items[selected->value].constant = value->imm;
    }
    return selected->value;
}

static uint32_t constant_bits(IrValue value)
{
    return value->type == IR_BOOL ? 0 - value->imm : value->imm;
}

static Operand unpacking_operand(Selector *s, IrValue value)
{
    IrValue whole;
    QpuUnpack mode = extracted_part(value, &whole);
    Operand operand = select_in_register(s, select_operand(s, whole));
    operand.unpack = (uint8_t)mode;
    return operand;
}

Operand select_operand(Selector *s, IrValue value)
{
    switch (value->op) {
    case IR_UNDEF: return small_operand(0);
    case IR_LANE: return port_operand(OPERAND_PORT_A, QPU_READ_NUMBER);
    case IR_VPM_ROW: return port_operand(OPERAND_PORT_B, ROUTINE_VPM_ROW_B);
    case IR_CONST:
        if (qpu_small_immediate_code(constant_bits(value)) >= 0)
            return small_operand(constant_bits(value));
        break;
    default: break;
    }
    return s->of[value->id].unpacked ? unpacking_operand(s, value) : value_operand(select_value(s, value));
}

Operand select_in_register(Selector *s, Operand operand)
{
    if (operand.kind == OPERAND_VALUE && !operand.unpack)
        return operand;
    MachineOp *move = select_emit(s, machine_move(operand));
    move->dst = machine_new_value(s->fn, operand.kind == OPERAND_SMALL || operand.kind == OPERAND_PORT_B);
    return value_operand(move->dst);
}

MachineOp select_alu(Selector *s, QpuOp op, Operand a, Operand b)
{
    /* A float operation would unpack a colour or a half-precision number. */
    if (qpu_op_info[op].traits & QPU_FLOAT_IN) {
        a = a.unpack ? select_in_register(s, a) : a;
        b = b.unpack ? select_in_register(s, b) : b;
    }
    if (!same_operand(a, b)) {
        if (fixed_port(a) & fixed_port(b) || (b.unpack && operand_is(a, b.n)))
            b = select_in_register(s, b);
        else if (a.unpack && operand_is(b, a.n))
            a = select_in_register(s, a);
    }
    return machine_alu(op, a, b);
}

static bool is_small(uint32_t bits)
{
    return qpu_small_immediate_code(bits) >= 0;
}

static MachineOp compute_plainly(Selector *s, IrValue value)
{
    QpuOp op = ir_qpu_op[value->op];
    Operand a = select_operand(s, value->src[0]);
    if (value->src_count == 1)
        return select_alu(s, op, a, (Operand){0});
    IrValue second = value->src[1];
    if (second->op == IR_CONST) {
        uint32_t bits = second->imm;
        if (op >= QPU_SHR && op <= QPU_SHL)
            return select_alu(s, op, a, small_operand((bits & 15) - (bits & 16)));
        if ((op == QPU_ADD || op == QPU_SUB) && !is_small(bits) && is_small(0 - bits))
            return select_alu(s, op == QPU_ADD ? QPU_SUB : QPU_ADD, a, small_operand(0 - bits));
        if ((op == QPU_FADD || op == QPU_FSUB) && !is_small(bits) && is_small(bits ^ 1U << 31))
            return select_alu(s, op == QPU_FADD ? QPU_FSUB : QPU_FADD, a, small_operand(bits ^ 1U << 31));
    }
    return select_alu(s, op, a, select_operand(s, second));
}

static MachineOp compute(Selector *s, IrValue value)
{
    IrValue whole;
    if (extracted_part(value, &whole) && whole != value->src[0])
        return machine_move(unpacking_operand(s, value));
    MachineOp op = compute_plainly(s, value);
    if (value->src_count == 2)
        offer_to_mul_alu(&op, value);
    if (value->op == IR_SHL && ir_is_const(value->src[1], 1) && !op.mul_op)
        return machine_alu(QPU_ADD, op.src[0], op.src[0]);
    return op;
}

MachineOp select_source(Selector *s, IrValue value)
{
    return s->of[value->id].fused ? compute(s, value) : machine_move(select_operand(s, value));
}

static void define(Selector *s, IrValue value, MachineOp op)
{
    op.dst = select_value(s, value);
    select_emit(s, op);
}

static void select_arithmetic(Selector *s, IrValue value)
{
    MachineOp op = compute(s, value);
    MachineOp *twin = select_recent_twin(s, &op);
    if (twin && !twin->dst && !twin->port)
        twin->dst = select_value(s, value);
    else
        define(s, value, op);
}

static MachineOp *write_port(Selector *s, QpuWritePort port, unsigned side, IrValue value)
{
    return select_emit(s, machine_to_port(select_source(s, value), port, side));
}

/* Rotates by `count`, or against it. */
static MachineOp rotation(Selector *s, IrValue value, IrValue count, bool backward)
{
    Operand source = select_operand(s, value);
    if (count->op == IR_CONST && !(count->imm % QPU_LANES))
        return machine_move(source);
    MachineOp op = machine_alu(QPU_V8MIN, select_in_register(s, source), (Operand){0});
    op.rotation = QPU_ROTATE_BY_R5;
    if (count->op == IR_CONST) {
        op.rotation = (uint8_t)(op.rotation + (backward ? 0 - count->imm : count->imm) % QPU_LANES);
        return op;
    }
    if (s->rotation_count == count && s->rotation_is_backward == backward) {
        op.src[1] = value_operand(s->rotation_value);
        return op;
    }
    Operand lanes = select_operand(s, count);
    MachineOp *to_r5 = select_emit(
        s, machine_to_port(backward ? select_alu(s, QPU_SUB, small_operand(0), lanes) : machine_move(lanes),
                           QPU_WRITE_R5, IN_B));
    to_r5->dst = s->rotation_value = machine_new_value(s->fn, true);
    s->rotation_count = count;
    s->rotation_is_backward = backward;
    op.src[1] = value_operand(to_r5->dst);
    return op;
}

static void select_vdr(Selector *s, IrValue vdr)
{
    /* A reload from RAM between the two would replace the setup. */
    Operand address = select_operand(s, vdr->src[1]);
    MachineOp *setup = write_port(s, QPU_WRITE_SETUP, IN_A, vdr->src[0]);
    if (address.kind == OPERAND_VALUE)
        setup->src[OPERAND_HELD] = address;
    write_port(s, QPU_WRITE_DMA_ADDRESS, IN_A, vdr->src[1]);
}

static void select_call(Selector *s, IrValue call)
{
    MachineOp op = {.kind = OP_CALL, .imm = call->imm};
    assert(call->src_count <= OPERAND_COUNT && "a call passes at most four words");
    for (uint32_t i = 0; i < call->src_count; i++) {
        if (call->src[i]->op == IR_UNDEF)
            continue;
        Operand argument = select_in_register(s, select_operand(s, call->src[i]));
        if (machine_uses(&op, argument.n)) {
            MachineOp *copy = select_emit(s, machine_move(argument));
            argument.n = copy->dst = machine_new_value(s->fn, false);
        }
        op.src[i] = argument;
    }
    select_emit(s, op);
}

static void select_branch(Selector *s, IrValue branch)
{
    QpuCond cond = select_flags(s, branch->src[0]);
    uint32_t flag = (cond - QPU_IF_Z) / 2;
    select_emit(s, (MachineOp){.kind = OP_BRANCH, .imm = QPU_BR_ANY_Z + 4 * flag + (cond & 1)});
}

static void select_peripheral(Selector *s, IrValue instr)
{
    IrValue *src = instr->src;
    switch (instr->op) {
    case IR_TMU_REQUEST: write_port(s, instr->imm ? QPU_WRITE_TMU1 : QPU_WRITE_TMU0, IN_FILES, src[0]); break;
    case IR_TMU_RECEIVE: define(s, instr, (MachineOp){.kind = OP_RECEIVE, .imm = instr->imm}); break;
    case IR_STREAM_SEEK: write_port(s, QPU_WRITE_UNIFORM_ADDRESS, IN_FILES, src[0]); break;
    case IR_STREAM_NEXT:
        define(s, instr, machine_move(port_operand(OPERAND_PORT_ANY, QPU_READ_UNIFORM)));
        break;
    case IR_VPM_WRITE:
        write_port(s, QPU_WRITE_SETUP, IN_B, src[0]);
        for (uint32_t i = 1; i < instr->src_count; i++)
            write_port(s, QPU_WRITE_VPM, IN_FILES, src[i]);
        break;
    case IR_VPM_READ:
        write_port(s, QPU_WRITE_SETUP, IN_A, src[0]);
        define(s, instr, machine_move(port_operand(OPERAND_PORT_ANY, QPU_READ_VPM)));
        break;
    case IR_VDW_STRIDE: write_port(s, QPU_WRITE_SETUP, IN_B, src[0]); break;
    case IR_VDW:
        write_port(s, QPU_WRITE_SETUP, IN_B, src[0]);
        write_port(s, QPU_WRITE_DMA_ADDRESS, IN_B, src[1]);
        break;
    case IR_VDR: select_vdr(s, instr); break;
    case IR_VDW_WAIT:
        select_emit(s, machine_wait(OPERAND_PORT_B))->publishes = instr->imm == IR_WAIT_PUBLISHES;
        break;
    case IR_VDR_WAIT: select_emit(s, machine_wait(OPERAND_PORT_A)); break;
    case IR_LOCK: select_emit(s, machine_move(port_operand(OPERAND_PORT_ANY, QPU_READ_MUTEX))); break;
    case IR_UNLOCK: write_port(s, QPU_WRITE_MUTEX, IN_FILES, ir_const(s->fn->ir, 0)); break;
    default: UNREACHABLE("an operation that should have been lowered");
    }
}

static void select_phi(Selector *s, IrValue phi)
{
    MachinePhi made = {select_value(s, phi), ARENA_NEW(s->fn->arena, Operand, phi->src_count)};
    VEC_PUSH(s->fn->arena, s->block->phis, made);
}

/* Gives the successor's phis their operands for the edge from this block. */
static void feed_phis(Selector *s, const IrBlock *succ)
{
    MachinePhi *made = machine_block(s->fn, succ)->phis.items;
    IR_EACH_PHI (phi, succ) {
        IrValue value = phi->src[s->block->pred_index];
        Operand *operand = &made++->src[s->block->pred_index];
        if (value->op == IR_CONST)
            *operand = (Operand){.kind = OPERAND_CONSTANT, .n = constant_bits(value)};
        else if (value->op != IR_UNDEF)
            *operand = select_in_register(s, select_operand(s, value));
    }
}

static void select_instr(Selector *s, IrValue instr)
{
    IrValue *src = instr->src;
    switch (instr->op) {
    case IR_PHI:
    case IR_LANE:
    case IR_VPM_ROW: break;
    case IR_INPUT:
        VEC_PUSH(s->fn->arena, s->fn->inputs, instr->imm);
        define(s, instr, machine_move(port_operand(OPERAND_PORT_ANY, QPU_READ_UNIFORM)));
        break;
    case IR_RECIP:
    case IR_RSQRT:
    case IR_EXP2:
    case IR_LOG2:
        define(s, instr,
               machine_to_port(select_source(s, src[0]), QPU_WRITE_RECIP + (instr->op - IR_RECIP), IN_FILES));
        break;
    case IR_ROTATE: define(s, instr, rotation(s, src[0], src[1], false)); break;
    case IR_BROADCAST:
        define(s, instr, machine_to_port(rotation(s, src[0], src[1], true), QPU_WRITE_R5, IN_B));
        s->rotation_count = NULL;
        break;
    case IR_SELECT: select_choice(s, instr); break;
    case IR_CALL: select_call(s, instr); break;
    case IR_JUMP:
        feed_phis(s, instr->block->succ[0]);
        if (!instr->prev || instr->prev->op != IR_CALL)
            select_emit(s, (MachineOp){.kind = OP_JUMP});
        break;
    case IR_BRANCH:
    case IR_BRANCH_ANY: select_branch(s, instr); break;
    case IR_RETURN: select_emit(s, (MachineOp){.kind = OP_RETURN}); break;
    default:
        if (instr->type == IR_BOOL)
            select_truth_word(s, instr);
        else if (!ir_qpu_op[instr->op])
            select_peripheral(s, instr);
        else if (!s->of[instr->id].fused && !s->of[instr->id].unpacked)
            select_arithmetic(s, instr);
    }
}

bool select_fuse(Selector *s, IrValue value, IrValue user)
{
    Selected *selected = &s->of[value->id];
    return selected->fused = ir_qpu_op[value->op] && !selected->unpacked && selected->uses == 1 &&
                             value->block == user->block;
}

static void fuse_operands(Selector *s, IrValue instr)
{
    if (instr->op == IR_SELECT) {
        if (!select_fuse(s, instr->src[1], instr))
            select_fuse(s, instr->src[2], instr);
    } else if (instr->op == IR_VDR) {
        select_fuse(s, instr->src[0], instr);
    } else if ((instr->op >= IR_RECIP && instr->op <= IR_LOG2) ||
               (instr->op >= IR_TMU_REQUEST && instr->op < IR_CALL)) {
        for (uint32_t i = 0; i < instr->src_count; i++)
            select_fuse(s, instr->src[i], instr);
    }
}

/* Each user needs port A and a cycle's wait, so it pays only for a few. */
static bool unpacks_in_users(const Selector *s, IrValue value)
{
    enum { MOST_USERS = 3 };
    IrValue whole;
    const Selected *selected = &s->of[value->id];
    if (!extracted_part(value, &whole))
        return false;
    /* Its other users will want it in an accumulator. */
    bool is_busy = whole->block == value->block && ir_qpu_op[whole->op] && s->of[whole->id].uses > 1;
    return whole->block && !selected->used_outside && selected->uses <= MOST_USERS &&
           !s->of[whole->id].unpacked && (whole != value->src[0] || (selected->uses == 1 && !is_busy));
}

static void survey(Selector *s)
{
    IR_EACH_BLOCK (block, s->fn->ir)
        IR_EACH_INSTR (instr, block)
            for (uint32_t i = 0; i < instr->src_count; i++) {
                Selected *selected = &s->of[instr->src[i]->id];
                selected->uses++;
                selected->used_outside |= instr->op == IR_PHI || instr->src[i]->block != block;
            }
    IR_EACH_BLOCK (block, s->fn->ir)
        IR_EACH_INSTR (instr, block) {
            s->of[instr->id].unpacked = unpacks_in_users(s, instr);
            fuse_operands(s, instr);
        }
    plan_truths(s);
}

static void make_blocks(Selector *s)
{
    MachineFunction *fn = s->fn;
    fn->block_count = fn->ir->blocks.count;
    fn->blocks = ARENA_NEW(fn->arena, MachineBlock, fn->block_count);
    IR_EACH_BLOCK (block, fn->ir) {
        s->block = machine_block(fn, block);
        s->block->ir = block;
        s->block->frequency = ir_frequency(block);
        for (uint32_t i = 0; i < block->preds.count; i++)
            machine_block(fn, block->preds.items[i])->pred_index = i;
        IR_EACH_PHI (phi, block)
            select_phi(s, phi);
    }
}

static void start_block(Selector *s, const IrBlock *block)
{
    s->block = machine_block(s->fn, block);
    s->in_flags = s->rotation_count = NULL;
    s->at = block->first->at;
    if (!block->preds.count) {
        MachineOp read = machine_move(port_operand(OPERAND_PORT_ANY, QPU_READ_UNIFORM));
        select_emit(s, machine_to_port(read, (QpuWritePort)ROUTINE_FRAME_A, IN_A));
        select_emit(s, machine_to_port(read, (QpuWritePort)ROUTINE_VPM_ROW_B, IN_B));
        return;
    }
    IrValue call = block->preds.items[0]->last->prev;
    if (call && call->op == IR_CALL)
        define(s, call, (MachineOp){.kind = OP_RESULT});
}

void select_operations(MachineFunction *fn)
{
    /* Selection asks for a constant or two for each instruction at most, and they get the next ids. */
    Arena scratch = {0};
    Selector s = {.fn = fn, .of = ARENA_NEW(&scratch, Selected, 2 * fn->ir->value_count + 2)};
    machine_new_value(fn, false);
    make_blocks(&s);
    survey(&s);
    IR_EACH_BLOCK (block, fn->ir) {
        start_block(&s, block);
        IR_EACH_INSTR (instr, block) {
            s.at = instr->at;
            select_instr(&s, instr);
        }
    }
    arena_free(&scratch);
}
