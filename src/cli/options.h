/* Command lines, described by tables that also give --help and the suggestion for a mistyped option.
 *
 * getopt cannot read a compiler's options: -MF FILE, -cl-std=CL1.2 and -Wall are all words after one dash. */
#ifndef VC4CC_CLI_OPTIONS_H
#define VC4CC_CLI_OPTIONS_H

#include "support/arena.h"

#include <stdbool.h>

typedef enum {
    OPTION_FLAG,
    OPTION_VALUE,  /* -I DIR or -IDIR; --kernel NAME or --kernel=NAME */
    OPTION_SUFFIX, /* -Wall: the rest of the word, which may be empty */
} OptionForm;

/* A table ends with a row of zeros. */
typedef struct {
    int id;
    const char *name;
    OptionForm form;
    const char *value_name;
    const char *help; /* NULL keeps the row out of --help */
} Option;

typedef struct {
    const char *name;     /* "vc4cc run" */
    const char *synopsis; /* what follows the name */
    const char *description;
    const Option *options, *shared_options;
} Command;

typedef struct {
    const Option *option; /* NULL for a word that is no option */
    const char *value;
} Word;

typedef VEC(Word) Words;
typedef VEC(const char *) Strings;

/* Appends to `words`. Returns NULL, or what is wrong. */
const char *options_parse(Arena *arena, const Command *command, const char *const *argv, uint32_t count,
                          Words *words);

/* The same for a subcommand's own command line. Ends the process after --help or a mistake. */
Words options_of_command(Arena *arena, const Command *command, int argc, char **argv);

_Noreturn void usage_error(const Command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline void usage_check(const Command *command, const char *problem)
{
    if (problem)
        usage_error(command, "%s", problem);
}

/* Prints `problem` as an error unless it is NULL, and returns the exit status. */
int report_problem(const char *problem);

/* The option's value as a decimal number in [low, high], or as a name in C. Each returns NULL, or what is
 * wrong. */
const char *option_number(Arena *arena, const Word *word, uint32_t low, uint32_t high, uint32_t *number);
const char *option_identifier(Arena *arena, const Word *word, const char **identifier);

/* "; did you mean 'x'?" if one of the candidates is close to `typed`, else "". */
const char *suggest(Arena *arena, const char *typed, Strings candidates);

#endif
