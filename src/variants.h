/* Decides which variants of a kernel are worth having, and compiles them. */
#ifndef VC4CC_VARIANTS_H
#define VC4CC_VARIANTS_H

#include "build_variant.h"
#include "frontend/frontend.h"

/* Names that the hooks' `skip` is asked about, beside the passes'. */
#define SPECIALIZE_STEP "specialize"
#define INTERLEAVE_STEP "interleave"
#define ON_CHIP_STEP "local-off-ram"
#define WHOLE_GROUPS_STEP "whole-groups"

/* Completes `description`. */
void compile_variants(const Toolchain *tools, const FrontendKernel *kernel, BlobKernel *description);

#endif
