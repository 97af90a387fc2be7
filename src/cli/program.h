/* From the options that every subcommand shares, and an input file, to a blob. */
#ifndef VC4CC_CLI_PROGRAM_H
#define VC4CC_CLI_PROGRAM_H

#include "cli/files.h"
#include "cli/options.h"
#include "frontend/frontend.h"

/* Their ids lie above those of any subcommand's own options. */
extern const Option build_options[];

/* Starts as {0}. */
typedef struct {
    const char *input, *stdin_name;
    Strings clang_arguments, skipped_passes;
    const char *dump_after, *save_temps;
    uint32_t jobs, registers, budget;
    bool unoptimized, no_warnings, warnings_are_errors, keep_going, time_passes;
    FILE *messages; /* NULL for standard error */
} Build;

/* As options_of_command, followed by the options in the environment's VC4CC_FLAGS. */
Words build_command_line(Arena *arena, const Command *command, int argc, char **argv);

/* Takes one of build_options, or the input's name. Returns NULL, or what is wrong. */
const char *build_take(Arena *arena, Build *build, const Word *word);

FrontendOptions build_frontend_options(Arena *arena, const Build *build);
Diagnostics *build_diagnostics(const Build *build);

typedef struct {
    Bytes blob;
    BlobProgram *description; /* set by load_program, and freed by free_program */
    Strings dependencies;
} Program;

/* Each returns false after reporting why. The second also takes a blob as its input. */
bool compile_program(Arena *arena, const Build *build, Program *program);
bool load_program(Arena *arena, const Build *build, Program *program);
void free_program(Program *program);

#endif
