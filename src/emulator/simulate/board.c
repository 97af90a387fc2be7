/* The firmware with its injected faults, and the kernel's vcsm-cma allocator. */
#include "emulator/simulate/board.h"

#include "emulator/firmware.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { CUT_DOWN_MEBIBYTES = 16, MOST_BUFFERS = 4096 };

typedef struct {
    uint32_t handle, mappings;
    int descriptor; /* -1 once closed */
} Buffer;

#define AS_MODEL(...) {__VA_ARGS__},
static const BoardModel models[] = {SIMULATED_BOARDS(AS_MODEL)};

/* Recursive, since the emulator's own calls to munmap and close come back through here. */
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_once_t settings_read = PTHREAD_ONCE_INIT;
static uint32_t settings[SETTING_COUNT] = DEFAULT_SETTINGS;

static struct {
    EmulatorPi *_Atomic pi;
    Pool cma;
    Buffer buffers[MOST_BUFFERS];
    _Atomic uint32_t buffer_count;
    uint32_t launches;
    bool hung; /* until the QPUs are switched off and on */
} board;

static void read_settings(void)
{
    char *text = getenv(SIMULATE_SETTINGS_VARIABLE);
    for (int i = 0; text && i < SETTING_COUNT; i++)
        settings[i] = (uint32_t)strtoul(text, &text, 10);
}

uint32_t board_setting(Setting setting)
{
    pthread_once(&settings_read, read_settings);
    return settings[setting];
}

const BoardModel *board_model(void)
{
    return &models[board_setting(SETTING_BOARD) % COUNT_OF(models)];
}

static EmulatorPi *lock_board(void)
{
    pthread_mutex_lock(&mutex);
    if (board.pi)
        return board.pi;
    EmulatorOptions options = {board_setting(SETTING_GPU_MEBIBYTES) << 20, board_model()->revision,
                               !board_setting(SETTING_STRICT)};
    board.cma =
        (Pool){.start = RAM_BASE + options.memory_bytes, .bytes = board_setting(SETTING_CMA_MEBIBYTES) << 20};
    board.pi = pi_open(&options, board.cma.bytes);
    if (!board.pi) {
        fputs("vc4emu: error: no memory for the simulated Pi\n", stderr);
        _exit(1);
    }
    return board.pi;
}

static void unlock_board(void)
{
    pthread_mutex_unlock(&mutex);
}

/* Each line is one write, so that it survives a kill and processes can share the file. */
__attribute__((format(printf, 1, 2))) static void log_line(const char *format, ...)
{
    const char *path = getenv(SIMULATE_LOG_VARIABLE);
    FILE *file = path ? fopen(path, "ae") : NULL;
    if (!file)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fputc('\n', file);
    fclose(file);
}

static bool firmware_refuses_qpus(void)
{
    return board_setting(SETTING_KMS) || board_setting(SETTING_BOARD) > BOARD_PI_3 ||
           board_setting(SETTING_GPU_MEBIBYTES) <= CUT_DOWN_MEBIBYTES;
}

static int enable(EmulatorPi *pi, Tag *tag)
{
    if (firmware_refuses_qpus()) {
        tag->values[0] = MAILBOX_FAILED;
        return 1;
    }
    if (!tag->values[0] && !board_setting(SETTING_RESET_FAILS))
        board.hung = false;
    return firmware_answer(pi, tag);
}

static void print_report(EmulatorPi *pi)
{
    if (vc4_emulator.report(pi))
        fprintf(stderr, "vc4emu: error: %s\n", vc4_emulator.report(pi));
}

static int execute(EmulatorPi *pi, Tag *tag)
{
    bool fails = ++board.launches == board_setting(SETTING_FAILING_LAUNCH);
    LaunchFailure failure = board_setting(SETTING_FAILURE);
    vc4_emulator.describe(pi, NULL);
    if (fails || board.hung) {
        board.hung |= failure != FAILURE_EARLY;
        tag->values[0] = board.hung ? MAILBOX_FAILED : 0;
        tag->error = fails && failure == FAILURE_KERNEL_TIMEOUT ? ETIMEDOUT : 0;
        return 1;
    }
    int length = firmware_answer(pi, tag);
    print_report(pi);
    return length;
}

static int answer(EmulatorPi *pi, Tag *tag)
{
    if (tag->id == TAG_ENABLE && tag->room)
        return enable(pi, tag);
    return tag->id == TAG_EXECUTE && tag->room >= 4 ? execute(pi, tag) : firmware_answer(pi, tag);
}

static int answer_and_log(EmulatorPi *pi, Tag *tag)
{
    static const char *const names[] = {"allocate", "lock", "unlock", "release", NULL, "execute", "enable"};
    uint32_t request = tag->room ? tag->values[0] : 0, index = tag->id - TAG_ALLOCATE;
    int length = answer(pi, tag);
    char reply[80] = "unknown";
    if (tag->error)
        snprintf(reply, sizeof reply, "ETIMEDOUT");
    else if (length > 0 && tag->id == TAG_EXECUTE)
        snprintf(reply, sizeof reply, "0x%x instructions %" PRIu64 " cycles %" PRIu64, tag->values[0],
                 pi->gpu.stats.instructions, pi->gpu.stats.cycles);
    else if (length > 0 && tag->room)
        snprintf(reply, sizeof reply, "0x%x", tag->values[0]);
    if (index < COUNT_OF(names) && names[index])
        log_line("%s 0x%x -> %s", names[index], request, reply);
    else
        log_line("tag-0x%08x 0x%x -> %s", tag->id, request, reply);
    return length;
}

