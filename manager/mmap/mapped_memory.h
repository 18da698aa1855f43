/* What one process has mapped, and the figures of each stack that mapped it. Addresses and sizes
 * are whole pages. A mapping replaces whatever seems to be in its place, and an unmapping of
 * unknown addresses is ignored: recording may have begun late, and libc's own calls are not seen.
 */
#ifndef MANAGER_MMAP_MAPPED_MEMORY_H
#define MANAGER_MMAP_MAPPED_MEMORY_H

#include "manager/calls/stack_table.h"
#include "manager/mmap/range_table.h"
#include "manager/timeline/series.h"

/* A process with so many ranges has its further mappings counted, but not followed. That is four
 * times the kernel's usual limit, and takes about 25 MB. */
enum { MAX_MAPPED_RANGES = 1 << 18 };

/* The figures of one stack, for one kind of mapping. */
struct mmap_figures {
    uint64_t mappings, bytes, live_bytes;
    uint64_t at_peak, peak_number; /* as in struct site (heap/heap.h) */
};

struct mmap_site {
    struct mmap_figures of_kind[MMAP_KINDS];
};

struct mapped_memory {
    struct range_table *ranges; /* owned by a struct mmap_figures, or by none if inherited */
    GHashTable *sites;          /* struct mmap_site, by stack */
    GHashTable *unmappings;     /* the latest of each thread */
    GArray *pieces;
    struct mmap_total {
        uint64_t live_bytes, peak_bytes, peak_number;
    } totals[MMAP_KINDS];
    struct series counter; /* of anonymous bytes */
    bool has_overflowed;   /* it has reached MAX_MAPPED_RANGES */
};

/* A child starts with the ranges of `parent`, which may be NULL. They count in its totals, but
 * remain the parent's mappings. */
struct mapped_memory *mapped_memory_new(const struct mapped_memory *parent, uint64_t time,
                                        size_t counter_spans);
void mapped_memory_free(struct mapped_memory *memory);

/* A range's `flags` are RANGE_IS_FILE and RANGE_NO_ACCESS (protocol/backtrace.h). Its owner is not
 * read. */
void mapped_memory_map(struct mapped_memory *memory, uint64_t time, struct mapped_range range,
                       const struct stack *stack);

/* Whatever gains access counts as a mapping of `stack`. Whatever loses it is no longer counted. */
void mapped_memory_protect(struct mapped_memory *memory, uint64_t time, struct mapped_range range,
                           const struct stack *stack);

/* `thread` is any pointer that identifies the thread. The range may be empty. */
void mapped_memory_unmap(struct mapped_memory *memory, uint64_t time, struct mapped_range range,
                         const void *thread);

/* Takes back the thread's last unmapping, if that began at `start`. */
void mapped_memory_undo_unmap(struct mapped_memory *memory, uint64_t time, uint64_t start,
                              const void *thread);

/* The flags that the start of the thread's last unmapping had, or 0 if they are not known. */
uint32_t mapped_memory_unmapped_flags(const struct mapped_memory *memory, const void *thread);

/* Call it after a gap in the recording, in which anything may have been unmapped. */
void mapped_memory_forget(struct mapped_memory *memory, uint64_t time);

/* The bytes that were live when the process had the most of that kind. */
uint64_t mmap_site_at_peak(const struct mapped_memory *memory, const struct mmap_site *site,
                           enum mmap_kind kind);

#endif
