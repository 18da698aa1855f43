/* The file in which cut writes its result, to check it there. Where that can be done it is the
 * output itself, and otherwise a scratch file. */
#ifndef CLI_CUT_DRAFT_H
#define CLI_CUT_DRAFT_H

#include <glib.h>
#include <stdbool.h>

/* Returns `output`, a new descriptor for the caller to close, or -1 with `error` set. */
int draft_open(int output, GError **error);

/* Makes the contents of `file` those of `output`, unless the two are the same. Returns 0 or a
 * negative errno. */
int draft_deliver(int file, int output, bool was_drafted_there);

#endif
