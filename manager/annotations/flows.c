/* Perfetto ties a flow event to the slice that began last on its thread, even if that has ended. So
 * an end of an arrow is stamped just inside the start of the slice that it means. Where that would
 * put the two ends out of order, where there is no slice, or where the event has arguments to show,
 * it gets a slice of its own, of no length, at its true time.
 *
 * Within a process the sequencer gives the order. What is left loose there is matched with other
 * processes when the loose ends are many, and at the end. */
#include "manager/annotations/flows.h"

#include "manager/annotations/durations.h"
#include "manager/annotations/pending_annotations.h"
#include "manager/util/locked.h"

enum { MAX_LOOSE_ENDS = 1 << 16 };

static const char ID_ARGUMENT[] = "flow_id";

struct flow_point {
    struct label *label;
    struct timeline_event *own_slice;
    struct enclosure enclosure;
    bool has_arguments; /* of the program's own */
    bool wants_cause, wants_effect;
};

struct flows {
    GMutex lock;
    struct pending_annotations causes; /* the latest struct flow_point of each open flow */
    GPtrArray *loose; /* of struct flow_point: those with no cause in their process */
    uint64_t last_id;
};

static void point_clear(void *pointer)
{
    struct flow_point *point = pointer;

    timeline_event_unref(point->own_slice);
    timeline_event_unref(point->enclosure.placeholder);
}

static void point_unref(void *point)
{
    if (point)
        g_atomic_rc_box_release_full(point, point_clear);
}

static struct flows *flows_of(const struct recording *recording)
{
    return recording_family(recording, FAMILY_FLOWS);
}

static void *flows_new(struct recording *recording)
{
    (void)recording;
    struct flows *flows = g_new0(struct flows, 1);

    pending_init(&flows->causes);
    flows->loose = g_ptr_array_new_with_free_func(point_unref);
    flows->last_id = UINT64_C(1) << 62; /* clear of those that the archive makes up */
    return flows;
}

static void flows_free(void *state)
{
    struct flows *flows = state;

    for (struct flow_point *point; (point = pending_pop_oldest(&flows->causes));)
        point_unref(point);
    pending_clear(&flows->causes);
    g_ptr_array_unref(flows->loose);
    g_free(flows);
}

static const struct fxt_record *record_of(const struct flow_point *point)
{
    return &point->own_slice->record;
}

/* One end of an arrow, later than `after`. */
static struct timeline_event *new_arrow_end(const struct flow_point *point,
                                            enum fxt_event_type type, uint64_t id, uint64_t after)
{
    struct timeline_event *own = point->own_slice;
    const uint64_t start = point->enclosure.start;
    const bool is_enclosed = start > 0 && start >= after && !point->has_arguments;
    const struct fxt_argument given_id = annotation_id_argument(ID_ARGUMENT, own->record.event.id);
    struct fxt_record record = own->record;

    record.time = is_enclosed ? start + 1 : MAX(record.time, after);
    record.arguments = &given_id;
    record.argument_count = 1;
    record.event.type = type;
    record.event.id = id;
    struct timeline_event *end =
        timeline_event_new_copy(own->track, call_ref_acquire(own->inside), &record);
    if (point->enclosure.placeholder)
        timeline_event_add_dependent(end, timeline_event_ref(point->enclosure.placeholder));
    if (!is_enclosed)
        timeline_event_add_dependent(end, timeline_event_ref(own));
    return end;
}

static void join(struct recording *recording, struct flow_point *cause, struct flow_point *effect)
{
    const uint64_t from = record_of(cause)->time, to = MAX(record_of(effect)->time, from);
    const uint64_t weight = label_weight(cause->label, to - from);

    cause->wants_effect = effect->wants_cause = false;
    if (!quotas_admit(recording_quotas(recording), QUOTA_FLOWS, weight))
        return;
    const uint64_t id = ++flows_of(recording)->last_id;
    struct timeline_event *tail = new_arrow_end(cause, FXT_EVENT_FLOW_BEGIN, id, 0);
    struct timeline_event *head =
        new_arrow_end(effect, FXT_EVENT_FLOW_END, id, tail->record.time + 1);
    timeline_event_add_dependent(head, tail);
    recording_keep_event(recording, QUOTA_FLOWS, head, weight);
}

static int compare(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

static int compare_flows(const struct fxt_record *a, const struct fxt_record *b)
{
    const int order = compare((uintptr_t)a->category.text, (uintptr_t)b->category.text);

    return order ? order : compare(a->event.id, b->event.id);
}

static int by_flow_and_time(const void *left, const void *right)
{
    const struct fxt_record *a = record_of(*(struct flow_point *const *)left);
    const struct fxt_record *b = record_of(*(struct flow_point *const *)right);
    const int order = compare_flows(a, b);

    return order ? order : compare(a->time, b->time);
}

/* The causes that find no effect here go on waiting. */
static void join_processes(struct recording *recording)
{
    struct flows *flows = flows_of(recording);
    GPtrArray *points = flows->loose;

    for (const GList *link = flows->causes.by_age.head; link; link = link->next)
        g_ptr_array_add(points, g_atomic_rc_box_acquire(pending_value(link)));
    g_ptr_array_sort(points, by_flow_and_time);
    for (guint i = 1; i < points->len; i++) {
        struct flow_point *cause = points->pdata[i - 1], *effect = points->pdata[i];
        if (cause != effect && cause->wants_effect && effect->wants_cause &&
            compare_flows(record_of(cause), record_of(effect)) == 0)
            join(recording, cause, effect);
    }
    g_ptr_array_set_size(points, 0);
}

static void apply(struct process_state *process, const struct ordered_event *ordered)
{
    struct recording *recording = process->recording;
    struct flows *flows = flows_of(recording);
    struct flow_point *point = ordered->pointer;
    LOCKED(&flows->lock);
    struct flow_point *cause = pending_pop(&flows->causes, point->own_slice);

    if (cause && cause->wants_effect && point->wants_cause)
        join(recording, cause, point);
    else if (cause && cause->wants_effect)
        g_ptr_array_add(flows->loose, g_steal_pointer(&cause));
    point_unref(cause);
    if (point->wants_cause)
        g_ptr_array_add(flows->loose, g_atomic_rc_box_acquire(point));
    point_unref(point->wants_effect ? pending_push(&flows->causes, point->own_slice, point)
                                    : point);
    if (flows->loose->len >= MAX_LOOSE_ENDS)
        join_processes(recording);
}

void flows_add(struct decoder *decoder, const struct event *event, enum annotation_kind kind,
               const struct annotation *annotation)
{
    struct flow_point *point = g_atomic_rc_box_new(struct flow_point);
    struct annotation with_id = *annotation;

    annotation_add_id(&with_id, ID_ARGUMENT);
    *point = (struct flow_point){
        .label = annotation->label,
        .own_slice = annotation_event(&with_id, FXT_EVENT_COMPLETE, decoder->stack.track),
        .enclosure = durations_enclosure(decoder),
        .has_arguments = annotation->count > 0,
        .wants_cause = kind != ANNOTATION_FLOW_BEGIN,
        .wants_effect = kind != ANNOTATION_FLOW_END,
    };
    struct ordered_event *ordered = decoder_add_ordered(decoder, event);
    ordered->apply = apply;
    ordered->pointer = point;
}

static void flows_flush(struct recording *recording)
{
    LOCKED(&flows_of(recording)->lock);
    join_processes(recording);
}

const struct event_family FLOW_FAMILY = {
    .create = flows_new,
    .destroy = flows_free,
    .flush = flows_flush,
};
