/* The creation and the names of threads. Their ends are seen by the writer pool. */
#include <pthread.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <threads.h>

#include "instrument/process/system_calls.h"
#include "instrument/stacks/cancellation.h"
#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/process/timer_sampler.h"
#include "libprofile/process/writer_pool.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/real.h"
#include "libprofile/sys/thread_id.h"
#include "libprofile/timer/timer_signal.h"
#include "protocol/line.h"

DECLARE_REAL(pthread_create);
DECLARE_REAL(thrd_create);
DECLARE_REAL(pthread_setname_np);
DECLARE_REAL(prctl);

/* How many threads may be created but not yet running. Any more get no flow from their creator. */
enum { MAX_STARTING_THREADS = 4096 };

struct thread_start {
    union {
        void *(*routine)(void *);
        thrd_start_t c11_routine;
    };
    void *argument;
};

struct starting_thread {
    /* 0 while the entry is free. begin_thread or end_creation releases it to begin_creation. */
    _Atomic uint64_t id;
    struct thread_start start;
};

/* What the creating thread keeps across the real call. */
struct thread_creation {
    struct starting_thread *entry; /* NULL if the creation is not recorded */
    uint64_t id, began;
};

static struct starting_thread starting_threads[MAX_STARTING_THREADS];
static _Atomic uint64_t last_thread_id;

static struct thread_creation begin_creation(struct thread_start start)
{
    const uint64_t id = atomic_fetch_add(&last_thread_id, 1) + 1;
    const size_t entries =
        writer_for(CATEGORY_THREAD) || timer_sampler_is_on() ? MAX_STARTING_THREADS : 0;

    for (size_t i = 0; i < entries; i++) {
        uint64_t free_id = 0;
        if (atomic_compare_exchange_strong(&starting_threads[i].id, &free_id, id)) {
            starting_threads[i].start = start;
            return (struct thread_creation){&starting_threads[i], id, ticks_after_now()};
        }
    }
    return (struct thread_creation){0};
}

static int end_creation(const struct thread_creation *creation, int error)
{
    struct buffer_writer *writer = writer_for(CATEGORY_THREAD);

    timer_signal_take_back();
    if (error)
        atomic_store(&creation->entry->id, 0);
    else if (writer)
        writer_write(writer, EVENT_THREAD_CREATE, creation->id, &creation->began,
                     sizeof creation->began);
    return error;
}

static struct thread_start begin_thread(struct starting_thread *entry)
{
    const struct thread_start start = entry->start;
    const uint64_t id = atomic_exchange(&entry->id, 0);
    struct buffer_writer *writer = writer_for(CATEGORY_THREAD);

    if (writer)
        writer_write(writer, EVENT_THREAD_START, id, &start.routine, sizeof start.routine);
    cancellation_watch_thread();
    return start;
}

static void *run_thread(void *entry)
{
    const struct thread_start start = begin_thread(entry);

    return start.routine(start.argument);
}

static int run_c11_thread(void *entry)
{
    const struct thread_start start = begin_thread(entry);

    return start.c11_routine(start.argument);
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    const struct thread_creation creation =
        begin_creation((struct thread_start){.routine = routine, .argument = argument});

    if (!creation.entry)
        return REAL(pthread_create)(thread, attributes, routine, argument);
    return end_creation(&creation,
                        REAL(pthread_create)(thread, attributes, run_thread, creation.entry));
}

/* libc's thrd_create calls pthread_create without passing our hook. The trace shows it as that. */
EXPORT int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    const struct thread_creation creation =
        begin_creation((struct thread_start){.c11_routine = routine, .argument = argument});

    if (!creation.entry)
        return REAL(thrd_create)(thread, routine, argument);
    return end_creation(&creation, REAL(thrd_create)(thread, run_c11_thread, creation.entry));
}

/* A thread that has no writer reads its name when it gets one. */
static void publish_name(struct buffer_writer *writer, uint32_t public_tid, const char *name)
{
    struct rename rename = {.tid = public_tid};
    struct line line = line_in(rename.name, sizeof rename.name);

    line_add(&line, name);
    if (writer)
        renames_publish(&writer->buffer->renames, &rename);
}

static void publish_own_name(const char *name)
{
    struct buffer_writer *writer = process_is_traced() ? writer_prepare() : NULL;

    if (writer)
        publish_name(writer, writer->context.tid, name);
}

EXPORT int pthread_setname_np(pthread_t thread, const char *name)
{
    /* The id is read first, since the thread may end as soon as it has its name. */
    const uint32_t tid = thread_id_of(thread);
    int error = REAL(pthread_setname_np)(thread, name);

    if (!error && pthread_equal(thread, pthread_self()))
        publish_own_name(name);
    else if (!error && tid && process_is_traced())
        publish_name(writer_pool_find(tid), process_public_tid(tid), name);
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

    before_prctl(option, words[0], words[1]);
    int result = REAL(prctl)(option, words[0], words[1], words[2], words[3]);
    if (option == PR_SET_NAME && result == 0)
        publish_own_name((const char *)words[0]);
    return result;
}
