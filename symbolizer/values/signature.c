/* The calling convention says where the values are. But a compiler that sees all of a function's
 * callers may remove, split or reorder them. gcc then renames the function, and LLVM need not. So
 * the convention is checked against the locations that DWARF gives, and where it cannot be trusted,
 * only those are used. They alone would not do: without optimization, they hold only after the
 * prologue.
 */
#include "symbolizer/values/signature.h"

#include <dwarf.h>
#include <string.h>

#include "support/patterns.h"
#include "symbolizer/arch/abi.h"
#include "symbolizer/dwarf/parameters.h"
#include "symbolizer/dwarf/type_reader.h"
#include "symbolizer/modules.h"

static const char *const CHANGED_BY_COMPILER[] = {
    "*.isra*", "*.constprop*", "*.part*", "*.arg*", "*.specialized*", "_ZGV*", NULL};
static const char *const ONLY_RENAMED[] = {"*.lto_priv*", "*.llvm.*", "*.localalias*", "*.__uniq*",
                                           NULL};
static const char *const COROUTINE_PARTS[] = {"*.actor*", "*.resume*", "*.destroy*", "*.cleanup*",
                                              NULL};
static const char *const THUNKS[] = {"_ZTh*", "_ZTv*", "_ZTc*", NULL};
static const char *const LLVM_PRODUCERS[] = {"*clang*", "*LLVM*", "*rustc*", "*oneAPI*", NULL};

static const struct value_type UNKNOWN_TYPE = {VALUE_UNKNOWN};
static const struct value_type CLASS_BY_ADDRESS = {VALUE_UNKNOWN, .is_passed_by_address = true};
static const struct value_type INTEGER = {VALUE_SIGNED, ABI_WORD, ABI_WORD, ABI_WORD, 1};

struct function_traits {
    bool is_c_or_cxx, is_unprototyped;
    bool is_clone, is_local;
    bool is_piece; /* of a function or a coroutine, whose result it does not return */
    bool is_optimized_by_llvm;
    enum result_doubt result_doubt;
    uint64_t convention;
};

struct placing {
    struct signature *signature;
    const struct parameter_entry *entries;
    struct function_traits traits;
};

static bool is_clone(const char *symbol)
{
    return text_matches_any(CHANGED_BY_COMPILER, symbol) ||
           (strchr(symbol, '.') && !text_matches_any(ONLY_RENAMED, symbol));
}

/* With LTO, the unit that has the code is not the one that has the declaration. */
static bool find_declaring_unit(Dwarf_Die *function, Dwarf_Die *unit)
{
    Dwarf_Attribute name;

    return dwarf_attr_integrate(function, DW_AT_name, &name) &&
           dwarf_cu_die(name.cu, unit, NULL, NULL, NULL, NULL, NULL, NULL);
}

/* With -g1, every function looks as if it took and returned nothing. */
static bool describes_types(Dwarf_Die *function, Dwarf_Die *unit)
{
    Dwarf_Die child;

    FOR_EACH_CHILD (child, unit)
        if (dwarf_tag(&child) == DW_TAG_base_type || dwarf_tag(&child) == DW_TAG_pointer_type)
            return true;
    return dwarf_hasattr_integrate(function, DW_AT_prototyped);
}

/* DWARF 5 has no numbers for C17 and C++17, but its registry of languages has. */
static bool is_c(int language)
{
    enum { LANGUAGE_C17 = 0x2c, LANGUAGE_C23 = 0x3e };

    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == LANGUAGE_C17 || language == LANGUAGE_C23;
}

static bool is_cxx(int language)
{
    enum { LANGUAGE_CXX17 = 0x2a, LANGUAGE_CXX20, LANGUAGE_CXX23 = 0x3a };

    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == LANGUAGE_CXX17 || language == LANGUAGE_CXX20 || language == LANGUAGE_CXX23;
}

/* LLVM does not record its flags. It describes calls only if it optimizes, and only then does a
 * number not live in memory. */
static bool looks_optimized(const struct placing *placing, Dwarf_Die *function)
{
    for (unsigned i = 0; i < placing->signature->count; i++) {
        const struct value_type *type = placing->signature->parameters[i].type;
        if (type->kind != VALUE_UNKNOWN && !value_is_aggregate(type) &&
            !placing->entries[i].location.is_in_memory)
            return true;
    }
    return dwarf_hasattr(function, DW_AT_call_all_calls) ||
           dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
}

static uint64_t registers_of(const struct value_place *place)
{
    uint64_t registers = 0;

    for (unsigned i = 0; i < place->count; i++)
        registers |= value_piece_register(&place->pieces[i]);
    return registers;
}

