#include "formats/ctf/reader.h"

#include "base/units.h"
#include "formats/ctf/fields.h"
#include "formats/ctf/graph.h"
#include "formats/ctf/metadata.h"
#include "formats/events/sched_event.h"

enum event_role { ROLE_OTHER, ROLE_ENTRY, ROLE_EXIT };

struct event_class {
    enum event_role role;
    char *system, *name;
};

struct trace {
    bool is_ours;
    uint64_t pid; /* where each process has a trace of its own */

    /* From the trace's clock to that of the first trace. */
    int64_t shift;
};

struct ctf_reader {
    struct importer *importer;
    struct ctf_modules *modules;
    GHashTable *classes, *traces; /* by libbabeltrace2's objects, of which they hold references */
    GStringChunk *texts;
    bool has_origin, warned_of_threads;
    uint64_t time; /* the latest time seen, for messages that have none */
};

static void free_class(void *pointer)
{
    struct event_class *class = pointer;

    g_free(class->system);
    g_free(class->name);
    g_free(class);
}

static const struct event_class *class_of(struct ctf_reader *reader, const bt_event *event)
{
    const bt_event_class *key = bt_event_borrow_class_const(event);
    struct event_class *class = g_hash_table_lookup(reader->classes, key);

    if (class)
        return class;
    const char *name = bt_event_class_get_name(key) ? bt_event_class_get_name(key) : "event";
    const char *colon = strchr(name, ':');

    class = g_new0(struct event_class, 1);
    class->name = g_strdup(colon ? colon + 1 : name);
    if (colon)
        class->system = g_strndup(name, (size_t)(colon - name));
    else /* LTTng's kernel events have none */
        class->system = g_strdup(g_str_has_prefix(name, "sched_") ? SCHED_SYSTEM : "ctf");
    if (g_str_has_prefix(name, "lttng_ust_cyg_profile")) /* and its _fast form */
        class->role = g_str_equal(class->name, "func_entry") ? ROLE_ENTRY : ROLE_EXIT;
    bt_event_class_get_ref(key);
    g_hash_table_insert(reader->classes, (void *)key, class);
    return class;
}

static const char *setting(const bt_trace *trace, const char *name)
{
    const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, name);

    return value && bt_value_is_string(value) ? bt_value_string_get(value) : "";
}

static uint64_t nanoseconds(const bt_clock_class *clock, uint64_t cycles)
{
    uint64_t frequency = bt_clock_class_get_frequency(clock);

    if (frequency == NS_PER_SECOND)
        return cycles;
    return (uint64_t)((unsigned __int128)cycles * NS_PER_SECOND / frequency);
}

/* The clock's values are used as the times; for LTTng they are those of CLOCK_MONOTONIC. The
 * clock's offset is then the wall clock minus those times. */
static struct origin origin_of(const bt_stream *stream, bool is_ours)
{
    const bt_trace *trace = bt_stream_borrow_trace_const(stream);
    const bt_clock_class *clock =
        bt_stream_class_borrow_default_clock_class_const(bt_stream_borrow_class_const(stream));
    const char *name = clock ? bt_clock_class_get_name(clock) : NULL;
    struct origin origin = {0};

    if (is_ours)
        name = setting(trace, "trace_clock");
    else if (g_strcmp0(name, "monotonic") == 0)
        name = ORIGIN_MONOTONIC;
    g_strlcpy(origin.clock, name ? name : "", sizeof origin.clock);
    g_strlcpy(origin.host, setting(trace, "hostname"), sizeof origin.host);
    origin.has_wall_clock =
        clock && bt_clock_class_origin_is_unix_epoch(clock) &&
        bt_clock_class_cycles_to_ns_from_origin(clock, 0, &origin.wall_offset) == 0;
    bt_current_thread_clear_error();
    return origin;
}

static void relate_to_first(struct ctf_reader *reader, struct trace *trace,
                            const struct origin *origin)
{
    struct origin *first = &reader->importer->origin;

    if (!reader->has_origin)
        *first = *origin;
    reader->has_origin = true;
    if (!g_str_equal(origin->host, first->host))
        note_list_add(reader->importer->notes,
                      "it holds traces of several hosts, whose pids may clash; "
                      "`fxtprof merge` on their folders keeps them apart");
    if (!origins_share_clock(origin, first) && origin->has_wall_clock && first->has_wall_clock)
        trace->shift = (int64_t)((uint64_t)origin->wall_offset - (uint64_t)first->wall_offset);
}

static const struct trace *trace_of(struct ctf_reader *reader, const bt_stream *stream)
{
    const bt_trace *key = bt_stream_borrow_trace_const(stream);
    struct trace *trace = g_hash_table_lookup(reader->traces, key);

    if (trace)
        return trace;
    const bt_value *pid = bt_trace_borrow_environment_entry_value_by_name_const(key, "vpid");

    trace = g_new0(struct trace, 1);
    trace->is_ours = g_str_equal(setting(key, "tracer_name"), CTF_TRACER);
    if (pid && bt_value_is_signed_integer(pid)) {
        trace->pid = (uint64_t)bt_value_integer_signed_get(pid);
        tasks_name_process(reader->importer->tasks, trace->pid,
                           fxt_string(setting(key, "procname")));
    }
    struct origin origin = origin_of(stream, trace->is_ours);
    relate_to_first(reader, trace, &origin);
    bt_trace_get_ref(key);
    g_hash_table_insert(reader->traces, (void *)key, trace);
    return trace;
}

static void set_time(struct ctf_reader *reader, const struct trace *trace,
                     const bt_clock_snapshot *snapshot)
{
    reader->time = nanoseconds(bt_clock_snapshot_borrow_clock_class_const(snapshot),
                               bt_clock_snapshot_get_value(snapshot)) +
                   (uint64_t)trace->shift;
}

