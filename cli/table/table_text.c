/* Prints a table as text. On a narrow terminal, columns are dropped first, and then texts are
 * shortened. */
#include "cli/table/table.h"
#include "cli/term/text.h"
#include "support/format_number.h"
#include "support/patterns.h"

enum {
    GAP = 2,
    COMFORTABLE_TEXT_WIDTH = 30, /* texts are cut to this before any column is dropped */
    SCREEN_TEXT_WIDTH = 40,      /* the same on a screen, where sorting brings a column back */
    MIN_TEXT_WIDTH = 8,
    OUTLINED_NAME_WIDTH = 20, /* a tree's lines leave this much for a name */
    PADDED_TEXT_WIDTH = 48,   /* without a terminal, longer texts are whole but not aligned */
};

struct column_slot {
    const struct column *column;
    unsigned index, width;
};

static unsigned tag_width(const struct column_slot *slot, const struct table_row *row)
{
    bool names_row = slot->index == 0 || !slot->column->key;
    return names_row && row->tag ? (unsigned)strlen(row->tag) + 3 : 0;
}

static int leftmost_first(gconstpointer a, gconstpointer b)
{
    return (int)((const struct column_slot *)a)->column->place -
           (int)((const struct column_slot *)b)->column->place;
}

/* A column with nothing in it gets no slot. */
static GArray *measure(const struct table *table, struct table_window window)
{
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(struct column_slot));
    g_autoptr(GString) cell = g_string_new(NULL);
    for (unsigned i = 0; i < table->column_count; i++) {
        struct column_slot slot = {&table->columns[i], i, window.widths ? window.widths[i] : 0};
        if (!slot.column->place)
            continue;
        for (unsigned r = window.first; r < window.first + window.count; r++) {
            table_cell_text(cell, table, table_row(table, r), i, true);
            unsigned width = text_width(cell->str) + tag_width(&slot, table_row(table, r));
            slot.width = MAX(slot.width, width);
        }
        if (window.widths)
            window.widths[i] = slot.width;
        if (slot.width > 0) {
            slot.width = MAX(slot.width, text_width(slot.column->heading));
            g_array_append_val(slots, slot);
        }
    }
    g_array_sort(slots, leftmost_first);
    return slots;
}

static struct column_slot *slot_at(const GArray *slots, unsigned index)
{
    return &g_array_index(slots, struct column_slot, index);
}

static unsigned limited(const struct column_slot *slot, unsigned text_limit)
{
    return column_is_text(slot->column) ? MIN(slot->width, text_limit) : slot->width;
}

static unsigned line_width(const GArray *slots, unsigned text_limit)
{
    unsigned width = 0;
    for (unsigned i = 0; i < slots->len; i++)
        width += limited(slot_at(slots, i), text_limit) + (i ? GAP : 0);
    return width;
}

static bool drop_column(GArray *slots)
{
    unsigned first_to_drop = 0;
    for (unsigned i = 1; i < slots->len; i++)
        if (slot_at(slots, i)->column->drop_order >
            slot_at(slots, first_to_drop)->column->drop_order)
            first_to_drop = i;
    return slot_at(slots, first_to_drop)->column->drop_order &&
           g_array_remove_index(slots, first_to_drop);
}

static void fit(GArray *slots, unsigned terminal_width, unsigned comfortable_width)
{
    unsigned text_limit = terminal_width ? terminal_width : PADDED_TEXT_WIDTH;
    if (terminal_width) {
        while (line_width(slots, comfortable_width) > terminal_width && drop_column(slots))
            ;
        while (line_width(slots, text_limit) > terminal_width && text_limit > MIN_TEXT_WIDTH)
            text_limit--;
    }
    for (unsigned i = 0; i < slots->len; i++)
        slot_at(slots, i)->width = limited(slot_at(slots, i), text_limit);
}

static enum cli_style style_of(const struct column_slot *slot, const struct table_row *row)
{
    if (!row)
        return CLI_BOLD;
    if (slot->column->type == COLUMN_CHANGE && row->cells[slot->index].real != 0)
        return row->cells[slot->index].real > 0 ? CLI_RED : CLI_GREEN;
    if (slot->column->type == COLUMN_PATH || column_is_raw(slot->column))
        return CLI_DIM;
    return slot->index == 0 ? CLI_CYAN : CLI_PLAIN;
}

