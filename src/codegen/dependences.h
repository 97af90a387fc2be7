/* The order that a block's operations must keep. */
#ifndef VC4CC_CODEGEN_DEPENDENCES_H
#define VC4CC_CODEGEN_DEPENDENCES_H

#include "codegen/machine.h"

/* In instructions. A load from RAM takes 20 with the chip idle, and far longer when it is busy. */
enum { TMU_DELAY = 40, SHORTEST_STALL = 5 };

typedef struct {
    uint32_t to, next; /* a node, and 1 + the index of its source's next edge */
    uint8_t distance;  /* in instructions, at least */
    uint8_t delay;     /* likely: from SHORTEST_STALL up, the QPU would stall for it */
} Dependence;

typedef struct {
    uint32_t first_edge;                 /* 1 + an index, or 0 */
    uint32_t waits_for;                  /* edges into it */
    bool before_branch;                  /* the branch waits for it */
    uint32_t height;                     /* the longest path from it to the end of the block */
    uint32_t earlier_use[OPERAND_COUNT]; /* 1 + the previous operation to use each operand, or 0 */
} DependenceNode;

/* One node for each operation but the block's last. */
typedef struct {
    DependenceNode *nodes;
    VEC(Dependence) edges;
    uint32_t count;
} DependenceGraph;

/* `by_value` is zeroed room for two words a value, and is left so. */
DependenceGraph find_dependences(Arena *arena, const MachineBlock *block, uint32_t (*by_value)[2]);

#define EACH_DEPENDENCE(edge, graph, node)                                                         \
    for (const Dependence *edge = (graph)->nodes[node].first_edge                                  \
                                      ? &(graph)->edges.items[(graph)->nodes[node].first_edge - 1] \
                                      : NULL;                                                      \
         edge; edge = edge->next ? &(graph)->edges.items[edge->next - 1] : NULL)

#endif
