#include "cli/cut/switch_thinner.h"

#include "formats/events/sched_event.h"

/* A thread that is running or could be. */
struct active_thread {
    uint64_t since; /* the number of the record that gave it this state */
    unsigned cpu;
    bool is_running;
};

struct thinner {
    struct fxt_writer *writer;
    struct record_queue kept;
    uint64_t quota, count, running, written;
    GHashTable *threads; /* the active ones, by tid */
    bool is_full;
    uint64_t end; /* the time of the first record that did not fit */
};

void switch_thinner_add(struct record_queue *queue, struct selection *selection,
                        const struct fxt_record *record)
{
    struct fxt_record shown = *record;
    struct fxt_argument arguments[FXT_MAX_ARGUMENTS];
    if (is_switch(record) && !selection_has_tid(selection, record->context_switch.outgoing))
        switch_make_idle(&shown, SCHED_OUTGOING, arguments);
    else if (is_switch(record) && !selection_has_tid(selection, record->context_switch.incoming))
        switch_make_idle(&shown, SCHED_INCOMING, arguments);
    record_queue_add(queue, &shown);
}

static struct active_thread *find(const struct thinner *thinner, uint64_t tid)
{
    return g_hash_table_lookup(thinner->threads, GSIZE_TO_POINTER(tid));
}

static bool is_running(const struct thinner *thinner, uint64_t tid)
{
    const struct active_thread *thread = find(thinner, tid);
    return thread && thread->is_running;
}

static void activate(struct thinner *thinner, uint64_t tid, const struct fxt_record *record,
                     bool runs)
{
    struct active_thread thread = {thinner->count, scheduling_cpu(record), runs};
    if (tid != 0)
        g_hash_table_insert(thinner->threads, GSIZE_TO_POINTER(tid),
                            g_memdup2(&thread, sizeof thread));
}

/* A record stays if there is then still room to stop each running thread. */
static void admit(void *context, const struct fxt_record *record)
{
    struct thinner *thinner = context;
    if (thinner->is_full)
        return;
    uint64_t out = scheduling_thread(record, SCHED_OUTGOING),
             in = scheduling_thread(record, SCHED_INCOMING),
             woken = scheduling_thread(record, SCHED_WOKEN);
    uint64_t running = thinner->running - is_running(thinner, out) +
                       (in != 0 && (in == out || !is_running(thinner, in)));
    thinner->end = record->time;
    thinner->is_full = thinner->count + 1 + running > thinner->quota;
    if (thinner->is_full)
        return;
    thinner->count++;
    thinner->running = running;
    if (out != 0 && record->context_switch.outgoing_state <= FXT_THREAD_RUNNING)
        activate(thinner, out, record, false);
    else
        g_hash_table_remove(thinner->threads, GSIZE_TO_POINTER(out));
    activate(thinner, in, record, true);
    if (!find(thinner, woken))
        activate(thinner, woken, record, false);
    record_queue_add(&thinner->kept, record);
}

/* Whether the thread waits for a CPU from this record on, until the records end. */
static bool never_runs_again(const struct thinner *thinner, uint64_t tid)
{
    const struct active_thread *thread = find(thinner, tid);
    return thread && !thread->is_running && thread->since <= thinner->count;
}

static void write_kept(void *context, const struct fxt_record *original)
{
    struct thinner *thinner = context;
    struct fxt_record record = *original;
    thinner->count++;
    if (never_runs_again(thinner, scheduling_thread(&record, SCHED_WOKEN)))
        return;
    if (never_runs_again(thinner, scheduling_thread(&record, SCHED_OUTGOING)))
        record.context_switch.outgoing_state = FXT_THREAD_SUSPENDED;
    fxt_write(thinner->writer, &record);
    thinner->written++;
}

static void stop_if_running(void *tid, void *value, void *context)
{
    const struct active_thread *thread = value;
    struct thinner *thinner = context;
    struct fxt_argument arguments[FXT_MAX_ARGUMENTS];
    struct fxt_record stop = {
        .kind = FXT_SWITCH,
        .time = thinner->end,
        .context_switch = {thread->cpu, FXT_THREAD_SUSPENDED, {0, GPOINTER_TO_SIZE(tid)}}};
    if (!thread->is_running)
        return;
    switch_make_idle(&stop, SCHED_INCOMING, arguments);
    fxt_write(thinner->writer, &stop);
    thinner->written++;
}

bool switch_thinner_finish(struct record_queue *queue, struct budget *budget,
                           struct fxt_writer *writer, GError **error)
{
    if (budget->quota[BUDGET_SCHEDULING] >= budget->demand[BUDGET_SCHEDULING]) {
        budget->kept[BUDGET_SCHEDULING] = budget->demand[BUDGET_SCHEDULING];
        return record_queue_drain(queue, write_to_fxt, writer, error);
    }
    g_autoptr(GHashTable) threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct thinner thinner = {
        .writer = writer, .quota = budget->quota[BUDGET_SCHEDULING], .threads = threads};
    bool done = record_queue_drain(queue, admit, &thinner, error);
    thinner.count = 0;
    done = done && record_queue_drain(&thinner.kept, write_kept, &thinner, error);
    record_queue_clear(&thinner.kept);
    g_hash_table_foreach(threads, stop_if_running, &thinner);
    budget->kept[BUDGET_SCHEDULING] = thinner.written;
    return done;
}
