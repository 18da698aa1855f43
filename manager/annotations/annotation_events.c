#include "manager/annotations/annotation_events.h"

#include "manager/annotations/async.h"
#include "manager/annotations/counters.h"
#include "manager/annotations/durations.h"
#include "manager/annotations/flows.h"

enum { MAX_PART_BYTES = 4 * MAX_BLOB_BYTES, PREVIEW_BYTES = 64 };

/* Parts pile up as on a stack, since a signal handler's event may come between those of another. */
void on_annotation_part(struct decoder *decoder, const struct event *event)
{
    struct track *track = decoder->stack.track;

    if (event->size != PART_BYTES) {
        decoder->damaged_slots++;
        return;
    }
    if (!track->parts)
        track->parts = g_byte_array_new();
    if (track->parts->len > MAX_PART_BYTES && event->value == 0)
        g_byte_array_set_size(track->parts, 0);
    if (track->parts->len < 2 * MAX_PART_BYTES)
        g_byte_array_append(track->parts, event->payload, PART_BYTES);
}

/* Multiples of the golden ratio, so whatever share is kept is spread evenly through the run. */
static uint64_t weight_of_moment(struct label *label)
{
    const uint64_t weight = label_weight(label, 0);

    return weight ? weight : label->uses++ * UINT64_C(0x9e3779b97f4a7c15) >> 2;
}

/* Perfetto skips a blob record, so the instant tells of its size and its first bytes. */
static struct timeline_event *mark_blob(struct annotation *annotation, struct track *track)
{
    const struct fxt_argument *data = annotation->arguments;
    const struct fxt_bytes bytes = annotation->count > 0 && data->type == FXT_ARGUMENT_BLOB
                                       ? data->blob
                                       : (struct fxt_bytes){0};
    g_autoptr(GString) preview = g_string_new(NULL);

    for (size_t i = 0; i < MIN(bytes.size, PREVIEW_BYTES); i++) {
        const char byte = ((const char *)bytes.data)[i];
        if (g_ascii_isprint(byte) && byte != '\\')
            g_string_append_c(preview, byte);
        else
            g_string_append_printf(preview, "\\x%02x", (uint8_t)byte);
    }
    annotation->count = 0;
    annotation_add(annotation, (struct fxt_argument){FXT_ARGUMENT_UINT64, fxt_string("size"),
                                                     .unsigned_value = bytes.size});
    annotation_add(annotation, (struct fxt_argument){FXT_ARGUMENT_STRING, fxt_string("preview"),
                                                     .string = fxt_string(preview->str)});
    struct timeline_event *mark = annotation_event(annotation, FXT_EVENT_INSTANT, track);
    timeline_event_add_dependent(
        mark,
        timeline_event_new_copy(track, NULL,
                                &(struct fxt_record){.kind = FXT_BLOB,
                                                     .name = annotation->name,
                                                     .blob = {FXT_BLOB_DATA, .payload = bytes}}));
    return mark;
}

/* It skips an object's record too, so the instant repeats that. */
static struct timeline_event *mark_object(struct annotation *annotation, struct track *track)
{
    struct fxt_record record = annotation_record(annotation, FXT_EVENT_INSTANT, track->time);

    record.kind = FXT_USERSPACE_OBJECT;
    record.pointer = annotation->id;
    struct timeline_event *object = timeline_event_new_copy(track, NULL, &record);
    annotation_add(annotation, (struct fxt_argument){FXT_ARGUMENT_POINTER, fxt_string("object"),
                                                     .unsigned_value = annotation->id});
    struct timeline_event *mark = annotation_event(annotation, FXT_EVENT_INSTANT, track);
    timeline_event_add_dependent(mark, object);
    return mark;
}

static struct timeline_event *mark_message(struct annotation *annotation, struct track *track)
{
    while (annotation->name.length > 0 &&
           annotation->name.text[annotation->name.length - 1] == '\n')
        annotation->name.length--;
    struct timeline_event *mark = annotation_event(annotation, FXT_EVENT_INSTANT, track);
    mark->extra_record = EXTRA_RECORD_LOG;
    return mark;
}

static void keep_moment(struct decoder *decoder, enum annotation_kind kind,
                        struct annotation *annotation)
{
    struct track *track = decoder->stack.track;
    const uint64_t weight = weight_of_moment(annotation->label);

    if (!quotas_admit(decoder->recording->quotas, QUOTA_MOMENTS, weight))
        return;
    struct timeline_event *mark = kind == ANNOTATION_BLOB     ? mark_blob(annotation, track)
                                  : kind == ANNOTATION_OBJECT ? mark_object(annotation, track)
                                  : kind == ANNOTATION_LOG
                                      ? mark_message(annotation, track)
                                      : annotation_event(annotation, FXT_EVENT_INSTANT, track);
    recording_keep_event(decoder->recording, QUOTA_MOMENTS, mark, weight);
}

/* False if the event makes no sense. */
static bool handle(struct decoder *decoder, uint64_t key, enum annotation_kind kind,
                   const struct event *event, struct fxt_bytes body)
{
    struct label *label = labels_find(decoder->recording->labels, key_label(key));
    struct annotation annotation;

    if (!label || kind > ANNOTATION_LOG)
        return false;
    annotation_init(&annotation, label);
    if (kind == ANNOTATION_BEGIN)
        durations_begin(decoder, key, body);
    else if (kind == ANNOTATION_END)
        durations_end(decoder, key, body);
    else if (!annotation_read(&annotation, body))
        return false;
    else if (kind == ANNOTATION_COUNTER)
        counters_add(decoder, event, &annotation);
    else if (kind >= ANNOTATION_ASYNC_BEGIN && kind <= ANNOTATION_ASYNC_END)
        async_add(decoder, event, kind, &annotation);
    else if (kind >= ANNOTATION_FLOW_BEGIN && kind <= ANNOTATION_FLOW_END)
        flows_add(decoder, event, kind, &annotation);
    else
        keep_moment(decoder, kind, &annotation);
    return true;
}

void on_annotation(struct decoder *decoder, const struct event *event)
{
    const enum annotation_kind kind = (event->value >> KEY_BITS) % (1 << ANNOTATION_KIND_BITS);
    const guint in_parts = (guint)(event->value >> PARTS_SHIFT) * PART_BYTES;
    const uint64_t key = event->value & KEY_MASK;
    GByteArray *parts = decoder->stack.track->parts;
    struct fxt_bytes body = {event->payload, event->size};

    if (in_parts == 0) {
        decoder->damaged_slots += !handle(decoder, key, kind, event, body);
        return;
    }
    /* Its first parts may have been dropped, or lie before the start of a ring. */
    const bool is_whole = parts && parts->len >= in_parts;
    const guint before = is_whole ? parts->len - in_parts : 0;
    if (is_whole) {
        g_byte_array_append(parts, event->payload, (guint)event->size);
        handle(decoder, key, kind, event,
               (struct fxt_bytes){parts->data + before, parts->len - before});
    } else if (kind == ANNOTATION_BEGIN || kind == ANNOTATION_END) {
        handle(decoder, key, kind, event, (struct fxt_bytes){0});
    }
    if (parts)
        g_byte_array_set_size(parts, before);
}
