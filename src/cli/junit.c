#include "cli/junit.h"

#include <inttypes.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

/* XML cannot hold control characters or broken UTF-8, not even escaped. */
static void print_escaped(FILE *out, const char *text, size_t length)
{
    for (const char *end = text + length; text < end;) {
        wchar_t code = 0;
        size_t size = mbrtowc(&code, text, (size_t)(end - text), &(mbstate_t){0});
        bool broken = size == 0 || size > (size_t)(end - text);
        if (broken || (code < ' ' && code != '\n' && code != '\t') || code == 0xfffe || code == 0xffff ||
            code > 0x10ffff)
            fputc('?', out);
        else if (code < 0x80 && strchr("<>&\"", (int)code))
            fprintf(out, "&#%d;", (int)code);
        else
            fwrite(text, 1, size, out);
        text += broken ? 1 : size;
    }
}

static void print_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    print_escaped(out, value, strcspn(value, "\n"));
    fputc('"', out);
}

static const char *first_error(const char *messages)
{
    const char *at = strstr(messages, "error: ");
    while (at && at > messages && at[-1] != '\n')
        at--;
    return at ? at : messages;
}

static void print_case(FILE *out, const Verdict *verdict)
{
    fputs("    <testcase", out);
    print_attribute(out, "classname", verdict->file);
    print_attribute(out, "name", verdict->name);
    fprintf(out, " time=\"%.3f\">\n", verdict->seconds);
    if (verdict->cycles)
        fprintf(out,
                "      <properties><property name=\"modelled_cycles\" value=\"%" PRIu64 "\"/></properties>\n",
                verdict->cycles);
    if (*verdict->messages) {
        const char *tag = verdict->failed ? "failure" : "system-out";
        fprintf(out, "      <%s", tag);
        if (verdict->failed)
            print_attribute(out, "message", first_error(verdict->messages));
        fputc('>', out);
        print_escaped(out, verdict->messages, strlen(verdict->messages));
        fprintf(out, "</%s>\n", tag);
    }
    fputs("    </testcase>\n", out);
}

Bytes junit_report(Arena *arena, Verdicts verdicts)
{
    uint32_t failures = 0;
    double seconds = 0;
    VEC_EACH (verdict, verdicts) {
        failures += verdict->failed;
        seconds += verdict->seconds;
    }
    setlocale(LC_CTYPE, "C.UTF-8");
    Draft draft;
    draft_open(&draft);
    fprintf(draft.stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"vc4cc check\" tests=\"%u\" failures=\"%u\" errors=\"0\" time=\"%.3f\">\n",
            verdicts.count, failures, seconds);
    VEC_EACH (verdict, verdicts)
        print_case(draft.stream, verdict);
    fputs("  </testsuite>\n</testsuites>\n", draft.stream);
    setlocale(LC_CTYPE, "C");
    return draft_close(&draft, arena);
}
