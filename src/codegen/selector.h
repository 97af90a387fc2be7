/* What the parts of instruction selection share. */
#ifndef VC4CC_CODEGEN_SELECTOR_H
#define VC4CC_CODEGEN_SELECTOR_H

#include "codegen/machine.h"

typedef struct {
    uint32_t uses;
    uint32_t value;    /* the machine value that holds it, once one is named */
    bool fused;        /* its only user computes it */
    bool unpacked;     /* its users extract it as they read */
    bool used_outside; /* by a phi or in another block */
    /* For truth values: */
    bool joined;   /* an operand of `and` or `or` */
    bool as_word;  /* kept in a register as 0 or -1 */
    uint8_t tests; /* how often it must be put in the flags, up to 2 */
    uint8_t conds; /* the set of conditions under which it can be */
    uint8_t liked; /* for a word: the condition from which a later `and` or `or` can go on */
    bool decides;  /* a select or branch in its own block */
    uint8_t depth; /* of the chain of flag updates that does so */
} Selected;

typedef struct {
    MachineFunction *fn;
    MachineBlock *block;
    IrLocation at;
    Selected *of;           /* by IR id */
    IrValue in_flags;       /* the truth value that the flags hold, or NULL */
    QpuCond flags_cond;     /* the condition that it is */
    IrValue rotation_count; /* the last to be put in r5, or NULL */
    uint32_t rotation_value;
    bool rotation_is_backward;
} Selector;

/* Appends the operation and returns where it now lies. */
MachineOp *select_emit(Selector *s, MachineOp op);
uint32_t select_value(Selector *s, IrValue value);
Operand select_operand(Selector *s, IrValue value);
Operand select_in_register(Selector *s, Operand operand);

/* An operation whose two operands can be read together. */
MachineOp select_alu(Selector *s, QpuOp op, Operand a, Operand b);

/* An operation without a destination that gives the value. */
MachineOp select_source(Selector *s, IrValue value);

/* Gives the operation that computes `value` a form for the mul ALU too, if there is one. */
void offer_to_mul_alu(MachineOp *op, IrValue value);

/* The unpack mode that gives the value from `*whole`, if any does. */
QpuUnpack extracted_part(IrValue value, IrValue *whole);

/* Whether the value can be left for its only user to compute, in which case it now is. */
bool select_fuse(Selector *s, IrValue value, IrValue user);

/* Decides which truth values need a register. */
void plan_truths(Selector *s);

/* Sets the flags, unless they serve already, and returns the condition that the truth value is. */
QpuCond select_flags(Selector *s, IrValue truth);
void select_truth_word(Selector *s, IrValue truth);
void select_choice(Selector *s, IrValue select);

/* The last few operations' one that computes the same as `op` and could set the flags now, or NULL. */
MachineOp *select_recent_twin(Selector *s, const MachineOp *op);

#endif
