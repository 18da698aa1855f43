/* The libFuzzer target. Any bytes must be safe to read; runs must agree with records; and what the
 * writer makes of the records must read back without a problem. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fxt/read/reader.h"
#include "fxt/read/slice_run.h"

/* A little gzip can hold a great many records. */
enum { MAX_RECORDS = 20000 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct fxt_reader *open_descriptor(int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    return fxt_reader_open(path, NULL);
}

static void ignore_problem(void *context G_GNUC_UNUSED, enum fxt_problem problem G_GNUC_UNUSED,
                           uint64_t offset G_GNUC_UNUSED, const char *description)
{
    g_assert(*description);
}

static void forbid_problem(void *context G_GNUC_UNUSED, enum fxt_problem problem G_GNUC_UNUSED,
                           uint64_t offset G_GNUC_UNUSED, const char *description)
{
    g_error("the writer's output has a problem: %s", description);
}

static uint64_t digest(uint64_t sum, struct fxt_thread thread, uint64_t start, uint64_t end)
{
    return ((sum * 31 + thread.tid) * 31 + start) * 31 + end;
}

/* Returns a digest of the complete events. Copies to `writer`, unless that is NULL. */
static uint64_t read_all(int fd, fxt_problem_handler *handler, bool with_runs,
                         struct fxt_writer *writer)
{
    struct fxt_reader *reader = open_descriptor(fd);
    uint64_t sum = 0;
    if (reader)
        fxt_reader_on_problem(reader, handler, NULL);
    for (size_t count = 0; reader; count++) {
        struct fxt_slice_run run;
        if (count >= MAX_RECORDS) {
            sum = UINT64_MAX;
            break;
        }
        if (with_runs && fxt_reader_next_run(reader, NULL, &run)) {
            for (size_t i = 0; i < run.count; i++) {
                struct fxt_slice_template slice = fxt_run_template(&run, i);
                uint64_t start = fxt_run_start(&run, i), end = fxt_run_end(&run, i);
                sum = digest(sum, run.thread, start, end);
                fxt_write_slice(writer, run.thread, &slice, start, end);
            }
            continue;
        }
        g_autoptr(GError) error = NULL;
        const struct fxt_record *record = fxt_reader_next(reader, &error);
        if (!record)
            break;
        if (record->kind == FXT_EVENT && record->event.type == FXT_EVENT_COMPLETE)
            sum = digest(sum, record->thread, record->time, record->event.end_time);
        if (writer)
            fxt_write(writer, record);
    }
    fxt_reader_close(reader);
    return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int input = memfd_create("input", 0), copy = memfd_create("copy", 0);
    if (input < 0 || copy < 0 || write(input, data, size) != (ssize_t)size)
        abort();
    uint64_t by_records = read_all(input, ignore_problem, false, NULL);
    struct fxt_writer *writer = fxt_writer_new(copy);
    uint64_t by_runs = read_all(input, ignore_problem, true, writer);
    if (fxt_writer_close(writer) != 0)
        abort();
    uint64_t copied = read_all(copy, forbid_problem, false, NULL);
    if (by_records != UINT64_MAX && copied != UINT64_MAX)
        g_assert(by_runs == by_records && copied == by_records);
    close(input);
    close(copy);
    return 0;
}
