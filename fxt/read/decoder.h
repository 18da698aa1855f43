/* Turns the words of one record into plain data. It changes no table: see reader.h for a file. */
#ifndef FXT_READ_DECODER_H
#define FXT_READ_DECODER_H

#include "fxt/fields.h"
#include "fxt/read/tables.h"

struct fxt_decoded {
    struct fxt_record record; /* points into the words, the tables and the arguments below */
    struct fxt_argument arguments[FXT_MAX_ARGUMENTS];
    const char *malformed;                       /* why the record is unusable, or NULL */
    unsigned undefined_string, undefined_thread; /* an index that the tables lack, or 0 */
    unsigned skipped_arguments;                  /* those of unknown types */
    size_t unread_words;                         /* a later version of the format may add some */
};

/* `words` holds a whole record, in the other byte order if `swapped`; such a record may be
 * changed in place. */
void fxt_decode(uint64_t *words, size_t count, bool swapped,
                const struct fxt_provider_tables *tables, struct fxt_decoded *decoded);

#endif
