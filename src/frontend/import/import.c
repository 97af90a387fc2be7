/* The walk over a kernel's blocks, and its phis and branches. */
#include "frontend/import/internal.h"

typedef struct {
    IrBlock *block;
    uint32_t pred_index[2]; /* its place among each successor's predecessors */
    bool has_warm_edge;
} Block;

typedef struct {
    Importer im;
    Block *blocks; /* by FlowBlock.index */
    VEC(LLVMValueRef) phis;
    const char *file;
    uint32_t file_index;
} Walk;

/* NULL if it cannot be reached. */
static Block *block_for(Walk *w, LLVMBasicBlockRef block)
{
    const FlowBlock *reached = flow_block(&w->im.flow, block);
    return reached ? &w->blocks[reached->index] : NULL;
}

/* An instruction without a line belongs to the one before it. */
static void follow_location(Walk *w, LLVMValueRef value)
{
    Importer *im = &w->im;
    unsigned length = 0, line = LLVMGetDebugLocLine(value);
    /* A function without debug information reports line -1 or 0. */
    const char *file = line && line != UINT32_MAX ? LLVMGetDebugLocFilename(value, &length) : NULL;
    if (!file)
        return;
    if (file != w->file) {
        w->file = file;
        w->file_index =
            im->hooks->file_index(im->hooks->context, arena_printf(&im->scratch, "%.*s", (int)length, file));
    }
    im->b.at = (IrLocation){w->file_index, line};
}

static void import_parameters(Importer *im)
{
    for (uint32_t i = 0; i < LLVMCountParams(im->function); i++) {
        LLVMValueRef parameter = LLVMGetParam(im->function, i);
        import_entry(im, parameter)->number = i;
        if (!LLVMGetFirstUse(parameter))
            continue;
        /* A pointer into a struct argument is the offset within it. */
        import_define(im, parameter,
                      byval_type(im->function, i) ? import_single(im, int_constant(im, 32, 0))
                                                  : import_argument(im, i, LLVMTypeOf(parameter), 0));
    }
}

/* The extension that some user of a narrow phi would ask for. Its operands often have it for free. */
static unsigned wanted_extension(LLVMValueRef phi)
{
    EACH_USE (use, phi) {
        LLVMValueRef user = LLVMGetUser(use);
        switch (opcode_of(user)) {
        case LLVMICmp: return LLVMGetICmpPredicate(user) >= LLVMIntSGT ? SIGN_EXTENDED : ZERO_EXTENDED;
        case LLVMSExt:
        case LLVMAShr:
        case LLVMSIToFP: return SIGN_EXTENDED;
        case LLVMZExt:
        case LLVMLShr:
        case LLVMUIToFP: return ZERO_EXTENDED;
        default: break;
        }
    }
    return 0;
}

static void begin_phi(Walk *w, LLVMValueRef phi)
{
    Importer *im = &w->im;
    Fields fields = import_fields(im, LLVMTypeOf(phi));
    Value value = import_new_value(im, fields.count);
    unsigned extension = wanted_extension(phi);
    for (uint32_t i = 0; i < fields.count; i++) {
        Scalar *scalar = &value.scalar[i];
        *scalar = int_new(im, fields.items[i].bits);
        scalar->extension = scalar->bits == 1 ? 0 : extension;
        for (uint32_t word = 0; word < words_for(scalar->bits); word++) {
            scalar->word[word] = ir_new_phi(im->fn, im->b.block, scalar->bits == 1 ? IR_BOOL : IR_WORD);
            scalar->word[word]->at = im->b.at;
        }
    }
    import_define(im, phi, value);
    VEC_PUSH(&im->scratch, w->phis, phi);
}

static void finish_phi(Walk *w, LLVMValueRef phi)
{
    Importer *im = &w->im;
    im->current = phi;
    Value merged = import_value(im, phi);
    const IrBlock *block = block_for(w, LLVMGetInstructionParent(phi))->block;
    for (unsigned edge = 0; edge < LLVMCountIncoming(phi); edge++) {
        const Block *from = block_for(w, LLVMGetIncomingBlock(phi, edge));
        if (!from)
            continue;
        uint32_t index = from->pred_index[from->block->succ[0] != block];
        im->b = ir_before(im->fn, from->block->last);
        Value incoming = import_value(im, LLVMGetIncomingValue(phi, edge));
        for (uint32_t i = 0; i < merged.count; i++) {
            Scalar scalar = incoming.scalar[i];
            if (merged.scalar[i].extension)
                scalar = int_extended(im, scalar, merged.scalar[i].extension);
            for (uint32_t word = 0; word < words_for(scalar.bits); word++)
                merged.scalar[i].word[word]->src[index] = scalar.word[word];
        }
    }
}

