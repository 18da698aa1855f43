#include "manager/session/patch_permit.h"

#include <glib.h>
#include <unistd.h>

#include "base/fatal_calls.h"
#include "manager/util/procfs.h"

enum { UNKNOWN_FILTERS = -1 };

/* Before Linux 5.9 there is no count. That is safe enough, since the process has probed the filters
 * that it inherited, and leaves the session if it adds one through the C library. */
long patch_permit_filters(const char *status)
{
    if (procfs_status_number(status, "Seccomp") <= 0)
        return 0;
    return MAX(procfs_status_number(status, "Seccomp_filters"), 1);
}

static long count_filters(pid_t pid, pid_t tid)
{
    g_autofree char *status = procfs_read_thread(pid, tid, "status");

    return status ? patch_permit_filters(status) : UNKNOWN_FILTERS;
}

/* How many filters a thread may have, if it has any: the manager's own, which have been probed. */
static long harmless_filters(void)
{
    return call_is_fatal(CALL_TO_PATCH_CODE) ? 0 : count_filters(getpid(), getpid());
}

bool patch_is_permitted(pid_t pid, pid_t tid)
{
    if (tid == 0)
        return false;
    long count = count_filters(pid, tid);

    /* In another pid namespace the thread has another number; go by the first. */
    if (count == UNKNOWN_FILTERS)
        count = count_filters(pid, pid);
    return count == 0 || (count > 0 && count == harmless_filters());
}
