/* The line above the tables, which sums up a trace or an interval. */
#ifndef CLI_BROWSE_HEADLINE_H
#define CLI_BROWSE_HEADLINE_H

#include "analysis/profile/profile.h"

/* Both return a text that is not yet printable. The caller frees it. */
char *headline_of_trace(const struct profile *profile);
char *headline_of_interval(const struct profile *profile);

#endif
