#include "manager/session/patch_permit.h"

#include <errno.h>
#include <glib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "manager/util/procfs.h"
#include "protocol/kernel.h"

enum { UNKNOWN_FILTERS = -1 };

static long count_filters(pid_t pid, pid_t tid)
{
    g_autofree char *status = procfs_read_thread(pid, tid, "status");

    if (!status)
        return UNKNOWN_FILTERS;
    if (procfs_status_number(status, "Seccomp") <= 0)
        return 0;
    const long count = procfs_status_number(status, "Seccomp_filters");
    return count > 0 ? count : UNKNOWN_FILTERS;
}

/* A child makes the calls that the runtime would. With no exit signal, it is ours alone to reap. */
static bool survives_trial(void)
{
    const long child = KERNEL(clone);
    int status = -1;

    if (child == 0) {
        KERNEL(prctl, PR_SET_DUMPABLE, 0);
        const long page = KERNEL(mmap, NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1);
        KERNEL(futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, page);
        KERNEL(futex, page, FUTEX_WAKE_OP_PRIVATE, 0, 0, page);
        KERNEL(mprotect, page, 1, PROT_READ | PROT_WRITE | PROT_EXEC);
        KERNEL(mprotect, page, 1, PROT_READ | PROT_EXEC);
        KERNEL(exit_group, 0);
    }
    while (child > 0 && waitpid((pid_t)child, &status, __WALL) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

/* How many filters a thread may have, if it has any. */
static long harmless_filters(void)
{
    static bool is_known;
    static long count;

    if (!is_known) {
        count = count_filters(getpid(), getpid());
        count = count > 0 && survives_trial() ? count : 0;
        is_known = true;
    }
    return count;
}

bool patch_is_permitted(pid_t pid, pid_t tid)
{
    long count = count_filters(pid, tid);

    /* In another pid namespace the thread has another number; go by the first. */
    if (count == UNKNOWN_FILTERS)
        count = count_filters(pid, pid);
    return count == 0 || (count > 0 && count == harmless_filters());
}
