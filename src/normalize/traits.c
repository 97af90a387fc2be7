#include "normalize/traits.h"

#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/polynomial.h"
#include "normalize/passes.h"

/* Clocks of a shared unit that a vector pays for not being contiguous. */
enum { STRIDED_STORE = 120, STRIDED_LOAD = 50 };

enum { LOADED = 3, CLOSE_BYTES = 32 };

static bool is_id(const IrInstr *instr)
{
    return instr->op == IR_GLOBAL_ID || instr->op == IR_LOCAL_ID || instr->op == IR_GROUP_ID;
}

/* For each value, bit d if it depends on ids of dimension d, and bit LOADED + d if through a load. */
static uint8_t *find_dependence(IrFunction *fn, Arena *arena)
{
    uint8_t *depends = ARENA_NEW(arena, uint8_t, fn->value_count);
    for (int sweep = 0; sweep < 2; sweep++) {
        IR_EACH_BLOCK (block, fn) {
            IR_EACH_INSTR (instr, block) {
                depends[instr->id] |= (uint8_t)(is_id(instr) ? 1U << instr->imm : 0);
                for (uint32_t i = 0; i < instr->src_count; i++)
                    depends[instr->id] |= depends[instr->src[i]->id];
                if (instr->op == IR_LOAD)
                    depends[instr->id] |= (uint8_t)((depends[instr->id] & 7) << LOADED);
            }
        }
    }
    return depends;
}

static bool is_apart_along(PolyCache *polys, const uint8_t *depends, IrValue address, uint32_t dimension,
                           int depth)
{
    const Poly *poly = poly_of(polys, address);
    for (const PolyTerm *term = poly->terms; term < poly->terms + poly->count; term++) {
        for (int i = 0; i < POLY_DEGREE && term->atoms[i]; i++) {
            IrValue atom = term->atoms[i];
            if (!(depends[atom->id] >> dimension & 1))
                continue;
            bool is_slow_digit =
                atom->op == IR_UDIV || atom->op == IR_SDIV || atom->op == IR_SHR || atom->op == IR_GROUP_ID;
            bool is_scaled = term->atoms[1] || min_u32(term->coefficient, -term->coefficient) > CLOSE_BYTES;
            if ((is_scaled && !is_slow_digit) || depends[atom->id] >> (LOADED + dimension) & 1)
                return true;
            if (atom->op == IR_PHI && depth &&
                is_apart_along(polys, depends, atom->src[0], dimension, depth - 1))
                return true;
        }
    }
    return false;
}

static bool has_lanes_apart(PolyCache *polys, const uint8_t *depends, const IrInstr *access,
                            uint32_t dimension)
{
    enum { LOOK_DEPTH = 3 };
    return is_apart_along(polys, depends, access->src[0], dimension, LOOK_DEPTH);
}

static bool is_buffer_access(const IrInstr *instr)
{
    return ir_is(instr, IR_MEMORY) &&
           (instr->access.space == IR_GLOBAL || instr->access.space == IR_CONSTANT);
}

static bool walks_own_data(PolyCache *polys, const uint8_t *depends, const IrLoop *loop,
                           const IrInstr *access)
{
    Poly step;
    return is_buffer_access(access) && access->block->loop == loop && depends[access->src[0]->id] &&
           poly_step(polys, loop, poly_of(polys, access->src[0]), &step) && step.count;
}

static bool is_open_ended(const IrFunction *fn, PolyCache *polys, const uint8_t *depends, const IrLoop *loop)
{
    enum { FEW_TRIPS = 1024 };
    IR_EACH_PHI (phi, loop->header)
        if (phi->bound && phi->bound <= FEW_TRIPS)
            return false;
    for (uint32_t at = loop->header->index; at < loop->end; at++)
        IR_EACH_INSTR (instr, fn->blocks.items[at])
            if (instr->op == IR_BARRIER || is_local_access(instr) ||
                walks_own_data(polys, depends, loop, instr))
                return false;
    return true;
}

