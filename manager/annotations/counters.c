#include "manager/annotations/counters.h"

#include "base/hash.h"
#include "manager/timeline/series.h"
#include "manager/util/locked.h"

enum { MAX_SERIES = 10000, POINTS_IN_A_SPAN = 3 };

#define SIGN_BIT (UINT64_C(1) << 63)

struct counter {
    struct timeline_event *model; /* a sample of it, with one argument */
    struct series series;
};

struct counters {
    GMutex lock;
    GHashTable *all; /* by their identity */
    GString *identity;
    uint64_t spans;
};

static void counter_free(void *pointer)
{
    struct counter *counter = pointer;

    timeline_event_unref(counter->model);
    series_clear(&counter->series);
    g_free(counter);
}

static void identity_free(void *identity)
{
    g_string_free(identity, true);
}

static struct counters *counters_of(const struct recording *recording)
{
    return recording_family(recording, FAMILY_COUNTERS);
}

static void *counters_new(struct recording *recording)
{
    (void)recording;
    struct counters *counters = g_new0(struct counters, 1);

    counters->all = g_hash_table_new_full((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal,
                                          identity_free, counter_free);
    counters->identity = g_string_new(NULL);
    return counters;
}

static void counters_free(void *state)
{
    struct counters *counters = state;

    g_hash_table_unref(counters->all);
    identity_free(counters->identity);
    g_free(counters);
}

/* A series compares its values as unsigned; these two map the others to that order and back. */
static uint64_t to_ordered(enum fxt_argument_type type, uint64_t bits)
{
    if (type == FXT_ARGUMENT_DOUBLE)
        return ordered_from_double_bits(bits);
    return type == FXT_ARGUMENT_UINT32 || type == FXT_ARGUMENT_UINT64 ? bits : bits ^ SIGN_BIT;
}

static uint64_t from_ordered(enum fxt_argument_type type, uint64_t value)
{
    if (type == FXT_ARGUMENT_DOUBLE)
        return ordered_to_double_bits(value);
    return type == FXT_ARGUMENT_UINT32 || type == FXT_ARGUMENT_UINT64 ? value : value ^ SIGN_BIT;
}

/* False if no series can be thinned any more. */
static bool thin_longest(struct counters *counters)
{
    struct series *longest = NULL;
    GHashTableIter all;
    void *next;

    for (g_hash_table_iter_init(&all, counters->all); g_hash_table_iter_next(&all, NULL, &next);) {
        struct series *series = &((struct counter *)next)->series;
        if (!longest || series->closed->len > longest->closed->len)
            longest = series;
    }
    const guint before = longest ? longest->closed->len : 0;
    if (before < 2)
        return false;
    series_thin(longest, before - before / 4);
    counters->spans -= before - longest->closed->len;
    return true;
}

/* Each series may keep a few spans, or thinning would take up all the time. */
static void apply(struct process_state *process, const struct ordered_event *ordered)
{
    struct counters *counters = counters_of(process->recording);
    const uint64_t room =
        recording_quotas(process->recording)->of[QUOTA_COUNTERS].room / POINTS_IN_A_SPAN;
    struct series *series = &((struct counter *)ordered->pointer)->series;
    LOCKED(&counters->lock);
    const guint before = series->closed->len, count = g_hash_table_size(counters->all);

    series_add(series, ordered->time, ordered->words[0]);
    counters->spans += series->closed->len - before;
    while (counters->spans + count > MAX(room, UINT64_C(8) * count) && thin_longest(counters))
        continue;
}

/* `sample` has one argument. NULL if there is no room for another series. */
static struct counter *find_counter(struct counters *counters, struct track *track,
                                    const struct fxt_record *sample)
{
    const struct fxt_argument *argument = sample->arguments;
    const uint64_t numbers[] = {track->process->provider_id, (uintptr_t)sample->category.text,
                                sample->event.id, argument->type, sample->name.length};
    GString *identity = g_string_truncate(counters->identity, 0);

    g_string_append_len(identity, (const char *)numbers, sizeof numbers);
    g_string_append_len(identity, sample->name.text, (gssize)sample->name.length);
    g_string_append_len(identity, argument->name.text, (gssize)argument->name.length);
    struct counter *counter = g_hash_table_lookup(counters->all, identity);
    if (counter || g_hash_table_size(counters->all) == MAX_SERIES)
        return counter;
    counter = g_new(struct counter, 1);
    counter->model = timeline_event_new_copy(track, NULL, sample);
    series_init(&counter->series, SIZE_MAX);
    g_hash_table_insert(counters->all, g_string_new_len(identity->str, (gssize)identity->len),
                        counter);
    return counter;
}

static void add_sample(struct decoder *decoder, const struct event *event,
                       const struct fxt_record *sample)
{
    struct recording *recording = decoder->recording;

    if (recording_live(recording)) {
        recording_keep_event(recording, QUOTA_COUNTERS,
                             timeline_event_new_copy(decoder->stack.track, NULL, sample), 0);
        return;
    }
    LOCKED(&counters_of(recording)->lock);
    struct counter *counter = find_counter(counters_of(recording), decoder->stack.track, sample);
    if (!counter) {
        recording_note(recording, "samples were left out: there are more than 10000 counters", 1);
        return;
    }
    struct ordered_event *ordered = decoder_add_ordered(decoder, event);
    ordered->apply = apply;
    ordered->pointer = counter;
    ordered->words[0] = to_ordered(sample->arguments->type, sample->arguments->unsigned_value);
}

/* Perfetto takes any argument but a number for an error. */
void counters_add(struct decoder *decoder, const struct event *event,
                  const struct annotation *annotation)
{
    struct fxt_record sample = annotation_record(annotation, FXT_EVENT_COUNTER, event->time);

    for (unsigned i = 0; i < annotation->count; i++) {
        struct fxt_argument argument = annotation->arguments[i];
        if (argument.type == FXT_ARGUMENT_BOOL)
            argument.type = FXT_ARGUMENT_UINT32;
        sample.arguments = &argument;
        sample.argument_count = 1;
        if (argument.type >= FXT_ARGUMENT_INT32 && argument.type <= FXT_ARGUMENT_DOUBLE)
            add_sample(decoder, event, &sample);
    }
}

/* Should the points still be too many, each series keeps its extremes and its last. */
static void keep_points(struct recording *recording, const struct counter *counter)
{
    g_autoptr(GArray) array = series_points(&counter->series);
    const struct counter_point *points = (const struct counter_point *)array->data;
    guint least = 0, greatest = 0;

    for (guint i = 0; i < array->len; i++) {
        least = points[i].value < points[least].value ? i : least;
        greatest = points[i].value > points[greatest].value ? i : greatest;
    }
    for (guint i = 0; i < array->len; i++) {
        struct timeline_event *event =
            timeline_event_new_copy(counter->model->track, NULL, &counter->model->record);
        event->record.time = points[i].time;
        event->arguments->unsigned_value = from_ordered(event->arguments->type, points[i].value);
        recording_keep_event(recording, QUOTA_COUNTERS, event,
                             i == least || i == greatest || i + 1 == array->len
                                 ? INT64_MAX
                                 : hash_32(points[i].time));
    }
}

static void counters_flush(struct recording *recording)
{
    struct counters *counters = counters_of(recording);
    LOCKED(&counters->lock);
    bool was_thinned = false;
    GHashTableIter all;
    void *counter;

    for (g_hash_table_iter_init(&all, counters->all); g_hash_table_iter_next(&all, NULL, &counter);
         g_hash_table_iter_remove(&all)) {
        was_thinned |= ((struct counter *)counter)->series.span_bits > 0;
        keep_points(recording, counter);
    }
    if (was_thinned)
        recording_note(recording, "the program's counters are thinned to their minima and maxima",
                       0);
}

const struct event_family COUNTER_FAMILY = {
    .create = counters_new,
    .destroy = counters_free,
    .flush = counters_flush,
};
