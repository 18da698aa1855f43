/* The figures of a session's I/O, by call, target and stack, and the names of the targets. Both are
 * bounded. Safe on any thread. */
#ifndef MANAGER_WAITS_IO_PROFILE_H
#define MANAGER_WAITS_IO_PROFILE_H

#include "manager/calls/recent_rows.h"
#include "manager/state/decode_context.h"
#include "protocol/waits/blocking.h"

extern const struct event_family IO_FAMILY;

/* The targets of the calls that have no descriptor. */
extern const char TARGET_DESCRIPTORS[], TARGET_TIMER[], TARGET_SIGNAL[], TARGET_CHILD[];

/* Returns a name that lasts until the recording is reset. Once there are many, new targets share
 * one for their folder, host or kind. `size` counts the target's bytes. */
const char *io_target_name(struct recording *recording, int fd, const struct target_payload *target,
                           size_t size);

/* The same for EVENT_TARGET. Returns NULL, and counts damage, if that makes no sense. */
const char *io_target_in(struct decoder *decoder, const struct event *event);

/* What the decoder's thread has last said of the descriptor. */
void io_target_set(struct decoder *decoder, int fd, const char *name);
const char *io_target_of(struct decoder *decoder, int fd);

/* Adds the figures of `calls`, whose strings must last as long as a target's name. */
void io_profile_add(struct recording *recording, const struct stack *stack,
                    const struct profile_io *calls);

/* Offers the calls that have ended so far. For the main thread. */
void io_profile_offer(struct recording *recording, struct recent_rows *rows);

#endif
