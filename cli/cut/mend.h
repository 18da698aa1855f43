/* The last step of cut: checks what it has written, and makes the repairs that check proposes.
 * Checking the result, not the input, is quicker, and also covers what the cut itself has broken.
 */
#ifndef CLI_CUT_MEND_H
#define CLI_CUT_MEND_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct mended {
    int fd; /* a scratch file with the repaired trace, or -1 if it needed no repair */
    uint64_t dropped, changed; /* records */
    bool has_faults;           /* some were left, because each repair led to another */
};

/* Reads the trace in the file `fd`, which it does not change. The caller closes result->fd. Returns
 * false, with `error` set, on failure. */
bool mend_trace(int fd, struct mended *result, GError **error);

#endif
