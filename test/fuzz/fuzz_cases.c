/* Case files, and the values and options in them. */
#include "cli/case_file.h"
#include "cli/npy.h"
#include "fuzz_array.h"

static const Option options[] = {
    {0, "-w", OPTION_FLAG, NULL, NULL},
    {0, "-W", OPTION_SUFFIX, NULL, NULL},
    {0, "-D", OPTION_VALUE, "NAME", NULL},
    {0, "--budget", OPTION_VALUE, "N", NULL},
    {0},
};

/* The count that follows the colon of "zeros:8x8", or 0. */
static double elements_after(const char *colon)
{
    double elements = 1;
    char *end = (char *)colon;
    do
        elements *= (double)strtoull(end + 1, &end, 10);
    while (*end == 'x' || *end == ',');
    return elements;
}

/* Files are not this parser's business, and buffers that are big but allowed only slow the search. */
static bool is_worth_parsing(const char *text)
{
    static const char *const generators[] = {"zeros:", "fill:", "range:", "random:"};
    for (size_t i = 0; i < COUNT_OF(generators); i++)
        for (const char *at = text; (at = strstr(at, generators[i])); at++) {
            double elements = elements_after(strchr(at, ':'));
            if (elements > 1000 && elements <= ARRAY_MAX_BYTES)
                return false;
        }
    return text[0] != '@' && !npy_is_named(text);
}

static void parse_values(Arena *arena, Settings settings)
{
    static const char *const types[] = {"float*", "uchar3*", "long", "half*", "ulong2*", "struct s"};
    VEC_EACH (setting, settings)
        for (size_t i = 0; i < COUNT_OF(types) && is_worth_parsing(setting->text); i++) {
            Array array;
            if (!value_parse(arena, setting->text, (ValueContext){types[i], "", 1}, &array))
                touch_array(&array);
        }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Cases cases = {0};
    char *text = exact_copy(data, size, 1);
    if (!case_file_parse(&arena, "cases.json", (Bytes){text, size}, &cases)) {
        const Case *last = &cases.items[cases.count - 1];
        size_t extents[3];
        assert(cases.count && last->name && last->source);
        extents_parse(last->request.global, extents, 3);
        parse_values(&arena, last->request.arguments);
        parse_values(&arena, last->expected);
        Words words = {0};
        options_parse(&arena, &(Command){.options = options}, last->options.items, last->options.count,
                      &words);
    }
    free(text);
    arena_free(&arena);
    return 0;
}
