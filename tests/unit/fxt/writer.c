#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/unit/fxt/support.h"

static int fd;
static struct fxt_writer *writer;
static GPtrArray *expected;

static void start(void)
{
    fd = memory_file();
    writer = fxt_writer_new(fd);
    expected = g_ptr_array_new_with_free_func(g_free);
}

static void finish(void)
{
    g_ptr_array_unref(expected);
}

TestSuite(writer, .init = start, .fini = finish);

static struct reading read_back(void)
{
    uint64_t size = fxt_writer_size(writer);
    cr_assert_eq(fxt_writer_close(writer), 0);
    cr_assert_eq(lseek(fd, 0, SEEK_END), (off_t)size);
    struct reading reading = read_descriptor(fd);
    cr_assert(!reading.error && reading.problem_count == 0);
    assert_same_records(reading.records, expected);
    return reading;
}

static void write_slice(uint32_t provider, struct fxt_thread thread,
                        struct fxt_slice_template *slice, uint64_t time)
{
    struct fxt_argument argument = {FXT_ARGUMENT_STRING, slice->argument_name,
                                    .string = slice->argument_value};
    struct fxt_record record = {FXT_EVENT,
                                provider,
                                time,
                                thread,
                                slice->category,
                                slice->name,
                                &argument,
                                slice->argument_value.length > 0,
                                .event = {FXT_EVENT_COMPLETE, time + 1}};
    fxt_write_slice(writer, thread, slice, time, time + 1);
    g_ptr_array_add(expected, spell_out(&record));
}

Test(writer, a_slice_takes_four_words)
{
    struct fxt_slice_template slice = {fxt_string("c"), fxt_string("n"), fxt_string("a"),
                                       fxt_string("v")};
    uint64_t words[4];
    write_slice(0, (struct fxt_thread){1, 2}, &slice, 5);
    uint64_t size = fxt_writer_size(writer);
    write_slice(0, (struct fxt_thread){1, 2}, &slice, 7);
    cr_assert_eq(fxt_writer_flush(writer), 0);
    cr_assert_eq(fxt_writer_size(writer), size + sizeof words);
    cr_assert_eq(pread(fd, words, sizeof words, (off_t)size), sizeof words);
    cr_assert_arr_eq(words, ((uint64_t[]){0x0002000101140044, 7, 0x0000000400030016, 8}),
                     sizeof words);
    READING reading = read_back();
}

