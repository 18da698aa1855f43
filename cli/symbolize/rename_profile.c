#include <string.h>

#include "analysis/profile/profile_builder.h"
#include "analysis/views/through.h"
#include "cli/symbolize/renamer.h"
#include "support/patterns.h"

/* Finds the symbol's module and address. Returns false if it has no module, or if it has its source
 * already and the recording could read all of that module. */
static bool locate(struct renamer *renamer, const struct profile *profile,
                   const struct profile_symbol *symbol, struct location *at)
{
    if (symbol->module == PROFILE_NONE)
        return false;
    const struct profile_module *row = PROFILE_ROW(profile->modules, module, symbol->module);
    at->module = renamer_module(renamer, row->path, row->build_id);
    at->address = symbol->address;
    return !symbol->file || at->module->was_partly_read;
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
    const struct symbol *found = symbol_file_callee(at.module->file, at.address);
    at.module->has_lines |= found->file != NULL;
    if (symbol->file) /* it stays as the timeline has it */
        return;
    renamer_add_function(renamer, symbol->name, at);
    if (lacks_name(symbol)) {
        at.module->instrumented = true;
        renamer_count(at, found->named);
    }
    improve(profile, symbol, found);
}

/* For a row that has no slices of its own to rename. */
static void rename_listed(struct renamer *renamer, struct profile *profile,
                          struct profile_symbol *symbol)
{
    struct location at;
    if (symbol->file || !locate(renamer, profile, symbol, &at))
        return;
    const struct symbol *found = symbol_file_callee(at.module->file, at.address);
    at.module->has_lines |= found->file != NULL;
    if (lacks_name(symbol))
        renamer_count(at, found->named);
    improve(profile, symbol, found);
}

static bool is_open_call_of(const struct profile *profile, uint32_t row,
                            const struct symbol *symbol)
{
    const struct profile_frame *frame =
        row == PROFILE_NONE ? NULL : PROFILE_ROW(profile->frames, frame, row);
    return frame && !frame->returns_here && frame->symbol.name &&
           name_is_of_function(frame->symbol.name, symbol->name);
}

/* A return address lies in the innermost open calls, and replaces them with better lines. The
 * manager does that by name, so it has done so only if it could find the address's function.
 * Returns the first caller outside those calls. */
static uint32_t caller_outside(const struct profile *profile, const struct profile_frame *recorded,
                               const struct symbol *found, unsigned depth)
{
    uint32_t caller = recorded->caller;
    if (!recorded->returns_here || ((!lacks_name(&recorded->symbol) || recorded->function_start) &&
                                    is_open_call_of(profile, caller, &found[depth - 1])))
        return caller;
    for (unsigned i = 0; i < depth; i++)
        if (is_open_call_of(profile, caller, &found[i]))
            caller = PROFILE_ROW(profile->frames, frame, caller)->caller;
    return caller;
}

/* Appends the frame to the profile's, as several if it turns out to be in inlined calls.
 * `has_inlined` says that the recording has found those already. */
static void append_frame(struct renamer *renamer, struct profile *profile,
                         const struct profile_frame *recorded, bool has_inlined)
{
    struct location at;
    if (recorded->inlined || has_inlined || (recorded->symbol.file && !recorded->returns_here) ||
        !locate(renamer, profile, &recorded->symbol, &at)) {
        g_array_append_vals(profile->frames, recorded, 1);
        return;
    }
    unsigned depth = 1;
    const struct symbol *found = recorded->returns_here
                                     ? symbol_file_frames(at.module->file, at.address, &depth)
                                     : symbol_file_callee(at.module->file, at.address);
    at.module->has_lines |= found->file != NULL;
    if (recorded->symbol.file && !found->file) {
        g_array_append_vals(profile->frames, recorded, 1);
        return;
    }
    if (lacks_name(&recorded->symbol))
        renamer_count(at, found->named);

    struct profile_frame frame = *recorded;
    frame.caller = caller_outside(profile, recorded, found, depth);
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
    g_autofree bool *has_inlined = g_new0(bool, recorded->len);
    for (unsigned i = 0; i < recorded->len; i++) {
        const struct profile_frame *frame = PROFILE_ROW(recorded, frame, i);
        if (frame->inlined && frame->caller != PROFILE_NONE)
            has_inlined[frame->caller] = true;
    }
    g_array_set_size(profile->frames, 0);
    for (unsigned i = 0; i < recorded->len; i++) {
        struct profile_frame *frame = PROFILE_ROW(recorded, frame, i);
        renumber(&frame->caller, new_indexes);
        append_frame(renamer, profile, frame, has_inlined[i]);
        new_indexes[i] = profile->frames->len - 1;
    }
    profile_redirect_stacks(profile, new_indexes);
    g_free(new_indexes);
}