static struct import_context context_of(struct ctf_reader *reader, const struct trace *trace,
                                        const bt_event *event)
{
    const bt_field *common = bt_event_borrow_common_context_field_const(event);
    const bt_stream_class *stream =
        bt_stream_borrow_class_const(bt_event_borrow_stream_const(event));
    struct import_context context = {.time = reader->time,
                                     .thread = {trace->pid, IMPORT_UNKNOWN_TID}};
    uint64_t number;

    if (bt_stream_class_supports_packets(stream) &&
        ctf_member_number(bt_packet_borrow_context_field_const(bt_event_borrow_packet_const(event)),
                          "cpu_id", &number))
        context.cpu = (uint16_t)number;
    if (ctf_member_number(common, "vpid", &number) || ctf_member_number(common, "pid", &number))
        context.thread.pid = (uint32_t)number;
    if (ctf_member_number(common, "vtid", &number) || ctf_member_number(common, "tid", &number)) {
        context.thread.tid = (uint32_t)number;
        if (!trace->is_ours && number != 0)
            tasks_name_thread(reader->importer->tasks, context.thread.tid,
                              ctf_member_text(common, "procname"));
    }
    return context;
}

static void read_call(struct ctf_reader *reader, enum event_role role, const bt_field *payload,
                      const struct import_context *context)
{
    struct importer *importer = reader->importer;
    uint64_t address = SLICE_INNERMOST;

    ctf_member_number(payload, "addr", &address);
    if (role == ROLE_EXIT) {
        importer_exit(importer, context, address, NULL, 0);
        return;
    }
    if (context->thread.tid == IMPORT_UNKNOWN_TID && !reader->warned_of_threads) {
        reader->warned_of_threads = true;
        note_list_add(importer->notes,
                      "its calls do not say which thread made them, and may nest "
                      "wrongly: use `lttng add-context -u -t vpid -t vtid -t procname`");
    }
    struct fxt_string name = ctf_member_text(payload, "name");
    importer_enter(
        importer, context, address,
        name.length > 0
            ? function_table_intern(importer->functions, name, ctf_member_text(payload, "source"))
            : ctf_modules_function(reader->modules, context->thread.pid, address));
}

static void read_event(struct ctf_reader *reader, const bt_message *message)
{
    const bt_event *event = bt_message_event_borrow_event_const(message);
    const struct trace *trace = trace_of(reader, bt_event_borrow_stream_const(event));
    const struct event_class *class = class_of(reader, event);
    const bt_field *payload = bt_event_borrow_payload_field_const(event);

    if (bt_message_event_borrow_stream_class_default_clock_class_const(message))
        set_time(reader, trace, bt_message_event_borrow_default_clock_snapshot_const(message));
    else
        note_list_add(reader->importer->notes, "some of its events have no time");

    struct import_context context = context_of(reader, trace, event);
    if (class->role != ROLE_OTHER) {
        read_call(reader, class->role, payload, &context);
        return;
    }
    struct flat_event flat;
    g_string_chunk_clear(reader->texts);
    flat_event_start(&flat, class->system, class->name);
    ctf_read_fields(payload, trace->is_ours, reader->texts, &flat);
    ctf_read_fields(bt_event_borrow_specific_context_field_const(event), false, reader->texts,
                    &flat);
    ctf_modules_feed(reader->modules, context.thread.pid, &flat);
    importer_event(reader->importer, &context, &flat);
}

static void read_discarded_events(struct ctf_reader *reader, const bt_message *message)
{
    const bt_stream *stream = bt_message_discarded_events_borrow_stream_const(message);
    uint64_t count = 0;

    /* In our exports the count repeats what an event says. */
    if (trace_of(reader, stream)->is_ours)
        return;
    if (bt_message_discarded_events_get_count(message, &count) !=
        BT_PROPERTY_AVAILABILITY_AVAILABLE)
        count = 0;
    if (bt_stream_class_discarded_events_have_default_clock_snapshots(
            bt_stream_borrow_class_const(stream)))
        set_time(
            reader, trace_of(reader, stream),
            bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(message));
    importer_lost(reader->importer, &(struct import_context){.time = reader->time}, count);
}

static void read_message(void *context, const bt_message *message)
{
    struct ctf_reader *reader = context;
    bt_message_type type = bt_message_get_type(message);

    if (type == BT_MESSAGE_TYPE_EVENT)
        read_event(reader, message);
    else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS)
        read_discarded_events(reader, message);
    else if (type == BT_MESSAGE_TYPE_DISCARDED_PACKETS)
        importer_lost(reader->importer, &(struct import_context){.time = reader->time}, 0);
}

static void release_class(void *class)
{
    bt_event_class_put_ref(class);
}

static void release_trace(void *trace)
{
    bt_trace_put_ref(trace);
}

bool ctf_read(const char *path, const struct ctf_symbols *symbols, struct importer *importer,
              GError **error)
{
    struct ctf_reader reader = {
        .importer = importer,
        .modules = ctf_modules_new(symbols, importer->functions, importer->notes),
        .classes = g_hash_table_new_full(NULL, NULL, release_class, free_class),
        .traces = g_hash_table_new_full(NULL, NULL, release_trace, g_free),
        .texts = g_string_chunk_new(FLAT_TEXT_CHUNK_BYTES),
    };
    bool read = ctf_graph_run(path, read_message, &reader, error);

    ctf_modules_free(reader.modules);
    g_hash_table_unref(reader.classes);
    g_hash_table_unref(reader.traces);
    g_string_chunk_free(reader.texts);
    return read;
}
