#include "cli/browse/text_page.h"

#include "cli/annotate/listing.h"
#include "cli/report/overview.h"
#include "cli/report/report_header.h"
#include "cli/report/sample_notes.h"
#include "cli/report/wait_notes.h"
#include "cli/term/text.h"
#include "support/format_number.h"

enum { MOST_STACKS = 500, SHIFT_COLUMNS = 16, MOST_SHIFT = 1024, SOURCE_CONTEXT = 1000 };

struct text_page;
typedef void text_printer(const struct text_page *self, struct page_source *source, FILE *stream);

/* The page's cursor is on the line that a search has found, or else is G_MAXUINT. */
struct text_page {
    struct page page;
    text_printer *print;
    const struct subject *subject;
    char *row_key;
    unsigned shift;
    bool was_shown;
};

static char *without_styles(const char *line)
{
    GString *plain = g_string_new(NULL);

    for (enum cli_style style; *line;)
        if (!cli_take_style(&line, &style))
            g_string_append_c(plain, *line++);
    return g_string_free(plain, FALSE);
}

static bool is_hot(const char *line)
{
    enum cli_style style;

    return cli_take_style(&line, &style) && style == CLI_RED;
}

/* Scrolls only if the line is out of view. */
static void reveal(struct page *page, unsigned line)
{
    if (line < page->top || line >= page->top + page->height)
        page->top = line - MIN(line, page->height / 3);
}

/* Without a text, it looks for the hot lines of a source. */
static bool find(struct page *page, int step)
{
    const unsigned count = page->line_count;
    const bool is_in_view = page->cursor - page->top < page->height;
    unsigned line = is_in_view ? page->cursor + (unsigned)step : page->top;

    page->cursor = G_MAXUINT;
    if (page->search->len == 0 && step == 0)
        return true;
    for (unsigned tried = 0; tried < count; tried++, line += step < 0 ? G_MAXUINT : 1) {
        line = (line + count) % count;
        g_autofree char *plain = without_styles(page->lines[line]);
        if (page->search->len ? page_matches(page, plain) : is_hot(page->lines[line])) {
            reveal(page, page->cursor = line);
            return true;
        }
    }
    return false;
}

static void print_source(const struct text_page *self, struct page_source *source, FILE *stream);

static void build(struct page *page, struct page_source *source)
{
    struct text_page *self = (struct text_page *)page;

    self->print(self, source, cli_capture_begin(source->width));
    page_take_lines(page);
    if (!self->was_shown && self->print == print_source)
        find(page, 1);
    self->was_shown = true;
}

static void clear(struct page *page)
{
    (void)page;
}

static void destroy(struct page *page)
{
    g_free(((struct text_page *)page)->row_key);
}

static bool press(struct page *page, struct page_source *source, gunichar key)
{
    struct text_page *self = (struct text_page *)page;

    (void)source;
    if (key == PRESS_RIGHT)
        self->shift = MIN(self->shift + SHIFT_COLUMNS, MOST_SHIFT);
    else if (key == PRESS_LEFT && self->shift > 0)
        self->shift -= SHIFT_COLUMNS;
    else
        return false;
    return true;
}

void text_page_print(const struct page *page, FILE *stream)
{
    const unsigned shift = page->table ? 0 : ((const struct text_page *)page)->shift;

    for (unsigned i = page->top; i < MIN(page->line_count, page->top + page->height); i++) {
        const char *line = page->lines[i];
        enum cli_style style = CLI_PLAIN;
        unsigned column = 0;
        while (*line && column < shift) {
            if (cli_take_style(&line, &style))
                continue;
            column += character_width(line);
            line = g_utf8_next_char(line);
        }
        fprintf(stream, "%*s%s%s\n", column > shift, "", cli_style(stream, style), line);
    }
}

