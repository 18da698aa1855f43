/* The first half of a timeline: from records to the sorter's items. */
#include "formats/export/event_sorter.h"

#include "formats/events/loss.h"
#include "formats/util/packed_record.h"
#include "formats/util/time_sorter.h"

/* Of the items at one time, the later end comes first. These two keep a thread's introduction
 * ahead of all else, and begin and end events in their given order, ahead of complete ones. */
#define END_OF_INTRODUCTION UINT64_MAX
#define END_OF_BRACKET (UINT64_MAX - 1)

static guint hash_track(const void *key)
{
    const struct track *track = key;

    return (guint)(track->thread.tid * 31 + track->thread.pid);
}

static gboolean same_track(const void *a, const void *b)
{
    const struct track *x = a, *y = b;

    return fxt_same_thread(x->thread, y->thread) && x->is_cpu == y->is_cpu;
}

struct timeline *timeline_new(enum timeline_order order, GError **error)
{
    struct time_sorter *sorter = time_sorter_new(order == TIMELINE_BY_TRACK, error);

    if (!sorter)
        return NULL;
    struct timeline *timeline = g_new(struct timeline, 1);
    *timeline = (struct timeline){
        .functions = functions_new(),
        .tracks = g_ptr_array_new_with_free_func(g_free),
        .track_table = g_hash_table_new(hash_track, same_track),
        .sorter = sorter,
        .order = order,
    };
    names_init(&timeline->names);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    profile_free(origin_reader_finish(&timeline->origin, NULL));
    functions_free(timeline->functions);
    names_clear(&timeline->names);
    g_hash_table_unref(timeline->track_table);
    g_ptr_array_unref(timeline->tracks);
    time_sorter_free(timeline->sorter);
    g_free(timeline);
}

static struct track *find_track(struct timeline *timeline, struct fxt_thread thread, bool is_cpu)
{
    const struct track wanted = {.thread = thread,
                                 .is_cpu = is_cpu,
                                 .index = timeline->tracks->len,
                                 .first_time = UINT64_MAX};
    struct track *track = g_hash_table_lookup(timeline->track_table, &wanted);

    if (!track) {
        track = g_memdup2(&wanted, sizeof wanted);
        g_ptr_array_add(timeline->tracks, track);
        g_hash_table_add(timeline->track_table, track);
    }
    return timeline->last_track = track;
}

static void add_item(struct timeline *timeline, struct track *track, struct sort_item item,
                     const struct fxt_record *payload)
{
    item.track = track->index;
    item.size = payload ? (uint32_t)packed_record_size(payload) : 0;
    track->first_time = MIN(track->first_time, item.time);

    void *room = time_sorter_add(timeline->sorter, &item);
    if (payload)
        packed_record_store(room, payload);
}

static void add_event(struct timeline *timeline, const struct fxt_record *record)
{
    struct track *track = find_track(timeline, record->thread, false);
    struct sort_item item = {.time = record->time, .end = record->time, .tag = TAG_RECORD};
    enum fxt_event_type type = record->event.type;

    if (type == FXT_EVENT_COMPLETE)
        item.end = MAX(record->event.end_time, record->time);
    else if (type == FXT_EVENT_BEGIN || type == FXT_EVENT_END)
        item.end = END_OF_BRACKET;

    if ((type == FXT_EVENT_COMPLETE || type == FXT_EVENT_BEGIN) &&
        fxt_string_is(record->category, CALL_CATEGORY))
        item.tag = TAG_CALL +
                   functions_find(timeline->functions, record->name, call_source(record))->index;
    add_item(timeline, track, item, record);
}

void timeline_add_call(struct timeline *timeline, const struct call *call)
{
    struct track *track = timeline->last_track;

    if (!track || track->is_cpu || !fxt_same_thread(track->thread, call->thread))
        track = find_track(timeline, call->thread, false);
    track->first_time = MIN(track->first_time, call->start);
    time_sorter_add(timeline->sorter, &(struct sort_item){.time = call->start,
                                                          .end = call->end,
                                                          .track = track->index,
                                                          .tag = TAG_CALL + call->function->index});
}

void timeline_add(struct timeline *timeline, const struct fxt_record *record)
{
    struct sort_item point = {.time = record->time, .end = record->time, .tag = TAG_RECORD};

    if (record->kind == FXT_EVENT) {
        add_event(timeline, record);
    } else if (record->kind == FXT_LOG) {
        add_item(timeline, find_track(timeline, record->thread, false), point, record);
    } else if (is_scheduling(record)) {
        struct fxt_thread cpu = {scheduling_cpu(record), scheduling_cpu(record)};

        add_item(timeline, find_track(timeline, cpu, true), point, record);
    } else if (!names_feed(&timeline->names, record)) {
        origin_reader_feed(&timeline->origin, record);
        omissions_count(&timeline->omissions, record);
    }
}

/* A thread that only the scheduler saw has no events to say which process it belongs to. */
static void add_silent_threads(struct timeline *timeline)
{
    GHashTableIter threads;
    void *key;

    g_hash_table_iter_init(&threads, timeline->names.threads);
    while (g_hash_table_iter_next(&threads, &key, NULL)) {
        const struct named *named = key;

        if (named->pid != 0 && named->pid != named->id)
            find_track(timeline, (struct fxt_thread){named->pid, named->id}, false);
    }
}

void timeline_close(struct timeline *timeline, const char *format_name, GPtrArray *notes)
{
    uint64_t first_time = UINT64_MAX;

    for (guint i = 0; i < timeline->tracks->len; i++)
        first_time = MIN(first_time, ((struct track *)timeline->tracks->pdata[i])->first_time);
    if (timeline->tracks->len > 0)
        add_silent_threads(timeline);

    for (guint i = 0; i < timeline->tracks->len; i++) {
        struct track *track = timeline->tracks->pdata[i];
        uint64_t time = track->first_time == UINT64_MAX ? first_time : track->first_time;

        if (track->is_cpu)
            continue;
        if (track->thread.pid > UINT32_MAX || track->thread.tid > UINT32_MAX)
            notes_add(notes, "%s holds only the low 32 bits of process and thread ids",
                      format_name);
        add_item(timeline, track,
                 (struct sort_item){.time = time, .end = END_OF_INTRODUCTION, .tag = TAG_THREAD},
                 NULL);
    }

    struct profile *profile = origin_reader_finish(&timeline->origin, NULL);
    timeline->undated_losses = profile ? profile_events_lost(profile) : 0;
    profile_free(profile);
    omissions_tell(&timeline->omissions, format_name, notes);
}
