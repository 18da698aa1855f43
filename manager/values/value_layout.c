#include "manager/values/value_layout.h"

#include <stddef.h>

#include "analysis/slices/call_text.h"

enum { MAX_STEPS = UINT8_MAX };

/* Builds the steps for one payload. Those for strings go last, since a register's step writes past
 * its value. */
struct builder {
    struct capture_steps *capture;
    GArray *string_steps;
    uint32_t size;
    struct captured_value *value;
    GString *text; /* since the value's last field */
};

static uint16_t reserve(struct builder *builder, uint32_t size)
{
    builder->size += size;
    return (uint16_t)(builder->size - size);
}

static void add_step(GArray *steps, enum capture_action action, uint32_t to, size_t from,
                     uint32_t size)
{
    const struct capture_step step = {(uint16_t)action, (uint16_t)to, (uint16_t)from,
                                      (uint16_t)size};

    g_array_append_val(steps, step);
}

/* Returns the offset of what is read. */
static uint16_t add_read(struct builder *builder, enum capture_action action, uint32_t from,
                         uint32_t size)
{
    const uint16_t offset = reserve(builder, size);

    builder->value->reads[builder->value->read_count++] = reserve(builder, 1);
    add_step(builder->capture->steps, action, offset, from, size);
    return offset;
}

static size_t register_offset(const struct value_piece *piece)
{
    if (piece->storage == IN_ENTRY_REGISTER)
        return offsetof(struct captured_registers, kept);
    if (piece->storage == IN_VECTOR_REGISTER)
        return offsetof(struct captured_registers, vector) +
               (size_t)piece->number * CAPTURED_REGISTER_BYTES;
    return offsetof(struct captured_registers, integer) + piece->number * sizeof(uint64_t);
}

/* Returns the offset of the bytes. */
static uint16_t add_pieces(struct builder *builder, const struct value_place *place, uint32_t size)
{
    if (place->count == 1 && place->pieces->storage == ON_STACK)
        return add_read(builder, CAPTURE_STACK, place->pieces->number, size);
    /* An empty struct has no pieces, and so needs no payload. */
    const uint16_t offset = reserve(builder, place->count > 0 ? size : 0);
    for (const struct value_piece *piece = place->pieces; piece < place->pieces + place->count;
         piece++) {
        const struct value_register reg = {piece->storage == IN_VECTOR_REGISTER,
                                           (uint8_t)piece->number};
        g_array_append_val(builder->capture->registers, reg);
        add_step(builder->capture->steps, CAPTURE_REGISTER, offset + piece->offset,
                 register_offset(piece), 0);
    }
    return offset;
}

static uint16_t add_string(struct builder *builder, const struct value_type *type, uint32_t offset)
{
    static const enum capture_action ACTIONS[] = {
        [NO_STRING] = CAPTURE_C_STRING,
        [STRING_BY_ADDRESS] = CAPTURE_C_STRING,
        [STRING_BY_ADDRESS_AND_LENGTH] = CAPTURE_COUNTED_STRING,
        [STRING_OF_LIBCXX] = CAPTURE_LIBCXX_STRING,
    };
    const uint16_t string = reserve(builder, sizeof(struct captured_string));

    add_step(builder->string_steps, ACTIONS[type->string.form], string,
             offset + type->string.address, offset + type->string.length);
    return string;
}

static bool is_string(const struct value_type *type)
{
    return type->kind == VALUE_C_STRING || type->string.form != NO_STRING;
}

static void add_field(struct builder *builder, const struct value_member *member, uint32_t offset)
{
    const struct value_field field = {
        g_strdup(builder->text->str),
        member->type,
        (uint16_t)offset,
        member->first_bit,
        member->bits,
        is_string(member->type) ? add_string(builder, member->type, offset) : 0};

    g_array_append_val(builder->value->fields, field);
    g_string_truncate(builder->text, 0);
}

static bool is_empty(const struct value_type *type)
{
    if (type->kind != VALUE_STRUCT || is_string(type))
        return type->size == 0;
    FOR_EACH_VALUE_MEMBER (member, type)
        if (!is_empty(member->type))
            return false;
    return true;
}

/* The standard library wraps a value in layers of private members, as unique_ptr does. Returns the
 * only member of such a layer, or NULL. */
static const struct value_member *wrapped_member(const struct value_type *type)
{
    const struct value_member *only = NULL;

    FOR_EACH_VALUE_MEMBER (member, type) {
        if (is_empty(member->type))
            continue;
        if (only)
            return NULL;
        only = member;
    }
    return only && (!only->name || g_str_has_prefix(only->name, "__") ||
                    g_str_has_prefix(only->name, "_M_"))
               ? only
               : NULL;
}

