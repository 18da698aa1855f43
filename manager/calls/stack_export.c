#include "manager/calls/stack_export.h"

#include "manager/util/locked.h"
#include "support/patterns.h"

/* How many open calls may have been inlined into one function that has no debug information. */
enum { MAX_UNSEEN_INLINING = 16 };

struct stack_export {
    struct symbol_registry *symbols;
    struct profile_builder *builder;
    GHashTable *rows; /* by stack */
};

/* The functions at a return address, innermost first. */
struct place {
    const struct symbol *symbols;
    unsigned count;
};

static struct place place_of(struct symbol_registry *symbols, const struct stack *stack)
{
    LOCKED(&symbols->lock);
    struct place place;

    place.symbols = symbol_file_frames(stack->module->file, stack->address, &place.count);
    return place;
}

static char *describe(const char *name, const char *file, unsigned line)
{
    if (!file)
        return g_strdup(name);
    const char *slash = strrchr(file, '/');
    return g_strdup_printf("%s (%s:%u)", name, slash ? slash + 1 : file, line);
}

char *stack_describe(struct symbol_registry *symbols, const struct stack *stack)
{
    if (!stack || stack->function) {
        const struct profile_symbol *symbol = &(stack ? stack->function : symbols->unknown)->symbol;
        return describe(symbol->name, symbol->file, symbol->line);
    }
    const struct symbol *symbol = place_of(symbols, stack).symbols;
    if (symbol->named)
        return describe(symbol->name, symbol->file, symbol->line);

    /* Text has no other place for the address, which `symbolize` needs to find the line. */
    LOCKED(&symbols->lock);
    return describe(symbol_file_address_name(stack->module->file, stack->address), symbol->file,
                    symbol->line);
}

struct stack_export *stack_export_new(struct symbol_registry *symbols,
                                      struct profile_builder *builder)
{
    struct stack_export *export = g_new(struct stack_export, 1);

    *export = (struct stack_export){symbols, builder, g_hash_table_new(NULL, NULL)};
    return export;
}

void stack_export_free(struct stack_export *export)
{
    g_hash_table_unref(export->rows);
    g_free(export);
}

static bool is_call_of(const struct stack *stack, const struct symbol *symbol)
{
    return stack && stack->function &&
           name_is_of_function(stack->function->symbol.name, symbol->name);
}

/* The first return address inside the open calls lies in the innermost of them, and in any that
 * this was inlined into. The address names those same functions with better lines, so only the
 * calls outside them are kept. */
static const struct stack *calls_outside(const struct stack *calls, struct place place)
{
    for (unsigned i = 0; i < place.count; i++)
        if (is_call_of(calls, &place.symbols[i]))
            calls = calls->caller;
    return calls;
}

/* Without debug information, the open calls show inlining that the address cannot. An address
 * without a name stays, for `symbolize`. */
static bool adds_nothing(const struct stack *calls, struct place place)
{
    for (int i = 0; calls && calls->function && i < MAX_UNSEEN_INLINING; i++, calls = calls->caller)
        if (is_call_of(calls, &place.symbols[place.count - 1]))
            return i > 0 && !place.symbols->file && place.symbols->named;
    return false;
}

/* The frames of libc outside main are the same in every stack, and open calls do not show them
 * either. */
static bool is_main(const struct stack *stack, struct place place)
{
    return stack_is_in(stack->caller, MODULE_C_LIBRARY) &&
           strcmp(place.symbols[place.count - 1].name, "main") == 0;
}

static uint32_t export_return_address(struct stack_export *export, const struct stack *stack)
{
    const struct place place = place_of(export->symbols, stack);

    if (adds_nothing(stack->caller, place))
        return stack_export_row(export, stack->caller);
    uint32_t row = is_main(stack, place)
                       ? PROFILE_NONE
                       : stack_export_row(export, calls_outside(stack->caller, place));
    for (unsigned i = place.count; i-- > 0;) {
        const struct symbol *symbol = &place.symbols[i];
        row = profile_builder_frame(
            export->builder,
            &(struct profile_frame){
                row,
                {symbol->name, symbol->file, symbol->line, stack->module->id, stack->address},
                .returns_here = true,
                .inlined = i + 1 < place.count,
                .function_start = i + 1 < place.count ? 0 : symbol->start,
            });
    }
    return row;
}

static uint32_t export_call(struct stack_export *export, const struct stack *stack)
{
    struct profile_frame frame = {stack_export_row(export, stack->caller), stack->function->symbol,
                                  .function_start = stack->function->symbol.address};

    if (stack->module) {
        const struct place place = place_of(export->symbols, stack);
        const struct symbol *symbol = &place.symbols[place.count - 1 - stack->inline_depth];
        frame.symbol = (struct profile_symbol){frame.symbol.name, symbol->file, symbol->line,
                                               stack->module->id, stack->address};
        frame.returns_here = true;
        frame.inlined = stack->inline_depth > 0;
    }
    return profile_builder_frame(export->builder, &frame);
}

uint32_t stack_export_row(struct stack_export *export, const struct stack *stack)
{
    void *known;

    if (!stack)
        return PROFILE_NONE;
    if (g_hash_table_lookup_extended(export->rows, stack, NULL, &known))
        return GPOINTER_TO_UINT(known);
    const uint32_t row =
        stack->function ? export_call(export, stack) : export_return_address(export, stack);
    g_hash_table_insert(export->rows, (void *)stack, GUINT_TO_POINTER(row));
    return row;
}
