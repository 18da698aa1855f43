/* Finds the function that each thread was started with, which stands in for a name that the program
 * did not give it. See track_name. */
#ifndef MANAGER_EVENTS_START_FUNCTIONS_H
#define MANAGER_EVENTS_START_FUNCTIONS_H

#include "manager/state/decode_context.h"

/* For EVENT_THREAD_START. */
void start_function_read(struct decoder *decoder, const struct event *event);

/* For a thread whose start was not recorded, the outermost open call stands in. */
void start_function_guess(struct track *track);

/* The C++ library starts all its threads in the same way, so there the first call of the program's
 * own stands in. Call this after each entry while the track has `calls_to_search`. */
void start_function_search(struct track *track);

#endif
