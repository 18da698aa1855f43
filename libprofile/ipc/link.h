/* The provider's channel to the manager, through the control area. Every wait on the manager is
 * bounded by its heartbeat. If that stops, the link is lost, the user is told, and from then on
 * these functions fail at once. They are safe on any thread, in a signal handler and after a
 * fork. */
#ifndef LIBPROFILE_IPC_LINK_H
#define LIBPROFILE_IPC_LINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/layout.h"

/* Starts using the control area of a session that was just joined. It must stay mapped for good. */
void link_open(struct control *control);
/* Whether a session was joined, has not been closed, and still has its manager. */
bool link_is_up(void);

/* Counts the sessions that the process has joined. */
uint32_t link_number(void);

/* Takes the link down, for a process that has left the session and must never wait again. */
void link_close(void);

/* Sends a request and waits for the answer. Returns the answer's size, or -1 if the manager refuses
 * or the link is lost. */
int link_request(uint32_t provider, enum request_kind kind, const void *body, size_t size,
                 void *answer, size_t answer_capacity);

/* Asks the manager to drain the buffer, without waiting. */
void link_announce_buffer(uint32_t buffer_id);

/* Keeps every circular buffer of the session from overwriting its older sub-buffer. Follow it at
 * once with a request that leads to controller_snapshot, which thaws them. Meanwhile a thread that
 * needs room waits, or with OVERFLOW=drop drops its events. Call it only while the process is
 * traced. */
void link_freeze_rings(void);
bool link_rings_are_frozen(void);

/* Waits until the rings are not frozen. Returns false if the link is lost. */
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
