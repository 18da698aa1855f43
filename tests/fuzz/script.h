/* What the manager's fuzz targets share. Each reads its input as a script of things for a traced
 * program to do, and then checks the trace. */
#ifndef TESTS_FUZZ_SCRIPT_H
#define TESTS_FUZZ_SCRIPT_H

#include "fxt/read/reader.h"

struct script {
    const uint8_t *next, *end;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline uint64_t take(struct script *script, unsigned bytes)
{
    uint64_t value = 0;

    while (bytes-- > 0 && script->next < script->end)
        value = value << 8 | *script->next++;
    return value;
}

static inline void forbid_problem(void *context G_GNUC_UNUSED,
                                  enum fxt_problem problem G_GNUC_UNUSED,
                                  uint64_t offset G_GNUC_UNUSED, const char *description)
{
    g_error("the trace has a problem: %s", description);
}

static inline void assert_trace_is_whole(const char *path)
{
    g_autoptr(GError) error = NULL;
    struct fxt_reader *reader = fxt_reader_open(path, &error);

    g_assert_no_error(error);
    fxt_reader_on_problem(reader, forbid_problem, NULL);
    while (fxt_reader_next(reader, &error))
        continue;
    g_assert_no_error(error);
    fxt_reader_close(reader);
}

#endif
