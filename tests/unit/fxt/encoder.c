/* The expected words are worked out from the format's description, not from the code. */
#include "fxt/write/encoder.h"

#include <inttypes.h>

#include "tests/unit/fxt/support.h"

#define TEXT(literal)                                                                              \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

static void assert_words(struct fxt_record record, const struct fxt_indexer *indexer,
                         const uint64_t *expected, size_t count)
{
    uint64_t words[64];
    cr_assert_eq(fxt_encode(&record, indexer, words, G_N_ELEMENTS(words)), count);
    for (size_t i = 0; i < count; i++)
        cr_assert_eq(words[i], expected[i], "word %zu is 0x%016" PRIx64, i, words[i]);
    cr_assert_eq(fxt_encode(&record, indexer, words, count - 1), 0, "it fits too small a buffer");
}

#define RECORD(...) ((struct fxt_record){__VA_ARGS__})
#define ENCODES(record, indexer, ...)                                                              \
    assert_words(record, indexer, (uint64_t[]){__VA_ARGS__},                                       \
                 sizeof((uint64_t[]){__VA_ARGS__}) / FXT_WORD)

static unsigned index_by_length(void *context G_GNUC_UNUSED, struct fxt_string string)
{
    return (unsigned)string.length;
}

static unsigned index_by_tid(void *context G_GNUC_UNUSED, struct fxt_thread thread)
{
    return (unsigned)thread.tid;
}

static const struct fxt_indexer INDEXED = {index_by_length, index_by_tid, NULL};

Test(encoder, metadata_and_tables)
{
    ENCODES(RECORD(FXT_MAGIC), NULL, 0x0016547846040010);
    ENCODES(RECORD(FXT_PROVIDER_INFO, 0x12345678, .name = TEXT("abc")), NULL, 0x0031234567810020,
            0x636261);
    ENCODES(RECORD(FXT_PROVIDER_SECTION, 0xffffffff), NULL, 0x000ffffffff20010);
    ENCODES(RECORD(FXT_PROVIDER_EVENT, 7, .provider_event = 2), NULL, 0x0020000000730010);
    ENCODES(RECORD(FXT_INITIALIZATION, .ticks_per_second = 1000), NULL, 0x21, 1000);
    ENCODES(RECORD(FXT_STRING, .index = 0x7fff, .name = TEXT("12345678")), NULL, 0x000000087fff0022,
            0x3837363534333231);
    ENCODES(RECORD(FXT_THREAD, .index = 0xff, .thread = {1, 2}), NULL, 0x00ff0033, 1, 2);
}

Test(encoder, events)
{
    struct fxt_record event = {FXT_EVENT, .time = 9, .thread = {1, 2}, .category = TEXT("c"),
                               .name = TEXT("abc")};
    ENCODES(event, NULL, 0x8003800100000064, 9, 1, 2, 0x63, 0x636261);
    ENCODES(event, &INDEXED, 0x0003000102000024, 9);
    event.event.end_time = 0xee;
    event.event.id = 0x1d;
    event.event.type = FXT_EVENT_COUNTER;
    ENCODES(event, &INDEXED, 0x0003000102010034, 9, 0x1d);
    event.event.type = FXT_EVENT_END;
    ENCODES(event, &INDEXED, 0x0003000102030024, 9);
    event.event.type = FXT_EVENT_COMPLETE;
    ENCODES(event, &INDEXED, 0x0003000102040034, 9, 0xee);
    event.event.type = FXT_EVENT_ASYNC_BEGIN;
    ENCODES(event, &INDEXED, 0x0003000102050034, 9, 0x1d);
    event.event.type = FXT_EVENT_FLOW_END;
    ENCODES(event, &INDEXED, 0x00030001020a0034, 9, 0x1d);
}

