#include "analysis/views/unfinished.h"

#include "base/units.h"

enum { LASTING_NS = 50 * NS_PER_MS, NO_ROW = -1 };

/* The rows of one process. */
struct process {
    unsigned outward;   /* how many wait for time to pass, or for something outside the process */
    int outward_row;    /* the last of those */
    GArray *dependents; /* of int: the rows that wait for this process */
};

struct analysis {
    const struct profile *profile;
    GHashTable *processes; /* by pid */
    GHashTable *places;    /* how many threads wait in each stack */
    int *next;             /* for each row, the one row that must go on before it can */
    struct unfinished *result;
};

static const struct profile_stuck *row_at(const struct analysis *analysis, int index)
{
    return PROFILE_ROW(analysis->profile->stuck, stuck, index);
}

static int row_count(const struct analysis *analysis)
{
    return (int)analysis->profile->stuck->len;
}

static void process_free(void *pointer)
{
    struct process *process = pointer;

    g_array_unref(process->dependents);
    g_free(process);
}

static struct process *process_of(const struct analysis *analysis, const uint64_t *pid)
{
    struct process *process = g_hash_table_lookup(analysis->processes, pid);

    if (!process) {
        process = g_new0(struct process, 1);
        process->dependents = g_array_new(false, false, sizeof(int));
        g_hash_table_insert(analysis->processes, (void *)pid, process);
    }
    return process;
}

static unsigned threads_at(const struct analysis *analysis, uint32_t stack)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(analysis->places, GUINT_TO_POINTER(stack)));
}

static void add_up(struct analysis *analysis)
{
    for (int i = 0; i < row_count(analysis); i++) {
        const struct profile_stuck *row = row_at(analysis, i);
        struct process *process = process_of(analysis, &row->pid);
        if (row->awaited_pid || row->awaits > AWAITS_CONDITION) {
            process->outward++;
            process->outward_row = i;
        }
        if (row->awaited_pid)
            g_array_append_val(process_of(analysis, &row->awaited_pid)->dependents, i);
        if (row->waiter != PROFILE_NONE)
            g_hash_table_insert(analysis->places, GUINT_TO_POINTER(row->waiter),
                                GUINT_TO_POINTER(threads_at(analysis, row->waiter) + 1));
    }
}

/* Any thread of a process may end a wait for it, so all but one must be waiting for its others. A
 * process that holds both ends of a pipe may write to it from a signal handler. */
static int row_of_awaited_process(const struct analysis *analysis, const struct profile_stuck *row)
{
    if (!row->awaited_pid || row->awaited_pid == row->pid)
        return NO_ROW;
    const struct process *process = process_of(analysis, &row->awaited_pid);
    return process->outward == 1 && !row_at(analysis, process->outward_row)->others_ran
               ? process->outward_row
               : NO_ROW;
}

static void link_rows(struct analysis *analysis)
{
    /* The key is the thread id alone, because a mutex in shared memory may be held in another
     * process. */
    g_autoptr(GHashTable) by_tid = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (int i = 0; i < row_count(analysis); i++)
        g_hash_table_insert(by_tid, (void *)&row_at(analysis, i)->tid, GINT_TO_POINTER(i + 1));
    for (int i = 0; i < row_count(analysis); i++) {
        const struct profile_stuck *row = row_at(analysis, i);
        analysis->next[i] = row->owner_tid
                                ? GPOINTER_TO_INT(g_hash_table_lookup(by_tid, &row->owner_tid)) - 1
                                : row_of_awaited_process(analysis, row);
    }
}

