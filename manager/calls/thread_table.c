/* Totals are kept for the run and for each process. A shared row is what the other rows leave of
 * them, so dropping a row loses no count. */
#include "manager/calls/thread_table.h"

#include <string.h>

#include "analysis/profile/profile_builder.h"
#include "manager/util/locked.h"

/* For each of the two kinds of row, whatever the budget. */
enum { MAX_ROWS = 1 << 16 };

static const char OTHER_THREADS[] = "[other threads]", OTHER_PROCESSES[] = "[other processes]";

struct row {
    struct track *track;
    uint64_t lifetime_ns;
    struct thread_figures figures; /* a process's are in its struct process_history */
};

struct rows {
    GSequence *by_lifetime; /* of struct row, the shortest first */
    GHashTable *by_id;      /* the places in that sequence */
};

struct thread_table {
    GMutex lock;
    guint max_rows;
    struct rows processes; /* each stands for the main thread too */
    struct rows threads;   /* all the others */
    struct thread_figures total;
    uint64_t process_count;
};

static void row_free(void *pointer)
{
    struct row *row = pointer;

    track_unref(row->track);
    g_free(row);
}

static struct rows rows_new(void)
{
    return (struct rows){g_sequence_new(row_free), g_hash_table_new(NULL, NULL)};
}

static void rows_free(struct rows *rows)
{
    g_sequence_free(rows->by_lifetime);
    g_hash_table_unref(rows->by_id);
}

struct thread_table *thread_table_new(uint64_t budget)
{
    struct thread_table *table = g_new0(struct thread_table, 1);

    table->max_rows = (guint)MIN(tracks_within_budget(budget), MAX_ROWS);
    table->processes = rows_new();
    table->threads = rows_new();
    return table;
}

void thread_table_free(struct thread_table *table)
{
    rows_free(&table->processes);
    rows_free(&table->threads);
    g_free(table);
}

static void add_figures(struct thread_figures *sum, const struct thread_figures *more)
{
    sum->threads += more->threads;
    sum->calls += more->calls;
    sum->total_ns += more->total_ns;
    sum->stall_ns += more->stall_ns;
    sum->manager_ns += more->manager_ns;
    sum->lifetime_ns += more->lifetime_ns;
    for (int kind = 0; kind < OFF_CPU_KINDS; kind++)
        sum->off_cpu_ns[kind] += more->off_cpu_ns[kind];
}

static void subtract_figures(struct thread_figures *rest, const struct thread_figures *part)
{
    rest->threads -= part->threads;
    rest->calls -= part->calls;
    rest->total_ns -= part->total_ns;
    rest->stall_ns -= part->stall_ns;
    rest->manager_ns -= part->manager_ns;
    rest->lifetime_ns -= part->lifetime_ns;
    for (int kind = 0; kind < OFF_CPU_KINDS; kind++)
        rest->off_cpu_ns[kind] -= part->off_cpu_ns[kind];
}

static int by_lifetime(const void *left, const void *right, void *unused)
{
    const struct row *a = left, *b = right;

    (void)unused;
    return (a->lifetime_ns > b->lifetime_ns) - (a->lifetime_ns < b->lifetime_ns);
}

static struct row *find_row(const struct rows *rows, uint64_t id)
{
    GSequenceIter *place = g_hash_table_lookup(rows->by_id, GSIZE_TO_POINTER(id));

    return place ? g_sequence_get(place) : NULL;
}

static void *key_of(const struct thread_table *table, const struct rows *rows,
                    const struct row *row)
{
    return GSIZE_TO_POINTER(rows == &table->threads ? row->track->tid : row->track->process->pid);
}

/* Adds a row or moves it to its new place. Past the limit, it frees the shortest-lived. */
static void place_row(struct thread_table *table, struct rows *rows, struct row *row)
{
    GSequenceIter *place = g_hash_table_lookup(rows->by_id, key_of(table, rows, row));

    if (place)
        g_sequence_sort_changed(place, by_lifetime, NULL);
    else
        g_hash_table_insert(rows->by_id, key_of(table, rows, row),
                            g_sequence_insert_sorted(rows->by_lifetime, row, by_lifetime, NULL));
    if (g_hash_table_size(rows->by_id) <= table->max_rows)
        return;
    GSequenceIter *shortest = g_sequence_get_begin_iter(rows->by_lifetime);
    g_hash_table_remove(rows->by_id, key_of(table, rows, g_sequence_get(shortest)));
    g_sequence_remove(shortest);
}

static void set_track(struct row *row, struct track *track)
{
    g_clear_pointer(&row->track, track_unref);
    row->track = track_ref(track);
}

/* A fiber has no start of its own, so its time in calls stands in. */
static uint64_t lifetime_of(const struct track *track)
{
    return track->began ? track->time - MIN(track->began, track->time) : track->total_ns;
}

static void add_to_thread(struct thread_table *table, struct track *track,
                          const struct thread_figures *figures)
{
    struct row *row = find_row(&table->threads, track->tid);

    /* Its earlier figures are in the shared row. */
    if (!row && figures->threads == 0)
        return;
    row = row ? row : g_new0(struct row, 1);
    set_track(row, track);
    add_figures(&row->figures, figures);
    row->lifetime_ns += lifetime_of(track);
    place_row(table, &table->threads, row);
}

