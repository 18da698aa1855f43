#include "manager/processes/polled_thread.h"

#include "manager/observe/awaited_process.h"
#include "manager/observe/blocked_thread.h"
#include "manager/util/procfs.h"
#include "manager/waits/poll_log.h"
#include "protocol/public_tid.h"

enum { FIRST_LOOK_NS = 30 * NS_PER_MS, PAUSE_FOR_EACH_NS_LOOKED = 49 };

uint32_t polled_thread_id(const struct provider *provider, pid_t own_tid)
{
    if (!provider->is_nested || !own_tid)
        return (uint32_t)own_tid;
    return public_tid(provider->id, (uint32_t)procfs_own_pid(provider->pid),
                      (uint32_t)provider->pid, (uint32_t)own_tid);
}

void polled_thread_end_wait(struct polled_thread *thread, const struct provider *provider)
{
    if (thread->is_in_polled_wait)
        poll_log_end_wait(provider->process, thread->tid,
                          halfway_between_polls(thread->polled_ns, clock_ns(CLOCK_MONOTONIC)));
    thread->is_in_polled_wait = false;
    thread->switches = -1;
    thread->next_look = UINT64_MAX;
}

static void start_waiting(struct polled_thread *thread, uint64_t now)
{
    thread->waiting_since = now;
    thread->next_look = now + FIRST_LOOK_NS;
}

/* To find the other end of a pipe, it reads the descriptors of every process. */
static void look_for_awaited_process(struct polled_thread *thread, const struct provider *provider,
                                     struct poll_context *context, uint64_t now)
{
    const uint64_t began = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    const pid_t pid = awaited_process(provider->pid, thread->os_tid, context->providers);
    const struct provider *awaited = g_hash_table_lookup(context->providers, GINT_TO_POINTER(pid));

    context->next_look =
        now + (clock_ns(CLOCK_THREAD_CPUTIME_ID) - began) * PAUSE_FOR_EACH_NS_LOOKED;
    thread->next_look = pid == AWAITS_NO_PROCESS ? UINT64_MAX : now + (now - thread->waiting_since);
    /* An answer of none may only mean that the processes are being killed. */
    if (pid > 0)
        poll_log_set_awaited(provider->process, thread->tid, now,
                             awaited ? awaited->process->info->pid : (uint64_t)pid);
}

/* Returns 0 unless the thread is in a blocking call that the decoder will know of. */
static uint64_t hooked_call_of(const struct polled_thread *thread, const struct provider *provider)
{
    const uint64_t call =
        thread->buffer ? atomic_load_explicit(&thread->buffer->blocking_call, memory_order_relaxed)
                       : 0;

    return call >> 32 == provider->config.interval ? call : 0;
}

static void find_wait(struct polled_thread *thread, const struct provider *provider,
                      struct wait_finder *finder)
{
    const uint64_t seen = wait_finder_find(finder, provider->pid, thread->os_tid, &thread->wait);

    if (!seen || hooked_call_of(thread, provider) ||
        !(provider->config.categories & category_bit(polled_wait_category(&thread->wait))))
        return;
    thread->wait.owner = (pid_t)polled_thread_id(provider, thread->wait.owner);
    const uint64_t start = thread->was_there && !thread->was_polled
                               ? thread->polled_ns
                               : halfway_between_polls(thread->polled_ns, seen);
    poll_log_begin_wait(provider->process, thread->tid,
                        &(struct logged_wait){thread->wait, seen, seen, start, STILL_WAITING});
    thread->is_in_polled_wait = true;
    start_waiting(thread, seen);
}

static void read_status(struct polled_thread *thread, const struct provider *provider,
                        struct wait_finder *finder, uint64_t now)
{
    g_autofree char *status = procfs_read_thread(provider->pid, thread->os_tid, "status");
    int64_t switches = thread->switches;
    const enum thread_change change = thread_change_in(status, provider->pid, thread->os_tid,
                                                       thread->is_in_polled_wait, &switches);

    if (change == THREAD_IS_GONE) {
        thread->is_gone = true;
    } else if (change != THREAD_HAS_NOT_RUN) {
        polled_thread_end_wait(thread, provider);
        thread->switches = switches;
        if (change == THREAD_HAS_BLOCKED)
            find_wait(thread, provider, finder);
    } else if (thread->is_in_polled_wait) {
        const pid_t owner = wait_finder_owner(thread->os_tid, &thread->wait);
        poll_log_confirm_wait(provider->process, thread->tid, now,
                              (pid_t)polled_thread_id(provider, owner));
    }
}

void polled_thread_poll(struct polled_thread *thread, const struct provider *provider,
                        struct poll_context *context)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC), call = hooked_call_of(thread, provider);

    if (!call) {
        read_status(thread, provider, context->finder, now);
    } else if (call != thread->hooked_call) {
        polled_thread_end_wait(thread, provider);
        start_waiting(thread, now);
    }
    if (thread->is_gone)
        return;
    if (!thread->was_polled)
        poll_log_add_thread(provider->process, thread->tid, provider->config.interval,
                            thread->polled_ns);
    if (now >= MAX(thread->next_look, context->next_look))
        look_for_awaited_process(thread, provider, context, now);
    thread->hooked_call = call;
    thread->polled_ns = now;
    thread->was_polled = true;
}
