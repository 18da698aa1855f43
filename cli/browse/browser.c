#include "cli/browse/browser.h"

#include "cli/browse/headline.h"
#include "cli/browse/table_page.h"
#include "cli/browse/text_page.h"
#include "cli/browse/tree_page.h"
#include "cli/term/text.h"
#include "support/format_number.h"

enum { LINES_ABOVE = 2, LINES_BELOW = 2, GAP = 2, MOST_SEARCH_BYTES = 200 };

#define CONTROL(letter) ((letter)&0x1f)

struct browser {
    struct page_source source;
    struct page *tabs[SUBJECT_COUNT];
    int tab;           /* -1 until there is a profile to choose by */
    GPtrArray *opened; /* the pages that lie over the tab's, the visible one last */
    bool is_typing;
    char *message;
    const char *status;
};

static int tab_count(const struct browser *browser)
{
    return SUBJECT_COUNT - !browser->source.path;
}

struct browser *browser_new(const char *path, char **source_folders, int subject)
{
    struct browser *browser = g_new(struct browser, 1);

    *browser = (struct browser){{profile_new(), .path = path, .source_folders = source_folders},
                                .tab = subject,
                                .opened = g_ptr_array_new_with_free_func(page_free)};
    browser->source.caveat = "Waiting for the first interval…";
    for (int id = 0; id < SUBJECT_COUNT; id++)
        browser->tabs[id] = SUBJECTS[id].view    ? table_page_new(&SUBJECTS[id])
                            : id == SUBJECT_TREE ? tree_page_new(NULL, false, false)
                                                 : text_page_of_summary();
    return browser;
}

static void clear_pages(struct browser *browser)
{
    for (int id = 0; id < SUBJECT_COUNT; id++)
        page_clear(browser->tabs[id]);
    for (unsigned i = 0; i < browser->opened->len; i++)
        page_clear(browser->opened->pdata[i]);
}

static void drop_profile(struct browser *browser)
{
    clear_pages(browser);
    g_clear_pointer(&browser->source.names, function_names_free);
    profile_free(browser->source.profile);
}

void browser_free(struct browser *browser)
{
    drop_profile(browser);
    for (int id = 0; id < SUBJECT_COUNT; id++)
        page_free(browser->tabs[id]);
    g_ptr_array_unref(browser->opened);
    g_free(browser->message);
    g_free(browser);
}

/* Elapsed time puts the functions that wait first, so `top` starts with the samples. */
static int first_tab(const struct profile *profile, bool is_recent)
{
    const bool has_samples = is_recent ? profile->run.sampler != NULL : profile->samples->len > 0;

    if (profile->run.calls_seen > 0 && !(is_recent && has_samples))
        return SUBJECT_FUNCTIONS;
    return has_samples || is_recent ? SUBJECT_SAMPLES : SUBJECT_SUMMARY;
}

void browser_show(struct browser *browser, struct profile *profile, const char *caveat)
{
    drop_profile(browser);
    browser->source.profile = profile;
    browser->source.caveat = caveat;
    if (browser->tab < 0)
        browser->tab = first_tab(profile, !browser->source.path);
}

void browser_say(struct browser *browser, const char *text)
{
    g_free(browser->message);
    browser->message = g_strdup(text);
}

void browser_set_status(struct browser *browser, const char *status)
{
    browser->status = status;
}

static struct page *visible_page(struct browser *browser)
{
    const GPtrArray *opened = browser->opened;
    struct page *page =
        opened->len ? opened->pdata[opened->len - 1] : browser->tabs[MAX(browser->tab, 0)];

    page_build(page, &browser->source);
    return page;
}

/* A table moves its selection, and a text scrolls. */
static bool move(struct page *page, gunichar key)
{
    const int64_t height = MAX(page->height, 1), length = page_length(page);
    int64_t lines;

    // clang-format off
    switch (key) {
    case PRESS_DOWN: case 'j': case CONTROL('N'): lines = 1; break;
    case PRESS_UP: case 'k': case CONTROL('P'): lines = -1; break;
    case PRESS_PAGE_DOWN: case ' ': case 'f': case CONTROL('F'): lines = height; break;
    case PRESS_PAGE_UP: case 'b': case CONTROL('B'): lines = -height; break;
    case CONTROL('D'): lines = height / 2; break;
    case CONTROL('U'): lines = -height / 2; break;
    case PRESS_END: case 'G': lines = length; break;
    case PRESS_HOME: case 'g': lines = -length; break;
    default: return false;
    }
    // clang-format on
    if (page->table)
        page->cursor = (unsigned)CLAMP(page->cursor + lines, 0, MAX(length - 1, 0));
    if (!page->table || ABS(lines) > 1)
        page->top = (unsigned)CLAMP(page->top + lines, 0, length);
    return true;
}

