/* Where the samples fell, by function and by source line. An inlined function counts as any other.
 * PROFILE_OWN_FRAME and PROFILE_KERNEL_FRAME are functions here. */
#ifndef ANALYSIS_VIEWS_CPU_USAGE_H
#define ANALYSIS_VIEWS_CPU_USAGE_H

#include "analysis/views/function_names.h"

struct cpu_time {
    uint64_t samples, ns;
};

struct cpu_row {
    const struct named_symbol *function;
    const struct profile_symbol *symbol; /* of a function: its line that has the most samples */
    struct cpu_time self;                /* it was the innermost frame */
    struct cpu_time total;               /* it was on the stack, once or more */
    uint32_t frame;                      /* one that has the line, or PROFILE_NONE */
};

struct cpu_usage {
    struct cpu_time all;
    GPtrArray *functions, *lines; /* of struct cpu_row, from the most self samples down */
    struct cpu_row *frames; /* one for each frame, and a last for the samples without a stack */
    struct function_names *names;
};

/* The caller frees the result before the profile. */
struct cpu_usage *cpu_usage_new(const struct profile *profile);
void cpu_usage_free(struct cpu_usage *usage);

/* Whether views of time should show the samples, for want of calls. */
static inline bool profile_prefers_samples(const struct profile *profile)
{
    return profile->nodes->len == 0 && profile->samples->len > 0;
}

/* Returns a flag for each frame, set unless a frame further out on its stack has the same key.
 * `keys` has one for each frame. The caller frees the result. */
bool *outermost_frames(const struct profile *profile, const void *const *keys);

#endif
