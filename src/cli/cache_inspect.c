/* `vc4cc cache list`, `verify` and `prune`. Files whose names the cache would not give are left alone. */
#include "cli/cache.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "runtime-lite/blob_reader.h"

#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { NAMES_SHOWN = 4, SECONDS_PER_DAY = 24 * 60 * 60, MOST_DAYS = 36500 };

static const Command list_command = {
    .name = "vc4cc cache list",
    .synopsis = "[DIR]",
    .description = "Shows each entry's kernels, options and headers, and each request that waits for `fill`.",
};

static const Command verify_command = {
    .name = "vc4cc cache verify",
    .synopsis = "[DIR]",
    .description =
        "Checks every entry and request as this version's runtime would. Fails if one cannot be used.",
};

static const Command prune_command = {
    .name = "vc4cc cache prune",
    .synopsis = "[OPTION...] [DIR]",
    .description =
        "Removes what is damaged, comes from another version, or was left by an interrupted build.",
    .options =
        (const Option[]){{1, "--older-than", OPTION_VALUE, "DAYS", "also what was written this long ago"},
                         {0}},
};

/* An entry or a request. */
typedef struct {
    const char *name;
    const char *problem; /* why it cannot be used, or NULL */
    CacheFile file;
    BlobProgram *program; /* NULL for a request */
} Item;

static Strings item_names(Arena *arena, const CacheFolder *folder)
{
    Strings names = cache_files(arena, folder, CACHE_ENTRY_SUFFIX);
    Strings requests = cache_files(arena, folder, CACHE_REQUEST_SUFFIX);
    VEC_EACH (name, requests)
        VEC_PUSH(arena, names, *name);
    return names;
}

static Item item_open(Arena *arena, const CacheFolder *folder, const char *name)
{
    Item item = {.name = name};
    item.problem = cache_load_current(arena, folder, name, &item.file);
    if (item.problem)
        return item;
    const CacheEntry *entry = &item.file.entry;
    if (entry->blob.size) {
        item.program = blob_read(entry->blob.bytes, entry->blob.size, &item.problem);
        if (item.program)
            item.problem = NULL;
    } else {
        Slice input = {0};
        item.problem = cache_load_input(arena, folder, entry, &input);
        cache_unmap(input);
    }
    return item;
}

static void item_close(Item *item)
{
    free(item->program);
    cache_file_free(&item->file);
}

static void print_kernels(const BlobProgram *program)
{
    printf("%u kernel%s", program->kernel_count, program->kernel_count == 1 ? "" : "s");
    for (uint32_t i = 0; i < program->kernel_count && i < NAMES_SHOWN; i++)
        printf("%s %s", i ? "," : ":", program->kernels[i].name);
    puts(program->kernel_count > NAMES_SHOWN ? ", ..." : "");
    for (uint32_t i = 0; i < program->kernel_count; i++)
        if (program->kernels[i].failure)
            printf("    not compiled: %s\n", program->kernels[i].name);
}

static void print_item(const Item *item)
{
    printf("%s  ", item->name);
    if (item->problem) {
        printf("unusable: %s\n", item->problem);
        return;
    }
    if (item->program) {
        printf("%zu bytes, ", item->file.contents.size);
        print_kernels(item->program);
    } else {
        puts("waits for `vc4cc cache fill`");
    }
    Text options = {0};
    TEXT_EACH_WORD (word, item->file.entry.options) {
        text_append(&options, " ", 1);
        text_append_for_shell(&options, word);
    }
    if (options.size)
        printf("    options:%s\n", options.bytes);
    text_free(&options);
    TEXT_EACH_WORD (header, item->file.entry.headers)
        printf("    header: %s\n", header + HASH_DIGITS);
}

