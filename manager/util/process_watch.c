#include "manager/util/process_watch.h"

#include <errno.h>
#include <glib-unix.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "manager/util/procfs.h"
#include "protocol/kernel.h"
#include "support/descriptors.h"

enum { POLL_MS = 20 };

/* For PIDFD_GET_INFO. From Linux 6.15 on, it gives the status even after the parent has reaped
 * it. */
struct pidfd_exit_info {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t exit_code;
};
#define GET_PIDFD_INFO _IOWR(0xff, 11, struct pidfd_exit_info)
enum { PIDFD_INFO_HAS_EXIT = 1 << 3 };

struct process_watch {
    death_handler *handler;
    void *context;
    int epoll_fd; /* one descriptor for the main loop, however many processes there are */
    guint epoll_source, poll_source;
    GHashTable *pidfds; /* by pid */
    GHashTable *polled; /* the pids that have no pidfd */
};

/* The status of a process that is dead but not yet waited for. */
static bool read_zombie_status(pid_t pid, int *status)
{
    g_auto(GStrv) fields = procfs_stat(pid, pid);

    if (!fields || *fields[STAT_STATE] != 'Z' ||
        g_ascii_strtoll(fields[STAT_THREADS], NULL, 10) > 1)
        return false;
    *status = (int)g_ascii_strtoll(fields[STAT_EXIT_CODE], NULL, 10);
    return true;
}

static int exit_status(pid_t pid, int pidfd)
{
    struct pidfd_exit_info info = {.mask = PIDFD_INFO_HAS_EXIT};
    int status = STATUS_UNKNOWN;

    if (!read_zombie_status(pid, &status) && KERNEL(ioctl, pidfd, GET_PIDFD_INFO, &info) == 0 &&
        info.mask & PIDFD_INFO_HAS_EXIT)
        status = info.exit_code;
    return status;
}

void process_watch_catch_up(struct process_watch *watch)
{
    struct epoll_event event;

    while (epoll_wait(watch->epoll_fd, &event, 1, 0) == 1) {
        const pid_t pid = (pid_t)event.data.u32;
        const int pidfd = GPOINTER_TO_INT(g_hash_table_lookup(watch->pidfds, GINT_TO_POINTER(pid)));
        const int status = exit_status(pid, pidfd);
        /* Closing is not enough while a snapshot's process holds a copy. */
        epoll_ctl(watch->epoll_fd, EPOLL_CTL_DEL, pidfd, NULL);
        g_hash_table_remove(watch->pidfds, GINT_TO_POINTER(pid));
        watch->handler(watch->context, pid, status);
    }
}

static gboolean on_death(int fd, GIOCondition condition, void *watch)
{
    (void)fd, (void)condition;
    process_watch_catch_up(watch);
    return G_SOURCE_CONTINUE;
}

static gboolean poll_processes(void *argument)
{
    struct process_watch *watch = argument;
    g_autoptr(GList) pids = g_hash_table_get_keys(watch->polled);

    for (const GList *next = pids; next; next = next->next) {
        const pid_t pid = GPOINTER_TO_INT(next->data);
        int status = STATUS_UNKNOWN;
        if (read_zombie_status(pid, &status) || (kill(pid, 0) < 0 && errno == ESRCH)) {
            g_hash_table_remove(watch->polled, next->data);
            watch->handler(watch->context, pid, status);
        }
    }
    if (g_hash_table_size(watch->polled) > 0)
        return G_SOURCE_CONTINUE;
    watch->poll_source = 0;
    return G_SOURCE_REMOVE;
}

static void close_pidfd(void *pidfd)
{
    close(GPOINTER_TO_INT(pidfd));
}

struct process_watch *process_watch_new(death_handler *handler, void *context)
{
    struct process_watch *watch = g_new0(struct process_watch, 1);

    watch->handler = handler;
    watch->context = context;
    watch->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    watch->epoll_source = g_unix_fd_add(watch->epoll_fd, G_IO_IN, on_death, watch);
    watch->pidfds = g_hash_table_new_full(NULL, NULL, NULL, close_pidfd);
    watch->polled = g_hash_table_new(NULL, NULL);
    return watch;
}

void process_watch_free(struct process_watch *watch)
{
    g_source_remove(watch->epoll_source);
    g_clear_handle_id(&watch->poll_source, g_source_remove);
    g_hash_table_unref(watch->pidfds);
    g_hash_table_unref(watch->polled);
    close(watch->epoll_fd);
    g_free(watch);
}

void process_watch_add(struct process_watch *watch, pid_t pid)
{
    struct epoll_event event = {EPOLLIN, {.u32 = (uint32_t)pid}};
    void *key = GINT_TO_POINTER(pid);

    if (g_hash_table_contains(watch->pidfds, key) || g_hash_table_contains(watch->polled, key))
        return;
    const int pidfd = (int)KERNEL(pidfd_open, pid);
    if (pidfd >= 0 && descriptor_may_be_kept(pidfd) &&
        epoll_ctl(watch->epoll_fd, EPOLL_CTL_ADD, pidfd, &event) == 0) {
        g_hash_table_insert(watch->pidfds, key, GINT_TO_POINTER(pidfd));
        return;
    }
    if (pidfd >= 0)
        close(pidfd);
    g_hash_table_add(watch->polled, key);
    if (!watch->poll_source)
        watch->poll_source = g_timeout_add(POLL_MS, poll_processes, watch);
}
