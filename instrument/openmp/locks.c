/* OpenMP's critical sections and locks, in libgomp and in LLVM's libomp. Both spin before they
 * block, and libgomp blocks by a system call in assembly. */
#include "base/hash.h"
#include "instrument/openmp/runtime.h"
#include "instrument/waits/waits.h"
#include "libprofile/loader/namespaces.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/find_object.h"
#include "protocol/kernel.h"

enum { CLAIM_BITS = 10, SPINNING_NS = 5000, MAX_YIELDING_NS = 20000000 };

/* A flag beside a count: the thread that found the section free has not yet got it. */
#define FIRST_IS_ENTERING (UINT32_C(1) << 31)

/* A critical section cannot be tried. So this counts the threads that are in it or on their way in.
 * Two sections that share an entry cause needless waits, which the manager drops. */
static _Atomic uint32_t claims[1 << CLAIM_BITS];

static _Thread_local uint64_t taken_at; /* the return address of the latest call that locks */

static _Atomic uint32_t *claims_on(const void *section)
{
    return &claims[hash_index_32((uint32_t)(uintptr_t)section, CLAIM_BITS)];
}

static NOINLINE unsigned begin_wait(enum wait_call call, const void *object)
{
    const unsigned level = wait_begin(call, object, NULL, THIS_CALLER());

    blocking_hide_inner_waits(level);
    return level;
}

#define TAKE(call, object, got_it, real_call)                                                      \
    do {                                                                                           \
        taken_at = (uint64_t)__builtin_return_address(0);                                          \
        if (LIKELY(got_it)) {                                                                      \
            record_if_contended(object);                                                           \
        } else {                                                                                   \
            const unsigned level = begin_wait(WAIT_IN_##call, object);                             \
            real_call;                                                                             \
            wait_end(level, 0);                                                                    \
        }                                                                                          \
    } while (0)

static ALWAYS_INLINE bool claim_if_free(_Atomic uint32_t *count)
{
    if (atomic_compare_exchange_strong(count, &(uint32_t){0}, FIRST_IS_ENTERING | 1))
        return true;
    atomic_fetch_add(count, 1);
    return false;
}

static ALWAYS_INLINE void end_entering(_Atomic uint32_t *count)
{
    atomic_fetch_and(count, ~FIRST_IS_ENTERING);
}

/* The first thread records no wait, so no other may overtake it. The time is bounded, since it may
 * be waiting for a thread that has passed no hook. */
static void let_first_enter(_Atomic uint32_t *count)
{
    for (const uint64_t began = monotonic_now(); *count & FIRST_IS_ENTERING;) {
        const uint64_t waited = monotonic_now() - began;
        if (waited > MAX_YIELDING_NS)
            end_entering(count);
        else if (waited > SPINNING_NS)
            KERNEL(nanosleep, &(struct timespec){.tv_nsec = SPINNING_NS});
    }
}

#define ENTER(section, real_call)                                                                  \
    TAKE(omp_critical, section,                                                                    \
         claim_if_free(claims_on(section)) && (real_call, end_entering(claims_on(section)), true), \
         (let_first_enter(claims_on(section)), real_call))

/* A release that ends a region's body is a tail call, so its stack would lack that function. */
static ALWAYS_INLINE void before_release(enum release_call call, const void *object)
{
    if (has_waiters(object))
        record_release(call, object,
                       is_in_runtime((uint64_t)__builtin_return_address(0))
                           ? &(struct caller){taken_at}
                           : THIS_CALLER());
}

#define LEAVE(section, real_call)                                                                  \
    do {                                                                                           \
        before_release(RELEASE_BY_OMP_CRITICAL, section);                                          \
        real_call;                                                                                 \
        atomic_fetch_sub(claims_on(section), 1);                                                   \
    } while (0)

#define HOOK(name, ...) OPENMP_HOOK(openmp_is_followed, void, name, (__VA_ARGS__))
#define UNNAMED ((const void *)UNNAMED_CRITICAL_SECTION)

HOOK(GOMP_critical_start, void)
{
    ENTER(UNNAMED, REAL_OPENMP(GOMP_critical_start)());
}

HOOK(GOMP_critical_end, void)
{
    LEAVE(UNNAMED, REAL_OPENMP(GOMP_critical_end)());
}

HOOK(GOMP_critical_name_start, void *section)
{
    ENTER(section, REAL_OPENMP(GOMP_critical_name_start)(section));
}

HOOK(GOMP_critical_name_end, void *section)
{
    LEAVE(section, REAL_OPENMP(GOMP_critical_name_end)(section));
}

HOOK(__kmpc_critical, void *place, int32_t thread, void *section)
{
    ENTER(section, REAL_OPENMP(__kmpc_critical)(place, thread, section));
}

HOOK(__kmpc_critical_with_hint, void *place, int32_t thread, void *section, uint32_t hint)
{
    ENTER(section, REAL_OPENMP(__kmpc_critical_with_hint)(place, thread, section, hint));
}

HOOK(__kmpc_end_critical, void *place, int32_t thread, void *section)
{
    LEAVE(section, REAL_OPENMP(__kmpc_end_critical)(place, thread, section));
}

/* `suffix` is "_" for Fortran's names. The program need not import the function that tries. */
#define HOOK_LOCK(kind, suffix)                                                                    \
    static int (*_Atomic try_##kind##suffix)(void *);                                              \
    static bool can_try_##kind##suffix(const struct import_hook *hook,                             \
                                       const struct link_map *caller,                              \
                                       const struct link_map *definer)                             \
    {                                                                                              \
        if (!openmp_is_followed(hook, caller, definer))                                            \
            return false;                                                                          \
        try_##kind##suffix = module_export(definer, "omp_test_" #kind #suffix);                    \
        return try_##kind##suffix != NULL;                                                         \
    }                                                                                              \
    OPENMP_HOOK(can_try_##kind##suffix, void, omp_set_##kind##suffix, (void *lock))                \
    {                                                                                              \
        TAKE(omp_set_##kind, lock, try_##kind##suffix(lock),                                       \
             REAL_OPENMP(omp_set_##kind##suffix)(lock));                                           \
    }                                                                                              \
    HOOK(omp_unset_##kind##suffix, void *lock)                                                     \
    {                                                                                              \
        before_release(RELEASE_BY_OMP_LOCK, lock);                                                 \
        REAL_OPENMP(omp_unset_##kind##suffix)(lock);                                               \
    }

HOOK_LOCK(lock, )
HOOK_LOCK(lock, _)
HOOK_LOCK(nest_lock, )
HOOK_LOCK(nest_lock, _)
