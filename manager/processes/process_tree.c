#include "manager/processes/process_tree.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "manager/cpu/cpu_samples.h"
#include "manager/processes/image.h"
#include "manager/util/procfs.h"
#include "protocol/launch.h"

enum { JOIN_TIMEOUT_SECONDS = 5 };

static struct provider *provider_of(const struct provider_table *providers, pid_t pid)
{
    return g_hash_table_lookup(providers->by_pid, GINT_TO_POINTER(pid));
}

static uint64_t now_ns(const struct provider_table *providers)
{
    return timebase_now(recording_timebase(providers->recording));
}

/* The child will return through the calls that its parent was in. */
static void inherit_shadow_stack(const struct provider *child, const struct provider *parent,
                                 uint32_t buffer_id)
{
    struct thread_buffer *to = provider_buffer(child, 0)->memory;

    for (guint i = 0; i < parent->buffers->len; i++) {
        const struct granted_buffer *from = provider_buffer(parent, i);
        if (buffer_reader_id(from->reader) == buffer_id) {
            const uint32_t depth = from->memory->depth;
            to->depth = depth;
            memcpy(to->shadow, from->memory->shadow,
                   MIN(depth, SHADOW_FRAMES) * sizeof *to->shadow);
        }
    }
}

struct provider *process_tree_expect_child(struct provider_table *providers,
                                           const struct provider *parent,
                                           const struct fork_request *request,
                                           struct provider_grant *grant)
{
    struct provider *child = provider_table_grant(providers, parent, grant);

    if (!child)
        return NULL;
    child->process->parent_flow = grant->id;
    child->parent.pid = parent->pid;
    child->parent.is_nested = parent->is_nested;
    child->parent.tid = parent->is_nested ? 0 : (pid_t)request->tid;
    if (request->has_image)
        child->awaited = image_new(&request->image, parent->pid, now_ns(providers));
    else
        inherit_shadow_stack(child, parent, request->buffer_id);
    return child;
}

/* `former` is the image that the process had before, or NULL if it is new. */
static void identify_in_trace(const struct provider_table *providers, struct process_info *process,
                              pid_t pid, const struct provider *former)
{
    struct process_info *observed = observer_hand_over(providers->observer, pid);

    if (former && former->pid) {
        process_info_continue(process, former->process->info);
    } else if (observed) {
        process_info_continue(process, observed);
    } else {
        process->os_pid = (uint32_t)pid;
        process->pid = trace_ids_take(recording_ids(providers->recording), process->os_pid);
    }
    g_clear_pointer(&observed, process_info_unref);
}

static struct process_info *new_untraced(struct provider_table *providers, pid_t pid,
                                         const struct provider *former)
{
    struct process_info *process = process_info_new(++providers->last_id);

    identify_in_trace(providers, process, pid, former);
    process->is_observed = true;
    return process;
}

/* One that has called exit was not replaced, even if its pid is used again. */
static void mark_replaced(struct provider *provider)
{
    provider->was_replaced |= provider->state != PROVIDER_ENDED;
}

/* system does not tell the pid, but the child's samples go by it. Returns 0 if it is not known. */
static pid_t pid_of_spawn(const struct provider_table *providers, const struct provider *spawn)
{
    return spawn->pid ? spawn->pid
                      : task_log_find_child(cpu_samples_tasks(cpu_samples_of(providers->recording)),
                                            spawn->parent.tid, spawn->process->granted_ns);
}

static void give_up_on_image(struct provider_table *providers, struct provider *provider,
                             bool may_be_running)
{
    const uint32_t parent_flow =
        provider->state == PROVIDER_EXPECTED ? provider->process->parent_flow : 0;

    mark_replaced(provider);
    /* Ended first: the name that a process keeps in the trace is its last. */
    provider_table_end(providers, provider, STATUS_UNKNOWN);
    struct process_info *process =
        new_untraced(providers, pid_of_spawn(providers, provider), provider);
    image_record_untraced(provider->awaited, providers->recording, process, parent_flow);
    /* One that belongs to another session, or to none, was left out on purpose. */
    process->is_observed = provider->awaited->link != IMAGE_HAS_OTHER_LINK;
    if (process->is_observed && may_be_running && provider->pid)
        observer_add(providers->observer, process);
    process_info_unref(process);
}

