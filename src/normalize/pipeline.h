/* The order of the passes, and the loop that runs them. */
#ifndef VC4CC_NORMALIZE_PIPELINE_H
#define VC4CC_NORMALIZE_PIPELINE_H

#include "normalize/passes.h"

/* The first stage runs once for a kernel, and the second for each of its variants. */
typedef enum { STAGE_KERNEL, STAGE_VARIANT } PassStage;

typedef struct {
    const char *name;
    Pass *run;
    PassStage stage;
    bool is_optional;
} PassRow;

/* NULL past the last. A pass may stand in several rows. */
const PassRow *pipeline_row(uint32_t index);

/* Starts as {0}. */
typedef struct {
    bool validate; /* after every pass; a fault aborts */
    bool (*skip)(void *context, const char *pass);
    void (*after)(void *context, const char *pass, const IrFunction *fn, const Lowering *lowering);
    void *context;
} PipelineHooks;

/* After the second stage the function is ready for codegen, unless the variant is abandoned. */
void pipeline_run(IrFunction *fn, Lowering *lowering, PassStage stage, const PipelineHooks *hooks);

#endif
