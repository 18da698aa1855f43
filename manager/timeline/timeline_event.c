#include "manager/timeline/timeline_event.h"

/* A long event counts as several, so that the budget bounds memory too. */
enum { BYTES_FOR_AN_EVENT = 1024 };

/* The bytes that a record or an argument points to, and that the event must own. */
struct borrowed {
    const void **data;
    size_t size;
};

static struct borrowed borrowed_by_record(struct fxt_record *record)
{
    if (record->kind == FXT_LOG)
        return (struct borrowed){(const void **)&record->message.text, record->message.length};
    if (record->kind == FXT_BLOB || record->kind == FXT_LARGE_BLOB)
        return (struct borrowed){&record->blob.payload.data, record->blob.payload.size};
    return (struct borrowed){0};
}

static struct borrowed borrowed_by_argument(struct fxt_argument *argument)
{
    if (argument->type == FXT_ARGUMENT_STRING)
        return (struct borrowed){(const void **)&argument->string.text, argument->string.length};
    if (argument->type == FXT_ARGUMENT_BLOB)
        return (struct borrowed){&argument->blob.data, argument->blob.size};
    return (struct borrowed){0};
}

static char *take_copy(struct borrowed borrowed, char *room)
{
    if (borrowed.size > 0) {
        const void *original;
        memcpy(&original, borrowed.data, sizeof original);
        memcpy(room, original, borrowed.size);
        memcpy(borrowed.data, &room, sizeof room);
    }
    return room + borrowed.size;
}

static struct borrowed name_if(bool is_copied, struct fxt_string *name)
{
    return (struct borrowed){(const void **)&name->text, is_copied ? name->length : 0};
}

static struct timeline_event *create(struct track *track, struct call_ref *inside,
                                     const struct fxt_record *record, bool with_names)
{
    const unsigned count = record->argument_count;
    struct fxt_record copy = *record;
    size_t size = borrowed_by_record(&copy).size + name_if(with_names, &copy.name).size;

    for (unsigned i = 0; i < count; i++) {
        struct fxt_argument argument = record->arguments[i];
        size += sizeof argument + borrowed_by_argument(&argument).size +
                name_if(with_names, &argument.name).size;
    }
    struct timeline_event *event = g_atomic_rc_box_alloc(sizeof *event + size);
    *event = (struct timeline_event){track_ref(track), inside, .record = copy};
    event->record.thread = (struct fxt_thread){track->process->pid, track->tid};
    event->record.arguments = event->arguments;
    event->extra_cost = (uint32_t)(size / BYTES_FOR_AN_EVENT);
    char *room = take_copy(borrowed_by_record(&event->record), (char *)&event->arguments[count]);
    room = take_copy(name_if(with_names, &event->record.name), room);
    for (unsigned i = 0; i < count; i++) {
        event->arguments[i] = record->arguments[i];
        room = take_copy(borrowed_by_argument(&event->arguments[i]), room);
        room = take_copy(name_if(with_names, &event->arguments[i].name), room);
    }
    return event;
}

struct timeline_event *timeline_event_new(struct track *track, const struct fxt_record *record)
{
    return create(track, call_ref_innermost(track), record, false);
}

struct timeline_event *timeline_event_new_copy(struct track *track, struct call_ref *inside,
                                               const struct fxt_record *record)
{
    return create(track, inside, record, true);
}

void timeline_event_add_dependent(struct timeline_event *event, struct timeline_event *dependent)
{
    timeline_event_fill_placeholder(event, dependent);
    event->extra_cost += 1 + dependent->extra_cost;
}

/* It counts as one event from the start, since what a kept event costs must not change. */
struct timeline_event *timeline_event_new_placeholder(struct track *track)
{
    struct timeline_event *placeholder = create(track, NULL, &(struct fxt_record){0}, false);

    placeholder->written = true;
    return placeholder;
}

void timeline_event_fill_placeholder(struct timeline_event *placeholder,
                                     struct timeline_event *slice)
{
    if (!placeholder->dependents)
        placeholder->dependents = g_ptr_array_new_full(1, timeline_event_unref);
    g_ptr_array_add(placeholder->dependents, slice);
}

struct timeline_event *timeline_event_new_slice(struct track *track, const char *category,
                                                const char *name, uint64_t start, uint64_t end,
                                                const struct fxt_argument *arguments,
                                                unsigned argument_count)
{
    return timeline_event_new(track, &(struct fxt_record){
                                         .kind = FXT_EVENT,
                                         .time = start,
                                         .category = fxt_string(category),
                                         .name = fxt_string(name),
                                         .arguments = arguments,
                                         .argument_count = argument_count,
                                         .event = {.type = FXT_EVENT_COMPLETE, .end_time = end},
                                     });
}

struct timeline_event *timeline_event_ref(struct timeline_event *event)
{
    return g_atomic_rc_box_acquire(event);
}

static void timeline_event_clear(void *pointer)
{
    struct timeline_event *event = pointer;

    timeline_event_unref(event->cause);
    g_clear_pointer(&event->dependents, g_ptr_array_unref);
    call_ref_release(event->inside);
    track_unref(event->track);
}

void timeline_event_unref(void *event)
{
    if (event)
        g_atomic_rc_box_release_full(event, timeline_event_clear);
}

uint64_t timeline_event_end(const struct timeline_event *event)
{
    const struct fxt_record *record = &event->record;
    bool is_slice = record->kind == FXT_EVENT && record->event.type == FXT_EVENT_COMPLETE;

    return is_slice ? record->event.end_time : record->time;
}
