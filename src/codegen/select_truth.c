/* Selection for truth values, which live in the flags wherever they can.
 *
 * A comparison is made afresh just before its user. `a and b` sets the flags for a, and then for b only in
 * the lanes where a holds; that works when both are true under the same condition. What cannot be had so, or
 * is needed in several places, is kept as a word of 0 or -1, which can be tested under any condition.
 */
#include "codegen/selector.h"

enum {
    ANY_COND = 0xff << QPU_IF_Z & 0xff,
    LONGEST_CHAIN = 8,
    RECENT_OPS = 12,
};

/* A truth value without its negations. */
typedef struct {
    IrValue truth;
    bool negated;
} Literal;

static Literal literal(const Selector *s, IrValue truth)
{
    bool negated = false;
    for (; truth->op == IR_BNOT && !s->of[truth->id].as_word; truth = truth->src[0])
        negated = !negated;
    return (Literal){truth, negated};
}

static bool is_junction(IrValue truth)
{
    return truth->op == IR_BAND || truth->op == IR_BOR;
}

static bool is_word(const Selector *s, IrValue truth)
{
    return s->of[truth->id].as_word ||
           !(ir_is_comparison(truth) || is_junction(truth) || truth->op == IR_BNOT);
}

static unsigned conds_of(const Selector *s, Literal of)
{
    unsigned conds = is_word(s, of.truth) ? ANY_COND : s->of[of.truth->id].conds;
    return of.negated ? (conds & 0x55) << 1 | (conds & 0xaa) >> 1 : conds;
}

static bool takes_one_step(const Selector *s, Literal of)
{
    return is_word(s, of.truth) || ir_is_comparison(of.truth);
}

/* The conditions under which `last` can be added to flags that hold `first`. */
static unsigned chain_conds(const Selector *s, Literal first, Literal last)
{
    return takes_one_step(s, last) ? conds_of(s, first) & conds_of(s, last) : 0;
}

/* Positive and normal, as both its neighbours are, or infinite. */
static bool is_adjustable_float(IrValue value)
{
    return value->op == IR_CONST && value->imm > 0x00800000 && value->imm <= 0x7f800000;
}

/* x < k is also "not k - 1 < x", and k < x "not x < k + 1". Gives the index of such a constant, or -1. */
static int adjustable_bound(IrValue compare)
{
    if (compare->op == IR_FABOVE)
        return is_adjustable_float(compare->src[0]) ? 0 : is_adjustable_float(compare->src[1]) ? 1 : -1;
    uint32_t least = compare->op == IR_SLT ? 1U << 31 : 0;
    for (int i = 0; i < 2; i++)
        if (compare->src[i]->op == IR_CONST && compare->src[i]->imm != (i ? least : least - 1))
            return i;
    return -1;
}

static unsigned comparison_conds(IrValue compare)
{
    IrValue *src = compare->src;
    unsigned conds = 1U << QPU_IF_C;
    if (compare->op == IR_EQ)
        return 1U << QPU_IF_Z | 3U << QPU_IF_C;
    if (compare->op == IR_CARRY)
        return conds;
    if (compare->op == IR_HAS_BIT)
        return 3U << QPU_IF_Z | 3U << QPU_IF_N;
    if (adjustable_bound(compare) >= 0)
        conds |= 1U << QPU_IF_NC;
    if (compare->op == IR_SLT && ir_is_const(src[1], 0))
        conds |= 1U << QPU_IF_N;
    if (compare->op == IR_SLT && ir_is_const(src[0], UINT32_MAX))
        conds |= 1U << QPU_IF_NN;
    return conds;
}

static QpuCond cheapest(unsigned conds)
{
    static const QpuCond by_cost[] = {QPU_IF_NZ, QPU_IF_Z, QPU_IF_N, QPU_IF_NN, QPU_IF_C, QPU_IF_NC};
    for (const QpuCond *cond = by_cost;; cond++)
        if (conds >> *cond & 1)
            return *cond;
}

/* An operation that is only tested against zero sets the flags itself. */
static void plan_comparison(Selector *s, IrValue compare)
{
    Selected *selected = &s->of[compare->id];
    IrValue x = compare->src[0];
    bool sets_flags = x->op != IR_FMUL && x->op != IR_MUL24 && x->op != IR_V8MIN && x->op != IR_V8MAX;
    bool alone = !selected->joined && !selected->used_outside && selected->tests == 1;
    if (compare->op == IR_EQ && ir_is_const(compare->src[1], 0) && alone && sets_flags &&
        select_fuse(s, x, compare))
        selected->conds = 1U << QPU_IF_Z;
    else
        selected->conds = (uint8_t)comparison_conds(compare);
}

