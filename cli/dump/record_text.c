#include "cli/dump/record_text.h"

#include <inttypes.h>

#include "cli/term/terminal.h"

enum { SHOWN_BYTES = 32 };

static const char *const KINDS[] = {
    [FXT_MAGIC] = "magic",
    [FXT_PROVIDER_INFO] = "provider",
    [FXT_PROVIDER_SECTION] = "provider-section",
    [FXT_PROVIDER_EVENT] = "provider-event",
    [FXT_INITIALIZATION] = "initialization",
    [FXT_STRING] = "string",
    [FXT_THREAD] = "thread",
    [FXT_BLOB] = "blob",
    [FXT_USERSPACE_OBJECT] = "userspace-object",
    [FXT_KERNEL_OBJECT] = "kernel-object",
    [FXT_LEGACY_SWITCH] = "switch",
    [FXT_SWITCH] = "switch",
    [FXT_WAKEUP] = "wakeup",
    [FXT_LOG] = "log",
    [FXT_MODULE] = "module",
    [FXT_MAPPING] = "mapping",
    [FXT_BACKTRACE] = "backtrace",
    [FXT_LARGE_BLOB] = "large-blob",
    [FXT_UNKNOWN] = "unknown",
};

static const char *const EVENTS[] = {
    "instant",       "counter",   "begin",      "end",       "complete", "async-begin",
    "async-instant", "async-end", "flow-begin", "flow-step", "flow-end",
};

static const char *const STATES[] = {"new", "running", "suspended", "blocked", "dying", "dead"};

static void append_quoted(GString *line, struct fxt_string string)
{
    size_t start = 0;
    g_string_append_c(line, '"');
    for (size_t i = 0; i < string.length; i++) {
        if (string.text[i] == '"' || string.text[i] == '\\') {
            cli_append_printable(line, string.text + start, i - start);
            g_string_append_c(line, '\\');
            start = i;
        }
    }
    cli_append_printable(line, string.text + start, string.length - start);
    g_string_append_c(line, '"');
}

static void append_hex(GString *line, struct fxt_bytes bytes)
{
    for (size_t i = 0; i < MIN(bytes.size, SHOWN_BYTES); i++)
        g_string_append_printf(line, "%02x", ((const unsigned char *)bytes.data)[i]);
    if (bytes.size > SHOWN_BYTES)
        g_string_append(line, "...");
}

static void add_key(GString *line, const char *key)
{
    g_string_append_c(line, ' ');
    g_string_append(line, key);
    g_string_append_c(line, '=');
}

/* Avoids g_string_append_printf, which allocates and would take most of a dump's time. */
static void append_number(GString *line, uint64_t value)
{
    char digits[20], *end = digits + sizeof digits, *first = end;
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    g_string_append_len(line, first, end - first);
}

static void add_number(GString *line, const char *key, uint64_t value)
{
    add_key(line, key);
    append_number(line, value);
}

static void add_address(GString *line, const char *key, uint64_t value)
{
    g_string_append_printf(line, " %s=0x%" PRIx64, key, value);
}

static void add_string(GString *line, const char *key, struct fxt_string value)
{
    add_key(line, key);
    append_quoted(line, value);
}

static void add_thread(GString *line, const char *key, struct fxt_thread thread)
{
    add_number(line, key, thread.pid);
    g_string_append_c(line, '/');
    append_number(line, thread.tid);
}

static void add_time_and_thread(GString *line, const struct fxt_record *record)
{
    add_number(line, "time", record->time);
    add_thread(line, "thread", record->thread);
}

static void add_payload(GString *line, struct fxt_bytes bytes)
{
    add_number(line, "size", bytes.size);
    add_key(line, "data");
    append_hex(line, bytes);
}

static void append_value(GString *line, const struct fxt_argument *argument)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    switch (argument->type) {
    case FXT_ARGUMENT_NULL:
        g_string_append(line, "null");
        break;
    case FXT_ARGUMENT_INT32:
    case FXT_ARGUMENT_INT64:
        g_string_append_printf(line, "%" PRId64, argument->signed_value);
        break;
    case FXT_ARGUMENT_UINT32:
    case FXT_ARGUMENT_UINT64:
        append_number(line, argument->unsigned_value);
        break;
    case FXT_ARGUMENT_DOUBLE:
        g_string_append(line, g_ascii_dtostr(digits, sizeof digits, argument->real));
        break;
    case FXT_ARGUMENT_STRING:
        append_quoted(line, argument->string);
        break;
    case FXT_ARGUMENT_POINTER:
        g_string_append_printf(line, "0x%" PRIx64, argument->unsigned_value);
        break;
    case FXT_ARGUMENT_KOID:
        g_string_append_printf(line, "koid(%" PRIu64 ")", argument->unsigned_value);
        break;
    case FXT_ARGUMENT_BOOL:
        g_string_append(line, argument->unsigned_value ? "true" : "false");
        break;
    case FXT_ARGUMENT_BLOB:
        g_string_append(line, "blob(");
        append_hex(line, argument->blob);
        g_string_append_c(line, ')');
        break;
    }
}

