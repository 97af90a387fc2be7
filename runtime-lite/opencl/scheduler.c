/* Commands run in their queue's order, once the events that they wait for have ended.
 *
 * A fault must never pass for success, and most programs ask for no events. So when a command fails, so does
 * everything behind it in its queue, until a wait or a blocking call has returned the error.
 *
 * The application's callbacks may call OpenCL, and dropping an object may run one: neither happens under the
 * lock. */
#include "scheduler.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { NANOSECONDS = 1000000000, CALLBACK_PATIENCE_NS = NANOSECONDS / 5, EXIT_PATIENCE_NS = 2 * NANOSECONDS };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_arrived = PTHREAD_COND_INITIALIZER, event_changed = PTHREAD_COND_INITIALIZER;
static cl_command_queue busy_queues; /* those with commands, the longest unserved first */
static pthread_t worker;
static _Atomic pid_t worker_process; /* 0 until the worker starts */
static bool exiting;
static unsigned eager_waiters; /* threads that wait for more than one event's end */
static uint64_t clock_lead;    /* how far modelled time has run ahead of the host's */

static uint64_t nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec;
}

static void record_time(cl_event event, int which)
{
    if (event->queue->properties & CL_QUEUE_PROFILING_ENABLE)
        event->times[which] = nanoseconds(CLOCK_MONOTONIC) + clock_lead;
}

static void record_end(const Command *command)
{
    cl_ulong *times = command->event->times;
    record_time(command->event, TIME_ENDED);
    if (!times[TIME_ENDED] || !command->modelled_nanoseconds)
        return;
    cl_ulong modelled_end = times[TIME_STARTED] + command->modelled_nanoseconds;
    if (modelled_end > times[TIME_ENDED])
        clock_lead += modelled_end - times[TIME_ENDED];
    times[TIME_ENDED] = modelled_end;
}

/* Leaves the lock during each call. */
static void call_back(cl_event event)
{
    for (EventCallback **link = &event->callbacks; *link;) {
        EventCallback *callback = *link;
        cl_int status = event->status;
        if (status > callback->trigger) {
            link = &callback->next;
            continue;
        }
        *link = callback->next;
        pthread_mutex_unlock(&lock);
        callback->notify(event, status < 0 ? status : callback->trigger, callback->user_data);
        free(callback);
        pthread_mutex_lock(&lock);
        link = &event->callbacks;
    }
}

static bool is_ready(const Command *command)
{
    if (command->event->status != CL_SUBMITTED)
        return false;
    for (cl_uint i = 0; i < command->wait_count; i++)
        if (command->waits[i]->status > CL_COMPLETE)
            return false;
    return true;
}

static cl_command_queue *busy_link(cl_command_queue queue)
{
    cl_command_queue *link = &busy_queues;
    while (*link != queue)
        link = &(*link)->next_busy;
    return link;
}

static void append(cl_command_queue queue, Command *command)
{
    if (queue->first) {
        queue->last->next = command;
    } else {
        queue->first = command;
        *busy_link(NULL) = queue;
    }
    queue->last = command;
}

static void remove_first(cl_command_queue queue)
{
    queue->first = queue->first->next;
    *busy_link(queue) = queue->next_busy;
    queue->next_busy = NULL;
    if (queue->first)
        *busy_link(NULL) = queue;
}

static void dispose(Command *command)
{
    if (command->kind->release)
        command->kind->release(command);
    for (cl_uint i = 0; i < command->wait_count; i++)
        object_drop(command->waits[i]);
    free(command->waits);
    free(command);
}

/* What keeps a ready command from running, or CL_COMPLETE. */
static cl_int inherited_status(const Command *command)
{
    cl_int status = command->event->fault = command->fault;
    for (cl_uint i = 0; i < command->wait_count; i++) {
        if (command->waits[i]->status < 0)
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        if (command->waits[i]->fault)
            command->event->fault = command->waits[i]->fault;
    }
    return status;
}