static void plan_junction(Selector *s, IrValue junction)
{
    Selected *selected = &s->of[junction->id];
    Literal x = literal(s, junction->src[0]), y = literal(s, junction->src[1]);
    if (!(chain_conds(s, x, y) | chain_conds(s, y, x)))
        s->of[x.truth->id].as_word = true;
    selected->conds = (uint8_t)(chain_conds(s, x, y) | chain_conds(s, y, x));
    if (is_word(s, x.truth) != is_word(s, y.truth)) {
        Literal word = is_word(s, x.truth) ? x : y;
        s->of[word.truth->id].liked = (uint8_t)(cheapest(selected->conds) ^ word.negated);
    }
    uint32_t x_depth = is_word(s, x.truth) ? 0 : s->of[x.truth->id].depth;
    uint32_t y_depth = is_word(s, y.truth) ? 0 : s->of[y.truth->id].depth;
    selected->depth = (uint8_t)(max_u32(x_depth, y_depth) + 1);
    /* Two words take one operation, on either ALU. */
    selected->as_word |=
        selected->joined && is_word(s, x.truth) && is_word(s, y.truth) && !x.negated && !y.negated;
    selected->as_word |= selected->tests > 1 || selected->used_outside || selected->depth > LONGEST_CHAIN;
}

static void count_tests(Selector *s, IrValue instr, IrValue *in_flags)
{
    for (uint32_t i = 0; i < instr->src_count && instr->op != IR_BNOT; i++) {
        if (instr->src[i]->type != IR_BOOL)
            continue;
        bool as_condition = i == 0 && (instr->op == IR_SELECT || ir_is(instr, IR_ENDS));
        IrValue truth = instr->src[i];
        while (truth->op == IR_BNOT)
            truth = truth->src[0];
        Selected *selected = &s->of[truth->id];
        if (!as_condition && !is_junction(instr))
            s->of[instr->src[i]->id].as_word = true;
        selected->joined |= is_junction(instr);
        selected->used_outside |= truth->block != instr->block;
        if (selected->tests < 2 && (!as_condition || *in_flags != truth))
            selected->tests++;
        selected->decides |= as_condition && truth->block == instr->block;
        if (as_condition)
            *in_flags = truth;
    }
}

void plan_truths(Selector *s)
{
    IR_EACH_BLOCK (block, s->fn->ir) {
        IrValue in_flags = NULL;
        IR_EACH_INSTR (instr, block)
            count_tests(s, instr, &in_flags);
    }
    IR_EACH_BLOCK (block, s->fn->ir)
        IR_EACH_INSTR (instr, block) {
            if (ir_is_comparison(instr))
                plan_comparison(s, instr);
            else if (is_junction(instr))
                plan_junction(s, instr);
        }
}

static bool same_computation(const MachineOp *a, const MachineOp *b)
{
    return a->add_op == b->add_op && same_operand(a->src[0], b->src[0]) && same_operand(a->src[1], b->src[1]);
}

static bool can_set_flags(const MachineOp *op)
{
    return op->kind == OP_ALU && op->add_op && op->cond == QPU_ALWAYS && !op->port && !machine_units(op);
}

MachineOp *select_recent_twin(Selector *s, const MachineOp *op)
{
    MachineOps ops = s->block->ops;
    for (uint32_t i = ops.count; i-- && ops.count - i <= RECENT_OPS;)
        if (ops.items[i].sets_flags)
            return can_set_flags(&ops.items[i]) && same_computation(&ops.items[i], op) ? &ops.items[i] : NULL;
    return NULL;
}

/* Lets a recent operation set the flags in place of `test`: one that computes the same, or that defines the
 * value whose Z or N is wanted. */
static bool reuse_flags(Selector *s, const MachineOp *test)
{
    MachineOps ops = s->block->ops;
    for (uint32_t i = ops.count; i-- && ops.count - i <= RECENT_OPS;) {
        MachineOp *op = &ops.items[i];
        bool defines = machine_is_move(test) && !test->src[0].unpack && operand_is(test->src[0], op->dst);
        if (can_set_flags(op) && (defines || same_computation(op, test)))
            return op->sets_flags = true;
        if (op->sets_flags || machine_reads_flags(op))
            break;
    }
    return false;
}

/* An operation after which `cond` holds where the word is not zero; on N, only if it is then -1. */
static MachineOp word_test(Selector *s, Operand word, QpuCond cond)
{
    switch (cond) {
    case QPU_IF_NZ:
    case QPU_IF_N: return machine_move(word);
    case QPU_IF_C: return select_alu(s, QPU_SUB, small_operand(0), word);
    case QPU_IF_NC: return select_alu(s, QPU_SUB, word, small_operand(1));
    default: return machine_alu(QPU_NOT, word, (Operand){0});
    }
}

