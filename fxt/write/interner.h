/* Assigns the indexes of one provider's strings and threads, for the writer.
 *
 * A full table is emptied and filled again from index 1. A string in frequent use is then defined
 * once more for every 32,767 new ones, but a cached index can be validated with one comparison. */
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

/* Empties a table that is nearly full. Call it before each record, so that all the indexes of that
 * record are valid together. */
void fxt_interner_make_room(struct fxt_interner *interner);

/* Both return the index. If they set `*is_new`, the caller must define it in the trace. */
unsigned fxt_intern_string(struct fxt_interner *interner, struct fxt_string string, bool *is_new);
unsigned fxt_intern_thread(struct fxt_interner *interner, struct fxt_thread thread, bool *is_new);

#endif