static struct text_page *text_page_new(text_printer *print, char *title, const char *function)
{
    static const struct page_type PLAIN = {
        build, clear, destroy, press, find, NULL, "Space page  / search  n next", "Search"};
    static const struct page_type OF_FUNCTION = {build,
                                                 clear,
                                                 destroy,
                                                 press,
                                                 find,
                                                 NULL,
                                                 "u callers  d callees  a source  / search  n next",
                                                 "Search"};
    static const struct page_type OF_SOURCE = {
        build,
        clear,
        destroy,
        press,
        find,
        NULL,
        "n hot line  → scroll  u callers  d callees  / search  t stacks",
        "Search"};
    struct text_page *self = page_new(sizeof *self,
                                      print == print_source ? &OF_SOURCE
                                      : function            ? &OF_FUNCTION
                                                            : &PLAIN,
                                      title, function);

    self->print = print;
    self->page.cursor = G_MAXUINT;
    return self;
}

static void print_summary(const struct text_page *self, struct page_source *source, FILE *stream)
{
    enum { ROWS = 10 };
    struct report report = page_source_report(source, stream);

    (void)self;
    report.top = ROWS;
    if (!report.is_recent) {
        report_header_print(source->profile, source->path, stream);
        if (overview_is_possible(source->profile))
            overview_print(&report, false);
        return;
    }
    if (source->caveat)
        text_paragraph(stream, CLI_YELLOW, NULL, "%s", source->caveat);
    text_paragraph(stream, CLI_PLAIN, NULL,
                   "The figures are of the last interval. A call has the time that it took in that "
                   "interval. A wait counts whole when it ends, and is listed here until then.");
    if (source->profile->samples->len > 0)
        sample_notes_print(source->profile, stream);
    report_header_print_caveats(source->profile, stream);
    print_unfinished_waits(&report);
}

struct page *text_page_of_summary(void)
{
    return &text_page_new(print_summary, g_strdup(SUBJECTS[SUBJECT_SUMMARY].title), NULL)->page;
}

static void print_help(const struct text_page *self, struct page_source *source, FILE *stream)
{
    static const struct {
        const char *keys, *meaning;
        bool is_for_top;
    } KEYS[] = {
        {"1-8, Tab", "Another view"},
        {"↓ ↑, j k", "Move by a line; Space and b by a page, Ctrl-D and Ctrl-U by half"},
        {"g G", "Go to the start, or the end"},
        {"Enter, →", "Show a function's callers, or a row's stacks; unfold a tree"},
        {"u d", "Show the function's callers (up), or its callees (down)"},
        {"t", "Show the stacks of its waits and allocations"},
        {"a", "Show its source, annotated; n goes to the next hot line"},
        {"←, Esc", "Go back. Esc first takes away a filter or a search."},
        {"/", "Filter a table, or search a tree or a text; n and N go on"},
        {"s, > <", "Sort by the next column, or the one before; r reverses"},
        {"+ -", "Unfold or fold a branch; e unfolds all below it"},
        {"E C", "Unfold or fold the whole tree"},
        {"m", "Measure a tree by calls, or by samples"},
        {"p", "Pause, and go on", true},
        {"S", "Write a snapshot of the recording to a file here", true},
        {"q", "Go back, or quit; Q and Ctrl-C quit from anywhere"},
    };

    (void)self;
    fputc('\n', stream);
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
        if (!KEYS[i].is_for_top || !source->path)
            fprintf(stream, " %s%s%s%*s%s\n", cli_style(stream, CLI_BOLD), KEYS[i].keys,
                    cli_style(stream, CLI_PLAIN), 12 - (int)text_width(KEYS[i].keys), "",
                    KEYS[i].meaning);
}

struct page *text_page_of_help(void)
{
    return &text_page_new(print_help, g_strdup("Keys"), NULL)->page;
}