static void add_fields(struct builder *builder, const struct value_member *member, uint32_t offset);

/* The members of a base class are listed with the class's own. */
static void add_members(struct builder *builder, const struct value_type *type, uint32_t offset,
                        unsigned *count)
{
    FOR_EACH_VALUE_MEMBER (member, type) {
        if (is_empty(member->type) || (member->name && g_str_has_prefix(member->name, "_vptr")))
            continue;
        if (!member->name && member->type->kind == VALUE_STRUCT && !is_string(member->type)) {
            add_members(builder, member->type, offset + member->offset, count);
            continue;
        }
        g_string_append(builder->text, (*count)++ ? ", " : "");
        if (member->name)
            g_string_append_printf(builder->text, "%s=", member->name);
        add_fields(builder, member, offset + member->offset);
    }
}

static void add_elements(struct builder *builder, const struct value_type *array, uint32_t offset)
{
    for (uint32_t i = 0; i < value_array_length(array); i++) {
        g_string_append(builder->text, i > 0 ? ", " : "");
        add_fields(builder, &(struct value_member){.type = array->target},
                   offset + i * array->target->size);
    }
}

/* Nothing says which member of a union is in use. */
static void add_fields(struct builder *builder, const struct value_member *member, uint32_t offset)
{
    const struct value_type *type = member->type;
    const struct value_member *wrapped =
        type->kind == VALUE_STRUCT && !is_string(type) ? wrapped_member(type) : NULL;

    if (!value_is_aggregate(type) || is_string(type) || type->is_text) {
        add_field(builder, member, offset);
    } else if (wrapped) {
        add_fields(builder, wrapped, offset + wrapped->offset);
    } else {
        g_string_append_c(builder->text, '{');
        if (type->kind == VALUE_STRUCT)
            add_members(builder, type, offset, &(unsigned){0});
        else if (type->kind == VALUE_ARRAY)
            add_elements(builder, type, offset);
        else
            g_string_append(builder->text, "...");
        g_string_append_c(builder->text, '}');
    }
}

/* The value's registers are the last that were added. */
static void add_proofs(struct builder *builder, const struct value_place *place)
{
    for (guint i = builder->capture->registers->len - place->count;
         i < builder->capture->registers->len; i++)
        add_read(builder, CAPTURE_PASSED, i, 0);
}

static void add_bytes_and_fields(struct builder *builder, const struct signature_value *value)
{
    const bool is_reference = value->type->kind == VALUE_REFERENCE;
    const struct value_type *type = is_reference ? value->type->target : value->type;

    if (type->size > MAX_SHOWN_STRUCT_BYTES || type->kind == VALUE_UNKNOWN) {
        g_string_append(builder->text, "{...}");
        return;
    }
    const bool is_indirect = is_reference || value->place.is_indirect;
    const uint16_t direct =
        add_pieces(builder, &value->place, is_indirect ? sizeof(uint64_t) : type->size);
    if (value->needs_read)
        add_proofs(builder, &value->place);
    add_fields(builder, &(struct value_member){.type = type},
               is_indirect ? add_read(builder, CAPTURE_POINTED, direct, type->size) : direct);
}

static void clear_field(void *field)
{
    g_free(((struct value_field *)field)->before);
}

/* A value for which the payload has no room is unknown. */
static void add_value(struct builder *builder, const struct signature_value *value,
                      struct captured_value *captured)
{
    const uint32_t size = builder->size;
    const guint steps = builder->capture->steps->len, string_steps = builder->string_steps->len;

    if (!value->place.is_known ||
        (value->place.count > 0 && value->place.pieces->number > UINT16_MAX))
        return;
    captured->fields = g_array_new(false, false, sizeof(struct value_field));
    g_array_set_clear_func(captured->fields, clear_field);
    builder->value = captured;
    builder->text = g_string_new(NULL);
    add_bytes_and_fields(builder, value);
    captured->after = g_string_free(builder->text, false);
    if (builder->size <= MAX_FIXED_CAPTURE &&
        builder->capture->steps->len + builder->string_steps->len <= MAX_STEPS)
        return;
    g_clear_pointer(&captured->fields, g_array_unref);
    builder->size = size;
    g_array_set_size(builder->capture->steps, steps);
    g_array_set_size(builder->string_steps, string_steps);
}

