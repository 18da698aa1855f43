#include "manager/values/value_arguments.h"

#include <inttypes.h>

#include "analysis/slices/call_text.h"
#include "manager/values/value_layout.h"

#define ELLIPSIS "…"

struct payload {
    const char *bytes;
    size_t size;
    GStringChunk *texts;
};

struct decoded {
    struct fxt_argument argument;
    bool is_symbolic;
};

static struct decoded unknown(void)
{
    return (struct decoded){{FXT_ARGUMENT_STRING, .string = fxt_string(CALL_UNKNOWN_VALUE)}};
}

static struct decoded number(enum fxt_argument_type type, uint64_t value)
{
    return (struct decoded){{type, .unsigned_value = value}};
}

/* Frees `text`. */
static struct decoded string(const struct payload *payload, GString *text, bool is_symbolic)
{
    const struct fxt_string kept = {
        g_string_chunk_insert_len(payload->texts, text->str, (gssize)text->len), text->len};

    g_string_free(text, true);
    return (struct decoded){{FXT_ARGUMENT_STRING, .string = kept}, is_symbolic};
}

/* A byte that is no UTF-8 is written as an escape, and so is a zero. */
static struct decoded text_of(const struct payload *payload, const char *bytes, size_t length,
                              bool is_cut)
{
    GString *text = g_string_sized_new(length + sizeof ELLIPSIS);

    for (const char *end = bytes + length, *valid; bytes < end; bytes = valid + 1) {
        g_utf8_validate_len(bytes, (size_t)(end - bytes), &valid);
        g_string_append_len(text, bytes, valid - bytes);
        if (valid == end ||
            (is_cut && *valid && g_utf8_get_char_validated(valid, end - valid) == (gunichar)-2))
            break;
        g_string_append_printf(text, "\\x%02x", (uint8_t)*valid);
    }
    return string(payload, g_string_append(text, is_cut ? ELLIPSIS : ""), false);
}

/* A bit-field may reach into a ninth byte. */
static unsigned __int128 integer_of(const struct payload *payload, const struct value_field *field)
{
    const unsigned bits = field->bits ? field->bits : 8 * field->type->size;
    unsigned __int128 value = 0;

    memcpy(&value, payload->bytes + field->offset, (field->first_bit + bits + 7) / 8);
    value = value >> field->first_bit << (128 - bits);
    return field->type->kind == VALUE_SIGNED ? (unsigned __int128)((__int128)value >> (128 - bits))
                                             : value >> (128 - bits);
}

/* A C string that cannot be read is shown as the pointer that it is. */
static struct decoded decode_string(const struct payload *payload, const struct value_field *field)
{
    struct captured_string string;

    memcpy(&string, payload->bytes + field->string, sizeof string);
    if (string.state != STRING_UNREADABLE && (size_t)string.offset + string.length <= payload->size)
        return text_of(payload, payload->bytes + string.offset, string.length,
                       string.state == STRING_CUT);
    return field->type->kind == VALUE_C_STRING
               ? number(FXT_ARGUMENT_POINTER, (uint64_t)integer_of(payload, field))
               : unknown();
}

static const char *enumerator_name(const struct value_type *type, uint64_t value)
{
    const unsigned unused_bits = 64 - 8 * MIN(type->size, 8);

    for (guint i = 0; type->enumerators && i < type->enumerators->len; i++) {
        const struct value_enumerator *next =
            &g_array_index(type->enumerators, struct value_enumerator, i);
        if ((next->value ^ value) << unused_bits == 0)
            return next->name;
    }
    return NULL;
}

static struct decoded decode_integer(const struct payload *payload, const struct value_field *field)
{
    const unsigned __int128 value = integer_of(payload, field);
    const bool is_signed = field->type->kind == VALUE_SIGNED;
    const char *name = enumerator_name(field->type, (uint64_t)value);

    if (name)
        return (struct decoded){{FXT_ARGUMENT_STRING, .string = fxt_string(name)}, true};
    if (is_signed ? (__int128)value == (int64_t)value : value == (uint64_t)value)
        return number(is_signed ? FXT_ARGUMENT_INT64 : FXT_ARGUMENT_UINT64, (uint64_t)value);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "0x%" PRIx64 "%016" PRIx64, (uint64_t)(value >> 64), (uint64_t)value);
    return string(payload, text, true);
}

/* Returns the double that has the float's shortest digits, so that 0.1f stays 0.1. */
static double widen(float value)
{
    static const char *const FORMATS[] = {"%.6g", "%.7g", "%.8g", "%.9g"};
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
        const double wide =
            g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, FORMATS[i], value), NULL);
        if ((float)wide == value)
            return wide;
    }
    return value;
}

static struct decoded decode_real(const char *bytes, const struct value_type *type)
{
    union {
        float single;
        double real;
        long double extended;
    } value;

