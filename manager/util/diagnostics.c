#include "manager/util/diagnostics.h"

#include <string.h>

#include "manager/util/locked.h"

enum { MAX_NOTES = 200 };

struct notes {
    GMutex lock;
    GArray *list; /* of struct profile_note */
    GStringChunk *texts;
};

struct notes *notes_new(void)
{
    struct notes *notes = g_new0(struct notes, 1);

    notes->list = g_array_new(false, false, sizeof(struct profile_note));
    notes->texts = g_string_chunk_new(1024);
    return notes;
}

void notes_free(struct notes *notes)
{
    g_array_unref(notes->list);
    g_string_chunk_free(notes->texts);
    g_free(notes);
}

static struct profile_note *find(struct notes *notes, const char *text)
{
    for (guint i = 0; i < notes->list->len; i++)
        if (strcmp(PROFILE_ROW(notes->list, note, i)->text, text) == 0)
            return PROFILE_ROW(notes->list, note, i);
    return NULL;
}

void notes_add(struct notes *notes, const char *text, uint64_t lost)
{
    LOCKED(&notes->lock);
    struct profile_note *note = find(notes, text);

    if (!note && notes->list->len >= MAX_NOTES)
        note = find(notes, text = lost ? "more things were lost" : "more notes were left out");
    if (note) {
        note->lost += lost;
    } else {
        struct profile_note first = {g_string_chunk_insert(notes->texts, text), lost};
        g_array_append_val(notes->list, first);
    }
}

void notes_export(struct notes *notes, struct profile *profile)
{
    LOCKED(&notes->lock);
    for (guint i = 0; i < notes->list->len; i++) {
        const struct profile_note *note = PROFILE_ROW(notes->list, note, i);
        profile_add_note(profile, note->lost, "%s", note->text);
    }
}
