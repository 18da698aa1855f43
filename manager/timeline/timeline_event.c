#include "manager/timeline/timeline_event.h"

/* Long marks count as several events, so that the budget bounds memory too. */
enum { BYTES_FOR_AN_EVENT = 1024 };

/* The bytes that a record or an argument points to, and that the mark must own. */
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

static struct mark *create(struct track *track, struct pin *inside, const struct fxt_record *record,
                           bool with_names)
{
    const unsigned count = record->argument_count;
    struct fxt_record copy = *record;
    size_t size = borrowed_by_record(&copy).size + name_if(with_names, &copy.name).size;

    for (unsigned i = 0; i < count; i++) {
        struct fxt_argument argument = record->arguments[i];
        size += sizeof argument + borrowed_by_argument(&argument).size +
                name_if(with_names, &argument.name).size;
    }
    struct mark *mark = g_atomic_rc_box_alloc(sizeof *mark + size);
    *mark = (struct mark){track_ref(track), inside, .record = copy};
    mark->record.thread = (struct fxt_thread){track->process->pid, track->tid};
    mark->record.arguments = mark->arguments;
    mark->surcharge = (uint32_t)(size / BYTES_FOR_AN_EVENT);
    char *room = take_copy(borrowed_by_record(&mark->record), (char *)&mark->arguments[count]);
    room = take_copy(name_if(with_names, &mark->record.name), room);
    for (unsigned i = 0; i < count; i++) {
        mark->arguments[i] = record->arguments[i];
        room = take_copy(borrowed_by_argument(&mark->arguments[i]), room);
        room = take_copy(name_if(with_names, &mark->arguments[i].name), room);
    }
    return mark;
}

struct mark *mark_new(struct track *track, const struct fxt_record *record)
{
    return create(track, pin_open_call(track), record, false);
}

struct mark *mark_new_copy(struct track *track, struct pin *inside, const struct fxt_record *record)
{
    return create(track, inside, record, true);
}

void mark_add_companion(struct mark *mark, struct mark *companion)
{
    mark_keep_promise(mark, companion);
    mark->surcharge += 1 + companion->surcharge;
}

/* It counts as one event from the start, since what a kept mark costs must not change. */
struct mark *mark_new_promise(struct track *track)
{
    struct mark *promise = create(track, NULL, &(struct fxt_record){0}, false);

    promise->written = true;
    return promise;
}

void mark_keep_promise(struct mark *promise, struct mark *slice)
{
    if (!promise->companions)
        promise->companions = g_ptr_array_new_full(1, mark_unref);
    g_ptr_array_add(promise->companions, slice);
}

struct mark *mark_new_slice(struct track *track, const char *category, const char *name,
                            uint64_t start, uint64_t end, const struct fxt_argument *arguments,
                            unsigned argument_count)
{
    return mark_new(track, &(struct fxt_record){
                               .kind = FXT_EVENT,
                               .time = start,
                               .category = fxt_string(category),
                               .name = fxt_string(name),
                               .arguments = arguments,
                               .argument_count = argument_count,
                               .event = {.type = FXT_EVENT_COMPLETE, .end_time = end},
                           });
}

struct mark *mark_ref(struct mark *mark)
{
    return g_atomic_rc_box_acquire(mark);
}

static void mark_clear(void *pointer)
{
    struct mark *mark = pointer;

    mark_unref(mark->cause);
    g_clear_pointer(&mark->companions, g_ptr_array_unref);
    pin_unref(mark->inside);
    track_unref(mark->track);
}

void mark_unref(void *mark)
{
    if (mark)
        g_atomic_rc_box_release_full(mark, mark_clear);
}

uint64_t mark_end(const struct mark *mark)
{
    const struct fxt_record *record = &mark->record;
    bool is_slice = record->kind == FXT_EVENT && record->event.type == FXT_EVENT_COMPLETE;

    return is_slice ? record->event.end_time : record->time;
}