/* The driver works on a copy, so a program's message may lie at any address, as Python's do. */
int board_mailbox(void *message)
{
    uint32_t bytes = 0;
    memcpy(&bytes, message, sizeof bytes);
    if (bytes < sizeof bytes)
        return EINVAL;
    uint32_t *copy = malloc(bytes);
    if (!copy)
        return ENOMEM;
    int error = firmware_message(lock_board(), memcpy(copy, message, bytes), answer_and_log);
    unlock_board();
    memcpy(message, copy, bytes);
    free(copy);
    return error;
}

bool board_has_power(void)
{
    bool enabled = lock_board()->enabled;
    unlock_board();
    return enabled;
}

bool board_launch(const LaunchRequest *request)
{
    EmulatorPi *pi = lock_board();
    vc4_emulator.describe(pi, NULL);
    bool done = gpu_launch(&pi->gpu, request) == LAUNCH_DONE;
    print_report(pi);
    log_line("registers 0x%x -> %s instructions %" PRIu64 " cycles %" PRIu64, request->count,
             done ? "done" : "failed", pi->gpu.stats.instructions, pi->gpu.stats.cycles);
    unlock_board();
    return done;
}

/* A Pi 1 shows its RAM again at 0x20000000, past the GPU's L2 cache; its peripherals hide the start. */
void *board_map_physical(uint64_t address, size_t bytes)
{
    EmulatorPi *pi = lock_board();
    if (board_setting(SETTING_BOARD) == BOARD_PI_1)
        address &= ~0x20000000ULL;
    void *host =
        (address | bytes) <= UINT32_MAX ? vc4_emulator.map(pi, (uint32_t)address, (uint32_t)bytes) : NULL;
    unlock_board();
    return host;
}

uint32_t board_free_cma_bytes(void)
{
    uint32_t bytes = board_setting(SETTING_CMA_MEBIBYTES) << 20;
    pthread_mutex_lock(&mutex);
    for (uint32_t i = 0; i < board.cma.count; i++)
        bytes -= board.cma.allocations[i].bytes;
    pthread_mutex_unlock(&mutex);
    return bytes;
}

static int allocate_buffer(EmulatorPi *pi, VcsmRequest *request)
{
    uint64_t bytes = (uint64_t)request->size * request->count;
    uint32_t alias = board_setting(SETTING_BOARD) == BOARD_PI_1 ? 1 : 3;
    if (!bytes)
        return EINVAL;
    bool possible = bytes <= UINT32_MAX && board.buffer_count < MOST_BUFFERS;
    const Allocation *block = possible ? pool_allocate(pi, &board.cma, (uint32_t)bytes, 0, alias) : NULL;
    if (!block)
        return ENOMEM;
    request->descriptor = labelled_file(DEVICE_VCSM, block->handle, block->bytes, O_CLOEXEC);
    if (request->descriptor < 0) {
        int error = errno;
        pool_release(pi, &board.cma, block->handle);
        return error;
    }
    memset(ram_bytes(&pi->gpu.ram, block->address), 0, block->bytes);
    request->firmware_handle = block->handle;
    request->address = block->address;
    board.buffers[board.buffer_count++] = (Buffer){block->handle, 0, request->descriptor};
    return 0;
}

int board_allocate_buffer(void *vcsm_request)
{
    VcsmRequest copy, *request = memcpy(&copy, vcsm_request, sizeof copy);
    int error = allocate_buffer(lock_board(), request);
    memcpy(vcsm_request, request, sizeof copy);
    if (error)
        log_line("vcsm-allocate 0x%x -> %s", request->size, error == ENOMEM ? "ENOMEM" : "failed");
    else
        log_line("vcsm-allocate 0x%x -> 0x%x", request->size, request->firmware_handle);
    unlock_board();
    return error;
}

static void free_if_unused(Buffer *buffer)
{
    uint32_t handle = buffer->handle;
    if (buffer->mappings || buffer->descriptor >= 0)
        return;
    *buffer = board.buffers[--board.buffer_count];
    pool_release(board.pi, &board.cma, handle);
    log_line("vcsm-free 0x%x", handle);
}

void *board_map_buffer(uint32_t handle, uint64_t offset, size_t bytes)
{
    const Ram *ram = &lock_board()->gpu.ram;
    const Allocation *block = pool_find(&board.cma, handle);
    void *host = NULL;
    for (uint32_t i = 0; block && i < board.buffer_count; i++)
        if (board.buffers[i].handle == handle && offset <= block->bytes && bytes <= block->bytes - offset) {
            board.buffers[i].mappings++;
            host = ram_bytes(ram, block->address) + offset;
        }
    unlock_board();
    return host;
}

bool board_unmap(const void *address)
{
    const EmulatorPi *pi = board.pi;
    if (!pi || (uintptr_t)address - (uintptr_t)pi->gpu.ram.bytes >= pi->gpu.ram.size)
        return false;
    lock_board();
    for (Buffer *buffer = board.buffers; buffer < board.buffers + board.buffer_count; buffer++) {
        const Allocation *block = pool_find(&board.cma, buffer->handle);
        if (buffer->mappings &&
            (uintptr_t)address - (uintptr_t)ram_bytes(&pi->gpu.ram, block->address) < block->bytes) {
            buffer->mappings--;
            free_if_unused(buffer);
            break;
        }
    }
    unlock_board();
    return true;
}

void board_note_close(int descriptor)
{
    FileLabel label;
    if (!board.buffer_count || !read_label(descriptor, &label) || !label.buffer)
        return;
    lock_board();
    for (Buffer *buffer = board.buffers; buffer < board.buffers + board.buffer_count; buffer++)
        if (buffer->descriptor == descriptor) {
            buffer->descriptor = -1;
            free_if_unused(buffer);
            break;
        }
    unlock_board();
}
