/* Reads one line's clauses, then finds the ALUs, read ports and write sides that can carry them. */
#include "qpu/names.h"
#include "qpu/parser.h"

#include <string.h>

typedef struct {
    AsmValue value;
    int unpack;
} Source;

typedef enum { CLAUSE_NOP, CLAUSE_ALU, CLAUSE_MOVE, CLAUSE_LOAD } ClauseKind;

typedef struct {
    ClauseKind kind;
    QpuOp op;
    int cond, pack, rotation;
    bool sets_flags, packs_colour;
    AsmValue dest;
    Source *sources;
    unsigned source_count;
} Clause;

typedef struct {
    AsmParser *parser;
    QpuInstr instr;
    Clause clauses[2];
    Source sources[6];
    unsigned clause_count, source_count;
} Line;

static int find_name(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (names[i] && strcmp(names[i], name) == 0)
            return (int)i;
    return ASM_NONE;
}

#define FIND_NAME(names, word) find_name(names, COUNT_OF(names), (word).text)

static int known_suffix(AsmParser *parser, int code, const AsmWord *suffix)
{
    if (code == ASM_NONE)
        asm_fail(parser, "unknown suffix '.%s'", suffix->text);
    return code;
}

static void set_signal(Line *line, int signal)
{
    if (line->instr.sig != QPU_SIG_NONE && line->instr.sig != signal)
        asm_fail(line->parser, "only one of a signal, a small immediate and a load fits in an instruction");
    line->instr.sig = (uint8_t)signal;
}

static void set_small_immediate(Line *line, int code)
{
    bool port_taken = line->instr.sig == QPU_SIG_SMALL || line->instr.raddr_b != QPU_READ_NONE;
    if (port_taken && line->instr.raddr_b != code)
        asm_fail(line->parser, "too many values need read port B");
    set_signal(line, QPU_SIG_SMALL);
    line->instr.raddr_b = (uint8_t)code;
}

static void read_source(Line *line)
{
    if (line->source_count == COUNT_OF(line->sources))
        asm_fail(line->parser, "too many operands");
    Source *source = &line->sources[line->source_count++];
    source->value = asm_value(line->parser);
    if (asm_accept(line->parser, ".")) {
        AsmWord suffix = asm_word(line->parser);
        source->unpack = known_suffix(line->parser, FIND_NAME(qpu_unpack_names, suffix), &suffix);
    }
}

static int read_rotation(AsmParser *parser)
{
    if (asm_accept(parser, "<<")) {
        uint32_t lanes = -asm_number(parser) % QPU_LANES;
        return lanes ? QPU_ROTATE_BY_R5 + (int)lanes : 0;
    }
    if (!asm_accept(parser, ">>"))
        return 0;
    AsmValue count = asm_value(parser);
    if (count.is_register && count.accumulator != QPU_MUX_R5)
        asm_fail(parser, "only r5 can count a rotation");
    return count.is_register || count.number % QPU_LANES ? QPU_ROTATE_BY_R5 + (int)(count.number % QPU_LANES)
                                                         : 0;
}

static void read_head(AsmParser *parser, Clause *clause)
{
    clause->cond = QPU_ALWAYS;
    while (asm_accept(parser, ".")) {
        AsmWord suffix = asm_word(parser);
        if (strcmp(suffix.text, "setf") == 0)
            clause->sets_flags = true;
        else
            clause->cond = known_suffix(parser, FIND_NAME(qpu_cond_names, suffix), &suffix);
    }
    clause->dest = asm_value(parser);
    if (asm_accept(parser, ".")) {
        AsmWord suffix = asm_word(parser);
        clause->pack = FIND_NAME(qpu_colour_names, suffix);
        clause->packs_colour = clause->pack != ASM_NONE;
        if (!clause->packs_colour)
            clause->pack = known_suffix(parser, FIND_NAME(qpu_pack_names, suffix), &suffix);
    }
    asm_expect(parser, ",");
}

static void set_load(Line *line, QpuLoadMode mode, uint32_t immediate)
{
    if (line->instr.sig == QPU_SIG_LOAD && line->instr.immediate != immediate && line->parser->labels_known)
        asm_fail(line->parser, "an instruction can load only one value");
    set_signal(line, QPU_SIG_LOAD);
    line->instr.load_mode = (uint8_t)mode;
    line->instr.immediate = immediate;
}

static void read_load_value(Line *line)
{
    AsmParser *parser = line->parser;
    if (!asm_accept(parser, "[")) {
        set_load(line, QPU_LOAD_WORD, asm_number(parser));
        return;
    }
    uint32_t bits = 0;
    bool fits_signed = true, fits_unsigned = true;
    for (unsigned lane = 0; lane < QPU_LANES; lane++) {
        uint32_t value = asm_number(parser);
        fits_signed &= value + 2 < 4;
        fits_unsigned &= value < 4;
        bits |= (value & 1) << lane | (value >> 1 & 1) << (16 + lane);
        asm_expect(parser, lane + 1 < QPU_LANES ? "," : "]");
    }
    if (!fits_signed && !fits_unsigned)
        asm_fail(parser, "per-lane values must all lie in -2..1 or in 0..3");
    set_load(line, fits_unsigned ? QPU_LOAD_UNSIGNED_LANES : QPU_LOAD_SIGNED_LANES, bits);
}

