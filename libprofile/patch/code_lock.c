#include "libprofile/patch/code_lock.h"

#include "libprofile/sys/memory.h"
#include "protocol/kernel.h"

enum { WAIT_NS = 200000, MAX_WAITS = 20000 };

/* The exchange in code_lock_try acquires it from the store in code_lock_release. */
static atomic_bool *is_held(void)
{
    static void *_Atomic memory;

    return private_memory_once(&memory, sizeof(atomic_bool));
}

bool code_lock_try(void)
{
    atomic_bool *lock = is_held();

    return lock && !atomic_exchange(lock, true);
}

bool code_lock_take(void)
{
    for (int waited = 0; waited < MAX_WAITS; waited++) {
        if (code_lock_try())
            return true;
        KERNEL(nanosleep, &(struct timespec){.tv_nsec = WAIT_NS});
    }
    return false;
}

void code_lock_release(void)
{
    atomic_store(is_held(), false);
}
