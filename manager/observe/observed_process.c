#include "manager/observe/observed_process.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "manager/heap/heap_timeline.h"
#include "manager/heap/resident.h"
#include "manager/observe/awaited_process.h"
#include "manager/observe/observed_thread.h"
#include "manager/util/procfs.h"
#include "protocol/categories.h"

/* The mapped code is read again when its total size changes. In case new code leaves that size as
 * it was, it is also read after this long. */
#define MAX_CODE_AGE_NS NS_PER_SECOND

struct observed_process {
    struct process_state state; /* only as much of it as resident.h needs */
    pid_t pid;
    struct wait_finder *finder;
    struct resident *resident;
    GHashTable *threads; /* by the kernel's id */
    GHashTable *thread_ids;
    GArray *due;        /* of pid_t */
    uint64_t listed_ns; /* when the threads were last listed; 0 if never */
    char *kernel_name;
    int64_t code_size;
    uint64_t code_read_ns;
    bool is_32_bit;
};

const char *observed_process_obstacle(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd >= 0)
        close(fd);
    return fd < 0 && errno == EACCES
               ? "it has gained privileges, or is not dumpable; run fxtprof as root"
               : NULL;
}

static void do_nothing(struct process_state *state)
{
    (void)state;
}

struct observed_process *observed_process_new(struct recording *recording,
                                              struct wait_finder *finder, struct process_info *info,
                                              GHashTable *thread_ids, uint32_t categories)
{
    struct observed_process *process = g_new0(struct observed_process, 1);

    process->state.recording = recording;
    process->state.info = process_info_ref(info);
    process->state.granted_ns = recording_now(recording);
    process->state.categories = categories;
    process->pid = (pid_t)info->os_pid;
    process->finder = finder;
    process->thread_ids = thread_ids;
    process->resident = resident_new(&process->state, heap_counter_spans(recording), do_nothing);
    process->threads = g_hash_table_new(NULL, NULL);
    process->due = g_array_new(false, false, sizeof(pid_t));
    resident_read(process->resident);
    observed_process_begin_round(process);
    return process;
}

static bool is_32_bit(pid_t pid)
{
    g_autofree char *path = procfs_path(pid, "");
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    uint8_t header[EI_NIDENT];
    const bool was_read = fd >= 0 && read(fd, header, sizeof header) == sizeof header;

    if (fd >= 0)
        close(fd);
    return was_read && header[EI_CLASS] == ELFCLASS32;
}

/* The kernel's name is cut short, so the command's is better. */
static void read_program(struct observed_process *process)
{
    struct process_info *info = process->state.info;
    g_auto(GStrv) command = procfs_command(process->pid);
    g_autofree char *name = *command ? g_path_get_basename(*command) : NULL;

    /* The live archive's thread may be reading the name. */
    if (!info->name[0] || !recording_live(process->state.recording))
        g_strlcpy(info->name, name && **command ? name : process->kernel_name, sizeof info->name);
    if ((process->is_32_bit = is_32_bit(process->pid)))
        recording_note(process->state.recording,
                       DIAGNOSTIC_WARNING "the stacks and waits of 32-bit programs are missing", 0);
}

static void follow_program(struct observed_process *process, uint64_t now)
{
    g_autofree char *status = procfs_read(process->pid, "status");
    g_autofree char *name = procfs_read(process->pid, "comm");
    const int64_t code_size =
        procfs_status_number(status, "VmExe") + procfs_status_number(status, "VmLib");
    const bool is_renamed = name && g_strcmp0(g_strchomp(name), process->kernel_name) != 0;

    if (is_renamed) {
        g_free(process->kernel_name);
        process->kernel_name = g_steal_pointer(&name);
        read_program(process);
    }
    if (is_renamed || code_size != process->code_size ||
        now - process->code_read_ns > MAX_CODE_AGE_NS) {
        wait_finder_forget_code(process->finder, process->pid);
        process->code_size = code_size;
        process->code_read_ns = now;
    }
}

static struct observed_thread *thread_of(const struct observed_process *process, pid_t tid)
{
    return g_hash_table_lookup(process->threads, GINT_TO_POINTER(tid));
}

static void add_thread(struct observed_process *process, pid_t tid, uint64_t began)
{
    struct recording *recording = process->state.recording;
    struct process_info *info = process->state.info;
    uint64_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(process->thread_ids, GINT_TO_POINTER(tid)));

    if (!id)
        id = tid == process->pid ? info->pid
                                 : trace_ids_take(recording_ids(recording), (uint32_t)tid);
    g_hash_table_insert(process->thread_ids, GINT_TO_POINTER(tid), GSIZE_TO_POINTER(id));
    g_hash_table_insert(process->threads, GINT_TO_POINTER(tid),
                        observed_thread_new(recording, info, tid, id, began));
}

