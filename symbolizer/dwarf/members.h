/* Finds the member of a type that lies at an offset, and writes it as the source would. This header
 * is private to symbolizer/. */
#ifndef SYMBOLIZER_DWARF_MEMBERS_H
#define SYMBOLIZER_DWARF_MEMBERS_H

#include <glib.h>

#include "symbolizer/dwarf/entries.h"

struct member {
    GString *path;     /* such as "[3].queue.mutex"; it may be empty */
    uint64_t offset;   /* in what the path names; 0 for a lock */
    const char *owner; /* the outermost type on the way that is the program's, or NULL */
    bool is_lock;      /* the way ends in one of libc's, or in a word that can be a futex */
};

/* The path leaves out the private members of the standard libraries' types, and it ends at a union
 * if more than one member could be the lock. The caller frees `path`. `standard_types` is a direct
 * hash table that only this function uses. */
struct member member_at(GHashTable *standard_types, Dwarf_Die *type, uint64_t offset);

#endif
