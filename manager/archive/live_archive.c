#include "manager/archive/live_archive.h"

#include "base/fatal_calls.h"
#include "manager/util/locked.h"

/* The queue is a ring of bytes, small enough to stay in cache between its two ends. */
enum { RING_BYTES = 4 << 20, WAKE_BYTES = RING_BYTES / 8 };

enum item_kind {
    ITEM_PADDING,
    ITEM_CALLS,
    ITEM_VALUED_CALL,
    ITEM_EVENT,
    ITEM_POINTS,
    ITEM_TRACK_END,
    ITEM_PROCESS_END
};

/* Followed by its calls or points, if it has any. */
struct item {
    enum item_kind kind;
    uint32_t size;
    void *subject; /* a reference to the track, event or process */
    union {
        uint64_t number;            /* of its calls or points, or else a time */
        struct call_values *values; /* a reference */
    };
};

struct live_archive {
    struct archive *archive;
    GThread *thread;
    GMutex lock;
    GCond filled, emptied;
    uint64_t added, written; /* bytes, ever */
    uint64_t flushed;
    bool finishing, wants_flush, has_failed;
    char *ring;
};

static struct item *item_at(const struct live_archive *live, uint64_t position)
{
    return (struct item *)(live->ring + position % RING_BYTES);
}

static void write_item(struct archive *archive, const struct item *item)
{
    switch (item->kind) {
    case ITEM_PADDING:
        break;
    case ITEM_CALLS:
        archive_write_calls(archive, item->subject, (const struct call *)(item + 1), item->number);
        track_unref(item->subject);
        break;
    case ITEM_VALUED_CALL:
        archive_write_valued_call(archive, item->subject, item->values);
        call_values_release(item->values);
        track_unref(item->subject);
        break;
    case ITEM_EVENT:
        archive_write_event(archive, item->subject);
        timeline_event_unref(item->subject);
        break;
    case ITEM_POINTS:
        archive_write_points(archive, item->subject, (const struct counter_point *)(item + 1),
                             item->number);
        timeline_event_unref(item->subject);
        break;
    case ITEM_TRACK_END:
        archive_name_track(archive, item->subject);
        track_unref(item->subject);
        break;
    case ITEM_PROCESS_END:
        archive_end_process(archive, item->subject, item->number);
        process_info_unref(item->subject);
        break;
    }
}

static void *write_queue(void *argument)
{
    struct live_archive *live = argument;

    g_mutex_lock(&live->lock);
    while (live->written < live->added || !live->finishing) {
        /* The thread is woken only once WAKE_BYTES are queued. Less than that is written after a
         * second. */
        bool idle = live->added - live->written < WAKE_BYTES && !live->finishing &&
                    !live->wants_flush &&
                    !g_cond_wait_until(&live->filled, &live->lock,
                                       g_get_monotonic_time() + G_TIME_SPAN_SECOND);
        const bool flushes = idle || live->wants_flush;
        const uint64_t end = flushes ? live->added : MIN(live->added, live->written + WAKE_BYTES);
        uint64_t position = live->written;
        live->wants_flush = false;
        g_mutex_unlock(&live->lock);

        for (; position < end; position += item_at(live, position)->size)
            write_item(live->archive, item_at(live, position));
        const bool has_failed = flushes && fxt_writer_flush(live->archive->writer) < 0;

        g_mutex_lock(&live->lock);
        live->has_failed |= has_failed;
        live->written = position;
        live->flushed = flushes ? position : live->flushed;
        g_cond_broadcast(&live->emptied);
    }
    g_mutex_unlock(&live->lock);
    return NULL;
}

struct live_archive *live_archive_new(struct archive *archive)
{
    struct live_archive *live = g_new0(struct live_archive, 1);

    live->archive = archive;
    live->ring = g_malloc(RING_BYTES);
    live->thread = g_thread_new(permitted_thread_name("writer"), write_queue, live);
    return live;
}

struct archive *live_archive_finish(struct live_archive *live)
{
    struct archive *archive = live->archive;

    g_mutex_lock(&live->lock);
    live->finishing = true;
    g_cond_signal(&live->filled);
    g_mutex_unlock(&live->lock);
    g_thread_join(live->thread);
    g_free(live->ring);
    g_free(live);
    return archive;
}

struct archive *live_archive_of(const struct live_archive *live)
{
    return live->archive;
}

bool live_archive_flush(struct live_archive *live)
{
    LOCKED(&live->lock);
    const uint64_t goal = live->added;

    live->wants_flush = true;
    g_cond_signal(&live->filled);
    while (live->flushed < goal)
        g_cond_wait(&live->emptied, &live->lock);
    return !live->has_failed;
}

static void enqueue(struct live_archive *live, struct item item, const void *body, size_t size)
{
    LOCKED(&live->lock);

    item.size = (uint32_t)(sizeof item + size);
    /* Twice the size: an item that would not fit before the ring's end is preceded by padding. */
    while (RING_BYTES - (live->added - live->written) < 2 * (uint64_t)item.size)
        g_cond_wait(&live->emptied, &live->lock);
    uint32_t to_end = (uint32_t)(RING_BYTES - live->added % RING_BYTES);
    if (to_end < item.size) {
        item_at(live, live->added)->kind = ITEM_PADDING;
        item_at(live, live->added)->size = to_end;
        live->added += to_end;
    }
    struct item *place = memcpy(item_at(live, live->added), &item, sizeof item);
    if (size > 0)
        memcpy(place + 1, body, size);
    live->added += item.size;
    if (live->added - live->written >= WAKE_BYTES)
        g_cond_signal(&live->filled);
}

void live_archive_add_calls(struct live_archive *live, struct track *track,
                            const struct call *calls, size_t count)
{
    enqueue(live, (struct item){ITEM_CALLS, .subject = track_ref(track), .number = count}, calls,
            count * sizeof *calls);
}

void live_archive_add_valued_call(struct live_archive *live, struct track *track,
                                  struct call_values *values)
{
    enqueue(live, (struct item){ITEM_VALUED_CALL, .subject = track_ref(track), .values = values},
            NULL, 0);
}

void live_archive_add_points(struct live_archive *live, struct timeline_event *model,
                             const struct counter_point *points, size_t count)
{
    enum { MAX_IN_ITEM = 4096 };

    for (size_t done = 0; done < count; done += MAX_IN_ITEM) {
        const size_t part = MIN(count - done, MAX_IN_ITEM);
        enqueue(live,
                (struct item){ITEM_POINTS, .subject = timeline_event_ref(model), .number = part},
                points + done, part * sizeof *points);
    }
}

void live_archive_add_event(struct live_archive *live, struct timeline_event *event)
{
    enqueue(live, (struct item){ITEM_EVENT, .subject = event}, NULL, 0);
}

void live_archive_end_track(struct live_archive *live, struct track *track)
{
    enqueue(live, (struct item){ITEM_TRACK_END, .subject = track_ref(track)}, NULL, 0);
}

void live_archive_end_process(struct live_archive *live, struct process_info *process,
                              uint64_t time)
{
    enqueue(live,
            (struct item){ITEM_PROCESS_END, .subject = process_info_ref(process), .number = time},
            NULL, 0);
}
