/* The back end's phases, in the order in which they run. */
#ifndef VC4CC_CODEGEN_PHASES_H
#define VC4CC_CODEGEN_PHASES_H

#include "codegen/machine.h"

/* These three work on the IR. */
void prepare_blocks(MachineFunction *fn);
void order_operations(MachineFunction *fn);
void shape_loops(MachineFunction *fn);

void select_operations(MachineFunction *fn);
void fill_holes(MachineFunction *fn);
void spill(MachineFunction *fn);
void fuse_reads(MachineFunction *fn);
void tie_values(MachineFunction *fn);
void choose_files(MachineFunction *fn);
void schedule(MachineFunction *fn);
void lay_out(MachineFunction *fn);

/* Fills in `live_in` and `live_out`, and drops what is dead. */
void find_live_values(MachineFunction *fn);

/* NULL, or the first place where an instruction does not get the value that its operation names. */
const char *check_allocation(const MachineFunction *fn);

#endif