/* For system and popen, which do not tell the pid. */
static pid_t newest_unknown_child(const struct provider_table *providers,
                                  const struct provider *child)
{
    g_autoptr(GArray) pids = procfs_children(child->parent.pid, child->parent.tid);

    for (guint i = pids->len; i-- > 0;)
        if (!provider_of(providers, g_array_index(pids, pid_t, i)))
            return g_array_index(pids, pid_t, i);
    return 0;
}

void process_tree_confirm_child(struct provider_table *providers,
                                const struct forked_request *request)
{
    process_watch_catch_up(providers->watch);
    struct provider *child = provider_table_find(providers, request->child_provider);
    pid_t pid = request->pid;

    if (!child || child->pid)
        return;
    if (pid == CHILD_HAS_ENDED && child->awaited && child->state != PROVIDER_ENDED)
        give_up_on_image(providers, child, false);
    if (pid == CHILD_HAS_ENDED || pid < 0) {
        provider_table_remove(providers, child, STATUS_UNKNOWN);
        return;
    }
    if (pid == CHILD_IS_NEWEST)
        pid = newest_unknown_child(providers, child);
    else if (child->parent.is_nested)
        pid = procfs_find_child(child->parent.pid, pid, false);
    /* Its image may have joined already, without being recognised. */
    if (child->awaited && provider_of(providers, pid))
        provider_table_remove(providers, child, STATUS_UNKNOWN);
    else if (pid)
        provider_table_assign_pid(providers, child, pid);
}

bool process_tree_identify(struct provider_table *providers, struct provider *provider,
                           const struct start_request *request)
{
    pid_t pid = (pid_t)request->pid;

    if (!provider->pid) {
        /* A process whose parent is outside its pid namespace sees none. */
        if (provider->parent.is_nested || request->parent_pid == 0)
            pid = procfs_find_child(provider->parent.pid, pid, true);
        if (pid <= 0) {
            recording_note(
                providers->recording,
                "processes were not traced: they could not be found in their pid namespace", 1);
            return false;
        }
        provider_table_assign_pid(providers, provider, pid);
    }
    provider->is_nested = provider->pid != (pid_t)request->pid;
    return true;
}

void process_tree_await_exec(struct provider_table *providers, struct provider *provider,
                             const struct image_request *request)
{
    g_clear_pointer(&provider->awaited, image_free);
    if (request)
        provider->awaited = image_new(request, provider->pid, now_ns(providers));
}

static bool is_child_of_thread(pid_t pid, const struct provider *spawn)
{
    g_autoptr(GArray) pids = procfs_children(spawn->parent.pid, spawn->parent.tid);

    for (guint i = 0; i < pids->len; i++)
        if (g_array_index(pids, pid_t, i) == pid)
            return true;
    return false;
}

/* A spawned image may join before its parent has had the chance to say which pid it has. */
static struct provider *find_spawn(const struct provider_table *providers, pid_t pid)
{
    const pid_t parent = procfs_parent(pid);
    struct provider *found = NULL;
    GHashTableIter all;
    void *value;

    for (g_hash_table_iter_init(&all, providers->by_id);
         g_hash_table_iter_next(&all, NULL, &value);) {
        struct provider *spawn = value;
        if (spawn->awaited && !spawn->pid && spawn->parent.pid == parent &&
            (!found || is_child_of_thread(pid, spawn)))
            found = spawn;
    }
    return found;
}

void process_tree_take_over_pid(struct provider_table *providers, struct provider *provider,
                                pid_t pid)
{
    struct provider *former = provider_of(providers, pid);

    if (!former && !provider->process->parent_flow)
        former = find_spawn(providers, pid);
    /* A child that has only just been created can have had no earlier image. */
    const bool is_new_child = provider->process->parent_flow != 0;
    if (former && !is_new_child)
        mark_replaced(former);
    identify_in_trace(providers, provider->process->info, pid,
                      former && !is_new_child && former->was_replaced ? former : NULL);
    if (!former)
        return;
    if (former->state == PROVIDER_EXPECTED && !is_new_child)
        provider->process->parent_flow = former->process->parent_flow;
    provider_table_remove(providers, former, STATUS_UNKNOWN);
}

