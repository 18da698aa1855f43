#include "libprofile/annotate/durations.h"

#include <string.h>

#include "libprofile/annotate/annotation_body.h"
#include "libprofile/annotate/site_state.h"
#include "libprofile/annotate/triggers.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/clock.h"

/* Returns the event's ticks, or ticks from just after them. */
static ALWAYS_INLINE uint64_t write_bare(struct buffer_writer *writer, enum event_kind kind,
                                         uint64_t key)
{
    if (LIKELY(tick_source == TICKS_CYCLES)) {
        const uint64_t ticks = cycles_now();
        if (LIKELY(writer_try_write(writer, writer->buffer, ticks, slot_word(kind, 0) | key)))
            return ticks;
    }
    writer_write(writer, kind, key, NULL, 0);
    return ticks_now();
}

/* As on the shadow stack, the event comes first and the entry is claimed before it is filled. */
static ALWAYS_INLINE void push_duration(struct buffer_writer *writer, uint64_t state,
                                        uint64_t ticks, const char *body, size_t size)
{
    const uint32_t index = writer->spans.duration_count++;

    if (UNLIKELY(index >= MAX_OPEN_DURATIONS))
        return;
    struct duration_start *start = &writer->spans.durations[index];
    atomic_signal_fence(memory_order_seq_cst);
    writer->spans.has_durations = true;
    start->ticks = ticks;
    start->depth = shadow_depth(writer->buffer);
    start->trigger = site_state_trigger(state);
    start->body_size = (uint8_t)size;
    if (size > 0)
        memcpy(start->body, body, size);
    atomic_signal_fence(memory_order_seq_cst);
    start->key = site_state_key(state);
}

static NOINLINE uint64_t begin_slow(uint64_t state, const struct annotation_fields *annotation)
{
    struct buffer_writer *writer = writer_for(CATEGORY_ANY);
    struct annotation_body body;

    if (!writer)
        return 0;
    annotation_body_encode(&body, writer,
                           annotation ? annotation : &(struct annotation_fields){ANNOTATION_BEGIN});
    annotation_body_write(&body, ANNOTATION_BEGIN, site_state_key(state));
    const bool fits = body.parts == 0 && body.size <= sizeof writer->spans.durations->body;
    /* Only a trigger needs the start time, so the clock is not read again without one. */
    push_duration(writer, state, site_state_trigger(state) ? ticks_now() : 0, body.scratch.bytes,
                  fits ? body.size : 0);
    annotation_body_release(&body);
    return state;
}

uint64_t duration_begin(uint64_t state, const struct annotation_fields *annotation)
{
    struct buffer_writer *writer = this_writer;

    if (UNLIKELY(annotation || !writer_is_ready(writer) || !writer->config.categories))
        return begin_slow(state, annotation);
    push_duration(writer, state, write_bare(writer, EVENT_DURATION_BEGIN, site_state_key(state)),
                  NULL, 0);
    return state;
}

/* Finds the innermost open duration of that name. While the site is off, a name that is not a
 * literal is unknown, so the label alone must match. */
static struct duration_start *find(struct open_spans *spans, uint64_t state)
{
    const uint64_t key = site_state_key(state);

    for (uint32_t i = spans->duration_count; i-- > 0;) {
        const uint64_t open = spans->durations[i].key;
        if (key_hash(open) == key_hash(key) ||
            (!(state & SITE_ON) && key_label(open) == key_label(key)))
            return &spans->durations[i];
    }
    return NULL;
}

static ALWAYS_INLINE void pop_duration(struct open_spans *spans)
{
    if (LIKELY(spans->duration_count <= MAX_OPEN_DURATIONS))
        spans->durations[spans->duration_count - 1].key = 0;
    atomic_signal_fence(memory_order_seq_cst);
    spans->duration_count--;
}

static void remove_duration(struct open_spans *spans, struct duration_start *start)
{
    const struct duration_start *innermost = &spans->durations[spans->duration_count - 1];

    if (start < innermost)
        memmove(start, start + 1, (size_t)(innermost - start) * sizeof *start);
    pop_duration(spans);
}

static void write_end(struct buffer_writer *writer, uint64_t key,
                      const struct annotation_fields *annotation)
{
    struct annotation_body body;

    annotation_body_encode(&body, writer,
                           annotation ? annotation : &(struct annotation_fields){ANNOTATION_END});
    annotation_body_write(&body, ANNOTATION_END, key);
    annotation_body_release(&body);
}

static NOINLINE uint64_t end_slow(uint64_t state, const struct annotation_fields *annotation)
{
    struct buffer_writer *writer = writer_prepare();
    struct slow_span span;

    if (!writer)
        return state;
    struct open_spans *spans = &writer->spans;
    const bool is_unlisted = spans->duration_count > MAX_OPEN_DURATIONS;
    struct duration_start *start = is_unlisted ? NULL : find(spans, state);
    const bool is_slow = start && start->trigger && trigger_check_duration(writer, start, &span);

    if (writer->config.categories && (start || state & SITE_ON))
        write_end(writer, start ? start->key : site_state_key(state), annotation);
    if (start)
        remove_duration(spans, start);
    else if (is_unlisted && state & SITE_ON)
        pop_duration(spans);
    if (is_slow)
        trigger_fire(&span);
    return state;
}

uint64_t duration_end(uint64_t state, const struct annotation_fields *annotation)
{
    struct buffer_writer *writer = this_writer;
    const uint32_t top = writer->spans.duration_count - 1;
    const struct duration_start *starts = writer->spans.durations;

    if (UNLIKELY(annotation || top >= MAX_OPEN_DURATIONS ||
                 starts[top].key != site_state_key(state) || starts[top].trigger ||
                 !writer_is_ready(writer) || !writer->config.categories))
        return end_slow(state, annotation);
    write_bare(writer, EVENT_DURATION_END, site_state_key(state));
    pop_duration(&writer->spans);
    return state;
}

void durations_unwind_to(struct buffer_writer *writer, uint32_t count, uint32_t call_depth)
{
    struct open_spans *spans = &writer->spans;

    if (count >= spans->duration_count)
        return;
    if (writer->config.categories)
        writer_write(writer, EVENT_DURATIONS_CUT, spans->duration_count - count, &call_depth,
                     sizeof call_depth);
    while (spans->duration_count > count)
        pop_duration(spans);
}
