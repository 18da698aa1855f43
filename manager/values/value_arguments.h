/* Turns a call's captured bytes into the arguments of its slice. Any bytes are safe, as long as the
 * payloads have their fixed parts. */
#ifndef MANAGER_VALUES_VALUE_ARGUMENTS_H
#define MANAGER_VALUES_VALUE_ARGUMENTS_H

#include "fxt/record.h"
#include "manager/calls/call_values.h"

/* Fills in at most `room` arguments, which must be at least 3, and returns how many. Their strings
 * are added to `texts`. */
unsigned value_arguments_make(const struct call_values *values, struct fxt_argument *arguments,
                              unsigned room, GStringChunk *texts);

#endif
