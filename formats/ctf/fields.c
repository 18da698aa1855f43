#include "formats/ctf/fields.h"

#include <inttypes.h>

#include "formats/ctf/metadata.h"
#include "formats/events/sched_event.h"

static bool is_a(const bt_field *field, bt_field_class_type type)
{
    return field && bt_field_class_type_is(bt_field_get_class_type(field), type);
}

static const bt_field *member(const bt_field *structure, const char *name)
{
    return structure ? bt_field_structure_borrow_member_field_by_name_const(structure, name) : NULL;
}

static uint64_t integer_of(const bt_field *field)
{
    return is_a(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)
               ? (uint64_t)bt_field_integer_signed_get_value(field)
               : bt_field_integer_unsigned_get_value(field);
}

/* In libbabeltrace2 2.0, the value of an empty string is whatever the field held before. */
static struct fxt_string text_of(const bt_field *field)
{
    return (struct fxt_string){bt_field_string_get_value(field), bt_field_string_get_length(field)};
}

bool ctf_member_number(const bt_field *structure, const char *name, uint64_t *value)
{
    const bt_field *field = member(structure, name);

    if (!is_a(field, BT_FIELD_CLASS_TYPE_INTEGER))
        return false;
    *value = integer_of(field);
    return true;
}

struct fxt_string ctf_member_text(const bt_field *structure, const char *name)
{
    const bt_field *field = member(structure, name);

    return is_a(field, BT_FIELD_CLASS_TYPE_STRING) ? text_of(field) : fxt_string("");
}

static uint64_t member_count(const bt_field *structure)
{
    return bt_field_class_structure_get_member_count(bt_field_borrow_class_const(structure));
}

static const char *member_name(const bt_field *structure, uint64_t index)
{
    return bt_field_class_structure_member_get_name(
        bt_field_class_structure_borrow_member_by_index_const(
            bt_field_borrow_class_const(structure), index));
}

/* Returns NULL unless the field is an enumeration whose value has exactly one label. */
static const char *label_of(const bt_field *field)
{
    bt_field_class_enumeration_mapping_label_array labels = NULL;
    uint64_t count = 0;

    if (is_a(field, BT_FIELD_CLASS_TYPE_UNSIGNED_ENUMERATION))
        bt_field_enumeration_unsigned_get_mapping_labels(field, &labels, &count);
    else if (is_a(field, BT_FIELD_CLASS_TYPE_SIGNED_ENUMERATION))
        bt_field_enumeration_signed_get_mapping_labels(field, &labels, &count);
    return count == 1 ? labels[0] : NULL;
}

static uint64_t width_of(const bt_field *integer)
{
    return bt_field_class_integer_get_field_value_range(bt_field_borrow_class_const(integer));
}

static bool is_hexadecimal(const bt_field *integer)
{
    return bt_field_class_integer_get_preferred_display_base(bt_field_borrow_class_const(
               integer)) == BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL;
}

static enum fxt_argument_type integer_type(const bt_field *field)
{
    bool is_wide = width_of(field) > 32;

    if (is_a(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        return is_wide ? FXT_ARGUMENT_INT64 : FXT_ARGUMENT_INT32;
    if (is_hexadecimal(field))
        return FXT_ARGUMENT_POINTER;
    return is_wide ? FXT_ARGUMENT_UINT64 : FXT_ARGUMENT_UINT32;
}

static double real_of(const bt_field *field)
{
    return is_a(field, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL)
               ? bt_field_real_single_precision_get_value(field)
               : bt_field_real_double_precision_get_value(field);
}

static const bt_field *element(const bt_field *array, uint64_t index)
{
    return bt_field_array_borrow_element_field_by_index_const(array, index);
}

static bool is_byte_array(const bt_field *field)
{
    const bt_field *first =
        is_a(field, BT_FIELD_CLASS_TYPE_ARRAY) && bt_field_array_get_length(field)
            ? element(field, 0)
            : NULL;

    return is_a(first, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER) && width_of(first) == 8 &&
           is_hexadecimal(first);
}

static void append_field(GString *out, const bt_field *field);

static void append_array(GString *out, const bt_field *array)
{
    uint64_t length = bt_field_array_get_length(array);
    bool as_hex = is_byte_array(array);

    g_string_append(out, as_hex ? "" : "[");
    for (uint64_t i = 0; i < length && out->len < FXT_MAX_STRING_BYTES; i++) {
        if (as_hex)
            g_string_append_printf(out, "%02" PRIx64, integer_of(element(array, i)));
        else
            append_field(g_string_append(out, i ? ", " : ""), element(array, i));
    }
    g_string_append(out, as_hex ? "" : "]");
}

static void append_field(GString *out, const bt_field *field)
{
    if (is_a(field, BT_FIELD_CLASS_TYPE_INTEGER)) {
        g_string_append_printf(
            out, is_a(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER) ? "%" PRId64 : "%" PRIu64,
            integer_of(field));
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_REAL)) {
        g_string_append_printf(out, "%.17g", real_of(field));
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_STRING)) {
        g_string_append_len(out, text_of(field).text, (gssize)text_of(field).length);
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_ARRAY)) {
        append_array(out, field);
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_VARIANT)) {
        append_field(out, bt_field_variant_borrow_selected_option_field_const(field));
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_STRUCTURE)) {
        g_string_append_c(out, '{');
        for (uint64_t i = 0; i < member_count(field); i++) {
            g_string_append_printf(out, "%s%s=", i ? ", " : "", member_name(field, i));
            append_field(out, bt_field_structure_borrow_member_field_by_index_const(field, i));
        }
        g_string_append_c(out, '}');
    }
}

