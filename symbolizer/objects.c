#include "symbolizer/objects.h"

#include <inttypes.h>

#include "support/abbreviate.h"
#include "support/library_code.h"
#include "symbolizer/dwarf/block_types.h"
#include "symbolizer/dwarf/members.h"
#include "symbolizer/modules.h"
#include "symbolizer/names.h"

/* Further into a block, an object is one of an array, and they share a name. */
enum { NAMED_OFFSETS = 4096 };

enum { SHORT_NAME_LENGTH = 40 };

static void append_offset(GString *name, uint64_t offset)
{
    if (offset > 0)
        g_string_append_printf(name, "+0x%" PRIx64, offset);
}

static char *valid_text_of(GString *text)
{
    g_autofree char *bytes = g_string_free(text, false);
    return g_utf8_make_valid(bytes, -1);
}

/* Reports join rows by name, so two variables must never share one. */
static bool owns_name(struct symbolizer *symbolizer, const struct elf_symbol *variable,
                      const char *name)
{
    const struct elf_symbol *owner = g_hash_table_lookup(symbolizer->variables, name);

    if (!owner)
        g_hash_table_insert(symbolizer->variables, (void *)name, (void *)variable);
    return !owner || owner == variable;
}

static char *name_in_variable(struct symbol_file *file, const struct elf_symbol *variable,
                              uint64_t offset)
{
    const char *bare = symbolizer_intern(file->symbolizer, readable_name(variable->name));
    struct debug_info *info = module_debug_info(file);
    GString *name = g_string_new(bare);
    Dwarf_Die type;

    if (info && debug_info_variable_type(info, variable->range.start, &type) &&
        offset < type_size(&type)) {
        const struct member member = member_at(file->standard_types, &type, offset);
        g_string_append(name, member.path->str);
        g_string_free(member.path, true);
        offset = member.offset;
    }
    if (!owns_name(file->symbolizer, variable, bare)) {
        g_autofree char *module = g_path_get_basename(file->path);
        g_string_append_printf(name, " (at 0x%" PRIx64 " in %s)", variable->range.start, module);
    }
    append_offset(name, offset);
    return valid_text_of(name);
}

const char *symbol_file_variable(struct symbol_file *file, uint64_t address)
{
    const char *name = g_hash_table_lookup(file->objects, GSIZE_TO_POINTER(address));
    const struct elf_symbol *variable =
        name ? NULL : ranges_find(module_symbols(file)->variables, address);

    if (variable) {
        name = symbolizer_intern(file->symbolizer,
                                 name_in_variable(file, variable, address - variable->range.start));
        g_hash_table_insert(file->objects, GSIZE_TO_POINTER(address), (void *)name);
    }
    return name;
}

/* What the allocating stack tells of a block. */
struct origin {
    uint64_t size;
    const struct allocating_frame *frame; /* of the program's allocating function */
    const struct symbol *symbol;          /* that function; NULL until it is found */
    struct symbol_file *type_file;        /* NULL until the type is found */
    Dwarf_Die type;
};

/* `function` is NULL without debug information. Returns whether the callers may tell more. */
static bool learn_from_call(struct origin *origin, const struct allocating_frame *frame,
                            const struct symbol *symbol, Dwarf_Die *function)
{
    const enum code_owner owner = code_owner_of(symbol->name, symbol->file, frame->file->path);
    const bool is_program = owner == CODE_OF_PROGRAM;

    /* The type must be that of this block, and not of one for which the library needed it. */
    if (function && !origin->type_file && owner != CODE_OF_SYSTEM &&
        (is_program ? type_allocated_at(function, symbol->line, origin->size, &origin->type)
                    : !origin->symbol && type_allocated_by(function, symbol->name, &origin->type)))
        origin->type_file = frame->file;
    if (is_program && (!origin->symbol || origin->type_file)) {
        origin->frame = frame;
        origin->symbol = symbol;
    }
    return !is_program || (!origin->type_file && function && returns_untyped_pointer(function));
}

static const struct symbol *symbols_of(const struct allocating_frame *frame, unsigned *count)
{
    *count = 1;
    return frame->is_open_call ? symbol_file_callee(frame->file, frame->address)
                               : symbol_file_frames(frame->file, frame->address, count);
}

static bool learn_from_frame(struct origin *origin, const struct allocating_frame *frame)
{
    struct debug_info *info = module_debug_info(frame->file);
    Dwarf_Die calls[MAX_INLINE_DEPTH];
    unsigned count;
    const struct symbol *symbols = symbols_of(frame, &count);
    const bool has_calls =
        info && !frame->is_open_call && debug_info_calls(info, frame->address - 1, calls) == count;

    for (unsigned i = 0; i < count; i++)
        if (!learn_from_call(origin, frame, &symbols[i], has_calls ? &calls[count - 1 - i] : NULL))
            return false;
    return true;
}

static void append_short(GString *name, const char *whole)
{
    g_autofree char *shorter = abbreviate_name(whole, SHORT_NAME_LENGTH);
    g_string_append(name, shorter);
}

/* Text has no other place for the address, which `symbolize` needs to find the line. */
static void append_function(GString *name, const struct origin *origin)
{
    const struct symbol *symbol = origin->symbol;

    if (symbol->named)
        append_short(name, symbol->name);
    else
        g_string_append(name,
                        symbol_file_address_name(origin->frame->file, origin->frame->address));
    if (symbol->file) {
        g_autofree char *source = g_path_get_basename(symbol->file);
        if (origin->frame->is_open_call)
            g_string_append_printf(name, " (%s)", source);
        else
            g_string_append_printf(name, " (%s:%u)", source, symbol->line);
    }
}

/* Appends nothing unless the block is objects of the type, with a lock at the offset. */
static bool append_member(GString *name, struct origin *origin, uint64_t offset)
{
    const uint64_t size = origin->type_file ? type_size(&origin->type) : 0;

    if (size == 0 || origin->size % size != 0)
        return false;
    const struct member member =
        member_at(origin->type_file->standard_types, &origin->type, offset % size);
    g_autoptr(GString) path = member.path;
    if (!member.is_lock)
        return false;
    if (origin->size > size) {
        g_autofree char *index = offset < NAMED_OFFSETS
                                     ? g_strdup_printf("[%" PRIu64 "]", offset / size)
                                     : g_strdup("[...]");
        g_string_prepend(path, index);
    }
    if (member.owner) {
        append_short(name, member.owner);
        g_string_append_printf(name, "%s in ", path->str);
    }
    append_function(name, origin);
    if (!member.owner)
        g_string_append(name, path->str);
    return true;
}

char *name_in_block(const struct allocating_frame *frames, unsigned count, uint64_t size,
                    uint64_t offset)
{
    struct origin origin = {size};
    GString *name = g_string_new(NULL);
    unsigned depth;

    for (unsigned i = 0; i < count && learn_from_frame(&origin, &frames[i]);)
        i++;
    if (!origin.symbol) {
        origin.frame = frames;
        origin.symbol = symbols_of(frames, &depth);
    }
    if (append_member(name, &origin, offset))
        return valid_text_of(name);

    append_function(name, &origin);
    if (offset >= NAMED_OFFSETS)
        g_string_append(name, "+...");
    else if (origin.symbol->named || origin.frame->is_open_call)
        append_offset(name, offset);
    else
        g_string_append_printf(name, "+0x%" PRIx64 BLOCK_SIZE_PREFIX "%" PRIu64 BLOCK_SIZE_SUFFIX,
                               offset, size);
    return valid_text_of(name);
}