static QpuOp find_op(AsmParser *parser, const char *name)
{
    for (QpuOp op = 0; op < QPU_OP_COUNT; op++)
        if (strcmp(qpu_op_info[op].name, name) == 0)
            return op;
    asm_fail(parser, "unknown operation '%s'", name);
}

static void read_operation(Line *line, const char *name)
{
    if (line->clause_count == 2)
        asm_fail(line->parser, "more than two operations");
    Clause *clause = &line->clauses[line->clause_count++];
    clause->kind = strcmp(name, "mov") == 0   ? CLAUSE_MOVE
                   : strcmp(name, "ldi") == 0 ? CLAUSE_LOAD
                                              : CLAUSE_ALU;
    if (clause->kind == CLAUSE_ALU && (clause->op = find_op(line->parser, name)) == QPU_NOP) {
        clause->kind = CLAUSE_NOP;
        return;
    }
    read_head(line->parser, clause);
    if (clause->kind == CLAUSE_LOAD) {
        read_load_value(line);
        return;
    }
    clause->sources = &line->sources[line->source_count];
    clause->source_count = clause->kind == CLAUSE_MOVE ? 1 : qpu_op_info[clause->op].operands;
    read_source(line);
    if (clause->source_count == 2) {
        asm_expect(line->parser, ",");
        read_source(line);
    }
    clause->rotation = read_rotation(line->parser);
}

static void read_clause(Line *line, const AsmWord *name)
{
    int signal = FIND_NAME(qpu_signal_names, *name);
    bool acquires = strcmp(name->text, "sacq") == 0;
    if (signal != ASM_NONE) {
        set_signal(line, signal);
    } else if (strcmp(name->text, "read") == 0) {
        read_source(line);
    } else if (acquires || strcmp(name->text, "srel") == 0) {
        uint32_t number = asm_number(line->parser);
        if (number >= QPU_SEMAPHORES)
            asm_fail(line->parser, "no such semaphore");
        set_load(line, QPU_LOAD_SEMAPHORE, qpu_semaphore(number, acquires).immediate);
    } else {
        read_operation(line, name->text);
    }
}

static void turn_wide_moves_into_loads(Line *line)
{
    for (Clause *clause = line->clauses; clause < line->clauses + line->clause_count; clause++) {
        if (clause->kind != CLAUSE_MOVE || clause->sources->value.is_register ||
            qpu_small_immediate_code(clause->sources->value.number) >= 0)
            continue;
        set_load(line, QPU_LOAD_WORD, clause->sources->value.number);
        clause->kind = CLAUSE_LOAD;
        clause->source_count = 0;
    }
}

static bool claim_port(Line *line, const AsmValue *value, QpuSide side)
{
    uint8_t *raddr = side == QPU_SIDE_A ? &line->instr.raddr_a : &line->instr.raddr_b;
    if (value->read[side] == ASM_NONE || (side == QPU_SIDE_B && line->instr.sig == QPU_SIG_SMALL) ||
        (*raddr != QPU_READ_NONE && *raddr != value->read[side]))
        return false;
    *raddr = (uint8_t)value->read[side];
    return true;
}

static uint8_t route(Line *line, const Source *source)
{
    const AsmValue *value = &source->value;
    if (!value->is_register) {
        int code = qpu_small_immediate_code(value->number);
        if (code < 0)
            asm_fail(line->parser, "%#x is no small immediate", value->number);
        bool from_rotation =
            qpu_rotates(&line->instr) && qpu_small_immediate_value(line->instr.raddr_b) == value->number;
        if (!from_rotation)
            set_small_immediate(line, code);
        return QPU_MUX_B;
    }
    if (value->accumulator != ASM_NONE)
        return (uint8_t)value->accumulator;
    if (claim_port(line, value, QPU_SIDE_A))
        return QPU_MUX_A;
    if (claim_port(line, value, QPU_SIDE_B))
        return QPU_MUX_B;
    asm_fail(line->parser, "no read port is left for an operand");
}

/* Values that either port can read come last, so that they take whichever is left. */
static void claim_ports(Line *line)
{
    for (int flexible = 0; flexible < 2; flexible++)
        for (const Source *source = line->sources; source < line->sources + line->source_count; source++) {
            const AsmValue *value = &source->value;
            if (flexible == (value->is_register && value->read[QPU_SIDE_A] == value->read[QPU_SIDE_B]))
                route(line, source);
        }
}

static void choose_unpack(Line *line)
{
    QpuInstr *instr = &line->instr;
    const Source *end = line->sources + line->source_count;
    for (const Source *source = line->sources; source < end; source++)
        if (source->unpack) {
            instr->unpack = (uint8_t)source->unpack;
            instr->pm |= source->value.accumulator == QPU_MUX_R4;
        }
    for (const Source *source = line->sources; source < end; source++)
        if (source->unpack !=
            (route(line, source) == (instr->pm ? QPU_MUX_R4 : QPU_MUX_A) ? instr->unpack : 0))
            asm_fail(line->parser, "one unpack mode applies to every use of file A, or of r4");
}