int process_tree_record_death(struct provider_table *providers, struct provider *provider,
                              int status)
{
    if (!provider->awaited || provider->state == PROVIDER_ENDED)
        return status;
    /* One that was killed while it started has lost nothing. */
    if (status == STATUS_UNKNOWN || !WIFSIGNALED(status) || image_obstacle(provider->awaited))
        give_up_on_image(providers, provider, false);
    return STATUS_UNKNOWN;
}

/* While the library is mapped, the exec is still to come or the new image is about to join. A spawn
 * without a pid may yet fail. */
static bool is_certain_not_to_join(const struct provider *provider)
{
    if (!provider->pid || !image_obstacle(provider->awaited))
        return false;
    g_autofree char *maps = procfs_read(provider->pid, "maps");
    return !maps || !strstr(maps, LIBRARY_NAME);
}

static void update(struct provider_table *providers, struct provider *provider)
{
    const uint64_t timeout_ns = JOIN_TIMEOUT_SECONDS * NS_PER_SECOND;

    if (provider->awaited && provider->state != PROVIDER_ENDED &&
        (now_ns(providers) - provider->awaited->since_ns > timeout_ns ||
         is_certain_not_to_join(provider)))
        give_up_on_image(providers, provider, true);
    if (!provider->pid && clock_ns(CLOCK_MONOTONIC) - provider->process->granted_ns > timeout_ns)
        provider_table_remove(providers, provider, STATUS_UNKNOWN);
}

void process_tree_update(struct provider_table *providers)
{
    g_autoptr(GList) all = g_hash_table_get_values(providers->by_id);

    for (const GList *next = all; next; next = next->next)
        update(providers, next->data);
}

/* `path` is as process `pid` would give it to exec. */
static struct image *root_image(const char *path, pid_t pid)
{
    struct image_request request = {.has_preload = true, .link = IMAGE_HAS_OUR_LINK};

    g_strlcpy(request.path, path, sizeof request.path);
    return image_new(&request, pid, 0);
}

/* For a script, the process's executable is the interpreter. Otherwise the file is what counts:
 * the executable may be an emulator, and that of a set-user-id program is hidden. */
static bool cannot_join(const char *path, pid_t pid)
{
    struct image *image = root_image(path, getpid());
    bool has_obstacle = image_obstacle(image);

    if (!has_obstacle && !image_is_elf(image)) {
        image_free(image);
        image = root_image("/proc/self/exe", pid);
        has_obstacle = image_obstacle(image);
    }
    image_free(image);
    return has_obstacle;
}

bool process_tree_has_called_exec(pid_t pid)
{
    enum { FORKED_WITHOUT_EXEC = 0x40 };
    g_auto(GStrv) fields = procfs_stat(pid, pid);

    return fields && !(g_ascii_strtoull(fields[STAT_FLAGS], NULL, 10) & FORKED_WITHOUT_EXEC);
}

struct process_info *process_tree_observe_root(struct provider_table *providers, pid_t pid,
                                               const char *path)
{
    if (!cannot_join(path, pid))
        return NULL;
    struct process_info *process = new_untraced(providers, pid, NULL);
    recording_mark_observed(providers->recording);
    observer_add(providers->observer, process);
    return process;
}

void process_tree_report_absent_root(struct provider_table *providers, pid_t pid, const char *path,
                                     struct process_info *observed)
{
    struct image *image = root_image(path, getpid());
    struct process_info *process =
        observed ? process_info_ref(observed) : new_untraced(providers, pid, NULL);

    /* One that ended at once is no different from one that there was time to observe. */
    if (image_obstacle(image))
        recording_mark_observed(providers->recording);
    image_record_untraced(image, providers->recording, process, 0);
    process_info_unref(process);
    image_free(image);
}
