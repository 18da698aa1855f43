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

struct folder;

/* Stubs go to `stubs`. */
struct folder *folder_new(struct disk_sort *stubs);

/* Every complete event that ends no earlier than it starts, in the order of the file. */
void folder_add(struct folder *folder, const struct event_stub *slice);
void folder_add_run(struct folder *folder, const struct fxt_slice_run *run);

/* Passes on what it still holds and frees the folder. Returns the number of blocks made. */
uint64_t folder_finish(struct folder *folder);

#endif
