#include "libprofile/buffer/filter.h"

#include <sys/mman.h>

#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/ipc/link.h"
#include "libprofile/sys/memory.h"

/* Threads share one mapping, which the store of `latest` releases to the load in this function. No
 * mapping is ever removed, since a hook may be in the middle of a search. A forked child's table is
 * at another offset, so it maps its own. */
static const struct action_table *table_at(uint64_t offset)
{
    struct view {
        uint64_t offset;
        uint32_t link_number;
        const struct action_table *table;
    };
    static const struct view *_Atomic latest;
    const struct view *known = atomic_load(&latest);

    if (known && known->offset == offset && known->link_number == link_number())
        return known->table;
    const struct action_table *table = shared_memory_map(offset, ACTION_TABLE_BYTES);
    struct view *view = table ? private_memory(sizeof *view) : NULL;
    if (view) {
        KERNEL(mprotect, table, ACTION_TABLE_BYTES, PROT_READ);
        *view = (struct view){offset, link_number(), table};
        atomic_store(&latest, view);
    }
    return table;
}

void filter_read(struct filter *filter, struct thread_buffer *buffer)
{
    const uint64_t offset = atomic_load(&buffer->action_table);
    const struct action_table *table = offset ? table_at(offset) : NULL;

    /* The old table is kept, since a hook that this one interrupted may still use it. */
    *filter = (struct filter){table ? table : filter->table, .is_in_force = table};
    if (!table)
        return;
    filter->depth_limit = table->policy.depth_limit;
    filter->only = table->policy.only;
    filter->times_only = table->policy.times_only;
    filter->outside_depth = depth_outside_only(table, buffer, shadow_depth(buffer));
}
