#include "cli/table/table.h"

#include <inttypes.h>
#include <math.h>

#include "cli/common/command.h"
#include "support/format_number.h"

static void row_free(void *pointer)
{
    struct table_row *row = pointer;
    if (row)
        g_slist_free(row->members);
    g_free(row);
}

struct table *table_new(const struct column *columns, unsigned count)
{
    struct table *table = g_new(struct table, 1);
    *table = (struct table){
        .columns = g_memdup2(columns, count * sizeof *columns),
        .column_count = count,
        .rows = g_ptr_array_new_with_free_func(row_free),
        .groups = g_hash_table_new(NULL, NULL),
        .strings = g_string_chunk_new(4096),
    };
    return table;
}

void table_free(struct table *table)
{
    g_free(table->columns);
    g_ptr_array_unref(table->rows);
    g_hash_table_unref(table->groups);
    g_string_chunk_free(table->strings);
    g_free(table);
}

struct table_row *table_add(struct table *table, const union cell *cells)
{
    size_t size = table->column_count * sizeof *cells;
    struct table_row *row = g_malloc0(sizeof *row + size);
    if (cells)
        memcpy(row->cells, cells, size);
    g_ptr_array_add(table->rows, row);
    return row;
}

struct table_row *table_group(struct table *table, const void *key, const char *name)
{
    struct table_row *row = g_hash_table_lookup(table->groups, key);
    if (!row) {
        row = table_add(table, NULL);
        row->cells[0].text = name;
        g_hash_table_insert(table->groups, (gpointer)key, row);
    }
    return row;
}

void table_row_add_member(struct table_row *row, const void *member)
{
    if (member)
        row->members = g_slist_prepend(row->members, (gpointer)member);
}

const char *table_printf(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(table->strings, text);
}

/* A column of bytes may have another heading for some traces. The start of its key always works. */
static bool is_renamed(const struct column *column, const char *name)
{
    return g_str_has_prefix(column->key, name) && strcmp(column->key + strlen(name), "_bytes") == 0;
}

int table_parse_column(const struct table *table, const char *flag, const char *name)
{
    g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 0; i < (int)table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (column->key && (strcmp(column->key, name) == 0 || is_renamed(column, name)))
            return i;
        if (column->heading) {
            g_array_append_val(columns, i);
            g_ptr_array_add(choices, g_strdelimit(g_strdup(column->heading), " ", '-'));
        }
    }
    g_ptr_array_add(choices, NULL);
    int choice = cli_parse_choice(flag, name, (const char *const *)choices->pdata);
    return choice < 0 ? -1 : g_array_index(columns, int, choice);
}

int table_find_column(const struct table *table, const char *key)
{
    for (unsigned i = 0; i < table->column_count; i++)
        if (g_strcmp0(table->columns[i].key, key) == 0)
            return (int)i;
    return -1;
}

void table_hide_raw(struct table *table)
{
    for (unsigned i = 0; i < table->column_count; i++)
        if (column_is_raw(&table->columns[i]))
            table->columns[i].place = 0;
}

struct order {
    unsigned column;
    enum column_type type;
};

static int compare_rows(gconstpointer left, gconstpointer right, gpointer context)
{
    const struct order *order = context;
    union cell a = (*(struct table_row *const *)left)->cells[order->column];
    union cell b = (*(struct table_row *const *)right)->cells[order->column];
    switch (order->type) {
    case COLUMN_TEXT:
    case COLUMN_PATH:
    case COLUMN_FULL_PATH:
        return g_strcmp0(a.text, b.text);
    case COLUMN_PERCENT:
    case COLUMN_CHANGE:
        return (a.real < b.real) - (a.real > b.real);
    case COLUMN_GROWTH:
        return ((int64_t)a.number < (int64_t)b.number) - ((int64_t)a.number > (int64_t)b.number);
    case COLUMN_ID:
        return (a.number > b.number) - (a.number < b.number);
    default:
        return (a.number < b.number) - (a.number > b.number);
    }
}

void table_sort(struct table *table, unsigned column)
{
    struct order order = {column, table->columns[column].type};
    g_ptr_array_sort_with_data(table->rows, compare_rows, &order);
}

void table_keep_if(struct table *table,
                   bool (*keeps)(const struct table_row *, const void *context),
                   const void *context)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < table->rows->len; i++) {
        struct table_row *row = g_steal_pointer(&table->rows->pdata[i]);
        if (keeps(row, context))
            table->rows->pdata[kept++] = row;
        else
            row_free(row);
    }
    g_ptr_array_set_size(table->rows, (gint)kept);
}

struct table *table_select(const struct table *table, unsigned column, const char *text)
{
    struct table *part = table_new(table->columns, table->column_count);
    part->name_column = table->name_column;
    part->expand = table->expand;
    part->context = table->context;
    for (unsigned i = 0; i < table->rows->len; i++) {
        const struct table_row *row = table_row(table, i);
        if (row->cells[column].text != text)
            continue;
        struct table_row *copy = table_add(part, row->cells);
        copy->subject = row->subject;
        copy->tag = row->tag;
    }
    return part;
}

void table_keep_first(struct table *table, unsigned count)
{
    if (count == 0 || count >= table->rows->len)
        return;
    table->rows_left_out += table->rows->len - count;
    g_ptr_array_set_size(table->rows, (gint)count);
}

int table_parse_format(const char *name)
{
    static const char *const formats[] = {"text", "csv", "json", NULL};
    return name ? cli_parse_choice("--format", name, formats) : TABLE_TEXT;
}

static void append_real(GString *text, double value, bool is_change, bool for_people)
{
    if (!isfinite(value)) {
        g_string_append(text, for_people ? "new" : "");
        return;
    }
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, for_people ? "%.1f" : "%.3f", value);
    g_string_append_printf(text, "%s%s%s", for_people && is_change && value > 0 ? "+" : "", digits,
                           for_people ? "%" : "");
}

static void append_number(GString *text, uint64_t value, enum column_type type, bool for_people)
{
    if (!for_people || type == COLUMN_ID)
        g_string_append_printf(text, "%" PRIu64, value);
    else if (type == COLUMN_COUNT)
        g_string_append(text, count_text(value).text);
    else if (value == 0)
        g_string_append_c(text, '0');
    else if (type == COLUMN_GROWTH)
        g_string_append(text, growth_text((int64_t)value).text);
    else
        g_string_append(text, (type == COLUMN_BYTES ? bytes_text : duration_text)(value).text);
}

void table_cell_text(GString *text, const struct table *table, const struct table_row *row,
                     unsigned column, bool for_people)
{
    union cell cell = row->cells[column];
    enum column_type type = table->columns[column].type;
    g_string_truncate(text, 0);
    if (type < COLUMN_LAZY) {
        const char *slash =
            type == COLUMN_PATH && for_people && cell.text ? strrchr(cell.text, '/') : NULL;
        g_string_append(text, slash ? slash + 1 : cell.text ? cell.text : "");
    } else if (type == COLUMN_LAZY) {
        table->expand(text, table->context, cell.number);
    } else if (type == COLUMN_FLAG) {
        g_string_append(text, cell.number ? "true" : "false");
    } else if (type == COLUMN_PERCENT || type == COLUMN_CHANGE) {
        append_real(text, cell.real, type == COLUMN_CHANGE, for_people);
    } else {
        append_number(text, cell.number, type, for_people);
    }
}
