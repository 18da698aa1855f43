/* Turns one buffer's slots into events, and passes each to the handler for its kind. It trusts
 * nothing that it reads. */
#ifndef MANAGER_DRAIN_DECODER_H
#define MANAGER_DRAIN_DECODER_H

#include "manager/state/decode_context.h"

/* How far decoding has come in a sub-buffer. */
struct subbuffer_view {
    const struct slot *slots; /* followed by the margin */
    uint32_t capacity, position;
    uint8_t generation;
};

enum subbuffer_state {
    SUBBUFFER_IN_USE,    /* the first slot that is not written is the end, for now */
    SUBBUFFER_FULL,      /* a slot that is not written is a loss */
    SUBBUFFER_ABANDONED, /* nobody will write any more, and how far they came is not known */
};

/* It stops early at an event that sets the thread's `awaited_token`. */
void decoder_read(struct decoder *decoder, struct subbuffer_view *subbuffer,
                  enum subbuffer_state state);

/* Handles an event that was not read from a buffer. */
void decoder_dispatch(struct decoder *decoder, struct event *event);

#endif
