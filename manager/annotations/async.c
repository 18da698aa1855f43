#include "manager/annotations/async.h"

#include "manager/annotations/pending_annotations.h"
#include "manager/util/locked.h"

enum { MAX_INSTANTS = 1000 };

struct async {
    GMutex lock;
    struct pending_annotations open; /* of struct operation */
};

struct operation {
    struct label *label;
    GPtrArray *events; /* the beginning, then the instants */
};

static struct async *async_of(const struct recording *recording)
{
    return recording_family(recording, FAMILY_ASYNC);
}

static void *async_new(struct recording *recording)
{
    (void)recording;
    struct async *async = g_new0(struct async, 1);

    pending_init(&async->open);
    return async;
}

static void operation_free(struct operation *operation)
{
    g_ptr_array_unref(operation->events);
    g_free(operation);
}

static void async_free(void *state)
{
    struct async *async = state;

    for (struct operation *operation; (operation = pending_pop_oldest(&async->open));)
        operation_free(operation);
    pending_clear(&async->open);
    g_free(async);
}

static const struct timeline_event *beginning_of(const struct operation *operation)
{
    return operation->events->pdata[0];
}

/* Each thread's times are nudged to keep them increasing, so two threads' may cross. */
static void add_later(struct operation *operation, struct timeline_event *event)
{
    const struct timeline_event *last = operation->events->pdata[operation->events->len - 1];

    event->record.time = next_time(last->record.time, event->record.time);
    g_ptr_array_add(operation->events, event);
}

/* Perfetto matches the two by name as well as id, so the end borrows the name of the beginning. */
static void conclude(struct recording *recording, struct operation *operation,
                     struct timeline_event *end)
{
    const struct fxt_record *first = &beginning_of(operation)->record;

    add_later(operation, timeline_event_ref(end));
    end->record.name = first->name;
    for (guint i = 0; i + 1 < operation->events->len; i++)
        timeline_event_add_dependent(end, timeline_event_ref(operation->events->pdata[i]));
    recording_keep_event(recording, QUOTA_ASYNC, end,
                         label_weight(operation->label, end->record.time - first->time));
    operation_free(operation);
}

static void give_up(struct recording *recording, struct operation *operation, uint64_t time)
{
    const struct timeline_event *first = beginning_of(operation);
    struct annotation annotation;

    annotation_init(&annotation, operation->label);
    annotation.id = first->record.event.id;
    annotation_add_flag(&annotation, "unfinished");
    const struct fxt_record record = annotation_record(&annotation, FXT_EVENT_ASYNC_END, time);
    conclude(recording, operation, timeline_event_new_copy(first->track, NULL, &record));
}

static void begin(struct recording *recording, struct label *label, struct timeline_event *event)
{
    struct operation *operation = g_new(struct operation, 1);

    *operation = (struct operation){label, g_ptr_array_new_with_free_func(timeline_event_unref)};
    g_ptr_array_add(operation->events, event);
    if ((operation = pending_push(&async_of(recording)->open, event, operation)))
        give_up(recording, operation, event->record.time);
}

static void apply(struct process_state *process, const struct ordered_event *ordered)
{
    struct recording *recording = process->recording;
    struct label *label = labels_find(labels_of(recording), (uint32_t)ordered->words[0]);
    struct timeline_event *event = ordered->pointer;
    struct pending_annotations *open = &async_of(recording)->open;
    LOCKED(&async_of(recording)->lock);
    struct operation *operation = pending_peek(open, event);

    if (event->record.event.type == FXT_EVENT_ASYNC_BEGIN) {
        begin(recording, label, event);
    } else if (operation && event->record.event.type == FXT_EVENT_ASYNC_END) {
        conclude(recording, pending_pop(open, event), event);
    } else if (operation && operation->events->len <= MAX_INSTANTS) {
        add_later(operation, event);
    } else {
        /* An end whose beginning was never seen is shown as an instant. */
        event->record.event.type = FXT_EVENT_ASYNC_INSTANT;
        recording_keep_event(recording, QUOTA_ASYNC, event, label_weight(label, 0));
    }
}

void async_add(struct decoder *decoder, const struct event *event, enum annotation_kind kind,
               const struct annotation *annotation)
{
    const struct fxt_record record = annotation_record(
        annotation, FXT_EVENT_ASYNC_BEGIN + (kind - ANNOTATION_ASYNC_BEGIN), event->time);
    struct ordered_event *ordered = decoder_add_ordered(decoder, event);

    ordered->apply = apply;
    ordered->words[0] = annotation->label->id;
    ordered->pointer = timeline_event_new_copy(decoder->stack.track, NULL, &record);
}

/* Ends the operations that are still open, as unfinished. */
static void async_flush(struct recording *recording)
{
    const uint64_t now = recording_end_time(recording);
    LOCKED(&async_of(recording)->lock);

    for (struct operation *operation; (operation = pending_pop_oldest(&async_of(recording)->open));)
        give_up(recording, operation, now);
}

const struct event_family ASYNC_FAMILY = {
    .create = async_new,
    .destroy = async_free,
    .flush = async_flush,
};
