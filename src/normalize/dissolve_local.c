/* Does away with local memory where one QPU holds the whole group and every address is known.
 *
 * A store then costs nothing: its vector stays in a register, and a map notes which lane of it holds each
 * cell of memory. A load collects its lanes from there with rotations. Where the maps of two paths differ,
 * the edges bring the cells to one agreed place.
 *
 * Needs: masked code, with its lanes folded.  Leaves: no local accesses or barriers, or an abandoned variant.
 */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/optimize.h"
#include "normalize/atomics.h"
#include "normalize/passes.h"
#include "normalize/rehearsal.h"
#include "normalize/rounds.h"
#include "normalize/routines.h"
#include "normalize/shuffle.h"

#include <string.h>

enum { MOST_CELLS = 1024, MOST_ARGUMENTS = 8, MOST_BYTES = (MOST_ARGUMENTS + 1) * BLOB_MAX_LOCAL_BYTES };

/* A place is a variable times 16, plus a lane. Variables follow the stores' order; 0 is no place. */
typedef uint32_t Place;

/* One element of an access. Cells are numbered from 1; a lane that is surely idle has 0. */
typedef struct {
    uint32_t cells[IR_LANES];
    uint32_t variable; /* that a store leaves it in */
} Element;

typedef struct {
    Element elements[ROUTINE_MOST_WORDS];
    uint32_t count;
    IrValue loaded[ROUTINE_MOST_WORDS];
} Access;

typedef struct {
    IrFunction *fn;
    Arena *arena;
    uint16_t *cell_at; /* by byte */
    IrExtent cells[MOST_CELLS + 1];
    uint32_t cell_count, variable_count;
    Access **accesses;                /* by id */
    uint32_t known;                   /* values that have a place there */
    const Place **at_start, **at_end; /* maps, by block index */
    bool *is_doubtful;                /* by place: no store has filled it, or only one that a mask may stop */
    bool reads_unwritten;             /* perhaps a fault, which the emulator reports only of real memory */
} Dissolver;

/* Returns 0 if the bytes overlap another cell, or there are too many. */
static uint32_t find_cell(Dissolver *d, uint32_t offset, uint32_t bytes)
{
    uint32_t cell = d->cell_at[offset];
    if (cell)
        return d->cells[cell].offset == offset && d->cells[cell].bytes == bytes ? cell : 0;
    if (d->cell_count == MOST_CELLS)
        return 0;
    d->cells[cell = ++d->cell_count] = (IrExtent){offset, bytes};
    for (uint32_t i = offset; i < offset + bytes; i++) {
        if (d->cell_at[i])
            return 0;
        d->cell_at[i] = (uint16_t)cell;
    }
    return cell;
}

static uint32_t lanes_that_may_hold(IrValue truth, int depth)
{
    if (truth->op == IR_HAS_BIT)
        return truth->src[1]->imm;
    if (!depth || (truth->op != IR_BAND && truth->op != IR_BOR))
        return ir_is_const(truth, 0) ? 0 : IR_ALL_LANES;
    uint32_t first = lanes_that_may_hold(truth->src[0], depth - 1);
    uint32_t second = lanes_that_may_hold(truth->src[1], depth - 1);
    return truth->op == IR_BAND ? first & second : first | second;
}

static bool has_known_mask(const IrInstr *access)
{
    return ir_mask_of(access)->op == IR_HAS_BIT || ir_mask_of(access)->op == IR_CONST;
}

/* A load of one word for all lanes may decide a branch, so idle lanes need it too. */
static uint32_t lanes_of(const LocalVisit *visit)
{
    enum { LOOK_DEPTH = 6 };
    bool is_shared = visit->access->op == IR_LOAD;
    for (uint32_t lane = 1; lane < IR_LANES; lane++)
        is_shared &= visit->addresses[lane] == visit->addresses[0];
    return is_shared ? IR_ALL_LANES : lanes_that_may_hold(ir_mask_of(visit->access), LOOK_DEPTH);
}

static bool describe_element(Dissolver *d, const LocalVisit *visit, uint32_t index, Element *element)
{
    const IrInstr *instr = visit->access;
    uint32_t bytes = instr->access.bytes;
    for (uint32_t lanes = lanes_of(visit); lanes; lanes &= lanes - 1) {
        uint32_t lane = (uint32_t)__builtin_ctz(lanes);
        uint32_t offset = visit->addresses[lane] - VARIANT_POINTER_BIAS + index * bytes;
        if (offset > MOST_BYTES - bytes || !(element->cells[lane] = find_cell(d, offset, bytes)))
            return false;
        /* Which of them stores is known only at run time. */
        for (uint32_t other = 0; instr->op == IR_STORE && !has_known_mask(instr) && other < lane; other++)
            if (element->cells[other] == element->cells[lane])
                return false;
    }
    element->variable = instr->op == IR_STORE ? ++d->variable_count : 0;
    return true;
}

