#include "formats/ctf/metadata.h"

#include <inttypes.h>

#include "base/units.h"
#include "formats/events/sched_event.h"

#define BYTE_ORDER_NAME (G_BYTE_ORDER == G_LITTLE_ENDIAN ? "le" : "be")

static const char basic_types[] =
    "typealias integer { size = 5; align = 1; signed = false; } := uint5_t;\n"
    "typealias integer { size = 8; align = 8; signed = false; } := uint8_t;\n"
    "typealias integer { size = 8; align = 8; signed = false; base = 16; } := byte_t;\n"
    "typealias integer { size = 32; align = 8; signed = true; } := int32_t;\n"
    "typealias integer { size = 32; align = 8; signed = false; } := uint32_t;\n"
    "typealias integer { size = 64; align = 8; signed = true; } := int64_t;\n"
    "typealias integer { size = 64; align = 8; signed = false; } := uint64_t;\n"
    "typealias integer { size = 64; align = 8; signed = false; base = 16; } := pointer_t;\n"
    "typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := real_t;\n\n";

static const char packet_header[] = "\tpacket.header := struct {\n"
                                    "\t\tuint32_t magic;\n"
                                    "\t\tuint8_t uuid[16];\n"
                                    "\t\tuint32_t stream_id;\n"
                                    "\t\tuint64_t stream_instance_id;\n"
                                    "\t};\n";

static const char event_header[] =
    "struct event_header_compact {\n"
    "\tenum : uint5_t { compact = 0 ... 30, extended = 31 } id;\n"
    "\tvariant <id> {\n"
    "\t\tstruct { uint27_clock_t timestamp; } compact;\n"
    "\t\tstruct { uint32_t id; uint64_clock_t timestamp; } extended;\n"
    "\t} v;\n"
    "} align(8);\n\n";

static const char packet_context[] = "\tpacket.context := struct {\n"
                                     "\t\tuint64_clock_t timestamp_begin;\n"
                                     "\t\tuint64_clock_t timestamp_end;\n"
                                     "\t\tuint64_t content_size;\n"
                                     "\t\tuint64_t packet_size;\n"
                                     "\t\tuint64_t packet_seq_num;\n"
                                     "\t\tuint64_t events_discarded;\n";

static const char *const stream_endings[] = {
    [CTF_THREAD_STREAM] = "\t};\n"
                          "\tevent.context := struct {\n"
                          "\t\tint32_t _vpid;\n"
                          "\t\tint32_t _vtid;\n"
                          "\t\tstring _procname;\n"
                          "\t};\n",
    [CTF_CPU_STREAM] = "\t\tuint32_t cpu_id;\n"
                       "\t};\n",
};

static const char *const field_types[] = {
    [FXT_ARGUMENT_NULL] = "struct { }",
    [FXT_ARGUMENT_INT32] = "int32_t",
    [FXT_ARGUMENT_UINT32] = "uint32_t",
    [FXT_ARGUMENT_INT64] = "int64_t",
    [FXT_ARGUMENT_UINT64] = "uint64_t",
    [FXT_ARGUMENT_DOUBLE] = "real_t",
    [FXT_ARGUMENT_STRING] = "string",
    [FXT_ARGUMENT_POINTER] = "pointer_t",
    [FXT_ARGUMENT_KOID] = ("enum : uint64_t { " CTF_KOID_LABEL " = 0 ... 18446744073709551615 }"),
    [FXT_ARGUMENT_BOOL] = "enum : uint8_t { \"false\" = 0, \"true\" = 1 }",
};

static void append_setting(GString *out, const char *key, const char *value)
{
    g_autofree char *escaped = g_strescape(value, NULL);

    if (*value)
        g_string_append_printf(out, "\t%s = \"%s\";\n", key, escaped);
}

static void append_trace(GString *out, const char *uuid, const struct origin *origin)
{
    g_string_append_printf(out,
                           "trace {\n\tmajor = 1;\n\tminor = 8;\n\tuuid = \"%s\";\n"
                           "\tbyte_order = %s;\n%s};\n\nenv {\n",
                           uuid, BYTE_ORDER_NAME, packet_header);
    append_setting(out, "domain", "ust");
    append_setting(out, "tracer_name", CTF_TRACER);
    append_setting(out, "hostname", origin->host);
    append_setting(out, "trace_clock", origin->clock);
    g_string_append(out, "};\n\n");
}

