/* Asks a manager for its recent profile at each interval, and for snapshots. It never waits for an
 * answer, so a busy or stopped manager cannot freeze the screen. */
#ifndef CLI_BROWSE_MONITOR_H
#define CLI_BROWSE_MONITOR_H

#include "analysis/profile/profile.h"
#include "cli/common/patterns.h"
#include "cli/session/connection.h"

struct monitor_options {
    uint64_t interval_ns;
    bool starts_early;              /* the first interval is short, to fill the screen */
    struct pattern_option *through; /* may be NULL */
    bool all_frames;
};

struct monitor;

/* The connection and the options must outlive it. */
struct monitor *monitor_new(struct control_connection *connection,
                            const struct monitor_options *options);
void monitor_free(struct monitor *monitor);

/* Call monitor_step when this descriptor is readable, or after so many milliseconds. Either may be
 * -1, as for poll. */
int monitor_descriptor(const struct monitor *monitor);
int monitor_timeout(const struct monitor *monitor);

enum monitor_event_kind {
    MONITOR_NOTHING, /* until the next poll */
    MONITOR_PROFILE,
    MONITOR_MESSAGE,
    MONITOR_SILENCE, /* an answer is long overdue */
    MONITOR_ENDED,   /* the session is over */
    MONITOR_FAILED,  /* the text says why */
};

struct monitor_event {
    enum monitor_event_kind kind;
    struct profile *profile; /* the caller frees it */
    /* With a profile, what it cannot have, or NULL; that text is static. Any other lives until the
     * next step. */
    const char *text;
    const char *status; /* with a profile or a silence: a word for the same, or NULL */
};

struct monitor_event monitor_step(struct monitor *monitor);

/* Has a snapshot written in the current folder, under a name that is free. A message follows. */
void monitor_take_snapshot(struct monitor *monitor);

#endif
