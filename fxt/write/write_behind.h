/* Writes buffers of whole records to a descriptor. The kernel's copy costs more than encoding does,
 * so after the first few buffers a background thread does the writing. After a write fails it
 * writes nothing more. Call these functions from one thread at a time. */
#ifndef FXT_WRITE_WRITE_BEHIND_H
#define FXT_WRITE_WRITE_BEHIND_H

#include <stddef.h>
#include <stdint.h>

enum { FXT_BUFFER_WORDS = 64 << 10 };

struct fxt_buffer {
    size_t count;      /* of words */
    uint32_t provider; /* the provider that reports the loss if the disk fills up */
    uint64_t words[FXT_BUFFER_WORDS];
};

struct fxt_write_behind;

/* The descriptor stays the caller's. */
struct fxt_write_behind *fxt_write_behind_new(int fd);
void fxt_write_behind_free(struct fxt_write_behind *behind);

/* Writes or queues `full`, and returns a buffer to fill. `full` is the buffer that the last call
 * returned, or NULL on the first call. */
struct fxt_buffer *fxt_write_behind_swap(struct fxt_write_behind *behind, struct fxt_buffer *full);

/* Waits until all is written, and returns 0 or a negative errno. The background thread has then
 * ended, so the caller may fork. */
int fxt_write_behind_wait(struct fxt_write_behind *behind);

#endif
