#include "analysis/slices/slice_values.h"

#include <stddef.h>

#include "analysis/slices/call_text.h"
#include "analysis/slices/event_stub.h"
#include "analysis/slices/slices.h"

struct valued_slice {
    uint64_t thread, start;
    uint32_t label, size;
    char text[];
};

struct slice_values {
    struct disk_sort *sorter;
    GString *text;
    const struct valued_slice *next; /* NULL before the first is taken, and after the last */
    bool is_done;
};

static int compare_valued(gconstpointer left, gconstpointer right)
{
    const struct valued_slice *a = left, *b = right;

    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->start, b->start);
}

struct slice_values *slice_values_new(void)
{
    static const struct disk_sort_layout LAYOUT = {
        sizeof(struct valued_slice),
        2,
        {offsetof(struct valued_slice, thread), offsetof(struct valued_slice, start)},
        offsetof(struct valued_slice, size)};
    const struct slice_values values = {disk_sort_new_keyed(&LAYOUT, compare_valued, SORTER_MEMORY),
                                        g_string_new(NULL)};

    return g_memdup2(&values, sizeof values);
}

void slice_values_free(struct slice_values *values)
{
    if (!values)
        return;
    disk_sort_free(values->sorter);
    g_string_free(values->text, true);
    g_free(values);
}

void slice_values_add(struct slice_values *values, uint32_t thread, uint32_t label,
                      const struct fxt_record *record)
{
    GString *text = g_string_truncate(values->text, 0);

    if (!fxt_string_is(record->category, "function") ||
        !call_text_append_values(text, record->arguments, record->argument_count))
        return;
    const struct valued_slice slice = {thread, record->time, label,
                                       (uint32_t)(text->len / 8 + 1) * 8};
    strncpy(disk_sort_add(values->sorter, &slice), text->str, slice.size);
}

const char *slice_values_find(struct slice_values *values, const struct slice *slice,
                              GError **error)
{
    const struct valued_slice wanted = {slice->thread, slice->start};

    while (!values->is_done && (!values->next || compare_valued(values->next, &wanted) < 0))
        values->is_done = !(values->next = disk_sort_next(values->sorter, error));
    return values->next && compare_valued(values->next, &wanted) == 0 &&
                   values->next->label == slice->label
               ? values->next->text
               : NULL;
}
