/* A hooked call of the category "io": what it waits for, its slice's arguments and its figures. */
#ifndef MANAGER_WAITS_IO_CALLS_H
#define MANAGER_WAITS_IO_CALLS_H

#include "manager/state/decode_context.h"
#include "manager/waits/slice_arguments.h"
#include "protocol/waits/blocking.h"

struct io_call_state {
    struct io_payload payload;
    const struct stack *stack;
    const char *target;
};

/* Reads EVENT_IO. Returns false, and counts damage, if it makes no sense. */
bool io_call_read(struct decoder *decoder, const struct event *event, struct io_call_state *call);

const char *io_call_name(const struct io_call_state *call);
enum awaited io_call_awaits(const struct io_call_state *call);

/* The child that it names, or 0. */
uint64_t io_call_child(const struct io_call_state *call);

/* `result` is as in EVENT_UNBLOCK, and RESULT_ABANDONED for a call that never returned. */
void io_call_add_arguments(const struct io_call_state *call, int64_t result,
                           struct slice_arguments *arguments);
void io_call_count(struct recording *recording, const struct io_call_state *call, int64_t result,
                   uint64_t ns, uint64_t blocked_ns);

#endif
