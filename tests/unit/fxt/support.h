/* What the suites of this folder share: random records, and traces in memory. */
#ifndef TESTS_UNIT_FXT_SUPPORT_H
#define TESTS_UNIT_FXT_SUPPORT_H

#include <criterion/criterion.h>

#include "fxt/fields.h"
#include "fxt/read/reader.h"
#include "fxt/write/writer.h"

struct random_record {
    struct fxt_record record;
    struct fxt_argument arguments[FXT_MAX_ARGUMENTS];
    uint64_t frames[8];
};

/* Of any kind from FXT_EVENT to FXT_LARGE_BLOB. Its text is static, and valid UTF-8. */
void make_random_record(GRand *random, struct random_record *out);

/* Every member that the record's kind uses, as text to compare; for g_free. */
char *spell_out(const struct fxt_record *record);

struct reading {
    GPtrArray *records; /* spelled out; those that maintain tables are only counted */
    unsigned kinds[FXT_UNKNOWN + 1];
    unsigned problems[FXT_PROBLEM_REFERENCE + 1], problem_count;
    uint64_t last_problem_offset;
    char *error;
};

struct reading read_path(const char *path);
struct reading read_descriptor(int fd);
struct reading read_bytes(const void *bytes, size_t size);
void reading_clear(struct reading *reading);
#define READING __attribute__((cleanup(reading_clear))) struct reading

void assert_same_records(const GPtrArray *actual, const GPtrArray *expected);

int memory_file(void);

#endif
