/* Perfetto takes the id of an async event as global, whatever its process and category. So each
 * operation gets a new id in the trace, and the program's becomes an argument. */
#include "manager/annotations/async.h"

#include "manager/annotations/pending_annotations.h"
#include "manager/util/locked.h"

enum { MAX_INSTANTS = 1000 };

static const char ID_ARGUMENT[] = "async_id";

struct async {
    GMutex lock;
    struct pending_annotations open; /* of struct operation */
    uint64_t last_id;
};

struct operation {
    struct label *label;
    GPtrArray *events; /* the beginning, then the instants */
    uint64_t id;       /* the trace's */
    bool shows_id;     /* the beginning has the program's among its arguments */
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

    event->record.event.id = operation->id;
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
    annotation_add_flag(&annotation, "unfinished");
    const struct fxt_record record = annotation_record(&annotation, FXT_EVENT_ASYNC_END, time);
    conclude(recording, operation, timeline_event_new_copy(first->track, NULL, &record));
}

/* One that begins inside another of the same id shares its track, and so is nested in it. */
static void begin(struct recording *recording, struct operation fresh, struct timeline_event *event,
                  const struct operation *outer)
{
    struct async *async = async_of(recording);
    struct operation *operation = g_memdup2(&fresh, sizeof fresh);

    operation->events = g_ptr_array_new_with_free_func(timeline_event_unref);
    operation->id = outer ? outer->id : ++async->last_id;
    g_ptr_array_add(operation->events, event);
    struct operation *oldest = pending_push(&async->open, event, operation);
    event->record.event.id = operation->id;
    if (oldest)
        give_up(recording, oldest, event->record.time);
}

static void apply(struct process_state *process, const struct ordered_event *ordered)
{
    struct recording *recording = process->recording;
    struct label *label = labels_find(labels_of(recording), (uint32_t)ordered->words[0]);
    const bool shows_id = ordered->words[1];
    struct timeline_event *event = ordered->pointer;
    struct async *async = async_of(recording);
    LOCKED(&async->lock);
    struct operation *operation = pending_peek(&async->open, event);

    if (event->record.event.type == FXT_EVENT_ASYNC_BEGIN) {
        begin(recording, (struct operation){label, .shows_id = shows_id}, event, operation);
    } else if (operation && event->record.event.type == FXT_EVENT_ASYNC_END) {
        /* Perfetto joins the arguments of the two ends. */
        event->record.argument_count -= shows_id && operation->shows_id;
        conclude(recording, pending_pop(&async->open, event), event);
    } else if (operation && operation->events->len <= MAX_INSTANTS) {
        add_later(operation, event);
    } else {
        /* An end whose beginning was never seen is shown as an instant. */
        event->record.event.type = FXT_EVENT_ASYNC_INSTANT;
        event->record.event.id = operation ? operation->id : ++async->last_id;
        recording_keep_event(recording, QUOTA_ASYNC, event, label_weight(label, 0));
    }
}

void async_add(struct decoder *decoder, const struct event *event, enum annotation_kind kind,
               const struct annotation *annotation)
{
    struct annotation with_id = *annotation;
    const bool shows_id = annotation_add_id(&with_id, ID_ARGUMENT);
    const struct fxt_record record = annotation_record(
        &with_id, FXT_EVENT_ASYNC_BEGIN + (kind - ANNOTATION_ASYNC_BEGIN), event->time);
    struct ordered_event *ordered = decoder_add_ordered(decoder, event);

    ordered->apply = apply;
    ordered->words[0] = annotation->label->id;
    ordered->words[1] = shows_id;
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
