/* Reads the next block of a source on another thread. For a file in the page cache the kernel's
 * copy costs as much as decoding, and this takes it off the decoder's time. */
#ifndef FXT_READ_READ_AHEAD_H
#define FXT_READ_READ_AHEAD_H

#include "fxt/read/source.h"

enum {
    FXT_BLOCK_HEADROOM = 32 << 10, /* for the start of a record that the last block cut off */
    FXT_BLOCK_BYTES = 512 << 10,
    FXT_BLOCK_CAPACITY = FXT_BLOCK_HEADROOM + FXT_BLOCK_BYTES,
};

struct fxt_block {
    void *memory; /* FXT_BLOCK_CAPACITY or more, from g_malloc; the taker may swap it for other */
    ssize_t size; /* as from fxt_source_read; the data follows the headroom */
    GError *error;
};

struct fxt_read_ahead;

/* NULL if no thread can be had. */
struct fxt_read_ahead *fxt_read_ahead_new(struct fxt_source *source);
void fxt_read_ahead_free(struct fxt_read_ahead *ahead);

/* Between these two, the source is the other thread's. Taking gives NULL if nothing was asked
 * for, or if `ahead` is NULL. The block's error is the taker's. */
void fxt_read_ahead_start(struct fxt_read_ahead *ahead);
struct fxt_block *fxt_read_ahead_wait(struct fxt_read_ahead *ahead);

#endif
