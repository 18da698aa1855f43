/* Matches begin events with end events, in whatever order the file has them, so that later passes
 * know a slice's whole span at either of its events. */
#ifndef CLI_CUT_PAIRS_H
#define CLI_CUT_PAIRS_H

#include "analysis/slices/event_stub.h"
#include "cli/cut/spans.h"

struct pair {
    uint64_t offset; /* of one of the two events */
    uint64_t begin_offset;
    struct span span; /* ends at UINT64_MAX if the end event is missing */
    uint64_t tag;     /* the caller's, from the begin event */
};

struct pairs {
    uint64_t event_count;
    struct disk_sort *events;
    struct disk_sort *ahead, *behind; /* the pairs, which move from one to the other in a pass */
    const struct pair *next;
    GError *error; /* the first failure; nothing is found after it */
};

struct pairs pairs_new(void);
void pairs_clear(struct pairs *pairs);

/* In the first pass, each begin and end event. */
void pairs_note(struct pairs *pairs, const struct fxt_record *record, uint64_t offset, bool tag);

/* After that pass. Shows each pair to `visit` once. */
void pairs_match(struct pairs *pairs, void (*visit)(void *context, const struct pair *pair),
                 void *context);

/* Before each later pass, which asks for rising offsets. An end without a begin has no pair. */
void pairs_rewind(struct pairs *pairs);
const struct pair *pairs_find(struct pairs *pairs, uint64_t offset);

#endif
