#include "codegen/dependences.h"

/* In instructions. */
enum { VPM_READ_DELAY = 6, DMA_DELAY = 12, SFU_DISTANCE = 3, SEEK_DISTANCE = 3, FILE_DISTANCE = 2 };

enum { DEFINITION, LAST_USE };

/* Something that operations read and write. Operations are named by 1 + their index. */
typedef struct {
    uint32_t writer;
    ValueList readers;
} Resource;

typedef struct {
    ValueList requests, receives;
    uint32_t outstanding; /* when the block starts */
} TmuQueue;

typedef struct {
    Arena *arena;
    const MachineBlock *block;
    DependenceGraph graph;
    uint32_t now;
    Resource flags, fixed_registers;
    uint32_t last_vpm, last_stream, last_publishing;
    TmuQueue tmus[2];
} Builder;

static void depend(Builder *b, uint32_t on, uint8_t distance, uint8_t delay)
{
    if (!on || on == b->now)
        return;
    DependenceNode *source = &b->graph.nodes[on - 1];
    VEC_PUSH(b->arena, b->graph.edges, (Dependence){b->now - 1, source->first_edge, distance, delay});
    source->first_edge = b->graph.edges.count;
    b->graph.nodes[b->now - 1].waits_for++;
}

static const MachineOp *op_at(const Builder *b, uint32_t number)
{
    return &b->block->ops.items[number - 1];
}

static void read_resource(Builder *b, Resource *resource, uint8_t distance)
{
    depend(b, resource->writer, distance, 0);
    VEC_PUSH(b->arena, resource->readers, b->now);
}

static void write_resource(Builder *b, Resource *resource)
{
    depend(b, resource->writer, 1, 0);
    VEC_EACH (reader, resource->readers)
        depend(b, *reader, 0, 0);
    resource->readers.count = 0;
    resource->writer = b->now;
}

static void order_values(Builder *b, const MachineOp *op, uint32_t (*by_value)[2])
{
    DependenceNode *nodes = b->graph.nodes;
    EACH_USE (use, op) {
        uint32_t definition = by_value[use->n][DEFINITION];
        bool from_sfu = definition && machine_units(op_at(b, definition)) & UNIT_SFU;
        uint8_t delay = op->rotation || use->unpack ? FILE_DISTANCE : 0;
        if (op->rotation && definition && machine_is_tied(op_at(b, definition)))
            delay += FILE_DISTANCE; /* it is probably not in an accumulator */
        depend(b, definition, from_sfu ? SFU_DISTANCE : 1, delay);
        nodes[b->now - 1].earlier_use[use - op->src] = by_value[use->n][LAST_USE];
    }
    EACH_USE (use, op)
        by_value[use->n][LAST_USE] = b->now;
    if (machine_is_tied(op)) {
        uint32_t tied = op->src[OPERAND_TIED].n;
        for (uint32_t user = nodes[b->now - 1].earlier_use[OPERAND_TIED]; user;) {
            depend(b, user, 0, 0);
            unsigned k = 0;
            while (!operand_is(op_at(b, user)->src[k], tied))
                k++;
            user = nodes[user - 1].earlier_use[k];
        }
    }
    if (op->dst)
        by_value[op->dst][DEFINITION] = b->now;
}

static uint32_t last_of(ValueList list)
{
    return list.count ? list.items[list.count - 1] : 0;
}

static void order_tmu(Builder *b, const MachineOp *op)
{
    TmuQueue *tmu = &b->tmus[op->kind == OP_RECEIVE ? op->imm : op->port == QPU_WRITE_TMU1];
    if (op->kind == OP_RECEIVE) {
        depend(b, last_of(tmu->receives), 1, 0);
        if (tmu->receives.count >= tmu->outstanding)
            depend(b, tmu->requests.items[tmu->receives.count - tmu->outstanding], 1, TMU_DELAY);
        VEC_PUSH(b->arena, tmu->receives, b->now);
        return;
    }
    depend(b, last_of(tmu->requests), 1, 0);
    depend(b, b->last_publishing, 1, 0);
    uint32_t ahead = tmu->outstanding + tmu->requests.count;
    if (ahead >= QPU_TMU_DEPTH) {
        assert(ahead - QPU_TMU_DEPTH < tmu->receives.count && "a TMU has at most four loads outstanding");
        depend(b, tmu->receives.items[ahead - QPU_TMU_DEPTH], 1, 0);
    }
    VEC_PUSH(b->arena, tmu->requests, b->now);
}

