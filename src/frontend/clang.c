/* OpenCL C to unoptimized bitcode. */
#include "frontend/input.h"
#include "runtime-lite/file.h"

#include <string.h>

/* The device's extensions that change the language. Without cl_khr_fp64, `0.1` is a float. */
#define EXTENSIONS                                                                   \
    "-cl-ext=-all,+cl_khr_byte_addressable_store,+cl_khr_global_int32_base_atomics," \
    "+cl_khr_global_int32_extended_atomics,+cl_khr_local_int32_base_atomics,"        \
    "+cl_khr_local_int32_extended_atomics,+cles_khr_int64"

/* clang-format off */
static const char *const language[] = {
    VC4CC_CLANG, "-x", "cl", "-target", "spir-unknown-unknown", "-cl-std=CL1.2",
    "-Xclang", (EXTENSIONS),
    "-U__IMAGE_SUPPORT__", "-U__SPIR__", /* the second makes Clang's header claim every optional feature */
    "-D__OPENCL_VERSION__=120", "-D__EMBEDDED_PROFILE__=1", "-D__VC4CC__=1",
    /* Clang does not declare the one-element forms. */
    "-Dvloada_half=vload_half", "-Dvstorea_half=vstore_half",
    "-Dvstorea_half_rte=vstore_half_rte", "-Dvstorea_half_rtz=vstore_half_rtz",
    "-Dvstorea_half_rtp=vstore_half_rtp", "-Dvstorea_half_rtn=vstore_half_rtn",
    "-cl-single-precision-constant", /* spares a warning for each unsuffixed literal */
    "-Wno-format",                   /* it takes %f to need a double */
    NULL,
};

static const char *const code_generation[] = {
    "-c", "-emit-llvm", "-o", "-",
    /* At -O0, C99's `inline` functions would have no body. */
    "-O2", "-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers",
#if LLVM_VERSION_MAJOR < 17
    "-Xclang", "-opaque-pointers",
#endif
    "-fno-strict-aliasing", /* real kernels read floats as integers and back */
    "-ffp-contract=off",
    "-cl-kernel-arg-info", "-gline-tables-only", "-fdebug-compilation-dir=.",
    "-Wno-builtin-macro-redefined", "-D__FILE__=__FILE_NAME__", /* wherever the file lies */
    "-Xclang", "-header-include-file", "-Xclang", PROCESS_SIDE_FILE,
    NULL,
};

/* Under OpenCL C 3.0 the header needs the image types, even on a device without images. */
static const char *const builtin_header[] = {
    "-include", "opencl-c.h", "-Xclang", "-cl-ext=+__opencl_c_images", "-U__opencl_c_images", NULL,
};
/* clang-format on */

static const char *const preprocessing[] = {"-E", "-w", NULL};

const char *const *clang_source_options(const Input *input)
{
    static const char *const none[] = {NULL};
    return input->declares_builtins ? builtin_header : none;
}

const char *const *frontend_clang_command(void)
{
    return language;
}

/* As the inside of a C string. */
static const char *quoted(Arena *arena, const char *text)
{
    char *result = arena_alloc(arena, 4 * strlen(text) + 1), *end = result;
    for (; *text; text++)
        end += sprintf(end, strchr("\"\\\n\r", *text) ? "\\%03o" : "%c", *text);
    return result;
}

const char *clang_unescape(Arena *arena, const char *text, char closing)
{
    char *result = arena_alloc(arena, strcspn(text, "\n") + 1), *end = result;
    while (*text && *text != '\n' && *text != closing) {
        bool escaped = text[0] == '\\' && text[1] && text[1] != '\n';
        text += escaped;
        if (escaped && strspn(text, "01234567") >= 3) {
            *end++ = (char)strtoul((char[]){text[0], text[1], text[2], '\0'}, NULL, 8);
            text += 3;
        } else {
            *end++ = (char)(escaped && *text == 'n' ? '\n' : escaped && *text == 't' ? '\t' : *text);
            text++;
        }
    }
    return result;
}

static Bytes with_line_marker(const Input *input)
{
    const char *marker = arena_printf(input->arena, "#line 1 \"%s\"\n", quoted(input->arena, input->name));
    size_t size = strlen(marker) + input->bytes.size;
    char *text = arena_alloc(input->arena, size + 1);
    memcpy(stpcpy(text, marker), input->bytes.data, input->bytes.size);
    return (Bytes){text, size};
}

