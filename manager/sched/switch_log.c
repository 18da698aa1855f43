#include "manager/sched/switch_log.h"

#include <inttypes.h>

#include "support/format_number.h"

enum { FIRST_EVENT_DELAY_NS = 20000000, MIN_TRACKS = 1 << 16 };

void switch_log_init(struct switch_log *log, uint64_t room, bool keeps_latest,
                     struct trace_ids *ids)
{
    *log = (struct switch_log){.switches = g_array_new(false, false, sizeof(struct thread_switch)),
                               .threads = switch_threads_new(ids),
                               .room = room,
                               .keeps_latest = keeps_latest};
}

void switch_log_clear(struct switch_log *log)
{
    g_array_unref(log->switches);
    switch_threads_free(log->threads);
}

static struct thread_switch *switch_at(const GArray *switches, uint64_t index)
{
    return &g_array_index(switches, struct thread_switch, index);
}

void switch_log_add(struct switch_log *log, struct thread_switch entry)
{
    if (log->offered < log->room) {
        g_array_append_val(log->switches, entry);
        log->latest_time = MAX(log->latest_time, entry.time);
    } else if (log->keeps_latest && log->room > 0) {
        *switch_at(log->switches, log->offered % log->room) = entry;
    }
    log->offered++;
}

void switch_log_add_track(struct switch_log *log, const struct track *track)
{
    /* A thread's first switch comes a little before its first event. */
    const bool is_too_late =
        log->offered >= log->room && track->began > log->latest_time + FIRST_EVENT_DELAY_NS;

    /* A ring limits its own number of tracks. */
    if (log->keeps_latest ||
        (!is_too_late && switch_threads_count(log->threads) < log->room + MIN_TRACKS))
        switch_threads_add_track(log->threads, track);
}

static int by_time(const void *left, const void *right)
{
    const struct thread_switch *a = left, *b = right;

    return (a->time > b->time) - (a->time < b->time);
}

static void *key_of(const struct thread_switch *entry)
{
    return GUINT_TO_POINTER((guint)entry->tid);
}

/* A thread that was found ready was running, unless the next thing it does is to start running. */
static void resolve_found_threads(GArray *switches)
{
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < switches->len; i++) {
        struct thread_switch *entry = switch_at(switches, i);
        struct thread_switch *first = g_hash_table_lookup(found, key_of(entry));
        if (entry->kind == SWITCH_FOUND_READY) {
            entry->kind = SWITCH_IN;
            g_hash_table_insert(found, key_of(entry), entry);
        } else if (first && entry->kind <= SWITCH_EXITED) {
            first->kind = entry->kind == SWITCH_IN ? SWITCH_FOUND_READY : SWITCH_IN;
            first->cpu = entry->cpu;
            g_hash_table_remove(found, key_of(entry));
        }
    }
}

struct replay {
    GArray *repaired;
    GHashTable *by_cpu, *by_thread; /* the SWITCH_IN of each run that has not ended */
    GHashTable *stalled;
};

static void end_run(struct replay *replay, const struct thread_switch *run, uint64_t time,
                    enum switch_kind kind)
{
    if (!run)
        return;
    const struct thread_switch end =
        thread_switch(time, (struct fxt_thread){run->pid, run->tid}, run->cpu, kind);
    g_array_append_val(replay->repaired, end);
    g_hash_table_remove(replay->by_cpu, GUINT_TO_POINTER((guint)run->cpu));
    g_hash_table_remove(replay->by_thread, key_of(run));
}

static void begin_run(struct replay *replay, struct thread_switch *entry)
{
    void *cpu = GUINT_TO_POINTER((guint)entry->cpu);
    const struct thread_switch *before = g_hash_table_lookup(replay->by_cpu, cpu);

    if (before && before->tid == entry->tid)
        return;
    end_run(replay, before, entry->time, SWITCH_PREEMPTED);
    end_run(replay, g_hash_table_lookup(replay->by_thread, key_of(entry)), entry->time,
            SWITCH_PREEMPTED);
    g_array_append_vals(replay->repaired, entry, 1);
    g_hash_table_insert(replay->by_cpu, cpu, entry);
    g_hash_table_insert(replay->by_thread, key_of(entry), entry);
}

static void end_all_runs(struct replay *replay, uint64_t time)
{
    g_autoptr(GList) runs = g_hash_table_get_values(replay->by_cpu);

    for (const GList *next = runs; next; next = next->next)
        end_run(replay, next->data, time, SWITCH_UNSEEN);
}