/* Drops leading folders from the path until it fits. The caller frees the result. */
static char *path_tail(const char *path, unsigned room)
{
    if (text_width(path) <= room)
        return g_strdup(path);
    for (const char *slash; text_width(path) >= room && (slash = strchr(path + 1, '/'));)
        path = slash;
    return g_strconcat(*path == '/' ? "…" : "", path, NULL);
}

/* Appends the lines of a tree that `*text` starts with, and steps over them, so that shortening the
 * name cannot remove them. Of a deep tree only the inner ones are kept. Returns the columns used.
 */
static unsigned append_outline(GString *line, const char **text, unsigned room)
{
    static const char *const PARTS[] = {" ", "│", "├", "└", "─", "+", NULL};
    const char *start = *text;
    unsigned width = 0;

    for (; text_starts_with_any(PARTS, *text); width++)
        *text = g_utf8_next_char(*text);
    const unsigned most = room - MIN(room, MIN(text_width(*text), OUTLINED_NAME_WIDTH));
    const unsigned used = MIN(width, most);
    if (used < width && used > 0)
        g_string_append(line, "…");
    start = used < width ? g_utf8_offset_to_pointer(start, MIN(width - used + 1, width)) : start;
    g_string_append_len(line, start, *text - start);
    return used;
}

/* Returns the padding needed to fill the column. A NULL row is the heading. */
static unsigned append_cell(GString *line, const char *text, const struct column_slot *slot,
                            const struct table_row *row, FILE *stream, bool may_cut)
{
    unsigned tag_columns = row ? tag_width(slot, row) : 0;
    unsigned room = may_cut ? slot->width - MIN(tag_columns, slot->width - 1) : G_MAXUINT;
    enum cli_style style = style_of(slot, row);
    if (style != CLI_PLAIN)
        g_string_append(line, cli_style(stream, style));
    g_autofree char *tail = slot->column->type == COLUMN_FULL_PATH ? path_tail(text, room) : NULL;
    unsigned used = slot->column->key || tail || !may_cut ? 0 : append_outline(line, &text, room);
    used += tag_columns + (slot->column->type == COLUMN_VALUES
                               ? text_append_cut(line, text, room - used)
                               : text_append_fitted(line, tail ? tail : text, room - used));
    if (tag_columns)
        g_string_append_printf(line, " %s[%s]", cli_style(stream, CLI_YELLOW), row->tag);
    if (style != CLI_PLAIN || tag_columns)
        g_string_append(line, cli_style(stream, CLI_PLAIN));
    return slot->width - MIN(used, slot->width);
}

static void print_row(const struct table *table, const struct table_row *row, const GArray *slots,
                      FILE *stream, bool may_cut)
{
    g_autoptr(GString) line = g_string_new(NULL), cell = g_string_new(NULL);
    unsigned padding = 0;
    for (unsigned i = 0; i < slots->len; i++, padding += GAP) {
        const struct column_slot *slot = slot_at(slots, i);
        if (row)
            table_cell_text(cell, table, row, slot->index, true);
        const char *text = row ? cell->str : slot->column->heading;
        bool is_text = column_is_text(slot->column);
        if (!*text) {
            padding += slot->width;
            continue;
        }
        padding += is_text ? 0 : slot->width - text_width(text);
        g_string_append_printf(line, "%*s", (int)padding, "");
        unsigned owed = append_cell(line, text, slot, row, stream, may_cut);
        padding = is_text ? owed : 0;
    }
    fprintf(stream, "%s\n", line->str);
}

void table_print_window(const struct table *table, struct table_window window, FILE *stream)
{
    window.count = MIN(window.count, table->rows->len - MIN(window.first, table->rows->len));
    g_autoptr(GArray) slots = measure(table, window);
    if (slots->len == 0)
        return;
    unsigned terminal_width = cli_terminal_width(stream);
    fit(slots, terminal_width, window.widths ? SCREEN_TEXT_WIDTH : COMFORTABLE_TEXT_WIDTH);
    print_row(table, NULL, slots, stream, terminal_width > 0);
    for (unsigned i = window.first; i < window.first + window.count && !ferror(stream); i++)
        print_row(table, table_row(table, i), slots, stream, terminal_width > 0);
}

void table_print_text(const struct table *table, FILE *stream)
{
    table_print_window(table, (struct table_window){0, table->rows->len}, stream);
    if (table->rows->len > 0)
        table_print_left_out(table, stream);
}

void table_print_left_out(const struct table *table, FILE *stream)
{
    if (table->rows_left_out)
        text_paragraph(stream, CLI_DIM, NULL, "… and %s more; --top 0 lists all",
                       count_text(table->rows_left_out).text);
}
