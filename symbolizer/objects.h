/* Names the locks in a module's variables, and in the blocks that its code allocates. Like the rest
 * of the symbolizer, it serves one thread at a time. */
#ifndef SYMBOLIZER_OBJECTS_H
#define SYMBOLIZER_OBJECTS_H

#include "symbolizer/symbolizer.h"

/* Returns a name such as "hot_lock", "shards[3].mutex" or "pool+0x40" if `address` is inside a
 * variable, else NULL. Of variables with one name, all but the first asked for get their place
 * after it. The name lives as long as the symbolizer. */
const char *symbol_file_variable(struct symbol_file *file, uint64_t address);

/* A frame of the stack that allocated a block. */
struct allocating_frame {
    struct symbol_file *file;
    uint64_t address;
    bool is_open_call; /* the address is its function's, and no return address */
};

/* Follows the offset in a name that has only an address for the allocating function, and goes on
 * with the block's size. With that, `fxtprof symbolize` can find the member. */
#define BLOCK_SIZE_PREFIX " of "
#define BLOCK_SIZE_SUFFIX " bytes"

/* Names what is at `offset` in a block of `size` bytes: "pool.mutex in pool_new (pool.c:12)", or
 * without its type "pool_new (pool.c:12)+0x40". There must be at least one frame, and the innermost
 * comes first. The caller frees the name. */
char *name_in_block(const struct allocating_frame *frames, unsigned count, uint64_t size,
                    uint64_t offset);

#endif
