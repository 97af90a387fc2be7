/* Decides which variants of a kernel are worth having, and compiles them. */
#ifndef VC4CC_VARIANTS_H
#define VC4CC_VARIANTS_H

#include "codegen/codegen.h"
#include "frontend/frontend.h"
#include "normalize/pipeline.h"

/* Names that the hooks' `skip` is asked about, beside the passes'. */
#define SPECIALIZE_STEP "specialize"
#define INTERLEAVE_STEP "interleave"
#define ON_CHIP_STEP "local-off-ram"

/* Completes `description` in `arena`, or fails the kernel. */
void compile_variants(FrontendKernel *kernel, BlobKernel *description, Arena *arena,
                      const PipelineHooks *hooks, const CodegenOptions *codegen_options);

#endif
