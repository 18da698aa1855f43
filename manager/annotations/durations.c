#include "manager/annotations/durations.h"

#include "manager/annotations/annotation.h"
#include "manager/annotations/open_spans.h"

/* Perfetto loses the nesting past 255, and a wait or an instant may lie below the durations. */
enum { MAX_SLICE_DEPTH = 252, MAX_DURATIONS = 4096, FIRST_ROOM = 8 };

static struct durations *durations_new(void)
{
    struct durations *durations = g_new0(struct durations, 1);

    durations->bodies = g_byte_array_new();
    return durations;
}

/* None may be open. */
static void durations_free(void *state)
{
    struct durations *durations = state;

    g_byte_array_unref(durations->bodies);
    g_free(durations->open);
    g_free(durations);
}

static G_GNUC_NO_INLINE bool make_room(struct decoder *decoder)
{
    struct track *track = decoder->stack.track;

    if (!durations_of(track))
        track->families[FAMILY_DURATIONS] = durations_new();
    struct durations *durations = durations_of(track);
    if (durations->room < MAX_DURATIONS) {
        durations->room = MAX(2 * durations->room, FIRST_ROOM);
        durations->open = g_renew(struct duration, durations->open, durations->room);
        return true;
    }
    if (durations->past_limit++ == 0)
        recording_note(decoder->recording,
                       "some annotated durations are missing: a thread had 4096 open at once", 0);
    return false;
}

static inline void begin(struct decoder *decoder, uint64_t key, struct fxt_bytes body)
{
    struct track *track = decoder->stack.track;

    if (G_UNLIKELY(!durations_of(track) ||
                   durations_of(track)->count == durations_of(track)->room) &&
        !make_room(decoder))
        return;
    struct durations *durations = durations_of(track);
    durations->open[durations->count++] = (struct duration){
        key,
        track->time,
        track->top->start,
        (uint32_t)track_depth(track),
        durations->bodies->len,
        (uint32_t)body.size,
    };
    if (body.size > 0)
        g_byte_array_append(durations->bodies, body.data, (guint)body.size);
}

void durations_begin(struct decoder *decoder, uint64_t key, struct fxt_bytes body)
{
    begin(decoder, key, body);
}

static void on_duration_begin(struct decoder *decoder, const struct event *event)
{
    begin(decoder, event->value & KEY_MASK, (struct fxt_bytes){0});
}

static bool may_still_nest(const struct track *track, const struct duration *duration)
{
    return !duration->is_detached && duration->depth <= track_depth(track) &&
           track->frames[duration->depth].start == duration->call_start;
}

static bool nests_here(const struct track *track, const struct duration *duration)
{
    return duration->depth == track_depth(track) && may_still_nest(track, duration);
}

/* The depth of the calls inside it is not known, so the number of frames that the track has
 * allocated serves as a bound. */
static bool is_too_deep(const struct track *track, uint32_t index)
{
    size_t depth = MIN((size_t)(track->last_frame - track->frames), MAX_TIMELINE_DEPTH);

    if (depth + index < MAX_SLICE_DEPTH)
        return false;
    for (uint32_t i = 0; i < index && depth < MAX_SLICE_DEPTH; i++)
        depth += may_still_nest(track, &durations_of(track)->open[i]);
    return depth >= MAX_SLICE_DEPTH;
}

static struct timeline_event *new_slice(const struct annotation *annotation, struct track *track,
                                        struct call_ref *inside, uint64_t start, uint64_t end)
{
    struct fxt_record record = annotation_record(annotation, FXT_EVENT_COMPLETE, start);

    record.event.end_time = end;
    return timeline_event_new_copy(track, inside, &record);
}

/* The ids start high, to stay clear of the program's own. */
static struct timeline_event *new_async_pair(struct annotation *annotation, struct track *track,
                                             uint64_t start)
{
    static _Atomic uint64_t last_id = UINT64_C(0xfd) << 56;

    annotation->id = ++last_id;
    struct fxt_record record = annotation_record(annotation, FXT_EVENT_ASYNC_BEGIN, start);
    struct timeline_event *first = timeline_event_new_copy(track, NULL, &record);
    annotation->count = 0;
    record = annotation_record(annotation, FXT_EVENT_ASYNC_END, track->time);
    struct timeline_event *last = timeline_event_new_copy(track, NULL, &record);
    timeline_event_add_dependent(last, first);
    return last;
}

