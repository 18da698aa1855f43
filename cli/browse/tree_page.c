#include "cli/browse/tree_page.h"

#include "base/hash.h"
#include "cli/browse/subjects.h"
#include "cli/tree/tree_table.h"
#include "support/format_number.h"

enum { CALLER_LEVELS = 64 };

enum folding { FOLD_COLD, FOLD_ALL, FOLD_NONE };

/* Choices are kept by a hash of the node's path, which is the same in the next profile. */
struct tree_page {
    struct page page;
    bool of_callers, wants_samples;
    enum folding folding;
    GHashTable *exceptions; /* whether the node is unfolded, by path */
    uint64_t selected;      /* the path to select again, or 0 */

    struct page_source *source;
    bool of_samples;
    GArray *tree;
    uint64_t *paths; /* by node */
};

static uint32_t index_of(const struct tree_page *self, const struct table_row *row)
{
    return (uint32_t)((const struct call_tree_node *)row->subject - call_tree_node(self->tree, 0));
}

static uint32_t selected_node(const struct tree_page *self)
{
    const struct table_row *row = page_selected_row(&self->page);

    return row ? index_of(self, row) : 0;
}

/* At first the hot paths are unfolded. A function's page is for comparing its callers or callees,
 * so there a branch must have nearly all of the time to push the others down. */
static bool is_hot(const struct tree_page *self, const struct call_tree_node *node)
{
    enum { ROOT_PERCENT = 5, BRANCH_PERCENT = 40, SOLE_PERCENT = 90 };
    const struct call_tree_node *parent = call_tree_node(self->tree, node->parent);
    /* Correcting the time of a tiny function may leave nothing to compare. */
    const double share = parent->total ? percent_of(node->total, parent->total)
                                       : percent_of(node->raw_total, parent->raw_total);

    if (self->page.function && node->depth == 1)
        return true;
    if (!self->of_callers && percent_of(node->self, node->total) > (double)SOLE_PERCENT)
        return false;
    if (node->depth == 1)
        return share >= (double)ROOT_PERCENT;
    return share >= (self->page.function ? SOLE_PERCENT : BRANCH_PERCENT);
}

static bool is_unfolded(const struct tree_page *self, uint32_t index)
{
    void *exception;

    if (index == 0)
        return true;
    if (g_hash_table_lookup_extended(self->exceptions, GSIZE_TO_POINTER(self->paths[index]), NULL,
                                     &exception))
        return exception;
    return self->folding == FOLD_COLD ? is_hot(self, call_tree_node(self->tree, index))
                                      : self->folding == FOLD_NONE;
}

static void set_unfolded(struct tree_page *self, uint32_t index, bool unfolded)
{
    g_hash_table_insert(self->exceptions, GSIZE_TO_POINTER(self->paths[index]),
                        GINT_TO_POINTER(unfolded));
}

/* Selects the node, or else the nearest above it that is shown. */
static void lay_out(struct tree_page *self, uint32_t selected)
{
    struct page *page = &self->page;
    g_autofree bool *shown = g_new0(bool, self->tree->len);

    shown[0] = true;
    for (uint32_t i = 1; i < self->tree->len; i++) {
        const uint32_t parent = call_tree_node(self->tree, i)->parent;
        shown[i] = shown[parent] && is_unfolded(self, parent);
    }
    g_clear_pointer(&page->table, table_free);
    page->table = tree_tabulate(self->tree, shown, self->of_samples, true);
    tree_choose_columns(page->table, self->source->profile, self->of_samples, self->of_callers);
    table_hide_raw(page->table);
    if (!self->source->path)
        show_as_rate(page->table, "calls", "calls/s", self->source->profile);
    while (!shown[selected])
        selected = call_tree_node(self->tree, selected)->parent;
    for (unsigned i = 0; i < page_length(page); i++)
        if (table_row(page->table, i)->subject == call_tree_node(self->tree, selected))
            page->cursor = i;
}

static GArray *grow_tree(const struct tree_page *self, bool of_samples)
{
    const struct profile *profile = self->source->profile;
    g_autofree bool *chosen =
        self->page.function ? page_source_choose(self->source, of_samples, self->page.function)
                            : NULL;

    if (self->of_callers)
        return of_samples ? call_tree_of_sampled_callers(profile, chosen, CALLER_LEVELS)
                          : call_tree_of_callers(profile, chosen, CALLER_LEVELS);
    return of_samples ? call_tree_of_samples(profile, chosen) : call_tree_of_calls(profile, chosen);
}

