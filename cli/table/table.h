/* Tables, printed as text that fits the terminal, as CSV or as JSON. Cells are escaped for each
 * format, so they may hold untrusted text. */
#ifndef CLI_TABLE_TABLE_H
#define CLI_TABLE_TABLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum table_format { TABLE_TEXT, TABLE_CSV, TABLE_JSON };

enum column_type {
    COLUMN_TEXT,      /* cut at the end if it does not fit */
    COLUMN_VALUES,    /* the same, but it is not abbreviated first, as a name is */
    COLUMN_PATH,      /* only its last part is shown in text */
    COLUMN_FULL_PATH, /* cut at the start if it does not fit */
    COLUMN_LAZY,      /* text too bulky to keep, made from a number by the table's `expand` */
    COLUMN_COUNT,
    COLUMN_ID,
    COLUMN_DURATION,
    COLUMN_BYTES,
    COLUMN_GROWTH, /* in bytes, with its sign; the number is an int64_t */
    COLUMN_FLAG,
    COLUMN_PERCENT, /* a real number, as is the next */
    COLUMN_CHANGE,  /* in percent, with its sign; infinite for what is new */
};

struct column {
    const char *key;     /* in CSV and JSON, which keep the columns' order; NULL: not in them */
    const char *heading; /* in text, and for --sort */
    enum column_type type;
    unsigned place;      /* in text, from 1 at the left; 0: not shown */
    unsigned drop_order; /* on a narrow terminal the highest is dropped first; 0: never */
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
    const void *subject; /* what the row is about, for the caller's use */
    const char *tag;     /* in text, follows the row's name, as "[muted]"; may be NULL */
    GSList *members;     /* what the row sums up, for the caller's use; see table_row_add_member */
    union cell cells[];
};

struct table {
    struct column *columns; /* the first names the row */
    unsigned column_count;
    unsigned name_column; /* what patterns of names are matched against */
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

/* Appends a row. `cells` has one element for each column, or is NULL for zeros. The cells' texts
 * are not copied: see table_printf. */
struct table_row *table_add(struct table *table, const union cell *cells);

/* Returns the row for a key, which is compared by address. If there is none, it adds one that is
 * zero but for its name. Do not call it after rows have been dropped. */
struct table_row *table_group(struct table *table, const void *key, const char *name);

/* Adds a borrowed pointer to the row's members, unless it is NULL. */
void table_row_add_member(struct table_row *row, const void *member);

static inline struct table_row *table_row(const struct table *table, unsigned index)
{
    return table->rows->pdata[index];
}

/* Returns formatted text that lives as long as the table. */
const char *table_printf(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returns the index of the column with that key, or with that heading with dashes for spaces.
 * Otherwise it prints what `flag` accepts and returns -1. */
int table_parse_column(const struct table *table, const char *flag, const char *name);

/* Returns the index of the column with that key, or -1. */
int table_find_column(const struct table *table, const char *key);

/* Hides the raw times in text output. Use it when they equal the corrected ones. */
void table_hide_raw(struct table *table);

/* Sorts the rows stably. Texts and ids go in rising order, other numbers in falling order. */
void table_sort(struct table *table, unsigned column);

/* Drops the rows for which `keeps` is false. */
void table_keep_if(struct table *table,
                   bool (*keeps)(const struct table_row *, const void *context),
                   const void *context);

/* Returns a new table of the rows whose text in that column is at the address `text`. It borrows
 * their texts, and leaves out their members. */
struct table *table_select(const struct table *table, unsigned column, const char *text);

/* Drops all but the first `count` rows. A count of 0 keeps all. */
void table_keep_first(struct table *table, unsigned count);

/* Returns the enum table_format of that name, or TABLE_TEXT for NULL. Otherwise it prints what
 * --format accepts and returns -1. */
int table_parse_format(const char *name);

void table_print_text(const struct table *table, FILE *stream);

/* The part of a table that a screen shows. */
struct table_window {
    unsigned first, count;
    unsigned *widths; /* one for each column; they only grow, so that columns do not jump about */
};

/* Prints the headings and those rows, in a time that does not depend on the number of the others.
 */
void table_print_window(const struct table *table, struct table_window window, FILE *stream);

/* Prints how many rows were left out, if any. table_print_text ends with this. */
void table_print_left_out(const struct table *table, FILE *stream);

/* Prints a line with the columns' keys, and then the rows. */
void table_print_csv(const struct table *table, FILE *stream);

/* Prints the member "rows" of a JSON object that has a member already, and closes the object. */
void table_end_json(const struct table *table, FILE *stream);

/* Sets `text` to the cell's unescaped text: exact for CSV and JSON, or rounded and with units if
 * `for_people` is set. */
void table_cell_text(GString *text, const struct table *table, const struct table_row *row,
                     unsigned column, bool for_people);

#endif
