/* Reads the next block of a source on another thread. For a file in the page cache, the kernel's
 * copy costs as much as decoding does, and this lets the two overlap. */
#ifndef FXT_READ_READ_AHEAD_H
#define FXT_READ_READ_AHEAD_H

#include "fxt/read/source.h"

enum {
    FXT_BLOCK_HEADROOM = 32 << 10, /* for the start of a record that the last block cut off */
    FXT_BLOCK_BYTES = 512 << 10,
    FXT_BLOCK_CAPACITY = FXT_BLOCK_HEADROOM + FXT_BLOCK_BYTES,
};

struct fxt_block {
    void *memory; /* from g_malloc, at least FXT_BLOCK_CAPACITY; the caller may swap it */
    ssize_t size; /* as from fxt_source_read; the data follows the headroom */
    GError *error;
};

struct fxt_read_ahead;

/* Returns NULL if no thread can be started. */
struct fxt_read_ahead *fxt_read_ahead_new(struct fxt_source *source);
void fxt_read_ahead_free(struct fxt_read_ahead *ahead);

/* Starts reading a block. The caller must not use the source until fxt_read_ahead_wait()
 * returns. */
void fxt_read_ahead_start(struct fxt_read_ahead *ahead);

/* Waits for the block, whose error the caller must free. Returns NULL if no read was started, or if
 * `ahead` is NULL. */
struct fxt_block *fxt_read_ahead_wait(struct fxt_read_ahead *ahead);

#endif
