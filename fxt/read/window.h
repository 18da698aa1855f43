/* The part of a source that the reader is looking at, aligned for words. */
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
    GError *failure; /* why, if not for the end of the file */
    double progress;
    void (*progress_handler)(double share);
};

/* The window takes over the source. */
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

bool fxt_window_refill(struct fxt_window *window, size_t bytes);

/* Whether that many bytes are there, after reading more if need be, which moves them. */
static inline bool fxt_window_has(struct fxt_window *window, size_t bytes)
{
    return fxt_window_size(window) >= bytes || fxt_window_refill(window, bytes);
}

/* Both step over whole words, and fail at the end. Seeking may not notice the end until later. */
bool fxt_window_discard(struct fxt_window *window, uint64_t bytes);
bool fxt_window_seek(struct fxt_window *window, uint64_t bytes);

#endif
