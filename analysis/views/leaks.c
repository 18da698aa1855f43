#include "analysis/views/leaks.h"

#include <string.h>

/* The snapshots of earlier releases have only their note. */
bool leaks_are_live(const struct profile *profile)
{
    return profile->run.heap_is_live || profile_find_note(profile, PROFILE_SNAPSHOT);
}

const char *leaks_wording(const struct profile *profile)
{
    return leaks_are_live(profile) ? "live" : "never freed";
}

bool note_is_of_missed_frees(const struct profile_note *note)
{
    return note->text && g_str_has_prefix(note->text, PROFILE_MISSED_FREES);
}

static void add_reason(GString *text, const char *reason)
{
    g_string_append(text, text->len ? "; " : PROFILE_MISSED_FREES);
    g_string_append(text, reason);
}

char *leaks_describe_doubt(const struct profile *profile)
{
    const bool has_blocks = profile->allocations->len > 0;
    GString *text = g_string_new(NULL);

    if (has_blocks && profile_find_note(profile, PROFILE_EVENTS_LOST))
        add_reason(text, "events were lost");
    if (has_blocks && profile_find_note(profile, PROFILE_THREADS_LOST))
        add_reason(text, "some threads were not traced");
    for (unsigned i = 0; i < profile->notes->len; i++) {
        const struct profile_note *note = PROFILE_ROW(profile->notes, note, i);
        if (note_is_of_missed_frees(note))
            add_reason(text, note->text + strlen(PROFILE_MISSED_FREES));
    }
    return g_string_free(text, text->len == 0);
}

bool heap_lacks_allocator(const struct profile *profile)
{
    for (unsigned i = 0; i < profile->notes->len; i++) {
        const char *text = profile_name(PROFILE_ROW(profile->notes, note, i)->text);
        if (strstr(text, "has no heap profile") || strstr(text, "was not followed"))
            return true;
    }
    return false;
}
