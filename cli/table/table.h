/* Rows of figures, printed as text that fits the terminal, as CSV or as JSON. Whatever a cell
 * holds stays text in each of them. */
#ifndef CLI_TABLE_TABLE_H
#define CLI_TABLE_TABLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum table_format { TABLE_TEXT, TABLE_CSV, TABLE_JSON };

enum column_type {
    COLUMN_TEXT,      /* loses its end where there is no room */
    COLUMN_PATH,      /* only its last part is shown in text */
    COLUMN_FULL_PATH, /* loses its start */
    COLUMN_LAZY,      /* text too bulky to keep, made from a number by the table's `expand` */
    COLUMN_COUNT,
    COLUMN_ID,
    COLUMN_DURATION,
    COLUMN_BYTES,
    COLUMN_FLAG,
    COLUMN_PERCENT, /* a real number, as is the next */
    COLUMN_CHANGE,  /* in percent, with its sign; infinite for what is new */
};

struct column {
    const char *key;     /* in CSV and JSON, which keep the columns' order; NULL: not in them */
    const char *heading; /* in text, and for --sort */
    enum column_type type;
    unsigned place;      /* in text, from 1 at the left; 0: not shown */
    unsigned drop_order; /* on a narrow terminal the highest goes first; 0: never */
};

static inline bool column_is_text(const struct column *column)
{
    return column->type <= COLUMN_LAZY;
}

static inline bool column_is_raw(const struct column *column)
{
    return column->heading && g_str_has_prefix(column->heading, "raw ");
}

union cell {
    uint64_t number;
    double real;
    const char *text; /* NULL is empty */
};

struct table_row {
    const void *subject; /* the caller's */
    const char *tag;     /* in text, follows the first column: "muted" */
    union cell cells[];
};

struct table {
    struct column *columns; /* the first names the row */
    unsigned column_count;
    GPtrArray *rows;
    unsigned rows_left_out; /* by table_keep_first */
    GHashTable *groups;
    GStringChunk *strings;
    void (*expand)(GString *text, const void *context, uint64_t number);
    const void *context;
};

/* Copies the columns. */
struct table *table_new(const struct column *columns, unsigned count);
void table_free(struct table *table);

/* `cells` has one for each column, or is NULL for zeros. Its texts are borrowed: see table_printf.
 */
struct table_row *table_add(struct table *table, const union cell *cells);

/* The row for a key, such as an interned string. A new one is zero, but for its name. Only until
 * rows are dropped. */
struct table_row *table_group(struct table *table, const void *key, const char *name);

static inline struct table_row *table_row(const struct table *table, unsigned index)
{
    return table->rows->pdata[index];
}

/* Text that lives as long as the table. */
const char *table_printf(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The column with that key, or that heading with dashes for spaces. Otherwise says what `flag`
 * accepts and returns -1. */
int table_parse_column(const struct table *table, const char *flag, const char *name);

/* Takes the raw times out of the text, for when they equal the corrected ones. */
void table_hide_raw(struct table *table);

/* Stable. Texts and ids go up, figures down. */
void table_sort(struct table *table, unsigned column);

void table_keep_if(struct table *table,
                   bool (*keeps)(const struct table_row *, const void *context),
                   const void *context);
void table_keep_first(struct table *table, unsigned count); /* 0 keeps all */

/* NULL is text. Returns -1 after saying what --format accepts. */
int table_parse_format(const char *name);

void table_print_text(const struct table *table, FILE *stream);
void table_print_left_out(const struct table *table, FILE *stream); /* which ends the text */
void table_print_csv(const struct table *table, FILE *stream);

/* Adds the rows to an object that has a member already, and closes it. */
void table_end_json(const struct table *table, FILE *stream);

/* What a cell says, unescaped: in full for CSV and JSON, or for people. */
void table_cell_text(GString *text, const struct table *table, const struct table_row *row,
                     unsigned column, bool for_people);

#endif