static bool fits(const Clause *clause, bool on_mul, bool ws)
{
    if (clause->kind == CLAUSE_NOP)
        return true;
    const QpuOpInfo *info = &qpu_op_info[clause->op];
    if ((on_mul ? info->mul_code : info->add_code) == QPU_NO_CODE)
        return false;
    if (!on_mul && (clause->rotation || clause->packs_colour))
        return false;
    QpuSide side = on_mul != ws ? QPU_SIDE_B : QPU_SIDE_A;
    return clause->dest.is_register && clause->dest.write[side] != ASM_NONE &&
           (!clause->pack || clause->packs_colour || side == QPU_SIDE_A);
}

static void place(Line *line, const Clause *clause, QpuAlu *alu)
{
    QpuInstr *instr = &line->instr;
    if (clause->kind == CLAUSE_NOP)
        return;
    if ((clause->kind == CLAUSE_LOAD) != (instr->sig == QPU_SIG_LOAD) && line->parser->labels_known)
        asm_fail(line->parser, "a load leaves no room for an operation");
    alu->cond = (uint8_t)clause->cond;
    alu->waddr = (uint8_t)clause->dest.write[qpu_write_side(instr, alu)];
    instr->sf |= clause->sets_flags;
    if (clause->pack) {
        if (instr->pack || instr->pm != clause->packs_colour)
            asm_fail(line->parser, "these pack and unpack modes cannot be combined");
        instr->pack = (uint8_t)clause->pack;
    }
    if (instr->sig == QPU_SIG_LOAD)
        return;
    alu->op = (uint8_t)(clause->kind == CLAUSE_ALU ? clause->op : alu == &instr->add ? QPU_OR : QPU_V8MIN);
    alu->a = route(line, &clause->sources[0]);
    alu->b = route(line, &clause->sources[clause->source_count - 1]);
}

static void choose_alus(Line *line)
{
    for (unsigned choice = 0; choice < 4; choice++) {
        const Clause *add = &line->clauses[choice / 2], *mul = &line->clauses[1 - choice / 2];
        bool ws = choice % 2;
        if (!fits(add, false, ws) || !fits(mul, true, ws) || (mul->sets_flags && add->kind != CLAUSE_NOP))
            continue;
        line->instr.ws = ws;
        place(line, add, &line->instr.add);
        place(line, mul, &line->instr.mul);
        return;
    }
    asm_fail(line->parser, "no choice of ALUs can write these destinations");
}

static QpuInstr read_branch(AsmParser *parser, bool relative)
{
    QpuInstr instr = qpu_branch(QPU_BR_ALWAYS, 0);
    instr.branch_relative = relative;
    if (asm_accept(parser, ".")) {
        AsmWord suffix = asm_word(parser);
        instr.branch_cond = (uint8_t)known_suffix(parser, FIND_NAME(qpu_branch_names, suffix), &suffix);
    }
    AsmValue link = asm_value(parser);
    instr.ws = link.write[QPU_SIDE_A] == ASM_NONE;
    if (!link.is_register || link.write[instr.ws] == ASM_NONE)
        asm_fail(parser, "a branch starts with its link register, or '-'");
    instr.add.waddr = (uint8_t)link.write[instr.ws];
    asm_expect(parser, ",");
    AsmValue target = asm_value(parser);
    if (target.is_register) {
        if ((unsigned)target.read[QPU_SIDE_A] >= QPU_FILE_REGISTERS)
            asm_fail(parser, "a branch can only go through ra0-31");
        instr.branch_register = true;
        instr.raddr_a = (uint8_t)target.read[QPU_SIDE_A];
        if (!asm_accept(parser, ","))
            return instr;
        target.number = asm_number(parser);
    }
    instr.immediate = target.number - (relative ? asm_address(parser) + QPU_BRANCH_BASE : 0);
    return instr;
}

QpuInstr asm_instruction(AsmParser *parser)
{
    AsmWord name = asm_word(parser);
    if (strcmp(name.text, "brr") == 0 || strcmp(name.text, "bra") == 0)
        return read_branch(parser, name.text[2] == 'r');

    Line line = {.parser = parser, .instr = qpu_nop()};
    read_clause(&line, &name);
    while (asm_accept(parser, ";")) {
        name = asm_word(parser);
        read_clause(&line, &name);
    }
    turn_wide_moves_into_loads(&line);
    for (unsigned i = 0; i < line.clause_count; i++) {
        line.instr.pm |= line.clauses[i].packs_colour;
        if (line.clauses[i].rotation)
            set_small_immediate(&line, line.clauses[i].rotation);
    }
    if (line.instr.sig != QPU_SIG_LOAD) {
        claim_ports(&line);
        choose_unpack(&line);
    }
    choose_alus(&line);
    return line.instr;
}