/* Takes the first command of its queue to its end. Called and left under the lock. */
static void execute(Command *command)
{
    cl_event event = command->event;
    cl_command_queue queue = event->queue;
    cl_int status = inherited_status(command);
    event->status = CL_RUNNING;
    record_time(event, TIME_STARTED);
    if (status == CL_COMPLETE && command->kind->run) {
        call_back(event);
        pthread_mutex_unlock(&lock);
        status = command->kind->run(command);
        pthread_mutex_lock(&lock);
        event->fault = status;
    }
    record_end(command);
    remove_first(queue);
    if (event->fault && !command->fault) {
        queue->fault = event->fault;
        queue->fault_count++;
        for (Command *later = queue->first; later; later = later->next)
            later->fault = event->fault;
    }
    event->fault_number = queue->fault_count;
    event->status = status;
    queue->retiring++;
    if (event->callbacks && event->awaited)
        pthread_cond_broadcast(&event_changed);
    call_back(event);

    pthread_mutex_unlock(&lock);
    dispose(command);
    pthread_mutex_lock(&lock);
    queue->retiring--;
    bool wanted = event->awaited || eager_waiters;
    pthread_mutex_unlock(&lock);
    if (wanted)
        pthread_cond_broadcast(&event_changed);
    object_drop(event);
    pthread_mutex_lock(&lock);
}

static bool execute_any(void)
{
    for (cl_command_queue queue = busy_queues; queue; queue = queue->next_busy) {
        if (is_ready(queue->first)) {
            execute(queue->first);
            return true;
        }
    }
    return false;
}

static void *work(void *unused)
{
    pthread_mutex_lock(&lock);
    while (!exiting)
        if (!execute_any())
            pthread_cond_wait(&work_arrived, &lock);
    pthread_mutex_unlock(&lock);
    return unused;
}

/* The worker blocks every signal, so that the application's handlers run on its own threads. */
static bool start_worker(void)
{
    if (worker_process)
        return true;
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    if (!pthread_create(&worker, NULL, work, NULL))
        worker_process = getpid();
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return worker_process != 0;
}

/* The parent's threads may have been holding the lock, or waiting, when the child was copied from it. */
void scheduler_notice_fork(void)
{
    static pthread_mutex_t noticing = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&noticing);
    if (worker_process && worker_process != getpid()) {
        pthread_mutex_init(&lock, NULL);
        pthread_cond_init(&work_arrived, NULL);
        pthread_cond_init(&event_changed, NULL);
        busy_queues = NULL;
        eager_waiters = 0;
        worker_process = 0;
    }
    pthread_mutex_unlock(&noticing);
}

static struct timespec deadline_after(uint64_t delay)
{
    uint64_t time = nanoseconds(CLOCK_REALTIME) + delay;
    return (struct timespec){(time_t)(time / NANOSECONDS), (long)(time % NANOSECONDS)};
}

/* Gives a running kernel time to end before the process frees the memory that it writes to. */
__attribute__((destructor)) static void stop_worker(void)
{
    if (worker_process != getpid())
        return;
    pthread_mutex_lock(&lock);
    exiting = true;
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&work_arrived);
    pthread_cond_broadcast(&event_changed);
    struct timespec deadline = deadline_after(EXIT_PATIENCE_NS);
    pthread_timedjoin_np(worker, NULL, &deadline);
}