static bool describe(Dissolver *d, const LocalVisit *visit)
{
    Access *access = d->accesses[visit->access->id] = ARENA_NEW(d->arena, Access, 1);
    access->count = max_u32(visit->access->access.elements, 1);
    if (visit->access->op == IR_ATOMIC)
        return false;
    for (uint32_t i = 0; i < access->count; i++)
        if (!describe_element(d, visit, i, &access->elements[i]))
            return false;
    return true;
}

static Access *access_of(const Dissolver *d, const IrInstr *instr)
{
    return instr->id < d->known ? d->accesses[instr->id] : NULL;
}

static Place *copy_map(const Dissolver *d, const Place *map)
{
    size_t bytes = (d->cell_count + 1) * sizeof(Place);
    return map ? arena_copy(d->arena, map, bytes) : arena_alloc(d->arena, bytes);
}

static void note_store(Place *map, const Element *element)
{
    for (uint32_t lane = 0; lane < IR_LANES; lane++)
        if (element->cells[lane])
            map[element->cells[lane]] = element->variable * IR_LANES + lane;
}

static IrValue collect(IrBuilder *b, const Place *map, const uint32_t *cells)
{
    ShuffleSource sources[IR_LANES] = {0};
    for (uint32_t lane = 0; lane < IR_LANES; lane++) {
        uint32_t variable = map[cells[lane]] / IR_LANES, earlier = 0;
        while (map[cells[earlier]] / IR_LANES != variable)
            earlier++;
        sources[lane].lane = map[cells[lane]] % IR_LANES;
        sources[lane].value =
            earlier < lane || !variable ? sources[earlier].value : ir_get(b, variable, IR_WORD);
    }
    return shuffle_gather(b, sources);
}

/* Narrow elements arrive packed in one word, and are kept with their upper bits clear. */
static void store(Dissolver *d, IrBuilder *b, Place *map, const IrInstr *instr, const Access *access)
{
    uint32_t bytes = instr->access.bytes;
    for (uint32_t i = 0; i < access->count; i++) {
        IrValue value = bytes == 4 ? instr->src[1 + i] : ir_opi(b, IR_SHR, instr->src[1], 8 * bytes * i);
        value = ir_opi(b, IR_AND, value, UINT32_MAX >> (32 - 8 * bytes));
        if (!has_known_mask(instr))
            value = ir_select(b, ir_mask_of(instr), value, collect(b, map, access->elements[i].cells));
        ir_set(b, access->elements[i].variable, value);
        for (uint32_t lane = 0; lane < IR_LANES; lane++)
            d->is_doubtful[access->elements[i].variable * IR_LANES + lane] =
                !has_known_mask(instr) && d->is_doubtful[map[access->elements[i].cells[lane]]];
        /* An idle lane's next element may be an active lane's cell. */
        note_store(map, &access->elements[i]);
    }
}

static void load(Dissolver *d, IrBuilder *b, const Place *map, const IrInstr *instr, Access *access)
{
    for (uint32_t i = 0; i < access->count; i++) {
        const uint32_t *cells = access->elements[i].cells;
        access->loaded[i] = collect(b, map, cells);
        for (uint32_t lane = 0; lane < IR_LANES; lane++)
            d->reads_unwritten |= has_known_mask(instr) && cells[lane] && d->is_doubtful[map[cells[lane]]];
    }
}

static void rewrite_block(Dissolver *d, const IrBlock *block)
{
    const Place *map = d->at_start[block->index];
    Place *changed = NULL;
    IR_EACH_INSTR (instr, block) {
        IrBuilder b = ir_before(d->fn, instr);
        Access *access = access_of(d, instr->op == IR_LOADED ? instr->src[0] : instr);
        if (access && instr->op == IR_STORE) {
            map = changed = changed ? changed : copy_map(d, map);
            store(d, &b, changed, instr, access);
            ir_remove(instr);
        } else if (access) {
            if (instr->op == IR_LOAD)
                load(d, &b, map, instr, access);
            ir_replace(instr, access->loaded[instr->op == IR_LOADED ? instr->imm : 0]);
        } else if (instr->op == IR_BARRIER) {
            ir_remove(instr);
        }
    }
    d->at_end[block->index] = map;
}