/* A placeholder is always filled, if only with a slice of one nanosecond. */
static G_GNUC_NO_INLINE void keep(struct decoder *decoder, uint32_t index, struct label *label,
                                  const struct fxt_bytes *last_body, uint64_t weight)
{
    struct track *track = decoder->stack.track;
    const struct duration *duration = &durations_of(track)->open[index];
    struct annotation annotation;
    struct timeline_event *slice = NULL;

    annotation_init(&annotation, label);
    if (duration->body_size > 0)
        annotation_read(&annotation,
                        (struct fxt_bytes){durations_of(track)->bodies->data + duration->body_at,
                                           duration->body_size});
    if (last_body)
        annotation_read(&annotation, *last_body);
    else
        annotation_add_flag(&annotation, "unfinished");
    if (duration->is_inherited)
        annotation_add_flag(&annotation, "inherited");

    if (nests_here(track, duration) && !is_too_deep(track, index)) {
        slice =
            new_slice(&annotation, track, call_ref_innermost(track), duration->start, track->time);
    } else {
        if (duration->placeholder)
            slice = new_slice(&annotation, track, NULL, duration->start, duration->start + 1);
        recording_keep_event(decoder->recording, QUOTA_DURATIONS,
                             new_async_pair(&annotation, track, duration->start), weight);
    }
    if (duration->placeholder && !recording_live(decoder->recording))
        timeline_event_fill_placeholder(duration->placeholder, timeline_event_ref(slice));
    if (slice)
        recording_keep_event(decoder->recording, QUOTA_DURATIONS, slice, weight);
}

static G_GNUC_NO_INLINE void close_gap(struct durations *durations, uint32_t index)
{
    const struct duration ended = durations->open[index];

    timeline_event_unref(ended.placeholder);
    if (ended.body_size > 0)
        g_byte_array_remove_range(durations->bodies, ended.body_at, ended.body_size);
    for (uint32_t i = index; i < durations->count; i++) {
        durations->open[i] = durations->open[i + 1];
        durations->open[i].body_at -= ended.body_size;
    }
}

/* If `last_body` is NULL, the duration is unfinished. */
static void finish(struct decoder *decoder, uint32_t index, const struct fxt_bytes *last_body)
{
    struct recording *recording = decoder->recording;
    struct track *track = decoder->stack.track;
    struct durations *durations = durations_of(track);
    const struct duration *duration = &durations->open[index];
    struct label *label = labels_find(labels_of(recording), key_label(duration->key));

    if (G_LIKELY(label)) {
        const uint64_t weight = label_weight(label, track->time - duration->start);
        if (duration->placeholder || quotas_admit(decoder->quotas, QUOTA_DURATIONS, weight))
            keep(decoder, index, label, last_body, weight);
    }
    if (G_UNLIKELY(index + 1 < durations->count) && nests_here(track, duration))
        for (uint32_t inner = index + 1; inner < durations->count; inner++)
            durations->open[inner].is_detached = true;
    if (index < --durations->count || duration->placeholder || duration->body_size > 0)
        close_gap(durations, index);
}

void durations_end(struct decoder *decoder, uint64_t key, struct fxt_bytes body)
{
    struct durations *durations = durations_of(decoder->stack.track);

    if (G_UNLIKELY(!durations))
        return;
    if (G_UNLIKELY(durations->past_limit > 0)) {
        durations->past_limit--;
        return;
    }
    for (uint32_t index = durations->count; index-- > 0;) {
        if (key_hash(durations->open[index].key) == key_hash(key)) {
            finish(decoder, index, &body);
            return;
        }
    }
}

static void on_duration_end(struct decoder *decoder, const struct event *event)
{
    durations_end(decoder, event->value, (struct fxt_bytes){0});
}

/* Whether the innermost duration may simply be forgotten, as nearly all of a long run's are. */
static inline bool ends_unkept(const struct decoder *decoder, struct labels *labels,
                               const struct track *track, uint64_t key)
{
    const struct durations *durations = durations_of(track);

    if (G_UNLIKELY(!durations || durations->count == 0 || durations->past_limit > 0))
        return false;
    const struct duration *innermost = &durations->open[durations->count - 1];
    const struct label *label = labels_find(labels, key_label(key));
    return innermost->key == key && !innermost->placeholder && label &&
           !label_has_priority(label) &&
           quotas_would_refuse(decoder->quotas, QUOTA_DURATIONS, track->time - innermost->start);
}