cl_int scheduler_wait(cl_event event)
{
    pthread_mutex_lock(&lock);
    cl_command_queue queue = event->queue;
    bool in_callback = worker_process && pthread_equal(pthread_self(), worker);
    event->awaited = true;
    while (event->status > CL_COMPLETE) {
        bool stands_in = in_callback || exiting; /* for the worker */
        if (stands_in && execute_any())
            continue;
        eager_waiters += stands_in;
        pthread_cond_wait(&event_changed, &lock);
        eager_waiters -= stands_in;
    }

    /* Programs expect callbacks to have run when a wait returns. But a callback may need a lock
     * that the waiting thread holds, so this must not wait for ever. */
    if (queue && queue->retiring && !in_callback) {
        struct timespec deadline = deadline_after(CALLBACK_PATIENCE_NS);
        eager_waiters++;
        while (queue->retiring && !pthread_cond_timedwait(&event_changed, &lock, &deadline))
            continue;
        eager_waiters--;
    }
    if (queue && event->fault && event->fault_number == queue->fault_count)
        queue->fault = CL_SUCCESS;
    pthread_mutex_unlock(&lock);
    return event->status;
}

cl_int submission_check(const Submission *submission)
{
    if (!object_is(submission->queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!submission->waits != !submission->wait_count)
        return CL_INVALID_EVENT_WAIT_LIST;
    for (cl_uint i = 0; i < submission->wait_count; i++) {
        if (!object_is(submission->waits[i], OBJECT_EVENT))
            return CL_INVALID_EVENT_WAIT_LIST;
        if (submission->waits[i]->context != submission->queue->context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

static bool prepare(Command *command, const Submission *submission)
{
    if (submission->wait_count && !(command->waits = calloc(submission->wait_count, sizeof(cl_event))))
        return false;
    for (; command->wait_count < submission->wait_count; command->wait_count++)
        command->waits[command->wait_count] = object_hold(submission->waits[command->wait_count]);
    command->event = event_new(submission->queue->context, submission->queue, submission->type);
    return command->event != NULL;
}

cl_int scheduler_submit(const Submission *submission, const CommandKind *kind, Command *command)
{
    if (!command)
        return CL_OUT_OF_HOST_MEMORY;
    command->kind = kind;
    bool prepared = prepare(command, submission);
    cl_event event = command->event;
    cl_command_queue queue = submission->queue;

    pthread_mutex_lock(&lock);
    if (!prepared || !start_worker()) {
        pthread_mutex_unlock(&lock);
        dispose(command);
        object_drop(event);
        return CL_OUT_OF_HOST_MEMORY;
    }
    object_hold(event); /* until the command has run */
    record_time(event, TIME_QUEUED);
    event->times[TIME_SUBMITTED] = event->times[TIME_QUEUED];
    command->fault = queue->fault;
    append(queue, command);

    /* A caller that would only wait does the work itself, which saves two thread switches. */
    bool runnable = queue->first == command && is_ready(command);
    if (runnable && submission->blocking) {
        execute(command);
        runnable = queue->first != NULL; /* another thread's */
    }
    pthread_mutex_unlock(&lock);
    if (runnable)
        pthread_cond_signal(&work_arrived);

    cl_int status = submission->blocking ? scheduler_wait(event) : CL_SUCCESS;
    if (status == CL_SUCCESS && submission->event_out)
        *submission->event_out = event;
    else
        object_drop(event);
    return status;
}

cl_int scheduler_submit_marker(const Submission *submission)
{
    static const CommandKind marker = {0};
    return scheduler_submit(submission, &marker, calloc(1, sizeof(Command)));
}

bool scheduler_set_user_event(cl_event event, cl_int status)
{
    object_hold(event); /* a callback may release it */
    pthread_mutex_lock(&lock);
    bool unset = event->status > CL_COMPLETE;
    if (unset) {
        event->status = status;
        pthread_cond_signal(&work_arrived);
        pthread_cond_broadcast(&event_changed);
        call_back(event);
    }
    pthread_mutex_unlock(&lock);
    object_drop(event);
    return unset;
}

void scheduler_add_callback(cl_event event, EventCallback *callback)
{
    object_hold(event);
    pthread_mutex_lock(&lock);
    EventCallback **end = &event->callbacks;
    while (*end)
        end = &(*end)->next;
    *end = callback;
    call_back(event);
    pthread_mutex_unlock(&lock);
    object_drop(event);
}
