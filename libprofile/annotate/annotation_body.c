#include "libprofile/annotate/annotation_body.h"

#include <string.h>

#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"

_Static_assert((int)PART_BYTES <= SCRATCH_BYTES, "a part is built in a block of scratch");

static NOINLINE void add_in_parts(struct annotation_body *body, const char *bytes, size_t size)
{
    for (size_t room; size > (room = PART_BYTES - body->size); bytes += room, size -= room) {
        memcpy((char *)body->scratch.bytes + body->size, bytes, room);
        writer_write(body->writer, EVENT_ANNOTATION_PART, body->parts++, body->scratch.bytes,
                     PART_BYTES);
        body->size = 0;
    }
    memcpy((char *)body->scratch.bytes + body->size, bytes, size);
    body->size += size;
}

static ALWAYS_INLINE void add(struct annotation_body *body, const void *bytes, size_t size)
{
    if (UNLIKELY(size > PART_BYTES - body->size)) {
        add_in_parts(body, bytes, size);
    } else if (size > 0) {
        memcpy((char *)body->scratch.bytes + body->size, bytes, size);
        body->size += size;
    }
}

static void add_item(struct annotation_body *body, uint64_t type, const char *name, uint64_t value)
{
    const uint8_t head[] = {(uint8_t)type, (uint8_t)(name ? strnlen(name, MAX_NAME_BYTES) : 0)};

    add(body, head, sizeof head);
    if (name)
        add(body, name, head[1]);
    add(body, &value, sizeof value);
}

static void report_truncation(void)
{
    static atomic_bool was_said;

    if (!atomic_exchange(&was_said, true))
        process_add_diagnostic(
            "some annotations were cut: the strings and blobs of one may take 30,000 "
            "bytes, and an attached blob 1 MiB",
            0);
}

/* `room` is how many bytes of strings and blobs may still be added. Returns what is left of it. */
static size_t add_argument(struct annotation_body *body, const struct fxtprof_arg *arg, size_t room)
{
    size_t size = arg->data ? arg->bits : 0;

    if (arg->type > FXTPROF_TYPE_BLOB_)
        return room;
    if (!item_has_bytes(arg->type)) {
        add_item(body, arg->type, arg->name, arg->bits);
        return room;
    }
    if (arg->data && arg->type == ITEM_STRING && size == FXTPROF_TERMINATED_)
        size = strnlen(arg->data, room + 1);
    if (size > room) {
        report_truncation();
        size = room;
    }
    add_item(body, arg->type, arg->name, size);
    if (arg->data)
        add(body, arg->data, size);
    return room - size;
}

void annotation_body_encode(struct annotation_body *body, struct buffer_writer *writer,
                            const struct annotation_fields *annotation)
{
    size_t room = annotation->kind == ANNOTATION_BLOB ? MAX_BLOB_BYTES : MAX_ARGUMENT_BYTES;

    body->writer = writer;
    body->scratch = scratch_take(writer);
    body->parts = body->size = 0;
    if (annotation->id)
        add_item(body, ITEM_ID, NULL, annotation->id);
    if (annotation->name) {
        const size_t size =
            strnlen(annotation->name,
                    annotation->kind == ANNOTATION_LOG ? MAX_MESSAGE_BYTES : MAX_NAME_BYTES);
        add_item(body, ITEM_EVENT_NAME, NULL, size);
        add(body, annotation->name, size);
    }
    for (size_t i = 0; i < annotation->count && i < MAX_ARGUMENTS; i++)
        room = add_argument(body, &annotation->args[i], room);
}
