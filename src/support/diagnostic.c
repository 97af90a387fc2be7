#include "support/diagnostic.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXCERPT_WIDTH = 160, TAB_STOP = 8, CLANG_LONGEST_EXCERPT = 4096 };

#define BOLD "\033[1m"
#define CARET_COLOUR "\033[0;1;32m"
#define PLAIN "\033[0m"

typedef struct {
    DiagnosticLevel level;
    SourcePlace place;
    const char *text;
} Message;

struct Diagnostics {
    FILE *out;
    DiagnosticOptions options;
    bool colour;
    pthread_mutex_t lock;
    Arena arena;
    VEC(Message) held;
    uint32_t error_count;
    const char *source_name;
    char *source;
    size_t source_bytes;
};

static const struct {
    const char *name, *colour;
} levels[] = {
    [DIAGNOSTIC_ERROR] = {"error", "\033[0;1;31m"},
    [DIAGNOSTIC_WARNING] = {"warning", "\033[0;1;35m"},
    [DIAGNOSTIC_NOTE] = {"note", "\033[0;1;36m"},
};

Diagnostics *diagnostics_new(FILE *out, DiagnosticOptions options)
{
    Arena arena = {0};
    Diagnostics *diagnostics = ARENA_NEW(&arena, Diagnostics, 1);
    const char *no_colour = getenv("NO_COLOR");
    diagnostics->arena = arena;
    diagnostics->out = out;
    diagnostics->options = options;
    diagnostics->colour = isatty(fileno(out)) && !(no_colour && *no_colour);
    pthread_mutex_init(&diagnostics->lock, NULL);
    return diagnostics;
}

void diagnostics_free(Diagnostics *diagnostics)
{
    diagnostics_flush(diagnostics);
    pthread_mutex_destroy(&diagnostics->lock);
    Arena arena = diagnostics->arena;
    arena_free(&arena);
}

void diagnose_va(Diagnostics *diagnostics, DiagnosticLevel level, SourcePlace place, const char *format,
                 va_list arguments)
{
    if (level == DIAGNOSTIC_WARNING && diagnostics->options.no_warnings)
        return;
    if (level == DIAGNOSTIC_WARNING && diagnostics->options.warnings_are_errors)
        level = DIAGNOSTIC_ERROR;

    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    pthread_mutex_lock(&diagnostics->lock);
    Arena *arena = &diagnostics->arena;
    place.file = arena_printf(arena, "%s", place.file ? place.file : "");
    Message message = {level, place, arena_printf(arena, "%s", text ? text : format)};
    VEC_PUSH(arena, diagnostics->held, message);
    diagnostics->error_count += level == DIAGNOSTIC_ERROR;
    pthread_mutex_unlock(&diagnostics->lock);
    free(text);
}

void diagnose(Diagnostics *diagnostics, DiagnosticLevel level, SourcePlace place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diagnose_va(diagnostics, level, place, format, arguments);
    va_end(arguments);
}