static void print_source(const struct text_page *self, struct page_source *source, FILE *stream)
{
    const struct profile *profile = source->profile;
    g_autofree bool *chosen = page_source_choose(source, true, self->page.function);
    g_autoptr(GPtrArray) functions = line_costs_of(profile, chosen);
    const struct listing_options options = {stream,
                                            source->source_folders,
                                            SOURCE_CONTEXT,
                                            profile_sample_count(profile),
                                            profile->run.wall_clock[0].realtime_ns,
                                            true};

    for (unsigned i = 0; i < functions->len; i++)
        listing_print(functions->pdata[i], &options);
    if (functions->len == 0)
        fputs("\nNo sample, allocation or wait was found in it.\n", stream);
}

struct page *text_page_of_source(const char *function)
{
    return &text_page_new(print_source, g_strconcat("Source of ", function, NULL), function)->page;
}

struct stack_filter {
    const struct text_page *page;
    const struct table *table;
    const bool *has_function; /* by stack; NULL to choose by the row's key */
};

static bool has_function(const struct table_row *row, const void *context)
{
    const struct stack_filter *filter = context;

    for (unsigned i = 0; i < filter->table->column_count; i++)
        if (filter->table->columns[i].type == COLUMN_LAZY && row->cells[i].number != PROFILE_NONE &&
            filter->has_function[row->cells[i].number])
            return true;
    return false;
}

static bool has_row_key(const struct table_row *row, const void *context)
{
    const struct stack_filter *filter = context;
    g_autofree char *key = subject_row_key(filter->page->subject, filter->table, row);

    return g_str_equal(key, filter->page->row_key);
}

/* Returns how many stacks the filter has let through. */
static unsigned print_stacks_of(const struct subject *subject, struct stack_filter filter,
                                const struct report *report)
{
    struct table *table = subject_tabulate(subject, subject->stacks_view, report);

    filter.table = table;
    table_keep_if(table, filter.has_function ? has_function : has_row_key, &filter);
    const unsigned count = table->rows->len;
    if (count > 0 && filter.has_function)
        text_heading(report->stream, subject->title);
    for (unsigned i = 0; i < MIN(count, MOST_STACKS); i++)
        subject->stacks_view->print_row(report, table_row(table, i));
    if (count > MOST_STACKS)
        text_paragraph(report->stream, CLI_DIM, NULL, "… and %s; `fxtprof report --by %s` has all",
                       counted(count - MOST_STACKS, "more stack").text, subject->stacks_view->name);
    table_free(table);
    return count;
}

static void print_function_stacks(const struct text_page *self, struct page_source *source,
                                  FILE *stream)
{
    const struct report report = page_source_report(source, stream);
    const GArray *frames = source->profile->frames;
    g_autofree bool *inside = page_source_choose(source, true, self->page.function);
    unsigned count = 0;

    for (unsigned i = 0; i < frames->len; i++)
        if (PROFILE_ROW(frames, frame, i)->caller != PROFILE_NONE)
            inside[i] |= inside[PROFILE_ROW(frames, frame, i)->caller];
    for (const struct subject *subject = SUBJECTS; subject < SUBJECTS + SUBJECT_COUNT; subject++)
        if (subject->stacks_view)
            count += print_stacks_of(subject, (struct stack_filter){self, NULL, inside}, &report);
    if (count == 0)
        fputs("\nNo wait or allocation has it on its stack. Press u for its callers.\n", stream);
}

struct page *text_page_of_function_stacks(const char *function)
{
    char *title = g_strconcat("Stacks of ", function, NULL);

    return &text_page_new(print_function_stacks, title, function)->page;
}

static void print_row_stacks(const struct text_page *self, struct page_source *source, FILE *stream)
{
    const struct report report = page_source_report(source, stream);

    if (print_stacks_of(self->subject, (struct stack_filter){self}, &report) == 0)
        fputs("\nNothing in this interval.\n", stream);
}

struct page *text_page_of_row_stacks(const struct subject *subject, const struct table *table,
                                     const struct table_row *row, const char *function)
{
    struct text_page *self = text_page_new(
        print_row_stacks, g_strconcat("Stacks of ", row->cells[0].text, NULL), function);

    self->subject = subject;
    self->row_key = subject_row_key(subject, table, row);
    return &self->page;
}