int cache_list_command(Arena *arena, int argc, char **argv)
{
    CacheFolder folder;
    if (!cache_open_named(arena, &list_command, options_of_command(arena, &list_command, argc, argv),
                          &folder))
        return STATUS_BAD_INPUT;
    Strings names = item_names(arena, &folder);
    VEC_EACH (name, names) {
        Item item = item_open(arena, &folder, *name);
        print_item(&item);
        item_close(&item);
    }
    cache_folder_close(&folder);
    return STATUS_OK;
}

int cache_verify_command(Arena *arena, int argc, char **argv)
{
    CacheFolder folder;
    if (!cache_open_named(arena, &verify_command, options_of_command(arena, &verify_command, argc, argv),
                          &folder))
        return STATUS_BAD_INPUT;
    Strings names = item_names(arena, &folder);
    uint32_t sound = 0, waiting = 0, unusable = 0;
    VEC_EACH (name, names) {
        Item item = item_open(arena, &folder, *name);
        if (item.problem)
            report_problem(arena_printf(arena, "%s/%s: %s", folder.path, *name, item.problem));
        ++*(item.problem ? &unusable : item.program ? &sound : &waiting);
        item_close(&item);
    }
    printf("%u sound, %u unusable, %u waiting to be filled\n", sound, unusable, waiting);
    cache_folder_close(&folder);
    return unusable ? STATUS_BAD_INPUT : STATUS_OK;
}

static bool remove_file(Arena *arena, const CacheFolder *folder, const char *name, const char *why)
{
    if (unlinkat(folder->descriptor, name, 0) && errno != ENOENT) {
        report_problem(arena_printf(arena, "cannot remove %s/%s: %s", folder->path, name, strerror(errno)));
        return false;
    }
    printf("removed %s: %s\n", name, why);
    return true;
}

static const char *reason_to_remove(Arena *arena, const CacheFolder *folder, const char *name,
                                    const time_t *cutoff)
{
    struct stat status;
    if (cutoff && !fstatat(folder->descriptor, name, &status, 0) && status.st_mtime <= *cutoff)
        return "it is old";
    Item item = item_open(arena, folder, name);
    item_close(&item);
    return item.problem;
}

static bool prune(Arena *arena, const CacheFolder *folder, const time_t *cutoff)
{
    bool all_removed = true;
    Strings names = item_names(arena, folder);
    VEC_EACH (name, names) {
        const char *why = reason_to_remove(arena, folder, *name, cutoff);
        if (why)
            all_removed &= remove_file(arena, folder, *name, why);
    }
    names = cache_files(arena, folder, CACHE_INPUT_SUFFIX);
    VEC_EACH (name, names) {
        const char *request = arena_printf(arena, "%.*s%s", HASH_DIGITS, *name, CACHE_REQUEST_SUFFIX);
        if (faccessat(folder->descriptor, request, F_OK, 0))
            all_removed &= remove_file(arena, folder, *name, "it has no request");
    }
    names = cache_files(arena, folder, CACHE_PARTIAL_SUFFIX);
    VEC_EACH (name, names)
        if (cache_folder_is_abandoned(folder, *name))
            all_removed &= remove_file(arena, folder, *name, "its writer has died");
    return all_removed;
}

int cache_prune_command(Arena *arena, int argc, char **argv)
{
    Words words = options_of_command(arena, &prune_command, argc, argv);
    time_t cutoff = 0;
    bool has_cutoff = false;
    VEC_EACH (word, words) {
        if (!word->option)
            continue;
        uint32_t days = 0;
        usage_check(&prune_command, option_number(arena, word, 0, MOST_DAYS, &days));
        cutoff = time(NULL) - (time_t)days * SECONDS_PER_DAY;
        has_cutoff = true;
    }
    CacheFolder folder;
    if (!cache_open_named(arena, &prune_command, words, &folder))
        return STATUS_BAD_INPUT;
    bool all_removed = prune(arena, &folder, has_cutoff ? &cutoff : NULL);
    cache_folder_close(&folder);
    return all_removed ? STATUS_OK : STATUS_BAD_INPUT;
}
