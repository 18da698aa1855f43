#include <unistd.h>
#include <zlib.h>

#include "fxt/read/slice_run.h"
#include "fxt/write/encoder.h"
#include "tests/unit/fxt/support.h"

#define READ_WORDS(...) read_bytes((uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))
#define MAGIC FXT_MAGIC_WORD
#define INSTANT_AT(time) 0x44, time, 1, 2

struct archive {
    GByteArray *bytes;
    GPtrArray *records;
    GArray *ends; /* of the records */
};

static void archive_clear(struct archive *archive)
{
    g_byte_array_unref(archive->bytes);
    g_ptr_array_unref(archive->records);
    g_array_unref(archive->ends);
}

#define ARCHIVE __attribute__((cleanup(archive_clear))) struct archive

static struct archive random_archive(guint32 seed, unsigned count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct archive archive = {g_byte_array_new(), g_ptr_array_new_with_free_func(g_free),
                              g_array_new(FALSE, FALSE, sizeof(guint))};
    uint64_t words[512] = {MAGIC};
    g_byte_array_append(archive.bytes, (const guint8 *)words, FXT_WORD);
    for (unsigned i = 0; i < count; i++) {
        struct random_record made;
        make_random_record(random, &made);
        size_t size = fxt_encode(&made.record, NULL, words, G_N_ELEMENTS(words)) * FXT_WORD;
        g_byte_array_append(archive.bytes, (const guint8 *)words, (guint)size);
        g_ptr_array_add(archive.records, spell_out(&made.record));
        g_array_append_val(archive.ends, archive.bytes->len);
    }
    return archive;
}

static void append_gzip(GByteArray *out, const guint8 *bytes, size_t size)
{
    z_stream stream = {.next_in = (Bytef *)bytes, .avail_in = (uInt)size};
    cr_assert_eq(deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY), Z_OK);
    guint start = out->len;
    stream.avail_out = (uInt)deflateBound(&stream, size);
    g_byte_array_set_size(out, start + stream.avail_out);
    stream.next_out = out->data + start;
    cr_assert_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    g_byte_array_set_size(out, start + (guint)stream.total_out);
    deflateEnd(&stream);
}

Test(reader, returns_what_was_encoded)
{
    for (guint32 seed = 1; seed <= 5; seed++) {
        ARCHIVE archive = random_archive(seed, 2000);
        READING reading = read_bytes(archive.bytes->data, archive.bytes->len);
        cr_assert_eq(reading.problem_count, 0);
        assert_same_records(reading.records, archive.records);
    }
}

Test(reader, reopens_the_file_that_was_replaced)
{
    ARCHIVE archive = random_archive(7, 20);
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    cr_assert(g_file_set_contents(path, (char *)archive.bytes->data, archive.bytes->len, NULL));
    struct fxt_reader *first = fxt_reader_open(path, NULL);
    cr_assert(g_file_set_contents(path, "another", -1, NULL));
    struct fxt_reader *second = fxt_reader_reopen(first, NULL);
    unlink(path);
    cr_assert_not_null(second);
    while (fxt_reader_next(second, NULL))
        continue;
    cr_assert_eq(fxt_reader_position(second), archive.bytes->len);
    fxt_reader_close(first);
    fxt_reader_close(second);
}

Test(reader, cut_at_every_byte)
{
    ARCHIVE archive = random_archive(6, 20);
    guint whole = 0, boundary = FXT_WORD;
    for (guint size = 1; size <= archive.bytes->len; size++) {
        if (size == g_array_index(archive.ends, guint, whole)) {
            whole++;
            boundary = size;
        }
        READING reading = read_bytes(archive.bytes->data, size);
        cr_assert(!reading.error && reading.records->len == whole &&
                      reading.problems[FXT_PROBLEM_TRUNCATED] == (size != boundary) &&
                      reading.problem_count == (size != boundary) &&
                      (size <= boundary || reading.last_problem_offset == boundary),
                  "cut at %u", size);
    }
}

Test(reader, gzip_in_several_members)
{
    ARCHIVE archive = random_archive(7, 3000);
    g_autoptr(GByteArray) packed = g_byte_array_new();
    append_gzip(packed, archive.bytes->data, 1001);
    append_gzip(packed, archive.bytes->data + 1001, archive.bytes->len - 1001);
    READING reading = read_bytes(packed->data, packed->len);
    cr_assert_eq(reading.problem_count, 0);
    assert_same_records(reading.records, archive.records);
}

