/* Lets the only user of a word from the uniform stream or the VPM read the port itself, which saves a move.
 */
#include "codegen/phases.h"

static bool can_read(const MachineOp *user, unsigned k, unsigned unit)
{
    unsigned clashing = unit == UNIT_VPM ? ~(unsigned)UNIT_STREAM : UNIT_STREAM;
    return user->kind == OP_ALU && !user->rotation && !user->src[k].unpack &&
           !(machine_units(user) & clashing) && user->src[!k].kind != OPERAND_PORT_ANY;
}

static void fuse_in_block(MachineBlock *block, const uint32_t *uses)
{
    /* Of the VPM and of the stream, if nothing has used the unit since. */
    MachineOp *last_read[2] = {NULL, NULL};
    VEC_EACH (op, block->ops) {
        for (unsigned unit = UNIT_VPM; unit <= UNIT_STREAM; unit++)
            for (unsigned k = 0; k < 2; k++) {
                MachineOp *read = last_read[unit - 1];
                if (read && operand_is(op->src[k], read->dst) && can_read(op, k, unit)) {
                    op->src[k] = read->src[0];
                    *read = machine_move(small_operand(0)); /* dead */
                }
            }
        bool is_read = machine_is_move(op) && op->src[0].kind == OPERAND_PORT_ANY && op->cond == QPU_ALWAYS &&
                       !op->port && !op->sets_flags && op->dst && uses[op->dst] == 1;
        for (unsigned unit = UNIT_VPM; unit <= UNIT_STREAM; unit++)
            if (machine_units(op) & unit)
                last_read[unit - 1] = is_read ? op : NULL;
    }
}

void fuse_reads(MachineFunction *fn)
{
    Arena scratch = {0};
    uint32_t *uses = ARENA_NEW(&scratch, uint32_t, fn->values.count);
    EACH_BLOCK (block, fn) {
        VEC_EACH (op, block->ops)
            EACH_USE (use, op)
                uses[use->n]++;
        VEC_EACH (value, block->live_out)
            uses[*value] += 2;
    }
    EACH_BLOCK (block, fn)
        fuse_in_block(block, uses);
    arena_free(&scratch);
}
