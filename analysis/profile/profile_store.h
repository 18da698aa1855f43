/* A profile's form in a trace: versioned blob records, described in docs/formats.md. */
#ifndef ANALYSIS_PROFILE_PROFILE_STORE_H
#define ANALYSIS_PROFILE_PROFILE_STORE_H

#include "analysis/profile/profile.h"
#include "fxt/write/writer.h"

#define PROFILE_BLOB_NAME "fxtprof.profile"

enum {
    PROFILE_VERSION = 1, /* new fields and tables do not change it */
    PROFILE_MAX_BYTES = 1 << 30,
    PROFILE_MAX_ROWS = 1 << 24, /* in one table */
};

/* These turn a profile into the payload of its blob records, and back. The caller frees the result.
 * Decoding validates it as the decoder below does, and returns NULL with `error` set if that fails.
 */
GByteArray *profile_encode(const struct profile *profile);
struct profile *profile_decode(const GByteArray *blob, GError **error);

/* Writes the profile as blob records. Closing the writer reports any failure. */
void profile_write(const struct profile *profile, struct fxt_writer *writer);

/* Whether the record is a piece of a stored profile. */
static inline bool profile_is_blob(const struct fxt_record *record)
{
    return record->kind == FXT_BLOB && fxt_string_is(record->name, PROFILE_BLOB_NAME);
}

/* Gathers a profile from a trace's records as they are read. It validates them, so the profile has
 * every reference in range, and parents and callers before their children. */
struct profile_decoder;

struct profile_decoder *profile_decoder_new(void);

/* Takes any record. Returns true once it needs no more, because the profile is complete or cannot
 * be read. */
bool profile_decoder_feed(struct profile_decoder *decoder, const struct fxt_record *record);

/* Frees the decoder and returns the profile, which the caller frees. Returns NULL if the trace held
 * none. Returns NULL with `error` set if it is cut short, damaged or of a later version. */
struct profile *profile_decoder_finish(struct profile_decoder *decoder, GError **error);

#endif
