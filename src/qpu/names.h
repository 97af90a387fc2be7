/* Spellings that the assembler and the disassembler share. A code without one holds NULL. */
#ifndef VC4CC_QPU_NAMES_H
#define VC4CC_QPU_NAMES_H

#include "qpu/isa.h"

extern const char *const qpu_signal_names[16], *const qpu_cond_names[8], *const qpu_branch_names[16];
extern const char *const qpu_unpack_names[8], *const qpu_pack_names[16], *const qpu_colour_names[16];
extern const char *const qpu_read_names[64][2], *const qpu_write_names[64][2]; /* by address and side */

#endif