static void choose_dimensions(IrFunction *fn, PolyCache *polys, const uint8_t *depends, KernelTraits *traits)
{
    uint64_t cost[3] = {0}, shared[3][3] = {{0}};
    bool gathers[3] = {0};
    IrInstrs accesses = ir_collect_backward(fn, is_buffer_access);
    VEC_EACH (each, accesses) {
        const IrInstr *access = *each;
        uint64_t weight = ir_frequency(access->block);
        uint32_t bits = depends[access->src[0]->id];
        bool is_fast = access->op == IR_LOAD && !access->access.coherent;
        for (uint32_t d = 0; d < traits->dimensions; d++) {
            if (has_lanes_apart(polys, depends, access, d)) {
                cost[d] += weight * (is_fast ? STRIDED_LOAD : STRIDED_STORE);
                gathers[d] |= is_fast && access->block->loop && access->access.space == IR_GLOBAL;
            }
            for (uint32_t other = 0; is_fast && access->block->loop && other < traits->dimensions; other++)
                shared[d][other] += bits >> d & 1 && !(bits >> other & 1) ? weight : 0;
        }
    }
    for (uint32_t d = 1; d < traits->dimensions; d++)
        if (cost[d] < cost[traits->lane_dimension])
            traits->lane_dimension = d;
    traits->gathers = gathers[traits->lane_dimension];
    const uint64_t *gain = shared[traits->stack_dimension = traits->lane_dimension];
    for (uint32_t d = 0; d < traits->dimensions; d++)
        if (gain[d] > gain[traits->stack_dimension])
            traits->stack_dimension = d;
}

KernelTraits find_traits(IrFunction *fn)
{
    ir_normalize_loops(fn);
    KernelTraits traits = {.dimensions = 1, .has_loop = fn->loops.count};
    bool counts_groups = false, reads_later_items = false, has_later_local_id = false,
         has_later_group = false;
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INSTR (instr, block) {
            traits.size++;
            if (is_id(instr))
                traits.dimensions = max_u32(traits.dimensions, instr->imm + 1);
            traits.needs_groups |=
                instr->op == IR_BARRIER || (ir_is(instr, IR_MEMORY) && instr->access.space == IR_LOCAL);
            has_later_local_id |= instr->op == IR_LOCAL_ID && instr->imm;
            has_later_group |= is_id(instr) && instr->op != IR_LOCAL_ID && instr->imm;
            counts_groups |= instr->op == IR_INPUT && instr->imm == VARIANT_INPUT(INPUT_NUM_GROUPS, 0);
            reads_later_items |= is_id(instr) && instr->op != IR_GROUP_ID && instr->imm;
        }
    }
    /* Asynchronous copies ask for every local id, whatever the range. */
    traits.has_flat_groups = !has_later_local_id || !has_later_group;
    /* Code from CUDA numbers its groups across two dimensions, only in case one cannot hold them all. */
    if (counts_groups && !reads_later_items && !traits.needs_groups)
        traits.dimensions = 1;
    PolyCache polys = {0};
    const uint8_t *depends = find_dependence(fn, &polys.arena);
    choose_dimensions(fn, &polys, depends, &traits);
    for (uint32_t i = 0; traits.needs_groups && i < fn->loops.count; i++)
        traits.has_open_ended_loop |= is_open_ended(fn, &polys, depends, fn->loops.items[i]);
    arena_free(&polys.arena);
    return traits;
}

void mark_gathers(IrFunction *fn, Lowering *lowering)
{
    (void)lowering;
    uint32_t dimension = find_traits(fn).lane_dimension;
    PolyCache polys = {0};
    const uint8_t *depends = find_dependence(fn, &polys.arena);
    IrInstrs accesses = ir_collect_backward(fn, is_buffer_access);
    VEC_EACH (each, accesses) {
        IrInstr *access = *each;
        access->access.lanes_apart = has_lanes_apart(&polys, depends, access, dimension);
        if (access->op == IR_LOAD && access->access.lanes_apart && !access->access.coherent)
            ir_remark(fn, access->at, "slow load: each work-item may need a cache line of its own");
    }
    arena_free(&polys.arena);
}