Test(writer, random_records_among_providers_that_come_and_go)
{
    enum { PROVIDERS = 5 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct fxt_slice_template shared = {fxt_string("shared"), fxt_string("by all")};
    uint32_t provider = 0;
    for (int i = 0; i < 20000; i++) {
        struct random_record made;
        if (g_rand_int_range(random, 0, 500) == 0)
            fxt_writer_retire_provider(writer, (uint32_t)g_rand_int_range(random, 0, PROVIDERS));
        if (g_rand_int_range(random, 0, 10) == 0) {
            provider = (uint32_t)g_rand_int_range(random, 0, PROVIDERS);
            fxt_writer_select_provider(writer, provider, fxt_string("name"));
        }
        make_random_record(random, &made);
        made.record.provider = provider;
        fxt_write(writer, &made.record);
        g_ptr_array_add(expected, spell_out(&made.record));
        write_slice(provider, (struct fxt_thread){1, (uint64_t)i / 7}, &shared, (uint64_t)i);
    }
    READING reading = read_back();
    cr_assert_eq(reading.kinds[FXT_PROVIDER_INFO], PROVIDERS);
}

Test(writer, more_names_and_threads_than_the_tables_hold)
{
    enum { NAMES = 70000, THREADS = 1000 };
    struct fxt_slice_template hot = {fxt_string("c"), fxt_string("hot"), fxt_string("a"),
                                     fxt_string("v")};
    for (uint64_t i = 0; i < NAMES; i++) {
        g_autofree char *name = g_strdup_printf("f%d", (int)i);
        struct fxt_slice_template cold = {fxt_string("c"), fxt_string(name)};
        write_slice(0, (struct fxt_thread){1, i % THREADS}, &cold, i);
        write_slice(0, (struct fxt_thread){1, i % THREADS}, &hot, i);
    }
    READING reading = read_back();
    cr_assert_lt(reading.kinds[FXT_STRING], NAMES + 20);
}

static void write_as(struct fxt_record given, struct fxt_record stored)
{
    fxt_write(writer, &given);
    g_ptr_array_add(expected, spell_out(&stored));
}

Test(writer, text_is_made_valid_and_cut_at_a_character)
{
    g_autoptr(GString) euros = g_string_new(NULL);
    while (euros->len < 60000)
        g_string_append(euros, "€");
    struct fxt_string whole = {euros->str, euros->len}, fitting = {euros->str, 31998};
    write_as(
        (struct fxt_record){FXT_EVENT, .category = whole, .name = fxt_string("a\xffz")},
        (struct fxt_record){FXT_EVENT, .category = fitting, .name = fxt_string("a\xef\xbf\xbdz")});
    write_as((struct fxt_record){FXT_LOG, .message = whole},
             (struct fxt_record){FXT_LOG, .message = fitting});
    write_as((struct fxt_record){FXT_MODULE, .name = whole},
             (struct fxt_record){FXT_MODULE, .name = {euros->str, 255}});

    struct fxt_argument blob = {FXT_ARGUMENT_BLOB, .blob = {euros->str, euros->len}};
    struct fxt_argument cut = {FXT_ARGUMENT_BLOB, .blob = {euros->str, FXT_MAX_STRING_BYTES}};
    write_as((struct fxt_record){FXT_EVENT, .arguments = &blob, .argument_count = 1},
             (struct fxt_record){FXT_EVENT, .arguments = &cut, .argument_count = 1});
    READING reading = read_back();
}

Test(writer, large_blobs_become_ordinary_records)
{
    enum { CHUNK = 32752, SIZE = 2 * CHUNK + 5 };
    g_autofree char *bytes = g_malloc(SIZE);
    for (int i = 0; i < SIZE; i++)
        bytes[i] = (char)('a' + i % 23);
    fxt_write(writer, &(struct fxt_record){FXT_LARGE_BLOB, .name = fxt_string("b"),
                                           .blob.payload = {bytes, SIZE}});
    for (size_t at = 0; at < SIZE; at += CHUNK) {
        struct fxt_record chunk = {
            FXT_BLOB, .name = fxt_string("b"),
            .blob = {FXT_BLOB_DATA, false, {bytes + at, MIN(CHUNK, SIZE - at)}}};
        g_ptr_array_add(expected, spell_out(&chunk));
    }
    READING reading = read_back();
}

Test(writer, a_failure_is_final)
{
    int full = open("/dev/full", O_WRONLY), working = dup(fd);
    cr_assert_eq(dup2(full, fd), fd);
    cr_assert_eq(fxt_writer_flush(writer), -ENOSPC);
    cr_assert_eq(dup2(working, fd), fd);
    fxt_write(writer, &(struct fxt_record){FXT_EVENT});
    cr_assert_eq(fxt_writer_close(writer), -ENOSPC);
    cr_assert_eq(lseek(fd, 0, SEEK_END), 0);
}

Test(writer, a_long_trace_that_runs_out_of_room_ends_at_a_whole_record)
{
    enum { LIMIT = 5000003, SLICES = 300000, SLICE_BYTES = 24 };
    struct fxt_slice_template slice = {fxt_string("c"), fxt_string("n")};

    signal(SIGXFSZ, SIG_IGN);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){LIMIT, LIMIT}), 0);
    for (uint64_t time = 0; time < SLICES; time++)
        write_slice(0, (struct fxt_thread){1, 2}, &slice, time);
    cr_assert_eq(fxt_writer_close(writer), -EFBIG);
    cr_assert_geq(lseek(fd, 0, SEEK_END), LIMIT - SLICE_BYTES - 8);

    READING reading = read_descriptor(fd);
    cr_assert(!reading.error && reading.problem_count == 0);
    cr_assert_eq(reading.kinds[FXT_PROVIDER_EVENT], 1);
    g_ptr_array_set_size(expected, (gint)reading.kinds[FXT_EVENT]);
    g_ptr_array_set_size(reading.records, (gint)reading.kinds[FXT_EVENT]);
    assert_same_records(reading.records, expected);
}
