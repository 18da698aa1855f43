/* Pairs the events of values with a track's calls. In doubt, a call gets none.
 *
 * A patched call's values come after its entry and before its exit. The compiler's hooks run inside
 * the stubs, so there the arguments come early and the result comes late.
 *
 * These are for the thread that has the track attached. A payload must be of a size that its layout
 * allows. */
#ifndef MANAGER_VALUES_OPEN_VALUES_H
#define MANAGER_VALUES_OPEN_VALUES_H

#include "fxt/record.h"
#include "manager/calls/call_values.h"
#include "manager/calls/track.h"

/* For the track's slot of FAMILY_VALUES. */
void open_values_free(void *state);

/* Whether the innermost call has any. */
bool open_values_of_innermost(const struct track *track);

/* Gives them to the call that has just been entered, if it is one of the layout's function. */
void open_values_set_arguments(struct track *track, const struct value_layout *layout,
                               struct fxt_bytes payload);

/* The same after a context, for the call at that depth. A call that seems to have stayed open
 * through a gap may really be two, so it gets them only if it had the same before. */
void open_values_repeat_arguments(struct track *track, size_t depth,
                                  const struct value_layout *layout, struct fxt_bytes payload);

/* Sets `has_early_arguments`. If the next call or return is an entry, call the second after it. */
void open_values_set_early_arguments(struct track *track, const struct value_layout *layout,
                                     struct fxt_bytes payload);
void open_values_take_early_arguments(struct track *track);

/* For the innermost call. */
void open_values_set_result(struct track *track, const struct value_layout *layout,
                            struct fxt_bytes payload);

/* Returns a copy of the values of the innermost call, which has them and is ending. If its result
 * may still come, `*is_complete` is false, and the copy has room for that. */
struct call_values *open_values_copy(struct track *track, const struct call *call,
                                     bool *is_complete);

/* Holds such a copy until its result comes, and consumes the reference. None may be held yet. */
void open_values_await_result(struct track *track, struct call_values *values, bool is_on_timeline);

/* Gives the result to the copy that is held, if it is that call's. */
void open_values_set_late_result(struct track *track, const struct value_layout *layout,
                                 struct fxt_bytes payload);

/* Returns the copy that is held, and its reference; or NULL. */
struct call_values *open_values_stop_waiting(const struct track *track, bool *is_on_timeline);

/* Takes the values from the open calls, after a gap in the events. */
void open_values_forget(struct track *track);

#endif
