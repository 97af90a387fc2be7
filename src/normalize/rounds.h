/* The loop over rounds that map_work_items.c puts around every kernel, and the team that runs it. */
#ifndef VC4CC_NORMALIZE_ROUNDS_H
#define VC4CC_NORMALIZE_ROUNDS_H

#include "ir/builder.h"

/* The phi that counts the rounds left; NULL if the kernel never ends. Needs normalized loops. */
IrInstr *rounds_counter(const IrFunction *fn);
bool is_rounds_loop(const IrFunction *fn, const IrLoop *loop);

/* With local memory in registers: the first row of the local argument at or after `arg`; past the last
 * argument, how many rows there are. */
uint32_t local_register_row(const BlobKernel *kernel, const VariantRules *rules, uint32_t arg);

IrValue team_size(IrBuilder *b, const VariantRules *rules);

/* Waits for this QPU's stores, and then for the rest of its team. */
void team_sync(IrBuilder *b, const VariantRules *rules);

/* Each series of votes has two words of the team's ballot box. */
enum { VOTES_TO_STOP = 0, VOTES_TO_ENTER = 2 };

/* Whether `truth` holds in any lane of the team, all of whose members must ask. Ballots count up or down by
 * one, and are never 0. */
IrValue team_vote(IrBuilder *b, const VariantRules *rules, IrValue truth, IrValue ballot,
                  uint32_t first_word);

#endif
