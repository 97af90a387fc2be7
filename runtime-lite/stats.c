/* VC4RT_STATS: one line of JSON for each enqueued kernel. */
#include "file.h"
#include "launch.h"
#include "setting.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ESCAPE_BYTES = 6, FIGURES_BYTES = 256 };

/* A kernel from LLVM IR may have any name. */
static char *put_name(char *at, const char *name)
{
    for (; *name; name++) {
        if ((unsigned char)*name < ' ' || *name == '"' || *name == '\\')
            at += sprintf(at, "\\u%04x", (unsigned char)*name);
        else
            *at++ = *name;
    }
    return at;
}

Vc4rtStatus stats_append(const Launch *launch)
{
    const char *path = rt_setting("VC4RT_STATS");
    if (!path)
        return VC4RT_OK;
    const char *name = launch->request.kernel->name;
    const Vc4rtStats *stats = &launch->stats;
    char *line = malloc(strlen(name) * ESCAPE_BYTES + FIGURES_BYTES);
    if (!line)
        return rt_out_of_memory();
    char *end = put_name(stpcpy(line, "{\"kernel\": \""), name);
    end = stpcpy(end, "\", ");
    if (launch->device->firmware.emulator)
        end += sprintf(end, "\"instructions\": %" PRIu64 ", \"cycles\": %" PRIu64 ", ", stats->instructions,
                       stats->cycles);
    end += sprintf(end, "\"nanoseconds\": %" PRIu64 ", \"launches\": %u, \"variant\": %u}\n",
                   stats->nanoseconds, stats->launches, stats->variant);

    /* One write, so that processes can share the file. */
    Vc4rtStatus status = VC4RT_OK;
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0 || !rt_write_all(descriptor, line, (size_t)(end - line)))
        status = rt_fail(VC4RT_FILE_ERROR, "cannot write %s (VC4RT_STATS): %s", path, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    free(line);
    return status;
}
