#include "cli/output.h"

#include <string.h>
#include <sys/stat.h>

bool output_take(Arena *arena, OutputFile *output, const Word *word)
{
    switch (word->option ? word->option->id : -1) {
    case OUTPUT_PATH: output->path = word->value; return true;
    case OUTPUT_DEPFILE: output->wants_depfile = true; return true;
    case OUTPUT_DEPFILE_PATH: output->depfile = word->value; return true;
    case OUTPUT_PHONY: output->wants_phony = true; return true;
    case OUTPUT_TARGET:
        output->targets =
            output->targets ? arena_printf(arena, "%s %s", output->targets, word->value) : word->value;
        return true;
    default: return false;
    }
}

/* Make halves a run of backslashes only where a special character follows it. */
void print_for_make(FILE *out, const char *name)
{
    for (size_t backslashes = 0; *name; name++) {
        if (strchr(" \t#:", *name))
            for (size_t i = 0; i <= backslashes; i++)
                fputc('\\', out);
        if (*name == '$')
            fputc('$', out);
        fputc(*name, out);
        backslashes = *name == '\\' ? backslashes + 1 : 0;
    }
}

static Bytes make_rule(Arena *arena, const OutputFile *output, Strings inputs)
{
    Draft draft;
    draft_open(&draft);
    if (output->targets)
        fputs(output->targets, draft.stream);
    else
        print_for_make(draft.stream, output->path);
    fputc(':', draft.stream);
    VEC_EACH (input, inputs) {
        fputs(input == inputs.items ? " " : " \\\n  ", draft.stream);
        print_for_make(draft.stream, *input);
    }
    fputc('\n', draft.stream);
    for (uint32_t i = 1; i < inputs.count && output->wants_phony; i++) {
        print_for_make(draft.stream, inputs.items[i]);
        fputs(":\n", draft.stream);
    }
    return draft_close(&draft, arena);
}

const char *check_not_input(Arena *arena, const char *path, Strings inputs)
{
    struct stat written, read;
    if (stat(path, &written) || !S_ISREG(written.st_mode))
        return NULL;
    VEC_EACH (input, inputs)
        if (!stat(*input, &read) && read.st_dev == written.st_dev && read.st_ino == written.st_ino)
            return arena_printf(arena, "writing '%s' would destroy the input '%s'", path, *input);
    return NULL;
}

static const char *write_depfile(Arena *arena, const OutputFile *output, Strings inputs)
{
    if (!output->depfile && !strcmp(output->path, "-"))
        return "the depfile needs a name; add -MF FILE, or -o FILE";
    const char *path =
        output->depfile ? output->depfile : arena_printf(arena, "%s.d", path_stem(arena, output->path));
    VEC_EACH (input, inputs)
        if (strchr(*input, '\n'))
            return arena_printf(arena, "a depfile cannot name '%s', which holds a line break", *input);
    const char *problem = check_not_input(arena, path, inputs);
    return problem ? problem : file_replace(arena, path, make_rule(arena, output, inputs));
}

/* The depfile goes first: an output without its rule would never be rebuilt. */
const char *output_write(Arena *arena, const OutputFile *output, Bytes bytes, Strings inputs)
{
    const char *problem = check_not_input(arena, output->path, inputs);
    if (!problem && (output->wants_depfile || output->depfile))
        problem = write_depfile(arena, output, inputs);
    return problem ? problem : file_replace(arena, output->path, bytes);
}
