#include "libprofile/annotate/durations.h"

#include "libprofile/annotate/annotation_body.h"
#include "libprofile/annotate/site_state.h"
#include "libprofile/annotate/triggers.h"
#include "libprofile/buffer/pending_event.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/sys/clock.h"

/* Returns the event's ticks, or ticks from just after them. */
static ALWAYS_INLINE uint64_t write_bare(struct recorder *recorder, enum event_kind kind,
                                         uint64_t key)
{
    if (LIKELY(tick_source == TICKS_CYCLES)) {
        const uint64_t ticks = cycles_now();
        if (LIKELY(recorder_try_write(recorder, recorder->buffer, ticks, slot_word(kind, 0) | key)))
            return ticks;
    }
    recorder_write(recorder, kind, key, NULL, 0);
    return ticks_now();
}

/* As on the shadow stack, the event comes first and the entry is claimed before it is filled. */
static ALWAYS_INLINE void remember(struct recorder *recorder, uint64_t ticket, uint64_t ticks,
                                   const char *body, size_t size)
{
    const uint32_t index = recorder->spans.duration_count++;

    if (UNLIKELY(index >= MAX_OPEN_DURATIONS))
        return;
    struct duration_start *start = &recorder->spans.durations[index];
    atomic_signal_fence(memory_order_seq_cst);
    recorder->spans.has_durations = true;
    start->ticks = ticks;
    start->depth = shadow_depth(recorder->buffer);
    start->trigger = ticket_trigger(ticket);
    start->body_size = (uint8_t)size;
    if (size > 0)
        memcpy(start->body, body, size);
    atomic_signal_fence(memory_order_seq_cst);
    start->key = ticket_key(ticket);
}

static NOINLINE uint64_t begin_in_general(uint64_t ticket, const struct annotation *annotation)
{
    struct recorder *recorder = recorder_for(CATEGORY_ANY);
    struct body body;

    if (!recorder)
        return 0;
    body_encode(&body, recorder, annotation ? annotation : &(struct annotation){ANNOTATION_BEGIN});
    body_write(&body, ANNOTATION_BEGIN, ticket_key(ticket));
    const bool fits = body.parts == 0 && body.size <= sizeof recorder->spans.durations->body;
    /* Only a trigger is worth a second look at the clock. */
    remember(recorder, ticket, ticket_trigger(ticket) ? ticks_now() : 0, body.bytes,
             fits ? body.size : 0);
    return ticket;
}

uint64_t duration_begin(uint64_t ticket, const struct annotation *annotation)
{
    struct recorder *recorder = this_recorder;

    if (UNLIKELY(annotation || !recorder_is_ready(recorder) || !recorder->config.categories))
        return begin_in_general(ticket, annotation);
    remember(recorder, ticket, write_bare(recorder, EVENT_DURATION_BEGIN, ticket_key(ticket)), NULL,
             0);
    return ticket;
}

/* The innermost of that name. If the ticket is off, a name that is not a literal is unknown. */
static struct duration_start *find(struct open_spans *spans, uint64_t ticket)
{
    const uint64_t key = ticket_key(ticket);

    for (uint32_t i = spans->duration_count; i-- > 0;) {
        const uint64_t open = spans->durations[i].key;
        if (key_hash(open) == key_hash(key) ||
            (!(ticket & TICKET_ON) && key_label(open) == key_label(key)))
            return &spans->durations[i];
    }
    return NULL;
}

static ALWAYS_INLINE void forget_innermost(struct open_spans *spans)
{
    if (LIKELY(spans->duration_count <= MAX_OPEN_DURATIONS))
        spans->durations[spans->duration_count - 1].key = 0;
    atomic_signal_fence(memory_order_seq_cst);
    spans->duration_count--;
}

static void forget(struct open_spans *spans, struct duration_start *start)
{
    const struct duration_start *innermost = &spans->durations[spans->duration_count - 1];

    if (start < innermost)
        memmove(start, start + 1, (size_t)(innermost - start) * sizeof *start);
    forget_innermost(spans);
}

static void write_end(struct recorder *recorder, uint64_t key, const struct annotation *annotation)
{
    struct body body;

    body_encode(&body, recorder, annotation ? annotation : &(struct annotation){ANNOTATION_END});
    body_write(&body, ANNOTATION_END, key);
}

static NOINLINE uint64_t end_in_general(uint64_t ticket, const struct annotation *annotation)
{
    struct recorder *recorder = recorder_prepare();
    struct slow_span span;

    if (!recorder)
        return ticket;
    struct open_spans *spans = &recorder->spans;
    const bool is_unlisted = spans->duration_count > MAX_OPEN_DURATIONS;
    struct duration_start *start = is_unlisted ? NULL : find(spans, ticket);
    const bool is_slow = start && start->trigger && trigger_mark_duration(recorder, start, &span);

    if (recorder->config.categories && (start || ticket & TICKET_ON))
        write_end(recorder, start ? start->key : ticket_key(ticket), annotation);
    if (start)
        forget(spans, start);
    else if (is_unlisted && ticket & TICKET_ON)
        forget_innermost(spans);
    if (is_slow)
        trigger_fire(&span);
    return ticket;
}

uint64_t duration_end(uint64_t ticket, const struct annotation *annotation)
{
    struct recorder *recorder = this_recorder;
    const uint32_t top = recorder->spans.duration_count - 1;
    const struct duration_start *starts = recorder->spans.durations;

    if (UNLIKELY(annotation || top >= MAX_OPEN_DURATIONS || starts[top].key != ticket_key(ticket) ||
                 starts[top].trigger || !recorder_is_ready(recorder) ||
                 !recorder->config.categories))
        return end_in_general(ticket, annotation);
    write_bare(recorder, EVENT_DURATION_END, ticket_key(ticket));
    forget_innermost(&recorder->spans);
    return ticket;
}

void durations_unwind_to(struct recorder *recorder, uint32_t count, uint32_t call_depth)
{
    struct open_spans *spans = &recorder->spans;

    if (count >= spans->duration_count)
        return;
    if (recorder->config.categories)
        recorder_write(recorder, EVENT_DURATIONS_CUT, spans->duration_count - count, &call_depth,
                       sizeof call_depth);
    while (spans->duration_count > count)
        forget_innermost(spans);
}

bool spans_try_write(struct recorder *recorder)
{
    const struct open_spans *spans = &recorder->spans;
    const size_t listed =
        spans->duration_count < MAX_OPEN_DURATIONS ? spans->duration_count : MAX_OPEN_DURATIONS;
    const struct draft draft = {0, slot_word(EVENT_OPEN_SPANS, 0), (const char *)spans,
                                offsetof(struct open_spans, durations) +
                                    listed * sizeof *spans->durations};

    return (!spans->has_durations && spans->call_count == 0) || draft_try_write(recorder, &draft);
}
