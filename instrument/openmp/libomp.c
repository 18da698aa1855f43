/* The barriers of LLVM's and Intel's libomp, through OMPT, the interface for tools of OpenMP 5. The
 * standard fixes the numbers and types here, and gcc has no header for them. A runtime takes only
 * one tool, so ours gives way to any other. */
#include "instrument/imports/import_hooks.h"
#include "instrument/openmp/team_barrier.h"
#include "libprofile/process/environment.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/late_binding.h"

enum { ON_PARALLEL_BEGIN = 3, ON_TASK_SCHEDULE = 6, ON_SYNC_REGION_WAIT = 16 };
enum { SCOPE_BEGIN = 1 };
enum { SYNC_TASKWAIT = 5, SYNC_TASKGROUP = 6, SYNC_REDUCTION = 7 }; /* the others are barriers */

typedef void ompt_function(void);
typedef ompt_function *ompt_look_up(const char *name);

struct ompt_tool {
    int (*initialize)(ompt_look_up *look_up, int device, uint64_t *tool_data);
    void (*finalize)(uint64_t *tool_data);
    uint64_t data;
};

static _Thread_local struct {
    const uint64_t *task; /* the one that is at the barrier */
    struct team_barrier interrupted;
} at_barrier;

static void on_parallel_begin(const uint64_t *task, const void *frame, uint64_t *region,
                              unsigned threads, int flags, const void *return_address)
{
    (void)task, (void)frame, (void)threads, (void)flags;
    *region = (uint64_t)return_address;
}

/* Only a worker at the end of a region has no return address. */
static void on_wait(int kind, int scope, const uint64_t *region, const uint64_t *task,
                    const void *return_address)
{
    if (kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP || kind == SYNC_REDUCTION)
        return;
    team_barrier_leave();
    at_barrier.task = scope == SCOPE_BEGIN ? task : NULL;
    if (scope == SCOPE_BEGIN && region)
        team_barrier_enter(
            (struct team_barrier){region, return_address ? 0 : *region, !return_address});
}

static void on_task_schedule(const uint64_t *prior, int status, const uint64_t *next)
{
    (void)status;
    if (!at_barrier.task || prior == next)
        return;
    if (prior == at_barrier.task)
        at_barrier.interrupted = team_barrier_interrupt();
    else if (next == at_barrier.task)
        team_barrier_enter(at_barrier.interrupted);
}

static int initialize(ompt_look_up *look_up, int device, uint64_t *tool_data)
{
    (void)device, (void)tool_data;
    int (*set_callback)(int, ompt_function *) =
        (int (*)(int, ompt_function *))look_up("ompt_set_callback");

    if (!set_callback)
        return false;
    set_callback(ON_PARALLEL_BEGIN, (ompt_function *)on_parallel_begin);
    set_callback(ON_TASK_SCHEDULE, (ompt_function *)on_task_schedule);
    set_callback(ON_SYNC_REGION_WAIT, (ompt_function *)on_wait);
    return true;
}

static void finalize(uint64_t *tool_data)
{
    (void)tool_data;
}

/* If this gives no tool, the runtime tries those of OMP_TOOL_LIBRARIES, and then TSan's. */
static uintptr_t start_tool(uintptr_t version, uintptr_t runtime, uintptr_t c, uintptr_t d,
                            uintptr_t e, const struct thunk *thunk)
{
    static struct ompt_tool ours = {initialize, finalize};
    const uintptr_t other = thunk->real(version, runtime, c, d, e);

    if (!other && !environment_value("OMP_TOOL_LIBRARIES=") && !is_defined_elsewhere("__tsan_init"))
        return (uintptr_t)&ours;
    process_add_diagnostic("OpenMP's barriers are seen only where they block: it has another tool",
                           0);
    return other;
}

IMPORT_HOOK(ompt_start_tool, start_tool);
