/* Getting LLVM bitcode out of each kind of input. Other processes do the work: Clang, the SPIR-V translator,
 * and for modules a copy of ourselves, since LLVM's reader can crash on a damaged file. */
#ifndef VC4CC_FRONTEND_INPUT_H
#define VC4CC_FRONTEND_INPUT_H

#include "frontend/frontend.h"
#include "frontend/llvm.h"
#include "support/process.h"

typedef enum { INPUT_SOURCE, INPUT_LLVM_TEXT, INPUT_BITCODE, INPUT_SPIRV } InputKind;

typedef VEC(const char *) StringList;

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    const FrontendOptions *options;
    const char *name; /* for messages */
    Bytes bytes;
    InputKind kind;
    bool can_reread; /* it is an ordinary file */
    /* Clang declares a built-in when a name is not found, so an `overloadable` function would hide the
     * built-ins of its name. Where that word occurs, Clang reads its header of them all, which takes 80 ms.
     */
    bool declares_builtins;
    Process process;
    StringList dependencies;
} Input;

/* Fills in all but the first three fields, and starts the conversion. Each returns false after reporting. */
bool input_start(Input *input);
bool input_finish(Input *input, Bytes *bitcode);

bool input_error(const Input *input, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Bound a child's time and memory by the input's size, so that a damaged one cannot take the whole machine.
 */
void input_limit(const Input *input, const Process *process);
void input_limit_memory(const Input *input, const Process *process, uint64_t bytes);

bool clang_start(Input *input);
bool clang_finish(Input *input, Bytes *bitcode);
const char *const *clang_source_options(const Input *input);
bool clang_start_preprocessor(const Input *input, Process *process);
/* A path as Clang prints it, with the escapes of a C string, up to `closing` or the end of the line. */
const char *clang_unescape(Arena *arena, const char *text, char closing);

/* While Clang runs. If the source expands too far, ends Clang and reports it. */
bool check_expansion(Input *input);

bool is_spirv(Bytes bytes);
bool spirv_translate(Input *input, Bytes *bitcode);

#endif