/* Doubling -1 carries, and needs no immediate. */
static MachineOp truth_test(Selector *s, Operand word, QpuCond cond)
{
    return cond == QPU_IF_C ? machine_alu(QPU_ADD, word, word) : word_test(s, word, cond);
}

static MachineOp comparison_test(Selector *s, IrValue compare, QpuCond cond)
{
    IrValue x = compare->src[0], y = compare->src[1];
    if (compare->op == IR_HAS_BIT)
        return machine_lane_mask(cond == QPU_IF_NZ || cond == QPU_IF_N ? y->imm : y->imm ^ IR_ALL_LANES);
    if (compare->op == IR_EQ && ir_is_const(y, 0))
        return cond == QPU_IF_Z ? select_source(s, x) : word_test(s, select_operand(s, x), cond ^ 1);
    if (compare->op == IR_EQ && cond != QPU_IF_Z) {
        Operand a = select_operand(s, x), b = select_operand(s, y);
        MachineOp *difference = select_emit(s, select_alu(s, QPU_XOR, a, b));
        difference->dst = machine_new_value(s->fn, false);
        return word_test(s, value_operand(difference->dst), cond ^ 1);
    }
    if (cond == QPU_IF_N || cond == QPU_IF_NN)
        return machine_move(select_operand(s, cond == QPU_IF_N ? x : y));
    if (cond == QPU_IF_NC) {
        bool upper = adjustable_bound(compare) == 1;
        uint32_t step = compare->op == IR_FABOVE ? UINT32_MAX : 1;
        x = upper ? ir_const(s->fn->ir, y->imm - step) : y;
        y = upper ? compare->src[0] : ir_const(s->fn->ir, compare->src[0]->imm + step);
    }
    Operand a = select_operand(s, x), b = select_operand(s, y);
    switch (compare->op) {
    case IR_SLT: return select_alu(s, QPU_MAX, b, a);
    case IR_FABOVE: return select_alu(s, QPU_FMAX, a, b);
    case IR_CARRY: return select_alu(s, QPU_ADD, a, b);
    default: return select_alu(s, QPU_SUB, a, b);
    }
}

/* Makes `cond` equal the literal, in the lanes where `only_if` holds. */
static void test_in_one_step(Selector *s, Literal of, bool word, QpuCond cond, QpuCond only_if)
{
    cond ^= of.negated;
    MachineOp test =
        word ? truth_test(s, select_operand(s, of.truth), cond) : comparison_test(s, of.truth, cond);
    test.cond = (uint8_t)only_if;
    test.sets_flags = true;
    if (only_if != QPU_ALWAYS || !reuse_flags(s, &test))
        select_emit(s, test);
}

static bool flags_hold(const Selector *s, Literal of, QpuCond cond)
{
    return s->in_flags == of.truth && (s->flags_cond ^ of.negated) == cond;
}

static void test(Selector *s, Literal of, QpuCond cond);

static void test_junction(Selector *s, IrValue junction, QpuCond cond)
{
    Literal first = literal(s, junction->src[0]), last = literal(s, junction->src[1]);
    bool in_order = chain_conds(s, first, last) >> cond & 1,
         swapped = chain_conds(s, last, first) >> cond & 1;
    if (!in_order ||
        (swapped && !flags_hold(s, first, cond) && (flags_hold(s, last, cond) || is_word(s, last.truth)))) {
        Literal other = first;
        first = last;
        last = other;
    }
    test(s, first, cond);
    test_in_one_step(s, last, is_word(s, last.truth), cond, junction->op == IR_BAND ? cond : cond ^ 1);
}

static void test(Selector *s, Literal of, QpuCond cond)
{
    if (flags_hold(s, of, cond))
        return;
    if (takes_one_step(s, of))
        test_in_one_step(s, of, is_word(s, of.truth), cond, QPU_ALWAYS);
    else
        test_junction(s, of.truth, cond ^ of.negated);
    s->in_flags = of.truth;
    s->flags_cond = cond ^ of.negated;
}

/* One operation that gives a junction of two words, if it is one. */
static bool bitwise_junction(Selector *s, IrValue junction, MachineOp *op)
{
    Literal x = literal(s, junction->src[0]), y = literal(s, junction->src[1]);
    if (!is_word(s, x.truth) || !is_word(s, y.truth) || x.negated || y.negated)
        return false;
    Operand a = select_operand(s, x.truth), b = select_operand(s, y.truth);
    *op = select_alu(s, junction->op == IR_BAND ? QPU_AND : QPU_OR, a, b);
    op->mul_op = junction->op == IR_BAND ? QPU_V8MIN : QPU_V8MAX;
    return true;
}

