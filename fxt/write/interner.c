#include "fxt/write/interner.h"

#include <stdatomic.h>

#include "fxt/fields.h"
#include "fxt/keys.h"

enum {
    STRINGS_PER_RECORD = 2 + 2 * FXT_MAX_ARGUMENTS,
    THREADS_PER_RECORD = 2,
    MAX_STRING_BYTES = 16 << 20,
};

struct fxt_interner {
    uint64_t epoch;
    GHashTable *strings;
    size_t string_bytes;
    GHashTable *threads;
};

/* The counter only makes epochs unique and publishes nothing, so relaxed order is enough. */
static uint64_t new_epoch(void)
{
    static _Atomic uint64_t last;
    return atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1;
}

struct fxt_interner *fxt_interner_new(void)
{
    struct fxt_interner *interner = g_new0(struct fxt_interner, 1);
    interner->epoch = new_epoch();
    interner->strings = g_hash_table_new_full(fxt_string_hash, fxt_string_equal, g_free, NULL);
    interner->threads = g_hash_table_new_full(fxt_thread_hash, fxt_thread_equal, g_free, NULL);
    return interner;
}

void fxt_interner_free(struct fxt_interner *interner)
{
    if (!interner)
        return;
    g_hash_table_destroy(interner->strings);
    g_hash_table_destroy(interner->threads);
    g_free(interner);
}

uint64_t fxt_interner_epoch(const struct fxt_interner *interner)
{
    return interner->epoch;
}

void fxt_interner_make_room(struct fxt_interner *interner)
{
    if (g_hash_table_size(interner->strings) > FXT_MAX_STRING_INDEX - STRINGS_PER_RECORD ||
        interner->string_bytes > MAX_STRING_BYTES) {
        g_hash_table_remove_all(interner->strings);
        interner->string_bytes = 0;
        interner->epoch = new_epoch();
    }
    if (g_hash_table_size(interner->threads) > FXT_MAX_THREAD_INDEX - THREADS_PER_RECORD)
        g_hash_table_remove_all(interner->threads);
}

static unsigned add(GHashTable *table, void *key)
{
    unsigned index = g_hash_table_size(table) + 1;
    g_hash_table_insert(table, key, GUINT_TO_POINTER(index));
    return index;
}

unsigned fxt_intern_string(struct fxt_interner *interner, struct fxt_string string, bool *is_new)
{
    unsigned index = GPOINTER_TO_UINT(g_hash_table_lookup(interner->strings, &string));
    *is_new = index == 0;
    if (index)
        return index;
    interner->string_bytes += string.length;
    return add(interner->strings, fxt_string_copy(string));
}

unsigned fxt_intern_thread(struct fxt_interner *interner, struct fxt_thread thread, bool *is_new)
{
    unsigned index = GPOINTER_TO_UINT(g_hash_table_lookup(interner->threads, &thread));
    *is_new = index == 0;
    return index ? index : add(interner->threads, g_memdup2(&thread, sizeof thread));
}
