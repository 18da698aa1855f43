#include "symbolizer/dwarf/parameters.h"

#include <dwarf.h>
#include <string.h>

/* These bound the work on damaged entries. */
enum { MAX_ORIGINS = 8, MAX_LISTED = 256, MAX_RANGES = 4096 };

enum { NO_REGISTER = -1 };

struct reading {
    struct function_start start;
    unsigned first_vector;
    bool frame_is_cfa;
};

static uint64_t byte_bits(uint64_t offset, uint64_t size)
{
    if (offset >= 64)
        return 0;
    return (size >= 64 ? UINT64_MAX : (UINT64_C(1) << size) - 1) << offset;
}

static int64_t register_named(const Dwarf_Op *operation)
{
    if (operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31)
        return operation->atom - DW_OP_reg0;
    return operation->atom == DW_OP_regx ? (uint16_t)operation->number : NO_REGISTER;
}

static int64_t register_read(const Dwarf_Op *operation)
{
    if (operation->atom >= DW_OP_breg0 && operation->atom <= DW_OP_breg31)
        return operation->atom - DW_OP_breg0;
    return operation->atom == DW_OP_bregx ? (uint16_t)operation->number : register_named(operation);
}

static struct value_piece in_register(const struct reading *reading, int64_t number,
                                      uint64_t offset)
{
    const bool is_vector = number >= reading->first_vector;

    return (struct value_piece){is_vector ? IN_VECTOR_REGISTER : IN_INTEGER_REGISTER,
                                (uint32_t)number - (is_vector ? reading->first_vector : 0),
                                (uint32_t)offset};
}

/* The operations for one piece of the value, or for all of it if `size` is UINT64_MAX. */
struct expression {
    const Dwarf_Op *operations;
    size_t count;
    uint64_t offset, size;
};

static void read_at_entry(const struct reading *reading, const struct expression *expression,
                          struct parameter_location *location)
{
    const Dwarf_Op *first = expression->operations;
    const bool is_whole = expression->size == UINT64_MAX;
    struct value_place *place = &location->place;

    for (size_t i = 0; i < expression->count; i++) {
        const struct value_piece piece = in_register(reading, register_read(&first[i]), 0);
        if (register_read(&first[i]) != NO_REGISTER)
            location->registers |= value_piece_register(&piece);
    }
    if (place->count == MAX_VALUE_PIECES)
        return;
    if (expression->count == 1 && register_named(first) != NO_REGISTER) {
        value_place_add(place, in_register(reading, register_named(first), expression->offset));
    } else if (is_whole && expression->count == 1 && first->atom != DW_OP_bregx &&
               register_read(first) != NO_REGISTER && first->number == 0) {
        value_place_add(place, in_register(reading, register_read(first), 0));
        place->is_indirect = true;
    } else if (is_whole && reading->frame_is_cfa && first->atom == DW_OP_fbreg &&
               first->number <= UINT16_MAX &&
               (expression->count == 1 ||
                (expression->count == 2 && first[1].atom == DW_OP_deref))) {
        value_place_add(place, (struct value_piece){ON_STACK, (uint32_t)first->number});
        place->is_indirect = expression->count == 2;
    } else {
        return;
    }
    place->is_known = true;
    location->given_bytes |= byte_bits(expression->offset, expression->size);
}

/* A constant does not show that anything was passed. */
static bool is_constant(const struct expression *expression)
{
    for (size_t i = 0; i < expression->count; i++) {
        const Dwarf_Op *operation = &expression->operations[i];
        if (register_read(operation) != NO_REGISTER || operation->atom == DW_OP_fbreg ||
            operation->atom == DW_OP_entry_value || operation->atom == DW_OP_GNU_entry_value)
            return false;
    }
    return true;
}

static void read_pieces(const struct reading *reading, const Dwarf_Op *operations, size_t count,
                        struct parameter_location *location)
{
    struct expression piece = {operations};

    for (const Dwarf_Op *end = operations + count; piece.operations < end;
         piece.operations += piece.count + 1, piece.offset += piece.size) {
        const Dwarf_Op *next = piece.operations;
        while (next < end && next->atom != DW_OP_piece && next->atom != DW_OP_bit_piece)
            next++;
        if (next < end && next->atom == DW_OP_bit_piece)
            return;
        piece.count = (size_t)(next - piece.operations);
        piece.size = next < end ? next->number : UINT64_MAX;
        if (is_constant(&piece))
            continue;
        location->live_bytes |= byte_bits(piece.offset, piece.size);
        read_at_entry(reading, &piece, location);
    }
}