const struct slot *durations_run(struct decoder *decoder, uint8_t generation,
                                 const struct slot *slot, const struct slot *last)
{
    const uint64_t begin_tag = slot_word(EVENT_DURATION_BEGIN, 0) | (uint64_t)generation
                                                                        << SLOT_GENERATION_SHIFT;
    const uint64_t is_end = slot_word(EVENT_DURATION_END - EVENT_DURATION_BEGIN, 0);
    const struct time_piece window = decoder->window;
    struct track *track = decoder->stack.track;
    struct labels *labels = labels_of(decoder->recording);
    uint64_t left_out = 0;

    for (; slot < last; slot++) {
        /* Pairs with the release in slot_commit. */
        const uint64_t word = atomic_load_explicit(&slot->word, memory_order_acquire) - begin_tag;
        const uint64_t ticks =
            atomic_load_explicit(&slot->data, memory_order_relaxed) - window.first;
        if (word & ~(is_end | KEY_MASK) || ticks >= window.span)
            break;
        __builtin_prefetch(slot + 32);
        track->time = next_time(track->time, time_piece_at(&window, ticks));
        if (word < is_end) {
            begin(decoder, word, (struct fxt_bytes){0});
        } else if (G_LIKELY(ends_unkept(decoder, labels, track, word - is_end))) {
            struct durations *durations = durations_of(track);
            const struct duration *ended = &durations->open[--durations->count];
            if (ended->body_size > 0)
                g_byte_array_set_size(durations->bodies, ended->body_at);
            left_out++;
        } else {
            durations_end(decoder, word - is_end, (struct fxt_bytes){0});
        }
    }
    quotas_leave_out(decoder->quotas, QUOTA_DURATIONS, left_out);
    return slot;
}

void durations_cut(struct decoder *decoder, uint32_t index)
{
    finish(decoder, index, NULL);
}

/* Ends the `count` innermost durations. The calls deeper than `depth` are over as well, and those
 * inside each duration are ended first, so that it nests. */
static void cut_innermost(struct decoder *decoder, uint64_t count, uint64_t depth,
                          uint16_t call_flags)
{
    struct track *track = decoder->stack.track;
    struct durations *durations = durations_of(track);

    if (!durations)
        return;
    const uint64_t unknown = MIN(count, durations->past_limit);
    durations->past_limit -= unknown;
    for (count -= unknown; count > 0 && durations->count > 0; count--) {
        const struct duration *innermost = &durations->open[durations->count - 1];
        if (innermost->depth >= depth && may_still_nest(track, innermost))
            call_stack_unwind_to(&decoder->stack, innermost->depth, call_flags);
        durations_cut(decoder, durations->count - 1);
    }
}

static void on_durations_cut(struct decoder *decoder, const struct event *event)
{
    uint32_t depth;

    if (event_payload(decoder, event, &depth, sizeof depth))
        cut_innermost(decoder, event->value, depth, 0);
}

void durations_and_calls_end(struct decoder *decoder, uint16_t call_flags)
{
    struct track *track = decoder->stack.track;

    cut_innermost(decoder, UINT64_MAX, 0, call_flags);
    call_stack_unwind_to(&decoder->stack, 0, call_flags);
    g_clear_pointer(&track->families[FAMILY_DURATIONS], durations_free);
}

struct enclosure durations_enclosure(struct decoder *decoder)
{
    struct track *track = decoder->stack.track;
    const size_t depth = track_depth(track);

    for (uint32_t index = durations_of(track) ? durations_of(track)->count : 0; index-- > 0;) {
        struct duration *duration = &durations_of(track)->open[index];
        if (!nests_here(track, duration))
            continue;
        if (is_too_deep(track, index))
            return (struct enclosure){0};
        if (!duration->placeholder)
            duration->placeholder = timeline_event_new_placeholder(track);
        return (struct enclosure){duration->start, timeline_event_ref(duration->placeholder)};
    }
    return (struct enclosure){depth > 0 && depth <= MAX_TIMELINE_DEPTH ? track->top->start : 0};
}

const struct event_family DURATION_FAMILY = {
    .handlers =
        {
            [EVENT_DURATION_BEGIN] = on_duration_begin,
            [EVENT_DURATION_END] = on_duration_end,
            [EVENT_DURATIONS_CUT] = on_durations_cut,
            [EVENT_OPEN_SPANS] = on_open_spans,
        },
    .track_destroy = durations_free,
};