static void rename_in_place(struct renamer *renamer, struct profile *profile, const char **text)
{
    g_autofree char *renamed = *text ? renamer_text(renamer, *text, 0) : NULL;
    if (renamed)
        *text = profile_intern(profile, renamed);
}

/* Returns the note which says that the module's debug information was only partly read, or NULL. */
static struct profile_note *note_about(const struct profile *profile,
                                       const struct traced_module *module)
{
    g_autofree char *start = g_strconcat(PROFILE_WARNING, module->path, UNREAD_PART_TEXT, NULL);
    for (unsigned i = 0; i < profile->notes->len; i++) {
        struct profile_note *note = PROFILE_ROW(profile->notes, note, i);
        if (note->text && g_str_has_prefix(note->text, start))
            return note;
    }
    return NULL;
}

static void update_note(struct profile *profile, const struct traced_module *module)
{
    const char *problem = symbol_file_unread_part(module->file);
    const struct profile_note *note = note_about(profile, module);
    if (problem && !note)
        profile_add_note(profile, 0, PROFILE_WARNING "%s", problem);
    else if (!problem && note && module->has_lines)
        g_array_remove_index(profile->notes, (guint)(note - PROFILE_ROW(profile->notes, note, 0)));
}

struct profile *renamer_rename_profile(struct renamer *renamer, struct profile *profile)
{
    for (unsigned i = 0; i < profile->modules->len; i++) {
        const struct profile_module *row = PROFILE_ROW(profile->modules, module, i);
        struct traced_module *module = renamer_module(renamer, row->path, row->build_id);
        module->was_partly_read = note_about(profile, module);
    }
    for (unsigned i = 0; i < profile->functions->len; i++)
        rename_function(renamer, profile, &PROFILE_ROW(profile->functions, function, i)->symbol);
    for (unsigned i = 0; i < profile->unpatched->len; i++)
        rename_listed(renamer, profile, &PROFILE_ROW(profile->unpatched, unpatched, i)->symbol);
    for (unsigned i = 0; i < profile->slow_calls->len; i++)
        rename_listed(renamer, profile, &PROFILE_ROW(profile->slow_calls, slow_call, i)->symbol);
    rename_stacks(renamer, profile);
    for (unsigned i = 0; i < profile->waits->len; i++)
        rename_in_place(renamer, profile, &PROFILE_ROW(profile->waits, wait, i)->object);
    for (unsigned i = 0; i < profile->stuck->len; i++)
        rename_in_place(renamer, profile, &PROFILE_ROW(profile->stuck, stuck, i)->object);
    for (unsigned i = 0; i < profile->notes->len; i++)
        rename_in_place(renamer, profile, &PROFILE_ROW(profile->notes, note, i)->text);
    for (unsigned i = 0; i < renamer_modules(renamer)->len; i++)
        update_note(profile, renamer_modules(renamer)->pdata[i]);

    /* Rows that differed only by address may now be the same. */
    struct profile *joined = profile_new();
    profile_add(joined, profile);
    profile_free(profile);
    return joined;
}
