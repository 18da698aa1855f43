#include "cli/report/wait_notes.h"

#include <inttypes.h>

#include "analysis/views/time_parts.h"
#include "analysis/views/unfinished.h"
#include "base/units.h"
#include "cli/report/stacks.h"
#include "cli/term/text.h"
#include "support/format_number.h"

enum {
    BRIEF_LINES = 4,
    /* Start-up, page faults and requests to the manager block any program for a moment. */
    LITTLE_NS = 10 * NS_PER_MS,
    LITTLE_DIVISOR = 50,
};

struct listing {
    const struct report *report;
    const struct unfinished *unfinished;
    GHashTable *threads, *processes; /* the latest row of profile->threads with each id */
    unsigned limit;                  /* 0: none */
    bool with_stacks;
};

static const struct profile_stuck *row_at(const struct listing *listing, unsigned index)
{
    return PROFILE_ROW(listing->report->profile->stuck, stuck, index);
}

/* These return a text such as "12 (worker)". The caller frees it. */

static char *thread_text(const struct listing *listing, uint64_t tid)
{
    const struct profile_thread *thread = g_hash_table_lookup(listing->threads, &tid);

    return id_and_name(tid, thread ? thread->name : NULL);
}

static char *process_text(const struct listing *listing, uint64_t pid)
{
    const struct profile_thread *thread = g_hash_table_lookup(listing->processes, &pid);

    return id_and_name(pid, thread ? thread->process : NULL);
}

/* A descriptor's call waits to use its target; any other call waits for it. */
static const char *verb_of(const struct profile_stuck *stuck)
{
    const char *call = profile_name(stuck->function);

    if (stuck->awaits == AWAITS_INPUT && (strstr(call, "read") || strstr(call, "recv")))
        return "to read from";
    if (stuck->awaits == AWAITS_OUTPUT && (strstr(call, "write") || strstr(call, "send")))
        return "to write to";
    return stuck->awaits == AWAITS_LOCK && stuck->object && *stuck->object == '/' ? "to lock"
                                                                                  : "for";
}

/* Appends a text such as "for savings, held by thread 7 (spender)". */
static void append_awaited(GString *text, const struct listing *listing,
                           const struct profile_stuck *stuck)
{
    g_autofree char *owner = thread_text(listing, stuck->owner_tid);
    g_autofree char *process = process_text(listing, stuck->awaited_pid);
    const bool is_join = stuck->function && strstr(stuck->function, "join");

    if (stuck->awaits == AWAITS_CHILD && stuck->awaited_pid)
        g_string_append_printf(text, "for the end of process %s", process);
    else if (is_join && stuck->owner_tid)
        g_string_append_printf(text, "for the end of thread %s", owner);
    else
        g_string_append_printf(text, "%s %s", verb_of(stuck), profile_name(stuck->object));

    if (stuck->owner_tid && !is_join)
        g_string_append_printf(text, ", held by thread %s", owner);
    else if (stuck->awaited_pid && stuck->awaits == AWAITS_LOCK)
        g_string_append_printf(text, ", held by process %s", process);
    else if (stuck->awaited_pid == stuck->pid && stuck->awaited_pid)
        g_string_append(text, ", whose other end is in its own process");
    else if (stuck->awaited_pid && stuck->awaits != AWAITS_CHILD)
        g_string_append_printf(text, ", whose other end is in process %s", process);
}

/* `threads` wait as `stuck` does. */
static void print_wait(const struct listing *listing, const struct profile_stuck *stuck,
                       unsigned threads, bool with_stack)
{
    const struct report *report = listing->report;
    const struct profile_symbol *waiter = stack_locker(report->profile, stuck->waiter);
    g_autofree char *thread = thread_text(listing, stuck->tid);
    g_autoptr(GString) text = g_string_new(NULL);

    if (threads > 1)
        g_string_printf(text, "Thread %s and %s wait ", thread, counted(threads - 1, "other").text);
    else
        g_string_printf(text, "Thread %s waits ", thread);
    append_awaited(text, listing, stuck);
    g_string_append_printf(text, ": %s in %s", duration_text(stuck->wait_ns).text,
                           profile_name(stuck->function));
    if (!with_stack && waiter)
        g_string_append_printf(text, ", from %s", profile_name(waiter->name));
    if (with_stack)
        fputc('\n', report->stream);
    text_paragraph(report->stream, with_stack ? CLI_CYAN : CLI_PLAIN, NULL, "%s", text->str);
    if (with_stack)
        stack_print(report->profile, stuck->waiter, "waiting in", report->stream);
}

