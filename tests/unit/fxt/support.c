#include "tests/unit/fxt/support.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

static unsigned below(GRand *random, int bound)
{
    return (unsigned)g_rand_int_range(random, 0, bound);
}

static uint64_t random_word(GRand *random)
{
    uint64_t high = g_rand_int(random);
    return high << 32 | g_rand_int(random);
}

static struct fxt_string random_string(GRand *random)
{
    static const char TEXT[] = "the quick brown fox jumps over the lazy dog, twice if need be";
    const char *start = TEXT + below(random, 30);
    return (struct fxt_string){start, below(random, 26)};
}

static struct fxt_bytes random_bytes(GRand *random)
{
    static const unsigned char BYTES[40] = {0xff, 0, 1, 0x80, 0, 0, 0, 0, 0, 0, 7, 0xfe, 9};
    return (struct fxt_bytes){BYTES, below(random, sizeof BYTES)};
}

static struct fxt_thread random_thread(GRand *random)
{
    uint64_t pid = UINT64_C(1) << 40 | below(random, 3);
    return (struct fxt_thread){pid, below(random, 200)};
}

static void add_arguments(GRand *random, struct random_record *out)
{
    out->record.arguments = out->arguments;
    out->record.argument_count = below(random, FXT_MAX_ARGUMENTS + 1);
    for (unsigned i = 0; i < out->record.argument_count; i++) {
        struct fxt_argument *argument = &out->arguments[i];
        argument->type = below(random, FXT_ARGUMENT_BLOB + 1);
        argument->name = random_string(random);
        if (argument->type == FXT_ARGUMENT_STRING)
            argument->string = random_string(random);
        else if (argument->type == FXT_ARGUMENT_BLOB)
            argument->blob = random_bytes(random);
        else if (argument->type == FXT_ARGUMENT_INT32)
            argument->signed_value = (int32_t)g_rand_int(random);
        else if (argument->type == FXT_ARGUMENT_UINT32)
            argument->unsigned_value = g_rand_int(random);
        else if (argument->type == FXT_ARGUMENT_BOOL)
            argument->unsigned_value = below(random, 2);
        else if (argument->type != FXT_ARGUMENT_NULL)
            argument->unsigned_value = random_word(random);
    }
}

static void add_switch(GRand *random, struct fxt_record *record)
{
    bool legacy = record->kind == FXT_LEGACY_SWITCH;
    record->context_switch.cpu = below(random, legacy ? 256 : 65536);
    record->context_switch.outgoing_state = below(random, FXT_THREAD_DEAD + 1);
    record->context_switch.outgoing = random_thread(random);
    record->context_switch.incoming = random_thread(random);
    record->context_switch.outgoing_priority = legacy ? below(random, 256) : 0;
    record->context_switch.incoming_priority = legacy ? below(random, 256) : 0;
    if (!legacy)
        record->context_switch.outgoing.pid = record->context_switch.incoming.pid = 0;
}

static void add_specifics(GRand *random, struct random_record *out)
{
    struct fxt_record *record = &out->record;
    switch (record->kind) {
    case FXT_EVENT:
        record->event.type = below(random, FXT_EVENT_FLOW_END + 1);
        record->event.end_time = record->event.type == FXT_EVENT_COMPLETE ? random_word(random) : 0;
        record->event.id = fxt_event_has_id(record->event.type) ? random_word(random) : 0;
        break;
    case FXT_BLOB:
    case FXT_LARGE_BLOB:
        record->blob.type = record->kind == FXT_BLOB ? below(random, 256) : FXT_BLOB_DATA;
        record->blob.has_metadata = record->kind == FXT_LARGE_BLOB && below(random, 2);
        record->blob.payload = random_bytes(random);
        break;
    case FXT_USERSPACE_OBJECT:
        record->pointer = random_word(random);
        record->thread.pid = random_word(random);
        break;
    case FXT_KERNEL_OBJECT:
        record->object.type = below(random, 256);
        record->object.koid = random_word(random);
        break;
    case FXT_WAKEUP:
        record->cpu = below(random, 65536);
        record->thread.tid = random_word(random);
        break;
    case FXT_LOG:
        record->message = random_string(random);
        break;
    case FXT_MODULE:
        record->module.id = below(random, 65536);
        record->module.build_id = random_bytes(random);
        break;
    case FXT_MAPPING:
        record->mapping.module_id = below(random, 65536);
        record->mapping.flags = below(random, 8);
        record->mapping.start = random_word(random);
        record->mapping.length = random_word(random);
        record->mapping.vaddr = random_word(random);
        break;
    case FXT_BACKTRACE:
        record->backtrace.frames = out->frames;
        record->backtrace.count = below(random, G_N_ELEMENTS(out->frames));
        for (unsigned i = 0; i < record->backtrace.count; i++)
            out->frames[i] = random_word(random);
        break;
    default:
        add_switch(random, record);
    }
}