/* Returns its position among the registers for arguments of its kind, or -1. */
static int argument_number(const struct value_piece *piece)
{
    if (piece->storage == IN_VECTOR_REGISTER)
        return piece->number < ABI_VECTOR_REGISTERS ? (int)piece->number : -1;
    for (unsigned i = 0; piece->storage == IN_INTEGER_REGISTER && i < NATIVE_ABI->integer_count;
         i++)
        if (NATIVE_ABI->integer_registers[i] == piece->number)
            return (int)i;
    return -1;
}

static bool is_given_by_address(const struct parameter_location *location)
{
    return location->is_dereferenced ||
           (location->place.is_indirect && argument_number(location->place.pieces) >= 0);
}

static bool contradicts(const struct parameter_location *location,
                        const struct signature_value *value)
{
    const struct value_place *given = &location->place, *place = &value->place;

    if (value->type->kind == VALUE_STRUCT &&
        (place->is_indirect ? value->type->is_passed_by_address && location->is_in_memory &&
                                  !location->is_dereferenced && location->registers == 0
                            : is_given_by_address(location)))
        return true;
    for (const struct value_piece *piece = given->pieces; piece < given->pieces + given->count;
         piece++) {
        if (piece->storage == ON_STACK ? place->count != 1 || place->pieces->storage != ON_STACK ||
                                             place->pieces->number != piece->number
                                       : argument_number(piece) >= 0 &&
                                             !(registers_of(place) & value_piece_register(piece)))
            return true;
    }
    return false;
}

/* LLVM's callers pass rubbish for what the function does not use, and it then has no location at
 * the entry. A later one may be that of a value which the function has assigned to it. */
static bool is_used(const struct parameter_location *location, const struct signature_value *value)
{
    const struct value_place *place = &value->place;

    for (unsigned i = 0; !location->is_in_memory && i < place->count; i++) {
        const struct value_piece *piece = &place->pieces[i];
        const uint32_t size = i + 1 < place->count ? piece[1].offset - piece->offset : 64;
        const uint64_t bytes = location->live_bytes >> piece->offset << (64 - size);
        const bool is_plain =
            !value_is_aggregate(value->type) && place->count == 1 && piece->storage != ON_STACK;
        if (bytes == 0 || (is_plain && !(location->registers & value_piece_register(piece))))
            return false;
    }
    return true;
}

static bool is_in_registers(const struct value_place *place)
{
    return place->count > 0 && place->pieces->storage != ON_STACK;
}

/* gcc 8 gives only the pair of registers that the prologue moves a wide value to. No convention of
 * gcc's passes one in another pair. */
static bool is_moved_pair(const struct parameter_location *location,
                          const struct function_traits *traits)
{
    return !traits->is_optimized_by_llvm && traits->convention <= DW_CC_normal &&
           location->place.count > 1;
}

/* Returns false if DWARF shows that the function does not keep to the convention. */
static bool place_by_convention(const struct placing *placing)
{
    const struct function_traits *traits = &placing->traits;
    struct signature *signature = placing->signature;
    const struct value_type *result = signature->result.type;
    struct abi_call call = {.is_lost = result && result->kind == VALUE_UNKNOWN &&
                                       !result->is_passed_by_address};
    bool holds = true;

    if (result && !call.is_lost)
        signature->result.place = NATIVE_ABI->place_result(&call, result);
    for (unsigned i = 0; i < signature->count && !call.is_lost; i++) {
        const struct parameter_location *location = &placing->entries[i].location;
        struct signature_value *value = &signature->parameters[i];
        if (value->type->kind == VALUE_UNKNOWN && !value->type->is_passed_by_address)
            break;
        value->place = NATIVE_ABI->place_argument(&call, value->type);
        holds &= value->place.count == 0 || !contradicts(location, value) ||
                 is_moved_pair(location, traits);
        const bool is_unused = traits->is_optimized_by_llvm && !is_used(location, value);
        holds &= !(is_unused && traits->is_local);
        value->needs_read = is_unused && location->exists && is_in_registers(&value->place);
        /* Without a prototype, a float is passed as a double. */
        if ((is_unused && !value->needs_read) ||
            (traits->is_unprototyped && value->type->kind == VALUE_FLOAT &&
             value->type->size == sizeof(float)))
            value->place = (struct value_place){0};
    }
    return holds;
}

