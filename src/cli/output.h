/* An output file, and the rule in Make's syntax that says what it was made from. */
#ifndef VC4CC_CLI_OUTPUT_H
#define VC4CC_CLI_OUTPUT_H

#include "cli/files.h"
#include "cli/options.h"

enum { OUTPUT_PATH = 50, OUTPUT_DEPFILE, OUTPUT_DEPFILE_PATH, OUTPUT_TARGET, OUTPUT_PHONY };

/* Rows for a subcommand's table of options. */
#define OUTPUT_OPTIONS                                                                                     \
    {OUTPUT_PATH, "-o", OPTION_VALUE, "FILE", "the output; - is standard output"},                         \
        {OUTPUT_DEPFILE, "-MD", OPTION_FLAG, NULL, "also write a Make rule that lists the files read"},    \
        {OUTPUT_DEPFILE, "-MMD", OPTION_FLAG, NULL, NULL},                                                 \
        {OUTPUT_DEPFILE_PATH, "-MF", OPTION_VALUE, "FILE", "where; by default the output's name with .d"}, \
        {OUTPUT_TARGET, "-MT", OPTION_VALUE, "TARGET", "the rule's target; by default the output"},        \
    {                                                                                                      \
        OUTPUT_PHONY, "-MP", OPTION_FLAG, NULL, "add an empty rule for each header, so that it may vanish" \
    }

/* Starts as {0}. */
typedef struct {
    const char *path, *depfile, *targets;
    bool wants_depfile, wants_phony;
} OutputFile;

/* False if the word is none of OUTPUT_OPTIONS. */
bool output_take(Arena *arena, OutputFile *output, const Word *word);

/* Both refuse to overwrite one of the `inputs`. Each returns NULL, or what is wrong. */
const char *check_not_input(Arena *arena, const char *path, Strings inputs);
const char *output_write(Arena *arena, const OutputFile *output, Bytes bytes, Strings inputs);

void print_for_make(FILE *out, const char *name);

#endif