static void order_vpm(Builder *b, const MachineOp *op)
{
    const MachineOp *last = b->last_vpm ? op_at(b, b->last_vpm) : op;
    uint8_t delay = 0;
    if (last->port == QPU_WRITE_SETUP && machine_reads_port(op, QPU_READ_VPM))
        delay = VPM_READ_DELAY;
    if (last->port == QPU_WRITE_DMA_ADDRESS && machine_reads_port(op, QPU_READ_DMA_WAIT))
        delay = DMA_DELAY;
    depend(b, b->last_vpm, 1, delay);
    b->last_vpm = b->now;
    if (op->publishes)
        b->last_publishing = b->now;
    /* A store may overwrite what an earlier load is still to fetch. */
    if (op->port == QPU_WRITE_DMA_ADDRESS && op->side == IN_B) {
        depend(b, last_of(b->tmus[0].receives), 1, 0);
        depend(b, last_of(b->tmus[1].receives), 1, 0);
        depend(b, b->last_stream, 0, 0);
    }
}

static void order_state(Builder *b, const MachineOp *op)
{
    if (machine_reads_flags(op))
        read_resource(b, &b->flags, 1);
    if (op->sets_flags)
        write_resource(b, &b->flags);
    for (unsigned k = 0; k < 2; k++)
        if ((op->src[k].kind == OPERAND_PORT_A || op->src[k].kind == OPERAND_PORT_B) &&
            op->src[k].n < QPU_FILE_REGISTERS)
            read_resource(b, &b->fixed_registers, FILE_DISTANCE);
    if (op->port && op->port < QPU_FILE_REGISTERS)
        write_resource(b, &b->fixed_registers);

    unsigned units = machine_units(op);
    if (units & UNIT_TMU)
        order_tmu(b, op);
    if (units & UNIT_VPM)
        order_vpm(b, op);
    if (units & UNIT_STREAM) {
        bool moved = b->last_stream && op_at(b, b->last_stream)->port == QPU_WRITE_UNIFORM_ADDRESS;
        depend(b, b->last_stream, moved ? SEEK_DISTANCE : 1, 0);
        if (op->port == QPU_WRITE_UNIFORM_ADDRESS)
            depend(b, b->last_publishing, 1, 0);
        b->last_stream = b->now;
    }
}

static void measure_heights(Builder *b)
{
    DependenceGraph *graph = &b->graph;
    /* The delay slots are best filled with what the branch does not wait for. */
    if (machine_end(b->block)->kind == OP_BRANCH) {
        graph->nodes[b->flags.writer - 1].height = 1 + QPU_BRANCH_DELAY_SLOTS;
        graph->nodes[b->flags.writer - 1].before_branch = true;
    }
    for (uint32_t i = graph->count; i--;) {
        DependenceNode *node = &graph->nodes[i];

        /* A request that the next block receives. */
        if (b->block->ops.items[i].port >= QPU_WRITE_TMU0)
            node->height = max_u32(node->height, TMU_DELAY);
        EACH_DEPENDENCE (edge, graph, i)
            node->before_branch |= graph->nodes[edge->to].before_branch;
        EACH_DEPENDENCE (edge, graph, i)
            node->height =
                max_u32(node->height, graph->nodes[edge->to].height + max_u32(edge->distance, edge->delay));
    }
}

DependenceGraph find_dependences(Arena *arena, const MachineBlock *block, uint32_t (*by_value)[2])
{
    Builder b = {.arena = arena, .block = block, .graph.count = block->ops.count - 1};
    b.graph.nodes = ARENA_NEW(arena, DependenceNode, b.graph.count);
    for (unsigned i = 0; i < 2; i++)
        b.tmus[i].outstanding = block->loads_outstanding[i];
    for (b.now = 1; b.now <= b.graph.count; b.now++) {
        order_values(&b, op_at(&b, b.now), by_value);
        order_state(&b, op_at(&b, b.now));
    }
    measure_heights(&b);
    VEC_EACH (op, block->ops) {
        by_value[op->dst][DEFINITION] = 0;
        EACH_USE (use, op)
            by_value[use->n][LAST_USE] = 0;
    }
    return b.graph;
}
