/* What a reader remembers of each provider: its strings, its threads and its tick rate. */
#ifndef FXT_READ_TABLES_H
#define FXT_READ_TABLES_H

#include <glib.h>

#include "fxt/record.h"

struct fxt_thread_entry {
    struct fxt_thread thread;
    bool defined;
};

struct fxt_provider_tables {
    uint32_t id;
    uint64_t ticks_per_second;
    struct fxt_string *strings; /* an undefined one has no text */
    struct fxt_thread_entry *threads;
    size_t string_count, thread_count;
    unsigned contiguous_strings; /* every index up to this one is defined */
};

struct fxt_tables {
    struct fxt_provider_tables *current;
    GHashTable *providers;
    size_t bytes; /* held by all of them */
};

/* Starts with provider 0, which owns the records that come before any provider is named. */
void fxt_tables_init(struct fxt_tables *tables);
void fxt_tables_clear(struct fxt_tables *tables);

/* Applies a record to the tables, if it is of a kind that maintains them. Returns false for a
 * switch to a provider that was never introduced, which gets empty tables. */
bool fxt_tables_update(struct fxt_tables *tables, const struct fxt_record *record);

/* Returns UINT64_MAX if the result does not fit. */
uint64_t fxt_ticks_to_nanoseconds(uint64_t ticks, uint64_t ticks_per_second);

#endif
