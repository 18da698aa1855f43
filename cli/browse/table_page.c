#include "cli/browse/table_page.h"

#include "cli/report/report_header.h"

struct table_page {
    struct page page;
    const struct subject *subject;
    int sort_column; /* -1 until the user has chosen one */
    bool is_reversed;
    char *selected; /* the key of the row to select again in the next profile, or NULL */

    struct table *all;
    struct table shown; /* has its own columns, and borrows the rows that match */
    unsigned marked_column;
    char *marked_heading;
};

static bool row_matches(const struct table_page *self, const struct table_row *row, GString *cell)
{
    for (unsigned i = 0; i < self->all->column_count; i++) {
        if (!self->all->columns[i].place || !column_is_text(&self->all->columns[i]))
            continue;
        table_cell_text(cell, self->all, row, i, true);
        if (page_matches(&self->page, cell->str))
            return true;
    }
    return false;
}

static void choose_rows(struct table_page *self)
{
    const unsigned count = self->all->rows->len;
    g_autoptr(GString) cell = g_string_new(NULL);

    g_ptr_array_set_size(self->shown.rows, 0);
    for (unsigned i = 0; i < count; i++) {
        struct table_row *row = table_row(self->all, self->is_reversed ? count - 1 - i : i);
        if (self->page.search->len == 0 || row_matches(self, row, cell))
            g_ptr_array_add(self->shown.rows, row);
    }
}

/* The column that the rows are sorted by stays on a narrow screen. */
static void mark_column(struct table_page *self, unsigned index)
{
    struct column *column = &self->shown.columns[index];
    const bool rises = (column_is_text(&self->all->columns[index]) ||
                        self->all->columns[index].type == COLUMN_ID) != self->is_reversed;

    memcpy(self->shown.columns, self->all->columns, self->all->column_count * sizeof *column);
    g_free(self->marked_heading);
    column->heading = self->marked_heading = g_strconcat(column->heading, rises ? "↑" : "↓", NULL);
    column->drop_order = 0;
    self->marked_column = index;
}

static void select_again(struct table_page *self)
{
    for (unsigned i = 0; self->selected && i < self->shown.rows->len; i++) {
        g_autofree char *key =
            subject_row_key(self->subject, self->all, table_row(&self->shown, i));
        if (g_str_equal(key, self->selected)) {
            self->page.cursor = i;
            return;
        }
    }
}

static const char *why_empty(const struct subject *subject, const struct page_source *source)
{
    const struct profile *profile = source->profile;
    const bool needs_library = subject->view == &function_view || subject->view == &heap_view;

    if (profile->run.observed && needs_library)
        return "The program is observed from outside, which shows no calls or allocations.";
    if (!source->path && source->caveat)
        return source->caveat;
    if (!source->path && subject->view == &function_view)
        return "No calls in this interval. Calls are traced with `fxtprof record -P auto`, or in a "
               "program that was compiled with the flags that `fxtprof flags` prints.";
    if (!source->path)
        return "Nothing in this interval.";
    if (subject->view->needs_profile && profile->run.from_events)
        return "Only a stored profile has these figures, and this trace has none.";
    if (subject->view->when_empty)
        return subject->view->when_empty;
    return subject->stacks_view ? "None was recorded." : no_calls_advice(profile);
}

static void build(struct page *page, struct page_source *source)
{
    struct table_page *self = (struct table_page *)page;
    const struct report report = page_source_report(source, NULL);
    struct table *all = self->all = subject_tabulate(self->subject, self->subject->view, &report);

    self->shown = *all;
    self->shown.columns = g_new(struct column, all->column_count);
    self->shown.rows = g_ptr_array_sized_new(all->rows->len);
    page->table = &self->shown;
    if (self->sort_column >= 0)
        table_sort(all, (unsigned)self->sort_column);
    mark_column(self, self->sort_column >= 0 ? (unsigned)self->sort_column
                                             : subject_order(self->subject, all));
    choose_rows(self);
    select_again(self);
    page_explain(page, source,
                 all->rows->len ? "No row matches." : why_empty(self->subject, source));
}

/* A selection that was never moved stays at the top. */
static void clear(struct page *page)
{
    struct table_page *self = (struct table_page *)page;
    const struct table_row *row = page_selected_row(page);

    g_free(self->selected);
    self->selected = row && page->cursor ? subject_row_key(self->subject, self->all, row) : NULL;
    g_ptr_array_unref(self->shown.rows);
    g_free(self->shown.columns);
    g_clear_pointer(&self->marked_heading, g_free);
    table_free(self->all);
}

static void destroy(struct page *page)
{
    g_free(((struct table_page *)page)->selected);
}

/* Returns the column that is next to the right, or with a `step` of -1 to the left. Both wrap. */
static unsigned next_column(const struct table *table, unsigned from, int step)
{
    const unsigned count = table->column_count;
    const unsigned start = table->columns[from].place * count + from;
    unsigned nearest = from, least = G_MAXUINT;

    for (unsigned i = 0; i < count; i++) {
        const unsigned distance = (unsigned)step * (table->columns[i].place * count + i - start);
        if (table->columns[i].place && i != from && distance <= least) {
            nearest = i;
            least = distance;
        }
    }
    return nearest;
}

static bool press(struct page *page, struct page_source *source, gunichar key)
{
    struct table_page *self = (struct table_page *)page;
    unsigned column = self->marked_column;

    (void)source;
    if (key == 's' || key == '>' || key == '<') {
        column = next_column(self->all, column, key == '<' ? -1 : 1);
        self->sort_column = (int)column;
        self->is_reversed = false;
        table_sort(self->all, column);
    } else if (key == 'r') {
        self->is_reversed = !self->is_reversed;
    } else {
        return false;
    }
    mark_column(self, column);
    choose_rows(self);
    page->cursor = 0;
    return true;
}

/* When the filter is taken away, the selected row stays selected. */
static bool find(struct page *page, int step)
{
    const struct table_row *row = page_selected_row(page);

    if (step) {
        page->cursor =
            (page->cursor + page_length(page) + (unsigned)step) % MAX(page_length(page), 1);
        return row;
    }
    choose_rows((struct table_page *)page);
    if (page->search->len > 0 || !g_ptr_array_find(page->table->rows, row, &page->cursor))
        page->cursor = 0;
    return page_length(page) > 0;
}

/* The row is named after the first member that was added to it. */
static const char *function_of(struct page_source *source, const struct table_row *row)
{
    return row->members ? page_source_label(source, g_slist_last(row->members)->data) : NULL;
}

struct page *table_page_new(const struct subject *subject)
{
    static const struct page_type OF_FUNCTIONS = {
        build,
        clear,
        destroy,
        press,
        find,
        function_of,
        "u callers  d callees  a source  / filter  s sort  t stacks",
        "Filter"};
    static const struct page_type OF_STACKS = {
        build,
        clear,
        destroy,
        press,
        find,
        function_of,
        "Enter stacks  u callers  a source  / filter  s sort",
        "Filter"};
    static const struct page_type OF_THREADS = {
        build, clear, destroy, press, find, function_of, "s sort  r reverse  / filter", "Filter"};
    const struct page_type *type = subject->stacks_view            ? &OF_STACKS
                                   : subject->view == &thread_view ? &OF_THREADS
                                                                   : &OF_FUNCTIONS;
    struct table_page *self = page_new(sizeof *self, type, g_strdup(subject->title), NULL);

    self->subject = subject;
    self->sort_column = -1;
    return &self->page;
}
