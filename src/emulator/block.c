/* Cuts code into blocks, and remembers them and the edges between them for one launch. */
#include "emulator/report.h"

#include <string.h>

void block_cache_clear(BlockCache *cache)
{
    arena_free(&cache->arena);
    *cache = (BlockCache){0};
}

static BlockEdge *edge_place(const BlockCache *cache, const Block *from, uint32_t address)
{
    uint32_t hash = (address * 0x9e3779b1U + (from ? from->address * 0x85ebca6bU : 0)) >> 11;
    for (;; hash++) {
        BlockEdge *edge = &cache->edges[hash & (cache->capacity - 1)];
        if (!edge->to || (edge->from == from && edge->to->address == address))
            return edge;
    }
}

static Block *find_edge(const BlockCache *cache, const Block *from, uint32_t address)
{
    return cache->capacity ? edge_place(cache, from, address)->to : NULL;
}

static void add_edge(BlockCache *cache, const Block *from, Block *to)
{
    if (2 * ++cache->count > cache->capacity) {
        const BlockEdge *old = cache->edges;
        uint32_t old_capacity = cache->capacity;
        cache->capacity = old_capacity ? 4 * old_capacity : 256;
        cache->edges = ARENA_NEW(&cache->arena, BlockEdge, cache->capacity);
        for (uint32_t i = 0; i < old_capacity; i++)
            if (old[i].to)
                *edge_place(cache, old[i].from, old[i].to->address) = old[i];
    }
    *edge_place(cache, from, to->address) = (BlockEdge){from, to};
}

static bool fetch(Gpu *gpu, uint32_t address, QpuInstr *instr, Unusable *why)
{
    RamLine *line = address % QPU_INSTRUCTION_BYTES ? NULL : ram_fetch_line(gpu, address);
    *why = UNUSABLE_ADDRESS;
    if (!line)
        return false;
    *why = UNUSABLE_JUNK;
    if (ram_line_suspect(line) &&
        (ram_cached_marks(gpu, address).marks || ram_cached_marks(gpu, address + 4).marks))
        return false;
    uint64_t word;
    memcpy(&word, ram_bytes(&gpu->ram, address), sizeof word);
    *why = UNUSABLE_ENCODING;
    return qpu_decode(word, instr);
}

static uint32_t add_to_history(Block *block, const QpuInstr *instr)
{
    QpuEffects effects = qpu_effects(instr);
    uint32_t faults = qpu_single_faults(instr);
    for (unsigned back = BLOCK_EDGE; back-- > 0;) {
        faults |= qpu_pair_faults(&block->last[back], &effects, back + 1);
        block->last[back] = back ? block->last[back - 1] : effects;
    }
    if (block->instruction_count < BLOCK_EDGE)
        block->first[block->instruction_count] = effects;
    return faults;
}

/* Returns the end of the steps. What cannot run becomes a step that says so, in case it is never reached. */
static Step *add_instruction(Gpu *gpu, Block *block, Step *step, QpuInstr *instr)
{
    uint32_t address = block->address + block->instruction_count * QPU_INSTRUCTION_BYTES;
    Unusable why;
    if (!fetch(gpu, address, instr, &why)) {
        *instr = qpu_nop();
        *step++ = (Step){.kind = STEP_UNUSABLE, .mode = (uint8_t)why};
        return step;
    }
    if (address == block->address || address % LINE_BYTES == 0)
        *step++ = (Step){.kind = STEP_FETCH, .immediate = address / LINE_BYTES};
    uint32_t faults = add_to_history(block, instr), line = line_entry(gpu, address);
    if (faults)
        *step++ = (Step){.kind = STEP_BROKEN_RULES, .immediate = faults};
    if (line)
        block->last_line = line;
    return translate_instruction(step, instr, address);
}

static Block *make_block(Gpu *gpu, uint32_t address)
{
    Step steps[(BLOCK_INSTRUCTIONS + QPU_BRANCH_DELAY_SLOTS) * STEPS_PER_INSTRUCTION], *end = steps;
    Block head = {.address = address};
    Step last = {.kind = STEP_NEXT_BLOCK};
    bool closing = false;
    for (uint32_t length = BLOCK_INSTRUCTIONS; head.instruction_count < length; head.instruction_count++) {
        QpuInstr instr;
        Step *start = end;
        end = add_instruction(gpu, &head, end, &instr);
        for (; start < end; start++) {
            start->instruction = (uint8_t)head.instruction_count;
            start->dest_at = start->dest * sizeof(Value);
            start->a_at = start->a * sizeof(Value);
            start->b_at = start->b * sizeof(Value);
        }
        if (instr.sig == QPU_SIG_END && closing) {
            *end++ = (Step){.kind = STEP_BROKEN_RULES,
                            .immediate = 1U << QPU_RULE_BRANCH,
                            .instruction = (uint8_t)head.instruction_count};
        } else if ((instr.sig == QPU_SIG_END || instr.sig == QPU_SIG_BRANCH) && !closing) {
            closing = true;
            last.kind = instr.sig == QPU_SIG_END ? STEP_END : STEP_NEXT_BLOCK;
            length = head.instruction_count + 1 +
                     (instr.sig == QPU_SIG_END ? QPU_END_DELAY_SLOTS : QPU_BRANCH_DELAY_SLOTS);
        }
    }
    last.instruction = (uint8_t)(head.instruction_count - 1);
    *end++ = last;
    size_t step_bytes = (size_t)(end - steps) * sizeof(Step);
    Block *block = arena_alloc(&gpu->blocks.arena, sizeof head + step_bytes);
    *block = head;
    memcpy(block->steps, steps, step_bytes);
    return block;
}

static void check_edge(Qpu *q, const Block *from)
{
    const Block *to = q->block;
    for (unsigned i = 0; i < BLOCK_EDGE; i++) {
        uint32_t faults = 0;
        for (unsigned back = 0; i + back < BLOCK_EDGE; back++)
            faults |= qpu_pair_faults(&from->last[back], &to->first[i], i + back + 1);
        while (faults && q->step->instruction < i)
            q->step++;
        if (faults)
            report_broken_rules(q, faults);
    }
    q->step = to->steps;
}

void block_enter(Qpu *q, uint32_t address)
{
    BlockCache *cache = &q->gpu->blocks;
    const Block *from = q->block;
    Block *known = find_edge(cache, from, address);
    Block *to = known ? known : find_edge(cache, NULL, address);
    if (!to) {
        to = make_block(q->gpu, address);
        add_edge(cache, NULL, to);
    }
    q->block = to;
    q->step = to->steps;
    if (from && !known) {
        check_edge(q, from);
        add_edge(cache, from, to);
    }
}
