/* fxtprof tree --replay: the slices of the timeline in order, a thread at a time. */
#ifndef CLI_REPORT_REPLAY_H
#define CLI_REPORT_REPLAY_H

#include <stdint.h>
#include <stdio.h>

struct call_limits {
    unsigned depth; /* levels to show */
    uint64_t min_ns;
};

/* Prints the calls of the trace at `path`. Unless `pattern` is NULL, it prints only the calls that
 * match and those inside them. A `top` above 0 stops after that many. Returns the exit status. */
int replay_calls(const char *path, const char *pattern, const struct call_limits *limits,
                 unsigned top, FILE *stream);

#endif