static void replay_entry(struct replay *replay, struct thread_switch *entry)
{
    const bool is_stall =
        entry->kind == SWITCH_BLOCKED && g_hash_table_contains(replay->stalled, key_of(entry));

    if (entry->kind == SWITCH_IN)
        begin_run(replay, entry);
    else if (entry->kind <= SWITCH_EXITED)
        end_run(replay, g_hash_table_lookup(replay->by_thread, key_of(entry)), entry->time,
                is_stall ? SWITCH_STALLED : (enum switch_kind)entry->kind);
    else if (entry->kind == SWITCH_STALL_BEGAN)
        g_hash_table_add(replay->stalled, key_of(entry));
    else if (entry->kind == SWITCH_STALL_ENDED)
        g_hash_table_remove(replay->stalled, key_of(entry));
    else if (entry->kind == SWITCH_STOPPED_LOOKING)
        end_all_runs(replay, entry->time);
}

static void report_left_out(const struct switch_log *log, struct diagnostics *diagnostics)
{
    const GArray *all = log->switches;
    const uint64_t span = switch_at(all, all->len - 1)->time - switch_at(all, 0)->time;
    g_autofree char *text = g_strdup_printf(
        "the timeline has room for %u of the %" PRIu64 " context switches: those of the %s %s",
        all->len, log->offered, log->keeps_latest ? "last" : "first", duration_text(span).text);

    diagnostics_add(diagnostics, text, 0);
}

void switch_log_finish(struct switch_log *log, uint64_t now, struct diagnostics *diagnostics)
{
    GArray *all = log->switches;

    if (all->len == 0)
        return;
    g_array_sort(all, by_time);
    resolve_found_threads(all);
    if (log->offered > log->room) {
        report_left_out(log, diagnostics);
        now = log->keeps_latest ? now : 0;
    }

    g_autoptr(GHashTable) by_cpu = g_hash_table_new(NULL, NULL),
                          by_thread = g_hash_table_new(NULL, NULL),
                          stalled = g_hash_table_new(NULL, NULL);
    struct replay replay = {g_array_sized_new(false, false, sizeof(struct thread_switch), all->len),
                            by_cpu, by_thread, stalled};
    for (guint i = 0; i < all->len; i++) {
        struct thread_switch *entry = switch_at(all, i);
        if (entry->kind == SWITCH_EXITED)
            switch_threads_add_exit(log->threads, entry->tid, entry->time);
        if (entry->time >= log->not_before)
            replay_entry(&replay, entry);
    }
    end_all_runs(&replay, MAX(now, switch_at(all, all->len - 1)->time));
    log->switches = replay.repaired;
    g_array_unref(all);
}

static void write_switch(struct archive *archive, const struct thread_switch *entry,
                         struct fxt_thread thread)
{
    static const enum fxt_thread_state STATES[] = {
        [SWITCH_IN] = FXT_THREAD_RUNNING,      [SWITCH_PREEMPTED] = FXT_THREAD_RUNNING,
        [SWITCH_BLOCKED] = FXT_THREAD_BLOCKED, [SWITCH_STALLED] = FXT_THREAD_SUSPENDED,
        [SWITCH_EXITED] = FXT_THREAD_DEAD,     [SWITCH_UNSEEN] = FXT_THREAD_SUSPENDED,
    };
    const bool is_in = entry->kind == SWITCH_IN;
    const struct fxt_argument weights[] = {
        {FXT_ARGUMENT_INT32, fxt_string("incoming_weight"),
         .signed_value = is_in ? FXT_DEFAULT_WEIGHT : FXT_IDLE_WEIGHT},
        {FXT_ARGUMENT_INT32, fxt_string("outgoing_weight"),
         .signed_value = is_in ? FXT_IDLE_WEIGHT : FXT_DEFAULT_WEIGHT},
    };
    struct fxt_record record = {.kind = FXT_SWITCH,
                                .time = entry->time,
                                .arguments = weights,
                                .argument_count = G_N_ELEMENTS(weights),
                                .context_switch = {entry->cpu, STATES[entry->kind]}};

    *(is_in ? &record.context_switch.incoming : &record.context_switch.outgoing) = thread;
    fxt_write(archive->writer, &record);
}

void switch_log_write(const struct switch_log *log, struct thread_table *table,
                      struct archive *archive)
{
    if (log->switches->len == 0)
        return;
    switch_threads_finish(log->threads, table);
    archive_select_manager(archive);
    for (guint i = 0; i < log->switches->len; i++) {
        const struct thread_switch *entry = switch_at(log->switches, i);
        const struct fxt_thread os_ids = {entry->pid, entry->tid};
        write_switch(archive, entry,
                     switch_threads_introduce(log->threads, os_ids, entry->time, archive));
    }
}
