/* Matches begin events with end events, also asynchronous ones, in whatever order the file has
 * them. Later passes then know a slice's whole span at either of its events. */
#ifndef CLI_CUT_PAIRS_H
#define CLI_CUT_PAIRS_H

#include "cli/cut/spans.h"

struct pair {
    uint64_t offset; /* of one of the two events */
    uint64_t begin_offset;
    struct span
        span;     /* on the begin event's thread; ends at UINT64_MAX if the end event is missing */
    uint64_t tag; /* what pairs_note was given with the begin event */
};

struct pairs;

struct pairs *pairs_new(void);
void pairs_free(struct pairs *pairs);

/* The first pass calls this for each begin and end event. */
void pairs_note(struct pairs *pairs, const struct fxt_record *record, uint64_t offset, bool tag);

/* The number of events that were noted, but for asynchronous ones. */
uint64_t pairs_event_count(const struct pairs *pairs);

/* Call it once, after the first pass. It calls `visit` once for each pair that is not
 * asynchronous. */
void pairs_match(struct pairs *pairs, void (*visit)(void *context, const struct pair *pair),
                 void *context);

/* Call it before each later pass. */
void pairs_rewind(struct pairs *pairs);

/* Returns the pair of the event at `offset`, valid until the next call, or NULL for an end event
 * that has no begin event. Within a pass, the offsets must not go down. */
const struct pair *pairs_find(struct pairs *pairs, uint64_t offset);

/* Returns false, with `error` set, if any call above has failed. No pair is found after that. */
bool pairs_check(const struct pairs *pairs, GError **error);

#endif