/* Whether __builtin_expect speaks against a branch's successor. */
static bool is_unlikely(LLVMValueRef branch, unsigned successor)
{
    enum { ODDS = 1000 };
    LLVMValueRef profile = LLVMGetMetadata(branch, metadata_kind(branch, "prof"));
    LLVMValueRef operands[4];
    unsigned count = profile ? LLVMGetMDNodeNumOperands(profile) : 0;
    if (count < 3 || count > COUNT_OF(operands))
        return false;
    LLVMGetMDNodeOperands(profile, operands);
    LLVMValueRef own = operands[count - 2 + successor], other = operands[count - 1 - successor];
    return LLVMIsAConstantInt(own) && LLVMIsAConstantInt(other) &&
           LLVMConstIntGetZExtValue(own) < LLVMConstIntGetZExtValue(other) / ODDS;
}

static void end_block(Walk *w, Block *from, LLVMValueRef end)
{
    Importer *im = &w->im;
    if (LLVMIsAReturnInst(end) || LLVMIsAUnreachableInst(end)) {
        ir_leaf(&im->b, IR_RETURN, 0);
        return;
    }
    if (!LLVMIsABranchInst(end))
        import_fail(im, "this kind of branch is not supported");
    bool forks = LLVMIsConditional(end) && LLVMGetSuccessor(end, 0) != LLVMGetSuccessor(end, 1);
    Block *to[2] = {0};
    for (unsigned i = 0; i <= forks; i++) {
        to[i] = block_for(w, LLVMGetSuccessor(end, i));
        from->pred_index[i] = to[i]->block->preds.count;
        to[i]->has_warm_edge |= !from->block->cold && !(forks && is_unlikely(end, i));
    }
    if (forks)
        ir_branch(&im->b, IR_BRANCH, import_value(im, LLVMGetCondition(end)).scalar[0].word[0], to[0]->block,
                  to[1]->block);
    else
        ir_jump(&im->b, to[0]->block);
}

static void import_block(Walk *w, LLVMBasicBlockRef source)
{
    Importer *im = &w->im;
    Block *block = block_for(w, source);
    block->block->cold = !block->has_warm_edge;
    im->b.block = block->block;
    EACH_IN_BLOCK (instr, source) {
        im->current = instr;
        follow_location(w, instr);
        if (LLVMIsAPHINode(instr))
            begin_phi(w, instr);
        else if (LLVMIsATerminatorInst(instr))
            end_block(w, block, instr);
        else
            import_define(im, instr, import_operation(im, instr));
    }
}

static void import_function(Walk *w)
{
    Importer *im = &w->im;
    im->flow = flow_of(&im->scratch, im->function);
    w->blocks = ARENA_NEW(&im->scratch, Block, im->flow.blocks.count);
    for (uint32_t i = 0; i < im->flow.blocks.count; i++)
        w->blocks[i] = (Block){.block = ir_new_block(im->fn), .has_warm_edge = i == 0};

    /* The entry block holds the arguments, and the constant expressions that are met later. */
    im->b = (IrBuilder){.fn = im->fn, .block = im->fn->blocks.items[0]};
    follow_location(w, im->function);
    import_place_globals(im);
    import_parameters(im);
    ir_jump(&im->b, w->blocks[0].block);

    import_trace_pointers(im);
    VEC_EACH (block, im->flow.blocks)
        import_block(w, (*block)->block);
    VEC_EACH (phi, w->phis)
        finish_phi(w, *phi);
    im->current = NULL;
    import_write_tables(im);
}

static bool try_import(Walk *w)
{
    if (setjmp(w->im.failed))
        return false;
    import_function(w);
    return true;
}

IrFunction *import_kernel(Arena *arena, LLVMValueRef function, BlobKernel *description,
                          const ImportHooks *hooks)
{
    LLVMModuleRef module = LLVMGetGlobalParent(function);
    Walk w = {.im = {.hooks = hooks,
                     .description = description,
                     .function = function,
                     .context = LLVMGetModuleContext(module),
                     .layout = LLVMGetModuleDataLayout(module),
                     .fn = ir_new_function(arena, description->name)}};
    w.im.entry_numbers.arena = &w.im.scratch;
    bool imported = try_import(&w);
    arena_free(&w.im.scratch);
    return imported ? w.im.fn : NULL;
}
