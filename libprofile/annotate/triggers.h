/* The setting TRIGGER. In circular mode the manager reads no events, so the thread times the chosen
 * calls and durations itself. When a slow one ends, the thread writes an EVENT_SLOW_SPAN inside it,
 * ends it, and asks for a snapshot. The starts of open ones are repeated in each sub-buffer (see
 * struct open_spans). Only the writer's own thread may call these functions. */
#ifndef LIBPROFILE_ANNOTATE_TRIGGERS_H
#define LIBPROFILE_ANNOTATE_TRIGGERS_H

#include "libprofile/buffer/buffer_writer.h"

/* Starts timing the innermost call, whose entry has just been recorded. */
void trigger_time_call(struct buffer_writer *writer, uint64_t function, uint32_t trigger);

/* The slow path of trigger_ends_calls. */
bool trigger_ends_timed_calls(struct buffer_writer *writer, uint32_t depth);

/* Call this just before the calls above `depth` end. If one was slow, it ends them itself, asks for
 * a snapshot and returns true. */
static ALWAYS_INLINE bool trigger_ends_calls(struct buffer_writer *writer, uint32_t depth)
{
    return UNLIKELY(depth < writer->timed_depth) && trigger_ends_timed_calls(writer, depth);
}

/* Call this just before a timed duration ends. If it returns true the duration was slow: end it,
 * and then pass `span` to trigger_fire. */
bool trigger_check_duration(struct buffer_writer *writer, const struct duration_start *start,
                            struct slow_span *span);
/* Asks the manager for a snapshot, unless it is too soon after the last one. */
void trigger_fire(const struct slow_span *span);

#endif
