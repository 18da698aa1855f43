#include "analysis/slices/slices.h"

#include "analysis/slices/event_stub.h"

/* GLib sorts items as large as a stub through pointers, which is slow beyond the cache. */
enum { SORT_BATCH_BYTES = 8 << 20 };

enum { CATEGORY, NAME, SOURCE, OBJECT, LABEL_PARTS };

struct label_key {
    struct fxt_string parts[LABEL_PARTS];
    enum wait_mark wait;
    uint32_t index;
    bool inherited;
};

struct thread_key {
    struct fxt_thread id;
    uint32_t index;
};

/* The begin or end event of an asynchronous span, kept until the other one is read. */
struct async_event {
    uint64_t id;
    struct event_stub stub;
};

struct slice_index {
    GHashTable *labels, *threads, *async_events;
    GHashTable *process_names, *thread_names; /* by id */
    GStringChunk *strings;
    const struct thread_key *last_thread;
};

static guint label_hash(gconstpointer pointer)
{
    /* The category and the start of the source seldom tell labels apart, so they are skipped. */
    const struct label_key *key = pointer;
    guint hash = 0;
    for (size_t i = 0; i < key->parts[NAME].length; i++)
        hash = hash * 33 + (guchar)key->parts[NAME].text[i];
    for (size_t i = 0; i < key->parts[OBJECT].length; i++)
        hash = hash * 33 + (guchar)key->parts[OBJECT].text[i];
    struct fxt_string source = key->parts[SOURCE];
    for (size_t i = source.length - MIN(source.length, 8); i < source.length; i++)
        hash = hash * 33 + (guchar)source.text[i];
    return hash;
}

static gboolean label_equal(gconstpointer left, gconstpointer right)
{
    const struct label_key *a = left, *b = right;
    if (a->inherited != b->inherited)
        return FALSE;
    for (unsigned i = 0; i < LABEL_PARTS; i++) {
        size_t length = a->parts[i].length;
        if (length != b->parts[i].length ||
            (length && memcmp(a->parts[i].text, b->parts[i].text, length) != 0))
            return FALSE;
    }
    return a->wait == b->wait;
}

static guint thread_hash(gconstpointer pointer)
{
    const struct thread_key *key = pointer;
    return (guint)(key->id.pid * 65599 + key->id.tid);
}

static gboolean thread_equal(gconstpointer left, gconstpointer right)
{
    const struct thread_key *a = left, *b = right;
    return a->id.pid == b->id.pid && a->id.tid == b->id.tid;
}

static gboolean async_event_equal(gconstpointer left, gconstpointer right)
{
    const struct async_event *a = left, *b = right;
    return a->id == b->id && a->stub.index.thread == b->stub.index.thread &&
           a->stub.index.label == b->stub.index.label;
}

/* Orders the events of one instant. Begin and end events come first, in the order of the file.
 * Complete events follow, the longest first, so that parents come before their children. Flow
 * events come last, because their slice must be open. */
static int rank(const struct event_stub *stub)
{
    return stub->type < FXT_EVENT_COMPLETE ? 0 : stub->type == FXT_EVENT_COMPLETE ? 1 : 2;
}

static int compare_stubs(gconstpointer left, gconstpointer right)
{
    const struct event_stub *a = left, *b = right;
    if (a->index.thread != b->index.thread)
        return COMPARE(a->index.thread, b->index.thread);
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    if (a->type == FXT_EVENT_COMPLETE && b->type == FXT_EVENT_COMPLETE)
        return COMPARE(b->end, a->end);
    return rank(a) - rank(b);
}

struct slice_set *slice_set_new(void)
{
    struct slice_set *set = g_new0(struct slice_set, 1);
    set->labels = g_array_new(FALSE, FALSE, sizeof(struct slice_label));
    set->threads = g_array_new(FALSE, FALSE, sizeof(struct slice_thread));
    set->start_ns = UINT64_MAX;
    set->stubs = disk_sort_new(sizeof(struct event_stub), compare_stubs, SORT_BATCH_BYTES);
    set->index = g_new(struct slice_index, 1);
    *set->index = (struct slice_index){
        .labels = g_hash_table_new_full(label_hash, label_equal, g_free, NULL),
        .threads = g_hash_table_new_full(thread_hash, thread_equal, g_free, NULL),
        .async_events = g_hash_table_new_full(g_int64_hash, async_event_equal, g_free, NULL),
        .process_names = g_hash_table_new(NULL, NULL),
        .thread_names = g_hash_table_new(NULL, NULL),
        .strings = g_string_chunk_new(1 << 16),
    };
    return set;
}

