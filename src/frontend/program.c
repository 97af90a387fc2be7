/* Loading: the input becomes one module that holds every kernel and the built-ins that they use. */
#include "frontend/program.h"

#include "mangling/wrappers.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <malloc.h>
#include <string.h>
#include <time.h>

/* SPIR's sizes. "n32" keeps LLVM from widening arithmetic. A 64-bit module keeps its 8-byte pointers, and so
 * its struct layouts, but indexes them with 32 bits. */
#define TYPE_LAYOUT "-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n32"
#define LAYOUT_32 "e-p:32:32" TYPE_LAYOUT
#define LAYOUT_64 "e-p:64:64:64:32" TYPE_LAYOUT

enum { MAX_FILE_NAME_PART = 120, KERNELS_PER_PART = 64, LARGE_BITCODE = 200000 };

extern const char embedded_stdlib[];
extern const uint32_t embedded_stdlib_size;

Bytes library_bitcode(void)
{
    return (Bytes){embedded_stdlib, embedded_stdlib_size};
}

void end_stage(const FrontendProgram *program, const char *stage, double *since)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
    if (stage && program->options.report_time)
        program->options.report_time(program->options.report_context, stage, now - *since);
    *since = now;
}

void release_memory(Bytes bitcode)
{
    if (bitcode.size > LARGE_BITCODE)
        malloc_trim(0);
}

void save_module(const FrontendProgram *program, LLVMModuleRef module, const char *stage)
{
    if (!program->options.save_temps)
        return;
    Arena arena = {0};
    char *part = arena_printf(&arena, "%.*s", MAX_FILE_NAME_PART, stage), *message;
    for (char *slash; (slash = strchr(part, '/'));)
        *slash = '_';
    const char *path = arena_printf(&arena, "%s.%s.ll", program->options.save_temps, part);
    if (LLVMPrintModuleToFile(module, path, &message)) {
        diagnose(program->diagnostics, DIAGNOSTIC_WARNING, (SourcePlace){.file = path}, "cannot write it: %s",
                 message);
        LLVMDisposeMessage(message);
    }
    arena_free(&arena);
}

static bool adopt_target(const Input *input, LLVMModuleRef module)
{
    const char *triple = LLVMGetTarget(module);
    if (*triple && strncmp(triple, "spir", strlen("spir")) != 0)
        return input_error(
            input, "this module is for the target '%s'; compile it with -target spir or spir64", triple);
    size_t architecture = strcspn(triple, "-");
    bool wide = memmem(triple, architecture, "64", 2);
    LLVMSetTarget(module, wide ? "spir64-unknown-unknown" : "spir-unknown-unknown");
    LLVMSetDataLayout(module, wide ? LAYOUT_64 : LAYOUT_32);
    return true;
}

/* Either the options allow it, or every kernel says that it was compiled so. */
static bool allows(const FrontendOptions *options, ValueList kernels, const char *option, const char *key)
{
    for (uint32_t i = 0; i < options->clang_argument_count; i++)
        if (strcmp(options->clang_arguments[i], "-cl-fast-relaxed-math") == 0 ||
            strcmp(options->clang_arguments[i], option) == 0)
            return true;

    VEC_EACH (kernel, kernels) {
        unsigned length = (unsigned)strlen(key);
        LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
            *kernel, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, key, length);
        const char *value = attribute ? LLVMGetStringAttributeValue(attribute, &length) : NULL;
        if (!value || !name_starts_with((Name){value, length}, "true"))
            return false;
    }
    return kernels.count > 0;
}

uint32_t program_file_index(const FrontendProgram *program, const char *path)
{
    for (uint32_t i = 0; i < program->paths.count; i++)
        if (strcmp(program->paths.items[i], path) == 0)
            return i;
    return 0;
}

static void add_file(FrontendProgram *program, const char *path)
{
    VEC_EACH (known, program->paths)
        if (strcmp(*known, path) == 0)
            return;
    VEC_PUSH(&program->arena, program->paths, path);
    VEC_PUSH(&program->arena, program->files, basename(path));
}

static void collect_files(FrontendProgram *program, LLVMModuleRef module)
{
    const char *last = NULL;
    EACH_FUNCTION (function, module) {
        EACH_INSTRUCTION (instr, function) {
            unsigned length = 0;
            const char *file = LLVMGetDebugLocLine(instr) ? LLVMGetDebugLocFilename(instr, &length) : NULL;
            if (length && file != last) {
                add_file(program, place_of(&program->arena, instr).file);
                last = file;
            }
        }
    }
    if (!program->paths.count)
        add_file(program, program->input.name);
}

static bool find_kernels(FrontendProgram *program, LLVMModuleRef module, ValueList *functions)
{
    program->kernels = describe_kernels(&program->arena, module, functions);
    VEC_EACH (kernel, program->kernels)
        if (!kernel->place.file)
            kernel->place.file = program->input.name;
    if (program->kernels.count > FRONTEND_MAX_KERNELS)
        return input_error(&program->input, "the program has %u kernels; the limit is %d",
                           program->kernels.count, FRONTEND_MAX_KERNELS);
    if (!program->kernels.count && program->input.kind != INPUT_SOURCE)
        diagnose(program->diagnostics, DIAGNOSTIC_WARNING, (SourcePlace){.file = program->input.name},
                 "the module has no kernels");
    program->relaxed_math =
        allows(&program->options, *functions, "-cl-unsafe-math-optimizations", "unsafe-fp-math");
    program->finite_math = allows(&program->options, *functions, "-cl-finite-math-only", "no-nans-fp-math");
    return true;
}

