/* Reads an FXT archive as a stream, in bounded memory: either byte order, plain or gzip, with or
 * without the magic record. Zero words are stepped over. A reader serves one thread at a time. */
#ifndef FXT_READ_READER_H
#define FXT_READ_READER_H

#include <glib.h>

#include "fxt/record.h"

struct fxt_reader;
struct fxt_known_run;
struct fxt_slice_run;

enum {
    FXT_READER_MAX_RECORD_BYTES = 128 << 20, /* a larger record is skipped */
    FXT_READER_MAX_TABLE_BYTES = 1 << 30,    /* for all providers together; more is an error */
};

enum fxt_problem {
    FXT_PROBLEM_NO_MAGIC,
    FXT_PROBLEM_ZERO_WORDS,
    FXT_PROBLEM_TRUNCATED, /* the file ends inside a record; all before it was read */
    FXT_PROBLEM_MALFORMED, /* the record was skipped */
    FXT_PROBLEM_REFERENCE, /* an undefined string or thread, read as empty or zero */
};

typedef void fxt_problem_handler(void *context, enum fxt_problem problem, uint64_t offset,
                                 const char *description);

/* Opens a file, or standard input for "-". Returns NULL, with `error` set, on failure. For a file
 * that is not a trace, the error says what it seems to be. */
struct fxt_reader *fxt_reader_open(const char *path, GError **error);

/* Starts a second reader of the same regular file, even if a newer trace has replaced it. */
struct fxt_reader *fxt_reader_reopen(const struct fxt_reader *reader, GError **error);
void fxt_reader_close(struct fxt_reader *reader);

/* Sets the handler for problems that do not stop the reading. Without one they are ignored. */
void fxt_reader_on_problem(struct fxt_reader *reader, fxt_problem_handler *handler, void *context);
void *fxt_reader_problem_context(const struct fxt_reader *reader);

/* The handler, unless NULL, is given fxt_reader_progress as each block of the file is read. */
void fxt_reader_on_progress(struct fxt_reader *reader, void (*handler)(double share));

/* Returns the next record, which is valid until the next call. Returns NULL at the end and, with
 * `error` set, if reading cannot go on. */
const struct fxt_record *fxt_reader_next(struct fxt_reader *reader, GError **error);

/* If a run of complete events comes next (see slice_run.h), reads it and returns true. Otherwise it
 * reads nothing: call fxt_reader_next(). `known` is NULL on a first pass over the file. */
bool fxt_reader_next_run(struct fxt_reader *reader, const struct fxt_known_run *known,
                         struct fxt_slice_run *run);

/* Returns the offset of the next record in the uncompressed stream. */
uint64_t fxt_reader_position(const struct fxt_reader *reader);

/* Moves forward to a record that an earlier pass found. The records that are skipped must not be
 * ones that maintain the tables. */
void fxt_reader_skip_to(struct fxt_reader *reader, uint64_t offset);

/* How the file is stored, as far as it has been read. */
struct fxt_storage {
    bool swapped; /* in the other byte order */
    uint64_t gzip_members;
};

struct fxt_storage fxt_reader_storage(const struct fxt_reader *reader);

/* Returns the offset of the last record read, in the uncompressed stream. */
uint64_t fxt_reader_offset(const struct fxt_reader *reader);

/* Returns how many arguments of unknown types were left out of the last record read. */
unsigned fxt_reader_skipped_arguments(const struct fxt_reader *reader);

/* The share of the file read so far, from 0 to 1; negative when its size is unknown. */
double fxt_reader_progress(const struct fxt_reader *reader);

#endif
