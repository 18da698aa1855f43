/* Hands out one provider's string and thread indexes for the writer.
 *
 * A full table is emptied and filled again from index 1. That costs each busy string one more
 * definition per 32,767 new ones, and lets a cached index be validated by one comparison. */
#ifndef FXT_WRITE_INTERNER_H
#define FXT_WRITE_INTERNER_H

#include <glib.h>

#include "fxt/record.h"

struct fxt_interner;

struct fxt_interner *fxt_interner_new(void);
void fxt_interner_free(struct fxt_interner *interner);

/* String indexes stay valid while the epoch stays the same. It is never 0, and no other interner
 * ever has the same one. */
uint64_t fxt_interner_epoch(const struct fxt_interner *interner);

/* Call before each record, so that none of its indexes displaces another. */
void fxt_interner_make_room(struct fxt_interner *interner);

/* The index, which the caller must define in the trace if `is_new` is set. */
unsigned fxt_intern_string(struct fxt_interner *interner, struct fxt_string string, bool *is_new);
unsigned fxt_intern_thread(struct fxt_interner *interner, struct fxt_thread thread, bool *is_new);

#endif
