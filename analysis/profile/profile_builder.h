/* Adds rows to a profile, and merges the rows that have the same key. */
#ifndef ANALYSIS_PROFILE_PROFILE_BUILDER_H
#define ANALYSIS_PROFILE_PROFILE_BUILDER_H

#include "analysis/profile/profile.h"
#include "analysis/profile/schema.h"

struct profile_builder;

/* The profile must outlive the builder. It may have rows already, and may gain more by other
 * means meanwhile, provided that their strings come from profile_intern. */
struct profile_builder *profile_builder_new(struct profile *profile);
void profile_builder_free(struct profile_builder *builder);

/* Adds a row, which is a struct of the table's kind, and returns its index. If the table has a row
 * with the same key (see schema.c), the values are merged into that one instead. Strings and
 * histograms are copied. Pointers into the table do not survive the call. */
uint32_t profile_builder_add(struct profile_builder *builder, enum schema_table_id table,
                             const void *row);

/* Returns the stack made of `frame->caller` and this frame. Add the outermost frame first. */
static inline uint32_t profile_builder_frame(struct profile_builder *builder,
                                             const struct profile_frame *frame)
{
    return profile_builder_add(builder, SCHEMA_FRAMES, frame);
}

/* Adds all of `from` to `into`. Two symbols are the same if they agree in name, module, file and
 * line, and also in address where the file is unknown; so adding a profile to a new one joins its
 * own equal functions, paths and stacks. Threads and processes are told apart by their ids: change
 * those that clash, and any times that need shifting, in `from` first. */
void profile_add(struct profile *into, const struct profile *from);

#endif
