/* The profile of a trace, by its path. To take it from records that you are reading anyway, see
 * the decoder in profile_store.h. */
#ifndef ANALYSIS_PROFILE_LOAD_H
#define ANALYSIS_PROFILE_LOAD_H

#include "analysis/profile.h"
#include "fxt/reader.h"

/* Who hears about the reading. Either handler may be NULL, and so may the whole. */
struct trace_observer {
    fxt_problem_handler *on_problem;
    void (*on_progress)(void *context, double share); /* as fxt_reader_progress gives it */
    void *context;
};

/* The profile stored in the trace, reading no further than its end. Where there is none, one is
 * computed from the events and has run.from_events set; so too where it is damaged, which a note
 * then says. "-" is standard input. NULL, with `error` set, if the trace cannot be read. */
struct profile *profile_load(const char *path, const struct trace_observer *observer,
                             GError **error);

#endif
