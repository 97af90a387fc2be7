/* The key covers the input and the options, but cannot cover headers: which ones count is known only after
 * preprocessing. So KEY.entry holds the latest build, which is what a machine without the headers gets, and
 * builds with other headers are kept under names that do include their hashes. */
#include "cache.h"

#include "cache_compiler.h"
#include "cache_headers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const CacheSettings *settings;
    Slice input;
    const BuildOptions *options;
    RtHash128 key;
    uint64_t compiler; /* its identity, or 0 */
    CacheFolder folder;
    const char *folder_problem;
    Text *log;
} Build;

static bool same_bytes(Slice a, Slice b)
{
    return a.size == b.size && (!a.size || !memcmp(a.bytes, b.bytes, a.size));
}

void cache_file_free(CacheFile *file)
{
    if (file->is_mapped)
        cache_unmap(file->contents);
    else
        free((void *)file->contents.bytes);
    *file = (CacheFile){0};
}

CacheName cache_retired_name(RtHash128 key, Slice headers)
{
    const RtHash128 both[] = {key, rt_hash128(headers.bytes, headers.size)};
    return cache_name(rt_hash128(both, sizeof both), CACHE_ENTRY_SUFFIX);
}

const char *cache_load(const CacheFolder *folder, const char *name, CacheFile *file)
{
    *file = (CacheFile){.is_mapped = true};
    const char *problem = cache_folder_map(folder, name, &file->contents);
    if (!file->contents.bytes)
        return problem;
    const CacheEntry *entry = &file->entry;
    problem = cache_entry_read(file->contents.bytes, file->contents.size, &file->entry);
    const char *suffix = entry->blob.size ? CACHE_ENTRY_SUFFIX : CACHE_REQUEST_SUFFIX;
    if (!problem && strcmp(name, cache_name(entry->key, suffix).text) != 0 &&
        !(entry->blob.size && !strcmp(name, cache_retired_name(entry->key, entry->headers).text)))
        problem = "it does not belong under this name";
    if (problem)
        cache_file_free(file);
    return problem;
}

static bool load_entry(const Build *build, CacheName name, CacheFile *file)
{
    const char *problem = cache_load(&build->folder, name.text, file);
    if (problem)
        text_printf(build->log, "warning: ignoring the cache entry %s/%s: %s\n", build->folder.path,
                    name.text, problem);
    return file->contents.bytes != NULL;
}

void cache_forget_request(const CacheFolder *folder, RtHash128 key)
{
    unlinkat(folder->descriptor, cache_name(key, CACHE_REQUEST_SUFFIX).text, 0);
    unlinkat(folder->descriptor, cache_name(key, CACHE_INPUT_SUFFIX).text, 0);
}

static const char *store(const Build *build, const CacheFile *file)
{
    if (build->folder_problem)
        return build->folder_problem;
    CacheName name = cache_name(build->key, CACHE_ENTRY_SUFFIX);
    CacheFile old;
    cache_load(&build->folder, name.text, &old);
    if (old.contents.bytes && !same_bytes(old.entry.headers, file->entry.headers))
        cache_folder_write(&build->folder, cache_retired_name(build->key, old.entry.headers).text,
                           old.contents);
    cache_file_free(&old);

    const char *problem = cache_folder_write(&build->folder, name.text, file->contents);
    if (!problem) {
        unlinkat(build->folder.descriptor, cache_retired_name(build->key, file->entry.headers).text, 0);
        cache_forget_request(&build->folder, build->key);
    }
    return problem;
}

static void name_changed_headers(const Build *build, Slice recorded, Slice current)
{
    TEXT_EACH_WORD (header, recorded) {
        if (strcmp(header, current.bytes + (header - recorded.bytes)) != 0)
            text_printf(build->log, "note: %s has changed since this program was cached\n",
                        header + HASH_DIGITS);
    }
}

static bool look_up(const Build *build, CacheFile *file)
{
    if (build->folder_problem || !load_entry(build, cache_name(build->key, CACHE_ENTRY_SUFFIX), file))
        return false;
    bool can_compile = build->settings->compiler != NULL;
    Text headers = {0};
    unsigned missing =
        headers_rehash(file->entry.headers, slice_of(build->options->include_folders), &headers);
    bool found = !headers.failed && !(missing && can_compile);
    if (found && !same_bytes(file->entry.headers, slice_of(headers))) {
        CacheFile latest = *file;
        found = load_entry(build, cache_retired_name(build->key, slice_of(headers)), file);
        if (found && can_compile)
            found = !store(build, file) || !build->settings->must_store;
        if (!found && !can_compile)
            name_changed_headers(build, latest.entry.headers, slice_of(headers));
        cache_file_free(&latest);
    }
    text_free(&headers);
    if (found && (!build->compiler || build->compiler == file->entry.compiler))
        return true;
    cache_file_free(file);
    return false;
}

static Vc4rtStatus keep(const Build *build, const CacheFile *file, bool headers_are_known)
{
    const char *problem = headers_are_known ? store(build, file)
                                            : "one of its headers has changed or gone since the build began";
    bool fatal = build->settings->must_store;
    if (problem && (build->settings->path || fatal))
        text_printf(build->log, "%s: cannot keep this program in the cache %s: %s\n",
                    fatal ? "error" : "warning", build->settings->path ? build->settings->path : "", problem);
    return problem && fatal ? VC4RT_FILE_ERROR : VC4RT_OK;
}

