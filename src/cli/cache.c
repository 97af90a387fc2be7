/* `vc4cc cache`: finds the action, and holds what the actions share. */
#include "cli/cache.h"

#include "cli/commands.h"
#include "cli/files.h"

#include <dirent.h>
#include <limits.h>

static const struct {
    const char *name;
    int (*run)(Arena *arena, int argc, char **argv);
} actions[] = {
    {"record", cache_record_command}, {"fill", cache_fill_command},     {"add", cache_add_command},
    {"list", cache_list_command},     {"verify", cache_verify_command}, {"prune", cache_prune_command},
};

static const Command overview = {
    .name = "vc4cc cache",
    .synopsis = "ACTION ...",
    .description =
        "Manages a folder of compiled programs, from which OpenCL programs start with no compiler.\n\n"
        "  record DIR -- PROGRAM ARGS   run a program and compile all that it builds\n"
        "  fill [DIR]                   compile the requests that misses have saved\n"
        "  add DIR FILE...              compile the files given\n"
        "  list [DIR]                   show entries and requests\n"
        "  verify [DIR]                 check that every entry can be used\n"
        "  prune [DIR]                  remove what cannot be used, or is old\n\n"
        "DIR defaults to VC4RT_CACHE, or else to the user's own cache. Each action has --help.",
};

bool cache_open_path(Arena *arena, const char *path, bool create, CacheFolder *folder)
{
    const char *problem = cache_folder_open(folder, path, create);
    if (problem) {
        report_problem(arena_printf(arena, "cannot use the cache '%s': %s", path, problem));
        cache_folder_close(folder);
    }
    return !problem;
}

bool cache_open_named(Arena *arena, const Command *command, Words words, CacheFolder *folder)
{
    const char *named = NULL;
    VEC_EACH (word, words) {
        if (!word->option && named)
            usage_error(command, "'%s' is one folder too many", word->value);
        if (!word->option)
            named = word->value;
    }
    if (named)
        return cache_open_path(arena, named, false, folder);
    char *path = cache_path();
    if (!path)
        usage_error(command, "name the cache's folder");
    bool opened = cache_open_path(arena, path, false, folder);
    free(path);
    return opened;
}

Strings cache_files(Arena *arena, const CacheFolder *folder, const char *suffix)
{
    Strings names = {0};
    struct dirent **found = NULL;
    int count = scandirat(folder->descriptor, ".", &found, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = found[i]->d_name;
        if (strspn(name, "0123456789abcdef") == HASH_DIGITS && !strcmp(name + HASH_DIGITS, suffix))
            VEC_PUSH(arena, names, arena_printf(arena, "%s", name));
        free(found[i]);
    }
    free(found);
    return names;
}

const char *cache_load_current(Arena *arena, const CacheFolder *folder, const char *name, CacheFile *file)
{
    const char *problem = cache_load(folder, name, file);
    if (!file->contents.bytes)
        return problem ? problem : "it has vanished";
    if (strcmp(file->entry.version.bytes, cache_version().text) != 0)
        return arena_printf(arena, "it comes from version %s, and this is %s", file->entry.version.bytes,
                            cache_version().text);
    return NULL;
}

const char *cache_load_input(Arena *arena, const CacheFolder *folder, const CacheEntry *request, Slice *input)
{
    CacheName name = cache_name(request->key, CACHE_INPUT_SUFFIX);
    const char *problem = cache_folder_map(folder, name.text, input);
    if (!input->bytes)
        return arena_printf(arena, "cannot read %s: %s", name.text, problem ? problem : "it is missing");
    RtHash128 key;
    if (!cache_key(*input, request->options, &key) || memcmp(&key, &request->key, sizeof key) != 0)
        return arena_printf(arena, "%s has been changed", name.text);
    return NULL;
}

const char *cache_compiler_path(Arena *arena)
{
    char path[PATH_MAX];
    return realpath("/proc/self/exe", path) ? arena_printf(arena, "%s", path) : "vc4cc";
}

static int dispatch(Arena *arena, int argc, char **argv)
{
    Strings names = {0};
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (argc > 1 && !strcmp(argv[1], actions[i].name))
            return actions[i].run(arena, argc - 1, argv + 1);
        VEC_PUSH(arena, names, actions[i].name);
    }
    Words words = options_of_command(arena, &overview, argc, argv);
    if (!words.count)
        usage_error(&overview, "name an action: record, fill, add, list, verify or prune");
    usage_error(&overview, "unknown action '%s'%s", words.items[0].value,
                suggest(arena, words.items[0].value, names));
}

int cache_command(int argc, char **argv)
{
    Arena arena = {0};
    int status = dispatch(&arena, argc, argv);
    arena_free(&arena);
    return status;
}