static void add_arguments(GString *line, const struct fxt_record *record)
{
    for (unsigned i = 0; i < record->argument_count; i++) {
        g_string_append(line, i == 0 ? " {" : ", ");
        append_quoted(line, record->arguments[i].name);
        g_string_append(line, ": ");
        append_value(line, &record->arguments[i]);
    }
    if (record->argument_count > 0)
        g_string_append_c(line, '}');
}

static void add_event(GString *line, const struct fxt_record *record)
{
    add_time_and_thread(line, record);
    add_string(line, "category", record->category);
    add_string(line, "name", record->name);
    if (fxt_event_has_id(record->event.type))
        add_number(line, "id", record->event.id);
    else if (record->event.type == FXT_EVENT_COMPLETE && record->event.end_time >= record->time)
        add_number(line, "duration", record->event.end_time - record->time);
    else if (record->event.type == FXT_EVENT_COMPLETE)
        add_number(line, "end", record->event.end_time);
}

static void add_switch(GString *line, const struct fxt_record *record)
{
    add_number(line, "time", record->time);
    add_number(line, "cpu", record->context_switch.cpu);
    if (record->kind == FXT_LEGACY_SWITCH) {
        add_thread(line, "from", record->context_switch.outgoing);
        add_thread(line, "to", record->context_switch.incoming);
        add_number(line, "from_priority", record->context_switch.outgoing_priority);
        add_number(line, "to_priority", record->context_switch.incoming_priority);
    } else {
        add_number(line, "from", record->context_switch.outgoing.tid);
        add_number(line, "to", record->context_switch.incoming.tid);
    }
    unsigned state = record->context_switch.outgoing_state;
    if (state < G_N_ELEMENTS(STATES))
        g_string_append_printf(line, " state=%s", STATES[state]);
    else
        add_number(line, "state", state);
}

static void add_profiler(GString *line, const struct fxt_record *record)
{
    add_time_and_thread(line, record);
    if (record->kind == FXT_MODULE) {
        add_number(line, "id", record->module.id);
        add_string(line, "name", record->name);
        add_key(line, "build_id");
        append_hex(line, record->module.build_id);
    } else if (record->kind == FXT_MAPPING) {
        add_number(line, "module", record->mapping.module_id);
        add_address(line, "start", record->mapping.start);
        add_address(line, "length", record->mapping.length);
        add_address(line, "vaddr", record->mapping.vaddr);
        add_number(line, "flags", record->mapping.flags);
    } else {
        add_key(line, "frames");
        for (unsigned i = 0; i < record->backtrace.count; i++)
            g_string_append_printf(line, "%s0x%" PRIx64, i ? "," : "", record->backtrace.frames[i]);
    }
}

static void add_fields(GString *line, const struct fxt_record *record)
{
    switch (record->kind) {
    case FXT_MAGIC:
        break;
    case FXT_PROVIDER_INFO:
        add_number(line, "id", record->provider);
        add_string(line, "name", record->name);
        break;
    case FXT_PROVIDER_SECTION:
        add_number(line, "id", record->provider);
        break;
    case FXT_PROVIDER_EVENT:
        add_number(line, "id", record->provider);
        add_number(line, "event", record->provider_event);
        break;
    case FXT_INITIALIZATION:
        add_number(line, "ticks_per_second", record->ticks_per_second);
        break;
    case FXT_STRING:
        add_number(line, "index", record->index);
        add_string(line, "text", record->name);
        break;
    case FXT_THREAD:
        add_number(line, "index", record->index);
        add_thread(line, "thread", record->thread);
        break;
    case FXT_EVENT:
        add_event(line, record);
        break;
    case FXT_BLOB:
        add_string(line, "name", record->name);
        add_number(line, "type", record->blob.type);
        add_payload(line, record->blob.payload);
        break;
    case FXT_USERSPACE_OBJECT:
        add_number(line, "process", record->thread.pid);
        add_address(line, "pointer", record->pointer);
        add_string(line, "name", record->name);
        break;
    case FXT_KERNEL_OBJECT:
        add_number(line, "type", record->object.type);
        add_number(line, "koid", record->object.koid);
        add_string(line, "name", record->name);
        break;
    case FXT_LEGACY_SWITCH:
    case FXT_SWITCH:
        add_switch(line, record);
        break;
    case FXT_WAKEUP:
        add_number(line, "time", record->time);
        add_number(line, "cpu", record->cpu);
        add_number(line, "thread", record->thread.tid);
        break;
    case FXT_LOG:
        add_time_and_thread(line, record);
        add_string(line, "message", record->message);
        break;
    case FXT_MODULE:
    case FXT_MAPPING:
    case FXT_BACKTRACE:
        add_profiler(line, record);
        break;
    case FXT_LARGE_BLOB:
        if (record->blob.has_metadata)
            add_time_and_thread(line, record);
        add_string(line, "category", record->category);
        add_string(line, "name", record->name);
        add_payload(line, record->blob.payload);
        break;
    case FXT_UNKNOWN:
        add_payload(line, record->raw);
        break;
    }
}

void append_record_text(GString *line, const struct fxt_record *record)
{
    g_string_append(line,
                    record->kind == FXT_EVENT ? EVENTS[record->event.type] : KINDS[record->kind]);
    add_fields(line, record);
    add_arguments(line, record);
}
