/* Puts the blocks in order, adds the branches, fills their delay slots and encodes the result.
 *
 * A branch first rises over the last three instructions of its own block, as far as its flags allow. Slots
 * that are left take the first instructions of the likelier successor, if they do no harm on the other path.
 * Adding a branch or a nop only spreads instructions out, so the hazards left to check are those across
 * edges.
 */
#include "codegen/phases.h"

#include "ir/cfg.h"
#include "normalize/routines.h"
#include "qpu/rules.h"

typedef struct Piece Piece;

/* A run of code that ends in at most one branch. */
struct Piece {
    const MachineBlock *block;
    const MachineInstr *code;
    uint32_t count;
    uint32_t padding;    /* nops after the code */
    Piece *taken, *next; /* either may be NULL; `next` follows it in memory */
    bool branches, is_routine;
    QpuBranchCond cond;
    uint32_t branch_at;      /* how many of its instructions precede the branch */
    uint32_t absorbed;       /* 1 if the branch takes the place of a nop */
    uint32_t borrowed;       /* slots that are copies from `taken` */
    uint32_t overlapped;     /* slots that are the start of `next` */
    uint32_t return_padding; /* a nop for a call to return to */
    uint32_t address;
    Routine routine;
};

typedef struct {
    MachineFunction *fn;
    Arena *scratch;
    Piece *of_block, routines[ROUTINE_COUNT];
    VEC(Piece *) order;
    VEC(uint64_t) words;
    VEC(BlobLine) lines;
} Layout;

static bool is_passage(const MachineBlock *block)
{
    return !block->code.count && machine_end(block)->kind == OP_JUMP && !machine_is_header(block) &&
           block->ir->preds.count;
}

static Piece *piece_for(const Layout *l, const IrBlock *block)
{
    return l->of_block[block->index].block ? &l->of_block[block->index] : l->of_block[block->index].taken;
}

/* A back edge with copies goes just before its header, so that it needs no jump. */
static const MachineBlock *latch_before(const Layout *l, const MachineBlock *block)
{
    if (!machine_is_header(block))
        return NULL;
    const MachineBlock *latch = machine_block(l->fn, ir_latch(block->ir->loop));
    bool fits = latch != block && !is_passage(latch) && machine_end(latch)->kind == OP_JUMP &&
                latch->ir->cold == block->ir->cold && latch->ir->preds.count == 1 &&
                latch->ir->preds.items[0]->succ_count == 2;
    return fits ? latch : NULL;
}

static void order_blocks(Layout *l)
{
    MachineFunction *fn = l->fn;
    for (uint32_t i = fn->block_count; i--;) {
        const MachineBlock *block = &fn->blocks[i];
        const IrBlock *succ = block->ir->succ[0];
        if (is_passage(block))
            l->of_block[i].taken = succ->index < i ? &l->of_block[succ->index] : piece_for(l, succ);
        else
            l->of_block[i] = (Piece){.block = block, .code = block->code.items, .count = block->code.count};
    }
    bool *placed = ARENA_NEW(l->scratch, bool, fn->block_count);
    for (int cold = 0; cold < 2; cold++)
        EACH_BLOCK (block, fn) {
            if (block->ir->cold != cold || is_passage(block) || placed[block->ir->index])
                continue;
            const MachineBlock *latch = latch_before(l, block);
            if (latch) {
                placed[latch->ir->index] = true;
                VEC_PUSH(l->scratch, l->order, &l->of_block[latch->ir->index]);
            }
            VEC_PUSH(l->scratch, l->order, &l->of_block[block->ir->index]);
        }
}

static Piece *routine_piece(Layout *l, RoutineId id)
{
    Piece *piece = &l->routines[id];
    if (!piece->is_routine)
        *piece = (Piece){.is_routine = true, .routine = routine_table[id][l->fn->ir->vpm_rows]};
    return piece;
}

static void set_branch(Piece *piece, QpuBranchCond cond, Piece *taken)
{
    piece->branches = true;
    piece->cond = cond;
    piece->taken = taken;
}

