#include "manager/sched/switch_threads.h"

#include <string.h>

/* The start of a track, or the exit of a thread. */
struct mark {
    uint64_t time;
    uint32_t os_tid;
    uint32_t pid, tid; /* the trace's; an exit gets them if its thread proves to have no track */
    bool is_exit;
    char name[THREAD_NAME_BYTES];
};

struct switch_threads {
    struct trace_ids *ids;
    GArray *marks;
    GHashTable *without_exit; /* marks, by id, for the threads that have neither track nor exit */
    GHashTable *named;        /* the trace's ids */
};

struct switch_threads *switch_threads_new(struct trace_ids *ids)
{
    struct switch_threads *threads = g_new(struct switch_threads, 1);

    *threads = (struct switch_threads){ids, g_array_new(false, false, sizeof(struct mark)),
                                       g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                       g_hash_table_new(NULL, NULL)};
    return threads;
}

void switch_threads_free(struct switch_threads *threads)
{
    g_array_unref(threads->marks);
    g_hash_table_unref(threads->without_exit);
    g_hash_table_unref(threads->named);
    g_free(threads);
}

void switch_threads_add_track(struct switch_threads *threads, const struct track *track)
{
    struct mark mark = {track->began, track->os_tid, (uint32_t)track->process->pid,
                        (uint32_t)track->tid};

    memcpy(mark.name, track->name, sizeof mark.name);
    g_array_append_val(threads->marks, mark);
}

void switch_threads_add_exit(struct switch_threads *threads, uint32_t os_tid, uint64_t time)
{
    const struct mark mark = {time, os_tid, .is_exit = true};

    g_array_append_val(threads->marks, mark);
}

size_t switch_threads_count(const struct switch_threads *threads)
{
    return threads->marks->len;
}

static int by_id_and_time(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;

    if (a->os_tid != b->os_tid)
        return a->os_tid < b->os_tid ? -1 : 1;
    return (a->time > b->time) - (a->time < b->time);
}

static struct mark *mark_at(const struct switch_threads *threads, guint index)
{
    return &g_array_index(threads->marks, struct mark, index);
}

void switch_threads_finish(struct switch_threads *threads, struct thread_table *table)
{
    g_autoptr(GPtrArray) tracks = thread_table_tracks(table);

    for (guint i = 0; i < tracks->len; i++)
        g_hash_table_add(threads->named, GSIZE_TO_POINTER(((struct track *)tracks->pdata[i])->tid));
    g_array_sort(threads->marks, by_id_and_time);
    /* A thread that has called exec goes by its last name. */
    for (guint i = threads->marks->len; i-- > 1;)
        if (mark_at(threads, i - 1)->tid == mark_at(threads, i)->tid)
            memcpy(mark_at(threads, i - 1)->name, mark_at(threads, i)->name, THREAD_NAME_BYTES);
}

/* The index of the first mark that does not sort before `key`. */
static guint lower_bound(const struct switch_threads *threads, const struct mark *key)
{
    guint low = 0, high = threads->marks->len;

    while (low < high) {
        const guint middle = low + (high - low) / 2;
        if (by_id_and_time(mark_at(threads, middle), key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct mark *find_mark(struct switch_threads *threads, uint32_t os_tid, uint64_t time)
{
    const guint next = lower_bound(threads, &(struct mark){time, os_tid});
    struct mark *before = next > 0 ? mark_at(threads, next - 1) : NULL;

    if (before && before->os_tid == os_tid && !before->is_exit)
        return before;
    if (next < threads->marks->len && mark_at(threads, next)->os_tid == os_tid)
        return mark_at(threads, next);
    struct mark *mark = g_hash_table_lookup(threads->without_exit, GUINT_TO_POINTER(os_tid));
    if (!mark)
        g_hash_table_insert(threads->without_exit, GUINT_TO_POINTER(os_tid),
                            mark = g_new0(struct mark, 1));
    return mark;
}

static const struct mark *identify(struct switch_threads *threads, struct fxt_thread os_ids,
                                   uint64_t time)
{
    struct mark *mark = find_mark(threads, (uint32_t)os_ids.tid, time);

    if (mark->tid)
        return mark;
    mark->tid = trace_ids_take(threads->ids, (uint32_t)os_ids.tid);
    mark->pid = os_ids.pid == os_ids.tid
                    ? mark->tid
                    : identify(threads, (struct fxt_thread){os_ids.pid, os_ids.pid}, time)->pid;
    g_strlcpy(mark->name, "(not traced)", sizeof mark->name);
    return mark;
}

struct fxt_thread switch_threads_introduce(struct switch_threads *threads, struct fxt_thread os_ids,
                                           uint64_t time, struct archive *archive)
{
    const struct mark *mark = identify(threads, os_ids, time);
    const struct fxt_thread thread = {mark->pid, mark->tid};

    /* Only a thread's own record says which process it is in. */
    if (g_hash_table_add(threads->named, GUINT_TO_POINTER(mark->tid)))
        archive_name_thread(archive, thread, mark->name);
    return thread;
}
