#include "libprofile/sys/module_list.h"

#include <stdatomic.h>
#include <time.h>

#include "protocol/kernel.h"

enum { WAIT_NS = 200000, MAX_WAITS = 1000 };

/* Each party increments its own count and then reads the other's, so at least one of them waits. */
static _Atomic int walkers, forkers;
static _Thread_local bool is_walking;

/* The wait is bounded, since the other party may be this thread, or be waiting for it. */
static void await_none(const _Atomic int *count)
{
    for (int waited = 0; atomic_load(count) > 0 && waited < MAX_WAITS; waited++)
        KERNEL(nanosleep, &(struct timespec){.tv_nsec = WAIT_NS});
}

int module_list_walk(int (*callback)(struct dl_phdr_info *, size_t, void *), void *argument)
{
    if (is_walking)
        return dl_iterate_phdr(callback, argument);
    atomic_fetch_add(&walkers, 1);
    if (atomic_load(&forkers) > 0) {
        atomic_fetch_sub(&walkers, 1);
        await_none(&forkers);
        atomic_fetch_add(&walkers, 1);
    }
    is_walking = true;
    const int result = dl_iterate_phdr(callback, argument);
    is_walking = false;
    atomic_fetch_sub(&walkers, 1);
    return result;
}

void module_list_before_fork(void)
{
    atomic_fetch_add(&forkers, 1);
    await_none(&walkers);
}

void module_list_after_fork(bool in_child)
{
    if (in_child) {
        forkers = 0;
        walkers = is_walking;
    } else {
        atomic_fetch_sub(&forkers, 1);
    }
}
