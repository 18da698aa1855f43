#include "manager/annotations/annotation_events.h"

#include "base/hash.h"
#include "manager/annotations/async.h"
#include "manager/annotations/counters.h"
#include "manager/annotations/durations.h"
#include "manager/annotations/flows.h"

enum { MAX_PART_BYTES = 4 * MAX_BLOB_BYTES, PREVIEW_BYTES = 64 };

/* Parts are kept on a stack, since a signal handler's annotation may come between those of
 * another. */
static void on_annotation_part(struct decoder *decoder, const struct event *event)
{
    void **slot = &decoder->stack.track->families[FAMILY_ANNOTATIONS];

    if (event->size != PART_BYTES) {
        decoder->damaged_slots++;
        return;
    }
    if (!*slot)
        *slot = g_byte_array_new();
    GByteArray *parts = *slot;
    if (parts->len > MAX_PART_BYTES && event->value == 0)
        g_byte_array_set_size(parts, 0);
    if (parts->len < 2 * MAX_PART_BYTES)
        g_byte_array_append(parts, event->payload, PART_BYTES);
}

/* Multiples of the golden ratio, so whatever share is kept is spread evenly through the run. */
static uint64_t weight_of_instant(struct label *label)
{
    const uint64_t weight = label_weight(label, 0);

    return weight ? weight : hash_mix(label->uses++) >> 2;
}

/* Perfetto skips a blob record, so the instant tells of its size and its first bytes. */
static struct timeline_event *new_blob_event(struct annotation *annotation, struct track *track)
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
    struct timeline_event *instant = annotation_event(annotation, FXT_EVENT_INSTANT, track);
    timeline_event_add_dependent(
        instant,
        timeline_event_new_copy(track, NULL,
                                &(struct fxt_record){.kind = FXT_BLOB,
                                                     .name = annotation->name,
                                                     .blob = {FXT_BLOB_DATA, .payload = bytes}}));
    return instant;
}

/* Perfetto skips an object record too, so the instant repeats its contents. */
static struct timeline_event *new_object_event(struct annotation *annotation, struct track *track)
{
    struct fxt_record record = annotation_record(annotation, FXT_EVENT_INSTANT, track->time);

    record.kind = FXT_USERSPACE_OBJECT;
    record.pointer = annotation->id;
    struct timeline_event *object = timeline_event_new_copy(track, NULL, &record);
    annotation_add(annotation, (struct fxt_argument){FXT_ARGUMENT_POINTER, fxt_string("object"),
                                                     .unsigned_value = annotation->id});
    struct timeline_event *instant = annotation_event(annotation, FXT_EVENT_INSTANT, track);
    timeline_event_add_dependent(instant, object);
    return instant;
}

static struct timeline_event *new_log_event(struct annotation *annotation, struct track *track)
{
    while (annotation->name.length > 0 &&
           annotation->name.text[annotation->name.length - 1] == '\n')
        annotation->name.length--;
    struct timeline_event *instant = annotation_event(annotation, FXT_EVENT_INSTANT, track);
    instant->extra_record = EXTRA_RECORD_LOG;
    return instant;
}

static void keep_instant(struct decoder *decoder, enum annotation_kind kind,
                         struct annotation *annotation)
{
    struct track *track = decoder->stack.track;
    const uint64_t weight = weight_of_instant(annotation->label);

    if (!quotas_admit(decoder->quotas, QUOTA_INSTANTS, weight))
        return;
    struct timeline_event *instant =
        kind == ANNOTATION_BLOB     ? new_blob_event(annotation, track)
        : kind == ANNOTATION_OBJECT ? new_object_event(annotation, track)
        : kind == ANNOTATION_LOG    ? new_log_event(annotation, track)
                                    : annotation_event(annotation, FXT_EVENT_INSTANT, track);
    recording_keep_event(decoder->recording, QUOTA_INSTANTS, instant, weight);
}

/* False if the event makes no sense. */
static bool handle(struct decoder *decoder, uint64_t key, enum annotation_kind kind,
                   const struct event *event, struct fxt_bytes body)
{
    struct label *label = labels_find(labels_of(decoder->recording), key_label(key));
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
        keep_instant(decoder, kind, &annotation);
    return true;
}

static void on_annotation(struct decoder *decoder, const struct event *event)
{
    const enum annotation_kind kind = (event->value >> KEY_BITS) % (1 << ANNOTATION_KIND_BITS);
    const guint in_parts = (guint)(event->value >> PARTS_SHIFT) * PART_BYTES;
    const uint64_t key = event->value & KEY_MASK;
    GByteArray *parts = decoder->stack.track->families[FAMILY_ANNOTATIONS];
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

static void parts_free(void *parts)
{
    g_byte_array_unref(parts);
}

/* A process announces each label only once, so labels outlast a reset. */
static void keep_labels(void *labels)
{
    (void)labels;
}

const struct event_family ANNOTATION_FAMILY = {
    .handlers =
        {
            [EVENT_ANNOTATION] = on_annotation,
            [EVENT_ANNOTATION_PART] = on_annotation_part,
        },
    .create = labels_new,
    .destroy = labels_free,
    .reset = keep_labels,
    .track_destroy = parts_free,
};
