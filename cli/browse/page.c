#include "cli/browse/page.h"

#include "cli/term/text.h"

void *page_new(size_t size, const struct page_type *type, char *title, const char *function)
{
    struct page *page = g_malloc0(size);

    *page = (struct page){type, title, g_strdup(function), g_string_new(NULL)};
    return page;
}

void page_free(void *pointer)
{
    struct page *page = pointer;

    page_clear(page);
    if (page->type->destroy)
        page->type->destroy(page);
    g_free(page->title);
    g_free(page->function);
    g_free(page->widths);
    g_string_free(page->search, TRUE);
    g_free(page);
}

void page_build(struct page *page, struct page_source *source)
{
    if (page->is_built)
        return;
    page->type->build(page, source);
    page->is_built = true;
}

void page_clear(struct page *page)
{
    if (!page->is_built)
        return;
    page->type->clear(page);
    g_clear_pointer(&page->lines, g_strfreev);
    page->line_count = 0;
    page->table = NULL;
    page->is_built = false;
}

unsigned page_length(const struct page *page)
{
    return page->table ? page->table->rows->len : page->line_count;
}

const struct table_row *page_selected_row(const struct page *page)
{
    return page->table && page->cursor < page_length(page) ? table_row(page->table, page->cursor)
                                                           : NULL;
}

const char *page_function(const struct page *page, struct page_source *source)
{
    const struct table_row *row = page_selected_row(page);

    return row ? page->type->function_of(source, row) : page->function;
}

void page_take_lines(struct page *page)
{
    g_strfreev(page->lines);
    page->lines = cli_capture_end();
    page->line_count = g_strv_length(page->lines);
}

void page_explain(struct page *page, const struct page_source *source, const char *text)
{
    FILE *stream = cli_capture_begin(source->width);

    fputc('\n', stream);
    text_paragraph(stream, CLI_PLAIN, NULL, "%s", text);
    page_take_lines(page);
}

bool page_matches(const struct page *page, const char *text)
{
    for (const char *at = page->search->str; *at; at++)
        if (g_ascii_isupper(*at))
            return strstr(text, page->search->str);
    return strcasestr(text, page->search->str);
}

struct report page_source_report(const struct page_source *source, FILE *stream)
{
    static const struct row_filter NO_FILTER;

    return (struct report){source->profile, stream, &NO_FILTER, .is_recent = !source->path};
}

static const struct function_names *names_of(struct page_source *source)
{
    if (!source->names)
        source->names = function_names_new(source->profile);
    return source->names;
}

/* Returns the index of the row that holds `member`, or the number of rows if none does. */
static size_t row_holding(GArray *table, const void *member)
{
    return MIN(((uintptr_t)member - (uintptr_t)table->data) / g_array_get_element_size(table),
               table->len);
}

const char *page_source_label(struct page_source *source, const struct profile_symbol *symbol)
{
    const struct profile *profile = source->profile;
    const size_t function = row_holding(profile->functions, symbol);
    const size_t frame = row_holding(profile->frames, symbol);

    if (function < profile->functions->len)
        return names_of(source)->of_function[function]->label;
    return frame < profile->frames->len ? names_of(source)->of_frame[frame]->label : NULL;
}

bool *page_source_choose(struct page_source *source, bool of_frames, const char *label)
{
    const struct function_names *names = names_of(source);
    const unsigned count = (of_frames ? source->profile->frames : source->profile->functions)->len;
    bool *chosen = g_new0(bool, count + 1);

    for (unsigned i = 0; i < count; i++)
        chosen[i] =
            g_str_equal((of_frames ? names->of_frame : names->of_function)[i]->label, label);
    return chosen;
}
