/* A page is what fills the middle of the screen: a table, a tree or a text. It keeps the user's
 * place and choices. Its contents borrow from the profile, so they are built when the page is first
 * shown, and cleared when `top` gets the next profile. */
#ifndef CLI_BROWSE_PAGE_H
#define CLI_BROWSE_PAGE_H

#include "analysis/views/function_names.h"
#include "cli/report/report.h"

/* Any other key is a Unicode character. */
enum {
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
    PRESS_BACKSPACE,
    PRESS_ESCAPE = 27,
};

/* What all pages are built from. */
struct page_source {
    struct profile *profile;
    struct function_names *names; /* NULL until a label is needed */
    const char *path;             /* of the trace; NULL for `top` */
    char **source_folders;
    const char *caveat; /* why `top` lacks some figures, or NULL */
    unsigned width;
};

struct page;

struct page_type {
    void (*build)(struct page *page, struct page_source *source);
    void (*clear)(struct page *page);

    /* The rest may be NULL. */
    void (*destroy)(struct page *page); /* frees the choices */
    /* Returns false for a key that it has no use for. */
    bool (*press)(struct page *page, struct page_source *source, gunichar key);
    /* Applies `search`. With a `step` of 1 or -1 it looks beyond the selected line; with 0 the text
     * has just changed. Returns false if nothing matches. */
    bool (*find)(struct page *page, int step);
    /* The label of the row's function, or NULL. */
    const char *(*function_of)(struct page_source *source, const struct table_row *row);
    const char *hints;
    const char *prompt; /* for `search` */
};

struct page {
    const struct page_type *type;
    char *title;
    char *function; /* the label of the one that the whole page is about, or NULL */
    GString *search;
    unsigned top, cursor; /* the first line that is shown, and the selected one */
    unsigned height;      /* how many lines were shown last */

    bool is_built;
    struct table *table; /* NULL for a text */
    unsigned *widths;    /* see struct table_window; it outlives the contents */
    char **lines;        /* of a text, with styles; or why a table has no rows */
    unsigned line_count;
};

/* Allocates `size` zeroed bytes that start with a struct page. Takes `title`, and copies
 * `function`. */
void *page_new(size_t size, const struct page_type *type, char *title, const char *function);
void page_free(void *page);

/* Each does nothing if the page is in that state already. */
void page_build(struct page *page, struct page_source *source);
void page_clear(struct page *page);

/* The rows of its table, or else its lines. */
unsigned page_length(const struct page *page);

/* Returns NULL if there is none. */
const struct table_row *page_selected_row(const struct page *page);

/* The label of the selected row's function, or else of the page's, or else NULL. */
const char *page_function(const struct page *page, struct page_source *source);

/* Sets the page's lines to those of the capture that is open, and closes that. */
void page_take_lines(struct page *page);

/* Sets them to one paragraph. */
void page_explain(struct page *page, const struct page_source *source, const char *text);

/* Whether the search occurs in the text. Letter case counts only if the search has a capital. */
bool page_matches(const struct page *page, const char *text);

struct report page_source_report(const struct page_source *source, FILE *stream);

/* Returns the label of a symbol that is part of a function or a frame of the profile. */
const char *page_source_label(struct page_source *source, const struct profile_symbol *symbol);

/* Returns a flag for each of the profile's frames, or else its functions, that says whether it has
 * this label. The caller frees it. */
bool *page_source_choose(struct page_source *source, bool of_frames, const char *label);

#endif
