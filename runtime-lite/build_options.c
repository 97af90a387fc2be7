#include "build_options.h"

#include <string.h>

static bool starts_with(const char *word, const char *prefix)
{
    return !strncmp(word, prefix, strlen(prefix));
}

/* Returns false if a quote is left open. */
static bool split(const char *string, Text *words)
{
    bool quoted = false, in_word = false;
    for (const char *at = string; at && *at; at++) {
        if (!quoted && strchr(" \t\r\n", *at)) {
            if (in_word)
                text_append_word(words, "");
            in_word = false;
            continue;
        }
        in_word = true;
        if (*at == '"') {
            quoted = !quoted;
            continue;
        }
        if (*at == '\\' && (at[1] == '"' || at[1] == ' '))
            at++;
        text_append(words, at, 1);
    }
    if (in_word)
        text_append_word(words, "");
    return !quoted;
}

/* The compiler judges the details. Nothing may get through that names an output or another input. */
static bool decides_code(const char *word)
{
    static const char *const prefixes[] = {"-cl-", "-O", "-W", "--skip-pass="};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (starts_with(word, prefixes[i]))
            return true;
    return !strcmp(word, "-w");
}

/* A blob always has argument names and line tables, and a module is known by its content. */
static bool changes_nothing(const char *word)
{
    return !strcmp(word, "-cl-kernel-arg-info") || !strcmp(word, "-g") || !strcmp(word, "-spir-std=1.2");
}

static bool add_with_value(BuildOptions *options, char letter, const char *value)
{
    if (letter == 'x')
        return !strcmp(value, "spir");
    if (letter != 'I')
        text_printf(&options->words, "-%c", letter);
    text_append_word(letter == 'I' ? &options->include_folders : &options->words, value);
    return *value != '\0';
}

/* Returns the first word that is wrong, or NULL. */
static const char *sort_words(BuildOptions *options, Slice words)
{
    const char *awaiting_value = NULL;
    TEXT_EACH_WORD (word, words) {
        if (awaiting_value) {
            if (!add_with_value(options, awaiting_value[1], word))
                return awaiting_value;
            awaiting_value = NULL;
        } else if (word[0] == '-' && word[1] && strchr("DUIx", word[1])) {
            if (!word[2])
                awaiting_value = word;
            else if (!add_with_value(options, word[1], word + 2))
                return word;
        } else if (!changes_nothing(word)) {
            if (!decides_code(word))
                return word;
            text_append_word(&options->words, word);
        }
    }
    return awaiting_value;
}

Vc4rtStatus build_options_add(BuildOptions *options, Slice words, Text *log)
{
    const char *wrong = sort_words(options, words);
    if (wrong) {
        text_printf(log, "error: unknown or incomplete build option '%s'\n", wrong);
        return VC4RT_BAD_OPTIONS;
    }
    return options->words.failed || options->include_folders.failed ? VC4RT_NO_HOST_MEMORY : VC4RT_OK;
}

Vc4rtStatus build_options_parse(BuildOptions *options, const char *string, Text *log)
{
    Text words = {0};
    Vc4rtStatus status = VC4RT_BAD_OPTIONS;
    if (!split(string, &words))
        text_printf(log, "error: the build options leave a quote open: %s\n", string);
    else
        status = words.failed ? VC4RT_NO_HOST_MEMORY : build_options_add(options, slice_of(words), log);
    text_free(&words);
    return status;
}

void build_options_free(BuildOptions *options)
{
    text_free(&options->words);
    text_free(&options->include_folders);
}
