/* A writer's list of open durations and timed calls (struct open_spans). libprofile/annotate/
 * fills it. Both functions are for the writer's own thread. */
#ifndef LIBPROFILE_BUFFER_OPEN_SPANS_H
#define LIBPROFILE_BUFFER_OPEN_SPANS_H

#include "libprofile/buffer/pending_event.h"

/* Empties the list at a switch of fibers, since its entries belong to the fiber that is left. */
static inline void spans_forget(struct buffer_writer *writer)
{
    writer->spans.is_partial = true;
    writer->spans.duration_count = writer->spans.call_count = writer->timed_depth = 0;
}

/* Writes the list as the event that follows a context. Returns false if the sub-buffer is full. */
static inline bool spans_try_write(struct buffer_writer *writer)
{
    const struct open_spans *spans = &writer->spans;
    const size_t listed =
        spans->duration_count < MAX_OPEN_DURATIONS ? spans->duration_count : MAX_OPEN_DURATIONS;
    const struct pending_event event = {0, slot_word(EVENT_OPEN_SPANS, 0), (const char *)spans,
                                        offsetof(struct open_spans, durations) +
                                            listed * sizeof *spans->durations};

    return (!spans->has_durations && spans->call_count == 0) ||
           pending_event_try_write(writer, &event);
}

#endif