void slice_set_free(struct slice_set *set)
{
    if (!set)
        return;
    g_hash_table_unref(set->index->labels);
    g_hash_table_unref(set->index->threads);
    g_hash_table_unref(set->index->async_events);
    g_hash_table_unref(set->index->process_names);
    g_hash_table_unref(set->index->thread_names);
    g_string_chunk_free(set->index->strings);
    g_free(set->index);
    disk_sort_free(set->stubs);
    slice_values_free(set->values);
    g_array_unref(set->labels);
    g_array_unref(set->threads);
    g_free(set);
}

static char *keep(struct slice_set *set, struct fxt_string string)
{
    if (string.length == 0)
        return NULL;
    return g_string_chunk_insert_len(set->index->strings, string.text, (gssize)string.length);
}

char *slice_source_split(const char *source, uint32_t *line)
{
    char *file = g_strdup(source);
    char *colon = file ? strrchr(file, ':') : NULL;
    guint64 number = 0;
    if (colon && g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT32_MAX, &number, NULL))
        *colon = '\0';
    *line = (uint32_t)number;
    return file;
}

static uint32_t label_of(struct slice_set *set, const struct fxt_record *record)
{
    struct label_key key = {
        {[CATEGORY] = record->category, [NAME] = record->name}, wait_mark_of(record), 0};
    for (unsigned i = 0; i < record->argument_count; i++) {
        const struct fxt_argument *argument = &record->arguments[i];
        if (argument->type == FXT_ARGUMENT_BOOL && fxt_string_is(argument->name, "inherited"))
            key.inherited = argument->unsigned_value && fxt_string_is(record->category, "function");
        if (argument->type != FXT_ARGUMENT_STRING)
            continue;
        if (fxt_string_is(argument->name, "source") && fxt_string_is(record->category, "function"))
            key.parts[SOURCE] = argument->string;
        else if (fxt_string_is(argument->name, "name") && fxt_string_is(record->category, "lock"))
            key.parts[OBJECT] = argument->string;
    }
    const struct label_key *known = g_hash_table_lookup(set->index->labels, &key);
    if (known)
        return known->index;

    for (unsigned i = 0; i < LABEL_PARTS; i++)
        key.parts[i].text = keep(set, key.parts[i]);
    key.index = set->labels->len;
    g_hash_table_add(set->index->labels, g_memdup2(&key, sizeof key));
    struct slice_label label = {key.parts[CATEGORY].text, key.parts[NAME].text,
                                key.parts[SOURCE].text, key.parts[OBJECT].text, key.wait};
    label.inherited = key.inherited;
    g_array_append_val(set->labels, label);
    return key.index;
}

static uint32_t thread_of(struct slice_set *set, struct fxt_thread id)
{
    struct slice_index *index = set->index;
    struct thread_key key = {id, set->threads->len};
    if (!index->last_thread || !thread_equal(index->last_thread, &key))
        index->last_thread = g_hash_table_lookup(index->threads, &key);
    if (index->last_thread)
        return index->last_thread->index;

    g_hash_table_add(index->threads, g_memdup2(&key, sizeof key));
    struct slice_thread thread = {.id = id};
    g_array_append_val(set->threads, thread);
    return key.index;
}

static void see_heap_counter(struct slice_set *set, const struct fxt_record *record)
{
    for (unsigned i = 0; i < record->argument_count; i++) {
        const struct fxt_argument *argument = &record->arguments[i];
        bool is_integer =
            argument->type >= FXT_ARGUMENT_INT32 && argument->type <= FXT_ARGUMENT_UINT64;
        if (is_integer && argument->signed_value > 0 && fxt_string_is(argument->name, "bytes"))
            set->peak_heap_bytes = MAX(set->peak_heap_bytes, argument->unsigned_value);
    }
}

static void add_span(struct slice_set *set, struct event_stub begin, uint64_t end)
{
    begin.end = MAX(begin.time, end);
    disk_sort_add(set->stubs, &begin);
}

