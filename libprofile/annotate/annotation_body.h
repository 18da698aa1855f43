/* Encodes an annotation's body, which is all that it carries besides its key. It is built in the
 * writer's scratch. Each time PART_BYTES are there, they are written as an EVENT_ANNOTATION_PART.
 */
#ifndef LIBPROFILE_ANNOTATE_ANNOTATION_BODY_H
#define LIBPROFILE_ANNOTATE_ANNOTATION_BODY_H

#include "libprofile/buffer/scratch.h"
#include "libprofile/fxtprof.h"
#include "libprofile/process/thread_writer.h"

struct annotation_body {
    struct buffer_writer *writer;
    uint64_t parts;
    size_t size;
    struct scratch scratch;
};

struct annotation_fields {
    enum annotation_kind kind;
    const char *name; /* NULL if the label has it */
    uint64_t id;
    const struct fxtprof_arg *args;
    size_t count;
};

/* Initializes `body` and encodes the fields into it. `writer` must be the calling thread's. Pass
 * `body` to annotation_body_release afterwards. */
void annotation_body_encode(struct annotation_body *body, struct buffer_writer *writer,
                            const struct annotation_fields *annotation);

/* Writes the event itself, with the rest of its body.  */
static inline void annotation_body_write(const struct annotation_body *body,
                                         enum annotation_kind kind, uint64_t key)
{
    writer_write(body->writer, EVENT_ANNOTATION,
                 body->parts << PARTS_SHIFT | (uint64_t)kind << KEY_BITS | key, body->scratch.bytes,
                 body->size);
}

static inline void annotation_body_release(const struct annotation_body *body)
{
    scratch_release(body->writer, body->scratch);
}

#endif
