/* Saves a GPU launch with all the memory that it may read or write. */
#include "capture.h"

#include "file.h"
#include "launch.h"
#include "transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINE_BYTES = 64, STAGING_BYTES = 16384 };

typedef struct {
    CaptureRange range;
    const uint8_t *host;
} Extent;

typedef struct {
    CaptureHeader header;
    Extent *extents;
    int descriptor;
    char path[PATH_MAX], unfinished_path[PATH_MAX];
} Capture;

static int by_address(const void *left, const void *right)
{
    uint32_t a = ((const Extent *)left)->range.address, b = ((const Extent *)right)->range.address;
    return (a > b) - (a < b);
}

/* Widens each region by what idle lanes may read. Those that then overlap lie in one block, and merge. */
static bool find_extents(Capture *capture, const Launch *launch)
{
    Regions *list = launch_regions(launch);
    Extent *extents = capture->extents = list ? malloc(list->count * sizeof *extents) : NULL;
    if (!extents) {
        free(list);
        return false;
    }
    for (uint32_t i = 0; i < list->count; i++) {
        const EmulatorRegion *region = &list->regions[i];
        uint32_t before = PLAN_READ_MARGIN + region->address % LINE_BYTES;
        uint32_t size =
            (before + region->bytes + PLAN_READ_MARGIN + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
        extents[i] = (Extent){{region->address - before, size}, list->hosts[i] - before};
    }
    qsort(extents, list->count, sizeof *extents, by_address);

    Extent *last = extents;
    for (uint32_t i = 1; i < list->count; i++) {
        uint32_t distance = extents[i].range.address - last->range.address;
        if (distance >= last->range.size)
            *++last = extents[i];
        else if (distance + extents[i].range.size > last->range.size)
            last->range.size = distance + extents[i].range.size;
    }
    capture->header.range_count = (uint32_t)(last - extents) + 1;
    free(list);
    return true;
}

static bool write_memory(const Capture *capture)
{
    uint8_t staging[STAGING_BYTES];
    for (uint32_t i = 0; i < capture->header.range_count; i++) {
        const Extent *extent = &capture->extents[i];
        for (size_t at = 0; at < extent->range.size; at += sizeof staging) {
            size_t count =
                extent->range.size - at < sizeof staging ? extent->range.size - at : sizeof staging;
            transfer_out(staging, extent->host + at, count);
            if (!rt_write_all(capture->descriptor, staging, count))
                return false;
        }
    }
    return true;
}

static bool create_file(Capture *capture, const char *folder, const char *kernel)
{
    static atomic_uint next_number;
    int length = (int)strspn(kernel, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    snprintf(capture->path, PATH_MAX, "%s/%ld-%06u-%.*s.launch", folder, (long)getpid(),
             atomic_fetch_add(&next_number, 1), length < 64 ? length : 64, kernel);
    if (snprintf(capture->unfinished_path, PATH_MAX, "%s.part", capture->path) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return false;
    capture->descriptor = open(capture->unfinished_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return capture->descriptor >= 0;
}

static bool write_first_half(const Capture *capture)
{
    bool written = rt_write_all(capture->descriptor, &capture->header, sizeof capture->header);
    for (uint32_t i = 0; written && i < capture->header.range_count; i++)
        written = rt_write_all(capture->descriptor, &capture->extents[i].range, sizeof(CaptureRange));
    return written && write_memory(capture);
}

static bool write_second_half(const Capture *capture)
{
    return write_memory(capture) && lseek(capture->descriptor, 0, SEEK_SET) == 0 &&
           rt_write_all(capture->descriptor, &capture->header, sizeof capture->header) &&
           rename(capture->unfinished_path, capture->path) == 0;
}

Vc4rtStatus capture_execute(const Launch *launch, const char *folder, uint64_t *nanoseconds,
                            Vc4rtStatus *saved)
{
    const Plan *plan = &launch->plan;
    Capture capture = {.header = {.qpu_count = plan->qpu_count, .control_address = plan->control_address},
                       .descriptor = -1};
    memcpy(capture.header.magic, CAPTURE_MAGIC, sizeof capture.header.magic);
    transfer_out(capture.header.control_list, launch->device->control->host,
                 plan->qpu_count * sizeof(CaptureProgram));

    Vc4rtStatus status = VC4RT_OK;
    bool written = find_extents(&capture, launch) &&
                   create_file(&capture, folder, launch->request.kernel->name) && write_first_half(&capture);
    if (written) {
        status =
            firmware_execute(&launch->device->firmware, plan->qpu_count, plan->control_address, nanoseconds);
        capture.header.completed = status == VC4RT_OK;
        written = write_second_half(&capture);
    }
    *saved = VC4RT_OK;
    if (!written && !status)
        *saved = rt_fail(VC4RT_FILE_ERROR, "cannot save a launch in %s (VC4RT_CAPTURE): %s", folder,
                         strerror(errno));
    if (capture.descriptor >= 0) {
        close(capture.descriptor);
        if (!written)
            unlink(capture.unfinished_path);
    }
    free(capture.extents);
    return status;
}
