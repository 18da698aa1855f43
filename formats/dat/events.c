#include "formats/dat/events.h"

#include "formats/dat/format.h"

enum {
    ENTRY_ID = 11,
    EXIT_ID = 10,
    FIRST_TYPE_ID = 100,
    COMMON_BYTES = 8,
    ENTRY_BYTES = 20,
    EXIT_BYTES = 40,
    COMM_BYTES = 16,
};

/* A __data_loc field is a word that gives the offset and length of bytes after the fields. */
struct field_layout {
    const char *type, *suffix;
    unsigned size;
    bool is_signed;
    const char *conversion, *access; /* in the print format; NAME stands for the field */
};

static const struct field_layout layouts[] = {
    [FXT_ARGUMENT_NULL] = {DAT_NULL_TYPE, "", 4, false, "null", NULL},
    [FXT_ARGUMENT_INT32] = {"int", "", 4, true, "%d", "REC->NAME"},
    [FXT_ARGUMENT_UINT32] = {"unsigned int", "", 4, false, "%u", "REC->NAME"},
    [FXT_ARGUMENT_INT64] = {"s64", "", 8, true, "%lld", "REC->NAME"},
    [FXT_ARGUMENT_UINT64] = {"u64", "", 8, false, "%llu", "REC->NAME"},
    [FXT_ARGUMENT_DOUBLE] = {DAT_DOUBLE_TYPE, "", 4, false, "%s", "__get_str(NAME)"},
    [FXT_ARGUMENT_STRING] = {"__data_loc char[]", "", 4, false, "%s", "__get_str(NAME)"},
    [FXT_ARGUMENT_POINTER] = {"void *", "", 8, false, "0x%llx", "REC->NAME"},
    [FXT_ARGUMENT_KOID] = {DAT_KOID_TYPE, "", 8, false, "%llu", "REC->NAME"},
    [FXT_ARGUMENT_BOOL] = {"bool", "", 4, false, "%s", "REC->NAME ? \"true\" : \"false\""},
    [FXT_ARGUMENT_BLOB] = {DAT_BLOB_TYPE, "", 4, false, "%s",
                           "__print_hex(__get_dynamic_array(NAME), __get_dynamic_array_len(NAME))"},
};

/* The tools decode scheduling events with special code, which expects names as the kernel stores
 * them. */
static const struct field_layout comm_layout = {"char", "[16]", COMM_BYTES,
                                                false,  "%s",   "REC->NAME"};

static const struct field_layout *layout_of(const struct event_type *type, unsigned field)
{
    if (type->fields[field].type == FXT_ARGUMENT_STRING && g_str_equal(type->system, SCHED_SYSTEM))
        return &comm_layout;
    return &layouts[type->fields[field].type];
}

static char *put_common(char *at, unsigned id, uint64_t tid)
{
    return put_u32(put_u16(put_u16(at, (uint16_t)id), 0), (uint32_t)tid);
}

void dat_add_call(struct dat_pages *pages, unsigned cpu, const struct sorted_event *event)
{
    bool is_entry = event->kind == SORTED_ENTER;
    char *at = dat_pages_add(pages, cpu, event->time, is_entry ? ENTRY_BYTES : EXIT_BYTES);

    at = put_common(at, is_entry ? ENTRY_ID : EXIT_ID, event->tid);
    at = put_u32(put_u64(at, function_export_address(event->function)), event->depth);
    if (!is_entry)
        put_u64(put_u64(put_u32(at, 0), event->start), event->time);
}

/* An event being laid out: the fields, and after them what they point to. */
struct encoding {
    char bytes[DAT_MAX_EVENT_BYTES];
    char *field;
    size_t size;
    bool whole;
};

static void put_located(struct encoding *out, const void *data, size_t size, bool terminate)
{
    size_t room = sizeof out->bytes - FLAT_MAX_FIELDS - sizeof(uint32_t);
    size_t kept = MIN(size, room - MIN(room, out->size));

    if (kept > 0)
        memcpy(out->bytes + out->size, data, kept);
    out->bytes[out->size + kept] = '\0';
    put_u32(out->field, (uint32_t)(out->size | (kept + terminate) << 16));
    out->size += kept + terminate;
    out->whole &= kept == size;
}