/* As in LTTng, the clock's values are the trace's own times, and adding its offset gives the wall
 * clock. */
static void append_clock(GString *out, const struct origin *origin)
{
    const int64_t second = NS_PER_SECOND;
    int64_t offset = origin->has_wall_clock ? origin->wall_offset : 0;
    int64_t fraction = (offset % second + second) % second;

    g_string_append_printf(out,
                           "clock {\n\tname = monotonic;\n\tfreq = %" PRId64
                           ";\n\toffset_s = %" PRId64 ";\n\toffset = %" PRId64
                           ";\n\tabsolute = %s;\n};\n\n",
                           second, offset / second - (offset % second < 0), fraction,
                           origin->has_wall_clock ? "TRUE" : "FALSE");
    g_string_append(out, "typealias integer { size = 27; align = 1; signed = false; "
                         "map = clock.monotonic.value; } := uint27_clock_t;\n"
                         "typealias integer { size = 64; align = 8; signed = false; "
                         "map = clock.monotonic.value; } := uint64_clock_t;\n\n");
}

static void open_event(GString *out, const char *name, unsigned id, enum ctf_stream_class stream)
{
    g_string_append_printf(
        out, "event {\n\tname = \"%s\";\n\tid = %u;\n\tstream_id = %u;\n\tfields := struct {\n",
        name, id, stream);
}

/* Readers drop one leading underscore, which keeps names apart from the language's keywords. */
static void append_field(GString *out, enum fxt_argument_type type, const char *name)
{
    if (type == FXT_ARGUMENT_BLOB)
        g_string_append_printf(out, "\t\tuint32_t __%s_length;\n\t\tbyte_t _%s[__%s_length];\n",
                               name, name, name);
    else
        g_string_append_printf(out, "\t\t%s _%s;\n", field_types[type], name);
}

static void close_event(GString *out)
{
    g_string_append(out, "\t};\n};\n\n");
}

static void append_call(GString *out, const char *name, unsigned id)
{
    open_event(out, name, id, CTF_THREAD_STREAM);
    append_field(out, FXT_ARGUMENT_POINTER, "addr");
    append_field(out, FXT_ARGUMENT_POINTER, "call_site");
    append_field(out, FXT_ARGUMENT_STRING, "name");
    if (id == CTF_ENTRY_ID)
        append_field(out, FXT_ARGUMENT_STRING, "source");
    close_event(out);
}

static void append_type(GString *out, const struct event_type *type)
{
    bool on_cpu = g_str_equal(type->system, SCHED_SYSTEM);
    g_autofree char *name =
        on_cpu ? g_strdup(type->name) : g_strconcat(type->system, ":", type->name, NULL);

    open_event(out, name, CTF_FIRST_TYPE_ID + type->index,
               on_cpu ? CTF_CPU_STREAM : CTF_THREAD_STREAM);
    for (unsigned i = 0; i < type->count; i++)
        append_field(out, type->fields[i].type, type->fields[i].identifier);
    close_event(out);
}

char *ctf_metadata(const char *uuid, const struct origin *origin, const struct event_types *types)
{
    GString *out = g_string_new(CTF_SIGNATURE "\n");

    g_string_append(out, basic_types);
    append_trace(out, uuid, origin);
    append_clock(out, origin);
    g_string_append(out, event_header);
    for (unsigned id = 0; id < G_N_ELEMENTS(stream_endings); id++)
        g_string_append_printf(
            out, "stream {\n\tid = %u;\n\tevent.header := struct event_header_compact;\n%s%s};\n\n",
            id, packet_context, stream_endings[id]);
    append_call(out, CTF_ENTRY_EVENT, CTF_ENTRY_ID);
    append_call(out, CTF_ENTRY_EVENT, CTF_ENTRY_WITHOUT_SOURCE_ID);
    append_call(out, CTF_EXIT_EVENT, CTF_EXIT_ID);
    for (guint i = 0; i < types->all->len; i++)
        append_type(out, types->all->pdata[i]);
    return g_string_free(out, false);
}
