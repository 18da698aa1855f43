/* The provider's line to the manager, through the control area. Every wait on the manager is
 * bounded by its heartbeat: once that stops the link is lost, the user is told, and all of this
 * fails at once from then on. Safe in a signal handler and after a fork. */
#ifndef LIBPROFILE_IPC_LINK_H
#define LIBPROFILE_IPC_LINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/layout.h"

void link_open(struct control *control);
bool link_is_up(void);

/* Counts the sessions that the process has joined. */
uint32_t link_number(void);

/* For a process that has taken its leave, and may wait for nothing any more. */
void link_close(void);

/* Makes a request and waits for the answer. Returns its size, or -1 for a refusal or a lost link.
 */
int link_request(uint32_t provider, enum request_kind kind, const void *body, size_t size,
                 void *answer, size_t answer_capacity);

void link_announce_buffer(uint32_t buffer_id);

/* Keeps every ring of the session from overwriting its older sub-buffer. Follow it at once with a
 * request that leads to controller_snapshot, which thaws them. A thread that needs room meanwhile
 * waits, or with OVERFLOW=drop drops. Only while the process is traced. */
void link_freeze_rings(void);
bool link_rings_are_frozen(void);

/* False once the link is lost. */
bool link_await_thaw(void);

/* The state of one wait. Start it zeroed. */
struct wait_deadline {
    uint64_t next_beat;
    uint32_t heartbeat;
    unsigned missed_beats;
};

/* Sleeps while the futex holds `seen`, for at most one heartbeat. False once the link is lost. */
bool link_wait(struct wait_deadline *deadline, const void *futex, uint32_t seen);

#endif
