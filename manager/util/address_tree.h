/* A GTree whose keys are addresses, made with GSIZE_TO_POINTER. */
#ifndef MANAGER_UTIL_ADDRESS_TREE_H
#define MANAGER_UTIL_ADDRESS_TREE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

static inline int address_tree_compare(const void *left, const void *right, void *unused)
{
    (void)unused;
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static inline GTree *address_tree_new(GDestroyNotify free_value)
{
    return g_tree_new_full(address_tree_compare, NULL, NULL, free_value);
}

struct address_search {
    uint64_t address;
    void *before, *after; /* the nearest keys so far */
};

/* Never matches, so the search goes down to a leaf, past both of the address's neighbours. */
static inline int address_tree_narrow(const void *key, const void *context)
{
    struct address_search *search = (struct address_search *)context;
    const bool is_after = (uintptr_t)key > search->address;

    *(is_after ? &search->after : &search->before) = (void *)key;
    return is_after ? -1 : 1;
}

/* Returns the value of the last key at or before the address, or NULL. */
static inline void *address_tree_before(GTree *tree, uint64_t address)
{
    struct address_search search = {address};

    g_tree_search(tree, address_tree_narrow, &search);
    return g_tree_lookup(tree, search.before);
}

/* Returns the value of the first key after the address, or NULL. */
static inline void *address_tree_after(GTree *tree, uint64_t address)
{
    struct address_search search = {address};

    g_tree_search(tree, address_tree_narrow, &search);
    return search.after ? g_tree_lookup(tree, search.after) : NULL;
}

#endif
