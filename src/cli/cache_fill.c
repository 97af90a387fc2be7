/* `vc4cc cache fill` and `add`: both build as the runtime does, so that they arrive at the same key. */
#include "cli/cache.h"
#include "cli/commands.h"
#include "cli/files.h"

enum { INCLUDE = 1, OPTION_STRING, BUILD_OPTION };

#define INCLUDE_OPTION                                              \
    {                                                               \
        INCLUDE, "-I", OPTION_VALUE, "DIR", "look for headers here" \
    }

static const Command fill_command = {
    .name = "vc4cc cache fill",
    .synopsis = "[OPTION...] [DIR]",
    .description =
        "Compiles the requests that a runtime with no compiler has saved in DIR. Headers are not saved\n"
        "with a request: they are looked for in each -I folder, then in those that the program gave.",
    .options = (const Option[]){INCLUDE_OPTION, {0}},
};

static const Command add_command = {
    .name = "vc4cc cache add",
    .synopsis = "[OPTION...] DIR FILE...",
    .description =
        "Compiles OpenCL C, SPIR or SPIR-V files into DIR. An entry serves a program that passes the\n"
        "same bytes, with the same options in the same order.",
    .options = (const Option[]){{OPTION_STRING, "--options", OPTION_VALUE, "STRING",
                                 "build options, as given to clBuildProgram"},
                                {BUILD_OPTION, "-D", OPTION_VALUE, "NAME[=VALUE]", "define a macro"},
                                INCLUDE_OPTION,
                                {BUILD_OPTION, "-cl-", OPTION_SUFFIX, "OPTION", "any of OpenCL's options"},
                                {0}},
};

static void print_log(Text *log, const char *subject)
{
    if (log->size)
        fprintf(stderr, "In %s:\n%s", subject, log->bytes);
    text_free(log);
}

static int build(Arena *arena, const CacheFolder *folder, Slice input, const BuildOptions *options,
                 const char *subject)
{
    CacheSettings settings = {
        .path = folder->path, .compiler = cache_compiler_path(arena), .must_store = true};
    CacheFile file;
    Text log = {0};
    Vc4rtStatus status = cache_build(&settings, input, options, &file, &log);
    print_log(&log, subject);
    if (status == VC4RT_OK)
        printf("%s  %s\n", hash_text(file.entry.key).digits, subject);
    cache_file_free(&file);
    return status == VC4RT_OK ? STATUS_OK : STATUS_BAD_INPUT;
}

static int fill_one(Arena *arena, const CacheFolder *folder, const char *name, Words words)
{
    CacheFile request = {0};
    Slice input = {0};
    BuildOptions options = {0};
    Text log = {0};
    const char *problem = cache_load_current(arena, folder, name, &request);
    if (!problem)
        problem = cache_load_input(arena, folder, &request.entry, &input);
    if (!problem && build_options_add(&options, request.entry.options, &log) != VC4RT_OK)
        problem = "it has an option that no runtime would save";

    int status;
    if (problem) {
        status = report_problem(arena_printf(arena, "cannot fill %s/%s: %s", folder->path, name, problem));
    } else {
        VEC_EACH (word, words)
            if (word->option)
                text_append_word(&options.include_folders, word->value);
        text_append(&options.include_folders, request.entry.include_folders.bytes,
                    request.entry.include_folders.size);
        status = build(arena, folder, input, &options,
                       arena_printf(arena, "%s/%s", folder->path,
                                    cache_name(request.entry.key, CACHE_INPUT_SUFFIX).text));
    }
    if (status == STATUS_OK)
        cache_forget_request(folder, request.entry.key);
    text_free(&log);
    build_options_free(&options);
    cache_file_free(&request);
    cache_unmap(input);
    return status;
}

int cache_fill_command(Arena *arena, int argc, char **argv)
{
    Words words = options_of_command(arena, &fill_command, argc, argv);
    CacheFolder folder;
    if (!cache_open_named(arena, &fill_command, words, &folder))
        return STATUS_BAD_INPUT;
    Strings requests = cache_files(arena, &folder, CACHE_REQUEST_SUFFIX);
    uint32_t filled = 0;
    VEC_EACH (name, requests)
        filled += fill_one(arena, &folder, *name, words) == STATUS_OK;
    printf("filled %u of %u request%s\n", filled, requests.count, requests.count == 1 ? "" : "s");
    cache_folder_close(&folder);
    return filled == requests.count ? STATUS_OK : STATUS_BAD_INPUT;
}

static bool read_build_options(Arena *arena, Words words, BuildOptions *options, Text *log)
{
    Vc4rtStatus status = VC4RT_OK;
    VEC_EACH (word, words) {
        if (!word->option || status != VC4RT_OK)
            continue;
        const char *joined = arena_printf(arena, "%s%s", word->option->name, word->value);
        status = word->option->id == OPTION_STRING
                     ? build_options_parse(options, word->value, log)
                     : build_options_add(options, (Slice){joined, strlen(joined) + 1}, log);
    }
    return status == VC4RT_OK;
}

/* As with any compiler, a header beside the file is found. */
static int add_one(Arena *arena, const CacheFolder *folder, const char *path, BuildOptions *options)
{
    Bytes input;
    const char *problem = file_read(arena, path, CACHE_MAX_INPUT_BYTES, &input);
    if (problem)
        return report_problem(problem);
    BuildOptions own = {.words = options->words};
    text_append(&own.include_folders, options->include_folders.bytes, options->include_folders.size);
    const char *slash = strrchr(path, '/');
    if (slash)
        text_append_word(&own.include_folders, arena_printf(arena, "%.*s/", (int)(slash - path), path));
    int status = build(arena, folder, (Slice){input.data, input.size}, &own, path);
    text_free(&own.include_folders);
    return status;
}

int cache_add_command(Arena *arena, int argc, char **argv)
{
    Words words = options_of_command(arena, &add_command, argc, argv);
    Strings paths = {0};
    VEC_EACH (word, words)
        if (!word->option)
            VEC_PUSH(arena, paths, word->value);
    if (paths.count < 2)
        usage_error(&add_command, "give the cache's folder, then at least one file");

    BuildOptions options = {0};
    Text log = {0};
    CacheFolder folder;
    int status = STATUS_OK;
    if (!read_build_options(arena, words, &options, &log)) {
        print_log(&log, "the options");
        status = STATUS_BAD_USAGE;
    } else if (!cache_open_path(arena, paths.items[0], true, &folder)) {
        status = STATUS_BAD_INPUT;
    } else {
        for (uint32_t i = 1; i < paths.count; i++)
            if (add_one(arena, &folder, paths.items[i], &options) != STATUS_OK)
                status = STATUS_BAD_INPUT;
        cache_folder_close(&folder);
    }
    build_options_free(&options);
    return status;
}
