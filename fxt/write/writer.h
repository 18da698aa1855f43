/* Writes an FXT archive, managing each provider's string and thread tables. Times are
 * nanoseconds. A writer serves one thread at a time. After the first failed write it writes
 * nothing more, and flush and close report that failure. */
#ifndef FXT_WRITE_WRITER_H
#define FXT_WRITE_WRITER_H

#include <glib.h>

#include "fxt/record.h"

struct fxt_writer;

/* Starts an archive with the magic record. The descriptor stays the caller's. */
struct fxt_writer *fxt_writer_new(int fd);

/* Both return 0 or a negative errno. Close also frees the writer. */
int fxt_writer_flush(struct fxt_writer *writer);

/* After such a failure a file is still a valid trace, which stops short and says so. */
bool fxt_is_out_of_space(int failure);
int fxt_writer_close(struct fxt_writer *writer);

/* Bytes accepted so far, flushed or not. */
uint64_t fxt_writer_size(const struct fxt_writer *writer);

/* Makes the following records this provider's. The first mention of an id introduces it by name;
 * later ones switch back, keeping its tables. Cheap when the provider is already current. */
void fxt_writer_select_provider(struct fxt_writer *writer, uint32_t id, struct fxt_string name);

/* Frees the tables of a provider that will write no more. */
void fxt_writer_retire_provider(struct fxt_writer *writer, uint32_t id);

/* Writes any record, so what a reader yields can be passed straight on: the records that only
 * maintain tables (magic, initialization, string, thread) are dropped, and provider records
 * select the provider. Text is made valid UTF-8 and cut at a character where it does not fit.
 * A blob of any size is split over as many ordinary records as it needs. */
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

/* The fast way to write a complete event: no hashing, a few nanoseconds. */
void fxt_write_slice(struct fxt_writer *writer, struct fxt_thread thread,
                     struct fxt_slice_template *slice, uint64_t start, uint64_t end);

/* Faster still, for many on one thread: the writer's place, to keep in registers. The writer may
 * not be used until it is back. */
struct fxt_slice_cursor {
    uint64_t *next, *last;
    uint64_t epoch; /* of the string table */
    uint64_t thread_field;
};

enum { FXT_SLICE_WORDS = 4 };

struct fxt_slice_cursor fxt_writer_lend_cursor(struct fxt_writer *writer, struct fxt_thread thread);
void fxt_writer_return_cursor(struct fxt_writer *writer, struct fxt_slice_cursor cursor);

/* False if this one has to go through fxt_write_slice. */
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
