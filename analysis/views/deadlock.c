#include "analysis/views/deadlock.h"

GPtrArray *find_deadlocks(const struct profile *profile)
{
    /* The key is the thread id alone, because a mutex in shared memory may be held in another
     * process. */
    g_autoptr(GHashTable) waiting = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < profile->stuck->len; i++) {
        struct profile_stuck *stuck = PROFILE_ROW(profile->stuck, stuck, i);
        if (stuck->owner_tid)
            g_hash_table_insert(waiting, &stuck->tid, stuck);
    }

    GPtrArray *cycles = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (unsigned i = 0; i < profile->stuck->len; i++) {
        g_autoptr(GPtrArray) chain = g_ptr_array_new();
        const uint64_t *tid = &PROFILE_ROW(profile->stuck, stuck, i)->tid;
        for (gpointer next; g_hash_table_steal_extended(waiting, tid, NULL, &next);) {
            g_ptr_array_add(chain, next);
            tid = &((const struct profile_stuck *)next)->owner_tid;
        }

        /* If the chain led back to one of its threads, the part from that thread on is a cycle. */
        unsigned first = 0;
        while (first < chain->len && ((struct profile_stuck *)chain->pdata[first])->tid != *tid)
            first++;
        if (first < chain->len)
            g_ptr_array_add(cycles, g_ptr_array_remove_range(g_steal_pointer(&chain), 0, first));
    }
    return cycles;
}
