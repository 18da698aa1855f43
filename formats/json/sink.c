/* Chrome's format accepts events in any order, so they are written as they arrive. */
#include "formats/json/sink.h"

#include <inttypes.h>

#include "formats/events/function_table.h"
#include "formats/events/sched_event.h"
#include "formats/events/task_names.h"
#include "formats/export/omissions.h"
#include "formats/json/flow_labels.h"
#include "formats/json/systrace.h"
#include "formats/json/text.h"
#include "formats/util/note_list.h"
#include "formats/util/spool.h"
#include "fxt/file/output.h"

/* Up to here, a double holds microseconds to the nanosecond: about 50 days. */
#define EXACT_TIME_LIMIT (1000 * (UINT64_C(1) << 42))

enum { NUMBER_BYTES = 24, TIMES_BYTES = 3 * NUMBER_BYTES };

static const struct {
    const char *phase;
    bool has_id;
} event_types[] = {
    [FXT_EVENT_INSTANT] = {"\"i\",\"s\":\"t\"", false},
    [FXT_EVENT_COUNTER] = {"\"C\"", true},
    [FXT_EVENT_BEGIN] = {"\"B\"", false},
    [FXT_EVENT_END] = {"\"E\"", false},
    [FXT_EVENT_COMPLETE] = {"\"X\"", false},
    [FXT_EVENT_ASYNC_BEGIN] = {"\"b\"", true},
    [FXT_EVENT_ASYNC_INSTANT] = {"\"n\"", true},
    [FXT_EVENT_ASYNC_END] = {"\"e\"", true},
    [FXT_EVENT_FLOW_BEGIN] = {"\"s\"", true},
    [FXT_EVENT_FLOW_STEP] = {"\"t\"", true},
    [FXT_EVENT_FLOW_END] = {"\"f\",\"bp\":\"e\"", true},
};

struct json_sink {
    struct sink sink;
    struct fxt_output *output;
    struct spool *file;
    struct record_queue scheduling;
    struct task_names names;
    struct omissions omissions;
    struct flow_labels *flows;
    bool has_events;
    uint64_t latest;

    /* An event's text is made of its thread, its description and its times. The first two seldom
     * change, so their text is cached. */
    struct fxt_thread thread;
    GString *thread_text, *description;
    GPtrArray *call_descriptions;
};

static void append_value(GString *out, const struct fxt_argument *argument)
{
    g_autofree char *encoded = NULL;

    switch (argument->type) {
    case FXT_ARGUMENT_NULL:
        g_string_append(out, "null");
        break;
    case FXT_ARGUMENT_BOOL:
        g_string_append(out, argument->unsigned_value ? "true" : "false");
        break;
    case FXT_ARGUMENT_INT32:
    case FXT_ARGUMENT_INT64:
        g_string_append_printf(out, "%" PRId64, argument->signed_value);
        break;
    case FXT_ARGUMENT_DOUBLE:
        json_append_double(out, argument->real);
        break;
    case FXT_ARGUMENT_STRING:
        json_append_string(out, argument->string);
        break;
    case FXT_ARGUMENT_POINTER:
        g_string_append_printf(out, "\"0x%" PRIx64 "\"", argument->unsigned_value);
        break;
    case FXT_ARGUMENT_BLOB:
        encoded = g_base64_encode(argument->blob.data, argument->blob.size);
        json_append_string(out, fxt_string(encoded));
        break;
    default:
        g_string_append_printf(out, "%" PRIu64, argument->unsigned_value);
    }
}

static void append_arguments(GString *out, const struct fxt_argument *arguments, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        json_append_string(g_string_append(out, i == 0 ? ",\"args\":{" : ","), arguments[i].name);
        append_value(g_string_append_c(out, ':'), &arguments[i]);
    }
    g_string_append(out, count > 0 ? "}" : "");
}

static GString *describe(GString *out, const struct fxt_record *record)
{
    enum fxt_event_type type = record->event.type;

    g_string_append(g_string_assign(out, ",\"ph\":"), event_types[type].phase);
    /* In FXT an end event ends the innermost slice. In JSON it does so only if it has no name. */
    if (type != FXT_EVENT_END) {
        json_append_string(g_string_append(out, ",\"cat\":"), record->category);
        json_append_string(g_string_append(out, ",\"name\":"), record->name);
    }
    if (event_types[type].has_id && (type != FXT_EVENT_COUNTER || record->event.id != 0))
        g_string_append_printf(out, ",\"id\":\"0x%" PRIx64 "\"", record->event.id);
    append_arguments(out, record->arguments, record->argument_count);
    return out;
}

static const GString *call_description(struct json_sink *json,
                                       const struct named_function *function)
{
    GPtrArray *known = json->call_descriptions;

    while (known->len <= function->index) {
        struct fxt_argument source;
        struct fxt_record record =
            call_record(json->sink.functions->all->pdata[known->len], &source);

        record.event.type = FXT_EVENT_COMPLETE;
        g_ptr_array_add(known, describe(g_string_new(NULL), &record));
    }
    return known->pdata[function->index];
}

static char *put_three_digits(char *at, unsigned number)
{
    at[0] = (char)('0' + number / 100);
    at[1] = (char)('0' + number / 10 % 10);
    at[2] = (char)('0' + number % 10);
    return at + 3;
}

static char *put_number(char *at, uint64_t number)
{
    if (number >= 1000)
        return put_three_digits(put_number(at, number / 1000), (unsigned)(number % 1000));
    if (number >= 100)
        return put_three_digits(at, (unsigned)number);
    if (number >= 10)
        *at++ = (char)('0' + number / 10);
    *at = (char)('0' + number % 10);
    return at + 1;
}