Test(reader, gzip_cut_or_damaged)
{
    enum { PAST_THE_FIRST_BLOCK_HEADER = 200 };
    ARCHIVE archive = random_archive(8, 20);
    g_autoptr(GByteArray) packed = g_byte_array_new();
    append_gzip(packed, archive.bytes->data, archive.bytes->len);
    guint recovered = 0;
    for (guint size = PAST_THE_FIRST_BLOCK_HEADER; size < packed->len; size++) {
        READING reading = read_bytes(packed->data, size);
        cr_assert(!reading.error && reading.problems[FXT_PROBLEM_TRUNCATED] == 1 &&
                      reading.records->len >= recovered,
                  "cut at %u", size);
        recovered = reading.records->len;
    }
    cr_assert_eq(recovered, archive.records->len);

    packed->data[packed->len - 8] ^= 1; /* the checksum */
    READING reading = read_bytes(packed->data, packed->len);
    cr_assert(reading.error && strstr(reading.error, "damaged gzip"));
    assert_same_records(reading.records, archive.records);
}

Test(reader, both_byte_orders_with_and_without_magic)
{
    enum { STRING_TEXT = 2, ARGUMENT_TEXT = 9 }; /* streams keep the order of their bytes */
    uint64_t words[] = {MAGIC,
                        0x0000000300010022,
                        0x636261,
                        0x00010033,
                        5,
                        6,
                        0x0001000001140054,
                        100,
                        0x0000800200010026,
                        0x6968,
                        200,
                        0x000000001012003a,
                        7,
                        0xf00d,
                        0x2b,
                        0x1122};
    READING native = read_bytes(words, sizeof words);
    cr_assert_eq(native.records->len, 3);
    cr_assert_str_eq(native.records->pdata[0], " 7 0 100 5 6 <> <abc> 4 200 0 <abc> 6 <hi>");
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (i != STRING_TEXT && i != ARGUMENT_TEXT)
            words[i] = GUINT64_SWAP_LE_BE(words[i]);
    for (size_t skipped = 0; skipped <= 1; skipped++) {
        READING swapped = read_bytes(words + skipped, sizeof words - skipped * FXT_WORD);
        assert_same_records(swapped.records, native.records);
        cr_assert_eq(swapped.problems[FXT_PROBLEM_NO_MAGIC], skipped);
        cr_assert_eq(swapped.problem_count, skipped);
    }
}

Test(reader, steps_over_zeros_and_what_it_does_not_know)
{
    READING reading =
        READ_WORDS(MAGIC, 0, 0, 0, 0x2c, 99, /* an unknown record */
                   0x54, 1, 1, 2, 3,         /* an instant with its scope */
                   0x200074, 2, 1, 2, 0x2f, 9, 0x0000000700000012 /* an unknown argument */);
    cr_assert_eq(reading.problems[FXT_PROBLEM_ZERO_WORDS], 1);
    cr_assert_eq(reading.problem_count, 1);
    cr_assert_eq(reading.kinds[FXT_UNKNOWN], 1);
    cr_assert_eq(reading.kinds[FXT_EVENT], 2);
    cr_assert_str_eq(reading.records->pdata[2], " 7 0 2 1 2 <> <> 0 0 0 <> 2 7");
}

Test(reader, skips_malformed_records)
{
    READING reading = READ_WORDS(MAGIC, 0x24, 1,          /* no room for its thread */
                                 0x100054, 1, 1, 2, 0x00, /* an argument of size zero */
                                 0x21, 0,                 /* no ticks in a second */
                                 INSTANT_AT(5));
    cr_assert_eq(reading.problems[FXT_PROBLEM_MALFORMED], 3);
    cr_assert_eq(reading.last_problem_offset, 64);
    cr_assert_eq(reading.records->len, 1);
}

Test(reader, stops_at_a_size_of_zero)
{
    READING reading = READ_WORDS(MAGIC, INSTANT_AT(5), 0x04, INSTANT_AT(6));
    cr_assert_eq(reading.records->len, 1);
    cr_assert(reading.error && strstr(reading.error, "offset 40"));
}

Test(reader, keeps_tables_and_tick_rates_by_provider)
{
    const uint64_t event = 0x0001000001000024, string = 0x0000000100010022, thread = 0x00010033;
    READING reading =
        READ_WORDS(MAGIC, 0x110010, 0x21, 1000, string, 'a', thread, 1, 2, /* provider 1 */
                   0x210010, string, 'b', thread, 3, 4, event, 7,          /* provider 2 */
                   0x120010, event, 7,                                     /* back */
                   0x210010, event, 7 /* introduced again, and so emptied */);
    cr_assert_str_eq(reading.records->pdata[0], " 7 2 7 3 4 <> <b> 0 0 0");
    cr_assert_str_eq(reading.records->pdata[1], " 7 1 7000000 1 2 <> <a> 0 0 0");
    cr_assert_str_eq(reading.records->pdata[2], " 7 2 7 0 0 <> <> 0 0 0");
    cr_assert_eq(reading.problems[FXT_PROBLEM_REFERENCE], 2);
}

