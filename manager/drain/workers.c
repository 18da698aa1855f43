#include "manager/drain/workers.h"

#include <pthread.h>

#include "manager/util/processors.h"

enum { MAX_WORKERS = 64 };

struct workers {
    struct control *control;
    /* Each is made once. The increment of `reader_count` in workers_take_reader publishes it, and
     * pairs with the load in take_ready_reader. */
    struct buffer_reader *readers[MAX_BUFFERS];
    _Atomic uint32_t reader_count;
    GQueue free_readers;
    GPtrArray *threads;
    guint max_threads;
    pthread_rwlock_t running; /* held for reading during a drain */
    atomic_bool stopping;
};

/* Goes on from the last buffer that it took, so that no buffer is passed over for long. */
static struct buffer_reader *take_ready_reader(struct workers *workers, uint32_t *last_id)
{
    const uint32_t count = workers->reader_count, words = (count + 63) / 64;
    const uint32_t first = *last_id + 1 < count ? *last_id + 1 : 0;

    for (uint32_t i = 0; words > 0 && i <= words; i++) {
        const uint32_t index = (first / 64 + i) % words;
        _Atomic uint64_t *ready = &workers->control->buffers_ready[index];
        uint64_t bits = atomic_load(ready) & (i == 0 ? UINT64_MAX << first % 64 : UINT64_MAX);
        for (; bits; bits &= bits - 1) {
            const uint64_t bit = bits & -bits;
            const uint32_t id = index * 64 + (uint32_t)__builtin_ctzll(bits);
            if (id < count && atomic_fetch_and(ready, ~bit) & bit)
                return workers->readers[*last_id = id];
        }
    }
    return NULL;
}

static void *work(void *argument)
{
    struct workers *workers = argument;
    _Atomic uint32_t *doorbell = &workers->control->drain_doorbell;
    uint32_t last_id = 0;

    for (uint32_t rings = atomic_load(doorbell); !workers->stopping;
         rings = atomic_load(doorbell)) {
        struct buffer_reader *reader = take_ready_reader(workers, &last_id);
        if (!reader) {
            futex_wait_until(doorbell, rings, clock_ns(CLOCK_MONOTONIC) + NS_PER_SECOND);
            continue;
        }
        pthread_rwlock_rdlock(&workers->running);
        buffer_reader_drain(reader, false);
        pthread_rwlock_unlock(&workers->running);
    }
    return NULL;
}

struct workers *workers_new(struct control *control)
{
    struct workers *workers = g_new0(struct workers, 1);
    const unsigned processors = usable_processors();

    workers->control = control;
    workers->threads = g_ptr_array_new();
    workers->max_threads = processors > 0 ? MIN(processors, MAX_WORKERS) : MAX_WORKERS;
    workers->running = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    return workers;
}

void workers_stop(struct workers *workers)
{
    workers->stopping = true;
    atomic_fetch_add(&workers->control->drain_doorbell, 1);
    futex_wake(&workers->control->drain_doorbell, INT_MAX);
    while (workers->threads->len > 0)
        g_thread_join(g_ptr_array_remove_index_fast(workers->threads, 0));
}

void workers_free(struct workers *workers)
{
    workers_stop(workers);
    for (uint32_t id = 0; id < workers->reader_count; id++)
        buffer_reader_free(workers->readers[id]);
    g_queue_clear(&workers->free_readers);
    g_ptr_array_unref(workers->threads);
    g_free(workers);
}

struct buffer_reader *workers_take_reader(struct workers *workers)
{
    const uint32_t id = workers->reader_count;

    if (workers->free_readers.length > 0)
        return g_queue_pop_head(&workers->free_readers);
    if (id == MAX_BUFFERS)
        return NULL;
    struct buffer_reader *reader = workers->readers[id] = buffer_reader_new(workers->control, id);
    workers->reader_count++;
    /* If the system has no more threads to give, those that we have will do. */
    GThread *thread = workers->threads->len < workers->max_threads
                          ? g_thread_try_new(permitted_thread_name("worker"), work, workers, NULL)
                          : NULL;
    if (thread)
        g_ptr_array_add(workers->threads, thread);
    return reader;
}

void workers_return_reader(struct workers *workers, struct buffer_reader *reader)
{
    g_queue_push_head(&workers->free_readers, reader);
}

void workers_pause(struct workers *workers)
{
    pthread_rwlock_wrlock(&workers->running);
}

void workers_resume(struct workers *workers)
{
    pthread_rwlock_unlock(&workers->running);
}