static Vc4rtStatus compile(const Build *build, CacheFile *result)
{
    struct timespec start;
    clock_gettime(CLOCK_REALTIME, &start);
    CompilerOutput output;
    Text messages = {0}, headers = {0}, file = {0};
    Vc4rtStatus status =
        compiler_run(build->settings->compiler, build->input, build->options, &output, &messages);
    text_append(build->log, messages.bytes, messages.size);
    if (status == VC4RT_OK) {
        bool known =
            headers_from_depfile(output.depfile, start, slice_of(build->options->include_folders), &headers);
        CacheEntry entry = {.key = build->key,
                            .compiler = build->compiler,
                            .blob = {output.blob, output.blob_size},
                            .options = slice_of(build->options->words),
                            .headers = slice_of(headers),
                            .log = slice_of(messages)};
        cache_entry_write(&entry, &file);
        *result = (CacheFile){.contents = slice_of(file)};
        bool whole = !headers.failed && !cache_entry_read(file.bytes, file.size, &result->entry);
        status = whole ? keep(build, result, known) : VC4RT_NO_HOST_MEMORY;
    }
    if (status != VC4RT_OK)
        cache_file_free(result);
    text_free(&messages);
    text_free(&headers);
    free(output.blob);
    free(output.depfile);
    return status;
}

/* The input goes first, so that a request never lacks it. */
static const char *write_request(const Build *build, const CacheFolder *folder)
{
    CacheEntry request = {.key = build->key,
                          .options = slice_of(build->options->words),
                          .include_folders = slice_of(build->options->include_folders)};
    Text file = {0};
    cache_entry_write(&request, &file);
    const char *problem =
        file.failed
            ? "out of memory"
            : cache_folder_write(folder, cache_name(build->key, CACHE_INPUT_SUFFIX).text, build->input);
    if (!problem)
        problem =
            cache_folder_write(folder, cache_name(build->key, CACHE_REQUEST_SUFFIX).text, slice_of(file));
    text_free(&file);
    return problem;
}

static bool save_request_in(const Build *build, const char *path)
{
    CacheFolder folder;
    const char *problem = cache_folder_open(&folder, path, true);
    if (!problem)
        problem = write_request(build, &folder);
    cache_folder_close(&folder);
    if (problem) {
        text_printf(build->log, "note: cannot save a request in %s: %s\n", path, problem);
        return false;
    }
    text_printf(
        build->log,
        "note: saved it as %s/%s\n"
        "note: to compile what is saved, run this here, or on a copy of the folder where vc4cc %s is:\n"
        "    vc4cc cache fill ",
        path, cache_name(build->key, CACHE_INPUT_SUFFIX).text, VC4CC_VERSION);
    text_append_for_shell(build->log, path);
    text_printf(build->log, "\nnote: then copy its *%s files into %s\n", CACHE_ENTRY_SUFFIX,
                build->settings->path);
    return true;
}

/* A read-only cache sends the request to the user's own. */
static void report_miss(const Build *build)
{
    const char *path = build->settings->path;
    if (!path) {
        text_printf(build->log,
                    "error: there is no kernel cache and no compiler: set VC4RT_CACHE or VC4RT_COMPILER\n");
        return;
    }
    if (build->folder_problem)
        text_printf(build->log, "error: cannot use the kernel cache %s: %s\n", path, build->folder_problem);
    else
        text_printf(build->log,
                    "error: this program is not in the kernel cache %s, and VC4RT_COMPILER is not set\n",
                    path);
    if (!build->folder_problem && save_request_in(build, path))
        return;
    char *own = cache_default_path();
    if (own && strcmp(own, path) != 0)
        save_request_in(build, own);
    free(own);
}

Vc4rtStatus cache_build(const CacheSettings *settings, Slice input, const BuildOptions *options,
                        CacheFile *result, Text *log)
{
    *result = (CacheFile){0};
    if (input.size > CACHE_MAX_INPUT_BYTES) {
        text_printf(log, "error: the program is larger than the limit of %d MiB\n",
                    CACHE_MAX_INPUT_BYTES >> 20);
        return VC4RT_BUILD_FAILED;
    }
    input.size = cache_meaningful_size(input);
    Build build = {
        .settings = settings, .input = input, .options = options, .folder.descriptor = -1, .log = log};
    if (!cache_key(input, slice_of(options->words), &build.key))
        return VC4RT_NO_HOST_MEMORY;
    build.compiler = settings->compiler ? compiler_identity(settings->compiler) : 0;
    build.folder_problem =
        settings->path ? cache_folder_open(&build.folder, settings->path, true) : "there is none";

    Vc4rtStatus status = VC4RT_BUILD_FAILED;
    if (look_up(&build, result)) {
        text_append(log, result->entry.log.bytes, result->entry.log.size);
        status = VC4RT_OK;
    } else if (settings->compiler) {
        status = compile(&build, result);
    } else {
        report_miss(&build);
    }
    cache_folder_close(&build.folder);
    return status;
}
