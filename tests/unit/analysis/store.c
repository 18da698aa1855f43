#include <criterion/criterion.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/profile/profile_builder.h"
#include "analysis/profile/profile_store.h"
#include "fxt/read/reader.h"
#include "tests/unit/analysis/example.h"

/* The payloads of the profile's blob records, joined. */
static GByteArray *encode(const struct profile *profile)
{
    int fd = memfd_create("trace", 0);
    struct fxt_writer *writer = fxt_writer_new(fd);
    profile_write(profile, writer);
    cr_assert_eq(fxt_writer_close(writer), 0);

    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    struct fxt_reader *reader = fxt_reader_open(path, NULL);
    GByteArray *blob = g_byte_array_new();
    for (const struct fxt_record *record; (record = fxt_reader_next(reader, NULL));)
        if (profile_is_blob(record))
            g_byte_array_append(blob, record->blob.payload.data, record->blob.payload.size);
    fxt_reader_close(reader);
    close(fd);
    return blob;
}

static bool feed(struct profile_decoder *decoder, const void *data, size_t size)
{
    return profile_decoder_feed(decoder, &(struct fxt_record){.kind = FXT_BLOB,
                                                              .name = fxt_string(PROFILE_BLOB_NAME),
                                                              .blob.payload = {data, size}});
}

static struct profile *decode(const void *data, size_t size, GError **error)
{
    struct profile_decoder *decoder = profile_decoder_new();
    feed(decoder, data, size);
    return profile_decoder_finish(decoder, error);
}

static void expect_refusal(const void *data, size_t size, const char *reason)
{
    g_autoptr(GError) error = NULL;
    cr_assert_null(decode(data, size, &error));
    cr_expect(strstr(error->message, reason), "%s", error->message);
}

static uint64_t random_number(GRand *random)
{
    uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return bits >> g_rand_int_range(random, 0, 64);
}

static void randomize(struct profile *profile, enum schema_table_id id, unsigned index,
                      const struct schema_field *field, GRand *random)
{
    void *row = schema_row(profile, id, index);
    uint64_t value = random_number(random);
    if (field->type == SCHEMA_HISTOGRAM) {
        for (unsigned i = 0; i < value % 4; i++)
            histogram_add(schema_histogram(field, row), histogram_bucket(random_number(random)),
                          value);
        return;
    }
    if (field->type == SCHEMA_STRING) {
        g_autofree char *text = g_strnfill(value % 50, (char)(value % 255 + 1));
        value = value % 7 ? (uintptr_t)profile_intern(profile, text) : 0;
    } else if (field->type == SCHEMA_REFERENCE) {
        unsigned limit = field->target == id ? index : schema_row_count(profile, field->target);
        value = limit && value % 5 ? value % limit : field->sentinel;
    }
    schema_set(field, row, value);
}

static void expect_equal_fields(const struct schema_field *field, const void *a, const void *b)
{
    if (field->type == SCHEMA_HISTOGRAM) {
        const struct histogram *x = schema_histogram(field, a), *y = schema_histogram(field, b);
        cr_assert(x->first == y->first && x->length == y->length);
        cr_assert(x->length == 0 ||
                  memcmp(x->counts, y->counts, x->length * sizeof *x->counts) == 0);
    } else if (field->type == SCHEMA_STRING) {
        cr_assert_eq(g_strcmp0((char *)schema_get(field, a), (char *)schema_get(field, b)), 0);
    } else {
        cr_assert_eq(schema_get(field, a), schema_get(field, b));
    }
}

Test(store, random_profiles_come_back_the_same)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned rows = 1; rows < 2000; rows *= 4) {
        struct profile *profile = profile_new();
        for (enum schema_table_id id = 0; id < SCHEMA_TABLES; id++) {
            if (id != SCHEMA_RUN)
                g_array_set_size(*schema_array(profile, id), rows + id);
            for (unsigned i = 0; i < schema_row_count(profile, id); i++)
                for (unsigned f = 0; f < schema_tables[id].field_count; f++)
                    randomize(profile, id, i, &schema_tables[id].fields[f], random);
        }
        profile->run.continues = false; /* it frames the parts, and is no figure of the whole */
        g_autoptr(GByteArray) blob = encode(profile);
        struct profile *copy = decode(blob->data, blob->len, NULL);
        cr_assert_not_null(copy);
        for (enum schema_table_id id = 0; id < SCHEMA_TABLES; id++) {
            cr_assert_eq(schema_row_count(copy, id), schema_row_count(profile, id));
            for (unsigned i = 0; i < schema_row_count(profile, id); i++)
                for (unsigned f = 0; f < schema_tables[id].field_count; f++)
                    expect_equal_fields(&schema_tables[id].fields[f], schema_row(profile, id, i),
                                        schema_row(copy, id, i));
        }
        profile_free(profile);
        profile_free(copy);
    }
}

