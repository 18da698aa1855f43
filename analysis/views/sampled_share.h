/* What the samples say of the functions whose calls were timed, to set beside their self times. */
#ifndef ANALYSIS_VIEWS_SAMPLED_SHARE_H
#define ANALYSIS_VIEWS_SAMPLED_SHARE_H

#include "analysis/profile/profile.h"

/* Returns a percentage for each row of `functions`. As with self time, a sample goes to the
 * innermost timed function on its stack. Samples in our own hooks are left out. The caller frees
 * the result. */
double *sampled_shares(const struct profile *profile);

#endif