static uint64_t bytes_in_use(const struct value_type *type, uint32_t offset)
{
    uint64_t bytes = 0;

    if (offset >= 64 || type->size == 0)
        return 0;
    if (type->kind != VALUE_STRUCT || type->string.form != NO_STRING)
        return UINT64_MAX >> (64 - MIN(type->size, 64)) << offset;
    FOR_EACH_VALUE_MEMBER (member, type)
        bytes |= bytes_in_use(member->type, offset + member->offset);
    return bytes;
}

/* Only in a clone is a place on the stack sure to be filled in before the prologue. */
static bool is_usable(const struct parameter_location *location, const struct value_type *type,
                      const struct function_traits *traits)
{
    const struct value_place *place = &location->place;

    if (!place->is_known || type->kind == VALUE_UNKNOWN || traits->is_unprototyped ||
        (place->is_indirect ? !value_is_aggregate(type) : type->is_passed_by_address))
        return false;
    if (!place->is_indirect &&
        (type->size > MAX_SHOWN_STRUCT_BYTES || bytes_in_use(type, 0) & ~location->given_bytes))
        return false;
    for (unsigned i = 0; i < place->count; i++) {
        const struct value_piece *piece = &place->pieces[i];
        const uint32_t room = piece->storage == IN_VECTOR_REGISTER ? 2 * ABI_WORD : ABI_WORD;
        if (piece->storage == ON_STACK
                ? !traits->is_clone
                : argument_number(piece) < 0 || piece->offset >= type->size ||
                      (!place->is_indirect && place->count == 1 &&
                       type->size - piece->offset > room))
            return false;
    }
    return true;
}

/* If the source begins by assigning one parameter to another, clang has both in one register. */
static bool takes_registers_in_order(const struct placing *placing)
{
    int last[] = {[IN_INTEGER_REGISTER] = -1, [IN_VECTOR_REGISTER] = -1};

    for (unsigned i = 0; i < placing->signature->count; i++) {
        const struct value_place *place = &placing->entries[i].location.place;
        for (const struct value_piece *piece = place->pieces; piece < place->pieces + place->count;
             piece++) {
            const int number = argument_number(piece);
            if (number < 0)
                continue;
            if (number <= last[piece->storage])
                return false;
            last[piece->storage] = number;
        }
    }
    return true;
}

/* This drops what the convention has given the result, if the compiler may have changed that. */
static void check_result(const struct placing *placing, bool is_contradicted)
{
    const struct function_traits *traits = &placing->traits;
    struct signature_value *result = &placing->signature->result;
    const bool may_be_dropped = traits->result_doubt != RESULT_IS_SURE;
    const bool has_other_convention =
        traits->convention > DW_CC_normal && traits->convention != DW_CC_nocall;

    if (!result->type)
        return;
    /* Every convention returns a number in the same register. */
    if (traits->is_piece || (may_be_dropped && result->place.is_indirect) ||
        ((value_is_aggregate(result->type) || result->type->size > ABI_WORD) &&
         (!traits->is_c_or_cxx || has_other_convention ||
          (is_contradicted && !traits->is_clone && !may_be_dropped))))
        result->place = (struct value_place){0};
    placing->signature->result_doubt = traits->result_doubt;
}

/* LLVM's location may hold only after the prologue, which may load an argument from the stack into
 * an unused register. It never changes the convention of an exported function. */
static bool may_be_late(const struct parameter_location *location,
                        const struct signature_value *value, const struct function_traits *traits)
{
    return traits->is_optimized_by_llvm && traits->is_c_or_cxx &&
           traits->convention <= DW_CC_normal && value->place.count > 0 &&
           (!traits->is_local || !is_in_registers(&value->place)) && contradicts(location, value);
}

static void place_values(const struct placing *placing)
{
    const struct function_traits *traits = &placing->traits;
    const bool holds = place_by_convention(placing);
    const bool is_trusted =
        holds && traits->is_c_or_cxx && !traits->is_clone && traits->convention <= DW_CC_normal;
    const bool is_in_order = takes_registers_in_order(placing);

    for (unsigned i = 0; i < placing->signature->count; i++) {
        const struct parameter_location *location = &placing->entries[i].location;
        struct signature_value *value = &placing->signature->parameters[i];
        value->needs_read &= is_trusted;
        if (value->type->kind == VALUE_STRUCT && bytes_in_use(value->type, 0) == 0)
            value->place = (struct value_place){.is_known = true};
        else if (!is_trusted || !value->place.is_known)
            value->place = is_in_order && is_usable(location, value->type, traits) &&
                                   !may_be_late(location, value, traits)
                               ? location->place
                               : (struct value_place){0};
    }
    check_result(placing, !holds);
}

