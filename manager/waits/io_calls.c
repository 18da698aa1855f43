#include "manager/waits/io_calls.h"

#include "manager/waits/io_profile.h"

#define IO_ROW(name, kind, subject, amount) {#name, subject, amount},

static const struct {
    const char *name, *subject, *amount;
} CALLS[] = {IO_CALLS(IO_ROW)};

static const struct {
    enum awaited awaits;
    const char *target; /* NULL for the descriptor's */
} KINDS[] = {
    [IO_READS] = {AWAITS_INPUT},
    [IO_WRITES] = {AWAITS_OUTPUT},
    [IO_COMPLETES] = {AWAITS_OUTPUT},
    [IO_ACCEPTS] = {AWAITS_EVENT},
    [IO_POLLS] = {AWAITS_EVENT, TARGET_DESCRIPTORS},
    [IO_SLEEPS] = {AWAITS_EVENT, TARGET_TIMER},
    [IO_PAUSES] = {AWAITS_EVENT, TARGET_SIGNAL},
    [IO_REAPS] = {AWAITS_CHILD, TARGET_CHILD},
};

bool io_call_read(struct decoder *decoder, const struct event *event, struct io_call_state *call)
{
    const struct io_payload *payload = event->payload;

    if (event->size < sizeof *payload || payload->call >= IO_CALL_COUNT ||
        payload->level >= BLOCKING_LEVELS) {
        decoder->damaged_slots++;
        return false;
    }
    *call = (struct io_call_state){
        *payload, event_stack(decoder, payload + 1, event->size - sizeof *payload),
        io_has_descriptor(payload->call) ? io_target_of(decoder, payload->subject)
                                         : KINDS[io_kind_of(payload->call)].target};
    return true;
}

const char *io_call_name(const struct io_call_state *call)
{
    return CALLS[call->payload.call].name;
}

enum awaited io_call_awaits(const struct io_call_state *call)
{
    return KINDS[io_kind_of(call->payload.call)].awaits;
}

uint64_t io_call_child(const struct io_call_state *call)
{
    const struct io_payload *payload = &call->payload;

    return payload->call == IO_waitpid || payload->call == IO_wait4
               ? (uint64_t)MAX(payload->subject, 0)
               : 0;
}

void io_call_add_arguments(const struct io_call_state *call, int64_t result,
                           struct slice_arguments *arguments)
{
    const struct io_payload *payload = &call->payload;

    if (result > 0 && io_counts_messages(payload->call))
        result %= 1 << RESULT_MESSAGE_BITS;
    add_number_argument(arguments, FXT_ARGUMENT_INT32, CALLS[payload->call].subject,
                        (uint64_t)(int64_t)payload->subject);
    add_number_argument(arguments, FXT_ARGUMENT_UINT64, CALLS[payload->call].amount,
                        payload->amount);
    if (result > RESULT_ABANDONED)
        add_number_argument(arguments, FXT_ARGUMENT_INT64, "result", (uint64_t)MAX(result, -1));
    if (call->target && io_kind_of(payload->call) < IO_POLLS)
        add_text_argument(arguments, "target", call->target);
}

static uint64_t bytes_moved(enum io_call call, int64_t result)
{
    if (result <= 0 || io_kind_of(call) > IO_WRITES)
        return 0;
    return (uint64_t)result >> (io_counts_messages(call) ? RESULT_MESSAGE_BITS : 0);
}

void io_call_count(struct recording *recording, const struct io_call_state *call, int64_t result,
                   uint64_t ns, uint64_t blocked_ns)
{
    io_profile_add(
        recording, call->stack,
        &(struct profile_io){io_call_name(call), call->target, .awaits = io_call_awaits(call),
                             .calls = 1, .bytes = bytes_moved(call->payload.call, result),
                             .wait_ns = ns, .max_ns = ns, .blocked_ns = MIN(blocked_ns, ns)});
}
