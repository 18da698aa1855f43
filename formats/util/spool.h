/* Buffered output to a descriptor, for text and for binary in the machine's byte order. After the
 * first failure nothing more is written, and spool_flush reports it. */
#ifndef FORMATS_UTIL_SPOOL_H
#define FORMATS_UTIL_SPOOL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { SPOOL_BUFFER_BYTES = 256 * 1024 };

struct spool {
    int fd;
    int failure;          /* an errno */
    char *scratch_folder; /* the folder, if this is a scratch file */
    uint64_t flushed;
    size_t used;
    char buffer[SPOOL_BUFFER_BYTES];
};

/* Makes a spool that writes to `fd`, which stays the caller's. */
struct spool *spool_new(int fd);

/* Makes a spool with a scratch file of its own. Returns NULL, with `error` set, on failure. */
struct spool *spool_new_scratch(GError **error);
void spool_free(struct spool *spool); /* does not flush; accepts NULL */

/* Both write out the buffer. The second also returns false, with `error` set, if any write has
 * failed. */
void spool_drain(struct spool *spool);
bool spool_flush(struct spool *spool, GError **error);

void spool_write(struct spool *spool, const void *data, size_t size);

/* Appends a part of `from`, which must be a scratch file, to `to`. */
void spool_copy(struct spool *to, struct spool *from, uint64_t offset, uint64_t size);

static inline uint64_t spool_size(const struct spool *spool)
{
    return spool->flushed + spool->used;
}

/* Returns room for `size` bytes, at most SPOOL_BUFFER_BYTES. Fill some of it, and pass the end of
 * that to spool_commit(). */
static inline char *spool_reserve(struct spool *spool, size_t size)
{
    if (size > SPOOL_BUFFER_BYTES - spool->used)
        spool_drain(spool);
    return spool->buffer + spool->used;
}

static inline void spool_commit(struct spool *spool, const char *end)
{
    spool->used = (size_t)(end - spool->buffer);
}

/* Each stores a value at any alignment and returns its end. */
static inline char *put_u16(char *at, uint16_t value)
{
    return mempcpy(at, &value, sizeof value);
}

static inline char *put_u32(char *at, uint32_t value)
{
    return mempcpy(at, &value, sizeof value);
}

static inline char *put_u64(char *at, uint64_t value)
{
    return mempcpy(at, &value, sizeof value);
}

#endif