static const char *style(const Diagnostics *diagnostics, const char *escape)
{
    return diagnostics->colour ? escape : "";
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* Shows as much of a line as fits around the byte at `caret`. */
static void print_excerpt(const Diagnostics *diagnostics, const char *line, size_t length, size_t caret)
{
    FILE *out = diagnostics->out;
    size_t first = length > EXCERPT_WIDTH && caret > EXCERPT_WIDTH / 2 ? caret - EXCERPT_WIDTH / 2 : 0;
    size_t end = length - first > EXCERPT_WIDTH ? first + EXCERPT_WIDTH : length;
    while (first < end && continues_character(line[first]))
        first++;
    while (end < length && continues_character(line[end]))
        end++;

    int column = first ? fprintf(out, "...") : 0, caret_column = column;
    for (size_t i = first; i < end; i++) {
        if (line[i] == '\t') {
            column += fprintf(out, "%*s", TAB_STOP - column % TAB_STOP, "");
        } else {
            fputc((unsigned char)line[i] < ' ' ? ' ' : line[i], out);
            column += !continues_character(line[i]);
        }
        if (i < caret)
            caret_column = column;
    }
    fprintf(out, "%s\n%s%*s^%s\n", end < length ? "..." : "", style(diagnostics, CARET_COLOUR), caret_column,
            "", style(diagnostics, PLAIN));
}

/* Closes `file`, which may be NULL. */
static const char *read_line(Arena *arena, FILE *file, uint32_t wanted)
{
    if (!file)
        return NULL;
    char *line = NULL;
    size_t capacity = 0;
    uint32_t number = 0;
    while (number < wanted && getline(&line, &capacity, file) >= 0)
        number++;
    const char *text =
        line && number == wanted ? arena_printf(arena, "%.*s", (int)strcspn(line, "\r\n"), line) : NULL;
    free(line);
    fclose(file);
    return text;
}

const char *source_line(Arena *arena, const char *file, uint32_t line)
{
    /* A module's line table can name anything, and opening a pipe would never return. */
    struct stat status;
    return stat(file, &status) == 0 && S_ISREG(status.st_mode) ? read_line(arena, fopen(file, "r"), line)
                                                               : NULL;
}

void diagnostics_set_source(Diagnostics *diagnostics, const char *file, const char *text, size_t bytes)
{
    diagnostics->source_name = arena_printf(&diagnostics->arena, "%s", file);
    diagnostics->source = arena_copy(&diagnostics->arena, text, bytes);
    diagnostics->source_bytes = bytes;
}

static void print_source(const Diagnostics *diagnostics, SourcePlace place, size_t shortest)
{
    Arena arena = {0};
    const char *line =
        diagnostics->source && strcmp(place.file, diagnostics->source_name) == 0
            ? read_line(&arena, fmemopen(diagnostics->source, diagnostics->source_bytes, "r"), place.line)
            : source_line(&arena, place.file, place.line);
    if (line && strlen(line) >= shortest && place.column <= strlen(line) + 1)
        print_excerpt(diagnostics, line, strlen(line), place.column - 1);
    arena_free(&arena);
}

static void print_message(const Diagnostics *diagnostics, const Message *message)
{
    FILE *out = diagnostics->out;
    SourcePlace place = message->place;
    fprintf(out, "%s%s:", style(diagnostics, BOLD), *place.file ? place.file : "vc4cc");
    if (place.line)
        fprintf(out, "%u:", place.line);
    if (place.line && place.column)
        fprintf(out, "%u:", place.column);
    fprintf(out, " %s%s: %s%s%s\n", style(diagnostics, levels[message->level].colour),
            levels[message->level].name, style(diagnostics, PLAIN BOLD), message->text,
            style(diagnostics, PLAIN));
    if (place.line && place.column)
        print_source(diagnostics, place, 0);
}

static int compare_numbers(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

static int compare_messages(const void *left, const void *right)
{
    const Message *a = left, *b = right;
    int order = strcmp(a->place.file, b->place.file);
    order = order ? order : compare_numbers(a->place.line, b->place.line);
    order = order ? order : compare_numbers(a->place.column, b->place.column);
    order = order ? order : compare_numbers(a->level, b->level);
    return order ? order : strcmp(a->text, b->text);
}

void diagnostics_flush(Diagnostics *diagnostics)
{
    pthread_mutex_lock(&diagnostics->lock);
    Message *messages = diagnostics->held.items;
    if (diagnostics->held.count)
        qsort(messages, diagnostics->held.count, sizeof(Message), compare_messages);
    for (uint32_t i = 0; i < diagnostics->held.count; i++)
        if (i == 0 || compare_messages(&messages[i - 1], &messages[i]) != 0)
            print_message(diagnostics, &messages[i]);
    diagnostics->held.count = 0;
    fflush(diagnostics->out);
    pthread_mutex_unlock(&diagnostics->lock);
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

static const char *skip_colours(const char *text)
{
    while (text[0] == '\033' && text[1] == '[' && text[2 + strspn(text + 2, "0123456789;")] == 'm')
        text += 3 + strspn(text + 2, "0123456789;");
    return text;
}

/* The caret's column, if `line` is one of Clang's rows of "^" and "~". Later versions put "|" before it. */
static bool find_caret(const char *line, size_t *caret)
{
    size_t margin = strspn(line, " |");
    const char *marks = skip_colours(line + margin);
    size_t before = strspn(marks, " ~");
    *caret = margin + before;
    return marks[before] == '^';
}

/* Clang shows nothing of a very long line, and a program that a C macro made is all one line. */
static void print_omitted_excerpt(Diagnostics *diagnostics, const char *heading, size_t length)
{
    for (const char *colon = heading; (colon = memchr(colon, ':', length - (size_t)(colon - heading)));
         colon++) {
        char *end;
        unsigned long line = strtoul(colon + 1, &end, 10),
                      column = *end == ':' ? strtoul(end + 1, &end, 10) : 0;
        if (line && column && *end == ':') {
            const char *file = arena_printf(&diagnostics->arena, "%.*s", (int)(colon - heading), heading);
            print_source(diagnostics, (SourcePlace){file, (uint32_t)line, (uint32_t)column},
                         CLANG_LONGEST_EXCERPT + 1);
            return;
        }
    }
}

void diagnostics_relay(Diagnostics *diagnostics, const char *text)
{
    pthread_mutex_lock(&diagnostics->lock);
    for (const char *line = text; *line; line = next_line(line)) {
        const char *visible = skip_colours(line);
        size_t length = strcspn(visible, "\n"), caret;
        if (length > EXCERPT_WIDTH && find_caret(next_line(line), &caret) && caret <= length) {
            fputs(style(diagnostics, PLAIN), diagnostics->out);
            print_excerpt(diagnostics, visible, length, caret);
            line = next_line(line);
        } else if (strspn(visible, " ") > EXCERPT_WIDTH / 2) {
            /* A suggested replacement, indented to a column that was clipped. */
            fprintf(diagnostics->out, "%*s", EXCERPT_WIDTH / 2 + 3, "");
            visible += strspn(visible, " ");
            fwrite(visible, 1, (size_t)(next_line(line) - visible), diagnostics->out);
        } else {
            fwrite(line, 1, (size_t)(next_line(line) - line), diagnostics->out);
            if (!find_caret(next_line(next_line(line)), &caret))
                print_omitted_excerpt(diagnostics, visible, length);
        }
    }
    pthread_mutex_unlock(&diagnostics->lock);
}

uint32_t diagnostics_error_count(Diagnostics *diagnostics)
{
    pthread_mutex_lock(&diagnostics->lock);
    uint32_t count = diagnostics->error_count;
    pthread_mutex_unlock(&diagnostics->lock);
    return count;
}

bool diagnostics_use_colour(const Diagnostics *diagnostics)
{
    return diagnostics->colour;
}
