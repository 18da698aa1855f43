/* The argument that marks a slice of the category "lock" as a wait, and says of which kind. */
#ifndef ANALYSIS_SLICES_WAIT_MARK_H
#define ANALYSIS_SLICES_WAIT_MARK_H

#include "fxt/record.h"

#define WAIT_MARK_ARGUMENT "wait"

enum wait_mark {
    WAIT_MARK_NONE,          /* not a wait, as when a thread had ended before it was joined */
    WAIT_MARK_UNMARKED_JOIN, /* of release 0.1: only its flow tells whether it had to wait */
    WAIT_MARK_CONDITION,
    WAIT_MARK_CONTENTION,
};

/* Returns the argument's value, a constant. */
const char *wait_mark_text(enum wait_mark mark);

/* Takes a begin or a complete event. */
enum wait_mark wait_mark_of(const struct fxt_record *event);

#endif
