/* Copies stacks to a new profile, in which those that Perfetto cannot tell apart are one. This
 * header is private to analysis/perfetto/. */
#ifndef ANALYSIS_PERFETTO_STACK_JOINER_H
#define ANALYSIS_PERFETTO_STACK_JOINER_H

#include "analysis/profile/profile_builder.h"
#include "analysis/views/function_names.h"

/* A deeper stack keeps its outer frames and its innermost. */
enum { MAX_JOINED_FRAMES = 250 };

struct joined_frame {
    uint32_t frame, depth;
};

struct stack_joiner {
    const struct profile *profile;
    struct profile *joined; /* with the same modules and start */
    struct profile_builder *builder;
    bool keeps_addresses; /* otherwise the frames of one function are joined */
    struct function_names *names;
    struct joined_frame root;    /* what lies outside each stack */
    struct joined_frame *frames; /* by the profile's frames; a depth of 0 if not yet joined */
};

struct stack_joiner stack_joiner_new(const struct profile *profile, bool keeps_addresses);

/* Frees the joined profile too. */
void stack_joiner_clear(struct stack_joiner *joiner);

/* From now on, stacks lie under a frame of this name. */
void stack_joiner_set_root(struct stack_joiner *joiner, const char *name);

/* Returns the stack's frame in the joined profile. */
uint32_t stack_joiner_add(struct stack_joiner *joiner, uint32_t stack);

#endif