/* A junction's flags go on from those that are set, if that is possible. */
static QpuCond junction_cond(const Selector *s, IrValue junction)
{
    for (unsigned i = 0; i < 2; i++) {
        Literal first = literal(s, junction->src[i]), last = literal(s, junction->src[!i]);
        QpuCond cond = s->flags_cond ^ first.negated;
        if (s->in_flags == first.truth && chain_conds(s, first, last) >> cond & 1)
            return cond;
    }
    return cheapest(s->of[junction->id].conds);
}

/* From its operands, even if it is to be a word. */
static QpuCond derive_flags(Selector *s, IrValue truth)
{
    QpuCond cond = QPU_IF_NZ;
    MachineOp op;
    if (ir_is_comparison(truth)) {
        cond = cheapest(s->of[truth->id].conds);
        test_in_one_step(s, (Literal){truth, false}, false, cond, QPU_ALWAYS);
    } else if (bitwise_junction(s, truth, &op)) {
        op.sets_flags = true;
        select_emit(s, op);
    } else {
        cond = junction_cond(s, truth);
        test_junction(s, truth, cond);
    }
    s->in_flags = truth;
    return s->flags_cond = cond;
}

static QpuCond literal_flags(Selector *s, Literal of)
{
    if (s->in_flags != of.truth) {
        if (is_word(s, of.truth))
            test(s, (Literal){of.truth, false},
                 s->of[of.truth->id].liked ? s->of[of.truth->id].liked : QPU_IF_NZ);
        else
            derive_flags(s, of.truth);
    }
    return s->flags_cond ^ of.negated;
}

QpuCond select_flags(Selector *s, IrValue truth)
{
    return literal_flags(s, literal(s, truth));
}

static void write_if(Selector *s, IrValue result, QpuCond cond, MachineOp op, Operand otherwise)
{
    op.cond = (uint8_t)cond;
    op.src[OPERAND_TIED] = select_in_register(s, otherwise);
    op.dst = select_value(s, result);
    select_emit(s, op);
}

static void define_word(Selector *s, IrValue truth, MachineOp op)
{
    op.dst = select_value(s, truth);
    select_emit(s, op);
}

/* A word and anything else: the word, overwritten where the other decides. */
static bool overwrite_word(Selector *s, IrValue junction)
{
    for (unsigned i = 0; i < 2; i++) {
        Literal word = literal(s, junction->src[i]), other = literal(s, junction->src[!i]);
        if (word.negated || !is_word(s, word.truth))
            continue;
        bool is_and = junction->op == IR_BAND;
        bool goes_on = !is_word(s, other.truth) && s->in_flags == word.truth &&
                       chain_conds(s, word, other) >> s->flags_cond & 1;
        QpuCond decides =
            (goes_on || s->of[junction->id].decides ? derive_flags(s, junction) : literal_flags(s, other)) ^
            is_and;
        write_if(s, junction, decides, machine_constant(is_and ? 0 : UINT32_MAX),
                 select_operand(s, word.truth));
        return true;
    }
    return false;
}

void select_truth_word(Selector *s, IrValue truth)
{
    IrValue *src = truth->src;
    MachineOp op;
    if (!is_word(s, truth))
        return;
    if (truth->op == IR_BXOR) {
        Operand a = select_operand(s, src[0]), b = select_operand(s, src[1]);
        define_word(s, truth, select_alu(s, QPU_XOR, a, b));
    } else if (truth->op == IR_BNOT && is_word(s, src[0])) {
        define_word(s, truth, machine_alu(QPU_NOT, select_operand(s, src[0]), (Operand){0}));
    } else if (truth->op == IR_HAS_BIT) {
        define_word(s, truth, machine_lane_mask(src[1]->imm));
    } else if (truth->op == IR_SLT && ir_is_const(src[1], 0)) {
        define_word(s, truth, select_alu(s, QPU_ASR, select_operand(s, src[0]), small_operand(UINT32_MAX)));
    } else if (is_junction(truth) && bitwise_junction(s, truth, &op)) {
        define_word(s, truth, op);
    } else if (!is_junction(truth) || !overwrite_word(s, truth)) {
        QpuCond cond = truth->op == IR_BNOT ? select_flags(s, src[0]) ^ 1 : derive_flags(s, truth);
        write_if(s, truth, cond, machine_constant(UINT32_MAX), small_operand(0));
        s->in_flags = truth->op == IR_BNOT ? s->in_flags : truth;
    }
}

void select_choice(Selector *s, IrValue select)
{
    IrValue written = select->src[1], kept = select->src[2];
    QpuCond cond = select_flags(s, select->src[0]);
    bool kept_is_fixed = !s->of[kept->id].fused && select_operand(s, kept).kind != OPERAND_VALUE;
    if (s->of[kept->id].fused || (kept_is_fixed && !s->of[written->id].fused)) {
        written = select->src[2];
        kept = select->src[1];
        cond ^= 1;
    }
    MachineOp op = select_source(s, written);
    write_if(s, select, cond, op, select_operand(s, kept));
}
