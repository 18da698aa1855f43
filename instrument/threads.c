/* The creation and the names of threads. Their ends are seen by the recorder pool. */
#include <pthread.h>
#include <stdarg.h>
#include <sys/prctl.h>

#include "instrument/cancellation.h"
#include "libprofile/clock.h"
#include "libprofile/process.h"
#include "libprofile/real.h"
#include "libprofile/recorder.h"
#include "protocol/line.h"

DECLARE_REAL(pthread_create);
DECLARE_REAL(pthread_setname_np);
DECLARE_REAL(prctl);

/* Threads that have been created and have yet to run. Any more go without their arrow. */
enum { MAX_STARTING_THREADS = 4096 };

struct starting_thread {
    _Atomic uint64_t id; /* 0 while the entry is free */
    void *(*routine)(void *);
    void *argument;
};

static struct starting_thread starting_threads[MAX_STARTING_THREADS];
static _Atomic uint64_t last_thread_id;

static struct starting_thread *claim_entry(uint64_t id)
{
    for (size_t i = 0; i < MAX_STARTING_THREADS; i++) {
        uint64_t free_id = 0;
        if (atomic_compare_exchange_strong(&starting_threads[i].id, &free_id, id))
            return &starting_threads[i];
    }
    return NULL;
}

static void *run_thread(void *argument)
{
    struct starting_thread *entry = argument;
    void *(*routine)(void *) = entry->routine;

    argument = entry->argument;
    uint64_t id = atomic_exchange(&entry->id, 0);
    struct recorder *recorder = recorder_for(CATEGORY_THREAD);
    if (recorder)
        recorder_write(recorder, EVENT_THREAD_START, id, NULL, 0);
    cancellation_guard_thread();
    return routine(argument);
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    const uint64_t id = atomic_fetch_add(&last_thread_id, 1) + 1;
    struct starting_thread *entry = recorder_for(CATEGORY_THREAD) ? claim_entry(id) : NULL;

    if (!entry)
        return REAL(pthread_create)(thread, attributes, routine, argument);
    entry->routine = routine;
    entry->argument = argument;
    const uint64_t began = ticks_now();
    int error = REAL(pthread_create)(thread, attributes, run_thread, entry);
    struct recorder *recorder = recorder_for(CATEGORY_THREAD);
    if (error)
        atomic_store(&entry->id, 0);
    else if (recorder)
        recorder_write(recorder, EVENT_THREAD_CREATE, id, &began, sizeof began);
    return error;
}

static void publish_name(uint32_t tid, const char *name)
{
    struct thread_name_request request = {.tid = tid};
    struct line line = line_in(request.name, sizeof request.name);

    line_add(&line, name);
    process_request(REQUEST_THREAD_NAME, &request, sizeof request, NULL, 0);
}

EXPORT int pthread_setname_np(pthread_t thread, const char *name)
{
    /* The kernel builds a thread's CPU clock from its id, which libc gives no other way to learn.
     * It is asked first: a thread may end as soon as it has its name. */
    clockid_t clock;
    bool has_id = pthread_getcpuclockid(thread, &clock) == 0;
    int error = REAL(pthread_setname_np)(thread, name);

    if (!error && has_id)
        publish_name((uint32_t)~clock >> 3, name);
    return error;
}

EXPORT int prctl(int option, ...)
{
    unsigned long words[4];
    va_list arguments;

    va_start(arguments, option);
    for (int i = 0; i < 4; i++)
        words[i] = va_arg(arguments, unsigned long);
    va_end(arguments);

    int result = REAL(prctl)(option, words[0], words[1], words[2], words[3]);
    if (option == PR_SET_NAME && result == 0)
        publish_name((uint32_t)KERNEL(gettid), (const char *)words[0]);
    return result;
}
