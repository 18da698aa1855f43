/* A table for programs: CSV and JSON. */
#include "cli/table/table.h"
#include "cli/term/terminal.h"
#include "formats/json/text.h"

static void append_csv_text(GString *line, const char *text)
{
    g_autofree char *printable = cli_printable(text);
    /* A spreadsheet would run these as formulas, even in quotes. */
    char first = printable[strspn(printable, " ")];
    bool is_formula = first && strchr("=+-@", first);
    bool needs_quotes = strpbrk(printable, ",;\"") != NULL;

    if (needs_quotes)
        g_string_append_c(line, '"');
    if (is_formula)
        g_string_append_c(line, '\'');
    for (const char *at = printable; *at; at++) {
        if (*at == '"')
            g_string_append_c(line, '"');
        g_string_append_c(line, *at);
    }
    if (needs_quotes)
        g_string_append_c(line, '"');
}

/* A NULL row is the header. */
static void print_csv_row(const struct table *table, const struct table_row *row, FILE *stream)
{
    g_autoptr(GString) line = g_string_new(NULL), cell = g_string_new(NULL);
    for (unsigned i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (!column->key)
            continue;
        g_string_append_c(line, ',');
        if (row)
            table_cell_text(cell, table, row, i, false);
        if (row && column_is_text(column))
            append_csv_text(line, cell->str);
        else
            g_string_append(line, row ? cell->str : column->key);
    }
    fprintf(stream, "%s\n", line->str + 1);
}

void table_print_csv(const struct table *table, FILE *stream)
{
    print_csv_row(table, NULL, stream);
    for (unsigned i = 0; i < table->rows->len && !ferror(stream); i++)
        print_csv_row(table, table_row(table, i), stream);
}

static void print_json_row(const struct table *table, const struct table_row *row, FILE *stream)
{
    g_autoptr(GString) line = g_string_new(NULL), cell = g_string_new(NULL);
    for (unsigned i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (!column->key)
            continue;
        g_string_append_printf(line, "%s\"%s\": ", line->len ? ", " : "", column->key);
        table_cell_text(cell, table, row, i, false);
        if (cell->len == 0)
            g_string_append(line, "null");
        else if (column_is_text(column))
            json_append_string(line, fxt_string(cell->str));
        else
            g_string_append(line, cell->str);
    }
    fprintf(stream, "{%s}", line->str);
}

void table_end_json(const struct table *table, FILE *stream)
{
    fputs(",\n\"rows\": [", stream);
    for (unsigned i = 0; i < table->rows->len && !ferror(stream); i++) {
        fputs(i ? ",\n  " : "\n  ", stream);
        print_json_row(table, table_row(table, i), stream);
    }
    fputs(table->rows->len ? "\n]}\n" : "]}\n", stream);
}