static void read_value(const bt_field *field, GStringChunk *texts, struct fxt_argument *out)
{
    if (is_a(field, BT_FIELD_CLASS_TYPE_INTEGER)) {
        out->type = integer_type(field);
        out->unsigned_value = integer_of(field);
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_REAL)) {
        out->type = FXT_ARGUMENT_DOUBLE;
        out->real = real_of(field);
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_STRING)) {
        out->type = FXT_ARGUMENT_STRING;
        out->string = text_of(field);
    } else {
        g_autoptr(GString) text = g_string_new(NULL);

        append_field(text, field);
        out->type = FXT_ARGUMENT_STRING;
        out->string = fxt_string(g_string_chunk_insert(texts, text->str));
    }
}

static struct fxt_bytes blob_of(const bt_field *array, GStringChunk *texts)
{
    g_autoptr(GString) bytes = g_string_new(NULL);

    for (uint64_t i = 0; is_byte_array(array) && i < bt_field_array_get_length(array); i++)
        g_string_append_c(bytes, (char)integer_of(element(array, i)));
    return (struct fxt_bytes){g_string_chunk_insert_len(texts, bytes->str, (gssize)bytes->len),
                              bytes->len};
}

static void read_our_value(const bt_field *field, GStringChunk *texts, struct fxt_argument *out)
{
    const char *label = label_of(field);

    if (label) {
        out->type = g_str_equal(label, CTF_KOID_LABEL) ? FXT_ARGUMENT_KOID : FXT_ARGUMENT_BOOL;
        out->unsigned_value = integer_of(field);
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_ARRAY)) {
        out->type = FXT_ARGUMENT_BLOB;
        out->blob = blob_of(field, texts);
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_STRUCTURE)) {
        out->type = FXT_ARGUMENT_NULL;
    } else {
        read_value(field, texts, out);
    }
}

/* LTTng puts _NAME_length before a sequence NAME, and so do we. */
static bool is_length_of_next(const bt_field *structure, uint64_t index)
{
    const char *name = member_name(structure, index);

    if (name[0] != '_' || index + 1 == member_count(structure))
        return false;
    const char *next = member_name(structure, index + 1);
    return g_str_has_prefix(name + 1, next) && g_str_equal(name + 1 + strlen(next), "_length");
}

void ctf_read_fields(const bt_field *structure, bool is_ours, GStringChunk *texts,
                     struct flat_event *out)
{
    /* A thread's state is of more use to the importer as a number. */
    bool wants_labels = !g_str_equal(out->system, SCHED_SYSTEM);

    for (uint64_t i = 0; structure && i < member_count(structure); i++) {
        const bt_field *field = bt_field_structure_borrow_member_field_by_index_const(structure, i);
        const char *name = member_name(structure, i);
        struct fxt_argument argument = {.name = fxt_string(name)};

        if (is_length_of_next(structure, i))
            continue;
        if (is_ours) {
            g_autofree char *original = field_name_from_identifier(name);

            argument.name = fxt_string(g_string_chunk_insert(texts, original));
            read_our_value(field, texts, &argument);
        } else if (wants_labels && label_of(field)) {
            argument.type = FXT_ARGUMENT_STRING;
            argument.string = fxt_string(label_of(field));
        } else {
            read_value(field, texts, &argument);
        }
        flat_event_add(out, argument);
    }
}