/* Each cell is wanted where the latest store left it. At a loop's head that is one in the loop, if any. */
static const Place *map_on_entry(const Dissolver *d, const IrBlock *block)
{
    bool is_header = block->loop && block->loop->header == block;
    if (!block->preds.count || (is_header && is_rounds_loop(d->fn, block->loop)))
        return copy_map(d, NULL);
    if (block->preds.count == 1)
        return d->at_end[block->preds.items[0]->index];
    Place *map = copy_map(d, NULL);
    for (uint32_t i = 0; i < (is_header ? 1 : block->preds.count); i++)
        for (uint32_t cell = 1; cell <= d->cell_count; cell++)
            map[cell] = max_u32(map[cell], d->at_end[block->preds.items[i]->index][cell]);
    for (uint32_t at = block->index; is_header && at < block->loop->end; at++)
        IR_EACH_INSTR (instr, d->fn->blocks.items[at])
            for (uint32_t i = 0;
                 instr->op == IR_STORE && access_of(d, instr) && i < access_of(d, instr)->count; i++)
                note_store(map, &access_of(d, instr)->elements[i]);
    return map;
}

typedef struct {
    uint32_t cells[IR_LANES];
    bool differs;
    IrValue value;
} Refill;

/* All variables are read before any is written. */
static void reconcile(const Dissolver *d, IrBlock *from, const Place *wanted, Refill *refills)
{
    const Place *map = d->at_end[from->index];
    IrBuilder b = ir_before(d->fn, from->last);
    memset(refills, 0, (d->variable_count + 1) * sizeof *refills);
    for (uint32_t cell = 1; cell <= d->cell_count; cell++) {
        refills[wanted[cell] / IR_LANES].cells[wanted[cell] % IR_LANES] = cell;
        refills[wanted[cell] / IR_LANES].differs |= wanted[cell] != map[cell];
    }
    for (uint32_t variable = 1; variable <= d->variable_count; variable++)
        if (refills[variable].differs)
            refills[variable].value = collect(&b, map, refills[variable].cells);
    for (uint32_t variable = 1; variable <= d->variable_count; variable++)
        if (refills[variable].differs)
            ir_set(&b, variable, refills[variable].value);
}

static void rewrite(Dissolver *d)
{
    IrFunction *fn = d->fn;
    d->at_start = ARENA_NEW(d->arena, const Place *, fn->blocks.count);
    d->at_end = ARENA_NEW(d->arena, const Place *, fn->blocks.count);
    d->is_doubtful = ARENA_NEW(d->arena, bool, (size_t)(d->variable_count + 1) * IR_LANES);
    d->is_doubtful[0] = true;
    IR_EACH_BLOCK (block, fn) {
        d->at_start[block->index] = map_on_entry(d, block);
        rewrite_block(d, block);
    }
    Refill *refills = ARENA_NEW(d->arena, Refill, d->variable_count + 1);
    IR_EACH_BLOCK (block, fn)
        for (uint32_t i = 0; block->preds.count > 1 && i < block->preds.count; i++)
            reconcile(d, block->preds.items[i], d->at_start[block->index], refills);
    ir_promote_variables(fn);
    ir_clean_up(fn);
}

/* No other QPU sees the word, so an atomic that all lanes make on it is a load, a scan and a store. */
static IrValue expand_atomic(IrBuilder *b, IrInstr *atomic, void *context)
{
    (void)context;
    IrAtomic kind = (IrAtomic)atomic->imm;
    if (atomic->op != IR_ATOMIC || !is_local_access(atomic) || atomic->src[0]->op != IR_CONST ||
        !atomic_identity(b->fn, kind))
        return NULL;
    AtomicTurns turns = atomic_scan(b, atomic);
    IrValue old = ir_load(b, atomic->access, atomic->src[0]);
    ir_store(b, atomic->access, atomic->src[0], atomic_apply(b, kind, old, turns.after, NULL));
    return atomic_apply(b, kind, old, turns.before, NULL);
}

void dissolve_local(IrFunction *fn, Lowering *lowering)
{
    if (lowering->rules.local_place != LOCAL_DISSOLVED)
        return;
    ir_rewrite_each(fn, expand_atomic, NULL);
    ir_normalize_loops(fn);
    ir_split_critical_edges(fn);
    Rehearsal rehearsal = {{IR_LANES, 1, 1}, .most_steps = UINT32_MAX};
    Dissolver *d = ARENA_NEW(&rehearsal.arena, Dissolver, 1);
    d->fn = fn;
    d->arena = &rehearsal.arena;
    d->known = fn->value_count;
    d->accesses = ARENA_NEW(d->arena, Access *, d->known);
    d->cell_at = ARENA_NEW(d->arena, uint16_t, MOST_BYTES);
    bool is_known =
        rehearse(&rehearsal, fn) && rehearsal.visits.count == ir_collect_backward(fn, is_local_access).count;
    VEC_EACH (visit, rehearsal.visits)
        is_known = is_known && describe(d, visit);
    if (is_known)
        rewrite(d);
    lowering->is_abandoned = !is_known || d->reads_unwritten;
    arena_free(&rehearsal.arena);
}
