/* The vc4cc command: finds the subcommand. With none, it compiles. */
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/options.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* A program of its own, so that no compile pays for loading libclang. */
static int start_header(int argc, char **argv)
{
    (void)argc;
    Arena arena = {0};
    const char *path = path_of_companion(&arena, "vc4cc-header");
    execv(path, argv);
    int status = report_problem(arena_printf(&arena, "cannot run '%s': %s", path, strerror(errno)));
    arena_free(&arena);
    return status;
}

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} subcommands[] = {
    {"info", info_command},         {"disasm", disasm_command}, {"run", run_command},
    {"check", check_command},       {"header", start_header},   {"cache", cache_command},
    {"simulate", simulate_command},
};

static void refuse_mistyped_subcommand(const char *word)
{
    if (strpbrk(word, "-./") || !access(word, F_OK))
        return;
    Arena arena = {0};
    Strings names = {0};
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        VEC_PUSH(&arena, names, subcommands[i].name);
    const char *suggestion = suggest(&arena, word, names);
    if (*suggestion)
        usage_error(&(Command){.name = "vc4cc"}, "'%s' is neither a file nor a subcommand%s", word,
                    suggestion);
    arena_free(&arena);
}

static int dispatch(int argc, char **argv)
{
    for (size_t i = 0; i < COUNT_OF(subcommands) && argc > 1; i++)
        if (!strcmp(argv[1], subcommands[i].name))
            return subcommands[i].run(argc - 1, argv + 1);
    if (argc > 1)
        refuse_mistyped_subcommand(argv[1]);
    return compile_command(argc, argv);
}

static void carry_on(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    /* Past a limit on file size, a write should fail and be cleaned up like any other. Children would inherit
     * SIG_IGN. */
    signal(SIGXFSZ, carry_on);
    /* If our parent ignores this signal, so would we, and a child's failure would be lost. */
    signal(SIGCHLD, SIG_DFL);
    int status = dispatch(argc, argv);
    if (fflush(stdout) || ferror(stdout))
        return report_problem("cannot write to standard output");
    return status;
}