LLVMModuleRef extract_kernels(LLVMContextRef context, const KernelEntry *kernels, uint32_t count)
{
    LLVMModuleRef source = open_bitcode(context, kernels->bitcode);
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("kernel", context);
    LLVMSetDataLayout(module, LLVMGetDataLayoutStr(source));
    LLVMSetTarget(module, LLVMGetTarget(source));
    for (const KernelEntry *kernel = kernels; kernel < kernels + count; kernel++)
        LLVMAddFunction(module, kernel->symbol,
                        LLVMGlobalGetValueType(LLVMGetNamedFunction(source, kernel->symbol)));
    if (!link_needed(module, source))
        UNREACHABLE("an empty module conflicts with nothing");
    for (const KernelEntry *kernel = kernels; kernel < kernels + count; kernel++)
        LLVMSetLinkage(LLVMGetNamedFunction(module, kernel->symbol), LLVMExternalLinkage);
    return module;
}

static void store_bitcode(Arena *arena, LLVMModuleRef module, KernelEntry *kernels, uint32_t count)
{
    LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(module);
    size_t size = LLVMGetBufferSize(buffer);
    Bytes bitcode = {arena_copy(arena, LLVMGetBufferStart(buffer), size), size};
    LLVMDisposeMemoryBuffer(buffer);
    for (uint32_t i = 0; i < count; i++)
        kernels[i].bitcode = bitcode;
}

/* Opening bitcode takes time for each function in it, and is done for each kernel. */
static void split_into_parts(FrontendProgram *program)
{
    uint32_t total = program->kernels.count;
    for (uint32_t first = 0; total > 4 * KERNELS_PER_PART && first < total; first += KERNELS_PER_PART) {
        uint32_t count = total - first < KERNELS_PER_PART ? total - first : KERNELS_PER_PART;
        KernelEntry *kernels = &program->kernels.items[first];
        LLVMContextRef context = new_context(NULL);
        store_bitcode(&program->arena, extract_kernels(context, kernels, count), kernels, count);
        LLVMContextDispose(context);
    }
}

/* Disposes of `library`. */
static bool link_program(FrontendProgram *program, LLVMModuleRef module, LLVMModuleRef library,
                         ValueList kernels)
{
    bind_builtins(module, library, program->library_symbols);
    for (uint32_t i = 0; i < kernels.count; i++) {
        LLVMSetLinkage(kernels.items[i], LLVMExternalLinkage);
        program->kernels.items[i].symbol = arena_printf(&program->arena, "%s", name_of(kernels.items[i]));
    }
    lower_printf(module);
    neutralize(module, program->relaxed_math);
    define_results(module);
    promote_variables(module);
    collect_files(program, module);
    declare_arithmetic_helpers(module, library, program->relaxed_math);
    if (!link_needed(module, library))
        return false;
    neutralize(module, program->relaxed_math);
    store_bitcode(&program->arena, module, program->kernels.items, kernels.count);
    split_into_parts(program);
    return true;
}

static bool load(FrontendProgram *program, LLVMContextRef context, char *const *message)
{
    Input *input = &program->input;
    double since = 0;
    end_stage(program, NULL, &since);
    if (!input_start(input))
        return false;

    /* Meanwhile: */
    configure_passes();
    LLVMModuleRef library = open_bitcode(context, library_bitcode());
    program->library_symbols = library_symbols(&program->arena, library);

    Bytes bitcode;
    if (!input_finish(input, &bitcode))
        return false;
    end_stage(program, input->kind == INPUT_SOURCE ? "clang" : "read-module", &since);

    LLVMModuleRef module;
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode.data, bitcode.size, "", false);
    bool unreadable = LLVMParseBitcodeInContext2(context, buffer, &module);
    LLVMDisposeMemoryBuffer(buffer);
    if (unreadable)
        return input_error(input, "cannot read the bitcode made from it: %s", *message);
    save_module(program, module, "input");

    ValueList kernels;
    if (!adopt_target(input, module) || !find_kernels(program, module, &kernels))
        return false;
    if (!link_program(program, module, library, kernels))
        return input_error(input, "cannot link it with the built-in functions: %s", *message);
    end_stage(program, "link", &since);
    save_module(program, module, "linked");
    return true;
}

FrontendProgram *frontend_load(const FrontendOptions *options, Diagnostics *diagnostics)
{
    Arena arena = {0};
    FrontendProgram *program = ARENA_NEW(&arena, FrontendProgram, 1);
    *program = (FrontendProgram){.arena = arena, .options = *options, .diagnostics = diagnostics};
    program->input =
        (Input){.arena = &program->arena, .diagnostics = diagnostics, .options = &program->options};

    char *message = NULL;
    LLVMContextRef context = new_context(&message);
    bool loaded = load(program, context, &message);
    LLVMContextDispose(context);
    LLVMDisposeMessage(message);
    if (program->kernels.count)
        release_memory(program->kernels.items[0].bitcode);
    if (loaded)
        return program;
    frontend_free(program);
    return NULL;
}

void frontend_free(FrontendProgram *program)
{
    if (!program)
        return;

    Arena arena = program->arena;
    arena_free(&arena);
}

uint32_t frontend_kernel_count(const FrontendProgram *program)
{
    return program->kernels.count;
}

const char *frontend_kernel_name(const FrontendProgram *program, uint32_t index)
{
    return program->kernels.items[index].description.name;
}

const char *const *frontend_files(const FrontendProgram *program, uint32_t *count)
{
    *count = program->files.count;
    return program->files.items;
}

const char *const *frontend_dependencies(const FrontendProgram *program, uint32_t *count)
{
    *count = program->input.dependencies.count;
    return program->input.dependencies.items;
}

const char *const *frontend_source_options(const FrontendProgram *program)
{
    return clang_source_options(&program->input);
}
