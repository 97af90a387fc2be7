/* Follows OpenCL 1.2, section 6.12.13. Each element is handed to the host's printf. */
#include "print.h"

#include <locale.h>
#include <stdbool.h>
#include <string.h>

#define DIGITS "0123456789"
enum { LONGEST_STYLE = 32 };

typedef struct {
    const uint32_t *next, *end;
    const PrintStrings *strings;
} Arguments;

typedef struct {
    char host_format[LONGEST_STYLE + 4];
    char letter;
    int elements;
    int bits; /* of an integer element */
} Conversion;

static const char *string_at(const PrintStrings *strings, uint32_t address)
{
    uint32_t offset = address - strings->address;
    bool ends = offset < strings->size && memchr(strings->bytes + offset, '\0', strings->size - offset);
    return ends ? strings->bytes + offset : NULL;
}

static bool skip(const char **text, const char *prefix)
{
    bool present = strncmp(*text, prefix, strlen(prefix)) == 0;
    if (present)
        *text += strlen(prefix);
    return present;
}

/* Reads %[flags][width][.precision][vN][length]letter. Returns where it ends, or NULL if it is malformed. */
static const char *parse(const char *start, Conversion *conversion)
{
    const char *at = start + 1;
    at += strspn(at, "-+ #0");
    at += strspn(at, DIGITS);
    if (skip(&at, "."))
        at += strspn(at, DIGITS);
    size_t style_length = (size_t)(at - start);

    conversion->elements = skip(&at, "v16")  ? 16
                           : skip(&at, "v8") ? 8
                           : skip(&at, "v4") ? 4
                           : skip(&at, "v3") ? 3
                           : skip(&at, "v2") ? 2
                                             : 1;
    conversion->bits = skip(&at, "hh")                     ? 8
                       : skip(&at, "hl")                   ? 32
                       : skip(&at, "h")                    ? 16
                       : skip(&at, "ll") || skip(&at, "l") ? 64
                                                           : 32;
    conversion->letter = *at;
    if (style_length > LONGEST_STYLE || !*at || !strchr("diouxXfFeEgGaAcsp", *at))
        return NULL;

    char *end = mempcpy(conversion->host_format, start, style_length);
    if (strchr("diouxX", *at))
        end = stpcpy(end, "ll");
    else
        conversion->bits = 32;
    end[0] = (char)(*at == 'p' ? 's' : *at);
    end[1] = '\0';
    return at + 1;
}

static void print_element(FILE *output, const Conversion *conversion, Arguments *arguments)
{
    const char *format = conversion->host_format;
    uint32_t word = *arguments->next++;
    unsigned long long value = conversion->bits == 64 ? word | (uint64_t)*arguments->next++ << 32 : word;
    int unused_bits = 64 - conversion->bits;

    if (strchr("di", conversion->letter)) {
        fprintf(output, format, (long long)(value << unused_bits) >> unused_bits);
    } else if (strchr("ouxX", conversion->letter)) {
        fprintf(output, format, value << unused_bits >> unused_bits);
    } else if (conversion->letter == 'c') {
        fprintf(output, format, (int)(word & 0xff));
    } else if (conversion->letter == 's') {
        const char *text = string_at(arguments->strings, word);
        fprintf(output, format, text ? text : word ? "(not a literal)" : "(null)");
    } else if (conversion->letter == 'p') {
        char text[16];
        snprintf(text, sizeof text, "0x%x", word);
        fprintf(output, format, text);
    } else {
        float number;
        memcpy(&number, &word, sizeof number);
        fprintf(output, format, (double)number);
    }
}

static void print_record(FILE *output, const char *format, Arguments *arguments)
{
    while (*format) {
        size_t plain = strcspn(format, "%");
        fwrite(format, 1, plain, output);
        format += plain;
        if (!*format)
            break;

        Conversion conversion;
        const char *end = parse(format, &conversion);
        if (!end ||
            arguments->end - arguments->next < conversion.elements * (conversion.bits == 64 ? 2 : 1)) {
            /* %% ends up here. So does a malformed conversion, or one with no argument: it stays text. */
            fputc('%', output);
            format += format[1] == '%' ? 2 : 1;
            continue;
        }
        for (int i = 0; i < conversion.elements; i++) {
            if (i)
                fputc(',', output);
            print_element(output, &conversion, arguments);
        }
        format = end;
    }
}

void print_records(FILE *output, const uint32_t *words, size_t word_count, const PrintStrings *strings)
{
    /* A decimal comma would be confused with the one between a vector's elements. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t previous = uselocale(plain);
    flockfile(output);
    while (word_count >= 2 && words[0] / 4 >= 2 && words[0] / 4 <= word_count) {
        size_t length = words[0] / 4;
        const char *format = string_at(strings, words[1]);
        if (format)
            print_record(output, format, &(Arguments){words + 2, words + length, strings});
        words += length;
        word_count -= length;
    }
    fflush(output);
    funlockfile(output);
    uselocale(previous);
    if (plain)
        freelocale(plain);
}
