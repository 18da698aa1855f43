/* The barriers of gcc's libgomp. The one that ends a parallel region is inside the library, so the
 * region's body is wrapped, and the wait begins when that returns. Tasks are wrapped too. */
#include <stddef.h>

#include "instrument/openmp/runtime.h"
#include "instrument/openmp/team_barrier.h"
#include "libprofile/sys/compiler.h"

#define HOOK(type, name, parameters) OPENMP_HOOK(openmp_is_followed_libgomp, type, name, parameters)

typedef void body_function(void *data);
typedef uintptr_t word;

struct region {
    void *reductions; /* GOMP_parallel_reductions reads the data's first word */
    body_function *body;
    void *data;
    const void *primary; /* its `this_team` */
};

static _Thread_local const struct region *this_team;

static void run_region(void *argument)
{
    const struct region *region = argument, *outer = this_team;

    team_barrier_leave();
    this_team = region;
    region->body(region->data);
    this_team = outer;
    team_barrier_enter(
        (struct team_barrier){region, (uint64_t)region->body + 1, region->primary != &this_team});
}

/* Each takes at most these words, and ignores any more. */
#define HOOK_REGION(name, first_word)                                                              \
    HOOK(word, name,                                                                               \
         (body_function * body, void *data, word a, word b, word c, word d, word e, word f))       \
    {                                                                                              \
        struct region region = {first_word, body, data, &this_team};                               \
        const word result = REAL_OPENMP(name)(run_region, &region, a, b, c, d, e, f);              \
        team_barrier_leave();                                                                      \
        return result;                                                                             \
    }

HOOK_REGION(GOMP_parallel, NULL)
HOOK_REGION(GOMP_parallel_reductions, *(void **)data)
HOOK_REGION(GOMP_parallel_sections, NULL)
HOOK_REGION(GOMP_parallel_loop_static, NULL)
HOOK_REGION(GOMP_parallel_loop_dynamic, NULL)
HOOK_REGION(GOMP_parallel_loop_guided, NULL)
HOOK_REGION(GOMP_parallel_loop_runtime, NULL)
HOOK_REGION(GOMP_parallel_loop_nonmonotonic_dynamic, NULL)
HOOK_REGION(GOMP_parallel_loop_nonmonotonic_guided, NULL)
HOOK_REGION(GOMP_parallel_loop_nonmonotonic_runtime, NULL)
HOOK_REGION(GOMP_parallel_loop_maybe_nonmonotonic_runtime, NULL)

#define HOOK_BARRIER(name)                                                                         \
    HOOK(word, name, (void))                                                                       \
    {                                                                                              \
        team_barrier_enter((struct team_barrier){this_team});                                      \
        const word result = REAL_OPENMP(name)();                                                   \
        team_barrier_leave();                                                                      \
        return result;                                                                             \
    }

HOOK_BARRIER(GOMP_barrier)
HOOK_BARRIER(GOMP_barrier_cancel)
HOOK_BARRIER(GOMP_loop_end)
HOOK_BARRIER(GOMP_loop_end_cancel)
HOOK_BARRIER(GOMP_sections_end)
HOOK_BARRIER(GOMP_sections_end_cancel)

static word run_task(word data, word b, word c, word d, word e, const struct thunk *thunk)
{
    const struct team_barrier barrier = team_barrier_interrupt();

    thunk->real(data, b, c, d, e);
    team_barrier_enter(barrier);
    return 0;
}

/* The library copies a task's data and writes into it, so that cannot carry the body's address. */
static void *wrap_task(void *body)
{
    void *thunk = thunk_for(&(struct thunk){run_task, body});

    return thunk ? thunk : body;
}

/* A tail call could store into the last words, which are the caller's if it passes fewer. */
#define HOOK_TASKS(name)                                                                           \
    HOOK(void, name,                                                                               \
         (void *body, word a, word b, word c, word d, word e, word f, word g, word h, word i,      \
          word j))                                                                                 \
    {                                                                                              \
        REAL_OPENMP(name)(wrap_task(body), a, b, c, d, e, f, g, h, i, j);                          \
        __asm__ volatile("");                                                                      \
    }

HOOK_TASKS(GOMP_task)
HOOK_TASKS(GOMP_taskloop)
HOOK_TASKS(GOMP_taskloop_ull)
