#include "support/process.h"
#include "test/check.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static Arena arena;

static void words_are_not_interpreted(void)
{
    Process process;
    CHECK_EQ(process_start(&process, (const char *[]){"echo", "$HOME; *", "(float)1", NULL}, NULL, 0), 0);
    ProcessResult result = process_finish(&process, &arena);
    CHECK(result.status == 0 && strcmp(result.out, "$HOME; * (float)1\n") == 0);
}

static void more_than_a_pipe_holds_goes_through(void)
{
    enum { BYTES = 1 << 20 };
    Process process;
    CHECK_EQ(process_start(&process, (const char *[]){"tee", PROCESS_SIDE_FILE, NULL},
                           arena_alloc(&arena, BYTES), BYTES),
             0);
    ProcessResult result = process_finish(&process, &arena);
    CHECK(result.out_bytes == BYTES && result.side_bytes == BYTES && result.err_bytes == 0);
}

static void a_missing_program_is_an_error(void)
{
    Process process;
    CHECK_EQ(process_start(&process, (const char *[]){"vc4cc-no-such-program", NULL}, NULL, 0), ENOENT);
}

static int complain_and_die(void *text)
{
    fputs(text, stderr);
    return raise(SIGKILL);
}

static void the_death_of_a_copy_is_reported(void)
{
    Process process;
    CHECK_EQ(process_start_copy(&process, complain_and_die, "last words"), 0);
    ProcessResult result = process_finish(&process, &arena);
    CHECK(result.status == -1 && result.signal == SIGKILL && strcmp(result.err, "last words") == 0);
}

int main(void)
{
    RUN(words_are_not_interpreted);
    RUN(more_than_a_pipe_holds_goes_through);
    RUN(a_missing_program_is_an_error);
    RUN(the_death_of_a_copy_is_reported);
    arena_free(&arena);
    return check_summary();
}
