#include "libprofile/annotate/triggers.h"

#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/ipc/link.h"
#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/clock.h"

/* Only the manager knows how long a tick is. So each limit starts at 0, the first span to end asks
 * the manager, and the answer sets the limit. That also tells the manager that the trigger
 * works. */
static _Atomic uint64_t min_ticks[MAX_TRIGGERS + 1];
static _Atomic uint64_t quiet_until;
static _Atomic uint32_t interval_of_limits;

static void set_call_count(struct buffer_writer *writer, uint32_t count)
{
    writer->spans.call_count = count;
    writer->timed_depth = count > 0 ? writer->spans.calls[count - 1].depth + 1 : 0;
}

/* If more than MAX_TIMED_CALLS are nested, the outermost are timed, since they are the slowest. */
void trigger_time_call(struct buffer_writer *writer, uint64_t function, uint32_t trigger)
{
    struct open_spans *spans = &writer->spans;
    const uint32_t depth = shadow_depth(writer->buffer) - 1;
    uint32_t count = spans->call_count;

    while (count > 0 && spans->calls[count - 1].depth >= depth)
        count--;
    if (count == MAX_TIMED_CALLS)
        return;
    const struct timed_call_start start = {ticks_now(), function, depth, trigger & MAX_TRIGGERS};
    /* The entry is written twice. A signal handler may overwrite it before it is claimed, or read
     * it just after. */
    spans->calls[count] = start;
    atomic_signal_fence(memory_order_seq_cst);
    spans->call_count = count + 1;
    atomic_signal_fence(memory_order_seq_cst);
    spans->calls[count] = start;
    set_call_count(writer, count + 1);
}

/* A new interval may be another session's, with other triggers. */
static NOINLINE void forget_limits(uint32_t interval)
{
    interval_of_limits = interval;
    quiet_until = 0;
    for (unsigned trigger = 0; trigger <= MAX_TRIGGERS; trigger++)
        min_ticks[trigger] = 0;
}

static bool record_if_slow(struct buffer_writer *writer, const struct slow_span *span)
{
    if (UNLIKELY(writer->config.interval != interval_of_limits))
        forget_limits(writer->config.interval);
    if (LIKELY((int64_t)span->ticks < (int64_t)min_ticks[span->trigger]) ||
        !writer->config.categories)
        return false;
    writer_write(writer, EVENT_SLOW_SPAN, 0, span, sizeof *span);
    return true;
}

/* The entries stay until the calls have ended, since writing may start another sub-buffer. */
bool trigger_ends_timed_calls(struct buffer_writer *writer, uint32_t depth)
{
    const uint64_t now = ticks_now();
    uint32_t count = writer->spans.call_count;
    struct slow_span slow = {0};

    for (; count > 0 && writer->spans.calls[count - 1].depth >= depth; count--) {
        const struct timed_call_start *call = &writer->spans.calls[count - 1];
        const struct slow_span span = {now - call->ticks, call->function, 0, call->trigger};
        if (writer->config.categories & category_bit(CATEGORY_FUNCTION) &&
            record_if_slow(writer, &span))
            slow = span;
    }
    if (slow.trigger) {
        writer->timed_depth = 0;
        if (depth < shadow_depth(writer->buffer))
            writer_write_jump(writer, depth);
    }
    set_call_count(writer, count);
    if (slow.trigger)
        trigger_fire(&slow);
    return slow.trigger;
}

bool trigger_check_duration(struct buffer_writer *writer, const struct duration_start *start,
                            struct slow_span *span)
{
    *span =
        (struct slow_span){ticks_now() - start->ticks, 0, key_label(start->key), start->trigger};
    return record_if_slow(writer, span);
}

void trigger_fire(const struct slow_span *span)
{
    struct slow_span_answer answer = {INT64_MAX, quiet_until};

    if (min_ticks[span->trigger] > 0 && ticks_now() < quiet_until)
        return;
    link_freeze_rings();
    process_request(REQUEST_SLOW_SPAN, span, sizeof *span, &answer, sizeof answer);
    min_ticks[span->trigger] = answer.min_ticks;
    quiet_until = answer.quiet_until;
}
