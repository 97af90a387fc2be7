#include "support/diagnostic.h"
#include "test/check.h"

#include <string.h>

static char *printed;
static size_t printed_bytes;
static FILE *out;

static Diagnostics *begin(DiagnosticOptions options, const char *source)
{
    free(printed);
    out = open_memstream(&printed, &printed_bytes);
    Diagnostics *diagnostics = diagnostics_new(out, options);
    diagnostics_set_source(diagnostics, "a.cl", source, strlen(source));
    return diagnostics;
}

static const char *end(Diagnostics *diagnostics)
{
    diagnostics_free(diagnostics);
    fclose(out);
    return printed;
}

static void messages_are_sorted_and_not_repeated(void)
{
    Diagnostics *d = begin((DiagnosticOptions){0}, "one\r\n\t\xc3\xa9 two\r\n");
    diagnose(d, DIAGNOSTIC_ERROR, (SourcePlace){"a.cl", 2, 5}, "second %d", 2);
    diagnose(d, DIAGNOSTIC_WARNING, (SourcePlace){"a.cl", 1, 0}, "first");
    diagnose(d, DIAGNOSTIC_WARNING, (SourcePlace){"a.cl", 1, 0}, "first");
    diagnose(d, DIAGNOSTIC_NOTE, (SourcePlace){0}, "nowhere");
    CHECK_EQ(diagnostics_error_count(d), 1);
    CHECK(strcmp(end(d), "vc4cc: note: nowhere\n"
                         "a.cl:1: warning: first\n"
                         "a.cl:2:5: error: second 2\n"
                         "        \xc3\xa9 two\n"
                         "          ^\n") == 0);
}

static void warnings_follow_the_options(void)
{
    Diagnostics *d = begin((DiagnosticOptions){.no_warnings = true}, "x");
    diagnose(d, DIAGNOSTIC_WARNING, (SourcePlace){0}, "hush");
    CHECK(strcmp(end(d), "") == 0);

    d = begin((DiagnosticOptions){.warnings_are_errors = true}, "x");
    diagnose(d, DIAGNOSTIC_WARNING, (SourcePlace){0}, "loud");
    CHECK_EQ(diagnostics_error_count(d), 1);
    CHECK(strcmp(end(d), "vc4cc: error: loud\n") == 0);
}

static void a_long_line_is_clipped_around_the_caret(void)
{
    char line[2000] = {0};
    memset(line, 'x', sizeof line - 1);
    line[999] = '@';
    Diagnostics *d = begin((DiagnosticOptions){0}, line);
    diagnose(d, DIAGNOSTIC_ERROR, (SourcePlace){"a.cl", 1, 1000}, "here");
    const char *excerpt = strchr(end(d), '\n') + 1, *marks = strchr(excerpt, '\n') + 1;
    CHECK(printed_bytes < 300 && strncmp(excerpt, "...x", 4) == 0);
    CHECK_EQ(strchr(excerpt, '@') - excerpt, strchr(marks, '^') - marks);
}

int main(void)
{
    RUN(messages_are_sorted_and_not_repeated);
    RUN(warnings_follow_the_options);
    RUN(a_long_line_is_clipped_around_the_caret);
    free(printed);
    return check_summary();
}
