/* The heap of one process: its live blocks, and the figures of each stack that allocated. It
 * changes only under the process's sequencer lock. Heaps are reference-counted. */
#ifndef MANAGER_HEAP_HEAP_H
#define MANAGER_HEAP_HEAP_H

#include "manager/calls/stack_table.h"
#include "manager/calls/track.h"
#include "manager/heap/sampling.h"
#include "manager/timeline/series.h"

/* The figures of one stack that allocated. */
struct site {
    const struct stack *stack;
    const struct heap *heap; /* an ancestor's, for a block that came over a fork */
    struct amount allocated, live;
    uint64_t short_lived;
    bool is_kept_by_runtime; /* known at the end; see allocation_stacks.h */

    /* What was live at the heap's peak. It is updated only just before `live` changes, so a new
     * peak costs nothing. If the heap has had a peak since `peak_number`, `live` is the right value
     * instead. */
    struct amount at_peak;
    uint64_t peak_number;
};

enum { SITE_CACHE_BITS = 8 };

/* A heap with fewer blocks is never reduced. One that is keeps up to this many. */
enum { REDUCED_HEAP_BLOCKS = 1 << 15 };

struct heap {
    struct process_info *process;
    uint32_t interval;              /* in which its live blocks were allocated */
    uint32_t provider_sample_bytes; /* of the allocations that are recorded */
    uint64_t sample_bytes;          /* of the live blocks; it is larger once the heap is reduced */
    const char *shortage;           /* the limit that made it reduce, or NULL */
    size_t unchecked_blocks;        /* with fewer, an allocation needs no check of memory */
    uint64_t random;

    uint64_t live_bytes, peak_bytes, peak_number, peak_ns, end_ns;
    GHashTable *sites; /* by stack */
    bool was_replaced; /* by an exec */
    bool is_live;      /* the recording of it ended before its process did */
    bool has_peak;     /* it is the largest that its process had */

    /* These are freed when the process ends. */
    struct block_table blocks;
    GPtrArray *ancestors; /* the heaps that own the sites of inherited blocks */
    struct site **recent_sites;
    GHashTable *moving; /* the block that each buffer last gave to realloc */
    struct series counter;
};

struct heap *heap_new(struct process_info *process, uint32_t sample_bytes, size_t counter_spans);
struct heap *heap_ref(struct heap *heap);
void heap_unref(void *heap);

/* The child starts with the parent's live blocks. They count in its counter and its peak, and it
 * may free them, but they remain the parent's allocations and the parent's leaks. */
void heap_inherit(struct heap *child, struct heap *parent, uint64_t time);

/* A block at an address that seems to be live replaces it, and a free of an unknown block is
 * ignored: recording may have stopped for a while, or begun late. */
void heap_allocate(struct heap *heap, uint64_t time, uint64_t address, uint64_t size,
                   const struct stack *stack);
void heap_free(struct heap *heap, uint64_t time, uint64_t address, bool is_short_lived);

/* The freeing half of a realloc, and its undoing if the realloc fails. `buffer` identifies the
 * thread. */
void heap_begin_move(struct heap *heap, const void *buffer, uint64_t address, bool is_short_lived);
void heap_undo_move(struct heap *heap, uint64_t time, const void *buffer, uint64_t address);

/* Call it after a gap in the recording, in which any live block may have been freed. */
void heap_forget_blocks(struct heap *heap, uint64_t time);

/* From now on the heap follows only a sample of its blocks, so that what is live, the peak and the
 * short-lived are estimates. Allocations are still counted as before. A growing heap does this by
 * itself if memory is short. `shortage` names the limit. */
void heap_reduce(struct heap *heap, uint64_t time, const char *shortage);

/* Frees everything but the figures. */
void heap_end(struct heap *heap, uint64_t time);

struct amount site_at_peak(const struct site *site);

#endif