void make_random_record(GRand *random, struct random_record *out)
{
    enum { TIME = 1, THREAD = 2, CATEGORY = 4, NAME = 8, ARGUMENTS = 16, ALL = 31 };
    static const unsigned USES[] = {
        [FXT_EVENT] = ALL,
        [FXT_BLOB] = NAME,
        [FXT_USERSPACE_OBJECT] = NAME | ARGUMENTS,
        [FXT_KERNEL_OBJECT] = NAME | ARGUMENTS,
        [FXT_LEGACY_SWITCH] = TIME,
        [FXT_SWITCH] = TIME | ARGUMENTS,
        [FXT_WAKEUP] = TIME | ARGUMENTS,
        [FXT_LOG] = TIME | THREAD,
        [FXT_MODULE] = TIME | THREAD | NAME,
        [FXT_MAPPING] = TIME | THREAD,
        [FXT_BACKTRACE] = TIME | THREAD,
        [FXT_LARGE_BLOB] = CATEGORY | NAME,
    };
    struct fxt_record *record = &out->record;
    memset(out, 0, sizeof *out);
    record->kind = FXT_EVENT + below(random, FXT_LARGE_BLOB - FXT_EVENT + 1);
    add_specifics(random, out);
    unsigned uses =
        record->kind == FXT_LARGE_BLOB && record->blob.has_metadata ? ALL : USES[record->kind];
    if (uses & TIME)
        record->time = random_word(random);
    if (uses & THREAD)
        record->thread = random_thread(random);
    if (uses & CATEGORY)
        record->category = random_string(random);
    if (uses & NAME)
        record->name = random_string(random);
    if (uses & ARGUMENTS)
        add_arguments(random, out);
}

static void spell_bytes(GString *text, const void *data, size_t size)
{
    g_string_append(text, " <");
    for (const unsigned char *byte = data; size > 0; byte++, size--)
        if (g_ascii_isprint(*byte))
            g_string_append_c(text, (char)*byte);
        else
            g_string_append_printf(text, "\\%02x", *byte);
    g_string_append_c(text, '>');
}

static void spell_numbers(GString *text, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, " %" PRIu64, numbers[i]);
}

#define SPELL(text, ...)                                                                           \
    spell_numbers(text, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / FXT_WORD)

