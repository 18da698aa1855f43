#include "manager/heap/heap_notes.h"

#include "manager/filter/patch_choice.h"
#include "manager/heap/heap_profile.h"
#include "manager/state/coverage.h"
#include "manager/util/locked.h"

void heap_note_missed_frees(struct recording *recording, const char *reason)
{
    g_autofree char *text = g_strconcat(PROFILE_MISSED_FREES, reason, NULL);

    recording_note(recording, text, 0);
}

/* An allocator that exports malloc needs no note here when it is not followed: the process sees
 * that our hook is displaced, and reports it. */
static void note_linked_allocator(struct recording *recording, struct module *module)
{
    const struct linked_allocator *allocator =
        patch_choice_allocator(recording_filters(recording)->patches, module);

    if (!allocator)
        return;
    const bool is_followed = patch_plans_has_detours(recording_patch_plans(recording), module);
    g_autofree char *name = g_filename_display_basename(module->path);
    g_autofree char *text = NULL;

    if (is_followed && allocator->is_stripped)
        text =
            g_strdup_printf(PROFILE_MISSED_FREES "%s is stripped, so only the exported functions "
                                                 "of its allocator were found",
                            name);
    else if (is_followed && allocator->is_inlined)
        text = g_strdup_printf(PROFILE_MISSED_FREES
                               "the compiler has inlined some calls of the allocator in %s",
                               name);
    else if (!is_followed && !allocator->exports_malloc)
        text = g_strdup_printf(
            "the allocator that is linked into %s was not followed, so its blocks are missing: %s",
            name,
            recording_settings(recording)->patch ? "it could not be patched"
                                                 : "record with -P auto, or any other PATCH");
    if (text)
        recording_note(recording, text, 0);
}

static GPtrArray *list_modules(struct symbol_registry *symbols)
{
    LOCKED(&symbols->lock);
    GPtrArray *modules = g_ptr_array_new();

    g_ptr_array_extend(modules, symbols->modules, NULL, NULL);
    return modules;
}

void heap_notes_flush(struct recording *recording)
{
    if (!heap_profile_was_recorded(recording))
        return;
    g_autoptr(GPtrArray) modules = list_modules(recording_symbols(recording));

    for (guint i = 0; i < modules->len; i++)
        note_linked_allocator(recording, modules->pdata[i]);
    if (coverage_is_uneven(recording))
        heap_note_missed_frees(recording, "some threads' rings reach further back than others");
}
