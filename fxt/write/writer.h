/* Writes an FXT archive, and manages each provider's string and thread tables. Times are in
 * nanoseconds. A writer serves one thread at a time. After a write fails it writes nothing more,
 * and fxt_writer_flush() and fxt_writer_close() report that failure. */
#ifndef FXT_WRITE_WRITER_H
#define FXT_WRITE_WRITER_H

#include <glib.h>

#include "fxt/record.h"

struct fxt_writer;

/* Starts an archive with the magic record. The descriptor stays the caller's. */
struct fxt_writer *fxt_writer_new(int fd);

/* Writes all that is buffered. Returns 0 or a negative errno. */
int fxt_writer_flush(struct fxt_writer *writer);

/* Returns whether a negative errno means that the disk, a quota or the file size limit is used up.
 * After such a failure the file is still a valid trace, which ends with a record of the loss. */
bool fxt_is_out_of_space(int failure);

/* Flushes and frees the writer. Returns 0 or a negative errno. */
int fxt_writer_close(struct fxt_writer *writer);

/* Returns the size of the archive so far, including what is still buffered. */
uint64_t fxt_writer_size(const struct fxt_writer *writer);

/* Assigns the records that follow to a provider. The first call with an id writes its name; later
 * calls switch back to it and keep its tables. It is cheap if the provider is already selected. */
void fxt_writer_select_provider(struct fxt_writer *writer, uint32_t id, struct fxt_string name);

/* Frees the tables of a provider that will write no more. */
void fxt_writer_retire_provider(struct fxt_writer *writer, uint32_t id);

/* Writes a record of any kind, so a reader's records can be passed straight on. Those that only
 * maintain tables (magic, initialization, string, thread) are dropped, and provider records select
 * the provider. Text is made valid UTF-8, and cut between characters if it is too long. A large
 * blob is split over as many ordinary records as it needs. */
void fxt_write(struct fxt_writer *writer, const struct fxt_record *record);

/* What many complete events have in common. The caller fills in the strings, which must outlive
 * the template, and zeroes `cache`, where the writer remembers their table indexes. */
struct fxt_slice_template {
    struct fxt_string category, name;
    struct fxt_string argument_name, argument_value; /* no argument if the value is empty */
    struct {
        uint64_t epoch, header, argument;
    } cache;
};

/* Writes a complete event in a few nanoseconds, as it needs no hashing. */
void fxt_write_slice(struct fxt_writer *writer, struct fxt_thread thread,
                     struct fxt_slice_template *slice, uint64_t start, uint64_t end);

/* The writer's position in its buffer. A loop that writes many slices of one thread is faster if it
 * keeps a copy in registers. */
struct fxt_slice_cursor {
    uint64_t *next, *last;
    uint64_t epoch; /* of the string table */
    uint64_t thread_field;
};

enum { FXT_SLICE_WORDS = 4 };

/* Returns a copy of the cursor, for slices of `thread`. Do not use the writer again until the
 * cursor has been given back with fxt_writer_return_cursor(). */
struct fxt_slice_cursor fxt_writer_lend_cursor(struct fxt_writer *writer, struct fxt_thread thread);
void fxt_writer_return_cursor(struct fxt_writer *writer, struct fxt_slice_cursor cursor);

/* Writes a complete event at the cursor. Returns false, having written nothing, if the buffer is
 * full or the tables lack its strings or thread; then use fxt_write_slice(). */
static inline bool fxt_cursor_try_slice(struct fxt_slice_cursor *cursor,
                                        const struct fxt_slice_template *slice, uint64_t start,
                                        uint64_t end)
{
    uint64_t *const words = cursor->next;

    if (G_UNLIKELY(slice->cache.epoch != cursor->epoch || words > cursor->last))
        return false;
    const uint64_t argument = slice->cache.argument;
    uint64_t *const last = words + (argument ? 3 : 2);
    words[0] = slice->cache.header | cursor->thread_field;
    words[1] = start;
    words[2] = argument;
    *last = end;
    cursor->next = last + 1;
    return true;
}

#endif
