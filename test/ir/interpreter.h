/* Runs an IR function on 16 lanes, so that tests can ask what it computes instead of how.
 *
 * Lane i is work-item i. The lanes go in step, or one after another if a branch divides them. Of the
 * peripherals there are only the TMUs and the uniform stream.
 */
#ifndef VC4CC_TEST_IR_INTERPRETER_H
#define VC4CC_TEST_IR_INTERPRETER_H

#include "ir/ir.h"

enum { MACHINE_WORDS = 1024, MACHINE_ARGUMENTS = 8 };

/* Addresses wrap around. Constant memory is global memory, and the tables start at address 0. */
typedef struct {
    uint32_t arguments[MACHINE_ARGUMENTS];
    uint32_t global[MACHINE_WORDS], local[MACHINE_WORDS];
} Machine;

/* NULL, or why it could not run to its end. */
const char *interpret(const IrFunction *fn, Machine *machine);

#endif