/* Returns a piece that only jumps, if one is needed after this one. */
static Piece *connect(Layout *l, Piece *piece, const Piece *follower)
{
    const IrBlock *block = piece->block->ir;
    const MachineOp *end = machine_end(piece->block);
    Piece *onward = block->succ_count ? piece_for(l, block->succ[block->succ_count - 1]) : NULL;
    if (end->kind == OP_RETURN || end->kind == OP_CALL) {
        set_branch(piece, QPU_BR_ALWAYS, routine_piece(l, end->kind == OP_CALL ? end->imm : ROUTINE_FINISH));
    } else if (end->kind == OP_BRANCH) {
        assert(onward && "a branch has two successors");
        Piece *first = piece_for(l, block->succ[0]);
        bool invert =
            first == follower || (onward != follower && onward->block->frequency > first->block->frequency);
        set_branch(piece, invert ? end->imm ^ 3 : end->imm, invert ? onward : first);
        onward = invert ? first : onward;
    } else if (onward != follower) {
        set_branch(piece, QPU_BR_ALWAYS, onward);
        return NULL;
    }
    piece->next = onward;
    if (!onward || onward == follower)
        return NULL;
    piece->next = ARENA_NEW(l->scratch, Piece, 1);
    piece->next->block = onward->block;
    set_branch(piece->next, QPU_BR_ALWAYS, onward);
    return piece->next;
}

static void connect_all(Layout *l)
{
    Piece **pieces = l->order.items;
    uint32_t count = l->order.count;
    l->order.items = NULL;
    l->order.count = l->order.capacity = 0;
    for (uint32_t i = 0; i < count; i++) {
        Piece *jump = connect(l, pieces[i], i + 1 < count ? pieces[i + 1] : NULL);
        VEC_PUSH(l->scratch, l->order, pieces[i]);
        if (jump)
            VEC_PUSH(l->scratch, l->order, jump);
    }
}

static bool is_call(const Piece *piece)
{
    return piece->branches && piece->taken->is_routine && piece->next;
}

static QpuEffects word_effects(uint64_t word)
{
    QpuInstr instr;
    return qpu_decode(word, &instr) ? qpu_effects(&instr) : (QpuEffects){0};
}

/* The piece's instruction at `index`, a branch aside. Past its end, only a uniform read is near enough to
 * matter. */
static QpuEffects effects_at(const Piece *piece, uint32_t index)
{
    while (!piece->is_routine && !piece->count && !piece->branches)
        piece = piece->next;
    if (piece->is_routine)
        return word_effects(piece->routine.code[index]);
    if (index < piece->count)
        return qpu_effects(&piece->code[index].instr);
    return (QpuEffects){.actions = QPU_READS_UNIFORM};
}

static uint32_t gap_before(const QpuEffects *earlier, uint32_t distance, const Piece *succ)
{
    uint32_t gap = 0;
    for (uint32_t i = 0; succ && i < 2; i++) {
        QpuEffects later = effects_at(succ, i);
        later.actions &= (uint16_t)~QPU_BRANCHES;
        uint32_t least = qpu_least_distance(earlier, &later);
        gap = max_u32(gap, least > distance + i ? least - distance - i : 0);
    }
    return gap;
}

/* The nops that must follow the piece's code, if its branch comes after `branch_at` instructions. */
static uint32_t padding_needed(const Piece *piece, uint32_t branch_at)
{
    uint32_t padding = 0;
    for (uint32_t back = 1; back <= 2 && back <= piece->count; back++) {
        QpuEffects earlier = qpu_effects(&piece->code[piece->count - back].instr);
        uint32_t distance = back + (piece->branches && piece->count - back < branch_at);
        padding = max_u32(padding, gap_before(&earlier, distance, piece->taken));
        if (!is_call(piece))
            padding = max_u32(padding, gap_before(&earlier, distance, piece->next));
    }
    return padding;
}

static bool is_nop(const MachineInstr *instr)
{
    QpuInstr nop = qpu_nop();
    return qpu_encode(&instr->instr) == qpu_encode(&nop);
}