static void print_deadlock(const struct listing *listing, const GPtrArray *cycle)
{
    FILE *stream = listing->report->stream;
    g_autoptr(GString) text = g_string_new(NULL);

    for (unsigned i = 0; i < cycle->len; i++) {
        const struct profile_stuck *stuck = cycle->pdata[i];
        g_string_append_printf(text, "thread %" PRIu64 " → %s → ", stuck->tid,
                               profile_name(stuck->object));
    }
    fputc('\n', stream);
    text_paragraph(stream, CLI_RED, NULL, "Deadlock: %sthread %" PRIu64, text->str,
                   ((const struct profile_stuck *)cycle->pdata[0])->tid);
    for (unsigned i = 0; i < cycle->len; i++)
        print_wait(listing, cycle->pdata[i], 1, listing->with_stacks);
}

/* Threads that wait in the same place for the same thing share a line. */
static char *group_key(const struct profile_stuck *stuck)
{
    return g_strdup_printf("%" PRIu32 " %p %p %" PRIu64 " %" PRIu64, stuck->waiter,
                           (const void *)stuck->function, (const void *)stuck->object,
                           stuck->owner_tid, stuck->awaited_pid);
}

struct group {
    const struct profile_stuck *longest;
    unsigned threads;
};

static int longest_first(gconstpointer left, gconstpointer right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;

    return (a->longest->wait_ns < b->longest->wait_ns) -
           (a->longest->wait_ns > b->longest->wait_ns);
}

static void print_verdict(const struct listing *listing, enum verdict verdict, const char *heading)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(g_free);

    for (unsigned i = 0; i < listing->report->profile->stuck->len; i++) {
        if (listing->unfinished->verdicts[i] != verdict)
            continue;
        const struct profile_stuck *stuck = row_at(listing, i);
        char *key = group_key(stuck);
        struct group *group = g_hash_table_lookup(by_key, key);
        if (!group)
            g_ptr_array_add(groups, group = g_new0(struct group, 1));
        g_hash_table_insert(by_key, key, group);
        if (group->threads++ == 0 || stuck->wait_ns > group->longest->wait_ns)
            group->longest = stuck;
    }
    if (groups->len == 0)
        return;
    const unsigned shown = listing->limit ? MIN(groups->len, listing->limit) : groups->len;
    g_ptr_array_sort(groups, longest_first);
    text_heading(listing->report->stream, heading);
    for (unsigned i = 0; i < shown; i++) {
        const struct group *group = groups->pdata[i];
        print_wait(listing, group->longest, group->threads,
                   listing->with_stacks && verdict == VERDICT_STUCK);
    }
    if (shown < groups->len)
        text_paragraph(listing->report->stream, CLI_DIM, NULL, "… and %s more; see %s",
                       count_text(groups->len - shown).text,
                       listing->with_stacks ? "--top" : "--by lock");
}

/* A process that was killed while all of its threads waited may have hung too. */
static bool may_have_hung(const struct profile *profile, const struct unfinished *unfinished)
{
    for (unsigned i = 0; i < profile->stuck->len; i++) {
        const struct profile_stuck *stuck = PROFILE_ROW(profile->stuck, stuck, i);
        if (stuck->was_killed && !stuck->others_ran)
            return true;
    }
    return unfinished->stuck > 0;
}

