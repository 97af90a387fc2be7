/* Takes one variant of a kernel through the passes and the back end. */
#ifndef VC4CC_BUILD_VARIANT_H
#define VC4CC_BUILD_VARIANT_H

#include "codegen/codegen.h"
#include "normalize/pipeline.h"

typedef struct {
    Arena *arena; /* for the results */
    const PipelineHooks *hooks;
    const CodegenOptions *codegen_options;
} Toolchain;

typedef struct {
    BlobVariant variant; /* without code if it was abandoned */
    bool has_room;       /* for more vectors, in registers and in the instruction cache */
    bool is_thrashing;   /* it spends most of its time on spills to RAM */
} BuiltVariant;

/* `source` has been through the first stage, and is left as it is. */
BuiltVariant build_variant(const Toolchain *tools, const IrFunction *source, Lowering lowering);

#endif