/* A ring is read late, so the images of a process may end in any order. */
static void add_to_process(struct thread_table *table, struct track *track,
                           const struct thread_figures *figures)
{
    const struct process_info *image = track->process;
    struct process_history *history = image->history;
    struct row *row = find_row(&table->processes, image->pid);

    table->process_count += history->all.threads == 0;
    add_figures(&history->all, figures);
    if (track_is_main_thread(track))
        add_figures(&history->main, figures);
    if (track_is_main_thread(track) && image->provider_id >= history->main_name_provider) {
        history->main_name_provider = image->provider_id;
        memcpy(history->main_name, track->name, sizeof history->main_name);
    }
    history->began = MIN(history->began, track->time - MIN(lifetime_of(track), track->time));
    history->ended = MAX(history->ended, track->time);

    row = row ? row : g_new0(struct row, 1);
    if (!row->track || image->provider_id > row->track->process->provider_id ||
        (image == row->track->process && track_is_main_thread(track)))
        set_track(row, track);
    row->lifetime_ns = history->ended - history->began;
    place_row(table, &table->processes, row);
}

static bool is_counted(const struct thread_table *table, const struct track *track)
{
    if (track_is_main_thread(track))
        return track->process->history->main.threads > 0;
    return track->is_continuation || find_row(&table->threads, track->tid);
}

void thread_table_add(struct thread_table *table, struct track *track)
{
    LOCKED(&table->lock);
    struct thread_figures figures = {!is_counted(table, track), track->calls,
                                     track->total_ns,           track->stall_ns,
                                     track->lifetime_ns,        track->manager_ns};

    memcpy(figures.off_cpu_ns, track->off_cpu_ns, sizeof figures.off_cpu_ns);
    add_figures(&table->total, &figures);
    add_to_process(table, track, &figures);
    if (!track_is_main_thread(track))
        add_to_thread(table, track, &figures);
}

static void list_track(void *row, void *tracks)
{
    g_ptr_array_add(tracks, ((struct row *)row)->track);
}

GPtrArray *thread_table_tracks(struct thread_table *table)
{
    LOCKED(&table->lock);
    GPtrArray *tracks = g_ptr_array_new();

    g_sequence_foreach(table->processes.by_lifetime, list_track, tracks);
    g_sequence_foreach(table->threads.by_lifetime, list_track, tracks);
    return tracks;
}

struct exporter {
    struct thread_table *table;
    struct profile_builder *builder;
    struct thread_figures rest; /* of the processes that have no row */
    bool has_shared_rows;
};

static void export_row(struct exporter *exporter, struct profile_thread row,
                       const struct thread_figures *figures)
{
    if (figures->threads == 0)
        return;
    row.calls = figures->calls;
    row.total_ns = figures->total_ns;
    row.stall_ns = figures->stall_ns;
    row.manager_ns = figures->manager_ns;
    row.lifetime_ns = figures->lifetime_ns;
    memcpy(row.off_cpu_ns, figures->off_cpu_ns, sizeof row.off_cpu_ns);
    if (row.name == OTHER_THREADS) {
        row.folded_threads = figures->threads;
        exporter->has_shared_rows = true;
    }
    profile_builder_add(exporter->builder, SCHEMA_THREADS, &row);
}

/* Leaves the figures of the process's other threads in the row, for export_thread to take from. */
static void export_main_thread(void *pointer, void *context)
{
    struct exporter *exporter = context;
    struct row *row = pointer;
    const struct process_info *image = row->track->process;
    const struct process_history *history = image->history;

    export_row(exporter,
               (struct profile_thread){image->pid, image->pid, image->name, history->main_name},
               &history->main);
    subtract_figures(&exporter->rest, &history->all);
    row->figures = history->all;
    subtract_figures(&row->figures, &history->main);
}

static void export_thread(void *pointer, void *context)
{
    struct exporter *exporter = context;
    const struct row *row = pointer;
    struct row *process = find_row(&exporter->table->processes, row->track->process->pid);

    if (!process)
        return;
    const struct process_info *image = process->track->process;
    export_row(
        exporter,
        (struct profile_thread){image->pid, row->track->tid, image->name, track_name(row->track)},
        &row->figures);
    subtract_figures(&process->figures, &row->figures);
}

static void export_other_threads(void *pointer, void *exporter)
{
    const struct row *row = pointer;
    const struct process_info *image = row->track->process;

    export_row(exporter, (struct profile_thread){image->pid, 0, image->name, OTHER_THREADS},
               &row->figures);
}

void thread_table_export(struct thread_table *table, struct profile *profile)
{
    LOCKED(&table->lock);
    struct exporter exporter = {table, profile_builder_new(profile), table->total};
    const struct profile_thread rest = {
        .process = OTHER_PROCESSES,
        .name = OTHER_THREADS,
        .folded_processes = table->process_count - g_hash_table_size(table->processes.by_id),
    };

    g_sequence_foreach(table->processes.by_lifetime, export_main_thread, &exporter);
    g_sequence_foreach(table->threads.by_lifetime, export_thread, &exporter);
    g_sequence_foreach(table->processes.by_lifetime, export_other_threads, &exporter);
    export_row(&exporter, rest, &exporter.rest);
    profile_builder_free(exporter.builder);
    if (exporter.has_shared_rows)
        profile_add_note(profile, 0,
                         "only the %u longest-lived processes, and as many other threads, have a "
                         "row of their own; all are counted",
                         table->max_rows);
}