static void print_listing(const struct report *report, bool with_stacks)
{
    g_autoptr(unfinished_waits) unfinished = unfinished_new(report->profile);

    if (!with_stacks && !may_have_hung(report->profile, unfinished))
        return;
    g_autoptr(GHashTable) threads = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) processes = g_hash_table_new(g_int64_hash, g_int64_equal);
    const struct listing listing = {
        report,     unfinished, threads, processes, with_stacks ? report->top : BRIEF_LINES,
        with_stacks};

    for (unsigned i = 0; i < report->profile->threads->len; i++) {
        struct profile_thread *thread = PROFILE_ROW(report->profile->threads, thread, i);
        if (thread->folded_threads || !thread->name)
            continue;
        g_hash_table_insert(threads, &thread->tid, thread);
        g_hash_table_insert(processes, &thread->pid, thread);
    }
    for (unsigned i = 0; i < unfinished->deadlocks->len; i++)
        print_deadlock(&listing, unfinished->deadlocks->pdata[i]);
    print_verdict(&listing, VERDICT_STUCK,
                  report->is_recent ? "Still waiting" : "Still waiting at the end");
    print_verdict(&listing, VERDICT_IDLE, report->is_recent ? "Idle" : "Idle at the end");
}

void print_unfinished_waits(const struct report *report)
{
    print_listing(report, true);
}

void print_unfinished_waits_briefly(const struct report *report)
{
    print_listing(report, false);
}

struct threads_time {
    uint64_t busy_ns; /* all but idling */
    uint64_t off_cpu_ns[OFF_CPU_KINDS];
};

static struct threads_time add_up_threads(const struct profile *profile)
{
    struct threads_time sum = {0};

    for (unsigned i = 0; i < profile->threads->len; i++) {
        const struct profile_thread *thread = PROFILE_ROW(profile->threads, thread, i);
        struct time_parts parts = time_parts_of(thread->lifetime_ns, thread->off_cpu_ns);
        parts.off_cpu_ns[OFF_CPU_OTHER] -=
            MIN(parts.off_cpu_ns[OFF_CPU_OTHER], profile_manager_ns(thread));
        sum.busy_ns += thread->lifetime_ns - parts.off_cpu_ns[OFF_CPU_IDLE];
        for (int kind = 0; kind < OFF_CPU_KINDS; kind++)
            sum.off_cpu_ns[kind] += parts.off_cpu_ns[kind];
    }
    return sum;
}

static bool is_much(const struct threads_time *time, enum off_cpu_kind kind)
{
    return time->off_cpu_ns[kind] > MAX(time->busy_ns / LITTLE_DIVISOR, LITTLE_NS);
}

void print_unexplained_time(const struct report *report)
{
    struct threads_time time = add_up_threads(report->profile);

    for (unsigned i = 0; i < report->profile->io->len; i++) {
        const struct profile_io *io = PROFILE_ROW(report->profile->io, io, i);
        if (off_cpu_kind_of(io->awaits) == OFF_CPU_OTHER)
            time.off_cpu_ns[OFF_CPU_OTHER] -= MIN(time.off_cpu_ns[OFF_CPU_OTHER], io->blocked_ns);
    }
    if (!is_much(&time, OFF_CPU_OTHER))
        return;
    fputc('\n', report->stream);
    text_paragraph(
        report->stream, CLI_YELLOW, NULL,
        "Threads were also blocked for %s in no known wait. `fxtprof report` says where.",
        duration_text(time.off_cpu_ns[OFF_CPU_OTHER]).text);
}

/* Returns why an absence of waits of that kind proves little, or "" if the rest of the report says
 * why, or NULL. */
static const char *doubt_of(const struct profile *profile, enum off_cpu_kind kind)
{
    const struct threads_time time = add_up_threads(profile);

    if (profile->run.from_events)
        return "Without a stored profile, the threads' time cannot confirm that.";
    if (!profile->run.has_scheduling)
        return "Without context switches in the trace, the threads' time cannot confirm that.";
    if (is_much(&time, kind))
        return "But the threads' time has some; see --by thread.";
    if (kind == OFF_CPU_LOCK && profile_find_note(profile, PROFILE_UNKNOWN_FUTEXES))
        return "One of the futexes below may be a lock.";
    return is_much(&time, OFF_CPU_OTHER) ? "" : NULL;
}

void print_absence(const struct report *report, enum off_cpu_kind kind, const char *all_clear,
                   const char *none_found)
{
    const char *doubt = doubt_of(report->profile, kind);

    fputc('\n', report->stream);
    text_paragraph(report->stream, CLI_PLAIN, NULL, "%s%s%s", doubt ? none_found : all_clear,
                   doubt && *doubt ? " " : "", doubt ? doubt : "");
}