static void search(struct browser *browser, struct page *page, int step)
{
    if (!page->type->find(page, step) && !browser->is_typing)
        browser_say(browser, page->search->len ? "Not found" : "Press / to search");
}

static void type_key(struct browser *browser, struct page *page, gunichar key)
{
    GString *text = page->search;

    if (key == '\n') {
        browser->is_typing = false;
    } else if (key == PRESS_ESCAPE || (key == PRESS_BACKSPACE && text->len == 0)) {
        browser->is_typing = false;
        g_string_truncate(text, 0);
    } else if (key == PRESS_BACKSPACE) {
        g_string_truncate(text, (size_t)(g_utf8_prev_char(text->str + text->len) - text->str));
    } else if (key == CONTROL('U')) {
        g_string_truncate(text, 0);
    } else if (key >= PRESS_UP) {
        browser->is_typing = !move(page, key);
        return;
    } else if (g_unichar_isprint(key) && text->len < MOST_SEARCH_BYTES) {
        g_string_append_unichar(text, key);
    }
    /* Only a table follows each letter. A tree would unfold for the first few. */
    const bool is_filter = browser->opened->len == 0 && SUBJECTS[MAX(browser->tab, 0)].view;
    if (is_filter ? key != '\n' : !browser->is_typing)
        search(browser, page, 0);
}

/* Returns NULL, after saying why if there is a reason, if the key opens no page. */
static struct page *page_for(struct browser *browser, const struct page *page, gunichar key)
{
    const struct subject *subject = browser->opened->len ? NULL : &SUBJECTS[MAX(browser->tab, 0)];
    const struct table_row *row = page_selected_row(page);
    const bool enters = row && (key == '\n' || key == PRESS_RIGHT);

    if (key == '?' || key == 'h')
        return g_str_equal(page->title, "Keys") ? NULL : text_page_of_help();
    if (!enters && key != 'u' && key != 'd' && key != 't' && key != 'a')
        return NULL;
    const char *function = page_function(page, &browser->source);
    if (row && subject && subject->stacks_view && (enters || key == 't'))
        return text_page_of_row_stacks(subject, page->table, row, function);
    if (!function) {
        browser_say(browser, "No function is selected");
        return NULL;
    }
    if (key == 't' || key == 'a')
        return (key == 't' ? text_page_of_function_stacks : text_page_of_source)(function);
    const bool is_tree = page->table && (!subject || !subject->view);
    return tree_page_new(function, key != 'd',
                         is_tree ? tree_page_has_samples(page) : browser->tab == SUBJECT_SAMPLES);
}

static bool switch_tab(struct browser *browser, gunichar key)
{
    const int count = tab_count(browser), tab = MAX(browser->tab, 0);

    if (key >= '1' && key < '1' + (gunichar)count)
        browser->tab = (int)key - '1';
    else if (key == '\t' || key == PRESS_BACK_TAB)
        browser->tab = (tab + (key == '\t' ? 1 : count - 1)) % count;
    else
        return false;
    g_ptr_array_set_size(browser->opened, 0);
    return true;
}

enum browser_request browser_press(struct browser *browser, gunichar key)
{
    struct page *page = visible_page(browser);
    GPtrArray *opened = browser->opened;

