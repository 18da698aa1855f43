/* Takes buffers of whole records to a descriptor. The kernel's copy costs more than encoding, so a
 * long stretch of them is written on another thread. After a failed write it writes nothing more.
 */
#ifndef FXT_WRITE_WRITE_BEHIND_H
#define FXT_WRITE_WRITE_BEHIND_H

#include <stddef.h>
#include <stdint.h>

enum { FXT_BUFFER_WORDS = 64 << 10 };

struct fxt_buffer {
    size_t count;      /* of words */
    uint32_t provider; /* whose loss it is if the disk fills up */
    uint64_t words[FXT_BUFFER_WORDS];
};

struct fxt_write_behind;

struct fxt_write_behind *fxt_write_behind_new(int fd);
void fxt_write_behind_free(struct fxt_write_behind *behind);

/* Takes the buffer that it gave last, or NULL the first time, and gives one to fill. */
struct fxt_buffer *fxt_write_behind_swap(struct fxt_write_behind *behind, struct fxt_buffer *full);

/* Returns 0 or a negative errno once all is written. No thread is left, so the caller may fork. */
int fxt_write_behind_wait(struct fxt_write_behind *behind);

#endif
