/* Tells the manager which file, pipe or peer a descriptor leads to. It cannot look for itself,
 * since the descriptor may have been closed and reused by the time that it reads an event.
 *
 * Asking the kernel takes a system call or two, so each thread remembers a stamp for the
 * descriptors that it has described. The stamp is a sum of counters, and so changes whenever one of
 * them does. All of this is safe in a signal handler, and keeps errno. */
#ifndef INSTRUMENT_IO_TARGETS_H
#define INSTRUMENT_IO_TARGETS_H

#include <sys/socket.h>

#include "libprofile/buffer/buffer_writer.h"
#include "protocol/waits/blocking.h"

/* How often each descriptor has been closed, and how often many were at once. */
extern INTERNAL _Atomic uint32_t descriptor_closings[DESCRIPTOR_ENTRIES], range_closings;

/* Writes EVENT_TARGET, and remembers that. */
void target_describe(struct buffer_writer *writer, int fd);

/* Gives the open call a target of its own: the struct sockaddr that it was given. */
void target_describe_peer(struct buffer_writer *writer, const void *address, socklen_t size);

static inline uint32_t target_stamp(const struct buffer_writer *writer, unsigned fd)
{
    const uint32_t changes =
        atomic_load_explicit(&descriptor_closings[fd % DESCRIPTOR_ENTRIES], memory_order_relaxed) +
        atomic_load_explicit(&range_closings, memory_order_relaxed) + writer->dictionary;

    return changes * (MAX_NAMED_DESCRIPTORS / DESCRIPTOR_ENTRIES) + fd / DESCRIPTOR_ENTRIES;
}

static inline void target_describe_if_new(struct buffer_writer *writer, int fd)
{
    if (UNLIKELY(writer->named_descriptors[(unsigned)fd % DESCRIPTOR_ENTRIES] !=
                     target_stamp(writer, (unsigned)fd) ||
                 !writer_keeps_dictionary(writer)))
        target_describe(writer, fd);
}

/* Call it before a descriptor is closed, since another thread may get its number at once. Call it
 * after one has been replaced, since another thread may be using it meanwhile. */
static inline void target_forget(int fd)
{
    atomic_fetch_add_explicit(&descriptor_closings[(unsigned)fd % DESCRIPTOR_ENTRIES], 1,
                              memory_order_relaxed);
}

static inline void target_forget_all(void)
{
    atomic_fetch_add_explicit(&range_closings, 1, memory_order_relaxed);
}

#endif
