#include "manager/util/diagnostics.h"

#include <string.h>

#include "manager/util/locked.h"

enum { MAX_NOTES = 200 };

struct diagnostics {
    GMutex lock;
    GArray *list; /* of struct profile_note */
    GStringChunk *texts;
};

struct diagnostics *diagnostics_new(void)
{
    struct diagnostics *diagnostics = g_new0(struct diagnostics, 1);

    diagnostics->list = g_array_new(false, false, sizeof(struct profile_note));
    diagnostics->texts = g_string_chunk_new(1024);
    return diagnostics;
}

void diagnostics_free(struct diagnostics *diagnostics)
{
    g_array_unref(diagnostics->list);
    g_string_chunk_free(diagnostics->texts);
    g_free(diagnostics);
}

void diagnostics_reset(struct diagnostics *diagnostics)
{
    LOCKED(&diagnostics->lock);

    g_array_set_size(diagnostics->list, 0);
    g_string_chunk_clear(diagnostics->texts);
}

static struct profile_note *find(struct diagnostics *diagnostics, const char *text)
{
    for (guint i = 0; i < diagnostics->list->len; i++)
        if (strcmp(PROFILE_ROW(diagnostics->list, note, i)->text, text) == 0)
            return PROFILE_ROW(diagnostics->list, note, i);
    return NULL;
}

void diagnostics_add(struct diagnostics *diagnostics, const char *text, uint64_t lost)
{
    LOCKED(&diagnostics->lock);
    struct profile_note *note = find(diagnostics, text);

    if (!note && diagnostics->list->len >= MAX_NOTES)
        note =
            find(diagnostics, text = lost ? "more things were lost" : "more notes were left out");
    if (note) {
        note->lost += lost;
    } else {
        struct profile_note first = {g_string_chunk_insert(diagnostics->texts, text), lost};
        g_array_append_val(diagnostics->list, first);
    }
}

void diagnostics_export(struct diagnostics *diagnostics, struct profile *profile)
{
    LOCKED(&diagnostics->lock);
    for (guint i = 0; i < diagnostics->list->len; i++) {
        const struct profile_note *note = PROFILE_ROW(diagnostics->list, note, i);
        profile_add_note(profile, note->lost, "%s", note->text);
    }
}
