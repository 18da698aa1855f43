/* pthread_exit and cancellation, in C that was built without -fexceptions. libc reaches each
 * handler of pthread_cleanup_push by a longjmp of its own, which no hook sees. But just before that
 * it runs the handlers of its older interface, so we put one of those above each of the
 * program's. */
#include "instrument/stacks/cancellation.h"

#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/stacks/skipped_calls.h"
#include "libprofile/sys/real.h"

void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

DECLARE_REAL(__pthread_register_cancel);
DECLARE_REAL(__pthread_register_cancel_defer);
DECLARE_REAL(__pthread_unregister_cancel);
DECLARE_REAL(__pthread_unregister_cancel_restore);

/* The limit is low, since thread-local memory comes out of each thread's stack. */
enum { MAX_MARKERS = 6 };

struct cleanup_marker {
    struct _pthread_cleanup_buffer handler;
    const void *cleanup;
    uint32_t depth;
};

static _Thread_local struct cleanup_marker markers[MAX_MARKERS];
static _Thread_local unsigned marker_count;

static void on_unwound(void *argument)
{
    const struct cleanup_marker *marker = argument;
    struct buffer_writer *writer = writer_prepare();

    marker_count = (unsigned)(marker - markers);
    if (!writer)
        return;
    writer_abandon_interrupted_event();
    shadow_jump_to(writer, marker->depth);
}

static void push_marker(const void *cleanup)
{
    struct buffer_writer *writer = writer_prepare();

    if (!writer || marker_count == MAX_MARKERS)
        return;
    struct cleanup_marker *marker = &markers[marker_count++];
    marker->cleanup = cleanup;
    marker->depth = shadow_depth(writer->buffer);
    _pthread_cleanup_push(&marker->handler, on_unwound, marker);
}

static void pop_marker(const void *cleanup)
{
    if (marker_count == 0 || markers[marker_count - 1].cleanup != cleanup)
        return;
    _pthread_cleanup_pop(&markers[marker_count - 1].handler, false);
    marker_count--;
}

void cancellation_watch_thread(void)
{
    push_marker(NULL);
}

#define HOOK_PAIR(push, pop)                                                                       \
    EXPORT void push(__pthread_unwind_buf_t *buffer)                                               \
    {                                                                                              \
        REAL(push)(buffer);                                                                        \
        push_marker(buffer);                                                                       \
    }                                                                                              \
    EXPORT void pop(__pthread_unwind_buf_t *buffer)                                                \
    {                                                                                              \
        pop_marker(buffer);                                                                        \
        REAL(pop)(buffer);                                                                         \
    }

HOOK_PAIR(__pthread_register_cancel, __pthread_unregister_cancel)
HOOK_PAIR(__pthread_register_cancel_defer, __pthread_unregister_cancel_restore)