static void put_field(struct encoding *out, const struct field_layout *layout,
                      const struct fxt_argument *field)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    memset(out->field, 0, layout->size);
    if (layout == &comm_layout) {
        memcpy(out->field, field->string.text, MIN(field->string.length, COMM_BYTES - 1));
    } else if (field->type == FXT_ARGUMENT_STRING) {
        put_located(out, field->string.text, field->string.length, true);
    } else if (field->type == FXT_ARGUMENT_BLOB) {
        put_located(out, field->blob.data, field->blob.size, false);
    } else if (field->type == FXT_ARGUMENT_DOUBLE) {
        g_ascii_dtostr(digits, sizeof digits, field->real);
        put_located(out, digits, strlen(digits), true);
    } else if (field->type != FXT_ARGUMENT_NULL) {
        memcpy(out->field, &field->unsigned_value, layout->size);
    }
    out->field += layout->size;
}

bool dat_add_event(struct dat_pages *pages, unsigned cpu, const struct event_type *type,
                   const struct sorted_event *event)
{
    struct encoding out;

    out.field = put_common(out.bytes, FIRST_TYPE_ID + type->index, event->tid);
    out.size = COMMON_BYTES;
    out.whole = true;
    for (unsigned i = 0; i < type->count; i++)
        out.size += layout_of(type, i)->size;
    for (unsigned i = 0; i < type->count; i++)
        put_field(&out, layout_of(type, i), &event->flat->fields[i]);
    while (out.size % 4 != 0)
        out.bytes[out.size++] = '\0';
    memcpy(dat_pages_add(pages, cpu, event->time, out.size), out.bytes, out.size);
    return out.whole;
}

struct format_text {
    GString *text;
    unsigned offset;
};

static void declare(struct format_text *format, const char *declaration, unsigned size,
                    bool is_signed)
{
    g_string_append_printf(format->text, "\tfield:%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n",
                           declaration, format->offset, size, is_signed);
    format->offset += size;
}

static struct format_text start_format(const char *name, unsigned id)
{
    struct format_text format = {g_string_new(NULL), 0};

    g_string_printf(format.text, "name: %s\nID: %u\nformat:\n", name, id);
    declare(&format, "unsigned short common_type", 2, false);
    declare(&format, "unsigned char common_flags", 1, false);
    declare(&format, "unsigned char common_preempt_count", 1, false);
    declare(&format, "int common_pid", 4, true);
    g_string_append_c(format.text, '\n');
    return format;
}

char *dat_call_format(enum sorted_event_kind kind)
{
    bool is_entry = kind == SORTED_ENTER;
    struct format_text format = is_entry ? start_format("funcgraph_entry", ENTRY_ID)
                                         : start_format("funcgraph_exit", EXIT_ID);

    declare(&format, "unsigned long func", 8, false);
    declare(&format, "int depth", 4, true);
    if (!is_entry) {
        declare(&format, "unsigned int overrun", 4, false);
        declare(&format, "unsigned long long calltime", 8, false);
        declare(&format, "unsigned long long rettime", 8, false);
    }
    g_string_append_printf(format.text,
                           "\nprint fmt: \"%s %%ps (%%d)\", (void *)REC->func, REC->depth\n",
                           is_entry ? "-->" : "<--");
    return g_string_free(format.text, false);
}

char *dat_event_format(const struct event_type *type)
{
    struct format_text format = start_format(type->name, FIRST_TYPE_ID + type->index);
    g_autoptr(GString) conversions = g_string_new(NULL);
    g_autoptr(GString) accesses = g_string_new(NULL);

    for (unsigned i = 0; i < type->count; i++) {
        const struct field_layout *layout = layout_of(type, i);
        const char *name = type->fields[i].identifier;
        g_autofree char *declaration = g_strconcat(layout->type, " ", name, layout->suffix, NULL);
        g_autoptr(GString) access = g_string_new(layout->access);

        declare(&format, declaration, layout->size, layout->is_signed);
        g_string_append_printf(conversions, "%s%s=%s", i ? " " : "", name, layout->conversion);
        if (g_string_replace(access, "NAME", name, 0) > 0)
            g_string_append_printf(accesses, ", %s", access->str);
    }
    g_string_append_printf(format.text, "\nprint fmt: \"%s\"%s\n", conversions->str, accesses->str);
    return g_string_free(format.text, false);
}