    browser_say(browser, NULL);
    if (browser->is_typing) {
        type_key(browser, page, key);
    } else if (key == 'Q' || (key == 'q' && opened->len == 0)) {
        return BROWSER_QUIT;
    } else if ((key == 'p' || key == 'S') && !browser->source.path) {
        return key == 'p' ? BROWSER_PAUSE : BROWSER_SNAPSHOT;
    } else if (move(page, key) || switch_tab(browser, key) ||
               page->type->press(page, &browser->source, key)) {
        return BROWSER_NOTHING;
    } else if (key == '/' || (key == PRESS_ESCAPE && page->search->len > 0)) {
        browser->is_typing = key == '/';
        g_string_truncate(page->search, 0);
        search(browser, page, 0);
    } else if (key == 'n' || key == 'N') {
        search(browser, page, key == 'n' ? 1 : -1);
    } else if (key == 'q' || key == PRESS_ESCAPE || key == PRESS_LEFT || key == PRESS_BACKSPACE) {
        g_ptr_array_set_size(opened, MAX((int)opened->len - 1, 0));
    } else if ((page = page_for(browser, page, key))) {
        page->height = visible_page(browser)->height;
        g_ptr_array_add(opened, page);
    }
    return BROWSER_NOTHING;
}

/* Prints a line with a text at each end. If both do not fit, the left one is cut. */
static void print_ends(FILE *stream, enum cli_style left_style, const char *left,
                       enum cli_style right_style, const char *right)
{
    const unsigned width = cli_terminal_width(stream), right_width = text_width(right);
    const unsigned room = width - MIN(width, right_width + GAP);
    g_autoptr(GString) line = g_string_new(cli_style(stream, left_style));
    const unsigned used = room > 1 ? text_append_fitted(line, left, room) : 0;

    g_string_append_printf(line, "%s%*s%s", cli_style(stream, CLI_PLAIN),
                           (int)(width - MIN(width, used + right_width)), "",
                           cli_style(stream, right_style));
    cli_append_printable(line, right, strlen(right));
    fprintf(stream, "%s\n", line->str);
}

static void print_headline(const struct browser *browser, FILE *stream)
{
    const struct page_source *source = &browser->source;
    const char *command = source->profile->run.command;
    g_autofree char *figures =
        (source->path ? headline_of_trace : headline_of_interval)(source->profile);
    g_autofree char *right =
        browser->status ? g_strdup_printf("[%s]  %s", browser->status, figures) : g_strdup(figures);
    bool has_losses = false;

    for (unsigned i = 0; i < source->profile->notes->len; i++)
        has_losses |= PROFILE_ROW(source->profile->notes, note, i)->lost > 0;
    g_autofree char *left = g_strconcat(has_losses ? "[losses: see Summary] " : "",
                                        command ? command : source->path, NULL);
    print_ends(stream, has_losses ? CLI_YELLOW : CLI_BOLD, left,
               browser->status ? CLI_YELLOW : CLI_PLAIN, g_strchomp(right));
}

static void print_tabs(const struct browser *browser, const struct page *page, FILE *stream)
{
    if (browser->opened->len > 0) {
        g_autoptr(GString) title = g_string_new(NULL);
        const char *tab = SUBJECTS[MAX(browser->tab, 0)].title;
        const char *more = browser->opened->len > 1 ? " > … > " : " > ";
        const unsigned taken = text_width(tab) + text_width(more) + GAP;
        const char *name = page->function ? strstr(page->title, page->function) : NULL;
        const size_t lead = name ? (size_t)(name - page->title) : 0;
        cli_append_printable(title, page->title, lead);
        text_append_fitted(title, page->title + lead,
                           MAX(cli_terminal_width(stream), taken + (unsigned)lead + GAP) - taken -
                               (unsigned)lead);
        fprintf(stream, "%s%s%s %s \n", tab, more, cli_style(stream, CLI_REVERSE), title->str);
        return;
    }
    for (int id = 0; id < tab_count(browser); id++)
        fprintf(stream, "%s %d %s ",
                cli_style(stream, id == browser->tab ? CLI_REVERSE : CLI_PLAIN), id + 1,
                SUBJECTS[id].title);
    fputc('\n', stream);
}

/* Prints the rows or lines that are in view. Returns the selected one's place among them, or -1. */
static int print_page(struct page *page, unsigned height, FILE *stream)
{
    const unsigned length = page_length(page);

    if (!page->table || length == 0) {
        page->height = height;
        page->top = page->table ? 0 : MIN(page->top, length - MIN(length, height));
        text_page_print(page, stream);
        return !page->table && page->cursor - page->top < height ? (int)(page->cursor - page->top)
                                                                 : -1;
    }
    page->height = MAX(height, 2) - 1;
    page->cursor = MIN(page->cursor, length - 1);
    page->top = MIN(page->top, MIN(page->cursor, length - MIN(length, page->height)));
    page->top = MAX(page->top, page->cursor + 1 - MIN(page->cursor + 1, page->height));
    if (!page->widths)
        page->widths = g_new0(unsigned, page->table->column_count);
    table_print_window(page->table, (struct table_window){page->top, page->height, page->widths},
                       stream);
    return (int)(page->cursor - page->top) + 1;
}

