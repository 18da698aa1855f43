/* Tells ThreadSanitizer about the order that GLib's locks, queues and reference counts impose.
 *
 * GLib is not instrumented, and builds them from atomics and futexes, so TSan would see none of
 * that order and report races that are not there. With --enable-sanitizers=thread, every program
 * that uses GLib is linked with these functions, which take the place of GLib's and call on to
 * them. When the code starts to use another of GLib's ways to pass data between threads, add it
 * here.
 *
 * TSan still cannot see loads and stores inside GLib, such as those of a GHashTable. */
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);

/* The manager forks to write a snapshot, and the child may start a thread. */
const char *__tsan_default_options(void);
const char *__tsan_default_options(void)
{
    return "die_after_fork=0";
}

/* Finds GLib's own function. The cache is relaxed, so that it orders nothing itself. */
#define REAL(name)                                                                                 \
    ({                                                                                             \
        static void *cache;                                                                        \
        if (!__atomic_load_n(&cache, __ATOMIC_RELAXED))                                            \
            __atomic_store_n(&cache, dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED);                   \
        (__typeof__(&name))__atomic_load_n(&cache, __ATOMIC_RELAXED);                              \
    })

void g_mutex_lock(GMutex *mutex)
{
    REAL(g_mutex_lock)(mutex);
    __tsan_acquire(mutex);
}

void g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_mutex_unlock)(mutex);
}

void g_cond_wait(GCond *condition, GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_cond_wait)(condition, mutex);
    __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond *condition, GMutex *mutex, gint64 deadline)
{
    __tsan_release(mutex);
    const gboolean was_signalled = REAL(g_cond_wait_until)(condition, mutex, deadline);
    __tsan_acquire(mutex);
    return was_signalled;
}

/* One thread allocates a queue's link and another frees it, under a lock that TSan cannot see. */
void g_async_queue_push(GAsyncQueue *queue, void *item)
{
    __tsan_release(queue);
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    REAL(g_async_queue_push)(queue, item);
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

void *g_async_queue_pop(GAsyncQueue *queue)
{
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    void *item = REAL(g_async_queue_pop)(queue);
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    __tsan_acquire(queue);
    return item;
}

/* An instrumented atomic, since g_atomic_int_get() on the same count is one too. */
gboolean g_atomic_ref_count_dec(gatomicrefcount *count)
{
    return __atomic_fetch_sub(count, 1, __ATOMIC_ACQ_REL) == 1;
}

static _Thread_local GDestroyNotify pending_clear;

static void acquire_and_clear(void *box)
{
    __tsan_acquire(box);
    if (pending_clear)
        pending_clear(box);
}

void g_atomic_rc_box_release_full(void *box, GDestroyNotify clear)
{
    pending_clear = clear;
    __tsan_release(box);
    REAL(g_atomic_rc_box_release_full)(box, acquire_and_clear);
}
