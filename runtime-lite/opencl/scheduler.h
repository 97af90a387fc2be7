/* Queues, events and the commands that pass through them. One thread runs the commands of every queue. */
#ifndef VC4RT_OPENCL_SCHEDULER_H
#define VC4RT_OPENCL_SCHEDULER_H

#include "context.h"

typedef struct Command Command;

/* The fields below each blank line belong to the scheduler and its lock. */

struct _cl_command_queue { /* NOLINT(bugprone-reserved-identifier) */
    Object object;
    cl_context context;
    cl_command_queue_properties properties;

    Command *first, *last; /* not yet finished */
    cl_command_queue next_busy;
    cl_int fault; /* of a failed command, until a wait or a blocking call has returned it */
    unsigned fault_count;
    unsigned retiring; /* ended commands whose callbacks are still running */
};

typedef void(CL_CALLBACK *EventNotify)(cl_event event, cl_int status, void *user_data);

typedef struct EventCallback {
    struct EventCallback *next;
    cl_int trigger;
    EventNotify notify;
    void *user_data;
} EventCallback;

enum { TIME_QUEUED, TIME_SUBMITTED, TIME_STARTED, TIME_ENDED, TIME_COUNT };

struct _cl_event { /* NOLINT(bugprone-reserved-identifier) */
    Object object;
    cl_context context;
    cl_command_queue queue; /* NULL for a user event */
    cl_command_type type;

    _Atomic cl_int status;
    cl_int fault;          /* behind a negative status, unless that came from a user event */
    unsigned fault_number; /* the queue's count when it ended */
    bool awaited;
    EventCallback *callbacks;
    cl_ulong times[TIME_COUNT];
};

typedef struct {
    cl_int (*run)(Command *command);   /* may be NULL */
    void (*release)(Command *command); /* called whether or not it ran; may be NULL */
} CommandKind;

/* The start of each kind's own struct. */
struct Command {
    const CommandKind *kind;
    cl_event event;
    cl_event *waits;
    cl_uint wait_count;
    uint64_t modelled_nanoseconds; /* `run` may set it to stand for the time that it took */

    Command *next;
    cl_int fault; /* of an earlier command of the queue, because of which this one must not run */
};

/* The parameters that every clEnqueue call has. */
typedef struct {
    cl_command_queue queue;
    cl_command_type type;
    cl_bool blocking;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event_out;
} Submission;

cl_event event_new(cl_context context, cl_command_queue queue, cl_command_type type);

/* In a forked child, forgets the parent's thread and commands. Called before a context is made. */
void scheduler_notice_fork(void);

/* Checks the queue and the wait list. */
cl_int submission_check(const Submission *submission);

/* Takes a checked submission and a zeroed, filled-in command from the heap. Releases and frees the command
 * in the end, even on failure; NULL gives CL_OUT_OF_HOST_MEMORY. */
cl_int scheduler_submit(const Submission *submission, const CommandKind *kind, Command *command);

/* A command with no work of its own: it only waits. */
cl_int scheduler_submit_marker(const Submission *submission);

/* Returns the event's final status. Its fault, if any, then counts as reported. */
cl_int scheduler_wait(cl_event event);

/* Returns false if the user event was already set. */
bool scheduler_set_user_event(cl_event event, cl_int status);
/* Takes a callback from the heap; calls it at once if the event has reached its trigger. */
void scheduler_add_callback(cl_event event, EventCallback *callback);

#endif