static void find_deadlocks(struct analysis *analysis)
{
    /* The row from which each was first reached, plus 1. */
    g_autofree int *reached_from = g_new0(int, (size_t)row_count(analysis) + 1);

    for (int start = 0; start < row_count(analysis); start++) {
        int at = start;
        for (; at != NO_ROW && !reached_from[at]; at = analysis->next[at])
            reached_from[at] = start + 1;
        if (at == NO_ROW || reached_from[at] != start + 1)
            continue;
        GPtrArray *cycle = g_ptr_array_new();
        for (; analysis->result->verdicts[at] != VERDICT_DEADLOCK; at = analysis->next[at]) {
            analysis->result->verdicts[at] = VERDICT_DEADLOCK;
            g_ptr_array_add(cycle, (void *)row_at(analysis, at));
        }
        g_ptr_array_add(analysis->result->deadlocks, cycle);
    }
}

static enum verdict verdict_alone(const struct analysis *analysis, const struct profile_stuck *row)
{
    const bool is_pool = threads_at(analysis, row->waiter) > 1;
    const bool is_hung = !row->others_ran && process_of(analysis, &row->pid)->outward == 0;

    if (row->awaits == AWAITS_UNKNOWN || row->awaits == AWAITS_LOCK)
        return VERDICT_STUCK;
    if (row->wait_ns < LASTING_NS)
        return VERDICT_BRIEF;
    if (row->awaits == AWAITS_OUTPUT || row->awaits >= AWAITS_KERNEL)
        return VERDICT_STUCK;
    if (row->awaits == AWAITS_INPUT)
        return row->was_killed && !is_pool ? VERDICT_STUCK : VERDICT_IDLE;
    return row->awaits == AWAITS_CONDITION && is_hung && !is_pool ? VERDICT_STUCK : VERDICT_IDLE;
}

static void mark_stuck(struct analysis *analysis, GArray *pending, int index)
{
    if (analysis->result->verdicts[index] >= VERDICT_STUCK)
        return;
    analysis->result->verdicts[index] = VERDICT_STUCK;
    g_array_append_val(pending, index);
}

static void spread_to_dependents(struct analysis *analysis)
{
    const size_t count = (size_t)row_count(analysis);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(int));
    /* Lists of the rows that wait for each one's thread. An entry is a row plus 1. */
    g_autofree int *first = g_new0(int, count + 1), *sibling = g_new0(int, count + 1);

    for (int i = 0; i < row_count(analysis); i++) {
        if (analysis->next[i] != NO_ROW) {
            sibling[i] = first[analysis->next[i]];
            first[analysis->next[i]] = i + 1;
        }
        if (analysis->result->verdicts[i] >= VERDICT_STUCK)
            g_array_append_val(pending, i);
    }
    for (guint done = 0; done < pending->len; done++) {
        const int stuck = g_array_index(pending, int, done);
        GArray *dependents = process_of(analysis, &row_at(analysis, stuck)->pid)->dependents;
        for (int entry = first[stuck]; entry; entry = sibling[entry - 1])
            mark_stuck(analysis, pending, entry - 1);
        for (guint i = 0; i < dependents->len; i++)
            if (row_at(analysis, g_array_index(dependents, int, i))->awaits == AWAITS_CHILD)
                mark_stuck(analysis, pending, g_array_index(dependents, int, i));
        g_array_set_size(dependents, 0);
    }
    analysis->result->stuck = pending->len;
}

struct unfinished *unfinished_new(const struct profile *profile)
{
    const struct unfinished result = {
        g_new0(enum verdict, profile->stuck->len + 1),
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    g_autoptr(GHashTable) processes =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, process_free);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autofree int *next = g_new(int, profile->stuck->len + 1);
    struct analysis analysis = {profile, processes, places, next,
                                g_memdup2(&result, sizeof result)};

    add_up(&analysis);
    link_rows(&analysis);
    for (int i = 0; i < row_count(&analysis); i++)
        analysis.result->verdicts[i] = verdict_alone(&analysis, row_at(&analysis, i));
    find_deadlocks(&analysis);
    spread_to_dependents(&analysis);
    return analysis.result;
}

void unfinished_free(struct unfinished *unfinished)
{
    g_ptr_array_unref(unfinished->deadlocks);
    g_free(unfinished->verdicts);
    g_free(unfinished);
}
