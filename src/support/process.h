/* Running other programs, always from an argument vector and never through a shell. */
#ifndef VC4CC_SUPPORT_PROCESS_H
#define VC4CC_SUPPORT_PROCESS_H

#include "support/arena.h"

#include <stdbool.h>
#include <sys/types.h>

/* Besides standard output and error, a child may write to the file of this name. */
#define PROCESS_SIDE_FILE "/proc/self/fd/3"
enum { PROCESS_OUTPUTS = 3 };

typedef struct {
    pid_t pid;
    int outputs[PROCESS_OUTPUTS]; /* unnamed files, so that it never waits for a reader */
} Process;

typedef struct {
    int status; /* the exit status; -1 if a signal ended it */
    int signal;
    const char *out, *err, *side; /* each followed by a NUL */
    size_t out_bytes, err_bytes, side_bytes;
} ProcessResult;

/* Starts argv[0], found on PATH, with `input` as its standard input (NULL shares ours). Returns 0, or an
 * errno value. */
int process_start(Process *process, const char *const argv[], const void *input, size_t input_bytes);

/* Like process_start, but the child is a copy of this process that exits with `work(data)`. A crash there
 * cannot harm the caller. No other thread may be running. */
int process_start_copy(Process *process, int (*work)(void *), void *data);

/* Ends a started child that uses more processor time, and fails its allocations beyond `bytes`, if not 0. */
void process_limit(const Process *process, unsigned seconds, uint64_t bytes);

typedef enum { PROCESS_RUNNING, PROCESS_SUCCEEDED, PROCESS_FAILED } ProcessState;

/* These look at a started child, which must still be finished. */
ProcessState process_state(const Process *process);
bool process_ends_within(const Process *process, int milliseconds);
size_t process_output_bytes(const Process *process);

/* Waits for the end. The output is copied into `arena`. */
ProcessResult process_finish(Process *process, Arena *arena);

#endif
