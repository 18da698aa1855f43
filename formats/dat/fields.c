#include "formats/dat/fields.h"

#include <inttypes.h>

#include "formats/dat/format.h"
#include "formats/events/event_types.h"

/* Fields that hold the address of kernel code, which is shown by name. */
static const char *const code_fields[] = {"ip",        "parent_ip", "func", "function",
                                          "call_site", "caller",    NULL};

struct field_reader {
    struct tep_handle *tep;
    struct tep_record *record;
    GStringChunk *texts;
    bool is_ours;
};

static bool is_inside(const struct tep_record *record, int64_t offset, int64_t size)
{
    return offset >= 0 && size >= 0 && offset + size <= record->size;
}

bool dat_read_number(struct tep_format_field *field, const struct tep_record *record,
                     uint64_t *value)
{
    unsigned long long number;

    if (!field || !is_inside(record, field->offset, field->size) ||
        tep_read_number_field(field, record->data, &number) != 0)
        return false;

    unsigned unused_bits = 64 - 8 * (unsigned)field->size;
    bool is_signed = field->flags & TEP_FIELD_IS_SIGNED;
    *value = is_signed ? (uint64_t)((int64_t)(number << unused_bits) >> unused_bits) : number;
    return true;
}

/* Frees the string. */
static void set_text(const struct field_reader *decoding, struct fxt_argument *out, GString *text)
{
    out->type = FXT_ARGUMENT_STRING;
    out->string = fxt_string(g_string_chunk_insert(decoding->texts, text->str));
    g_string_free(text, true);
}

static enum fxt_argument_type number_type(const struct tep_format_field *field)
{
    if (g_str_equal(field->type, DAT_NULL_TYPE))
        return FXT_ARGUMENT_NULL;
    if (g_str_equal(field->type, DAT_KOID_TYPE))
        return FXT_ARGUMENT_KOID;
    if (g_str_equal(field->type, "bool"))
        return FXT_ARGUMENT_BOOL;
    if (field->flags & TEP_FIELD_IS_POINTER)
        return FXT_ARGUMENT_POINTER;
    if (field->flags & TEP_FIELD_IS_SIGNED)
        return field->size > 4 ? FXT_ARGUMENT_INT64 : FXT_ARGUMENT_INT32;
    return field->size > 4 ? FXT_ARGUMENT_UINT64 : FXT_ARGUMENT_UINT32;
}

static bool holds_code(const struct field_reader *decoding, const struct tep_format_field *field)
{
    return !decoding->is_ours && field->flags & (TEP_FIELD_IS_POINTER | TEP_FIELD_IS_LONG) &&
           g_strv_contains(code_fields, field->name);
}

static bool read_scalar(const struct field_reader *decoding, struct tep_format_field *field,
                        struct fxt_argument *out)
{
    if (!dat_read_number(field, decoding->record, &out->unsigned_value))
        return false;

    const char *symbol =
        holds_code(decoding, field) ? tep_find_function(decoding->tep, out->unsigned_value) : NULL;
    out->type = symbol ? FXT_ARGUMENT_STRING : number_type(field);
    if (symbol)
        out->string = fxt_string(symbol);
    return true;
}

/* A stack runs to the end of its record, whatever size its format declares. */
static bool is_stack(const struct field_reader *decoding, const struct tep_format_field *field)
{
    return field->flags & TEP_FIELD_IS_ARRAY && !(field->flags & TEP_FIELD_IS_DYNAMIC) &&
           !field->next && holds_code(decoding, field);
}

static bool locate(const struct field_reader *decoding, struct tep_format_field *field,
                   struct fxt_bytes *bytes)
{
    int64_t offset = field->offset, size = field->size;
    uint64_t location;

