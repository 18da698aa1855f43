/* Saves check from sorting every call of a huge trace.
 *
 * A thread's complete events mostly come in the order of a tree, parents first or children first,
 * and a stack can prove that they nest while they are read. The builder folds each such sequence
 * into one stub, called a block. A block has the sequence's span in time, its height, the offset of
 * its first event and the number of its events. The builder reports no problems: an event that it
 * cannot prove to nest gets a stub of its own. unfold.h reopens the blocks that other stubs
 * overlap. */
#ifndef CLI_CHECK_FOLD_H
#define CLI_CHECK_FOLD_H

#include "analysis/slices/event_stub.h"
#include "fxt/read/slice_run.h"

struct block_builder;

/* The builder adds its stubs to `stubs`, which must outlive it. */
struct block_builder *block_builder_new(struct disk_sort *stubs);

/* Together, these two must be given every complete event that is_valid_slice accepts, in the order
 * of the file. */
void block_builder_add(struct block_builder *builder, const struct event_stub *slice);
void block_builder_add_run(struct block_builder *builder, const struct fxt_slice_run *run);

/* Adds the stubs that it still holds, and frees the builder. Returns the number of blocks made. */
uint64_t block_builder_finish(struct block_builder *builder);

#endif
