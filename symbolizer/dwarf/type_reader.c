#include "symbolizer/dwarf/type_reader.h"

#include <dwarf.h>
#include <string.h>

#include "symbolizer/dwarf/class_traits.h"

/* These bound the work on damaged types. */
enum { MAX_NESTING = 64, MAX_PARTS = 512, MAX_TYPE_BYTES = 1 << 24 };

enum { WORD = 8, REGISTER_BYTES = 16 };

struct type_reader {
    GHashTable *by_entry;
    GPtrArray *all;
    unsigned nesting;
};

static const struct value_type UNKNOWN = {VALUE_UNKNOWN, .alignment = 1};

static void value_type_free(void *pointer)
{
    struct value_type *type = pointer;

    g_clear_pointer(&type->members, g_array_unref);
    g_clear_pointer(&type->enumerators, g_array_unref);
    g_free(type);
}

struct type_reader *type_reader_new(void)
{
    const struct type_reader reader = {g_hash_table_new(NULL, NULL),
                                       g_ptr_array_new_with_free_func(value_type_free)};

    return g_memdup2(&reader, sizeof reader);
}

void type_reader_free(struct type_reader *reader)
{
    g_hash_table_unref(reader->by_entry);
    g_ptr_array_unref(reader->all);
    g_free(reader);
}

static const struct value_type *keep(struct type_reader *reader, struct value_type type)
{
    struct value_type *kept = g_memdup2(&type, sizeof type);

    g_ptr_array_add(reader->all, kept);
    return kept;
}

static struct value_type scalar(enum value_kind kind, uint64_t size)
{
    if (size == 0 || size > REGISTER_BYTES || size & (size - 1))
        return UNKNOWN;
    return (struct value_type){kind, (uint32_t)size, (uint32_t)size, (uint32_t)size, 1};
}

/* It has room from the start, so that even an empty one has data to point at. */
static GArray *new_members(void)
{
    return g_array_sized_new(false, false, sizeof(struct value_member), 1);
}

static struct value_type floating(Dwarf_Die *die, uint64_t size)
{
    const char *name = entry_name(die);

    if (size == sizeof(float) || size == sizeof(double))
        return scalar(VALUE_FLOAT, size);
    /* clang calls every complex type just that. */
    const bool is_long = strstr(name, "long double") || strstr(name, "_Float64x") ||
                         strstr(name, "__float80") || strcmp(name, "complex") == 0;
    return scalar(is_long && size == sizeof(long double) ? VALUE_LONG_DOUBLE : VALUE_VECTOR, size);
}

static struct value_type complex_number(struct type_reader *reader, Dwarf_Die *die, uint64_t size)
{
    const struct value_type *half = keep(reader, floating(die, size / 2));
    const struct value_member members[] = {{"real", half}, {"imag", half, half->size}};

    if (half->kind == VALUE_UNKNOWN)
        return UNKNOWN;
    return (struct value_type){VALUE_STRUCT,
                               2 * half->size,
                               half->size,
                               half->size,
                               3,
                               .is_complex = true,
                               .members = g_array_append_vals(new_members(), members, 2)};
}

static struct value_type base_type(struct type_reader *reader, Dwarf_Die *die, uint64_t size)
{
    switch (entry_number(die, DW_AT_encoding)) {
    case DW_ATE_signed:
    case DW_ATE_signed_char:
        return scalar(VALUE_SIGNED, size);
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
        return scalar(VALUE_UNSIGNED, size);
    case DW_ATE_boolean:
        return scalar(VALUE_BOOL, size);
    case DW_ATE_float:
        return floating(die, size);
    case DW_ATE_decimal_float:
        return scalar(VALUE_VECTOR, size);
    case DW_ATE_complex_float:
        return complex_number(reader, die, size);
    default:
        return UNKNOWN;
    }
}

static const struct value_type *read_type(struct type_reader *reader, Dwarf_Die *die);

static const struct value_type *read_target(struct type_reader *reader, Dwarf_Die *die)
{
    Dwarf_Die target;

    return entry_of(die, DW_AT_type, &target) ? read_type(reader, &target) : &UNKNOWN;
}

static struct value_type enumeration(struct type_reader *reader, Dwarf_Die *die, uint64_t size)
{
    const bool is_unsigned = read_target(reader, die)->kind == VALUE_UNSIGNED;
    struct value_type type = scalar(is_unsigned ? VALUE_UNSIGNED : VALUE_SIGNED, size);
    Dwarf_Die child;

    type.enumerators = g_array_new(false, false, sizeof(struct value_enumerator));
    FOR_EACH_CHILD (child, die) {
        const struct value_enumerator enumerator = {entry_name(&child),
                                                    entry_number(&child, DW_AT_const_value)};
        if (dwarf_tag(&child) == DW_TAG_enumerator)
            g_array_append_val(type.enumerators, enumerator);
    }
    return type;
}

