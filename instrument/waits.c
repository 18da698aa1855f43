#include "instrument/waits.h"

#include "libprofile/sys/guard.h"

struct object_event {
    struct object_payload head;
    uint64_t backtrace[MAX_BACKTRACE];
};

/* Returns the size of the payload. */
static size_t add_stack(struct object_event *event, struct recorder *recorder,
                        const struct caller *caller)
{
    return sizeof event->head +
           backtrace_capture(recorder, caller, event->backtrace) * sizeof *event->backtrace;
}

unsigned wait_begin(enum wait_call call, const volatile void *object, const int *owner,
                    const struct caller *caller)
{
    struct recorder *recorder = blocking_recorder(CATEGORY_LOCK);
    struct object_event event;

    if (!recorder)
        return BLOCKING_LEVELS;
    const size_t size = add_stack(&event, recorder, caller);
    const unsigned level = blocking_enter(object);
    /* The owner is read once we count as waiting: whoever takes over after that will say so. */
    event.head = (struct object_payload){
        (uint16_t)call, (uint16_t)level,
        owner ? (uint32_t)__atomic_load_n(owner, __ATOMIC_RELAXED) & FUTEX_TID_MASK : 0};
    recorder_write(recorder, EVENT_WAIT, (uintptr_t)object, &event, size);
    return level;
}

void wait_end(unsigned level, int error)
{
    if (error == 0 || error == EOWNERDEAD)
        blocking_leave(level, 0);
    else if (error == ETIMEDOUT || error == EINTR || error == ENOTRECOVERABLE)
        blocking_leave(level, -error);
    else
        blocking_leave(level, RESULT_NO_WAIT);
}

static struct recorder *recorder_for_locks(void)
{
    return guard_is_held ? NULL : recorder_for(CATEGORY_LOCK);
}

void record_release(enum release_call call, const volatile void *object,
                    const struct caller *caller)
{
    struct recorder *recorder = call < RELEASE_CALL_COUNT ? recorder_for_locks() : NULL;
    struct object_event event;

    if (!recorder)
        return;
    event.head = (struct object_payload){.call = (uint16_t)call};
    recorder_write(recorder, EVENT_RELEASE, (uintptr_t)object, &event,
                   add_stack(&event, recorder, caller));
}

void record_taking(const volatile void *object)
{
    struct recorder *recorder = recorder_for_locks();

    if (recorder)
        recorder_write(recorder, EVENT_TAKE, (uintptr_t)object, NULL, 0);
}