static void place_branch(Piece *piece)
{
    uint32_t first_allowed =
        piece->count > QPU_BRANCH_DELAY_SLOTS ? piece->count - QPU_BRANCH_DELAY_SLOTS : 0;
    uint32_t after_flags = piece->cond == QPU_BR_ALWAYS ? 0 : piece->count;
    while (after_flags && !piece->code[after_flags - 1].instr.sf)
        after_flags--;
    piece->branch_at = piece->branches ? max_u32(first_allowed, after_flags) : piece->count;
    piece->padding = padding_needed(piece, piece->branch_at);
    if (!piece->branches)
        return;
    if (piece->count + piece->padding > piece->branch_at + QPU_BRANCH_DELAY_SLOTS)
        piece->branch_at = piece->count + piece->padding - QPU_BRANCH_DELAY_SLOTS;
    piece->absorbed = piece->branch_at > after_flags && is_nop(&piece->code[piece->branch_at - 1]);
    piece->branch_at -= piece->absorbed;
}

static uint32_t open_slots(const Piece *piece)
{
    uint32_t own = piece->count - piece->branch_at - piece->absorbed + piece->padding;
    return piece->branches ? QPU_BRANCH_DELAY_SLOTS - own : 0;
}

/* How many of the piece's first instructions can run on the way to `other` too. */
static uint32_t harmless_prefix(const Layout *l, const Piece *piece, const Piece *other, uint32_t most)
{
    QpuEffects live = {.file_writes = ~l->fn->usable & ~(1ULL << ROUTINE_TEMP_A)};
    most = min_u32(most, piece->branch_at);
    if (!other)
        return most;
    VEC_EACH (placed, other->block->entry) {
        if (placed->reg < REG_R0)
            live.file_writes |= 1ULL << placed->reg;
        else
            live.accumulator_writes |= (uint8_t)(1U << (placed->reg - REG_R0));
    }
    for (uint32_t i = 0; i < most; i++) {
        QpuEffects effects = qpu_effects(&piece->code[i].instr);
        if (effects.actions & ~(QPU_READS_FLAGS | QPU_SETS_FLAGS) || effects.file_writes & live.file_writes ||
            effects.accumulator_writes & live.accumulator_writes)
            return i;
    }
    return most;
}

static void fill_slots(const Layout *l, Piece *piece)
{
    uint32_t open = open_slots(piece);
    if (!open || piece->taken->is_routine)
        return;
    uint32_t borrowed = harmless_prefix(l, piece->taken, piece->next, open);
    uint32_t overlapped = piece->next ? harmless_prefix(l, piece->next, piece->taken, open) : 0;
    uint64_t taken_odds = piece->taken->block->frequency,
             next_odds = piece->next ? piece->next->block->frequency : 0;
    if (piece->taken->block->ir->index <= piece->block->ir->index)
        taken_odds *= 8;
    if (!overlapped || borrowed * taken_odds > overlapped * next_odds)
        piece->borrowed = borrowed;
    else
        piece->overlapped = overlapped;
}

/* What a routine may have written in the last delay slot before it returns. */
static bool returns_into_hazard(const Piece *call)
{
    Routine routine = call->taken->routine;
    for (uint32_t i = 0; i + QPU_BRANCH_DELAY_SLOTS < routine.count; i++) {
        QpuInstr instr;
        if (!qpu_decode(routine.code[i], &instr) || instr.sig != QPU_SIG_BRANCH || !instr.branch_register)
            continue;
        QpuEffects last = word_effects(routine.code[i + QPU_BRANCH_DELAY_SLOTS]);
        last.actions = 0;
        if (gap_before(&last, 1, call->next))
            return true;
    }
    return false;
}

static uint32_t size_of(const Piece *piece)
{
    if (piece->is_routine)
        return piece->routine.count;
    if (!piece->branches)
        return piece->count + piece->padding;
    return piece->branch_at + 1 + QPU_BRANCH_DELAY_SLOTS - piece->overlapped + piece->return_padding;
}

static void emit_word(Layout *l, uint64_t word, IrLocation at, bool in_routine)
{
    const BlobLine *last = l->lines.count ? &l->lines.items[l->lines.count - 1] : NULL;
    if (!last || ((at.line || in_routine) && (last->file != at.file || last->line != at.line)))
        VEC_PUSH(l->fn->arena, l->lines, (BlobLine){l->words.count, at.file, at.line});
    VEC_PUSH(l->fn->arena, l->words, word);
}

