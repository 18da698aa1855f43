/* TRIGGER. The flight recorder's manager reads no events, so the thread times the chosen calls and
 * durations itself. At the end of a slow one it leaves a mark inside it, ends it, and asks for a
 * snapshot. Their starts are repeated in each sub-buffer of the ring (see struct open_spans). */
#ifndef LIBPROFILE_ANNOTATE_TRIGGERS_H
#define LIBPROFILE_ANNOTATE_TRIGGERS_H

#include "libprofile/buffer/buffer_writer.h"

/* For the innermost call, which has just been recorded. */
void trigger_time_call(struct buffer_writer *writer, uint64_t function, uint32_t trigger);

bool trigger_ends_timed_calls(struct buffer_writer *writer, uint32_t depth);

/* Just before the calls above `depth` end. If one was slow, this ends them and returns true. */
static ALWAYS_INLINE bool trigger_ends_calls(struct buffer_writer *writer, uint32_t depth)
{
    return UNLIKELY(depth < writer->timed_depth) && trigger_ends_timed_calls(writer, depth);
}

/* Just before a timed duration ends. If true, pass `span` to trigger_fire once it has. */
bool trigger_check_duration(struct buffer_writer *writer, const struct duration_start *start,
                            struct slow_span *span);
void trigger_fire(const struct slow_span *span);

#endif
