/* OpenMP's critical sections and locks, in libgomp and in LLVM's libomp. Both spin before they
 * block, and libgomp blocks by a system call in assembly. */
#include "base/hash.h"
#include "instrument/openmp/runtime.h"
#include "instrument/waits/waits.h"
#include "libprofile/loader/namespaces.h"
#include "libprofile/sys/find_object.h"

enum { CLAIM_BITS = 10 };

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

#define ENTER(section, real_call)                                                                  \
    TAKE(omp_critical, section,                                                                    \
         atomic_fetch_add_explicit(claims_on(section), 1, memory_order_relaxed) == 0 &&            \
             (real_call, true),                                                                    \
         real_call)

/* A release that ends a region's body is a tail call, so its stack would lack that function. */
static ALWAYS_INLINE void before_release(enum release_call call, const void *object)
{
    if (has_waiters(object))
        record_release(call, object,
                       is_in_runtime((uint64_t)__builtin_return_address(0))
                           ? &(struct caller){taken_at}
                           : THIS_CALLER());
}

static ALWAYS_INLINE void before_leaving(const void *section)
{
    before_release(RELEASE_BY_OMP_CRITICAL, section);
    atomic_fetch_sub_explicit(claims_on(section), 1, memory_order_relaxed);
}

#define HOOK(name, ...) OPENMP_HOOK(openmp_is_followed, void, name, (__VA_ARGS__))
#define UNNAMED ((const void *)UNNAMED_CRITICAL_SECTION)

HOOK(GOMP_critical_start, void)
{
    ENTER(UNNAMED, REAL_OPENMP(GOMP_critical_start)());
}

HOOK(GOMP_critical_end, void)
{
    before_leaving(UNNAMED);
    REAL_OPENMP(GOMP_critical_end)();
}

HOOK(GOMP_critical_name_start, void *section)
{
    ENTER(section, REAL_OPENMP(GOMP_critical_name_start)(section));
}

HOOK(GOMP_critical_name_end, void *section)
{
    before_leaving(section);
    REAL_OPENMP(GOMP_critical_name_end)(section);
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
    before_leaving(section);
    REAL_OPENMP(__kmpc_end_critical)(place, thread, section);
}

/* `suffix` is "_" for Fortran's names. The program need not import the function that tries. */
#define HOOK_LOCK(kind, suffix)                                                                    \
    static int (*_Atomic try_##kind##suffix)(void *);                                              \
    static bool can_try_##kind##suffix(const struct import_hook *hook,                             \
                                       const struct link_map *caller,                              \
                                       const struct link_map *definer)                             \
    {                                                                                              \
        return openmp_is_followed(hook, caller, definer) &&                                        \
               (try_##kind##suffix = module_export(definer, "omp_test_" #kind #suffix));           \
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
