/* Every field of a profile, described once. Storing, loading, indexing and adding profiles are all
 * driven from here, so a new field needs a line in schema.c and nothing else. */
#ifndef ANALYSIS_PROFILE_SCHEMA_H
#define ANALYSIS_PROFILE_SCHEMA_H

#include <stddef.h>

#include "analysis/profile/profile.h"

/* These numbers are stored in traces. A table refers only to itself and to those before it. */
enum schema_table_id {
    SCHEMA_RUN,
    SCHEMA_MODULES,
    SCHEMA_FUNCTIONS,
    SCHEMA_EDGES,
    SCHEMA_NODES,
    SCHEMA_THREADS,
    SCHEMA_FRAMES,
    SCHEMA_WAITS,
    SCHEMA_STUCK,
    SCHEMA_ALLOCATIONS,
    SCHEMA_NOTES,
    SCHEMA_PROCESSES,
    SCHEMA_UNPATCHED,
    SCHEMA_SAMPLES,
    SCHEMA_SAMPLE_POINTS,
    SCHEMA_MAPPINGS,
    SCHEMA_RESIDENTS,
    SCHEMA_IO,
    SCHEMA_SLOW_CALLS,
    SCHEMA_TABLES,
    SCHEMA_FIRST_ARRAY = SCHEMA_MODULES, /* the run is a single row */
};

enum schema_type {
    SCHEMA_U64,
    SCHEMA_U32,
    SCHEMA_BOOL,
    SCHEMA_STRING,
    SCHEMA_REFERENCE,
    SCHEMA_HISTOGRAM,
};

/* What becomes of a field when two rows are joined. */
enum schema_rule {
    SCHEMA_KEY,          /* rows are joined when all of these are equal */
    SCHEMA_FALLBACK_KEY, /* a symbol's address: a key only where its source file is unknown */
    SCHEMA_SUM,
    SCHEMA_MIN,
    SCHEMA_MAX,
    SCHEMA_FIRST, /* the first value that is not zero or NULL */
};

struct schema_field {
    unsigned offset;
    enum schema_type type;
    enum schema_rule rule;
    enum schema_table_id target; /* of a reference */
    uint32_t sentinel;           /* PROFILE_NONE or PROFILE_FOLDED, if the reference may be that */
};

struct schema_table {
    const char *name;
    unsigned row_size;
    unsigned array_offset; /* in struct profile */
    const struct schema_field *fields;
    unsigned field_count;
    unsigned presence_offset; /* of a uint64_t that is zero while the SCHEMA_MIN fields are unset */
};

extern const struct schema_table schema_tables[SCHEMA_TABLES];

/* Is large enough for a row of any table. */
union schema_row {
    struct profile_run run;
    struct profile_function function;
};

/* Returns the profile's member that holds the table. SCHEMA_RUN has none. */
GArray **schema_array(struct profile *profile, enum schema_table_id table);

/* These two accept any table. SCHEMA_RUN has one row. */
unsigned schema_row_count(const struct profile *profile, enum schema_table_id table);
void *schema_row(const struct profile *profile, enum schema_table_id table, unsigned index);

/* These read and write any field but a histogram, as a number. A string's number is its address. */
uint64_t schema_get(const struct schema_field *field, const void *row);
void schema_set(const struct schema_field *field, void *row, uint64_t value);

static inline struct histogram *schema_histogram(const struct schema_field *field, const void *row)
{
    return (struct histogram *)((char *)row + field->offset);
}

#endif