static struct signature *signature_new(unsigned count, const struct elf_symbol *symbol)
{
    struct signature *signature =
        g_malloc0(sizeof *signature + count * sizeof *signature->parameters);

    signature->count = count;
    signature->is_part = symbol && symbol_has_suffix(symbol, ".part");
    return signature;
}

/* A class may be only declared, since its definition is in another unit. */
static struct signature_value read_parameter(struct type_reader *types,
                                             struct parameter_entry *entry)
{
    const struct value_type *type = type_reader_type_of(types, &entry->die);

    if (!type)
        type = &UNKNOWN_TYPE;
    if (type->kind == VALUE_UNKNOWN && entry->location.is_dereferenced)
        type = &CLASS_BY_ADDRESS;
    return (struct signature_value){dwarf_diename(&entry->die), type};
}

static struct function_start start_of(struct symbol_file *file, uint64_t address)
{
    uint32_t first = 0;

    if (!file->code)
        file->code = machine_code_open(file);
    if (file->code)
        machine_code_read(file->code, address, &first, sizeof first);
    return (struct function_start){address,
                                   address + (first == NATIVE_ABI->landing_pad ? sizeof first : 0)};
}

bool symbol_file_starts_function(struct symbol_file *file, uint64_t address)
{
    const struct elf_symbol *symbol = ranges_find(module_symbols(file)->functions, address);

    return !symbol ||
           !(symbol_has_suffix(symbol, ".cold") || text_matches_any(THUNKS, symbol->name) ||
             symbol_table_ifunc(module_symbols(file), address));
}

struct signature *symbol_file_signature(struct symbol_file *file, uint64_t address)
{
    const struct elf_symbol *symbol = ranges_find(module_symbols(file)->functions, address);
    struct debug_info *info = module_whole_debug_info(file);
    Dwarf_Die function, unit;

    /* Of functions that share their code, any may be meant. */
    if (!symbol || !info || !debug_info_function_at(info, address, &function) ||
        strstr(symbol_file_function(file, address)->name, NAME_SEPARATOR) ||
        !find_declaring_unit(&function, &unit))
        return NULL;
    g_autoptr(GArray) entries =
        function_parameters(&function, start_of(file, address), NATIVE_ABI->first_vector);
    if (!file->types)
        file->types = type_reader_new();
    const struct value_type *result = type_reader_type_of(file->types, &function);
    if (entries->len == 0 && !result && !describes_types(&function, &unit))
        return NULL;

    struct placing placing = {signature_new(entries->len, symbol), (const void *)entries->data};
    placing.signature->result.type = result;
    for (unsigned i = 0; i < entries->len; i++)
        placing.signature->parameters[i] =
            read_parameter(file->types, &g_array_index(entries, struct parameter_entry, i));
    const int language = dwarf_srclang(&unit);
    const bool is_llvm = text_matches_any(LLVM_PRODUCERS, debug_info_producer(info, address));
    placing.traits = (struct function_traits){
        .is_c_or_cxx = is_c(language) || is_cxx(language),
        .is_unprototyped = is_c(language) && !dwarf_hasattr_integrate(&function, DW_AT_prototyped),
        .is_clone = is_clone(symbol->name),
        .is_local = symbol->local,
        .is_piece = placing.signature->is_part || text_matches_any(COROUTINE_PARTS, symbol->name),
        .is_optimized_by_llvm = is_llvm && looks_optimized(&placing, &function),
        .convention = entry_number(&function, DW_AT_calling_convention),
    };
    if (placing.traits.is_optimized_by_llvm && symbol->local)
        placing.traits.result_doubt = RESULT_IF_READ;
    else if (symbol_has_suffix(symbol, ".isra"))
        placing.traits.result_doubt = RESULT_IF_WRITTEN_AND_READ;
    placing.signature->may_lack_unused = placing.traits.is_optimized_by_llvm;
    place_values(&placing);
    return placing.signature;
}

struct signature *symbol_file_integer_signature(struct symbol_file *file, uint64_t address,
                                                unsigned count)
{
    const struct elf_symbol *symbol = ranges_find(module_symbols(file)->functions, address);
    struct signature *signature = signature_new(count, symbol);
    const bool is_known = !symbol || !is_clone(symbol->name);
    struct abi_call call = {0};

    signature->result.type = &INTEGER;
    if (is_known)
        signature->result.place = NATIVE_ABI->place_result(&call, &INTEGER);
    for (unsigned i = 0; i < count; i++) {
        signature->parameters[i].type = &INTEGER;
        if (is_known)
            signature->parameters[i].place = NATIVE_ABI->place_argument(&call, &INTEGER);
    }
    return signature;
}
