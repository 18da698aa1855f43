#include <string.h>

#include "analysis/profile/profile_builder.h"
#include "cli/symbolize/renamer.h"

/* Finds the symbol's module and address. Returns false if it has its source already, or has no
 * module. */
static bool locate(struct renamer *renamer, const struct profile *profile,
                   const struct profile_symbol *symbol, struct location *at)
{
    if (symbol->file || symbol->module == PROFILE_NONE)
        return false;
    const struct profile_module *row = PROFILE_ROW(profile->modules, module, symbol->module);
    at->module = renamer_module(renamer, row->path, row->build_id);
    at->address = symbol->address;
    return true;
}

static bool lacks_name(const struct profile_symbol *symbol)
{
    return !symbol->name || strstr(symbol->name, OFFSET_SEPARATOR);
}

static void improve(struct profile *profile, struct profile_symbol *symbol,
                    const struct symbol *found)
{
    if (found->named)
        symbol->name = profile_intern(profile, found->name);
    symbol->file = profile_intern(profile, found->file);
    symbol->line = found->line;
}

static void rename_function(struct renamer *renamer, struct profile *profile,
                            struct profile_symbol *symbol)
{
    struct location at;
    if (!symbol->name || !locate(renamer, profile, symbol, &at))
        return;
    renamer_add_function(renamer, symbol->name, at);
    const struct symbol *found = symbol_file_function(at.module->file, at.address);
    if (lacks_name(symbol)) {
        at.module->instrumented = true;
        renamer_count(at, found->named);
    }
    improve(profile, symbol, found);
}

/* Appends the frame to the profile's, as several if it turns out to be in inlined calls. */
static void append_frame(struct renamer *renamer, struct profile *profile,
                         const struct profile_frame *recorded)
{
    struct location at;
    if (recorded->inlined || !locate(renamer, profile, &recorded->symbol, &at)) {
        g_array_append_vals(profile->frames, recorded, 1);
        return;
    }
    unsigned depth = 1;
    const struct symbol *found = recorded->returns_here
                                     ? symbol_file_frames(at.module->file, at.address, &depth)
                                     : symbol_file_function(at.module->file, at.address);
    if (lacks_name(&recorded->symbol))
        renamer_count(at, found->named);

    struct profile_frame frame = *recorded;
    while (depth-- > 0) {
        improve(profile, &frame.symbol, &found[depth]);
        g_array_append_val(profile->frames, frame);
        frame.caller = profile->frames->len - 1;
        frame.inlined = true;
        frame.function_start = 0;
    }
}

static void renumber(uint32_t *frame, const uint32_t *new_indexes)
{
    if (*frame != PROFILE_NONE)
        *frame = new_indexes[*frame];
}

static void rename_stacks(struct renamer *renamer, struct profile *profile)
{
    g_autoptr(GArray) recorded = g_array_copy(profile->frames);
    uint32_t *new_indexes = g_new(uint32_t, recorded->len);
    g_array_set_size(profile->frames, 0);
    for (unsigned i = 0; i < recorded->len; i++) {
        struct profile_frame *frame = PROFILE_ROW(recorded, frame, i);
        renumber(&frame->caller, new_indexes);
        append_frame(renamer, profile, frame);
        new_indexes[i] = profile->frames->len - 1;
    }
    for (unsigned i = 0; i < profile->waits->len; i++) {
        renumber(&PROFILE_ROW(profile->waits, wait, i)->waiter, new_indexes);
        renumber(&PROFILE_ROW(profile->waits, wait, i)->holder, new_indexes);
    }
    for (unsigned i = 0; i < profile->stuck->len; i++)
        renumber(&PROFILE_ROW(profile->stuck, stuck, i)->waiter, new_indexes);
    for (unsigned i = 0; i < profile->allocations->len; i++)
        renumber(&PROFILE_ROW(profile->allocations, allocation, i)->stack, new_indexes);
    g_free(new_indexes);
}

static void rename_in_place(struct renamer *renamer, struct profile *profile, const char **text)
{
    g_autofree char *renamed = *text ? renamer_text(renamer, *text, 0) : NULL;
    if (renamed)
        *text = profile_intern(profile, renamed);
}

struct profile *renamer_rename_profile(struct renamer *renamer, struct profile *profile)
{
    for (unsigned i = 0; i < profile->modules->len; i++) {
        const struct profile_module *row = PROFILE_ROW(profile->modules, module, i);
        renamer_module(renamer, row->path, row->build_id);
    }
    for (unsigned i = 0; i < profile->functions->len; i++)
        rename_function(renamer, profile, &PROFILE_ROW(profile->functions, function, i)->symbol);
    rename_stacks(renamer, profile);
    for (unsigned i = 0; i < profile->waits->len; i++)
        rename_in_place(renamer, profile, &PROFILE_ROW(profile->waits, wait, i)->object);
    for (unsigned i = 0; i < profile->stuck->len; i++)
        rename_in_place(renamer, profile, &PROFILE_ROW(profile->stuck, stuck, i)->object);
    for (unsigned i = 0; i < profile->notes->len; i++)
        rename_in_place(renamer, profile, &PROFILE_ROW(profile->notes, note, i)->text);

    /* Rows that differed only by address may now be the same. */
    struct profile *joined = profile_new();
    profile_add(joined, profile);
    profile_free(profile);
    return joined;
}
