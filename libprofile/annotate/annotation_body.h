/* Encodes what an annotation carries besides its key. It goes through a small buffer, since the
 * caller may be on a small stack; each time that fills, it is written as a part. */
#ifndef LIBPROFILE_ANNOTATE_ANNOTATION_BODY_H
#define LIBPROFILE_ANNOTATE_ANNOTATION_BODY_H

#include "libprofile/buffer/buffer_writer.h"
#include "libprofile/fxtprof.h"

struct body {
    struct recorder *recorder;
    uint64_t parts;
    size_t size;
    char bytes[PART_BYTES];
};

struct annotation {
    enum annotation_kind kind;
    const char *name; /* NULL if the label has it */
    uint64_t id;
    const struct fxtprof_arg *args;
    size_t count;
};

void body_encode(struct body *body, struct recorder *recorder, const struct annotation *annotation);

/* Writes the event itself, with the rest of its body. */
static inline void body_write(const struct body *body, enum annotation_kind kind, uint64_t key)
{
    recorder_write(body->recorder, EVENT_ANNOTATION,
                   body->parts << PARTS_SHIFT | (uint64_t)kind << KEY_BITS | key, body->bytes,
                   body->size);
}

#endif