/* For a pointer or an array. Signed and unsigned chars are bytes, and no text. */
static bool has_characters(Dwarf_Die *die)
{
    Dwarf_Die target;

    return entry_of(die, DW_AT_type, &target) && type_peel(&target, &target) &&
           dwarf_tag(&target) == DW_TAG_base_type && type_size(&target) == 1 &&
           (strcmp(entry_name(&target), "char") == 0 ||
            strcmp(entry_name(&target), "char8_t") == 0);
}

/* One to a member function also has an adjustment of `this`. */
static struct value_type pointer_to_member(Dwarf_Die *die)
{
    Dwarf_Die target;
    const bool is_function = entry_of(die, DW_AT_type, &target) && type_peel(&target, &target) &&
                             dwarf_tag(&target) == DW_TAG_subroutine_type;

    return (struct value_type){VALUE_UNSIGNED, is_function ? 2 * WORD : WORD, WORD, WORD, 1};
}

/* How a longer vector is passed depends on the compiler's flags. */
static struct value_type array(struct type_reader *reader, Dwarf_Die *die, uint64_t size)
{
    const struct value_type *element = read_target(reader, die);

    if (dwarf_hasattr(die, DW_AT_GNU_vector))
        return size >= WORD ? scalar(VALUE_VECTOR, size) : UNKNOWN;
    if (element->kind == VALUE_UNKNOWN)
        return UNKNOWN;
    return (struct value_type){VALUE_ARRAY,
                               (uint32_t)size,
                               element->alignment,
                               element->alignment,
                               1 + element->parts,
                               element->is_passed_by_address,
                               .is_text = has_characters(die),
                               .target = element};
}

/* Before version 4, DWARF counts a bit-field's bits from the top of its storage. */
static uint64_t first_bit_of(Dwarf_Die *member, uint64_t bits, uint32_t type_bytes)
{
    const uint64_t start = 8 * entry_number(member, DW_AT_data_member_location);
    const uint64_t storage = entry_number(member, DW_AT_byte_size);

    if (dwarf_hasattr(member, DW_AT_bit_offset))
        return start + 8 * (storage ? storage : type_bytes) -
               entry_number(member, DW_AT_bit_offset) - bits;
    return start + entry_number(member, DW_AT_data_bit_offset);
}

/* The offset of a virtual base is not a constant. In DWARF 2, no offset is. */
static bool has_fixed_offset(Dwarf_Die *member)
{
    Dwarf_Attribute location;
    Dwarf_Block block;

    return dwarf_formblock(dwarf_attr(member, DW_AT_data_member_location, &location), &block) != 0;
}

static bool add_member(struct type_reader *reader, struct value_type *type, Dwarf_Die *die)
{
    const struct value_type *own = read_target(reader, die);
    const uint64_t bits = entry_number(die, DW_AT_bit_size);
    const uint64_t first = first_bit_of(die, bits, own->size);
    const uint64_t end = first + (bits ? bits : 8 * (uint64_t)own->size);
    const struct value_member member = {dwarf_diename(die), own, (uint32_t)(first / 8), first % 8,
                                        (uint8_t)bits};

    type->is_passed_by_address |= own->is_passed_by_address;
    type->member_alignment = MAX(MAX(type->member_alignment, own->alignment),
                                 (uint32_t)MIN(entry_number(die, DW_AT_alignment), MAX_TYPE_BYTES));
    type->parts = MIN(type->parts + own->parts, MAX_PARTS + 1);
    if (own->kind == VALUE_UNKNOWN || !has_fixed_offset(die) || bits > 64 || first > end ||
        first > 8 * (uint64_t)type->size || (bits && value_is_aggregate(own)) ||
        (end > 8 * (uint64_t)type->size && dwarf_tag(die) != DW_TAG_inheritance))
        return false;
    g_array_append_val(type->members, member);
    return true;
}

/* DWARF does not say so, but the offsets or the size may show it. */
static bool is_packed(const struct value_type *type)
{
    FOR_EACH_VALUE_MEMBER (member, type)
        if (member->bits == 0 && member->offset % MAX(member->type->alignment, 1) != 0)
            return true;
    return type->size % type->member_alignment != 0;
}

/* A view has a pointer and a length, in either order. */
static void find_view(struct value_type *type)
{
    const struct value_member *first = (const struct value_member *)type->members->data;

    if (type->members->len != 2 || first[0].type->size != WORD || first[1].type->size != WORD)
        return;
    const bool length_is_first = first[0].type->kind == VALUE_UNSIGNED;
    if (length_is_first == (first[1].type->kind == VALUE_UNSIGNED))
        return;
    type->string.form = STRING_BY_ADDRESS_AND_LENGTH;
    type->string.address = first[length_is_first].offset;
    type->string.length = first[!length_is_first].offset;
}

