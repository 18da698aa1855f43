/* The arithmetic of a sampled heap. With a sample every `sample_bytes`, a block is picked if any of
 * its bytes is, each by itself. A `sample_bytes` of 0 picks every block.
 *
 * The provider samples if HEAP_SAMPLE says so. The manager thins that sample further if it runs
 * short of memory. */
#ifndef MANAGER_HEAP_SAMPLING_H
#define MANAGER_HEAP_SAMPLING_H

#include "manager/heap/block_table.h"

struct amount {
    uint64_t blocks, bytes;
};

/* What a picked block stands for. `sample_bytes` must be above 0. */
struct amount sample_estimate(uint64_t address, uint64_t size, uint64_t sample_bytes);

/* Decides at random whether a block that a sample every `from` bytes has picked stays in the
 * thinner one every `to` bytes. It advances `random`, which may start at any value. */
bool sample_keeps(uint64_t size, uint64_t from, uint64_t to, uint64_t *random);

/* Returns a power of two above `from`, at which about `count` of the blocks stay, or fewer. */
uint64_t sample_bytes_for(struct block_table *blocks, uint64_t from, size_t count);

#endif
