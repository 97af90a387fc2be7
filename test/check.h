/* The C tests' harness: main() calls RUN for each case and returns check_summary(). */
#ifndef VC4CC_TEST_CHECK_H
#define VC4CC_TEST_CHECK_H

#include <stdbool.h>
#include <stdio.h>

static struct {
    int passed, failed;
    bool case_failed;
} check_state;

static inline bool check_that(bool holds, const char *what, const char *file, int line)
{
    if (!holds) {
        fprintf(stderr, "%s:%d: check failed: %s\n", file, line, what);
        check_state.case_failed = true;
    }
    return holds;
}

static inline bool check_equal(long long got, long long want, const char *what, const char *file, int line)
{
    if (!check_that(got == want, what, file, line))
        fprintf(stderr, "    got %lld (%#llx), want %lld (%#llx)\n", got, got, want, want);
    return got == want;
}

static inline void check_run(void (*test)(void), const char *name)
{
    check_state.case_failed = false;
    test();
    if (check_state.case_failed)
        fprintf(stderr, "FAIL %s\n", name);
    ++*(check_state.case_failed ? &check_state.failed : &check_state.passed);
}

static inline int check_summary(void)
{
    printf("%d passed, %d failed\n", check_state.passed, check_state.failed);
    return check_state.failed != 0;
}

#define CHECK(holds) check_that((holds), #holds, __FILE__, __LINE__)
#define CHECK_EQ(got, want) \
    check_equal((long long)(got), (long long)(want), #got " == " #want, __FILE__, __LINE__)
#define RUN(test) check_run(test, #test)

#endif