Test(reader, large_records)
{
    enum { WORDS = 100000 };
    static uint64_t words[1 + WORDS];
    words[0] = MAGIC;
    words[1] = 0x000001000000000f | WORDS << 4;
    words[3] = (WORDS - 3) * FXT_WORD;
    READING whole = read_bytes(words, sizeof words);
    cr_assert(whole.kinds[FXT_LARGE_BLOB] == 1 && whole.problem_count == 0);

    READING boastful = READ_WORDS(MAGIC, 0x0000010fffffffff, 0, 0);
    cr_assert_eq(boastful.problems[FXT_PROBLEM_TRUNCATED], 1);
}

Test(reader, a_long_file_read_ahead_and_skipped_through)
{
    enum { RECORDS = 400000, RECORD_BYTES = 40, LARGE_WORDS = 9000, LARGE_EVERY = 70000 };
    g_autoptr(GArray) words = g_array_new(FALSE, TRUE, FXT_WORD);
    static uint64_t offsets[RECORDS];
    g_array_append_vals(words, (uint64_t[]){MAGIC}, 1);
    for (uint64_t i = 0; i < RECORDS; i++) {
        if (i % LARGE_EVERY == 1) {
            g_array_append_vals(words, (uint64_t[]){0x000000100000000f | LARGE_WORDS << 4}, 1);
            g_array_set_size(words, words->len + LARGE_WORDS - 1);
        }
        offsets[i] = (uint64_t)words->len * FXT_WORD;
        g_array_append_vals(words, (uint64_t[]){0x54, i, 1, 2, 3}, RECORD_BYTES / FXT_WORD);
    }
    int fd = memory_file();
    cr_assert_eq(write(fd, words->data, words->len * FXT_WORD), words->len * FXT_WORD);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    struct fxt_reader *reader = fxt_reader_open(path, NULL);
    for (uint64_t i = 0; i < RECORDS; i++) {
        if (i % 90000 == 89999) {
            i += i / 9; /* within the block read ahead, then beyond it */
            fxt_reader_skip_to(reader, offsets[i]);
        }
        const struct fxt_record *record = fxt_reader_next(reader, NULL);
        if (record && record->kind != FXT_EVENT)
            record = fxt_reader_next(reader, NULL);
        if (!record || record->time != i || fxt_reader_offset(reader) != offsets[i])
            cr_assert_fail("record %d is wrong", (int)i);
    }
    cr_assert_null(fxt_reader_next(reader, NULL));
    fxt_reader_close(reader);
}

Test(reader, says_what_another_file_seems_to_be)
{
    const struct {
        const char *bytes, *phrase;
    } files[] = {
        {"", "empty"},
        {"\177ELF\2\1\1", "ELF"},
        {" {\"traceEvents\": []}", "JSON"},
        {"dear diary\n", "text"},
        {"\027\010Dtracing7", "trace-cmd"},
        {"\x14\x01\x02\x03\x04\x05\x06\x07\x08", "unknown kind"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        READING reading = read_bytes(files[i].bytes, strlen(files[i].bytes));
        cr_expect(reading.error && strstr(reading.error, files[i].phrase), "%s", files[i].phrase);
    }
}

Test(reader, a_run_ends_before_anything_that_needs_the_decoder)
{
    struct fxt_string strings[] = {{0}, {"a", 1}, {"b", 1}};
    struct fxt_thread_entry threads[] = {{{0}}, {{1, 2}, true}};
    struct fxt_provider_tables tables = {0, NS_PER_SECOND, strings, threads, 3, 2, 2};
    const uint64_t header = 0x0002000101140044, argument = 0x0000000200010016;
    const uint64_t endings[][4] = {
        {0x0003000101140044, 1, argument, 2}, /* an undefined name */
        {0x0002000102140044, 1, argument, 2}, /* another thread */
        {header, 1, 0x0000000300010016, 2},   /* undefined text */
        {header, 1, 0x0000000000010016, 2},   /* empty text */
        {header, 2, argument, 1},             /* backwards */
        {header, 1, argument, UINT64_MAX},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        uint64_t words[12] = {header, 20, argument, 30, 0x0001000101140044, 10, argument, 40};
        memcpy(words + 8, endings[i], sizeof endings[i]);
        struct fxt_slice_run run = {0};
        cr_assert(fxt_find_slice_run(words, G_N_ELEMENTS(words), &tables, NULL, &run));
        cr_expect(run.count == 2 && run.earliest == 10 && run.latest == 40, "ending %zu", i);
        cr_expect(fxt_string_is(fxt_run_template(&run, 1).name, "a"));
    }
}