static void build(struct page *page, struct page_source *source)
{
    struct tree_page *self = (struct tree_page *)page;
    uint32_t selected = 0;

    self->source = source;
    self->tree = grow_tree(self, self->of_samples = self->wants_samples);
    if (self->tree->len == 1) {
        g_array_unref(self->tree);
        self->tree = grow_tree(self, self->of_samples = !self->wants_samples);
    }
    self->paths = g_new0(uint64_t, self->tree->len);
    for (uint32_t i = 1; i < self->tree->len; i++) {
        const struct call_tree_node *node = call_tree_node(self->tree, i);
        self->paths[i] = hash_mix(self->paths[node->parent] + g_str_hash(node->label));
        if (self->paths[i] == self->selected)
            selected = i;
    }
    lay_out(self, selected);
    page_explain(page, source,
                 page->function   ? "It has no calls and no samples. Press t for its stacks of "
                                    "waits and allocations."
                 : source->caveat ? source->caveat
                                  : "There are no calls and no samples.");
}

static void clear(struct page *page)
{
    struct tree_page *self = (struct tree_page *)page;

    self->selected = page->cursor ? self->paths[selected_node(self)] : 0;
    g_clear_pointer(&page->table, table_free);
    g_array_unref(self->tree);
    g_free(self->paths);
}

static void destroy(struct page *page)
{
    g_hash_table_unref(((struct tree_page *)page)->exceptions);
}

static void unfold_all_below(struct tree_page *self, uint32_t top)
{
    const uint32_t end = call_tree_next(self->tree, top, true);

    for (uint32_t i = top; i != end; i = call_tree_next(self->tree, i, false))
        set_unfolded(self, i, true);
}

static bool press(struct page *page, struct page_source *source, gunichar key)
{
    struct tree_page *self = (struct tree_page *)page;
    uint32_t index = selected_node(self);
    const struct call_tree_node *node = call_tree_node(self->tree, index);

    switch (key) {
    case '\n':
    case '+':
        set_unfolded(self, index, !is_unfolded(self, index));
        break;
    case PRESS_RIGHT:
        index = is_unfolded(self, index) && node->first_child ? node->first_child : index;
        set_unfolded(self, index, true);
        break;
    case '-':
    case 'c':
        if (node->depth > 1 && (!node->first_child || !is_unfolded(self, index)))
            index = node->parent;
        set_unfolded(self, index, false);
        break;
    case 'e':
        unfold_all_below(self, index);
        break;
    case 'E':
    case 'C':
        self->folding = key == 'E' ? FOLD_NONE : FOLD_ALL;
        g_hash_table_remove_all(self->exceptions);
        break;
    case 'm':
        self->wants_samples = !self->of_samples;
        page_clear(page);
        page->cursor = 0;
        page_build(page, source);
        return true;
    default:
        return false;
    }
    lay_out(self, index);
    return true;
}

/* Folded nodes are searched too. */
static bool find(struct page *page, int step)
{
    struct tree_page *self = (struct tree_page *)page;
    const uint32_t start = selected_node(self);
    uint32_t before = 0, after = 0, first = 0, last = 0;
    bool is_past = false;

    if (page->search->len == 0)
        return true;
    for (uint32_t i = 0; (i = call_tree_next(self->tree, i, false)); is_past |= i == start) {
        if (!page_matches(page, call_tree_node(self->tree, i)->name))
            continue;
        first = first ? first : i;
        last = i;
        if (!after && (is_past || (i == start && step == 0)))
            after = i;
        if (!is_past && i != start)
            before = i;
    }
    const uint32_t found = step < 0 ? before ? before : last : after ? after : first;
    for (uint32_t i = found; (i = call_tree_node(self->tree, i)->parent);)
        set_unfolded(self, i, true);
    lay_out(self, found ? found : start);
    return found;
}

static const char *function_of(struct page_source *source, const struct table_row *row)
{
    (void)source;
    return ((const struct call_tree_node *)row->subject)->label;
}

static const struct page_type TREE_PAGE = {
    build,
    clear,
    destroy,
    press,
    find,
    function_of,
    "Enter fold  u callers  d callees  a source  / search  m measure",
    "Search"};

struct page *tree_page_new(const char *function, bool of_callers, bool of_samples)
{
    char *title = function ? g_strconcat(of_callers ? "Callers of " : "Callees of ", function, NULL)
                           : g_strdup(SUBJECTS[SUBJECT_TREE].title);
    struct tree_page *self = page_new(sizeof *self, &TREE_PAGE, title, function);

    self->of_callers = of_callers;
    self->wants_samples = of_samples;
    self->exceptions = g_hash_table_new(NULL, NULL);
    return &self->page;
}

bool tree_page_has_samples(const struct page *page)
{
    return ((const struct tree_page *)page)->of_samples;
}