static void add_words(Arena *arena, StringList *list, const char *const *words)
{
    for (; *words; words++)
        VEC_PUSH(arena, *list, *words);
}

/* `stage` has the options that say what to make. Returns 0, or an errno value. */
static int start_clang(const Input *input, const char *const *stage, Process *process)
{
    Arena *arena = input->arena;
    StringList words = {0};
    add_words(arena, &words, language);
    add_words(arena, &words, stage);
    add_words(arena, &words, clang_source_options(input));
    VEC_PUSH(arena, words, "-fno-crash-diagnostics");
    VEC_PUSH(arena, words, arena_printf(arena, "-fbracket-depth=%d", FRONTEND_MAX_NESTING));
    if (diagnostics_use_colour(input->diagnostics))
        VEC_PUSH(arena, words, "-fcolor-diagnostics");
    for (uint32_t i = 0; i < input->options->clang_argument_count; i++)
        if (strcmp(input->options->clang_arguments[i], "-cl-opt-disable") != 0)
            VEC_PUSH(arena, words, input->options->clang_arguments[i]);

    /* To Clang, "-x" would be an option and "@x" a file of options. */
    const char *path = arena_printf(arena, "%s%s", strchr("-@", input->name[0]) ? "./" : "", input->name);
    VEC_PUSH(arena, words, input->can_reread ? path : "-");
    VEC_PUSH(arena, words, NULL);

    Bytes piped = input->can_reread ? (Bytes){0} : with_line_marker(input);
    return process_start(process, words.items, piped.data, piped.size);
}

bool clang_start_preprocessor(const Input *input, Process *process)
{
    return start_clang(input, preprocessing, process) == 0;
}

static bool start_compiling(Input *input)
{
    int error = start_clang(input, code_generation, &input->process);
    if (error)
        return input_error(input, "cannot run %s, which compiles OpenCL C: %s", VC4CC_CLANG, strerror(error));
    input_limit(input, &input->process);
    return true;
}

static bool mentions_overloading(const char *text, size_t bytes)
{
    return memmem(text, bytes, "overloadable", strlen("overloadable"));
}

bool clang_start(Input *input)
{
    if (!input->can_reread)
        diagnostics_set_source(input->diagnostics, input->name, input->bytes.data, input->bytes.size);
    input->declares_builtins = mentions_overloading(input->bytes.data, input->bytes.size);
    for (uint32_t i = 0; i < input->options->clang_argument_count; i++) {
        const char *word = input->options->clang_arguments[i];
        input->declares_builtins |= strncmp(word, "-D", 2) == 0 && mentions_overloading(word, strlen(word));
    }
    return start_compiling(input);
}

static bool is_dependency(const Input *input, const char *path)
{
    VEC_EACH (known, input->dependencies)
        if (strcmp(*known, path) == 0)
            return true;
    return false;
}

static void add_header(Input *input, const char *path)
{
    VEC_PUSH(input->arena, input->dependencies, path);
    size_t size;
    char *text = rt_read_file(path, FRONTEND_MAX_INPUT_BYTES, &size);
    input->declares_builtins |= text && mentions_overloading(text, size);
    free(text);
}

/* One path to a line. */
static void read_header_list(Input *input, const char *list)
{
    for (const char *end; (end = strchr(list, '\n')); list = end + 1) {
        const char *path = clang_unescape(input->arena, list, '\n');
        if (!is_dependency(input, path))
            add_header(input, path);
    }
}

bool clang_finish(Input *input, Bytes *bitcode)
{
    if (!check_expansion(input))
        return false;
    ProcessResult result = process_finish(&input->process, input->arena);
    if (result.status != 0 && result.status != 1)
        return input_error(input,
                           "%s ran out of stack, memory or time: an expression is nested too deeply, or the "
                           "program is too large",
                           VC4CC_CLANG);
    bool declared_builtins = input->declares_builtins;
    read_header_list(input, result.side);
    if (input->declares_builtins != declared_builtins)
        return start_compiling(input) && clang_finish(input, bitcode);
    diagnostics_relay(input->diagnostics, result.err);
    *bitcode = (Bytes){result.out, result.out_bytes};
    return result.status == 0;
}
