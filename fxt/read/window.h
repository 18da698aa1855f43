/* The reader's buffer: the part of a source that it is decoding, aligned for words. */
#ifndef FXT_READ_WINDOW_H
#define FXT_READ_WINDOW_H

#include "fxt/read/read_ahead.h"

struct fxt_window {
    struct fxt_source *source;
    char *buffer;
    size_t capacity, next, filled; /* the unread bytes are those from `next` to `filled` */
    uint64_t end_offset;           /* of `filled`, in the stream */
    uint64_t seek_offset;          /* where reading in sequence began */
    struct fxt_read_ahead *ahead;
    bool drained;
    GError *failure; /* why it is drained; NULL at the end of the file */
    double progress;
    void (*progress_handler)(double share);
};

/* fxt_window_clear() closes `source`. */
void fxt_window_init(struct fxt_window *window, struct fxt_source *source);
void fxt_window_clear(struct fxt_window *window);

static inline size_t fxt_window_size(const struct fxt_window *window)
{
    return window->filled - window->next;
}

static inline uint64_t *fxt_window_words(const struct fxt_window *window)
{
    return (void *)(window->buffer + window->next);
}

static inline uint64_t fxt_window_offset(const struct fxt_window *window)
{
    return window->end_offset - fxt_window_size(window);
}

/* The slow path of fxt_window_has(). */
bool fxt_window_refill(struct fxt_window *window, size_t bytes);

/* Returns whether the window holds that many unread bytes. It reads more if need be, which
 * invalidates pointers into the window. */
static inline bool fxt_window_has(struct fxt_window *window, size_t bytes)
{
    return fxt_window_size(window) >= bytes || fxt_window_refill(window, bytes);
}

/* Both skip `bytes`, a whole number of words, and return false at the end of the file. The first
 * reads them. The second seeks where it can, and may then not notice the end until the next
 * read. */
bool fxt_window_discard(struct fxt_window *window, uint64_t bytes);
bool fxt_window_seek(struct fxt_window *window, uint64_t bytes);

#endif
