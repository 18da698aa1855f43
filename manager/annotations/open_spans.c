#include "manager/annotations/open_spans.h"

#include "manager/annotations/durations.h"
#include "manager/waits/time_split.h"
#include "protocol/annotations.h"

/* A call or a duration that has just been opened, and when it should start. */
struct opening {
    uint64_t *start;
    uint64_t true_start; /* 0 if unknown */
    struct frame *frame;
};

static uint32_t open_count(const struct track *track)
{
    return durations_of(track) ? durations_of(track)->count : 0;
}

/* If the list is complete, ends the track's durations that are not on it. Returns how many of the
 * listed durations are open already. */
static uint32_t reconcile(struct decoder *decoder, const struct open_spans *spans, uint32_t listed)
{
    const struct track *track = decoder->stack.track;
    const bool is_complete = !spans->is_partial && spans->duration_count == listed;
    uint32_t known = 0;

    for (uint32_t index = 0; index < open_count(track);) {
        if (known < listed && durations_of(track)->open[index].key == spans->durations[known].key)
            known++, index++;
        else if (is_complete)
            durations_cut(decoder, index);
        else
            index++;
    }
    return known;
}

static uint64_t time_of(struct decoder *decoder, uint64_t ticks)
{
    struct time_piece piece;

    if (!timebase_find(recording_timebase(decoder->recording), ticks, &piece))
        return 0;
    return piece.first_ns + time_piece_scale(&piece, ticks - piece.first);
}

static struct opening open_call(struct decoder *decoder, const struct open_spans *spans,
                                size_t depth)
{
    struct frame *frame = &decoder->stack.track->frames[depth];

    for (uint32_t i = 0; i < MIN(spans->call_count, MAX_TIMED_CALLS); i++)
        if (spans->calls[i].depth + 1 == depth && spans->calls[i].function == frame->address)
            return (struct opening){&frame->start, time_of(decoder, spans->calls[i].ticks), frame};
    return (struct opening){&frame->start};
}

/* Each starts as late as it can, unless its true start is known; and after the one around it, since
 * Perfetto cannot nest slices that start together. */
static void lay_out(struct track *track, struct opening *openings, size_t count)
{
    uint64_t next = track->time + 1, previous = track->gap.start;

    for (size_t i = count; i-- > 0;)
        next = *openings[i].start =
            MIN(next - 1, openings[i].true_start ? openings[i].true_start : UINT64_MAX);
    for (size_t i = 0; i < count; i++) {
        previous = *openings[i].start = next_time(previous, *openings[i].start);
        if (openings[i].frame && previous == openings[i].true_start)
            openings[i].frame->inherited = false;
    }
    track->time = MAX(track->time, previous);
}

/* `starts` are those of the last `count` durations on the track. */
static void place(struct decoder *decoder, const struct open_spans *spans,
                  const struct duration_start *const *starts, uint32_t count)
{
    struct track *track = decoder->stack.track;
    struct duration *added =
        count > 0 ? &durations_of(track)->open[open_count(track) - count] : NULL;
    const size_t deepest = track_depth(track), unbroken = MIN(track->gap.unbroken_depth, deepest);
    g_autofree struct opening *openings = g_new(struct opening, deepest - unbroken + count + 1);
    size_t used = 0;

    for (size_t depth = unbroken, next = 0; depth <= deepest; depth++) {
        if (depth > unbroken)
            openings[used++] = open_call(decoder, spans, depth);
        for (; next < count && MIN(starts[next]->depth, deepest) <= depth; next++) {
            added[next].depth = (uint32_t)depth;
            added[next].is_detached = MIN(starts[next]->depth, deepest) < depth;
            openings[used++] =
                (struct opening){&added[next].start,
                                 starts[next]->trigger ? time_of(decoder, starts[next]->ticks) : 0};
        }
    }
    lay_out(track, openings, used);
    time_split_backdate(decoder);
    for (uint32_t i = 0; i < count; i++) {
        added[i].call_start = track->frames[added[i].depth].start;
        added[i].is_inherited =
            !starts[i]->trigger || added[i].start != time_of(decoder, starts[i]->ticks);
    }
    track->gap.unbroken_depth = SIZE_MAX;
}

void on_open_spans(struct decoder *decoder, const struct event *event)
{
    const size_t fixed_size = offsetof(struct open_spans, durations);
    const struct open_spans *spans = event->payload;
    const struct track *track = decoder->stack.track;
    const struct duration_start *starts[MAX_OPEN_DURATIONS];
    uint32_t count = 0;

    if (event->size < fixed_size || event->size > sizeof *spans) {
        decoder->damaged_slots++;
        return;
    }
    const uint32_t listed = (uint32_t)((event->size - fixed_size) / sizeof *spans->durations);
    for (uint32_t i = reconcile(decoder, spans, listed); i < listed; i++) {
        const struct duration_start *start = &spans->durations[i];
        const uint32_t before = open_count(track);
        if (start->key)
            durations_begin(
                decoder, start->key & KEY_MASK,
                (struct fxt_bytes){start->body, MIN(start->body_size, sizeof start->body)});
        if (open_count(track) > before)
            starts[count++] = start;
    }
    place(decoder, spans, starts, count);
}