    memcpy(&value, bytes, type->size);
    return (struct decoded){
        {FXT_ARGUMENT_DOUBLE, .real = type->kind == VALUE_LONG_DOUBLE ? (double)value.extended
                                      : type->size == sizeof(float)   ? widen(value.single)
                                                                      : value.real}};
}

static struct decoded decode_field(const struct payload *payload, const struct value_field *field)
{
    const struct value_type *type = field->type;
    const char *bytes = payload->bytes + field->offset;

    switch (type->kind) {
    case VALUE_SIGNED:
    case VALUE_UNSIGNED:
        return decode_integer(payload, field);
    case VALUE_BOOL: /* only its lowest bit is sure to be set or clear */
        return number(FXT_ARGUMENT_BOOL, integer_of(payload, field) & 1);
    case VALUE_POINTER:
        return number(FXT_ARGUMENT_POINTER, (uint64_t)integer_of(payload, field));
    case VALUE_FLOAT:
    case VALUE_LONG_DOUBLE:
        return decode_real(bytes, type);
    case VALUE_ARRAY:
        return text_of(payload, bytes, strnlen(bytes, type->size), false);
    case VALUE_C_STRING:
    case VALUE_STRUCT:
        return decode_string(payload, field);
    default:
        return unknown();
    }
}

static struct decoded decode_fields(const struct payload *payload,
                                    const struct captured_value *value)
{
    const struct value_field *fields = (const struct value_field *)value->fields->data;

    for (unsigned i = 0; i < value->read_count; i++)
        if (!payload->bytes[value->reads[i]])
            return unknown();
    if (value->fields->len == 1 && !*value->after)
        return decode_field(payload, fields);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < value->fields->len; i++) {
        const struct decoded field = decode_field(payload, &fields[i]);
        call_text_append_value(g_string_append(text, fields[i].before), &field.argument,
                               field.is_symbolic);
    }
    return string(payload, g_string_append(text, value->after), true);
}

static struct decoded decode(const struct payload *payload, const struct captured_value *value,
                             bool is_captured)
{
    struct decoded decoded =
        value->fields && is_captured ? decode_fields(payload, value) : unknown();

    decoded.argument.name = fxt_string(value->name);
    return decoded;
}

/* Joins the parameters into one. */
static struct decoded the_rest(const struct payload *payload, const struct decoded *first,
                               const struct decoded *end)
{
    GString *text = g_string_new(NULL);

    for (const struct decoded *next = first; next < end; next++)
        call_text_append_parameter(g_string_append(text, next > first ? ", " : ""), &next->argument,
                                   next->is_symbolic);
    struct decoded rest = string(payload, text, false);
    rest.argument.name = fxt_string(CALL_MORE);
    return rest;
}

static bool any_is_symbolic(const struct decoded *all, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (all[i].is_symbolic)
            return true;
    return false;
}

static struct fxt_argument list_symbolic(const struct payload *payload, const struct decoded *all,
                                         unsigned count)
{
    GString *names = g_string_new(NULL);

    for (unsigned i = 0; i < count; i++)
        if (all[i].is_symbolic)
            g_string_append_printf(names, "%s%s", names->len ? "," : "", all[i].argument.name.text);
    struct fxt_argument list = string(payload, names, false).argument;
    list.name = fxt_string(CALL_SYMBOLIC);
    return list;
}

/* A call that is unfinished has no result, not even an unknown one. */
unsigned value_arguments_make(const struct call_values *values, struct fxt_argument *arguments,
                              unsigned room, GStringChunk *texts)
{
    const struct value_layout *layout = values->layout;
    const struct payload given = {values->bytes, values->argument_bytes, texts};
    const struct payload returned = {values->bytes + given.size, values->result_bytes, texts};
    const bool has_result = layout->result.name && !(values->call.flags & CALL_UNFINISHED);
    unsigned count = layout->parameters->len;
    g_autofree struct decoded *all = g_new(struct decoded, count + 1);

    for (unsigned i = 0; i < count; i++)
        all[i] = decode(&given, &g_array_index(layout->parameters, struct captured_value, i), true);
    if (has_result)
        all[count] =
            decode(&returned, &layout->result, returned.size > 0 || layout->max_result_bytes == 0);
    const unsigned most = room - has_result - any_is_symbolic(all, count + has_result);
    if (count > most) {
        all[most - 1] = the_rest(&given, &all[most - 1], &all[count]);
        if (has_result)
            all[most] = all[count];
        count = most;
    }
    count += has_result;
    for (unsigned i = 0; i < count; i++)
        arguments[i] = all[i].argument;
    if (!any_is_symbolic(all, count))
        return count;
    arguments[count] = list_symbolic(&given, all, count);
    return count + 1;
}