static struct value_type standard_string(enum string_form form)
{
    static const uint32_t WORDS[] = {
        [STRING_BY_ADDRESS] = 1, [STRING_BY_ADDRESS_AND_LENGTH] = 4, [STRING_OF_LIBCXX] = 3};

    return (struct value_type){VALUE_STRUCT,
                               WORDS[form] * WORD,
                               WORD,
                               WORD,
                               1,
                               true,
                               .members = new_members(),
                               .string = {form, 0, WORD}};
}

static struct value_type composite(struct type_reader *reader, Dwarf_Die *die, uint64_t size)
{
    const enum string_form form = class_standard_string(die);
    bool is_known = true;
    Dwarf_Die child;

    if (form != NO_STRING)
        return standard_string(form);
    if (dwarf_hasattr(die, DW_AT_declaration))
        return UNKNOWN;
    struct value_type type = {dwarf_tag(die) == DW_TAG_union_type ? VALUE_UNION : VALUE_STRUCT,
                              (uint32_t)size, .member_alignment = 1, .parts = 1,
                              .members = new_members()};
    FOR_EACH_CHILD (child, die) {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inheritance ||
            (tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration)))
            is_known &= add_member(reader, &type, &child);
        is_known &= tag != DW_TAG_variant_part;
    }
    if (is_packed(&type))
        type.member_alignment = 1;
    type.alignment = MAX(type.member_alignment,
                         (uint32_t)MIN(entry_number(die, DW_AT_alignment), MAX_TYPE_BYTES));
    type.is_passed_by_address = class_is_passed_by_address(die, type.is_passed_by_address);
    if (!is_known || (type.parts > MAX_PARTS && size <= MAX_SHOWN_STRUCT_BYTES))
        type.kind = VALUE_UNKNOWN;
    else if (class_is_string_view(die))
        find_view(&type);
    return type;
}

static struct value_type describe(struct type_reader *reader, Dwarf_Die *die)
{
    const uint64_t size = type_size(die);

    if (size > MAX_TYPE_BYTES)
        return UNKNOWN;
    switch (dwarf_tag(die)) {
    case DW_TAG_base_type:
        return base_type(reader, die, size);
    case DW_TAG_enumeration_type:
        return enumeration(reader, die, size);
    case DW_TAG_pointer_type:
        return scalar(has_characters(die) ? VALUE_C_STRING : VALUE_POINTER, WORD);
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return scalar(VALUE_POINTER, WORD);
    case DW_TAG_unspecified_type:
        return strstr(entry_name(die), "nullptr") ? scalar(VALUE_POINTER, WORD) : UNKNOWN;
    case DW_TAG_ptr_to_member_type:
        return pointer_to_member(die);
    case DW_TAG_array_type:
        return array(reader, die, size);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return composite(reader, die, size);
    default:
        return UNKNOWN;
    }
}

static const struct value_type *read_type(struct type_reader *reader, Dwarf_Die *die)
{
    Dwarf_Die peeled;

    if (!type_peel(die, &peeled) || reader->nesting == MAX_NESTING)
        return &UNKNOWN;
    const struct value_type *type = g_hash_table_lookup(reader->by_entry, peeled.addr);
    if (type)
        return type;
    /* A damaged type may contain itself. */
    g_hash_table_insert(reader->by_entry, peeled.addr, (void *)&UNKNOWN);
    reader->nesting++;
    type = keep(reader, describe(reader, &peeled));
    reader->nesting--;
    g_hash_table_insert(reader->by_entry, peeled.addr, (void *)type);
    return type;
}

/* Only here is a reference followed, so no type leads back to itself. */
const struct value_type *type_reader_type_of(struct type_reader *reader, Dwarf_Die *entry)
{
    Dwarf_Die die, target;

    if (!dwarf_hasattr_integrate(entry, DW_AT_type))
        return NULL;
    if (!entry_of(entry, DW_AT_type, &die) || !type_peel(&die, &die))
        return &UNKNOWN;
    const int tag = dwarf_tag(&die);
    /* A typedef or a qualifier that has no type of its own stands for void. */
    if (tag == DW_TAG_typedef || tag == DW_TAG_const_type)
        return NULL;
    if ((tag != DW_TAG_reference_type && tag != DW_TAG_rvalue_reference_type) ||
        !entry_of(&die, DW_AT_type, &target) || type_size(&target) > MAX_SHOWN_STRUCT_BYTES)
        return read_type(reader, &die);
    struct value_type reference = scalar(VALUE_REFERENCE, WORD);
    reference.target = read_type(reader, &target);
    return reference.target->kind == VALUE_UNKNOWN ? read_type(reader, &die)
                                                   : keep(reader, reference);
}