static void emit_code(Layout *l, const MachineInstr *code, uint32_t from, uint32_t to)
{
    for (uint32_t i = from; i < to; i++)
        emit_word(l, qpu_encode(&code[i].instr), code[i].at, false);
}

static void emit_nops(Layout *l, uint32_t count)
{
    MachineInstr nop = {.instr = qpu_nop()};
    while (count--)
        emit_code(l, &nop, 0, 1);
}

static void emit_piece(Layout *l, const Piece *piece)
{
    for (uint32_t i = 0; i < piece->routine.count; i++)
        emit_word(l, piece->routine.code[i], (IrLocation){0}, true);
    emit_code(l, piece->code, 0, piece->branch_at);
    if (piece->branches) {
        int64_t distance = (int64_t)piece->taken->address + piece->borrowed - l->words.count;
        QpuInstr branch =
            qpu_branch(piece->cond, (int32_t)(distance * QPU_INSTRUCTION_BYTES - QPU_BRANCH_BASE));
        if (is_call(piece))
            branch.add.waddr = ROUTINE_LINK_A;
        emit_word(l, qpu_encode(&branch), machine_end(piece->block)->at, false);
        emit_code(l, piece->code, piece->branch_at + piece->absorbed, piece->count);
    }
    emit_nops(l, piece->padding + open_slots(piece) - piece->borrowed - piece->overlapped +
                     piece->return_padding);
    if (piece->borrowed)
        emit_code(l, piece->taken->code, 0, piece->borrowed);
}

static void estimate(const Layout *l, CodegenResult *result)
{
    enum { CLOCKS_PER_INSTRUCTION = 4 };
    uint32_t *loop_size = ARENA_NEW(l->scratch, uint32_t, l->fn->block_count);
    VEC_EACH (each, l->order) {
        const Piece *piece = *each;
        if (piece->is_routine || !piece->block->frequency)
            continue;
        const IrLoop *loop = piece->block->ir->loop;
        /* What the slots borrow, the target skips. */
        uint32_t executed = size_of(piece) - piece->borrowed;
        result->weighted_cycles += (uint64_t)executed * piece->block->frequency * CLOCKS_PER_INSTRUCTION;
        if (loop && !loop->has_children)
            result->largest_hot_loop =
                max_u32(result->largest_hot_loop, loop_size[loop->header->index] += executed);
    }
}

void lay_out(MachineFunction *fn)
{
    Arena scratch = {0};
    Layout l = {.fn = fn, .scratch = &scratch, .of_block = ARENA_NEW(&scratch, Piece, fn->block_count)};
    order_blocks(&l);
    connect_all(&l);
    VEC_EACH (piece, l.order)
        place_branch(*piece);
    VEC_EACH (piece, l.order) {
        fill_slots(&l, *piece);
        (*piece)->return_padding = is_call(*piece) && returns_into_hazard(*piece);
    }
    routine_piece(&l, ROUTINE_FINISH);
    routine_piece(&l, ROUTINE_RESUME);
    for (RoutineId id = 0; id < ROUTINE_COUNT; id++)
        if (l.routines[id].is_routine)
            VEC_PUSH(&scratch, l.order, &l.routines[id]);
    uint32_t address = 0;
    VEC_EACH (piece, l.order) {
        (*piece)->address = address;
        address += size_of(*piece);
    }
    VEC_EACH (piece, l.order)
        emit_piece(&l, *piece);
    assert(l.words.count == address && "each piece has the size that was planned");

    CodegenResult *result = &fn->result;
    result->code = l.words.items;
    result->code_count = l.words.count;
    result->lines = l.lines.items;
    result->line_count = l.lines.count;
    result->inputs = fn->inputs.items;
    result->input_count = fn->inputs.count;
    result->resume_offset = l.routines[ROUTINE_RESUME].address * QPU_INSTRUCTION_BYTES;
    estimate(&l, result);
    arena_free(&scratch);
}