static bool names_memory(const Dwarf_Op *operations, size_t count)
{
    return count > 0 && register_named(operations) == NO_REGISTER &&
           (operations->atom == DW_OP_fbreg || register_read(operations) != NO_REGISTER) &&
           operations[count - 1].atom != DW_OP_stack_value &&
           operations[count - 1].atom != DW_OP_piece;
}

/* Of several ranges that start at the entry, the first tells of the moment of the call. It is empty
 * if the source changes the parameter at once, and no instruction was needed for that. */
static struct parameter_location read_location(const struct reading *reading, Dwarf_Die *parameter)
{
    struct parameter_location location = {0};
    Dwarf_Attribute attribute;
    Dwarf_Addr base, start, end;
    Dwarf_Op *operations;
    size_t count;
    bool has_seen_entry = false;
    ptrdiff_t next = 0;

    if (!dwarf_attr(parameter, DW_AT_location, &attribute))
        return location;
    for (int i = 0; i < MAX_RANGES && (next = dwarf_getlocations(&attribute, next, &base, &start,
                                                                 &end, &operations, &count)) > 0;
         i++) {
        const bool is_at_entry = !has_seen_entry && start <= reading->start.after_landing &&
                                 (start >= reading->start.address || end > reading->start.address);
        has_seen_entry |= is_at_entry;
        location.exists = true;
        if (is_at_entry)
            read_pieces(reading, operations, count, &location);
        if (end == (Dwarf_Addr)-1 && names_memory(operations, count)) {
            location.is_in_memory = true;
            location.is_dereferenced = operations[count - 1].atom == DW_OP_deref;
        }
    }
    return location;
}

static Dwarf_Die origin_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin;

    for (int i = 0; i < MAX_ORIGINS &&
                    dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &origin);
         i++)
        die = origin;
    return die;
}

static void list_parameters(Dwarf_Die *scope, bool is_pack, GArray *entries)
{
    Dwarf_Die child;

    FOR_EACH_CHILD (child, scope) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter && entries->len < MAX_LISTED)
            g_array_append_val(entries, child);
        else if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack && !is_pack)
            list_parameters(&child, true, entries);
    }
}

static Dwarf_Die *find_copy(const GArray *copies, const Dwarf_Die *declared)
{
    for (guint i = 0; i < copies->len; i++)
        if (origin_of(g_array_index(copies, Dwarf_Die, i)).addr == declared->addr)
            return &g_array_index(copies, Dwarf_Die, i);
    return NULL;
}

/* gcc declares these for all forms of a constructor or a destructor, but only some take them. */
static bool is_optional(Dwarf_Die *parameter)
{
    return strcmp(entry_name(parameter), "__in_chrg") == 0 ||
           strcmp(entry_name(parameter), "__vtt_parm") == 0;
}

static bool has_cfa_as_frame_base(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;

    return dwarf_attr(function, DW_AT_frame_base, &attribute) &&
           dwarf_getlocation(&attribute, &operations, &count) == 0 && count == 1 &&
           operations->atom == DW_OP_call_frame_cfa;
}

/* A copy of a function may list its parameters in another order than its origin, or only some. */
GArray *function_parameters(Dwarf_Die *function, struct function_start start, unsigned first_vector)
{
    const struct reading reading = {start, first_vector, has_cfa_as_frame_base(function)};
    g_autoptr(GArray) declared = g_array_new(false, false, sizeof(Dwarf_Die));
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(Dwarf_Die));
    GArray *parameters = g_array_new(false, false, sizeof(struct parameter_entry));
    Dwarf_Die origin = origin_of(*function);

    list_parameters(&origin, false, declared);
    list_parameters(function, false, copies);
    for (guint i = 0; i < declared->len; i++) {
        struct parameter_entry parameter = {g_array_index(declared, Dwarf_Die, i)};
        Dwarf_Die *copy =
            origin.addr == function->addr ? &parameter.die : find_copy(copies, &parameter.die);
        if (copy)
            parameter.location = read_location(&reading, copy);
        if (copy || !is_optional(&parameter.die))
            g_array_append_val(parameters, parameter);
    }
    return parameters;
}