Test(store, the_decoder_is_satisfied_by_the_last_byte_and_no_sooner)
{
    struct profile *profile = example_profile("render", 1);
    g_autoptr(GByteArray) blob = encode(profile);
    profile_free(profile);
    struct profile_decoder *decoder = profile_decoder_new();
    for (unsigned i = 0; i < blob->len; i++) {
        cr_assert_eq(feed(decoder, blob->data + i, 1), i + 1 == blob->len);
        expect_refusal(blob->data, i, "cut short");
    }
    profile = profile_decoder_finish(decoder, NULL);
    cr_expect_str_eq(profile->run.command, "./app input.txt");
    profile_free(profile);
}

Test(store, damage_is_refused_or_harmless)
{
    struct profile *profile = example_profile("render", 1);
    g_autoptr(GByteArray) blob = encode(profile);
    profile_free(profile);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    unsigned refused = 0, rounds = 3000;
    for (unsigned round = 0; round < rounds; round++) {
        g_autofree uint8_t *bytes = g_memdup2(blob->data, blob->len);
        for (unsigned i = 0; i <= round % 3; i++)
            bytes[g_rand_int(random) % blob->len] = (uint8_t)random_number(random);
        g_autoptr(GError) error = NULL;
        struct profile *damaged = decode(bytes, blob->len, &error), *sum = profile_new();
        cr_assert_neq(damaged == NULL, error == NULL);
        if (damaged)
            profile_add(sum, damaged); /* which follows every reference */
        refused += !damaged;
        profile_free(damaged);
        profile_free(sum);
    }
    cr_expect(refused > 0 && refused < rounds);
}

/* clang-format off */
#define ONE_STRING 2, 'f', 0
#define RUN_NAMED_F 3, 1, 1, 1
#define NO_ROWS 1, 0

Test(store, what_an_earlier_release_lacks_is_unknown)
{
    const uint8_t blob[] = {1, 13, ONE_STRING, RUN_NAMED_F, NO_ROWS, 3, 1, 1, 1};
    struct profile *profile = decode(blob, sizeof blob, NULL);
    cr_assert_not_null(profile);
    const struct profile_function *function = PROFILE_ROW(profile->functions, function, 0);
    cr_expect_str_eq(function->symbol.name, "f");
    cr_expect_eq(function->symbol.module, PROFILE_NONE);
    cr_expect_eq(function->calls, 0);
    profile_free(profile);
}

Test(store, what_a_later_release_adds_is_skipped)
{
    const uint8_t start[] = {
        1, 0, ONE_STRING, RUN_NAMED_F,
        9, 1, 1, 1, 1, 0, 3, 0xff, 0xff, 0xff, /* a module with a third column */
    }, no_rows[] = {NO_ROWS}, table_to_come[] = {3, 0xff, 0xff, 0xff};
    g_autoptr(GByteArray) blob = g_byte_array_append(g_byte_array_new(), start, sizeof start);
    for (int table = SCHEMA_MODULES + 1; table < SCHEMA_TABLES; table++)
        g_byte_array_append(blob, no_rows, sizeof no_rows);
    g_byte_array_append(blob, table_to_come, sizeof table_to_come);
    blob->data[1] = (uint8_t)(blob->len - 2);
    struct profile *profile = decode(blob->data, blob->len, NULL);
    cr_assert_not_null(profile);
    cr_expect_str_eq(PROFILE_ROW(profile->modules, module, 0)->path, "f");
    profile_free(profile);
}

Test(store, refusals_name_their_cause)
{
    const uint8_t own_parent[] = {1, 19, ONE_STRING, RUN_NAMED_F, NO_ROWS, NO_ROWS, NO_ROWS, 5, 1, 1, 2, 1, 0};
    expect_refusal(own_parent, sizeof own_parent, "nodes");
    const uint8_t rows_without_data[] = {1, 11, ONE_STRING, RUN_NAMED_F, 3, 0xff, 0xff, 0x7f};
    expect_refusal(rows_without_data, sizeof rows_without_data, "modules");
    expect_refusal((uint8_t[]){2, 0}, 2, "version 2");
    expect_refusal((uint8_t[]){1, 0xff, 0xff, 0xff, 0xff, 0x7f}, 6, "limit");
}
/* clang-format on */
