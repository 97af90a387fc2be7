/* Programs from source or a module, with the cache and the compiler that the environment names. */
#include "cache.h"
#include "internal.h"
#include "setting.h"

#include <stdlib.h>

static void dispose(void *file)
{
    cache_file_free(file);
    free(file);
}

static Vc4rtStatus build(Vc4rtDevice *device, Slice input, const BuildOptions *options,
                         Vc4rtProgram **program, Text *log)
{
    CacheFile *file = malloc(sizeof *file);
    if (!file)
        return VC4RT_NO_HOST_MEMORY;
    char *path = cache_path();
    CacheSettings settings = {path, rt_setting("VC4RT_COMPILER"), rt_setting("VC4RT_RECORDING") != NULL};
    Vc4rtStatus status = cache_build(&settings, input, options, file, log);
    free(path);
    if (status != VC4RT_OK) {
        free(file);
        return status;
    }
    status = rt_program_adopt(device, file->entry.blob.bytes, file->entry.blob.size, dispose, file, program);
    if (status != VC4RT_OK)
        text_printf(log, "error: %s\n", vc4rt_error());
    return status;
}

Vc4rtStatus vc4rt_program_from_source(Vc4rtDevice *device, const void *source, size_t size,
                                      const char *options, Vc4rtProgram **program, char **log_out)
{
    if (log_out)
        *log_out = NULL;
    REQUIRE_GIVEN(device && source && program);
    *program = NULL;
    Text log = {0};
    text_append(&log, "", 0);
    BuildOptions parsed = {0};
    Vc4rtStatus status = build_options_parse(&parsed, options, &log);
    if (status == VC4RT_OK)
        status = build(device, (Slice){source, size}, &parsed, program, &log);
    build_options_free(&parsed);

    if (status != VC4RT_OK)
        rt_fail(status, "%s", log.size ? log.bytes : "out of memory");
    if (log_out)
        *log_out = log.bytes;
    else
        text_free(&log);
    return status;
}