/* The selected row's name, which its column may have cut short, and its source. */
static void print_details(const struct page *page, FILE *stream)
{
    const struct table_row *row = page_selected_row(page);
    const unsigned length = page_length(page);
    g_autoptr(GString) left = g_string_new(NULL), right = g_string_new(NULL);

    if (row) {
        const int source = table_find_column(page->table, "source");
        const int target = table_find_column(page->table, "target");
        table_cell_text(left, page->table, row, target >= 0 ? (unsigned)target : 0, false);
        if (source >= 0)
            table_cell_text(right, page->table, row, (unsigned)source, true);
    }
    if (page->search->len > 0)
        g_string_append_printf(right, "  /%s", page->search->str);
    if (length > 0)
        g_string_append_printf(
            right, "  %s/%s",
            count_text(row ? page->cursor + 1 : MIN(page->top + page->height, length)).text,
            count_text(length).text);
    print_ends(stream, CLI_PLAIN, left->str, CLI_DIM, g_strchug(right->str));
}

/* Each hint is a key, a space and some words. A narrow screen drops the page's last ones. */
static void print_hints(const struct browser *browser, const struct page *page, FILE *stream)
{
    g_autofree char *last = g_strconcat(browser->source.path ? "" : "S snapshot  ", "? help  q ",
                                        browser->opened->len ? "back" : "quit", NULL);
    g_autoptr(GString) all = g_string_new(page->type->hints);

    for (const char *gap; text_width(all->str) + GAP + strlen(last) > cli_terminal_width(stream) &&
                          (gap = g_strrstr(all->str, "  "));)
        g_string_truncate(all, (size_t)(gap - all->str));
    g_string_append_printf(all, "  %s", last);
    g_auto(GStrv) hints = g_strsplit(all->str, "  ", -1);
    for (char **hint = hints; *hint; hint++) {
        const int key_length = (int)strcspn(*hint, " ");
        fprintf(stream, "%s%s%.*s%s%s%s", hint == hints ? "" : "  ", cli_style(stream, CLI_BOLD),
                key_length, *hint, cli_style(stream, CLI_PLAIN), cli_style(stream, CLI_DIM),
                *hint + key_length);
    }
    fputc('\n', stream);
}

static void print_last_line(const struct browser *browser, const struct page *page, FILE *stream)
{
    if (browser->is_typing) {
        g_autofree char *printable = cli_printable(page->search->str);
        fprintf(stream, "%s: %s\n", page->type->prompt, printable);
    } else if (browser->message) {
        print_ends(stream, CLI_YELLOW, browser->message, CLI_PLAIN, "");
    } else {
        print_hints(browser, page, stream);
    }
}

/* Moves the lines of the open capture to `lines`, and pads or cuts those to `count`. */
static void take_lines(GPtrArray *lines, unsigned count)
{
    g_autofree char **taken = cli_capture_end();

    for (char **line = taken; *line; line++)
        g_ptr_array_add(lines, *line);
    while (lines->len < count)
        g_ptr_array_add(lines, g_strdup(""));
    g_ptr_array_set_size(lines, (int)count);
}

struct screen_lines browser_draw(struct browser *browser, unsigned width, unsigned height)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    height = MAX(height, LINES_ABOVE + 1 + LINES_BELOW);
    if (width != browser->source.width)
        clear_pages(browser);
    browser->source.width = width;
    struct page *page = visible_page(browser);

    FILE *stream = cli_capture_begin(width);
    print_headline(browser, stream);
    print_tabs(browser, page, stream);
    const int selected = print_page(page, height - LINES_ABOVE - LINES_BELOW, stream);
    take_lines(lines, height - LINES_BELOW);

    stream = cli_capture_begin(width);
    print_details(page, stream);
    print_last_line(browser, page, stream);
    take_lines(lines, height);
    g_ptr_array_add(lines, NULL);
    return (struct screen_lines){(char **)g_ptr_array_free(lines, FALSE),
                                 selected < 0 ? -1 : selected + LINES_ABOVE, browser->is_typing};
}
