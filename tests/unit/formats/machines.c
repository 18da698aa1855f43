#include <criterion/criterion.h>

#include "formats/merge/part.h"

/* Containers give every rank the same pid. */
Test(machines, one_pid_on_a_thousand_hosts_gets_a_thousand_ids)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct merge merge = {.taken_ids = taken};

    for (unsigned index = 0; index < 1000; index++) {
        g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
        struct merge_machine machine = {.index = index, .ids = ids};
        uint64_t id = merge_id(&merge, &machine, 7);

        cr_assert(id <= INT32_MAX && g_hash_table_add(seen, GSIZE_TO_POINTER(id)));
        cr_assert(merge_id(&merge, &machine, 7) == id && merge_id(&merge, &machine, 0) == 0);
        cr_assert_eq(merge_id(&merge, &machine, 100 + index), 100 + index);
    }
}
