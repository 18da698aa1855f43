/* Room for a payload that is too large for the program's stack.
 *
 *     const struct scratch scratch = scratch_take(writer);
 *     ...
 *     writer_write(writer, kind, value, scratch.bytes, size);
 *     scratch_release(writer, scratch);
 *
 * A signal handler that runs in between gets the next block. The last block is shared by all deeper
 * levels, so keep only data there, never a pointer or a size that is used again. */
#ifndef LIBPROFILE_BUFFER_SCRATCH_H
#define LIBPROFILE_BUFFER_SCRATCH_H

#include "libprofile/buffer/buffer_writer.h"

struct scratch {
    void *bytes;    /* SCRATCH_BYTES of them, aligned for a uint64_t */
    uint32_t level; /* 0 unless another hook on this thread has a block */
};

static ALWAYS_INLINE struct scratch scratch_take(struct buffer_writer *writer)
{
    const uint32_t level = writer->scratch_level++;

    atomic_signal_fence(memory_order_seq_cst);
    return (struct scratch){
        writer->scratch[LIKELY(level < SCRATCH_BLOCKS) ? level : SCRATCH_BLOCKS - 1], level};
}

static ALWAYS_INLINE void scratch_release(struct buffer_writer *writer, struct scratch scratch)
{
    atomic_signal_fence(memory_order_seq_cst);
    writer->scratch_level = scratch.level;
}

#endif