static struct builder builder_new(struct capture_steps *capture)
{
    capture->steps = g_array_new(false, false, sizeof(struct capture_step));
    capture->registers = g_array_new(false, false, sizeof(struct value_register));
    return (struct builder){capture, g_array_new(false, false, sizeof(struct capture_step))};
}

static void clear_steps(struct capture_steps *capture)
{
    g_array_unref(capture->steps);
    g_array_unref(capture->registers);
}

/* Returns the most bytes that the payload can have. */
static uint16_t builder_finish(struct builder *builder)
{
    g_autoptr(GArray) strings = builder->string_steps;

    g_array_append_vals(builder->capture->steps, strings->data, strings->len);
    builder->capture->fixed_bytes = (uint16_t)builder->size;
    return (uint16_t)MIN(builder->size + strings->len * MAX_CAPTURED_STRING, MAX_CAPTURE_BYTES);
}

/* The parameters of a pack may all have one name. */
static char *parameter_name(const struct signature *signature, unsigned index)
{
    const char *name = signature->parameters[index].name;

    for (unsigned i = 0; name && i < signature->count; i++)
        if (i != index && g_strcmp0(signature->parameters[i].name, name) == 0)
            return g_strdup_printf("%s%u", name, index + 1);
    if (!name || !*name)
        return g_strdup_printf("arg%u", index + 1);
    return g_strconcat(name, call_name_is_reserved(fxt_string(name)) ? "_" : "", NULL);
}

static void clear_value(void *pointer)
{
    struct captured_value *value = pointer;

    g_clear_pointer(&value->fields, g_array_unref);
    g_free(value->name);
    g_free(value->after);
}

static void lay_out_parameters(struct value_layout *layout, const struct signature *signature)
{
    struct builder builder = builder_new(&layout->capture.arguments);

    layout->parameters = g_array_new(false, false, sizeof(struct captured_value));
    g_array_set_clear_func(layout->parameters, clear_value);
    for (unsigned i = 0; i < signature->count; i++) {
        struct captured_value value = {parameter_name(signature, i)};
        add_value(&builder, &signature->parameters[i], &value);
        g_array_append_val(layout->parameters, value);
    }
    builder_finish(&builder);
    layout->capture.needs_stack_use = signature->may_lack_unused;
}

static void lay_out_result(struct value_layout *layout, const struct signature *signature)
{
    struct wanted_capture *capture = &layout->capture;
    const struct value_place *place = &signature->result.place;
    struct builder builder = builder_new(&capture->result);

    if (signature->result.type) {
        layout->result.name = g_strdup(CALL_RESULT);
        add_value(&builder, &signature->result, &layout->result);
    }
    layout->max_result_bytes = builder_finish(&builder);
    capture->needs_read = signature->result_doubt != RESULT_IS_SURE;
    capture->needs_write = signature->result_doubt == RESULT_IF_WRITTEN_AND_READ;
    if (place->count > 0 && place->pieces->storage == IN_ENTRY_REGISTER)
        capture->kept_register = (uint8_t)place->pieces->number;
}

struct value_layouts *value_layouts_new(void)
{
    return g_new0(struct value_layouts, 1);
}

static struct value_layout **place_of(const struct value_layouts *layouts, uint64_t number)
{
    return &layouts->blocks[number / BLOCK_LAYOUTS][number % BLOCK_LAYOUTS];
}

void value_layouts_free(struct value_layouts *layouts)
{
    for (uint32_t i = 0; i < layouts->count; i++) {
        struct value_layout *layout = *place_of(layouts, i);
        clear_steps(&layout->capture.arguments);
        clear_steps(&layout->capture.result);
        g_array_unref(layout->parameters);
        clear_value(&layout->result);
        g_free(layout);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(layouts->blocks); i++)
        g_free(layouts->blocks[i]);
    g_free(layouts);
}

const struct value_layout *value_layouts_add(struct value_layouts *layouts, const char *function,
                                             const struct signature *signature)
{
    const uint32_t number = layouts->count;

    if (number == MAX_LAYOUTS)
        return NULL;
    struct value_layout *layout = g_new(struct value_layout, 1);
    *layout =
        (struct value_layout){function, {number, NO_KEPT_REGISTER, .is_part = signature->is_part}};
    lay_out_parameters(layout, signature);
    lay_out_result(layout, signature);
    if (number % BLOCK_LAYOUTS == 0)
        layouts->blocks[number / BLOCK_LAYOUTS] = g_new(struct value_layout *, BLOCK_LAYOUTS);
    *place_of(layouts, number) = layout;
    /* Pairs with the acquire in value_layouts_find. */
    atomic_store_explicit(&layouts->count, number + 1, memory_order_release);
    return layout;
}