static void count_unmatched(struct slice_set *set, const struct async_event *event)
{
    if (event->stub.type == FXT_EVENT_ASYNC_END) {
        set->stray_ends++;
    } else {
        set->unfinished++;
        add_span(set, event->stub, set->end_ns);
    }
}

/* A span's two events may come from different threads, and so in either order. */
static void feed_async(struct slice_set *set, const struct fxt_record *record,
                       struct event_stub stub)
{
    stub.thread.tid = 0;
    stub.index.thread = thread_of(set, stub.thread);
    stub.index.label = label_of(set, record);
    g_array_index(set->threads, struct slice_thread, stub.index.thread).name = "asynchronous spans";
    struct async_event event = {record->event.id, stub};
    const struct async_event *other = g_hash_table_lookup(set->index->async_events, &event);
    if (other && other->stub.type != stub.type) {
        bool begins = stub.type == FXT_EVENT_ASYNC_BEGIN;
        add_span(set, begins ? stub : other->stub, begins ? other->stub.time : stub.time);
        g_hash_table_remove(set->index->async_events, &event);
        return;
    }
    if (other)
        count_unmatched(set, other);
    g_hash_table_add(set->index->async_events, g_memdup2(&event, sizeof event));
}

static void feed_event(struct slice_set *set, const struct fxt_record *record)
{
    struct event_stub stub = event_stub_of_record(record, 0);
    set->start_ns = MIN(set->start_ns, record->time);
    set->end_ns = MAX(set->end_ns, record->time);
    switch (stub.type) {
    case FXT_EVENT_COMPLETE:
        stub.end = MAX(record->event.end_time, record->time);
        set->end_ns = MAX(set->end_ns, stub.end);
        G_GNUC_FALLTHROUGH;
    case FXT_EVENT_BEGIN:
        stub.index.label = label_of(set, record);
        break;
    case FXT_EVENT_END:
    case FXT_EVENT_FLOW_BEGIN:
    case FXT_EVENT_FLOW_END:
        break;
    case FXT_EVENT_ASYNC_BEGIN:
    case FXT_EVENT_ASYNC_END:
        feed_async(set, record, stub);
        return;
    default:
        if (stub.type == FXT_EVENT_COUNTER && fxt_string_is(record->name, "heap"))
            see_heap_counter(set, record);
        return;
    }
    stub.index.thread = thread_of(set, record->thread);
    if (set->values && (stub.type == FXT_EVENT_COMPLETE || stub.type == FXT_EVENT_BEGIN))
        slice_values_add(set->values, stub.index.thread, stub.index.label, record);
    disk_sort_add(set->stubs, &stub);
}

void slice_set_feed(struct slice_set *set, const struct fxt_record *record)
{
    if (record->kind == FXT_EVENT) {
        feed_event(set, record);
    } else if (record->kind == FXT_PROVIDER_EVENT) {
        set->overflows += record->provider_event == FXT_PROVIDER_BUFFER_FILLED;
    } else if (record->kind == FXT_KERNEL_OBJECT) {
        gpointer id = GSIZE_TO_POINTER(record->object.koid);
        if (record->object.type == FXT_OBJECT_PROCESS)
            g_hash_table_insert(set->index->process_names, id, keep(set, record->name));
        else if (record->object.type == FXT_OBJECT_THREAD)
            g_hash_table_insert(set->index->thread_names, id, keep(set, record->name));
    }
}

void slice_set_finish(struct slice_set *set)
{
    set->start_ns = MIN(set->start_ns, set->end_ns);
    GHashTableIter unmatched;
    g_hash_table_iter_init(&unmatched, set->index->async_events);
    for (gpointer event; g_hash_table_iter_next(&unmatched, &event, NULL);)
        count_unmatched(set, event);

    for (unsigned i = 0; i < set->threads->len; i++) {
        struct slice_thread *thread = &g_array_index(set->threads, struct slice_thread, i);
        thread->process =
            g_hash_table_lookup(set->index->process_names, GSIZE_TO_POINTER(thread->id.pid));
        if (!thread->name)
            thread->name =
                g_hash_table_lookup(set->index->thread_names, GSIZE_TO_POINTER(thread->id.tid));
    }
}
