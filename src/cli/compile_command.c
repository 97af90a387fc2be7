/* vc4cc FILE -o OUT.bin */
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/program.h"
#include "compile.h"

#include <limits.h>
#include <llvm/Config/llvm-config.h>

enum { EMBED, LIST_PASSES, PREFIX, MAKE_INCLUDE, VERSION, IGNORED };

static const Option options[] = {
    OUTPUT_OPTIONS,
    {EMBED, "--embed", OPTION_VALUE, "NAME", "write C that defines the blob as NAME_blob and NAME_blob_size"},
    {LIST_PASSES, "--list-passes", OPTION_FLAG, NULL, "name the passes, in order"},
    {PREFIX, "--prefix", OPTION_FLAG, NULL, "print where vc4cc is installed"},
    {MAKE_INCLUDE, "--make-include", OPTION_FLAG, NULL,
     "print the name of the rules for a Makefile to include"},
    {VERSION, "--version", OPTION_FLAG, NULL, "show the version"},
    {IGNORED, "-c", OPTION_FLAG, NULL, NULL},
    {0},
};

static const Command command = {
    "vc4cc",
    "[OPTION]... FILE -o OUT.bin\n       vc4cc SUBCOMMAND ...",
    "Compiles OpenCL C, SPIR 1.2, SPIR-V or LLVM IR for the Raspberry Pi's VideoCore IV GPU.\n"
    "\n"
    "Subcommands, each with its own --help:\n"
    "  info       a program's kernels, and what limits their speed\n"
    "  disasm     their machine code\n"
    "  run        launch a kernel and print, save or profile the result\n"
    "  check      run a JSON file of test cases\n"
    "  header     write a C header with typed launch functions\n"
    "  cache      record, fill and inspect kernel caches\n"
    "  simulate   run a Pi program on a simulated Pi",
    options,
    build_options,
};

static Bytes as_c_source(Arena *arena, const char *name, Bytes blob)
{
    Draft draft;
    draft_open(&draft);
    fprintf(draft.stream,
            "/* Written by vc4cc. */\n#include <stddef.h>\n\n"
            "#ifdef __cplusplus\nextern \"C\" {\n#endif\n"
            "extern const unsigned char %1$s_blob[];\nextern const size_t %1$s_blob_size;\n"
            "#ifdef __cplusplus\n}\n#endif\n\n"
            "const size_t %1$s_blob_size = %2$zu;\nconst unsigned char %1$s_blob[] = {",
            name, blob.size);
    for (size_t i = 0; i < blob.size; i++)
        fprintf(draft.stream, i % 24 ? "%u," : "\n%u,", (unsigned char)blob.data[i]);
    fputs("\n};\n", draft.stream);
    return draft_close(&draft, arena);
}

static int list_passes(void)
{
    for (uint32_t i = 0; compile_pass_name(i); i++)
        printf("%s%s\n", compile_pass_name(i), compile_pass_is_optional(i) ? " (optional)" : "");
    return STATUS_OK;
}

/* An installed vc4cc lies in PREFIX/lib/vc4cc. */
static int print_installed_path(Arena *arena, bool of_make_include)
{
    const char *wanted = of_make_include ? "../../share/vc4cc/vc4cc.mk" : "../../share/vc4cc/../..";
    char path[PATH_MAX];
    if (!realpath(path_of_companion(arena, wanted), path))
        return report_problem("this vc4cc is not an installed one; run 'make install' and use that");
    if (of_make_include)
        print_for_make(stdout, path);
    puts(of_make_include ? "" : path);
    return STATUS_OK;
}

static int compile_with(Arena *arena, Words words)
{
    Build build = {0};
    OutputFile output = {0};
    const char *embedded_name = NULL;
    VEC_EACH (word, words)
        switch (word->option ? word->option->id : -1) {
        case VERSION: puts("vc4cc " VC4CC_VERSION " (LLVM " LLVM_VERSION_STRING ")"); return STATUS_OK;
        case LIST_PASSES: return list_passes();
        case PREFIX:
        case MAKE_INCLUDE: return print_installed_path(arena, word->option->id == MAKE_INCLUDE);
        case EMBED: usage_check(&command, option_identifier(arena, word, &embedded_name)); break;
        case IGNORED: break;
        default:
            if (!output_take(arena, &output, word))
                usage_check(&command, build_take(arena, &build, word));
        }
    usage_check(&command, !build.input   ? "no input file"
                          : !output.path ? "no output file; add -o OUT.bin"
                                         : NULL);

    Program program;
    if (!compile_program(arena, &build, &program))
        return STATUS_BAD_INPUT;
    Bytes bytes = embedded_name ? as_c_source(arena, embedded_name, program.blob) : program.blob;
    return report_problem(output_write(arena, &output, bytes, program.dependencies));
}

int compile_command(int argc, char **argv)
{
    Arena arena = {0};
    int status = compile_with(&arena, build_command_line(&arena, &command, argc, argv));
    arena_free(&arena);
    return status;
}
