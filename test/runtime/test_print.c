/* printf's records as text. */
#include "runtime-lite/print.h"
#include "test/check.h"

#include <stdlib.h>
#include <string.h>

#define STRINGS 0xc0001000u
#define ONE 0x3f800000u
#define PRINTS(text, format, ...) \
    prints(text, format, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / 4)

static bool gives(const char *expected, const uint32_t *words, size_t count, const PrintStrings *strings)
{
    char *text;
    size_t size;
    FILE *output = open_memstream(&text, &size);
    print_records(output, words, count, strings);
    fclose(output);
    bool same = strcmp(text, expected) == 0;
    if (!same)
        fprintf(stderr, "    got \"%s\", want \"%s\"\n", text, expected);
    free(text);
    return same;
}

/* The constants hold "word", then the format. */
static bool prints(const char *expected, const char *format, const uint32_t *arguments, size_t count)
{
    char constants[128] = "word";
    uint32_t record[32] = {(uint32_t)(count + 2) * 4, STRINGS + 5};
    snprintf(constants + 5, sizeof constants - 5, "%s", format);
    memcpy(record + 2, arguments, count * 4);
    return gives(expected, record, count + 2, &(PrintStrings){constants, STRINGS, sizeof constants});
}

static void integers_take_flags_and_lengths(void)
{
    CHECK(PRINTS("-7 +7 4294967289 0x1f 17 00AB|5    |", "%d %+i %u %#x %o %04X|%-5d|", -7u, 7, -7u, 31, 15,
                 171, 5));
    CHECK(PRINTS("-1 255 -32768 8000", "%hhd %hhu %hd %hx", 255, -1u, 0x8000, 0xffff8000));
    CHECK(PRINTS("-2 100000001 3", "%ld %lx %d", -2u, -1u, 1, 1, 3));
}

static void floats_take_every_style(void)
{
    CHECK(PRINTS("1.000000 1.0e+00 1 0x1p+0 1.0E+00   1.", "%f %.1e %g %a %.1E %#4.0F", ONE, ONE, ONE, ONE,
                 ONE, ONE));
    CHECK(PRINTS("inf -INF nan 1.0 2", "%f %F %g %.1lf %d", 0x7f800000, 0xff800000, 0x7fc00000, ONE, 2));
}

static void characters_strings_and_pointers(void)
{
    CHECK(PRINTS("A| word|wo|100%|0xc0001000", "%c|%5s|%.2s|100%%|%p", 'A', STRINGS, STRINGS, STRINGS));
    CHECK(PRINTS("(null) (not a literal)", "%s %s", 0, STRINGS + 128));
}

static void vectors_are_joined_by_commas(void)
{
    CHECK(PRINTS("1.00,0.00,-1.00", "%2.2v3hlf", ONE, 0, ONE | 1u << 31));
    CHECK(PRINTS("0xfa,0xfb,0xfc,0xfd", "%#v4hhx", 0xfa, 0xfb, 0xfffffffc, 0xfd));
    CHECK(PRINTS("4294967296,-1 9", "%v2ld %d", 0, 1, -1u, -1u, 9));
    CHECK(PRINTS("0,1,2,3,4,5,6,7,8,9,a,b,c,d,e,f", "%v16hx", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13,
                 14, 15));
}

static void a_bad_conversion_stays_as_text(void)
{
    CHECK(PRINTS("%n %*d %v5d %v2d 1 %d %", "%n %*d %v5d %v2d %d %d %", 1));
}

static void records_are_not_trusted(void)
{
    PrintStrings strings = {"%d;\0unended", STRINGS, 11};
    const uint32_t words[] = {12, STRINGS, 1, 8, STRINGS + 4, 8, 0, 12, STRINGS, 2, 0, 12, STRINGS, 3};
    CHECK(gives("1;2;", words, 14, &strings));
    CHECK(gives("1;", words, 9, &strings));
}

int main(void)
{
    RUN(integers_take_flags_and_lengths);
    RUN(floats_take_every_style);
    RUN(characters_strings_and_pointers);
    RUN(vectors_are_joined_by_commas);
    RUN(a_bad_conversion_stays_as_text);
    RUN(records_are_not_trusted);
    return check_summary();
}
