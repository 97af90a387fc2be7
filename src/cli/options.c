#include "cli/options.h"

#include "cli/commands.h"
#include "support/diagnostic.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const Option help_options[] = {
    {0, "--help", OPTION_FLAG, NULL, "show this text"},
    {0, "-h", OPTION_FLAG, NULL, NULL},
    {0},
};

typedef VEC(const Option *) Rows;

static Rows rows_of(Arena *arena, const Command *command)
{
    const Option *tables[] = {command->options, command->shared_options};
    Rows rows = {0};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Option *row = tables[i]; row && row->name; row++)
            VEC_PUSH(arena, rows, row);
    return rows;
}

enum { LONGEST_SUGGESTION = 63 };

/* Levenshtein's distance, ignoring case. */
static size_t distance(const char *a, const char *b)
{
    size_t row[LONGEST_SUGGESTION + 1], length = strlen(b);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (strncasecmp(a, b + j - 1, 1) != 0);
            size_t gap = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replaced < gap ? replaced : gap;
        }
    }
    return row[length];
}

const char *suggest(Arena *arena, const char *typed, Strings candidates)
{
    size_t length = strlen(typed), limit = length < 3 ? 1 : length < 5 ? 2 : 2 + length / 4;
    const char *best = NULL;
    VEC_EACH (candidate, candidates) {
        size_t edits = length <= LONGEST_SUGGESTION ? distance(*candidate, typed) : limit;
        if (edits < limit) {
            limit = edits;
            best = *candidate;
        }
    }
    return best ? arena_printf(arena, "; did you mean '%s'?", best) : "";
}

static const char *unknown_option(Arena *arena, Rows rows, const char *word)
{
    Strings names = {0};
    VEC_PUSH(arena, names, help_options[0].name);
    VEC_EACH (row, rows)
        VEC_PUSH(arena, names, (*row)->name);
    const char *name = arena_printf(arena, "%.*s", (int)strcspn(word, "="), word);
    return arena_printf(arena, "unknown option '%s'%s", word, suggest(arena, name, names));
}

static bool is_long(const Option *option)
{
    return option->name[1] == '-';
}

/* The row with the longest name that fits. */
static const Option *find_option(Rows rows, const char *word)
{
    const Option *best = NULL;
    VEC_EACH (row, rows) {
        const Option *option = *row;
        size_t length = strlen(option->name);
        if (strncmp(word, option->name, length) != 0 || (best && strlen(best->name) > length))
            continue;
        if (!word[length] || (option->form != OPTION_FLAG && (!is_long(option) || word[length] == '=')))
            best = option;
    }
    return best;
}

const char *options_parse(Arena *arena, const Command *command, const char *const *argv, uint32_t count,
                          Words *words)
{
    Rows rows = rows_of(arena, command);
    bool options_ended = false;
    for (uint32_t i = 0; i < count; i++) {
        Word word = {.value = argv[i]};
        if (!options_ended && !strcmp(argv[i], "--")) {
            options_ended = true;
            continue;
        }
        if (!options_ended && argv[i][0] == '-' && argv[i][1]) {
            word.option = find_option(rows, argv[i]);
            if (!word.option)
                return unknown_option(arena, rows, argv[i]);
            word.value += strlen(word.option->name);
            if (*word.value)
                word.value += is_long(word.option);
            else if (word.option->form == OPTION_VALUE)
                word.value = ++i < count ? argv[i] : "";
            if (word.option->form == OPTION_VALUE && !*word.value)
                return arena_printf(arena, "%s needs a value: %s", word.option->name,
                                    word.option->value_name);
        }
        VEC_PUSH(arena, *words, word);
    }
    return NULL;
}

static void print_options(Arena *arena, const char *heading, const Option *table)
{
    if (table)
        fputs(heading, stdout);
    for (const Option *row = table; row && row->name; row++)
        if (row->help)
            printf("  %-26s %s\n",
                   arena_printf(arena, "%s%s%s", row->name, row->form == OPTION_VALUE ? " " : "",
                                row->value_name ? row->value_name : ""),
                   row->help);
}

static void print_help(Arena *arena, const Command *command)
{
    printf("usage: %s %s\n\n%s\n\nOptions:\n", command->name, command->synopsis, command->description);
    print_options(arena, "", command->options);
    print_options(arena, "", help_options);
    print_options(arena, "\nOptions for compiling:\n", command->shared_options);
}

Words options_of_command(Arena *arena, const Command *command, int argc, char **argv)
{
    Rows help = rows_of(arena, &(Command){.options = help_options});
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (find_option(help, argv[i])) {
            print_help(arena, command);
            exit(fflush(stdout) ? STATUS_BAD_INPUT : STATUS_OK);
        }
    Words words = {0};
    usage_check(command,
                options_parse(arena, command, (const char *const *)argv + 1, (uint32_t)argc - 1, &words));
    return words;
}

int report_problem(const char *problem)
{
    if (!problem)
        return STATUS_OK;
    fflush(stdout);
    Diagnostics *diagnostics = diagnostics_new(stderr, (DiagnosticOptions){0});
    diagnose(diagnostics, DIAGNOSTIC_ERROR, (SourcePlace){0}, "%s", problem);
    diagnostics_free(diagnostics);
    return STATUS_BAD_INPUT;
}

void usage_error(const Command *command, const char *format, ...)
{
    char problem[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    report_problem(problem);
    va_end(arguments);
    fprintf(stderr, "Run '%s --help' for usage.\n", command->name);
    exit(STATUS_BAD_USAGE);
}

const char *option_number(Arena *arena, const Word *word, uint32_t low, uint32_t high, uint32_t *number)
{
    char *end = NULL;
    unsigned long long value = strtoull(word->value, &end, 10);
    if (!isdigit((unsigned char)word->value[0]) || *end || value < low || value > high)
        return arena_printf(arena, "%s takes a number from %u to %u, not '%s'", word->option->name, low, high,
                            word->value);
    *number = (uint32_t)value;
    return NULL;
}

const char *option_identifier(Arena *arena, const Word *word, const char **identifier)
{
    for (const char *at = word->value; *at; at++)
        if (*at != '_' && !(at == word->value ? isalpha : isalnum)((unsigned char)*at))
            return arena_printf(arena, "%s takes a C identifier, not '%s'", word->option->name, word->value);
    *identifier = word->value;
    return NULL;
}