/* A thread that is gone stays for a moment, in case the news comes that its process was killed. */
static gboolean end_if_gone(void *tid, void *value, void *context)
{
    enum { GRACE_NS = 100 * NS_PER_MS };
    const struct observed_process *process = context;
    struct observed_thread *thread = value;

    if (!thread->gone_ns || process->listed_ns < thread->gone_ns + GRACE_NS) {
        g_array_append_vals(process->due, &(pid_t){GPOINTER_TO_INT(tid)}, 1);
        return false;
    }
    g_hash_table_remove(process->thread_ids, tid);
    observed_thread_end(thread);
    return true;
}

void observed_process_begin_round(struct observed_process *process)
{
    const uint64_t now = recording_now(process->state.recording);
    const uint64_t began = process->listed_ns ? now - (now - process->listed_ns) / 2 : now;
    g_autoptr(GArray) tids = procfs_threads(process->pid);

    follow_program(process, now);
    for (guint i = 0; i < tids->len; i++) {
        const pid_t tid = g_array_index(tids, pid_t, i);
        /* A main thread that has ended stays in the list. */
        if (!thread_of(process, tid) && (tid != process->pid || !process->listed_ns))
            add_thread(process, tid, began);
    }
    process->listed_ns = now;
    g_array_set_size(process->due, 0);
    g_hash_table_foreach_remove(process->threads, end_if_gone, process);
}

static struct wait_finder *finder_if_wanted(const struct observed_process *process)
{
    return process->state.categories & POLLED_CATEGORIES && !process->is_32_bit ? process->finder
                                                                                : NULL;
}

bool observed_process_poll_thread(struct observed_process *process, GArray *children)
{
    if (process->due->len == 0)
        return false;
    const pid_t tid = g_array_index(process->due, pid_t, process->due->len - 1);

    g_array_set_size(process->due, process->due->len - 1);
    if (observed_thread_poll(thread_of(process, tid), finder_if_wanted(process),
                             process->state.categories) &&
        children) {
        g_autoptr(GArray) found = procfs_children(process->pid, tid);
        g_array_append_vals(children, found->data, found->len);
    }
    return true;
}

static void poll_again(void *tid, void *thread, void *context)
{
    const struct observed_process *process = context;

    (void)tid;
    observed_thread_poll(thread, finder_if_wanted(process), process->state.categories);
}

void observed_process_offer_unfinished(const struct observed_process *process,
                                       struct recent_rows *rows, uint64_t now)
{
    GHashTableIter threads;
    void *value;

    g_hash_table_iter_init(&threads, process->threads);
    while (g_hash_table_iter_next(&threads, NULL, &value)) {
        const struct observed_thread *thread = value;
        if (!thread->wait_start || thread->gone_ns)
            continue;
        const struct observed_thread *owner = thread_of(process, thread->wait.owner);
        const struct wait_site *site = &thread->wait.site;
        const struct profile_stuck row = {thread->track->process->pid,
                                          thread->track->tid,
                                          owner ? owner->track->tid : 0,
                                          site->object,
                                          site->function,
                                          .awaits = thread->wait.awaits};
        recent_rows_offer_unfinished(rows, row, site->waiter, thread->wait_start, now);
    }
}

static void leave_if_alive(void *tid, void *value, void *context)
{
    const struct observed_process *process = context;
    struct observed_thread *thread = value;

    if (thread->gone_ns)
        return;
    const struct observed_thread *owner =
        thread_of(process, wait_finder_owner(GPOINTER_TO_INT(tid), &thread->wait));
    const pid_t awaited = awaited_process(process->pid, GPOINTER_TO_INT(tid), NULL);
    observed_thread_leave_stuck(thread, owner ? owner->track->tid : 0, (uint64_t)MAX(awaited, 0));
}

/* The process is dead, so a lock's owner is the one that the last poll read. */
static void leave_killed(void *tid, void *value, void *process)
{
    struct observed_thread *thread = value;
    const struct observed_thread *owner = thread_of(process, thread->wait.owner);

    (void)tid;
    thread->track->process->was_killed = true;
    observed_thread_leave_stuck(thread, owner ? owner->track->tid : 0, 0);
}

static void end_thread(void *tid, void *thread, void *unused)
{
    (void)tid, (void)unused;
    observed_thread_end(thread);
}

void observed_process_end(struct observed_process *process, enum observation_end end)
{
    struct recording *recording = process->state.recording;
    struct heap_timeline timeline = {recording, process->state.info};

    if (end == OBSERVATION_STOPPED) {
        resident_read_last(process->resident);
        g_hash_table_foreach(process->threads, poll_again, process);
        g_hash_table_foreach(process->threads, leave_if_alive, process);
    } else if (end == OBSERVATION_PROCESS_KILLED) {
        g_hash_table_foreach(process->threads, leave_killed, process);
    }
    g_hash_table_foreach(process->threads, end_thread, NULL);
    heap_timeline_add_counter(&timeline, "resident", resident_series(process->resident));
    heap_timeline_clear(&timeline);
    wait_finder_forget_code(process->finder, process->pid);
    resident_free(process->resident);
    process_info_unref(process->state.info);
    g_hash_table_unref(process->threads);
    g_array_unref(process->due);
    g_free(process->kernel_name);
    g_free(process);
}