    if (field->flags & TEP_FIELD_IS_DYNAMIC) {
        if (!dat_read_number(field, decoding->record, &location))
            return false;
        offset = (uint16_t)location + (field->flags & TEP_FIELD_IS_RELATIVE ? offset + size : 0);
        size = (uint16_t)(location >> 16);
    } else if (size == 0 || is_stack(decoding, field)) {
        size = decoding->record->size - offset;
    }
    if (!is_inside(decoding->record, offset, size))
        return false;
    *bytes = (struct fxt_bytes){(const char *)decoding->record->data + offset, (size_t)size};
    return true;
}

static GString *array_text(const struct field_reader *decoding,
                           const struct tep_format_field *field, struct fxt_bytes bytes)
{
    bool stack = is_stack(decoding, field);
    unsigned width = stack ? (unsigned)tep_get_header_page_size(decoding->tep) : field->elementsize;
    GString *text = g_string_new(NULL);

    if (width != 2 && width != 4 && width != 8)
        width = 1;
    for (size_t at = 0; at + width <= bytes.size; at += width) {
        uint64_t element = 0;

        memcpy(&element, (const char *)bytes.data + at, width);
        element = tep_read_number(decoding->tep, &element, (int)width);
        if (stack && (element == 0 || (uint32_t)element == UINT32_MAX))
            break;

        const char *symbol = stack ? tep_find_function(decoding->tep, element) : NULL;
        g_string_append(text, at == 0 ? "" : stack ? " < " : " ");
        if (symbol)
            g_string_append(text, symbol);
        else
            g_string_append_printf(text, "0x%" PRIx64, element);
    }
    return text;
}

static bool read_array(const struct field_reader *decoding, struct tep_format_field *field,
                       struct fxt_argument *out)
{
    struct fxt_bytes bytes;

    if (!locate(decoding, field, &bytes))
        return false;
    if (g_str_equal(field->type, DAT_BLOB_TYPE)) {
        out->type = FXT_ARGUMENT_BLOB;
        out->blob = bytes;
    } else if (g_str_equal(field->type, DAT_DOUBLE_TYPE)) {
        g_autofree char *digits = g_strndup(bytes.data, bytes.size);

        out->type = FXT_ARGUMENT_DOUBLE;
        out->real = g_ascii_strtod(digits, NULL);
    } else if (strstr(field->type, "char") && !strstr(field->type, "unsigned")) {
        out->type = FXT_ARGUMENT_STRING;
        out->string = (struct fxt_string){bytes.data, strnlen(bytes.data, bytes.size)};
    } else {
        set_text(decoding, out, array_text(decoding, field, bytes));
    }
    return true;
}

/* trace_printk stores a format's address and raw arguments, which only the library can join. */
static void add_printed(const struct field_reader *decoding, struct flat_event *out)
{
    struct fxt_argument message = {.name = fxt_string("message")};
    struct trace_seq printed;

    trace_seq_init(&printed);
    tep_print_event(decoding->tep, &printed, decoding->record, "%s", TEP_PRINT_INFO);
    set_text(decoding, &message, g_string_new_len(printed.buffer, printed.len));
    trace_seq_destroy(&printed);
    flat_event_add(out, message);
}

bool dat_read_fields(struct tep_event *event, struct tep_record *record, GStringChunk *texts,
                     struct flat_event *out)
{
    struct field_reader decoding = {event->tep, record, texts,
                                    g_str_equal(event->system, FLAT_SYSTEM)};

    if (g_str_equal(event->name, "bprint") || g_str_equal(event->name, "bputs")) {
        add_printed(&decoding, out);
        return true;
    }
    for (struct tep_format_field *field = event->format.fields; field; field = field->next) {
        struct fxt_argument argument = {.name = fxt_string(field->name)};
        bool is_scalar = !(field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) &&
                         field->size <= 8 && __builtin_popcount((unsigned)field->size) == 1;

        if (decoding.is_ours) {
            g_autofree char *name = field_name_from_identifier(field->name);

            argument.name = fxt_string(g_string_chunk_insert(texts, name));
        }
        if (!(is_scalar ? read_scalar : read_array)(&decoding, field, &argument))
            return false;
        flat_event_add(out, argument);
    }
    return true;
}
