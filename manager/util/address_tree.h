/* A GTree whose keys are addresses, made with GSIZE_TO_POINTER. */
#ifndef MANAGER_UTIL_ADDRESS_TREE_H
#define MANAGER_UTIL_ADDRESS_TREE_H

#include <glib.h>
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

/* Returns the value of the last key at or before the address, or NULL. */
static inline void *address_tree_before(GTree *tree, uint64_t address)
{
    GTreeNode *after = g_tree_upper_bound(tree, GSIZE_TO_POINTER(address));
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(tree);

    return node ? g_tree_node_value(node) : NULL;
}

#endif
