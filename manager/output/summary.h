/* What the user is told of a trace. The results are the caller's to free. */
#ifndef MANAGER_OUTPUT_SUMMARY_H
#define MANAGER_OUTPUT_SUMMARY_H

#include "analysis/profile/profile.h"

/* "fxtprof: TEXT\n", with any control character in the text made harmless. */
char *summary_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The exit message: the file and what it holds, how to view it, and each loss. */
char *summary_of_trace(const struct profile *profile, bool keeps_slowest, const char *path,
                       uint64_t size);

/* The exit message's lines about losses, alone. */
char *summary_of_losses(const struct profile *profile);

/* The exit message's line about the snapshots at these paths, or "" if there are none. */
char *summary_of_snapshots(const GPtrArray *paths);

/* What someone who sees only the timeline needs to know: how it was thinned, and the notes. */
char **summary_of_timeline(const struct profile *profile, bool keeps_slowest);

#endif
