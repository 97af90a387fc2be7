/* Case files, and the values in them. */
#include "cli/case_file.h"
#include "fuzz.h"

#include <ctype.h>

/* Files are not the parser's business, and big buffers only slow the search. */
static bool is_worth_parsing(const char *text)
{
    double elements = 1;
    for (const char *at = strchr(text, ':'); at && *at; at++)
        if (isdigit((unsigned char)*at) && !isdigit((unsigned char)at[-1]))
            elements *= (double)strtoull(at, NULL, 10) + 1;
    return !strchr(text, '@') && !strstr(text, ".npy") && elements < 1e4;
}

static void parse_values(Arena *arena, Settings settings)
{
    static const char *const types[] = {"float*", "uchar3*", "long", "half*", "ulong2*", "struct s"};
    VEC_EACH (setting, settings)
        for (size_t i = 0; i < COUNT_OF(types) && is_worth_parsing(setting->text); i++) {
            Array array;
            if (!value_parse(arena, setting->text, (ValueContext){types[i], "", 1}, &array))
                array_text(&array, array.count - 1);
        }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Cases cases = {0};
    char *text = exact_copy(data, size, 1);
    if (!case_file_parse(&arena, "cases.json", (Bytes){text, size}, &cases)) {
        size_t extents[3];
        assert(cases.count && cases.items[0].name && cases.items[0].source);
        extents_parse(cases.items[0].request.global, extents, 3);
        parse_values(&arena, cases.items[0].request.arguments);
        parse_values(&arena, cases.items[0].expected);
    }
    free(text);
    arena_free(&arena);
    return 0;
}