static char *put_microseconds(char *at, uint64_t nanoseconds)
{
    at = put_number(at, nanoseconds / 1000);
    *at = '.';
    return put_three_digits(at + 1, (unsigned)(nanoseconds % 1000));
}

static char *put_duration(char *at, uint64_t nanoseconds)
{
    at = put_microseconds(at, nanoseconds);
    *at = '1';
    return at + needs_another_digit(nanoseconds, 1000);
}

static void write_text(struct json_sink *json, const char *text)
{
    spool_write(json->file, text, strlen(text));
}

static void open_event(struct json_sink *json, struct fxt_thread thread, const GString *description)
{
    if (!json->has_events || !fxt_same_thread(thread, json->thread)) {
        json->thread = thread;
        g_string_printf(json->thread_text, ",\n{\"pid\":%" PRIu64 ",\"tid\":%" PRIu64, thread.pid,
                        thread.tid);
    }
    size_t first = !json->has_events; /* the first event needs no comma */
    spool_write(json->file, json->thread_text->str + first, json->thread_text->len - first);
    spool_write(json->file, description->str, description->len);
    json->has_events = true;
}

/* `end` is NULL unless the event is a complete one. */
static void close_event(struct json_sink *json, uint64_t time, const uint64_t *end)
{
    char *at = spool_reserve(json->file, TIMES_BYTES);

    json->latest = MAX(json->latest, time);
    at = put_microseconds(stpcpy(at, ",\"ts\":"), time);
    if (end)
        at = put_duration(stpcpy(at, ",\"dur\":"), MAX(*end, time) - time);
    *at = '}';
    spool_commit(json->file, at + 1);
}

static void write_event(struct json_sink *json, const struct fxt_record *record)
{
    open_event(json, record->thread, describe(json->description, record));
    close_event(json, record->time,
                record->event.type == FXT_EVENT_COMPLETE ? &record->event.end_time : NULL);
}

static void write_flow(struct json_sink *json, struct fxt_record flow)
{
    flow_labels_apply(json->flows, &flow);
    write_event(json, &flow);
}

static void write_call(void *sink, const struct plain_call *call)
{
    open_event(sink, call->thread, call_description(sink, call->function));
    close_event(sink, call->start, &call->end);
}

static void write_log(struct json_sink *json, const struct fxt_record *log)
{
    struct fxt_argument message = {
        .type = FXT_ARGUMENT_STRING, .name = fxt_string("message"), .string = log->message};

    write_event(json, &(struct fxt_record){.kind = FXT_EVENT,
                                           .time = log->time,
                                           .thread = log->thread,
                                           .category = fxt_string("log"),
                                           .name = fxt_string("log"),
                                           .arguments = &message,
                                           .argument_count = 1});
}

static void write_name(struct json_sink *json, const struct fxt_record *record)
{
    bool is_thread = record->object.type == FXT_OBJECT_THREAD;
    struct fxt_thread thread = {is_thread ? thread_record_pid(record) : record->object.koid,
                                record->object.koid};
    struct fxt_argument name = {
        .type = FXT_ARGUMENT_STRING, .name = fxt_string("name"), .string = record->name};

    g_string_printf(json->description, ",\"ph\":\"M\",\"name\":\"%s_name\"",
                    is_thread ? "thread" : "process");
    append_arguments(json->description, &name, 1);
    open_event(json, thread, g_string_append_c(json->description, '}'));
}

static void write_record(void *sink, const struct fxt_record *record)
{
    struct json_sink *json = (struct json_sink *)sink;

    if (record->kind == FXT_EVENT && record->event.type >= FXT_EVENT_FLOW_BEGIN)
        write_flow(json, *record);
    else if (record->kind == FXT_EVENT)
        write_event(json, record);
    else if (record->kind == FXT_LOG)
        write_log(json, record);
    else if (is_scheduling(record))
        record_queue_add(&json->scheduling, record);
    else if (task_names_feed(&json->names, record))
        write_name(json, record);
    else
        omissions_count(&json->omissions, record);
}

static bool finish(struct sink *sink, GPtrArray *notes, GError **error)
{
    struct json_sink *json = (struct json_sink *)sink;

    write_text(json, "\n]");
    if (!systrace_write(&json->scheduling, &json->names, json->file, error))
        return false;
    write_text(json, "}\n");
    omissions_report(&json->omissions, "JSON", notes);
    if (json->latest > EXACT_TIME_LIMIT)
        note_list_add(notes, "times this large lose their last digits in most readers of JSON");
    return spool_flush(json->file, error) &&
           fxt_output_commit(g_steal_pointer(&json->output), error);
}

static void free_description(void *description)
{
    g_string_free(description, true);
}

static void free_sink(struct sink *sink)
{
    struct json_sink *json = (struct json_sink *)sink;

    g_clear_pointer(&json->output, fxt_output_discard);
    spool_free(json->file);
    record_queue_clear(&json->scheduling);
    task_names_clear(&json->names);
    flow_labels_free(json->flows);
    g_string_free(json->thread_text, true);
    g_string_free(json->description, true);
    function_table_free(sink->functions);
    g_ptr_array_unref(json->call_descriptions);
    g_free(json);
}

struct sink *json_sink_new(const char *path, GError **error)
{
    struct fxt_output *output = fxt_output_open(path, error);

    if (!output)
        return NULL;
    struct json_sink *json = g_new(struct json_sink, 1);
    *json = (struct json_sink){
        .sink = {write_record, write_call, function_table_new(), finish, free_sink},
        .output = output,
        .file = spool_new(fxt_output_fd(output)),
        .flows = flow_labels_new(),
        .thread_text = g_string_new(NULL),
        .description = g_string_new(NULL),
        .call_descriptions = g_ptr_array_new_with_free_func(free_description)};
    task_names_init(&json->names);
    write_text(json, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    return &json->sink;
}
