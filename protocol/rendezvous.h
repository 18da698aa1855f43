/* How a process finds its session's manager and gets at the shared memory.
 *
 * The manager listens on an abstract Unix socket, which leaves nothing behind in any folder. Such a
 * socket has no permissions, so both ends check each other: by user id, or, for descendants that
 * have changed theirs, by the two secrets that they inherit in LINK_VARIABLE.
 *
 * Nothing here allocates or touches errno. Failures are negative errno values. */
#ifndef PROTOCOL_RENDEZVOUS_H
#define PROTOCOL_RENDEZVOUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/fatal_calls.h"
#include "protocol/requests.h"

/* Holds a link. In the descendants of a process that could not start a session, and has said so, it
 * holds LINK_OFF. */
#define LINK_VARIABLE "FXTPROF_LINK"
#define LINK_OFF "off"

/* Followed by the user id, and "/pid/PID/RANDOM" or "/name/NAME". */
#define SOCKET_PREFIX "fxtprof/"

#define SESSION_NAMES_ACCEPTED "up to 64 letters, digits and . _ -, starting with a letter"

enum { SOCKET_NAME_BYTES = 104, SECRET_BYTES = 32, LINK_ENTRY_BYTES = 192 };

struct session_link {
    char socket_name[SOCKET_NAME_BYTES];
    char key[SECRET_BYTES + 1];   /* the provider sends this to the manager */
    char proof[SECRET_BYTES + 1]; /* the manager sends this in its reply */
};

/* A connection starts with one line. A provider sends "join KEY VERSION". A waiter, which is a
 * command that started the program and will show the messages, sends "attend KEY VERSION". Both get
 * this reply. A provider's comes with the descriptor of the shared memory, unless that is System V
 * memory. */
struct join_reply {
    uint32_t layout_version;
    uint32_t accepted;
    char proof[SECRET_BYTES];
    uint64_t arena_size;
    int32_t shm_id;           /* or -1 */
    uint32_t tick_source;     /* enum tick_source */
    uint32_t children;        /* enum children_choice */
    uint32_t patches;         /* PATCH is set, so ask for a plan for each module */
    uint64_t timer_period_ns; /* 0 unless SAMPLER=timer takes samples */
    struct provider_grant provider;
    struct call_set fatal_calls; /* the manager's */
    char message[2048];          /* whole lines for the user; terminated */
};

/* A waiter that is the program's parent sends this once the program is dead. */
struct attend_report {
    uint64_t peak_resident_bytes;
};

/* When the program has ended, a waiter gets this, the exit message and end of file. */
struct attend_result {
    uint8_t session_ended; /* the manager is about to exit */
    uint8_t has_failed;    /* the trace could not be written */
};

/* Makes a link for the private session of process `pid`, with fresh secrets. Returns 0 or an
 * error. */
int session_link_create(struct session_link *link, unsigned pid);

/* Spaces around a name do not count. */
bool session_name_is_valid(const char *name);

/* Makes the link of the user's session of that name, and returns false if the name is not valid.
 * The link has no secrets, so both ends check only the user id. */
bool session_link_named(struct session_link *link, const char *name);
bool session_link_is_named(const struct session_link *link);

/* Reads a link from the value of LINK_VARIABLE. Returns false if that is malformed. */
bool session_link_parse(struct session_link *link, const char *value);

/* Writes the link as a whole environment entry, "NAME=value". */
void session_link_format(const struct session_link *link, char entry[LINK_ENTRY_BYTES]);

/* Both return a close-on-exec descriptor above the standard three. */
int rendezvous_listen(const char *socket_name);
int rendezvous_connect(const char *socket_name);

/* Fails with EACCES unless the listener is of our own user. */
int rendezvous_connect_to_own(const char *socket_name);

/* Sends the first line and waits, for a bounded time, for the reply. `*memory_fd` is -1 if no
 * descriptor came with it. */
int rendezvous_handshake(int socket_fd, const char *verb, const struct session_link *link,
                         struct join_reply *reply, int *memory_fd);

#endif
