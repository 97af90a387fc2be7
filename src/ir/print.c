/* Writes the text form. It must cope with broken functions, since the validator quotes them. */
#include "ir/text.h"

#include <math.h>
#include <string.h>

const char *const ir_space_names[] = {"private", "global", "constant", "local", NULL};
const char *const ir_atomic_names[] = {
    "add", "min", "max", "umin", "umax", "and", "or", "xor", "exchange", "compare_exchange", NULL};
const char *const ir_input_names[] = {
    "argument",      "constants",   "printf_buffer", "work_dim", "global_size", "local_size", "num_groups",
    "global_offset", "spill_area",  "private_area",  "frame",    "rounds",      "budget",     "start",
    "step",          "span",        "table",         "member",   "team_size",   "ballot_box", "local_start",
    "local_end",     "local_bytes", "warm_code",     NULL};

static bool takes_floats(IrOp op)
{
    return (op >= IR_FADD && op <= IR_LOG2 && op != IR_ITOF) || op == IR_FABOVE;
}

static void print_word(FILE *out, uint32_t bits, bool as_float)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    if (as_float && isnormal(number))
        fprintf(out, "%.9gf", (double)number);
    else if (bits + 256 < 10256)
        fprintf(out, "%d", (int32_t)bits);
    else
        fprintf(out, "%#x", bits);
}

static void print_operand(FILE *out, const IrInstr *user, const IrInstr *value)
{
    if (!value)
        fputs("NULL", out);
    else if (value->op == IR_UNDEF)
        fputs(value->type == IR_BOOL ? "undef.bool" : "undef", out);
    else if (value->op != IR_CONST)
        fprintf(out, "%%%u", value->id);
    else if (value->type == IR_BOOL)
        fputs(value->imm ? "true" : "false", out);
    else
        print_word(out, value->imm, takes_floats(user->op));
}

static void print_name(FILE *out, const char *const *names, uint32_t index)
{
    for (uint32_t i = 0; names[i]; i++) {
        if (i == index) {
            fprintf(out, ".%s", names[i]);
            return;
        }
    }
    fprintf(out, ".%u", index);
}

static void print_access(FILE *out, IrAccess access)
{
    print_name(out, ir_space_names, access.space);
    fprintf(out, ".%u%s%s%s%s%s", access.bytes, access.is_volatile ? ".volatile" : "",
            access.coherent ? ".coherent" : "", access.unaligned ? ".unaligned" : "",
            access.some_active ? ".some_active" : "", access.lanes_apart ? ".lanes_apart" : "");
    if (access.elements)
        fprintf(out, "*%u", access.elements);
    if (access.objects == IR_ANY_OBJECT)
        return;
    fputc('{', out);
    for (uint64_t left = access.objects; left; left &= left - 1)
        fprintf(out, "%s%d", left == access.objects ? "" : ",", __builtin_ctzll(left));
    fputc('}', out);
}

static void print_operation(FILE *out, const IrInstr *instr)
{
    fputs(ir_op_info[instr->op].name, out);
    if (instr->op == IR_INPUT) {
        print_name(out, ir_input_names, ir_input_kind(instr));
        fprintf(out, ".%u", ir_input_index(instr));
    } else if (instr->op == IR_ATOMIC) {
        print_name(out, ir_atomic_names, instr->imm);
    } else if (ir_is(instr, IR_ATTR) || instr->imm) {
        fprintf(out, ".%u", instr->imm);
    }
    if (ir_op_info[instr->op].result == IR_SAME && instr->type == IR_BOOL)
        fputs(".bool", out);
    if (ir_is(instr, IR_MEMORY))
        print_access(out, instr->access);
}

void ir_print_instr(FILE *out, const IrInstr *instr)
{
    if (instr->type != IR_VOID)
        fprintf(out, "%%%u = ", instr->id);
    print_operation(out, instr);
    const char *separator = " ";
    for (uint32_t i = 0; i < instr->src_count; i++, separator = ", ") {
        bool is_mask = ir_is(instr, IR_MEMORY) && i + 1 == instr->src_count;
        if (is_mask && instr->src[i] && ir_is_const(instr->src[i], 1))
            break;
        fputs(is_mask ? " if " : separator, out);
        print_operand(out, instr, instr->src[i]);
    }
    if (ir_is(instr, IR_ENDS) && instr->block)
        for (uint32_t i = 0; i < instr->block->succ_count; i++, separator = ", ")
            fprintf(out, "%sb%u", separator, instr->block->succ[i]->id);
    if (instr->bound)
        fprintf(out, " <= %u", instr->bound);
    if (instr->low_zeros)
        fprintf(out, " << %u", instr->low_zeros);
    if (instr->at.line)
        fprintf(out, " at %u:%u", instr->at.file, instr->at.line);
}

static void print_setting(FILE *out, const char *name, uint32_t value)
{
    if (value)
        fprintf(out, " %s=%u", name, value);
}

void ir_print(FILE *out, const IrFunction *fn)
{
    fprintf(out, "func @%s", fn->name);
    print_setting(out, "private_bytes", fn->private_bytes);
    print_setting(out, "staging_rows", fn->staging_rows);
    print_setting(out, "vpm_rows", fn->vpm_rows);
    VEC_EACH (object, fn->private_objects)
        fprintf(out, " object=%u+%u", object->offset, object->bytes);
    fputs(" {\n", out);
    IR_EACH_BLOCK (block, fn) {
        fprintf(out, "b%u%s", block->id, block->cold ? " cold" : "");
        for (uint32_t i = 0; block->preds.count > 1 && i < block->preds.count; i++)
            fprintf(out, "%s b%u", i ? "," : " from", block->preds.items[i]->id);
        fputs(":\n", out);
        IR_EACH_INSTR (instr, block) {
            fputs("    ", out);
            ir_print_instr(out, instr);
            fputc('\n', out);
        }
    }
    fputs("}\n", out);
}

/* Prints the function if there is one, else the instruction. */
static char *to_text(Arena *arena, const IrFunction *fn, const IrInstr *instr)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return arena_printf(arena, "(out of memory)");
    if (fn)
        ir_print(out, fn);
    else
        ir_print_instr(out, instr);
    fclose(out);
    char *copy = arena_copy(arena, text, length + 1);
    free(text);
    return copy;
}

char *ir_to_text(Arena *arena, const IrFunction *fn)
{
    return to_text(arena, fn, NULL);
}

char *ir_instr_to_text(Arena *arena, const IrInstr *instr)
{
    return to_text(arena, NULL, instr);
}
