/* The function hooks of a thread for which actions are in force. */
#ifndef INSTRUMENT_FILTERED_CALLS_H
#define INSTRUMENT_FILTERED_CALLS_H

#include "libprofile/recorder.h"

/* `stack_pointer` is as it was before the hook was called. */
void enter_filtered(uint64_t function, uint64_t stack_pointer, struct recorder *recorder);
void exit_filtered(uint64_t function, struct recorder *recorder);

/* Ends the innermost calls whose functions were hidden while they were open: they may have returned
 * unseen. For a thread with a filter in force, before an event that is charged to the open call. */
void end_hidden_calls(struct recorder *recorder);

#endif
