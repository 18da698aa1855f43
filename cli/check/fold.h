/* Spares check from sorting every call of a huge trace.
 *
 * A thread's complete events mostly come in the order of a tree, parents first or children first,
 * and a stack can prove as they stream by that they nest. The folder replaces each such proven
 * stretch with one stub, a block: its span in time, its height, the offset of its first event and
 * the number of the thread's complete events from there on. It judges nothing: whatever it cannot
 * prove, it passes on singly. Blocks that other stubs reach into are opened again by unfold.h. */
#ifndef CLI_CHECK_FOLD_H
#define CLI_CHECK_FOLD_H

#include "analysis/slices/event_stub.h"
#include "fxt/read/slice_run.h"

struct block_builder;

/* Stubs go to `stubs`. */
struct block_builder *block_builder_new(struct disk_sort *stubs);

/* Every complete event that ends no earlier than it starts, in the order of the file. */
void block_builder_add(struct block_builder *builder, const struct event_stub *slice);
void block_builder_add_run(struct block_builder *builder, const struct fxt_slice_run *run);

/* Passes on what it still holds and frees the folder. Returns the number of blocks made. */
uint64_t block_builder_finish(struct block_builder *builder);

#endif