static void spell_specifics(GString *text, const struct fxt_record *r)
{
    switch (r->kind) {
    case FXT_EVENT:
        SPELL(text, r->event.type, r->event.end_time, r->event.id);
        break;
    case FXT_BLOB:
    case FXT_LARGE_BLOB:
        SPELL(text, r->blob.type, r->blob.has_metadata);
        spell_bytes(text, r->blob.payload.data, r->blob.payload.size);
        break;
    case FXT_USERSPACE_OBJECT:
        SPELL(text, r->pointer);
        break;
    case FXT_KERNEL_OBJECT:
        SPELL(text, r->object.type, r->object.koid);
        break;
    case FXT_LEGACY_SWITCH:
    case FXT_SWITCH:
        SPELL(text, r->context_switch.cpu, r->context_switch.outgoing_state,
              r->context_switch.outgoing.pid, r->context_switch.outgoing.tid,
              r->context_switch.incoming.pid, r->context_switch.incoming.tid,
              r->context_switch.outgoing_priority, r->context_switch.incoming_priority);
        break;
    case FXT_WAKEUP:
        SPELL(text, r->cpu);
        break;
    case FXT_LOG:
        spell_bytes(text, r->message.text, r->message.length);
        break;
    case FXT_MODULE:
        SPELL(text, r->module.id);
        spell_bytes(text, r->module.build_id.data, r->module.build_id.size);
        break;
    case FXT_MAPPING:
        SPELL(text, r->mapping.module_id, r->mapping.flags, r->mapping.start, r->mapping.length,
              r->mapping.vaddr);
        break;
    case FXT_BACKTRACE:
        spell_numbers(text, r->backtrace.frames, r->backtrace.count);
        break;
    default:
        spell_bytes(text, r->raw.data, r->raw.size);
    }
}

char *spell_out(const struct fxt_record *record)
{
    GString *text = g_string_new(NULL);
    SPELL(text, record->kind, record->provider, record->time, record->thread.pid,
          record->thread.tid);
    spell_bytes(text, record->category.text, record->category.length);
    spell_bytes(text, record->name.text, record->name.length);
    spell_specifics(text, record);
    for (unsigned i = 0; i < record->argument_count; i++) {
        const struct fxt_argument *argument = &record->arguments[i];
        spell_bytes(text, argument->name.text, argument->name.length);
        SPELL(text, argument->type);
        if (argument->type == FXT_ARGUMENT_STRING)
            spell_bytes(text, argument->string.text, argument->string.length);
        else if (argument->type == FXT_ARGUMENT_BLOB)
            spell_bytes(text, argument->blob.data, argument->blob.size);
        else
            SPELL(text, argument->unsigned_value);
    }
    return g_string_free(text, FALSE);
}

static void count_problem(void *context, enum fxt_problem problem, uint64_t offset,
                          const char *description G_GNUC_UNUSED)
{
    struct reading *reading = context;
    reading->problems[problem]++;
    reading->problem_count++;
    reading->last_problem_offset = offset;
}

struct reading read_path(const char *path)
{
    struct reading reading = {.records = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GError) error = NULL;
    struct fxt_reader *reader = fxt_reader_open(path, &error);
    if (reader)
        fxt_reader_on_problem(reader, count_problem, &reading);
    for (const struct fxt_record *record; reader && (record = fxt_reader_next(reader, &error));) {
        reading.kinds[record->kind]++;
        if (record->kind >= FXT_EVENT)
            g_ptr_array_add(reading.records, spell_out(record));
    }
    fxt_reader_close(reader);
    reading.error = error ? g_strdup(error->message) : NULL;
    return reading;
}

struct reading read_descriptor(int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    struct reading reading = read_path(path);
    close(fd);
    return reading;
}

int memory_file(void)
{
    int fd = memfd_create("trace", 0);
    g_assert(fd >= 0);
    return fd;
}

struct reading read_bytes(const void *bytes, size_t size)
{
    int fd = memory_file();
    ssize_t written = write(fd, bytes, size);
    g_assert(written == (ssize_t)size);
    return read_descriptor(fd);
}

void reading_clear(struct reading *reading)
{
    g_ptr_array_unref(reading->records);
    g_free(reading->error);
}

void assert_same_records(const GPtrArray *actual, const GPtrArray *expected)
{
    for (unsigned i = 0; i < MIN(actual->len, expected->len); i++)
        if (strcmp(actual->pdata[i], expected->pdata[i]) != 0)
            cr_assert_fail("record %u is\n%s\ninstead of\n%s", i, (char *)actual->pdata[i],
                           (char *)expected->pdata[i]);
    cr_assert_eq(actual->len, expected->len);
}
