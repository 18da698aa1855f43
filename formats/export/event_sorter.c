/* The input side of an event sorter: turns records into timed items. See also event_replay.c. */
#include "formats/export/event_sorter.h"

#include "formats/events/loss.h"
#include "formats/util/packed_record.h"
#include "formats/util/timed_item.h"

static guint hash_track(const void *key)
{
    const struct export_track *track = key;

    return (guint)(track->thread.tid * 31 + track->thread.pid);
}

static gboolean same_track(const void *a, const void *b)
{
    const struct export_track *x = a, *y = b;

    return fxt_same_thread(x->thread, y->thread) && x->is_cpu == y->is_cpu;
}

struct event_sorter *event_sorter_new(enum event_order order)
{
    struct event_sorter *sorter = g_new(struct event_sorter, 1);

    *sorter = (struct event_sorter){
        .functions = function_table_new(),
        .tracks = g_ptr_array_new_with_free_func(g_free),
        .track_table = g_hash_table_new(hash_track, same_track),
        .separate = timed_item_sorter_new(TIMED_BY_TRACK),
        .interleaved = timed_item_sorter_new(TIMED_BY_TIME),
        .order = order,
    };
    task_names_init(&sorter->names);
    return sorter;
}

void event_sorter_free(struct event_sorter *sorter)
{
    profile_free(origin_reader_finish(&sorter->origin, NULL));
    function_table_free(sorter->functions);
    task_names_clear(&sorter->names);
    g_hash_table_unref(sorter->track_table);
    g_ptr_array_unref(sorter->tracks);
    disk_sort_free(sorter->separate);
    disk_sort_free(sorter->interleaved);
    g_free(sorter);
}

static struct export_track *find_track(struct event_sorter *sorter, struct fxt_thread thread,
                                       bool is_cpu)
{
    const struct export_track wanted = {
        .thread = thread, .is_cpu = is_cpu, .index = sorter->tracks->len, .first_time = UINT64_MAX};
    struct export_track *track = g_hash_table_lookup(sorter->track_table, &wanted);

    if (!track) {
        track = g_memdup2(&wanted, sizeof wanted);
        track->is_interleaved = sorter->order == EVENTS_BY_TIME ||
                                (!is_cpu && ++sorter->thread_count > MAX_SEPARATE_THREADS);
        g_ptr_array_add(sorter->tracks, track);
        g_hash_table_add(sorter->track_table, track);
    }
    return sorter->last_track = track;
}

static struct disk_sort *items_of(const struct event_sorter *sorter,
                                  const struct export_track *track)
{
    return track->is_interleaved ? sorter->interleaved : sorter->separate;
}

static void add_item(struct event_sorter *sorter, struct export_track *track,
                     struct timed_item item, const struct fxt_record *payload)
{
    item.track = track->index;
    item.size = payload ? (uint32_t)packed_record_size(payload) : 0;
    track->first_time = MIN(track->first_time, item.time);

    void *room = disk_sort_add(items_of(sorter, track), &item);
    if (payload)
        packed_record_store(room, payload);
}

static void add_event(struct event_sorter *sorter, const struct fxt_record *record)
{
    struct export_track *track = find_track(sorter, record->thread, false);
    struct timed_item item = {.time = record->time, .end = record->time, .tag = TAG_RECORD};
    enum fxt_event_type type = record->event.type;

    if (type == FXT_EVENT_COMPLETE)
        item.end = MAX(record->event.end_time, record->time);
    else if (type >= FXT_EVENT_FLOW_BEGIN)
        item.end = ++sorter->flow_count;

    if ((type == FXT_EVENT_COMPLETE || type == FXT_EVENT_BEGIN) &&
        fxt_string_is(record->category, CALL_CATEGORY))
        item.tag =
            TAG_CALL +
            function_table_intern(sorter->functions, record->name, call_source(record))->index;
    add_item(sorter, track, item, record);
}

void event_sorter_add_call(struct event_sorter *sorter, const struct plain_call *call)
{
    struct export_track *track = sorter->last_track;

    if (!track || track->is_cpu || !fxt_same_thread(track->thread, call->thread))
        track = find_track(sorter, call->thread, false);
    track->first_time = MIN(track->first_time, call->start);
    disk_sort_add(items_of(sorter, track),
                  &(struct timed_item){.time = call->start,
                                       .end = call->end,
                                       .track = track->index,
                                       .tag = TAG_CALL + call->function->index});
}

void event_sorter_add(struct event_sorter *sorter, const struct fxt_record *record)
{
    struct timed_item point = {.time = record->time, .end = record->time, .tag = TAG_RECORD};

    if (record->kind == FXT_EVENT) {
        add_event(sorter, record);
    } else if (record->kind == FXT_LOG) {
        add_item(sorter, find_track(sorter, record->thread, false), point, record);
    } else if (is_scheduling(record)) {
        struct fxt_thread cpu = {scheduling_cpu(record), scheduling_cpu(record)};

        if (record->time != sorter->scheduling_time)
            sorter->scheduling_ties = 0;
        sorter->scheduling_time = record->time;
        point.end = sorter->scheduling_ties++;
        add_item(sorter, find_track(sorter, cpu, true), point, record);
    } else if (!task_names_feed(&sorter->names, record)) {
        origin_reader_feed(&sorter->origin, record);
        omissions_count(&sorter->omissions, record);
    }
}

/* A thread that only the scheduler saw has no events to say which process it belongs to. */
static void add_threads_without_events(struct event_sorter *sorter)
{
    GHashTableIter threads;
    void *key;

    g_hash_table_iter_init(&threads, sorter->names.threads);
    while (g_hash_table_iter_next(&threads, &key, NULL)) {
        const struct task_name *named = key;

        if (named->pid != 0 && named->pid != named->id)
            find_track(sorter, (struct fxt_thread){named->pid, named->id}, false);
    }
}

void event_sorter_close(struct event_sorter *sorter, const char *format_name, GPtrArray *notes)
{
    uint64_t first_time = UINT64_MAX;

    for (guint i = 0; i < sorter->tracks->len; i++)
        first_time = MIN(first_time, ((struct export_track *)sorter->tracks->pdata[i])->first_time);
    if (sorter->tracks->len > 0)
        add_threads_without_events(sorter);

    for (guint i = 0; i < sorter->tracks->len; i++) {
        struct export_track *track = sorter->tracks->pdata[i];

        if (track->is_cpu)
            continue;
        if (track->thread.pid > UINT32_MAX || track->thread.tid > UINT32_MAX)
            note_list_add(notes, "%s holds only the low 32 bits of process and thread ids",
                          format_name);
        if (track->first_time == UINT64_MAX)
            add_item(sorter, track, (struct timed_item){.time = first_time, .tag = TAG_THREAD},
                     NULL);
    }

    struct profile *profile = origin_reader_finish(&sorter->origin, NULL);
    sorter->undated_losses = profile ? profile_events_lost(profile) : 0;
    profile_free(profile);
    omissions_report(&sorter->omissions, format_name, notes);
}
