#include "instrument/waits/futexes.h"

#include <unistd.h>

#include "instrument/waits/waits.h"
#include "libprofile/sys/memory.h"

#ifndef FUTEX_LOCK_PI2
#define FUTEX_LOCK_PI2 13
#endif

enum { WORD, OPERATION, VALUE, TIMEOUT };

static NOINLINE long wait_for_word(const long *words, enum wait_call call,
                                   const struct caller *caller)
{
    const int *word = (const int *)words[WORD];
    const bool has_owner = call == WAIT_IN_futex_lock_pi && memory_is_readable((uint64_t)word);
    const struct object_payload head = {.call = (uint16_t)call,
                                        .is_timed = words[TIMEOUT] != 0,
                                        .expected =
                                            call == WAIT_IN_futex ? (uint32_t)words[VALUE] : 0};
    const unsigned level = wait_begin_as(head, word, has_owner ? word : NULL, caller);

    WATCH_FOR_UNWINDING();
    const long result = real_system_call(SYS_futex, words);
    wait_end(level, errno_if_failed((int)result));
    return result;
}

long futex_by_system_call(const long *words, const struct caller *caller)
{
    const void *word = (const void *)words[WORD];
    enum release_call release = RELEASE_CALL_COUNT;

    switch ((int)words[OPERATION] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
    case FUTEX_WAIT_REQUEUE_PI:
        return wait_for_word(words, WAIT_IN_futex, caller);
    case FUTEX_LOCK_PI:
    case FUTEX_LOCK_PI2:
        return wait_for_word(words, WAIT_IN_futex_lock_pi, caller);
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
    case FUTEX_WAKE_OP:
        release = (int)words[VALUE] > 1 ? RELEASE_BY_FUTEX_WAKE_MANY : RELEASE_BY_FUTEX_WAKE_ONE;
        break;
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
    case FUTEX_CMP_REQUEUE_PI:
        /* In the place of the time-out is the number of waiters that move to the second word. */
        release = (int)words[VALUE] > 1 || (int)words[TIMEOUT] > 0 ? RELEASE_BY_FUTEX_WAKE_MANY
                                                                   : RELEASE_BY_FUTEX_WAKE_ONE;
        break;
    case FUTEX_UNLOCK_PI:
        release = RELEASE_BY_FUTEX_UNLOCK;
        break;
    default:
        break;
    }
    if (has_waiters(word))
        record_release(release, word, caller);
    return real_system_call(SYS_futex, words);
}