Test(encoder, arguments)
{
    const struct fxt_argument arguments[] = {
        {FXT_ARGUMENT_NULL, TEXT("n")},
        {FXT_ARGUMENT_INT32, TEXT("n"), .signed_value = -2},
        {FXT_ARGUMENT_UINT32, TEXT("n"), .unsigned_value = 0x80000001},
        {FXT_ARGUMENT_INT64, TEXT("n"), .signed_value = -2},
        {FXT_ARGUMENT_UINT64, TEXT("n"), .unsigned_value = 5},
        {FXT_ARGUMENT_DOUBLE, TEXT("n"), .real = 1.5},
        {FXT_ARGUMENT_STRING, TEXT("n"), .string = TEXT("four")},
        {FXT_ARGUMENT_POINTER, TEXT("n"), .unsigned_value = 0xdead},
        {FXT_ARGUMENT_KOID, TEXT("n"), .unsigned_value = 6},
        {FXT_ARGUMENT_BOOL, TEXT("n"), .unsigned_value = 2},
        {FXT_ARGUMENT_BLOB, TEXT("n"), .blob = {"\1\2\3", 3}},
    };
    ENCODES(RECORD(FXT_EVENT, .time = 9, .thread = {1, 2}, .arguments = arguments,
                   .argument_count = 11),
            &INDEXED, 0x0000000002b00134, 9, 0x00010010, 0xfffffffe00010011, 0x8000000100010012,
            0x00010023, 0xfffffffffffffffe, 0x00010024, 5, 0x00010025, 0x3ff8000000000000,
            0x0000000400010016, 0x00010027, 0xdead, 0x00010028, 6, 0x0000000100010019,
            0x000000030001002a, 0x030201);
    ENCODES(RECORD(FXT_KERNEL_OBJECT, .object = {2, 77}, .arguments = &arguments[6],
                   .argument_count = 1),
            NULL, 0x0000010000020057, 77, 0x0000800480010036, 0x6e, 0x72756f66);
}

Test(encoder, objects_blobs_and_logs)
{
    ENCODES(RECORD(FXT_BLOB, .name = TEXT("ab"), .blob = {3, false, {"xyz", 3}}), &INDEXED,
            0x0003000300020025, 0x7a7978);
    ENCODES(RECORD(FXT_USERSPACE_OBJECT, .thread = {5, 6}, .name = TEXT("ab"), .pointer = 0xf0),
            &INDEXED, 0x0000000002000036, 0xf0, 5);
    ENCODES(RECORD(FXT_LOG, .time = 9, .thread = {1, 2}, .message = TEXT("hi")), &INDEXED,
            0x0000000200020039, 9, 0x6968);
    struct fxt_record large = {FXT_LARGE_BLOB,     .time = 9,
                               .thread = {1, 4},   .category = TEXT("c"),
                               .name = TEXT("ab"), .blob.payload = {"xyz", 3}};
    ENCODES(large, &INDEXED, 0x000001000000004f, 0x00020001, 3, 0x7a7978);
    large.blob.has_metadata = true;
    ENCODES(large, &INDEXED, 0x5f, 0x0000004000020001, 9, 3, 0x7a7978);
}

Test(encoder, scheduling)
{
    struct fxt_record change = {
        FXT_LEGACY_SWITCH, .time = 9,
        .context_switch = {0xc1, FXT_THREAD_BLOCKED, {1, 0xa1}, {1, 0xb2}, 0xd3, 0xe4}};
    ENCODES(change, &INDEXED, 0x0e4d3b2a13c10028, 9);
    change.kind = FXT_SWITCH;
    change.context_switch.cpu = 0xabcd;
    ENCODES(change, &INDEXED, 0x1000003abcd00048, 9, 0xa1, 0xb2);
    ENCODES(RECORD(FXT_WAKEUP, .time = 9, .thread = {1, 2}, .cpu = 0xabcd), &INDEXED,
            0x2000000abcd00038, 9, 2);
}

Test(encoder, profiler)
{
    ENCODES(RECORD(FXT_MODULE, .time = 9, .thread = {1, 2}, .name = TEXT("abc"),
                   .module = {0xbeef, {"\1\2", 2}}),
            &INDEXED, 0x00203beef020004a, 9, 0x636261, 0x0201);
    ENCODES(RECORD(FXT_MAPPING, .time = 9, .thread = {1, 2}, .mapping = {0xbeef, 5, 6, 7, 8}),
            &INDEXED, 0x00005beef021005a, 9, 6, 7, 8);
    ENCODES(
        RECORD(FXT_BACKTRACE, .time = 9, .thread = {1, 2}, .backtrace = {(uint64_t[]){6, 7}, 2}),
        NULL, 0x000000002002006a, 9, 1, 2, 6, 7);
}

Test(encoder, refuses_what_the_format_cannot_hold)
{
    static const char text[40000];
    static uint64_t words[10000];
    const struct fxt_record records[] = {
        {FXT_PROVIDER_INFO, .name = {text, 256}},
        {FXT_EVENT, .name = {text, 0x8000}},
        {FXT_EVENT, .category = {text, 20000}, .name = {text, 20000}},
        {FXT_UNKNOWN, .raw = {text, 16}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++)
        cr_expect_eq(fxt_encode(&records[i], NULL, words, G_N_ELEMENTS(words)), 0, "record %zu", i);
}
