/* A hash table of entries of one or two words, with open addressing and linear probing. It lies in
 * pages, for two reasons. A copy shares them with the original until either changes them. And a
 * resize reuses each page as soon as it has emptied it, so it never holds both tables at once.
 *
 * An entry's first word is never 0, and gives its key. Probing does not wrap around: a run of
 * entries that passes the capacity gets further pages. The functions are inline so that each use
 * is compiled for its own layout. */
#ifndef MANAGER_HEAP_PAGED_TABLE_H
#define MANAGER_HEAP_PAGED_TABLE_H

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/hash.h"

#define TABLE_INLINE static inline __attribute__((always_inline))

enum { TABLE_PAGE_WORDS = 512 };

struct table_page {
    uint64_t words[TABLE_PAGE_WORDS];
    _Atomic uint32_t references;
};

/* Start it zeroed, and resize it before any other use. */
struct paged_table {
    struct table_page **pages; /* the last is always empty */
    size_t page_count;
    size_t capacity, count; /* in entries */
    GQueue spare_pages;     /* during a resize */
};

struct table_layout {
    unsigned words;
    uint64_t (*key_of)(uint64_t first_word);
};

struct table_cursor {
    uint64_t *entry;
    size_t index;
};

void paged_table_copy(struct paged_table *copy, const struct paged_table *original);
void paged_table_clear(struct paged_table *table);

/* The table's memory. A page that several tables share is divided among them. */
size_t paged_table_bytes(const struct paged_table *table);

/* The memory of all tables together. Safe on any thread. */
size_t paged_tables_bytes(void);

/* These four are the slow paths of the inline functions. */
struct table_page *paged_table_own_page(struct paged_table *table, size_t number);
void paged_table_begin_resize(struct paged_table *table, size_t capacity, unsigned words);
void paged_table_recycle(struct paged_table *table, struct table_page *page);
void paged_table_end_resize(struct paged_table *table);

/* It rises with the key's hash whatever the capacity, so a resize fills the pages in order. One
 * multiplication would not do: with some strides between keys, it gives runs of hundreds. */
TABLE_INLINE size_t table_home(const struct paged_table *table, uint64_t key)
{
    return (size_t)((unsigned __int128)hash_mix(hash_combine(0, key)) * table->capacity >> 64);
}

TABLE_INLINE struct table_cursor table_seek(struct paged_table *table, struct table_layout layout,
                                            size_t index, bool to_change)
{
    const size_t per_page = TABLE_PAGE_WORDS / layout.words;
    struct table_page *page = table->pages[index / per_page];

    /* Pairs with the release by which another table gives up the page. */
    if (to_change && G_UNLIKELY(atomic_load_explicit(&page->references, memory_order_acquire) > 1))
        page = paged_table_own_page(table, index / per_page);
    return (struct table_cursor){&page->words[index % per_page * layout.words], index};
}

TABLE_INLINE struct table_cursor table_next(struct paged_table *table, struct table_layout layout,
                                            struct table_cursor at, bool to_change)
{
    if (G_UNLIKELY(++at.index % (TABLE_PAGE_WORDS / layout.words) == 0))
        return table_seek(table, layout, at.index, to_change);
    at.entry += layout.words;
    return at;
}

/* Finds the key's entry, or the empty one where it would go. Whoever fills that must count it. */
TABLE_INLINE struct table_cursor table_find(struct paged_table *table, struct table_layout layout,
                                            uint64_t key, bool to_change)
{
    struct table_cursor at = table_seek(table, layout, table_home(table, key), to_change);

    while (*at.entry && layout.key_of(*at.entry) != key)
        at = table_next(table, layout, at, to_change);
    return at;
}

/* Moves later entries back over the hole, so that there are no tombstones. */
TABLE_INLINE void table_remove(struct paged_table *table, struct table_layout layout,
                               struct table_cursor hole)
{
    for (struct table_cursor at = hole; at = table_next(table, layout, at, true), *at.entry;) {
        if (table_home(table, layout.key_of(*at.entry)) <= hole.index) {
            memcpy(hole.entry, at.entry, layout.words * sizeof *at.entry);
            hole = at;
        }
    }
    *hole.entry = 0;
    table->count--;
}

TABLE_INLINE void table_resize(struct paged_table *table, struct table_layout layout,
                               size_t capacity)
{
    struct table_page **const old = table->pages;
    const size_t old_count = table->page_count;

    paged_table_begin_resize(table, capacity, layout.words);
    for (size_t i = 0; i < old_count; i++) {
        const uint64_t *entry = old[i]->words, *const end = entry + TABLE_PAGE_WORDS;
        for (; entry < end; entry += layout.words) {
            if (!*entry)
                continue;
            struct table_cursor at =
                table_seek(table, layout, table_home(table, layout.key_of(*entry)), true);
            while (*at.entry)
                at = table_next(table, layout, at, true);
            memcpy(at.entry, entry, layout.words * sizeof *entry);
        }
        paged_table_recycle(table, old[i]);
    }
    paged_table_end_resize(table);
    g_free(old);
}

#endif
