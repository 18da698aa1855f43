/* pthread_exit and cancellation, in C that was built without -fexceptions. libc reaches each
 * handler of pthread_cleanup_push by a longjmp of its own, which no hook sees. But just before that
 * it runs the handlers of its older interface, so we put one of those above each of the program's.
 */
#include "instrument/cancellation.h"

#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/sys/real.h"

void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

DECLARE_REAL(__pthread_register_cancel);
DECLARE_REAL(__pthread_register_cancel_defer);
DECLARE_REAL(__pthread_unregister_cancel);
DECLARE_REAL(__pthread_unregister_cancel_restore);

/* Few, since thread-local memory comes out of each thread's stack. */
enum { MAX_GUARDS = 6 };

struct guard {
    struct _pthread_cleanup_buffer handler;
    const void *guarded;
    uint32_t depth;
};

static _Thread_local struct guard guards[MAX_GUARDS];
static _Thread_local unsigned guard_count;

static void on_unwound(void *argument)
{
    const struct guard *guard = argument;
    struct recorder *recorder = recorder_prepare();

    guard_count = (unsigned)(guard - guards);
    if (!recorder)
        return;
    recorder_abandon_interrupted_event();
    shadow_jump_to(recorder, guard->depth);
}

static void push_guard(const void *guarded)
{
    struct recorder *recorder = recorder_prepare();

    if (!recorder || guard_count == MAX_GUARDS)
        return;
    struct guard *guard = &guards[guard_count++];
    guard->guarded = guarded;
    guard->depth = shadow_depth(recorder->buffer);
    _pthread_cleanup_push(&guard->handler, on_unwound, guard);
}

static void pop_guard(const void *guarded)
{
    if (guard_count == 0 || guards[guard_count - 1].guarded != guarded)
        return;
    _pthread_cleanup_pop(&guards[guard_count - 1].handler, false);
    guard_count--;
}

void cancellation_guard_thread(void)
{
    push_guard(NULL);
}

#define HOOK_PAIR(push, pop)                                                                       \
    EXPORT void push(__pthread_unwind_buf_t *buffer)                                               \
    {                                                                                              \
        REAL(push)(buffer);                                                                        \
        push_guard(buffer);                                                                        \
    }                                                                                              \
    EXPORT void pop(__pthread_unwind_buf_t *buffer)                                                \
    {                                                                                              \
        pop_guard(buffer);                                                                         \
        REAL(pop)(buffer);                                                                         \
    }

HOOK_PAIR(__pthread_register_cancel, __pthread_unregister_cancel)
HOOK_PAIR(__pthread_register_cancel_defer, __pthread_unregister_cancel_restore)
